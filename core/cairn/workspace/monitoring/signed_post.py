"""Posts a message as Standard Webhooks 1.0 lays down. No error or log line repeats the address."""

import hmac
import secrets
import ssl
import time
import urllib.request
from base64 import b64decode, b64encode
from dataclasses import dataclass
from http.client import HTTPException
from urllib.error import HTTPError

TIMEOUT_SECONDS = 15
_PREFIX = "whsec_"


@dataclass(frozen=True)
class Answer:
    problem: str = ""  # empty if it was delivered
    is_gone: bool = False
    retry_after: int = 0  # seconds


def new_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, key: str, timestamp: str, body: str) -> str:
    signed = f"{key}.{timestamp}.{body}".encode()
    mac = hmac.digest(b64decode(secret.removeprefix(_PREFIX)), signed, "sha256")
    return f"v1,{b64encode(mac).decode()}"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_parts: object, **_named: object) -> None:
        return None


def post(url: str, secret: str, key: str, body: str) -> Answer:
    """With urllib, since httpx2 logs the address of every request."""
    timestamp = str(int(time.time()))
    headers = {
        "content-type": "application/json",
        "user-agent": "Cairn",
        "webhook-id": key,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(secret, key, timestamp, body),
    }
    request = urllib.request.Request(url, body.encode(), headers)
    try:
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS):
            return Answer()
    except HTTPError as reply:
        with reply:
            wait = reply.headers.get("retry-after", "")[:6]
        moved = " Redirects are not followed: give the final address." * (reply.code // 100 == 3)
        problem = f"The receiver answered {reply.code}.{moved}"
        return Answer(problem, reply.code == 410, int(wait) if wait.isdecimal() else 0)
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            return Answer(f"The receiver did not answer in {TIMEOUT_SECONDS:g} seconds.")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Answer("The receiver's certificate is not trusted.")
        return Answer("The receiver cannot be reached.")
