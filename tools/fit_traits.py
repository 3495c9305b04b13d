#!/usr/bin/env python3
"""Fits the standard weights of the `detailed` signature, and writes them as Rust.

The traits are the directions in which leaves and MPEG-7's shapes vary most, beside a scatter that should not count:
that within a class, that between a picture and a smaller copy, and that between an exact outline and a picture or a
coarse polygon of it.

`--half 0` fits to every other class, so that the rest can judge the method. Released weights must not change: new ones
are a new version of the signature.

Needs the public data, and the `ridx` Python package.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

import ridx
from harness import PUBLIC, vacant
from rescans import made_up, rescan, tessellated

Array = NDArray[np.float64]
TRAITS = 24
UNIT = 1e-6
OUT = Path(__file__).parent.parent / "src/shape/detailed/weights.rs"

# How much each scatter counts against a direction, and how much MPEG-7's variety counts for it beside the leaves'.
WITHIN_SPECIES, WITHIN_CLASS, BETWEEN_COPIES, VARIETY_OF_MPEG7 = 7.0, 6.0, 9.0, 0.3
BETWEEN_EXACT_AND_DRAWN, BETWEEN_TESSELLATIONS = 2.0, 15.0
# A direction is divided by this power of its variance. The traits' variances then add up to the total.
EVENING, TOTAL_VARIANCE = 0.08, 0.11


class Sample(NamedTuple):
    statistics: Array
    classes: NDArray[np.int64]
    # Of a copy, less those of its original.
    copy_differences: Array


def trust() -> Array:
    """How freely each statistic may be used, in the order in which src/shape/detailed takes them."""
    mean_spread_skew = [1.6, 1.0, 0.15]
    by_span = [0.2, 0.2, 2.7, 4.5, 1.0, 1.0, 1.0]
    by_kind = [7.0, 2.7] * 3 + [1.6, 1.6, 2.7, 2.7, 4.5, 4.5]
    bands, waves, proportions = [0.6] * 13, [0.15] * 24, [0.6] * 4
    return np.concatenate([mean_spread_skew * 24, np.outer(by_span, by_kind).ravel(), bands, waves, proportions])


def statistics_of(pictures: list[Path]) -> Array:
    ids = [str(number) for number in range(len(pictures))]
    index = ridx.create(vacant("statistics"), pictures, ids=ids)
    return np.array([index[id].statistics for id in ids], float)


def sample(name: str, half: int | None, step: int, scales: list[float]) -> Sample:
    pictures = sorted((PUBLIC / name).glob("*/*"))
    classes = np.unique([path.parent.name for path in pictures], return_inverse=True)[1]
    if half is not None:
        pictures = [path for path, number in zip(pictures, classes, strict=True) if number % 2 == half]
        classes = classes[classes % 2 == half]
    statistics = statistics_of(pictures)
    copies = [statistics_of(rescan(pictures[::step], scale, seed)) for seed, scale in enumerate(scales)]
    return Sample(statistics, classes, np.concatenate([copy - statistics[::step] for copy in copies]))


def second_moments(rows: Array) -> Array:
    return rows.T @ rows / len(rows)


def within(sample: Sample) -> Array:
    means = np.array([sample.statistics[sample.classes == number].mean(axis=0) for number in sample.classes])
    return second_moments(sample.statistics - means)


def fit(leaves: Sample, mpeg7: Sample, drawn_differences: Array, tessellated_differences: Array) -> Array:
    variances = np.concatenate([leaves.statistics, mpeg7.statistics[::3]]).var(axis=0)
    copies = second_moments(leaves.copy_differences) + second_moments(mpeg7.copy_differences) / 2
    unwanted = WITHIN_SPECIES * within(leaves) + WITHIN_CLASS * within(mpeg7) + BETWEEN_COPIES * copies
    unwanted += BETWEEN_EXACT_AND_DRAWN * second_moments(drawn_differences)
    unwanted += BETWEEN_TESSELLATIONS * second_moments(tessellated_differences)
    wanted = np.cov(leaves.statistics.T) + VARIETY_OF_MPEG7 * np.cov(mpeg7.statistics.T)
    ratios, directions = scipy.linalg.eigh(wanted / (1 + VARIETY_OF_MPEG7), unwanted + np.diag(variances / trust()))
    ratios, directions = ratios[::-1][:TRAITS], directions[:, ::-1][:, :TRAITS]
    return directions / ratios**EVENING * np.sqrt(TOTAL_VARIANCE / (ratios ** (1 - 2 * EVENING)).sum())


def as_rust(weights: Array) -> str:
    rows = "".join(f"    {np.round(row / UNIT).astype(int).tolist()},\n" for row in weights)
    return (
        "//! The standard weights: a row for each statistic, and a column for each trait.\n"
        "//! `tools/fit_traits.py` writes this file.\n\n"
        "use super::{STANDARD_TRAITS, STATISTICS};\n\n"
        f"pub(super) const UNIT: f32 = {UNIT};\n\n"
        f"#[rustfmt::skip]\npub(super) static ROWS: [[i32; STANDARD_TRAITS]; STATISTICS] = [\n{rows}];\n"
    )


def differences(originals: list[Path], copies: list[Path]) -> Array:
    return statistics_of(copies) - statistics_of(originals)


def samples(half: int | None) -> tuple[Sample, Sample, Array, Array]:
    leaves, mpeg7 = sample("leaves", half, 1, [0.3, 1 / 3, 0.5]), sample("mpeg7", half, 3, [0.5, 1.0])
    return leaves, mpeg7, differences(*made_up(600, 0)), differences(*tessellated(600, 0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", type=int, choices=[0, 1])
    OUT.write_text(as_rust(fit(*samples(parser.parse_args().half))))
