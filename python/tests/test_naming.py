import pickle

import numpy as np
import pytest

import ridx


def test_identify_says_how_sure_it_is(tmp_path, examples):
    index = ridx.create(tmp_path / "index", examples / "leaves")
    comb = np.array([[0, 0], [9, 0], [9, 9], [8, 9], [8, 1], [5, 1], [5, 9], [4, 9], [4, 1], [1, 1], [1, 9], [0, 9]])
    shapes = [examples / "mystery.png", comb]
    named = index.identify(shapes, k=3, mirror=True)
    assert named.labels.tolist() == index.classify(shapes, k=3, mirror=True).tolist()
    assert named.unfamiliar.tolist() == [False, True] and named.confidence[0] > 0.9 > 0.5 > named.confidence[1]
    assert named.candidates[0][0][:3] == ("oak", named.confidence[0], named.distances[0])
    assert named.to_pandas()["unfamiliar"].sum() == 1 and "unfamiliar" in named._repr_html_()
    assert pickle.loads(pickle.dumps(named)).candidates == named.candidates


def test_a_kept_calibration_never_outlasts_its_shapes_or_options(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:30], labels=np.arange(30) % 3)

    def check(**options):
        fresh = ridx.open(index.path).identify(series[50:55], **options)
        assert index.identify(series[50:55], **options).candidates == fresh.candidates

    for options in (
        {},
        {},
        {"k": 3},
        {"mirror": True},
        {"context": True},
        {"where": "label!=1"},
        {"group": "label"},
        {},
    ):
        check(**options)
    index.add(series[30:50], labels=np.arange(20) % 2)
    check()


def test_per_and_context(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:50], labels=np.arange(50) % 4)
    nearest = index.query(series[55], 50)
    firsts = np.sort(np.unique(nearest.labels, return_index=True)[1])
    assert index.query(series[55], 3, per="label").ids.tolist() == nearest.ids[firsts[:3]].tolist()
    assert sorted(index.query_id("7", per="label").labels) == list("0123")

    ranked = index.query(series[55], 50, context=True)
    assert (nearest.order, ranked.order, pickle.loads(pickle.dumps(ranked)).order) == ("distance", "context", "context")
    assert ranked.ids.tolist() != nearest.ids.tolist() and (np.sort(ranked.distances) == nearest.distances).all()
    assert "not of distance" in index.query_id("7", context=True)._repr_html_()
    assert index.classify(series[55], context=True) == [ranked.labels[0]]
    assert index.leave_one_out(context=True).total == 50
    with pytest.raises(KeyError, match="colour"):
        index.query(series[55], per="colour")
