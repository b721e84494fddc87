"""Forms for a project's own settings, and for how it advises."""

import streamlit as st

from cairn.guidance.settings import GuideSettings, Preplay, Scope
from cairn.models.choice import Role
from cairn.text import count
from cairn.ui.widgets import announce, unless_allowed
from cairn.workspace.graphs import live
from cairn.workspace.project import Project, configure
from cairn.workspace.team.rights import Right

_PLANS = {
    Preplay.OFF: "None",
    Preplay.SUGGESTED: "Suggested",
    Preplay.ENFORCED: "Enforced (did harm in published tests)",
}
_SCOPES = {
    Scope.LOCAL: "The next steps (recommended)",
    Scope.WHOLE: "The whole graph",
    Scope.NODES: "Its steps, with no transitions",
    Scope.NOTHING: "Nothing",
}


def _save(project: Project, **changes: object) -> None:
    configure(project, project.settings().model_copy(update=changes))
    announce("Saved.")
    st.rerun()


def project_form(project: Project) -> None:
    settings = project.settings()
    with st.form(f"project-{project.id}", border=False, width=640):
        mark = st.number_input(
            "Lowest score that counts as success",
            min(0.01, settings.success_mark),
            1.0,
            settings.success_mark,
            0.05,
        )
        st.caption("Scores run from 0 to 1. Lower this if a partly solved task is good enough.")
        auto_approve = st.toggle("Approve passed rounds automatically", settings.auto_approve)
        st.caption("Only what the gate has passed goes live unreviewed. You can always roll back.")
        second = st.toggle("The approver must not be the author", settings.second_person)
        st.caption("It holds for a project's first graph too. It needs sign-in to mean much.")
        if st.form_submit_button(
            "Save", type="primary", **unless_allowed(project, Right.ADMINISTER)
        ):
            _save(project, success_mark=mark, auto_approve=auto_approve, second_person=second)


def guidance_form(project: Project) -> None:
    settings, version = project.settings(), live.version(project)
    old = settings.guide
    risky = sum(node.high_risk for node in version.graph.nodes) if version else 0
    with st.form(f"guidance-{project.id}", border=False, width=900):
        left, right = st.columns(2, gap="large")
        with left:
            use_model = st.toggle("Let the guidance model word the advice", old.use_model)
            st.caption(
                "Recommended with a capable model: it did best in published tests. It costs a "
                "call at each step, and if that fails the template serves."
                if Role.GUIDANCE in settings.models
                else "No guidance model is set under Models, so the template serves."
            )
            approved_only = st.toggle("Approved-only boundary", old.approved_only)
            st.caption(
                "`run.check(tool)` refuses a high-risk step unless the graph offers it and its "
                f"prerequisites are done. The live graph has {count(risky, 'high-risk node')}."
            )
            reliability = st.toggle("Rank steps by what training runs did", old.reliability)
            recall = st.slider("Similar past runs to show", 0, 10, old.recall)
        with right:
            scope = st.selectbox(
                "Show of the graph", _SCOPES, list(_SCOPES).index(old.scope), _SCOPES.__getitem__
            )
            preplay = st.selectbox(
                "Plan for the task", _PLANS, list(_PLANS).index(old.preplay), _PLANS.__getitem__
            )
            budget = st.number_input("Most characters of advice", 100, 100_000, old.budget, 100)
        if st.form_submit_button(
            "Save", type="primary", **unless_allowed(project, Right.ADMINISTER)
        ):
            guide = GuideSettings(
                scope=scope,
                use_model=use_model,
                preplay=preplay,
                reliability=reliability,
                recall=recall,
                approved_only=approved_only,
                budget=budget,
            )
            _save(project, guide=guide)
