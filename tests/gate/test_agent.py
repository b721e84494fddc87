import random
from collections import Counter

import pytest

from cairn.gate import verdict_text
from cairn.gate.agent import AgentValidator, Rule, detectable_gain
from cairn.gate.decision import GateOutcome, decide
from cairn.gate.statistics import compare
from cairn.graph.ownership import all_learned
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Split
from tests.agents.doubles import first_advised, runner, tasks
from tests.builders import graph

OLD, NEW, OTHER = (Advisor(graph(f"start>{tool}")) for tool in ("old", "new", "other"))


def validator(score, number=100, seed_key="draw", **options):
    """`score(task, advised tool)`"""
    agent = runner(lambda task, guide: score(task, first_advised(task, guide)))
    return AgentValidator(agent, tasks(number), seed_key, **options)


def outcome(validation):
    return decide(all_learned(OLD.graph), NEW.graph, validation).outcome


def test_a_clear_gain_passes_early_and_the_base_is_not_run_twice_under_one_seed_key():
    calls = Counter()
    gate = validator(lambda task, tool: calls.update([(task.id, tool)]) or tool != "old")
    first, second = gate.validate(OLD, NEW), gate.validate(OLD, OTHER)
    assert (outcome(first), first.evidence, first.comparison.n < 15) == ("passed", "live", True)
    assert [task.task for task in first.tasks] == [task.task for task in second.tasks]
    assert (max(calls.values()), calls.total() < 60) == (1, True)


def test_an_error_is_missing_data_and_never_a_zero():
    def score(task, tool):
        return 1 / (not task.id.endswith("7"))

    validation = validator(score, 30).validate(OLD, NEW)
    assert (validation.comparison.n, validation.missing, validation.base.mean) == (27, (3, 3), 1)
    assert outcome(validation) is GateOutcome.INCONCLUSIVE


def test_a_candidate_that_makes_the_agent_fail_cannot_pass_on_the_rest():
    validation = validator(
        lambda task, tool: 0 if tool == "old" else 1 / (int(task.id[-1]) % 2)
    ).validate(OLD, NEW)
    assert (validation.verdict, outcome(validation)) == ("better", GateOutcome.INCONCLUSIVE)
    assert verdict_text.headline(validation).startswith("Inconclusive")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([1, 1, 1], [0, 0, 0], GateOutcome.REJECTED),
        ([1, 1, 1], [0, 1, 1], GateOutcome.PASSED),  # bad luck
        ([0, 0, 0], [0, 0, 0], GateOutcome.PASSED),  # it was broken already
        ([1, 1, 1], [None] * 3, GateOutcome.INCONCLUSIVE),
    ],
)
def test_no_gain_makes_up_for_a_broken_must_pass_task(old, new, expected):
    tries = {"old": iter(old), "new": iter(new)}
    gate = validator(
        lambda task, tool: next(tries[tool]) if task.must_pass else tool == "new",
        must_pass=tasks(1, Split.TRAIN, must_pass=True),
    )
    assert outcome(gate.validate(OLD, NEW)) is expected


def test_the_papers_rule_passes_a_tie_after_twenty_pairs():
    validation = validator(lambda *_: 0.5, rule=Rule.PUBLISHED).validate(OLD, NEW)
    assert (outcome(validation), validation.comparison.n) == (GateOutcome.PASSED, 20)
    assert "paper's rule" in verdict_text.headline(validation)


@pytest.mark.parametrize("number", [20, 60, 200])
def test_the_gain_said_to_be_detectable_is_found_about_four_times_in_five(number):
    chance, half = random.Random(number), detectable_gain(number) / 2

    def pairs():
        for _ in range(number):
            yield chance.random() < 0.5 - half, chance.random() < 0.5 + half

    assert 0.72 <= sum(compare(pairs()).verdict == "better" for _ in range(150)) / 150 <= 0.92
