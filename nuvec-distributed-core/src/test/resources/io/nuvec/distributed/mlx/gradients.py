"""An MLX rank that takes a training step for each line of standard input.

A line is "BUCKET_BYTES TYPE:COUNT ...", where BUCKET_BYTES may be "default". The gradients
are cut, one after another, from the repeated bytes of DIRECTORY/TYPE.RANK. Prints the averages' CRC-32.
"""

import sys
import zlib
from pathlib import Path

import mlx.core as mx
import mlx.nn as nn
import mlx.optimizers as optim
import numpy as np

print("forming")
rank = mx.distributed.init(strict=True, backend="ring").rank()


def gradients_of(layout):
    start = 0
    for type_name, count in (entry.split(":") for entry in layout):
        dtype, count = getattr(mx, type_name), int(count)
        period = np.fromfile(Path(sys.argv[1], f"{type_name}.{rank}"), np.uint8)
        raw = np.resize(np.roll(period, -start * dtype.size), count * dtype.size)
        flat = mx.array(raw).view(dtype) if count else mx.zeros((0,), dtype)
        # Matrices and vectors lie at different depths of MLX's graph.
        yield flat.reshape(2, count // 2) if count % 2 == 0 else flat
        start += count


for line in sys.stdin:
    bucket_bytes, *layout = line.split()
    options = {} if bucket_bytes == "default" else {"all_reduce_size": int(bucket_bytes)}
    gradients = {"layers": list(gradients_of(layout))}
    model = nn.Module()
    model.layers = [mx.zeros_like(gradient) for gradient in gradients["layers"]]
    optimizer = optim.SGD(0.1, momentum=0.9)

    gradients = nn.average_gradients(gradients, **options)
    optimizer.update(model, gradients)
    mx.eval(model.parameters(), optimizer.state)

    parts = (np.array(g.flatten().view(mx.uint8)) for g in gradients["layers"] if g.size)
    print("result", zlib.crc32(b"".join(parts)))
