"""Starts processes, and leaves none behind."""

import os
import subprocess


class Failure(Exception):
    """A program failed, hung or got a wrong result."""


class Unavailable(Exception):
    """This machine lacks something that a case needs."""


def spawn(command, variables=None, **streams):
    words = [str(word) for word in command]
    return subprocess.Popen(words, env=inherited() | (variables or {}), **streams)


def output_of(command, variables=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = spawn(command, variables, text=True, **pipes)
    out, errors = process.communicate()
    if process.returncode != 0:
        raise Failure(f"{' '.join(process.args)} failed:\n{errors.strip()}")
    return out.strip()


def inherited():
    """A key, hostfile or flag left in the caller's shell must not change a case."""
    settings = ("NUVEC_DISTRIBUTED_", "MLX_", "JACCL_", "OMPI_MCA_", "UCX_", "I_MPI_", "FI_")
    flags = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
    return {k: v for k, v in os.environ.items() if not k.startswith(settings + flags)}


def stop(processes):
    """For processes whose input has been closed, which they take as the sign to end."""
    # mpirun ends its ranks on SIGTERM, and could not on SIGKILL.
    for insist in (subprocess.Popen.terminate, subprocess.Popen.kill):
        try:
            for process in processes:
                process.wait(3)
        except subprocess.TimeoutExpired:
            for process in processes:
                insist(process)
    for process in processes:
        process.wait()
