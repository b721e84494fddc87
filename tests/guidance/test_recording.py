import io
import itertools
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

from cairn.guidance import recording
from cairn.guidance.recording import json_copy
from cairn.runs.model import Split, Step


@dataclass
class Page:
    rows: Any
    key: str = field(default="secret", repr=False)


class Reply(BaseModel):
    rows: Any
    password: SecretStr = SecretStr("secret")
    key: str = Field(default="secret", repr=False)


class Unprintable:
    def __str__(self):
        raise RuntimeError


def round_trip(value):
    text = Step(tool="a", arguments=json_copy(value)).model_dump_json()
    return Step.model_validate_json(text).arguments


@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: [{"in": x}], Page, lambda x: Reply(rows=x)]
)
@pytest.mark.parametrize(
    "make", [lambda: iter("ab"), lambda: (c for c in "ab"), lambda: io.StringIO("a\nb")]
)
def test_nothing_is_used_up_and_hidden_fields_stay_hidden(wrap, make):
    once = make()
    assert "secret" not in str(round_trip(wrap(once)))
    assert [each.strip() for each in once] == ["a", "b"]


@pytest.mark.parametrize(
    ("value", "copy"),
    [
        ({1: "a", "1": "b", None: 0}, {"1": "a", "1 (2)": "b", "null": 0}),
        ([date(2026, 1, 2), Split.TEST, {3}], ["2026-01-02", "test", [3]]),
        ([float("nan"), b"ok\xff", KeyError("id")], ["nan", "ok\\xff", "'id'"]),
        ([Unprintable(), itertools.count()], ["<Unprintable>", "<count>"]),
        ([shared := [1], shared], [[1], [1]]),
        (Page([1]), {"rows": [1]}),
    ],
)
def test_what_json_cannot_hold_becomes_text(value, copy):
    assert round_trip(value) == copy


def test_an_endless_structure_is_cut(monkeypatch):
    monkeypatch.setattr(recording, "_MOST_VALUES", 1_000)
    doubling, loop = [], Reply(rows=None)
    for _ in range(5_000):
        doubling = [doubling, doubling]
    loop.rows = loop
    assert "<too deep>" in (text := str(round_trip(doubling))) and "<cut>" in text
    assert all(round_trip([loop, 10**5_000]))


KEYS = st.none() | st.floats() | st.integers() | st.binary() | st.text(st.characters())


@given(st.recursive(KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_any_copy_is_stored_as_it_is(value):
    assert round_trip(value) == json_copy(value)
