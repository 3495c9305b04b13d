"""Python reads shapes as the command line does, since the library decides for both."""

import json
import subprocess
import sys

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import ridx

F = np.array([[0, 0], [2, 0], [2, 2], [3, 2], [3, 3], [2, 3], [2, 4], [4, 4], [4, 6], [0, 6]])
ON_EARTH = shapely.Polygon(F / [55_800, 111_412] + [10, 60])


def mask_of_f():
    x, y = np.meshgrid(np.arange(-20, 236) / 40, np.arange(250, -6, -1) / 40)
    return shapely.contains_xy(shapely.Polygon(F), x + 0.01, y + 0.01)


def ids_in(index):
    return sorted(index.distances().ids)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint16])
def test_a_mask_of_any_type_is_one_shape(tmp_path, dtype):
    index = ridx.create(tmp_path / "index", mask_of_f().astype(dtype))
    assert len(index) == 1 and index.query(F).distances.item() < 0.1


def test_whole_numbers_that_lie_in_no_patches_are_series(tmp_path, series):
    assert len(ridx.create(tmp_path / "index", (series * 1000).astype(int))) == len(series)


def test_the_objects_that_a_mask_loses_are_told(tmp_path):
    mask = np.kron(np.ones((7, 8), bool), np.pad(np.ones((8, 10), bool), 3))
    with pytest.warns(UserWarning, match='objects="all"'):
        assert len(ridx.create(tmp_path / "largest", mask)) == 1
    assert len(ridx.create(tmp_path / "all", mask, reading=ridx.Reading(objects="all"))) == 56


def test_metadata_that_names_files_is_joined_by_name(tmp_path, examples):
    files = [examples / "leaves" / "oak" / "1.png", examples / "leaves" / "willow" / "2.png"]
    table = pd.DataFrame({"file": ["willow/2.png", "oak/1.png"], "site": ["river", "hill"]})
    index = ridx.create(tmp_path / "index", files, metadata=table)
    assert [index[str(file)].metadata["site"] for file in files] == ["hill", "river"]


def test_a_bare_geometry_lies_on_the_map_of_the_index(tmp_path):
    index = ridx.create(tmp_path / "index", geopandas.GeoSeries([ON_EARTH], crs=4326))
    for query in (ON_EARTH, ON_EARTH.__geo_interface__):
        assert index.query(query).distances.item() < 1e-4
    assert index.query(shapely.Polygon(F), reading=ridx.Reading(coordinates="planar")).distances.item() < 1e-2


@pytest.mark.parametrize("crs", ["EPSG:4326", "OGC:CRS84", "EPSG:3857", "EPSG:25832", "EPSG:3035", "ESRI:54009"])
def test_a_layer_in_any_crs_gives_the_shape_on_the_ground(tmp_path, crs):
    layer = geopandas.GeoDataFrame({"floors": [2**53 + 1]}, geometry=[ON_EARTH], crs=4326).to_crs(crs)
    index = ridx.create(tmp_path / "index", layer)
    assert index["0"].metadata["area"] == pytest.approx(17, rel=0.01) and index["0"].metadata["floors"] == 2**53 + 1
    assert index.query(F).distances.item() < 1e-2

    index.export(tmp_path / "out.geojson")
    exported = geopandas.read_file(tmp_path / "out.geojson")
    assert exported.to_crs(25832).geometry[0].hausdorff_distance(layer.to_crs(25832).geometry[0]) < 0.05


def test_a_table_is_read_as_its_csv_is(tmp_path):
    points = pd.DataFrame({"leaf": ["a"] * 10 + ["b"] * 10, "x": [*F[:, 0], *F[:, 1]], "y": [*F[:, 1], *F[:, 0]]})
    index = ridx.create(tmp_path / "index", points)
    assert len(index) == 2 and index.query(F, k=1).ids.item().endswith("a")


def test_a_table_of_series_gives_its_labels(tmp_path, series):
    index = ridx.create(tmp_path / "index", pd.DataFrame(series[:4]).assign(label=[1, 2, 1, 2]))
    assert index["1"].label == "2" and index["1"].series.shape[-1] == 64


def test_replacing_a_file_is_what_the_command_does(tmp_path):
    def save(count):
        features = [
            {"type": "Feature", "geometry": shapely.box(0, 0, 500, 900 + n).__geo_interface__} for n in range(count)
        ]
        (tmp_path / "plots.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return tmp_path / "plots.geojson"

    by_python, by_command = (ridx.create(tmp_path / name, save(5)) for name in "ab")
    by_python.replace(save(3))
    subprocess.run([sys.executable, "-m", "ridx", "append", tmp_path / "b", save(3), "--replace"], check=True)
    assert len(by_python) == 3 and ids_in(by_python) == ids_in(by_command)


def test_replacing_a_file_keeps_what_was_given_with_it(tmp_path, examples):
    oak = examples / "leaves" / "oak"
    index = ridx.create(tmp_path / "index", [oak / "1.png"], labels=["mine"], metadata=[{"site": "hill"}])
    index.replace(oak / ".." / "oak" / "1.png")
    shape = index[str(oak / "1.png")]
    assert (len(index), shape.label, shape.metadata["site"]) == (1, "mine", "hill")
    index.replace(oak / "1.png", reading=ridx.Reading(afresh=True))
    assert "site" not in index[str(oak / "1.png")].metadata


@pytest.mark.parametrize(
    "wrong",
    [{"ids": 5}, {"labels": 5}, {"metadata": "table.csv"}, {"reading": {}}, {"length": "64"}, {"signature": 3}],
)
def test_a_wrong_type_names_its_argument(tmp_path, wrong):
    with pytest.raises(TypeError, match=next(iter(wrong))):
        ridx.create(tmp_path / "index", F, **wrong)
    assert not (tmp_path / "index").exists()
