"""Finds fields in text that no JSON parser reads: a Python repr, cut-off JSON, XML, a query."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_QUOTE = r"""\\*+["']"""  # with the backslashes of however often it was encoded
_QUOTED = re.compile(rf"[bru]?({_QUOTE})(.*?)(?:(?<!\\)\1|\Z)", re.S)
_OPENING = re.compile(r"<?[\w.]*[(\[{]")  # also Decimal('1.50') and datetime.date(1980, 1, 2)
_BRACKET = re.compile(rf"(?<!\\){_QUOTED.pattern}|[(\[{{)\]}}]", re.S)
_BARE = re.compile(r"[^\s,;&)\]}\"']*")
_REST_OF_LINE = re.compile(r"(?:(?![,;.] ?[\w ]{1,30}: |\\n)[^\n\"}])*")
_PART = re.compile(rf"(?<!\\){_QUOTED.pattern}(\s*:)?|(?<![\w.])\d{{5,}}", re.S)
_NAME = re.compile(r"""["'](\w{1,60})\\*["']\s*:|\b(\w{1,60})=["']""")
_ESCAPE = re.compile(r"""(?<!\\)\\++(?:u([0-9a-fA-F]{4})|(["'/]))""")
_TOKEN = re.compile(r"[\w.+-]+(?:@[\w.-]+)?")


class Written(NamedTuple):
    name: str
    start: int  # of its value
    end: int
    values: list[str]


def names_in(text: str) -> Iterator[str]:
    return (match[1] or match[2] for match in _NAME.finditer(text))


class FieldFinder:
    def __init__(self, slugs: Iterable[str]) -> None:
        names = "|".join("[-_. ]?".join(map(re.escape, each.split("_"))) for each in slugs)
        self._field = re.compile(
            rf"(?:(?<![\w/])|(?<=\\n))(?P<name>{names or '(?!)'})"
            rf"(?:(?P<quote>{_QUOTE})?[ \t]*(?P<sign>=>|[:=])[ \t]*|(?P<tag>>))",
            re.IGNORECASE,
        )

    def find(self, text: str) -> Iterator[Written]:
        position = 0
        while field := self._field.search(text, position):
            start, end, values = _value(text, field)
            if end > start:
                yield Written(field["name"], start, end, [*values, *map(_unescaped, values)])
            position = max(end, field.end())


def _unescaped(value: str) -> str:
    text = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), value)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _value(text: str, field: re.Match[str]) -> tuple[int, int, list[str]]:
    start = field.end()
    if field["tag"]:
        if not re.search(r"<(\w+:)?$", text[max(0, field.start() - 20) : field.start()]):
            return start, start, []
        end = _end_of_element(text, field["name"], start)
        return start, end, re.split("<[^<>]*>", text[start:end])
    if field["quote"]:  # the value may be on the next line
        start += len(text[start : start + 200]) - len(text[start : start + 200].lstrip())
    if quoted := _QUOTED.match(text, start):
        return *quoted.span(2), [quoted[2]]
    if _OPENING.match(text, start):
        end = _closing(text, start)
        parts = (part for part in _PART.finditer(text, start, end) if not part[3])
        return start, end, [part[2] if part[1] else part[0] for part in parts]
    is_prose = field["sign"] == ":" and not field["quote"]
    value = found[0] if (found := (_REST_OF_LINE if is_prose else _BARE).match(text, start)) else ""
    particulars = [word.rstrip(".") for word in _TOKEN.findall(value) if re.search(r"[@\d]", word)]
    is_literal = value.casefold() in ("none", "null", "true", "false")
    return start, start + len(value), [] if is_literal else [value.strip(" ."), *particulars]


def _end_of_element(text: str, name: str, start: int) -> int:
    closing = re.compile(rf"</(\w+:)?{re.escape(name)}>").search(text, start)
    return closing.start() if closing else len(text)


def _closing(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        if not token[1] and (depth := depth + (1 if token[0] in "([{" else -1)) == 0:
            return token.end()
    return len(text)
