"""Turns texts into unit vectors."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cairn.text import words

Vector = NDArray[np.float64]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors may be compared only if their embedders have the same name."""

    def embed(self, texts: Sequence[str]) -> Vector:
        """One row a text, of length one (or zero, for a text with no words)."""


class HashedEmbedder:
    """Hashes words, word pairs and letter triples. It needs no download and knows no synonyms."""

    name = "hashed-256"
    _SIZE = 256
    _MOST_CHARACTERS = 2_000

    def embed(self, texts: Sequence[str]) -> Vector:
        vectors = np.zeros((len(texts), self._SIZE))
        for row, text in zip(vectors, texts, strict=True):
            found = words(text[: self._MOST_CHARACTERS])
            triples = [word[i : i + 3] for word in found for i in range(len(word) - 2)]
            for grams, weight in (
                (found, 1.0),
                (map(" ".join, pairwise(found)), 0.5),
                (triples, 0.3),
            ):
                hashes = np.array([zlib.crc32(gram.encode()) for gram in grams], dtype=np.int64)
                np.add.at(row, hashes % self._SIZE, np.where(hashes >> 31, weight, -weight))
        return unit(vectors)


def unit(vectors: Vector) -> Vector:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
