import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cairn.agents import catalog
from cairn.agents.catalog import SolverKind
from cairn.agents.runner import MemoryLedger, Runner
from cairn.errors import CairnError
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from tests.agents.doubles import jobs, runner, tasks
from tests.builders import graph

ADVISED = LoadedVersion(Advisor(graph("start>a>b>end")))


def test_runs_overlap_and_come_back_in_the_order_asked_for():
    together = threading.Barrier(4, timeout=10)

    def agent(task, guide):
        together.wait()
        return int(task.id[-1]) / 10

    scores = [attempt.score for attempt in runner(agent, concurrency=4).play(jobs(tasks(8)))]
    assert scores == [n / 10 for n in range(8)]


def test_a_saved_attempt_is_not_run_again_and_an_early_stop_saves_what_was_under_way():
    calls, ledger = [], MemoryLedger()
    counted = runner(lambda task, guide: calls.append(task.id) or 1, ledger=ledger, concurrency=3)
    with closing(counted.play(jobs(tasks(30)))) as attempts:
        next(attempts)
    assert len(calls) == len(ledger.attempts) <= 6
    list(counted.play(jobs(tasks(30))))
    assert sorted(calls) == sorted(task.id for task in tasks(30))


def test_hanging_raising_and_bad_scores_are_reported_as_missing():
    release = threading.Event()
    ways = [release.wait, lambda: 1 / 0, lambda: 7, lambda: None, lambda: exit(3), lambda: True]
    played = runner(lambda task, guide: ways[int(task.id[-1])](), timeout=1).play(jobs(tasks(6)))
    attempts = list(played)
    release.set()
    assert [attempt.score for attempt in attempts] == [None] * 5 + [1]
    for attempt, said in zip(
        attempts,
        ["Timed out after 1 s", "ZeroDivision", "score", "score", "SystemExit"],
        strict=False,
    ):
        assert said in attempt.error


def test_an_agent_that_always_fails_stops_the_work():
    with pytest.raises(CairnError, match=r"10 times in a row.*ZeroDivision"):
        list(runner(lambda task, guide: 1 / 0).play(jobs(tasks(100))))


@pytest.mark.parametrize("finishes", [True, False])
def test_a_functions_steps_are_kept_whether_or_not_it_finishes_its_run(finishes):
    async def agent(task, guide):
        run = guide.start("in its own words")
        run.record(run.advise().next[0].tool)
        return run.finish(0.5) if finishes else {"score": 0.5, "tokens": 9}

    (attempt,) = runner(agent).play(jobs(tasks(1), ADVISED))
    assert (attempt.score, attempt.tokens) == (0.5, 0 if finishes else 9)
    assert (attempt.run.task_key, attempt.run.steps[0].tool) == (tasks(1)[0].key, "a")


def test_an_http_agent_is_asked_step_by_step(monkeypatch):
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            tool = asked["advice"]["next"][0]
            reply = {"steps": [{"tool": tool}], "model_calls": 1} if tool else {"score": 1}
            self.send_response(200 if self.headers["Authorization"] == "Bearer t" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("CAIRN_AGENTS", f"mine=http://127.0.0.1:{server.server_port}/run?a=b")

        def attempt():
            agent = catalog.build("mine", SolverKind.SIMULATED, None, 10)
            return next(Runner(agent).play(jobs(tasks(1), ADVISED)))

        refused = attempt()
        monkeypatch.setenv("CAIRN_AGENT_TOKEN", "t")
        served = attempt()
        server.shutdown()
    assert (refused.score, "401" in refused.error) == (None, True)
    assert ([s.tool for s in served.run.steps], served.score, served.model_calls) == (
        ["a", "b"],
        1,
        2,
    )


def test_code_is_loaded_only_if_the_server_names_it(monkeypatch):
    with pytest.raises(CairnError, match="no agent or environment"):
        catalog.build("tests.agents.doubles:first_advised", SolverKind.SIMULATED, None, 1)
    monkeypatch.setenv("CAIRN_AGENTS", "mine=no_such_module:run")
    with pytest.raises(CairnError, match="cannot be loaded"):
        catalog.build("mine", SolverKind.SIMULATED, None, 1)
    monkeypatch.setenv("CAIRN_ENVIRONMENTS", "desk=cairn.agents.sandboxes.refund_desk:RefundDesk")
    assert catalog.build("desk", SolverKind.SIMULATED, None, 1).most_steps == 16
