"""A project whose scripted judge says that runs with a failed call failed."""

from cairn.models.choice import Role
from cairn.runs.model import Step
from cairn.workspace.runs import judge, labelling
from cairn.workspace.team import models
from tests.traffic import report

BAD = (Step(tool="refund", ok=False),)


def verdict(word):
    return {"reason": "Jane Roe says so.", "verdict": word}


def by_errors(body):
    return verdict("failed" if '"error": true' in body["messages"][-1]["content"] else "succeeded")


def with_a_judge(project, server, *, counts=True):
    report(project, 20, 1)
    report(project, 20, 0, steps=BAD)
    models.choose(project, Role.JUDGE, server.choice(retries=2))
    judge.set_up(project, rubric="The refund went through.", wait_minutes=0)
    if counts:
        labelling.measure(project)
        judge.start_counting(project)
        server.requests.clear()
    return project
