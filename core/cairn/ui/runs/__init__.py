"""The Runs page and the page of one run."""

from cairn.ui.runs.links import run_links

__all__ = ["run_links"]
