"""A webhook receiver on loopback. It answers with the statuses given; the last one repeats."""

import hashlib
import hmac
import json
import threading
from base64 import b64decode, b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()  # no answer until it closes
PATH = "/services/s3cr3t-path"


class Receiver(ThreadingHTTPServer):
    def __init__(self, *statuses, **headers):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.reply_headers = list(statuses) or [200], headers
        self.requests = []  # headers and body
        self.url = f"http://127.0.0.1:{self.server_port}{PATH}"
        self.closing = threading.Event()

    @property
    def messages(self):
        return [json.loads(body) for _, body in self.requests]

    @property
    def types(self):
        return [message["type"] for message in self.messages]

    @property
    def ids(self):
        return [headers["webhook-id"] for headers, _ in self.requests]

    def are_signed_with(self, secret):
        def holds(headers, body):
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            mac = hmac.new(b64decode(secret.split("_", 1)[1]), signed, hashlib.sha256).digest()
            return headers["webhook-signature"] == "v1," + b64encode(mac).decode()

        return bool(self.requests) and all(holds(*each) for each in self.requests)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_parts):
        pass

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        status = server.statuses.pop(0) if len(server.statuses) > 1 else server.statuses[0]
        server.requests.append((self.headers, body))
        if status is HANG:
            server.closing.wait()
            return
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in server.reply_headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()

    do_GET = do_POST  # noqa: N815
