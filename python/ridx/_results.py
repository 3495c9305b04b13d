"""What queries and analyses return. Each result draws itself in a notebook."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ridx._native import Report
from ridx._options import Path, path_of

if TYPE_CHECKING:
    import pandas as pd

PER_QUERY = ("query", "count", "micros", "pages_read", "series_read")
PER_HIT = ("id", "distance", "shift", "angle", "mirrored", "label", "metadata")


class Columns(Protocol):
    def per_query(self, name: str) -> Any: ...
    def per_hit(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Table:
    """Hits as plain lists, which can be pickled."""

    queries: dict[str, list[Any]]
    hits: dict[str, list[Any]]

    @classmethod
    def of(cls, columns: Columns) -> Table:
        return cls(
            {name: list(columns.per_query(name)) for name in PER_QUERY},
            {name: list(columns.per_hit(name)) for name in PER_HIT},
        )

    def per_query(self, name: str) -> Any:
        return self.queries[name]

    def per_hit(self, name: str) -> Any:
        return self.hits[name]


def _frame(columns: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns)


class Drawn:
    """Something with a report."""

    def _report(self) -> Report | None:
        return getattr(self, "report", None)

    def _repr_html_(self) -> str | None:
        report = self._report()
        return report.fragment() if report else None

    def to_html(self, path: Path) -> None:
        """Write a page that draws the shapes, and works offline."""
        report = self._report()
        if report is None:
            raise ValueError("this result came from another process, and has no shapes to draw")
        report.save(path_of("path", path))

    def __getstate__(self) -> dict[str, Any]:
        """A report needs its index, so it is left behind."""
        return {**vars(self), "report": None}


class Result(Drawn):
    """The hits of one query, or of a batch: nearest first, unless `order` is "context".

    Each array has a row for each query of a batch, and is flat for a single query. Where a query has fewer hits
    than another, its row ends in `None` for ids and infinity for distances.
    """

    def __init__(self, columns: Columns, is_single: bool, context: bool = False) -> None:
        self.order: Literal["distance", "context"] = "context" if context else "distance"
        self._columns = columns
        self._is_single = is_single

    @cached_property
    def queries(self) -> NDArray[np.object_]:
        """Each query's id: its path, its feature's id, or its position."""
        return np.array(self._columns.per_query("query"), object)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many hits each query has."""
        return np.asarray(self._columns.per_query("count"), np.int64)

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        """The stored shapes."""
        return self._padded("id", None, object)

    @cached_property
    def distances(self) -> NDArray[np.float64]:
        """How far each is from its query."""
        return self._padded("distance", np.inf, float)

    @cached_property
    def angles(self) -> NDArray[np.float64]:
        """The anticlockwise turn, in degrees, that lays each on its query."""
        return self._padded("angle", np.nan, float)

    @cached_property
    def shifts(self) -> NDArray[np.int64]:
        """The same turn as `numpy.roll` takes it."""
        return self._padded("shift", 0, np.int64)

    @cached_property
    def mirrored(self) -> NDArray[np.bool_]:
        """Whether each is flipped left to right before it is turned."""
        return self._padded("mirrored", False, bool)

    @cached_property
    def labels(self) -> NDArray[np.object_]:
        """Their labels."""
        return self._padded("label", None, object)

    @cached_property
    def metadata(self) -> NDArray[np.object_]:
        """Their fields, as dictionaries."""
        return self._padded("metadata", None, object)

    @property
    def stats(self) -> dict[str, NDArray[Any]]:
        """Each query's `micros`, `pages_read` and `series_read`."""
        return {name: np.asarray(self._columns.per_query(name)) for name in PER_QUERY[2:]}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each hit, with a column for each field. A field named like another column gets `metadata.`."""
        hits = {name: self._columns.per_hit(name) for name in PER_HIT}
        fields = _frame(hits.pop("metadata"))
        rank = np.arange(self.counts.sum()) - np.repeat(np.cumsum(self.counts) - self.counts, self.counts) + 1
        table = _frame({"query": np.repeat(self.queries, self.counts), "rank": rank, **hits})
        return table.join(fields.rename(columns=lambda name: f"metadata.{name}" if name in table else name))

    def _padded(self, name: str, padding: object, dtype: Any) -> NDArray[Any]:
        counts, values = self.counts, np.asarray(self._columns.per_hit(name), dtype)
        if self._is_single and len(counts) == 1:
            return values
        rows = np.full((len(counts), counts.max(initial=0)), padding, dtype)
        rows[np.arange(rows.shape[1]) < counts[:, None]] = values
        return rows

    def _report(self) -> Report | None:
        return self._columns.report() if hasattr(self._columns, "report") else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (Table.of(self._columns), self._is_single, self.order == "context")

    def __repr__(self) -> str:
        return f"Result(ids={self.ids!r}, distances={self.distances!r}, order={self.order!r})"


class Candidate(NamedTuple):
    """A label that a shape may have, with the distance to the nearest stored shape that has it, and that one's id."""

    label: str
    probability: float
    distance: float
    id: str


@dataclass(frozen=True)
class Identifications(Drawn):
    """Shapes that were named. Each field has a member for each shape.

    `confidence` is the probability that the label is right. An `unfamiliar` shape is like none that is stored.
    `candidates` are up to five labels, likeliest first, of which the first is the one given.
    """

    queries: NDArray[np.object_]
    labels: NDArray[np.object_]
    distances: NDArray[np.float64]
    confidence: NDArray[np.float64]
    unfamiliar: NDArray[np.bool_]
    candidates: list[list[Candidate]] = field(repr=False)
    report: Report = field(repr=False)

    @classmethod
    def of(cls, columns: dict[str, list[Any]], report: Report) -> Identifications:
        return cls(
            queries=np.array(columns["queries"], object),
            labels=np.array(columns["labels"], object),
            distances=np.array(columns["distances"], float),
            confidence=np.array(columns["confidence"], float),
            unfamiliar=np.array(columns["unfamiliar"], bool),
            candidates=[[Candidate(*row) for row in rows] for rows in columns["candidates"]],
            report=report,
        )

    def to_pandas(self) -> pd.DataFrame:
        """A row for each shape."""
        named = {"query": self.queries, "label": self.labels, "distance": self.distances}
        return _frame(
            {**named, "confidence": self.confidence, "unfamiliar": self.unfamiliar, "candidates": self.candidates}
        )


@dataclass(frozen=True)
class Confusion(Drawn):
    """How well a collection names its own shapes. `counts[true label][given label]` is the confusion table."""

    total: int
    mistakes: list[str]
    counts: dict[str, dict[str, int]]
    report: Report = field(repr=False)

    @property
    def errors(self) -> int:
        """The number of mistakes."""
        return len(self.mistakes)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each true label, and a column for each label given."""
        return _frame(self.counts).T.fillna(0).astype(int).sort_index(axis=1)


@dataclass(frozen=True)
class Duplicates(Drawn):
    """Groups of ids, and each shape's distance to the first of its group."""

    groups: list[list[str]]
    distances: list[list[float]]
    radius: float
    report: Report = field(repr=False)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each shape that is in a group."""
        numbers = [number for number, group in enumerate(self.groups, 1) for _ in group]
        ids, distances = ([item for group in column for item in group] for column in (self.groups, self.distances))
        return _frame({"group": numbers, "id": ids, "distance": distances})


@dataclass(frozen=True)
class Outliers(Drawn):
    """Shapes, each with its nearest neighbour and the distance to it, farthest first."""

    ids: list[str]
    nearest: list[str]
    distances: NDArray[np.float64]
    report: Report = field(repr=False)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each outlier."""
        return _frame({"id": self.ids, "distance": self.distances, "nearest": self.nearest})


@dataclass(frozen=True)
class Clusters(Drawn):
    """Each shape's cluster, from 1, and the whole tree as SciPy's linkage matrix and in Newick's format."""

    ids: list[str]
    clusters: NDArray[np.int64]
    linkage: NDArray[np.float64]
    newick: str = field(repr=False)
    report: Report = field(repr=False)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each shape."""
        return _frame({"id": self.ids, "cluster": self.clusters})


@dataclass(frozen=True)
class Distances:
    """The distance between every two shapes, condensed as SciPy's `pdist` gives it."""

    ids: list[str]
    condensed: NDArray[np.float64]

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The square form."""
        upper = np.zeros((len(self.ids), len(self.ids)))
        upper[~np.tri(len(self.ids), dtype=bool)] = self.condensed
        return upper + upper.T

    def to_pandas(self) -> pd.DataFrame:
        """The square form, with ids along both sides."""
        return _frame(self.matrix).set_axis(self.ids, axis=0).set_axis(self.ids, axis=1)
