#!/usr/bin/env python3
"""Count what each method computes and reads at k=1, warm and cold. Prints tables, and draws docs/pages.svg.

Needs both corpora (corpus.py), the public data, and Linux.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import PUBLIC, ROOT, corpus, create, heading, query, row, saved

Array = NDArray[Any]

# Name, --method, whether the index has one centre, and the shapes times points that its queries may cover.
METHODS = [
    ("brute force", "brute", False, 1e6),
    ("early abandon", "abandon", False, 5e7),
    ("paper, one centre", "paper", True, 1e9),
    ("paper, many centres", "paper", False, 1e9),
    ("auto", "auto", False, math.inf),
]
COLOURS = ["#888", "#b08900", "#e0452b", "#8e44ad", "#0b6fd6"]


def ucr(name: str, length: int) -> Array:
    rows = np.vstack([np.loadtxt(PUBLIC / f"ucr/{name}_{part}.tsv")[:, 1:] for part in ("TRAIN", "TEST")])
    places = np.arange(length) / length
    return np.array([np.interp(places, np.arange(len(r)) / len(r), r, period=1) for r in rows])


def deformed(originals: Array, count: int, rng: np.random.Generator) -> Array:
    """Copies that are turned, and stretched along the outline by up to about 1% and across it by about 5%."""
    t = np.arange(originals.shape[1]) / originals.shape[1]

    def ripple() -> Array:
        return np.sum([rng.normal() / k * np.cos(2 * np.pi * (k * t + rng.random())) for k in (1, 2, 3)], axis=0)

    sources = originals[rng.integers(len(originals), size=count)]
    return np.array([np.interp(t + rng.random() + ripple() / 200, t, s, period=1) + ripple() / 20 for s in sources])


def collections() -> Iterator[tuple[str, Array, Array]]:
    rng = np.random.default_rng(1)
    for name, sizes in (("shores", [250, 1000, 15_000, None]), ("glyphs", [None])):
        stored, queries = corpus(name)
        for size in sizes:
            yield name, stored[:size], queries[:50]
    made = [
        ("deformed arrowheads", deformed(ucr("ArrowHead", 250), 15_050, rng)),
        ("MPEG-7 series", ucr("ShapesAll", 1000)[rng.permutation(1200)[:1050]]),
        ("five sets", np.vstack([ucr(n, 1024) for n in ("Adiac", "FaceAll", "OSULeaf", "ShapesAll", "SwedishLeaf")])),
    ]
    for name, rows in made:
        rows = rng.permutation(rows).astype(np.float32)
        yield name, rows[50:], rows[:50]


def cold(index: Path, queries: Array, method: str) -> tuple[float, float, float]:
    """The mean pages counted, pages that the kernel read, and milliseconds, in a new process for each query."""
    runs = []
    for one in queries:
        for path in index.iterdir():
            with open(path) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        run = query(index, saved("one", one), "-k", 1, "--method", method)
        runs.append([run.stat("pages_read")[0], run.bytes_read / 4096, run.stat("micros")[0] / 1000])
    counted, read, time = np.mean(runs, axis=0)
    return counted, read, time


def plot(curves: dict[str, list[tuple[int, float]]]) -> str:
    def place(shapes: float, pages: float) -> tuple[float, float]:
        return 70 + (math.log10(shapes) - 2) * 105, 300 - (math.log10(pages) - 1) * 56

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 345" font-family="sans-serif" font-size="12">']
    parts.append('<rect width="660" height="345" fill="#fff"/><text x="8" y="12">pages that a query reads</text>')
    for power in range(1, 7):
        x, y = place(10**power, 10**power)
        parts.append(
            f'<path d="M70 {y}H490" stroke="#ddd"/><text x="64" y="{y + 4}" text-anchor="end">{10**power:,}</text>'
        )
        parts += [f'<text x="{x}" y="318" text-anchor="middle">{10**power:,}</text>'] * (power > 1)
    parts.append('<text x="280" y="338" text-anchor="middle">shapes (shores, and last all of glyphs)</text>')
    for number, ((name, points), colour) in enumerate(zip(curves.items(), COLOURS, strict=True)):
        line = " ".join("{:.0f},{:.0f}".format(*place(*point)) for point in points)
        style = f'fill="none" stroke="{colour}" stroke-width="{5 if number == 0 else 2}"'
        parts.append(
            f'<polyline points="{line}" {style}/><text x="505" y="{40 + 20 * number}" fill="{colour}">{name}</text>'
        )
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    curves: dict[str, list[tuple[int, float]]] = defaultdict(list)
    regions = []
    names = ["data", "shapes", "n", "method", "queries", "level 1 %", "level 2 %", "level 3 %", "of brute force %"]
    heading([*names, "pages", "cold: pages counted", "pages read", "ms"])
    for data, stored, queries in collections():
        (count, n), source = stored.shape, saved("stored", stored)
        indexes = {False: create("many", source), True: create("one", source, "--centres", 1)}
        for name, method, has_one, budget in METHODS:
            asked = queries[: int(max(1, min(len(queries), budget * 256 / (count * n * n))))]
            asked = queries[:20] if method == "paper" and len(asked) < 20 else asked
            run = query(indexes[has_one], saved("asked", asked), "-k", 1, "--method", method)
            shapes, shifts, points = (
                run.stat(s).sum() for s in ("rotation_distances", "inner_distances", "primitive_ops")
            )
            levels = np.array([shapes / (len(asked) * count), shifts / (shapes * n), points / (shifts * n)])
            pages = run.stat("pages_read").mean()
            chilled = cold(indexes[has_one], asked[:10], method) if method != "brute" or count < 1e5 else ("", "", "")
            row(data, count, n, name, len(asked), *(100 * levels), 100 * levels.prod(), pages, *chilled)
            if data in ("shores", "glyphs"):
                curves[name].append((count, pages))
            if count > 1e5 and method in ("paper", "auto"):
                total = sum(map(Counter, run.stat("pages_by_region")), Counter[str]())
                regions.append((data, name, ", ".join(f"{r} {p / len(asked):,.0f}" for r, p in total.most_common())))
    heading(["data", "method", "mean pages by region"])
    for cells in regions:
        row(*cells)
    (ROOT / "docs/pages.svg").write_text(plot(curves))


if __name__ == "__main__":
    main()
