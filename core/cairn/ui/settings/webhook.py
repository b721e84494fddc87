"""Sets and tests the project's webhook."""

import streamlit as st

from cairn.records.webhooks import WebhookState
from cairn.text import count
from cairn.ui.widgets import announce, clear_box, fresh_key, literal, local_time, refusals
from cairn.workspace.monitoring import webhook
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right, who_may


def show_webhook(project: Project) -> None:
    with st.container(width=760):
        st.write(
            "Tells Slack, or any receiver, of alerts, verdicts and proposals that wait. "
            "A message holds the project's name and numbers, and no text of any run."
        )
        if not project.may(Right.ADMINISTER):
            st.info(who_may(Right.ADMINISTER))
            return
        state = webhook.state(project)
        _address_form(project, is_set=state is not None)
        if state:
            _receiver(project, state)


def _address_form(project: Project, *, is_set: bool) -> None:
    with st.form(f"webhook-{project.id}", border=False):
        url = st.text_input(
            "New address" if is_set else "Address",
            type="password",
            key=fresh_key("webhook-url"),
            autocomplete="off",
            placeholder="In Slack, the URL of an incoming webhook",
        )
        # A second click finds the box empty.
        if st.form_submit_button("Save", type="primary") and (url or not is_set):
            with refusals():
                webhook.set_url(project, url)
                clear_box("webhook-url")
                announce("Saved. Send a test to check it.")
                st.rerun()


def _receiver(project: Project, state: WebhookState) -> None:
    with st.container(border=True):
        waiting = f" Still to send: {count(state.waiting, 'message')}." * bool(state.waiting)
        st.text(f"Messages go to {state.host}.{waiting}")
        if last := state.last_delivery:
            words = literal(f"Last message, {local_time(last.tried_at)}: {last}")
            (st.error if last.problem else st.success)(words)
        if state.is_gone:
            st.warning("The receiver has asked for no more messages. Save an address to go on.")
        with st.container(horizontal=True):
            if st.button("Send a test"):
                with refusals(), st.spinner("Sending"):
                    announce(str(webhook.send_test(project)))
                    st.rerun()
            with st.popover("Remove"):
                st.write("The address, the secret and any unsent messages are dropped.")
                st.button("Remove the webhook", on_click=webhook.remove, args=(project,))
        if st.toggle("Show the signing secret", key=f"webhook-secret-{project.id}"):
            st.code(webhook.secret(project), language=None)
            st.caption("Any Standard Webhooks library checks messages with it. Slack needs none.")
