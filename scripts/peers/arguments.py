"""Types of command-line arguments."""


def size(text):
    shift = {"K": 10, "M": 20, "G": 30}.get(text[-1:].upper(), 0)
    value = positive(text[:-1] if shift else text) << shift
    # One ByteBuffer holds it, with room to be aligned.
    if value > 2**31 - 2**20:
        raise ValueError(text)
    return value


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def sizes(text):
    return tuple(dict.fromkeys(size(item) for item in text.split(",")))
