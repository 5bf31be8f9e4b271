"""Times two programs in alternation, so that a drift in the machine's speed meets both alike."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from statistics import median

from . import machine
from .ranks import Load, Round, started

# The calls of a cold pass, at up to so many bytes.
PASS = {2**10: 20_000, 2**16: 2_000, 2**20: 200, 2**24: 20, float("inf"): 6}


@dataclass
class Pairs:
    """What was measured for one load. `runs` has a list of (subject, reference) for each start."""

    runs: list[list[tuple[Round, Round]]] = field(default_factory=list)
    variant: str = ""
    first_pass: list[list[tuple[Round, Round]]] | None = None
    peak_resident_bytes: int = 0


def progress(text):
    print(text, file=sys.stderr, flush=True)


def runs_of(case):
    for run in range(case.runs):
        progress(f"{case.name}: run {run + 1} of {case.runs}")
        yield run


def in_turn(items, number, action):
    """Every other turn goes backwards, so that no program is always first."""
    step = -1 if number % 2 else 1
    return [action(item) for item in items[::step]][::step]


def in_state(measure):
    """Marks the rounds that `measure` returns with the machine's state."""
    before = machine.state()
    rounds = measure()
    state = before if machine.state() == before else None
    return [replace(each, state=state) for each in rounds]


def warm(case, tuning):
    """Both programs stay alive, and one runs a short round while the other sleeps."""
    chosen = case.reference.by_load(case.loads(), tuning)
    results = {load: Pairs(variant=chosen[load].variant()) for load in case.loads()}
    for run in runs_of(case):
        with ExitStack() as stack:
            subject = stack.enter_context(started(case.subject))
            references = {each: stack.enter_context(started(each)) for each in {*chosen.values()}}
            live = {load: [subject, references[chosen[load]]] for load in results}
            warm_up(live, case)
            for pairs in results.values():
                pairs.runs.append([])
            for number in range(run, run + case.rounds):
                for load, pairs in results.items():
                    pairs.runs[-1].append(time_pair(live[load], number, load, case.time))
            for pairs in results.values():
                peak = subject.peak_resident_bytes()
                pairs.peak_resident_bytes = max(pairs.peak_resident_bytes, peak)
    return results


def time_pair(both, number, load, seconds):
    return tuple(in_state(lambda: in_turn(both, number, lambda each: each.round(load, seconds))))


def warm_up(live, case):
    """Two passes, as a new load can make the JIT compiler throw away the code of the last."""
    for load in [*live] * 2:
        for each in live[load]:
            seconds = case.warm_up / 2 / len(live) / (1 if each.program.is_java else 10)
            each.warm_up(load, seconds, case.time)


def cold(case, tuning):
    """Whole runs alternate, each of two passes in new processes."""
    programs = [case.subject, *case.reference.versions()]
    one_pass = [(Load(size), 1, next(PASS[b] for b in PASS if size <= b)) for size in case.sizes]

    def two_passes(program):
        with started(program) as live:
            # A barrier between the calls would warm the code up sooner than a plain program does.
            return in_state(lambda: live.run(one_pass * 2, barrier=False))

    runs = [in_turn(programs, run, two_passes) for run in runs_of(case)]
    results = {}
    for first, size in enumerate(case.sizes):
        second = first + len(case.sizes)
        best = min(
            range(1, len(programs)), key=lambda i: median(run[i][second].micros for run in runs)
        )
        results[Load(size)] = Pairs(
            runs=[[(run[0][second], run[best][second])] for run in runs],
            first_pass=[[(run[0][first], run[best][first])] for run in runs],
            variant=programs[best].variant(),
        )
    return results


def start_up(case, tuning):
    """The time from starting the processes until every rank is ready."""

    def time_start(program):
        with started(program) as live:
            return Round(live.seconds_to_ready * 1e6, live.seconds_to_ready * 1e6)

    programs = [case.subject, case.reference]
    runs = [[tuple(in_turn(programs, run, time_start))] for run in runs_of(case)]
    return {Load(8): Pairs(runs)}
