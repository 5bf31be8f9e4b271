"""Open MPI as a peer: its installed versions, and the settings that are worth trying."""

import os
import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from . import tools
from .network import Loopback
from .processes import Unavailable, output_of
from .programs import Program

SECOND_PREFIX = Path(os.environ.get("OPEN_MPI_5") or tools.CACHE / "open-mpi-5")


@dataclass(frozen=True)
class Installation:
    folder: Path
    version: str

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
            found.setdefault(version[1], Installation(folder, version[1]))
    return list(found.values())


def describe_installations():
    text = "Open MPI " + (" and ".join(each.version for each in installations()) or "is absent")
    if all(each.is_before_5() for each in installations()):
        text += f" (version 5 is skipped: it is not in {SECOND_PREFIX}; set OPEN_MPI_5)"
    return text


@dataclass(frozen=True)
class OpenMpi(Program):
    transport: str = "tcp"
    network: Loopback = Loopback()
    operation: str = "all-reduce"
    installation: Installation | None = None
    settings: str = "default"

    def __str__(self):
        return f"Open MPI ({self.operation}, {self.ranks} ranks, {self.transport})"

    def variant(self):
        return f"{self.installation.version}, {self.settings}"

    def prepare(self):
        if not installations():
            raise Unavailable("Open MPI is missing: install openmpi-bin and libopenmpi-dev")
        for version in self.versions():
            version.executable()

    def executable(self):
        return tools.c_program("open_mpi", self.installation.folder / "mpicc")

    def versions(self):
        return [replace(self, installation=each) for each in installations()]

    def by_size(self, sizes, tuning):
        candidates = self.versions()
        if tuning.tries_settings:
            candidates = [replace(v, settings=name) for v in candidates for name in v.choices()]
        return tuning.quickest(candidates, sizes)

    def choices(self):
        """Settings by name. By default a large all-reduce allocates, and faults in, a buffer."""
        eager = self.eager()
        found = {"default": {}, "eager": eager}
        if self.operation == "all-reduce":
            forced = {"coll_tuned_use_dynamic_rules": 1}
            segmented = forced | {
                "coll_tuned_allreduce_algorithm": "segmented_ring",
                "coll_tuned_allreduce_algorithm_segmentsize": 2**18,
            }
            doubling = forced | {"coll_tuned_allreduce_algorithm": "recursive_doubling"}
            found["segmented ring"] = segmented
            found["segmented ring, eager"] = segmented | eager
            found["recursive doubling, eager"] = doubling | eager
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
        crowded = self.ranks > len(os.sched_getaffinity(0))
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
        # Several mpiruns are alive at once, and would share one folder for their sessions.
        return [([*command, self.executable(), folder, self.operation], {"TMPDIR": str(folder)})]
