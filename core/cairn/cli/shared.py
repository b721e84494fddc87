"""What all commands share: the database, arguments, and the two ways to print."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import to_json

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.workspace.project import UserContext
from cairn.workspace.workspace import process_context

ProjectName = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's name.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value instead of text.")]
TrustModels = Annotated[
    bool,
    typer.Option("--trust-models", help="Call the file's model servers, with your keys."),
]

_CONTROL_CHARACTERS = {c: " " for c in (*range(32), *range(127, 160)) if chr(c) not in "\n\t"}


def group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True, add_completion=False)


def user_context() -> UserContext:
    return process_context()


def show(value: Any, as_json: bool, lines: str | Iterable[str]) -> None:
    if as_json:
        sys.stdout.buffer.write(to_json(value) + b"\n")
    else:
        typer.echo(plain(lines if isinstance(lines, str) else "\n".join(lines)))


def show_export(text: str, format_name: str, as_json: bool) -> None:
    """As a file would hold it. Asked for JSON, it wraps a text in any other format."""
    if as_json and format_name.lower() != "json":
        show({"format": format_name.lower(), "text": text}, as_json, "")
    else:
        sys.stdout.buffer.write(text.encode())


def tell(message: str) -> None:
    """For progress and refusals, which must stay out of standard output."""
    typer.echo(plain(message), err=True)


def plain(text: str) -> str:
    """Text from logs must not steer the terminal."""
    return text.translate(_CONTROL_CHARACTERS)


@contextmanager
def opened(path: Path) -> Iterator[File]:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise CairnError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    with stream:
        yield File(path.name, stream) if stream.seekable() else File.of(path.name, stream.read())
