import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.cluster import hierarchy

import ridx

F = np.array([[0, 0], [2, 0], [2, 2], [3, 2], [3, 3], [2, 3], [2, 4], [4, 4], [4, 6], [0, 6]])


def test_a_batch_gives_the_hits_of_brute_force(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:700], signature="raw")
    batch = series[700:720]
    result = index.query(batch, k=3)
    rolled = np.stack([np.roll(series[:700], shift, axis=1) for shift in range(64)]).astype(float)
    truth = np.array([np.linalg.norm(rolled - query, axis=2).min(axis=0) for query in batch])
    assert result.ids.shape == result.angles.shape == result.mirrored.shape == (20, 3)
    assert (result.ids.astype(int) == truth.argsort()[:, :3]).all()
    np.testing.assert_allclose(result.distances, np.sort(truth)[:, :3])
    assert (index.query(batch[4], k=3).ids == result.ids[4]).all()
    assert (index.query(np.asfortranarray(batch.astype(">f8")), k=3).ids == result.ids).all()

    ragged = index.query(batch[:2], radius=result.distances[[0, 1], [2, 0]])
    assert ragged.counts.tolist() == [3, 1] and ragged.ids[1, 1] is None and ragged.distances[1, 2] == np.inf
    assert ragged.to_pandas()[["query", "rank"]].values.tolist() == [["0", 1], ["0", 2], ["0", 3], ["1", 1]]


class Layer:
    """As much of a GeoDataFrame as ridx looks at."""

    def __init__(self, polygon, is_geographic):
        self.crs = type("Crs", (), {"is_geographic": is_geographic})
        feature = {"id": "f", "properties": {"floors": np.int64(2)}, "geometry": polygon.__geo_interface__}
        self.__geo_interface__ = {"type": "FeatureCollection", "features": [feature]}


def test_every_kind_of_shape_matches_the_same_outline(tmp_path, examples):
    index = ridx.create(tmp_path / "index", [F, F * [-1, 1]], ids=["F", "mirrored"])
    x, y = np.meshgrid(np.arange(-20, 300) / 50, np.arange(320, -20, -1) / 50)
    mask = shapely.contains_xy(shapely.Polygon(F), x + 0.01, y + 0.01)
    on_earth = shapely.Polygon(F / [55_800, 111_412] + [10, 60])
    np.savetxt(tmp_path / "f.txt", F)
    kinds = [F, F.tolist(), mask, mask.astype(np.uint8) * 255, shapely.Polygon(F + 50), tmp_path / "f.txt"]
    for shape in [*kinds, Layer(on_earth, True), Layer(shapely.Polygon(F), False), F[None]]:
        result = index.query(shape, k=1)
        assert result.ids.item() == "F" and result.distances.item() < 0.05, shape
    assert index.query(kinds, k=1).ids.tolist() == [["F"]] * len(kinds)

    assert index.add([Layer(on_earth, True), examples / "leaves" / "oak", shapely.box(0, 0, 1, 2)]) == 7
    assert index["f"].metadata["floors"] == 2 and index["f"].metadata["area"] == pytest.approx(17, abs=0.01)
    assert index["2"].outline.shape == (4, 2) and index["2"].series.shape == (6, 128)


def test_changes_are_whole_and_seen_by_other_handles(tmp_path, series):
    index = ridx.create(tmp_path / "index")
    other = pickle.loads(pickle.dumps(index))
    table = pd.DataFrame({"depth": [1.5, np.nan, 3.0], "id": ["x", "y", None], "dry": [True, False, True]})
    assert index.add(series[:3], ids=list("abc"), labels=["oak", None, "elm"], metadata=table) == 3
    frame = other.query(series[0], where="depth>1").to_pandas()
    assert frame[["id", "label", "depth", "dry"]].values.tolist() == [["a", "oak", 1.5, True], ["c", "elm", 3.0, True]]

    with pytest.raises(ValueError, match="already taken"):
        index.add(series[3:5], ids=["d", "a"])
    with pytest.raises(ValueError, match="2 shapes, and labels for 1"):
        index.add(series[3:5], labels=["oak"])
    assert len(other) == 3 and "d" not in other
    index.replace(series[9], ids="a")
    assert other.query(series[9], k=1).distances.item() == 0
    assert (index.delete("b"), index.delete(where="label=elm")) == (1, 1)
    index.compact()
    assert other.verify()["deleted"] == 0 and len(other) == 1 and other.query_id("a").ids.size == 0


def test_errors_are_of_the_fitting_kind(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:9])
    for error, call in [
        (FileNotFoundError, lambda: ridx.open(tmp_path / "none")),
        (FileNotFoundError, lambda: index.add(tmp_path / "none.png")),
        (FileExistsError, lambda: ridx.create(tmp_path / "index")),
        (KeyError, lambda: index.delete("none")),
        (KeyError, lambda: index.query(series[0], where="none>1")),
        (ValueError, lambda: index.query(series[0] * np.nan)),
        (ValueError, lambda: index.query(series[0, :9])),
        (ValueError, lambda: index.query(series[0], k=0)),
        (ValueError, lambda: index.query(series[0], method="guess")),
        (TypeError, lambda: index.query(series[0], mirorr=True)),
        (TypeError, lambda: index.query(7)),
    ]:
        with pytest.raises(error):
            call()
    with pytest.warns(UserWarning, match="no area"):
        ridx.create(tmp_path / "flat", shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(5, 5, 5, 9)]))
    os.truncate(next((tmp_path / "index").glob("segment*")), 5000)
    with pytest.raises(ridx.DamagedIndexError):
        ridx.open(tmp_path / "index")


def test_the_analyses_agree_with_scipy_and_draw_themselves(tmp_path, examples):
    index = ridx.create(tmp_path / "index", examples / "leaves")
    key, twin = (str(examples / "leaves" / name) for name in ("willow/6.png", "maple/6.png"))
    assert index.classify(examples / "mystery.png", k=3).tolist() == ["oak"]
    assert index.leave_one_out().to_pandas().values.sum() == 32
    assert index.outliers(1).ids == [key] and [group[1] for group in index.duplicates(0.03).groups] == [twin]
    distances, tree = index.distances(), index.cluster(7, linkage="ward")
    np.testing.assert_allclose(tree.linkage, hierarchy.linkage(distances.condensed, "ward"))
    assert distances.to_pandas().loc[key, twin] == pytest.approx(index.query_id(key, where=f"id={twin}").distances[0])
    for result in (index, index.query(examples / "mystery.png"), tree, index.outliers(), index.duplicates()):
        assert "<svg" in result._repr_html_() and "<html" not in result._repr_html_()


def _count_hits(arguments):
    index, batch = arguments
    return int(index.query(batch, k=2).counts.sum())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_after_fork(tmp_path, series):
    index = ridx.create(tmp_path / "index", series)
    assert _count_hits((index, series)) == 1600
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(_count_hits, [(index, series)] * 2).get(60) == [1600, 1600]


def test_long_work_lets_other_threads_run_and_stops_on_ctrl_c(tmp_path):
    noise = np.random.default_rng(1).normal(size=(4000, 256))
    index = ridx.create(tmp_path / "index", noise)
    # Each of these would take many minutes, and the timer could not fire if it held the interpreter.
    for work in (
        lambda: index.query(noise, dtw=5),
        lambda: index.distances(dtw=5),
        lambda: index.outliers(4000, dtw=5),
    ):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            work()


def test_the_command_is_installed(examples):
    for command in ([os.path.join(sysconfig.get_path("scripts"), "ridx")], [sys.executable, "-m", "ridx"]):
        done = subprocess.run([*command, "query", "leaves", "mystery.png", "-k1"], cwd=examples, capture_output=True)
        assert done.returncode == 0 and b"leaves/oak/" in done.stdout
        assert subprocess.run([*command, "query"], capture_output=True).returncode == 2


def test_shapes_come_as_other_libraries_give_them(tmp_path):
    index = ridx.create(tmp_path / "index", Layer(shapely.Polygon(F), False))
    opencv_contour = (F * [1000, -1000]).astype(np.int32)[:, None]
    for shape in (opencv_contour, shapely.LinearRing(F)):
        assert index.query(shape).distances.item() < 1e-2
    index.add(Layer(shapely.Polygon(F), False), reading=ridx.Reading(id_prefix="more/"))
    assert "more/f" in index


def test_what_could_be_read_two_ways_is_refused(tmp_path, series):
    y, x = np.mgrid[-32:32, -32:32]
    with pytest.raises(ValueError, match='as_="picture"'):
        ridx.create(tmp_path / "index", 1 / (1 + np.exp(np.hypot(x, 2 * y) - 20)))
    with pytest.raises(ValueError, match="3 shapes, and ids for 1"):
        ridx.create(tmp_path / "index", series[:3], ids=["2"])


def test_a_field_called_label_is_the_label(tmp_path, series):
    index = ridx.create(tmp_path / "index", series[:4], metadata=pd.DataFrame({"label": list("abab")}))
    assert pickle.loads(pickle.dumps(index.leave_one_out())).counts == index.leave_one_out().counts
    assert index.delete(where="label!=a") == 2 and index["0"].label == "a"
    index.add(series[4], ids="x", labels="c", metadata={"label": "d"})
    assert (index["x"].label, index["x"].metadata) == ("c", {"given_label": "d"})


def test_a_stored_outline_finds_itself(tmp_path, examples):
    index, name = ridx.create(tmp_path / "index", examples / "leaves"), str(examples / "leaves" / "oak" / "1.png")
    shape, reading = index[name], ridx.Reading(coordinates=index[name].coordinates)
    assert shape.coordinates == "image" and index.query(shape.outline, 1, reading=reading).ids == [name]
    assert index.classify(pd.DataFrame(shape.outline, columns=["x", "y"]), reading=reading) == ["oak"]
