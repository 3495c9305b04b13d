import gc
import os
import pickle

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridx
from ridx.sklearn import ShapeFeatures, ShapeNeighborsClassifier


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


@parametrize_with_checks([ShapeNeighborsClassifier(), ShapeNeighborsClassifier(3, weights="distance"), ShapeFeatures()])
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", ["uniform", "distance", np.reciprocal])
def test_it_votes_as_kneighborsclassifier_does_on_the_same_distances(series, weights):
    X, queries, y = series[:40], series[40:60], np.arange(40) % 5
    model = ShapeNeighborsClassifier(4, weights=weights, signature="raw", n_jobs=2).fit(X, y)
    turned = np.array([np.roll(X, shift, axis=1) for shift in range(X.shape[1])])
    between, distances = (np.linalg.norm(rows[:, None, None] - turned, axis=3).min(axis=1) for rows in (X, queries))
    peer = KNeighborsClassifier(4, weights=weights, metric="precomputed").fit(between, y)

    np.testing.assert_allclose(model.predict_proba(queries), peer.predict_proba(distances), atol=1e-4)
    assert (model.kneighbors(queries, 7, return_distance=False) == peer.kneighbors(distances, 7)[1]).all()
    own, theirs = (each.kneighbors_graph(mode="distance").toarray() for each in (model, peer))
    np.testing.assert_allclose(own, theirs, atol=1e-4)
    with pytest.raises(ValueError, match="only 39"):
        model.kneighbors(n_neighbors=40)


@pytest.mark.parametrize("weights", ["uniform", "distance", "calibrated"])
def test_predict_is_the_argmax_and_a_tie_goes_to_the_nearest(series, weights):
    model = ShapeNeighborsClassifier(2, weights=weights).fit(series[:40], np.arange(40) % 7)
    probabilities = model.predict_proba(series[30:60])
    assert (model.predict(series[30:60]) == probabilities.argmax(axis=1)).all()
    assert (probabilities.argmax(axis=1) == model.kneighbors(series[30:60])[1][:, 0] % 7).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_calibrated_probabilities_doubt_a_stranger(series):
    X, y = turned_classes(series)
    model = ShapeNeighborsClassifier(weights="calibrated").fit(X, y)
    own, stranger = model.predict_proba(np.array([series[10], np.arange(64) % 2])).max(axis=1)
    assert own > 0.95 and stranger < 0.4


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="threads are counted as on Linux")
def test_n_jobs_is_the_number_of_threads(series):
    model = ShapeNeighborsClassifier(n_jobs=7).fit(series[:9], np.arange(9))
    before = set(os.listdir("/proc/self/task"))
    for _ in range(2):
        model.predict(series[:9])
    assert len(set(os.listdir("/proc/self/task")) - before) == 7


def test_features_ignore_turning_and_bound_the_distance(tmp_path, series):
    transformer = ShapeFeatures(None).fit(series)
    features = transformer.transform(series[:20])
    np.testing.assert_allclose(transformer.transform(np.roll(series[:20, ::-1], 9, axis=1)), features, atol=1e-5)
    distances = ridx.create(tmp_path / "index", series[:20]).distances(mirror=True).condensed
    assert (pdist(features) <= distances + 1e-5).all() and pdist(features).mean() > distances.mean() / 2


def test_features_of_pictures_feed_any_model(examples):
    paths = sorted(examples.glob("leaves/*/[1-5].png"))
    labels = [path.parent.name for path in paths]
    assert cross_val_score(make_pipeline(ShapeFeatures(), SVC()), paths, labels, cv=5).mean() > 0.9
    transformer = pickle.loads(pickle.dumps(ShapeFeatures().set_output(transform="pandas").fit(paths)))
    assert transformer.transform(paths[:3]).shape == (3, len(transformer.get_feature_names_out()))


def test_outlines_and_masks_are_not_taken_for_tables():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outlines = np.array([np.c_[width * np.cos(angles), np.sin(angles)] for width in (1, 1.1, 3, 3.2)])
    masks = [np.pad(np.ones((20, width), bool), 3) for width in (20, 22, 60, 64)]
    for X in (outlines, list(outlines), outlines.tolist(), masks):
        assert ShapeNeighborsClassifier().fit(X[::2], ["round", "long"]).predict(X[1::2]).tolist() == ["round", "long"]
        assert len(ShapeFeatures().fit_transform(X)) == 4
