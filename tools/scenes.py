"""Made-up photographs whose right outlines are known: a specimen among sheets, dishes, rulers, cards and labels."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
WIDTH, HEIGHT = 1000, 750
KINDS = [
    "plain", "small", "off-centre", "sheet", "dish", "ruler", "card", "shadow", "dark on dark", "pale on white",
    "two-coloured", "rectangular", "textured ground", "cropped close",
]  # fmt: skip


@dataclass
class Scene:
    kind: str
    #: Blue, green and red, as OpenCV has them.
    picture: Array
    outline: Array


def turned(points: Array, angle: float, centre: Any) -> Array:
    z = (points @ [1, 1j]) * np.exp(1j * angle)
    return np.c_[z.real, z.imag] + centre


def rectangle(left: float, top: float, width: float, height: float) -> Array:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) + np.array([left, top])


def coverage(outline: Array) -> Array:
    fine = np.zeros((2 * HEIGHT, 2 * WIDTH), np.uint8)
    cv2.fillPoly(fine, [np.round((2 * outline - 0.5) * 16).astype(np.int32)], [255], shift=4)
    return cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)[..., None] / 255


class Painter:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.picture: Array = np.zeros((HEIGHT, WIDTH, 3), np.float32)

    def paint(self, outline: Array, colour: Any) -> None:
        self.picture += coverage(outline) * (np.asarray(colour, np.float32) - self.picture)

    def write(self, text: str, start: list[int], size: float, ink: int) -> None:
        letters = cv2.putText(np.zeros((HEIGHT, WIDTH), np.uint8), text, start, 0, size, [255], round(2.5 * size))
        self.picture += letters[..., None] / np.float32(255) * (ink - self.picture)

    def mottle(self, size: float) -> Array:
        """Smooth noise with a spread of about 1, in patches of about this many pixels."""
        coarse = self.random.normal(size=(int(HEIGHT / size) + 2, int(WIDTH / size) + 2)).astype(np.float32)
        return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]

    def colour_unlike(self, other: Array) -> Array:
        while True:
            colour: Array = self.random.uniform(20, 220) + self.random.normal(0, 40, 3)
            if np.linalg.norm(colour.clip(0, 255) - other) > 90:
                return colour.clip(0, 255)

    def blob(self, radius: float) -> Array:
        angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
        waves = [self.random.normal(0, 0.25 / k) * np.cos(k * angles + self.random.uniform(0, 7)) for k in range(2, 9)]
        radii = np.exp(np.sum(waves, axis=0))
        squash = self.random.uniform(0.3, 1)
        return np.c_[np.cos(angles), squash * np.sin(angles)] * (radius * radii / radii.max())[:, None]

    def ruler(self) -> None:
        body, ink = [(235, 20), (30, 230), (150, 10)][self.random.integers(3)]
        angle, origin = self.random.normal(0, 0.02), (self.random.uniform(-60, 150), 640)
        self.paint(turned(rectangle(0, 0, 800, 80), angle, origin), [body] * 3)
        for tick in range(5, 800, 10):
            ends = turned(np.array([[tick, 0], [tick, 30 if tick % 100 == 5 else 16]]), angle, origin).astype(int)
            cv2.line(self.picture, ends[0].tolist(), ends[1].tolist(), [ink] * 3, 2)
            if tick % 100 == 5:
                self.write(str(tick // 100), (ends[1] + [0, 30]).tolist(), 0.9, ink)

    def card_and_label(self) -> None:
        angle, origin = self.random.normal(0, 0.1), (50, 540)
        self.paint(turned(rectangle(0, 0, 250, 170), angle, origin), [self.random.choice([15, 240])] * 3)
        for patch in range(24):
            square = rectangle(8 + 40 * (patch % 6), 8 + 40 * (patch // 6), 34, 34)
            self.paint(turned(square, angle, origin), self.random.uniform(0, 255, 3))
        self.paint(rectangle(680, 600, 270, 100), [245] * 3)
        self.write(f"A{self.random.integers(10**5)}", [695, 670], 1.8, 15)

    def photographed(self) -> Array:
        """With uneven light, a soft lens and noise."""
        x, y = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
        slope = self.random.normal(0, 0.05, 2)
        light = 1 + slope[0] * x + slope[1] * y - self.random.uniform(0, 0.12) * (x * x + y * y)
        soft = cv2.GaussianBlur(self.picture * light[..., None], (0, 0), self.random.uniform(0.5, 1.5))
        noise = self.random.normal(0, self.random.uniform(1, 4), soft.shape)
        return np.asarray(soft + noise).clip(0, 255).astype(np.uint8)


def scene(kind: str, seed: int) -> Scene:
    painter = Painter(seed)
    random = painter.random
    middle = np.array([WIDTH, HEIGHT]) / 2
    ground = painter.colour_unlike(np.full(3, -99))
    if kind in ("sheet", "pale on white") or (kind == "shadow" and seed % 3):
        ground = random.uniform(205, 240) + random.normal(0, 4, 3)
    if kind == "dark on dark":
        ground = random.uniform(8, 30) + random.normal(0, 2, 3)
    colour = painter.colour_unlike(ground)
    if kind in ("dark on dark", "pale on white"):
        colour = ground + np.sign(128 - ground) * random.uniform(20, 35) + random.normal(0, 5, 3)

    painter.picture[:] = painter.colour_unlike(ground) if kind in ("sheet", "dish") else ground
    if kind == "sheet":
        corners = rectangle(-400, -290, 800, 580) * random.uniform(0.7, 1.2) + random.normal(0, 12, (4, 2))
        painter.paint(turned(corners, random.normal(0, 0.1), middle), ground)
    if kind == "dish":
        rim = np.c_[np.cos(np.radians(range(360))), np.sin(np.radians(range(360)))]
        painter.paint(middle + 350 * rim, ground * 0.7 + 60)
        painter.paint(middle + 335 * rim, ground)
    if kind == "textured ground":
        painter.picture += 9 * painter.mottle(random.uniform(3, 12)) + 5 * painter.mottle(60)
    if kind == "ruler" or (kind == "rectangular" and seed % 2):
        painter.ruler()
    if kind == "card":
        painter.card_and_label()

    radius = random.uniform(25, 50) if kind == "small" else random.uniform(90, 190)
    centre = middle + random.normal(0, 25, 2) - [0, 50 * (kind in ("ruler", "card", "rectangular"))]
    if kind == "off-centre":
        centre = middle + random.choice([-1, 1], 2) * (middle - radius - 10)
    shape = rectangle(-1, -0.6, 2, 1.2) * radius if kind == "rectangular" else painter.blob(radius)
    outline = turned(shape, random.uniform(0, 7), centre)
    if kind == "cropped close":
        outline = (outline - outline.min(axis=0)) / np.ptp(outline, axis=0) * [WIDTH + 8, HEIGHT + 8] - 4
    if kind == "shadow":
        shade = cv2.GaussianBlur(coverage(outline + random.uniform(8, 22, 2)), (0, 0), random.uniform(1, 8))
        painter.picture *= 1 - random.uniform(0.25, 0.55) * shade[..., None]
    skin = colour + np.linalg.norm(colour - ground) * (0.05 * painter.mottle(8) + 0.06 * painter.mottle(50))
    if kind == "two-coloured":
        skin = np.where(painter.mottle(70) > 0, skin, painter.colour_unlike(ground))
    painter.paint(outline, skin)
    return Scene(kind, painter.photographed(), outline)
