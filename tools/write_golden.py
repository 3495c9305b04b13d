#!/usr/bin/env python3
"""Have a released ridx write small indexes, and record its answers: tools/write_golden.py PROGRAM tests/golden/vN

Run it once for each format, with the release that first wrote that format. tests/ridx/golden.rs replays the answers.
"""

import json
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from math import atan2, cos, hypot, sin, tau
from pathlib import Path
from typing import Any

Ring = list[tuple[float, float]]
RANDOM = random.Random(1)


def harmonics() -> Callable[[float], float]:
    """A smooth function of an angle, mostly between -1 and 1."""
    terms = [(k, RANDOM.random() / k, RANDOM.random() * tau) for k in range(1, 7)]
    return lambda angle: sum(size * cos(k * angle + phase) for k, size, phase in terms)


def wave(length: int) -> list[float]:
    at = harmonics()
    return [round(at(tau * t / length), 4) for t in range(length)]


def ring(x: float, y: float, size: float) -> Ring:
    at = harmonics()
    polar = [(size * (3 + at(tau * t / 9)), tau * t / 9) for t in range(9)]
    points = [(round(x + radius * cos(angle), 7), round(y + radius * sin(angle), 7)) for radius, angle in polar]
    return [*points, points[0]]


def write_series(path: Path, count: int, length: int) -> None:
    rows = (["ab"[number % 2], *map(str, wave(length))] for number in range(count))
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def write_channels(path: Path, count: int, channels: int, length: int) -> None:
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({count}, {channels}, {length})}}".ljust(117) + "\n"
    values = [100 + value for _ in range(count * channels) for value in wave(length)]
    path.write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + struct.pack(f"<{len(values)}d", *values))


def write_features(path: Path, rings: Sequence[Ring], properties: Callable[[int], dict[str, Any]]) -> None:
    features = (
        {"type": "Feature", "properties": properties(number), "geometry": {"type": "Polygon", "coordinates": [points]}}
        for number, points in enumerate(rings)
    )
    path.write_text("".join(json.dumps(feature) + "\n" for feature in features))


def write_mask(path: Path, side: int = 20) -> None:
    """A BMP of a white blob on black."""
    at = harmonics()
    offsets = [(x - side / 2, y - side / 2) for y in range(side) for x in range(side)]
    pixels = b"".join(b"\xff" * 3 if hypot(x, y) < 5 + 2 * at(atan2(y, x)) else bytes(3) for x, y in offsets)
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, side, side, 1, 24)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + pixels)


def every_field(number: int) -> dict[str, Any]:
    fields = {
        "floors": number % 7,
        "height": number / 8,
        "listed": number % 2 == 0,
        "street": f"Rue Vérité {number % 3}",
    }
    return fields | ({"note": "", "area": -1.5} if number % 5 == 0 else {})


def write_inputs(folder: Path) -> None:
    for name, count, length in [("a", 130, 8), ("b", 3, 8), ("c", 600, 16), ("d", 20, 24), ("e", 5, 600)]:
        write_series(folder / f"{name}.tsv", count, length)
    write_channels(folder / "f.npy", 40, 3, 15)
    for name, count in [("town", 160), ("village", 6)]:
        rings = [ring(11 + RANDOM.random(), 48 + RANDOM.random(), 1e-4) for _ in range(count)]
        write_features(folder / f"{name}.geojsonl", rings, every_field)
    write_features(folder / "plates.geojsonl", [ring(900, -400, 10) for _ in range(12)], lambda n: {"gauge": n})
    write_features(folder / "tiles.geojsonl", [ring(500, 700, 10) for _ in range(8)], lambda n: {"glaze": "ab"[n % 2]})
    for number in range(6):
        write_mask(folder / "masks" / ["round", "flat"][number % 2] / f"{number}.bmp")


PLANAR = "--coordinates planar"

# The commands that make each index, which they call INDEX, and the filters to ask it with.
INDEXES: dict[str, tuple[list[str], list[str]]] = {
    "empty": (["create INDEX --metric l1"], []),
    "zscore-two-segments": (["create INDEX a.tsv", "append INDEX b.tsv", "delete INDEX a.tsv#1"], ["label=a"]),
    "zscore-cells-resampled": (
        ["create INDEX c.tsv --length 16", "append INDEX d.tsv", "delete INDEX c.tsv#7 c.tsv#599 d.tsv#3"],
        ["label!=a"],
    ),
    "zscore-long-p3": (["create INDEX e.tsv --metric 3"], []),
    "raw-channels-l1": (["create INDEX f.npy --signature raw --metric l1 --centres 1"], []),
    "raw-outlines": ([f"create INDEX plates.geojsonl {PLANAR} --signature raw --length 32"], ["gauge<6"]),
    "radius-linf": (
        [f"create INDEX plates.geojsonl {PLANAR} --signature radius --length 33 --metric linf --centres 3"],
        ["area>2500"],
    ),
    "multiscale-degrees-polynomials": (
        [
            "create INDEX town.geojsonl --length 16 --polynomial=4 --label street",
            "append INDEX village.geojsonl",
            "delete INDEX --where floors=6",
        ],
        ["floors=3", "height>=2.5", "listed=true", "given_area<0", "source=village.geojsonl"],
    ),
    "multiscale-pixels": (["create INDEX masks"], ["label=round"]),
    "shards": (
        [
            f"create INDEX/plates plates.geojsonl {PLANAR} --length 32",
            f"create INDEX/tiles tiles.geojsonl {PLANAR} --length 32",
            "delete INDEX/plates plates.geojsonl#4",
        ],
        ["gauge>3", "glaze=b"],
    ),
}


class Release:
    """The released program, at work in a folder of inputs."""

    def __init__(self, program: Path, inputs: Path) -> None:
        self.program = program
        self.inputs = inputs

    def run(self, command: str, index: Path) -> str:
        words = [word.replace("INDEX", str(index)) for word in command.split()]
        return subprocess.check_output([self.program, *words, "--quiet"], cwd=self.inputs, text=True)

    def json(self, command: str, index: Path) -> list[Any]:
        return [json.loads(line) for line in self.run(f"{command} --format json", index).splitlines()]

    def outlines(self, index: Path) -> list[Any]:
        self.run("export INDEX out.geojsonl", index)
        return [json.loads(line) for line in (self.inputs / "out.geojsonl").read_text().splitlines()]

    def ids(self, index: Path) -> list[str]:
        self.run("export INDEX out.csv", index)
        return [line.split(",")[0] for line in (self.inputs / "out.csv").read_text().splitlines()[1:]]


def queries(info: dict[str, Any], ids: list[str], filters: list[str]) -> list[str]:
    if not ids:
        return []
    options = ["", "--mirror", "--max-rotation 50", "--method paper", "--method scan"]
    options += ["--dtw 15"] if info["metric"] == "l2" else []
    options += ["--method polynomial --candidates 1000"] if info["polynomial"] else []
    options += [f"--where {condition}" for condition in filters]
    return [f"query INDEX --id {name} -k 3 {option}".strip() for name in (ids[0], ids[-1]) for option in options]


def record(release: Release, index: Path, filters: list[str]) -> dict[str, Any]:
    [info] = release.json("info INDEX", index)
    ids = release.ids(index)
    answers = {command: release.json(command, index) for command in queries(info, ids, filters)}
    outlines = release.outlines(index) if "perimeter" in info["fields"] else []
    return {"info": info, "ids": ids, "answers": answers, "outlines": outlines[:3] + outlines[-3:]}


def record_new_shape(release: Release, index: Path, recorded: dict[str, Any]) -> dict[str, Any] | None:
    """The hits for a shape that is not stored, which show that its signature is still computed the same way."""
    info = recorded["info"]
    if recorded["outlines"]:
        points = ring(0, 0, 10)
        write_features(release.inputs / "new.geojsonl", [points], lambda _: {})
        [answer] = release.json(f"query INDEX new.geojsonl {PLANAR} -k 3", index)
        return {"outline": points, "hits": answer["hits"]}
    if not recorded["ids"]:
        return None
    path = release.inputs / "new.npy"
    write_channels(path, 1, info["channels"], info["length"])
    values = [value for (value,) in struct.iter_unpack("<d", path.read_bytes()[128:])]
    [answer] = release.json("query INDEX new.npy -k 3", index)
    return {"series": values, "hits": answer["hits"]}


def main() -> None:
    program, golden = (Path(argument).resolve() for argument in sys.argv[1:])
    (golden / "shards").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        release = Release(program, Path(folder))
        write_inputs(release.inputs)
        for name, (commands, filters) in INDEXES.items():
            index = golden / name
            for command in commands:
                release.run(command, index)
            recorded = record(release, index, filters)
            recorded["new"] = record_new_shape(release, index, recorded)
            (golden / f"{name}.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n")
    for lock in golden.rglob("ridx.lock"):
        lock.unlink()


if __name__ == "__main__":
    main()
