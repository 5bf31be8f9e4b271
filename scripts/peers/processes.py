"""Runs the processes of one measurement, and leaves none behind."""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack

LIMIT_SECONDS = 180


class Failure(Exception):
    """A program failed, hung or got a wrong result."""


def run_all(launches):
    """Runs (command, variables) pairs at once, and returns the JSON that the first one printed."""
    with ExitStack() as stack:
        running = {}
        stack.callback(stop, running)
        outputs = []
        for command, variables in launches:
            out, err = (stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(2))
            process = subprocess.Popen(
                [str(word) for word in command],
                env=inherited() | variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
            running[process] = err
            outputs.append(out)
        peak = wait_for(running)
        outputs[0].seek(0)
        return json.loads(outputs[0].readlines()[-1]) | {"peakResidentBytes": peak}


def inherited():
    """A key or hostfile left in the caller's shell must not change a case."""
    ours = ("NUVEC_DISTRIBUTED_", "MLX_", "JACCL_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def wait_for(running):
    """Returns the greatest peak of resident memory."""
    deadline = time.monotonic() + LIMIT_SECONDS
    peak = 0
    while running:
        time.sleep(0.05)
        for process in list(running):
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                process.returncode = os.waitstatus_to_exitcode(status)
                errors = running.pop(process)
                peak = max(peak, usage.ru_maxrss * 1024)
                if process.returncode != 0:
                    raise failure(process, f"exited with {process.returncode}", errors)
            elif time.monotonic() > deadline:
                raise failure(process, f"did not end within {LIMIT_SECONDS} s", running[process])
    return peak


def failure(process, what, errors):
    errors.seek(0)
    return Failure(f"{' '.join(process.args)} {what}:\n{errors.read()[-4000:]}")


def stop(running):
    for process in running:
        # mpirun ends its ranks on this signal, and could not on SIGKILL.
        process.send_signal(signal.SIGTERM)
    for process in running:
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
