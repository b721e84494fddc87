"""Finds where a model's text copies a customer's own ids, names, amounts or words."""

import re
from collections import defaultdict

from cairn.plain_words import PLAIN_WORDS
from cairn.runs.customers import FEWEST_CUSTOMERS, GAP, texts_of
from cairn.runs.model import Run
from cairn.runs.splits import Sample
from cairn.text import words

_TOKEN = re.compile(r"\w+(?:[@.,'-]\w+)*")
_SHARE_OF_TASKS = 0.25  # a short number that more customers' tasks than that have is policy
_LONGEST_POLICY_NUMBER = 3


class Particulars:
    """A model may well use a word that a run has too, so a word alone must look like a name."""

    def __init__(self, training: Sample) -> None:
        self._customers = training.customers
        self._runs_with: dict[str, list[Run]] = defaultdict(list)
        self._in_lower_case: set[str] = set()
        texts = []
        for run in training.runs:
            tokens = _tokens("\n".join(texts_of(run)))
            self._in_lower_case.update(token for token in tokens if token == token.lower())
            texts.append(" ".join(tokens).casefold())
            for token in set(texts[-1].split()):
                self._runs_with[token].append(run)
        self._said = f" {' | '.join(texts)} "
        self._tools = {(call.tool or "").casefold() for run in training.runs for call in run.calls}
        everyone = len({self._customers.of(run) for run in training.runs})
        self._many = max(FEWEST_CUSTOMERS, _SHARE_OF_TASKS * everyone)

    def found_in(self, text: str) -> list[str]:
        tokens = _tokens(text)
        folded = [token.casefold() for token in tokens]
        return [token for n, token in enumerate(tokens) if self._is_own(folded, n)]

    def masked(self, text: str) -> str:
        own = set(self.found_in(text))
        return _TOKEN.sub(lambda t: GAP if t[0].removesuffix("'s") in own else t[0], text)

    def _is_own(self, tokens: list[str], at: int) -> bool:
        token, customers = tokens[at], self._customers
        if token in PLAIN_WORDS:
            return False
        if token in customers.names:
            return True
        if not (runs := self._runs_with.get(token)) or token in self._tools:
            return False
        if "@" in token or any(map(str.isdigit, token)):
            return self._is_own_code(token, runs)
        if self._is_general(token):
            return False
        if token not in self._in_lower_case:
            return True
        pairs = [tokens[n : n + 2] for n in (at - 1, at) if 0 <= n <= len(tokens) - 2]
        copies = [pair for pair in pairs if not any(map(self._is_general, pair))]
        copies += [tokens[n : n + 3] for n in range(at - 2, at + 1) if 0 <= n <= len(tokens) - 3]
        return any(f" {' '.join(copy)} " in self._said for copy in copies)

    def _is_general(self, token: str) -> bool:
        return all(map(self._customers.is_general, words(token)))

    def _is_own_code(self, token: str, runs: list[Run]) -> bool:
        """One digit alone is a count, as in "retry 2 times"."""
        if len(token) > _LONGEST_POLICY_NUMBER:
            return self._customers.known_among(runs) < self._many
        return len(token) > 1 and len({self._customers.of(run) for run in runs}) < self._many


def _tokens(text: str) -> list[str]:
    return [token.removesuffix("'s") for token in _TOKEN.findall(text)]
