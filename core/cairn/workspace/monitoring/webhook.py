"""Sets a project's webhook, and shows how it is doing."""

from urllib.parse import urlsplit

from cairn.errors import CairnError
from cairn.records.copying import record_of
from cairn.records.history import Action
from cairn.records.webhooks import Delivery, DeliveryState, WebhookState
from cairn.store import history, webhooks
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.store.webhooks import WebhookRow
from cairn.workspace.jobs import registry
from cairn.workspace.monitoring import events, outbox, signed_post
from cairn.workspace.project import Project
from cairn.workspace.team.rights import ForbiddenError, Right

_LONGEST_URL = 2_000


def set_url(project: Project, url: str) -> str:
    """Gives the signing secret, which is new if the address is. What waits goes to the new one."""
    project.require(Right.ADMINISTER)
    url = _checked(project, url.strip())
    with project.write(Right.ADMINISTER) as session:
        row = webhooks.get(session, project.name)
        if row and row.url == url and not row.is_gone:
            return row.secret
        secret = row.secret if row and row.url == url else signed_post.new_secret()
        row = row or WebhookRow(
            project_name=project.name, url="", secret="", epoch="", last_entry=0
        )
        if not row.url or row.is_gone:  # what was decided before now is no news
            row.epoch, row.last_entry = project.epoch, history.last_id(session, project.id)
        row.url, row.secret, row.is_gone = url, secret, False
        session.add(row)
        for message in webhooks.waiting(session, project.name):
            message.due_at = now()
        project.log(session, Action.CONFIGURED, "Webhook", "Its address was set")
        return secret


def remove(project: Project) -> None:
    with project.write(Right.ADMINISTER) as session:
        if webhooks.remove(session, project.name):
            project.log(session, Action.CONFIGURED, "Webhook", "Removed")


def state(project: Project) -> WebhookState | None:
    project.require(Right.ADMINISTER)
    with project.read() as session:
        if not (row := webhooks.get(session, project.name)):
            return None
        last = webhooks.last_tried(session, project.name)
        waiting = len(webhooks.waiting(session, project.name))
    return WebhookState(
        host=str(urlsplit(row.url).hostname),
        is_gone=row.is_gone,
        waiting=waiting,
        last_delivery=record_of(Delivery, last) if last else None,
        has_worker=any(w.queue == registry.SHARED_QUEUE for w in registry.living(project.database)),
    )


def is_failing(project: Project) -> bool:
    with project.read() as session:
        last = webhooks.last_tried(session, project.name)
    return last is not None and last.state is not DeliveryState.DELIVERED


def secret(project: Project) -> str:
    project.require(Right.ADMINISTER)
    with project.read() as session:
        return _required(session, project).secret


def send_test(project: Project) -> Delivery:
    """At once, and only once."""
    with project.write(Right.ADMINISTER) as session:
        row = _required(session, project)
        message = outbox.add(session, project, events.of_test(now()))
        message.state = DeliveryState.FAILED  # so that no worker takes it
    return outbox.send(project, row, message)


def _required(session: Session, project: Project) -> WebhookRow:
    if row := webhooks.get(session, project.name):
        return row
    raise CairnError("This project has no webhook. Set one in Settings, or with: cairn webhook set")


def _checked(project: Project, url: str) -> str:
    """A refusal does not repeat the address."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    is_plain = url.isascii() and url.isprintable() and " " not in url and len(url) <= _LONGEST_URL
    if not (is_address and is_plain):
        raise CairnError("Give the receiver's whole address, such as https://example.com/hook.")
    if "@" in parts.netloc:
        raise CairnError("Leave the user and password out of the address. Messages are signed.")
    # Services inside a network seldom have a certificate that the server would trust.
    if parts.scheme == "http" and not project.caller.owns_all:
        raise ForbiddenError("Give an https address. Only those who run this Cairn may use http.")
    return url
