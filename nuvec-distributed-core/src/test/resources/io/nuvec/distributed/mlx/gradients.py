"""An MLX rank that takes a training step for each line of standard input.

A line is "FUNCTION LOOP BUCKET_BYTES TYPE:COUNT ...". FUNCTION is "stock" or "ordered", LOOP is as in
trainer(), and BUCKET_BYTES may be "default". The same line again takes the same trainer's next step.
The gradients are cut, one after another, from the repeated bytes of DIRECTORY/TYPE.RANK.
Prints the CRC-32 of the averages, or of an error's first sentence.
"""

import ctypes
import functools
import os
import sys
import zlib
from pathlib import Path

import mlx.core as mx
import mlx.nn as nn
import mlx.optimizers as optim
import numpy as np
from mlx.utils import tree_flatten, tree_unflatten
from nuvec_mlx import average_in_order

# On Linux, MLX builds each fused kernel with g++, which takes seconds and needs the version that built
# MLX. Its C++ API can leave that stage out: a step is still traced once, simplified and replayed.
# With such a g++ on the PATH, set FUSE_MLX_KERNELS to keep it in.
if sys.platform == "linux" and "FUSE_MLX_KERNELS" not in os.environ:
    NO_FUSE = 2
    ctypes.CDLL(mx.__file__)._ZN3mlx4core16set_compile_modeENS0_11CompileModeE(NO_FUSE)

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


def resumed_optimizer(model):
    """Loading gives the state another order than the model's, and so the step another graph."""
    file = str(Path(sys.argv[1], f"optimizer.{rank}.safetensors"))
    saved, loaded = optim.Adam(0.1), optim.Adam(0.1)
    saved.init(model.trainable_parameters())
    mx.save_safetensors(file, dict(tree_flatten(saved.state)))
    loaded.state = tree_unflatten(list(mx.load(file).items()))
    return loaded


@functools.cache
def trainer(function, loop, bucket_bytes, *layout):
    """Returns a function that takes a step, and returns the averages."""
    average = {"stock": nn.average_gradients, "ordered": average_in_order}[function]
    options = {} if bucket_bytes == "default" else {"all_reduce_size": int(bucket_bytes)}
    gradients = {f"layer{i}": {"weight": g} for i, g in enumerate(gradients_of(layout))}
    model = nn.Module()
    for name, layer in gradients.items():
        model[name] = {"weight": mx.zeros_like(layer["weight"])}

    if loop == "loaded":
        optimizer = resumed_optimizer(model)
    elif loop == "multi":
        is_odd = lambda path, _: int(path.split(".")[0][-1]) % 2 == 1
        optimizer = optim.MultiOptimizer([optim.Adam(0.1), optim.SGD(0.1, momentum=0.9)], [is_odd])
    else:
        optimizer = optim.SGD(0.1, momentum=0.9)

    def update(own):
        averages = average(own, **options)
        optimizer.update(model, averages)
        return averages

    if loop == "compiled":
        optimizer.init(model.trainable_parameters())
        state = [model.state, optimizer.state]
        update = mx.compile(update, inputs=state, outputs=state)

    def step():
        averages = update(gradients)
        if loop == "partial":  # As a loop that logs one gradient.
            mx.eval(averages["layer4"])
        mx.eval(model.parameters(), optimizer.state)
        return [averages[name]["weight"] for name in gradients]

    return step


for line in sys.stdin:
    try:
        averages = trainer(*line.split())()
        result = b"".join(np.array(g.flatten().view(mx.uint8)) for g in averages if g.size)
    except ValueError as error:
        print(error)
        trainer.cache_clear()  # An error while tracing leaves placeholders in the model.
        result = str(error).split(".")[0].encode()
    print("result", zlib.crc32(result))
