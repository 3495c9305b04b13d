//! A measure along an outline as its Fourier series, which can be read off from any start and at any length.

use std::cell::RefCell;
use std::f64::consts::{PI, TAU};

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64 as Point;

/// The harmonics that decide where a series starts. The time that takes may grow with the square of their number.
const DECIDING: usize = 256;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::default();
}

/// The coefficients `c[k]` of `c[0] + 2 Re Σ c[k]·exp(2πikt)`, where `t` is a share of the way round.
pub(super) struct Harmonics(pub Vec<Point>);

impl Harmonics {
    /// Of an even number of evenly spaced values, which are left in disorder. Those below half that number are kept.
    pub fn of(values: &mut [f64]) -> Self {
        let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(values.len()));
        let mut bins = plan.make_output_vec();
        plan.process(values, &mut bins).expect("the buffers fit the plan");
        bins.pop();
        let per_value = (values.len() as f64).recip();
        for bin in &mut bins {
            *bin *= per_value;
        }
        Self(bins)
    }

    /// Keeps the first `count`, each times `scale · exp(-k² / 2·width²)`.
    pub fn faded(mut self, count: usize, width: f64, scale: f64) -> Self {
        self.0.truncate(count);
        // The Gaussian, by its ratios.
        let fading = (-0.5 / (width * width)).exp();
        let mut weight = scale;
        let mut ratio = fading;
        for harmonic in &mut self.0 {
            *harmonic *= weight;
            weight *= ratio;
            ratio = ratio * fading * fading;
        }
        self
    }

    /// The measure at `length` evenly spaced points, from a share of the way round.
    pub fn sample(&self, start: f64, length: usize) -> Vec<f64> {
        let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(length));
        let mut bins = plan.make_input_vec();
        bins[0] = self.0[0].re.into();
        // At these points, harmonic k cannot be told from k + length, nor from -k conjugated.
        for (alias, harmonic) in (0..length).cycle().zip(self.seen_from(start)).skip(1) {
            if alias == 0 || 2 * alias == length {
                bins[alias] += 2.0 * harmonic.re;
            } else if 2 * alias < length {
                bins[alias] += harmonic;
            } else {
                bins[length - alias] += harmonic.conj();
            }
        }
        let mut values = plan.make_output_vec();
        plan.process(&mut bins, &mut values).expect("the buffers fit the plan, and the end bins are real");
        values
    }

    /// Where to start a series of `length` points, as a share of the way round, so that a copy's points fall on the same
    /// places however it was turned, mirrored or redrawn.
    ///
    /// It is a crest or a trough of the strongest harmonic, which moves little when the outline does. Of those it is the one
    /// about which the measure is most nearly symmetric, so two tie only if the shape looks the same from both.
    pub fn steady_start(&self, length: usize) -> f64 {
        /// How much the height of the measure counts beside its symmetry, where each is at most about 1.
        const HEIGHT: f64 = 0.01;

        let strongest = self.strongest(length);
        let crest = -self.0[strongest].arg();
        let extreme_at = |number: usize| (crest + PI * number as f64) / (TAU * strongest as f64);
        if length.is_multiple_of(2 * strongest) {
            // They are all whole steps apart.
            return extreme_at(0);
        }
        let energy: f64 = self.0[1..].iter().map(Point::norm_sqr).sum();
        let height_weight = HEIGHT * energy.sqrt();
        let mut best_start = 0.0;
        let mut best_score = f64::NEG_INFINITY;
        for start in (0..2 * strongest).map(extreme_at) {
            // About an axis of symmetry, every harmonic is real.
            let term = |harmonic: Point| (harmonic * harmonic).re + height_weight * harmonic.re;
            let score: f64 = self.seen_from(start).take(DECIDING).skip(1).map(term).sum();
            if score > best_score {
                best_score = score;
                best_start = start;
            }
        }
        best_start
    }

    /// The harmonic whose crests best place the points of a series.
    fn strongest(&self, length: usize) -> usize {
        /// The crests of a harmonic that divides the length are whole steps apart, so the choice among them cannot matter.
        const PREFERENCE: f64 = 16.0;

        let mut strongest = 1;
        let mut greatest = 0.0;
        for (k, harmonic) in self.0.iter().enumerate().take(DECIDING).skip(1) {
            let strength = k as f64 * harmonic.norm_sqr();
            if PREFERENCE * strength > greatest {
                let strength = if length.is_multiple_of(k) { PREFERENCE * strength } else { strength };
                if strength > greatest {
                    greatest = strength;
                    strongest = k;
                }
            }
        }
        strongest
    }

    /// The harmonics that the measure would have if it began at `start`.
    fn seen_from(&self, start: f64) -> impl Iterator<Item = Point> {
        let step = Point::cis(TAU * start);
        let turns = std::iter::successors(Some(Point::ONE), move |turn| Some(turn * step));
        self.0.iter().zip(turns).map(|(harmonic, turn)| harmonic * turn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_lie_on_the_measure_at_any_length() {
        let measure =
            |t: f64| 2.0 + (1..20).map(|k| (f64::from(k) * (TAU * t + f64::from(k))).cos()).sum::<f64>();
        let mut values: Vec<f64> = (0..64).map(|t| measure(f64::from(t) / 64.0)).collect();
        let harmonics = Harmonics::of(&mut values);
        for length in [8, 9, 38, 101] {
            for (t, value) in harmonics.sample(0.3, length).into_iter().enumerate() {
                assert!((value - measure(0.3 + t as f64 / length as f64)).abs() < 1e-10, "{t} of {length}");
            }
        }
    }
}
