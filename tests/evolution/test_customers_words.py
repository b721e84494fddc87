"""No customer's own words reach a graph or a snapshot."""

import random

import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.by_model.particulars import Particulars
from cairn.evolution.induction import induce
from cairn.evolution.statistical.conditions import missing_conditions
from cairn.evolution.statistical.notes import missing_pitfalls
from cairn.evolution.statistical.training_stats import TrainingStats
from cairn.graph.edits import apply, update
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.cues import word_cue
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Step
from tests.builders import as_training, learned

UNQUOTED = "This call often fails here."
PEOPLE = ["Ilse Quaye", "Omar Brandt", "Zofia Nkemelu", "Tariq Voss"]


def runs_with(error, arguments=lambda n: None, task="Refund order {n}"):
    def one(n):
        fill = {"n": 100 + n, "who": PEOPLE[n % 4]}
        failed = Step(tool="look", arguments=arguments(n), ok=False, result=error.format(**fill))
        steps = [failed, Step(tool="look")]
        return Run(task_id=str(n), task=task.format(**fill), steps=steps, score=1)

    return [one(n) for n in range(12)]


def pitfall(runs, graph=None):
    (found,) = missing_pitfalls(TrainingStats(graph or learned("start>look"), as_training(runs)))
    return found.edits[0].after.pitfalls


def each_their_own(n):
    return {"customer_id": f"c{n}"}


@pytest.mark.parametrize(
    "arguments",
    [
        lambda n: None,
        lambda n: {"customer_id": "c1", "order_id": n},
        lambda n: [{"user_id": "u1"}, {"email": "i@example.com"}, {"phone": "555 01"}][n % 3],
    ],
    ids=["unknown", "one", "one in three ways"],
)
@pytest.mark.parametrize(
    "error",
    ["account of Ilse Quaye is frozen", "account of ilse quaye is frozen", "Ilse is blocked"],
)
def test_one_customers_error_is_not_quoted_however_many_tasks_have_it(error, arguments):
    assert pitfall(runs_with(error, arguments)) == UNQUOTED


@pytest.mark.parametrize(
    ("runs", "quoted"),
    [
        (runs_with("account of {who} is frozen"), "account of … is frozen"),
        (runs_with("order {n} of ilse quaye is frozen"), "order … of … is frozen"),
        (runs_with("order {n} of Will Quaye is frozen"), "order … of … is frozen"),
        (runs_with("Error: timed out", task="Refund for {who}"), "Error: timed out"),
        (runs_with("Error: Warehouse offline", each_their_own), "Error: Warehouse offline"),
        (runs_with("payee Ilse Quaye is frozen", each_their_own), "payee … is frozen"),
    ],
)
def test_a_template_that_varies_or_recurs_across_customers_is_quoted(runs, quoted):
    assert pitfall(runs) == f"This call has failed with “{quoted}”."
    assert Customers(runs).template(quoted) == quoted


def test_customers_of_one_task_stay_apart():
    runs = runs_with("Error: Warehouse offline", each_their_own)
    runs = [run.model_copy(update={"task_id": str(n % 3)}) for n, run in enumerate(runs)]
    assert Customers(runs).known_among(runs) == 12


def test_a_name_that_a_graph_already_quotes_is_proposed_for_masking():
    graph = learned("start>look")
    old = "This call has failed with “account of ilse quaye is frozen”."
    graph = apply(graph, [update(graph.edges[0], pitfalls=old)])
    assert pitfall(runs_with("no"), graph) == old.replace("ilse quaye", "…")


def test_a_condition_does_not_quote_one_customer():
    def one(n):
        look = Step(tool="look", result=f"held by: {'quaye' if n % 2 else 'nobody'}")
        return Run(task_id=str(n), steps=[look, Step(tool="a" if n % 2 else "b")], score=1)

    stats = TrainingStats(learned("start>look>a", "look>b"), as_training(map(one, range(40))))
    assert "quaye" not in str([found.edits for found in missing_conditions(stats)])


@pytest.mark.parametrize(
    ("said", "task"),
    [
        ("Ilse, your order has been sent.", "Where is it?"),
        ("Ilse has been sent a refund.", "Where is it?"),
        ("hello ilse, your order has been sent.", "Where is it?"),
        ("The order for ilse has been sent.", "an order for ilse"),
    ],
)
def test_a_stage_holds_no_name(said, task):
    steps = [Step(text=said), Step(text="Is there anything else?")]
    graph = induce(as_training(Run(task_id=str(n), task=task, steps=steps) for n in range(12)))
    assert "Offer more help" in graph.model_dump_json()
    assert "ilse" not in graph.model_dump_json().lower()


def test_a_model_may_use_the_runs_words_but_not_copy_a_customers():
    runs = runs_with("voucher of ilse quaye on card 4111222233334444 is frozen")
    particulars = Particulars(as_training(runs))
    assert not particulars.found_in("Check whether a voucher is frozen.")
    assert particulars.masked("Ask ilse quaye about 4111222233334444.") == "Ask … … about …."


def test_the_ranking_has_no_cue_for_what_one_customer_says():
    def one(n):
        is_hers = n < 8
        look = Step(tool="look", arguments={"user_id": "u0" if is_hers else f"u{n}"})
        task = "Refund my insulin" if is_hers else "Exchange my kettle"
        return Run(task_id=str(n), task=task, steps=[look, Step(tool="ab"[is_hers])], score=1)

    weights = fit_snapshot(
        learned("start>look>a", "look>b"), as_training(map(one, range(30)))
    ).weights
    assert word_cue("task", "kettle") in weights
    assert word_cue("task", "insulin") not in weights


def test_an_effect_holds_for_a_customers_word_without_naming_it():
    chance = random.Random(0)

    def one(n):
        is_hers, tool = n % 3 == 0, chance.choice("ab")
        score = float(chance.random() < (0.9 if (tool == "a") == is_hers else 0.2))
        task = f"Refund {'quaye' if is_hers else ''}"
        return Run(task_id=str(n), task=task, steps=[Step(tool=tool)], score=score)

    graph = learned("start>a", "start>b")
    advisor = Advisor(graph, fit_snapshot(graph, as_training(map(one, range(600)))))
    hers, other = (
        AdviceSession(advisor, task).advise().next[0] for task in ("Refund quaye", "Refund")
    )
    assert (hers.tool, other.tool) == ("a", "b")
    assert "the task has a certain phrase" in hers.evidence[0]
    assert "quaye" not in advisor.snapshot.model_copy(update={"briefs": ()}).model_dump_json()
