"""Hands what users pass as shapes to the library, which alone decides what they hold."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ridx import _native
from ridx._options import Path, flag_of, ids_of, list_of, path_of, text_of, wrong_type

Shapes: TypeAlias = Any
"""One shape or many: see `ridx.create`."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read shapes. Most of these are the command line's options of the same names, and take the same text.

    `as_` is `--as`, and `table` is `--metadata`. `kind` says what arrays are, where their size and values would say
    otherwise. With `strict`, a file in a list that gives no shape is an error. That always holds where shapes are
    matched to ids, labels or results by their position.
    """

    as_: str | None = None
    kind: Literal["series", "outline", "mask"] | None = None
    objects: Literal["largest", "all", "labels", "silhouette"] | None = None
    background: Literal["dark", "light"] | None = None
    pick: str | tuple[float, float] | None = None
    crop: str | tuple[int, int, int, int] | None = None
    split: bool | None = None
    scale: float | None = None
    coordinates: Literal["lonlat", "latlon", "planar", "image"] | None = None
    crs: Any = None
    layer: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: int | Literal["none"] | None = None
    columns: str | Mapping[str, str | int] | None = None
    geometry: str | None = None
    image_size: str | tuple[int, int] | None = None
    label: str | None = None
    id_from: str | None = None
    key: str | None = None
    id_prefix: str | None = None
    table: Path | None = None
    skip_unreadable: bool = False
    strict: bool = False
    afresh: bool = False


class Instructions(NamedTuple):
    """A `Reading`, and the names to give the shapes, as the library takes them."""

    settings: tuple[tuple[str, str], ...] = ()
    kind: str | None = None
    table: Path | None = None
    skip_unreadable: bool = False
    strict: bool = False
    afresh: bool = False
    ids: list[str] | None = None
    labels: list[str | None] | None = None
    rows: list[dict[str, Any]] | None = None


def instructions(reading: Reading | None, ids: Any = None, labels: Any = None, metadata: Any = None) -> Instructions:
    if reading is None and ids is None and labels is None and metadata is None:
        return Instructions()
    if reading is not None and not isinstance(reading, Reading):
        raise wrong_type("reading", "a ridx.Reading", reading)
    reading = reading or Reading()
    settings = {field.name: getattr(reading, field.name) for field in fields(reading)}
    return Instructions(
        kind=text_of("kind", settings.pop("kind")),
        table=None if (table := settings.pop("table")) is None else path_of("table", table),
        skip_unreadable=flag_of("skip_unreadable", settings.pop("skip_unreadable")),
        strict=flag_of("strict", settings.pop("strict")),
        afresh=flag_of("afresh", settings.pop("afresh")),
        settings=tuple(_setting(name, value) for name, value in settings.items() if value is not None),
        ids=None if ids is None else ids_of(ids),
        labels=None if labels is None else [None if _is_missing(x) else str(x) for x in list_of("labels", labels)],
        rows=None if metadata is None else _rows(metadata),
    )


def _setting(name: str, value: Any) -> tuple[str, str]:
    """An option by the library's name, as it would be typed."""
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={member}" for key, member in value.items())
    elif isinstance(value, tuple | list):
        value = ",".join(map(str, value))
    elif hasattr(value, "to_wkt"):
        value = value.to_wkt()
    elif isinstance(value, bool):
        value = str(value).lower()
    elif not isinstance(value, str | int | float | np.number | os.PathLike):
        raise wrong_type(name, "a string", value)
    return "format" if name == "as_" else name, str(value)


def _rows(metadata: Any) -> list[dict[str, Any]]:
    if hasattr(metadata, "columns"):
        # pandas keeps the key of a table in its index.
        keyed = metadata.index.name is not None and metadata.index.name not in metadata.columns
        metadata = (metadata.reset_index() if keyed else metadata).to_dict("records")
    rows = [metadata] if isinstance(metadata, Mapping) or not isinstance(metadata, Iterable) else list(metadata)
    if isinstance(metadata, str) or not all(isinstance(row, Mapping) for row in rows):
        raise wrong_type("metadata", "a DataFrame or dictionaries (a file goes in Reading(table=...))", metadata)
    return [{str(name): _field(value) for name, value in row.items() if not _is_missing(value)} for row in rows]


def _is_missing(value: object) -> bool:
    return value is None or str(value) in ("<NA>", "NaT") or (isinstance(value, float | np.floating) and value != value)


def _field(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    is_exact = isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63)
    return value if is_exact else str(value)


class Singles(NamedTuple):
    singles: NDArray[np.float32]
    element: str


class Doubles(NamedTuple):
    doubles: NDArray[np.float64]
    element: str


class File(NamedTuple):
    path: Path


@dataclass(frozen=True)
class PathFrom:
    """A path as it was typed, and the folder that was current then."""

    folder: str
    name: str


class Geometry(NamedTuple):
    geometry: str
    crs: str | None


class GeoJson(NamedTuple):
    geojson: str


class Table(NamedTuple):
    table: str


Item: TypeAlias = Singles | Doubles | File | PathFrom | Geometry | GeoJson | Table


def items_of(shapes: Shapes, kind: str | None = None) -> list[Item]:
    """`kind` is that of `Reading`."""
    if isinstance(shapes, np.ndarray) and shapes.dtype.kind not in "OU":
        return [_of_array(shapes)]
    if isinstance(shapes, str | os.PathLike):
        return [File(shapes)]
    if isinstance(shapes, PathFrom):
        return [shapes]
    if isinstance(shapes, Mapping) and shapes.get("type") in ("Feature", "FeatureCollection"):
        return [GeoJson(json.dumps(shapes, default=_plain))]
    if isinstance(shapes, Mapping) or hasattr(shapes, "__geo_interface__"):
        text = json.dumps(getattr(shapes, "__geo_interface__", shapes), default=_plain)
        return [Geometry(text, _crs_text(getattr(shapes, "crs", None)))]
    if hasattr(shapes, "columns"):
        return [_of_frame(shapes, kind)]
    if not isinstance(shapes, Iterable) or isinstance(shapes, bytes):
        raise wrong_type("shapes", "arrays, paths or objects with __geo_interface__", shapes)
    members = list(shapes)
    if members and (is_number(members[0]) or is_point(members[0])):
        try:
            return [_of_array(np.asarray(members, float))]
        except (TypeError, ValueError) as error:
            raise TypeError(f"shapes starts with a number or a point, so all must be: {error}") from None
    return [item for member in members for item in items_of(member, kind)]


def is_single(shapes: Shapes) -> bool:
    """Whether one shape that these give is a shape by itself, and not a batch of one."""
    if isinstance(shapes, np.ndarray) and shapes.dtype.kind not in "OU":
        return shapes.ndim == 1 or len(shapes) > 1
    if isinstance(shapes, str | os.PathLike):
        return os.path.isfile(shapes)
    if isinstance(shapes, Mapping):
        return shapes.get("type") != "FeatureCollection"
    if hasattr(shapes, "total_bounds"):  # GeoPandas
        return False
    if hasattr(shapes, "__geo_interface__"):
        return shapes.__geo_interface__.get("type") != "FeatureCollection"
    if hasattr(shapes, "columns"):
        return len(shapes) > 1
    first = next(iter(shapes), None) if hasattr(shapes, "__len__") else None
    return is_number(first) or is_point(first)


def _crs_text(crs: Any) -> str | None:
    if hasattr(crs, "to_wkt"):
        return str(crs.to_wkt())
    if hasattr(crs, "is_geographic"):
        return "EPSG:4326" if crs.is_geographic else None
    return None if crs is None else str(crs)


def _of_array(array: NDArray[Any]) -> Item:
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        raise TypeError(f"shapes must be real numbers in 1 to 3 dimensions, not {array.dtype} {array.shape}")
    if array.dtype == np.float32 and array.flags.aligned:
        return Singles(array, "f")
    return Doubles(
        array if array.dtype == np.float64 and array.flags.aligned else array.astype(float), array.dtype.kind
    )


def _of_frame(frame: Any, kind: str | None) -> Item:
    """A table is read as its CSV would be. One that is only values takes the shorter way, as an array."""
    headings = [str(name) for name in frame.columns]
    is_unheaded = headings == [str(number) for number in range(len(headings))]
    order = _native.series_columns(headings)
    if kind is None and not is_unheaded and order is None:
        return Table(frame.to_csv(index=False))
    try:
        values = np.asarray(frame, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"every column of shapes is read as values here: {error}") from None
    return _of_array(values if order is None or order == sorted(order) else values[:, order])


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number)


def is_point(value: object) -> bool:
    return isinstance(value, tuple | list | np.ndarray) and len(value) == 2 and is_number(value[0])


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
