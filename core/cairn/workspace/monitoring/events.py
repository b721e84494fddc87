"""What a webhook tells. Only fixed words, numbers and the project's name go into it."""

import re
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

from pydantic_core import to_json

from cairn.records.alerts import Alert
from cairn.records.history import Action
from cairn.store.history import HistoryRow
from cairn.text import listed
from cairn.workspace.monitoring import status

_MOST_NAMED = 10
_EXPERIMENT = r"Experiment (\d+)"


@dataclass(frozen=True)
class Told:
    """The wording may hold {proposal}, and {number} where `subject` has a group of digits."""

    type: str
    wording: str
    subject: str = ""  # a pattern that the entry's subject must begin with
    by_gate: bool = False  # only if no person did it


FROM_HISTORY = {
    Action.PASSED: Told("proposal.passed", "The gate passed proposal {proposal}."),
    Action.INCONCLUSIVE: Told(
        "proposal.inconclusive", "The gate could not tell whether proposal {proposal} helps."
    ),
    Action.DOUBTED: Told("proposal.doubted", "Replay scores proposal {proposal} worse."),
    Action.REJECTED: Told(
        "proposal.rejected", "The gate rejected proposal {proposal}.", by_gate=True
    ),
    Action.APPROVED: Told("proposal.approved", "Proposal {proposal} was approved, and went live."),
    Action.STARTED: Told(
        "experiment.started", "Experiment {number} tries proposal {proposal}.", _EXPERIMENT
    ),
    Action.CONCLUDED: Told(  # Cairn words this reason itself, from numbers
        "experiment.concluded", "Experiment {number} on proposal {proposal}: {reason}", _EXPERIMENT
    ),
    Action.STOPPED: Told(
        "experiment.stopped", "Experiment {number} was stopped before a verdict.", _EXPERIMENT
    ),
    Action.ROLLED_BACK: Told(
        "version.rolled_back", "It was rolled back to version {number}.", r"Version (\d+)"
    ),
}


@dataclass(frozen=True)
class Event:
    type: str
    sentence: str
    data: dict[str, Any]
    time: datetime

    def body(self, project_name: str) -> str:
        """Slack shows the block, with no links or mentions, and notifies with `text`."""
        text = escape(f"Cairn, “{project_name}”: {self.sentence}", quote=False)
        plain = {"type": "plain_text", "text": text, "emoji": False}
        content = {
            "type": self.type,
            "timestamp": self.time,
            "data": {"project": project_name} | self.data,
            "text": text,
            "mrkdwn": False,
            "blocks": [{"type": "section", "text": plain}],
        }
        return to_json(content).decode()


def of_entry(entry: HistoryRow) -> Event | None:
    told = FROM_HISTORY.get(entry.action)
    if not told or (told.by_gate and entry.person):
        return None
    if not (found := re.match(told.subject, entry.subject)):
        return None
    numbers = {"proposal": entry.proposal_id, "number": int(found[1]) if found.groups() else None}
    data = {name: number for name, number in numbers.items() if number is not None}
    return Event(
        told.type, told.wording.format(**numbers, reason=entry.reason), data, entry.created_at
    )


def of_alert(alert: Alert, time: datetime) -> Event:
    data = status.of_alert(alert)
    back = f" Home offers a rollback to version {alert.roll_back_to}." * bool(alert.roll_back_to)
    return Event(f"alert.{alert.kind}", data["sentence"] + back, data, time)


def of_waiting(numbers: list[int], time: datetime) -> Event:
    more = [f"{len(numbers) - _MOST_NAMED:,} more"] * (len(numbers) > _MOST_NAMED)
    named = listed([*map(str, numbers[:_MOST_NAMED]), *more])
    which = f"Proposals {named} wait" if len(numbers) > 1 else f"Proposal {named} waits"
    return Event("proposal.waiting", f"{which} for review.", {"proposals": numbers}, time)


def of_test(time: datetime) -> Event:
    return Event("webhook.test", "This is a test. Alerts and verdicts will come here.", {}, time)
