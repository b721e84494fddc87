"""Short ways to write graphs and runs."""

import json
import random
from itertools import pairwise
from string import ascii_lowercase

from cairn.formats.files import File
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.graph.ownership import all_learned
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training
from cairn.workspace.runs.importing import import_runs


def graph(*paths):
    """graph("start>a>b>end", "b needs a"). A name that ends in ? is a reasoning node."""
    names, edges = [], []
    for path in paths:
        relation = Relation.DEPENDS_ON if " needs " in path else Relation.LEADS_TO
        stops = path.replace(" needs ", ">").split(">")
        names += stops
        edges += [
            Edge(source=source, target=target, relation=relation)
            for source, target in pairwise(stops)
        ]
    nodes = [
        Node(id=name, type=NodeType.REASONING if name.endswith("?") else NodeType.ACTION)
        for name in dict.fromkeys(names)
    ]
    return Graph(nodes=nodes, edges={edge.key: edge for edge in edges}.values())


def learned(*paths):
    """As `graph`, but no person drew any of it."""
    return all_learned(graph(*paths))


def step(name):
    """A name that ends in ! is a failed call."""
    failed = name.endswith("!")
    return Step(tool=name.rstrip("!"), ok=not failed, result="Error: refused" if failed else "")


def run(tools, score=1.0, **fields):
    return Run(steps=[step(name) for name in tools.split()], score=score, **fields)


def training(*groups):
    """training(("a b", 1.0, 12), ...): twelve successful runs of a then b, each its own task."""
    runs = [(tools, score) for tools, score, times in groups for _ in range(times)]
    return Training(
        run(tools, score, task_id=f"t{n}", number=n, split=Split.TRAIN)
        for n, (tools, score) in enumerate(runs, 1)
    )


def shop_runs(tasks=100, seed=0):
    """A scripted support agent, one run a task. Runs that refund before verifying fail."""
    chance = random.Random(seed)
    kinds = [
        ("refund my order", "find_user verify get_order refund", 1.0, 5),
        ("refund my order", "find_user get_order refund!", 0.0, 2),
        ("cancel my order", "find_user verify get_order cancel", 1.0, 3),
        ("where is my order", "find_user verify get_order", 1.0, 2),
        ("change my address", "find_user verify set_address", 1.0, 2),
        ("cancel, then change my address", "find_user verify get_order cancel set_address", 1.0, 1),
    ]
    drawn = chance.choices(kinds, [kind[3] for kind in kinds], k=tasks)
    return [
        run(tools, score, id=f"run-{seed}-{n}", task_id=f"task-{seed}-{n}", task=f"Please {task}")
        for n, (task, tools, score, _) in enumerate(drawn)
    ]


def claim_runs(runs=1_000, seed=0, share=0.15, with_check=0.95, without=0.55):
    """Few runs verify the claimant, and those that do succeed far more often."""
    chance = random.Random(seed)

    def one(n):
        verifies = chance.random() < share
        tools = f"open_case {'verify_identity ' * verifies}assess pay_out close_case"
        score = float(chance.random() < (with_check if verifies else without))
        return run(tools, score, id=f"{seed}-{n}", task_id=f"{seed}-{n}", task=f"Settle claim {n}")

    return [one(n) for n in range(runs)]


def catalogue_runs(runs, products, seed, gain=0.0):
    """Each product is easy or hard, and the easy ones mostly get the step `b`."""
    chance = random.Random(seed)
    names = ["".join(chance.choices(ascii_lowercase, k=7)) for _ in range(products)]

    def one(n):
        product = chance.randrange(products)
        is_easy = product % 2
        took = chance.random() < (0.8 if is_easy else 0.2)
        score = float(chance.random() < 0.25 + 0.45 * is_easy + gain * took)
        task = f"Settle claim {n} about a {names[product]}"
        return run("b" if took else "a", score, task_id=f"{seed}-{n}", task=task)

    return [one(n) for n in range(runs)]


def as_training(runs):
    return Training(each.model_copy(update={"split": Split.TRAIN}) for each in runs)


def jsonl(runs):
    return "".join(
        json.dumps(each.model_dump(mode="json", exclude_defaults=True)) + "\n" for each in runs
    )


def project_with(user_context, runs, name="shop"):
    import_runs(user_context, name, [File.of("runs.jsonl", jsonl(runs))])
    return user_context.open(name)
