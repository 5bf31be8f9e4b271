"""Sixteen clients that search and write at any replica, and have every answer judged."""

import http.client
import itertools
import json
import random
import threading
import time
import traceback
from collections import deque
from dataclasses import dataclass
from typing import Any

from .oracle import QUERIES, Corpus, Oracle, Search
from .service import NETWORK_ERRORS, Replica, Service
from .waiting import require, wait_until

CLIENTS = 16
ROWS_OF_A_CLIENT = 6

# What only the second version can do.
NEW_KINDS = ("int field", "text field", "listener")


@dataclass(frozen=True)
class Request:
    """One that has ended. Its kind is "search", "write" or one of the new kinds."""

    kind: str
    replica: Replica
    began: float
    ended: float
    error: str
    excused: bool  # Its replica was killed, or told to stop.


class Clients:
    """They run within `with`, which may be entered again. `pause` is their mean rest, in seconds."""

    def __init__(self, service: Service, corpus: Corpus, pause: float = 0.4, write_share: float = 0.25) -> None:
        self.service = service
        self.oracle = Oracle(corpus)
        self.pause = pause
        self.write_share = write_share
        self.requests: list[Request] = []
        self.wrong: list[str] = []
        self.stopping = threading.Event()
        self._clients = [Client(self, number) for number in range(CLIENTS)]
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> "Clients":
        self.stopping.clear()
        self._threads = [threading.Thread(target=client.run, daemon=True) for client in self._clients]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, error: object, *details: object) -> None:
        self.stopping.set()
        if not error:
            wait_until("the last requests", lambda: not any(thread.is_alive() for thread in self._threads))

    def answered(self, kind: str = "search", since: float = 0) -> list[Request]:
        return [one for one in self.requests if one.kind == kind and not one.error and one.began >= since]

    def failed(self) -> list[Request]:
        """The searches and writes that failed on a replica that stayed."""
        return [one for one in self.requests if one.error and not one.excused and one.kind not in NEW_KINDS]

    def await_answers(self, count: int = 60) -> None:
        since = time.monotonic()
        wait_until(f"{count} more answers", lambda: len(self.answered(since=since)) >= count)

    def require_right(self) -> None:
        require(not self.wrong, f"{len(self.wrong)} wrong answers, such as: {self.wrong[:1]}")

    def require_flawless(self) -> None:
        self.require_right()
        errors = [f"{one.kind} at {one.replica.name}: {one.error}" for one in self.failed()]
        require(not errors, f"{len(errors)} requests failed on a replica that stayed, such as: {errors[:1]}")

    def summary(self) -> str:
        return (
            f"{len(self.answered())} answers, {len(self.wrong)} wrong; {len(self.answered('write'))} writes;"
            f" {len(self.failed())} requests failed on a replica that stayed"
        )


class Client:
    def __init__(self, clients: Clients, number: int) -> None:
        self._all = clients
        self._oracle = clients.oracle
        self._random = random.Random(number)
        self._keys = (f"client-{number}-{n}" for n in itertools.count())
        self._rows: deque[tuple[str, int]] = deque()
        self._connections: dict[Replica, http.client.HTTPConnection] = {}

    def run(self) -> None:
        try:
            while not self._all.stopping.wait(self._random.uniform(0, 2 * self._all.pause)):
                writes = self._random.random() < self._all.write_share
                self._read(self._write() if writes else self._random.randrange(QUERIES))
        except Exception:
            self._all.wrong.append(f"a client could not go on: {traceback.format_exc()}")
        finally:
            for connection in self._connections.values():
                connection.close()

    def _write(self) -> int:
        """Inserts or deletes a row that is nearer to some query than any of the corpus. Gives that query."""
        if len(self._rows) > self._random.randint(1, ROWS_OF_A_CLIENT):
            key, query = self._rows.popleft()
            with self._oracle.deleting(key):
                self._insist("DELETE", key, None)
        else:
            key, query = next(self._keys), self._random.randrange(QUERIES)
            vector = [abs(x - self._random.randrange(8)) for x in self._oracle.corpus.queries[query]]
            with self._oracle.inserting(key, vector):
                self._insist("PUT", key, json.dumps(vector).encode())
            self._rows.append((key, query))
        return query

    def _insist(self, method: str, key: str, body: bytes | None) -> None:
        """A write that failed may have happened or not, so it is sent until that is certain."""
        wait_until(f"{method} {key}", lambda: self._send("write", self._pick(), method, f"/vectors/{key}", body) is not None)

    def _read(self, query: int) -> None:
        replica = self._pick()
        kind = self._random.choice(("search",) * 3 + NEW_KINDS) if replica.variant == "version-2" else "search"
        nearest = self._oracle.corpus.nearest[query]
        search = Search(query, nearest[0][0] if kind == "int field" else 0, nearest[0][1] if kind == "text field" else "")
        with self._oracle.reading() as bounds:
            if kind == "listener":
                body = self._send(kind, replica, "GET", "/count", None)
            else:
                body = self._send(kind, replica, "POST", search.path(), self._oracle.corpus.bodies[query])
        if body is None:
            return
        answer: Any = json.loads(body)
        flaw = Oracle.judge_count(bounds, answer) if kind == "listener" else self._oracle.judge(search, bounds, answer)
        if flaw:
            self._all.wrong.append(f"{replica.name}: {flaw}")
            self._all.service.note(f"WRONG at {replica.name}: {flaw}")

    def _pick(self) -> Replica:
        while not (serving := [replica for replica in self._all.service.replicas if replica.serving]):
            time.sleep(0.1)
        return self._random.choice(serving)

    def _send(self, kind: str, replica: Replica, method: str, path: str, body: bytes | None) -> bytes | None:
        """Gives the body of a 200. A replica that is shutting down gets requests until it drops one."""
        if replica not in self._connections:
            self._connections[replica] = replica.connect()
        connection = self._connections[replica]
        began = time.monotonic()
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            error = "" if response.status == 200 else f"{response.status} {answer.decode()}"
        except NETWORK_ERRORS as lost:
            answer, error = b"", repr(lost)
            self._connections.pop(replica).close()
            if replica.doomed:
                replica.serving = False
        self._all.requests.append(Request(kind, replica, began, time.monotonic(), error, replica.doomed))
        if error and not replica.doomed:
            self._all.service.note(f"{method} {path} failed at {replica.name}: {error}")
        return None if error else answer
