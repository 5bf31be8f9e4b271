"""The trials. Each raises TrialFailed, or says what it saw."""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import build
from .clients import NEW_KINDS, Clients, Request
from .oracle import Corpus
from .service import THRIFTY, Replica, Service
from .waiting import require, wait_until

TIMEOUT = 4
DEFAULT_TIMEOUT = 30
SHORT_TIMEOUT = f"-Dnuvec.distributed.timeout={TIMEOUT}"
RECOVERY_LIMIT = 2


@dataclass(frozen=True)
class Setup:
    corpus: Corpus
    logs: Path
    seed: int
    faults: int
    load_seconds: float

    def service(self, *options: str, variant: str = "", name: str = "") -> Service:
        """One of thrifty JVMs, which share an archive of classes."""
        return Service(self.logs / name, [*THRIFTY, f"-XX:SharedArchiveFile={self._archive()}", *options], variant)

    def _archive(self) -> Path:
        """It halves the cost of a start, and takes about as much as four to make."""
        jars = build.dependencies()
        archive, classes = jars[0].with_name("classes.jsa"), jars[0].with_name("classes.txt")
        if not archive.exists():
            with Service(self.logs.with_name("archive"), [*THRIFTY, f"-XX:DumpLoadedClassList={classes}"]) as service:
                service.await_serving(*service.start())
                with Clients(service, self.corpus) as clients:
                    clients.await_answers(10)
                service.terminate(*service.replicas)
                service.replicas[0].process.wait()
            dump = ["-Xshare:dump", f"-XX:SharedClassListFile={classes}", f"-XX:SharedArchiveFile={archive}"]
            subprocess.run([build.jdk("java"), *dump, "-cp", build.join(jars)], capture_output=True, check=True)
        return archive


def quick(setup: Setup) -> str:
    """Two replicas of the second version join two, which get SIGTERM. Then a freeze and a kill."""
    with Service(setup.logs, [*THRIFTY, SHORT_TIMEOUT]) as service:
        old = service.start(2)
        build.class_path("version-2")
        service.await_serving(*old)
        with Clients(service, setup.corpus) as clients:
            new = service.start(2, "version-2")
            service.await_serving(*new)
            refusals = _finish_update(service, clients, old)
            service.freeze(new[0], seconds=TIMEOUT + 1.5)
            service.settle()
            service.kill(new[1])
            clients.await_answers(30)
    clients.require_flawless()
    return f"{clients.summary()}; {refusals}"


def scale(setup: Setup) -> str:
    """Two replicas grow to four, and two get SIGTERM at once: the oldest, and then the youngest."""
    with setup.service() as service:
        service.await_serving(*service.start(2))
        with Clients(service, setup.corpus) as clients:
            for leavers in (slice(0, 2), slice(2, 4)):
                service.start(2)
                replicas = service.by_rank()
                clients.await_answers()
                service.terminate(*replicas[leavers])
                service.settle()
                clients.await_answers()
    clients.require_flawless()
    return clients.summary()


def kill(setup: Setup) -> str:
    """Each rank of three is killed in turn, and replaced."""
    return _strike_ranks(setup, setup.service(), range(3), timeout=0)


def freeze(setup: Setup) -> str:
    """Each rank of three is frozen in turn, until the others have gone on."""
    return _strike_ranks(setup, setup.service(SHORT_TIMEOUT), range(3), TIMEOUT)


def default_freeze(setup: Setup) -> str:
    """Rank 0 is frozen, with default settings."""
    return _strike_ranks(setup, setup.service(), range(1), DEFAULT_TIMEOUT)


def both_holders(setup: Setup) -> str:
    """Both holders of some shards are killed, and loading them takes longer than a read may wait."""
    patience, load_time = 3, 5
    with setup.service(f"-Dnuvec.distributed.template.timeout={patience}", variant="slow-loader") as service:
        service.start(4)
        held = service.settle()
        first, *others = service.by_rank()
        second = max(others, key=lambda other: len(held[first.name] & held[other.name]))
        lost = held[first.name] & held[second.name]
        with Clients(service, setup.corpus) as clients:
            clients.await_answers()
            clients.require_flawless()
            service.set_load_time(load_time)
            service.kill(first, second)
            killed = time.monotonic()
            time.sleep(load_time - 1)
            service.set_load_time(0)
            service.settle()
            loaded = time.monotonic()
            clients.await_answers()
    clients.require_right()
    failed = clients.failed()
    require(failed, "no read failed, so none was seen to name a shard")
    for request in failed:
        require(request.kind == "search" and request.began < loaded, f"a {request.kind} failed: {request.error}")
        named = _shards_named(request.error)
        require(named and named <= lost, f"shards {sorted(lost)} were lost, but a read said: {request.error}")
    waited = [one for one in clients.answered(since=killed) if one.began < killed + load_time - 1]
    require(waited, "no read waited for the loads")
    return f"{clients.summary()}, each naming some of the {len(lost)} lost shards; {len(waited)} reads waited and were right"


def versions(setup: Setup) -> str:
    """Three replicas are replaced in turn by a version with two new fields and a new listener."""
    with setup.service() as service:
        old = service.start(3)
        service.await_serving(*old)
        with Clients(service, setup.corpus) as clients:
            for replica in old:
                service.await_serving(*service.start(1, "version-2"))
                if replica is not old[-1]:
                    clients.await_answers()
                    service.terminate(replica)
            refusals = _finish_update(service, clients, old[-1:])
    clients.require_flawless()
    return f"{clients.summary()}; {refusals}"


def checker(setup: Setup) -> str:
    """The oracle must catch an application that drops a shard, and one that drops some updates."""
    caught = []
    for variant in ("drops-a-shard", "drops-updates"):
        with setup.service(variant=variant, name=variant) as service:
            service.await_serving(*service.start())
            with Clients(service, setup.corpus, pause=0.1) as clients:
                clients.await_answers(400)
        by_hits = [flaw for flaw in clients.wrong if "lacks" in flaw]
        by_count = [flaw for flaw in clients.wrong if "were counted" in flaw]
        require(by_hits and by_count, f"{variant} was caught {len(by_hits)} times by hits, and {len(by_count)} by the count")
        caught.append(f"{variant}: {len(clients.wrong)} of {len(clients.answered())} answers were caught")
    return "; ".join(caught)


def _strike_ranks(setup: Setup, service: Service, ranks: range, timeout: int) -> str:
    """Freezes them if there is a timeout to wait for, and else kills them."""
    strikes: list[tuple[Replica, float]] = []
    with service:
        service.await_serving(*service.start(3))
        with Clients(service, setup.corpus) as clients:
            for rank in ranks:
                service.start(3 - len(service.staying()))
                victim = service.by_rank()[rank]
                clients.await_answers()
                strikes.append((victim, time.monotonic()))
                if timeout:
                    service.freeze(victim, seconds=timeout + RECOVERY_LIMIT + 2)
                else:
                    service.kill(victim)
                service.settle()
                clients.await_answers()
    clients.require_flawless()
    recoveries = [_recovery(service, clients, *strike) for strike in strikes]
    times = ", ".join(f"{since_change:.2f} ({since_fault:.2f})" for since_change, since_fault in recoveries)
    seen = f"{clients.summary()}; seconds from the change (and the fault) until reads were done: {times}"
    require(max(recoveries)[0] <= RECOVERY_LIMIT, f"right, but late: {seen}")
    return seen


def _recovery(service: Service, clients: Clients, victim: Replica, struck: float) -> tuple[float, float]:
    """A change begins when the first generation goes down. Reads count if they began up to 0.5 s after that."""
    downs = [end for one in service.replicas if one is not victim for end in one.generation_ends() if end > struck - 0.001]
    require(downs, f"no log says when {victim.name} was given up")
    changed = min(downs)
    ends = [one.ended for one in clients.answered() if one.replica is not victim and one.ended > struck and one.began < changed + 0.5]
    require(ends, f"no read met the loss of {victim.name}")
    return max(ends) - changed, max(ends) - struck


def _finish_update(service: Service, clients: Clients, last_old: list[Replica]) -> str:
    """Ends the last replicas of the first version. Until then new requests must be refused, and afterwards work."""

    def new_requests(since: float = 0) -> list[Request]:
        return [one for one in clients.requests if one.kind in NEW_KINDS and one.began >= since]

    def await_each_kind(since: float) -> None:
        wait_until("each new kind of request", lambda: {one.kind for one in new_requests(since)} == set(NEW_KINDS))

    await_each_kind(time.monotonic())
    early = new_requests()
    service.terminate(*last_old)
    service.settle()
    updated = time.monotonic()
    await_each_kind(updated)
    clients.await_answers(30)
    for request in early:
        require(request.error, f"a request with the new {request.kind} was answered beside the first version")
    for request in new_requests():
        refused = request.began < updated and "IncompatibleMemberException" in request.error
        require(refused or not request.error, f"a request with the new {request.kind} failed: {request.error}")
    return f"all {len(early)} new requests were refused before the end, and all {len(new_requests(updated))} after it worked"


def _shards_named(error: str) -> set[int]:
    lists = re.findall(r"shards? ([\d, ]+?)(?: and \d+ more)? of 'vectors'", error)
    return {int(number) for numbers in lists for number in re.findall(r"\d+", numbers)}
