import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.relearning import relearn
from cairn.graph.edits import add, apply, diff, update
from cairn.graph.model import Edge, Graph
from cairn.graph.ownership import apply_learned, overruled, with_owners_of
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from tests.builders import as_training, claim_runs, graph, learned, step

DRAWN = ("start>open>verify>pay>notify>end", "verify>decline>notify")


def skipped(drawn, *added):
    found = overruled(graph(*drawn), graph(*drawn, *added))
    return {each.element.id for each in found}


@pytest.mark.parametrize(
    ("added", "steps"),
    [
        ("open>pay", {"verify"}),
        ("open>hurry>pay", {"verify"}),
        ("pay>end", {"notify"}),
        ("verify>notify", {"pay", "decline"}),
        ("open>quit", {"verify", "notify"}),
        ("open>ask>verify", set()),
        ("pay>pay", set()),
        ("pay>verify", set()),
        ("verify>cancel>notify", {"pay", "decline"}),
        ("notify>survey>end", set()),
    ],
)
def test_a_way_round_is_a_new_way_past_a_step_that_had_to_be_passed(added, steps):
    assert skipped(DRAWN, added) == steps


def test_going_on_from_the_end_of_a_skeleton_overrules_nobody():
    assert not skipped(["start>open>verify"], "verify>pay>end")
    assert skipped(["start>open>verify"], "open>pay>end") == {"verify"}


def test_a_first_pitfall_overrules_nobody_and_other_wording_does():
    base = graph("start>a")
    warned = apply(base, [update(base.edges[0], pitfalls="It is slow")])
    assert not overruled(base, warned)
    assert overruled(base, apply(base, [update(base.edges[0], condition="it rains")]))
    (found,) = overruled(warned, graph("start>a"))
    assert (found.how, found.words(warned)) == ("changes", ["It is slow"])


def test_what_a_person_touches_becomes_theirs_and_a_refiner_changes_no_owner():
    base = learned("start>a>b")
    edits = [update(base.edges[0], guidance="Hurry"), add(Edge(source="b", target="a"))]
    by_person, by_refiner = apply(base, edits), apply_learned(base, edits)
    assert by_person == by_refiner
    assert (len(by_person.learned_edges), len(by_refiner.learned_edges)) == (1, 3)
    assert with_owners_of(by_person, base, by_refiner).learned == by_refiner.learned
    assert Graph.model_validate_json(by_person.model_dump_json()).learned == by_person.learned


USUAL = learned("start>open_case>assess>pay_out>close_case>end")
HABIT = as_training(claim_runs(300, with_check=0.55))


def advised(of, tools):
    advice_session = AdviceSession(
        Advisor(of, fit_snapshot(of, HABIT)), "", map(step, tools.split())
    )
    return [each.tool for each in advice_session.advise().next]


def with_drawn(base, *paths):
    return apply(base, [e for e in diff(base, graph(*paths)) if e.action == "add"])


def test_ranking_never_puts_a_learned_way_round_above_a_persons_step():
    checked = with_drawn(USUAL, "open_case>verify_identity>assess")
    assert advised(checked, "open_case") == ["verify_identity", "assess"]
    all_theirs = checked.with_learned(())
    assert advised(all_theirs, "open_case") == ["assess", "verify_identity"]


def test_a_persons_branch_for_a_rare_case_does_not_take_over():
    branched = with_drawn(USUAL, "assess>report_fraud>close_case")
    edge = next(edge for edge in branched.edges if edge.target == "report_fraud")
    branched = apply(branched, [update(edge, condition="fraud is suspected")])
    assert advised(branched, "open_case assess") == ["pay_out", "report_fraud"]


def test_a_way_round_that_was_let_through_is_ranked_like_any_other():
    drawn = graph("start>open_case>verify_identity>assess>pay_out>close_case>end")
    opened = apply_learned(drawn, [add(Edge(source="open_case", target="assess"))])
    assert advised(opened, "open_case")[0] == "assess"


def test_learning_anew_keeps_what_people_drew_and_opens_no_way_round_it():
    drawn = graph("start>open_case>verify_identity>assess", "assess needs verify_identity")
    found = relearn(drawn, HABIT)
    assert not overruled(drawn, found)
    assert {edge.target for edge in found.edges if edge.key in found.learned} == {
        "pay_out",
        "close_case",
        "end",
    }
