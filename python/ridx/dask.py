"""Collections of shards on a shared file system, built and searched by Dask.

Every shard is an ordinary index, and `ridx.open` reads a folder of them as one. Work goes to the current
`distributed.Client`. Relative paths mean what they do here, wherever the workers run.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import ArrayLike

import ridx
from ridx import _native
from ridx._options import Fixed, Path, count_of, fixed_of, number_of, path_of
from ridx._results import Result, Table
from ridx._shapes import Instructions, PathFrom, Reading, Shapes, instructions, is_single, items_of

_DIGITS = 12
"""Of a digest, in a shard's name."""


def build(folder: Path, shapes: da.Array | Sequence[Path], **options: Any) -> ridx.Index:
    """Make a folder of shards, as `add` does. It is an error if the folder holds any others."""
    os.makedirs(folder, exist_ok=True)
    return _store(folder, shapes, is_first=True, **options)


def add(folder: Path, shapes: da.Array | Sequence[Path], **options: Any) -> ridx.Index:
    """Add a shard for each block of a Dask array's rows, or for each share of a list of files and folders.

    A shard appears whole or not at all, under a name that its contents decide, so the data is read twice. A task that
    is retried, or a whole call that is repeated after a crash, makes only the shards that are missing. One that does
    not fit the others, or repeats their ids, is a `ValueError` and never appears.

    Args:
        folder: The folder of shards.
        shapes: A Dask array of series or outlines, or a list of paths.
        name: The ids of an array's rows are `name#0`, `name#1` and so on. By default a digest of its values.
        shards: How many to share a list of paths among. By default one for each path, up to 64.
        labels: One for each row of an array.
        **options: For `ridx.create`. By default, the settings of the shards that are there.
    """
    return _store(folder, shapes, is_first=False, **options)


class _Part(NamedTuple):
    """What goes into one shard."""

    shapes: Any
    """A delayed block, or a list of paths."""
    rows: range | None
    """Of a block, within its array."""


def _store(
    folder: Path,
    shapes: da.Array | Sequence[Path],
    *,
    is_first: bool,
    name: str | None = None,
    shards: int = 64,
    labels: ArrayLike | None = None,
    metadata: Any = None,
    reading: Reading | None = None,
    **settings: Any,
) -> ridx.Index:
    folder = os.path.abspath(path_of("folder", folder))
    if name is not None and not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"a name is made of letters, digits, dots and dashes, not {name!r}")
    fixed = fixed_of(**settings)
    collection = _native.Shards(folder)
    first_goes_alone = collection.check(fixed)
    how = instructions(_anchored_reading(reading), metadata=metadata)
    all_labels = instructions(None, labels=labels).labels
    if all_labels is not None and (not isinstance(shapes, da.Array) or len(all_labels) != len(shapes)):
        raise ValueError("labels are for an array, and there must be one for each row")

    if isinstance(shapes, da.Array):
        parts = _blocks(shapes)
        contents = _digest_of_blocks(parts)
    else:
        parts = _shares(shapes, shards)
        contents = _digest_of_files(parts, folder)
    name = name or contents
    # The other settings are those of the whole folder, and have been checked.
    table = how.table and _digest_of_file(how.table)
    layout = [len(part.shapes if part.rows is None else part.rows) for part in parts]
    prefix = f"{name}+{_digest(contents, layout, all_labels, how._replace(table=table), fixed.centres)}+"

    existing = collection.names()
    for shard in existing:
        if not shard.startswith(prefix) and (is_first or shard.startswith(f"{name}+")):
            raise FileExistsError(
                f"{folder} already holds {shard}, which was made from other shapes, or in another way; "
                "add other shapes under another name"
            )
    tasks = []
    for number, part in enumerate(parts):
        if (shard := f"{prefix}{number:06}") not in existing:
            own_labels = all_labels and part.rows and all_labels[part.rows.start : part.rows.stop]
            own = how._replace(labels=own_labels or None)
            tasks.append(delayed(functools.partial(_create, folder, shard, fixed, own, name, part.rows))(part.shapes))
    if first_goes_alone and tasks:
        compute(tasks.pop(0))
    compute(*tasks)
    return ridx.open(folder)


def _blocks(array: da.Array) -> list[_Part]:
    if array.ndim < 2 or any(map(math.isnan, array.chunks[0])):
        raise ValueError("the array needs a row for each shape, and known chunk sizes")
    array = array.rechunk({axis: -1 for axis in range(1, array.ndim)})
    ends = itertools.pairwise([0, *itertools.accumulate(array.chunks[0])])
    return [_Part(block, range(*rows)) for block, rows in zip(array.to_delayed().ravel(), ends, strict=True)]


def _shares(paths: Path | Sequence[Path], count: int) -> list[_Part]:
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    shares = np.array_split(np.array(names, object), max(1, min(count, len(names))))
    return [_Part(_anchored(share.tolist()), None) for share in shares]


def _anchored(shapes: Shapes) -> Shapes:
    """With each path tied to this process's folder. It still names its shapes as it was typed."""
    if isinstance(shapes, str | os.PathLike):
        return PathFrom(os.getcwd(), os.fspath(shapes))
    is_array_of_paths = isinstance(shapes, np.ndarray) and shapes.dtype.kind in "OU"
    if type(shapes) in (list, tuple) or is_array_of_paths or isinstance(shapes, Iterator):
        return [_anchored(member) for member in shapes]
    return shapes


def _anchored_reading(reading: Reading | None) -> Reading | None:
    if not isinstance(reading, Reading) or reading.table is None:
        return reading
    return dataclasses.replace(reading, table=os.path.abspath(reading.table))


def _create(
    folder: str, shard: str, fixed: Fixed, how: Instructions, name: str, rows: range | None, shapes: Shapes
) -> None:
    ids = None if rows is None else [f"{name}#{row}" for row in rows]
    # An earlier try, or a rival, may have made it.
    with contextlib.suppress(FileExistsError):
        _native.Shards(folder).add(shard, fixed, items_of(shapes, how.kind), how._replace(ids=ids))


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:_DIGITS]


def _digest_of_blocks(parts: list[_Part]) -> str:
    """It depends on the values alone: not on how the array is made, nor on where its blocks are cut."""
    sums = compute(*(delayed(functools.partial(_sum_of_rows, part.rows or range(0)))(part.shapes) for part in parts))
    return _digest(sum(sums))


def _sum_of_rows(numbers: range, block: ArrayLike) -> int:
    rows = np.ascontiguousarray(block)
    kind = f"{rows.dtype} {rows.shape[1:]}"
    digests = (hashlib.sha256(f"{n} {kind}".encode() + row.tobytes()) for n, row in zip(numbers, rows, strict=True))
    return sum(int.from_bytes(digest.digest(), "little") for digest in digests)


class _Listed(NamedTuple):
    name: str
    real_path: str
    digest: str


def _digest_of_files(parts: list[_Part], folder: str) -> str:
    listings = compute(*(delayed(functools.partial(_list_files, folder, part.shapes))() for part in parts))
    files = list(itertools.chain(*listings))
    seen = set()
    for file in files:
        if file.real_path in seen:
            raise ValueError(f"{file.name} is listed twice")
        seen.add(file.real_path)
    return _digest(sorted((file.name, file.digest) for file in files))


def _list_files(shards: str, paths: list[PathFrom]) -> list[_Listed]:
    """Every file that is listed, or is in a listed folder, but for hidden ones and the shards themselves."""
    files = []
    for path in paths:
        root = os.path.join(path.folder, path.name)
        found = [] if os.path.isdir(root) else [root]
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [s for s in subfolders if s[0] != "." and os.path.abspath(f"{folder}/{s}") != shards]
            found += [file for name in names if name[0] != "." and os.path.isfile(file := os.path.join(folder, name))]
        for file in found:
            name = os.path.normpath(os.path.join(path.name, os.path.relpath(file, root)))
            real_path = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
            files.append(_Listed(name, real_path, _digest_of_file(file)))
    return files


def _digest_of_file(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


class _Best(NamedTuple):
    """The hits so far, and how far each query's can still be. One at exactly that distance may win by its id."""

    table: Table
    radii: list[float]


def query(folder: Path, shapes: Shapes, k: int | None = None, *, radius: float | None = None, **options: Any) -> Result:
    """`ridx.Index.query` over every shard, with the same hits as one index would give.

    Shards are searched in waves that double in size. Each wave starts from the radii that the earlier ones found,
    so later shards read little.
    """
    folder = os.path.abspath(path_of("folder", folder))
    shards = [os.path.join(folder, name) for name in _native.Shards(folder).names()]
    if not shards or options.get("method") == "polynomial":
        raise ValueError("this needs at least one shard, and an exact method")
    if options.get("per") is not None or options.get("context"):
        raise ValueError("per and context need all the shards at once: use ridx.open(folder).query")
    shapes = shapes.compute() if isinstance(shapes, da.Array) else shapes
    radius = number_of("radius", radius)
    k = 10 if k is None and radius is None else count_of("k", k)
    options["reading"] = _anchored_reading(options.get("reading"))
    search = functools.partial(_search, ridx.open(folder).info()["fields"], k, radius, options)

    queries = delayed(_anchored(shapes), traverse=False)
    best = None
    done = 0
    while done < len(shards):
        wave = shards[done : 2 * done + 1]
        found = [delayed(functools.partial(search, shard))(queries, best) for shard in wave]
        best = delayed(functools.partial(_merge, k, radius))(best, found)
        done += len(wave)
    return Result(compute(best)[0].table, is_single(shapes))


def _search(
    fields: list[str],
    k: int | None,
    radius: float | None,
    options: dict[str, Any],
    shard: str,
    shapes: Shapes,
    best: _Best | None,
) -> Table:
    index = ridx.Index(shard, _fields=fields)
    return Table.of(index.query(shapes, k, radius=best.radii if best else radius, **options)._columns)


def _merge(k: int | None, radius: float | None, best: _Best | None, found: list[Table]) -> _Best:
    hits, radii = _native.merge_hits([best.table, *found] if best else found, k, radius)
    return _Best(Table.of(hits), radii)
