"""Finds jars and compilers, and compiles each driver once for a run of the script."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from .processes import Failure, Unavailable, output_of

SOURCES = Path(__file__).resolve().parent
ROOT = SOURCES.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nuvec-distributed")
SCRATCH = tempfile.TemporaryDirectory(prefix="compare-peers-")


def require(program, package):
    if not shutil.which(program):
        raise Unavailable(f"{program} is not on the PATH: install {package}")


def scratch_folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


@cache
def c_program(name, *options, compiler="cc"):
    require("cc", "gcc")
    program = scratch_folder() / name
    # conda-forge's mpicc would look for conda-forge's C compiler.
    command = [compiler, "-O2", "-o", program, SOURCES / f"{name}.c", *options]
    output_of(command, {"OMPI_CC": "cc"})
    return program


@cache
def java_program(name, jar, api=None):
    """The arguments of `java` that run it. It may name calls of `api` that the jar lacks."""
    classes = scratch_folder()
    options = ["-proc:none", "-cp", api or jar, "-sourcepath", SOURCES, "-d", classes]
    output_of([jdk("javac"), *options, SOURCES / f"{name}.java"])
    return ["-cp", f"{jar}:{classes}", name]


def jdk(tool):
    home = os.environ.get("JAVA_HOME")
    return Path(home, "bin", tool) if home else tool


@cache
def java_version():
    """Such as "openjdk 17.0.15 2025-04-15"."""
    return output_of([jdk("java"), "--version"]).splitlines()[0]


def command_line_jar(given):
    """A copy of the one given, or else of the one built last, so that a build may go on."""
    built = (ROOT / "nuvec-distributed-core" / "target").glob("*-cli.jar")
    jar = given or max(built, key=os.path.getmtime, default=None)
    if jar is None or not jar.is_file():
        raise Failure(f"{jar or 'the command-line jar'} is missing: run mvn package -DskipTests")
    return Path(shutil.copy(jar, scratch_folder()))


@cache
def release_jar():
    try:
        return Path(output_of([ROOT / "scripts" / "build-commit"]), "cli.jar")
    except Failure as failure:
        raise Unavailable(f"the last release could not be built: {failure}") from None
