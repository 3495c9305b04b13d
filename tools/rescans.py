"""Copies of silhouettes as another scanner might have made them: turned, and at another resolution."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from harness import vacant

FILTERS = [Image.Resampling.LANCZOS, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC]

# A picture is drawn this many times as large, and then reduced.
FINER = 4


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
        corners = 600 if number % 3 else random.integers(3, 9)
        angles = 2 * np.pi * np.arange(corners) / corners
        waves = [random.normal(0, 0.2 / k) * np.cos(k * angles + random.uniform(0, 7)) for k in range(2, 6)]
        radii = np.exp(np.sum(waves, axis=0) * (number % 2))
        points = radii * (np.cos(angles) + 1j * min(1, random.uniform(0.3, 1.3)) * np.sin(angles))
        np.savetxt(outlines[number], np.c_[points.real, points.imag], delimiter=",", header="x,y", comments="")

        width = int(np.exp(random.uniform(np.log(smallest), np.log(largest))))
        drawn = (0.45 * points / abs(points).max() * np.exp(7j * random.random()) + 0.5 + 0.5j) * FINER * width
        fine = Image.new("L", (FINER * width, FINER * width))
        ImageDraw.Draw(fine).polygon([(point.real, point.imag) for point in drawn], fill=255)
        saved_as_a_scanner_might(fine.reduce(FINER), pictures[number], random)
    return outlines, pictures


def saved_as_a_scanner_might(picture: Image.Image, path: Path, random: np.random.Generator) -> None:
    """Half keep their grey edges, and half are cut to black and white."""
    if random.random() < 0.5:
        picture = picture.point(lambda value: 255 * (value > 127))
    picture.save(path, compress_level=1)
