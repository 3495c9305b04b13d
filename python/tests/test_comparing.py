import dask
import dask.array as da
import numpy as np
import pytest

import ridx
import ridx.dask


def outline(seed, size=1.0, degrees=0.0):
    """A smooth outline whose area is the square of `size`."""
    rng = np.random.default_rng(seed)
    around = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    radius = 3 + sum(rng.random() / k * np.cos(k * around + 6 * rng.random()) for k in range(1, 7))
    points = radius * np.exp(1j * (around + np.radians(degrees)))
    points *= size / np.sqrt((points.conj() * np.roll(points, -1)).imag.sum() / 2)
    return np.column_stack([points.real, points.imag])


@pytest.fixture
def outlines():
    return np.array([outline(seed, size=1 + seed % 4) for seed in range(40)])


def test_each_query_is_limited_by_its_own_size(tmp_path, outlines):
    index = ridx.create(tmp_path / "index", outlines, ids=[str(row) for row in range(40)])
    found = index.query(outlines[:4], 10, size_within=10).ids.astype(int)
    assert [sorted(row) for row in found.tolist()] == [list(range(size, 40, 4)) for size in range(4)]
    assert sorted(index.query_id("1", 40, size_within=10).ids.astype(int)) == list(range(5, 40, 4))


def test_a_series_has_no_size(tmp_path, series):
    with pytest.raises(ValueError, match="series, which has no size"):
        ridx.create(tmp_path / "index", series).query(series[0], size_within=10)


def test_shards_give_true_angles_and_honour_limits(tmp_path, outlines):
    copies = np.array([outline(seed, size=1 + seed % 4, degrees=4) for seed in range(40)])
    options = {"max_rotation": 5, "size_within": 10}
    with dask.config.set(scheduler="synchronous"):
        whole = ridx.dask.build(tmp_path / "shards", da.from_array(outlines, chunks=(15, 100, 2)), name="s")
        result = ridx.dask.query(tmp_path / "shards", copies, 3, **options)
    assert result.ids[:, 0].tolist() == [f"s#{row}" for row in range(40)]
    assert result.distances[:, 0].max() < 1e-4
    np.testing.assert_allclose(result.angles[:, 0], 4, atol=0.02)
    np.testing.assert_array_equal(result.angles, whole.query(copies, 3, **options).angles)
