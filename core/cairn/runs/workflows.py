"""Procedural memory: the sequences that successful runs of one task type keep repeating."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from cairn.runs.rates import Rate
from cairn.runs.stage_paths import Path, StagePath

MIN_SUPPORT = 2
_LONGEST = 60  # stages of a run that are searched
_MOST_A_TYPE = 8
_ROUTINE = 0.7  # a stage in this share of all runs says nothing about the task
_STABLE = 0.25  # of a type's successes, that its best workflow must cover


@dataclass(frozen=True)
class Workflow:
    path: Path
    support: int  # the successful runs that share it
    stage_paths: Sequence[StagePath]  # all runs of its task type that follow it

    @property
    def success(self) -> Rate:
        return Rate.among(stage_path.succeeded for stage_path in self.stage_paths)


@dataclass(frozen=True)
class TaskType:
    name: str  # if inferred, the stage that marks it
    is_inferred: bool
    stage_paths: Sequence[StagePath]
    workflows: Sequence[Workflow]  # the first is its default plan

    @property
    def success(self) -> Rate:
        return Rate.among(stage_path.succeeded for stage_path in self.stage_paths)

    @property
    def is_stable(self) -> bool:
        return any(flow.support >= _STABLE * self.success.hits for flow in self.workflows)


def find_workflows(
    stage_paths: Sequence[StagePath], min_support: int = MIN_SUPPORT, *, partly: bool = False
) -> list[TaskType]:
    """With `partly`, a partly successful run supports what it did before its first error."""
    uses = Counter(stage for stage_path in stage_paths for stage in {*stage_path.path})
    routine = {stage for stage, runs in uses.items() if runs >= _ROUTINE * len(stage_paths)}
    by_type: dict[tuple[str, bool], list[StagePath]] = defaultdict(list)
    for stage_path in stage_paths:
        if stage_path.run.task_type:
            by_type[stage_path.run.task_type, False].append(stage_path)
        elif stage_path.path:  # by what it came to do: its last stage that is not routine
            telling = [stage for stage in stage_path.path if stage not in routine]
            rarest = min(reversed(stage_path.path), key=uses.__getitem__)
            by_type[telling[-1] if telling else rarest, True].append(stage_path)
    types, fewest = [], max(MIN_SUPPORT, min_support)
    for (name, is_inferred), group in by_type.items():
        purpose = {name} if is_inferred else uses.keys() - routine
        types.append(TaskType(name, is_inferred, group, _workflows(group, fewest, purpose, partly)))
    return sorted(types, key=lambda kind: (not kind.workflows, -len(kind.stage_paths)))


def _workflows(
    stage_paths: Sequence[StagePath], min_support: int, purpose: Set[str], partly: bool
) -> list[Workflow]:
    """Those come first that are common and reach the `purpose`: a shared opening is no plan."""
    paths = Counter(
        stage_path.path[:_LONGEST] for stage_path in stage_paths if stage_path.succeeded
    )
    if partly and paths:
        partial = (c for c in stage_paths if c.succeeded is False and c.run.score)
        paths.update(stage_path.before_any_error[:_LONGEST] for stage_path in partial)
    shared = dict(_closed_sequences(paths, min_support))
    # Length counts distinct stages, or going round a loop would make the best workflow.
    best = sorted(shared, key=lambda path: (-shared[path] * (len({*path}) - 1), len(path), path))
    common = _STABLE * sum(bool(stage_path.succeeded) for stage_path in stage_paths)
    best.sort(key=lambda path: (shared[path] < common, purpose.isdisjoint(path)))
    return [
        Workflow(path, shared[path], [c for c in stage_paths if _follows(c.path, path)])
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
