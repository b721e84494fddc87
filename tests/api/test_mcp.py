import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from cairn.workspace.runs import run_records


def test_the_official_client_is_guided_through_a_run(shop):
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "cairn", "mcp"], env=dict(os.environ)
    )

    async def work():
        async with Client(command) as client:

            async def use(name, **arguments):
                reply = await client.call_tool(name, arguments)
                return reply.content[0].text if reply.is_error else reply.structured_content

            told = await use("start_run", task="Refund order 17")
            run_id = told["run_id"]
            while tool := told["next"][0]:
                answer = await use("check_step", run_id=run_id, tool=tool)
                assert answer["allowed"] and answer["warnings"] == []
                told = await use("record_step", run_id=run_id, tool=tool, arguments={"id": 17})
            assert "less than or equal to 1" in await use("finish_run", run_id=run_id, score=9)
            await use("finish_run", run_id=run_id, score=1)
            assert "no open run" in await use("finish_run", run_id=run_id)
            forgotten = await use("start_run", task="Never finished")
            await use("record_step", run_id=forgotten["run_id"], tool="find_user")
            await use("record_message", run_id=forgotten["run_id"], text="Get me a human")

    asyncio.run(work())
    finished, unfinished = run_records.page(shop, 0, 10)
    assert [step.tool for step in finished.steps] == ["find_user", "get_order", "refund"]
    assert (finished.score, unfinished.score) == (1, None)
    assert (unfinished.steps[-1].actor, unfinished.steps[-1].text) == ("user", "Get me a human")
    assert "1. get_order" in finished.steps[1].advice
