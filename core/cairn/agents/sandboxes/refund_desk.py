"""A shop's support desk. Some wrong orders give an error; the costly ones go through quietly."""

import random
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cairn.agents.agent import Task
from cairn.agents.environment import FINISH_TOOL, Tool
from cairn.errors import CairnError

_ORDER, _CUSTOMER = ("order_id",), ("customer_id",)
TOOLS = (
    Tool("find_customer", "Find a customer by email.", ("email",)),
    Tool("verify_identity", "Verify the identity of a customer.", _CUSTOMER),
    Tool("get_order", "Look up a customer's latest order.", _CUSTOMER),
    Tool("check_policy", "Check what the refund policy allows.", _ORDER),
    Tool("issue_refund", "Refund the money for an eligible purchase.", _ORDER),
    Tool("decline_request", "Decline a claim whose window has expired.", _ORDER),
    Tool("stop_shipment", "Stop the shipment of a purchase to cancel.", _ORDER),
    Tool("cancel_order", "Cancel a purchase.", _ORDER),
    Tool("check_stock", "Check the stock of a replacement.", _ORDER),
    Tool("send_replacement", "Send a replacement for a damaged item.", _ORDER),
    Tool("notify_customer", "Tell the customer what was done.", _CUSTOMER),
    Tool("search_help", "Search the help pages."),
    FINISH_TOOL,
)
_RIGHT_CHANGE = {
    "refund": "issue_refund",
    "late refund": "decline_request",
    "cancel": "cancel_order",
    "replace": "send_replacement",
}
_REFUSED_WITHOUT = {"send_replacement": ("check_stock", "check the stock first")}
_WRONG_WITHOUT = {
    "issue_refund": {"verify_identity", "check_policy"},
    "decline_request": {"check_policy"},
    "cancel_order": {"verify_identity", "stop_shipment"},
    "send_replacement": {"verify_identity"},
}
_FLAKY = {"get_order": 0.1, "issue_refund": 0.25, "stop_shipment": 0.15}
_RESULTS = {
    "verify_identity": "Confirmed.",
    "issue_refund": "Done: paid back.",
    "decline_request": "Done: turned down.",
    "stop_shipment": "The parcel is held.",
    "cancel_order": "Done: withdrawn.",
    "check_stock": "One is on the shelf.",
    "send_replacement": "Done: on its way.",
    "notify_customer": "Message delivered.",
    "search_help": "No page matches.",
}


class RefundDesk:
    """A task's `case` is refund, late refund, cancel or replace."""

    max_steps = 16

    def begin(self, task: Task, seed: int) -> "_Case":
        if task.data.get("case") not in _RIGHT_CHANGE:
            raise CairnError(f"A refund-desk task needs a “case”: {', '.join(_RIGHT_CHANGE)}")
        return _Case(task, seed)


class _Case:
    opening = ""
    tools = TOOLS

    def __init__(self, task: Task, seed: int) -> None:
        self._case, self._text, self._seed = str(task.data["case"]), task.text, seed
        chance = random.Random(task.key)
        self._ids = {
            "customer_id": f"C{chance.randrange(1000, 10000)}",
            "order_id": f"W{chance.randrange(10000, 100000)}",
        }
        self._tries: Counter[str] = Counter()
        self._done: list[str] = []

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        self._tries[tool] += 1
        if refusal := self._refusal(tool, arguments):
            return f"Error: {refusal}.", False
        self._done.append(tool)
        if tool == "find_customer":
            return f"customer_id: {self._ids['customer_id']}", True
        if tool == "get_order":
            return f"order_id: {self._ids['order_id']}", True
        if tool == "check_policy":
            return "Eligible." if self._case == "refund" else "The window has expired.", True
        return _RESULTS[tool], True

    def _refusal(self, tool: str, arguments: Mapping[str, Any]) -> str:
        for name in next(each.parameters for each in TOOLS if each.name == tool):
            given = str(arguments.get(name, ""))
            if given != self._ids.get(name) and not ("@" in given and given in self._text):
                return f"unknown {name}"
        first, advice = _REFUSED_WITHOUT.get(tool, ("", ""))
        if first and first not in self._done:
            return advice
        if tool in _WRONG_WITHOUT and tool in self._done:
            return "already done"
        chance_now = random.Random(f"{self._seed} {tool} {self._tries[tool]}").random()
        return "the service timed out, try again" if chance_now < _FLAKY.get(tool, 0) else ""

    def close(self) -> float:
        """The one right change, after all that it needs, and then word to the customer."""
        right = _RIGHT_CHANGE[self._case]
        if [tool for tool in self._done if tool in _WRONG_WITHOUT] != [right]:
            return 0.0
        at = self._done.index(right)
        prepared = _WRONG_WITHOUT[right] <= set(self._done[:at])
        return float(prepared and "notify_customer" in self._done[at:])
