"""How an edit or an import is taken back."""

from pydantic import Field

from cairn.goals.editing import derived_for
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.merging import separate
from cairn.goals.model import Goal, GoalGraph, GoalLink, LinkType, Merge, WrittenExperience
from cairn.values import Value

_STATUS_FIELDS = ("status", "status_since", "waited", "own_status")
_APPRAISED = {"pleasure", "arousal", "dominance", "pressure", "importance", "priority", "avoided"}
_RESTORED = [name for name in Goal.model_fields if name not in _APPRAISED]


class Patch(Value):
    """The way back from one edit. It touches nothing else, so it outlives later sleeps."""

    goals: tuple[tuple[Goal | None, Goal | None], ...]  # before and after
    unlinked: tuple[GoalLink, ...]
    linked: tuple[GoalLink, ...]
    merges: dict[str, Merge | None]  # as they were
    dismissed: dict[str, bool]
    known_merges: tuple[str, ...] = ()  # those that already involved a goal that it added
    # Of an import: these two as they were, and a digest of the file.
    experiences: dict[str, WrittenExperience | None] = Field(default_factory=dict)
    decompositions: dict[str, tuple[str, ...] | None] = Field(default_factory=dict)
    file: str = ""

    @classmethod
    def between(cls, before: GoalGraph, after: GoalGraph) -> "Patch":
        pairs = ((before.by_id.get(i), after.by_id.get(i)) for i in before.by_id | after.by_id)
        old_links, new_links = set(before.links), set(after.links)
        old, new = ({m.dropped.id: m for m in graph.merges} for graph in (before, after))
        dismissed, added = set(before.dismissed), after.by_id.keys() - before.by_id.keys()
        return cls(
            goals=tuple((a, b) for a, b in pairs if a is None or b is None or _changed(a, b)),
            unlinked=tuple(link for link in before.links if link not in new_links),
            linked=tuple(link for link in after.links if link not in old_links),
            merges={key: old.get(key) for key in old | new if old.get(key) != new.get(key)},
            known_merges=tuple(key for key, merge in new.items() if _involves(merge, added)),
            dismissed={key: key in dismissed for key in sorted(dismissed ^ set(after.dismissed))},
        )

    def __bool__(self) -> bool:
        return any(part for _, part in self)

    def revert(self, editor: GoalGraphEditor) -> None:
        """Of the graph only. Experiences and decompositions are stored beside it."""
        added = [after.id for before, after in self.goals if before is None and after]
        added += self._recognized_from_added(editor)
        self._separate_later_merges(editor, set(added))
        for link in self.linked:
            editor.unlink(link)
        for goal_id in added:  # the list grows by what sleep has derived from them since
            added += derived_for(editor, goal_id)
            editor.remove(goal_id)
        for before, after in self.goals:
            if before and after is None and before.id not in editor.goals:
                editor.add(before)
            elif before and after and before.id in editor.goals:
                _restore(editor, before, after)
        for link in self.unlinked:
            editor.link_if_possible(link)
        for key, merge in self.merges.items():
            editor.merges.pop(key, None)
            editor.merges |= {key: merge} if merge else {}
        for key, was_dismissed in self.dismissed.items():
            editor.dismissed.pop(key, None)
            editor.dismissed |= {key: None} if was_dismissed else {}

    def _recognized_from_added(self, editor: GoalGraphEditor) -> list[str]:
        added = {key for key, before in self.experiences.items() if before is None}
        return [g.id for g in editor if g.derived and g.evidence and added.issuperset(g.evidence)]

    def _separate_later_merges(self, editor: GoalGraphEditor, added: set[str]) -> None:
        """Or a goal that goes would take along one that was merged into it."""
        going = {goal_id for goal_id in added if not self.merges.get(goal_id)}
        known = {*self.merges, *self.known_merges}
        for key, merge in reversed(list(editor.merges.items())):
            if key not in known and _involves(merge, going):
                separate(editor, key)


def _involves(merge: Merge, goal_ids: set[str]) -> bool:
    parents = (link.target for link in merge.added if link.type is LinkType.CONTRIBUTES_TO)
    return not goal_ids.isdisjoint((merge.kept, merge.dropped.id, *parents))


def _changed(before: Goal, after: Goal) -> list[str]:
    if before is after:
        return []
    return [name for name in _RESTORED if getattr(before, name) != getattr(after, name)]


def _restore(editor: GoalGraphEditor, before: Goal, after: Goal) -> None:
    """A field that has been changed again since stays. Open statuses change by themselves."""
    current = editor.goals[before.id]
    has_status = after.status in (current.status, current.own_status) or (
        after.is_open and current.is_open
    )
    unchanged = [
        name
        for name in _changed(before, after)
        if (
            has_status if name in _STATUS_FIELDS else getattr(current, name) == getattr(after, name)
        )
    ]
    editor.set(before.id, **{name: getattr(before, name) for name in unchanged})
