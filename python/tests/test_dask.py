import os
import shutil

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
        original = getattr(owner, name) if owner else getattr(ridx, name)

        def fatal(*arguments, **options):
            result = original(*arguments, **options)
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return result
            os.kill(os.getpid(), 9)

        setattr(owner or ridx, name, fatal)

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
    kill_one_worker_after(client, tmp_path / "died building", None, "create")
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
