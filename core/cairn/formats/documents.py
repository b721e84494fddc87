"""Picks the reader for a written procedure: text, Markdown, Word or PDF."""

from cairn.errors import CairnError
from cairn.formats import pdf, word
from cairn.formats.containers import refusing_damage
from cairn.formats.files import File, read_text
from cairn.formats.passages import Passage, from_lines

MAX_MEGABYTES = 20
MAX_CHARACTERS = 1_000_000


def is_pdf_or_word(file: File) -> bool:
    return pdf.is_pdf(file) or word.is_word(file)


def read_passages(file: File) -> list[Passage]:
    file.require_size(MAX_MEGABYTES)
    if is_pdf_or_word(file):
        with refusing_damage(file.name):
            passages = pdf.read(file) if pdf.is_pdf(file) else list(word.read(file))
        _require_length(file, sum(len(passage.text) for passage in passages))
    else:
        text = read_text(file)
        _require_length(file, len(text))
        passages = from_lines((f"line {n}", line) for n, line in enumerate(text.split("\n"), 1))
    if not passages:
        raise CairnError(
            f"{file.name} has no text. If it is a scan, run text recognition on it first."
        )
    return passages


def _require_length(file: File, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise CairnError(
            f"{file.name} is past the limit of {MAX_CHARACTERS:,} characters. "
            "Bring in one procedure at a time."
        )
