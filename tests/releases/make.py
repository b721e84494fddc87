"""Keeps this release's database, with rows in every table: `python -m tests.releases.make`."""

import gzip
import tempfile
from importlib.metadata import version
from pathlib import Path

import httpx2
from openai import OpenAI

from cairn.formats.files import File
from cairn.graph.gestures import Add
from cairn.guidance.guide import Guide
from cairn.guidance.settings import Arm
from cairn.models.choice import ModelChoice, Role
from cairn.paths import app_folder
from cairn.records.team import TeamRole
from cairn.runs.model import Run, Split, Step
from cairn.store.run_search import RunFilter
from cairn.workspace.evolution import agents, comparing
from cairn.workspace.experiments import autopilot, control_group, experiments
from cairn.workspace.goals import editing, examples, experiences, sleeping
from cairn.workspace.graphs import drafts, live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import reviewing
from cairn.workspace.runs import deletion, outcomes
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.team import backups, members, models
from cairn.workspace.workspace import open_user_context
from tests.api.conftest import Server
from tests.api.proxy.provider import Provider, obedient
from tests.builders import project_with, shop_runs
from tests.formats.runs.test_spans import envelope, span, tool
from tests.judges import by_errors, with_a_judge
from tests.model_server import ModelServer
from tests.workspace.helpers import SKELETON, SOUND, evolve, propose, reworded


def fill(user_context):
    shop = project_with(user_context, shop_runs(40))
    propose(shop, SKELETON)
    reviewing.approve(shop, evolve(shop, 1).rounds[0].id, "It is what we do")
    reviewing.reject(
        shop, propose(shop, reworded(live.version(shop).graph, guidance="Hurry")), "Rude"
    )
    drafts.make(shop, [Add(name="Say 谢谢", after="verify")])
    run = Guide(LocalBackend(shop)).start("Refund order 17")
    run.advise()
    run.record("find_user", {"id": 17}, "Found")
    run.finish(1)
    models.choose(shop, Role.REFINER, ModelChoice(name="any", url="http://127.0.0.1:1/v1"))
    members.set_role(shop, "reviewer@example.com", TeamRole.REVIEWER)
    members.issue_token(shop, "bot", TeamRole.AGENT)
    editing.write(shop, "refunds", description="Refund faster")
    experiences.link(shop, "run-3", ["refunds"], [])
    sleeping.sleep(examples.create(user_context, "game"))

    tasks = (app_folder() / "data" / "refund-desk" / "tasks.csv").read_text("utf-8").splitlines()
    agents.import_tasks(user_context, "shop", File.of("tasks.csv", "\n".join(tasks[:21])))
    agents.set_up(shop, agent="refund-desk")
    arms = [Arm.NONE, Arm.LOCAL_TEMPLATE]
    comparing.compare(shop, comparing.arrange(shop, [], arms, [], Split.VALIDATION, 3))
    put_in_production(user_context)


def put_in_production(user_context):
    propose(desk := user_context.create("desk"), SOUND)
    with ModelServer(by_errors) as model:
        with_a_judge(desk, model)
    with Provider(obedient) as upstream:
        models.choose(desk, Role.UPSTREAM, upstream.choice())
        server = Server(user_context)
        url = f"{server.url}/api/projects/desk/v1"
        OpenAI(base_url=url, api_key="none").chat.completions.create(
            model="any", messages=[{"role": "user", "content": "Refund order 18"}]
        )
        spans = envelope(span("cd" * 8, 1, tool("find_user"), "ab" * 16, parentSpanId=""))
        httpx2.post(f"{url}/traces", json=spans).raise_for_status()
        server.stop()
    store_runs(desk, [Run(task="Forget Ann", steps=[Step(tool="cancel")])])
    deletion.delete(deletion.plan(desk, RunFilter(text="Forget Ann", whole=True)))
    outcomes.plan_rule(desk, "find_user").apply()

    control_group.set_share(desk, 0.1)
    experiments.start(desk, propose(desk, reworded(SOUND, guidance="Be brief")), 0.5)
    for number in range(20):
        with Guide(LocalBackend(desk)).start(f"Refund order {number}") as run:
            run.record("find_user")
            run.finish(1)
    autopilot.turn_on(desk)


def packed_database():
    with tempfile.TemporaryDirectory() as folder:
        fill(made := open_user_context(Path(folder, "cairn.db")))
        backups.back_up(made, copy := Path(folder, "copy.db"))
        made.database.close()
        return gzip.compress(copy.read_bytes(), mtime=0)


if __name__ == "__main__":
    packed = packed_database()
    with Path(__file__).with_name(f"{version('cairn-graphs')}.db.gz").open("xb") as kept:
        kept.write(packed)
