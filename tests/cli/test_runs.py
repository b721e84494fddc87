import json

from typer.testing import CliRunner

from cairn.cli import deletion, main, outcomes, runs
from cairn.errors import CairnError


def test_a_table_from_preview_to_deletion(user_context, tmp_path, monkeypatch):
    for commands in (runs, outcomes, deletion):
        monkeypatch.setattr(commands, "user_context", lambda: user_context)

    def cairn(*arguments):
        done = CliRunner().invoke(main.app, ["runs", *map(str, arguments), "--json"])
        return done.exception if isinstance(done.exception, CairnError) else json.loads(done.stdout)

    (log := tmp_path / "log.csv").write_text(
        "Fall;Schritt;Thema\n1;look;lamp\n1;pay;lamp\n2;look;desk\n"
    )
    assert "--case" in str(cairn("import", "shop", log))
    flags = ["--case", "Fall", "--activity", "Schritt", "--column", "task=Thema"]
    assert (cairn("import", "shop", log, *flags, "--preview")["runs"], user_context.names()) == (
        2,
        [],
    )
    assert cairn("import", "shop", log, *flags) == {
        "runs": 2,
        "steps": 3,
        "successes": 0,
        "duplicates": 0,
        "skipped": [],
    }
    assert cairn("outcomes", "shop", "--reached", "pay") == {
        "runs": 2,
        "successes": 1,
        "skipped": [],
    }
    again = ["outcomes", "shop", "--reached", "look", "--replace"]
    assert cairn(*again, "--preview")["replaced"] == cairn(*again)["replaced"] == 1
    assert cairn("outcomes", "shop", "--undo")["restored"] == 1
    assert [run["id"] for run in cairn("list", "shop", "--outcome", "failed")] == ["2"]
    assert [each["succeeded"] for each in cairn("recall", "shop", "a lamp")] == [True]
    assert [
        run["number"] for run in cairn("delete", "shop", "--search", "lamp", "--preview")["runs"]
    ] == [1]
    assert "as a whole" in str(cairn("delete", "shop", "--search", "pay lamp", "--yes"))
    assert cairn("delete", "shop", "--search", "lam", "--yes") == {"deleted": 0}
    assert "--yes" in str(cairn("delete", "shop", "--search", "lamp"))
    assert cairn("delete", "shop", "--search", "lamp", "--yes") == {"deleted": 1}
