"""Chooses and tests a model for each role."""

import streamlit as st
from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.models import keys
from cairn.models.choice import Embedding, ModelChoice, Role, Structure
from cairn.models.embedders import chosen_embedder
from cairn.text import count
from cairn.ui.sign_in import has_sign_in
from cairn.ui.widgets import announce, literal, refusals, unless_allowed
from cairn.workspace.graphs import live
from cairn.workspace.project import Project, configure
from cairn.workspace.team import models
from cairn.workspace.team.rights import Right

_PURPOSES = {
    Role.GUIDANCE: "Words the advice and makes plans, if that is turned on under Guidance.",
    Role.REFINER: "Proposes edits from runs. Without it, the statistical refiner does.",
    Role.SOLVER: "Plays the agent when versions are tried on tasks.",
    Role.JUDGE: "Scores runs that have no outcome, by the rubric under Judge.",
    Role.EMBEDDER: "Tells which tasks are alike, for reliability and recall.",
}
_STRUCTURES = {
    Structure.JSON_SCHEMA: "JSON schema",
    Structure.TOOL: "A forced tool call",
    Structure.OBJECT_WITH_SCHEMA: "JSON mode with a schema",
    Structure.JSON_OBJECT: "JSON mode",
    Structure.PROMPT: "The prompt alone",
}
_EMBEDDINGS = {
    Embedding.HASHED: "Built in: needs nothing, and knows no synonyms",
    Embedding.LOCAL: "MiniLM on this machine: needs the embeddings extra and one download",
    Embedding.SERVER: "The model set below",
}


def show_models(project: Project) -> None:
    settings = project.settings()
    captions = dict.fromkeys(settings.unconfirmed_models, "Imported, not yet in use")
    captions |= {role: literal(choice.name) for role, choice in settings.models.items()}
    asked = next((each for each in Role if each == st.query_params.get("role")), None)
    roles, form = st.columns([1, 3])
    role = roles.radio(
        "Cairn works with no model. Each role can have its own.",
        _PURPOSES,
        format_func=str.capitalize,
        captions=[captions.get(each, "No model") for each in _PURPOSES],
        index=[*_PURPOSES].index(asked) if asked in _PURPOSES else 0,
        key="model-role",
    )
    with form, st.container(width=760):
        st.write(_PURPOSES[role])
        if role is Role.EMBEDDER:
            _embedding_form(project)
        model_form(project, role)


def model_form(project: Project, role: Role) -> None:
    settings = project.settings()
    stored = settings.models.get(role) or settings.unconfirmed_models.get(role)
    is_held = stored is not None and role not in settings.models
    if is_held:
        st.warning(
            "This server came in a file, and is not called. Save or test it only if you trust it "
            "with your key and your customers' text.",
            icon=":material/warning:",
        )
    old, chats = stored or models.blank(role), role not in (Role.UPSTREAM, Role.EMBEDDER)
    name, typed = f"model-{project.id}-{role}", st.session_state.get("keys-typed", 0)
    new: dict[str, object] = {}
    with st.form(name, border=False):
        with st.container(horizontal=True):
            new["url"] = st.text_input("Base URL", old.url, key=f"{name}-url")
            if role is not Role.UPSTREAM:
                new["name"] = st.text_input("Model name", old.name, key=f"{name}-name").strip()
            new["timeout"] = st.number_input(
                "Time-out, seconds",
                min(1.0, old.timeout),
                3600.0,
                old.timeout,
                10.0,
                "%g",
                width=150,
            )
        if chats:
            with st.container(horizontal=True):
                new["retries"] = st.number_input("Retries", 0, 10, old.retries)
                new["temperature"] = st.number_input(
                    "Temperature", 0.0, 2.0, old.temperature, 0.1, placeholder="The server's own"
                )
                new["structure"] = st.selectbox(
                    "Asks for JSON by",
                    _STRUCTURES,
                    list(_STRUCTURES).index(old.structure),
                    _STRUCTURES.__getitem__,
                    help="“Test connection” finds one that works.",
                )
        key = ""
        if role is not Role.UPSTREAM and not has_sign_in():  # so, on loopback
            key = st.text_input("Key", type="password", key=f"key-{typed}", autocomplete="off")
        if not is_held:
            st.caption(_key_note(role, old))
        with st.container(horizontal=True):
            allowed = unless_allowed(project, Right.ADMINISTER)
            saving = st.form_submit_button("Save", type="primary", **allowed)
            testing = st.form_submit_button("Test connection", **allowed)
            removing = st.form_submit_button("Remove", disabled=not stored)
            if keys.find(role, old.url)[1] == "typed" and st.form_submit_button("Forget the key"):
                keys.hold(old.url, "")
                st.rerun()
    if removing:
        models.choose(project, role, None)
        st.rerun()
    if saving or testing:
        with refusals():
            _submit(project, role, dict(old) | new, key, testing)
    if report := st.session_state.pop("model-report", None):
        st.success(literal(report), icon=":material/check:")


def _submit(project: Project, role: Role, fields: dict[str, object], key: str, test: bool) -> None:
    try:
        choice = ModelChoice.model_validate(fields)
    except ValidationError as error:
        raise CairnError(f"Nothing was saved: {explain_invalid(error)}.") from error
    if key:
        keys.hold(choice.url, key)
    report = ""
    if test:
        with st.spinner("Testing…"):
            choice, report = models.try_out(project, role, choice)
    models.choose(project, role, choice)
    typed = st.session_state.get("keys-typed", 0)  # a new field, so the page keeps no key
    st.session_state.update({"keys-typed": typed + 1, "model-report": f"{report} Saved.".strip()})
    st.rerun()


def _key_note(role: Role, choice: ModelChoice) -> str:
    source = keys.find(role, choice.url)[1]
    if source == "typed":
        return "Using a typed key. It is held in memory until Cairn stops."
    if source:
        return f"Using the key in `{source}`."
    if role is Role.UPSTREAM:
        return "Each agent's own key is passed on, unless `CAIRN_UPSTREAM_KEY` is set."
    typing = "" if has_sign_in() else " A typed key is held in memory only."
    return f"No key is set. Cairn reads `CAIRN_MODEL_KEY`.{typing}"


def _embedding_form(project: Project) -> None:
    settings = project.settings()
    with st.form(f"embedding-{project.id}"):
        kind = st.radio(
            "Embedder",
            _EMBEDDINGS,
            list(_EMBEDDINGS).index(settings.embedding),
            _EMBEDDINGS.__getitem__,
        )
        if st.form_submit_button("Use this embedder", **unless_allowed(project, Right.ADMINISTER)):
            with refusals(), st.spinner("Refitting the ranking…"):
                server = settings.models.get(Role.EMBEDDER)
                if kind is Embedding.SERVER and not server:
                    raise CairnError("Save a model below first.")
                chosen_embedder(kind, server).embed(["A short test."])
                configure(project, settings.model_copy(update={"embedding": kind}))
                fitted_on = live.refresh(project) if live.version(project) else 0
                announce(f"Saved, and refitted on {count(fitted_on, 'training run')}.")
                st.rerun()
