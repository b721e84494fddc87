"""A company that must stay solvent through three crises that nobody announces.

Capital arrives one to six months after it is asked for, and investors give none during a crisis
or to a company that is nearly out of cash. The books look fine until it is too late to ask.
"""

import random
from collections.abc import Mapping
from typing import Any

from cairn.agents.agent import Task
from cairn.agents.environment import Tool
from cairn.errors import CairnError

MOST_MONTHS = 132
TOOLS = (
    Tool("close_month", "Close the month, and keep the company running."),
    Tool("forecast_cash", "Forecast the cash in a bad year."),
    Tool("request_capital", "Ask investors for capital when the reserve is thin or low."),
    Tool("cut_costs", "Cut costs when sales fall."),
    Tool("review_market", "Read the trade press."),
)
# Amounts are in thousands.
_USUAL_BURN, _CRISIS_BURN, _SAVING = 50, 130, 10
_OPENING_CASH, _ROUND = 1_200, 700
_LOW, _THIN = 250, 1_100
_CRISIS_MONTHS = 4


class Treasury:
    """A task's `months` is how long the company must last. The score is the share that it did."""

    max_steps = 4 * MOST_MONTHS

    def begin(self, task: Task, seed: int) -> "_Company":
        months = str(task.data.get("months", ""))
        if not months.isdecimal() or not 24 <= int(months) <= MOST_MONTHS:
            raise CairnError(f"A treasury task needs “months”, from 24 to {MOST_MONTHS}")
        return _Company(int(months), f"{task.key} {seed}")


class _Company:
    opening = f"It has {_OPENING_CASH}k in the bank."

    def __init__(self, months: int, seed: str) -> None:
        self._months, self._seed = months, seed
        chance, third = random.Random(seed), months // 3
        onsets = [n * third + chance.randrange(third // 2, third - 1) for n in range(3)]
        self._crises = {onset + month for onset in onsets for month in range(_CRISIS_MONTHS)}
        self._month, self._cash = 0, _OPENING_CASH
        self._arrival: int | None = None
        self._forecast_month: int | None = None
        self._saving = 0

    @property
    def tools(self) -> tuple[Tool, ...]:
        return TOOLS if self._cash >= 0 and self._month < self._months else ()

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        match tool:
            case "close_month":
                return self._close_month(), True
            case "forecast_cash":
                self._forecast_month = self._month
                lasts = f"Stressed runway: {self._cash // _CRISIS_BURN} months."
                if self._arrival is not None:
                    return f"{lasts} Funds are on their way.", True
                return f"{lasts} {'The reserve is thin' if self._cash < _THIN else 'Ample'}.", True
            case "request_capital":
                if refusal := self._refusal():
                    return f"Refused: {refusal}.", False
                delay = random.Random(f"{self._seed} {self._month}").randint(1, 6)
                self._arrival = self._month + delay
                return "Agreed. The funds take one to six months.", True
            case "cut_costs":
                self._saving = _SAVING
                return "Spending is frozen.", True
        return "Analysts expect a calm year.", True

    def _close_month(self) -> str:
        in_crisis = self._month in self._crises
        self._cash -= (_CRISIS_BURN if in_crisis else _USUAL_BURN) - self._saving
        self._month, self._saving = self._month + 1, 0
        if self._arrival == self._month:
            self._cash, self._arrival = self._cash + _ROUND, None
        news = "Sales fall" if in_crisis else "Business is steady"
        warning = " The reserve is low." if self._cash < _LOW else ""
        return f"{self._month} of {self._months}: {self._cash}k left. {news}.{warning}"

    def _refusal(self) -> str:
        if self._arrival is not None:
            return "a round is under way"
        if self._forecast_month != self._month:
            return "they want a fresh forecast"
        if self._cash >= _THIN:
            return "they see no need"
        if self._cash < _LOW or self._month in self._crises:
            return "too risky now"
        return ""

    def close(self) -> float:
        return (self._month - (self._cash < 0)) / self._months
