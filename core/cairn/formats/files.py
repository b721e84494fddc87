"""What all readers share: a named file, its text, and JSON that explains its faults."""

import io
from codecs import iterdecode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from charset_normalizer import from_bytes
from pydantic_core import from_json

from cairn.errors import CairnError
from cairn.text import slug

MEGABYTE = 1_000_000
_MOST_DECODED_MEGABYTES = 500
_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe \t\r\n"


@dataclass(frozen=True)
class File:
    """An upload, a paste or a file on disk."""

    name: str
    stream: IO[bytes]

    @classmethod
    def of(cls, name: str, content: bytes | str) -> "File":
        return cls(name, io.BytesIO(content.encode() if isinstance(content, str) else content))

    def require_size(self, most_megabytes: int) -> None:
        size = self.stream.seek(0, io.SEEK_END)
        self.stream.seek(0)
        if size > most_megabytes * MEGABYTE:
            raise CairnError(
                f"{self.name} has {size / MEGABYTE:,.0f} MB, and the limit for this kind of file "
                f"is {most_megabytes:,} MB. Split it into smaller files."
            )

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The file's text from its beginning."""
        # UTF-8 is read as a stream. It is not left to the library, which garbles some short files.
        if not _is_utf8(self):
            yield io.StringIO(_decoded(self), newline=None)
            return
        self.stream.seek(0)
        reader = io.TextIOWrapper(self.stream, encoding="utf-8-sig")
        try:
            yield reader
        finally:
            reader.detach()


def _is_utf8(file: File) -> bool:
    file.stream.seek(0)
    is_ascii = True
    try:
        for text in iterdecode(iter(partial(file.stream.read, MEGABYTE), b""), "utf-8"):
            is_ascii &= text.isascii()
    except UnicodeDecodeError as error:
        if is_ascii and error.object[: error.start].isascii():
            return False
        is_cut = error.reason == "unexpected end of data"
        raise (cut_off if is_cut else _not_text)(file.name) from error
    return True


def _decoded(file: File) -> str:
    """As Excel and other Windows programs save text."""
    file.require_size(_MOST_DECODED_MEGABYTES)
    found = from_bytes(file.stream.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if found is None:
        raise _not_text(file.name)
    return str(found)


def _not_text(name: str) -> CairnError:
    return CairnError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Check that it is the right file, "
        "and save it as UTF-8."
    )


def cut_off(name: str) -> CairnError:
    return CairnError(f"{name} is cut off: it ends in mid-record. Export or copy it again.")


def empty(name: str) -> CairnError:
    return CairnError(f"{name} is empty. Check the export that made it.")


def ends_early(error: ValueError) -> bool:
    """Whether `from_json` failed for want of more text."""
    return str(error).startswith("EOF while parsing")


def read_json(file: File) -> Any:
    text = read_text(file)
    if not text.strip():
        raise empty(file.name)
    try:
        return from_json(text)
    except ValueError as error:
        if ends_early(error):
            raise cut_off(file.name) from error
        raise CairnError(
            f"{file.name} is not valid JSON: {error}. Fix that place, or export it again."
        ) from error


def tidy_fields(record: dict[str, Any]) -> dict[str, Any]:
    """A record's fields in one spelling ("Task ID" is "task_id"), less the null ones."""
    return {slug(name): value for name, value in record.items() if value is not None}


def read_text(file: File) -> str:
    with file.text() as reader:
        return reader.read()


def opening(file: File) -> bytes:
    """Its first signs, to tell the format by. ASCII ones are the same in every encoding."""
    return first_bytes(file, 65_536).replace(b"\0", b"").lstrip(_MARKS_AND_SPACE)


def first_bytes(file: File, size: int = 1024) -> bytes:
    file.stream.seek(0)
    return file.stream.read(size)
