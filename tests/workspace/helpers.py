from cairn.graph.edits import apply, update
from cairn.records.conversations import Conversation
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.graphs import live
from cairn.workspace.review import proposing
from cairn.workspace.runs import conversations, deletion
from tests.builders import graph, project_with, shop_runs

SKELETON = graph("start>find_user>verify")
SOUND = graph(
    "start>find_user>verify>get_order>refund>end",
    "get_order>cancel>end",
    "get_order>end",
    "verify>set_address>end",
    "cancel>set_address",
)


def with_enough_for_two_rounds(user_context):
    """A second round's small gain in fit takes more than twenty held-out tasks to show."""
    return project_with(user_context, shop_runs(500, seed=7))


def evolve(project, count=6, refiner=None, **options):
    """The steps of the job, without DBOS."""
    evolution_id = evolutions.start(project, count, **options).id
    for number in range(1, count + 1):
        if not rounds.play_round(project, evolution_id, number, refiner):
            break
    rounds.finish(project, evolution_id)
    return evolutions.get(project, evolution_id)


def propose(project, candidate):
    return proposing.propose(project, candidate, "An edit").proposal_id


def reworded(base, edge=0, **fields):
    return apply(base, [update(base.edges[edge], **fields)])


def live_graph(project):
    return live.version(project).graph


def delete(project, numbers):
    return deletion.delete(deletion.plan(project, numbers)).deleted


def store_so_far(project, growing):
    conversations.save(project, [conversations.Change(Conversation(growing), 0)], {})
