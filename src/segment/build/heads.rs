//! Chooses a segment's two heads, by the variance of each coefficient over a sample of its shapes.

use super::axes;
use super::staging::Staged;
use crate::codec::{Baseline, Coefficient, Head, Heads};
use crate::distance::{Fourier, Metric, Spectrum};
use crate::shape::Dims;

/// The most shapes that are looked at.
const SAMPLE: usize = 512;

/// Fewer shapes than this are searched quickly enough without axes.
const FEWEST_FOR_AXES: usize = 128;

/// The pairs by which each head grows: as many as fill a quad of its sketch.
const BRIEF_STEP: usize = 8;
const FULL_STEP: usize = 4;

/// A brief head grows until it holds this share of the variance.
const BRIEF_SHARE: f64 = 0.9;

/// If even the widest brief head holds less than this, as in noise, it would only cost more than the narrowest.
const LEAST_USEFUL_SHARE: f64 = 0.5;

/// A full head grows until it holds this share, or its sketch is an eighth of its series' size.
const FULL_SHARE: f64 = 0.9995;

pub(super) fn choose(fourier: &Fourier, shapes: &Staged, metric: Metric) -> Heads {
    let mut transformer = fourier.transformer();
    let arrivals = (0..shapes.len()).step_by(shapes.len().div_ceil(SAMPLE));
    let sample: Vec<Spectrum> =
        arrivals.map(|arrival| transformer.spectrum(shapes.series(arrival))).collect();
    // Below L2, a bound relies on each coefficient's lying in one channel.
    let dims = shapes.dims;
    let wants_axes = dims.channels + dims.traits > 1 && shapes.len() >= FEWEST_FOR_AXES && metric.p() >= 2.0;
    for_sample(dims, &sample, wants_axes)
}

/// The sample must not be empty.
pub(super) fn for_sample(dims: Dims, sample: &[Spectrum], wants_axes: bool) -> Heads {
    let baseline = median_levels(dims, sample);
    let axes = if wants_axes { axes::principal(dims, &baseline, sample) } else { None };
    let mixed: Option<Vec<Spectrum>> =
        axes.as_ref().map(|axes| sample.iter().map(|spectrum| axes.mix(spectrum, &baseline)).collect());
    let shares = variance_shares(dims, &baseline, mixed.as_deref().unwrap_or(sample));
    let mut ranked: Vec<usize> = (0..shares.len()).collect();
    ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    // One pair of a head's width is its tail.
    let bins_of = |width: usize| ranked.iter().copied().take(width - 1);
    let share_of = |width: usize| bins_of(width).map(|bin| shares[bin]).sum::<f64>();

    let widest = Heads::MAX_BRIEF_WIDTH;
    let brief = match (BRIEF_STEP..=widest).step_by(BRIEF_STEP).find(|&width| share_of(width) >= BRIEF_SHARE)
    {
        Some(width) => width,
        None if share_of(widest) >= LEAST_USEFUL_SHARE => widest,
        None => BRIEF_STEP,
    };
    let eighth_of_series = dims.values() / 8 / FULL_STEP * FULL_STEP;
    let widest = eighth_of_series.clamp(brief + BRIEF_STEP, Heads::MAX_FULL_WIDTH);
    let full =
        (brief..widest).step_by(FULL_STEP).find(|&width| share_of(width) >= FULL_SHARE).unwrap_or(widest);

    let head = |width: usize| {
        let mut coefficients: Vec<Coefficient> =
            bins_of(width).map(|bin| coefficient_at(dims, bin)).collect();
        coefficients.sort_by_key(|coefficient| coefficient.rank());
        Head::new(dims, baseline.clone(), &coefficients).expect("the coefficients are distinct and sorted")
    };
    Heads { brief: head(brief), full: head(full), axes }
}

fn coefficient_at(dims: Dims, bin: usize) -> Coefficient {
    match bin.checked_sub(dims.channels * dims.harmonics()) {
        None => Coefficient {
            channel: (bin / dims.harmonics()) as u16,
            harmonic: (bin % dims.harmonics()) as u16,
        },
        Some(number) => Coefficient { channel: (dims.channels + number) as u16, harmonic: 0 },
    }
}

fn median_levels(dims: Dims, sample: &[Spectrum]) -> Baseline {
    let median = |bin: usize| {
        let mut levels: Vec<f64> = sample.iter().map(|spectrum| spectrum.bins[bin].re).collect();
        let (_, median, _) = levels.select_nth_unstable_by(sample.len() / 2, f64::total_cmp);
        *median
    };
    dims.level_bins().map(median).collect()
}

/// Each bin's share of the variance. Every shape has one vote, however large its values.
fn variance_shares(dims: Dims, baseline: &[f64], sample: &[Spectrum]) -> Vec<f64> {
    let mut shares = vec![0.0; sample[0].bins.len()];
    for spectrum in sample {
        let mut energies: Vec<f64> = spectrum.bins.iter().map(|bin| bin.norm_sqr()).collect();
        for (bin, base) in dims.level_bins().zip(baseline) {
            energies[bin] = (spectrum.bins[bin].re - base).powi(2);
        }
        let total = energies.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (share, energy) in shares.iter_mut().zip(energies) {
            *share += energy / total;
        }
    }
    let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    shares.iter().map(|share| share / total).collect()
}
