"""The embedders that know synonyms, and the way back from a name to its embedder."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from cairn.models import keys
from cairn.models.choice import Embedding, ModelChoice, Role
from cairn.models.connection import Connection, ModelError, RefusedError
from cairn.models.embedder import Embedder, HashedEmbedder, Vector, unit

_MOST_CHARACTERS = 2_000
_BATCH = 100  # Gemini's limit


class LocalEmbedder:
    """A small model that runs in this process. It is downloaded at first use."""

    _MODEL = "Xenova/all-MiniLM-L6-v2"
    name = f"fastembed {_MODEL}"

    @cached_property
    def _model(self) -> Any:
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError as error:
            raise ModelError(
                "The local embedder is not installed. Run: pip install fastembed"
            ) from error
        if all(each["model"] != self._MODEL for each in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                model=self._MODEL,
                pooling=PoolingType.MEAN,
                normalization=True,
                sources=ModelSource(hf=self._MODEL),
                dim=384,
                model_file="onnx/model.onnx",
            )
        try:
            return TextEmbedding(self._MODEL)
        except (ValueError, OSError) as error:
            raise ModelError(f"{self._MODEL} could not be downloaded: {error}") from error

    def embed(self, texts: Sequence[str]) -> Vector:
        heads = [text[:_MOST_CHARACTERS] for text in texts]
        return unit(np.array(list(self._model.embed(heads, batch_size=16)), dtype=np.float64))


class ServerEmbedder:
    def __init__(self, choice: ModelChoice, key: str = "") -> None:
        self.name = f"server {choice.url} {choice.name}"
        self._connection = Connection(choice, key)

    def embed(self, texts: Sequence[str]) -> Vector:
        heads = [text[:_MOST_CHARACTERS] or " " for text in texts]  # an empty input is refused
        rows: list[list[float]] = []
        size = min(_BATCH, len(heads))
        while batch := heads[len(rows) : len(rows) + size]:
            try:
                rows += self._rows(batch)
            except RefusedError:  # other servers take fewer, and each says so in its own words
                if not (size := len(batch) // 2):
                    raise
        with self._connection.calling():  # rows of unequal lengths are a broken reply
            return unit(np.array(rows, dtype=np.float64))

    def _rows(self, batch: list[str]) -> list[list[float]]:
        with self._connection.calling() as client:
            reply = client.embeddings.create(
                model=self._connection.choice.name, input=batch, encoding_format="float"
            )
            items = sorted(reply.data, key=lambda item: item.index or 0)  # Gemini leaves 0 out
            return [item.embedding for item, _ in zip(items, batch, strict=True)]


class UnconfirmedEmbedder:
    """Stands for the server that an imported snapshot names, and never calls it."""

    PREFIX = "unconfirmed "

    def __init__(self, name: str) -> None:
        self.name = name

    def embed(self, texts: Sequence[str]) -> Vector:
        raise ModelError(
            "The ranking was fitted with an imported embedder. Choose one in Settings, and refit."
        )


def server_of(name: str) -> str:
    """The address in an embedder's name, if it has one."""
    return name.split(" ", 2)[1] if name.startswith("server ") else ""


def chosen_embedder(kind: Embedding, server: ModelChoice | None) -> Embedder:
    if kind is Embedding.SERVER and server:
        return ServerEmbedder(server, keys.find(Role.EMBEDDER, server.url)[0])
    return _local_embedder() if kind is Embedding.LOCAL else HashedEmbedder()


def embedder_named(name: str) -> Embedder:
    """The embedder that made a snapshot's vectors, whatever the project has chosen since."""
    match name.split(" ", 2):
        case ["server", url, model]:
            choice = ModelChoice(name=model, url=url, timeout=10, retries=1)  # an agent is waiting
            return ServerEmbedder(choice, keys.find(Role.EMBEDDER, url)[0])
        case _ if name.startswith(UnconfirmedEmbedder.PREFIX):
            return UnconfirmedEmbedder(name)
        case _ if name == LocalEmbedder.name:
            return _local_embedder()
        case _ if name == HashedEmbedder.name:
            return HashedEmbedder()
    raise ModelError(f"This release of Cairn has no embedder “{name}”. Upgrade it.")


_local_embedder = cache(LocalEmbedder)
