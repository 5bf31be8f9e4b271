"""Finds the quickest of a peer's versions and settings at each size, and remembers it."""

import json
from contextlib import ExitStack
from statistics import median

from . import pairing, ranks, tools

CHOICES = tools.CACHE / "open-mpi-choices.json"
ROUNDS = 3
SECONDS = 0.015


class Tuning:
    def __init__(self, mode, machine):
        self.tries_settings = mode != "default"
        self.machine = machine
        self.chosen = {} if mode == "retune" else load()

    def quickest(self, candidates, sizes):
        by_name = {candidate.variant(): candidate for candidate in candidates}
        if len(candidates) == 1:
            return dict.fromkeys(sizes, candidates[0])
        contest = f"{self.machine}; {candidates[0]}; {'; '.join(by_name)}"
        keys = {size: f"{contest}; {size}" for size in sizes}
        if untried := [size for size in sizes if keys[size] not in self.chosen]:
            winners = {keys[size]: name for size, name in race(candidates, untried).items()}
            self.chosen |= winners
            CHOICES.parent.mkdir(parents=True, exist_ok=True)
            CHOICES.write_text(json.dumps(load() | winners, indent=1))
        return {size: by_name[self.chosen[keys[size]]] for size in sizes}


def load():
    return json.loads(CHOICES.read_text()) if CHOICES.exists() else {}


def race(candidates, sizes):
    pairing.progress(f"tuning {candidates[0]}")
    winners = {}
    with ExitStack() as stack:
        live = [stack.enter_context(ranks.started(candidate)) for candidate in candidates]
        for size in sizes:
            for each in live:
                each.round(size, SECONDS)
            micros = time_each(live, size)
            # Close finalists get more rounds, as three cannot tell them apart.
            finalists = [each for each in live if median(micros[each]) < 1.3 * best(micros)]
            if len(finalists) > 1:
                micros = {e: micros[e] + more for e, more in time_each(finalists, size).items()}
            winners[size] = min(micros, key=lambda each: median(micros[each])).program.variant()
    return winners


def best(micros):
    return min(map(median, micros.values()))


def time_each(live, size):
    turns = [
        pairing.in_turn(live, number, lambda each: each.round(size, SECONDS).micros)
        for number in range(ROUNDS)
    ]
    return dict(zip(live, zip(*turns)))
