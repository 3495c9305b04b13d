import gc
import os
import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ridx.sklearn import ShapeNeighborsClassifier


def turned_classes(series):
    rng = np.random.default_rng(2)
    y = np.repeat([10, 20, 30], 12)
    return np.array([np.roll(series[label], rng.integers(64)) for label in y]) + rng.normal(0, 0.002, (36, 64)), y


def test_it_works_in_a_pipeline_and_a_parallel_grid_search(series):
    X, y = turned_classes(series)
    pipeline = make_pipeline(FunctionTransformer(np.negative), ShapeNeighborsClassifier())
    search = GridSearchCV(pipeline, {"shapeneighborsclassifier__n_neighbors": [1, 3]}, cv=3, n_jobs=2).fit(X, y)
    assert search.best_score_ == 1 and (search.predict(X) == y).all()


def test_it_cross_validates_pictures(examples):
    paths = sorted(examples.glob("leaves/*/[1-5].png"))
    labels = [path.parent.name for path in paths]
    assert cross_val_score(ShapeNeighborsClassifier(mirror=True), paths, labels, cv=5).mean() > 0.95


def test_a_pickled_model_outlives_its_folder(series):
    X, y = turned_classes(series)
    model = ShapeNeighborsClassifier(3).fit(X, y)
    saved, folder = pickle.dumps(model), model.index_.path
    del model
    gc.collect()
    model = pickle.loads(saved)
    assert not os.path.exists(folder) and model.predict_proba(X[[0, -1]]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert model.kneighbors(X[5:6])[1][0, 0] == 5


def test_whole_numbers_are_series(series):
    X, y = turned_classes(series)
    whole = (X * 1e4).astype(int)
    assert (ShapeNeighborsClassifier().fit(whole, y).predict(whole[::-1]) == y[::-1]).all()


@pytest.mark.parametrize("names", [["one", "none"], ["two", "one"], ["two", "none", "one"]])
def test_rows_never_slip_out_of_line(tmp_path, series, names):
    np.save(tmp_path / "one.npy", series[:1])
    np.save(tmp_path / "two.npy", series[1:3])
    (tmp_path / "none.txt").write_text("Not measured.")
    X = [next(tmp_path.glob(f"{name}.*")) for name in names]
    model = ShapeNeighborsClassifier().fit(series[:3], [0, 1, 2])
    for call in (model.predict, model.predict_proba, lambda X: model.fit(X, range(len(X)))):
        with pytest.raises(ValueError, match="shape"):
            call(X)
