"""Decides which runs are new, which update a stored run, and which are there already."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from uuid import uuid4

from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.sameness import (
    SHORTEST_UNIQUE_ID,
    covers,
    extent,
    is_read_anew,
    is_same_run,
    may_be_one_time,
    with_advice_of,
)
from cairn.store import deleted_runs, run_updates
from cairn.store.database import Session
from cairn.store.run_updates import Lookup, StoredRun
from cairn.store.runs import NewRun
from cairn.text import count, listed, shorten
from cairn.workspace.runs.run_sources import FILE_DIGITS, FROM_AGENT, Arrival

_MOST_COMPARED = 20  # of the runs that share an id, beside those that it equals
_MOST_COMPARED_RELEASED = 50
_MOST_NAMED = 3
_FACTS = ("task_id", "task_type", "model", "time", "version_id", "snapshot_id", "thread")
_CONTENT = ("task", "steps", "errors", "tools", "last_advice")


@dataclass
class Repeats:
    """What becomes of the runs that were met before."""

    duplicates: int = 0
    updated: int = 0
    longer: int = 0
    scored: int = 0
    rescored: int = 0
    thinned: int = 0  # by fields that are dropped now
    outcomes_kept: int = 0
    deleted: int = 0  # and so left out
    namesakes: int = 0  # new runs, with the id of another
    shared_ids: list[str] = field(default_factory=list)

    def add_namesake(self, run_id: str | None) -> None:
        self.namesakes += 1
        if run_id and run_id not in self.shared_ids and len(self.shared_ids) < _MOST_NAMED:
            self.shared_ids.append(run_id)

    @property
    def changes(self) -> str:
        parts = {
            "with more steps": self.longer,
            "with a first outcome": self.scored,
            "with another outcome": self.rescored,
            "with fields dropped": self.thinned,
        }
        said = listed(f"{number:,} {what}" for what, number in parts.items() if number)
        return f"{count(self.updated, 'run')}{f' ({said})' * bool(said)}"

    def warnings(self) -> Iterator[str]:
        if self.namesakes:
            names = ", ".join(f"“{shorten(name, 30)}”" for name in self.shared_ids)
            names += ", …" if names and self.namesakes > len(self.shared_ids) else ""
            yield (
                f"The id of {count(self.namesakes, 'new run')}{f' ({names})' * bool(names)} is "
                "also that of a run with other content. Both are kept."
            )
        if self.deleted:
            yield (
                f"This leaves out {count(self.deleted, 'run')} that someone had searched for and "
                "deleted, unless you ask for them (--with-deleted)."
            )
        if self.outcomes_kept:
            yield (
                f"The log's outcome of {count(self.outcomes_kept, 'run')} is not taken, since "
                "Cairn has another that may be a correction. To replace it, use a file of outcomes."
            )


@dataclass(eq=False)
class _Entry:
    run: NewRun  # as it will be
    stored: StoredRun | None = None
    is_taken: bool = False  # by a run of the present file


class Matcher:
    """Writes nothing. It remembers what it has been given, so that a preview can use it too."""

    def __init__(
        self,
        session: Session,
        project_id: int | None,
        dropper: Dropper,
        seen: Repeats,
        with_deleted: bool,
    ) -> None:
        self._with_deleted = with_deleted
        self._session, self._project_id = session, project_id
        self._dropper, self._seen = dropper, seen
        self._entries: list[_Entry] = []
        self._by_number: dict[int, _Entry] = {}
        self._index: dict[object, list[_Entry]] = defaultdict(list)
        self._by_id_only: list[_Entry] = []  # most ids never come again, and need no finer keys
        self._has_released = bool(
            project_id and run_updates.has_unknown_sources(session, project_id)
        )

    @property
    def new(self) -> list[NewRun]:
        return [entry.run for entry in self._entries if not entry.stored]

    @property
    def changed(self) -> list[tuple[StoredRun, NewRun]]:
        return [(e.stored, e.run) for e in self._entries if e.stored and e.run != e.stored.run]

    def match(self, batch: Sequence[Arrival]) -> None:
        """Runs of one file."""
        self._load(batch)
        deleted = self._deleted(batch)
        for each in self._entries:
            each.is_taken = False
        exact = [None if each.name else self._take_exact(each.run) for each in batch]
        for arrival, entry in zip(batch, exact, strict=True):
            run, name = arrival.run, arrival.name
            is_named = bool(name) and (name in self._index or arrival.name_key in self._index)
            if arrival.continues:
                self._merge(self._by_number[arrival.continues], run, is_newer=arrival.is_longer)
                continue
            if self._has_released and not entry and (misread := self._take_misread(arrival)):
                self._merge(misread, run, is_newer=True)
                continue
            same = self._by_name(arrival) if is_named else entry
            same = same or (self._begun_together(arrival) if self._has_released else None)
            if same := same or (None if run.source_id else self._take_alike(arrival)):
                self._merge(same, run)
            elif run.fingerprint in deleted:
                self._seen.deleted += 1
            elif is_named:
                self._seen.add_namesake(run.source_id)
                self._add(_Entry(run._replace(fingerprint=uuid4().hex), is_taken=True))
            else:
                self._add(_Entry(run, is_taken=True))

    def _deleted(self, batch: Sequence[Arrival]) -> set[str]:
        """The fingerprints of those that must not come back."""
        session, project_id = self._session, self._project_id
        if self._with_deleted or not project_id or not deleted_runs.has_any(session, project_id):
            return set()
        marked = [
            (key, each.run, each.is_trace and len(each.name or "") >= SHORTEST_UNIQUE_ID)
            for each in batch
            for key in (each.name_key or each.run.identity, each.older_identity)
            if key
        ]
        times = deleted_runs.times(session, project_id, {key for key, _, _ in marked})
        return {
            run.fingerprint
            for key, run, is_unique in marked
            if any(is_unique or may_be_one_time(time, run.time) for time in times.get(key, ()))
        }

    def _load(self, batch: Sequence[Arrival]) -> None:
        if self._project_id is None:
            return
        nameless = [each.run for each in batch if not each.name]
        wanted: dict[Lookup, set[str | None]] = {
            "source_id": {each.name for each in batch},
            "source": {run.source for run in nameless},
            "fingerprint": {run.fingerprint for run in nameless},
        }
        if run_updates.has_nameless(self._session, self._project_id):
            wanted["identity"] = {each.name_key or each.run.identity for each in batch}
            wanted["identity"].update(each.older_identity for each in batch)
        if self._has_released:
            wanted["task_key"] = {run.task_keys.key for run in nameless}
        for by, values in wanted.items():
            found = run_updates.find(self._session, self._project_id, by, [*filter(None, values)])
            for stored in sorted(found, key=lambda each: each.number):
                if stored.number not in self._by_number:
                    self._by_number[stored.number] = _Entry(stored.run, stored)
                    self._add(self._by_number[stored.number])

    def _add(self, entry: _Entry) -> None:
        self._entries.append(entry)
        run = entry.run
        if run.source_id:
            self._index[run.source_id].append(entry)
            self._by_id_only.append(entry)
            return
        for key in filter(None, (run.identity, *_finer_keys(run), run.fingerprint, run.source)):
            self._index[key].append(entry)
        if run.source is None:
            self._index[_opening(run)].append(entry)

    def _released(self, arrival: Arrival) -> list[_Entry]:
        """The runs of release 0.1 that the same record may have given."""
        run = arrival.run
        if run.source == FROM_AGENT:
            return []
        alike = self._index.get(run.source_id or _opening(run), [])
        free = (e for e in alike if e.run.source is None and not (e.is_taken or e.run.thread))
        return [
            entry
            for entry in islice(free, _MOST_COMPARED_RELEASED)
            if not entry.run.version_id
            and (run.score is None or _first_score(entry.run) in (None, run.score))
        ]

    def _begun_together(self, arrival: Arrival) -> _Entry | None:
        alike = self._released(arrival) if arrival.is_trace else []
        return next((entry for entry in alike if entry.run.time == arrival.run.time), None)

    def _take_misread(self, arrival: Arrival) -> _Entry | None:
        """The run as release 0.1 read it, if that was otherwise."""
        run, alike = arrival.run, self._released(arrival)
        if not alike or (arrival.name and any(each.run.steps == run.steps for each in alike)):
            return None
        new = run.as_run()
        if (trace := self._begun_together(arrival)) and covers(new, trace.run.as_run()):
            return self._take(iter([trace]))
        return self._take(
            each for each in alike if is_read_anew(self._dropper.clean(each.run.as_run()), new)
        )

    def _latest(self, *keys: object) -> list[_Entry]:
        return [e for key in keys for e in self._index.get(key, [])[: -_MOST_COMPARED - 1 : -1]]

    def _by_name(self, arrival: Arrival) -> _Entry | None:
        for entry in self._by_id_only:
            for key in _finer_keys(entry.run):
                self._index[key].append(entry)
        self._by_id_only.clear()
        run, names = arrival.run, (arrival.name, arrival.name_key)
        if run.source and (same_place := self._latest(*((name, run.source) for name in names))):
            return same_place[0]
        likely = self._latest(*((name, run.task, run.steps) for name in names), *names)
        return next((entry for entry in likely if self._is_same(entry.run, run)), None)

    def _is_same(self, old: NewRun, new: NewRun) -> bool:
        is_other_task = old.task_id and new.task_id and old.task_id != new.task_id
        is_blanked = not self._dropper.names.keys().isdisjoint(["task", "task_id"])
        if is_other_task and not is_blanked and old.task_keys.key != new.task_keys.key:
            return False
        is_equal = (old.task, old.steps) == (new.task, new.steps)
        if is_equal and (old.time, old.model, old.logged_score) == (new.time, new.model, new.score):
            return True
        before, after = self._dropper.clean(old.as_run()), new.as_run()
        if old.source is not None and old.source[:FILE_DIGITS] == (new.source or "")[:FILE_DIGITS]:
            # Within one log, a run with an outcome has ended, and its id was used again.
            earlier = old.logged_score if extent(before) <= extent(after) else new.score
            if earlier is not None and not (is_equal and new.source == FROM_AGENT):
                return False
        return is_same_run(before, after)

    def _take_exact(self, run: NewRun) -> _Entry | None:
        keys = filter(None, (run.source, run.fingerprint))
        return self._take(entry for key in keys for entry in self._index.get(key, ()))

    def _take_alike(self, arrival: Arrival) -> _Entry | None:
        """With no id to go by, two known outcomes or an agent's two reports are two runs."""
        run = arrival.run
        if run.source == FROM_AGENT:
            return None
        alike = self._index.get(run.identity, []) if run.identity and not arrival.name else []
        older = self._latest((arrival.older_identity, None)) if arrival.older_identity else []
        return self._take(
            entry
            for entry in (*alike, *older)
            if run.time or run.score is None or _first_score(entry.run) in (None, run.score)
        )

    def _take(self, entries: Iterator[_Entry]) -> _Entry | None:
        found = next((entry for entry in entries if not entry.is_taken), None)
        if found:
            found.is_taken = True
        return found

    def _merge(self, entry: _Entry, new: NewRun, *, is_newer: bool = False) -> None:
        """With `is_newer`, the new run's content is known to be the better, even if shorter."""
        old, seen = entry.run, self._seen
        if old[1:-3] == new[1:-3]:  # every column but the fingerprint
            seen.duplicates += 1
            return
        merged, is_current = old, True
        if (old.task, old.steps) != (new.task, new.steps):
            merged, is_current = self._with_content(old, new, is_newer)
        if is_current:
            facts = {name: fact for name in _FACTS if (fact := getattr(new, name)) is not None}
            merged = self._with_outcome(merged._replace(**facts), new.score)
            names_task = new.task_id or (new.task_keys.is_by_text and not old.task_id)
            is_news = (merged.task_id, merged.task) != (old.task_id, old.task)
            if names_task and (is_news or merged.steps != old.steps):
                merged = merged._replace(task_keys=new.task_keys)
        if old.source_id and not new.source_id:
            merged = merged._replace(source_id=None, identity=new.identity)
            seen.thinned += merged.steps == old.steps
        if merged._replace(logged_score=old.logged_score) == old:
            seen.duplicates += 1
        else:
            seen.updated += 1
        if merged.steps != old.steps or merged.task != old.task:
            merged = merged._replace(fingerprint=uuid4().hex)  # what is cached of it is outdated
        entry.run = merged

    def _with_content(self, old: NewRun, new: NewRun, is_newer: bool) -> tuple[NewRun, bool]:
        """And whether the new run is no older than the other."""
        stored, fresh = old.as_run(), new.as_run()
        clean = self._dropper.clean(stored)
        is_thinned = (clean.task, clean.steps) != (stored.task, stored.steps)
        self._seen.thinned += is_thinned
        is_reread = bool(new.source) and new.source == old.source
        is_current = is_reread or is_newer or extent(fresh) >= extent(clean)
        is_guided = old.thread or any(step.advice for step in stored.steps)  # a log lacks that
        kept = NewRun.of(clean) if is_thinned else old
        # Of two exports that go equally far, the fuller stays, in whichever order they come.
        is_fuller = new.task != kept.task or len(new.steps) > len(kept.steps)
        if (
            is_reread
            or is_newer
            or extent(fresh) > extent(clean)
            or (is_current and is_fuller and not is_guided)
        ):
            self._seen.longer += len(fresh.steps) > len(stored.steps) and not is_reread
            kept, old = new, old._replace(source=new.source)
            if is_guided and new.source == FROM_AGENT:
                kept = new._replace(steps=NewRun.of(with_advice_of(clean, fresh)).steps)
        return old._replace(**{name: getattr(kept, name) for name in _CONTENT}), is_current

    def _with_outcome(self, old: NewRun, score: float | None) -> NewRun:
        """A log replaces only the outcome that a log gave, and never with an unknown one."""
        if score is None or (score == old.logged_score and old.score is not None):
            return old
        if old.score not in (None, score, old.logged_score):
            self._seen.outcomes_kept += 1
            return old
        self._seen.scored += old.score is None
        self._seen.rescored += old.score not in (None, score)
        return old._replace(score=score, logged_score=score)


def _opening(run: NewRun) -> object:
    return run.task_id, run.task, run.time, run.model


def _finer_keys(run: NewRun) -> tuple[object, object]:
    name = run.source_id or run.identity
    return (name, run.source), (name, run.task, run.steps)


def _first_score(run: NewRun) -> float | None:
    return run.score if run.source is None else run.logged_score
