//! Statistics of an outline's margin: how much it bends at each scale, wherever it does so. No turn or flip changes them.
//!
//! Most are logarithms, since a smooth margin and a faintly wavy one differ as much as a wavy and a toothed one do. What is
//! added before each is taken is about what the steps of pixels give, and keeps a straight edge's finite.

use std::f64::consts::TAU;

use realfft::num_complex::Complex64 as Point;

use super::coarse;
use super::grid::{Grid, greater, mean};
use crate::shape::harmonics::Harmonics;
use crate::vector::each;

pub(super) const POINTS: usize = 512;

/// The steps either way from a point over which its bend is taken.
const SPANS: [isize; 7] = [1, 2, 4, 8, 16, 32, 64];

/// In radians, for each root of a step: a faint bend, a plain one and a sharp one.
const THRESHOLDS: [f32; 3] = [0.01, 0.05, 0.2];

/// Takes the bend smoothly through zero where the outline doubles back, and its sign is lost.
const HAIRPIN: f32 = 0.02;

/// Each band runs from one of these numbers of waves round the outline up to the next.
const BANDS: [usize; 14] = [2, 3, 4, 6, 9, 13, 18, 25, 34, 46, 62, 84, 112, 150];

/// Up to this number, waves are also taken one by one.
const SINGLE_WAVES: usize = 9;

#[inline(always)]
pub(super) fn summarise_bends(grid: &Grid<POINTS>, statistics: &mut Vec<f32>) {
    for span in SPANS {
        // About twice the sine of half the angle, which rises all the way to a half turn.
        let bends = grid.measure(span, |_, chords| {
            let turn = chords.turn();
            turn.im / (0.5 + 0.5 * turn.re + HAIRPIN).sqrt()
        });
        for threshold in THRESHOLDS {
            let squared = threshold * threshold * span as f32;
            let soft_signs: [f32; POINTS] = each(|t| bends[t] / (bends[t] * bends[t] + squared).sqrt());
            let outward_less_inward = mean(&soft_signs, |sign| sign);
            let share_bent = mean(&soft_signs, |sign| sign * sign);
            statistics.extend([outward_less_inward, share_bent]);
        }

        let mut later = bends;
        later.rotate_left(span as usize);
        let changes: [f32; POINTS] = each(|t| later[t] - bends[t]);
        statistics.extend([
            (mean(&bends, |bend| greater(0.0, -bend)) + 2e-3).ln(),
            (mean(&bends, |bend| greater(0.0, -bend).powi(2)) + 2e-4).ln(),
            (mean(&bends, |bend| greater(0.0, bend).powi(2)) + 1e-3).ln(),
            (mean(&bends, |bend| greater(0.0, bend).powi(4)) + 1e-4).ln(),
            (mean(&changes, f32::abs) + 3e-3).ln(),
            mean(&changes, |change| (change * change + 1e-5).sqrt().sqrt()).ln(),
        ]);
    }
}

/// A circle is harmonic 1 of `x + iy`, and `k` waves on it are harmonics `1 + k` and `1 - k`.
pub(super) fn summarise_spectrum(grid: &Grid<POINTS>, statistics: &mut Vec<f32>) {
    let here = grid.shifted(0);
    let Harmonics(x) = Harmonics::of(&mut each::<f64, POINTS>(|t| here(t).re.into()));
    let Harmonics(y) = Harmonics::of(&mut each::<f64, POINTS>(|t| here(t).im.into()));
    let ahead = |waves: usize| x[waves + 1] + Point::I * y[waves + 1];
    let behind = |waves: usize| x[waves - 1].conj() + Point::I * y[waves - 1].conj();

    let per_squared_speed = (TAU / (POINTS as f64 * f64::from(grid.step()))).powi(2);
    for band in BANDS.windows(2) {
        let power =
            |waves: usize| (ahead(waves).norm_sqr() + behind(waves).norm_sqr()) * (waves * waves) as f64;
        let share_of_speed = (band[0]..band[1]).map(power).sum::<f64>() * per_squared_speed;
        statistics.push((share_of_speed + 2e-5).ln() as f32);
    }

    let softened = |harmonic: Point| harmonic / (harmonic.norm_sqr() + 4e-4).sqrt().sqrt();
    let circle = softened(ahead(0));
    for waves in 2..=SINGLE_WAVES {
        // The start and the turn cancel in this product, and mirroring conjugates it.
        let in_step = softened(ahead(waves)) * softened(behind(waves)) * circle.conj().powu(2);
        let strength = |harmonic: Point| (harmonic.norm_sqr() + 1e-4).sqrt().sqrt();
        statistics
            .extend([strength(ahead(waves)), strength(behind(waves)), in_step.re].map(|value| value as f32));
    }
}

pub(super) fn summarise_proportions(
    fine: &Grid<POINTS>,
    coarse: &Grid<{ coarse::POINTS }>,
    statistics: &mut Vec<f32>,
) {
    let here = coarse.shifted(0);
    let wedges = coarse.measure(1, |t, chords| (here(t).conj() * chords.onward).im / 2.0);
    let area = wedges.iter().sum::<f32>().max(0.0);
    let perimeter = coarse.step() * coarse::POINTS as f32;
    let margin = fine.step() * POINTS as f32;
    let moment: realfft::num_complex::Complex32 = (0..coarse::POINTS).map(|t| here(t) * here(t)).sum();
    let elongation = moment.norm() / coarse::POINTS as f32;
    statistics.extend([
        (area + 0.05).ln(),
        perimeter.ln(),
        ((margin / perimeter).ln().max(0.0) + 0.005).sqrt(),
        ((1.01 - elongation) / (1.0 + elongation)).ln(),
    ]);
}
