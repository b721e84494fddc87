"""`cairn webhook`"""

from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.errors import CairnError
from cairn.text import count
from cairn.workspace.monitoring import webhook

app = group("Tell Slack, or any receiver, of alerts, verdicts and proposals that wait.")
_NO_WORKER = "Messages go out only while `cairn serve` or `cairn worker` runs, and neither does."


@app.command("set")
def set_url(
    project: ProjectName,
    url: Annotated[str, typer.Argument(help="Leave it out to type it unseen.")] = "",
    json: Json = False,
) -> None:
    """Set the receiver's address, and show the signing secret."""
    opened = user_context().open(project)
    secret = webhook.set_url(opened, url or typer.prompt("Address", hide_input=True, err=True))
    show({"secret": secret}, json, f"The webhook is set. Messages are signed with {secret}")
    if (state := webhook.state(opened)) and not state.has_worker:
        tell(_NO_WORKER)


@app.command("show")
def show_state(project: ProjectName, json: Json = False) -> None:
    """Show the receiver's host, and how the last delivery went."""
    if not (state := webhook.state(user_context().open(project))):
        show(None, json, "This project has no webhook.")
        return
    last = state.last_delivery
    lines = [
        f"To {state.host}, with {count(state.waiting, 'message')} to send.",
        f"{last.tried_at:%Y-%m-%d %H:%M} UTC, {last.type}: {last}" if last else "None sent yet.",
        "The receiver has asked for no more. Set the address again." * state.is_gone,
        "" if state.has_worker else _NO_WORKER,
    ]
    show(state, json, filter(None, lines))


@app.command("test")
def send_test(project: ProjectName, json: Json = False) -> None:
    """Send a test message now."""
    delivery = webhook.send_test(user_context().open(project))
    if delivery.problem:
        raise CairnError(str(delivery))
    show(delivery, json, str(delivery))


@app.command()
def remove(project: ProjectName, json: Json = False) -> None:
    """Remove the webhook, and drop the messages that wait."""
    webhook.remove(user_context().open(project))
    show(None, json, "This project has no webhook now.")
