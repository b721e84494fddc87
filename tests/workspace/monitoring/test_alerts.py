from datetime import UTC, datetime, timedelta

import pytest

from cairn.records.alerts import AlertKind
from cairn.records.team import TeamRole
from cairn.runs.model import Outcome, Step
from cairn.runs.rates import Rate
from cairn.workspace import examples
from cairn.workspace.graphs import live, versions
from cairn.workspace.monitoring import alerts
from cairn.workspace.runs import run_records
from cairn.workspace.team import members
from cairn.workspace.team.rights import ForbiddenError
from tests.builders import project_with, run
from tests.traffic import approve_an_edit, report, with_a_drop
from tests.workspace.helpers import SOUND, evolve, propose

pytestmark = pytest.mark.usefixtures("seeded_arms")


@pytest.fixture
def project(user_context):
    made = user_context.create("desk")
    propose(made, SOUND)
    return made


def kinds(project):
    return [alert.kind for alert in alerts.observe(project).alerts]


def test_a_drop_after_an_approval_is_raised_until_someone_rolls_back(user_context):
    project = with_a_drop(user_context.create("desk"))
    seen = alerts.observe(project)
    assert [(row.version, row.success) for row in seen.outcomes] == [
        (1, Rate(75, 100)),
        (2, Rate(44, 100)),
    ]
    (alert,) = seen.alerts
    assert alert.sentence == (
        "With version 2, 44% of 100 runs succeeded, against 75% of 100 with version 1."
    )
    assert (alert.roll_back_to, live.version(project).number) == (1, 2)
    approve_an_edit(project, "Hurry more")
    report(project, 100, 0.44)
    assert [alert.roll_back_to for alert in alerts.observe(project).alerts] == [1]
    versions.roll_back(project, 1, "Worse")
    assert kinds(project) == []


def test_runs_that_name_no_version_are_compared_by_when_it_went_live(project):
    report(project, 80, 0.75, guided=False)
    approve_an_edit(project)
    report(project, 80, 0.45, guided=False)
    (alert,) = alerts.observe(project).alerts
    assert alert.sentence.startswith("Since version 2 went live, 45% of 80 runs succeeded")
    assert alert.roll_back_to == 1
    versions.roll_back(project, 1, "Worse")
    assert [alert.roll_back_to for alert in alerts.observe(project).alerts] == []


def test_a_drop_within_a_version_blames_no_version_and_ends_with_a_recovery(project):
    report(project, 200, 0.8)
    assert kinds(project) == []
    report(project, 80, 0.4)
    (alert,) = alerts.observe(project).alerts
    assert (alert.kind, alert.roll_back_to) == (AlertKind.SUCCESS, None)
    assert (round(alert.earlier.share, 1), round(alert.recent.share, 1)) == (0.8, 0.4)
    report(project, 80, 0.8)
    assert kinds(project) == []


def test_a_version_is_not_blamed_for_a_drop_that_came_before_it(project):
    report(project, 300, 0.8)
    report(project, 100, 0.4)
    approve_an_edit(project)
    report(project, 200, 0.4)
    assert kinds(project) == []


def test_failures_that_are_known_before_successes_are_no_drop(project):
    report(project, 200, 0.75)
    approve_an_edit(project)
    late = report(project, 200, None)
    for name in late[::4]:
        run_records.set_score(project, Outcome(run_id=name, score=0))
    assert kinds(project) == []
    for name in late[1::4] + late[2::4]:  # too many, however the rest end
        run_records.set_score(project, Outcome(run_id=name, score=0))
    assert kinds(project) == [AlertKind.SUCCESS]


def test_a_surge_is_of_runs_with_more_failed_calls_than_usual(project):
    def failing(calls):
        return tuple([Step(tool="refund", ok=False, advice="Go")] * calls)

    report(project, 100, steps=failing(1))
    report(project, 1, steps=failing(500))
    assert kinds(project) == []
    report(project, 30, steps=failing(4))
    (alert,) = alerts.observe(project).alerts
    assert alert.kind is AlertKind.FAILED_CALLS
    assert "Lately, 100% of 31 runs had more than 1 failed call" in alert.sentence


@pytest.mark.parametrize("keeps_its_version", [True, False])
def test_missing_advice_is_raised_for_as_long_as_it_lasts(project, monkeypatch, keeps_its_version):
    monkeypatch.setattr(alerts, "LATEST_OF_OTHERS", 100)
    report(project, 50)
    for runs in (20, 300):
        report(project, runs, advised=0, guided=keeps_its_version)
        assert kinds(project) == [AlertKind.ADVICE]
    report(project, 30)
    assert kinds(project) == []


def test_a_control_group_and_imported_logs_raise_nothing(user_context, project):
    report(project, 300)
    for n in range(15):
        report(project, 16)
        report(project, 4, 0.75 * (n < 8), guided=False)
    by_outcome = [run("refund", float(n < 100), id=f"old-{n}") for n in range(200)]
    project_with(user_context, by_outcome, "desk")
    assert kinds(project) == []


@pytest.mark.parametrize(("days", "raised"), [(2, [AlertKind.SUCCESS]), (90, [])])
def test_a_drop_in_recent_logs_is_found_by_their_times(user_context, days, raised):
    end = datetime.now(UTC) - timedelta(days=days)
    newest_first = [
        run("refund", float(n > 50), id=f"r{n}", time=end - timedelta(minutes=n))
        for n in range(150)
    ]
    assert kinds(project_with(user_context, newest_first)) == raised


def test_an_evolutions_own_runs_are_not_real(user_context):
    project = examples.create(user_context, "treasury")
    evolve(project, 1)
    assert run_records.page(project, 0, 1)
    assert alerts.observe(project) == alerts.Observed([], [])


def test_a_dismissed_alert_gives_way_to_the_next_drop(user_context):
    project = with_a_drop(user_context.create("desk"))
    members.set_role(project, "eve@example.com", TeamRole.EXPERT)
    with pytest.raises(ForbiddenError):
        alerts.dismiss(user_context.for_member("eve@example.com").open("desk"), AlertKind.SUCCESS)
    alerts.dismiss(project, AlertKind.SUCCESS)
    report(project, 100, 0.44)
    assert kinds(project) == []
    report(project, 60, 0)
    assert kinds(project) == [AlertKind.SUCCESS]
