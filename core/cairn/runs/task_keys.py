"""What a task is known by: its id and its text, as keys that hold neither."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from cairn.runs.greetings import is_greeting, is_one_word
from cairn.values import digest_of_texts


class TaskKeys(NamedTuple):
    key: str  # of its id, else of its text, else of its only run
    text_key: str | None

    @property
    def is_by_text(self) -> bool:
        return self.key == self.text_key


def key_of_id(task_id: str) -> str:
    return digest_of_texts("id", task_id)


def key_of_text(text: str) -> str:
    return digest_of_texts("text", " ".join(text.casefold().split()))


def key_of_request(task: str, later_messages: Iterable[str]) -> str | None:
    """Of the first thing that the user asks for. None if they only greet, or say nothing."""
    request = []
    for message in chain([task], later_messages) if task.strip() else ():
        if not is_greeting(message):
            request.append(message)
            if not is_one_word(message):
                break
    return key_of_text(" ".join(request)) if request else None
