"""What is compared with what."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from . import pairing
from .mpi import BestMpi
from .network import Hosts, Loopback
from .programs import VECTOR_MODULE, AesGcm, BareSocket, Mlx, Ours, Program
from .ranks import Load

KIB, MIB = 2**10, 2**20
SIZES = (8, KIB, 64 * KIB, MIB, 16 * MIB, 128 * MIB)
OTHER_CALLS = ("broadcast", "reduce", "gather", "scatter", "all-gather", "all-to-all")
SCANS = ("scan", "exclusive-scan", "sum-scatter")
LINKS = {"tcp": "TCP", "shm": "shared memory"}


@dataclass(frozen=True)
class Case:
    """A ratio is the reference's time over the subject's. `labels` names them, subject first.

    All `operations` run in the same processes. With none, each program makes its own call.
    """

    name: str
    title: str
    subject: Program
    reference: Program
    labels: tuple[str, str]
    sizes: tuple[int, ...] = SIZES
    operations: tuple[str | None, ...] = (None,)
    measure: Callable = pairing.warm
    runs: int = 3
    rounds: int = 8
    time: float = 0.02
    warm_up: float = 6
    extra: str = ""

    def is_named(self, name):
        return name in (self.name, self.name.split("/")[0])

    def loads(self):
        return [Load(size, operation) for operation in self.operations for size in self.sizes]


def main_cases(ours):
    """Those that run when no case is named."""
    yield Case("self", "This build against itself, TCP", ours, ours, ("First", "Second"))
    for link, words in LINKS.items():
        linked = replace(ours, transport=link)
        yield against_mpi(link, f"Warm sum, {words}", linked)
        yield other_calls(f"calls/{link}", f"Warm, {words}", linked)
        yield replace(other_calls(f"scans/{link}", f"Warm, {words}", linked), operations=SCANS)
        title = f"A new JVM's second pass, {words}, against Open MPI's defaults"
        programs = linked, BestMpi(link, ours.network)
        labels = "Ours", "Open MPI"
        yield Case(f"cold/{link}", title, *programs, labels, measure=pairing.cold, runs=5)
        yield Case(
            f"float16/{link}",
            f"A sum of float16 against the same bytes of float32, {words}",
            linked,
            replace(linked, type="float16"),
            ("float32", "float16"),
            (16 * MIB,),
            warm_up=3,
        )
        title = f"From the JVM's start to its first sum, {words}"
        method = {"measure": pairing.start_up, "runs": 9, "extra": "difference"}
        first_sum = replace(linked, main="FirstSum")
        yield against_release(f"first-sum/{link}", title, first_sum, **method)
    vector = replace(ours, transport="shm", flags=(*ours.flags, VECTOR_MODULE))
    yield against_mpi("vector", "Warm sum, shared memory, with the Vector module", vector)
    encrypted = replace(ours, transport="tcp+aes-gcm")
    one_size = {"sizes": (16 * MIB,), "warm_up": 3}
    title = "A sum over encrypted TCP, against one in the clear"
    yield Case("encrypted/clear", title, ours, encrypted, ("Clear", "Encrypted"), **one_size)
    title = "A sum over encrypted TCP, against the JDK's AES-GCM alone"
    labels = "Ours", "AES-GCM"
    yield Case("encrypted/cipher", title, encrypted, AesGcm(ours.flags), labels, **one_size)
    yield from on_two_hosts(ours)
    delayed = Hosts("ABCD", delay_micros=1000)
    yield on_four_hosts("delay", "4 hosts with 1 ms of delay each way", ours, delayed, runs=3)


def on_two_hosts(ours):
    def placed(order, **changes):
        transport = "tcp" if order == "AB" else "shm and tcp"
        return replace(ours, network=Hosts(order), transport=transport, **changes)

    # The link sets the pace, so these need few rounds. Their few calls are slow to warm a JVM up.
    brief = {"sizes": (8 * MIB,), "runs": 2, "rounds": 4, "warm_up": 2}
    families = {"all-reduce": "hosts", "broadcast": "hosts-broadcast", "all-gather": "hosts-gather"}
    for operation, family in families.items():
        for order in ("AABB", "ABAB", "ABBA"):
            yield Case(
                f"{family}/{order}",
                f"{operation.capitalize()} on 2 hosts at 1 Gbit/s, ranks {order} against AB",
                placed("AB", operation=operation),
                placed(order, operation=operation),
                ("AB", order),
                **brief,
            )
    for order in ("AB", "AABB"):
        yield Case(
            f"wire-type/{order}",
            f"bfloat16 on the wire against float32, 2 hosts at 1 Gbit/s, ranks {order}",
            placed(order, operation="fused", main="Bfloat16Wire"),
            placed(order, operation="fused"),
            ("bfloat16", "float32"),
            **brief | {"warm_up": 8},
        )


def other_cases(ours):
    for link, words in LINKS.items():
        linked = replace(ours, transport=link)
        yield against_release(f"release/{link}", f"Warm sum, {words}", linked)
        title = f"A new JVM's second pass, {words}"
        yield against_release(f"release-cold/{link}", title, linked, measure=pairing.cold, runs=9)
        crowded = replace(linked, network=Loopback(4))
        yield against_mpi(f"{link}4", f"Warm sum on 4 ranks, {words}", crowded)
        title = f"Warm on 4 ranks, {words}"
        yield replace(other_calls(f"calls4/{link}", title, crowded), warm_up=40)
    yield from ways_of_calling(ours)
    yield from default_encryption(ours)
    shm = replace(ours, transport="shm")
    title = "This build against itself, shared memory"
    yield Case("self-shm", title, shm, shm, ("First", "Second"))
    mlx_wire = replace(ours, wire="mlx")
    yield against_mpi("mlx-mpi", "The mlx wire", mlx_wire, sizes=SIZES[2:])
    yield Case("mlx", "The mlx wire, against MLX", mlx_wire, Mlx(), ("Ours", "MLX"))
    for half in ("bfloat16", "float16"):
        title = f"{half} on the mlx wire, against MLX"
        programs = replace(mlx_wire, type=half), Mlx(half)
        yield Case(f"half/{half}", title, *programs, ("Ours", "MLX"), (16 * MIB,), warm_up=3)
    heap = replace(ours, memory="heap")
    yield Case("heap", "A float[] against a direct buffer, TCP", heap, ours, ("float[]", "Direct"))
    listed = replace(ours, buffers=1000)
    yield Case(
        "fused",
        "1,000 buffers fused against a call each, TCP: time for a buffer",
        replace(listed, operation="fused"),
        listed,
        ("Fused", "A call each"),
        (4 * KIB,),
        warm_up=3,
    )
    socket = Case("socket", "TCP, against a bare socket", ours, BareSocket(), ("Ours", "Socket"))
    yield socket
    title = "A very large sum, against a bare socket"
    yield replace(socket, name="large", title=title, sizes=(1280 * MIB,), rounds=3, extra="memory")
    yield on_four_hosts("shaped", "4 hosts at 1 Gbit/s", ours, Hosts("ABCD"), runs=2, rounds=4)


def default_encryption(ours):
    for name, words, hosts in (
        ("1g", "at 1 Gbit/s", Hosts("AB")),
        ("unlimited", "with no limit", Hosts("AB", unlimited=True)),
    ):
        clear = replace(ours, network=hosts)
        yield Case(
            f"default-encryption/{name}",
            f"A sum on 2 hosts {words}, default settings against encrypt=false",
            replace(clear, transport="tcp+aes-gcm"),
            clear,
            ("Default", "encrypt=false"),
            (8, 64 * KIB, 16 * MIB),
            runs=2,
            rounds=4,
        )


def other_calls(name, title, ours):
    return against_mpi(name, title, ours, operations=OTHER_CALLS, rounds=5, warm_up=12)


def ways_of_calling(ours):
    title = "A sum in a sub-group against one in a group of that size, TCP"
    yield Case("sub-group", title, replace(ours, main="SubGroup"), ours, ("Sub-group", "Group"))
    in_turn = replace(ours, main="Overlap", operation="fused", network=Hosts("AB"))
    yield Case(
        "overlap",
        "100 ms of work beside 100 ms of submitted sums, 2 hosts at 1 Gbit/s",
        replace(in_turn, flags=(*ours.flags, "-Dsubmit=true")),
        in_turn,
        ("Submitted", "In turn"),
        (11776 * KIB,),
        runs=2,
        warm_up=10,
    )


def against_mpi(name, title, ours, **method):
    peer = BestMpi(ours.transport, ours.network)
    return Case(name, f"{title}, against the best MPI", ours, peer, ("Ours", "MPI"), **method)


def against_release(name, title, ours, **method):
    programs = replace(ours, jar=None), ours
    return Case(name, f"{title}, against the release", *programs, ("Release", "Now"), **method)


def against_build(case, jar):
    """Times the case's variant of this library on two builds. Above 1, this build is quicker."""
    ours = case.reference if isinstance(case.reference, Ours) else case.subject
    title = f"`{case.name}` on this build, against another"
    programs = {"subject": ours, "reference": replace(ours, jar=jar)}
    return replace(case, title=title, labels=("This", "Other"), **programs)


def on_four_hosts(name, title, ours, hosts, **method):
    return Case(
        name,
        f"{title}, against a bare socket",
        replace(ours, network=hosts),
        BareSocket(hosts),
        ("Ours", "Socket"),
        (16 * MIB,),
        time=0.3,
        warm_up=12,
        extra="rate",
        **method,
    )
