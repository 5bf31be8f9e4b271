"""The values that every program fills its buffers with, and the sums that it must get."""

import random
import struct

# In words of four bytes. A prime, so that data in the wrong place shows.
PERIOD = 4093

ENCODINGS = {
    "float32": lambda value: struct.pack("<f", value),
    "float16": lambda value: struct.pack("<e", value),
    "bfloat16": lambda value: struct.pack("<f", value)[2:],
}


def encoded(ranks, type_name):
    """Each rank's values and then their sums, all twice over so that a call can start anywhere.

    The values are 1 to 16, so for up to 16 ranks every partial sum is exact even in bfloat16.
    """
    encode = ENCODINGS[type_name]
    count = PERIOD * 4 // len(encode(0))
    rows = [random.Random(rank).choices(range(1, 17), k=count) for rank in range(ranks)]
    rows.append([sum(column) for column in zip(*rows)])
    return b"".join(b"".join(map(encode, row)) * 2 for row in rows)
