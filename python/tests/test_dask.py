import os
import pathlib
import shutil

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import ridx
import ridx.dask


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50)
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def whole(tmp_path, series):
    return ridx.create(tmp_path / "whole", series, ids=[f"s#{row}" for row in range(800)], labels=np.arange(800) % 7)


def build(folder, series):
    return ridx.dask.build(folder, da.from_array(series, chunks=(100, 32)), name="s", labels=np.arange(800) % 7)


def kill_one_worker_after(client, marker, owner, name):
    """The first worker to finish a call of this function dies before it can report."""

    def install():
        original = getattr(owner, name)

        def fatal(*arguments, **options):
            result = original(*arguments, **options)
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return result
            os.kill(os.getpid(), 9)

        setattr(owner, name, fatal)

    client.wait_for_workers(2)
    client.run(install)


def assert_same(found, expected):
    assert found.to_pandas().equals(expected.to_pandas()) and found.ids.shape == expected.ids.shape


def test_eight_shards_give_the_hits_of_one_index(client, tmp_path, series, whole):
    folder = tmp_path / "shards"
    assert build(folder, series).verify()["shapes"] == 800 and len(os.listdir(folder)) == 8
    for options in ({}, {"k": 1}, {"k": 4, "mirror": True, "where": "label=3"}, {"radius": 4.0}, {"k": 3, "dtw": 5}):
        assert_same(ridx.dask.query(folder, series[:30], **options), whole.query(series[:30], **options))
        assert_same(ridx.open(folder).query(series[:30], **options), whole.query(series[:30], **options))
    assert_same(ridx.dask.query(folder, series[0]), whole.query(series[0]))

    alone = sum(ridx.open(shard).query(series[:30]).stats["series_read"].sum() for shard in folder.iterdir())
    assert ridx.dask.query(folder, series[:30]).stats["series_read"].sum() < alone / 2


def test_shards_are_added_once_and_never_mixed_up(client, tmp_path, series, examples):
    folder, more = tmp_path / "shards", da.from_array(series[:50] * 2, chunks=25)
    build(folder, series)
    assert [len(ridx.dask.add(folder, more, name="t")) for _ in range(2)] == [850, 850]
    with pytest.raises(FileExistsError):
        ridx.dask.add(folder, more + 1, name="t")
    with pytest.raises(FileExistsError):
        ridx.dask.build(folder, more, name="u")
    with pytest.raises(ValueError, match="settings"):
        ridx.dask.add(folder, more, metric="l1")

    leaves = ridx.dask.build(tmp_path / "leaves", sorted(examples.glob("leaves/*/*.png")), shards=4)
    assert len(leaves) == 32 and "oak" in ridx.dask.query(leaves.path, examples / "mystery.png").ids[0]


def test_a_worker_may_die_during_the_build_or_the_query(client, tmp_path, series, whole):
    kill_one_worker_after(client, tmp_path / "died building", ridx._native.Shards, "add")
    assert build(tmp_path / "shards", series).verify()["shapes"] == 800
    kill_one_worker_after(client, tmp_path / "died searching", ridx.Index, "query")
    assert_same(ridx.dask.query(tmp_path / "shards", series[:30]), whole.query(series[:30]))
    assert len(list(tmp_path.glob("died *"))) == 2


def test_a_shard_that_does_not_fit_never_appears(client, tmp_path, series, whole):
    folder = tmp_path / "shards"
    build(folder, series)
    for misfit in (series[:5, :50], series[:10].reshape(5, 2, 64)):
        with pytest.raises(ValueError, match="settings"):
            ridx.dask.add(folder, da.from_array(misfit))
    assert len(os.listdir(folder)) == 8
    assert len(ridx.dask.add(folder, da.from_array(series[:5, :50]), length=64, metric=2)) == 805
    with pytest.raises(ValueError, match="not a folder of shards"):
        ridx.dask.add(whole.path, da.from_array(series[:5]))


def test_files_are_neither_lost_nor_repeated(client, tmp_path, examples):
    folder, oaks = tmp_path / "shards", shutil.copytree(examples / "leaves" / "oak", tmp_path / "leaves" / "oak")
    count = len(ridx.dask.build(folder, oaks.parent))
    (oaks / "new.csv").write_text("site,x,y\nA,0,0\nA,4,0\nA,0,3\n")
    with pytest.raises(ValueError, match="already holds"):
        ridx.dask.add(folder, [oaks.parent])
    assert ridx.dask.add(folder, [oaks / "new.csv"]).verify()["shapes"] == count + 1

    for where, hits in (("site=A", 1), ("site!=A", count)):
        assert ridx.dask.query(folder, examples / "mystery.png", where=where).counts.tolist() == [hits]


def test_a_shard_is_named_by_its_values_and_not_by_how_they_are_made(client, tmp_path, series):
    folder, file = tmp_path / "shards", tmp_path / "today.npy"

    def loaded(pure):
        return da.from_delayed(dask.delayed(np.load, pure=pure)(str(file)), (20, 64), np.float32).rechunk((10, 64))

    np.save(file, series[:20])
    assert len(ridx.dask.build(folder, loaded(pure=True))) == 20
    assert len(ridx.dask.add(folder, loaded(pure=False))) == 20
    np.save(file, series[20:40])
    assert len(ridx.dask.add(folder, loaded(pure=True))) == 40
    for other_way in ({"labels": ["a"] * 20}, {"centres": 2}):
        with pytest.raises(FileExistsError):
            ridx.dask.add(folder, loaded(pure=True), **other_way)
    with pytest.raises(FileExistsError):
        ridx.dask.add(folder, loaded(pure=True).rechunk((7, 64)))


def test_a_call_that_is_repeated_with_other_settings_is_refused(client, tmp_path, series):
    array = da.from_array(series[:20], chunks=10)
    ridx.dask.build(tmp_path, array, metric="l1")
    for store in (ridx.dask.build, ridx.dask.add):
        for changed in ({"metric": "l2"}, {"signature": "raw"}, {"length": 32}):
            with pytest.raises(ValueError, match="settings"):
                store(tmp_path, array, **changed)
    assert ridx.dask.add(tmp_path, array * 2).info()["metric"] == "l1"


def test_relative_paths_mean_what_they_do_on_the_client(client, tmp_path, examples, monkeypatch):
    shutil.copytree(examples / "leaves" / "oak", tmp_path / "oak")
    (tmp_path / "table.csv").write_text("file,tree\noak/1.png,north\n")
    monkeypatch.chdir(tmp_path)
    assert tmp_path not in map(pathlib.Path, client.run(os.getcwd).values())
    reading = ridx.Reading(table="table.csv")
    ridx.dask.build("shards", ["oak"], reading=reading)
    alone = ridx.create("alone", "oak", reading=reading)
    found = ridx.dask.query("shards", "oak/1.png")
    assert_same(found, alone.query("oak/1.png"))
    assert found.metadata[0]["tree"] == "north"

    os.utime("oak/1.png", (0, 0))
    assert len(ridx.dask.build("shards", ["oak"], reading=reading)) == len(alone)


def test_raw_shards_far_from_zero_share_their_offset(client, tmp_path, series):
    levels = 1e9 + 900 * np.arange(40)[:, None] + 50 * series[:40].astype(float)
    ridx.dask.build(tmp_path, da.from_array(levels, chunks=10), name="s", signature="raw")
    assert ridx.dask.query(tmp_path, levels[35], k=1).ids.tolist() == ["s#35"]
