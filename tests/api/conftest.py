import socket
import threading
import time

import httpx2
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount

from cairn.api.app import create_api, serving
from cairn.api.guard import Guard
from cairn.workspace.review import proposing
from tests.builders import graph


class Server:
    """The API on a real port, which it keeps while it is stopped and started again."""

    def __init__(self, user_context):
        self.user_context = user_context
        self.port = 0
        self.has_sign_in = False
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        api = create_api(lambda: self.user_context, lambda: self.has_sign_in)
        app = Starlette(
            routes=[Mount("/api", api)],
            lifespan=lambda _app: serving(api),
            middleware=[Middleware(Guard)],
        )
        listening = socket.socket(proto=socket.IPPROTO_TCP)
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind(("127.0.0.1", self.port))
        self.port = listening.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listening],))
        self._thread.start()
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.005)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def shop(user_context):
    project = user_context.create("shop")
    proposing.propose(project, graph("start>find_user>get_order>refund>end"), "First")
    return project


@pytest.fixture
def server(user_context, shop):
    running = Server(user_context)
    yield running
    running.stop()


@pytest.fixture
def api(server):
    with httpx2.Client(base_url=f"{server.url}/api/projects/shop", timeout=60) as client:
        yield client
