"""A person's draft is saved at every change, and follows the live version."""

from collections.abc import Callable, Iterable
from copy import copy
from datetime import datetime
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from cairn.errors import CairnError
from cairn.graph.draft import Draft, DraftState
from cairn.graph.edits import apply, invert
from cairn.graph.gestures import BaseGesture, make_once
from cairn.graph.layout import Layout
from cairn.graph.model import LONE_START, Graph
from cairn.graph.rebase import Conflict, rebase
from cairn.graph.sentences import summarize
from cairn.store import drafts, projects, versions
from cairn.store.database import Session
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals, proposing
from cairn.workspace.review.proposing import Submitted


class _Saved(NamedTuple):
    time: datetime | None  # None if the person has no draft yet
    base_id: int | None
    draft: Draft


# Reading a large draft takes longer than editing it.
_recent: LRUCache[Project, _Saved] = LRUCache(maxsize=16)
_recent_lock = Lock()


def get(project: Project) -> Draft:
    return change(project, lambda draft: None)


def change(project: Project, work: Callable[[Draft], None]) -> Draft:
    """Works outside any write, as layout can be slow, and again if another tab saved first."""
    while True:
        with project.read() as session:
            saved, live_id = _load(session, project), live.version_id(session, project)
            draft = copy(saved.draft)
            moved = saved.time is None or saved.base_id != live_id
            live_graph = _graph(session, live_id) if moved else draft.base
        if moved:
            draft.move_onto(live_graph)
        work(draft)
        if not moved and draft.state is saved.draft.state:
            return draft
        with project.write() as session:
            if drafts.saved_at(session, project.id, project.person) == saved.time:
                time = drafts.update(session, project.id, project.person, live_id, draft.state)
                _keep(project, _Saved(time, live_id, copy(draft)))
                return draft


def make(project: Project, gestures: Iterable[BaseGesture]) -> Draft:
    """Each gesture counts once, however often it is sent."""
    batch = list(gestures)

    def work(draft: Draft) -> None:
        for gesture in batch:
            make_once(draft, gesture)

    return change(project, work)


def is_first(project: Project) -> bool:
    """Whether the draft would be the project's first version, which needs no review."""
    with project.read() as session:
        needs_review = projects.get(session, project.id).settings.second_person
        return live.version_id(session, project) is None and not needs_review


def discard(project: Project) -> None:
    """Goes back to the live version. Undo brings the edits back."""
    change(project, lambda draft: draft.replace_graph(draft.base))


def take_graph(project: Project, graph: Graph) -> None:
    """Replaces the draft's graph, as one step that can be undone."""
    change(project, lambda draft: draft.replace_graph(graph))


def take_edits_of(project: Project, proposal_id: int) -> None:
    """Adds a proposal's edits to the draft, to go on from there."""
    edits = proposals.get(project, proposal_id).edits

    def work(draft: Draft) -> None:
        rebased = rebase(edits, draft.graph)
        draft.replace_graph(apply(draft.graph, rebased.edits))
        draft.keep(conflicts=(*draft.state.conflicts, *rebased.conflicts))

    change(project, work)


def settle(project: Project, conflict: Conflict, keep_mine: bool) -> None:
    def work(draft: Draft) -> None:
        if keep_mine:
            draft.edit(conflict.insisting(draft.graph))
            draft.place_new_nodes()
        draft.keep(conflicts=tuple(c for c in draft.state.conflicts if c != conflict))

    change(project, work)


def submit(project: Project, title: str, rationale: str = "") -> Submitted:
    """As the project's first version, or else as a proposal. The draft then starts afresh."""
    base, sent = live.version(project), get(project)
    if base and base.graph != sent.base:
        raise CairnError(
            "The live version has just changed. Look at your draft, and send it again."
        )
    edits = sent.state.edits
    if not edits:
        raise CairnError("The draft has no changes yet.")
    submitted = proposing.propose(
        project, sent.graph, title.strip() or summarize(edits), rationale, base=base
    )

    def start_afresh(draft: Draft) -> None:
        # What another tab has changed meanwhile stays.
        draft.edit(invert([edit for edit in draft.state.edits if edit in edits]))
        draft.keep(undo=(), redo=())

    change(project, start_afresh)
    return submitted


def arrangement(project: Project, graph: Graph) -> Layout | None:
    """The positions that people last gave to these nodes by hand, if they cover them all."""
    with project.read() as session:
        row = drafts.of_person(session, project.id, project.person) or drafts.latest(
            session, project.id
        )
    if (
        row
        and row.state.placed_by_hand
        and graph.node_by_id.keys() <= row.state.layout.centres.keys()
    ):
        return row.state.layout
    return None


def hand_over(project: Project, person: str) -> None:
    """For someone who starts drawing and gives their name later."""
    with project.write() as session:
        row = drafts.of_person(session, project.id, project.person)
        if row and not drafts.of_person(session, project.id, person):
            row.person = person


def _load(session: Session, project: Project) -> _Saved:
    with _recent_lock:
        known = _recent.get(project)
    if known and known.time == drafts.saved_at(session, project.id, project.person):
        return known
    if row := drafts.of_person(session, project.id, project.person):
        draft = Draft(_graph(session, row.base_id), row.state)
        return _keep(project, _Saved(row.saved_at, row.base_id, draft))
    positions = DraftState()
    if other := drafts.latest(session, project.id):
        positions = DraftState(layout=other.state.layout, placed_by_hand=other.state.placed_by_hand)
    return _Saved(None, None, Draft(LONE_START, positions))


def _keep(project: Project, saved: _Saved) -> _Saved:
    with _recent_lock:
        _recent[project] = saved
    return saved


def _graph(session: Session, version_id: int | None) -> Graph:
    return LONE_START if version_id is None else versions.get(session, version_id).graph
