"""Tells a customer's own words from those that may be shown to every customer.

A word is *general* if it is nobody's name, and either is a plain word or a tool's, or comes up
with three customers who are known to differ. Only general words are written out. A word is
*shared* if it is nobody's name and three customers use it, where a task of an unknown customer
counts as one. That is too weak to write it out, and enough to keep its hash.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from cairn import personal
from cairn.personal import CHARACTERS_READ, Mentions
from cairn.plain_words import PLAIN_WORDS
from cairn.runs.model import Run, as_text
from cairn.text import slug, words

FEWEST_CUSTOMERS = 3
GAP = "…"
_GAPS = re.compile(rf"{GAP}(?: {GAP})+")
_SHORTEST_CODE = 3  # "P1" is a category, and "2" a count


class Customers:
    """Runs are one customer's if they share the value of a field such as `user_id`.

    A run with no such field goes with its task. One task may be run for several customers.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._parents: dict[object, object] = {}
        self._keys: dict[int, object] = {}  # by run: one of its identities, or its task
        self.names: set[str] = set()
        identities: set[tuple[str, str]] = set()
        for run in runs:
            own: list[tuple[str, str]] = []
            for found in _mentions(run):
                self.names |= found.names
                own += found.identities
            self._keys[id(run)] = own[0] if own else run.task_key
            identities.update(own)
            for identity in own:
                self._parents[self._root(identity)] = self._root(own[0])
                self._parents.setdefault(run.task_key, identity)
        self._fields: dict[object, set[str]] = defaultdict(set)  # by which a customer is known
        for identity in identities:
            self._fields[self._root(identity)].add(identity[0])

    def of(self, run: Run) -> object:
        """The same for all runs that are known to be one customer's."""
        return self._root(self._keys[id(run)])

    def known_among(self, runs: Iterable[Run]) -> int:
        """How many customers are known to differ."""
        return self._known({self.of(run) for run in runs}) if self._fields else 0

    @cached_property
    def fewest_sharing(self) -> int:
        """Logs of a single customer, such as a test account, have nobody to compare with."""
        return min(FEWEST_CUSTOMERS, len({self.of(run) for run in self._runs}))

    def is_plain(self, word: str) -> bool:
        return word not in self.names and (word in PLAIN_WORDS or word in self._tool_words)

    def is_general(self, word: str) -> bool:
        """Takes a word in lower case, or a short code."""
        if self.is_plain(word) or (len(word) < _SHORTEST_CODE and not word.isalpha()):
            return True
        if word in self.names or len(self._fields) < FEWEST_CUSTOMERS:
            return False
        return self._known(self._users.get(word, ())) >= FEWEST_CUSTOMERS

    def may_quote(self, text: str, runs: Iterable[Run]) -> bool:
        """Whether a text that all these runs have is free of any customer's own words."""
        rare = [word for word in words(text) if not self.is_plain(word)]
        return not rare or (
            self.names.isdisjoint(rare) and self.known_among(runs) >= FEWEST_CUSTOMERS
        )

    def template(self, text: str) -> str:
        """With a gap for each code, proper noun and word that is not general."""
        tokens = list(personal.marked_tokens(text))
        # What follows "Error:" or a gap may begin a sentence.
        opens = [True, *(token.endswith((":", GAP)) for token, _ in tokens)]
        own = [
            self._is_own(t, is_proper and not opens[n]) for n, (t, is_proper) in enumerate(tokens)
        ]
        named = [
            is_own and t.istitle() and not personal.is_code(t)
            for is_own, (t, _) in zip(own, tokens, strict=True)
        ]
        kept = (
            # A plain word with a capital, beside a name, is part of that name.
            GAP
            if own[n] or (is_proper and token.istitle() and any(named[n - 1 : n + 2]))
            else token
            for n, (token, is_proper) in enumerate(tokens)
        )
        return _GAPS.sub(GAP, " ".join(kept))

    def shared_words(self, task: str) -> list[str]:
        """Of the task of one of its runs."""
        shared = self._shared_by_tasks
        return [word for word in self._task_words[task] if word in shared]

    def _is_own(self, token: str, is_proper: bool) -> bool:
        if personal.is_code(token.replace("_", " ")) or "“" in token or "”" in token:
            return True
        return not all(map(self.is_plain if is_proper else self.is_general, words(token)))

    def _root(self, key: object) -> object:
        parents = self._parents
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parent
        return key

    def _known(self, customers: Iterable[object]) -> int:
        """An e-mail address and a phone number may be one person's. Two of one kind are not."""
        fields = Counter(field for each in customers for field in self._fields.get(each, ()))
        return max(fields.values(), default=0)

    @cached_property
    def _tool_words(self) -> set[str]:
        tools = {step.tool for run in self._runs for step in run.steps if step.tool}
        return {word for tool in tools for word in words(slug(tool))}

    @cached_property
    def _users(self) -> dict[str, set[object]]:
        users: dict[str, set[object]] = defaultdict(set)
        for run in self._runs:
            if (customer := self.of(run)) in self._fields:
                for word in words("\n".join(texts_of(run))):
                    users[word].add(customer)
        return users

    @cached_property
    def _task_words(self) -> dict[str, list[str]]:
        return {task: words(task[:CHARACTERS_READ]) for task in {run.task for run in self._runs}}

    @cached_property
    def _shared_by_tasks(self) -> set[str]:
        users: dict[str, set[object]] = defaultdict(set)
        for task, customer in {(run.task, self.of(run)) for run in self._runs}:
            for word in self._task_words[task]:
                users[word].add(customer)
        shared = {word for word, who in users.items() if len(who) >= self.fewest_sharing}
        return (shared | (users.keys() & PLAIN_WORDS)) - self.names


def texts_of(run: Run) -> list[str]:
    said = (part for s in run.steps for part in (as_text(s.arguments), s.result, s.text))
    return [part[:CHARACTERS_READ] for part in (run.task, *said) if part]


def _mentions(run: Run) -> Iterator[Mentions]:
    yield personal.in_prose(run.task[:CHARACTERS_READ])
    for step in run.steps:
        if step.arguments:
            yield personal.in_fields(as_text(step.arguments)[:CHARACTERS_READ])
        if ":" in step.result or "=" in step.result:
            yield personal.in_fields(step.result[:CHARACTERS_READ])
        if step.text:
            found = personal.in_prose(step.text[:CHARACTERS_READ])
            # An agent may give every customer the same address to write to.
            yield found._replace(identities=()) if step.actor == "agent" else found
