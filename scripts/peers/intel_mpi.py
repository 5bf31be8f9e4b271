"""Intel MPI as a peer. It runs in a network namespace that has only loopback."""

import os
import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from . import machine, tools
from .network import Loopback
from .processes import Failure, output_of
from .programs import Program

PREFIX = Path(os.environ.get("INTEL_MPI") or tools.CACHE / "intel-mpi")
# Intel's run-time package has no header, and MPICH's has the same ABI.
HEADERS = [PREFIX / "include", tools.CACHE / "mpich" / "include"]
LOOPBACK_ONLY = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LIBRARIES = {
    "I_MPI_ROOT": str(PREFIX),
    "LD_LIBRARY_PATH": str(PREFIX / "lib"),
    "FI_PROVIDER_PATH": str(PREFIX / "lib"),
}
LINKS = {
    "shm": {"I_MPI_FABRICS": "shm"},
    "tcp": {
        "I_MPI_FABRICS": "ofi",
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": "lo",
        # Whatever the fabric, its collectives would otherwise share memory within a host.
        "I_MPI_COLL_INTRANODE": "pt2pt",
    },
}
SUM_ALGORITHMS = {"recursive doubling": "1", "Rabenseifner": "2", "ring": "8"}


@cache
def obstacle():
    """Why it cannot run, or None."""
    if not (PREFIX / "bin" / "mpiexec").exists():
        return f"it is not in {PREFIX}; set INTEL_MPI"
    if not any((folder / "mpi.h").exists() for folder in HEADERS):
        return f"there is no mpi.h in {' or '.join(map(str, HEADERS))}"
    if os.geteuid() != 0 or not shutil.which("ip"):
        return "its network namespace needs root and iproute2"
    return None


@cache
def version():
    banner = output_of([*LOOPBACK_ONLY, PREFIX / "bin" / "mpiexec", "--version"], LIBRARIES)
    if not (found := re.search(r"Intel.* Version (\S+)", banner)):
        raise Failure(f"{PREFIX} does not hold Intel MPI: its mpiexec says '{banner}'")
    return f"Intel MPI {found[1]}"


def describe():
    return f"Intel MPI is skipped ({obstacle()})" if obstacle() else version()


def candidates(transport, network, operation):
    if obstacle():
        return []
    default = IntelMpi(transport, network)
    algorithms = SUM_ALGORITHMS if operation == "all-reduce" else []
    return [default, *(replace(default, settings=name) for name in algorithms)]


@dataclass(frozen=True)
class IntelMpi(Program):
    transport: str
    network: Loopback
    settings: str = "default"

    def __str__(self):
        return f"{self.variant()} ({self.ranks} ranks, {self.transport})"

    def variant(self):
        return f"{version()}, {self.settings}"

    def launches(self, folder, stack):
        headers = [f"-I{each}" for each in HEADERS]
        executable = tools.c_program("mpi", *headers, PREFIX / "lib" / "libmpi.so")
        command = [*LOOPBACK_ONLY, PREFIX / "bin" / "mpiexec", "-bootstrap", "fork"]
        command += ["-hosts", "127.0.0.1", "-n", self.ranks, executable, folder]
        variables = LIBRARIES | LINKS[self.transport]
        if self.ranks > machine.cores():
            variables |= {"I_MPI_PIN": "0", "I_MPI_THREAD_YIELD": "2", "I_MPI_SPIN_COUNT": "1"}
        if self.settings in SUM_ALGORITHMS:
            variables["I_MPI_ADJUST_ALLREDUCE"] = SUM_ALGORITHMS[self.settings]
        return [(command, variables)]
