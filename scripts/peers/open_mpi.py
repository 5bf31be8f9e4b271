"""Open MPI as a peer: its installed versions, and the settings that are worth trying."""

import os
import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from . import machine, tools
from .network import Loopback
from .processes import output_of
from .programs import Program

SECOND_PREFIX = Path(os.environ.get("OPEN_MPI_5") or tools.CACHE / "open-mpi-5")
SUM_ALGORITHM = "coll_tuned_allreduce_algorithm"
UCX_LINKS = {"shm": {"UCX_TLS": "self,sm"}, "tcp": {"UCX_TLS": "self,tcp", "UCX_NET_DEVICES": "lo"}}


@dataclass(frozen=True)
class Installation:
    folder: Path
    version: str
    has_ucx: bool

    def is_before_5(self):
        return int(self.version.split(".")[0]) < 5


@cache
def installations():
    """The one on the PATH, and the one at SECOND_PREFIX."""
    found = {}
    for mpirun in filter(None, map(shutil.which, ["mpirun", SECOND_PREFIX / "bin" / "mpirun"])):
        folder = Path(mpirun).parent
        version = re.search(r"\(Open ?(?:MPI|RTE)\) (\S+)", output_of([mpirun, "--version"]))
        if version and (folder / "mpicc").exists():
            has_ucx = (folder / "ucx_info").exists()
            found.setdefault(version[1], Installation(folder, version[1], has_ucx))
    return list(found.values())


def describe():
    versions = [each.version + " with UCX" * each.has_ucx for each in installations()]
    text = "Open MPI " + (" and ".join(versions) or "is absent")
    if all(each.is_before_5() for each in installations()):
        text += f" (version 5 is skipped: it is not in {SECOND_PREFIX}; set OPEN_MPI_5)"
    return text


def defaults(transport, network):
    return [OpenMpi(each, transport, network) for each in installations()]


def candidates(transport, network, operation):
    return [
        replace(version, settings=name)
        for version in defaults(transport, network)
        for name, settings in version.choices().items()
        if operation == "all-reduce" or SUM_ALGORITHM not in settings
    ]


@dataclass(frozen=True)
class OpenMpi(Program):
    installation: Installation
    transport: str
    network: Loopback
    settings: str = "default"

    def __str__(self):
        return f"{self.variant()} ({self.ranks} ranks, {self.transport})"

    def variant(self):
        return f"Open MPI {self.installation.version}, {self.settings}"

    def choices(self):
        """Settings by name. By default a large all-reduce allocates, and faults in, a buffer."""
        eager = self.eager()
        forced = {"coll_tuned_use_dynamic_rules": 1}
        segmented = forced | {
            SUM_ALGORITHM: "segmented_ring",
            "coll_tuned_allreduce_algorithm_segmentsize": 2**18,
        }
        doubling = forced | {SUM_ALGORITHM: "recursive_doubling"}
        found = {
            "default": {},
            "eager": eager,
            "segmented ring": segmented,
            "segmented ring, eager": segmented | eager,
            "recursive doubling, eager": doubling | eager,
        }
        if self.installation.has_ucx:
            # Left to itself, Open MPI takes UCX only for an RDMA device.
            ucx = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
            found |= {"UCX": ucx, "UCX, segmented ring": ucx | segmented}
        return found

    def eager(self):
        if self.transport == "tcp":
            return {"btl_tcp_eager_limit": 2**21, "btl_tcp_max_send_size": 2**21}
        if self.installation.is_before_5():
            return {"btl_vader_eager_limit": 32768, "btl_vader_single_copy_mechanism": "none"}
        return {"btl_sm_eager_limit": 32768, "smsc": "^cma"}

    def links(self):
        if self.transport == "tcp":
            return {"btl": "self,tcp", "btl_tcp_if_include": "127.0.0.1/8"}
        return {"btl": "self,vader" if self.installation.is_before_5() else "self,sm"}

    def launches(self, folder, stack):
        crowded = self.ranks > machine.cores()
        command = [self.installation.folder / "mpirun", "-n", self.ranks, "--oversubscribe"]
        command += ["--bind-to", "none" if crowded else "hwthread"]
        if os.geteuid() == 0:
            command.append("--allow-run-as-root")
        # Version 5 refuses loopback here, but on one machine has no daemon to talk to.
        if self.installation.is_before_5():
            command += ["--mca", "oob_tcp_if_include", "lo"]
        settings = {"pml": "ob1", "mpi_yield_when_idle": int(crowded)}
        for setting in (settings | self.links() | self.choices()[self.settings]).items():
            command += ["--mca", *setting]
        executable = tools.c_program("mpi", compiler=self.installation.folder / "mpicc")
        # Several mpiruns are alive at once, and would share one folder for their sessions.
        variables = {"TMPDIR": str(folder)} | UCX_LINKS[self.transport]
        return [([*command, executable, folder], variables)]
