#!/usr/bin/env python3
"""How well ridx finds the specimens in photographs: photographs.py [FOLDER FOR SHEETS].

Needs the public data. With a folder, it also draws what was found there, to be looked at.
"""

import json
import re
import resource
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely import Polygon, STRtree

import scenes
from harness import PUBLIC, SCRATCH, heading, ridx, row, vacant

Array = NDArray[Any]
PHOTOS = PUBLIC / "photos"
SCENES_OF_A_KIND = 20


def traced(files: list[Path], *options: str) -> dict[Path, list[Array]]:
    """The outlines that are stored for each file, in its pixels."""
    index, export = vacant("photographs"), SCRATCH / "photographs.geojsonl"
    export.unlink(missing_ok=True)
    ridx("create", index, *files, *options)
    ridx("export", index, export)
    outlines = defaultdict(list)
    for line in export.read_text().splitlines():
        feature = json.loads(line)
        outlines[Path(feature["id"].split("#")[0])].append(np.abs(feature["geometry"]["coordinates"][0]))
    return {file: outlines[file] for file in files}


def region(outline: Any) -> Any:
    return Polygon(np.reshape(outline, (-1, 2))).buffer(0)


def overlap(a: Any, b: Any) -> float:
    return float(a.intersection(b).area / a.union(b).area)


def overlaps(truths: dict[Path, Any]) -> Array:
    found = traced(list(truths))
    return np.array([overlap(region(found[file][0]), region(truths[file])) if found[file] else 0 for file in truths])


def single_specimens() -> None:
    heading(["photographs", "count", "overlap of 0.85 or more", "median overlap", "least"])

    def report(name: str, shares: Array) -> None:
        row(name, len(shares), int(np.sum(shares >= 0.85)), f"{np.median(shares):.3f}", f"{shares.min():.3f}")

    truths = json.loads((PHOTOS / "outlines.json").read_text())
    report("leaves, shells and butterflies", overlaps({PHOTOS / name: truth for name, truth in truths.items()}))
    for number, kind in enumerate(scenes.KINDS):
        made = {}
        for seed in range(SCENES_OF_A_KIND):
            scene, file = scenes.scene(kind, 1000 * number + 500 + seed), SCRATCH / f"scene-{number}-{seed}.jpg"
            cv2.imwrite(str(file), scene.picture, [cv2.IMWRITE_JPEG_QUALITY, 88])
            made[file] = scene.outline
        report(f"made up: {kind}", overlaps(made))


def touching_seeds() -> None:
    truths = json.loads((PHOTOS / "sorghum/seeds.json").read_text())
    files = {image["id"]: PHOTOS / "sorghum" / image["file_name"] for image in truths["images"]}
    found = traced(list(files.values()), "--objects", "all", "--split")
    trees = {file: STRtree([region(outline) for outline in outlines]) for file, outlines in found.items()}
    right = 0
    for annotation in truths["annotations"]:
        seed, tree = region(annotation["segmentation"][0]), trees[files[annotation["image_id"]]]
        right += any(overlap(seed, near) >= 0.7 for near in tree.geometries[tree.query(seed)])
    stored, seeds = sum(map(len, found.values())), len(truths["annotations"])
    print(f"\nSorghum: {right} of {seeds} seeds ({right / seeds:.1%}) at an overlap of 0.7, among {stored} shapes")


def draw(found: dict[Path, list[Array]], sheet: Path, side: int = 480, across: int = 4) -> None:
    tiles = np.full((-(-len(found) // across) * across, side, side, 3), 128, np.uint8)
    for tile, (file, outlines) in zip(tiles, found.items(), strict=False):
        picture: Any = cv2.imread(str(file))
        scale = (side - 4) / max(picture.shape[:2])
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        tile[: small.shape[0], : small.shape[1]] = small
        for number, outline in enumerate(outlines):
            colour = [(255, 0, 255), (255, 255, 0), (0, 128, 255)][number % 3]
            cv2.polylines(tile, [((outline * scale - 0.5) * 16).astype(np.int32)], True, colour, 1, cv2.LINE_AA, 4)
        cv2.putText(tile, f"{file.name}: {len(outlines)}", (4, side - 8), 0, 0.55, (0, 0, 255), 1, cv2.LINE_AA)
    cv2.imwrite(str(sheet), np.vstack([np.hstack(list(line)) for line in tiles.reshape(-1, across, side, side, 3)]))


def crowds(sheets: Path | None) -> None:
    files = sorted((PHOTOS / "many").iterdir())
    whole, parted = traced(files, "--objects", "all"), traced(files, "--objects", "all", "--split")
    heading(["photograph", "`--objects all`", "and `--split`"])
    for file in files:
        row(file.name, len(whole[file]), len(parted[file]))
    if sheets:
        sheets.mkdir(exist_ok=True)
        draw(whole, sheets / "many.png")
        draw(parted, sheets / "many-split.png")
        draw(traced(sorted((PHOTOS / "hard").iterdir())), sheets / "hard.png", across=3)


def named_rightly(name: str, label_of: Callable[[str], str], queries: Path | None = None, *options: str) -> str:
    """The share of a set whose nearest other shape has its label. A query is a changed copy of the file of its name."""
    index = vacant("named")
    ridx("create", index, PUBLIC / name, *options)
    right = []
    for line in ridx("query", index, queries or PUBLIC / name, "-k", 2, "--mirror", "--format", "json").lines():
        others = [hit["id"] for hit in line["hits"] if Path(hit["id"]).stem != Path(line["query"]).stem]
        right.append(label_of(others[0]) == label_of(line["query"]))
    return f"{100 * np.mean(right):.1f}"


def folder_of(id: str) -> str:
    return Path(id).parent.name


def kind_of_arrowhead(id: str) -> str:
    """The three classes of UCR's ArrowHead, as far as the names tell. This gives its sizes: 81, 65 and 65."""
    word = re.sub(r"\d|\..*", "", Path(id).name.split("_")[1])
    return {"": "Avonlea", "Avonlea": "Avonlea", "IMG": "Clovis"}.get(word, "mixed")


def accuracy() -> None:
    heading(["set", "named rightly, %"])
    for name in ("mpeg7", "kimia99", "kimia216", "leaves"):
        row(name, named_rightly(name, folder_of))
    row("arrowheads", named_rightly("arrowheads", kind_of_arrowhead))


def stalks() -> None:
    """Gives each leaf a stalk at its lowest point, as wide as 3% of its thickness and a third as long as the leaf."""
    for file in sorted((PUBLIC / "leaves").glob("*/*")):
        grey: Any = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        length = max(grey.shape) // 3
        mask = np.pad((grey > 127).astype(np.uint8), ((2, length + 2), (2, 2)))
        rows, columns = np.nonzero(mask)
        width = max(1, int(0.03 * 2 * cv2.distanceTransform(mask, cv2.DIST_L2, 5).max()))
        mask[rows[-1] - width : rows[-1] + length, max(columns[-1] - width // 2, 0) :][:, :width] = 1
        (SCRATCH / "stalked" / file.parent.name).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(SCRATCH / "stalked" / file.parent.name / f"{file.stem}.png"), 255 * mask)
    heading(["leaves named rightly, %", "as they are", "with a stalk added to the query"])
    for name, options in (("no trim", []), ("`--trim 5`", ["--trim", "5"])):
        row(name, *(named_rightly("leaves", folder_of, queries, *options) for queries in (None, SCRATCH / "stalked")))


def speed() -> None:
    """A crop of one pixel leaves only the decoding. The real photograph is 12 megapixels, and the rest are enlarged."""

    def milliseconds(*arguments: object) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ridx("--threads", 1, "inspect", *arguments)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    files = [PHOTOS / "many/beans_img.jpg"]
    for name in (
        "leaves/PB2.jpg",
        "leaves/sev_leaf.jpg",
        "butterflies/Heliconius_01.jpeg",
        "hard/stickleback_side.jpg",
    ):
        small: Any = cv2.imread(str(PHOTOS / name))
        grain = np.random.default_rng(1).normal(0, 2, (3000, 4000, 1))
        large = cv2.resize(small, (4000, 3000), interpolation=cv2.INTER_CUBIC) + grain
        files.append(SCRATCH / f"{Path(name).stem}.jpg")
        cv2.imwrite(str(files[-1]), large.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 92])
    heading(["12 megapixels", "decoding, CPU ms", "all of it", "ratio"])
    for file in files:
        runs = [[milliseconds(file, "--crop", "0,0,1,1"), milliseconds(file)] for _ in range(15)]
        decoding, whole = np.min(runs, axis=0)
        row(file.name, f"{decoding:.0f}", f"{whole:.0f}", f"{whole / decoding:.2f}")


if __name__ == "__main__":
    single_specimens()
    touching_seeds()
    accuracy()
    stalks()
    speed()
    crowds(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
