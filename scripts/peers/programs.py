"""The programs that are timed. Equal ones are run once, however many cases use them.

`prepare` raises Unavailable if a program cannot run here. `run` returns what it printed: rows with
a type, bytes and medianMicros. Each program checks its own results, and fails on a wrong one.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import network
from .processes import Failure, run_all

SOURCES = Path(__file__).resolve().parent
ROOT = SOURCES.parent.parent
BUILD = ROOT / "target" / "compare-peers"
MIN_SAMPLES = 3


class Unavailable(Exception):
    """This machine lacks something that a program needs."""


@dataclass(frozen=True)
class Options:
    warm_up: float
    seconds: float
    jar: Path | None
    jvm_flags: list[str]
    open_mpi: str

    def timing(self):
        return [self.warm_up, self.seconds, MIN_SAMPLES]


def require(program, package):
    if not shutil.which(program):
        raise Unavailable(f"{program} is not on the PATH: install {package}")


def compile_c(compiler, name):
    BUILD.mkdir(parents=True, exist_ok=True)
    command = [compiler, "-O2", "-o", BUILD / name, SOURCES / f"{name}.c"]
    if subprocess.run(command, check=False).returncode != 0:
        raise Failure(f"{compiler} could not compile {name}.c")


def jdk(tool):
    home = os.environ.get("JAVA_HOME")
    return Path(home, "bin", tool) if home else tool


def command_line_jar(given):
    """The one given, or else the one that was built here last."""
    built = (ROOT / "nuvec-distributed-core" / "target").glob("*-cli.jar")
    jar = given or max(built, key=os.path.getmtime, default=None)
    if jar is None or not jar.is_file():
        raise Failure(f"{jar or 'the command-line jar'} is missing: run mvn package -DskipTests")
    return jar


def mlx_python():
    return os.environ.get("MLX_PYTHON", "python3")


def loopback_addresses(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]


@contextmanager
def ring_variables(addresses):
    """MLX's variables for each rank."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as hostfile:
        json.dump([[address] for address in addresses], hostfile)
        hostfile.flush()
        yield [{"MLX_HOSTFILE": hostfile.name, "MLX_RANK": str(r)} for r in range(len(addresses))]


@dataclass(frozen=True)
class Ours:
    sizes: tuple[int, ...]
    transport: str = "tcp"
    wire: str = "nuvec"
    ranks: int = 2
    operation: str = "all-reduce"
    types: str = "float32"
    flags: tuple[str, ...] = ()
    shaped: bool = False
    is_ours = True

    def __str__(self):
        words = [self.operation, self.types, f"{self.ranks} ranks", self.transport, *self.flags]
        return f"nuvec ({', '.join(words)}, {self.wire} wire)"

    def prepare(self, options):
        command_line_jar(options.jar)
        if self.shaped:
            require("tc", "iproute2")
            if os.geteuid() != 0:
                raise Unavailable("making network namespaces needs root")

    def run(self, options):
        jar = command_line_jar(options.jar)
        command = [jdk("java"), *options.jvm_flags, "-jar", jar, "bench", "--json"]
        command += ["--operations", self.operation, "--types", self.types, *self.flags]
        command += ["--sizes", ",".join(map(str, self.sizes)), "--samples", MIN_SAMPLES]
        # AES-GCM is slow until its intrinsics are compiled in, which takes many records.
        warm_up = options.warm_up * (4 if self.is_encrypted() else 1)
        command += ["--warm-up", warm_up, "--time", options.seconds]
        settings = self.settings()
        with ExitStack() as stack:
            if self.shaped:
                prefixes, addresses = stack.enter_context(network.shaped_hosts(self.ranks))
            else:
                prefixes, addresses = [[]] * self.ranks, loopback_addresses(self.ranks)
            ranks = zip(prefixes, stack.enter_context(ring_variables(addresses)))
            result = run_all([(prefix + command, ring | settings) for prefix, ring in ranks])
        if (result["transport"], result["wire"]) != (self.transport, self.wire):
            raise Failure(f"{self} ran on {result['transport']} and the {result['wire']} wire")
        return result

    def is_encrypted(self):
        return self.transport.endswith("aes-gcm")

    def settings(self):
        settings = {"WIRE": self.wire, "SHARED_MEMORY": str(self.transport == "shm").lower()}
        if self.is_encrypted():
            settings["KEY"] = secrets.token_hex(16)
        return {"NUVEC_DISTRIBUTED_" + name: value for name, value in settings.items()}


@dataclass(frozen=True)
class Mlx:
    sizes: tuple[int, ...]
    types: str = "float32"
    is_ours = False

    def __str__(self):
        return f"MLX ({self.types})"

    def prepare(self, options):
        probe = [mlx_python(), "-c", "import mlx.core, numpy"]
        if not shutil.which(probe[0]) or subprocess.call(probe, stderr=subprocess.DEVNULL) != 0:
            raise Unavailable(f"{probe[0]} cannot import MLX and NumPy: set MLX_PYTHON")

    def run(self, options):
        command = [mlx_python(), SOURCES / "mlx_ring.py", self.types, *options.timing(), *self.sizes]
        with ring_variables(loopback_addresses(2)) as ranks:
            return run_all([(command, variables) for variables in ranks])


@dataclass(frozen=True)
class BareSocket:
    sizes: tuple[int, ...]
    is_ours = False

    def __str__(self):
        return "bare socket"

    def prepare(self, options):
        require("cc", "gcc")
        compile_c("cc", "bare_socket")

    def run(self, options):
        return run_all([([BUILD / "bare_socket", *options.timing(), *self.sizes], {})])


@dataclass(frozen=True)
class AesGcm:
    sizes: tuple[int, ...]
    is_ours = False

    def __str__(self):
        return "AES-GCM alone"

    def prepare(self, options):
        subprocess.run([jdk("javac"), "-d", BUILD, SOURCES / "AesGcm.java"], check=True)

    def run(self, options):
        command = [jdk("java"), *options.jvm_flags, "-cp", BUILD, "AesGcm", *self.sizes]
        return run_all([(command, {})] * 2)
