"""An index on disk."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ridx import _native
from ridx._options import (
    Comparing,
    Path,
    comparison,
    conditions_of,
    count_of,
    fixed_of,
    flag_of,
    ids_of,
    number_of,
    ordering,
    path_of,
    text_of,
    wrong_type,
)
from ridx._results import Clusters, Confusion, Distances, Drawn, Duplicates, Identifications, Outliers, Result
from ridx._shapes import Reading, Shapes, instructions, is_single, items_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class StoredShape:
    """A shape as an index holds it. `series` has a row for each channel, less the index's `offsets` if it has any.

    `traits` follow the channels in the distance, and the `detailed` signature makes them from the `statistics`.
    `outline` is as its source gave it, so read it again with `Reading(coordinates=shape.coordinates)`.
    """

    id: str
    label: str | None
    metadata: dict[str, Any]
    series: NDArray[np.float32]
    outline: NDArray[np.float64] | None
    coordinates: Literal["lonlat", "planar", "image"] | None
    holes: list[NDArray[np.float64]]
    traits: NDArray[np.float32]
    statistics: NDArray[np.float32]


@dataclass(frozen=True)
class Learning:
    """The shares of `judged` shapes that are named rightly, by cross-validation, and whether the index `changed`."""

    before: float
    after: float
    judged: int
    changed: bool


class Index(Drawn):
    """A folder of shapes. It always shows its last commit, by any process, and pickles as its path.

    Every change is all or nothing, and is on the disk when its method returns.
    """

    def __init__(self, path: Path, *, _fields: Iterable[str] = ()) -> None:
        self.path = os.path.abspath(path_of("path", path))
        self._native = _native.Index(self.path, list(_fields))

    def add(
        self,
        shapes: Shapes,
        *,
        ids: Iterable[object] | None = None,
        labels: Iterable[object] | None = None,
        metadata: Any = None,
        reading: Reading | None = None,
        replace: bool = False,
    ) -> int:
        """Store shapes, given as to `ridx.create`, and return how many. An id that is taken is a `ValueError`."""
        how = instructions(reading, ids, labels, metadata)
        return self._native.add(items_of(shapes, how.kind), how, flag_of("replace", replace))

    def replace(self, shapes: Shapes, **options: Any) -> int:
        """Like `add`, but each shape takes the place of any with its id, and of all from its file."""
        return self.add(shapes, replace=True, **options)

    def delete(
        self,
        ids: str | Iterable[object] = (),
        *,
        where: str | Iterable[str] = (),
        all: bool = False,
        dry_run: bool = False,
    ) -> int:
        """Remove shapes by id, and all that pass a filter, and return how many. An unknown id is a `KeyError`.

        Args:
            ids: The shapes.
            where: A filter. It is a `ValueError` if `=` or `!=` names text that no shape has.
            all: Let the filter take every shape, which is otherwise a `ValueError`. By itself, empty the index.
            dry_run: Only count the shapes, and change nothing.
        """
        return self._native.delete(ids_of(ids), conditions_of(where), flag_of("all", all), flag_of("dry_run", dry_run))

    def compact(self) -> None:
        """Merge all segments, and drop deleted shapes from the disk."""
        self._native.compact()

    def learn(self, *, group: str | None = None, **comparing: Unpack[Comparing]) -> Learning:
        """Fit the distance to the labels, and rewrite the index if that names more shapes rightly.

        With a `group`, each shape is judged without any that shares its value of that field.
        """
        return Learning(*self._native.learn(comparison(None, comparing), text_of("group", group)))

    def forget(self) -> None:
        """Go back to the standard distance."""
        self._native.forget()

    def query(
        self,
        shapes: Shapes,
        k: int | None = None,
        *,
        radius: ArrayLike | None = None,
        per: str | None = None,
        context: bool = False,
        reading: Reading | None = None,
        **comparing: Unpack[Comparing],
    ) -> Result:
        """The stored shapes nearest to one shape, or to each of a batch.

        Args:
            shapes: As for `ridx.create`.
            k: The most hits for each. By default 10, or all within `radius`.
            radius: The farthest that a hit may be: one number, or one for each query.
            per: Only the best hit for each value of this field, such as "label". `k` then counts the values.
            context: Choose and order the hits by their neighbours' neighbours, and no longer by distance alone.
            reading: How to read the shapes.
            mirror: Let a shape match its mirror image.
            max_rotation: Turn shapes by at most this many degrees, either way.
            size_within: Only shapes whose size, the square root of the area, is within this percentage of the query's.
            dtw: Let points slide along the outline by this percentage of its length.
            where: Only shapes for which this holds, or all of these do, as in "area>40".
            method: "polynomial" is approximate. All the others give the same hits.
            candidates: How many shapes the polynomial method ranks.
        """
        how = instructions(reading)
        items = items_of(shapes, how.kind)
        hits = self._native.query(items, how, comparison(k, comparing), ordering(per, context), _radii(radius))
        return Result(hits, is_single(shapes), context)

    def query_id(
        self,
        ids: str | Iterable[object],
        k: int | None = None,
        *,
        radius: float | None = None,
        per: str | None = None,
        context: bool = False,
        **comparing: Unpack[Comparing],
    ) -> Result:
        """The shapes nearest to a stored one, or to each of several, leaving that one out."""
        radius = number_of("radius", radius)
        hits = self._native.query_ids(ids_of(ids), comparison(k, comparing), ordering(per, context), radius)
        return Result(hits, isinstance(ids, str), context)

    def classify(
        self,
        shapes: Shapes,
        k: int = 1,
        *,
        context: bool = False,
        reading: Reading | None = None,
        **comparing: Unpack[Comparing],
    ) -> NDArray[np.object_]:
        """For each shape, the label that most of its `k` nearest have. A tie goes to the nearest.

        `identify` also says how sure that is.
        """
        how = instructions(reading)._replace(strict=True)
        analysis = self._native.analysis(comparison(k, comparing))
        return np.array(analysis.classify(items_of(shapes, how.kind), how, flag_of("context", context)), object)

    def identify(
        self,
        shapes: Shapes,
        k: int = 1,
        *,
        context: bool = False,
        group: str | None = None,
        reading: Reading | None = None,
        **comparing: Unpack[Comparing],
    ) -> Identifications:
        """The labels of `classify`, each with its `confidence`, its `candidates`, and whether it is `unfamiliar`.

        These are calibrated on up to 500 stored shapes, each named from those that differ in the field `group`, or
        else from all others. The calibration is kept until the index or an option changes.
        """
        how = instructions(reading)._replace(strict=True)
        items = items_of(shapes, how.kind)
        found = self._native.identify(
            items, how, comparison(k, comparing), text_of("group", group), flag_of("context", context)
        )
        return Identifications.of(*found)

    def leave_one_out(
        self, k: int = 1, *, group: str | None = None, context: bool = False, **comparing: Unpack[Comparing]
    ) -> Confusion:
        """Name each stored shape from the others, or from those that differ in the field `group`."""
        analysis = self._native.analysis(comparison(k, comparing))
        return Confusion(*analysis.leave_one_out(text_of("group", group), flag_of("context", context)))

    def duplicates(self, radius: float | None = None, **comparing: Unpack[Comparing]) -> Duplicates:
        """The groups that distances within `radius` join. By default, copies of one outline."""
        groups, radius, report = self._native.analysis(comparison(None, comparing)).duplicates(
            number_of("radius", radius)
        )
        ids = [[name for name, _, _ in group] for group in groups]
        return Duplicates(ids, [[distance for _, _, distance in group] for group in groups], radius, report)

    def outliers(self, n: int = 10, **comparing: Unpack[Comparing]) -> Outliers:
        """The `n` shapes that are farthest from their nearest neighbours."""
        pairs, report = self._native.analysis(comparison(None, comparing)).outliers(
            0 if n == 0 else count_of("n", n) or 10
        )
        return Outliers([p[0] for p in pairs], [p[1] for p in pairs], np.array([p[2] for p in pairs]), report)

    def cluster(
        self,
        clusters: int | None = None,
        *,
        linkage: Literal["average", "complete", "single", "ward"] = "average",
        **comparing: Unpack[Comparing],
    ) -> Clusters:
        """A tree of all shapes, cut into this many clusters or else at its widest gap."""
        analysis = self._native.analysis(comparison(None, comparing))
        tree, report = analysis.cluster(text_of("linkage", linkage) or "average", count_of("clusters", clusters))
        ids, flat, merges, newick = tree
        return Clusters(ids, np.array(flat, np.int64), np.array(merges).reshape(-1, 4), newick, report)

    def distances(self, **comparing: Unpack[Comparing]) -> Distances:
        """The distance between every two shapes, for up to 20,000."""
        return Distances(*self._native.analysis(comparison(None, comparing)).distances())

    def export(self, path: Path, *, where: str | Iterable[str] = ()) -> int:
        """Write signatures to `.npy` or `.csv`, or outlines to `.geojson` or `.geojsonl`, and return how many."""
        return self._native.export(path_of("path", path), comparison(None, {"where": where}))

    def info(self) -> dict[str, Any]:
        """The size and the settings."""
        return self._native.info(False)

    def verify(self) -> dict[str, Any]:
        """Check every page and every stored bound, and return `info`. Raises `DamagedIndexError`."""
        return self._native.info(True)

    def _report(self) -> _native.Report:
        return self._native.report()

    def __getitem__(self, id: str) -> StoredShape:
        fields = self._native.get(text_of("id", id) or "")
        fields["series"] = fields["series"].reshape(self.info()["channels"], -1)
        fields["holes"] = [hole.reshape(-1, 2) for hole in fields["holes"]]
        if fields["outline"] is not None:
            fields["outline"] = fields["outline"].reshape(-1, 2)
        return StoredShape(id, **fields)

    def __contains__(self, id: str) -> bool:
        try:
            self._native.get(text_of("id", id) or "")
        except KeyError:
            return False
        return True

    def __len__(self) -> int:
        return self.info()["shapes"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.path,)

    def __repr__(self) -> str:
        return f"ridx.open({self.path!r})"


def _radii(radius: ArrayLike | None) -> list[float] | None:
    if radius is None:
        return None
    radii = np.asarray(radius)
    if radii.dtype.kind not in "iuf":
        raise wrong_type("radius", "a number, or one for each query", radius)
    return radii.astype(float).ravel().tolist()


def open(path: Path) -> Index:
    """Open an index, or a folder of shards as one read-only index."""
    return Index(path)


def create(
    path: Path,
    shapes: Shapes = (),
    *,
    ids: Iterable[object] | None = None,
    labels: Iterable[object] | None = None,
    metadata: Any = None,
    reading: Reading | None = None,
    signature: Literal["detailed", "multiscale", "radius", "zscore", "raw"] | None = None,
    length: int | None = None,
    metric: str | float = "l2",
    centres: int | None = None,
    polynomial: int | None = None,
    trim: float | None = None,
    holes: bool | None = None,
    size_weight: float | None = None,
) -> Index:
    """Make an index, which appears with its shapes or not at all. Nothing is ever overwritten.

    Args:
        path: The folder to make.
        shapes: Any of these, or a list of them.
            Series: `(n)`, `(shapes, n)` or `(shapes, channels, n)`.
            Outlines: `(points, 2)` or `(shapes, points, 2)`, with y upward.
            Masks: `(rows, columns)` of booleans, or of any numbers that lie in flat patches.
            A DataFrame, which is read as its CSV would be.
            The path of any file or folder that the command line reads.
            Anything with `__geo_interface__`, on the map of its `crs`, or else on the index's, or else planar.
        ids: One for each shape. By default a file's own, a feature's own, or else the next number.
        labels: One for each shape.
        metadata: Dictionaries or a DataFrame: joined by a column `file` or `id` that names the inputs, and else a
            row for each shape. Without `labels`, a field `label` gives them.
        reading: How to read the shapes.
        signature: How shapes become series. By default `detailed` for outlines and `zscore` for series.
        length: The points in a signature. Series of another length are resampled only if this is given.
        metric: "l2", "l1", "linf", or any P from 1 up.
        centres: The most centres in a segment.
        polynomial: The degree of a polynomial to keep for each shape, for the approximate method.
        trim: Takes stalks and fibres off shapes and queries: the parts that are thinner than this percentage of a
            shape's greatest thickness.
        holes: Whether holes count in the distance. By default they do for drawings, maps and geometries.
        size_weight: Counts size in the distance. With 1, a shape that is 10% larger is about 0.1 away.
    """
    fixed = fixed_of(
        signature=signature,
        length=length,
        metric=metric,
        centres=centres,
        polynomial=polynomial,
        trim=trim,
        holes=holes,
        size_weight=size_weight,
    )
    how = instructions(reading, ids, labels, metadata)
    _native.Index.create(path_of("path", path), fixed, items_of(shapes, how.kind), how)
    return Index(path)
