"""What the benchmarks share: running the program, and printing tables."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus import DATA

ROOT = Path(__file__).parent.parent
RIDX = os.environ.get("RIDX", str(ROOT / "target/release/ridx"))
PUBLIC = Path(os.environ.get("RIDX_TEST_DATA", ROOT.parent / "shared/data"))

# Beside the corpora, since the system's temporary folder may be memory.
_folder = tempfile.TemporaryDirectory(dir=DATA if DATA.exists() else None)
SCRATCH = Path(_folder.name)


@dataclass
class Run:
    seconds: float
    bytes_read: int
    output: bytes

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.output.splitlines()]

    def stat(self, name: str) -> NDArray[Any]:
        return np.array([line["stats"][name] for line in self.lines()])


def ridx(*arguments: object) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([RIDX, "--quiet", *map(str, arguments)], stdout=subprocess.PIPE) as child:
        output = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"ridx {arguments} failed")
    return Run(time.perf_counter() - start, usage.ru_inblock * 512, output)


def best(*arguments: object, runs: int = 3) -> Run:
    return min((ridx(*arguments) for _ in range(runs)), key=lambda run: run.seconds)


def saved(name: str, array: NDArray[Any]) -> Path:
    np.save(SCRATCH / f"{name}.npy", array)
    return SCRATCH / f"{name}.npy"


def vacant(name: str) -> Path:
    shutil.rmtree(SCRATCH / name, ignore_errors=True)
    return SCRATCH / name


def create(name: str, *arguments: object) -> Path:
    ridx("create", vacant(name), *arguments)
    return SCRATCH / name


def query(index: Path, queries: Path, *options: object, runs: int = 1) -> Run:
    """On one thread, with each query's costs."""
    return best("query", index, queries, *options, "--threads", 1, "--format", "json", "--stats", runs=runs)


def corpus(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """The stored series and the queries."""
    return np.load(DATA / f"{name}.npy", mmap_mode="r"), np.load(DATA / f"{name}-queries.npy")


def row(*cells: object) -> None:
    """A line of a Markdown table."""

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print("|", " | ".join(map(text, cells)), "|", flush=True)


def heading(names: Iterable[str]) -> None:
    names = list(names)
    print()
    row(*names)
    row(*["---"] * len(names))
