#!/usr/bin/env python3
"""What `context` gains in retrieval, and how far `confidence` and `unfamiliar` can be trusted. Mirror images count.

Needs the public data, and the `ridx` Python package. Give a signature as the argument, to measure another than the
default.
"""

import shutil
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

import ridx
from harness import PUBLIC, heading, row, vacant

Array = NDArray[Any]
FOLDS = 10
PICTURES = ("leaves", "mpeg7", "kimia99", "kimia216")
TABLES = ("hearts", "molars", "bot")
SERIES = ("SwedishLeaf", "OSULeaf", "Adiac", "ArrowHead")


@dataclass
class Collection:
    name: str
    index: ridx.Index
    ids: Array
    labels: Array
    paths: list[Any]


def collections(signature: Any) -> Iterator[Collection]:
    sources = {name: [PUBLIC / name] for name in PICTURES}
    sources |= {name: [PUBLIC / f"morphometrics/{name}.csv"] for name in TABLES}
    sources |= {name: sorted(PUBLIC.glob(f"ucr/{name}_*.tsv")) for name in SERIES}
    for name, paths in sources.items():
        index = ridx.create(vacant(name), paths, signature=None if name in SERIES else signature)
        ids = index.query(paths, k=1).queries
        yield Collection(name, index, ids, np.array([index[id].label for id in ids]), paths)


def retrieval(collection: Collection, context: bool) -> Array:
    """The percentage right of the first hit and of the first ten, and the bullseye.

    The bullseye is the share of a shape's class that is among twice as many hits as it has members, itself included.
    """
    labels = collection.labels
    sizes = (labels == labels[:, None]).sum(axis=1)
    hits = collection.index.query_id(collection.ids, 2 * sizes.max(), mirror=True, context=context)
    right = hits.labels == labels[:, None]
    ranks = np.arange(right.shape[1])
    bullseye = (1 + (right & (ranks < 2 * sizes[:, None] - 1)).sum(axis=1)) / sizes
    return 100 * np.array([right[:, 0].mean(), right[:, :10].mean(), bullseye.mean()])


def context(all_collections: list[Collection]) -> None:
    heading(["% right, by distance → by context", "first hit", "first ten", "bullseye"])
    for collection in all_collections:
        pairs = zip(retrieval(collection, False), retrieval(collection, True), strict=True)
        row(collection.name, *(f"{before:.1f} → {after:.1f}" for before, after in pairs))


def cross_validated(collection: Collection, folds: Array, **options: Any) -> dict[str, Array]:
    """Each shape's `labels`, `confidence` and `unfamiliar`, from an index that lacks its fold."""
    columns = {"labels": np.empty(len(folds), object), "confidence": np.zeros(len(folds))}
    columns["unfamiliar"] = np.zeros(len(folds), bool)
    for fold in range(FOLDS):
        is_held = folds == fold
        index = ridx.open(shutil.copytree(collection.index.path, vacant("fold")))
        index.delete(collection.ids[is_held])
        # A picture is its own file. The shapes of a table can only be read all together.
        is_pictures = collection.name in PICTURES
        named = index.identify(collection.ids[is_held] if is_pictures else collection.paths, mirror=True, **options)
        for name, column in columns.items():
            column[is_held] = getattr(named, name)[slice(None) if is_pictures else is_held]
    return columns


def confidence(all_collections: list[Collection], **options: Any) -> None:
    names = ["% right", "mean confidence", "calibration error", "AUC", "% unfamiliar", "% of left-out classes"]
    heading([" ".join(f"{name}={value}" for name, value in options.items()), *names])
    for collection in all_collections:
        rng = np.random.default_rng(1)
        named = cross_validated(collection, rng.permutation(len(collection.ids)) % FOLDS, **options)
        right = named["labels"] == collection.labels
        sure = named["confidence"]
        # The gap between confidence and the share that is right, in ten bins of confidence, weighted by their sizes.
        error = abs(np.bincount(np.minimum(10 * sure, 9).astype(int), sure - right)).sum() / len(right)
        cells = [f"{100 * share:.1f}" for share in (right.mean(), sure.mean(), error)]
        cells += ["" if right.all() else f"{roc_auc_score(right, sure):.3f}", f"{100 * named['unfamiliar'].mean():.1f}"]

        classes, codes = np.unique(collection.labels, return_inverse=True)
        if len(classes) >= FOLDS:
            strangers = cross_validated(collection, rng.permutation(len(classes))[codes] % FOLDS, **options)
            cells.append(f"{100 * strangers['unfamiliar'].mean():.1f}")
        row(collection.name, *cells, *[""] * (len(names) - len(cells)))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Left out")
    everything = list(collections(sys.argv[1] if len(sys.argv) > 1 else None))
    context(everything)
    confidence(everything)
    confidence(everything[:1], k=3)
    confidence(everything[:1], context=True)
