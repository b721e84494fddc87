import pytest
from starlette.testclient import TestClient

from cairn.api.app import create_api
from cairn.runs.model import Run

RUN = {"id": "r", "task": "Refund", "score": 1, "steps": [{"tool": "find_user"}]}


@pytest.fixture
def api(user_context, shop):
    with TestClient(create_api(lambda: user_context), "http://localhost/projects/shop") as client:
        yield client


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/runs", {"steps": RUN["steps"], "scor": 1}, "scor"),
        ("/runs", RUN | {"taskId": "17"}, "taskId"),
        ("/runs", RUN | {"time": "0001-01-01T00:00:00+01:00"}, "time"),
        ("/recall", {"text": "Refund", "heldout": True}, "heldout"),
        ("/proposals/1/reject", {"reson": "Too slow"}, "reson"),
    ],
)
def test_a_wrong_field_is_refused_by_name(api, path, body, field):
    reply = api.post(path, json=body)
    assert reply.status_code == 422
    assert reply.json()["error"]["message"].startswith(f"body.{field}: ")
    assert api.get("/runs").json() == []


def test_a_run_is_taken_as_the_client_sends_it_and_as_it_is_read_back(api):
    run = Run.model_validate(RUN | {"time": "2025-03-04T10:00+01:00", "last_advice": "Finish"})
    sent = run.model_dump(mode="json", exclude_defaults=True)
    assert api.post("/runs", json=sent).json() == {"duplicate": False}
    (stored,) = api.get("/runs").json()
    assert (stored["score"], stored["time"]) == (1, "2025-03-04T09:00:00Z")
    assert api.post("/runs", json=stored).json() == {"duplicate": True}
