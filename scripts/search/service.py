"""The replicas of one trial: real processes, and what can be done to them."""

import http.client
import itertools
import json
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from . import build, database
from .waiting import LIMIT, require, wait_until

# For trials, whose JVMs end before the optimizing compiler has paid for itself.
THRIFTY = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms128m", "-Xmx256m"]

NETWORK_ERRORS = (OSError, http.client.HTTPException)

_ports = itertools.count(8001)


class Replica:
    """Clients use it while it is `serving`, which begins when its health is first UP."""

    def __init__(self, java: list[str], variant: str, logs: Path) -> None:
        self.port = next(_ports)
        self.name = f"replica-{self.port}"
        self.variant = variant
        self.serving = False
        self.doomed = False
        command = [
            *["setpriv", "--pdeathsig=KILL", *java, "-cp", build.class_path(variant)],
            "com.example.search.SearchApplication",
            f"--server.port={self.port}",
            f"--spring.datasource.url={database.URL}",
            f"--nuvec.distributed.elastic.member-id={self.name}",
            f"--spring.application.version={2 if variant == 'version-2' else 1}",
            "--spring.web.error.include-message=always",
            "--spring.web.error.include-exception=true",
        ]
        self._log = logs / f"{self.name}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        threading.Thread(target=self._probe, daemon=True).start()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=LIMIT)

    def actuator(self, path: str) -> Any:
        """Empty if the replica does not answer."""
        connection = self.connect()
        try:
            connection.request("GET", f"/actuator/{path}")
            return json.load(connection.getresponse())
        except NETWORK_ERRORS:
            return {}
        finally:
            connection.close()

    def holders(self) -> list[Any]:
        """The members as this one sees them, in the order of their ranks, with their shards."""
        return self.actuator("nuvec").get("shards", {}).get("vectors", {}).get("members", [])

    def generation_ends(self) -> list[float]:
        """When its log says that a generation went down, as `time.monotonic` would have."""
        stamps = re.findall(r"^(\S+) .* of the group is down", self._log.read_text(), re.MULTILINE)
        return [datetime.fromisoformat(stamp).timestamp() - time.time() + time.monotonic() for stamp in stamps]

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def _probe(self) -> None:
        while not self.has_ended() and self.actuator("health").get("status") != "UP":
            time.sleep(0.25)
        self.serving = not self.has_ended()


class Service:
    def __init__(self, logs: Path, options: Sequence[str], variant: str = "") -> None:
        database.reset()
        logs.mkdir(parents=True)
        self.logs = logs
        self.replicas: list[Replica] = []
        self._variant = variant
        self._load_time = logs / "load-millis"
        self._java = [build.jdk("java"), *options, f"-Dload-millis-file={self._load_time}"]
        self.set_load_time(0)

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *error: object) -> None:
        for replica in self.replicas:
            replica.doomed = True
            replica.process.kill()
        for replica in self.replicas:
            replica.process.wait()

    def note(self, event: str) -> None:
        with (self.logs / "events.log").open("a") as log:
            print(datetime.now().isoformat(timespec="milliseconds"), event, file=log)

    def staying(self) -> list[Replica]:
        return [replica for replica in self.replicas if not replica.doomed]

    def start(self, count: int = 1, variant: str = "") -> list[Replica]:
        started = [Replica(self._java, variant or self._variant, self.logs) for _ in range(count)]
        self.replicas += started
        for replica in started:
            self.note(f"started {replica.name} {replica.variant}")
        return started

    def kill(self, *victims: Replica) -> None:
        self._end(victims, signal.SIGKILL)

    def terminate(self, *victims: Replica) -> None:
        self._end(victims, signal.SIGTERM)

    def freeze(self, *victims: Replica, seconds: float) -> None:
        """Clients return just before the thaw, so that a victim wakes to requests that it has old data for."""
        self._signal(victims, signal.SIGSTOP)
        served = [victim for victim in victims if victim.serving]
        for victim in served:
            victim.serving = False
        time.sleep(max(0, seconds - 0.4))
        for victim in served:
            victim.serving = True
        time.sleep(min(seconds, 0.4))
        self._signal(victims, signal.SIGCONT)

    def set_load_time(self, seconds: float) -> None:
        """For the variant slow-loader."""
        draft = self._load_time.with_suffix(".new")
        draft.write_text(str(round(seconds * 1000)))
        draft.replace(self._load_time)

    def await_serving(self, *replicas: Replica) -> None:
        wait_until(f"{names(replicas)} to be UP", lambda: self._none_crashed() and all(one.serving for one in replicas))

    def settle(self) -> dict[str, set[int]]:
        """Waits until the doomed have gone, and the others hold what they should. Gives their shards, by rank."""
        self.await_serving(*self.staying())
        wait_until("the doomed to exit", lambda: all(one.has_ended() for one in self.replicas if one.doomed))
        held: dict[str, set[int]] = {}

        def is_settled() -> bool:
            # All are asked, since one that has just thawed still has its old view.
            members, *other_views = [replica.holders() for replica in self.staying()]
            held.clear()
            held.update({member["id"]: set(member["ready"]) for member in members})
            return (
                self._none_crashed()
                and all(view == members for view in other_views)
                and held.keys() == {replica.name for replica in self.staying()}
                and not any(member["loading"] for member in members)
                and sum(map(len, held.values())) == database.SHARDS * min(2, len(held))
            )

        wait_until("one group with all copies in place", is_settled)
        self.note("settled")
        return held

    def by_rank(self) -> list[Replica]:
        named = {replica.name: replica for replica in self.replicas}
        return [named[name] for name in self.settle()]

    def _none_crashed(self) -> bool:
        crashed = [replica for replica in self.staying() if replica.has_ended()]
        require(not crashed, f"{names(crashed)} exited unasked")
        return True

    def _end(self, victims: Sequence[Replica], how: signal.Signals) -> None:
        for victim in victims:
            victim.doomed = True
        self._signal(victims, how)

    def _signal(self, victims: Sequence[Replica], which: signal.Signals) -> None:
        for victim in victims:
            victim.process.send_signal(which)
            self.note(f"{which.name} to {victim.name}")


def names(replicas: Sequence[Replica]) -> str:
    return ", ".join(replica.name for replica in replicas)
