"""Rules against recorded runs: the runs that a rule warns of, and the steps at which it broke."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from cairn.analysis.breaches import Case, RuleRecord, breaches
from cairn.graph.model import Graph
from cairn.guidance.rule_checker import Breach
from cairn.runs.model import Run
from cairn.text import shorten
from cairn.ui import session
from cairn.ui.widgets import literal
from cairn.workspace.project import Project


def show_record(project: Project, record: RuleRecord, most: int = 5) -> None:
    for title, cases in (("Caught", record.caught), ("Bothered", record.bothered)):
        if one_a_run := list({case.run.number: case for case in reversed(cases)}.values())[::-1]:
            with st.container(gap=None):
                more = f" ({most} of {len(one_a_run):,} runs shown)" if one_a_run[most:] else ""
                st.caption(title + more)
                for case in one_a_run[:most]:
                    _case(project, case)


def _case(project: Project, case: Case) -> None:
    step = case.run.steps[case.at]
    ending = "the run failed" if case.is_bad else "nothing went wrong"
    what = shorten(step.result, 45) or "the call failed" if case.call_failed else ending
    icon = ":material/cancel:" if case.is_bad else ":material/check_circle:"
    label = literal(f"Run {case.run.number}, step {case.at + 1}: {what}")
    session.link("runs", project, label, icon, run=case.run.number, step=case.at + 1)


def breaches_by_step(graph: Graph | None, run: Run) -> dict[int, list[Breach]]:
    found = defaultdict(list)
    for breach in breaches(graph.rules, run) if graph else ():
        found[breach.at].append(breach)
    return found


def show_breaches(found: Sequence[Breach]) -> None:
    for breach in found:
        lead = "Never met" if breach.is_duty else "Broke a rule"
        st.warning(f"**{lead}.** {literal(breach.sentence)}", icon=":material/rule:")
