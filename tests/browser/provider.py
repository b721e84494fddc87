"""An OpenID provider on loopback, at which anyone is whoever they say."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

_FORM = """<form method="post"><input name="email" aria-label="Email">
<label><input type="checkbox" name="verified" checked>Verified</label>
<button>Authorize</button><button name="cancel" value="yes">Cancel</button></form>"""


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, auto_kid=True)
        self.claims = {}  # by authorization code

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_parts):
        pass

    def do_GET(self):
        url = self.server.url
        documents = {
            "/.well-known/openid-configuration": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "jwks_uri": f"{url}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
            },
            "/keys": KeySet([self.server.key]).as_dict(private=False),
        }
        self._send(documents.get(self.path, _FORM))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            header = {"alg": "RS256", "kid": self.server.key.kid}
            signed = jwt.encode(header, self.server.claims.pop(form["code"]), self.server.key)
            return self._send({"access_token": "any", "token_type": "Bearer", "id_token": signed})
        asked, code = dict(parse_qsl(urlsplit(self.path).query)), secrets.token_hex()
        answer = {"error": "access_denied"} if "cancel" in form else {"code": code}
        back = f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"
        self.server.claims[code] = {
            "iss": self.server.url,
            "aud": asked["client_id"],
            "nonce": asked["nonce"],
            "iat": int(time.time()),
            "exp": int(time.time()) + 600,
            "sub": code,
            "email": form.get("email"),
            "email_verified": "verified" in form,
        }
        return self._send("", 303, Location=back)

    def _send(self, content, status=200, **headers):
        is_page = isinstance(content, str)
        self.send_response(status)
        kind = "text/html" if is_page else "application/json"
        for name, value in (headers | {"Content-Type": kind}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if is_page else json.dumps(content)).encode())
