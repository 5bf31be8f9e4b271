"""Turns runs into ratios, verdicts and Markdown."""

import os
import re
from pathlib import Path
from statistics import geometric_mean, median

from .cases import Comparison, by_row, size_name


def summarize(cases, results, skipped, runs):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    javas = {each[0]["java"] for program, each in results.items() if program.is_ours}
    return {
        "machine": f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores",
        "java": ", ".join(javas),
        "runs": runs,
        "cases": [summarize_case(case, results, skipped) for case in cases],
    }


def summarize_case(case, results, skipped):
    summary = {"name": case.name, "title": case.title}
    reasons = [skipped[program] for program in case.programs() if program in skipped]
    if reasons:
        return summary | {"skipped": reasons[0]}
    if not isinstance(case, Comparison):
        return summary | {"table": case.tabulate(*(results[each] for each in case.programs()))}
    rows = [
        {"type": runs[0]["type"], "bytes": runs[0]["bytes"], "ours": timings(runs)}
        for runs in by_row(results[case.ours])
    ]
    for row, runs in zip(rows, by_row(results.get(case.peer, []))):
        row["peer"] = timings(runs)
        row["ratio"] = row["peer"]["median"] / row["ours"]["median"]
        row["peerSettings"] = runs[0].get("settings")
    summary["rows"] = [row for row in rows if row["bytes"] >= case.from_bytes]
    ratios = [row["ratio"] for row in summary["rows"] if "ratio" in row]
    return summary | (verdict(case, ratios) if ratios else {})


def timings(runs):
    micros = [run["medianMicros"] for run in runs]
    return {"median": median(micros), "runs": micros}


def verdict(case, ratios):
    overall, lowest = geometric_mean(ratios), min(ratios)
    checks = [(case.overall, overall, "overall"), (case.each, lowest, "at each size")]
    checks = [check for check in checks if check[0]]
    return {
        "overall": overall,
        "lowest": lowest,
        "target": ", ".join(f"{target:.3g} {scope}" for target, _, scope in checks),
        "met": all(reached >= target for target, reached, _ in checks) if checks else None,
    }


def markdown(summary):
    parts = [
        f"{summary['machine']}, Java {summary['java']}. Medians of {summary['runs']} alternating"
        " runs, with the range in brackets. A ratio is the peer's time over ours."
    ]
    judged = [case for case in summary["cases"] if "overall" in case]
    if judged:
        parts.append(table([verdict_row(case) for case in judged]))
    for case in summary["cases"]:
        parts.append(f"### {case['title']}")
        if "skipped" in case:
            parts.append(f"Skipped: {case['skipped']}.")
        else:
            parts.append(table(case.get("table") or [timing_row(row) for row in case["rows"]]))
    return "\n\n".join(parts) + "\n"


def verdict_row(case):
    return {
        "Case": case["title"],
        "Overall": f"{case['overall']:.2f}",
        "Lowest": f"{case['lowest']:.2f}",
        "Target": case["target"],
        "Result": {True: "met", False: "MISSED", None: ""}[case["met"]],
    }


def timing_row(row):
    cells = {"Size": size_name(row["bytes"]), "Type": row["type"], "Ours, µs": spread(row["ours"])}
    if "peer" in row:
        cells |= {"Peer, µs": spread(row["peer"]), "Ratio": f"{row['ratio']:.2f}"}
    if row.get("peerSettings"):
        cells["Peer's settings"] = row["peerSettings"]
    return cells


def spread(timing):
    runs = timing["runs"]
    extremes = f" ({cell(min(runs))}–{cell(max(runs))})" if len(runs) > 1 else ""
    return cell(timing["median"]) + extremes


def cell(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(rows):
    if not rows:
        return "No size applies."
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(cell, row.values()) for row in rows)]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
