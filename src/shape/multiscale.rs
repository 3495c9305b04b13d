//! The `multiscale` signature: six measures along an outline that no turn changes, and that mirroring only
//! reverses. Each channel varies about a number that describes the whole shape.
//!
//! Everything is measured on a fixed grid and then smoothed, so a distance does not depend on the length.
//! The weights were chosen on half of MPEG-7's classes; docs/signatures.md has the method.

use std::f64::consts::TAU;

use realfft::num_complex::Complex64 as Point;
use realfft::num_traits::{Float, NumCast};

use super::SignatureVersion;
use super::harmonics::Harmonics;
use super::path::{Path, blurred, upright_start, upward_steps};
use crate::vector::{each, sum_by, vectorised};

pub(super) const CHANNELS: usize = 6;

/// The steps to a lap, in which every span is given. Version 1 measures once for each step.
const STEPS: usize = 128;

/// The points at which version 2 measures. Detail too fine for these has been smoothed away.
const GRID: usize = 4 * STEPS;

/// The outline is first smoothed over about this share of its perimeter, so that pixels add no length.
const SMOOTHING: f64 = 0.003;

/// Harmonics fade as a Gaussian of this width.
const BANDWIDTH: f64 = 13.0;

/// Keeps the circle through two points that almost touch from being tiny.
const NEAR: f64 = 0.02;

/// A circle flatter than this curvature counts as no circle.
const FLATTEST: f64 = 0.3;

/// Fine bends that vary by much less than this may be only the steps of pixels.
const PIXEL_BENDS: f64 = 0.25;

/// Added to a length before dividing by it, where the shape's radius is 1, so that two points which coincide give zero.
const LEAST_LENGTH: f64 = 1e-6;

/// A smoothed outline smaller than this, where the shape's size was 1, is nothing but rounding.
const LEAST_SIZE: f64 = 1e-9;

/// Added to a measure's spread before its logarithm is taken, so that a circle's is finite.
const LEAST_SPREAD: f64 = 0.05;

type Measure<const N: usize> = [f64; N];

/// The signature of evenly spaced points that run anticlockwise from a landmark. `None` if smoothing leaves
/// nothing of them.
pub(super) fn signature(fine: &[Point], length: usize, version: SignatureVersion) -> Option<Vec<f64>> {
    let path = Path::about_centroid(blurred(fine, SMOOTHING));
    match version {
        SignatureVersion::One => measured_at_each_step(&path, length),
        SignatureVersion::Two => measured_throughout(&path, length),
    }
}

/// The start is chosen last, since on so fine a grid no measure depends on it.
fn measured_throughout(path: &Path, length: usize) -> Option<Vec<f64>> {
    let points = on_grid::<GRID>(path, 0.0)?;
    let channels = vectorised!(_simd => Measures::of::<f32>(&points).channels(length));
    let [radius, ..] = &channels;
    let start = upright_start(&points, radius.steady_start(length), length);
    Some(channels.map(|channel| channel.sample(start, length)).concat())
}

fn measured_at_each_step(path: &Path, length: usize) -> Option<Vec<f64>> {
    let start = first_crest(path.resample::<STEPS>(0.0).map(norm), length);
    let points = on_grid::<STEPS>(path, start)?;
    let channels = vectorised!(_simd => Measures::of::<f64>(&points).channels(length));
    let steps = upward_steps(&points, length);
    let mut series = Vec::with_capacity(CHANNELS * length);
    for channel in channels {
        let mut values = channel.sample(0.0, length);
        values.rotate_left(steps);
        series.extend(values);
    }
    Some(series)
}

/// What is measured at each point of the grid.
struct Measures<const N: usize> {
    radius: Measure<N>,
    /// The log radius of the largest circle that touches the outline here and crosses it nowhere. Inside, that is the
    /// thickness, and outside, the room in a bay.
    inside: Measure<N>,
    outside: Measure<N>,
    /// Chords over their arcs, at two scales.
    chords: Measure<N>,
    long_chords: Measure<N>,
    /// The sine of the turn between the points this many steps before and after.
    bend_2: Measure<N>,
    bend_5: Measure<N>,
    bend_8: Measure<N>,
    bend_20: Measure<N>,
    bend_32: Measure<N>,
}

impl<const N: usize> Measures<N> {
    /// `F` is the precision of [`TripledRing::free_circles`].
    #[inline(always)]
    fn of<F: Float>(points: &[Point; N]) -> Self {
        let ring = TripledRing { x: [each(|t| points[t].re); 3], y: [each(|t| points[t].im); 3] };
        let step = mean(&ring.each(1, |_, onward| norm(onward)));
        let [inside, outside] = ring.free_circles::<F>();
        Self {
            radius: each(|t| norm(points[t])),
            inside,
            outside,
            chords: ring.chords(12, step),
            long_chords: ring.chords(32, step),
            bend_2: ring.bend(2),
            bend_5: ring.bend(5),
            bend_8: ring.bend(8),
            bend_20: ring.bend(20),
            bend_32: ring.bend(32),
        }
    }

    #[inline(always)]
    fn channels(&self, length: usize) -> [Harmonics; CHANNELS] {
        let channel = |along: Measure<N>, level: f64| smoothed(along, level, length);
        let roughness = spread(&self.bend_2).hypot(PIXEL_BENDS).ln();
        [
            channel(scaled(&self.radius, 0.58 / mean(&self.radius)), 0.74 * roughness),
            channel(evened(&self.outside, 0.27, 0.3), 0.73 * mean(&self.bend_32)),
            channel(evened(&self.inside, 0.23, 0.15), 1.33 * mean(&self.bend_5)),
            channel(evened(&self.chords, 0.39, 0.054), 0.72 * mean(&self.chords)),
            channel(evened(&self.bend_8, 0.195, 0.18), 0.25 * variety(&self.long_chords)),
            channel(evened(&self.bend_20, 0.21, 0.135), 0.23 * variety(&self.chords)),
        ]
    }
}

/// Resamples from a share of the way round, about the centroid and with a mean square radius of 1.
fn on_grid<const N: usize>(path: &Path, start: f64) -> Option<[Point; N]> {
    let points = path.resample::<N>(start);
    let centre = points.iter().sum::<Point>() / N as f64;
    let size = (points.iter().map(|point| (point - centre).norm_sqr()).sum::<f64>() / N as f64).sqrt();
    (size > LEAST_SIZE).then(|| points.map(|point| (point - centre) * size.recip()))
}

/// Where version 1 starts: the first crest of the radius's strongest harmonic, as a share of the way round.
fn first_crest(mut radius: Measure<STEPS>, length: usize) -> f64 {
    const HIGHEST_HARMONIC: usize = 16;
    /// How much power a harmonic that divides the length is credited with, for each unit that it has.
    const PREFERENCE: f64 = 16.0;
    /// A higher harmonic must be stronger by more than rounding could make it.
    const CLEARLY_STRONGER: f64 = 1.001;
    /// In radians. Phases wrap here, where no symmetry puts a crest.
    const CUT: f64 = 1.0;

    let Harmonics(bins) = Harmonics::of(&mut radius);
    let strength = |k: usize| {
        let divides_length = k.is_power_of_two() && length.is_multiple_of(k);
        bins[k].norm_sqr() * if divides_length { PREFERENCE } else { 1.0 }
    };
    let mut strongest = 1;
    for k in 2..=HIGHEST_HARMONIC {
        if strength(k) > CLEARLY_STRONGER * strength(strongest) {
            strongest = k;
        }
    }
    let phase = (-bins[strongest].arg() - CUT).rem_euclid(TAU) + CUT;
    phase / (TAU * strongest as f64) % 1.0
}

/// The points three times over, so that any shift of them is a slice.
struct TripledRing<const N: usize> {
    x: [Measure<N>; 3],
    y: [Measure<N>; 3],
}

impl<const N: usize> TripledRing<N> {
    const POINTS_PER_STEP: usize = N / STEPS;

    /// Measures each point by the chord that arrives from `span` steps before, and the one onward to `span` after.
    #[inline(always)]
    fn each(&self, span: usize, measure: impl Fn(Point, Point) -> f64) -> Measure<N> {
        let reach = span * Self::POINTS_PER_STEP;
        let x = self.x.as_flattened();
        let y = self.y.as_flattened();
        let at = |t: usize| Point::new(x[t], y[t]);
        let mut measured = [0.0; N];
        for (t, value) in measured.iter_mut().enumerate() {
            *value = measure(at(N + t) - at(N + t - reach), at(N + t + reach) - at(N + t));
        }
        measured
    }

    /// `step` is the mean length of a step.
    #[inline(always)]
    fn chords(&self, span: usize, step: f64) -> Measure<N> {
        let per_arc = ((2 * span) as f64 * step).recip();
        self.each(span, |arriving, onward| norm(arriving + onward) * per_arc)
    }

    #[inline(always)]
    fn bend(&self, span: usize) -> Measure<N> {
        self.each(span, |arriving, onward| {
            let turn = arriving.conj() * onward;
            turn.im / (norm(turn) + LEAST_LENGTH)
        })
    }

    /// [`Measures::inside`] and [`Measures::outside`], by the points that are whole steps away. This is most of the work,
    /// and in `f32` it takes a third of the time.
    #[inline(always)]
    fn free_circles<F: Float>(&self) -> [Measure<N>; 2] {
        let narrow = |value: f64| <F as NumCast>::from(value).unwrap_or(F::nan());
        let narrowed = |measure: &Measure<N>| -> [F; N] { each(|t| narrow(measure[t])) };
        // Twice the unit tangent, since a circle's curvature is twice a point's height over its squared distance.
        let tangent_x = narrowed(&self.each(2, |a, b| 2.0 * (a + b).re / (norm(a + b) + LEAST_LENGTH)));
        let tangent_y = narrowed(&self.each(2, |a, b| 2.0 * (a + b).im / (norm(a + b) + LEAST_LENGTH)));
        let x = [narrowed(&self.x[0]); 2];
        let y = [narrowed(&self.y[0]); 2];
        let near = narrow(NEAR);
        let flattest = narrow(FLATTEST);
        let mut inside = [flattest; N];
        let mut outside = [flattest; N];
        for reach in (1..STEPS).map(|span| span * Self::POINTS_PER_STEP) {
            let other_x = &x.as_flattened()[reach..reach + N];
            let other_y = &y.as_flattened()[reach..reach + N];
            for t in 0..N {
                let across = other_x[t] - x[0][t];
                let up = other_y[t] - y[0][t];
                let curvature =
                    (up * tangent_x[t] - across * tangent_y[t]) / (across * across + up * up + near);
                inside[t] = if curvature > inside[t] { curvature } else { inside[t] };
                outside[t] = if -curvature > outside[t] { -curvature } else { outside[t] };
            }
        }
        let largest = -flattest.ln();
        let log_radius = |curvature: F| if curvature > flattest { -curvature.ln() } else { largest };
        [inside, outside].map(|curvatures| each(|t| log_radius(curvatures[t]).to_f64().unwrap_or(f64::NAN)))
    }
}

#[inline(always)]
fn norm(point: Point) -> f64 {
    point.norm_sqr().sqrt()
}

#[inline(always)]
fn mean(measure: &[f64]) -> f64 {
    sum_by(measure, |&value| value) / measure.len() as f64
}

#[inline(always)]
fn spread(measure: &[f64]) -> f64 {
    let middle = mean(measure);
    (sum_by(measure, |value| (value - middle).powi(2)) / measure.len() as f64).sqrt()
}

#[inline(always)]
fn variety(measure: &[f64]) -> f64 {
    (spread(measure) + LEAST_SPREAD).ln()
}

#[inline(always)]
fn scaled<const N: usize>(measure: &Measure<N>, factor: f64) -> Measure<N> {
    each(|t| measure[t] * factor)
}

/// Evens out, in part, how much a measure varies from shape to shape. Variation below `floor` is not blown up,
/// since it may be noise.
#[inline(always)]
fn evened<const N: usize>(measure: &Measure<N>, weight: f64, floor: f64) -> Measure<N> {
    scaled(measure, weight / spread(measure).hypot(floor).powf(0.7))
}

/// A channel that varies as `along` does, about a `level` that describes the whole shape. It is scaled so that a sum of
/// `length` squares is a mean square.
fn smoothed<const N: usize>(mut along: Measure<N>, level: f64, length: usize) -> Harmonics {
    let scale = (length as f64).sqrt().recip();
    let mut channel = Harmonics::of(&mut along).faded(length.min(STEPS).div_ceil(2), BANDWIDTH, scale);
    channel.0[0] = (level * scale).into();
    channel
}
