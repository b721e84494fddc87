import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from cairn.errors import CairnError
from cairn.records.team import TeamRole
from cairn.store.columns import now
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.experiments import experiments
from cairn.workspace.graphs import versions
from cairn.workspace.monitoring import outbox, signed_post, webhook
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import outcomes
from cairn.workspace.team import audit, backups, members
from cairn.workspace.team.rights import ForbiddenError
from cairn.workspace.workspace import open_user_context
from tests.experimenting import BASE, guide_of, play, reworded_proposal
from tests.receiver import HANG, PATH, Receiver
from tests.servers import CAIRN, wait_until
from tests.traffic import report, with_a_drop
from tests.workspace.helpers import SKELETON, SOUND, propose

pytestmark = pytest.mark.usefixtures("seeded_arms")


def tell(project):
    outbox.collect(project)
    while outbox.send_next(project):
        pass


@pytest.fixture
def dropped(user_context):
    return with_a_drop(user_context.create("desk"))


@pytest.fixture
def later(monkeypatch):
    return lambda **span: monkeypatch.setattr(outbox, "now", lambda: now() + timedelta(**span))


def test_the_signature_is_that_of_the_standards_test_vector():
    signed = signed_post.signature(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
        "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "1614265330",
        '{"test": 2432232314}',
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_an_alert_is_told_once_by_many_workers_and_again_only_after_it_has_ended(dropped):
    with Receiver() as receiver:
        secret = webhook.set_url(dropped, receiver.url)
        for _ in range(2):
            with ThreadPoolExecutor() as pool:
                list(pool.map(tell, [dropped] * 4))
            report(dropped, 150, 0.44)
        assert receiver.types == ["alert.success_dropped"]
        assert receiver.are_signed_with(secret)
        assert "44% of 100 runs succeeded" in receiver.messages[0]["text"]
        assert receiver.messages[0]["data"]["roll_back_to"] == 1
        versions.roll_back(dropped, 1, "Jane Roe complained")
        for success in (0.75, 0.2, 0.75, 0.75, 0.1):
            report(dropped, 150, success)
            tell(dropped)
    assert receiver.types[1:] == ["version.rolled_back", *["alert.success_dropped"] * 2]
    assert "Jane" not in str(receiver.messages)


def test_verdicts_and_waiting_proposals_are_told_without_their_words(shop):
    propose(shop, SKELETON)
    with Receiver() as receiver:
        webhook.set_url(shop, receiver.url)
        number = proposing.propose(shop, SOUND, "For Jane Roe").proposal_id
        for _ in range(2):
            tell(shop)
        reviewing.approve(shop, number, "Jane Roe asked")
        outcomes.plan_rule(shop, "refund", replace=True).apply()
        outcomes.undo(shop)  # rolled back too, but no version
        tell(shop)
    assert receiver.types[-2:] == ["proposal.waiting", "proposal.approved"]
    assert receiver.messages[-2]["text"] == f"Cairn, “shop”: Proposal {number} waits for review."
    assert receiver.types.count("proposal.waiting") == 1
    assert "Jane" not in str(receiver.messages)


def test_an_evolutions_rounds_are_told_of_as_waiting_once_it_has_ended(shop):
    propose(shop, SKELETON)
    with Receiver() as receiver:
        webhook.set_url(shop, receiver.url)
        rounds.play_round(shop, evolution := evolutions.start(shop, 1).id, 1)
        tell(shop)
        assert receiver.types == ["proposal.passed"]
        rounds.finish(shop, evolution)
        tell(shop)
    assert receiver.types[1:] == ["proposal.waiting"]


def test_a_name_stays_text_in_slack(user_context):
    project = user_context.create("<!channel> *&*")
    with Receiver() as receiver:
        webhook.set_url(project, receiver.url)
        assert str(webhook.send_test(project)) == "Delivered."
    (message,) = receiver.messages
    assert message["text"].startswith("Cairn, “&lt;!channel&gt; *&amp;*”")
    assert message["blocks"][0]["text"]["type"] == "plain_text"
    assert (message["mrkdwn"], message["data"]["project"]) == (False, project.name)


def test_a_failed_message_is_tried_again_under_its_id_when_the_receiver_asks(dropped, later):
    with Receiver(429, 200, retry_after="120") as receiver:
        webhook.set_url(dropped, receiver.url)
        tell(dropped)
        assert "429. It will be tried again" in str(webhook.state(dropped).last_delivery)
        assert webhook.is_failing(dropped)
        for seconds, tries in ((60, 1), (130, 2), (10**6, 2)):
            later(seconds=seconds)
            tell(dropped)
            assert len(receiver.ids) == tries
    assert (len({*receiver.ids}), webhook.is_failing(dropped)) == (1, False)


def test_the_tries_come_to_an_end(dropped, later):
    with Receiver(500) as receiver:
        webhook.set_url(dropped, receiver.url)
        for days in range(0, 24, 2):
            later(days=days)
            tell(dropped)
    state = webhook.state(dropped)
    assert (len(receiver.ids), state.waiting, state.last_delivery.state) == (9, 0, "failed")


def test_a_receiver_that_is_gone_gets_nothing_more(dropped):
    with Receiver(410, 200) as receiver:
        secret = webhook.set_url(dropped, receiver.url)
        tell(dropped)
        versions.roll_back(dropped, 1, "Worse")
        tell(dropped)
        assert (len(receiver.ids), webhook.state(dropped).is_gone) == (1, True)
        assert webhook.set_url(dropped, receiver.url) == secret
        assert not webhook.state(dropped).is_gone


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_no_redirect_is_followed(user_context, status):
    project = user_context.create("desk")
    with Receiver() as other, Receiver(status, location=other.url) as receiver:
        webhook.set_url(project, receiver.url)
        assert "Redirects are not followed" in webhook.send_test(project).problem
    assert (other.requests, webhook.state(project).waiting) == ([], 0)


def test_the_address_and_the_secret_go_nowhere(user_context, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(signed_post, "TIMEOUT_SECONDS", 0.1)
    project = user_context.create("desk")
    with Receiver(200, HANG) as receiver:
        secret = webhook.set_url(project, receiver.url)
        sent = [webhook.send_test(project) for _ in range(2)]
    assert "did not answer" in sent[1].problem
    backups.export_project(project, exported := tmp_path / "desk.db")
    backups.back_up(user_context, backup := tmp_path / "all.db")
    said = repr([audit.entries(project), project.settings(), webhook.state(project), sent])
    for place in (said + caplog.text, *(f.read_text("latin-1") for f in (exported, backup))):
        assert PATH not in place
        assert secret not in place
    assert webhook.state(backups.import_project(user_context, exported, name="copy")) is None
    members.set_role(project, "rob@example.com", TeamRole.REVIEWER)
    reviewer = user_context.for_member("rob@example.com").open("desk")
    for act in (webhook.state, webhook.secret, webhook.send_test, webhook.remove):
        with pytest.raises(ForbiddenError):
            act(reviewer)


def test_a_restore_keeps_the_webhooks_of_the_projects_that_it_keeps(
    user_context, dropped, tmp_path
):
    backups.back_up(user_context, tmp_path / "all.db")
    with Receiver() as receiver:
        for project in (dropped, user_context.create("later")):
            webhook.set_url(project, receiver.url)
        tell(dropped)
        backups.restore(user_context, tmp_path / "all.db")
        tell(restored := user_context.open("desk"))
        versions.roll_back(restored, 1, "Worse")
        tell(restored)
    assert receiver.types == ["alert.success_dropped", "version.rolled_back"]
    assert webhook.state(user_context.create("later")) is None


@pytest.mark.parametrize(
    "url", ["", "example.com/s3cr3t", "ftp://example.com/s3cr3t", "https://me:s3cr3t@example.com"]
)
def test_a_bad_address_is_refused_without_repeating_it(user_context, url):
    with pytest.raises(CairnError) as refusal:
        webhook.set_url(user_context.create("desk"), url)
    assert "s3cr3t" not in str(refusal.value)


def test_a_projects_admin_must_use_https(user_context):
    members.set_role(user_context.create("desk"), "ann@example.com", TeamRole.ADMIN)
    with Receiver() as receiver, pytest.raises(ForbiddenError, match="https"):
        webhook.set_url(user_context.for_member("ann@example.com").open("desk"), receiver.url)


@pytest.mark.slow
def test_a_message_outlives_a_worker_that_is_killed_while_it_sends(db, dropped, later):
    with Receiver(HANG, 200) as receiver:
        webhook.set_url(dropped, receiver.url)
        with subprocess.Popen([*CAIRN, "worker"]) as worker:
            try:
                wait_until(lambda: receiver.requests)
            finally:
                worker.kill()
        with closing((other := open_user_context(db)).database):
            tell(other.open("desk"))
            assert len(receiver.ids) == 1
            later(minutes=2)
            tell(other.open("desk"))
    assert (len(receiver.ids), len({*receiver.ids})) == (2, 1)
    assert webhook.state(dropped).waiting == 0


def test_an_experiments_verdict_is_told(user_context):
    project = user_context.create("desk")
    propose(project, BASE)
    proposal = reworded_proposal(project)
    with Receiver() as receiver:
        webhook.set_url(project, receiver.url)
        experiments.stop(project, experiments.start(project, proposal), "For Jane Roe")
        experiments.start(project, proposal, 0.5)
        play(guide_of(project), 70, live=1, candidate=0)
        tell(project)
    told = [each for each in receiver.messages if each["type"].startswith("experiment")]
    assert [each["type"].split(".")[1] for each in told] == [
        "started",
        "stopped",
        "started",
        "concluded",
    ]
    assert f"Experiment 2 on proposal {proposal}: Worse, after" in told[-1]["text"]
    assert "Jane" not in str(receiver.messages)
