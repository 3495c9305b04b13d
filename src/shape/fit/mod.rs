//! The turn that lays one outline on another.
//!
//! A shift of the signatures says only roughly which points correspond. The fit first slides one outline along the other
//! to the nearest peak of their correlation, which is exact for a copy. Where a part is longer in one shape, equal arc
//! lengths do not correspond, so it then pulls each point toward the nearest edge.

mod closest;

use realfft::num_complex::Complex64 as Point;

use self::closest::Settled;
use super::harmonics::Harmonics;
use super::path::{Path, centre_and_size, upward_share};
use super::radius;
use crate::vector::vectorised;

/// The points of a [`Ring`].
const POINTS: usize = 512;

/// Each of two signatures is upright to within half a step, so a shift is a turn to within one. This allows for noise too.
const UNCERTAIN_STEPS: f64 = 1.25;

/// Anticlockwise turns, in degrees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turns {
    pub least: f64,
    pub most: f64,
}

impl Turns {
    /// What a shift of signatures of this length may stand for.
    pub fn of_shift(shift: usize, length: usize) -> Self {
        let angle = angle_of_shift(shift, length);
        let doubt = UNCERTAIN_STEPS * 360.0 / length as f64;
        Self { least: angle - doubt, most: angle + doubt }
    }

    /// Those that are within `limit` either way, after a further turn `by`. `None` if there are none.
    pub fn moved_within(self, by: f64, limit: f64) -> Option<Self> {
        let middle = (self.least + self.most) / 2.0;
        let moved = (middle + by + 180.0).rem_euclid(360.0) - 180.0 - middle;
        let least = (self.least + moved).max(-limit);
        let most = (self.most + moved).min(limit);
        (least <= most).then_some(Self { least, most })
    }
}

/// In degrees, from above -180 up to 180.
pub(crate) fn angle_of_shift(shift: usize, length: usize) -> f64 {
    let steps = if shift > length / 2 { shift as f64 - length as f64 } else { shift as f64 };
    360.0 * steps / length as f64
}

/// An outline as evenly spaced points, anticlockwise, about their mean and with a mean square radius of 1.
#[derive(Clone)]
pub(crate) struct Ring {
    /// Two laps of each, so that any shift of them is a slice.
    x: Vec<f64>,
    y: Vec<f64>,
    /// The position among the points at which their first harmonic is straight up.
    upward: f64,
}

/// Two rings with their points paired by arc length.
#[derive(Clone, Copy)]
pub(crate) struct Pairing {
    /// The position in the other ring that goes with point 0 of the query's.
    lag: f64,
    /// Turns the other ring onto the query's, in radians.
    turn: f64,
    /// The root mean square distance that is then left within the pairs.
    pub gap: f64,
    /// Whether a better one lies just beyond the turns that were allowed.
    is_cut_short: bool,
}

/// How one ring lies on another.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// The anticlockwise turn in degrees, from above -180 up to 180, to the nearest hundredth.
    pub angle: f64,
    /// The root mean square distance from one to the other's edges.
    pub gap: f64,
}

impl Ring {
    /// From vertices that run anticlockwise, flipped left to right if `mirrored`. `None` if they all coincide.
    pub fn new(mut vertices: Vec<Point>, mirrored: bool) -> Option<Self> {
        vertices.push(*vertices.first()?);
        if mirrored {
            vertices.reverse();
            for vertex in &mut vertices {
                vertex.re = -vertex.re;
            }
        }
        let points = Path::about_centroid(vertices).points_from(0.0, POINTS);
        vectorised!(_simd => Self::of_points(&points))
    }

    #[inline(always)]
    fn of_points(points: &[Point]) -> Option<Self> {
        let (centre, size) = centre_and_size(points);
        let per_size = size.recip();
        let mut x = vec![0.0; 2 * POINTS];
        let mut y = vec![0.0; 2 * POINTS];
        for ((x, y), point) in x.iter_mut().zip(&mut y).zip(points) {
            *x = (point.re - centre.re) * per_size;
            *y = (point.im - centre.im) * per_size;
        }
        x.copy_within(..POINTS, POINTS);
        y.copy_within(..POINTS, POINTS);
        per_size.is_finite().then(|| Self { x, y, upward: upward_share(points) * POINTS as f64 })
    }

    /// The angle of another ring's best fit to this one, where their signatures of this length match at `shift`.
    pub fn angle_at(&self, other: &Self, shift: usize, length: usize) -> f64 {
        let near = self.pair_with(other, Turns::of_shift(shift, length));
        // A signature that is blind to fine teeth may match at a shift that lies between two of them.
        let pairing =
            if near.is_cut_short { self.pair_with(other, self.turns_round(other, near)) } else { near };
        self.fit(other, pairing).angle
    }

    /// The turns within a few degrees of the one that a pairing stands for.
    fn turns_round(&self, other: &Self, pairing: Pairing) -> Turns {
        const DEGREES: f64 = 3.5;
        let middle = (other.upward - self.upward - pairing.lag) * 360.0 / POINTS as f64;
        Turns { least: middle - DEGREES, most: middle + DEGREES }
    }

    /// The best pairing of another ring with this one, among those that stand for these turns of it.
    pub fn pair_with(&self, other: &Self, turns: Turns) -> Pairing {
        const LAG_ROUNDING: f64 = 1e-6;

        let lag_of = |degrees: f64| other.upward - self.upward - degrees / 360.0 * POINTS as f64;
        let least_lag = lag_of(turns.most);
        let most_lag = lag_of(turns.least);
        let first = least_lag.round() as isize;
        let last = most_lag.round() as isize;
        let correlations: Vec<Point> =
            (first - 1..=last + 1).map(|lag| self.correlation(other, lag)).collect();
        let heights: Vec<f64> = radius::at_points(&correlations);

        // Between whole lags, the height is taken to be a parabola.
        let mut peak = 0;
        let mut peak_offset = 0.0;
        let mut peak_height = f64::NEG_INFINITY;
        for (position, around) in heights.windows(3).enumerate() {
            let lag = (first + position as isize) as f64;
            let slope = (around[2] - around[0]) / 2.0;
            let fall = 2.0 * around[1] - around[0] - around[2];
            let vertex = if fall > 0.0 { (slope / fall).clamp(-0.5, 0.5) } else { 0.0 };
            let offset = vertex.max(least_lag - lag).min(most_lag - lag);
            let height = around[1] + offset * (slope - fall * offset / 2.0);
            if height > peak_height {
                peak = position;
                peak_offset = offset;
                peak_height = height;
            }
        }
        let turn_per_lag = (correlations[peak + 2] * correlations[peak].conj()).arg() / 2.0;
        let lag = (first + peak as isize) as f64 + peak_offset;
        Pairing {
            lag,
            is_cut_short: (lag - least_lag).min(most_lag - lag) < LAG_ROUNDING,
            turn: correlations[peak + 1].arg() + peak_offset * turn_per_lag,
            gap: (1.0 - peak_height * peak_height).max(0.0).sqrt(),
        }
    }

    /// The best fit of another ring to this one that can be reached from a pairing.
    pub fn fit(&self, other: &Self, pairing: Pairing) -> Fit {
        /// A pairing as close as this is a copy's, and has seen finer detail than closest points would.
        const EXACT: f64 = 0.003;

        let Settled { turn, gap } = if pairing.gap < EXACT && !pairing.is_cut_short {
            Settled { turn: pairing.turn, gap: pairing.gap }
        } else {
            vectorised!(_simd => closest::settle(self.coarse(0.0), other.coarse(pairing.lag), pairing.turn))
        };
        let hundredths = (100.0 * turn.to_degrees()).round();
        Fit { angle: (18_000.0 - (18_000.0 - hundredths).rem_euclid(36_000.0)) / 100.0, gap }
    }

    /// The most equal turns to a lap after each of which the ring looks about the same: 5 for a pentagon, and as a rule 1.
    pub fn symmetry(&self) -> usize {
        /// The share of the radius's variance that may break the symmetry, as the pixels of a picture do.
        const STRAY_SHARE: f64 = 0.05;

        let mut radii: Vec<f64> =
            self.x.iter().zip(&self.y).take(POINTS).map(|(x, y)| (x * x + y * y).sqrt()).collect();
        let powers: Vec<f64> = Harmonics::of(&mut radii).0.iter().map(Point::norm_sqr).collect();
        let strongest = (1..powers.len()).max_by(|&a, &b| powers[a].total_cmp(&powers[b])).unwrap_or(1);
        let power_in_multiples = |order: usize| powers.iter().step_by(order).skip(1).sum::<f64>();
        let needed = (1.0 - STRAY_SHARE) * power_in_multiples(1);
        let holds = |&order: &usize| strongest.is_multiple_of(order) && power_in_multiples(order) >= needed;
        (2..=strongest).rev().find(holds).unwrap_or(1)
    }

    /// The mean of `self[t] · conj(other[t + lag])`.
    fn correlation(&self, other: &Self, lag: isize) -> Point {
        const LANES: usize = 8;
        let start = lag.rem_euclid(POINTS as isize) as usize;
        let [x, y, other_x, other_y] = [&self.x[..], &self.y[..], &other.x[start..], &other.y[start..]]
            .map(|values| values[..POINTS].as_chunks::<LANES>().0);
        vectorised!(_simd => {
            let mut along = [0.0; LANES];
            let mut across = [0.0; LANES];
            for (((x, y), other_x), other_y) in x.iter().zip(y).zip(other_x).zip(other_y) {
                for lane in 0..LANES {
                    along[lane] += x[lane] * other_x[lane] + y[lane] * other_y[lane];
                    across[lane] += y[lane] * other_x[lane] - x[lane] * other_y[lane];
                }
            }
            let (along, across) = std::hint::black_box((along, across));
            Point::new(along.iter().sum(), across.iter().sum()) / POINTS as f64
        })
    }

    /// The means of equal stretches, from a position that need not be whole.
    #[inline(always)]
    fn coarse(&self, from: f64) -> closest::Points {
        const STRETCH: usize = POINTS / closest::COUNT;
        let start = (from.floor() as isize).rem_euclid(POINTS as isize) as usize;
        let beyond = from - from.floor();
        let means = |values: &[f64]| {
            std::array::from_fn(|number| {
                let stretch = &values[start + number * STRETCH..][..=STRETCH];
                let sum = stretch[..STRETCH].iter().sum::<f64>() + beyond * (stretch[STRETCH] - stretch[0]);
                (sum / STRETCH as f64) as f32
            })
        };
        closest::Points { x: means(&self.x), y: means(&self.y) }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn a_gear_meshes_whatever_the_shift() {
        const TEETH: f64 = 37.0;
        let gear = |turn: f64| {
            let around = (0..2000).map(|t| TAU * f64::from(t) / 2000.0);
            let vertices = around.map(|angle| Point::from_polar(25.0 + (TEETH * angle).cos(), angle + turn));
            Ring::new(vertices.collect(), false).unwrap()
        };
        for shift in 0..128 {
            let teeth = (gear(4_f64.to_radians()).angle_at(&gear(0.0), shift, 128) - 4.0) / 360.0 * TEETH;
            assert!((teeth - teeth.round()).abs() < 0.03, "{teeth} teeth at shift {shift}");
        }
    }
}
