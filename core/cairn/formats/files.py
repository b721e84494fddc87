"""What all readers share: a named file, its text, and JSON that explains its faults."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from pydantic_core import from_json

from cairn.errors import CairnError
from cairn.text import slug

MEGABYTE = 1_000_000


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
        self.stream.seek(0)
        reader = io.TextIOWrapper(self.stream, encoding="utf-8-sig")
        try:
            yield reader
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise cut_off(self.name) from error
            raise CairnError(
                f"{self.name} is not UTF-8 text. Check that it is the right file, "
                "and save it as UTF-8."
            ) from error
        finally:
            reader.detach()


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
            f"{file.name} is not valid JSON: {error}. Mend that place, or export it again."
        ) from error


def tidy_fields(record: dict[str, Any]) -> dict[str, Any]:
    """A record's fields in one spelling ("Task ID" is "task_id"), less the null ones."""
    return {slug(name): value for name, value in record.items() if value is not None}


def read_text(file: File) -> str:
    with file.text() as reader:
        return reader.read()


def first_bytes(file: File, size: int = 1024) -> bytes:
    file.stream.seek(0)
    return file.stream.read(size)
