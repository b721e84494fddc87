"""Reads the logs of requests in one import as one file, since a conversation may span several."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from operator import length_hint
from tempfile import TemporaryFile
from typing import Any

from pydantic_core import from_json, to_json

from cairn.formats.files import File, opening
from cairn.formats.runs.record_reader import holds_request
from cairn.formats.runs.records import MAX_MEGABYTES, is_json, read_records, unpacked
from cairn.formats.runs.report import Skipped
from cairn.text import listed
from cairn.values import digest

_HISTORY = re.compile(rb'"(messages|input|contents)\\?"\s*:')  # spares other files a second parse


class JoinedLogs(File):
    """Each line has a record's place, why it is skipped if it is, and the record."""

    def records(self) -> Iterator[tuple[str, Any] | Skipped]:
        self.stream.seek(0)
        for where, why, record in map(from_json, self.stream):
            yield Skipped(where=where, why=why) if why else (where, record)


def with_logs_joined(files: Iterable[File]) -> Iterator[File]:
    """The other files come first. A request that two exports both have is taken once."""
    if length_hint(files) == 1:
        yield from files
        return
    names, earlier = [], Counter[str]()
    with TemporaryFile() as joined:
        for file in files:
            file.require_size(MAX_MEGABYTES)
            with unpacked(file) as plain:
                if not _is_log(plain):
                    yield file
                    continue
                names.append(file.name)
                own = Counter[str]()
                for entry in read_records(plain):
                    if isinstance(entry, Skipped):
                        joined.write(to_json([entry.where, entry.why, None]) + b"\n")
                        continue
                    own[mark := digest(entry[1])] += 1
                    if own[mark] > earlier[mark]:
                        joined.write(to_json([entry[0], "", entry[1]]) + b"\n")
                earlier |= own
        if names:
            yield JoinedLogs(listed(names[:3]), joined)


def _is_log(file: File) -> bool:
    if not _HISTORY.search(opening(file)) or not is_json(file):
        return False
    with closing(read_records(file)) as entries:
        first = next((each for each in entries if not isinstance(each, Skipped)), None)
    return bool(first and holds_request(first[1]))
