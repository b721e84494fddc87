"""Procedural memory: the sequences that successful runs of one task type keep repeating."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from cairn.runs.courses import Course, Path
from cairn.runs.rates import Rate

MIN_SUPPORT = 2
_LONGEST = 60  # stages of a run that are searched
_MOST_A_TYPE = 8
_ROUTINE = 0.7  # a stage in this share of all runs says nothing about the task
_STABLE = 0.25  # of a type's successes, that its best workflow must cover


@dataclass(frozen=True)
class Workflow:
    path: Path
    support: int  # the successful runs that share it
    courses: Sequence[Course]  # all runs of its task type that follow it

    @property
    def success(self) -> Rate:
        return Rate.among(course.succeeded for course in self.courses)


@dataclass(frozen=True)
class TaskType:
    name: str  # if inferred, the stage that marks it
    is_inferred: bool
    courses: Sequence[Course]
    workflows: Sequence[Workflow]  # the first is its default plan

    @property
    def success(self) -> Rate:
        return Rate.among(course.succeeded for course in self.courses)

    @property
    def is_stable(self) -> bool:
        return any(flow.support >= _STABLE * self.success.hits for flow in self.workflows)


def find_workflows(
    courses: Sequence[Course], min_support: int = MIN_SUPPORT, *, partly: bool = False
) -> list[TaskType]:
    """With `partly`, a partly successful run supports what it did before its first error."""
    uses = Counter(stage for course in courses for stage in {*course.path})
    routine = {stage for stage, runs in uses.items() if runs >= _ROUTINE * len(courses)}
    by_type: dict[tuple[str, bool], list[Course]] = defaultdict(list)
    for course in courses:
        if course.run.task_type:
            by_type[course.run.task_type, False].append(course)
        elif course.path:  # by what it came to do: its last stage that is not routine
            telling = [stage for stage in course.path if stage not in routine]
            rarest = min(reversed(course.path), key=uses.__getitem__)
            by_type[telling[-1] if telling else rarest, True].append(course)
    types, fewest = [], max(MIN_SUPPORT, min_support)
    for (name, is_inferred), group in by_type.items():
        purpose = {name} if is_inferred else uses.keys() - routine
        types.append(TaskType(name, is_inferred, group, _workflows(group, fewest, purpose, partly)))
    return sorted(types, key=lambda kind: (not kind.workflows, -len(kind.courses)))


def _workflows(
    courses: Sequence[Course], min_support: int, purpose: Set[str], partly: bool
) -> list[Workflow]:
    """Those come first that are common and reach the `purpose`: a shared opening is no plan."""
    paths = Counter(course.path[:_LONGEST] for course in courses if course.succeeded)
    if partly and paths:
        partial = (c for c in courses if c.succeeded is False and c.run.score)
        paths.update(course.before_any_error[:_LONGEST] for course in partial)
    shared = dict(_closed_sequences(paths, min_support))
    # Length counts distinct stages, or going round a loop would make the best workflow.
    best = sorted(shared, key=lambda path: (-shared[path] * (len({*path}) - 1), len(path), path))
    common = _STABLE * sum(bool(course.succeeded) for course in courses)
    best.sort(key=lambda path: (shared[path] < common, purpose.isdisjoint(path)))
    return [
        Workflow(path, shared[path], [c for c in courses if _follows(c.path, path)])
        for path in best[:_MOST_A_TYPE]
    ]


def _closed_sequences(paths: Mapping[Path, int], min_support: int) -> Iterator[tuple[Path, int]]:
    """Unbroken stretches in enough runs, less those that a longer one covers in all their runs."""
    places = [(path, at) for path in paths for at in range(len(path) - 1)]
    shorter: dict[Path, int] = {}
    for length in range(2, _LONGEST + 2):
        holders: dict[Path, set[Path]] = defaultdict(set)
        places = [(path, at) for path, at in places if at + length <= len(path)]
        for path, at in places:
            holders[path[at : at + length]].add(path)
        counted = {stretch: sum(paths[path] for path in held) for stretch, held in holders.items()}
        frequent = {stretch: runs for stretch, runs in counted.items() if runs >= min_support}
        covered = {(part, runs) for s, runs in frequent.items() for part in (s[1:], s[:-1])}
        yield from (entry for entry in shorter.items() if entry not in covered)
        shorter = frequent
        places = [(path, at) for path, at in places if path[at : at + length] in frequent]


def _follows(path: Path, stretch: Path) -> bool:
    return any(path[at : at + len(stretch)] == stretch for at in range(len(path)))
