import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.runs.text_search import Phrase, plain_parts


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("ann@example.com", "Write to <ANN@Example.com>."),
        ("ann@example.com", "mailto:ann%40example.com?x"),
        ("ann@example.com", r"Hello\nann@example.com"),
        ("ann@example.com", "邮箱ann@example.com谢谢"),
        ("ann@example.com", "{'email': 'ann@example.com'}"),
        ("ann@", "ann@example.com"),
        ("@example.com", "ann@example.com"),
        ("Müller", r'{"name": "M\u00fcller"}'),
        ("Müller", r"\"M\\u00DCLLER\""),
        ("Müller", r"M\xfcller"),
        ("Müller", "Mu\u0308ller"),
        ("Müller", "M&uuml;ller's order"),
        ("Ann  Lee", "Dear Ann\nLee,"),
        ("Ann Lee", '{"first_name": "Ann", "last_name": "Lee"}'),
        ("王伟", "我是王伟请退款"),
        ("nancy", r"C:\nancy"),
        ("#W17", "order #W17."),
    ],
)
def test_a_phrase_is_found_however_a_log_spells_it(phrase, text):
    assert Phrase(phrase).is_in(text)
    assert all(part.lower() in text.lower() for part in plain_parts(phrase))
    assert not Phrase(phrase).is_in(Phrase(phrase).replace(text, "x"))


@pytest.mark.parametrize(
    ("phrase", "texts"),
    [
        ("ann@example.com", ["joann@example.com", "jo.ann@example.com", "o'ann@example.com"]),
        ("ann@example.com", ["ann@example.com.au", "ann@example.community", "annXexample.com"]),
        ("ann@", ["joann@example.com", "jo+ann@example.com", "jo_ann@example.com"]),
        ("Ann Lee", ["Ann Smith and Bob Lee", "Ann Leeds", "Ann Lee-Smith", "Ann\0Lee"]),
        ("ller", [r"Müller"]),
        ("17", ["170", "17.50", "W17"]),
        ("राम", ["रामा"]),
        (" ", ["anything"]),
    ],
)
def test_it_is_not_found_in_someone_elses(phrase, texts):
    assert [text for text in texts if Phrase(phrase).is_in(text)] == []


@given(st.text(st.characters(categories=["Lu", "Ll", "Nd"]), min_size=1), st.integers(0, 3))
def test_any_name_is_found_in_json_that_was_encoded_again_and_again(name, times):
    text = f"Hello {name} there"
    for _ in range(times):
        text = json.dumps({"content": text})
    assert Phrase(name).is_in(text)
