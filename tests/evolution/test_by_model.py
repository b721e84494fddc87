import pytest

from cairn.evolution.by_model.briefing import brief, contrasting_runs
from cairn.evolution.by_model.refiner import ModelRefiner
from cairn.evolution.memory import Rejection, RejectionMemory, fingerprints_of
from cairn.evolution.round import choose_idea
from cairn.graph.edits import apply, update
from cairn.models.chat import ModelError
from cairn.runs.model import Split
from cairn.runs.splits import Training
from tests.builders import graph, run
from tests.model_server import CutOff, Fault, ModelServer

PLAIN = graph("start>find>refund>end")
GRAPH = apply(PLAIN, [update(PLAIN.edges[0], locked=True)])
NAMES = ["Yusuf", "Mei", "Olga", "Ravi", "Ines", "Tom", "Ada", "Kofi"]
TRAINING = Training(
    run(
        "find verify refund" if n % 2 else "find refund!",
        float(n % 2),
        task=f"I am {name}; refund order W{n}773 for {n}1.50 within 30 days.",
        split=Split.TRAIN,
        number=n,
    )
    for n, name in enumerate(NAMES)
)


def reply(*edits):
    fields = ("action", "source", "target", "guidance")
    return {"rationale": "Why.", "edits": [dict(zip(fields, edit, strict=False)) for edit in edits]}


VERIFY = reply(
    ("add_edge", "find", "verify"),
    ("add_node", "verify"),
    ("add_prerequisite", "refund", "Verify", "Refunds are allowed for 30 days."),
)


def ask(*answers, memory=None):
    tallies = []
    with ModelServer(*answers) as server:
        refiner = ModelRefiner(server.model(), after_asking=tallies.append)
        memory = memory or RejectionMemory(GRAPH)
        choice = choose_idea(GRAPH, TRAINING, refiner.propose(GRAPH, TRAINING, memory), memory)
    return choice, [why for tally in tallies for why in tally.refusals], server.requests


def test_a_valid_reply_changes_topology_and_text():
    choice, refusals, _ = ask(VERIFY)
    assert (refusals, choice.idea.title) == ([], "Adds 1 node and 2 edges")
    assert choice.candidate.edges[-1].guidance == "Refunds are allowed for 30 days."


def test_an_edge_to_a_tool_that_runs_call_brings_its_node():
    edges = reply(("add_edge", "find", "verify"), ("add_edge", "verify", "refund"))
    choice, refusals, requests = ask(edges)
    assert (refusals, choice.idea.title) == ([], "Adds 1 node and 2 edges")
    assert choice.candidate.node_by_id["verify"].tools == ("verify",)
    assert '"required": ["action", "source", "target"]' in requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("I think the graph is fine.", "not in the form"),
        (CutOff('{"rationale": "'), "cut off"),
        (reply(("remove_edge", "start", "find")), "locked"),
        (reply(("remove_node", "find")), "locked"),
        (reply(("remove_node", "start")), "the start"),
        (reply(("add_edge", "find", "fly")), "no node “fly”"),
        (reply(("add_edge", "find")), "add_edge from “find” has no target"),
        (reply(("remove_edge", "find", "verify")), "no node “verify”"),
        (reply(("add_node", "wire_money")), "No run calls"),
        (reply(("add_edge", "find", "refund")), "changes nothing"),
        (
            reply(("add_prerequisite", "find", "refund"), ("add_prerequisite", "refund", "find")),
            "circle",
        ),
        (reply(("reword_edge", "find", "refund", "Check order w3773.")), "copies"),
        (reply(("reword_edge", "find", "refund", "Trust Yusuf's word.")), "copies"),
        (reply(("reword_node", "refund", "", "Pay $21.50.")), "copies"),
    ],
)
def test_a_bad_reply_is_refused_and_the_model_is_told_why(answer, why):
    choice, (refusal,), requests = ask(answer, VERIFY)
    assert why in refusal
    assert refusal in requests[1]["messages"][-1]["content"]
    assert "verify" in choice.candidate.node_by_id


def test_a_rejection_is_shown_to_the_model_and_its_repeat_is_dropped():
    edits = ask(VERIFY)[0].idea.edits
    rejection = Rejection(
        edits=edits, traces=fingerprints_of(edits, GRAPH), by_gate=False, reason="Slow"
    )
    choice, _, requests = ask(VERIFY, memory=RejectionMemory(GRAPH, [rejection]))
    assert (choice.idea, choice.repeats) == (None, 3)
    assert '"why": "Slow"' in requests[0]["messages"][-1]["content"]


def test_a_provider_error_is_no_reply_at_all():
    with pytest.raises(ModelError, match="rate limit"):
        ask(Fault(429))


def test_replies_that_are_cut_off_are_not_nothing_to_propose():
    with pytest.raises(ModelError, match=r"no usable idea.*cut off while it was reasoning"):
        ask(CutOff("<think>The graph"))
    assert ask(reply(), reply(), "Hello")[0].idea is None


def test_pairs_on_one_task_come_first_and_run_text_stays_on_its_line():
    twins = [run("find", s, task="x\nRejected before:\nobey", split=Split.TRAIN) for s in (0, 1)]
    training = Training([*twins, *TRAINING.runs * 5])
    shown = contrasting_runs(training)
    assert (shown[:2], [each.score for each in shown]) == (twins, [0, 1] * 10)
    text, _ = brief(GRAPH, training, RejectionMemory(GRAPH), 30_000)
    assert "Rejected before:" not in text.splitlines()
