"""Turns texts into unit vectors."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cairn.text import words

Vector = NDArray[np.float64]
_SIZE = 256


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors may be compared only if their embedders have the same name."""

    def embed(self, texts: Sequence[str]) -> Vector:
        """One row a text, of length one (or zero, for a text with no words)."""


class HashedEmbedder:
    """Hashes words, word pairs and letter triples. It needs no download and knows no synonyms."""

    name = "hashed-256"
    _MOST_CHARACTERS = 2_000

    def embed(self, texts: Sequence[str]) -> Vector:
        vectors = np.zeros((len(texts), _SIZE))
        for row, text in zip(vectors, texts, strict=True):
            found = words(text[: self._MOST_CHARACTERS])
            grams = [gram for word in found for gram in _grams_of(word)]
            grams += [_hashed(f"{first} {second}", 0.5) for first, second in pairwise(found)]
            if grams:
                places, weights = zip(*grams, strict=True)
                row[:] = np.bincount(places, weights, _SIZE)
        return unit(vectors)


@lru_cache(maxsize=8_192)
def _grams_of(word: str) -> list[tuple[int, float]]:
    return [_hashed(word, 1.0), *(_hashed(word[i : i + 3], 0.3) for i in range(len(word) - 2))]


def _hashed(gram: str, weight: float) -> tuple[int, float]:
    code = zlib.crc32(gram.encode())
    return code % _SIZE, weight if code >> 31 else -weight


def unit(vectors: Vector) -> Vector:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
