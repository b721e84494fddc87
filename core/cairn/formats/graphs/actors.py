"""Tells the customer's steps from a lane's title or a step's words."""

import re

from cairn.formats.graphs.verbs import VERBS

_CUSTOMER = (
    r"(?:the )?(?:end[- ]?)?(?:user|customer|client|caller|guest|applicant|claimant|patient)"
)
_LANE = re.compile(rf"{_CUSTOMER}s?(?: actions?| steps?)?", re.I)
_ASKED = re.compile(
    rf"(?:(?:ask|tell|instruct|guide|get) (?:{_CUSTOMER}|them) to|have {_CUSTOMER}) |{_CUSTOMER}: ",
    re.I,
)
_ACTING = re.compile(
    rf"{_CUSTOMER} (?:(\w+?)e?s|(?:must|should) (\w+))\b(?! (?:is|are|of)\b)", re.I
)


def is_customer(name: str) -> bool:
    return bool(_LANE.fullmatch(name))


def is_customers_step(label: str) -> bool:
    if acting := _ACTING.match(label):
        verb = (acting[1] or acting[2]).lower()
        # With nothing after it, "Customer records" may be a noun.
        return acting.end() < len(label) and not VERBS.isdisjoint((verb, f"{verb}e"))
    return bool(_ASKED.match(label))
