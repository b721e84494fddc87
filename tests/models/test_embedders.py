import json

import pytest

from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.models.chat import ModelError
from cairn.models.choice import Embedding, Role
from cairn.models.embedder import HashedEmbedder
from cairn.models.embedders import ServerEmbedder
from cairn.records.projects import ProjectSettings
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import configure
from cairn.workspace.review import proposing
from tests.builders import project_with, shop_runs
from tests.model_server import Fault, ModelServer, Raw


def test_hashed_vectors_put_like_texts_together():
    refund, refunds, other, empty = HashedEmbedder().embed(
        ["Refund my order", "refunds for orders", "Book a flight", "?"]
    )
    assert refund @ refund == pytest.approx(1)
    assert refund @ refunds > abs(refund @ other)
    assert not empty.any()


def test_a_server_embeds_in_batches_and_a_short_reply_is_an_error():
    with ModelServer("", "", Raw('{"data": [{"index": 0, "embedding": [1, 0]}]}')) as server:
        embedder = ServerEmbedder(server.choice())
        assert embedder.embed(["a"] * 200).shape == (200, 16)
        with pytest.raises(ModelError):
            embedder.embed(["a", "b"])


@pytest.mark.parametrize(("most", "requests"), [(100, 3), (32, 12)])
def test_batches_fit_the_server_and_a_missing_index_is_the_first(most, requests):
    def gemini(body):
        if len(body["input"]) > most:
            return Fault(400, f"at most {most} requests can be in one batch")
        rows = [{"embedding": [1, int(text)], "index": n} for n, text in enumerate(body["input"])]
        del rows[0]["index"]
        return Raw(json.dumps({"data": rows[::-1]}))

    with ModelServer(gemini) as server:
        vectors = ServerEmbedder(server.choice()).embed([*map(str, range(250))])
    assert list(vectors[:, 1] / vectors[:, 0]) == pytest.approx(list(range(250)))
    assert len(server.requests) == requests


def test_a_snapshot_keeps_its_own_embedder_until_it_is_refitted(user_context):
    project = project_with(user_context, shop_runs(30))
    proposing.learn_from_runs(project)
    home = LocalBackend(project)
    with ModelServer() as server:
        chosen = {Role.EMBEDDER: server.choice()}
        configure(project, ProjectSettings(embedding=Embedding.SERVER, models=chosen))
        AdviceSession(home.live().advisor, "refund")
        assert server.requests == []
        assert live.is_stale(project)

        live.refresh(project)
        advisor = home.live().advisor
        AdviceSession(advisor, "refund")
        assert server.requests[-1]["input"] == ["refund"]
        assert {len(record.tasks) for record in advisor.snapshot.records} == {16}
        with pytest.raises(ValueError, match="needs the embedder"):
            Advisor(advisor.graph, advisor.snapshot, HashedEmbedder())

        server.answers = [Fault(500)]
        advice = AdviceSession(advisor, "refund").advise()
    assert (advice.next[0].tool, "500" in advice.model_error) == ("find_user", True)
