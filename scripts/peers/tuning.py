"""Finds the quickest of the peers' versions and settings for each load, and remembers it."""

import json
from contextlib import ExitStack
from statistics import median

from . import machine, pairing, ranks, tools

CHOICES = tools.CACHE / "mpi-choices.json"
SECONDS = 0.008
# After each turn, a candidate stays in the race if it is within this factor of the leader.
MARGINS = (2.5, 1.5, 1.25, 1.15, 1.1, 1.1, 1)


class Tuning:
    def __init__(self, mode):
        self.tries_settings = mode != "default"
        self.chosen = {} if mode == "retune" else remembered()

    def quickest(self, contests):
        """Takes the candidates of each load, and returns its winner."""
        if not self.tries_settings:
            contests = {
                load: [each for each in candidates if each.settings == "default"]
                for load, candidates in contests.items()
            }
        with ExitStack() as stack:
            live = {}
            for load, candidates in contests.items():
                if key(load, candidates) not in self.chosen:
                    for new in (each for each in candidates if each not in live):
                        live[new] = stack.enter_context(ranks.started(new))
                    self.remember(key(load, candidates), race(load, [live[c] for c in candidates]))
        return {
            load: next(c for c in candidates if c.variant() == self.chosen[key(load, candidates)])
            for load, candidates in contests.items()
        }

    def remember(self, contest, winner):
        self.chosen[contest] = winner
        CHOICES.parent.mkdir(parents=True, exist_ok=True)
        CHOICES.write_text(json.dumps(remembered() | {contest: winner}, indent=1))


def key(load, candidates):
    call = f"{load.operation or candidates[0].operation} of {load.size}"
    return "; ".join([machine.describe(), call, *map(str, candidates)])


def remembered():
    return json.loads(CHOICES.read_text()) if CHOICES.exists() else {}


def race(load, field):
    """A time counts relative to the others of its turn, as the machine's speed drifts."""
    for each in field:
        each.warm_up(load, 3 * SECONDS, SECONDS)
    relative = {each: [] for each in field}
    for number, margin in enumerate(MARGINS):
        if len(field) == 1:
            break
        micros = pairing.in_turn(field, number, lambda each: each.round(load, SECONDS).micros)
        for each, time in zip(field, micros):
            relative[each].append(time / min(micros))
        best = min(median(relative[each]) for each in field)
        field = [each for each in field if median(relative[each]) <= margin * best]
    pairing.progress(f"tuned {load}: {field[0].program}")
    return field[0].program.variant()
