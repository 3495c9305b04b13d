"""Copies of silhouettes as another scanner might have made them: turned, and at another resolution."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from harness import vacant

Points = NDArray[np.complex128]
FILTERS = [Image.Resampling.LANCZOS, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC]

# A picture is drawn this many times as large, and then reduced.
FINER = 4

# The corners of a curve that shows none.
SMOOTH = 600


def rescan(pictures: list[Path], scale: float, seed: int) -> list[Path]:
    random = np.random.default_rng(seed)
    folder = vacant(f"rescans-{pictures[0].parent.parent.name}-{seed}")
    folder.mkdir()
    copies = []
    for number, path in enumerate(pictures):
        pixels = np.array(Image.open(path).convert("L"))
        ground = 255 * (np.median(pixels[[0, 0, -1, -1], [0, -1, 0, -1]]) > 127)
        padded = Image.fromarray(np.pad(pixels, 6, constant_values=ground))
        turned = padded.rotate(random.uniform(0, 360), Image.Resampling.BICUBIC, expand=True, fillcolor=int(ground))
        copy = turned.resize((int(turned.width * scale), int(turned.height * scale)), FILTERS[number % len(FILTERS)])
        copies.append(folder / f"{number:04}.png")
        saved_as_a_scanner_might(copy, copies[-1], random)
    return copies


def made_up(count: int, seed: int, smallest: float = 60, largest: float = 500) -> tuple[list[Path], list[Path]]:
    """Exact outlines of ellipses, blobs and polygons, and a picture of each. Real silhouettes are never so clean."""
    random = np.random.default_rng(seed)
    folder = vacant(f"made-up-{seed}")
    folder.mkdir()
    outlines = [folder / f"{number:04}.csv" for number in range(count)]
    pictures = [path.with_suffix(".png") for path in outlines]
    for number in range(count):
        corners = SMOOTH if number % 3 else int(random.integers(3, 9))
        points = curve(random, is_wavy=bool(number % 2))(corners)
        save_points(points, outlines[number])

        width = int(np.exp(random.uniform(np.log(smallest), np.log(largest))))
        drawn = (0.45 * points / abs(points).max() * np.exp(7j * random.random()) + 0.5 + 0.5j) * FINER * width
        fine = Image.new("L", (FINER * width, FINER * width))
        ImageDraw.Draw(fine).polygon([(point.real, point.imag) for point in drawn], fill=255)
        saved_as_a_scanner_might(fine.reduce(FINER), pictures[number], random)
    return outlines, pictures


def tessellated(count: int, seed: int, fewest: int = 32, most: int = 200) -> tuple[list[Path], list[Path]]:
    """Smooth curves, and each again with as few corners as a drawing program gives an arc."""
    random = np.random.default_rng(seed)
    folder = vacant(f"tessellated-{seed}")
    folder.mkdir()
    smooth = [folder / f"{number:04}.csv" for number in range(count)]
    coarse = [folder / f"{number:04}-coarse.csv" for number in range(count)]
    for number in range(count):
        with_corners = curve(random, is_wavy=number % 3 == 0)
        save_points(with_corners(SMOOTH), smooth[number])
        save_points(with_corners(round(np.exp(random.uniform(np.log(fewest), np.log(most))))), coarse[number])
    return smooth, coarse


def curve(random: np.random.Generator, is_wavy: bool) -> Callable[[int], Points]:
    """A circle, an ellipse or a blob, which can be had with any number of corners."""
    waves = [(k, random.normal(0, 0.2 / k), random.uniform(0, 7)) for k in range(2, 6)]
    height = min(1, random.uniform(0.3, 1.3))

    def with_corners(corners: int) -> Points:
        angles = 2 * np.pi * np.arange(corners) / corners
        radii = np.exp(sum(size * np.cos(k * angles + phase) for k, size, phase in waves) * is_wavy)
        return radii * (np.cos(angles) + 1j * height * np.sin(angles))

    return with_corners


def save_points(points: Points, path: Path) -> None:
    np.savetxt(path, np.c_[points.real, points.imag], delimiter=",", header="x,y", comments="")


def saved_as_a_scanner_might(picture: Image.Image, path: Path, random: np.random.Generator) -> None:
    """Half keep their grey edges, and half are cut to black and white."""
    if random.random() < 0.5:
        picture = picture.point(lambda value: 255 * (value > 127))
    picture.save(path, compress_level=1)
