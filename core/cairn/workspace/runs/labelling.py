"""Has the judge read runs: those with an outcome, to measure it, and those with none.

A run is claimed, and its call paid from the budget, in one write before the call. So workers never
judge a run twice over, and no kill gives a call back.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import chain, zip_longest
from threading import Event
from uuid import uuid4

from cairn.errors import CairnError
from cairn.models import keys
from cairn.models.chat import BadReplyError, ModelError, NoAnswerError, OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.records.judge import JudgeReport
from cairn.runs.agreement import Verdict
from cairn.runs.judge import judge as ask
from cairn.runs.model import Run
from cairn.store import judgements, projects, runs
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.store.judgements import JudgementRow, JudgeRow
from cairn.text import count
from cairn.workspace.project import Project
from cairn.workspace.runs import judge, outcomes
from cairn.workspace.team.rights import Right

RUNS_TO_MEASURE = 100
_RUNS_A_TURN = 20  # so that one project does not keep the others waiting
_FAILURES_IN_A_ROW = 3
_REST = timedelta(minutes=10)
_MOST_DOUBLINGS = 10
_NO_VERDICT = "The model gave no verdict."
OnProgress = Callable[[int, int], object]  # runs done, of how many


class _StoppedError(CairnError):
    pass


def measure(
    project: Project, size: int = RUNS_TO_MEASURE, on_progress: OnProgress = lambda *_: None
) -> JudgeReport:
    """Judges runs with a given outcome, until half of `size` of each kind have a verdict."""
    project.require(Right.EDIT)
    mark = project.settings().success_mark
    with project.read() as session:
        _chosen(session, project)
        known = judge.agreement(session, project)
        kinds = [
            judgements.to_measure(
                session, project.id, mark, succeeded=kind, most=max(0, size // 2 - rate.of)
            )
            for kind, rate in ((True, known.on_successes), (False, known.on_failures))
        ]
    in_turn = [*filter(None, chain.from_iterable(zip_longest(*kinds)))]
    return _judge_each(project, in_turn, on_progress, is_measuring=True)


def score(project: Project, most: int, on_progress: OnProgress = lambda *_: None) -> JudgeReport:
    """Runs with no outcome, however old, the newest first."""
    project.require(Right.EDIT)
    with project.read() as session:
        row = judgements.judge(session, project.id)
        _require_counting(session, project, row)
        numbers = judgements.to_score(session, project.id, _quiet_since(row), most)
    report = _judge_each(project, numbers, on_progress)
    if not numbers and (minutes := row.settings.wait_minutes):
        report.stopped_because = (
            f"A run is left for {count(minutes, 'minute')} after its last step."
        )
    return report


def score_new_runs(project: Project, halt: Event) -> None:
    """One turn of the background job."""
    with project.read() as session:
        row = judgements.judge(session, project.id)
        has_model = Role.JUDGE in projects.get(session, project.id).settings.models
        if not row.counts or judge.agreement(session, project).objection:
            return
        unused = judgements.unused_scores(session, project.id)  # a given outcome was taken back
        most = min(_RUNS_A_TURN, row.settings.calls_a_day - row.calls_today)
        is_resting = row.rests_until and row.rests_until > now()
        numbers = []
        if has_model and most > 0 and not is_resting:
            since = _quiet_since(row)
            numbers = judgements.to_score(session, project.id, since, most, row.after_run)
    if unused:
        with project.write() as session:
            _label(session, project)
    _judge_each(project, numbers, halt=halt)


def _judge_each(
    project: Project,
    numbers: Sequence[int],
    on_progress: OnProgress = lambda *_: None,
    *,
    is_measuring: bool = False,
    halt: Event | None = None,
) -> JudgeReport:
    report = JudgeReport()
    for done, number in enumerate(numbers):
        if halt and halt.is_set():
            break
        on_progress(done, len(numbers))
        claim = uuid4().hex
        try:
            if not (taken := _claim(project, number, claim, is_measuring=is_measuring)):
                continue
        except _StoppedError as reason:
            report.stopped_because = str(reason)
            break
        verdict, problem = _ask(*taken)
        must_rest = _record(project, number, claim, verdict, problem)
        report.judged += verdict is not None
        report.unclear += verdict is Verdict.UNCLEAR
        report.failed_calls += verdict is None
        if must_rest:
            report.stopped_because = problem
            break
    return report


def _claim(
    project: Project, number: int, claim: str, *, is_measuring: bool
) -> tuple[ModelChoice, str, Run] | None:
    """None if the run no longer needs a call."""
    with project.write() as session:
        row, choice = _chosen(session, project)
        if row.calls_today >= (budget := row.settings.calls_a_day):
            raise _StoppedError(f"Today's budget of {count(budget, 'call')} is spent.")
        if not is_measuring:
            _require_counting(session, project, row)
        found = runs.by_numbers(session, project.id, [number])
        if not found or (found[0].given_score is not None) != is_measuring:
            return None
        lease = now() + timedelta(seconds=choice.timeout) + _REST
        entry = session.get(JudgementRow, number)
        if entry and (entry.verdict or (entry.claim and entry.due_at > now())):
            return None
        entry = entry or JudgementRow(run_id=number, project_id=project.id, due_at=lease)
        entry.claim, entry.due_at, entry.tries = claim, lease, entry.tries + 1
        save(session, entry)
        row.calls, row.day = row.calls_today + 1, now().date()
        return choice, row.settings.rubric, found[0]


def _ask(choice: ModelChoice, rubric: str, run: Run) -> tuple[Verdict | None, str]:
    """With no retries, since the budget counts calls. A server's own words may quote the run."""
    once = choice.model_copy(update={"retries": 0})
    try:
        return ask(OpenAIChat(once, keys.find(Role.JUDGE, choice.url)[0]), rubric, run), ""
    except NoAnswerError as error:
        return None, f"{_NO_VERDICT} {error}"
    except BadReplyError:
        return None, f"{_NO_VERDICT} It answered with an error, or in the wrong form."
    except ModelError as error:
        before, has_status, _ = str(error).partition(" answered with error 404")
        return None, f"{before} answered 404. Check its name." if has_status else str(error)


def _record(
    project: Project, number: int, claim: str, verdict: Verdict | None, problem: str
) -> bool:
    """Whether to make no more calls for now. One run may fail by itself, as by being too long."""
    with project.write() as session:
        entry = session.get(JudgementRow, number)
        if entry is None or entry.claim != claim:  # the run, the rubric or the model has changed
            return False
        entry.verdict, entry.claim = verdict, None
        entry.due_at = now() + _REST * 2 ** min(entry.tries, _MOST_DOUBLINGS)
        row = judgements.judge(session, project.id)
        row.failures = row.failures + 1 if problem else 0
        is_down = bool(problem) and not problem.startswith(_NO_VERDICT)
        must_rest = row.failures >= _FAILURES_IN_A_ROW or is_down
        row.problem, row.rests_until = (problem, now() + _REST) if must_rest else ("", None)
        _label(session, project, number)
        return must_rest


def _label(session: Session, project: Project, *numbers: int) -> None:
    if judgements.judge(session, project.id).counts:
        outcomes.label(session, project, judgements.unused_scores(session, project.id, *numbers))


def _chosen(session: Session, project: Project) -> tuple[JudgeRow, ModelChoice]:
    row = judgements.judge(session, project.id)
    if not (choice := projects.get(session, project.id).settings.models.get(Role.JUDGE)):
        raise _StoppedError("This project has no judge model. Choose one in Settings.")
    if not row.settings.rubric:
        raise _StoppedError("The judge has no rubric. Write down what counts as success.")
    return row, choice


def _require_counting(session: Session, project: Project, row: JudgeRow) -> None:
    if not row.counts:
        raise _StoppedError("The judge's scores do not count yet. Measure it, then let them count.")
    if objection := judge.agreement(session, project).objection:
        raise _StoppedError(objection)


def _quiet_since(row: JudgeRow) -> datetime:
    return now() - timedelta(minutes=row.settings.wait_minutes)
