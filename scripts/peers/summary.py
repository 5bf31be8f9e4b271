"""Turns a case's pairs into the figures of results.json."""

from statistics import geometric_mean, median

from . import estimates, machine, pairing


def summarize(case, results):
    """An entry for each operation."""
    for operation in case.operations:
        by_size = {load.size: each for load, each in results.items() if load.operation == operation}
        rows = [row(case, size, pairs) for size, pairs in by_size.items()]
        value, interval = estimates.overall([ratios_of(pairs.runs) for pairs in by_size.values()])
        yield {
            "name": f"{case.name}/{operation}" if operation else case.name,
            "title": f"{case.title}: {operation}" if operation else case.title,
            "labels": case.labels,
            "overall": value,
            "interval": interval,
            "overallByRun": [*map(geometric_mean, zip(*(each["ratioByRun"] for each in rows)))],
            "overallByState": {
                state: geometric_mean(each["byState"][state]["ratio"] for each in rows)
                for state in machine.STATES
                if all(state in each["byState"] for each in rows)
            },
            "rows": rows,
        }


def ratios_of(runs):
    return [[reference.micros / subject.micros for subject, reference in run] for run in runs]


def row(case, size, pairs):
    figures = {"bytes": size, "variant": pairs.variant} | compare(pairs.runs)
    if pairs.first_pass:
        figures["firstPass"] = compare(pairs.first_pass)
    if case.measure is pairing.warm:
        for index, (side, program) in enumerate(sides(case).items()):
            if program.is_java:
                allocated = [pair[index].allocated for run in pairs.runs for pair in run]
                figures[side]["heapBytesPerCall"] = median(allocated)
    if case.extra == "difference":
        differences = [[b.micros - a.micros for a, b in run] for run in pairs.runs]
        figures["differenceMicros"], figures["differenceInterval"] = estimates.estimate(differences)
    if case.extra == "rate":
        sent_bits = 8 * size * 2 * (case.subject.ranks - 1) / case.subject.ranks
        for side in sides(case):
            figures[side]["gigabitsPerSecond"] = sent_bits / figures[side]["micros"] / 1000
    if case.extra == "memory":
        figures["subject"]["peakBytesBeyondBuffers"] = pairs.peak_resident_bytes - sum(case.sizes)
    return figures


def sides(case):
    return {"subject": case.subject, "reference": case.reference}


def compare(runs):
    ratios = ratios_of(runs)
    value, interval = estimates.estimate(ratios)
    return {
        "ratio": value,
        "interval": interval,
        "ratioByRun": [median(run) for run in ratios],
        "byState": by_state([pair for run in runs for pair in run]),
        "subject": times([[pair[0] for pair in run] for run in runs]),
        "reference": times([[pair[1] for pair in run] for run in runs]),
    }


def by_state(pairs):
    """A pair counts for a state only if both its rounds were in it."""
    found = {}
    for state in machine.STATES:
        [ratios] = ratios_of([[pair for pair in pairs if {e.state for e in pair} == {state}]])
        if ratios:
            found[state] = {"ratio": median(ratios), "pairs": len(ratios)}
    return found


def times(runs):
    rounds = [each for run in runs for each in run]
    return {
        "micros": median(each.micros for each in rounds),
        "meanMicros": sum(each.mean_micros for each in rounds) / len(rounds),
        "microsByRound": [[each.micros for each in run] for run in runs],
        "stateByRound": [[each.state for each in run] for run in runs],
    }
