"""A scikit-learn classifier by the nearest shapes, and a transformer from shapes to features."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

import ridx
from ridx import _native
from ridx._options import count_of, flag_of
from ridx._shapes import Shapes, instructions, is_number, is_single, items_of

_Floats = NDArray[np.float64]


class _IndexEstimator(BaseEstimator):
    """Keeps shapes in a temporary index, which lasts as long as it does and is pickled with it."""

    signature: Any
    length: int | None
    reading: ridx.Reading | None

    def _store(self, X: Shapes, **options: Any) -> None:
        folder = _Folder()
        fixed: dict[str, Any] = {"signature": self.signature, "length": self.length}
        self.index_ = ridx.create(folder.index, X, reading=self._reading(X), **fixed, **options)
        self._folder = folder

    def _checked(self, X: Shapes, *, reset: bool) -> Shapes:
        """A table of numbers has a series in each row, by scikit-learn's rule, whatever it looks like."""
        if not reset:
            check_is_fitted(self)
        if hasattr(X, "__array__") and not hasattr(X, "__len__"):
            X = np.asarray(X)
        kind = self.reading.kind if self.reading else None
        is_series = kind == "series" or (kind is None and (reset or hasattr(self, "n_features_in_")))
        if not (is_series and _is_table(X)):
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return X
        if reset or self.length is None:
            table = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])
        else:
            # Series of any length are resampled.
            table = check_array(X)
        # Numbered columns are read in the order of their numbers, as everywhere else.
        order = _native.series_columns([str(name) for name in getattr(X, "columns", [])])
        if order:
            table = table[:, order]
        # Going round a cycle several times changes no distance but by a factor that all share.
        return np.tile(table, -(-_native.SHORTEST_SERIES // table.shape[1]))

    def _reading(self, X: Shapes) -> ridx.Reading:
        reading = replace(self.reading or ridx.Reading(), strict=True)
        is_table = hasattr(self, "n_features_in_") and isinstance(X, np.ndarray) and X.ndim == 2
        return replace(reading, kind="series") if is_table else reading

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "index_"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_folder" in state:
            self.index_ = ridx.open(self._folder.index)


class ShapeNeighborsClassifier(ClassifierMixin, _IndexEstimator):
    """Votes among the nearest shapes, however each is turned. A tie goes to the nearest.

    `X` is anything that `ridx.create` takes, with one shape for each label: an array of series, or a list of
    outlines, masks, paths or geometries.

    Args:
        n_neighbors: How many shapes vote.
        weights: "uniform", "distance" or a function of the distances, as in `KNeighborsClassifier`. With
            "calibrated" the vote is uniform, and the probabilities are those of `ridx.Index.identify`.
        learn: Fit the distance to the labels, as `ridx.Index.learn` does. It takes outlines.
        n_jobs: The threads that search. None is one, unless a joblib context says otherwise, and -1 is all.

    The other parameters are those of `ridx.create` and `ridx.Index.query`.
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        weights: Literal["uniform", "distance", "calibrated"] | Callable[[_Floats], ArrayLike] | None = "uniform",
        learn: bool = False,
        mirror: bool = False,
        max_rotation: float | None = None,
        dtw: float | None = None,
        signature: Any = None,
        length: int | None = None,
        metric: str | float = "l2",
        reading: ridx.Reading | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.learn = learn
        self.mirror = mirror
        self.max_rotation = max_rotation
        self.dtw = dtw
        self.signature = signature
        self.length = length
        self.metric = metric
        self.reading = reading
        self.n_jobs = n_jobs

    def fit(self, X: Shapes, y: ArrayLike) -> ShapeNeighborsClassifier:
        """Index the shapes, in a temporary folder that lasts as long as this object."""
        count_of("n_neighbors", self.n_neighbors)
        if not callable(self.weights) and self.weights not in ("uniform", "distance", "calibrated", None):
            raise ValueError(f'weights must be "uniform", "distance", "calibrated" or a function, not {self.weights!r}')
        y = validate_data(self, y=y)
        X = self._checked(X, reset=True)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        self._store(X, ids=_ids(len(codes)), labels=codes, metric=self.metric)
        if flag_of("learn", self.learn):
            with _threads(self.n_jobs):
                self.learning_ = self.index_.learn(**self._comparing())
        self.classes_ = classes
        self.n_samples_fit_ = len(codes)
        return self

    def predict(self, X: Shapes) -> NDArray[Any]:
        """The class of each shape: the one to which `predict_proba` gives the most."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Shapes) -> _Floats:
        """Each shape's probability for each of `classes_`. Of classes that tie, the nearest has one last bit more."""
        X = self._checked(X, reset=False)
        if self.weights == "calibrated":
            return self._calibrated(X)
        result = self._query(X, self.n_neighbors)
        codes = np.atleast_2d(result.labels).astype(int)
        rows = np.arange(len(codes))[:, None]
        votes = np.zeros((len(codes), len(self.classes_)))
        np.add.at(votes, (rows, codes), self._weigh(np.atleast_2d(result.distances)))
        totals = votes.sum(axis=1, keepdims=True)
        if not (totals > 0).all() or not np.isfinite(totals).all():
            raise ValueError("the weights of a shape's neighbours must have a finite sum above zero")
        shares = votes / totals
        nearest_of_best = shares[rows, codes].argmax(axis=1)
        return _favouring(shares, codes[rows[:, 0], nearest_of_best])

    def kneighbors(self, X: Shapes = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances to each shape's neighbours, and their rows in the training set.

        Without `X`, those of each training shape, which is not its own neighbour.
        """
        check_is_fitted(self)
        k = count_of("n_neighbors", n_neighbors) or self.n_neighbors
        others = self.n_samples_fit_ - (X is None)
        if k > others:
            raise ValueError(f"n_neighbors is {k}, but there are only {others} shapes to find")
        if X is None:
            with _threads(self.n_jobs):
                result = self.index_.query_id(_ids(self.n_samples_fit_), k, **self._comparing())
        else:
            result = self._query(self._checked(X, reset=False), k)
        rows = np.atleast_2d(result.ids).astype(np.int64)
        return (np.atleast_2d(result.distances), rows) if return_distance else rows

    def kneighbors_graph(
        self,
        X: Shapes = None,
        n_neighbors: int | None = None,
        mode: Literal["connectivity", "distance"] = "connectivity",
    ) -> sparse.csr_matrix:
        """The same as a sparse matrix of ones or of distances, with a column for each training shape."""
        if mode not in ("connectivity", "distance"):
            raise ValueError(f'mode must be "connectivity" or "distance", not {mode!r}')
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return sparse.csr_matrix((values, rows.ravel(), starts), shape=(len(rows), self.n_samples_fit_))

    def _weigh(self, distances: _Floats) -> _Floats:
        if callable(self.weights):
            return np.asarray(self.weights(distances), float)
        if self.weights != "distance":
            return np.ones_like(distances)
        # Beside a copy of the shape, no other has any weight.
        return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)

    def _calibrated(self, X: Shapes) -> _Floats:
        """What the shortlist leaves is spread over all classes, so those of an unfamiliar shape are nearly even."""
        with _threads(self.n_jobs):
            named = self.index_.identify(X, self.n_neighbors, reading=self._reading(X), **self._comparing())
        shares = np.zeros((len(_one_each(X, named.labels)), len(self.classes_)))
        for row, candidates in zip(shares, named.candidates, strict=True):
            for candidate in candidates:
                row[int(candidate.label)] = candidate.probability
        shares += np.maximum(1 - shares.sum(axis=1, keepdims=True), 0) / len(self.classes_)
        return _favouring(shares, named.labels.astype(int))

    def _query(self, X: Shapes, k: int) -> ridx.Result:
        with _threads(self.n_jobs):
            result = self.index_.query(X, k, reading=self._reading(X), **self._comparing())
        _one_each(X, result.counts)
        return result

    def _comparing(self) -> dict[str, Any]:
        return {"mirror": self.mirror, "max_rotation": self.max_rotation, "dtw": self.dtw}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Its checks score on points in the plane, where this sees no difference between (x, y) and (y, x).
        tags.classifier_tags.poor_score = True
        return tags


class ShapeFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _IndexEstimator):
    """Turns each shape into a row of numbers that do not change when it is turned or mirrored.

    They are the magnitudes of the first harmonics of each channel of its signature, and then the signature's traits,
    if it has any. The Euclidean distance between two rows is at most ridx's own between the shapes.

    Args:
        harmonics: How many to keep of each channel, beside its mean. None keeps all.

    `X` is as for `ShapeNeighborsClassifier`, and the other parameters are those of `ridx.create`.
    """

    def __init__(
        self,
        harmonics: int | None = 16,
        *,
        signature: Any = None,
        length: int | None = None,
        reading: ridx.Reading | None = None,
    ) -> None:
        self.harmonics = harmonics
        self.signature = signature
        self.length = length
        self.reading = reading

    def fit(self, X: Shapes, y: ArrayLike | None = None) -> ShapeFeatures:
        """Settle the signature, as an index does by its first shape. `y` is not used."""
        count_of("harmonics", self.harmonics)
        X = self._checked(X, reset=True)
        self._store(X[:1] if hasattr(self, "n_features_in_") or _is_batch(X) else X)
        if not len(self.index_):
            raise ValueError("X holds no shape")
        self._n_features_out = self._features(np.zeros((1, self.index_._native.signature_size()))).shape[1]
        return self

    def transform(self, X: Shapes) -> _Floats:
        """A row for each shape."""
        X = self._checked(X, reset=False)
        how = instructions(self._reading(X))
        values = self.index_._native.signatures(items_of(X, how.kind), how)
        signatures = values.astype(float).reshape(-1, self.index_._native.signature_size())
        return _one_each(X, self._features(signatures))

    def _features(self, signatures: _Floats) -> _Floats:
        info = self.index_.info()
        length = info["length"]
        channels, traits = np.split(signatures, [info["channels"] * length], axis=1)
        spectra = np.fft.rfft(channels.reshape(len(signatures), info["channels"], length), norm="ortho")
        magnitudes = np.abs(spectra)
        # Each harmonic but the first and the last stands for its conjugate too, and the mean keeps its sign.
        magnitudes[..., 1 : (length + 1) // 2] *= np.sqrt(2)
        magnitudes[..., 0] = spectra[..., 0].real
        kept = magnitudes[..., : None if self.harmonics is None else self.harmonics + 1]
        return np.hstack([kept.reshape(len(signatures), kept.shape[1] * kept.shape[2]), traits])


def _ids(count: int) -> list[str]:
    """Ties between shapes go by id, so ids must sort as the rows do."""
    return [f"{row:012}" for row in range(count)]


def _is_table(X: Shapes) -> bool:
    """Whether it is numbers in rows of one length, or is meant to be, and not a list of shapes."""
    if sparse.issparse(X):
        return True
    if hasattr(X, "columns"):
        headings = [str(name) for name in X.columns]
        is_numbers = all(getattr(dtype, "kind", "O") in "iuf" for dtype in X.dtypes)
        return is_numbers and not {"x", "y"} <= {heading.lower() for heading in headings}
    if isinstance(X, np.ndarray) and X.dtype.kind != "O":
        return X.ndim <= 2 and X.dtype.kind in "iufc"
    if not isinstance(X, list | tuple | np.ndarray) or not len(X):
        return False
    is_row = [isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1) for row in X]
    return all(is_row) and len({len(row) for row in X}) == 1 and any(is_number(value) for value in X[0])


def _is_batch(X: Shapes) -> bool:
    """Whether each of its members is meant to be one shape."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return False
    return hasattr(X, "__len__") and not isinstance(X, str | dict) and not is_single(X)


def _one_each(X: Shapes, rows: NDArray[Any]) -> NDArray[Any]:
    if _is_batch(X) and len(rows) != len(X):
        raise ValueError(f"each member of X must be one shape, and its {len(X)} members gave {len(rows)}")
    return rows


def _favouring(shares: _Floats, winners: NDArray[Any]) -> _Floats:
    """Gives each row's winner one last bit more than any class that ties with it, so that it is the argmax."""
    tied = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[tied, winners[tied]] = np.nextafter(shares[tied].max(axis=1, initial=0), 1)
    return shares


@contextmanager
def _threads(n_jobs: int | None) -> Iterator[None]:
    """Limits the threads of what this thread asks of the library."""
    before = _native.limit_threads(effective_n_jobs(n_jobs))
    try:
        yield
    finally:
        _native.limit_threads(before)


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
