import json

import pytest
from typer.testing import CliRunner

from cairn.cli.main import app
from cairn.workspace.workspace import process_context
from tests.judges import by_errors, with_a_judge
from tests.model_server import ModelServer
from tests.receiver import PATH, Receiver
from tests.traffic import report, with_a_drop


@pytest.fixture
def cairn():
    def invoke(*words):
        printed = CliRunner().invoke(app, words, catch_exceptions=False).stdout
        return json.loads(printed) if "--json" in words else printed

    process_context.cache_clear()
    yield invoke
    process_context().database.close()
    process_context.cache_clear()


def test_the_status_has_the_alerts(cairn, user_context):
    with_a_drop(user_context.create("desk"))
    status = cairn("projects", "status", "desk", "--json")
    assert [(row["success"], row["n"]) for row in status["outcomes"]] == [(0.75, 100), (0.44, 100)]
    assert [alert["kind"] for alert in status["alerts"]] == ["success_dropped"]
    assert "cairn versions rollback desk 1" in cairn("projects", "status", "desk")
    assert "No alerts" in cairn("projects", "status", "desk", "--dismiss", "success_dropped")


def test_a_webhook_is_set_and_tested(cairn, user_context):
    user_context.create("desk")
    with Receiver() as receiver:
        secret = cairn("webhook", "set", "desk", receiver.url, "--json")["secret"]
        assert cairn("webhook", "test", "desk", "--json")["state"] == "delivered"
    assert receiver.are_signed_with(secret)
    shown = cairn("webhook", "show", "desk")
    assert "webhook.test: Delivered" in shown
    assert PATH not in shown
    cairn("webhook", "remove", "desk")
    assert cairn("webhook", "show", "desk", "--json") is None


def test_the_judge_is_measured_and_scores(cairn, user_context):
    with ModelServer(by_errors) as server:
        report(with_a_judge(user_context.create("desk"), server, counts=False), 1, None)
        cairn("judge", "set", "desk", "--rubric", "No call failed.")
        assert "20 of 20 (100%), 95% interval 84% to 100%" in cairn("judge", "measure", "desk")
        assert cairn("judge", "on", "desk", "--json")["counts"]
        assert cairn("judge", "score", "desk", "--json")["model_labelled"] == 1
    assert "[score 1 (model-labelled)]" in cairn("runs", "list", "desk")
    assert cairn("runs", "show", "desk", "41", "--json")["model_labelled"]
    assert cairn("judge", "off", "desk", "--json")["model_labelled"] == 0
