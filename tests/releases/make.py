"""Keeps this release's database, with rows in every table: `python -m tests.releases.make`."""

import gzip
import tempfile
from importlib.metadata import version
from pathlib import Path

from cairn.formats.files import File
from cairn.graph.gestures import Add
from cairn.guidance.guide import Guide
from cairn.guidance.settings import Arm
from cairn.models.choice import ModelChoice, Role
from cairn.paths import app_folder
from cairn.records.team import TeamRole
from cairn.runs.model import Split
from cairn.workspace.evolution import agents, comparing
from cairn.workspace.goals import editing, examples, experiences, sleeping
from cairn.workspace.graphs import drafts, live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import reviewing
from cairn.workspace.team import backups, members, models
from cairn.workspace.workspace import open_user_context
from tests.builders import project_with, shop_runs
from tests.workspace.helpers import SKELETON, evolve, propose, reworded


def fill(user_context):
    shop = project_with(user_context, shop_runs(40))
    propose(shop, SKELETON)
    reviewing.approve(shop, evolve(shop, 2).rounds[0].id)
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill(made := open_user_context(Path(folder, "cairn.db")))
        backups.back_up(made, copy := Path(folder, "copy.db"))
        with Path(__file__).with_name(f"{version('cairn-graphs')}.db.gz").open("xb") as kept:
            kept.write(gzip.compress(copy.read_bytes(), mtime=0))
