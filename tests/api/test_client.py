import socket
import subprocess
import sys

import httpx2
import pytest
import sqlalchemy as sa

import cairn
from cairn.client import remote
from cairn.errors import OutageError
from cairn.guidance import guide as guides
from cairn.guidance.settings import Arm
from cairn.models.choice import Role
from cairn.records.projects import ProjectSettings
from cairn.workspace.project import Project, configure
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import run_records
from cairn.workspace.team import backups
from tests.builders import graph
from tests.model_server import Fault, ModelServer
from tests.servers import wait_until


@pytest.fixture
def connect(server, tmp_path):
    clients = []

    def new(folder=tmp_path / "client"):
        clients.append(cairn.Client(server.url, folder=folder))
        return clients[-1]

    yield new
    for client in clients:
        client.close()


@pytest.fixture(params=["in process", "over HTTP"])
def guide(request, db, shop):
    if request.param == "over HTTP":
        yield request.getfixturevalue("connect")().guide("shop")
    else:
        with cairn.Workspace(db) as workspace:
            yield workspace.guide("shop")


def stored(project):
    return run_records.page(project, 0, 100)


def work(guide):
    run = guide.start("Refund order 17")
    run.record(run.advise().next[0].tool)
    run.finish()
    return run


def test_a_run_keeps_its_version_and_all_its_advice(guide, shop):
    run = guide.start("Refund order 17", task_id=17)
    first = run.advise()
    run.record("find_user", arguments={"id": 17}, result={"name": "Ada"})
    run.record_message("Thanks", actor="user")
    last = run.advise()
    assert run.check("refund")
    assert stored(shop) == []
    run.finish()
    guide.score(run.id, 1)
    (kept,) = stored(shop)
    assert [step.advice for step in kept.steps] == [first.text, ""]
    assert (kept.last_advice, kept.score, kept.task_id) == (last.text, 1, "17")
    assert kept.version_id and kept.snapshot_id


def test_new_runs_get_a_new_version_and_open_ones_keep_theirs(guide, shop):
    old = guide.start("Refund")
    reviewing.approve(
        shop, proposing.propose(shop, graph("start>verify>end"), "New").proposal_id, "Ok"
    )
    assert old.advise().next[0].tool == "find_user"
    assert guide.start("Refund").advise().next[0].tool == "verify"


def test_the_projects_settings_and_model_reach_the_guide(guide, shop):
    with ModelServer("Find the user first.") as model:
        chosen = {Role.GUIDANCE: model.choice()}
        configure(shop, ProjectSettings(guide=Arm.LOCAL_MODEL.settings, models=chosen))
        assert guide.start("Refund").advise().text == "Find the user first."


def test_mistakes_are_refused_and_lose_nothing(guide, shop):
    run = guide.start("Refund")
    run.record("find_user", result=b"\xff", arguments={"raw": b"\xff", "odd": object()})
    for mistake in (
        lambda: run.record(""),
        lambda: run.finish(score=2),
        lambda: guide.score("nobody", 1),
    ):
        with pytest.raises(cairn.CairnError):
            mistake()
    run.finish(score=1)
    with pytest.raises(cairn.CairnError, match="has finished"):
        run.finish()
    assert len(stored(shop)[0].steps) == 1


def test_odd_values_are_stored_and_left_as_they_were(guide, shop):
    rows, loop = (row for row in range(3)), {}
    loop["self"] = loop
    with guide.start("Refund \ud800") as run:
        assert run.check("find_user", {"rows": rows})
        run.record("find_user", {(1, 2): rows, "loop": loop}, [rows, "\ud800"], ok=None)
        run.record_message(None)
    assert [*rows] == [0, 1, 2]
    (step,) = stored(shop)[0].steps
    assert step.arguments == {"[1, 2]": "<generator>", "loop": {"self": "<circular>"}}
    assert (step.result, step.ok) == (r'["<generator>", "\\ud800"]', False)


@pytest.mark.parametrize("crash", [ZeroDivisionError, KeyboardInterrupt])
def test_a_run_is_stored_once_however_its_block_ends(guide, shop, crash):
    with pytest.raises(crash), guide.start("Crashes") as run:
        run.record("find_user")
        raise crash
    with guide.start("Ends") as run:
        run.record("find_user")
    with guide.start("Is scored") as run:
        run.record("find_user")
        run.finish(1)
    assert [(len(r.steps), r.score) for r in stored(shop)] == [(1, None), (1, None), (1, 1)]


def test_a_failure_to_store_does_not_hide_the_agents_own_error(db, shop, monkeypatch):
    def refuse(*_arguments):
        raise OutageError("The database did not answer.")

    monkeypatch.setattr(Project, "write", refuse)
    with cairn.Workspace(db) as workspace:
        with pytest.raises(KeyError, match="could not store"), workspace.guide("shop").start("A"):
            raise KeyError
        with pytest.raises(OutageError), workspace.guide("shop").start("B"):
            pass


def test_a_run_past_the_limits_is_cut_and_not_lost(guide, shop, monkeypatch):
    monkeypatch.setattr(guides, "MAX_STEPS", 3)
    monkeypatch.setattr(guides, "_MOST_BYTES", 1_000)
    with guide.start("Refund") as run:
        for size in (500, 5_000, 200, 1):
            run.record("find_user", {"id": 17}, "x" * size)
    steps = stored(shop)[0].steps
    assert [len(step.result) for step in steps] == [500, 100, 200]
    assert all(step.arguments == {"id": 17} for step in steps)


def publish(project, path):
    reviewing.approve(project, proposing.propose(project, graph(path), "New").proposal_id, "Ok")


@pytest.mark.parametrize("is_id_reused", [False, True])
def test_a_run_outlasts_the_restore_that_took_its_version(
    guide, user_context, shop, tmp_path, is_id_reused
):
    first = guide.start("Began on a version that stays")
    backups.back_up(user_context, tmp_path / "backup.db")
    publish(shop, "start>verify>end")
    second = guide.start("Began on a version that goes")
    backups.restore(user_context, tmp_path / "backup.db")
    if is_id_reused:
        publish(user_context.open("shop"), "start>other>end")
    first.finish(1)
    second.finish(0)
    work(guide)
    assert [bool(run.version_id) for run in stored(shop)] == [True, False, True]


def test_what_arrives_in_the_middle_of_a_restore_is_stored(
    guide, user_context, shop, tmp_path, monkeypatch
):
    monkeypatch.setattr(remote, "_NOTICEABLE_SECONDS", 60)
    run, write, armed = work(guide), Project.write, []
    backups.back_up(user_context, tmp_path / "backup.db")

    def restore_first(*arguments):
        if armed and armed.pop():
            backups.restore(user_context, tmp_path / "backup.db")
        return write(*arguments)

    monkeypatch.setattr(Project, "write", restore_first)
    armed.append(True)
    guide.score(run.id, 1)
    work(guide)  # a client sends what waits first
    assert [run.score for run in stored(shop)] == [1, None]
    armed.append(True)
    last = work(guide)
    assert [each.id for each in stored(shop)] == [run.id, last.id]


def test_advice_asks_no_database_and_no_model(db, shop):
    queries = []

    def note(*call):
        queries.append(call)

    with ModelServer() as model, cairn.Workspace(db) as workspace:
        configure(shop, ProjectSettings(models={Role.GUIDANCE: model.choice()}))
        run = workspace.guide("shop").start("Refund")
        sa.event.listen(sa.Engine, "before_cursor_execute", note)
        run.record(run.advise().next[0].tool)
        run.advise()
        assert queries == model.requests == []
        run.finish()
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert queries


def test_runs_made_while_cairn_is_down_arrive_by_themselves(connect, server, shop, monkeypatch):
    monkeypatch.setattr(remote, "RETRY_SECONDS", 0.05)
    guide = connect().guide("shop")
    server.stop()
    guide.score(work(guide).id, 1)
    work(guide)
    server.start()
    wait_until(lambda: len(stored(shop)) == 2)
    assert [(r.steps[0].tool, r.score) for r in stored(shop)] == [
        ("find_user", 1),
        ("find_user", None),
    ]


def test_the_graph_and_the_runs_outlive_the_agents_process(connect, server, shop, tmp_path):
    connect().guide("shop")
    server.stop()
    with connect() as restarted:
        work(restarted.guide("shop"))
        assert restarted.flush() == 1
    (pending,) = tmp_path.rglob("*.runs")
    body = pending.read_bytes()
    server.start()
    connect().guide("shop")
    pending.write_bytes(body)  # as if the server's answer had been lost
    connect().guide("shop")
    assert [run.steps[0].tool for run in stored(shop)] == ["find_user"]
    assert not pending.exists()


def test_with_no_server_no_copy_and_no_disk_the_agent_goes_on(connect, server, shop, db):
    server.stop()
    client = connect(folder=db / "under a file")
    run = client.guide("shop").start("Refund")
    assert run.advise().text == ""
    run.finish()
    server.start()
    assert (client.flush(), len(stored(shop))) == (0, 1)


def test_the_first_run_after_an_outage_brings_the_earlier_ones(connect, server, shop, monkeypatch):
    guide = connect().guide("shop")
    monkeypatch.setattr(remote, "_NOTICEABLE_SECONDS", 60)  # however busy the machine
    server.stop()
    work(guide)
    server.start()
    work(guide)
    assert len(stored(shop)) == 2


def test_a_server_that_hangs_is_waited_for_once(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "RETRY_SECONDS", 600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        guide = cairn.Client(url, folder=tmp_path, timeout=0.3).guide("shop")
        guide.start("Refund").finish()
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_wrong_project_is_refused_at_once(connect):
    with pytest.raises(cairn.CairnError, match="Choose “shop”"):
        connect().guide("shpo")


def test_a_page_that_answers_in_cairns_place_takes_no_run(connect, shop, tmp_path, monkeypatch):
    def page(_transport, _request):
        return httpx2.Response(200, html="<h1>Back soon</h1>")

    connect().guide("shop")
    with monkeypatch.context() as patch:
        patch.setattr(httpx2.HTTPTransport, "handle_request", page)
        with pytest.raises(cairn.CairnError, match="is not Cairn's API"):
            connect(tmp_path / "never connected").guide("shop")
        work((client := connect()).guide("shop"))
        assert client.flush() == 1
    assert (client.flush(), len(stored(shop))) == (0, 1)


def test_the_token_is_sent(tmp_path):
    with ModelServer(Fault(401)) as other:
        with cairn.Client(other.url, "secret", folder=tmp_path) as client:
            client.guide("shop").start("Refund").finish()
        assert other.headers[0]["Authorization"] == "Bearer secret"
    assert not any(b"secret" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


def test_the_client_loads_nothing_heavy():
    code = "import sys, cairn; cairn.Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"sqlalchemy", "streamlit", "scipy", "openai", "fastapi"}.isdisjoint(loaded)
