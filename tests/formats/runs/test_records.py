import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.formats.runs import records
from cairn.runs.model import MAX_STEPS
from tests.formats.runs.logs import items, lines, only, runs, skips, tools

RUN = {"id": 7, "task": "Refund", "score": 1, "steps": [{"tool": "a"}, {"text": "Done"}]}


@pytest.mark.parametrize(
    "content",
    [
        lines(RUN),
        [RUN],
        {"data": [RUN]},
        "\ufeff\r\n" + lines(RUN).replace("\n", "\r\n\r\n"),
        gzip.compress(lines(RUN).encode()),
        lines({"ID": 7, "Task": "Refund", "Score": 1, "Model": None, "Steps": RUN["steps"]}),
        lines(RUN | {"steps": [{"Tool": "a", "ok": None}, {"tool": None, "text": "Done"}]}),
    ],
)
def test_however_it_is_saved_a_run_is_the_same(content):
    run = only(content)
    assert (run.id, run.task, run.score, tools(run), run.steps[1].text) == (
        "7",
        "Refund",
        1,
        "a",
        "Done",
    )


def test_the_outcome_can_be_in_a_field_of_any_name():
    log = lines({"verdict": "PASS", "steps": []}, {"verdict": "fail", "steps": []}, {"steps": []})
    assert [run.score for run in runs(log, columns={"outcome": "Verdict"})] == [1, 0, None]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{broken}", "not valid JSON"),
        ('{"steps": [{}]}', "needs a “tool”"),
        ('{"steps": 3}', "no list of “steps”"),
        ('{"steps": [{"tool": "a", "arguments": ' + "[" * 300 + "]" * 300 + "}]}", "limit of 200"),
        (lines({"steps": [{"tool": "a"}] * (MAX_STEPS + 1)}), "limit of 20,000 steps"),
        ('{"steps": [], "time": "0001-01-01T00:00:00+01:00"}', "time: should be between"),
    ],
    ids=range(6),
)
def test_a_bad_line_costs_only_itself(line, cause):
    ((where, why),) = skips(lines(RUN) + line.strip() + "\n" + lines(RUN))
    assert (where, cause in why) == ("log, line 2", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[" * 100_000, "nested past the limit"),
        ("<log>" * 100_000, "nested past the limit"),
        (gzip.compress(b" " * 60_000_000, 9), "unpacks to more than the limit"),
        (gzip.compress(lines(RUN).encode())[:-12], "damaged or cut off"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office format"),
        ("Dear team,\nthe logs follow tomorrow.\n", "holds no runs"),
        ("<svg/>", "holds no runs"),
    ],
    ids=range(7),
)
def test_a_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(CairnError, match=cause):
        items(content)


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_MEGABYTES", 1)
    with pytest.raises(CairnError, match="line 3 is longer than the limit"):
        items(lines(RUN, RUN, RUN | {"task": "x" * 1_100_000}))


KEYS = (
    "steps messages role content type tool_calls input output response choices simulations trace "
    "observations id resourceSpans scopeSpans spans attributes value key traceId spanId startTime"
)
JSON = st.recursive(
    st.sampled_from([None, 0, 1.5, True, "", "user", "assistant", "tool_use", "function_call"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=14,
)


@given(JSON)
def test_any_json_is_read_or_skipped_and_the_rest_is_kept(record):
    assert items(lines(RUN, record, RUN))[0].task == "Refund"
