"""The machine, and the state that it is in.

A virtual machine's cores move about on its host. While they share a cache, a cache line passes
between them several times as quickly as while they do not, and the programs rank differently.
"""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from . import processes, tools

STATES = ("quick", "slow")
SLOW_FROM_NANOS = 100


def cores():
    return len(os.sched_getaffinity(0))


def describe():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else os.uname().machine}, {cores()} cores"


def state():
    """One of STATES, or None on a machine with one core or no C compiler. It takes about 1 ms."""
    if cores() < 2 or not shutil.which("cc"):
        return None
    print(file=probe().stdin, flush=True)
    return STATES[int(probe().stdout.readline()) >= SLOW_FROM_NANOS]


@cache
def probe():
    """It ends with its input, and so with this script."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return processes.spawn([tools.c_program("core_to_core", "-pthread")], text=True, **pipes)
