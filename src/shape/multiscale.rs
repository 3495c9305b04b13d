//! The `multiscale` signature: six measures along an outline that no turn changes, and that mirroring only
//! reverses. Each channel varies about a number that describes the whole shape.
//!
//! Everything is measured on a fixed grid and then smoothed, so a distance does not depend on the length.
//! The weights were chosen on half of MPEG-7's classes; docs/signatures.md has the method.

use std::cell::RefCell;
use std::f64::consts::TAU;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64 as Point;

use super::outline::{Path, upward_steps};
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

type Measure = [f64; GRID];

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::default();
}

/// The signature of evenly spaced points that run anticlockwise from a landmark. `None` if smoothing leaves
/// nothing of them.
pub(super) fn signature(fine: &[Point], length: usize) -> Option<Vec<f64>> {
    let points = on_grid(fine, length)?;
    let [radius, inside, outside, chords, long_chords, bend_2, bend_5, bend_8, bend_20, bend_32] =
        vectorised!(_simd => measures(&points));

    let variety = |measure: &Measure| (spread(measure) + 0.05).ln();
    let channels = [
        (scaled(&radius, 0.58 / mean(&radius)), 0.74 * spread(&bend_2).hypot(PIXEL_BENDS).ln()),
        (levelled(&outside, 0.27, 0.3), 0.73 * mean(&bend_32)),
        (levelled(&inside, 0.23, 0.15), 1.33 * mean(&bend_5)),
        (levelled(&chords, 0.39, 0.054), 0.72 * mean(&chords)),
        (levelled(&bend_8, 0.195, 0.18), 0.25 * variety(&long_chords)),
        (levelled(&bend_20, 0.21, 0.135), 0.23 * variety(&chords)),
    ];
    let (mut series, steps) = (Vec::with_capacity(CHANNELS * length), upward_steps(&points, length));
    for (measure, whole) in channels {
        let mut channel = smoothed(measure, whole, length);
        channel.rotate_left(steps);
        series.extend(channel);
    }
    Some(series)
}

/// Smooths, and resamples about the centroid with a mean square radius of 1.
fn on_grid(fine: &[Point], length: usize) -> Option<[Point; GRID]> {
    let (count, width) = (fine.len(), SMOOTHING * fine.len() as f64);
    let reach = (4.0 * width) as usize;
    let weights: Vec<f64> =
        (0..=2 * reach).map(|i| (-0.5 * ((i as f64 - reach as f64) / width).powi(2)).exp()).collect();
    let lap = [&fine[count - reach..], fine, &fine[..=reach]].concat();
    let mut smooth = vec![Point::ZERO; count + 1];
    vectorised!(_simd => for (first, weight) in weights.iter().enumerate() {
        smooth.iter_mut().zip(&lap[first..]).for_each(|(sum, point)| *sum += point * weight);
    });
    let path = Path::about_centroid(smooth);

    let start = steady_start(path.resample::<GRID>(0.0).map(norm), length);
    let points = path.resample::<GRID>(start);
    let centre = points.iter().sum::<Point>() / GRID as f64;
    let size = (points.iter().map(|point| (point - centre).norm_sqr()).sum::<f64>() / GRID as f64).sqrt();
    (size > 1e-9).then(|| points.map(|point| (point - centre) * size.recip()))
}

/// A crest of the radius's strongest harmonic, as a share of the way round. The farthest vertex jumps about
/// when a shape is redrawn, and this does not; and if the harmonic divides the length, which crest is taken
/// changes the signature by whole shifts only.
fn steady_start(radius: Measure, length: usize) -> f64 {
    let bins = spectrum(radius);
    let strength = |k: usize| {
        bins[k].norm_sqr() * if k.is_power_of_two() && length.is_multiple_of(k) { 16.0 } else { 1.0 }
    };
    let k = (2..=16).fold(1, |best, k| if strength(k) > 1.001 * strength(best) { k } else { best });
    // The cut lies at one radian, where no symmetry puts a crest.
    ((-bins[k].arg() - 1.0).rem_euclid(TAU) + 1.0) / (TAU * k as f64) % 1.0
}

/// Three laps of x and of y, so that any shift of the points is a slice.
struct Laps([[[f64; GRID]; 3]; 2]);

impl Laps {
    /// Measures each point by the steps that lead to it from `w` points before, and on to `w` points after.
    #[inline(always)]
    fn each(&self, w: usize, measure: impl Fn(Point, Point) -> f64) -> Measure {
        let [x, y] = [self.0[0].as_flattened(), self.0[1].as_flattened()];
        let (mut measured, at) = ([0.0; GRID], |t: usize| Point::new(x[t], y[t]));
        for (t, value) in measured.iter_mut().enumerate() {
            *value = measure(at(GRID + t) - at(GRID + t - w), at(GRID + t + w) - at(GRID + t));
        }
        measured
    }

    /// The sine of the angle by which the outline turns.
    #[inline(always)]
    fn bend(&self, w: usize) -> Measure {
        self.each(w, |to, on| (to.conj() * on).im / (norm(to.conj() * on) + 1e-6))
    }

    /// The log radius of the largest circle that touches the outline at each point and crosses it nowhere:
    /// inside, which is the thickness, and outside, which is the room in a bay.
    #[inline(always)]
    fn free_circles(&self) -> [Measure; 2] {
        let dx = self.each(2, |to, on| 2.0 * (to + on).re / (norm(to + on) + 1e-6));
        let dy = self.each(2, |to, on| 2.0 * (to + on).im / (norm(to + on) + 1e-6));
        let ([[x, ..], [y, ..]], [mut inside, mut outside]) = (&self.0, [[FLATTEST; GRID]; 2]);
        for other in 0..GRID {
            for t in 0..GRID {
                let (across, up) = (x[other] - x[t], y[other] - y[t]);
                let curvature = (up * dx[t] - across * dy[t]) / (across * across + up * up + NEAR);
                inside[t] = if curvature > inside[t] { curvature } else { inside[t] };
                outside[t] = if -curvature > outside[t] { -curvature } else { outside[t] };
            }
        }
        let flattest = -FLATTEST.ln();
        [inside, outside]
            .map(|all| all.map(|curvature| if curvature > FLATTEST { -curvature.ln() } else { flattest }))
    }
}

/// The radius, the two free circles, chords over their arcs at two scales, and bending at five.
#[inline(always)]
fn measures(points: &[Point; GRID]) -> [Measure; 10] {
    let laps = Laps([[points.map(|point| point.re); 3], [points.map(|point| point.im); 3]]);
    let (step, [inside, outside]) = (mean(&laps.each(1, |_, on| norm(on))), laps.free_circles());
    let chords = laps.each(12, |to, on| norm(to + on) * (24.0 * step).recip());
    let long_chords = laps.each(32, |to, on| norm(to + on) * (64.0 * step).recip());
    [
        points.map(norm),
        inside,
        outside,
        chords,
        long_chords,
        laps.bend(2),
        laps.bend(5),
        laps.bend(8),
        laps.bend(20),
        laps.bend(32),
    ]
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
fn levelled(measure: &Measure, weight: f64, floor: f64) -> Measure {
    scaled(measure, weight / spread(measure).hypot(floor).powf(0.7))
}

fn spectrum(mut measure: Measure) -> Vec<Point> {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(GRID));
    let mut bins = plan.make_output_vec();
    plan.process(&mut measure, &mut bins).expect("the buffers fit the plan");
    bins
}

/// The measure at `length` points about the mean `whole`, scaled so that a sum of squares is a mean square.
fn smoothed(measure: Measure, whole: f64, length: usize) -> Vec<f64> {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(length));
    let (mut bins, mut channel, scale) =
        (plan.make_input_vec(), plan.make_output_vec(), (length as f64).sqrt().recip());
    // exp(-k²/2B²), by its ratios.
    let fading = (-0.5 / (BANDWIDTH * BANDWIDTH)).exp();
    let (mut weight, mut ratio) = (scale / GRID as f64, fading);
    for (bin, measured) in bins.iter_mut().zip(spectrum(measure)).take(length.min(GRID).div_ceil(2)) {
        *bin = measured * weight;
        (weight, ratio) = (weight * ratio, ratio * fading * fading);
    }
    bins[0] = (whole * scale).into();
    plan.process(&mut bins, &mut channel).expect("the buffers fit the plan, and the end bins are real");
    channel
}
