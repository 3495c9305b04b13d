"""Collections of shards on a shared file system, built and searched by Dask.

Every shard is an ordinary index, and `ridx.open` reads a folder of them as one. Work goes to the current
`distributed.Client`.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
import re
import shutil
import uuid
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import compute, tokenize
from dask.delayed import delayed
from numpy.typing import ArrayLike

import ridx
from ridx._options import Path
from ridx._results import PER_HIT, PER_QUERY, Result, Table
from ridx._shapes import Shapes, is_single

SETTINGS = ("signature", "length", "channels", "metric", "polynomial", "trim")


def build(folder: Path, shapes: da.Array | Sequence[Path], **options: Any) -> ridx.Index:
    """Make a folder of shards, as `add` does. It is an error if the folder holds any others."""
    os.makedirs(folder, exist_ok=True)
    return _store(folder, shapes, is_first=True, **options)


def add(folder: Path, shapes: da.Array | Sequence[Path], **options: Any) -> ridx.Index:
    """Add a shard for each block of a Dask array's rows, or for each share of a list of files and folders.

    A shard appears whole or not at all, under a name that its data decides. So a task that is retried, or a whole
    call that is repeated after a crash, makes only the shards that are missing. One that does not fit the others,
    or repeats their ids, is a `ValueError` and never appears.

    Args:
        folder: The folder of shards.
        shapes: A Dask array of series or outlines, or a list of paths.
        name: The ids of an array's rows are `name#0`, `name#1` and so on. By default a digest of the array.
        shards: How many to share a list of paths among. By default one for each path, up to 64.
        labels: One for each row of an array.
        **options: For `ridx.create`. By default, the settings of the shards that are there. Series of
            another length are resampled only if `length` is given.
    """
    info = ridx.open(folder).info()
    settings = {key: info[key] for key in ("signature", "metric", "polynomial", "trim")}
    if info["signature"] not in ("zscore", "raw"):
        settings["length"] = info["length"]
    return _store(folder, shapes, is_first=False, **{**settings, **options})


def _store(
    folder: Path,
    shapes: da.Array | Sequence[Path],
    *,
    is_first: bool,
    name: str | None = None,
    shards: int = 64,
    labels: ArrayLike | None = None,
    **options: Any,
) -> ridx.Index:
    parts: list[tuple[Any, range | None]]
    if isinstance(shapes, da.Array):
        if shapes.ndim < 2 or any(map(math.isnan, shapes.chunks[0])):
            raise ValueError("the array needs a row for each shape, and known chunk sizes")
        array = shapes.rechunk({axis: -1 for axis in range(1, shapes.ndim)})
        ends = itertools.pairwise([0, *itertools.accumulate(array.chunks[0])])
        parts = [(block, range(*rows)) for block, rows in zip(array.to_delayed().ravel(), ends, strict=True)]
        digest = tokenize(shapes, labels)[:12]
    else:
        paths = [os.fspath(path) for path in ([shapes] if isinstance(shapes, str | os.PathLike) else shapes)]
        shares = np.array_split(np.array(paths, object), max(1, min(shards, len(paths))))
        parts = [(share.tolist(), None) for share in shares]
        digest = tokenize(_times_of_change(paths), len(parts))[:12]
    name = name or digest
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"a name is made of letters, digits, dots and dashes, not {name!r}")
    column = None if labels is None else np.asarray(labels)
    if column is not None and (not isinstance(shapes, da.Array) or len(column) != len(shapes)):
        raise ValueError("labels are for an array, and there must be one for each row")

    for shard in map(os.path.basename, _shards(folder)):
        if not shard.startswith(f"{name}+{digest}+") and (is_first or shard.startswith(f"{name}+")):
            raise FileExistsError(f"{folder} already holds {shard}; add other shapes under another name")
    tasks = []
    for number, (part, rows) in enumerate(parts):
        path = os.path.join(os.path.abspath(folder), f"{name}+{digest}+{number:06}")
        own = None if column is None or rows is None else column[rows.start : rows.stop]
        tasks.append(delayed(functools.partial(_create, path, name, rows, own, options))(part))
    compute(*tasks)
    return ridx.open(folder)


def _times_of_change(paths: list[str]) -> dict[str, int]:
    """For every file that is listed, or is in a listed folder."""
    times = {}
    for path in paths:
        inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        for file in map(os.path.normpath, inside if os.path.isdir(path) else [path]):
            if file in times:
                raise ValueError(f"{file} is listed twice")
            times[file] = os.stat(file).st_mtime_ns
    return times


def _create(path: str, name: str, rows: range | None, labels: Any, options: dict[str, Any], shapes: Shapes) -> None:
    """Build a shard under a hidden name, and show it if it fits. An earlier try, or a rival, may have done either."""
    folder, shard = os.path.split(path)
    hidden, ids = os.path.join(folder, f".{shard}"), None if rows is None else [f"{name}#{row}" for row in rows]
    try:
        if not os.path.exists(path):
            with contextlib.suppress(FileExistsError):
                ridx.create(hidden, shapes, ids=ids, labels=labels, **options)
            if _shards(folder):
                _check_fit(ridx.open(hidden), ridx.open(folder), has_new_ids=ids is not None)
            os.rename(hidden, path)
    except (OSError, ValueError):
        if not os.path.exists(path):
            raise
    finally:
        # By way of another name, so that a rival cannot show half of it.
        with contextlib.suppress(FileNotFoundError):
            os.rename(hidden, spare := f"{hidden}.{uuid.uuid4().hex}")
            shutil.rmtree(spare)
    if os.name == "posix":
        os.fsync(handle := os.open(folder, os.O_RDONLY))
        os.close(handle)


def _check_fit(shard: ridx.Index, others: ridx.Index, *, has_new_ids: bool) -> None:
    new, old = ({key: info[key] for key in SETTINGS} for info in (shard.info(), others.info()))
    if len(shard) and len(others) and new != old:
        raise ValueError(f"the shards of {others.path} have the settings {old}, and these shapes would have {new}")
    if not has_new_ids and (taken := shard._native.shared_id(others._native)) is not None:
        raise ValueError(f"{others.path} already holds {taken!r}; add only the files that are new")


def _shards(folder: Path) -> list[str]:
    shards = [os.path.join(os.path.abspath(folder), name) for name in sorted(os.listdir(folder)) if name[0] != "."]
    if not all(map(os.path.isdir, shards)):
        raise ValueError(f"{folder} holds files, so it is not a folder of shards")
    return shards


def query(folder: Path, shapes: Shapes, k: int | None = None, *, radius: float | None = None, **options: Any) -> Result:
    """`ridx.Index.query` over every shard, with the same hits as one index would give.

    Shards are searched in waves that double in size. Each wave starts from the radii that the earlier ones found,
    so later shards read little.
    """
    shards = _shards(folder)
    if not shards or options.get("method") == "polynomial":
        raise ValueError("this needs at least one shard, and an exact method")
    shapes, whole = shapes.compute() if isinstance(shapes, da.Array) else shapes, ridx.open(folder)
    search = functools.partial(_search, whole.info()["fields"])
    k = 10 if k is None and radius is None else k
    queries, best, done = delayed(shapes, traverse=False), None, 0
    while done < len(shards):
        wave = shards[done : 2 * done + 1]
        radii = radius if best is None else delayed(_radii)(best, k, radius)
        found = [delayed(functools.partial(search, shard, k, options))(queries, radii) for shard in wave]
        best, done = delayed(_merge)(found if best is None else [best, *found], k), done + len(wave)
    return Result(compute(best)[0], is_single(shapes))


def _search(fields: list[str], shard: str, k: int | None, options: dict[str, Any], shapes: Shapes, radii: Any) -> Table:
    index = ridx.Index(shard, _fields=fields)
    return Table.of(index.query(shapes, k, radius=radii, **options)._columns)


def _radii(best: Table, k: int | None, radius: float | None) -> Any:
    """How far each query's hits can still be. One at exactly that distance is found, and may win by its id."""
    ends, limit = itertools.accumulate(best.queries["count"]), math.inf if radius is None else radius
    full = (count == k for count in best.queries["count"])
    return np.array(
        [best.hits["distance"][end - 1] if is_full else limit for end, is_full in zip(ends, full, strict=True)]
    )


def _merge(tables: list[Table], k: int | None) -> Table:
    streams = [zip(*(table.hits[name] for name in PER_HIT), strict=True) for table in tables]
    kept, counts = [], []
    for sizes in zip(*(table.queries["count"] for table in tables), strict=True):
        hits = [hit for stream, size in zip(streams, sizes, strict=True) for hit in itertools.islice(stream, size)]
        kept += sorted(hits, key=lambda hit: (hit[1], hit[0]))[:k]
        counts.append(len(hits) if k is None else min(k, len(hits)))
    costs = {name: np.sum([table.queries[name] for table in tables], axis=0).tolist() for name in PER_QUERY[2:]}
    columns = {name: [hit[place] for hit in kept] for place, name in enumerate(PER_HIT)}
    return Table({"query": tables[0].queries["query"], "count": counts, **costs}, columns)
