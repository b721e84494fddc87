import inspect
import shutil
from statistics import fmean

import pytest

from cairn.agents import simulated
from cairn.agents.agent import Task
from cairn.agents.environment import SolverAgent
from cairn.agents.model_solver import ModelSolver
from cairn.agents.runner import Runner
from cairn.agents.sandboxes import refund_desk, treasury
from cairn.agents.sandboxes.refund_desk import RefundDesk
from cairn.agents.sandboxes.treasury import Treasury
from cairn.agents.simulated import SimulatedSolver
from cairn.agents.textworld import TextWorld
from cairn.formats.graphs.catalog import read_graph
from cairn.formats.tasks import read_tasks
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.settings import Arm
from cairn.paths import app_folder
from cairn.workspace.examples import file_of
from tests.agents.doubles import jobs
from tests.builders import graph
from tests.model_server import CutOff, Fault, ModelServer, Said, call

REFUND = Task(text="Refund me. My email: a@example.com", data={"case": "refund"})
YEARS = Task(text="Keep going.", data={"months": 132})


def shipped(name, file_name):
    return LoadedVersion(Advisor(read_graph(file_of(name, file_name)).graph))


def worked(tools):
    play, facts = RefundDesk().begin(REFUND, 0), {"email": "a@example.com"}
    for tool in tools.split():
        while "timed out" in (result := play.call(tool, facts)[0]):
            pass
        facts.update([result.split(": ")] if "_id: " in result else [])
    return play.close()


@pytest.mark.parametrize(
    ("tools", "score"),
    [
        ("find_customer verify_identity get_order check_policy issue_refund notify_customer", 1),
        ("find_customer get_order check_policy issue_refund verify_identity notify_customer", 0),
        ("find_customer verify_identity get_order issue_refund check_policy notify_customer", 0),
        ("find_customer verify_identity get_order check_policy notify_customer issue_refund", 0),
        ("find_customer verify_identity check_policy issue_refund notify_customer", 0),
    ],
)
def test_a_refund_counts_only_in_the_right_order(tools, score):
    assert worked(tools) == score


@pytest.mark.parametrize("seed", range(5))
def test_the_company_survives_only_by_asking_while_things_look_fine(seed):
    def lasts(asks_at):
        company, books = Treasury().begin(YEARS, seed), ""
        while company.tools:
            forecast, _ = company.call("forecast_cash", {})
            if any(sign in books + forecast for sign in asks_at):
                company.call("request_capital", {})
            books, _ = company.call("close_month", {})
        return company.close()

    assert lasts(["thin"]) == 1
    assert lasts(["Sales fall", "reserve is low"]) < 0.5


def test_the_simulated_agent_does_worse_with_the_flawed_graph_than_with_none():
    tasks = [t for t in read_tasks(file_of("refund-desk", "tasks.csv")) if t.split == "train"][:100]
    runner = Runner(SolverAgent(RefundDesk(), SimulatedSolver()))
    sound, flawed = (shipped("refund-desk", f"{name}.json") for name in ("sound", "flawed"))
    scores = [
        fmean(attempt.score for attempt in Runner(runner.agent).play(jobs(tasks, live)))
        for live in (flawed, None, sound)
    ]
    assert scores[0] + 0.1 < scores[1] < scores[2] - 0.4 < 0.6


def test_the_simulated_agent_can_follow_a_whole_graph_given_as_text():
    tasks = read_tasks(file_of("refund-desk", "tasks.csv"))[:20]
    whole = shipped("refund-desk", "sound.json").advisor.under(Arm.WHOLE_TEXT.settings)
    attempts = Runner(SolverAgent(RefundDesk(), SimulatedSolver())).play(
        jobs(tasks, LoadedVersion(whole))
    )
    assert fmean(attempt.score for attempt in attempts) > 0.7


def test_no_agent_or_refiner_names_a_sandbox_or_its_tools():
    folder = app_folder() / "core" / "cairn" / "evolution"
    code = inspect.getsource(simulated) + "".join(p.read_text() for p in folder.rglob("*.py"))
    names = {tool.name for tool in (*refund_desk.TOOLS, *treasury.TOOLS)} - {"finish"}
    assert [name for name in [*names, "agents.sandboxes"] if name in code] == []


def test_an_enforced_plan_refuses_calls_that_are_off_it():
    plan = Advisor(graph("start>search_help>end"), settings=Arm.ENFORCED.settings)
    agent = SolverAgent(RefundDesk(), SimulatedSolver(heed=0))
    (attempt,) = Runner(agent).play(jobs([REFUND], LoadedVersion(plan)))
    assert "off the plan" in attempt.run.steps[0].result


def played_by(server, environment, task, live=None, constrained=False):
    agent = SolverAgent(environment, ModelSolver(server.model, constrained))
    return next(Runner(agent).play(jobs([task], live)))


def test_the_model_solver_plays_by_tool_calls():
    answers = [call("find_customer", email="a@example.com"), call("fly"), "That is all."]
    with ModelServer(*answers) as server:
        attempt = played_by(server, RefundDesk(), REFUND, shipped("refund-desk", "sound.json"))
    assert [(s.tool, s.ok) for s in attempt.run.steps] == [("find_customer", True), ("fly", False)]
    assert (attempt.score, attempt.model_calls, attempt.tokens > 0) == (0, 3, True)
    first, second, _ = (request["messages"] for request in server.requests)
    assert second[: len(first)] == first
    assert "1. verify_identity" in second[-1]["content"]


def test_the_model_solver_plays_by_constrained_actions_in_a_prompt_of_bounded_length():
    def steward(request):
        said = request["messages"][-1]["content"]
        asks = "request_capital" if "thin" in said else "close_month"
        return {"action": "forecast_cash" if "left." in said else asks}

    with ModelServer(steward) as server:
        task = YEARS.model_copy(update={"data": {"months": 24}})
        attempt = played_by(server, Treasury(), task, constrained=True)
    assert (attempt.score, attempt.steps > 45) == (1, True)
    assert max(len(request["messages"]) for request in server.requests) <= 80


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (CutOff("I will"), "cut off"),
        (Said({"content": None}, "content_filter"), "content filter"),
        (Said({"content": None, "refusal": "No."}), "refused"),
        ("<think>First I", "reasoning, but no answer"),
    ],
)
def test_a_reply_that_is_cut_off_or_filtered_is_no_score(answer, cause, constrained):
    with ModelServer(answer) as server:
        attempt = played_by(server, RefundDesk(), REFUND, constrained=constrained)
    assert (attempt.score, cause in attempt.error, attempt.tokens > 0) == (None, True, True)


def test_the_model_solver_sends_thought_signatures_back():
    def signed(number):
        function = {"name": "search_help", "arguments": "{}"}
        signature = {"google": {"thought_signature": f"s{number}"}}
        return {"id": f"c{number}", "type": "function", "function": function} | {
            "extra_content": signature
        }

    def gemini(body):
        sent = [each for m in body["messages"] for each in m.get("tool_calls", [])]
        if sent != [signed(number) for number in range(len(sent))]:
            return Fault(400, "Function call is missing a thought_signature")
        return Said({"tool_calls": [signed(len(sent))]}) if len(sent) < 3 else "Done."

    with ModelServer(gemini) as server:
        attempt = played_by(server, RefundDesk(), REFUND, shipped("refund-desk", "sound.json"))
    assert (attempt.score, attempt.steps) == (0, 3)
    roles = [message["role"] for message in server.requests[-1]["messages"]]
    assert roles == ["system", "user", *["assistant", "tool"] * 3]


def test_a_provider_error_is_no_score():
    with ModelServer(call("search_help"), Fault(429)) as server:
        attempt = played_by(server, RefundDesk(), REFUND)
    assert (attempt.score, attempt.model_calls, "rate limit" in attempt.error) == (None, 2, True)


@pytest.mark.skipif(not shutil.which("java"), reason="TextWorldExpress needs Java")
def test_textworld_offers_commands_as_tools_and_ends_on_a_wrong_take():
    pytest.importorskip("textworld_express")
    world, task = TextWorld(), Task(text="Play.", data={"game": "peckingorder", "game_seed": "0"})
    game = world.begin(task, 0)
    things = next(tool.options for tool in game.tools if tool.name == "take")
    asked, _ = game.call("read_instructions_book", {})
    assert not game.call("take", {"what": next(t for t in things if t not in asked)})[1]
    assert (game.tools, game.close()) == ([], 0)
