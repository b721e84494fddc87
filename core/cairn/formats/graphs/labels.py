"""The text on a shape or an arrow, as one plain line."""

import html
import re
import unicodedata

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ENTITY = re.compile(r"&#?\w{1,32};")
_BREAK = re.compile(r"</?(?:br|hr|p|div|img|li|ul|ol|h[1-6]|table|tr|td|th)(?:[\s/][^<>]*)?>", re.I)
_STYLING = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|small|big|sub|sup|span|font|code|center)(?:\s[^<>]*)?>", re.I
)
_ANY_TAG = re.compile(r"<style[^<>]*>[^<]*|<[^<>]*>", re.I)


def one_line(text: str) -> str:
    """Diagrams break lines to fit their shapes. The canvas does that by itself."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub(" ", text).split()))


def unescape(text: str) -> str:
    """Only whole entities, so that "a&copy=1" stays as it is."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def from_html(markup: str) -> str:
    return one_line(unescape(_ANY_TAG.sub("", _BREAK.sub(" ", markup))))


def without_styling(text: str) -> str:
    """For text that may hold some HTML: "<b>" goes, and "List<Order>" stays."""
    return _STYLING.sub("", _BREAK.sub(" ", text))
