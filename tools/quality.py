#!/usr/bin/env python3
"""How often each signature and method finds shapes of the right class, beside two common descriptors.

Needs the public data, and the `ridx` Python package.
"""

import os
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import ridx
from harness import PUBLIC, heading, row, vacant
from rescans import made_up, rescan

Array = NDArray[Any]
SETS = {"mpeg7": None, "kimia216": None, "buildings": ridx.Reading(label="name")}


def load(name: str, **options: Any) -> tuple[ridx.Index, list[str]]:
    index = ridx.create(vacant(name), PUBLIC / name, reading=SETS.get(name), **options)
    ids = index.query(PUBLIC / name, k=1, reading=SETS.get(name)).queries.tolist()
    return index, ids


def fourier(outline: Array) -> Array:
    """Elliptic Fourier descriptors of 20 harmonics, normalised by the first ellipse, in both of its poses."""
    z = outline @ [1, 1j]
    z = np.append(z, z[0])[:: 1 if (z.conj() * np.roll(z, -1)).imag.sum() > 0 else -1]
    arc = np.append(0, np.cumsum(abs(np.diff(z))))
    k = np.r_[1:21, -20:0]
    c = np.fft.fft(np.interp(np.arange(512) * arc[-1] / 512, arc, z))[k]
    turn, start = (np.angle(c[0]) + np.angle(c[-1])) / 2, (np.angle(c[0]) - np.angle(c[-1])) / 2
    c *= np.exp(-1j * (turn + k * start)) / (abs(c[0]) + abs(c[-1]))
    poses = np.array([c, c * (-1.0) ** (k + 1)])
    return np.vstack([poses, poses.conj()])


def rankings(name: str, k: int) -> Iterator[tuple[str, Array, Array]]:
    """Each method's name, the labels, and each shape's nearest others. Mirror images count."""
    for signature in ("zscore", "radius", "multiscale", "detailed"):
        index, ids = load(name, signature=signature, polynomial=6 if signature == "multiscale" else None)
        shapes, place = [index[id] for id in ids], {id: number for number, id in enumerate(ids)}
        labels = np.array([shape.label for shape in shapes])
        ways: dict[str, Any] = {f"`{signature}`": {}}
        if signature == "multiscale":
            ways |= {"`multiscale`, `--dtw 5`": {"dtw": 5}, "`--method polynomial`": {"method": "polynomial"}}
        if signature == "detailed":
            ways |= {"`detailed`, `--dtw 5`": {"dtw": 5}}
        for way, options in ways.items():
            yield way, labels, np.vectorize(place.get)(index.query_id(ids, k, mirror=True, **options).ids)

    outlines = [shape.outline - shape.outline.mean(axis=0) for shape in shapes if shape.outline is not None]
    # OpenCV's CONTOURS_MATCH_I2, for all pairs at once.
    hu = np.array([cv2.HuMoments(cv2.moments(outline.astype(np.float32))).ravel() for outline in outlines])
    logs = np.where(abs(hu) > 1e-5, np.sign(hu) * np.log10(abs(hu) + 1e-300), np.nan)
    moments = np.array([np.nansum(abs(logs - own), axis=1) for own in logs])
    pair = [outline.astype(np.float32) for outline in outlines[:2]]
    assert np.isclose(moments[0, 1], cv2.matchShapes(pair[0], pair[1], cv2.CONTOURS_MATCH_I2, 0))
    poses = np.array([fourier(outline) for outline in outlines])
    energy = (abs(poses[:, 0]) ** 2).sum(axis=1)
    elliptic = energy - 2 * np.max([(poses[:, p] @ poses[:, 0].conj().T).real for p in range(4)], axis=0)
    for way, distances in (("OpenCV `matchShapes`", moments), ("elliptic Fourier descriptors", elliptic)):
        np.fill_diagonal(distances, np.inf)
        yield way, labels, distances.argsort(axis=1)[:, :k]


def retrieval() -> None:
    cells: dict[str, list[str]] = {}
    for name in SETS:
        for way, labels, nearest in rankings(name, 39 if name == "mpeg7" else 1):
            right = labels[nearest] == labels[:, None]
            cells.setdefault(way, []).append(f"{100 * right[:, 0].mean():.1f}")
            if name == "mpeg7":
                bullseye, is_tuned = 5 * (1 + right.sum(axis=1)), np.unique(labels, return_inverse=True)[1] % 2 == 0
                cells[way] += [f"{bullseye[part].mean():.1f}" for part in (slice(None), is_tuned, ~is_tuned)]
    heading(["", "MPEG-7", "bullseye", "of the tuned half", "of the other half", "Kimia-216", "buildings"])
    for way, values in cells.items():
        row(way, *values)


def naming() -> None:
    sources = {name: PUBLIC / name for name in ("leaves", "mpeg7", "kimia99", "kimia216", "buildings")}
    sources |= {name: PUBLIC / f"morphometrics/{name}.csv" for name in ("hearts", "molars", "bot")}
    heading(["", "`multiscale`", "`detailed`", "learned"])
    for name, source in sources.items():
        plain = ridx.create(vacant(name), source, reading=SETS.get(name), signature="multiscale")
        confusion = plain.leave_one_out(mirror=True)
        learning = ridx.create(vacant("learned"), source, reading=SETS.get(name)).learn(mirror=True)
        shares = 1 - confusion.errors / confusion.total, learning.before, learning.after
        row(name, *(f"{100 * share:.1f}" for share in shares))
    for signature in ("multiscale", "detailed"):
        index, ids = load("kimia99", signature=signature)
        labels = np.array([index[id].label for id in ids])
        right = index.query_id(ids, 10, mirror=True).labels == labels[:, None]
        print(f"Kimia-99's top ten, `{signature}`: {right.sum()} of {right.size}")


def copies() -> None:
    leaves, mpeg7 = sorted((PUBLIC / "leaves").glob("*/*")), sorted((PUBLIC / "mpeg7").glob("*/*"))[::7]
    pairs = {
        "leaves at a third of the size": (
            leaves,
            [copy for seed in (101, 5, 6, 7) for copy in rescan(leaves, 1 / 3, seed)],
        ),
        "leaves at half": (leaves, rescan(leaves, 1 / 2, 102)),
        "MPEG-7 at 70%": (mpeg7, rescan(mpeg7, 0.7, 103)),
        "exact outlines, drawn 100 pixels wide": made_up(200, 104, 100, 101),
    }
    heading(["copies", "signature", "original first", "joined", "median distance", "originals joined"])
    for name, (originals, rescans) in pairs.items():
        for signature in ("multiscale", "detailed"):
            ids = [str(number) for number in range(len(originals))]
            index = ridx.create(vacant("originals"), originals, ids=ids, signature=signature)
            result, duplicates = index.query(rescans, len(ids), mirror=True), index.duplicates(mirror=True)
            is_own = result.ids == np.resize(ids, len(rescans))[:, None]
            own = result.distances[is_own]
            shares = is_own[:, 0].mean(), (own <= duplicates.radius).mean()
            joined = sum(map(len, duplicates.groups))
            row(name, f"`{signature}`", *(f"{100 * share:.1f}" for share in shares), f"{np.median(own):.3f}", joined)


def polynomials() -> None:
    rng, classes = np.random.default_rng(1), [sorted(c.iterdir()) for c in sorted((PUBLIC / "kimia216").iterdir())]
    right: dict[int, list[float]] = {5: [], 15: []}
    for _ in range(200):
        drawn = [classes[c][i] for c in rng.choice(18, 5, replace=False) for i in rng.choice(12, 3, replace=False)]
        labels = np.array([path.parent.name for path in drawn])
        index = ridx.create(vacant("draw"), drawn, labels=labels, polynomial=6)
        for candidates, scores in right.items():
            scores.append(
                np.mean(index.query(drawn, 3, method="polynomial", candidates=candidates).labels == labels[:, None])
            )
    print(f"\nTop 3 of 15: {np.mean(right[5]):.1%} with 5 candidates, {np.mean(right[15]):.1%} by brute force")

    index, ids = load("mpeg7", signature="multiscale", polynomial=6)
    truth = index.query_id(ids, 10, method="polynomial", candidates=1400).ids
    heading(["candidates", "recall of the 10 nearest by polynomial distance, %"])
    for candidates in (10, 20, 50, 100, 200, 500):
        found = index.query_id(ids, 10, method="polynomial", candidates=candidates).ids
        row(candidates, 10 * float(np.mean([len(set(a) & set(b)) for a, b in zip(found, truth, strict=True)])))

    def moved(id: str) -> Array:
        z = (np.asarray(index[id].outline) @ [1, -1j]) * rng.uniform(0.5, 2) * np.exp(2j * np.pi * rng.random())
        return np.c_[z.real, z.imag] + rng.uniform(0, 1000, 2)

    def redrawn(id: str) -> Array:
        image, ground = Image.open(id).convert("L"), 255 * (os.path.basename(id) == "rat-09.png")
        image = image.resize((np.array(image.size) * rng.uniform(0.7, 1.4)).astype(int).tolist())
        turned = image.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, expand=True, fillcolor=ground)
        return np.pad(np.array(turned), 2, constant_values=ground) > 127

    for name, copy in (("outline", moved), ("picture", redrawn)):
        found_own = [id in index.query(copy(id), 10, method="polynomial").ids for id in ids]
        print(f"A turned, scaled and moved {name} is in its top 10: {np.mean(found_own):.1%}")
    distances = [index.query(redrawn(id), where=f"id={id}").distances[0] for id in ids[::5]]
    print("Multiscale distance of a redrawn picture, median and 95th percentile:", np.percentile(distances, [50, 95]))


if __name__ == "__main__":
    retrieval()
    naming()
    copies()
    polynomials()
