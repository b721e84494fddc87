"""Tells the agent from the user in a transcript, where speakers may be called by their names."""

from collections.abc import Collection

from cairn.formats.runs.import_context import ImportContext, QuestionError
from cairn.runs.actors import AGENT, USER, side_of
from cairn.text import listed, slug

_MOST_OFFERED = 200


def find_sides(where: str, chats: Collection[set[str]], context: ImportContext) -> dict[str, str]:
    """From the speakers of each chat. Whoever talks to the user is on the agent's side."""
    chosen = {slug(name) for name in context.choices.agents}
    speakers = {name for chat in chats for name in chat}
    sides = {n: side for n in speakers if (side := AGENT if slug(n) in chosen else side_of(n))}
    strangers, known = speakers - sides.keys(), {*sides.values()}
    if strangers or chosen:
        context.speakers = sorted(speakers)[:_MOST_OFFERED]
    if chosen & {*map(slug, speakers)}:
        return dict.fromkeys(strangers, USER) | sides
    with_user = [chat for chat in chats if any(sides.get(name) == USER for name in chat)]
    sides |= {name: AGENT for chat in with_user for name in chat & strangers}
    for chat in chats:
        unclear = chat - sides.keys()
        if len(unclear) > 1 or (unclear and not known & {AGENT, USER}):
            names = listed(f"“{name}”" for name in sorted(unclear)[:8])
            raise QuestionError(
                f"{where} has the speakers {names}. Say which of them are the agent (--agent)."
            )
    return dict.fromkeys(strangers, USER if AGENT in known else AGENT) | sides
