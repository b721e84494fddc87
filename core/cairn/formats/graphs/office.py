"""The XML parts of a Visio or Excel file, and the links between them."""

import posixpath
import zipfile
from xml.etree.ElementTree import Element

from cairn.formats.containers import office_parts, parse_xml, refusing_damage
from cairn.formats.files import File


class Package:
    def __init__(self, file: File) -> None:
        self.file = file
        self.names = set(office_parts(file))
        self._archive = zipfile.ZipFile(file.stream)

    def part(self, name: str) -> Element:
        with refusing_damage(self.file.name):
            return parse_xml(self.file.name, self._archive.read(name))

    def listed(self, index: str, path: str) -> list[tuple[Element, str]]:
        """The elements of an index, such as its pages, each with the name of its own part."""
        folder, name = posixpath.split(index)
        if index not in self.names or f"{folder}/_rels/{name}.rels" not in self.names:
            return []
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
            for link in self.part(f"{folder}/_rels/{name}.rels")
        }
        return [
            (element, targets[value].lstrip("/"))
            for element in self.part(index).iterfind(path)
            for inner in element.iter()
            for attribute, value in inner.attrib.items()
            if attribute.endswith("}id") and value in targets
        ]
