"""The benchmarks. Their clients never rest and their JVMs are not tuned, and every answer is judged."""

import itertools
import statistics
import time
from datetime import datetime, timedelta

from .clients import Clients
from .service import Service
from .trials import Setup

REPLICAS = 3
WARM_UP = 25
CALM = 15
PAIRS, ROUND = 5, 3

# Hazelcast warns that it is slower without them.
HAZELCAST_FLAGS = [
    "--add-modules=java.se",
    "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--add-opens=java.management/sun.management=ALL-UNNAMED",
    "--add-opens=jdk.management/com.sun.management.internal=ALL-UNNAMED",
]


def join(setup: Setup) -> str:
    """The longest pause in answers while a fourth replica starts, joins and loads."""
    with Service(setup.logs, [], "slow-loader") as service:
        service.start(REPLICAS)
        before = service.settle()
        service.set_load_time(setup.load_seconds)
        with Clients(service, setup.corpus, pause=0, write_share=0.05) as clients:
            time.sleep(WARM_UP)
            calm = time.monotonic()
            time.sleep(CALM)
            started = time.monotonic()
            service.start()
            after = service.settle()
            time.sleep(3)
            ended = time.monotonic()
    clients.require_flawless()
    return (
        f"{clients.summary()}\n  without a join: {_pauses(clients, calm, started)}"
        f"\n  with a join: {_pauses(clients, started, ended)}\n  {_moved(before, after)}"
    )


def moves(setup: Setup) -> str:
    """The share of the copies that each join moves, from two replicas to eight."""
    lines = []
    with setup.service() as service:
        service.start(2)
        before = service.settle()
        while len(before) < 8:
            service.start()
            after = service.settle()
            lines.append(f"\n  {_moved(before, after)}")
            before = after
    return "".join(lines)


def hazelcast(setup: Setup) -> str:
    """Searches on three replicas of the example, in turn with three on embedded Hazelcast."""
    with Service(setup.logs / "nuvec", []) as ours, Service(setup.logs / "hazelcast", HAZELCAST_FLAGS, "hazelcast") as peer:
        ours.start(REPLICAS)
        ours.settle()
        peer.await_serving(*peer.start(REPLICAS))
        rounds: dict[Service, list[tuple[float, float]]] = {ours: [], peer: []}
        for service in rounds:
            _round(setup, service, WARM_UP)
        for pair in range(PAIRS):
            for service in (peer, ours) if pair % 2 else (ours, peer):
                rounds[service].append(_round(setup, service, ROUND))
    lines = [
        f"{service.logs.name}: {_spread([rate for rate, _ in figures], 0)} answers a second,"
        f" p99 {_spread([p99 * 1000 for _, p99 in figures], 0)} ms"
        for service, figures in rounds.items()
    ]
    ratios = [a[0] / b[0] for a, b in zip(rounds[ours], rounds[peer])]
    return "\n  ".join(["median (range)", *lines, f"our rate over Hazelcast's: {_spread(ratios, 2)}"])


def _round(setup: Setup, service: Service, seconds: float) -> tuple[float, float]:
    """Answers a second, and the 99th percentile of their times."""
    began = time.monotonic()
    with Clients(service, setup.corpus, pause=0, write_share=0) as clients:
        time.sleep(seconds)
    clients.require_flawless()
    answers = clients.answered()
    rate = len(answers) / (max(one.ended for one in answers) - began)
    p99 = statistics.quantiles((one.ended - one.began for one in answers), n=100)[-1]
    service.note(f"{seconds} s: {rate:.0f} answers a second, p99 {p99 * 1000:.0f} ms")
    return rate, p99


def _pauses(clients: Clients, began: float, ended: float) -> str:
    """The longest times in which no client got an answer, with their starts as the logs would give them."""
    answers = [one for one in clients.answered() if began < one.ended < ended]
    moments = sorted([began, ended, *(one.ended for one in answers)])
    longest = sorted(((b - a, a) for a, b in itertools.pairwise(moments)), reverse=True)[:3]
    origin = datetime.now() - timedelta(seconds=time.monotonic())
    pauses = ", ".join(f"{length:.3f} s at {(origin + timedelta(seconds=at)).time().isoformat('milliseconds')}" for length, at in longest)
    slowest = max(one.ended - one.began for one in answers)
    return (
        f"{len(answers) / (ended - began):.0f} answers a second for {ended - began:.0f} s,"
        f" the slowest in {slowest:.2f} s; the longest pauses: {pauses}"
    )


def _moved(before: dict[str, set[int]], after: dict[str, set[int]]) -> str:
    moved = sum(len(shards - before.get(name, set())) for name, shards in after.items())
    copies = sum(map(len, after.values()))
    return f"a join to {len(before)} moved {moved} of {copies} copies, which is {moved / copies * len(after):.2f} / (N + 1)"


def _spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"
