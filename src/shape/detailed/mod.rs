//! The `detailed` signature: six channels along an outline, and traits for what has no steady place on it.
//!
//! The teeth of two leaves of one species are alike, but do not line up, so no channel can compare them. *Statistics* can:
//! they say how much of each kind of bend there is, wherever it lies. The *traits* are their projection on the few directions
//! in which kinds of shape differ and copies do not. docs/signatures.md has the method.

mod coarse;
mod discriminant;
mod fine;
mod grid;
mod holes;
mod projection;
mod weights;

use realfft::num_complex::Complex64 as Point;

use super::harmonics::Harmonics;
use super::path::{Path, blur_gain, blurred, upright_start};
use crate::vector::{each, vectorised};
use coarse::Measures;
pub(crate) use discriminant::Example;
use grid::Grid;
use holes::Holes;
pub(crate) use projection::Projection;

/// The points of the contour that is measured.
pub(super) const CONTOUR_POINTS: usize = 1024;

pub(super) const CHANNELS: usize = 6;
pub(crate) const STATISTICS: usize = 197;

/// More standard traits would add only noise. But learned ones must tell all of an index's labels apart.
const STANDARD_TRAITS: usize = 24;
pub(crate) const LEARNED_TRAITS: usize = 48;

/// What an index that counts holes has besides.
pub(super) const HOLE_CHANNELS: usize = holes::WIDTHS.len();
pub(super) const HOLE_TRAITS: usize = holes::TRAITS;

/// The shares of the perimeter over which the outline is smoothed. The first leaves teeth, and the second only lobes.
const FINE_SMOOTHING: f64 = 0.0008;
const COARSE_SMOOTHING: f64 = 0.004;

/// No channel has a harmonic from this one up. All have faded by then.
const HARMONICS: usize = 48;

pub(super) struct Detailed {
    /// The channels, the projection's traits, and then those of the holes.
    pub values: Vec<f64>,
    pub statistics: Vec<f32>,
}

/// A measure along the outline, and the harmonic about which it fades.
struct Channel {
    along: [f32; coarse::POINTS],
    bandwidth: f64,
}

/// Of a contour's points, and of its `holes` if they count. `None` if smoothing leaves nothing of it.
pub(super) fn signature(
    points: &[Point],
    holes: Option<&[Vec<Point>]>,
    length: usize,
    projection: &Projection,
) -> Option<Detailed> {
    let fine_points: [Point; fine::POINTS] = smoothed(points, FINE_SMOOTHING);
    let coarse_points: [Point; coarse::POINTS] = smoothed(&fine_points, COARSE_SMOOTHING);
    let fine_grid = vectorised!(_simd => Grid::normalised(&fine_points))?;
    let coarse_grid = vectorised!(_simd => Grid::normalised(&coarse_points))?;

    let mut statistics = Vec::with_capacity(STATISTICS);
    let channels = vectorised!(_simd => {
        let measures = Measures::of(&coarse_grid);
        measures.summarise(&mut statistics);
        fine::summarise_bends(&fine_grid, &mut statistics);
        measures.channels()
    });
    fine::summarise_spectrum(&fine_grid, &mut statistics);
    fine::summarise_proportions(&fine_grid, &coarse_grid, &mut statistics);
    debug_assert_eq!(statistics.len(), STATISTICS);

    let mut spectra = Vec::new();
    for channel in &channels {
        let mut spectrum = channel.faded(length);
        // Its mean is among the statistics.
        spectrum.0[0] = Point::ZERO;
        spectra.push(spectrum);
    }
    let mut traits = projection.traits(&statistics);
    if let Some(holes) = holes.filter(|holes| !holes.is_empty()) {
        let holes = Holes::of(holes, &coarse_points);
        spectra.extend(holes.channels(&coarse_points).iter().map(|channel| channel.faded(length)));
        traits.extend(holes.traits());
    }

    let start = upright_start(&coarse_points, steadiest(&spectra).steady_start(length), length);
    let hole_channels = if holes.is_some() { HOLE_CHANNELS } else { 0 };
    let hole_traits = if holes.is_some() { HOLE_TRAITS } else { 0 };
    let points = (CHANNELS + hole_channels) * length;
    let mut values = Vec::with_capacity(points + traits.len() + hole_traits);
    for spectrum in &spectra {
        values.extend(spectrum.sample(start, length));
    }
    // Where holes count and there are none, their channels and traits are zeros.
    values.resize(points, 0.0);
    values.extend(traits);
    values.resize(points + projection.columns() + hole_traits, 0.0);
    Some(Detailed { values, statistics })
}

/// Evenly spaced points on the smoothed outline, so that what was smoothed away adds no length.
fn smoothed<const N: usize>(points: &[Point], share: f64) -> [Point; N] {
    let path = Path::about_centroid(blurred(points, share));
    let per_gain = blur_gain(points.len(), share).recip();
    let mut points = path.resample(0.0);
    for point in &mut points {
        *point = (*point + path.centroid) * per_gain;
    }
    points
}

/// What the start of the series is chosen by: the sum of the channels. On a disc, that leaves its holes to choose.
fn steadiest(spectra: &[Harmonics]) -> Harmonics {
    let sum = |harmonic: usize| spectra.iter().map(|spectrum| spectrum.0[harmonic]).sum();
    Harmonics((0..spectra[0].0.len()).map(sum).collect())
}

impl Channel {
    /// Scaled so that a sum of `length` squares is a mean square.
    fn faded(&self, length: usize) -> Harmonics {
        let count = HARMONICS.min(length.div_ceil(2));
        Harmonics::of(&mut each::<f64, { coarse::POINTS }>(|t| self.along[t].into())).faded(
            count,
            self.bandwidth,
            (length as f64).sqrt().recip(),
        )
    }
}
