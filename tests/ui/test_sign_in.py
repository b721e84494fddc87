import pytest

from cairn.ui.sign_in import verified_address


@pytest.mark.parametrize(
    ("marks", "by_default", "if_assumed"),
    [
        ({"email_verified": True}, True, True),
        ({"email_verified": "true"}, True, True),
        ({"xms_edov": True}, True, True),
        ({"xms_edov": "1"}, True, True),
        ({}, False, True),
        ({"email_verified": None}, False, True),
        ({"email_verified": False}, False, False),
        ({"email_verified": "False"}, False, False),
        ({"xms_edov": "0"}, False, False),
        ({"email_verified": True, "xms_edov": False}, False, False),
        ({"email_verified": True, "email": None}, False, False),
    ],
)
def test_an_address_counts_only_if_it_is_vouched_for(monkeypatch, marks, by_default, if_assumed):
    claims = {"email": "ann@example.com"} | marks
    assert bool(verified_address(claims)) is by_default
    monkeypatch.setenv("CAIRN_ASSUME_VERIFIED", "true")
    assert bool(verified_address(claims)) is if_assumed
