from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2

from cairn.errors import CairnError, OutageError
from cairn.graph.gestures import Add
from cairn.records.history import Action
from cairn.records.team import TeamRole
from cairn.workspace.graphs import drafts, live, versions
from cairn.workspace.review import proposals, reviewing, revising
from cairn.workspace.runs import run_records
from cairn.workspace.team import members
from tests.servers import Server
from tests.workspace.helpers import SKELETON, propose

PEOPLE, AGENTS = 10, 50


def test_people_edit_and_review_while_agents_post_runs(user_context, db, full):
    edits, posts = (5, 40) if full else (1, 4)
    shop = user_context.create("shop")
    propose(shop, SKELETON)
    members.set_role(shop, "*@example.com", TeamRole.REVIEWER)
    token = members.issue_token(shop, "agents", TeamRole.AGENT)[1]

    def agent(number):
        statuses = Counter()
        for n in [*range(posts), 0]:  # the last is a repeat
            run = {"id": f"{number}-{n}", "task": f"{number} {n}", "steps": [{"tool": "verify"}]}
            statuses[api.post("advice", json={"task": run["task"]}).status_code] += 1
            statuses[api.post("runs", json=run).status_code] += 1
        return statuses

    def person(number):
        mine = user_context.for_member(f"person{number}@example.com").open("shop")
        for n in range(edits):
            drafts.make(mine, [Add(name=f"step {number} {n}", after="verify")])
            proposal_id = insisting(lambda: drafts.submit(mine, "")).proposal_id
            reviewing.comment(mine, proposal_id, "Needed")

            def approve():
                nonlocal proposal_id
                proposal_id = revising.bring_up_to_date(mine, proposal_id)
                reviewing.approve(mine, proposal_id, "Needed")

            insisting(approve)

    with (
        Server(db) as server,
        httpx2.Client(
            base_url=f"{server.url}/api/projects/shop",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
        ) as api,
        ThreadPoolExecutor(PEOPLE + AGENTS) as pool,
    ):
        people, agents = pool.map(person, range(PEOPLE)), pool.map(agent, range(AGENTS))
        assert sum(agents, Counter()) == {200: 2 * AGENTS * (posts + 1)}
        list(people)

    assert sum(each.runs for each in run_records.counts(shop).values()) == AGENTS * posts
    assert run_records.seen_tools(shop) == {"verify": AGENTS * posts}
    assert len(live.version(shop).graph.nodes) == len(SKELETON.nodes) + PEOPLE * edits
    assert len(proposals.decisions(shop, actions=[Action.APPROVED])) == PEOPLE * edits
    assert len(versions.ever_live(shop)) == 1 + PEOPLE * edits
    print(f"{PEOPLE * edits} edits went live beside {AGENTS * posts} runs")


def insisting(act):
    """Someone else's approval may come first. That is the only refusal that a person may see."""
    while True:
        try:
            return act()
        except CairnError as refusal:
            if isinstance(refusal, OutageError) or "changed" not in str(refusal):
                raise
