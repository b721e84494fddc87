"""Reads a file's records, each by its format. Some make a run only together with later ones."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from pydantic import ValidationError

from cairn.errors import explain_invalid
from cairn.formats.files import MEGABYTE, File, tidy_fields
from cairn.formats.runs import conversation, frameworks, sessions
from cairn.formats.runs.dropping import with_unstored
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.formats.runs.known_formats import SpanFormat, format_of_record
from cairn.formats.runs.messages import Message
from cairn.formats.runs.records import MAX_DOCUMENT_MEGABYTES
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.request_log import RequestLog, is_request
from cairn.formats.runs.scores import named_score, stated_score
from cairn.formats.runs.spans import Traces
from cairn.runs.model import Run

Fields = dict[str, Any]
_NO_RUN = "it has no list of “steps” or of “messages”"
_MOST_UNKNOWN_HELD = 100


class RecordReader:
    def __init__(self, file: File, context: ImportContext, traces: Traces) -> None:
        self._file, self._context, self._traces = file, context, traces
        self._is_large = file.stream.seek(0, io.SEEK_END) > MAX_DOCUMENT_MEGABYTES * MEGABYTE
        self._requests, self._sessions = RequestLog(), sessions.Sessions()
        self._unknown: list[Skipped] = []  # unless they turn out to be a session's bookkeeping

    def read(self, records: Iterable[tuple[str, Any] | Skipped]) -> Iterator[Run | Skipped]:
        for entry in records:
            if isinstance(entry, Skipped):
                yield entry
            else:
                yield from self._record(*entry)
        yield from self._ended_requests(is_all=True)
        yield from self._sessions.runs(self._context) if self._sessions else self._unknown

    def _record(self, where: str, record: Any) -> Iterable[Run | Skipped]:
        fields, context = _fields(record), self._context
        found = format_of_record(fields)
        if isinstance(found, SpanFormat):
            return self._spans(found, where, record, fields)
        if found:
            context.formats[found.name] = None
            fields["score"] = _score(fields, context)
            items = found.read(where, fields, context)
            return (self._finished(i, fields) for i in items) if context.choices.drop else items
        if listed := conversation.items_in(fields := conversation.with_bodies(fields)):
            return self._conversation(where, fields, *listed)
        if sessions.fits(fields):
            self._require_room()
            self._sessions.add(where, fields)
            return ()
        why = "this is a graph, so import it as a graph" if "nodes" in fields else _NO_RUN
        is_event = "type" in fields or "record_type" in fields or "session_id" in fields
        if is_event and (self._sessions or len(self._unknown) < _MOST_UNKNOWN_HELD):
            self._unknown += [] if self._sessions else [Skipped(where=where, why=why)]
            return ()
        return [Skipped(where=where, why=why)]

    def _require_room(self) -> None:
        """Spans and sessions wait in memory for the rest."""
        if self._is_large:
            self._file.require_size(MAX_DOCUMENT_MEGABYTES)

    def _spans(
        self, found: SpanFormat, where: str, record: Fields, fields: Fields
    ) -> list[Skipped]:
        self._require_room()
        self._context.formats[str(found.name(fields))] = None
        try:
            found.gather(where, record, self._traces)
        except ValidationError as error:
            return [Skipped(where=where, why=explain_invalid(error))]
        return []

    def _conversation(
        self, where: str, fields: Fields, asked: list[Any], reply: list[Any]
    ) -> Iterator[Run | Skipped]:
        context = self._context
        facts = conversation.with_facts(fields) | {"score": _score(fields, context)}
        messages = run_or_skip(
            where, partial(conversation.messages_of, [*asked, *reply], fields, context)
        )
        if isinstance(messages, Skipped):
            yield messages
        elif is_request(fields, messages, bool(reply)):
            before, after = messages[: len(asked)], messages[len(asked) :]
            kept = _beside_steps(facts, with_objects=bool(context.choices.drop))
            self._requests.add(where, fields, kept, before, after)
            yield from self._ended_requests(is_all=False)
        else:
            yield self._run(where, facts, messages)

    def _ended_requests(self, *, is_all: bool) -> Iterator[Run | Skipped]:
        for each in self._requests.ended(is_all=is_all):
            yield self._run(each.where, each.facts, each.messages)

    def _run(self, where: str, facts: Fields, messages: list[Message]) -> Run | Skipped:
        item = run_or_skip(where, partial(conversation.run_of, facts, messages, self._context))
        return self._finished(item, facts)

    def _finished(self, item: Run | Skipped, fields: Fields) -> Run | Skipped:
        if self._context.choices.drop and isinstance(item, Run):
            return with_unstored(item, [_beside_steps(fields)])
        return item


def holds_request(record: Any) -> bool:
    if format_of_record(fields := _fields(record)):
        return False
    asked, reply = conversation.items_in(fields := conversation.with_bodies(fields)) or ([], [])
    last = [*frameworks.messages_within(asked[-1:])]
    return bool(asked) and is_request(fields, last, bool(reply))


def _fields(record: Any) -> Fields:
    if isinstance(record, dict):
        return tidy_fields(record)
    return {"messages": record} if isinstance(record, list) and record else {}


def _beside_steps(fields: Fields, *, with_objects: bool = True) -> Fields:
    """Such as the customer's details. Messages have keys of their own, like a tool's "name"."""
    return {
        name: _beside_steps(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if not (isinstance(value, list) and any(isinstance(each, dict) for each in value))
        and (with_objects or name in Run.model_fields or not isinstance(value, dict))
    }


def _score(fields: Fields, context: ImportContext) -> Any:
    if Column.OUTCOME in context.choices.columns:
        return named_score(fields, context)
    if "score" in fields or "reward" in fields:
        return stated_score(fields.get("score", fields.get("reward")), context)
    plain = {k: v for k, v in fields.items() if isinstance(v, str | int | float)}
    return named_score({k: v for k, v in plain.items() if k not in Run.model_fields}, context)
