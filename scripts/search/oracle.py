"""Knows the right answer to each search, by brute force, while writes go on."""

import heapq
import json
import math
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

ROWS = 50_000
DIMENSIONS = 64
QUERIES = 32
K = 10

# Whole numbers below 256, whose distances a float32 holds exactly.
Vector = list[float]
Hit = tuple[int, str]


def distance(a: Vector, b: Vector) -> int:
    return round(math.dist(a, b) ** 2)


class Corpus:
    """The rows that the table begins with, and the queries that clients draw from."""

    def __init__(self) -> None:
        source = random.Random(0)
        numbers = [float(n) for n in range(256)]
        vectors = [[numbers[n] for n in source.randbytes(DIMENSIONS)] for _ in range(ROWS + QUERIES)]
        self.rows = {f"row-{n}": vector for n, vector in enumerate(vectors[:ROWS])}
        self.queries = vectors[ROWS:]
        self.bodies = [json.dumps(query).encode() for query in self.queries]
        # These rows are never deleted, so no others can be in an answer, even if a filter drops one.
        self.nearest = [self._nearest(query, K + 1) for query in self.queries]

    def _nearest(self, query: Vector, count: int) -> list[Hit]:
        return heapq.nsmallest(count, ((distance(query, vector), key) for key, vector in self.rows.items()))


@dataclass(frozen=True)
class Search:
    """One of the corpus's queries. Only the second version has the filters."""

    query: int
    max_distance: int = 0
    without: str = ""

    def path(self) -> str:
        filters = {"maxDistance": self.max_distance, "without": self.without}
        return f"/search?k={K}" + "".join(f"&{name}={value}" for name, value in filters.items() if value)

    def admits(self, hit: Hit) -> bool:
        return hit[1] != self.without and not 0 < self.max_distance < hit[0]


@dataclass(eq=False)
class Bounds:
    """The written rows that a read must see, and those that it may."""

    certain: set[str]
    possible: set[str]


class Oracle:
    """A write counts from its acknowledgement. From when it is first sent, it may count."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._lock = threading.Lock()
        self._now = Bounds(set(), set())
        self._reads: set[Bounds] = set()
        self._distances: dict[str, list[int]] = {}

    @contextmanager
    def inserting(self, key: str, vector: Vector) -> Iterator[None]:
        self._distances[key] = [distance(query, vector) for query in self.corpus.queries]
        with self._lock:
            for bounds in (self._now, *self._reads):
                bounds.possible.add(key)
        yield
        with self._lock:
            self._now.certain.add(key)

    @contextmanager
    def deleting(self, key: str) -> Iterator[None]:
        with self._lock:
            for bounds in (self._now, *self._reads):
                bounds.certain.discard(key)
        yield
        with self._lock:
            self._now.possible.remove(key)

    @contextmanager
    def reading(self) -> Iterator[Bounds]:
        with self._lock:
            bounds = Bounds(set(self._now.certain), set(self._now.possible))
            self._reads.add(bounds)
        try:
            yield bounds
        finally:
            with self._lock:
                self._reads.remove(bounds)

    def judge(self, search: Search, bounds: Bounds, answer: Any) -> str:
        """Says what is wrong with the answer, or nothing."""
        hits = [(hit["distance"], hit["id"]) for hit in answer["hits"]]
        written = bounds.certain | bounds.possible.intersection(key for _, key in hits)
        rows = self.corpus.nearest[search.query] + [(self._distances[key][search.query], key) for key in written]
        expected = sorted(filter(search.admits, rows))[:K]
        if hits != expected:
            lacking, extra = ([hit for hit in a if hit not in b] for a, b in ((expected, hits), (hits, expected)))
            return f"{search} lacks {lacking}, and should not have {extra}" if lacking or extra else f"{search} gave {hits}"
        return self.judge_count(bounds, answer["searched"])

    @staticmethod
    def judge_count(bounds: Bounds, count: int) -> str:
        """This makes every answer depend on every shard, though its hits are from a few."""
        least, most = ROWS + len(bounds.certain), ROWS + len(bounds.possible)
        return "" if least <= count <= most else f"{count} vectors were counted, of {least} to {most}"
