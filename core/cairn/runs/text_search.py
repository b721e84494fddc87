"""Finds a text however a log spells it, and tells it from a part of a longer word or address."""

import html
import re
import unicodedata
from urllib.parse import unquote

from cairn.text import shorten

# JSON's and Python's, however often they were encoded again.
_ESCAPE = re.compile(r"""\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt])|(["'/]))""")
# Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean put no space at the end of a name.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"
_LETTER = f"(?:[^\\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"  # with its marks
_BEGINS = f"(?<!{_LETTER})(?<!{_LETTER}[-+.'’@])"
_ENDS = f"(?![-+.@]?{_LETTER})"
# Or the way from one value to the next, as from a first name to a last name.
_GAP = r"""(?:\s+|["'],\s*["'][\w -]+["']:\s*["'])"""
_AROUND = 30  # characters of an excerpt on each side


def readable(text: str) -> str:
    """With the escapes of JSON, Python, HTML and URLs resolved."""
    if "\\" in text:
        halves = _ESCAPE.sub(_character, text)
        text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", html.unescape(unquote(text)))


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else escape[4] or " "


def spellings(text: str) -> list[str]:
    """As it is read and, since a backslash or a percent sign may be meant as such, as it is."""
    return list(dict.fromkeys([readable(text), text]))


def plain_parts(text: str) -> list[str]:
    """The stretches of a text that every spelling of it holds, longest first."""
    parts = re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFC", text))
    return sorted(dict.fromkeys(parts), key=len, reverse=True)


class Words:
    """Each of them, anywhere, even inside a longer word. For looking around."""

    def __init__(self, text: str) -> None:
        self._words = unicodedata.normalize("NFC", text).lower().split()

    def is_in(self, text: str) -> bool:
        haystack = " ".join(spellings(text)).lower()
        return all(word in haystack for word in self._words)


class Phrase:
    """Whole words in their order, in any letter case. For deleting."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(unicodedata.normalize("NFC", text).split())
        body = _GAP.join(map(re.escape, self.text.split())) or "(?!)"
        begins = _BEGINS if re.match(_LETTER, self.text) else ""
        ends = _ENDS if re.match(_LETTER, self.text[-1:]) else ""
        self._pattern = re.compile(begins + body + ends, re.IGNORECASE)

    def is_in(self, text: str) -> bool:
        return any(map(self._pattern.search, spellings(text)))

    def excerpt(self, text: str) -> str:
        """Its first place in the text, with a little around it."""
        for spelling in spellings(text):
            if found := self._pattern.search(spelling):
                before = spelling[: found.start()].rpartition("\0")[2]
                after = spelling[found.end() :].partition("\0")[0]
                start, end = ("…" * (len(side) > _AROUND) for side in (before, after))
                return shorten(f"{start}{before[-_AROUND:]}{found[0]}{after[:_AROUND]}{end}", 200)
        return ""

    def replace(self, text: str, blank: str) -> str:
        for spelling in (text, readable(text)):
            if not self.is_in(replaced := self._pattern.sub(blank, spelling)):
                break
        return replaced
