#!/usr/bin/env python3
"""Time ridx beside its scan or a peer, and print Markdown tables: speed.py [PART...]

The parts are options, hard, analyses, ingest, threads, python, appends and large. All but the last run by default.
Needs both corpora (corpus.py) and the public data; `python` needs the package, built for release.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from corpus import DATA
from harness import PUBLIC, RIDX, SCRATCH, best, corpus, create, heading, query, ridx, row, saved, vacant

Array = NDArray[Any]
BESIDE_SCAN = ["data", "options", "mean ms", "p50", "p99", "pages", "series", "scan ms", "times the scan"]


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def beside_scan(data: str, index: Path, queries: Array, options: str, scans: int = 3) -> None:
    """The scan runs on the first few queries, and must agree."""
    run = query(index, saved("queries", queries), *options.split(), runs=2)
    scan = query(index, saved("queries", queries[:scans]), *options.split(), "--method", "scan")
    assert [line["hits"] for line in scan.lines()] == [line["hits"] for line in run.lines()[:scans]]
    ms, scan_ms = run.stat("micros") / 1000, scan.stat("micros").mean() / 1000
    costs = [run.stat(name).mean() for name in ("pages_read", "series_read")]
    row(data, f"`{options}`", ms.mean(), *np.percentile(ms, [50, 99]), *costs, scan_ms, scan_ms / ms.mean())


def options() -> None:
    heading(BESIDE_SCAN)
    (shores, queries), (glyphs, glyph_queries) = corpus("shores"), corpus("glyphs")
    for data, stored, asked in (("1,000 shores", shores[:1000], queries), ("glyphs", glyphs, glyph_queries)):
        index = create("index", saved("stored", stored))
        for choice in ("-k 1", "-k 10"):
            beside_scan(data, index, asked, choice, 1 if len(stored) > 1e5 else 100)
    index = create("index", DATA / "shores.npy")
    for choice in ("-k 1", "-k 10", "-k 1 --mirror", "-k 1 --max-rotation 15", "--radius 2"):
        beside_scan("shores", index, queries, choice)
    for choice in ("-k 100", "-k 1000", "-k 1 --dtw 5", "-k 10 --dtw 5 --mirror"):
        beside_scan("shores", index, queries[:100], choice, 10)
    for metric in ("l1", "linf", "3"):
        beside_scan(
            f"shores, {metric}", create("index", DATA / "shores.npy", "--metric", metric), queries[:200], "-k 1", 10
        )
    for length in (64, 2048):
        index = create("index", saved("stored", shores[:30_000]), "--length", length)
        beside_scan(f"30,000 shores, n={length}", index, queries[:300], "-k 1")


def hard() -> None:
    heading(BESIDE_SCAN)
    rng, shores, t = np.random.default_rng(1), corpus("shores")[0][:30_000], np.arange(256) * 2 * np.pi / 256
    noise = rng.normal(size=(30_020, 256)).astype(np.float32)
    cases = {
        "white noise": (noise, "zscore"),
        "near-circles": (1 + noise / 100, "raw"),
        "all alike": (np.sin(t) + np.cos(3 * t) + noise / 1000, "zscore"),
        "all the same": (np.tile(shores[0], (30_020, 1)), "zscore"),
        "unlike anything stored": (np.vstack([noise[:20], shores]), "zscore"),
    }
    for name, (rows, signature) in cases.items():
        for metric, choices in (("l2", ["-k 10", "-k 1 --dtw 5"]), ("l1", ["-k 10"])):
            index = create("index", saved("stored", rows[20:]), "--signature", signature, "--metric", metric)
            for choice in choices:
                count = 1 if "dtw" in choice else 5
                beside_scan(f"{name}, {metric}", index, rows[:count], choice, count)


def analyses() -> None:
    heading(["on shores, all cores", "seconds"])
    table = SCRATCH / "fields.csv"
    table.write_text("id,label,share\n" + "".join(f"shores.npy#{n},{n % 7},{n % 100}\n" for n in range(100_892)))
    index = create("index", DATA / "shores.npy", "--metadata", table)
    row("a k=1 query for each shape, by `classify`", ridx("classify", index).seconds)
    for command in ("duplicates", "outliers", "verify"):
        row(f"`{command}`", ridx(command, index).seconds)
    row("`cluster`, 5,045 of them", ridx("cluster", index, "--where", "share<5").seconds)
    for filters in ([], ["--where", "share<50"], ["--where", "share<1"]):
        run = best("query", index, DATA / "shores-queries.npy", "--format", "json", *filters)
        row(f"1,000 queries at k=10 {' '.join(filters)}", run.seconds)
    for count in (25_000, 50_000, 100_000):
        index = create("index", saved("stored", np.tile(corpus("shores")[0][0], (count, 1))))
        row(
            f"`duplicates` and `outliers`, {count:,} copies of one",
            sum(ridx(c, index).seconds for c in ("duplicates", "outliers")),
        )


def ingest() -> None:
    heading(["job", "ridx, s", "beside", "s"])
    cv2.setNumThreads(1)

    def trace() -> None:
        for path in sorted((PUBLIC / "mpeg7").glob("*/*")):
            image = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
            cv2.findContours(cv2.threshold(image, 127, 255, 0)[1], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)

    def parse() -> None:
        with open(DATA / "shores.geojsonl") as lines:
            for line in lines:
                json.loads(line)

    def write(size: int) -> None:
        with open(SCRATCH / "plain", "wb") as file:
            file.writelines([os.urandom(1 << 20)] * (size >> 20))
            os.fsync(file.fileno())
        os.remove(SCRATCH / "plain")

    def timed(*arguments: object) -> float:
        return min(ridx("create", vacant("index"), *arguments).seconds for _ in range(3))

    row("mpeg7, one thread", timed(PUBLIC / "mpeg7", "--threads", 1), "OpenCV decoding and tracing", seconds(trace, 3))
    parsing = seconds(parse, 2)
    for signature in ("radius", "multiscale", "detailed"):
        row(
            f"shores.geojsonl, `{signature}`",
            timed(DATA / "shores.geojsonl", "--signature", signature),
            "Python's `json`",
            parsing,
        )
    took, size = timed(DATA / "glyphs.npy"), ridx("info", SCRATCH / "index", "--format", "json").lines()[0]["bytes"]
    row("glyphs", took, "writing and syncing its size", seconds(lambda: write(size), 2))
    one = saved("one", corpus("glyphs")[1][1])
    whole = [best(*line, runs=30).seconds for line in (["query", SCRATCH / "index", one], ["--version"])]
    row("a process for one query on glyphs", whole[0], "`ridx --version`", whole[1])
    for folder in ("coco", "geojson", "labels", "raster", "scenes", "shp", "svg", "tps", "xy"):
        row(f"formats/{folder}", timed(PUBLIC / "formats" / folder), "", "")


def threads() -> None:
    heading(["job", "one thread, s", "two, s", "gain"])
    index, batch = create("index", DATA / "shores.npy"), saved("queries", np.tile(corpus("shores")[1], (8, 1)))
    jobs: dict[str, Callable[[int], float]] = {
        "8,000 queries on shores": lambda n: ridx("query", index, batch, "--format", "json", "--threads", n).seconds,
        "`create` from mpeg7": lambda n: ridx("create", vacant("new"), PUBLIC / "mpeg7", "--threads", n).seconds,
    }
    for name, job in jobs.items():
        one, two = (min(job(count) for _ in range(3)) for count in (1, 2))
        row(name, one, two, one / two)


def python() -> None:
    os.environ["RAYON_NUM_THREADS"] = "1"
    import ridx as package

    heading(["k=10 on shores, one thread", "µs a query from Python", "of which in the library"])
    index, queries = package.open(create("index", DATA / "shores.npy")), corpus("shores")[1]
    for name, parts in (("a batch", [queries]), ("one at a time", list(queries))):
        runs = []
        for _ in range(5):
            start = time.perf_counter()
            results = [index.query(part) for part in parts]
            runs.append((time.perf_counter() - start, sum(result.stats["micros"].sum() for result in results)))
        row(name, min(runs)[0] * 1000, min(runs)[1] / 1000)


def appends() -> None:
    heading(["shores", "k=1, ms", "k=10, ms", "bytes", "segments", "an append, ms"])
    shores, queries = corpus("shores")
    grown, fresh = create("grown", saved("stored", shores[:-2000])), create("fresh", DATA / "shores.npy")
    small = create("small", saved("stored", shores[:1000]))
    costs = [ridx("append", grown, saved("one", s), "--id-prefix", n).seconds for n, s in enumerate(shores[-2000:])]
    few = [ridx("append", small, saved("one", s), "--id-prefix", n).seconds for n, s in enumerate(shores[-200:])]
    for name, index, times in (
        ("built at once", fresh, []),
        ("the last 2,000 appended singly", grown, costs),
        ("1,000 of them, and 200 appended", small, few),
    ):
        info, asked = ridx("info", index, "--format", "json").lines()[0], saved("queries", queries)
        ms = [query(index, asked, "-k", k, runs=4).stat("micros").mean() / 1000 for k in (1, 10)]
        row(name, *ms, info["bytes"], info["segments"], 1000 * float(np.mean(times)) if times else "")


def large() -> None:
    """Glyphs perturbed ten ways. The heap is capped at 1 GiB, and this needs about 45 GB of disk."""
    heading(["job", "seconds"])
    glyphs, queries = corpus("glyphs")
    row("create glyphs", ridx("create", vacant("index"), DATA / "glyphs.npy").seconds)
    rng, t, index = np.random.default_rng(1), np.arange(256) * 2 * np.pi / 256, vacant("index")
    files = [saved(f"way{w}", glyphs + np.float32(0.1 * np.cos((w + 1) * t + rng.random() * 7))) for w in range(10)]
    asked = saved("queries", queries)
    os.sync()
    jobs: dict[str, list[object]] = {
        "create": ["create", index, *files],
        "1,000 queries": ["query", index, asked],
        "delete one": ["delete", index, f"{files[0]}#0"],
        "compact": ["compact", index],
    }
    for name, line in jobs.items():
        start = time.perf_counter()
        subprocess.run(
            [RIDX, "--quiet", *map(str, line)],
            check=True,
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)),
        )
        row(f"{name}, 8,944,120 series", time.perf_counter() - start)
        for file in files:
            file.unlink(missing_ok=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (options, hard, analyses, ingest, threads, python, appends, large)}
    for name in sys.argv[1:] or list(PARTS)[:-1]:
        PARTS[name]()
