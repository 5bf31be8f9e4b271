"""What is compared with what, and the targets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median

from .network import LINE_BITS_PER_SECOND
from .open_mpi import OpenMpi
from .programs import AesGcm, BareSocket, Mlx, Ours

KIB, MIB = 2**10, 2**20
SIZES = (8, KIB, 64 * KIB, MIB, 16 * MIB, 128 * MIB)


@dataclass(frozen=True)
class Comparison:
    """Ratios of the peer's time to ours. `overall` is a target for their geometric mean."""

    name: str
    title: str
    ours: Ours
    peer: object
    overall: float | None = None
    each: float | None = None
    from_bytes: int = 0

    def programs(self):
        return [self.ours, self.peer]


@dataclass(frozen=True)
class Figures:
    """A table of our own figures. `tabulate` takes each program's runs, and returns the rows."""

    name: str
    title: str
    sources: list[Ours]
    tabulate: Callable

    def programs(self):
        return self.sources


def build(sizes=None):
    sweep = sizes or SIZES
    large = sizes or (16 * MIB,)
    tcp = Ours(sweep)
    shm = Ours(sweep, transport="shm")
    mlx_wire = Ours(sweep, wire="mlx")
    heap = replace(tcp, flags=("--heap",))
    halves = "bfloat16,float16"
    listed = Ours(sizes or (4 * KIB,), flags=("--buffers=1000",))
    small = Ours(sizes or (8,), transport="shm")

    def against_open_mpi(name, title, ours, **targets):
        peer = OpenMpi(ours.sizes, ours.transport, ours.ranks, ours.operation)
        return Comparison(name, f"{title}, against Open MPI", ours, peer, **targets)

    return [
        against_open_mpi("tcp", "2 ranks, TCP", tcp, overall=1.25, each=0.8),
        against_open_mpi("shm", "2 ranks, shared memory", shm, overall=1.25, each=0.8),
        against_open_mpi("tcp4", "4 ranks, TCP", replace(tcp, ranks=4), overall=1),
        against_open_mpi("shm4", "4 ranks, shared memory", replace(shm, ranks=4), overall=1),
        against_open_mpi(
            "all-gather", "All-gather, TCP", replace(tcp, operation="all-gather"), overall=1
        ),
        against_open_mpi(
            "broadcast", "Broadcast, TCP", replace(tcp, operation="broadcast"), overall=1
        ),
        against_open_mpi(
            "mlx-mpi", "The mlx wire from 64 KiB", mlx_wire, overall=1, from_bytes=64 * KIB
        ),
        Comparison("mlx", "The mlx wire, against MLX", mlx_wire, Mlx(sweep), each=1),
        Comparison(
            "half",
            "Half precision on the mlx wire, against MLX",
            Ours(large, wire="mlx", types=halves),
            Mlx(large, halves),
            each=1.5,
        ),
        Comparison("heap", "float[], against a direct buffer, TCP", heap, tcp, each=1 / 1.3),
        Comparison(
            "encrypted",
            "Encrypted TCP, against the JDK's AES-GCM alone",
            Ours(large, transport="tcp+aes-gcm"),
            AesGcm(large),
            each=0.6,
        ),
        Comparison(
            "fused",
            "1,000 buffers fused, against a call each, TCP",
            replace(listed, operation="fused"),
            replace(listed, operation="unfused"),
            each=3,
        ),
        Comparison("socket", "TCP, against a bare socket exchange in C", tcp, BareSocket(sweep)),
        Comparison(
            "statistics",
            "Statistics on, against off, shared memory",
            replace(small, flags=("--statistics",)),
            small,
        ),
        Figures("allocation", "Heap bytes a call (target: 0 awake)", [tcp, shm, heap], allocation),
        Figures("cold", "The first ten calls in a cold JVM, µs", [tcp, shm], first_calls),
        Figures(
            "large",
            "Time and memory as the message grows, TCP",
            [Ours((size,)) for size in sizes or (128 * MIB, 1280 * MIB)],
            growth,
        ),
        Figures(
            "shaped",
            "4 ranks on links of 1 Gbit/s (target: 90% of line rate)",
            [Ours(large, ranks=4, shaped=True)],
            line_rate,
        ),
    ]


def size_name(size):
    for unit, name in ((2**30, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:.3g} {name}"
    return f"{size} B"


def medians(runs, field):
    """Each row of the first run, with the median of a field over all runs."""
    return [(rows[0], median(row[field] for row in rows)) for rows in by_row(runs)]


def by_row(runs):
    return list(zip(*(run["rows"] for run in runs)))


def allocation(*programs):
    return [
        {"Transport": runs[0]["transport"], "Memory": runs[0]["memory"]}
        | {size_name(row["bytes"]): heap for row, heap in medians(runs, "heapBytesPerCall")}
        for runs in programs
    ]


def first_calls(*programs):
    return [
        {"Transport": runs[0]["transport"]}
        | {"Size": size_name(min(runs[0]["rows"][0]["bytes"], 64 * KIB))}
        | {
            str(call + 1): median(micros)
            for call, micros in enumerate(zip(*(run["firstCallsMicros"] for run in runs)))
        }
        for runs in programs
    ]


def growth(*programs):
    return [
        {
            "Size": size_name(row["bytes"]),
            "Time, ms": micros / 1e3,
            "GB/s": row["bytes"] / micros / 1e3,
            "Peak resident memory beyond the buffer, MiB": (
                median(run["peakResidentBytes"] for run in runs) - row["bytes"]
            )
            / MIB,
        }
        for runs in programs
        for row, micros in medians(runs, "medianMicros")
    ]


def line_rate(runs):
    shares = [(row, bus * 8e9 / LINE_BITS_PER_SECOND) for row, bus in medians(runs, "busGBps")]
    return [
        {
            "Size": size_name(row["bytes"]),
            "Bus bandwidth, % of line rate": 100 * share,
            "Target": "met" if share >= 0.9 else "MISSED",
        }
        for row, share in shares
    ]
