"""A cursor over the text of a diagram language."""

import re

from cairn.errors import CairnError
from cairn.text import shorten


class Scanner:
    def __init__(self, name: str, text: str, gap: re.Pattern[str]) -> None:
        """`gap` matches what may stand between two tokens, or nothing."""
        self.name = name
        self.text = text
        self.position = 0
        self._gap = gap
        self.advance(0)

    @property
    def is_done(self) -> bool:
        return self.position == len(self.text)

    def peek(self, token: re.Pattern[str]) -> re.Match[str] | None:
        return token.match(self.text, self.position)

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.text, self.position):
            self.advance(found.end())
        return found

    def take_text(self, token: str) -> bool:
        if found := self.text.startswith(token, self.position):
            self.advance(self.position + len(token))
        return found

    def advance(self, position: int) -> None:
        gap = self._gap.match(self.text, position)
        self.position = gap.end() if gap else position

    def expected(self, what: str) -> CairnError:
        line = self.text.count("\n", 0, self.position) + 1
        rest = shorten(self.text[self.position : self.position + 200].partition("\n")[0], 40)
        found = f"“{rest}”" if rest else f"the end of the {'text' if self.is_done else 'line'}"
        return CairnError(
            f"{self.name}, line {line}: expected {what}, but found {found}. "
            "Fix that place and import it again."
        )
