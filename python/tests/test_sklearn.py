import gc
import os
import pickle

import numpy as np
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
