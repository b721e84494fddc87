"""A deletion takes the runs that were meant, and leaves nothing of them that it does not name."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from dbos import DBOS, SetWorkflowID

from cairn.agents.agent import Attempt
from cairn.errors import CairnError
from cairn.evolution.refiner import Idea
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.goals.model import Experience
from cairn.graph.edits import update
from cairn.graph.ownership import all_learned
from cairn.guidance.template import word_briefs
from cairn.runs.model import Run, Step
from cairn.runs.recall import RunBrief
from cairn.store import compaction, copies, erasure
from cairn.store.agents import AttemptRow, attempts
from cairn.store.columns import now
from cairn.store.evolutions import EvolutionRow
from cairn.workspace.evolution import evolutions
from cairn.workspace.evolution.evidence.replay import ReplayEvidence
from cairn.workspace.goals import experiences, sleeping, state
from cairn.workspace.graphs import fitting, live
from cairn.workspace.graphs.fitting import RunsDeletedError, SnapshotFitter
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.jobs import dispatcher, job_runner
from cairn.workspace.review import proposals, proposing, reviewing
from cairn.workspace.runs import deletion, importing, run_analysis, run_records, run_search
from cairn.workspace.runs.run_search import RunFilter
from cairn.workspace.team import backups
from cairn.workspace.workspace import open_user_context
from tests.builders import project_with, run, shop_runs
from tests.workspace.helpers import SKELETON, SOUND, delete, evolve, live_graph, propose, reworded

NAME = "Quillfeather"
FROZEN = f"account of {NAME} is frozen"
on_sqlite = pytest.mark.parametrize("backend", ["sqlite"])


def theirs():
    steps = [Step(tool="find_user"), Step(tool="vip_desk", ok=False, result=f"Error: {FROZEN}")]
    return [
        Run(steps=steps, id=f"q{n}", task=f"{NAME} calls about {n}", score=1, split="train")
        for n in "abcd"
    ]


@pytest.fixture
def shop(user_context):
    return project_with(user_context, shop_runs(60) + theirs())


def search(project, text=NAME, **options):
    return deletion.delete(deletion.plan(project, RunFilter(text=text)), **options)


def their_numbers(project):
    return run_search.matching(project, RunFilter(text=NAME))


def holders(project, tmp_path, text=NAME):
    """The files that have the text. PostgreSQL's rows are read through a backup."""
    backups.export_project(project, exported := tmp_path / "exported")
    files = [path for path in tmp_path.rglob("*") if path.is_file() and "-shm" not in path.name]
    found = [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]
    exported.unlink()
    return found


def test_a_search_takes_only_the_runs_that_have_the_whole_text(user_context):
    nine = "one two three four five six seven eight"
    logged = [
        run("a", task="I am ann@example.com"),
        run("a", task="I am joann@example.com"),
        Run(steps=[Step(tool="a", advice="As for ann@example.com")], last_advice="ann@example.com"),
        Run(steps=[Step(tool="a", result=json.dumps({"name": "Müller"}))]),
        Run(steps=[Step(tool="a", arguments=json.dumps({"to": json.dumps("MÜLLER")}))]),
        run("a", task=f"{nine} nine"),
        run("a", task=f"{nine} ten"),
        run("a", task="Ann Smith wrote to Bob Lee"),
    ]
    project = project_with(user_context, logged)

    def found(text):
        plan = deletion.plan(project, RunFilter(text=text))
        return plan.numbers, plan.near

    assert found("ann@example.com") == found("ann@") == ([1], [2])
    assert found("Müller") == ([4, 5], [])
    assert found(f"{nine} nine") == ([6], [])
    assert found("Ann Lee") == ([], [8])
    listing = deletion.plan(project, RunFilter(text="müller")).listing(1)
    assert [*map(str, listing)] == ['Run 4: (no task) [{"name": "Müller"}]']


def test_only_the_runs_that_were_shown_go(shop):
    plan = deletion.plan(shop, RunFilter(text=NAME))
    importing.store_runs(shop, [run("a", task=f"{NAME} again")])
    assert [deletion.delete(plan).deleted for _ in range(2)] == [4, 0]
    assert len(their_numbers(shop)) == 1
    assert deletion.plan(shop, [1, 999]).notes == ["The project has no run 999."]


def test_a_proposal_stops_citing_a_deleted_run(shop):
    propose(shop, SKELETON)
    number = proposing.learn_from_runs(shop).proposal_id
    first, *rest = proposals.get(shop, number).runs
    delete(shop, [first])
    assert list(proposals.get(shop, number).runs) == rest != []


def test_deleted_runs_leave_no_text_in_the_database_or_in_any_release(shop, tmp_path):
    live.publish_first(shop, SOUND, "First")
    home = LocalBackend(shop)
    first = home.release()
    importing.store_runs(shop, shop_runs(5, seed=1))
    live.refresh(shop)
    before = home.release()
    assert holders(shop, tmp_path)
    report = search(shop)
    assert (str(report), report.warnings, holders(shop, tmp_path)) == ("Deleted 4 runs.", [], [])
    assert "vip_desk" not in run_records.seen_tools(shop)
    assert home.release().tag != before.tag
    assert home.release(first.snapshot_id).snapshot.runs == 0
    assert home.release(before.snapshot_id).snapshot == home.release().snapshot != first.snapshot
    assert not live.is_stale(shop)


@pytest.mark.parametrize(
    ("owner", "step"), [(StatisticalRefiner, "propose"), (ReplayEvidence, "validate")]
)
def test_runs_deleted_during_a_round_do_not_come_back(shop, tmp_path, monkeypatch, owner, step):
    live.publish_first(shop, SKELETON, "First")
    real = getattr(owner, step)

    def interrupted(*arguments):
        search(shop)
        return real(*arguments)

    monkeypatch.setattr(owner, step, interrupted)
    evolution = evolve(shop, 1, auto_approve=True)
    assert [each.status for each in evolution.rounds] == ["approved"]
    assert LocalBackend(shop).release().snapshot.runs == len(SnapshotFitter(shop).training.runs)
    assert holders(shop, tmp_path) == []


def test_nothing_that_was_fitted_before_a_deletion_is_stored_after_it(shop):
    version = live.publish_first(shop, SOUND, "First")
    for fitted in (SnapshotFitter(shop).fit(SOUND), SnapshotFitter(shop).fit_version(version)):
        search(shop)
        with pytest.raises(RunsDeletedError), shop.write() as session:
            live.point_to(session, shop, version, fitted, "Late")


def test_a_deletion_does_not_wait_for_an_embedder(shop, tmp_path, monkeypatch):
    live.publish_first(shop, SOUND, "First")

    def down(*_):
        raise CairnError("The embedder did not answer.")

    monkeypatch.setattr(fitting, "chosen_embedder", down)
    search(shop)
    assert (holders(shop, tmp_path), live.is_stale(shop)) == ([], True)
    assert LocalBackend(shop).release().snapshot.runs > 0


def test_an_interrupted_deletion_is_finished_by_the_next(shop, tmp_path, monkeypatch):
    live.publish_first(shop, SOUND, "First")
    numbers = their_numbers(shop)
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "empty_snapshots", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            delete(shop, numbers)
    assert (delete(shop, numbers), holders(shop, tmp_path)) == (0, [])


@on_sqlite
def test_a_reader_that_keeps_the_text_in_the_log_is_reported(shop, db, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "_SECONDS_A_TRY", 0.001)
    with closing(sqlite3.connect(db, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM run").fetchall()
        report = search(shop)
        assert str(report) == "Deleted 4 runs, but the deletion is not finished."
        assert "cairn.db-wal" in report.unfinished[0]
    assert (search(shop).warnings, holders(shop, tmp_path)) == ([], [])


class Quoting:
    name = "Quoting refiner"

    def propose(self, graph, training, memory):
        first, second = graph.edges[:2]
        edits = [
            update(first, pitfalls=f"This call has failed with “Error: {FROZEN}”."),
            update(second, pitfalls="It failed with “Error: refused”.", condition="says “frozen”"),
        ]
        return [Idea(title="Pitfalls", rationale=f"It said “… of {NAME} is …”.", edits=edits)]


@pytest.mark.parametrize("by_number", [False, True])
def test_a_refiners_quotations_go_unless_other_runs_have_them_too(shop, tmp_path, by_number):
    live.publish_first(shop, all_learned(SOUND), "First")
    (proposal,) = evolve(shop, 1, Quoting()).rounds
    reviewing.approve(shop, proposal.id, "Helpful")
    plan = deletion.plan(shop, their_numbers(shop) if by_number else RunFilter(text=NAME))
    assert plan.also == ["A refiner's quotations of them, in version 2 and proposal 1"]
    assert deletion.delete(plan).left == [
        f"{place} (the word “frozen”)" for place in ("version 2", "proposal 1")
    ]
    assert holders(shop, tmp_path) == []
    assert [edge.pitfalls for edge in LocalBackend(shop).release().graph.edges[:2]] == [
        "This call has failed with “[deleted]”.",
        "It failed with “Error: refused”.",
    ]


def test_what_people_wrote_is_named_and_blanked_only_when_asked(shop, tmp_path):
    written = reworded(SOUND, guidance=f"Say “calls about” to {NAME}.")
    live.publish_first(shop, written, "First")
    number = propose(shop, reworded(written, 1, guidance="Be brief."))
    reviewing.comment(shop, number, f"See the case of {NAME.upper()}")
    assert search(shop).left == ["version 1", "version 2", "the history"]
    assert live_graph(shop) == written
    assert (search(shop, everywhere=True).left, holders(shop, tmp_path)) == ([], [])
    guidance = LocalBackend(shop).release().graph.edges[0].guidance
    assert guidance == "Say “calls about” to [deleted]."


def test_a_common_word_takes_nothing_from_the_graph_or_from_others_advice(shop):
    live.publish_first(shop, SOUND, "First")
    importing.store_runs(shop, [run("a", id="kept", last_advice="Next: refund")])
    assert search(shop, "refund").left == ["version 1"]
    assert (live_graph(shop), run_records.page(shop, 0, 999)[-1].last_advice) == (
        SOUND,
        "Next: refund",
    )


@pytest.mark.parametrize("by_number", [False, True])
def test_other_runs_lose_the_lines_of_advice_that_recall_them(shop, tmp_path, by_number):
    long = run("a", task=f"Say “hi”,\n{NAME} " + "and so on " * 20)
    importing.store_runs(shop, [long])
    recalled = [theirs()[0], long, shop_runs(1)[0]]
    advice = word_briefs([RunBrief.of(each, True) for each in recalled], 2_000)
    numbers = their_numbers(shop)
    importing.store_runs(shop, [Run(steps=[Step(tool="a", advice=advice)], last_advice=advice)])
    everything = run_analysis.RunSelection(held_out=True)
    run_analysis.explore(shop, everything)
    deletion.delete(deletion.plan(shop, numbers if by_number else RunFilter(text=NAME)))
    assert not any(
        NAME in c.run.last_advice for c in run_analysis.explore(shop, everything).stage_paths
    )
    other, (first, *_, last) = run_records.page(shop, 0, 999)[-1], advice.split("\n")
    assert other.last_advice == other.steps[0].advice == f"{first}\n[deleted]\n[deleted]\n{last}"
    assert holders(shop, tmp_path) == []


def post(project, key, text, **fields):
    experiences.post(project, Experience(id=key, text=text, time=now(), **fields))


def test_experiences_go_and_so_does_a_goal_that_was_recognized_from_them(user_context, tmp_path):
    project = project_with(user_context, [run("a", task=f"{NAME} waits", split="train")])
    for n, word in enumerate(["rang", "wrote", "came", "left"]):
        post(project, f"note{n}", f"{NAME} {word}")
    post(project, "other", "A parcel is late", related=["note0"])
    experiences.link(project, "run-1", [], ["note1"])
    sleeping.sleep(project)
    assert [NAME.lower() in goal.id for goal in state.stored(project).graph.goals] == [True]
    report = search(project)
    assert (report.deleted, report.experiences, report.left) == (1, 4, ["the experience “other”"])
    assert [(each.id, each.related) for each in state.experiences(project)] == [("other", ())]
    assert (state.stored(project).graph.goals, holders(project, tmp_path)) == ((), [])


def test_cairns_own_backups_lose_the_runs_too_and_can_still_be_restored(
    user_context, shop, tmp_path
):
    live.publish_first(shop, SOUND, "First")
    other = project_with(user_context, [run("a", task="Another project")], "other")
    backups.back_up(user_context, mine := tmp_path / "mine.db")
    importing.store_runs(shop, [run("a", task=f"{NAME}, only in the backup")])
    importing.store_runs(other, [run("a", task="Late")])
    safety = backups.restore(user_context, mine)
    mine.unlink()
    shop = user_context.open("shop")
    plan = deletion.plan(shop, RunFilter(text=NAME))
    assert plan.also == [f"5 runs in the backup {safety}"]
    assert (deletion.delete(plan).warnings, holders(shop, tmp_path)) == ([], [])
    backups.restore(user_context, safety)
    sizes = [
        sum(n.runs for n in run_records.counts(user_context.open(name)).values())
        for name in user_context.names()
    ]
    assert sizes == [2, 60]
    assert LocalBackend(user_context.open("shop")).release().snapshot.runs > 0


def test_a_number_takes_the_same_run_from_a_backup_and_no_other(user_context, tmp_path):
    project_with(user_context, [run("a", task=NAME)])
    backups.back_up(user_context, mine := tmp_path / "mine.db")
    importing.store_runs(user_context.open("shop"), [run("a", task="Before the restore")])
    safety = backups.restore(user_context, mine)
    mine.unlink()
    importing.store_runs(shop := user_context.open("shop"), [run("a", task="After the restore")])
    assert delete(shop, run_search.matching(shop, RunFilter())) == 2
    assert holders(shop, tmp_path) == []
    assert holders(shop, tmp_path, "Before the restore") == [safety.name]


@on_sqlite
def test_the_backup_of_an_upgrade_keeps_its_schema(tmp_path):
    released = Path(__file__).parents[2] / "releases" / "0.1.0.db.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    user_context = open_user_context(tmp_path / "old.db")
    (backup,) = copies.safety_copies(user_context.database.url)
    gone = 0
    for name in user_context.names():
        old = RunFilter(before=datetime(2999, 1, 1, tzinfo=UTC))
        report = deletion.delete(deletion.plan(user_context.open(name), old))
        gone += report.deleted
        assert report.unfinished == []
    user_context.database.close()
    with closing(sqlite3.connect(backup)) as copy:
        query = "SELECT version_num, (SELECT count(*) FROM run) FROM alembic_version"
        assert (copy.execute(query).fetchone(), gone > 0) == (("0006", 0), True)
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_backup_that_cannot_be_changed_is_named(user_context, shop):
    broken = copies.safety_path(user_context.database.url, "before-restore")
    broken.parent.mkdir(parents=True)
    broken.write_text("Not a database, though long enough to look like the start of one" * 9)
    (broken.parent / "mine.db").write_text("Not Cairn's own")
    report = search(shop)
    assert (report.deleted, [str(broken) in each for each in report.unfinished]) == (4, [True])


def test_a_plan_from_before_a_restore_is_refused(user_context, shop, tmp_path):
    plan = deletion.plan(shop, [1])
    backups.back_up(user_context, tmp_path / "mine.db")
    backups.restore(user_context, tmp_path / "mine.db")
    with pytest.raises(CairnError, match="restored meanwhile"):
        deletion.delete(plan)


def test_an_idea_at_the_gate_goes(shop, tmp_path):
    live.publish_first(shop, SOUND, "First")
    row = evolutions.start(shop, 1)
    evolutions.update(shop, row.id, pending=Quoting().propose(SOUND, None, None)[0], note=FROZEN)
    evolutions.cancel(shop, row.id)
    assert (search(shop).left, holders(shop, tmp_path)) == ([], [])


def test_queued_runs_go_once_their_evolution_has_ended(shop, tmp_path):
    live.publish_first(shop, SOUND, "First")
    with job_runner.JobRunner(shop.database, only=EvolutionRow(id=0)):  # it takes up no evolution
        row = evolutions.start(shop, 1)
        with SetWorkflowID(f"{row.job_id}-run-1"):
            DBOS.enqueue_workflow("nobody's", dispatcher._run_request, f"A snapshot with {NAME}")
        assert "evolution 1 has queued" in search(shop).unfinished[0]
        evolutions.cancel(shop, row.id)
        assert search(shop).warnings == []
        assert DBOS.list_workflows(workflow_id_prefix=row.job_id) == []
    assert holders(shop, tmp_path) == []


def test_an_attempt_of_the_agent_loses_its_copy_of_a_run(shop, tmp_path):
    with shop.write() as session:
        spent = {"error": "", "model_calls": 3, "tokens": 9}
        content = Attempt(run=theirs()[0], **spent)
        session.add(AttemptRow(project_id=shop.id, scope="s", key="k", content=content, **spent))
    delete(shop, their_numbers(shop))
    assert holders(shop, tmp_path) == []
    with shop.read() as session:
        assert [row.content.tokens for row in attempts(session, "s")] == [9]
