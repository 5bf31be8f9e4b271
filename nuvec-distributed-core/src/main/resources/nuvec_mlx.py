"""Averages gradients in a ring of MLX and Java ranks. The Java ranks call MlxGradients.averageInOrder."""

import zlib

import mlx.core as mx
from mlx.utils import tree_flatten, tree_map

# What a rank does with the layouts that it gathers. GradientLayout.java has the same numbers.
_CHECKS, _CHECKS_AND_REPEATS, _CANNOT_CHECK = 1, 2, 3

_agreed_layouts = set()


def average_in_order(gradients, group=None, all_reduce_size=32 * 1024**2, communication_stream=None):
    """Replaces mlx.nn.average_gradients, with the same arguments and results, also under mx.compile.

    It sums the buckets from first to last, whatever the graph around them. Before that the ranks
    compare the types and sizes of their gradients and buckets, and a difference is a ValueError.
    """
    group = group or mx.distributed.init()
    if group.size() == 1:
        return gradients
    on_ring = {"group": group, "stream": communication_stream}
    arrays = [array for _, array in tree_flatten(gradients)]
    buckets = _buckets(arrays, all_reduce_size)
    layout = _layout(buckets)
    compiling = not _evaluate(arrays)

    # A compiled step runs this Python code only while it is traced. That is its one chance to raise.
    if layout not in _agreed_layouts:
        _require_same(mx.distributed.all_gather(mx.array([[*layout, _CHECKS_AND_REPEATS]], mx.int64), **on_ring))
        _agreed_layouts.add(layout)
    own = mx.array([[*layout, _CANNOT_CHECK if compiling else _CHECKS]], mx.int64)
    previous = mx.distributed.all_gather(mx.depends(own, arrays), **on_ring)
    if not compiling:
        _require_same(previous)
    if not arrays:
        return gradients

    averages = []
    for bucket in buckets:
        packed = mx.concatenate([array.reshape(-1) for array in bucket])
        previous = mx.distributed.all_sum(mx.depends(packed, previous), **on_ring)
        mean, start = previous / group.size(), 0
        for array in bucket:
            averages.append(mean[start : start + array.size].reshape(array.shape))
            start += array.size
    if not compiling:
        mx.eval(previous)
    # The other ranks wait for every sum, even if this step uses only some of the averages.
    results = iter(mx.depends(averages, previous))
    return tree_map(lambda _: next(results), gradients)


def _buckets(arrays, bucket_bytes):
    mixed = any(array.dtype != arrays[0].dtype for array in arrays)
    buckets, room = [], 0
    for array in arrays:
        if room <= 0:
            buckets.append([])
            room = 0 if mixed else bucket_bytes
        buckets[-1].append(array)
        room -= array.nbytes
    return buckets


def _layout(buckets):
    """The numbers of gradients, elements and buckets, and the CRC-32 of "float32:6,float32:2;float32:8"."""
    text = ";".join(",".join(f"{str(a.dtype).split('.')[-1]}:{a.size}" for a in bucket) for bucket in buckets)
    sizes = [array.size for bucket in buckets for array in bucket]
    return len(sizes), sum(sizes), len(buckets), zlib.crc32(text.encode())


def _evaluate(arrays):
    """Returns False under mx.compile, where the arrays have no values yet."""
    try:
        mx.eval(arrays)
        return True
    except ValueError as error:
        if "function transformations" not in str(error):
            raise
        return False


def _require_same(gathered):
    layouts = [row[:-1] for row in gathered.tolist()]
    describe = "{} gradients of {} elements in {} buckets (checksum {:x})".format
    for rank, layout in enumerate(layouts):
        if layout != layouts[0]:
            raise ValueError(
                f"the gradients differ between ranks: rank 0 has {describe(*layouts[0])}, and rank {rank} has "
                f"{describe(*layout)}. Give every rank the same types and sizes, in the order of tree_flatten, "
                "and the same bucket size. Java ranks call MlxGradients.averageInOrder."
            )
