"""A small log of each format. A failed call ends in !, and | stands between runs."""

import json
import random
from pathlib import Path

import pytest

from cairn.errors import CairnError
from cairn.formats.runs import inspect_log
from cairn.formats.runs.import_context import ImportContext
from tests.formats.runs.logs import items, only, runs, tools

SAMPLES = Path(__file__).parent / "samples"
CALLS = {
    "langfuse-parts.json": "find_parcel get_eta",
    "langfuse-generation-tool-calls.json": "find_parcel",
    "otlp-vercel-toolcall.json": "find_parcel get_eta",
    "otlp-genai-tool-name-only.json": "find_parcel get_eta",
    "langfuse-span-kind-in-metadata.json": "find_parcel get_eta",
    "langfuse-running-tool.json": "find_parcel get_eta",
    "langfuse-mcp-iserror.json": "find_parcel!",
    "chat-status-error.json": "find_parcel!",
    "otlp-nested-same-call.json": "find_parcel get_eta",
    "chat-camelcase.json": "find_parcel get_eta",
    "mini-swe-fenced.traj.json": "bash bash!",
    "chat-double-encoded.json": "find_parcel",
    "gateway-request-log.jsonl": "find_parcel get_eta",
    "claude-code.jsonl": "Read Edit!",
    "codex-rollout.jsonl": "shell",
    "atif.json": "find_parcel get_eta",
    "swe-agent.traj": "open submit",
    "inspect-log.json": "find_parcel | get_eta!",
    "openhands-events.json": "execute_bash",
    "langchain-dump.json": "find_parcel",
    "gemini-contents.json": "find_parcel",
    "bedrock-converse.json": "find_parcel!",
    "jaeger.json": "find_parcel get_eta",
    "phoenix-spans.json": "find_parcel",
    "disco-empty-start.csv": "Receive Approve Pay",
    "gemini-cli.json": "read_file!",
    "opencode.json": "read",
    "otel-sdk-spans.json": "find_parcel get_eta",
    "inspect-log.eval": "find_parcel",
}


def sample(name):
    return (SAMPLES / name).read_bytes()


@pytest.mark.parametrize("name", CALLS)
def test_each_gives_its_calls(name):
    context = ImportContext()
    found = runs(sample(name), name, context=context)
    assert (" | ".join(map(tools, found)), context.notes) == (CALLS[name], [])


def test_what_codex_tells_its_model_is_not_the_task():
    assert only(sample("codex-rollout.jsonl")).task == "Fix the typo in greet.py"


def test_inspect_gives_its_grades_and_packs_with_zstandard(tmp_path):
    log, zipfile = json.loads(sample("inspect-log.json")), inspect_log.zipfile
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps({"eval": log["eval"]}))
        for each in log["samples"]:
            archive.writestr(f"samples/{each['id']}_epoch_1.json", json.dumps(each))
    found = runs((tmp_path / "a.eval").read_bytes())
    assert found == runs(log)
    assert [(run.task_id, run.score) for run in found] == [("parcels/1", 1), ("parcels/2", 0)]


def damaged(content, draw):
    if draw.random() < 0.04:
        return draw.choice([None, 0, 1.5, True, "", "tool", [], [1], [[]], [{}], {}, {"a": []}])
    if isinstance(content, dict):
        return {key: damaged(value, draw) for key, value in content.items()}
    return [damaged(each, draw) for each in content] if isinstance(content, list) else content


@pytest.mark.parametrize("name", [name for name in CALLS if ".json" in name])
def test_a_value_of_another_type_is_read_skipped_or_refused(name):
    draw, records = random.Random(1), [*map(json.loads, sample(name).splitlines())]
    for _ in range(40):
        try:
            assert items("\n".join(json.dumps(damaged(each, draw)) for each in records), name)
        except CairnError as error:
            assert "holds no runs" in str(error)
