"""Queues a project's news for its webhook, and sends it.

A message is queued in the write that marks its event as told, and is leased before it is sent. So
each event makes one message, whatever the number of workers. Only a worker that dies while it sends
makes a message go out again, under the same id.
"""

from datetime import datetime, timedelta
from uuid import uuid4

from cairn.records.alerts import Alert
from cairn.records.copying import record_of
from cairn.records.evolutions import Progress
from cairn.records.proposals import Status
from cairn.records.webhooks import Delivery, DeliveryState
from cairn.store import evolutions, history, proposals, tally, webhooks
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.store.webhooks import MessageRow, WebhookRow
from cairn.workspace.monitoring import alerts, events, signed_post
from cairn.workspace.monitoring.events import Event
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

RETRY_SECONDS = (5, 60, 300, 1_800, 7_200, 18_000, 36_000, 86_400)
LEASE = timedelta(minutes=1)
_RUNS_TO_END_AN_ALERT = 100  # one that comes and goes sooner is still the same alert


def collect(project: Project) -> None:
    raised = alerts.observe(project).alerts
    with project.write(Right.ADMINISTER) as session:
        if not (row := webhooks.get(session, project.name)):
            return
        if row.epoch != project.epoch:  # a restored history is no news
            row.epoch, row.last_entry = project.epoch, history.last_id(session, project.id)
        news = [
            *_decisions(session, project, row),
            *_waiting(session, project, row),
            *_new_alerts(session, project, row, raised),
        ]
        for event in news:
            add(session, project, event)


def _decisions(session: Session, project: Project, row: WebhookRow) -> list[Event]:
    entries = history.after(session, project.id, row.last_entry)
    row.last_entry = entries[-1].id if entries else row.last_entry
    return [*filter(None, map(events.of_entry, entries))]


def _waiting(session: Session, project: Project, row: WebhookRow) -> list[Event]:
    """A running evolution may still replace its rounds."""
    running = {each.id for each in evolutions.find(session, progress=Progress.RUNNING)}
    waiting = proposals.find(session, project.id, status=Status.WAITING)
    numbers = tuple(each.id for each in waiting if each.evolution_id not in running)
    new, row.proposals = sorted({*numbers} - {*row.proposals}), numbers
    return [events.of_waiting(new, now())] if new else []


def _new_alerts(
    session: Session, project: Project, row: WebhookRow, raised: list[Alert]
) -> list[Event]:
    runs = sum(each.runs for each in tally.counts(session, project.id).values())
    by_key = {f"{alert.kind} {alert.version}": alert for alert in raised}
    new = [events.of_alert(alert, now()) for key, alert in by_key.items() if key not in row.alerts]
    kept = {key: at for key, at in row.alerts.items() if abs(runs - at) < _RUNS_TO_END_AN_ALERT}
    row.alerts = kept | dict.fromkeys(by_key, runs)
    return new


def add(session: Session, project: Project, event: Event) -> MessageRow:
    message = MessageRow(
        project_name=project.name,
        key=f"msg_{uuid4().hex}",
        type=event.type,
        body=event.body(project.name),
        due_at=now(),
    )
    return save(session, message)


def send_next(project: Project) -> bool:
    """Whether one was delivered. One that waits for another try holds up no other."""
    with project.write(Right.ADMINISTER) as session:
        row = webhooks.get(session, project.name)
        due = (each for each in webhooks.waiting(session, project.name) if each.due_at <= now())
        if not row or row.is_gone or not (message := next(due, None)):
            return False
        message.due_at = now() + LEASE
    return send(project, row, message).state is DeliveryState.DELIVERED


def send(project: Project, row: WebhookRow, message: MessageRow) -> Delivery:
    answer = signed_post.post(row.url, row.secret, message.key, message.body)
    with project.write(Right.ADMINISTER) as session:
        message = webhooks.by_key(session, project.name, message.key) or message  # else removed
        message.tries, message.tried_at, message.problem = message.tries + 1, now(), answer.problem
        if not answer.problem:
            message.state = DeliveryState.DELIVERED
        elif answer.is_gone or message.tries > len(RETRY_SECONDS):
            message.state = DeliveryState.FAILED
        else:
            message.due_at = _next_try(message.tries, answer.retry_after)
        if (current := webhooks.get(session, project.name)) and current.url == row.url:
            current.is_gone = answer.is_gone or (current.is_gone and bool(answer.problem))
        webhooks.remove_oldest_ended(session, project.name)
    return record_of(Delivery, message)


def _next_try(tries: int, asked_for: int) -> datetime:
    seconds = max(RETRY_SECONDS[tries - 1], min(asked_for, RETRY_SECONDS[-1]))
    return now() + timedelta(seconds=seconds)
