"""The programs that are timed. Each checks its own results, and fails on a wrong one."""

import json
import os
import re
import secrets
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import tools
from .network import Hosts, Loopback
from .processes import Unavailable

MAX_CALLS = 32
BATCH_BYTES = 65536
VECTOR_MODULE = "--add-modules=jdk.incubator.vector"


class Program:
    network = Loopback()
    operation = "all-reduce"
    type = "float32"
    is_java = False

    @property
    def ranks(self):
        return self.network.ranks

    def prepare(self):
        """Compiles what it needs, or raises Unavailable."""
        self.network.prepare()

    def launches(self, folder, stack):
        """The command and variables of each process. ranks.py says what they do with the folder."""
        raise NotImplementedError

    def calls(self, size):
        """The calls of a warm batch: enough that reading the clock does not count."""
        return max(1, min(MAX_CALLS, BATCH_BYTES // size))

    def versions(self):
        """The programs that a cold case runs, to take the quickest at each size."""
        return [self]

    def by_load(self, loads, tuning):
        """The program that a warm case runs for each load."""
        return dict.fromkeys(loads, self)

    def variant(self):
        """What tells it from the other results of `versions` and `by_load`."""
        return ""


def ring_launches(network, command, settings, folder, stack):
    """For programs that read MLX's variables."""
    places = network.places(stack)
    hostfile = folder / "hosts.json"
    hostfile.write_text(json.dumps([[address] for _, address in places]))
    return [
        (prefix + command, settings | {"MLX_HOSTFILE": str(hostfile), "MLX_RANK": str(rank)})
        for rank, (prefix, _) in enumerate(places)
    ]


@dataclass(frozen=True)
class Ours(Program):
    """With no jar, the last release. `buffers` fixes the calls of a batch."""

    jar: Path | None
    flags: tuple[str, ...] = ()
    api: Path | None = None
    main: str = "Collectives"
    transport: str = "tcp"
    wire: str = "nuvec"
    network: Loopback | Hosts = Loopback()
    operation: str = "all-reduce"
    type: str = "float32"
    memory: str = "direct"
    buffers: int = 0
    is_java = True

    def __str__(self):
        build = "this build" if self.jar else "the release"
        return f"{build} ({self.ranks} ranks, {self.transport})"

    def prepare(self):
        super().prepare()
        if VECTOR_MODULE in self.flags and int(re.search(r"\d+", tools.java_version())[0]) < 21:
            raise Unavailable("the vector kernels need JDK 21 or later: set JAVA_HOME")
        tools.java_program(self.main, self.jar or tools.release_jar(), self.api)

    def launches(self, folder, stack):
        program = tools.java_program(self.main, self.jar or tools.release_jar(), self.api)
        command = [tools.jdk("java"), *self.flags, *program]
        command += [folder, self.type, self.memory]
        settings = {"WIRE": self.wire, "SHARED_MEMORY": str("shm" in self.transports()).lower()}
        # By default TCP is encrypted between hosts, and not on loopback.
        encrypted = "tcp+aes-gcm" in self.transports()
        if isinstance(self.network, Hosts) and not encrypted:
            settings["ENCRYPT"] = "false"
        elif isinstance(self.network, Loopback) and encrypted:
            settings["KEY"] = secrets.token_hex(16)
        settings = {"NUVEC_DISTRIBUTED_" + name: value for name, value in settings.items()}
        return ring_launches(self.network, command, settings, folder, stack)

    def transports(self):
        return set(self.transport.split(" and "))

    def calls(self, size):
        return self.buffers or super().calls(size)


@dataclass(frozen=True)
class Mlx(Program):
    type: str = "float32"
    python = os.environ.get("MLX_PYTHON", "python3")

    def __str__(self):
        return f"MLX ({self.type})"

    def prepare(self):
        probe = [self.python, "-c", "import mlx.core, numpy"]
        if not shutil.which(self.python) or subprocess.call(probe, stderr=subprocess.DEVNULL) != 0:
            raise Unavailable(f"{self.python} cannot import MLX and NumPy: set MLX_PYTHON")

    def launches(self, folder, stack):
        command = [self.python, tools.SOURCES / "mlx_ring.py", folder, self.type]
        return ring_launches(self.network, command, {}, folder, stack)


@dataclass(frozen=True)
class BareSocket(Program):
    network: Loopback | Hosts = Loopback()

    def __str__(self):
        return "the bare socket"

    def prepare(self):
        super().prepare()
        tools.c_program("bare_socket")

    def launches(self, folder, stack):
        prefixes, addresses = zip(*self.network.places(stack))
        return [
            ([*prefix, tools.c_program("bare_socket"), folder, rank, *addresses], {})
            for rank, prefix in enumerate(prefixes)
        ]


@dataclass(frozen=True)
class AesGcm(Program):
    flags: tuple[str, ...] = ()

    def __str__(self):
        return "AES-GCM alone"

    def launches(self, folder, stack):
        program = tools.java_program("AesGcm", tools.SOURCES)
        command = [tools.jdk("java"), *self.flags, *program, folder]
        return [([*command, rank], {}) for rank in range(self.ranks)]
