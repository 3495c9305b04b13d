"""Traits, holes, size and learning."""

import pickle

import numpy as np
import pytest
import shapely

import ridx
from ridx.sklearn import ShapeFeatures, ShapeNeighborsClassifier


def leaves(count, seed):
    """The label shows only in a faint wave of the margin, beside a width that varies far more."""
    random = np.random.default_rng(seed)
    angle = np.linspace(0, 2 * np.pi, 900, endpoint=False)
    labels = np.array(["few", "many"] * (count // 2))
    outlines = []
    for label in labels:
        wave = random.uniform(0.002, 0.008) * np.sin((9 if label == "few" else 10) * angle + random.uniform(0, 6))
        radius = 1 + 0.1 * np.cos(angle) + wave
        outlines.append(np.c_[radius * np.cos(angle), random.uniform(0.2, 0.9) * radius * np.sin(angle)])
    return outlines, labels


def test_a_distance_is_that_of_the_series_and_the_traits(tmp_path):
    index = ridx.create(tmp_path / "index", leaves(6, 0)[0], size_weight=0.5)
    result = index.query_id("0", 1)
    query, hit = index["0"], index[result.ids[0]]
    gaps = np.append(query.series - np.roll(hit.series, result.shifts[0], axis=1), query.traits - hit.traits)
    assert len(query.traits) == index.info()["traits"] == 25
    assert result.distances[0] == pytest.approx(np.linalg.norm(gaps), rel=1e-5)


def test_the_holes_of_geometries_count_unless_told_not_to(tmp_path):
    plate = shapely.box(0, 0, 9, 5)
    drilled = plate - shapely.Point(2, 2).buffer(1)
    index = ridx.create(tmp_path / "holes", [plate, drilled])
    assert index.query(drilled).ids[0] == "1" and index.query(drilled).distances[1] > 0.1
    assert shapely.Polygon(index["1"].outline, index["1"].holes).symmetric_difference(drilled).area < 0.01
    assert ridx.create(tmp_path / "plain", [plate, drilled], holes=False).query(drilled).distances[1] < 1e-3
    with pytest.raises(TypeError, match="holes"):
        ridx.create(tmp_path / "other", plate, holes="yes")


def test_an_open_index_sees_what_was_learned_and_forgotten(tmp_path):
    outlines, labels = leaves(60, 1)
    index = ridx.create(tmp_path / "index", outlines, labels=labels)
    other = ridx.open(index.path)
    standard = other.query(outlines[0]).distances
    learning = index.learn()
    assert learning.changed and learning.after > learning.before and other.info()["learned"]
    assert other.query(outlines[0]).distances[0] == 0 and other.query(outlines[0]).distances[1] != standard[1]
    index.forget()
    assert np.array_equal(other.query(outlines[0]).distances, standard)


def test_a_classifier_can_learn():
    plain, learned = (ShapeNeighborsClassifier(learn=learn).fit(*leaves(60, 1)) for learn in (False, True))
    assert pickle.loads(pickle.dumps(learned)).score(*leaves(100, 2)) > plain.score(*leaves(100, 2))


def test_features_end_in_the_traits(tmp_path):
    outlines = leaves(4, 3)[0]
    features = ShapeFeatures().fit_transform(outlines)
    assert np.array_equal(features[2, -24:], ridx.create(tmp_path / "index", outlines)["2"].traits)
