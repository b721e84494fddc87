"""Home's real outcomes and alerts."""

from collections.abc import Iterable, Sequence

import streamlit as st

from cairn.records.alerts import Alert, AlertKind, VersionOutcomes
from cairn.runs.rates import Rate
from cairn.text import count
from cairn.ui.session import link
from cairn.ui.widgets import announce, heading, refusals, unless_allowed
from cairn.workspace.graphs import versions
from cairn.workspace.monitoring import alerts, status
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

# Its name, value, interval, the value in words and what it rests on. No part is users' text.
Bar = tuple[str, float, tuple[float, float], str, str]
_WHERE_TO_LOOK = {
    AlertKind.SUCCESS: ("runs", "See where runs fail", "Where runs fail"),
    AlertKind.FAILED_CALLS: ("runs", "See where runs fail", "Where runs fail"),
    AlertKind.ADVICE: ("settings", "Check the connection", "Connect"),
}


def interval_bars(bars: Iterable[Bar]) -> None:
    rows = "".join(
        f'<span>{name}</span><span class="cairn-range" title="{low:.1%} to {high:.1%}">'
        f'<i style="left:{low:.1%};right:{1 - high:.1%}"></i><b style="left:{value:.1%}"></b>'
        f"</span><span><b>{words}</b> <small>{basis}</small></span>"
        for name, value, (low, high), words, basis in bars
    )
    st.html(f'<div class="cairn-trend">{rows}</div>')


def show_outcomes(rows: Sequence[VersionOutcomes], live_number: int | None) -> None:
    with st.container(border=True, gap="xxsmall"):
        heading("Success in real runs", 2)
        interval_bars(rate_bar(row.name, row.success) for row in rows)
        notes = [f"With 95% intervals. {status.OBSERVED}"]
        if live_number and not rows[-1].is_live:
            notes.append(f"Version {live_number} has no outcome yet.")
        if labelled := sum(row.model_labelled for row in rows):
            notes.append(f"Model-labelled: {count(labelled, 'outcome')}.")
        st.caption(
            " ".join(notes),
            help="Runs with no version were imported, or got no advice. "
            "An evolution's own runs are left out.",
        )


def rate_bar(name: str, rate: Rate) -> Bar:
    low, high = rate.interval()
    basis = f"({low * 100:.0f}\N{EN DASH}{high * 100:.0f}) of {rate.of:,}"
    return name, rate.share, (low, high), f"{rate.share:.0%}", basis


def show_alert(project: Project, alert: Alert) -> None:
    st.error(f"**{alert.kind.heading}.** {alert.sentence}", icon=":material/warning:")
    allowed = unless_allowed(project, Right.DECIDE)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if number := alert.roll_back_to:
            with st.popover(f"Roll back to version {number}", type="primary", **allowed):
                _roll_back(project, alert, number)
        else:
            page, words, view = _WHERE_TO_LOOK[alert.kind]
            link(page, project, words, ":material/arrow_forward:", view=view)
        with st.popover("Dismiss", key=f"dismiss-{alert.kind}", **allowed):
            st.write("Earlier runs will no longer count towards this alert.")
            if st.button("Take this as normal", key=f"normal-{alert.kind}", **allowed):
                alerts.dismiss(project, alert.kind)
                st.rerun()


def _roll_back(project: Project, alert: Alert, number: int) -> None:
    key = f"roll-back-{project.id}-{alert.kind}-{alert.version}-{number}"
    # The default is fixed, or each new run would replace what the person has typed.
    with st.form(key, border=False, width=380):
        st.write(f"Agents get version {number} from their next run on.")
        why = f"{alert.kind.heading} with version {alert.version}"
        reason = st.text_input("Reason, for the history", why, key=f"{key}-reason")
        if st.form_submit_button("Roll back", **unless_allowed(project, Right.DECIDE)):
            with refusals():
                versions.roll_back(project, number, reason)
                announce(f"Version {number} is live.")
                st.rerun()
