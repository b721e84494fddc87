"""Sign-in through OpenID Connect. It is on when Streamlit's secrets have an `[auth]` section."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache

import streamlit as st
from streamlit.auth_util import validate_auth_credentials
from streamlit.errors import StreamlitAuthError

from cairn.environment import environment
from cairn.errors import CairnError
from cairn.values import digest
from cairn.workspace.team import members
from cairn.workspace.workspace import process_context

LOOPBACK = ("127.0.0.1", "localhost", "::1")
FAILURE = "sign_in_failed"  # in the address of the page that a failed sign-in ends on
_SHORTEST_SECRET = 32
_VERIFIED = ("email_verified", "xms_edov")  # Microsoft Entra sends only the second
Claims = Mapping[str, object]


class Failure(StrEnum):
    DENIED = "denied"
    UNREACHABLE = "unreachable"
    OTHER = "other"


_EXPLANATIONS: dict[str, str] = {
    Failure.DENIED: "You are not signed in: it was cancelled, or your provider does not let this "
    "account use Cairn. Try again, or ask an admin.",
    Failure.UNREACHABLE: "You are not signed in: Cairn cannot reach your provider. Try again, or "
    "ask an admin to look in the server's log.",
    Failure.OTHER: "You are not signed in: the attempt expired, or your provider did not accept "
    "it. Try again, or ask an admin to look in the server's log.",
}


@cache
def has_sign_in() -> bool:
    """Settled once, so that losing the file cannot open a running server to all."""
    return bool(st.secrets.load_if_toml_exists() and "auth" in st.secrets)


def require_safe(address: str | None) -> None:
    """Refuses to start a server that anyone could use, or nobody."""
    if not has_sign_in():
        if address not in LOOPBACK:
            raise CairnError(
                f"No sign-in is set up, so Cairn listens on loopback only, not on "
                f"{address or 'every address'}. See docs/deployment.md."
            )
        return
    try:
        validate_auth_credentials("default")
    except StreamlitAuthError as error:
        raise CairnError(" ".join(str(error).split())) from error
    if len(str(st.secrets.auth.cookie_secret)) < _SHORTEST_SECRET:
        raise CairnError(f"Give [auth] a random cookie_secret, {_SHORTEST_SECRET} or more long.")
    if not environment().admin_addresses:
        raise CairnError("Sign-in needs a first admin. Put their email address in CAIRN_ADMINS.")


def fingerprint(claims: Claims) -> str:
    """Tells one sign-in from every other, since each has a nonce of its own."""
    return digest([str(claims.get(name)) for name in ("iss", "sub", "iat", "nonce")])


def is_signed_in(claims: Claims) -> bool:
    """Streamlit's cookie, and every open tab, would outlast a sign-out."""
    if not claims.get("is_logged_in"):
        return False
    return not members.has_signed_out(process_context(), fingerprint(claims))


def verified_address(claims: Claims) -> str | None:
    """At some providers a person can type anyone's address into their profile."""
    marks = {str(claims[name]).lower() for name in _VERIFIED if claims.get(name) is not None}
    is_verified = marks <= {"true", "1"} if marks else environment().assume_verified
    return str(claims["email"]) if is_verified and claims.get("email") else None


def address() -> str | None:
    """Of whoever is signed in, if their provider vouches for it."""
    return verified_address(st.user) if is_signed_in(st.user) else None


def end(claims: Claims) -> None:
    if claims.get("is_logged_in"):
        members.sign_out(process_context(), fingerprint(claims))


def sign_out_button() -> None:
    def sign_out() -> None:
        end(st.user)
        st.logout()

    st.button("Sign out", on_click=sign_out)


def ask_to_sign_in() -> None:
    if is_signed_in(st.user):
        st.error("Your account has no verified email address, and Cairn knows people by that.")
        st.caption(
            "For the admin: the provider must send `email`, and `email_verified` or "
            "`xms_edov`. See docs/deployment.md."
        )
        sign_out_button()
        return
    if explanation := _EXPLANATIONS.get(st.query_params.get(FAILURE, "")):
        st.error(explanation, icon=":material/error:")
    st.button("Sign in", type="primary", icon=":material/login:", on_click=st.login)
