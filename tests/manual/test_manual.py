import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import cairn
from cairn.agents.agent import Task
from cairn.agents.environment import SolverAgent
from cairn.agents.model_solver import ModelSolver
from cairn.agents.runner import RunJob, Runner, unguided
from cairn.paths import app_folder
from cairn.records.proposals import Status
from cairn.workspace.graphs import live
from cairn.workspace.review import proposals
from tests.builders import jsonl, shop_runs
from tests.manual import reference
from tests.model_server import ModelServer, call

DOCS = app_folder() / "docs"
PAGES = [app_folder() / "README.md", *sorted(DOCS.glob("*.md"))]


def examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?) *```", page.read_text("utf-8"), re.S)
    return [*map(textwrap.dedent, blocks)]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.text(), reference.__doc__
    assert all(f"`cairn.{name}`" in reference.text() for name in cairn.__all__)


@pytest.mark.parametrize(
    "page", [*PAGES, app_folder() / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_every_link_and_command_leads_somewhere(page):
    text, known = page.read_text("utf-8"), reference.commands()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), (file, anchor)
    for line in re.findall(r"(?:^ *|`)cairn (?:--db \S+ )?([a-z][^`\n#]*)", text, re.M):
        words = tuple(line.split())
        named = [each for path, each in known.items() if path[: len(words)] == words[: len(path)]]
        assert named, line
        assert {*re.findall(r"--[a-z-]+", line)} <= {"--help", *reference.flags(named[0])}, line


def test_only_the_commands_that_the_reference_names_lack_json():
    known = reference.commands()
    lacking = {path for path, each in known.items() if "--json" not in reference.flags(each)}
    assert lacking == {("serve",), ("worker",), ("mcp",), ("demo",)}


def test_the_readme_lists_every_page():
    assert [
        p.name for p in PAGES[1:] if f"(docs/{p.name})" not in PAGES[0].read_text("utf-8")
    ] == []


def test_the_walk_throughs_commands_work(user_context, tmp_path):
    (tmp_path / "runs.jsonl").write_text(jsonl(shop_runs()))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(examples(DOCS / "walkthroughs.md", "sh"))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    assert proposals.find(user_context.open("refund-desk"), Status.WAITING)
    assert "refund" in live.version(user_context.open("support")).graph.node_by_id
    assert (tmp_path / "cairn-backup.db").exists()


def test_the_example_environment_can_be_played():
    exec(examples(DOCS / "agents.md", "python")[-1], names := {})
    with ModelServer(call("pay", order_id="17"), call("finish")) as server:
        agent = SolverAgent(names["Shop"](), ModelSolver(server.model))
        (attempt,) = Runner(agent).play([RunJob("one", unguided(), Task(text="Pay order 17"), 0)])
    assert (attempt.score, attempt.error) == (1, "")


def test_the_readmes_python_is_that_of_the_tested_page():
    (shown,) = examples(PAGES[0], "python")
    assert shown == examples(DOCS / "connecting.md", "python")[0]
