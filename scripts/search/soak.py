"""Random faults under load, and what they leave behind in a replica that lives through them."""

import os
import random
import subprocess
import time
from collections import Counter
from typing import NamedTuple

from . import build
from .clients import CLIENTS, Clients
from .service import Replica, Service
from .trials import SHORT_TIMEOUT, TIMEOUT, Setup
from .waiting import require, wait_until

FEWEST, MOST, AT_REST = 3, 6, 4
MIB = 1 << 20
MEMORY_ALLOWANCE = 2 * MIB

# The first faults load the classes, and start the threads, that all later ones use.
WARM_UP_SHARE = 0.15

KILL, TERMINATE, PAUSE, FREEZE = "kill", "SIGTERM", "short freeze", "long freeze"


class Usage(NamedTuple):
    threads: int
    descriptors: int
    heap: int
    direct: int

    def __str__(self) -> str:
        return (
            f"{self.threads} threads, {self.descriptors} descriptors,"
            f" {self.heap / MIB:.1f} MiB of heap, {self.direct / MIB:.1f} MiB direct"
        )

    def exceeds(self, base: "Usage") -> bool:
        more_memory = max(self.heap - base.heap, self.direct - base.direct)
        return self.threads > base.threads or self.descriptors > base.descriptors or more_memory > MEMORY_ALLOWANCE


def soak(setup: Setup) -> str:
    """Kills, freezes, SIGTERMs and joins in a seeded order, singly and in pairs."""
    # Tomcat would otherwise start and end threads with the load.
    threads = [f"-Dserver.tomcat.threads.{bound}={CLIENTS + 4}" for bound in ("min-spare", "max")]
    metrics = "-Dmanagement.endpoints.web.exposure.include=health,nuvec,metrics"
    compact_fully = "-XX:MarkSweepDeadRatio=0"
    with setup.service(SHORT_TIMEOUT, metrics, compact_fully, *threads) as service:
        witness = service.start(AT_REST)[0]
        service.settle()
        faults = Faults(service, witness, random.Random(setup.seed))
        clients = Clients(service, setup.corpus)
        warm_up = round(setup.faults * WARM_UP_SHARE)
        usages = []
        for count in (warm_up, (setup.faults - warm_up) // 2, (setup.faults - warm_up + 1) // 2):
            with clients:
                for _ in range(count):
                    faults.inject()
                faults.come_to_rest()
                clients.await_answers()
            usages.append(_usage(service, witness, f"after-{faults.counts.total()}"))
            print(f"  after {faults.counts.total()} faults: {clients.summary()}; {usages[-1]}", flush=True)
        clients.require_flawless()
        # The first heap still has the start's soft references, which would hide as much growth.
        base = usages[0]._replace(heap=min(usages[0].heap, usages[1].heap))
        if usages[-1].exceeds(base):
            time.sleep(65)  # An idle thread of a pool lasts for up to a minute.
            usages.append(_usage(service, witness, "a-minute-later"))
    require(not usages[-1].exceeds(base), f"{witness.name} grew from {base} to {usages[-1]}")
    slowest = max(one.ended - one.began for one in clients.answered())
    kinds = ", ".join(f"{count} {kind}" for kind, count in faults.counts.most_common())
    return f"{kinds}; {clients.summary()}; the slowest read took {slowest:.1f} s; from {base} to {usages[-1]}"


class Faults:
    """None waits for the group to recover from the last, or for a newcomer that it does not strike."""

    def __init__(self, service: Service, witness: Replica, source: random.Random) -> None:
        self.counts: Counter[str] = Counter()
        self._service = service
        self._witness = witness
        self._random = source

    def inject(self) -> None:
        size = len(self._service.staying())
        if self._random.random() < (MOST - size) / (MOST - FEWEST + 1):
            self.counts["join"] += 1
            self._service.start(1, self._random.choice(["", "slow-loader"]))
            self._service.set_load_time(self._random.uniform(0, 0.3))
        else:
            kinds = self._random.choices([KILL, TERMINATE, PAUSE, FREEZE], k=2 if self._random.random() < 0.25 else 1)
            self.counts[kinds[0] if len(kinds) == 1 else "two at once"] += 1
            self._strike(kinds)
        time.sleep(self._random.uniform(0, 1))

    def come_to_rest(self) -> None:
        """Always at the same size, so that the witness holds as many shards and links."""
        self._service.start(max(0, AT_REST - len(self._service.staying())))
        self._service.settle()
        self._service.terminate(*self._service.staying()[AT_REST:])
        self._service.settle()

    def _strike(self, kinds: list[str]) -> None:
        victims: dict[Replica, str] = {}
        for kind in sorted(kinds, key=lambda kind: kind in (PAUSE, FREEZE)):
            spared = [self._witness] if kind in (KILL, TERMINATE) else []
            eldest_first = [one for one in self._service.staying() if one not in [*victims, *spared]]
            victims[self._random.choices(eldest_first, range(len(eldest_first), 0, -1))[0]] = kind
        for victim in victims:
            if self._random.random() < 0.8:
                self._service.await_serving(victim)
            else:  # A newcomer's web server starts just before it joins and loads.
                wait_until(f"{victim.name} to listen", lambda: victim.actuator("health"))
        for victim, kind in victims.items():
            if kind == KILL:
                self._service.kill(victim)
            elif kind == TERMINATE:
                self._service.terminate(victim)
        if frozen := [victim for victim, kind in victims.items() if kind in (PAUSE, FREEZE)]:
            share = self._random.uniform(1.1, 1.6) if FREEZE in kinds else self._random.uniform(0.1, 0.7)
            self._service.freeze(*frozen, seconds=share * TIMEOUT)


def _usage(service: Service, replica: Replica, label: str) -> Usage:
    """After a full collection. The histogram and the threads are kept with the logs."""

    def jcmd(command: str) -> str:
        text = subprocess.check_output([build.jdk("jcmd"), str(replica.process.pid), command], text=True)
        (service.logs / f"{command}-{label}.txt").write_text(text)
        return text

    time.sleep(3)
    heap = int(jcmd("GC.class_histogram").split()[-1])
    jcmd("Thread.print")
    threads, descriptors = (len(os.listdir(f"/proc/{replica.process.pid}/{folder}")) for folder in ("task", "fd"))
    direct = replica.actuator("metrics/jvm.buffer.memory.used?tag=id:direct")["measurements"][0]["value"]
    return Usage(threads, descriptors, heap, int(direct))
