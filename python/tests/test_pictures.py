"""The options for pictures, stacks, trimming and inspection."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import ridx

Y, X = np.mgrid[:200, :300]


def disc(x, y, radius):
    return np.hypot(X + 0.5 - x, Y + 0.5 - y) < radius


@pytest.fixture
def photograph(tmp_path):
    """Two seeds that touch, and one that does not."""
    seeds = disc(60, 100, 30) | disc(117, 100, 30) | disc(230, 90, 32)
    colours = np.where(seeds[..., None], [150, 100, 40], [200, 210, 230]) * (0.7 + X[..., None] / 1000)
    Image.fromarray(colours.astype(np.uint8)).save(tmp_path / "seeds.jpg", quality=95)
    return tmp_path / "seeds.jpg"


def places(index):
    return [round(index[id].metadata["x"]) for id in sorted(index.distances().ids)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"pick": (230, 90)}, [230]),
        ({"crop": (170, 0, 130, 200), "scale": 0.1}, [23]),
        ({"objects": "all", "split": True}, [230, 60, 117]),
    ],
)
def test_reading_takes_the_options_for_pictures(tmp_path, photograph, options, expected):
    assert places(ridx.create(tmp_path / "index", photograph, reading=ridx.Reading(**options))) == expected


def test_a_frame_of_metadata_gives_a_file_its_pick(tmp_path, photograph):
    metadata = pd.DataFrame({"file": ["seeds.jpg"], "pick": [(230, 90)]})
    assert places(ridx.create(tmp_path / "index", photograph, metadata=metadata)) == [230]


def test_inspect_tells_of_a_doubt_and_draws_it(tmp_path, photograph):
    inspection = ridx.inspect(photograph, reading=ridx.Reading(objects="all"))
    assert [line.doubt for line in inspection.lines] == [None, "it looks like several objects that touch"]
    assert list(inspection.to_pandas()["read_as"]) == ["photograph"] * 2
    inspection.to_html(tmp_path / "page.html")
    assert "data:image/jpeg" in (tmp_path / "page.html").read_text()


def test_each_plane_of_a_stack_has_its_frame_and_values(tmp_path):
    stack = np.stack([4 * disc(60, 60, 20) + 9 * disc(200, 100, 30), 9 * disc(190, 100, 30)]).astype(np.uint16)
    index = ridx.create(tmp_path / "index", stack)
    fields = [index[id].metadata for id in sorted(index.distances().ids)]
    assert [(shape["frame"], shape["value"]) for shape in fields] == [(0, 4), (0, 9), (1, 9)]
    assert fields[0]["area"] == disc(60, 60, 20).sum()


def test_trim_takes_a_stalk_off_a_query(tmp_path):
    leaf = disc(100, 100, 60) | disc(140, 100, 40)
    index = ridx.create(tmp_path / "index", leaf, trim=5)
    assert index.info()["trim"] == 5
    assert index.query(leaf | ((abs(Y - 100) < 2) & (X > 100) & (X < 290))).distances[0] < 0.05
