import json

import pytest

from cairn.errors import CairnError
from cairn.evolution.memory import Rejection, RejectionMemory, fingerprints_of
from cairn.formats.files import File
from cairn.formats.graphs import graph_json
from cairn.graph.checks import check
from cairn.graph.draft import Draft, DraftState
from cairn.graph.edits import add, apply, is_wording, remove, update
from cairn.graph.model import Graph
from cairn.graph.ownership import all_learned, apply_learned, drops_a_safeguard, overruled
from cairn.graph.rules import Confirmation, Policy, Rule, Shape
from cairn.graph.sentences import describe, summarize
from tests.builders import graph
from tests.graph.strategies import CHECKS


def limit(amount, **fields):
    return Rule.of(Shape(argument="amount", test="at_most", limit=amount), "pay", **fields)


BARE = graph("start>pay>end")
RULED = apply(BARE, [add(limit(500))])


def test_edits_of_rules_in_words():
    assert describe(add(limit(500)), BARE, RULED) == (
        "Add the rule: Use pay only if its amount is at most 500."
    )
    assert "at most 50. It was: " in describe(
        update(limit(500), check=limit(50).check), RULED, RULED
    )
    assert summarize([remove(limit(500))]) == "Removes 1 rule"


def test_only_a_change_of_what_is_checked_is_more_than_wording():
    assert is_wording(add(Rule.of(Policy(text="Be brief."))))
    assert is_wording(update(limit(500), guidance="Ask a manager."))
    assert not is_wording(update(limit(500), check=limit(50).check))


def test_a_person_s_rule_is_theirs_and_a_refiner_s_is_learned():
    assert [each.how for each in overruled(RULED, BARE)] == ["removes"]
    assert not overruled(apply_learned(BARE, [add(limit(500))]), BARE)
    risky = all_learned(apply(RULED, [update(RULED.node_by_id["pay"], high_risk=True)]))
    assert drops_a_safeguard(risky, apply(risky, [remove(limit(500))]))


def test_a_conflict_over_a_rule_survives_being_stored():
    draft = Draft(RULED, DraftState())
    draft.edit([update(limit(500), check=limit(50).check)])
    draft.move_onto(apply(BARE, [add(limit(900))]))
    [conflict] = DraftState.model_validate_json(draft.state.model_dump_json()).conflicts
    assert conflict.theirs == limit(900)
    assert apply(draft.graph, conflict.insisting(draft.graph)).rules == (limit(50),)


def test_a_rejected_rule_is_known_under_another_id_but_not_with_another_limit():
    edits = (add(limit(500)),)
    rejection = Rejection(edits=edits, traces=fingerprints_of(edits, BARE), by_gate=True)
    memory = RejectionMemory(BARE, [rejection])
    assert memory.repeats([add(limit(500, guidance="Ask.").model_copy(update={"id": "x"}))], BARE)
    assert not memory.repeats([add(limit(50))], BARE)


def test_a_graph_with_no_rules_is_stored_as_before_there_were_any():
    assert not {"rules", "learned_rules"} & BARE.model_dump().keys()
    assert "test" not in BARE.edges[0].model_dump()


def test_rules_and_tests_of_edges_survive_the_graph_file():
    tested = apply(BARE, [update(BARE.edges[0], test=Confirmation())])
    whole = apply(tested, [add(Rule.of(each, "pay", locked=True)) for each in CHECKS])
    assert graph_json.read(File.of("g.json", graph_json.write(whole))).graph == whole
    assert Graph.model_validate_json(whole.model_dump_json()) == whole


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"check": {"kind": "eval"}}, "eval"),
        ({"check": {"kind": "state", "field": "status"}}, "values"),
        ({"check": {"kind": "shape", "argument": "a", "test": "At most"}}, "limit"),
        ({"check": {"kind": "source", "argument": "a", "orign": "result"}}, "orign"),
        ({"check": {"kind": "confirmation"}, "tools": []}, "tools"),
    ],
)
def test_a_malformed_rule_is_refused_by_name(fields, cause):
    text = json.dumps({"nodes": [{"id": "a"}], "rules": [{"id": "cap", "tools": "pay"} | fields]})
    with pytest.raises(CairnError, match=f"the rule “cap”.*{cause}"):
        graph_json.read(File.of("g.json", text))


def test_a_rule_for_a_tool_that_no_run_calls_is_pointed_out():
    assert not check(RULED, ["pay"])
    misspelt = apply(BARE, [add(Rule.of(Confirmation(), "pya"))])
    assert [each.message for each in check(misspelt, ["pay"])] == [
        "A rule names “pya”, which no run calls."
    ]
