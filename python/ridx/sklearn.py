"""A scikit-learn classifier by the nearest shapes."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

import ridx
from ridx._shapes import Shapes, is_single


class ShapeNeighborsClassifier(ClassifierMixin, BaseEstimator):
    """Votes among the nearest shapes, however each is turned. A tie goes to the nearest.

    `X` is anything that `ridx.create` takes, with one shape for each label: an array of series, or a list of
    outlines, masks, paths or geometries. The parameters are those of `ridx.create` and `ridx.Index.query`.
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        mirror: bool = False,
        max_rotation: float | None = None,
        dtw: float | None = None,
        signature: Any = None,
        length: int | None = None,
        metric: str | float = "l2",
        reading: ridx.Reading | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mirror = mirror
        self.max_rotation = max_rotation
        self.dtw = dtw
        self.signature = signature
        self.length = length
        self.metric = metric
        self.reading = reading

    def fit(self, X: Shapes, y: ArrayLike) -> ShapeNeighborsClassifier:
        """Index the shapes, in a temporary folder that lasts as long as this object."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        # Ties between shapes go by id, so ids must sort as the rows do.
        ids, folder = [f"{row:012}" for row in range(len(codes))], _Folder()
        fixed: dict[str, Any] = {"signature": self.signature, "length": self.length, "metric": self.metric}
        self.index_ = ridx.create(folder.index, X, ids=ids, labels=codes, reading=self._reading(X), **fixed)
        self._folder = folder
        return self

    def predict(self, X: Shapes) -> NDArray[Any]:
        """The class of each shape."""
        check_is_fitted(self)
        return self.classes_[_one_each(X, self.index_.classify(X, self.n_neighbors, **self._options(X))).astype(int)]

    def predict_proba(self, X: Shapes) -> NDArray[np.float64]:
        """The share of each shape's neighbours in each of `classes_`."""
        codes = np.atleast_2d(self._query(X, self.n_neighbors).labels).astype(int)
        return np.array([np.bincount(row, minlength=len(self.classes_)) / len(row) for row in codes])

    def kneighbors(self, X: Shapes, n_neighbors: int | None = None) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distances to each shape's neighbours, and their rows in the training set."""
        result = self._query(X, n_neighbors or self.n_neighbors)
        return np.atleast_2d(result.distances), np.atleast_2d(result.ids).astype(np.int64)

    def _query(self, X: Shapes, k: int) -> ridx.Result:
        check_is_fitted(self)
        result = self.index_.query(X, k, **self._options(X))
        _one_each(X, result.counts)
        return result

    def _reading(self, X: Shapes) -> ridx.Reading:
        """A table of numbers has a sample in each row, by scikit-learn's rule, whatever it looks like."""
        reading = replace(self.reading or ridx.Reading(), strict=True)
        is_table = isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and X.ndim == 2 and X.shape[1] > 2
        return replace(reading, kind=reading.kind or "series") if is_table else reading

    def _options(self, X: Shapes) -> dict[str, Any]:
        return {"mirror": self.mirror, "max_rotation": self.max_rotation, "dtw": self.dtw, "reading": self._reading(X)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "index_"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_folder" in state:
            self.index_ = ridx.open(self._folder.index)


def _one_each(X: Shapes, rows: NDArray[Any]) -> NDArray[Any]:
    if hasattr(X, "__len__") and not isinstance(X, str | dict) and len(rows) != len(X) and not is_single(X):
        raise ValueError(f"each member of X must be one shape, and its {len(X)} members gave {len(rows)}")
    return rows


class _Folder:
    """A temporary index, which pickles with its contents so that a saved model outlives it."""

    def __init__(self, files: dict[str, bytes] | None = None) -> None:
        self._process = os.getpid()
        self.index = os.path.join(tempfile.mkdtemp(prefix="ridx-"), "index")
        for name, contents in (files or {}).items():
            os.makedirs(self.index, exist_ok=True)
            with open(os.path.join(self.index, name), "wb") as file:
                file.write(contents)

    def __reduce__(self) -> tuple[Any, ...]:
        files = {}
        for name in os.listdir(self.index):
            with open(os.path.join(self.index, name), "rb") as file:
                files[name] = file.read()
        return _Folder, (files,)

    def __del__(self) -> None:
        # A forked child must leave its parent's folder alone.
        if os.getpid() == self._process:
            shutil.rmtree(os.path.dirname(self.index), ignore_errors=True)
