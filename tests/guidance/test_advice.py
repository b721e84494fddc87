import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.analysis.fitting import fit_snapshot
from cairn.graph.model import Edge, Graph, Node, Relation
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.settings import Arm, GuideSettings, Preplay, Scope
from cairn.guidance.snapshot import Snapshot
from cairn.runs.model import Split
from cairn.runs.recall import Recall, RunBrief
from cairn.runs.splits import Training
from tests.builders import graph, run, shop_runs, step, training
from tests.model_server import HANG, CutOff, Fault, ModelServer

SHOP = graph(
    "start>find_user>verify>get_order>refund>end",
    "find_user>get_order>cancel>set_address>end",
    "verify>set_address",
    "get_order>end",
    "cancel>end",
)


def trained_on(runs):
    return Training(each.model_copy(update={"split": Split.TRAIN}) for each in runs)


@pytest.fixture(scope="module")
def shop():
    return Advisor(SHOP, fit_snapshot(SHOP, trained_on(shop_runs())))


def mapped_run(advisor, task, tools=""):
    advice_session = AdviceSession(advisor, task)
    for name in tools.split():
        advice_session.follow(step(name))
    return advice_session


def tools(steps):
    return [each.tool for each in steps]


def fork(**texts):
    edges = [Edge(source="start", target=name, **fields) for name, fields in texts.items()]
    return Graph(nodes=[Node(id=name) for name in ("start", *texts)], edges=edges)


@pytest.mark.parametrize(
    ("task", "best"), [("refund", "refund"), ("cancel", "cancel"), ("where is", None)]
)
def test_the_task_ranks_the_steps_and_each_rank_is_explained(shop, task, best):
    first = (
        mapped_run(shop, f"Please {task} my order", "find_user verify get_order").advise().next[0]
    )
    assert first.tool == best
    assert first.reasons["task"] > 0
    assert first.score == pytest.approx(sum(first.reasons.values()))


def test_advice_ends_on_a_clear_first_step(shop):
    text = mapped_run(shop, "Please cancel my order", "find_user verify get_order").advise().text
    assert text.splitlines()[-1] == "The likeliest next step is cancel."


@pytest.mark.parametrize(
    ("drawn", "calls"),
    [
        (fork(left={}, right={}), []),
        (fork(refund={"condition": "it was delivered"}), []),
        (fork(refund={}), [step("refund!")] * 2),
    ],
    ids=["a tie", "a condition", "a call that keeps failing"],
)
def test_advice_names_no_likeliest_step_where_the_choice_is_open(drawn, calls):
    text = AdviceSession(Advisor(drawn), "Help", calls).advise().text
    assert "\n1. " in text
    assert "likeliest" not in text


def test_one_success_in_a_hundred_is_not_reliable():
    drawn = graph("start>rare>end", "start>steady>end")
    runs = training(("rare", 1.0, 1), ("rare", 0.0, 99), ("steady", 1.0, 1))
    snapshot = fit_snapshot(drawn, runs)
    rare = next(record for record in snapshot.records if record.edge.target == "rare")
    assert (rare.trials, rare.reward) == (100, 1)
    assert tools(AdviceSession(Advisor(drawn, snapshot), "").advise().next) == ["steady", "rare"]


def test_advice_is_the_same_from_a_snapshot_that_went_through_json(shop):
    again = Advisor(SHOP, Snapshot.model_validate_json(shop.snapshot.model_dump_json()))
    assert mapped_run(again, "refund", "find_user").advise() == (
        mapped_run(shop, "refund", "find_user").advise()
    )


def test_conditions_are_shown_and_not_filtered():
    drawn = fork(ship={"condition": "payment succeeded"}, retry={"condition": "payment failed"})
    text = AdviceSession(Advisor(drawn), "payment failed").advise().text
    assert "ship. When: payment succeeded." in text
    assert "retry. When: payment failed." in text


def test_an_unmet_prerequisite_comes_first():
    advice = AdviceSession(Advisor(graph("start>refund", "refund needs verify")), "").advise()
    assert tools(advice.next) == ["verify", "refund"]
    assert "refund. Not before: verify." in advice.text


def test_the_same_failure_twice_brings_a_warning(shop):
    assert "Warning" not in mapped_run(shop, "", "refund!").advise().text
    assert "refund has now failed 2 times" in mapped_run(shop, "", "refund! refund!").advise().text


def test_a_small_budget_drops_whole_items_lowest_first():
    first, second = "Ask for the receipt before anything else.", "Offer a voucher instead. " * 5
    drawn = fork(a={"guidance": first}, b={"guidance": second})
    text = AdviceSession(Advisor(drawn, settings=GuideSettings(budget=200)), "").advise().text
    assert first in text
    assert "voucher" not in text


NAMES = st.sampled_from(["start", "a", "b", "c" * 300, "end", "missing"])
TEXTS = st.sampled_from(["", "Mind the gap.", "word " * 400])
EDGES = st.builds(Edge, source=NAMES, target=NAMES, guidance=TEXTS, condition=TEXTS, pitfalls=TEXTS)


@given(
    st.lists(st.tuples(EDGES, st.sampled_from(Relation)), max_size=12),
    st.lists(st.sampled_from(["a", "b", "b!", "c" * 300, "other"]), max_size=5),
    st.builds(GuideSettings, budget=st.integers(100, 3_000), recall=st.integers(0, 10)),
    st.sampled_from(Scope),
    st.sampled_from(Preplay),
)
def test_advice_stays_within_its_budget(edges, steps, settings, scope, preplay):
    edges = [edge.model_copy(update={"relation": relation}) for edge, relation in edges]
    nodes = [Node(id=name) for name in ("start", "a", "b", "c" * 300, "end")]
    drawn = Graph(nodes=nodes, edges={edge.key: edge for edge in edges}.values())
    settings = settings.model_copy(update={"scope": scope, "preplay": preplay})
    past = [RunBrief.of(each, each.score == 1) for each in shop_runs(10)]
    advisor = Advisor(drawn, settings=settings, recall=Recall(past))
    assert (
        len(mapped_run(advisor, "refund my order", " ".join(steps)).advise().text)
        <= settings.budget
    )


@pytest.mark.parametrize(
    ("arm", "first", "shown", "hidden"),
    [
        (Arm.NONE, [], "", "e"),
        (Arm.WHOLE_TEXT, ["refund"], "start leads to find_user", "You have"),
        (Arm.LOCAL_TEMPLATE, ["cancel"], "1. cancel", "find_user"),
        (Arm.NO_RELIABILITY, ["refund"], "1. refund", "find_user"),
        (Arm.PREPLAY, ["cancel"], "may ignore:\n- cancel.\n- Finish.", "refund"),
        (Arm.ENFORCED, ["cancel"], "exactly", "ignore"),
        (Arm.NO_TRANSITIONS, ["cancel"], "in no order", "Then"),
        (Arm.RECALL, ["cancel"], "(succeeded): find_user, verify, get_order, cancel.", "Suggested"),
    ],
)
def test_each_arm_shows_its_own_part(shop, arm, first, shown, hidden):
    advisor = shop.under(arm.settings)
    advice = mapped_run(advisor, "Please cancel my order", "find_user verify get_order").advise()
    assert tools(advice.next[:1]) == first
    assert shown in advice.text
    assert hidden not in advice.text


@pytest.mark.parametrize(
    ("task", "path"),
    [
        ("Please refund my order", "find_user verify get_order refund"),
        ("Please change my address", "find_user verify set_address"),
    ],
)
def test_preplay_follows_the_task(shop, task, path):
    assert tools(AdviceSession(shop, task).plan) == [*path.split(), None]


def test_preplay_with_no_runs_goes_by_the_names_and_keeps_prerequisites():
    drawn = graph("start>get_order>cancel>end", "get_order>refund>end", "refund needs get_order")
    assert tools(AdviceSession(Advisor(drawn), "A refund, please").plan) == [
        "get_order",
        "refund",
        None,
    ]


def test_preplay_avoids_the_way_in_which_similar_runs_failed():
    drawn = graph("start>post>end", "start>courier>end")
    failed = trained_on([run("post", 0.0, task="send the glass vase")])
    memory = Snapshot(briefs=fit_snapshot(drawn, failed).briefs)
    assert tools(AdviceSession(Advisor(drawn, memory), "send the glass vase").plan) == [
        "courier",
        None,
    ]
    assert tools(AdviceSession(Advisor(drawn, memory), "quick hello").plan) == ["post", None]


def test_preplay_ends_in_a_loop_with_no_way_out():
    assert tools(AdviceSession(Advisor(graph("start>a>b>a")), "").plan) == ["a", "b", "a", "b"]


def test_only_an_enforced_plan_refuses(shop):
    task = "Please refund my order"
    assert mapped_run(shop.under(Arm.PREPLAY.settings), task, "find_user").check("refund")
    enforced = mapped_run(shop.under(Arm.ENFORCED.settings), task, "find_user")
    assert enforced.check("verify")
    assert enforced.check("refund").reason == "refund is off the plan. The next step is verify."


def test_the_boundary_guards_high_risk_steps_only_when_it_is_on():
    base = graph("start>get_order>refund>end", "start>verify>get_order", "refund needs verify")
    wipe = Node(id="wipe", tools=["bash"], patterns=["rm *"], high_risk=True)
    nodes = [node.model_copy(update={"high_risk": node.id == "refund"}) for node in base.nodes]
    advisor = Advisor(Graph(nodes=[*nodes, wipe], edges=base.edges))
    assert AdviceSession(advisor, "").check("refund")
    guarded = advisor.under(GuideSettings(approved_only=True))
    assert "wait for “verify”" in mapped_run(guarded, "", "get_order").check("refund").reason
    assert not mapped_run(guarded, "", "verify! get_order").check("Refund")
    assert "not an approved step here" in mapped_run(guarded, "", "verify").check("refund").reason
    assert mapped_run(guarded, "", "verify get_order").check("refund")
    advice_session = AdviceSession(guarded, "")
    assert advice_session.check("anything_else")
    assert advice_session.check("bash", {"command": "ls"})
    assert not advice_session.check("bash", {"command": "rm -r data"})
    assert not advice_session.check("bash")


def test_a_model_words_the_task_the_last_six_steps_and_the_subgraph(shop):
    with ModelServer("Call verify next.") as server:
        advisor = shop.under(Arm.LOCAL_MODEL.settings, server.model())
        advice_session = mapped_run(advisor, "Refund order 17", "oldest t1 t2 t3 t4 t5 find_user")
        assert advice_session.advise().text == advice_session.advise().text == "Call verify next."
        assert (
            "Suggested"
            in AdviceSession(shop.under(GuideSettings(), server.model()), "").advise().text
        )
    (request,) = server.requests
    asked = request["messages"][1]["content"]
    assert all(part in asked for part in ("Refund order 17", "t1(", "1. verify"))
    assert "oldest" not in asked


@pytest.mark.parametrize(
    "reply", ["Verify first. " + "word " * 80, "<think>Hm.</think>Verify first."]
)
def test_advice_is_whole_sentences_of_the_answer(shop, reply):
    with ModelServer(reply) as server:
        advisor = shop.under(Arm.WHOLE_MODEL.settings, server.model())
        assert AdviceSession(advisor, "").advise().text == "Verify first."
    assert "cancel leads to set_address" in server.requests[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("fault", "calls"),
    [(Fault(500), 2), ("", 2), (CutOff("Let me see. So"), 4), (Fault(429), 1), (HANG, 1)],
)
def test_the_template_serves_if_the_model_fails(shop, fault, calls):
    with ModelServer(fault) as server:
        model = server.model(timeout=0.5 if fault is HANG else 30)
        advice_session = AdviceSession(shop.under(Arm.LOCAL_MODEL.settings, model), "refund")
        assert advice_session.advise().text == AdviceSession(shop, "refund").advise().text
        advice_session.follow(step("find_user"))
        assert advice_session.advise().model_error
    assert len(server.requests) == calls


def test_a_models_plan_may_hold_unseen_transitions_but_no_unknown_steps(shop):
    settings = GuideSettings(scope=Scope.NOTHING, preplay=Preplay.SUGGESTED, use_model=True)
    with ModelServer({"steps": ["Verify", "teleport", "refund"]}, Fault(500)) as server:
        advisor = shop.under(settings, server.model())
        assert tools(AdviceSession(advisor, "refund").advise().plan) == ["verify", "refund", None]
        assert AdviceSession(advisor, "refund").advise().plan == AdviceSession(shop, "refund").plan


def test_recall_gives_like_runs_with_their_outcomes_and_no_unrelated_ones(shop):
    found = [brief for brief, _ in shop.recall.similar("Please refund my order", 2)]
    assert {(e.succeeded, e.error) for e in found} == {
        (True, ""),
        (False, "refund: Error: refused"),
    }
    assert shop.recall.similar("Zebras gallop", 2) == []
