//! The `multiscale` signature: six measures along an outline that no turn changes, and that mirroring only
//! reverses. Each channel varies about a number that describes the whole shape.
//!
//! Everything is measured on a fixed grid and then smoothed, so a distance does not depend on the length.
//! The weights were chosen on half of MPEG-7's classes; docs/signatures.md has the method.

use std::cell::RefCell;
use std::f64::consts::TAU;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64 as Point;

use super::path::{Path, upward_steps};
use crate::vector::{sum_by, vectorised};

pub(super) const CHANNELS: usize = 6;

/// The points at which the measures are taken.
const GRID: usize = 128;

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

type Measure = [f64; GRID];

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::default();
}

/// The signature of evenly spaced points that run anticlockwise from a landmark. `None` if smoothing leaves
/// nothing of them.
pub(super) fn signature(fine: &[Point], length: usize) -> Option<Vec<f64>> {
    let points = on_grid(fine, length)?;
    let measures = vectorised!(_simd => Measures::of(&points));
    let steps = upward_steps(&points, length);
    let mut series = Vec::with_capacity(CHANNELS * length);
    for channel in measures.channels() {
        let mut values = smoothed(channel, length);
        values.rotate_left(steps);
        series.extend(values);
    }
    Some(series)
}

/// What is measured at each point of the grid.
struct Measures {
    radius: Measure,
    /// The log radius of the largest circle that touches the outline here and crosses it nowhere. Inside, that is the
    /// thickness, and outside, the room in a bay.
    inside: Measure,
    outside: Measure,
    /// Chords over their arcs, at two scales.
    chords: Measure,
    long_chords: Measure,
    /// The sine of the turn between the points this many steps before and after.
    bend_2: Measure,
    bend_5: Measure,
    bend_8: Measure,
    bend_20: Measure,
    bend_32: Measure,
}

/// A channel before it is smoothed.
struct Channel {
    /// How it varies along the outline. Its own mean is not used.
    along: Measure,
    /// Its mean, which describes the whole shape.
    level: f64,
}

impl Measures {
    #[inline(always)]
    fn of(points: &[Point; GRID]) -> Self {
        let ring = TripledRing { x: [points.map(|point| point.re); 3], y: [points.map(|point| point.im); 3] };
        let step = mean(&ring.each(1, |_, onward| norm(onward)));
        let [inside, outside] = ring.free_circles();
        Self {
            radius: points.map(norm),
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

    fn channels(&self) -> [Channel; CHANNELS] {
        let variety = |measure: &Measure| (spread(measure) + LEAST_SPREAD).ln();
        let roughness = spread(&self.bend_2).hypot(PIXEL_BENDS).ln();
        [
            Channel { along: scaled(&self.radius, 0.58 / mean(&self.radius)), level: 0.74 * roughness },
            Channel { along: evened(&self.outside, 0.27, 0.3), level: 0.73 * mean(&self.bend_32) },
            Channel { along: evened(&self.inside, 0.23, 0.15), level: 1.33 * mean(&self.bend_5) },
            Channel { along: evened(&self.chords, 0.39, 0.054), level: 0.72 * mean(&self.chords) },
            Channel { along: evened(&self.bend_8, 0.195, 0.18), level: 0.25 * variety(&self.long_chords) },
            Channel { along: evened(&self.bend_20, 0.21, 0.135), level: 0.23 * variety(&self.chords) },
        ]
    }
}

/// Smooths, and resamples about the centroid with a mean square radius of 1.
fn on_grid(fine: &[Point], length: usize) -> Option<[Point; GRID]> {
    let path = Path::about_centroid(blurred(fine));
    let start = steady_start(path.resample::<GRID>(0.0).map(norm), length);
    let points = path.resample::<GRID>(start);
    let centre = points.iter().sum::<Point>() / GRID as f64;
    let size = (points.iter().map(|point| (point - centre).norm_sqr()).sum::<f64>() / GRID as f64).sqrt();
    (size > LEAST_SIZE).then(|| points.map(|point| (point - centre) * size.recip()))
}

/// The points under a Gaussian, up to a common factor, with the first again at the end.
fn blurred(points: &[Point]) -> Vec<Point> {
    let width = SMOOTHING * points.len() as f64;
    let reach = (4.0 * width) as usize;
    let weights: Vec<f64> =
        (0..=2 * reach).map(|i| (-0.5 * ((i as f64 - reach as f64) / width).powi(2)).exp()).collect();
    let wrapped = [&points[points.len() - reach..], points, &points[..=reach]].concat();
    let mut sums = vec![Point::ZERO; points.len() + 1];
    vectorised!(_simd => for (first, weight) in weights.iter().enumerate() {
        for (sum, point) in sums.iter_mut().zip(&wrapped[first..]) {
            *sum += point * weight;
        }
    });
    sums
}

/// A crest of the radius's strongest harmonic, as a share of the way round. The farthest vertex jumps about
/// when a shape is redrawn, and this does not; and if the harmonic divides the length, which crest is taken
/// changes the signature by whole shifts only.
fn steady_start(radius: Measure, length: usize) -> f64 {
    const HIGHEST_HARMONIC: usize = 16;
    /// How much power a harmonic that divides the length is credited with, for each unit that it has.
    const PREFERENCE: f64 = 16.0;
    /// A higher harmonic must be stronger by more than rounding could make it.
    const CLEARLY_STRONGER: f64 = 1.001;
    /// In radians. Phases wrap here, where no symmetry puts a crest.
    const CUT: f64 = 1.0;

    let bins = spectrum(radius);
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
struct TripledRing {
    x: [Measure; 3],
    y: [Measure; 3],
}

impl TripledRing {
    /// Measures each point by the step that arrives from `span` points before, and the one onward to `span` after.
    #[inline(always)]
    fn each(&self, span: usize, measure: impl Fn(Point, Point) -> f64) -> Measure {
        let x = self.x.as_flattened();
        let y = self.y.as_flattened();
        let at = |t: usize| Point::new(x[t], y[t]);
        let mut measured = [0.0; GRID];
        for (t, value) in measured.iter_mut().enumerate() {
            *value = measure(at(GRID + t) - at(GRID + t - span), at(GRID + t + span) - at(GRID + t));
        }
        measured
    }

    /// `step` is the mean distance from one point to the next.
    #[inline(always)]
    fn chords(&self, span: usize, step: f64) -> Measure {
        let per_arc = ((2 * span) as f64 * step).recip();
        self.each(span, |arriving, onward| norm(arriving + onward) * per_arc)
    }

    #[inline(always)]
    fn bend(&self, span: usize) -> Measure {
        self.each(span, |arriving, onward| {
            let turn = arriving.conj() * onward;
            turn.im / (norm(turn) + LEAST_LENGTH)
        })
    }

    /// [`Measures::inside`] and [`Measures::outside`].
    #[inline(always)]
    fn free_circles(&self) -> [Measure; 2] {
        // Twice the unit tangent, since a circle's curvature is twice a point's height over its squared distance.
        let tangent_x = self.each(2, |a, b| 2.0 * (a + b).re / (norm(a + b) + LEAST_LENGTH));
        let tangent_y = self.each(2, |a, b| 2.0 * (a + b).im / (norm(a + b) + LEAST_LENGTH));
        let x = &self.x[0];
        let y = &self.y[0];
        let mut inside = [FLATTEST; GRID];
        let mut outside = [FLATTEST; GRID];
        for other in 0..GRID {
            for t in 0..GRID {
                let across = x[other] - x[t];
                let up = y[other] - y[t];
                let curvature =
                    (up * tangent_x[t] - across * tangent_y[t]) / (across * across + up * up + NEAR);
                inside[t] = if curvature > inside[t] { curvature } else { inside[t] };
                outside[t] = if -curvature > outside[t] { -curvature } else { outside[t] };
            }
        }
        let largest = -FLATTEST.ln();
        let log_radius = |curvature: f64| if curvature > FLATTEST { -curvature.ln() } else { largest };
        [inside.map(log_radius), outside.map(log_radius)]
    }
}

#[inline(always)]
fn norm(point: Point) -> f64 {
    point.norm_sqr().sqrt()
}

fn mean(measure: &Measure) -> f64 {
    sum_by(measure, |&value| value) / GRID as f64
}

fn spread(measure: &Measure) -> f64 {
    let middle = mean(measure);
    mean(&measure.map(|value| (value - middle).powi(2))).sqrt()
}

fn scaled(measure: &Measure, factor: f64) -> Measure {
    measure.map(|value| value * factor)
}

/// Evens out, in part, how much a measure varies from shape to shape. Variation below `floor` is not blown up,
/// since it may be noise.
fn evened(measure: &Measure, weight: f64, floor: f64) -> Measure {
    scaled(measure, weight / spread(measure).hypot(floor).powf(0.7))
}

fn spectrum(mut measure: Measure) -> Vec<Point> {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(GRID));
    let mut bins = plan.make_output_vec();
    plan.process(&mut measure, &mut bins).expect("the buffers fit the plan");
    bins
}

/// The channel at `length` points, scaled so that a sum of squares is a mean square.
fn smoothed(channel: Channel, length: usize) -> Vec<f64> {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(length));
    let scale = (length as f64).sqrt().recip();
    let mut bins = plan.make_input_vec();
    // exp(-k²/2B²), by its ratios.
    let fading = (-0.5 / (BANDWIDTH * BANDWIDTH)).exp();
    let mut weight = scale / GRID as f64;
    let mut ratio = fading;
    for (bin, measured) in bins.iter_mut().zip(spectrum(channel.along)).take(length.min(GRID).div_ceil(2)) {
        *bin = measured * weight;
        weight *= ratio;
        ratio = ratio * fading * fading;
    }
    bins[0] = (channel.level * scale).into();
    let mut values = plan.make_output_vec();
    plan.process(&mut bins, &mut values).expect("the buffers fit the plan, and the end bins are real");
    values
}
