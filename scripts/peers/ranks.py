"""The live ranks of one program, which run a round when asked and otherwise sleep.

A program is given a folder with the file `patterns`, and two FIFOs for each rank. When a rank is
ready, it writes a line to `out.RANK`, with the transports of its links if it knows them. Then it
blocks on `in.RANK`, where each line asks for a round: "OPERATION BYTES CALLS BATCHES BARRIER". It
answers in 64-bit integers: the heap bytes that it allocated, and the nanoseconds of each batch.
"""

import os
import re
import select
import subprocess
import tempfile
import time
from array import array
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from . import patterns, processes
from .processes import Failure

LIMIT_SECONDS = 180
MAX_BATCHES = 20_000


@dataclass(frozen=True)
class Load:
    """A call and its bytes. With no operation, each program makes its own."""

    size: int
    operation: str | None = None

    def __str__(self):
        return f"{self.operation or 'a sum'} of {self.size} B"


@dataclass(frozen=True)
class Round:
    """The median and mean time of a call, and the heap bytes of one on the worst rank.

    `state` is the machine's, if that was the same before and after the round.
    """

    micros: float
    mean_micros: float
    allocated: float = 0
    state: str | None = None


@contextmanager
def started(program):
    with ExitStack() as stack:
        yield Ranks(program, stack)


class Ranks:
    def __init__(self, program, stack):
        self.program = program
        self.batch_seconds = {}
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="compare-peers-")))
        (folder / "patterns").write_bytes(patterns.encoded(program.ranks, program.type))
        self.log = stack.enter_context(open(folder / "log", "a+", errors="replace"))
        launches = program.launches(folder, stack)
        self.processes = []
        stack.callback(processes.stop, self.processes)
        self.inputs = [fifo(folder / f"in.{rank}", stack) for rank in range(program.ranks)]
        outputs = [fifo(folder / f"out.{rank}", stack) for rank in range(program.ranks)]
        self.unread = {output: bytearray() for output in outputs}
        streams = {"stdin": subprocess.DEVNULL, "stdout": self.log, "stderr": self.log}
        start = time.monotonic()
        for command, variables in launches:
            self.processes.append(processes.spawn(command, variables, **streams))
        self.read_until(lambda unread: b"\n" in unread)
        self.seconds_to_ready = time.monotonic() - start
        self.check_transports()

    def check_transports(self):
        used = {word for line in self.unread.values() for word in line.decode().split()}
        if used and used != self.program.transports():
            raise Failure(f"{self.program} ran on {' and '.join(sorted(used))}")
        for line in self.unread.values():
            line.clear()

    def round(self, load, seconds):
        """Runs as many batches as fit in the time, judging by the last round of this load."""
        fitting = int(seconds / self.batch_seconds.get(load, float("inf")))
        batches = max(1, min(MAX_BATCHES, fitting))
        start = time.monotonic()
        [result] = self.run([(load, self.program.calls(load.size), batches)], barrier=True)
        self.batch_seconds[load] = (time.monotonic() - start) / batches
        return result

    def warm_up(self, load, seconds, seconds_of_a_round):
        end = time.monotonic() + seconds
        self.round(load, seconds_of_a_round)
        while time.monotonic() < end:
            self.round(load, seconds_of_a_round)

    def run(self, rounds, barrier):
        """Runs rounds of (load, calls, batches) with no pause between them."""
        lines = "".join(
            f"{load.operation or self.program.operation} {load.size} {calls} {count} {barrier:d}\n"
            for load, calls, count in rounds
        )
        for each in self.inputs:
            os.write(each, lines.encode())
        expected = 8 * sum(1 + batches for _, _, batches in rounds)
        self.read_until(lambda unread: len(unread) >= expected)
        return [self.take_round(calls, batches) for _, calls, batches in rounds]

    def take_round(self, calls, batches):
        replies = []
        for unread in self.unread.values():
            replies.append(array("q", unread[: 8 * (1 + batches)]))
            del unread[: 8 * (1 + batches)]
        allocated, *nanos = map(max, zip(*replies))
        scale = 1000 * calls
        return Round(median(nanos) / scale, fmean(nanos) / scale, allocated / batches / calls)

    def read_until(self, is_complete):
        deadline = time.monotonic() + LIMIT_SECONDS
        while not all(map(is_complete, self.unread.values())):
            readable, _, _ = select.select(list(self.unread), [], [], 0.5)
            for output in readable:
                self.unread[output] += os.read(output, 1 << 16)
            if not readable and any(process.poll() is not None for process in self.processes):
                raise self.failure("ended")
            if time.monotonic() > deadline:
                raise self.failure(f"did not answer within {LIMIT_SECONDS} s")

    def failure(self, what):
        self.log.seek(0)
        return Failure(f"{self.program} {what}:\n{self.log.read()[-4000:]}")

    def peak_resident_bytes(self):
        statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in self.processes]
        return 1024 * max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses)


def fifo(path, stack):
    os.mkfifo(path)
    # Opening it for both directions does not wait for the rank.
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
