"""Medians of paired measurements, with 95% intervals.

One start of a JVM can be quicker than the next for as long as it lives, so its rounds are not
independent. The bootstrap therefore draws runs first, and then rounds within each run.
"""

import random
from statistics import geometric_mean, median

DRAWS = 2000
FEWEST_PAIRS = 5


def estimate(runs):
    """The median of all values, and its interval. `runs` has a list of values for each run."""
    return combine([runs], lambda medians: medians[0])


def overall(sizes):
    """The geometric mean of the sizes' medians, and its interval."""
    return combine(sizes, geometric_mean)


def combine(sizes, function):
    value = function([median(each for run in runs for each in run) for runs in sizes])
    if sum(map(len, sizes[0])) < FEWEST_PAIRS:
        return value, None
    chance = random.Random(0)
    draws = sorted(function(draw(sizes, chance)) for _ in range(DRAWS))
    return value, [draws[DRAWS // 40], draws[-1 - DRAWS // 40]]


def draw(sizes, chance):
    # All sizes of a run shared its processes, so they are drawn together.
    picked = chance.choices(range(len(sizes[0])), k=len(sizes[0]))
    return [
        median(each for i in picked for each in chance.choices(runs[i], k=len(runs[i])))
        for runs in sizes
    ]
