from itertools import pairwise

from cairn.runs.model import Run
from tests.api.proxy.provider import TOOLS, items_of

TASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Refund order 17"}]
OFFERED = [{"type": "function", "function": {"name": name, "strict": True}} for name in TOOLS]


def user(text):
    return {"role": "user", "content": text}


def turn(client, messages, stream=False, choice=0, **options):
    """One request, and the results of its calls. False once the agent has answered."""
    if stream:
        with client.chat.completions.stream(model="m", messages=messages, **options) as events:
            reply = events.get_final_completion()
    else:
        reply = client.chat.completions.create(model="m", messages=messages, **options)
    message = reply.choices[choice].message
    messages.append(message.model_dump(exclude_none=True))
    for each in message.tool_calls or ():
        messages.append({"role": "tool", "tool_call_id": each.id, "content": "done"})
    return bool(message.tool_calls)


def converse(client, messages=None, **options):
    messages = messages or list(TASK)
    while turn(client, messages, **options):
        pass
    return messages


def stored(api):
    return [Run.model_validate(each) for each in api.get("/runs?limit=500").json()]


def outlines(api):
    return [[step.tool or step.text for step in run.steps] for run in stored(api)]


def assert_one_advised_run(api):
    (run,) = stored(api)
    assert run.task == "Refund order 17"
    assert [(c.tool, c.arguments, c.result) for c in run.calls] == [
        (tool, {"id": 17}, "done") for tool in TOOLS
    ]
    assert all(f"1. {step.tool or 'Finish'}" in step.advice for step in run.steps)
    assert run.version_id and run.steps[-1].text == "It is refunded."
    return run


def assert_each_extends_the_last(requests):
    assert len(requests) > 1
    for before, after in pairwise(map(items_of, requests)):
        assert after[: len(before)] == before
