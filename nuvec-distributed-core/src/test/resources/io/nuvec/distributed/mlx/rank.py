"""An MLX rank. Makes each call that standard input names, and prints its result's CRC-32.

A call is "KIND TYPE COUNT ARGUMENT". Its input repeats the bytes of DIRECTORY/TYPE.RANK.
"""

import sys
import zlib
from pathlib import Path

import mlx.core as mx
import numpy as np

print("forming")
world = mx.distributed.init(strict=True, backend="ring")
rank, size = world.rank(), world.size()


def data_of(type_name, count):
    dtype = mx.bool_ if type_name == "bool" else getattr(mx, type_name)
    if count == 0:
        return mx.zeros((0,), dtype)
    period = np.fromfile(Path(sys.argv[1], f"{type_name}.{rank}"), np.uint8)
    return mx.array(np.resize(period, count * dtype.size)).view(dtype)


def shift(data, step):
    """Rank 0 sends first and the others receive first, so that no send waits on another."""
    if rank == 0:
        mx.eval(mx.distributed.send(data, step % size))
    received = mx.distributed.recv_like(data, (rank - step) % size)
    mx.eval(received)
    if rank != 0:
        mx.eval(mx.distributed.send(data, (rank + step) % size))
    return received


def barrier(data, _):
    mx.eval(mx.distributed.all_sum(mx.zeros((1,), mx.int32)))
    return data


def broadcast(data, root):
    raw = data.view(mx.uint8)
    return mx.distributed.all_sum(raw if rank == root else mx.zeros_like(raw))


CALLS = {
    "sum": lambda data, _: mx.distributed.all_sum(data),
    "max": lambda data, _: mx.distributed.all_max(data),
    "min": lambda data, _: mx.distributed.all_min(data),
    "gather": lambda data, _: mx.distributed.all_gather(data),
    "scatter": lambda data, _: mx.split(mx.distributed.all_sum(data), size)[rank],
    "shift": shift,
    "barrier": barrier,
    "broadcast": broadcast,
}

for line in sys.stdin:
    kind, type_name, count, argument = line.split()
    result = CALLS[kind](data_of(type_name, int(count)), int(argument))
    mx.eval(result)
    raw = np.array(result.view(mx.uint8)).tobytes() if result.size else b""
    print("result", zlib.crc32(raw))
