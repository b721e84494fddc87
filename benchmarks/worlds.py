"""Small worlds with known rules, and the logs of an agent with imperfect habits in them.

A seed decides a world's shares, effects, wording and the form of its results. Each episode is a
generator that yields a `Choice`, is sent the tool taken, and returns the chance of success.
"""

import json
import random
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Step

_NAMES = [f"{a}{b}" for a in ("Al", "Ber", "Cor", "Dan", "El", "Fen") for b in ("ton", "ley", "by")]
_THINGS = [f"{a}{b}" for a in ("tea", "rain", "foot", "hand", "sun", "sea") for b in
           ("pot", "coat", "ball", "bag", "lamp", "boat", "cup", "box")]  # fmt: skip
_OPENINGS = ["Please handle", "Look into", "Deal with", "Can you settle", "Take care of"]


@dataclass(frozen=True)
class Choice:
    habits: dict[str, float]  # how often the agent takes each tool by itself
    best: str


@dataclass
class Case:
    """One run in the making."""

    chance: random.Random  # of this run
    of_task: random.Random  # the same in every run of its task
    whim: random.Random  # the agent's own, so that every policy meets the same results
    task: str = ""
    steps: list[Step] = field(default_factory=list)

    def ask(self, words: str = "", thing: str = "") -> None:
        pick = self.of_task.choice
        claim = f"{words} claim {self.of_task.randrange(10**5)}".strip()
        self.task = (
            f"{pick(_OPENINGS)} the {claim} of {pick(_NAMES)} about a {thing or pick(_THINGS)}"
        )

    def do(self, tool: str, result: str = "Done.", ok: bool = True) -> "Part":
        yield Choice({tool: 1}, tool)
        self.steps.append(Step(tool=tool, result=result, ok=ok))
        return True

    def either(self, tool: str, share: float, other: str, is_best: bool) -> "Part":
        """Gives whether `tool` was taken."""
        taken = yield Choice({tool: share, other: 1 - share}, tool if is_best else other)
        self.steps.append(Step(tool=taken, result="Done."))
        return taken == tool

    def maybe(self, tool: str, share: float, before: str, is_best: bool) -> "Part":
        """An optional step, and then the next."""
        if took := (yield from self.either(tool, share, before, is_best)):
            yield from self.do(before)
        return took


Part = Generator[Choice, str, bool]
Episode = Generator[Choice, str, float]


class World:
    """Its public methods, but for `logs` and `success`, are the kinds of world."""

    def __init__(self, kind: str, seed: int) -> None:
        self._name, self._episode = f"{kind} {seed}", getattr(self, kind)
        chance = random.Random(self._name)
        self._rare, self._usual = chance.uniform(0.06, 0.2), chance.uniform(0.7, 0.9)
        self._gain, self._base = chance.uniform(0.25, 0.4), chance.uniform(0.4, 0.55)
        self._flagged, self._form = chance.uniform(0.25, 0.5), seed % 4
        self._tries = 5 if kind == "confounded_by_unseen_task" else 1

    def rare_good_step(self, case: Case) -> Episode:
        yield from self._open(case)
        took = yield from case.maybe("verify", self._rare, "assess", True)
        return (yield from self._close(case, self._base + self._gain * took))

    def popular_harmful_step(self, case: Case) -> Episode:
        yield from self._open(case)
        took = yield from case.either("guess", self._usual, "assess", False)
        return (yield from self._close(case, self._base + self._gain * (not took)))

    def rare_check_before_branches(self, case: Case) -> Episode:
        wish = case.of_task.choice(["refund", "replace", "repair"])
        yield from self._open(case, wish)
        took = yield from case.maybe("verify", self._rare, wish, True)
        return (yield from self._close(case, self._base + self._gain * took))

    def looks_good_by_task(self, case: Case) -> Episode:
        is_easy = case.of_task.random() < 0.5
        yield from self._open(case, "routine" if is_easy else "disputed")
        took = yield from case.either("guess", 0.85 if is_easy else 0.2, "assess", False)
        return (yield from self._close(case, 0.4 + 0.55 * is_easy - 0.2 * took))

    def looks_bad_by_result(self, case: Case) -> Episode:
        is_risky = yield from self._open(case)
        took = yield from case.maybe("escalate", 0.8 if is_risky else 0.15, "assess", True)
        return (yield from self._close(case, 0.72 - 0.55 * is_risky + 0.22 * took))

    def confounded_by_unseen_task(self, case: Case) -> Episode:
        is_hard = case.of_task.random() < 0.5
        yield from self._open(case)
        took = yield from case.maybe("escalate", 0.7 if is_hard else 0.15, "assess", True)
        return (yield from self._close(case, 0.7 - 0.55 * is_hard + 0.25 * took))

    def right_after_a_result(self, case: Case) -> Episode:
        is_risky = yield from self._open(case)
        took = yield from case.either("inspect", 1 - self._usual + 0.1, "assess", is_risky)
        return (yield from self._close(case, self._base + self._gain * (took == is_risky)))

    def right_after_a_message(self, case: Case) -> Episode:
        is_urgent = case.of_task.random() < self._flagged
        said = "I need it today, it cannot wait" if is_urgent else "I can wait, it is not urgent"
        case.steps.append(Step(actor="user", text=said))
        yield from self._open(case)
        took = yield from case.either("express", 0.3, "post", is_urgent)
        return (yield from self._close(case, self._base + self._gain * (took == is_urgent)))

    def right_after_an_error(self, case: Case) -> Episode:
        yield from self._open(case)
        if has_failed := case.chance.random() < self._flagged:
            yield from case.do("sync", "Error: timed out", ok=False)
        yield from case.do("sync")
        took = yield from case.maybe("recheck", 0.3, "assess", has_failed)
        return (yield from self._close(case, self._base + self._gain * (took == has_failed)))

    def late_payoff(self, case: Case) -> Episode:
        yield from self._open(case)
        took = yield from case.maybe("take_notes", self._rare + 0.1, "assess", True)
        yield from case.do("draft")
        has_passed = case.chance.random() < (0.85 if took else 0.3)
        yield from case.do("audit", "It passed." if has_passed else "It has gaps.")
        return (yield from self._close(case, 0.95 if has_passed else 0.35))

    def no_effect(self, case: Case) -> Episode:
        yield from self._open(case)
        yield from case.maybe("verify", self._rare + 0.1, "assess", True)
        return (yield from self._close(case, 0.6))

    def no_effect_but_looks_good(self, case: Case) -> Episode:
        """Each of many products has its own ease, and its own habit."""
        thing = case.of_task.choice(_THINGS)
        is_easy = _THINGS.index(thing) % 2
        yield from self._open(case, thing=thing)
        yield from case.maybe("verify", 0.6 if is_easy else 0.15, "assess", True)
        return (yield from self._close(case, 0.35 + 0.5 * is_easy))

    def _open(self, case: Case, words: str = "", thing: str = "") -> Part:
        """Gives whether the case is flagged, which a result says two steps before any choice."""
        case.ask(words, thing)
        chance = case.chance
        is_flagged, is_member = chance.random() < self._flagged, chance.random() < 0.5
        results = (
            f"Risk is {'high' if is_flagged else 'low'}. Reference R{chance.randrange(10**6)}.",
            json.dumps({"flagged": is_flagged, "member": is_member}),
            f"The account is {'' if is_flagged else 'not '}under review.",
            json.dumps({"risk": chance.randrange(50) + 50 * is_flagged}),
        )
        yield from case.do("open_case", results[self._form])
        yield from case.do("read_history", f"{chance.randrange(9)} earlier claims.")
        return is_flagged

    def _close(self, case: Case, success: float) -> Episode:
        yield from case.either("email", 0.6, "phone", True)  # it makes no difference
        yield from case.do("close_case")
        return success

    def logs(self, runs: int = 1_500) -> Iterator[Run]:
        for number in range(runs):
            case = self._case(f"log {number}", f"log {number // self._tries}")
            success = self._play(case, by_habit)
            score = float(case.chance.random() < success)
            task_id = f"task-{number // self._tries}"
            yield Run(
                id=str(number), task_id=task_id, task=case.task, steps=case.steps, score=score
            )

    def success(self, policy: "Policy", runs: int = 400) -> float:
        """On fresh tasks, the same for every policy. A tool that cannot be used there fails."""
        cases = (self._case(f"trial {number}", f"trial {number}") for number in range(runs))
        return sum(self._play(case, policy) for case in cases) / runs

    def _case(self, run: str, task: str) -> Case:
        seeds = (f"{self._name} {seed}" for seed in (run, f"task {task}", f"{run}?"))
        chance, of_task, whim = map(random.Random, seeds)
        return Case(chance, of_task, whim)

    def _play(self, case: Case, policy: "Policy") -> float:
        episode = self._episode(case)
        try:
            choice = next(episode)
            while (tool := policy(case, choice)) in choice.habits:
                choice = episode.send(tool)
        except StopIteration as end:
            return float(end.value)
        return 0


Policy = Callable[[Case, Choice], str | None]
KINDS = [name for name in vars(World) if name[0] != "_" and name not in ("logs", "success")]


def by_habit(case: Case, choice: Choice) -> str:
    return case.whim.choices(list(choice.habits), list(choice.habits.values()))[0]


def perfectly(case: Case, choice: Choice) -> str:
    return choice.best


def following(advisor: Advisor) -> Policy:
    def first_suggestion(case: Case, choice: Choice) -> str | None:
        suggested = AdviceSession(advisor, case.task, case.steps).advise().next
        return suggested[0].tool if suggested else by_habit(case, choice)

    return first_suggestion
