"""Where `app.py`, `pages/` and `data/` are."""

from pathlib import Path


def app_folder() -> Path:
    """The checkout if there is one, since an editable install keeps only a stale copy."""
    package = Path(__file__).resolve().parent
    return package.parents[1] if package.parent.name == "core" else package / "_app"
