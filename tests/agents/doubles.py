"""Small agents and tasks whose outcomes a test can dictate."""

from cairn.agents.agent import Task
from cairn.agents.own import FunctionAgent
from cairn.agents.runner import RunJob, Runner, unguided
from cairn.runs.model import Split


def tasks(number, split=Split.VALIDATION, **fields):
    return [Task(id=f"{split}{n}", text=f"Task {n}", split=split, **fields) for n in range(number)]


def runner(function, **options):
    return Runner(FunctionAgent("mine", function), **options)


def jobs(among, live=None):
    return [RunJob(task.key, live or unguided(), task, n) for n, task in enumerate(among)]


def first_advised(task, guide):
    return next((step.tool for step in guide.start(task.text).advise().next), None)
