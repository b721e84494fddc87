"""Offers a guide as tools of the Model Context Protocol."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from cairn.errors import CairnError
from cairn.guidance.guide import Guide, GuidedRun

_INSTRUCTIONS = (
    "Cairn suggests next steps from your team's procedures. Call start_run when you get a task, "
    "check_step before a call that changes something, "
    "record_step after each use of another tool, record_message after each message to or from "
    "the user, and finish_run at the end. "
    "The advice is a suggestion. get_goals says what is worth working on."
)


def create_server(guide_for: Callable[[str | None], Guide]) -> MCPServer:
    guide_for = cache(guide_for)
    open_runs: dict[str, GuidedRun] = {}

    @asynccontextmanager
    async def keep_unfinished_runs(_server: object) -> AsyncIterator[None]:
        with ExitStack() as unfinished:  # one that fails does not cost the others
            try:
                yield
            finally:
                for run in reversed(open_runs.values()):
                    if run.steps:
                        unfinished.enter_context(run)

    server = MCPServer(
        "cairn",
        instructions=_INSTRUCTIONS,
        version=version("cairn-graphs"),
        lifespan=keep_unfinished_runs,
        log_level="WARNING",
    )

    def find(run_id: str) -> GuidedRun:
        if run_id not in open_runs:
            raise ToolError(f"There is no open run “{run_id}”. Call start_run first.")
        return open_runs[run_id]

    @server.tool()
    def start_run(
        task: str, task_id: str | None = None, project: str | None = None
    ) -> dict[str, Any]:
        """Begin a task. Gives the run's id and the first advice."""
        with _explained():
            run = guide_for(project).start(task, task_id)
        open_runs[run.id] = run
        return _advice(run)

    @server.tool()
    def record_step(
        run_id: str, tool: str, arguments: Any = None, result: Any = None, ok: bool = True
    ) -> dict[str, Any]:
        """Report a tool that you have just used, and whether it worked. Gives the next advice."""
        with _explained():
            find(run_id).record(tool, arguments, result, ok)
        return _advice(find(run_id))

    @server.tool()
    def record_message(
        run_id: str, text: str, actor: Literal["user", "agent"] = "user"
    ) -> dict[str, Any]:
        """Report what the user has just said, or what you told them. Gives the next advice."""
        with _explained():
            find(run_id).record_message(text, actor)
        return _advice(find(run_id))

    @server.tool()
    def check_step(run_id: str, tool: str, arguments: Any = None) -> dict[str, Any]:
        """Ask before a call that changes something. Gives a warning for each rule it breaks."""
        with _explained():
            return vars(find(run_id).check(tool, arguments))

    @server.tool()
    def finish_run(run_id: str, score: float | None = None) -> dict[str, Any]:
        """End the task and store the run. Give a score from 0 to 1 only if the outcome is known."""
        with _explained():
            find(run_id).finish(score)
        del open_runs[run_id]
        return {"run_id": run_id, "stored": True}

    _offer_goals(server, guide_for)
    return server


def _offer_goals(server: MCPServer, guide_for: Callable[[str | None], Guide]) -> None:
    @server.tool()
    def get_goals(project: str | None = None) -> dict[str, Any]:
        """What you are trying to achieve, most pressing first, with each goal's id."""
        with _explained():
            return guide_for(project).goals().model_dump()

    @server.tool()
    def remember(
        text: str,
        outcome: float | None = None,
        goals: tuple[str, ...] = (),
        related: tuple[str, ...] = (),
        project: str | None = None,
    ) -> dict[str, Any]:
        """Note something that happened. An outcome is from 0, a setback, to 1.

        Link it to goals, and to related experiences or finished runs, by their ids.
        """
        with _explained():
            guide = guide_for(project)
            return {"id": guide.remember(text, outcome=outcome, goals=goals, related=related)}

    @server.tool()
    def recall(
        query: str = "", goal: str | None = None, limit: int = 5, project: str | None = None
    ) -> dict[str, Any]:
        """Past runs and notes that bear on one goal, by its id, or on all that are active."""
        with _explained():
            found = guide_for(project).recall(query, goal=goal, limit=limit)
        return {"memories": [memory.model_dump() for memory in found]}


def _advice(run: GuidedRun) -> dict[str, Any]:
    advice = run.advise()
    return {"run_id": run.id, "advice": advice.text, "next": [s.tool for s in advice.next[:5]]}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CairnError as error:  # the client is told the text of a ToolError only
        raise ToolError(str(error)) from error
