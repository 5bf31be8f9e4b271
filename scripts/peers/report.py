"""The results as Markdown."""

from .machine import STATES

# A side's further figures: the heading, and the unit in which it is given.
FIGURES = {
    "gigabitsPerSecond": ("Gbit/s from a rank", 1),
    "heapBytesPerCall": ("heap B a call", 1),
    "peakBytesBeyondBuffers": ("peak MiB beyond the buffer", 2**20),
}


def markdown(results):
    parts = [
        f"{results['machine']}; {results['java']}; {results['mpi']}. A ratio is the median over"
        " pairs of neighbouring measurements, with its 95% interval in brackets."
    ]
    if measured := [case for case in results["cases"] if "rows" in case]:
        parts.append(table([overview_row(case) for case in measured]))
    for case in results["cases"]:
        parts.append(f"### {case['title']}")
        if "skipped" in case:
            parts.append(f"Skipped: {case['skipped']}.")
        else:
            parts.append(table([size_row(case, row) for row in case["rows"]]))
    return "\n\n".join(parts) + "\n"


def ratio_name(case):
    return " / ".join(reversed(case["labels"]))


def overview_row(case):
    lowest = min(case["rows"], key=lambda row: row["ratio"])
    return {
        "Case": f"`{case['name']}`",
        "Ratio of times": ratio_name(case),
        "Overall": with_interval(case["overall"], case["interval"]),
        "Lowest": f"{lowest['ratio']:.2f} at {size_name(lowest['bytes'])}",
        "Each run": " ".join(f"{ratio:.2f}" for ratio in case["overallByRun"]),
    } | {
        state.capitalize(): f"{ratio:.2f}" if (ratio := case["overallByState"].get(state)) else ""
        for state in STATES
    }


def size_row(case, row):
    sides = dict(zip(case["labels"], (row["subject"], row["reference"])))
    cells = {"Size": size_name(row["bytes"])}
    cells |= {f"{label}, µs": number(side["micros"]) for label, side in sides.items()}
    cells[ratio_name(case)] = with_interval(row["ratio"], row["interval"])
    cells["Each run"] = " ".join(f"{ratio:.2f}" for ratio in row["ratioByRun"])
    for state in STATES:
        seen = row["byState"].get(state)
        heading = f"{state.capitalize()} (pairs)"
        cells[heading] = f"{seen['ratio']:.2f} ({seen['pairs']})" if seen else ""
    if "firstPass" in row:
        cells["First pass"] = f"{row['firstPass']['ratio']:.2f}"
    if "differenceMicros" in row:
        difference = with_interval(row["differenceMicros"], row["differenceInterval"], 1e6, 3)
        cells["Difference, s"] = difference
    for key, (heading, unit) in FIGURES.items():
        for label, side in sides.items():
            if key in side:
                cells[f"{label}, {heading}"] = number(side[key] / unit)
    if row["variant"]:
        cells["Peer"] = row["variant"]
    return cells


def with_interval(value, interval, unit=1, digits=2):
    value, *ends = (f"{each / unit:.{digits}f}" for each in [value, *(interval or [])])
    return f"{value} ({' to '.join(ends)})" if ends else value


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def size_name(size):
    for unit, name in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")):
        if size >= unit:
            return f"{size / unit:.3g} {name}"
    return f"{size} B"


def table(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
