import pytest

from cairn.workspace.review import proposing
from tests.experimenting import BASE, guide_of, play, reworded_proposal
from tests.servers import cairn, cairn_json

pytestmark = pytest.mark.usefixtures("seeded_arms")


def test_an_experiment_is_judged_with_no_server(user_context):
    shop = user_context.create("shop")
    proposing.propose(shop, BASE, "First")
    proposal = reworded_proposal(shop)
    started = cairn_json("experiments", "start", "shop", proposal, "--share", 0.5)
    second = cairn("experiments", "start", "shop", proposal)
    assert (second.returncode, second.stdout) == (1, "")
    assert "one runs at a time" in second.stderr
    play(guide_of(shop), 70, live=1, candidate=0)
    shown = cairn_json("experiments", "show", "shop", started["id"])
    assert (started["state"], shown["state"], shown["gain"]) == ("running", "worse", -1)
    assert shown["arms"]["candidate"]["successes"] == 0
