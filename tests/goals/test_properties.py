"""No sequence of operations makes a forbidden cycle, or loses a goal that a person wrote."""

import json
import random
from contextlib import suppress

import networkx as nx
import pytest

from cairn.errors import CairnError
from cairn.formats import goals as goal_files
from cairn.goals import editing, importing
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.inheritance import INHERITABLE
from cairn.goals.merging import unmerge
from cairn.goals.model import GoalGraph, GoalLink, GoalStatus, Horizon, LinkType
from cairn.goals.sleep import consolidate
from cairn.goals.sources import PostedStatuses, Sources, WrittenDecompositions
from cairn.goals.suggestions import answer, suggestions
from cairn.goals.undo import Patch
from tests.goals.support import day, happened

NAMES = ["Find the shop", "find the store", "Buy rope", "Buy the rope", "Cross the river"]
LIBRARY = WrittenDecompositions({"Cross the river": NAMES[1:3], "Buy rope": NAMES[:1]})


class RandomHistory:
    """Random edits, undos and sleeps, on few enough names that they collide."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.graph, self.days = GoalGraph(), 0
        self.patches, self.events, self.posted = [], [], {}

    def go_on(self):
        """Gives the ids that a person meant to remove."""
        pick = self.chance.choice
        action = pick(
            [
                *["write", "link", "link", "sleep"] * 3,
                "answer",
                "answer",
                "unmerge",
                "undo",
                "delete",
                "hear",
            ]
        )
        editor, one = GoalGraphEditor(self.graph, day(self.days)), pick([*self.graph.by_id, "g0"])
        meant = set()
        if action == "sleep":
            return self.sleep()
        with suppress(CairnError):
            if action == "write":
                editing.write(
                    editor,
                    f"g{self.chance.randrange(12)}",
                    description=pick(NAMES),
                    derived=pick([True, False]),
                    status=pick([GoalStatus.ACTIVE] * 5 + list(GoalStatus)),
                    horizon=pick([None, Horizon.LONG, *Horizon]),
                    inherited=pick([(), INHERITABLE]),
                    deadline=pick([None, None, day(self.days + pick([1, 45]))]),
                )
            elif action == "link":
                kind = pick([LinkType.DECOMPOSES_INTO] * 3 + list(LinkType))
                editor.link(GoalLink(source=one, target=pick([*editor.goals, "g0"]), type=kind))
            elif action == "answer" and (offers := suggestions(editor)):
                offer, accept = pick(offers), pick([True, True, False])
                answer(editor, offer.key, accept)
            elif action == "unmerge" and editor.merges:
                unmerge(editor, pick(list(editor.merges)))
            elif action == "undo" and self.patches:
                # Any of them, since each person has their own history.
                patch = self.patches.pop(self.chance.randrange(len(self.patches)))
                meant = {after.id for before, after in patch.goals if before is None}
                meant |= patch.merges.keys()
                patch.revert(editor)
            elif action == "delete":
                editing.delete(editor, one)
                meant = {one}
            elif action == "hear":
                self.posted[one] = pick(list(GoalStatus))
                about = pick([*NAMES, "a song", "a song"])
                self.events += [
                    happened(f"{about} {len(self.events) + n}", self.days, outcome=0)
                    for n in range(3)
                ]
            self.patches.append(Patch.between(self.graph, editor.graph()))
            self.graph = editor.graph()
        return meant

    def sleep(self):
        self.days += self.chance.choice([0, 1, 40])
        given = self.events, day(self.days), Sources(LIBRARY, status=PostedStatuses(self.posted))
        written = {goal.id for goal in self.graph.goals if not goal.derived}
        first = consolidate(self.graph, *given)
        assert consolidate(self.graph, *given) == first
        second = consolidate(first.graph, *given)
        assert (second.graph.model_dump(), second.changes) == (first.graph.model_dump(), ())
        assert written <= first.graph.by_id.keys()
        assert_export_reads_back(first.graph)
        self.graph = first.graph
        return set()


def assert_export_reads_back(graph):
    text = goal_files.write(graph, {})
    file = goal_files.parse(json.loads(text), "export")
    for start in (GoalGraph(), graph):
        copy = GoalGraphEditor(start, day(0))
        importing.take(copy, file.goals, file.links, file.merges, file.dismissed_keys)
        assert goal_files.write(copy.graph(), {}) == text


def persons_goals(graph):
    """A goal that a person agreed to merge is kept in the record of that merge."""
    return {g.id for g in (*graph.goals, *(m.dropped for m in graph.merges)) if not g.derived}


@pytest.mark.parametrize("seed", range(40))
def test_any_history_keeps_the_graph_sound(seed):
    history = RandomHistory(seed)
    for _ in range(150):
        before = persons_goals(history.graph)
        meant, graph = history.go_on(), history.graph
        assert before - meant <= graph.by_id.keys() | {merge.dropped.id for merge in graph.merges}
        ends = {kind: [] for kind in LinkType}
        for link in graph.links:
            assert {link.source, link.target} <= graph.by_id.keys()
            ends[link.type].append((link.source, link.target))
        waits = ends["requires"] + [(target, source) for source, target in ends["blocks"]]
        assert nx.is_directed_acyclic_graph(nx.DiGraph(waits))
        assert nx.is_directed_acyclic_graph(nx.DiGraph(ends["decomposes-into"]))
