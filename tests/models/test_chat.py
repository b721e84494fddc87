import traceback

import pytest
from pydantic import BaseModel, ValidationError

from cairn.errors import CairnError
from cairn.models import keys
from cairn.models.chat import Message, ModelError, ToolSchema, Usage
from cairn.models.choice import OPENAI_URL, ModelChoice, Role, Structure
from cairn.models.probe import probe
from cairn.store import history
from cairn.workspace.team import models
from tests.model_server import HANG, CutOff, Fault, ModelServer, Raw, call

ASK = [Message("user", "Where is order 17?")]


class Order(BaseModel):
    number: int


def test_replies_are_counted_in_tokens():
    with ModelServer("It has shipped") as server:
        model = server.model()
        assert [model.reply(ASK).text for _ in range(2)] == ["It has shipped"] * 2
    assert model.usage == Usage(calls=2, input_tokens=8, output_tokens=6)
    assert server.requests[0].keys() == {"model", "messages"}


def test_a_tool_call_and_its_result_go_round():
    with ModelServer(call("get_order", id=17), "Shipped") as server:
        model = server.model()
        reply = model.reply(ASK, tools=[ToolSchema("get_order")])
        (asked,) = reply.calls
        model.reply([*ASK, reply.message, Message("tool", "shipped", call_id=asked.id)])
    assert (asked.name, asked.arguments) == ("get_order", '{"id": 17}')
    _, sent, result = server.requests[1]["messages"]
    assert sent["tool_calls"][0]["id"] == result["tool_call_id"] == asked.id


@pytest.mark.parametrize("status", [429, 500])
def test_the_client_retries(status):
    with ModelServer(Fault(status), Fault(status), "At last") as server:
        assert server.model(retries=2).reply(ASK).text == "At last"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Fault(429), "rate limit"),
        (Fault(500, "out of memory"), "500: out of memory"),
        (Fault(400, "context too long"), "400: context too long"),
        (Fault(401), "refused the key"),
        (HANG, "did not answer in 0.3 seconds"),
        (Raw('{"choices": [{"mess'), "broken reply"),
        (Raw('{"choices": []}'), "broken reply"),
        (Raw("{}"), "broken reply"),
        (CutOff('{"number": 1'), "cut off"),
        ({"number": "many"}, "number: should be a valid integer"),
        ("I would rather not", "not in the form"),
    ],
)
def test_every_failure_is_a_model_error_that_names_its_cause(answer, cause):
    with ModelServer(answer) as server, pytest.raises(ModelError, match=cause):
        server.model(timeout=0.3 if answer is HANG else 30).structured(ASK, Order)


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_that_the_server_repeats_is_not_shown(status):
    key = "sk-" + "private"
    with ModelServer(Fault(status, f"bad key {key}")) as server, pytest.raises(ModelError) as error:
        server.model(key).reply(ASK)
    assert server.headers[0]["Authorization"] == f"Bearer {key}"
    assert key not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize(
    "answer", [{"number": 17}, 'Here:\n```json\n{"number": 17}\n```', call("answer", number=17)]
)
def test_structure_is_read_from_text_fences_and_calls(answer):
    with ModelServer(answer) as server:
        assert server.model().structured(ASK, Order) == Order(number=17)


def test_a_probe_finds_the_way_that_the_server_takes():
    def picky(body):
        form = body.get("response_format", {})
        if form.get("type") == "json_schema":
            return Fault(500)
        return {"total": 5} if "schema" in form else "Five, I think"

    with ModelServer(picky) as server:
        assert probe(server.choice()).structure is Structure.OBJECT_WITH_SCHEMA
    with ModelServer("Prose") as server:
        assert probe(server.choice()).structure is None


@pytest.mark.parametrize("url", ["localhost:80", "ftp://a", "http://me:pw@a/v1", "http://a?key=1"])
def test_an_address_must_be_plain(url):
    with pytest.raises((ValidationError, CairnError)):
        ModelChoice(url=url)


def test_openais_key_goes_to_openai_only(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "general")
    assert keys.find(Role.SOLVER, OPENAI_URL) == ("general", "OPENAI_API_KEY")
    assert keys.find(Role.SOLVER, "http://elsewhere/v1") == ("", "")
    monkeypatch.setenv("CAIRN_SOLVER_KEY", "own")
    assert keys.find(Role.SOLVER, OPENAI_URL)[0] == "own"


@pytest.mark.parametrize("name", ["Authorization", "authorization"])
def test_openais_other_variables_go_to_openai_only(monkeypatch, name):
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: private\n{name}: private")
    with ModelServer() as server:
        server.model("own").reply(ASK)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.model("own").reply(ASK)
    other, openais = server.headers
    assert "private" not in str(other) and other["Authorization"] == "Bearer own"
    assert openais["X-Gateway-Key"] == "private"


def test_each_role_has_its_own_model_and_no_key_is_stored(user_context, db):
    project = user_context.create("shop")
    with ModelServer() as server:
        keys.hold(server.url, "sk-typed")
        models.choose(project, Role.REFINER, server.choice(name="large"))
        assert models.chat_model(project, Role.SOLVER) is None
        models.chat_model(project, Role.REFINER).reply(ASK)
        keys.hold(server.url, "")
    assert server.headers[0]["Authorization"] == "Bearer sk-typed"
    assert not any(b"sk-typed" in file.read_bytes() for file in db.parent.iterdir())
    models.choose(project, Role.REFINER, None)
    assert models.chat_model(project, Role.REFINER) is None
    with project.read() as session:
        removed, chosen, _created = history.find(session, project.id)
    assert "models refiner name: large" in chosen.reason
    assert removed.reason == "models refiner: none"
