"""Fields beside a canvas. What is typed in them travels as its gestures do: `static/inputs.js`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Input:
    field: str
    label: str
    kind: Literal["line", "area", "choice", "switch"] = "line"
    help: str = ""
    options: Mapping[str, str] | None = None  # of a choice, or suggestions for a line
    columns: int = 5  # of five
    required: bool = False
    on_leaving: bool = False  # sent once it is finished, since each half-typed value would show
    folded: bool = False  # under "More"
