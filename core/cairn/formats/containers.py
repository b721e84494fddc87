"""XML and compressed data from strangers: nothing is expanded past a limit, or fetched."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from cairn.errors import CairnError
from cairn.formats.files import MEGABYTE, File, first_bytes

MAX_UNPACKED_MEGABYTES = 50


def parse_xml(name: str, content: bytes | str) -> Element:
    """Its tags have no namespaces, since every vendor picks other ones."""
    with refusing_bad_xml(name):
        root: Element = fromstring(content.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


@contextmanager
def refusing_bad_xml(name: str) -> Iterator[None]:
    try:
        yield
    except DefusedXmlException as error:
        raise _has_entities(name) from error
    except (ParseError, ValueError, LookupError) as error:
        raise CairnError(
            f"{name} is not valid XML: {error}. It may be cut off: export or copy it again."
        ) from error


class Inflater:
    """Unpacks the compressed parts of one file, which share one limit."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._room = MAX_UNPACKED_MEGABYTES * MEGABYTE

    def inflate(self, packed: bytes, *, has_header: bool) -> bytes:
        stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        try:
            unpacked = stream.decompress(packed, self._room + 1)
        except zlib.error as error:
            raise damaged(self._name) from error
        self._room -= len(unpacked)
        if self._room < 0:
            raise unpacks_too_far(self._name)
        return unpacked


def is_zip(file: File) -> bool:
    return first_bytes(file, 4) == b"PK\x03\x04"


def is_old_office(file: File) -> bool:
    return first_bytes(file, 4) == b"\xd0\xcf\x11\xe0"


def office_parts(file: File) -> list[str]:
    """The names inside a Word or Excel file, once it is known to be safe to open."""
    with refusing_damage(file.name), zipfile.ZipFile(file.stream) as archive:
        # zipfile never yields more than a part declares, so the declared sizes can be trusted.
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MEGABYTES * MEGABYTE:
            raise unpacks_too_far(file.name)
        for part in archive.infolist():
            if part.filename.endswith((".xml", ".rels")) and b"<!ENTITY" in archive.read(part):
                raise _has_entities(file.name)
        return archive.namelist()


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Around libraries that answer a damaged file with errors of every kind."""
    try:
        yield
    except CairnError:
        raise
    except Exception as error:
        raise damaged(name) from error


def damaged(name: str) -> CairnError:
    return CairnError(f"{name} is damaged or cut off. Open it in its program and save it again.")


def unpacks_too_far(name: str, most_megabytes: int = MAX_UNPACKED_MEGABYTES) -> CairnError:
    return CairnError(
        f"{name} is compressed, and unpacks to more than the limit of {most_megabytes} MB. "
        "Save only the part that you need."
    )


def _has_entities(name: str) -> CairnError:
    return CairnError(
        f"{name} defines XML entities, which can hide huge or outside content, so Cairn does "
        "not read them. Export it again, or remove its DOCTYPE."
    )
