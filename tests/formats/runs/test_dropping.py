import json
from datetime import date

import pytest

from cairn.formats.runs.dropping import Dropper, field_names
from cairn.runs.model import Run, Step
from tests.formats.runs.logs import only

RUN = Run(
    task="I am Ann@Example.com",
    steps=[
        Step(
            tool="find",
            arguments={"Email": "ann@example.com", "shop": 3},
            result="ann@example.com?",
        ),
        Step(tool="get", result={"user": {"address": {"zip": 90210}, "tier": "gold"}}),
        Step(text="Is 90210 right?"),
    ],
)


def test_a_key_goes_at_any_depth_and_its_value_wherever_it_is_repeated():
    dropper = Dropper(["email", "Address", "emial"])
    clean = dropper.clean(RUN)
    assert (clean.task, clean.steps[0].arguments) == ("I am [dropped]", {"shop": 3})
    assert [step.result or step.text for step in clean.steps] == [
        "[dropped]?",
        '{"user": {"tier": "gold"}}',
        "Is [dropped] right?",
    ]
    assert dropper.never_met == ["emial"]


def test_whole_fields_go_and_runs_of_a_task_stay_together():
    dropper = Dropper(["task", "text", "arguments", "result"])
    clean = dropper.clean(RUN)
    assert not any(word in clean.model_dump_json() for word in ("xample", "90210", "gold"))
    shorter = dropper.clean(RUN.model_copy(update={"steps": RUN.steps[:1]}))
    assert clean.task_key == shorter.task_key


ANN = {"email": "zoë@example.com", "tier": "gold"}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(json.dumps(ANN)),
        json.dumps({"body": json.dumps([{"user": json.dumps(ANN)}])}),
        json.dumps(json.dumps({"tier": "gold", "email": "zoë@example.com"}))[:-4],
        f"Found: {json.dumps(ANN, indent=1)}",
        repr([ANN | {"since": date(2020, 1, 2), "active": True}]),
        repr({"Email": ["zoë@example.com", "it's (mine"], "tier": "gold"}),
        repr({"email": {"home": "zoë@example.com"}, "tier": "gold"}),
        "User(id=1, email='zoë@example.com', tier='gold')",
        "User(email=EmailStr('zoë@example.com'), tier='gold')",
        "<user><email>zoë@example.com</email><tier>gold</tier></user>",
        "/users?email=zoë@example.com&tier=gold",
        "Name: Zoe\nEmail: zoë@example.com\nTier: gold",
    ],
)
def test_a_field_goes_however_it_was_written(content):
    steps = [Step(tool="a", arguments=content), Step(tool="b", result=content)]
    dropper = Dropper(["email"])
    clean = dropper.clean(Run(steps=steps, last_advice="Ask zoë@example.com"))
    assert ("example" in clean.model_dump_json(), dropper.never_met) == (False, [])
    assert ("gold" in clean.steps[0].arguments, "gold" in clean.steps[1].result) == (True, True)
    assert dropper.clean(clean) == clean


def test_a_repr_keeps_its_other_fields_and_offers_their_names():
    run = Run(steps=[Step(tool="a", result=repr(ANN)), Step(text="/?q=zo%C3%AB%40example.com")])
    assert [step.result or step.text for step in Dropper(["email"]).clean(run).steps] == [
        "{'email': '[dropped]', 'tier': 'gold'}",
        "/?q=[dropped]",
    ]
    assert list(field_names(run)) == ["email", "tier"]


@pytest.mark.parametrize(
    "log",
    [
        "chat,speaker,text,Email\n1,user,I am ann@x.org,ann@x.org\n",
        {
            "user": {"email": "ann@x.org"},
            "messages": [{"role": "user", "content": "I am ann@x.org"}],
        },
    ],
)
def test_a_field_that_is_not_stored_is_still_blanked_where_the_text_repeats_it(log):
    assert Dropper(["email"]).clean(only(log, drop=["email"])).task == "I am [dropped]"


def test_a_short_name_is_blanked_as_a_word_of_its_own():
    steps = [Step(tool="a", arguments={"name": ["Ann", "王伟", "no"]})]
    clean = Dropper(["name"]).clean(Run(task="Ann has no annual plan. 我是王伟", steps=steps))
    assert clean.task == "[dropped] has no annual plan. 我是[dropped]"
