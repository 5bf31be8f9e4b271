"""Types of command-line arguments."""


def size(text):
    shift = {"K": 10, "M": 20, "G": 30}.get(text[-1:].upper(), 0)
    return positive(text[:-1] if shift else text) << shift


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def sizes(text):
    return tuple(size(item) for item in text.split(","))
