"""Writing rules: what runs offer to choose from, how a rule would have done, and saving it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import count

from cairn.analysis.breaches import RuleRecord, records
from cairn.analysis.rules.mining import MOST_RUNS
from cairn.analysis.rules.vocabulary import ToolVocabulary, Uses, Vocabulary
from cairn.graph.draft import Draft
from cairn.graph.edits import add, edit_between, remove
from cairn.graph.rules import Duty, Rule, RuleKey
from cairn.runs.splits import Training
from cairn.store import samples
from cairn.text import slug, words
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project

_MOST_CHOICES = 100


class RuleStats:
    """Of the latest training runs. Held-out runs must not inspire rules."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._records: dict[str, RuleRecord] = {}
        self.run_count = len(training.runs)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._training.runs, self._training.customers)

    @property
    def has_messages(self) -> bool:
        return self._vocabulary.has_messages

    def tools(self) -> list[str]:
        seen = self._vocabulary.tools
        return sorted(seen, key=lambda tool: -len(seen[tool].calls))

    def arguments(self, tools: Sequence[str]) -> list[str]:
        return self._names(pair for tool in self._of(tools) for pair in tool.arguments.items())

    def argument_values(self, tools: Sequence[str], argument: str) -> list[str]:
        return self._values(argument, (tool.arguments.get(argument) for tool in self._of(tools)))

    def fields(self, tools: Sequence[str], argument: str) -> list[str]:
        """Of what the argument names."""
        states = (each for tool in self._of(tools) for each in tool.states.items())
        return self._names((field, uses) for (of, field), uses in states if of == argument)

    def field_values(self, argument: str, field: str) -> list[str]:
        """With those that were seen only at other tools' calls, or only in results."""
        tools = self._vocabulary.tools.values()
        states = [tool.states.get((argument, field)) for tool in tools]
        return self._values(field, [*states, *(tool.shows.get(field) for tool in tools)])

    def result_fields(self, tools: Sequence[str]) -> list[str]:
        return self._names(
            each for tool in self._of(tools) for each in tool.shows.items() if each[0]
        )

    def result_values(self, tools: Sequence[str], field: str) -> list[str]:
        """With no field, the phrases of results that are text."""
        return self._values(field, (tool.shows.get(field) for tool in self._of(tools)))

    def records(self, rules: Sequence[Rule]) -> list[RuleRecord]:
        known = self._records  # by sentence, since that says all that a rule checks
        new = {rule.sentence: rule for rule in rules if rule.sentence not in known}
        numbered = [rule.model_copy(update={"id": str(n)}) for n, rule in enumerate(new.values())]
        if numbered:
            found = records(numbered, self._training.runs, self._training.success_mark)
            known.update(zip(new, found, strict=True))
        return [RuleRecord(rule, known[rule.sentence].cases) for rule in rules]

    def personal_values(self, rule: Rule) -> list[str]:
        """Those that a person typed, and that runs show as a customer's name or address."""
        check, names = rule.check, self._training.customers.names
        values = [check.shows] if isinstance(check, Duty) else getattr(check, "values", ())
        return [value for value in values if "@" in value or not names.isdisjoint(words(value))]

    def _of(self, tools: Sequence[str]) -> list[ToolVocabulary]:
        wanted = {slug(tool) for tool in tools}
        return [each for name, each in self._vocabulary.tools.items() if slug(name) in wanted]

    def _names(self, found: Iterable[tuple[str, Uses]]) -> list[str]:
        """The commonest first."""
        counts = Counter[str]()
        for name, uses in found:
            if self._vocabulary.may_name(name, uses):
                counts[name] += sum(map(len, uses.values()))
        return [name for name, _ in counts.most_common(_MOST_CHOICES)]

    def _values(self, name: str, found: Iterable[Uses | None]) -> list[str]:
        merged: Uses = {}
        for uses in filter(None, found):
            for value, each in uses.items():
                merged.setdefault(value, []).extend(each)
        return self._vocabulary.writable(name, merged)[:_MOST_CHOICES]


def stats(project: Project) -> RuleStats:
    row = project.state()
    return _stats(project, row.runs_stamp, row.settings.success_mark)


@lru_cache(maxsize=2)
def _stats(project: Project, _runs_stamp: int, success_mark: float) -> RuleStats:
    with project.read() as session:
        runs = samples.latest_training(session, project.id, MOST_RUNS)
    return RuleStats(Training(runs, success_mark))


def save(project: Project, rule: Rule, replaces: str | None = None) -> None:
    """Into the draft, as a new rule or in place of the one with that id. Twice is as once."""

    def work(draft: Draft) -> None:
        rules = draft.graph.rule_by_key
        same = next((each for each in rules.values() if each.sentence == rule.sentence), None)
        if old := rules.get(RuleKey(replaces or "")) or same:
            new = rule.model_copy(update={"id": old.id, "metadata": old.metadata})
            draft.edit([edit_between(old, new)] if new != old else [])
            return
        ids = (rule.id if n == 1 else f"{rule.id}_{n}" for n in count(1))
        free = next(each for each in ids if RuleKey(each) not in rules)
        draft.edit([add(rule.model_copy(update={"id": free}))])

    drafts.change(project, work)


def delete(project: Project, rule_id: str) -> None:
    drafts.change(
        project, lambda draft: draft.edit([remove(r) for r in draft.graph.rules if r.id == rule_id])
    )
