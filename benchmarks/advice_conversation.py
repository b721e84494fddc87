"""Replay: does advice follow what is said, know the user's steps, and go on while a fault is open?

Five folds by task. The pattern of still-broken results is for checking only.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from benchmarks.advice import FOLDS, fold_of
from benchmarks.tau2_logs import PATTERNS, log_files
from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.formats.runs.catalog import read_runs
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training

STILL_BROKEN = re.compile(
    r"cannot send|test failed|No Signal|no_service|✈️ Airplane|\((?:Very Poor|Poor|Fair|Good)\)"
)
Finding = tuple[str, bool]


def is_users_call(step: Step | None) -> bool:
    return bool(step and step.tool and step.actor == "user")


def with_everything_seen(advisor: Advisor, run: Run) -> Iterator[Finding]:
    """Before each call and at the end."""
    session, last = AdviceSession(advisor, run.task), None
    yield "Task is called unfamiliar", session.advise().unfamiliar
    for step in [*run.steps, None]:
        if step is None or step.tool:
            advice, taken = session.advise(), step.tool if step else None
            tools = [each.tool for each in advice.next]
            if last and STILL_BROKEN.search(last.result):
                yield "Finish is first after a still-broken result", tools[:1] == [None]
            if last and not last.ok:
                yield "Finish is first after an error", tools[:1] == [None]
            if run.score == 1:
                yield "Next tool, top-1", taken in tools[:1]
                yield "Next tool, top-3", taken in tools[:3]
                if last and last.ok and (then := advisor.followers(advice.node or "")):
                    yield "“Then:” has the next step", (taken or "finish") in then
            for each in advice.next if step and any(map(is_users_call, run.steps)) else ():
                if step and each.tool == taken:
                    yield "Whose step it is", each.actor == step.actor
            last = step
        if step:
            session.follow(step)


def with_users_calls_unseen(advisor: Advisor, run: Run) -> Iterator[Finding]:
    """As through the proxy, after each message in which the user reports a call."""
    session, unseen = AdviceSession(advisor, run.task), None
    for step in run.steps:
        if is_users_call(step):
            unseen = step
            continue
        session.follow(step)
        if unseen and step.actor == "user":
            advice = session.advise()
            yield "Calls unseen: the position is the user's last call", advice.node == unseen.tool
            if STILL_BROKEN.search(unseen.result):
                quits = [each.tool for each in advice.next[:1]] == [None]
                yield "Calls unseen: Finish is first after a still-broken result", quits
        unseen = None


def main() -> None:
    for domain in PATTERNS:
        runs = [r for file in log_files(domain) for r in read_runs(file) if isinstance(r, Run)]
        found: dict[str, list[bool]] = defaultdict(list)
        for fold in range(FOLDS):
            training = Training(
                r.model_copy(update={"split": Split.TRAIN}) for r in runs if fold_of(r) != fold
            )
            graph = induce(training)
            advisor = Advisor(graph, fit_snapshot(graph, training))
            for run in (run for run in runs if fold_of(run) == fold):
                for findings in (with_everything_seen, with_users_calls_unseen):
                    for name, holds in findings(advisor, run):
                        found[name].append(holds)
        for name, each in sorted(found.items()):
            print(f"| {domain} | {name} | {sum(each):,} of {len(each):,} | {fmean(each):.1%} |")


if __name__ == "__main__":
    main()
