"""One SVG plot: the peer's time over ours, by size, on logarithmic axes."""

from html import escape
from math import ceil, floor, log2

from .report import size_name

COLOURS = {
    "tcp": "#0072b2",
    "cold/tcp": "#0072b2",
    "shm": "#d55e00",
    "cold/shm": "#d55e00",
    "vector": "#cc79a7",
    "tcp4": "#56b4e9",
    "shm4": "#e69f00",
    "mlx": "#009e73",
}
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 56, 684, 44, 320
LEGEND_LINE = 18


def text(x, y, content, anchor="start"):
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def line(points, colour, width=1, dashed=False):
    joined = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="{width}"' + dashed * ' stroke-dasharray="6 4"'
    return f'<polyline points="{joined}" fill="none" {stroke}/>'


def scale(low, high, start, end):
    return lambda value: start + (log2(value) - low) / max(high - low, 1) * (end - start)


def svg(results):
    cases = [case for case in results["cases"] if case["name"] in COLOURS and "overall" in case]
    height = BOTTOM + 48 + LEGEND_LINE * len(cases)
    title = "The peer's time for a sum over ours, with 95% intervals. Above 1, we are faster."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        f' width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(LEFT, 22, title),
        *(chart(cases) if cases else [text(LEFT, TOP, f"None of {', '.join(COLOURS)} was run.")]),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def chart(cases):
    rows = [row for case in cases for row in case["rows"]]
    sizes = sorted({row["bytes"] for row in rows})
    powers = [0, *(log2(end) for row in rows for end in [row["ratio"], *(row["interval"] or [])])]
    low, high = floor(min(powers)), ceil(max(powers))
    x = scale(log2(sizes[0]), log2(sizes[-1]), LEFT, RIGHT)
    y = scale(low, high, BOTTOM, TOP)
    for size in sizes:
        yield line([(x(size), TOP), (x(size), BOTTOM)], "#ddd")
        yield text(x(size), BOTTOM + 18, size_name(size), "middle")
    for ratio in (2.0**power for power in range(low, high + 1)):
        yield line([(LEFT, y(ratio)), (RIGHT, y(ratio))], "black" if ratio == 1 else "#ddd")
        label = f"{ratio:g}×" if ratio >= 1 else f"1/{1 / ratio:g}×"
        yield text(LEFT - 8, y(ratio) + 4, label, "end")
    for index, case in enumerate(cases):
        colour = COLOURS[case["name"]]
        is_cold = case["name"].startswith("cold")
        for row in case["rows"]:
            # Side by side, so that the intervals at one size do not hide each other.
            beside = x(row["bytes"]) + 2 * index - len(cases) + 1
            if row["interval"]:
                yield line([(beside, y(end)) for end in row["interval"]], colour)
        points = sorted((x(row["bytes"]), y(row["ratio"])) for row in case["rows"])
        yield line(points, colour, 2, is_cold)
        for px, py in points:
            yield f'<circle cx="{px:.1f}" cy="{py:.1f}" r="3.5" fill="{colour}"/>'
        legend = BOTTOM + 46 + LEGEND_LINE * index
        yield line([(LEFT, legend - 4), (LEFT + 24, legend - 4)], colour, 3, is_cold)
        yield text(LEFT + 32, legend, f"{case['title']}: {case['overall']:.2f}× overall")
