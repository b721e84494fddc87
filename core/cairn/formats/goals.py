"""Goals JSON."""

import json
from collections import Counter
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, read_json, tidy_fields
from cairn.goals.merging import merged_into
from cairn.goals.model import (
    MAX_GOALS,
    MAX_LINKS,
    ExportedGoal,
    GoalGraph,
    GoalLink,
    Merge,
    Prose,
    WrittenExperience,
)
from cairn.goals.recognition import UNWANTED
from cairn.text import listed
from cairn.values import Value

MAX_MEGABYTES = 50
_LISTS = {"goals": MAX_GOALS, "links": MAX_LINKS, "experiences": 10_000}
_DECISIONS = {"merges": MAX_GOALS, "dismissed": MAX_LINKS}
_EXPORTED = ExportedGoal.model_fields.keys() - {"pleasure", "arousal", "dominance"}
_UNWANTED = UNWANTED.rstrip(":")
Dismissal = Annotated[tuple[str, ...], Field(min_length=2)]  # a kind, and what it is about
Record = TypeVar("Record", bound=Value)


class GoalsFile(Value):
    goals: tuple[ExportedGoal, ...] = ()
    links: tuple[GoalLink, ...] = ()
    experiences: tuple[WrittenExperience, ...] = ()
    merges: tuple[Merge, ...] = ()
    dismissed: tuple[Dismissal, ...] = ()
    decompositions: dict[Prose, tuple[Prose, ...]] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def dismissed_keys(self) -> list[str]:
        return [
            UNWANTED + about[0] if kind == _UNWANTED else json.dumps([kind, *about])
            for kind, *about in self.dismissed
        ]


def read(file: File) -> GoalsFile:
    file.require_size(MAX_MEGABYTES)
    return parse(read_json(file), file.name)


def parse(document: Any, name: str) -> GoalsFile:
    fields = tidy_fields(document) if isinstance(document, dict) else {}
    if fields.keys().isdisjoint(_LISTS):
        raise CairnError(f"{name} holds no goals: it needs a list of “goals”, and any “links”.")
    for key, most in (_LISTS | _DECISIONS).items():
        if not isinstance(fields.setdefault(key, []), list) or len(fields[key]) > most:
            raise CairnError(f"{name}: “{key}” should be a list of at most {most:,}.")
    unknown = fields.keys() - {*_LISTS, *_DECISIONS, "decompositions"}
    try:
        found = GoalsFile(
            goals=_records(ExportedGoal, "goal", fields["goals"], unknown),
            links=_records(GoalLink, "link", fields["links"], unknown),
            experiences=_records(WrittenExperience, "experience", fields["experiences"], unknown),
            merges=fields["merges"],
            dismissed=fields["dismissed"],
            decompositions=fields.get("decompositions", {}),
        )
        for noun, records in (("goals", found.goals), ("experiences", found.experiences)):
            for repeated, times in Counter(each.id for each in records).most_common(1):
                if times > 1:
                    raise ValueError(f"two {noun} have the id “{repeated}”")
    except ValueError as error:
        problem = explain_invalid(error) if isinstance(error, ValidationError) else error
        raise CairnError(f"{name}: {problem}. Fix that and import it again.") from error
    warning = f"Left out, since Cairn has no such field: {listed(sorted(unknown)[:20])}."
    return found.model_copy(update={"warnings": (warning,) * bool(unknown)})


def _records(
    kind: type[Record], noun: str, items: list[Any], unknown: set[str]
) -> tuple[Record, ...]:
    records = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise ValueError(f"{noun} {number} is not an object")
        fields = {key: value for key, value in tidy_fields(item).items() if value != ""}
        unknown.update(fields.keys() - kind.model_fields.keys())
        try:
            records.append(kind.model_validate(fields))
        except ValidationError as error:
            named = f" (“{str(fields['id'])[:60]}”)" if "id" in fields else ""
            raise ValueError(f"{noun} {number}{named}, {explain_invalid(error)}") from error
    return tuple(records)


def write(graph: GoalGraph, decompositions: dict[str, tuple[str, ...]]) -> str:
    """With what people have decided, so that sleep treats a copy as it does the original."""
    aliases = merged_into(graph.by_id, graph.merges)
    document: dict[str, Any] = {
        "goals": [*map(_goal, graph.goals)],
        "links": [link.model_dump(mode="json") for link in graph.links],
    }
    optional = {
        "merges": [
            merge.model_dump(mode="json") | {"dropped": _goal(merge.dropped, "aliases")}
            for merge in graph.merges
            if merge.dropped.id in aliases
        ],
        "dismissed": [
            [_UNWANTED, key.removeprefix(UNWANTED)] if key.startswith(UNWANTED) else json.loads(key)
            for key in graph.dismissed
        ],
        "decompositions": decompositions,
    }
    document |= {name: part for name, part in optional.items() if part}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _goal(goal: ExportedGoal, *also: str) -> dict[str, Any]:
    fields = _EXPORTED.union(also) - (set() if goal.derived else {"inherited"})
    return goal.model_dump(mode="json", include=fields, exclude_none=True)
