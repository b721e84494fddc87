"""Where runs fail: what goes with failure, its runs, and a fix to propose."""

from collections.abc import Callable

import streamlit as st

from cairn.runs.hotspots import Hotspot, HotspotKind
from cairn.runs.rates import Rate
from cairn.text import count
from cairn.ui.home import learn_button
from cairn.ui.runs.links import path_links
from cairn.ui.session import go_to
from cairn.ui.widgets import announce, distinct, heading, literal, refusals
from cairn.values import digest
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.runs import run_analysis
from cairn.workspace.runs.run_analysis import Exploration

_MOST_SHOWN = 12
_KINDS = {
    HotspotKind.STEP: "Steps",
    HotspotKind.ERROR: "Errors",
    HotspotKind.TRANSITION: "Transitions",
    HotspotKind.PREREQUISITE: "Missing prerequisites",
    HotspotKind.CONTEXT: "Task types and models",
}


def show(seen: Exploration) -> None:
    success = Rate.among(stage_path.succeeded for stage_path in seen.stage_paths)
    if not success.of:
        st.info("None of these runs has an outcome yet. Give them some in the Outcomes tab.")
        return
    if not seen.hotspots:
        st.info(f"{success} succeeded, and nothing sets the failed runs apart.")
        return
    ranking, detail = st.columns([3, 2], gap="medium")
    with ranking:
        kinds = [kind for kind in _KINDS if any(spot.kind is kind for spot in seen.hotspots)]
        kind = st.pills("Kind", kinds, format_func=_KINDS.__getitem__, label_visibility="collapsed")
        spots = [spot for spot in seen.hotspots if kind in (None, spot.kind)][:_MOST_SHOWN]
        by_key = {digest([spot.kind, spot.subject]): spot for spot in spots}
        titles = distinct({key: seen.title(spot) for key, spot in by_key.items()})
        chosen = st.radio(
            f"{Rate(success.of - success.hits, success.of)} failed. Most clearly linked to it:",
            list(by_key),
            format_func=lambda key: literal(titles[key]),
            captions=[_figures(spot) for spot in spots],
        )
    with detail, st.container(border=True):
        _detail(seen, by_key[chosen], chosen)


def _figures(spot: Hotspot) -> str:
    low, high = spot.interval
    return (
        f"{spot.failed} failed, against {spot.otherwise}. "
        f"95% interval {low * 100:+.0f} to {high * 100:+.0f} points"
        f"{'' if spot.is_clear else ': could be chance'}"
    )


def _detail(seen: Exploration, spot: Hotspot, key: str) -> None:
    heading(seen.title(spot))
    st.caption(
        f"{seen.evidence(spot)} A link in recorded runs is not yet a cause: "
        "hard tasks may need this step, and among many comparisons some stand out by chance."
    )
    path_links(seen.project, sorted(spot.stage_paths, key=lambda c: bool(c.succeeded)), key)
    if spot.kind is HotspotKind.CONTEXT:
        return
    if seen.version is None:
        st.write("A fix is a change to the graph, and this project has none yet.")
        learn_button(seen.project)
        return
    is_rule = spot.kind is HotspotKind.PREREQUISITE
    warning = st.text_area(
        "The rule's pitfall" if is_rule else "A pitfall to tell the agent here",
        _suggestion(seen, spot),
        key=f"warning-{key}-{seen.scope.held_out}",
        height=70,
    )
    propose_button(
        seen, "Propose a fix", key, lambda: run_analysis.propose_fix(seen, spot, warning)
    )


def _suggestion(seen: Exploration, spot: Hotspot) -> str:
    first, second = seen.stage_mapper.ends([*spot.subject, ""])
    what = {
        HotspotKind.PREREQUISITE: f"tried “{first}” before “{second}”",
        HotspotKind.STEP: f"did “{first}”",
        HotspotKind.ERROR: f"met an error at “{first}”",
        HotspotKind.TRANSITION: f"went from “{first}” straight to “{second}”",
    }[spot.kind]
    return f"Take care: {spot.failed.hits} of {count(spot.failed.of, 'run')} that {what} failed."


def propose_button(seen: Exploration, label: str, key: str, act: Callable[[], Submitted]) -> None:
    barred = seen.scope.held_out
    why = "Leave out the held-out runs first: they must not inspire edits." if barred else None
    if st.button(label, key=f"propose-{key}", disabled=barred, help=why, icon=":material/rule:"):
        with refusals(), st.spinner("Proposing"):
            submitted = act()
            if submitted.proposal_id:
                announce(str(submitted))
                go_to("review", seen.project, proposal=submitted.proposal_id)
            announce(str(submitted) if submitted.is_new else "The live graph already has this.")
            st.rerun()
