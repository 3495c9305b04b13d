#!/usr/bin/env python3
"""Draw the sample leaves in examples/: six kinds, a leaf scanned twice, a key among the leaves, and a mystery."""

import random
from collections.abc import Callable
from math import cos, exp, pi, radians, sin
from pathlib import Path

from PIL import Image, ImageDraw

EXAMPLES = Path(__file__).parent.parent / "examples"
SIDE = 240
Ring = list[complex]
Vary = Callable[[float], float]


def blade(half_width: Callable[[float], float], stalk: float) -> Ring:
    """A leaf along the y axis, from its half width at each height from 0 to 1."""
    right = [complex(max(half_width(t / 300), 0.012 * (t < 150)), t / 300) for t in range(301)]
    right.insert(0, complex(0.012, -stalk))
    return right + [-point.conjugate() for point in reversed(right)]


def palm(radius: Callable[[float], float], stalk: float) -> Ring:
    """A leaf round the top of its stalk, from its radius at each angle from the tip."""
    angles = [pi * t / 300 for t in range(-296, 297)]
    rim = [radius(abs(angle)) * complex(sin(angle), cos(angle)) for angle in angles]
    rim = [point for point in rim if point.imag > 0 or abs(point.real) > 0.018]
    return [*rim, complex(0.018, -stalk), complex(-0.018, -stalk)]


def oak(vary: Vary) -> Ring:
    width, depth = vary(0.33), vary(0.55)
    return blade(lambda t: width * sin(pi * t**1.35) ** 0.6 * (1 - depth + depth * abs(sin(4.5 * pi * t))), vary(0.1))


def willow(vary: Vary) -> Ring:
    width, skew = vary(0.1), vary(0.8)
    return blade(lambda t: width * sin(pi * t**skew), vary(0.08))


def birch(vary: Vary) -> Ring:
    width, skew = vary(0.36), vary(0.55)
    return blade(lambda t: width * sin(pi * t**skew) ** 1.3 * (1 + 0.09 * (16 * t % 1)), vary(0.3))


def holly(vary: Vary) -> Ring:
    width, depth = vary(0.36), vary(0.33)
    return blade(lambda t: width * sin(pi * t) ** 0.8 * (1 - depth * abs(sin(5 * pi * t))), vary(0.1))


def maple(vary: Vary) -> Ring:
    lobes = [(0.0, vary(0.62)), (vary(0.9), vary(0.55)), (vary(1.85), vary(0.34))]
    return palm(lambda a: 0.3 - 0.07 * a + sum(size * exp(-abs(a - at) / 0.24) for at, size in lobes), vary(0.55))


def ginkgo(vary: Vary) -> Ring:
    spread, notch = vary(1.1), vary(0.3)
    return palm(lambda a: 0.1 + 0.75 * (1 - notch * exp(-a / 0.07)) / (1 + exp((a - spread) / 0.06)), vary(0.6))


def key() -> Ring:
    bow = [0.2 * complex(sin(t / 10), 1 - cos(t / 10)) for t in range(3, 61)]
    shaft = [(-0.05, -0.8), (0.05, -0.8), (0.2, -0.78), (0.2, -0.68), (0.05, -0.66), (0.2, -0.56), (0.05, -0.5)]
    return bow + [complex(x, y) for x, y in shaft]


def grow(kind: Callable[[Vary], Ring], seed: str) -> Ring:
    rng = random.Random(seed)
    bend, phase = rng.uniform(-0.15, 0.15), rng.uniform(0, 2 * pi)
    leaf = kind(lambda usual: usual * rng.uniform(0.85, 1.15))
    return [point + bend * point.imag**2 + 0.03 * sin(6 * point.imag + phase) for point in leaf]


def draw(ring: Ring, degrees: float, size: float, path: Path) -> None:
    centre = sum(ring) / len(ring)
    turned = [(point - centre) * complex(cos(radians(degrees)), sin(radians(degrees))) for point in ring]
    scale = size / max(map(abs, turned))
    large = Image.new("L", (4 * SIDE, 4 * SIDE), 255)
    points = [(2 * SIDE * (1 + scale * point.real), 2 * SIDE * (1 - scale * point.imag)) for point in turned]
    ImageDraw.Draw(large).polygon(points, fill=0)
    path.parent.mkdir(parents=True, exist_ok=True)
    large.reduce(4).save(path, optimize=True)


def main() -> None:
    rng = random.Random(1)
    for kind in (birch, ginkgo, holly, maple, oak, willow):
        for number in range(1, 6):
            name = f"{kind.__name__}/{number}"
            draw(grow(kind, name), rng.uniform(0, 360), rng.uniform(0.75, 0.95), EXAMPLES / f"leaves/{name}.png")
    draw(grow(maple, "maple/2"), 100, 0.8, EXAMPLES / "leaves/maple/6.png")
    draw(key(), 30, 0.9, EXAMPLES / "leaves/willow/6.png")
    draw(grow(oak, "mystery"), 37, 0.9, EXAMPLES / "mystery.png")


if __name__ == "__main__":
    main()
