"""Keys and customers' text go only to servers that whoever runs Cairn has chosen."""

from contextlib import closing

import pytest
from typer.testing import CliRunner

from cairn.cli import projects
from cairn.errors import CairnError
from cairn.guidance.guide import Guide
from cairn.guidance.settings import GuideSettings
from cairn.models.choice import Embedding, Role
from cairn.records.projects import ProjectSettings
from cairn.records.team import TeamRole
from cairn.store.database import Database
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import UserContext, configure
from cairn.workspace.review import proposing
from cairn.workspace.team import backups, members, models
from cairn.workspace.team.rights import ForbiddenError
from tests.builders import project_with, shop_runs
from tests.model_server import ModelServer


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It has every role in the project in `shop.db`."""
    with ModelServer() as running, closing(Database(tmp_path / "other.db")) as other:
        shop = project_with(UserContext(other, "Someone"), shop_runs(30))
        settings = ProjectSettings(
            guide=GuideSettings(use_model=True, recall=2),
            embedding=Embedding.SERVER,
            models=dict.fromkeys(Role, running.choice(timeout=7)),
        )
        configure(shop, settings)
        proposing.learn_from_runs(shop)
        backups.export_project(shop, tmp_path / "shop.db")
        running.headers.clear()
        monkeypatch.setenv("CAIRN_MODEL_KEY", "ours")
        yield running


def keys_sent(project, server):
    run = Guide(LocalBackend(project)).start("refund")
    assert run.advise().next[0].tool == "find_user"
    return {headers["Authorization"] for headers in server.headers}


def test_an_imported_server_is_called_only_once_it_is_chosen(
    user_context, server, tmp_path, monkeypatch
):
    def command(line):
        return CliRunner().invoke(projects.app, line, catch_exceptions=False)

    monkeypatch.setattr(projects, "user_context", lambda: user_context)
    told = command(f"import {tmp_path / 'shop.db'}").stderr
    shop = user_context.open("shop")
    assert (keys_sent(shop, server), shop.settings().models) == (set(), {})
    with pytest.raises(CairnError, match="came in a file"):
        command("model shop guidance --test")
    live.refresh(shop)
    assert keys_sent(shop, server) == set()

    line = f"model shop guidance --url {server.url}"
    assert f"cairn projects {line}" in told
    command(line)
    assert shop.settings().models == {Role.GUIDANCE: server.choice(timeout=7)}
    assert keys_sent(shop, server) == {"Bearer ours"}
    assert len(models.unconfirmed(shop)) == len(Role) - 1


def test_a_server_that_is_trusted_or_in_use_comes_in_as_it_was(user_context, server, tmp_path):
    first = backups.import_project(user_context, tmp_path / "shop.db", trust_models=True)
    second = backups.import_project(user_context, tmp_path / "shop.db", name="twin")
    for project in (first, second):
        assert (len(project.settings().models), live.is_stale(project)) == (len(Role), False)
        assert LocalBackend(project).live().advisor.embedder.name.startswith("server")


def test_a_restore_does_not_send_todays_key_to_a_server_that_was_given_up(
    user_context, server, tmp_path
):
    backups.restore(user_context, tmp_path / "shop.db")
    assert len(user_context.open("shop").settings().models) == len(Role)
    configure(user_context.open("shop"), ProjectSettings())
    backups.restore(user_context, tmp_path / "shop.db")
    assert keys_sent(user_context.open("shop"), server) == set()


def test_a_projects_admin_cannot_have_the_servers_key_sent_elsewhere(user_context, server):
    members.set_role(user_context.create("shop"), "ann@example.com", TeamRole.ADMIN)
    anns = user_context.for_member("ann@example.com").open("shop")
    for act in (models.try_out, models.choose):
        with pytest.raises(ForbiddenError, match="CAIRN_MODEL_KEY"):
            act(anns, Role.REFINER, server.choice())
    assert server.headers == []
    models.choose(user_context.create("other"), Role.GUIDANCE, server.choice())
    models.choose(anns, Role.REFINER, server.choice())
