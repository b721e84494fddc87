from cairn.formats.runs.dropping import Dropper
from cairn.runs.model import Run, Step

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
