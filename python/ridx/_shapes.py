"""Sorts what users pass as shapes into the few forms that the library takes."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Path: TypeAlias = str | os.PathLike[str]
Item: TypeAlias = tuple[NDArray[Any], bool] | tuple[str, str] | NDArray[np.float64] | list[Path]
Shapes: TypeAlias = Any
"""One shape or many: see `ridx.create`."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read shapes. Most of these are the command line's options of the same names.

    `kind` says what arrays are, where their size and type would say otherwise. `table` is `--metadata`.
    With `strict`, a file in a list that gives no shape is an error. That always holds where shapes are matched to
    ids, labels or results by their position.
    """

    kind: Literal["series", "outline", "mask"] | None = None
    objects: Literal["largest", "all", "labels", "silhouette"] | None = None
    background: Literal["dark", "light"] | None = None
    coordinates: Literal["lonlat", "planar", "image"] | None = None
    geometry: str | None = None
    label: str | None = None
    id_from: str | None = None
    id_prefix: str | None = None
    table: Path | None = None
    skip_unreadable: bool = False
    strict: bool = False


def strictly(reading: Reading | None) -> Reading:
    """For shapes that are known by their position, where one that is lost would shift the rest."""
    return replace(reading or Reading(), strict=True)


def members_of(shapes: Shapes) -> int | None:
    """The length of a list or a table of shapes, each of which should give at least one."""
    is_frame = hasattr(shapes, "columns") and not hasattr(type(shapes), "__geo_interface__")
    is_array = is_frame or (isinstance(shapes, np.ndarray) and shapes.dtype != object)
    if is_array or isinstance(shapes, str | Mapping) or not isinstance(shapes, Collection) or not len(shapes):
        return None
    first = next(iter(shapes))
    return None if _is_number(first) or _is_point(first) else len(shapes)


def items_of(shapes: Shapes, reading: Reading | None, takes_series: Callable[[], bool]) -> tuple[list[Item], bool]:
    """The items, and whether they are a single shape rather than a batch."""
    if isinstance(shapes, np.ndarray) and shapes.dtype != object:
        return _of_array(shapes, reading.kind if reading else None, takes_series)
    if isinstance(shapes, str | os.PathLike):
        return [[shapes]], os.path.isfile(shapes)
    if isinstance(shapes, Mapping) or hasattr(shapes, "__geo_interface__"):
        geometry: Any = getattr(shapes, "__geo_interface__", shapes)
        if geometry.get("type") == "LinearRing":
            geometry = {**geometry, "type": "LineString"}
        frame = "lonlat" if getattr(getattr(shapes, "crs", None), "is_geographic", False) else "planar"
        return [(json.dumps(geometry, default=_plain), frame)], geometry.get("type") != "FeatureCollection"
    if hasattr(shapes, "columns"):
        for name in shapes.columns:
            if str(name).lower() in ("id", "label", "class"):
                raise ValueError(f"every column is read as values; take out {name!r}, and pass it as ids or labels")
        return items_of(np.asarray(shapes, float), reading, takes_series)
    if not isinstance(shapes, Iterable) or isinstance(shapes, bytes):
        raise TypeError(f"expected arrays, paths or objects with __geo_interface__, not {type(shapes).__name__}")

    members = list(shapes)
    if members and all(isinstance(member, str | os.PathLike) for member in members):
        return [members], False
    if members and (_is_number(members[0]) or _is_point(members[0])):
        return items_of(np.asarray(members, float), reading, takes_series)
    return [item for member in members for item in items_of(member, reading, takes_series)[0]], False


def _of_array(array: NDArray[Any], kind: str | None, takes_series: Callable[[], bool]) -> tuple[list[Item], bool]:
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        raise TypeError(f"expected an array of real numbers in 1 to 3 dimensions, not {array.dtype} {array.shape}")
    if kind in (None, "outline") and array.shape[1:] == (1, 2):
        array = array[:, 0]  # As OpenCV gives a contour.
    if kind is None and array.ndim > 1:
        if array.shape[-1] == 2:
            kind = "outline"
        elif array.dtype.kind == "b" or (array.dtype.kind in "iu" and not takes_series()):
            kind = "mask"
            if array.dtype.kind == "i" and 2 * np.count_nonzero(np.diff(array)) > array.size:
                raise ValueError("these integers could be series or a picture; give Reading(kind='series') or 'mask'")
    if kind not in (None, "series") and (array.ndim == 1 or (kind == "outline" and array.shape[-1] != 2)):
        raise ValueError(f"an array of shape {array.shape} is no {kind}")
    if kind == "mask":
        if array.shape[-1] <= 4 and array.ndim == 3:
            raise ValueError("a mask has one channel; pass a colour picture by its path")
        return [mask.astype(float) for mask in array.reshape(-1, *array.shape[-2:])], array.ndim == 2
    if array.dtype not in (np.float32, np.float64) or not array.flags.aligned:
        array = array.astype(float)
    if kind == "outline":
        return [(array if array.ndim == 3 else array[None], True)], array.ndim == 2
    return [
        (array[None, None] if array.ndim == 1 else array[:, None] if array.ndim == 2 else array, False)
    ], array.ndim == 1


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number)


def _is_point(value: object) -> bool:
    return isinstance(value, tuple | list | np.ndarray) and len(value) == 2 and _is_number(value[0])


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def naming(
    ids: Iterable[object] | None, labels: Iterable[object] | None, metadata: Any
) -> tuple[list[str] | None, list[str | None] | None, list[dict[str, Any]] | None]:
    """Ids, labels and fields, one for each shape. A missing value is left out."""

    def is_missing(value: object) -> bool:
        return (
            value is None
            or str(value) in ("<NA>", "NaT")
            or (isinstance(value, float | np.floating) and value != value)
        )

    def field(value: Any) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        is_exact = isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63)
        return value if is_exact else str(value)

    if hasattr(metadata, "columns"):
        metadata = metadata.to_dict("records")
    rows = None
    if metadata is not None:
        given = [metadata] if isinstance(metadata, Mapping) else metadata
        rows = [{str(k): field(v) for k, v in row.items() if not is_missing(v)} for row in given]
        # A filter on `label` means the shape's own, so no field may have that name.
        if labels is None and any("label" in row for row in rows):
            labels = [row.pop("label", None) for row in rows]
        rows = [{"given_label" if k == "label" else k: v for k, v in row.items()} for row in rows]
    return (
        None if ids is None else [str(name) for name in ([ids] if isinstance(ids, str) else ids)],
        None
        if labels is None
        else [None if is_missing(x) else str(x) for x in ([labels] if isinstance(labels, str) else labels)],
        rows,
    )
