"""One rank of MLX's ring. It runs the rounds that ranks.py asks for, as sampler.h does in C.

Usage: mlx_ring.py FOLDER TYPE
"""

import sys
import time
from array import array
from functools import cache
from pathlib import Path

import mlx.core as mx
import numpy as np
from patterns import PERIOD

world = mx.distributed.init(strict=True, backend="ring")


class Batch:
    """Patterns are kept as words of bits, because NumPy has no bfloat16."""

    def __init__(self, patterns, dtype, size, calls):
        self.dtype, self.calls = dtype, calls
        self.words = max(1, size // 4)
        self.own = np.resize(patterns[world.rank()], self.words + PERIOD)
        self.sum = np.resize(patterns[world.size()], self.words + PERIOD)
        self.serial = 0

    def window(self, pattern, call):
        return pattern[(self.serial + call) % PERIOD :][: self.words]

    def sample(self, barrier):
        self.serial += self.calls
        data = [mx.array(self.window(self.own, i)).view(self.dtype) for i in range(self.calls)]
        mx.eval(data)
        if barrier:
            mx.eval(mx.distributed.all_sum(mx.array([0], mx.int32)))
        start = time.perf_counter_ns()
        for i in range(self.calls):
            # With no other reference to its input, MLX may sum in place.
            data[i] = mx.distributed.all_sum(data[i])
            mx.eval(data[i])
        nanos = time.perf_counter_ns() - start
        for i, result in enumerate(data):
            if not np.array_equal(np.asarray(result.view(mx.uint32)), self.window(self.sum, i)):
                sys.exit(f"rank {world.rank()} has a wrong result")
        return nanos


def main(folder, type_name):
    patterns = np.fromfile(Path(folder, "patterns"), np.uint32).reshape(-1, 2 * PERIOD)
    batch_of = cache(lambda size, calls: Batch(patterns, getattr(mx, type_name), size, calls))
    rank = world.rank()
    with open(f"{folder}/in.{rank}") as requests, open(f"{folder}/out.{rank}", "wb", 0) as out:
        out.write(b"\n")
        for line in requests:
            size, calls, batches, barrier = map(int, line.split()[1:])
            batch = batch_of(size, calls)
            out.write(array("q", [0, *(batch.sample(barrier) for _ in range(batches))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
