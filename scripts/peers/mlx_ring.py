"""MLX's ring as a peer, timed as `bench` is (see method.h).

Usage, as each rank: mlx_ring.py TYPE,... WARM_UP SECONDS SAMPLES BYTES...
"""

import json
import sys
import time

import mlx.core as mx
import numpy as np

PERIOD = 4093
MAX_BATCH = 32
BATCH_BYTES = 65536

world = mx.distributed.init(strict=True, backend="ring")


def values_of(rank):
    mixed = (np.arange(PERIOD, dtype=np.uint32) + rank * PERIOD + 1) * np.uint32(0x9E3779B1)
    return 1 + (((mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)) >> 28)


class Workload:
    """Patterns are kept as bits, because NumPy has no bfloat16."""

    def __init__(self, dtype, size):
        self.dtype = dtype
        self.bits = {2: mx.uint16, 4: mx.uint32}[dtype.size]
        self.count = max(1, size // dtype.size)
        self.calls = max(1, min(MAX_BATCH, BATCH_BYTES // (self.count * dtype.size)))
        self.own = self.pattern(values_of(world.rank()))
        self.sum = self.pattern(sum(values_of(rank) for rank in range(world.size())))
        self.serial = 0
        self.wrong = 0

    def pattern(self, values):
        period = np.array(mx.array(values).astype(self.dtype).view(self.bits))
        return np.resize(period, self.count + PERIOD)

    def window(self, pattern, call):
        return pattern[(self.serial + call) % PERIOD :][: self.count]

    def sample(self, deadline):
        self.serial += self.calls
        data = [mx.array(self.window(self.own, i)).view(self.dtype) for i in range(self.calls)]
        mx.eval(data)
        mx.eval(mx.distributed.all_sum(mx.array([0], mx.int32)))
        start = time.perf_counter()
        for i in range(self.calls):
            # With no other reference to its input, MLX may sum in place.
            data[i] = mx.distributed.all_sum(data[i])
            mx.eval(data[i])
        end = time.perf_counter()
        worst = mx.distributed.all_max(mx.array([end - start, float(end >= deadline)])).tolist()
        for i, result in enumerate(data):
            actual = np.asarray(result.view(self.bits))
            self.wrong += int(np.count_nonzero(actual != self.window(self.sum, i)))
        return worst[0] * 1e6 / self.calls, worst[1] != 0

    def sample_for(self, seconds, at_least):
        deadline = time.perf_counter() + seconds
        samples, time_is_up = [], False
        while len(samples) < at_least or not time_is_up:
            micros, time_is_up = self.sample(deadline)
            samples.append(micros)
        return sorted(samples)


def measure(type_name, size, warm_up, seconds, samples):
    workload = Workload(getattr(mx, type_name), size)
    workload.sample_for(warm_up, 1)
    micros = workload.sample_for(seconds, samples)
    return {
        "type": type_name,
        "bytes": workload.count * workload.dtype.size,
        "medianMicros": micros[len(micros) // 2],
        "wrong": workload.wrong,
    }


def main(types, warm_up, seconds, samples, *sizes):
    rows = [
        measure(name, int(size), float(warm_up), float(seconds), int(samples))
        for name in types.split(",")
        for size in sizes
    ]
    if world.rank() == 0:
        print(json.dumps({"rows": rows}))
    wrong = sum(row["wrong"] for row in rows)
    if wrong:
        sys.exit(f"rank {world.rank()} saw {wrong} wrong elements")


if __name__ == "__main__":
    main(*sys.argv[1:])
