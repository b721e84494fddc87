from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.gate import verdict_text
from cairn.graph.edits import add, apply
from cairn.graph.model import Edge
from cairn.records.history import Action
from cairn.store import columns
from cairn.workspace.evolution import evolutions
from cairn.workspace.experiments import assigning, control_group, experiments, judging, results
from cairn.workspace.experiments.forecast import forecast
from cairn.workspace.graphs import live, versions
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import configure
from cairn.workspace.review import proposals, proposing, rejections, reviewing
from cairn.workspace.runs import outcomes, run_records
from cairn.workspace.runs.importing import import_runs, store_runs
from cairn.workspace.team import backups
from cairn.workspace.team.rights import ForbiddenError
from tests.builders import jsonl, project_with, run, shop_runs
from tests.experimenting import BASE, HINT, arm_of, guide_of, play, reworded_proposal
from tests.workspace.helpers import delete, evolve, propose, reworded

pytestmark = pytest.mark.usefixtures("seeded_arms")


@pytest.fixture
def later(monkeypatch):
    def move(**time):
        for module in (judging, results):
            monkeypatch.setattr(module, "now", lambda: columns.now() + timedelta(**time))

    return move


def actions(project):
    return [entry.action for entry in proposals.decisions(project)][::-1]


def test_a_better_wording_passes_as_outcomes_arrive_and_needs_no_reason(shop, proposal):
    number = experiments.start(shop, proposal, 0.5)
    arms = play(guide_of(shop), 70, live=0, candidate=1)

    assert actions(shop)[-3:] == [Action.STARTED, Action.CONCLUDED, Action.PASSED]
    found = experiments.get(shop, number)
    assert (found.state, found.gain.gain) == ("better", 1)
    assert found.sentence.startswith("Better: ")
    assert f"(production, {found.gain.n} runs)" in found.sentence
    assert (
        found.candidate.runs == Counter(arms.values())["candidate"] == found.candidate.success.hits
    )
    assert (found.live.steps, found.live.failed_calls, found.candidate.failed_calls) == (1, 1, 0)
    assert [*arms.values()][-10:] == ["live"] * 10
    assert live.version(shop).graph == BASE
    reviewing.approve(shop, proposal)
    assert {*play(guide_of(shop), 3, seed=1).values()} == {"candidate"}


def test_a_worse_one_is_withdrawn_at_once_and_remembered(shop, proposal):
    number = experiments.start(shop, proposal, 0.5)
    guide = guide_of(shop)
    under_way = next(r for r in iter(lambda: guide.start("A"), 0) if HINT in r.advise().text)
    arms = [*play(guide, 80, live=1, candidate=0).values()]

    found = experiments.get(shop, number)
    assert found.state == "worse"
    assert "candidate" not in arms[found.gain.n :]
    assert HINT in under_way.advise().text
    assert proposals.get(shop, proposal).status == "rejected"
    assert [each.stands for each in rejections.rejections(shop)] == [True]
    assert proposals.get(shop, reworded_proposal(shop)).repeats


def test_late_outcomes_count_however_they_come(shop, proposal):
    number = experiments.start(shop, proposal, 0.5)
    guide = guide_of(shop)
    arms = play(guide, 60, live=None, candidate=None)
    assert experiments.get(shop, number).gain is None
    for run_id, arm in arms.items():
        guide.score(run_id, float(arm == "candidate"))
    assert Action.CONCLUDED in actions(shop)


def test_runs_that_come_later_in_a_log_join_their_arm(shop, proposal, user_context):
    number = experiments.start(shop, proposal, 0.5)
    backend = LocalBackend(shop)
    got = {f"r{n}": backend.start(f"r{n}").version_id for n in range(60)}
    assert all(backend.start(name).version_id == version for name, version in got.items())
    logged = [run("find_user", float(v != 1), id=name, task=name) for name, v in got.items()]
    import_runs(user_context, "shop", [File.of("runs.jsonl", jsonl(logged))])
    assert Action.CONCLUDED in actions(shop)
    assert experiments.get(shop, number).state == "better"


def test_a_candidate_whose_failures_crash_never_wins_and_is_withdrawn(shop, proposal, later):
    number, guide = experiments.start(shop, proposal, 0.5), guide_of(shop)
    for n in range(200):
        started = guide.start("Refund")
        if n % 2 or arm_of(started.advise().text) == "live":
            started.finish(n % 2)

    found = experiments.get(shop, number)
    assert found.candidate.success.share == 1
    assert found.candidate.unfinished == found.candidate.missing > 20
    assert found.state == "worse" or "cannot win" in found.sentence
    later(hours=25)
    assert experiments.get(shop, number).state == "worse"


def test_at_its_limit_it_takes_no_more_runs_and_ends_inconclusive(shop, proposal, later):
    number, guide = experiments.start(shop, proposal, 0.5, max_runs=20), guide_of(shop)
    guide.start("Left open")
    play(guide, 30, live=1, candidate=1)
    found = experiments.get(shop, number)
    assert found.live.runs + found.candidate.runs == 20
    assert found.sentence == "It has reached its limit, and waits for the outcomes of 1 run."
    later(hours=25)
    assert experiments.get(shop, number).state == "inconclusive"
    with pytest.raises(CairnError, match="needs a reason"):
        reviewing.approve(shop, proposal)


def test_with_no_runs_it_ends_after_its_days(shop, proposal, later):
    number = experiments.start(shop, proposal, max_days=2)
    later(days=3)
    assert experiments.get(shop, number).sentence == "Inconclusive: too few runs got an outcome."


def test_the_share_can_change_and_each_run_keeps_its_chance(shop, proposal):
    number, guide = experiments.start(shop, proposal, 0.01), guide_of(shop)
    assert Counter(play(guide, 20, live=1, candidate=1).values())["candidate"] < 6
    experiments.set_share(shop, number, 0.99)
    experiments.set_share(shop, number, 0.99)
    assert Counter(play(guide, 20, 1, live=1, candidate=1).values())["live"] < 6
    assert [*experiments.get(shop, number).reading.runs.chances] == [0.01] * 20 + [0.99] * 20
    assert actions(shop).count(Action.CHANGED) == 1
    assert assigning.sentence(shop, 40).startswith(f"In experiment {number} it got the")


@pytest.mark.parametrize("share", [0, 1, -0.1, 10, float("nan")])
def test_a_bad_share_is_refused(shop, proposal, share):
    with pytest.raises(CairnError, match=r"Give a share from 0\.01 to 0\.99"):
        experiments.start(shop, proposal, share)
    assert experiments.every(shop) == []


def test_one_runs_at_a_time_and_a_new_live_version_ends_it(shop, proposal):
    other = reworded_proposal(shop, "Greet them")
    number = experiments.start(shop, proposal)
    with pytest.raises(CairnError, match=f"Experiment {number} is still running"):
        experiments.start(shop, other)
    reviewing.approve(shop, other, "Politer")
    found = experiments.get(shop, number)
    assert (found.state, found.reason) == ("stopped", "Version 3 went live before a verdict.")
    with pytest.raises(CairnError, match="is out of date"):
        experiments.start(shop, proposal)
    with pytest.raises(CairnError, match="already ended"):
        experiments.stop(shop, number)

    number = experiments.start(shop, reworded_proposal(shop))
    versions.roll_back(shop, 1, "Back")
    assert experiments.get(shop, number).reason == "Version 1 went live before a verdict."


def test_a_decision_on_what_it_builds_on_ends_it(shop, proposal):
    under = proposals.get(shop, proposal).candidate
    over = proposing.propose(shop, reworded(under.graph, 1, guidance="Go on"), "More", base=under)
    number = experiments.start(shop, over.proposal_id)
    reviewing.reject(shop, proposal, "No")
    assert (
        experiments.get(shop, number).reason
        == f"Proposal {proposal} was rejected before a verdict."
    )


def test_a_win_covers_the_proposals_under_it(shop, proposal):
    under = proposals.get(shop, proposal).candidate
    over = proposing.propose(shop, reworded(under.graph, 1, guidance="Go on"), "More", base=under)
    experiments.start(shop, over.proposal_id, 0.5)
    play(guide_of(shop), 60, live=0, candidate=1)
    reviewing.approve(shop, over.proposal_id)
    assert proposals.get(shop, proposal).status == "approved"


def test_nobody_tries_their_own_edit_where_a_second_person_must_approve(shop, proposal):
    configure(shop, shop.settings().model_copy(update={"second_person": True}))
    with pytest.raises(ForbiddenError, match="another person"):
        experiments.start(shop, proposal)
    assert experiments.start(replace(shop, person="Someone else"), proposal)


def test_both_arms_know_the_same_runs_also_after_a_refit_or_a_deletion(shop, proposal):
    def runs_known():
        release = LocalBackend(shop).release()
        assert release.snapshot.runs == release.candidate.snapshot.runs
        return release.snapshot.runs

    store_runs(shop, shop_runs(20))
    number = experiments.start(shop, proposal, 0.5)
    first = runs_known()
    play(guide_of(shop), 10, live=1, candidate=1)
    live.refresh(shop)
    second = runs_known()
    delete(shop, range(16, 26))
    assert 0 < first < second > runs_known() > 0
    found = experiments.get(shop, number)
    assert (found.state, found.live.runs + found.candidate.runs) == ("running", 5)


def test_an_evolution_keeps_its_own_verdicts(user_context):
    project = project_with(user_context, shop_runs())
    before = evolve(project, 1)
    number = experiments.start(project, before.rounds[0].id, 0.5)
    backend = LocalBackend(project)
    for n in range(60):
        is_live = backend.start(f"r{n}").version_id == before.base.id
        backend.deliver(run("find_user", float(is_live), id=f"r{n}", task=f"Task {n}"))
    assert experiments.get(project, number).state == "worse"
    after = proposals.get(project, before.rounds[0].id)
    assert after.validation.evidence == "production"
    (gated,) = evolutions.get(project, before.id).rounds
    assert (gated.validation, gated.outcome) == (before.rounds[0].validation, "passed")


def test_a_restore_stops_it_and_keeps_its_runs(shop, proposal, user_context, tmp_path):
    number = experiments.start(shop, proposal, 0.5)
    play(guide_of(shop), 6)
    backups.back_up(user_context, tmp_path / "backup.db")
    backups.restore(user_context, tmp_path / "backup.db")
    found = experiments.get(user_context.open("shop"), number)
    assert (found.reason, found.live.runs + found.candidate.runs) == ("Stopped by a restore.", 6)


def test_the_forecast_uses_the_projects_rate_and_not_undated_logs(shop):
    store_runs(shop, shop_runs(30))
    assert "cannot say how many days" in str(forecast(shop, 0.1))
    times = [columns.now() - timedelta(hours=n + 1) for n in range(240)]
    store_runs(shop, [run("find_user", n % 2, task=f"T{n}", time=t) for n, t in enumerate(times)])
    even, small = forecast(shop, 0.5), forecast(shop, 0.1)
    assert even.traffic.runs_a_day == pytest.approx(24, 0.01)
    assert 20 < even.days(0.1) < 30 < small.days(0.1)


def test_the_control_group_gets_no_advice_and_shows_what_advice_is_worth(shop, proposal):
    control_group.set_share(shop, 0.2)
    number = experiments.start(shop, proposal, 0.5)
    arms = play(guide_of(shop), 120, live=1, candidate=1, control=0)
    counted, group = Counter(arms.values()), control_group.get(shop)
    assert (group.without.runs, group.without.success.hits) == (counted["control"], 0)
    assert group.sentence.startswith("Advice helps: +100.0 points")
    found = experiments.get(shop, number)
    assert (found.live.runs, found.candidate.runs) == (counted["live"], counted["candidate"])
    for stored in run_records.page(shop, 0, 120):
        assert (stored.version_id is None) == (arms[stored.id] == "control")

    control_group.set_share(shop, 0)
    assert control_group.get(shop) is None
    assert "control" not in play(guide_of(shop), 20, 1).values()
    with pytest.raises(CairnError, match=r"to 0\.2"):
        control_group.set_share(shop, 0.5)


def test_the_control_group_keeps_the_boundary(shop):
    risky = BASE.node_by_id["refund"].model_copy(update={"id": "wire", "high_risk": True})
    guarded = apply(
        BASE,
        [
            add(risky),
            add(Edge(source="refund", target="wire")),
            add(Edge(source="wire", target="end")),
        ],
    )
    reviewing.approve(shop, propose(shop, guarded), "Needed")
    settings = shop.settings()
    guide_settings = settings.guide.model_copy(update={"approved_only": True})
    configure(shop, settings.model_copy(update={"guide": guide_settings}))
    control_group.set_share(shop, 0.2)
    guide = guide_of(shop)
    silent = next(r for r in iter(lambda: guide.start("A"), 0) if not r.advise().text)
    assert not silent.check("wire")
    assert silent.check("find_user")


def test_replay_says_how_many_outcomes_a_model_gave(user_context):
    given = shop_runs()
    project = project_with(user_context, [r.model_copy(update={"score": None}) for r in given])
    with project.write() as session:
        outcomes.label(session, project, {n: each.score for n, each in enumerate(given, 1)})
    (first,) = evolve(project, 1).rounds
    assert "Model-labelled: 20 outcomes." in verdict_text.summary(first.validation)


def test_a_verdict_says_how_many_outcomes_a_model_gave(shop, proposal):
    number = experiments.start(shop, proposal, 0.5)
    arms = play(guide_of(shop), 60, live=None, candidate=None)
    with shop.write() as session:
        scores = {n: float(arm == "candidate") for n, arm in enumerate(arms.values(), 1)}
        outcomes.label(session, shop, scores)
    found = experiments.get(shop, number)
    assert found.sentence.endswith(f"runs, {found.gain.n} of them model-labelled).")
