from cairn.workspace.graphs import versions
from cairn.workspace.review import proposing, reviewing
from tests.builders import graph


def test_names_tell_versions_apart_and_say_what_became_of_each(user_context):
    project = user_context.create("named")
    long = "Look the customer up before anything else is done to an order"
    ids = [
        proposing.propose(project, graph("start>a", *more), title).proposal_id
        for title, *more in (
            ("First",),
            ("Adds a step", "a>b"),
            ("Adds a step", "a>c"),
            (long, "a>d"),
            (f"{long}; Then verify", "a>d>e"),
        )
    ]
    reviewing.reject(project, ids[1], "No")
    reviewing.approve(project, ids[4], "Yes")
    names = versions.names(project)
    assert list(names) == [5, 4, 3, 2, 1]
    assert names[1] == "Version 1 (was live): First"
    assert names[2] == "Version 2 (rejected): Adds a step"
    assert names[3] == "Version 3 (in review): Adds a step (with the step “c”)"
    assert names[5] == "Version 5 (live): …Then verify"
