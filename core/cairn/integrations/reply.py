"""A model's latest reply, while the results of its calls come in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cairn.formats.runs.failures import is_failure
from cairn.formats.runs.messages import Call, Part, Result
from cairn.formats.runs.transcript import parsed_arguments
from cairn.guidance.recording import json_copy, text_copy
from cairn.runs.model import Step


@dataclass
class _OpenCall:
    call: Call
    attempts: list[Result] = field(default_factory=list)  # a framework may retry a failed one
    stored: int = 0  # attempts, which then stand: the server would take a change for another run
    has_begun: bool = False


class OpenReply:
    def __init__(self, parts: Iterable[Part] = (), advice: str = "") -> None:
        self._advice = advice
        self._parts: list[str | _OpenCall] = []
        self._calls: list[_OpenCall] = []
        for part in parts:
            if isinstance(part, Call):
                self._calls.append(_OpenCall(part))
                self._parts.append(self._calls[-1])
            elif isinstance(part, Result):  # of a call that the provider ran
                self.confirm([part])
            elif part.strip():
                self._parts.append(part)

    @property
    def waiting(self) -> list[Call]:
        return [each.call for each in self._calls if not each.attempts]

    def begin(self, call: Call) -> None:
        if found := self._find(call):
            found.has_begun = True

    def end(self, call: Call, result: Result) -> None:
        if found := self._find(call):
            found.attempts.append(result)

    def edit(self, parts: Iterable[Part]) -> None:
        """A person may change a call before it runs."""
        edited = {part.id: part for part in parts if isinstance(part, Call)}
        for each in self._calls:
            if not each.has_begun and not each.attempts and len(edited) == len(self._calls):
                each.call = edited.get(each.call.id, each.call)

    def confirm(self, results: Iterable[Result]) -> None:
        """Takes the results as the model gets them, which middleware may have redacted."""
        left = self._calls.copy()
        for result in results:
            at = next((n for n, each in enumerate(left) if each.call.id == result.call_id), None)
            if at is None:
                continue
            found = left.pop(at)
            if not found.attempts:
                found.attempts.append(result)
            elif found.stored < len(found.attempts):
                is_flagged = result.is_flagged or found.attempts[-1].is_flagged
                found.attempts[-1] = result._replace(is_flagged=is_flagged)

    def note_stored(self) -> None:
        for each in self._calls:
            each.stored = len(each.attempts)

    def steps(self) -> list[Step]:
        """In the model's order. A call that never ran is left out; one that never ended failed."""
        steps = [step for part in self._parts for step in _steps_of(part)]
        return [step.model_copy(update={"advice": self._advice}) for step in steps[:1]] + steps[1:]

    def _find(self, call: Call) -> _OpenCall | None:
        """Some servers give parallel calls one id."""
        same = [each for each in self._calls if each.call.id == call.id]
        found = min(same, key=lambda e: (e.call != call, bool(e.attempts)), default=None)
        if found and not found.attempts:
            found.call = call
        return found


def _steps_of(part: str | _OpenCall) -> Iterator[Step]:
    if isinstance(part, str):
        yield Step(text=text_copy(part))
        return
    unfinished = [Result(None, "", is_flagged=True)] if part.has_begun else []
    for result in part.attempts or unfinished:
        yield Step(
            tool=text_copy(part.call.tool),
            arguments=json_copy(parsed_arguments(part.call.arguments)),
            result=text_copy(result.text),
            ok=not (result.is_flagged or is_failure(result.text)),
        )
