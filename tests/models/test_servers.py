"""Servers that depart from the protocol, each as its documentation or source describes it."""

import json

import pytest
from pydantic import BaseModel

from cairn.evolution.by_model.reply import RefinerReply
from cairn.models.chat import Message, ModelError, NoAnswerError
from cairn.models.choice import Structure
from cairn.models.probe import probe
from tests.model_server import CutOff, Fault, ModelServer, Raw, Said

ASK = [Message("user", "What is 2 + 3?")]
LONG = [Message("user", "word " * 5_000)]


class Sum(BaseModel):
    total: int


def azure(body):
    if "max_tokens" in body:
        said = "Unsupported parameter: 'max_tokens' is not supported with this model."
        return Fault(400, f"{said} Use 'max_completion_tokens' instead.")
    spent = min(body["max_completion_tokens"], 3_000)
    usage = {"completion_tokens": spent, "completion_tokens_details": {"reasoning_tokens": spent}}
    content, ending = ('{"total": 5}', "stop") if spent == 3_000 else ("", "length")
    return Said({"content": content}, ending, {"usage": usage})


def test_a_reasoning_model_on_azure_gets_its_parameter_and_room_and_that_is_remembered():
    with ModelServer(azure) as server:
        first, second = server.model(), server.model()
        for model in (first, second):
            assert model.structured(ASK, Sum, max_tokens=200).total == 5
        limits = [request.get("max_completion_tokens") for request in server.requests]
        assert probe(server.choice()).structure is Structure.JSON_SCHEMA
    assert limits == [None, 200, 25_200, 25_200]
    assert (first.usage.tokens, second.usage.tokens) == (3_200, 3_000)


def test_a_model_that_does_not_reason_keeps_the_old_parameter_and_its_limit():
    with ModelServer(CutOff('{"total": 55555')) as server, pytest.raises(NoAnswerError):
        server.model().structured(ASK, Sum, max_tokens=200)
    (request,) = server.requests
    assert (request["max_tokens"], "max_completion_tokens" in request) == (200, False)


@pytest.mark.parametrize("opening", ["<think>", ""])  # some templates put it in the prompt
def test_room_that_exceeds_the_context_is_left_to_the_server(opening):
    def vllm(body):
        if "max_tokens" not in body:
            return f"{opening}Two and three.</think>Five."
        if body["max_tokens"] > 8_000:
            return Fault(400, "'max_tokens' or 'max_completion_tokens' is too large: 25600.")
        return CutOff(f"{opening}Two and")

    with ModelServer(vllm) as server:
        assert server.model().reply(ASK, max_tokens=600).text == "Five."


@pytest.mark.parametrize(
    "message",
    [
        {"content": '<think>\nOr {"total": 6}?\n</think>\n\n{"total": 5}'},
        {"content": 'Or {"total": 6}?</think>{"total": 5}'},
        {"content": '[THINK]{6}[/THINK]{"total": 5}'},
        {"content": '<thought>{6}</thought>{"total": 5}'},
        {"content": '{"total": 5}', "reasoning_content": "{6}"},
        {"content": [{"type": "thinking"}, {"type": "text", "text": '{"total": 5}'}]},
    ],
)
def test_reasoning_is_no_part_of_the_answer(message):
    with ModelServer(Said(message)) as server:
        assert server.model().reply(ASK).text == '{"total": 5}'


def test_json_may_quote_a_tag():
    with ModelServer({"note": "Remove </think> tags"}) as server:
        assert "Remove </think>" in server.model().reply(ASK).text


def test_a_seed_that_is_refused_is_left_out():
    def gemini(body):
        return Fault(400, 'Unknown name "seed": Cannot find field.') if "seed" in body else "Five."

    with ModelServer(gemini) as server:
        assert [server.model().reply(ASK, seed=1).text for _ in range(2)] == ["Five."] * 2
    assert len(server.requests) == 3


def objects_in(schema):
    if isinstance(schema, dict | list):
        yield from [schema] if "properties" in schema else []
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from objects_in(part)


@pytest.mark.parametrize("structure", [Structure.JSON_SCHEMA, Structure.TOOL])
def test_a_schema_is_sent_in_the_form_that_strict_demands(structure):
    with ModelServer({"rationale": "", "edits": []}) as server:
        server.model(structure=structure).structured(ASK, RefinerReply)
    (sent,) = server.requests
    form = (
        sent["tools"][0]["function"] if "tools" in sent else sent["response_format"]["json_schema"]
    )
    closed = [
        (each["additionalProperties"], each["required"] == [*each["properties"]])
        for each in objects_in(form)
    ]
    assert (form["strict"], closed) == (True, [(False, True)] * 3)
    assert '"default"' not in json.dumps(form) and "maxItems" not in json.dumps(form)


def test_a_schema_that_is_refused_as_strict_is_sent_plain():
    with ModelServer(Fault(400, "Invalid schema for response_format"), {"total": 5}) as server:
        assert server.model().structured(ASK, Sum).total == 5
    assert "strict" not in server.requests[1]["response_format"]["json_schema"]


def ollama(body):
    if "options" not in body:
        counts = {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 4_096}}
        return Said({"content": '{"total": 0}'}, beside=counts)
    assert (body["truncate"], body["format"]["required"]) == (False, ["total"])
    assert body["options"]["num_ctx"] > 5_000
    reply = {"message": {"content": '{"total": 5}'}, "done_reason": "stop"}
    return Raw(json.dumps(reply | {"prompt_eval_count": 5_100}))


def test_ollama_is_asked_for_a_context_that_holds_the_prompt():
    with ModelServer(ollama) as server:
        server.pages["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": 4_096}]}
        assert [server.model().structured(LONG, Sum).total for _ in range(2)] == [5, 5]
    assert len(server.requests) == 3


def test_a_prompt_that_was_cut_behind_a_gateway_is_an_error():
    with ModelServer(ollama) as server, pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH"):
        server.model().structured(LONG, Sum)
