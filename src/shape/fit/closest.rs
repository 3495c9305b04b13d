//! Iterated closest points: turns, scales and moves one ring until its points lie on the edges of another.
//!
//! Lengths are in units of the rings' root mean square radius.

use nalgebra::{Matrix4, Vector4};
use realfft::num_complex::Complex32 as Point;

use crate::vector::{each, sum};

/// The points of a ring.
pub(super) const COUNT: usize = 64;

/// A point's partner is sought this many points either way from its own position.
const REACH: usize = 4;

/// What an edge at right angles adds to a squared distance, so that no point takes the far side of a thin part.
const CROSSWISE: f32 = 0.3;

/// Keeps weights finite for an exact copy, and the direction of an edge without length.
const LEAST_GAP: f32 = 1e-4;
const LEAST_EDGE: f32 = 1e-9;

/// A point at this many times the median gap counts a quarter, so a part that only one shape has counts little. With much
/// less, edges that merely cross would hold two rectangles askew.
const FAR_GAP: f32 = 6.0;

/// Holds back a motion that the edges hardly resist, such as the turning of a disc.
const DAMPING: f32 = 0.002;

/// The rounds end with one that moves no part of the motion by more than this, which as a turn is 0.03°.
const SETTLED: f32 = 5e-4;
const MOST_ROUNDS: usize = 8;

type Values = [f32; COUNT];

#[derive(Clone, Copy)]
pub(super) struct Points {
    pub x: Values,
    pub y: Values,
}

pub(super) struct Settled {
    /// In radians.
    pub turn: f64,
    /// The root mean square distance from the moving points to the fixed edges, in the last round.
    pub gap: f64,
}

/// Starts from a `turn` of the moving points, in radians.
#[inline(always)]
pub(super) fn settle(fixed: Points, moving: Points, mut turn: f64) -> Settled {
    let edges = Edges::of(&fixed);
    let mut moving = moving.moved(Point::cis(turn as f32), Point::ZERO);
    let mut gap = 0.0;
    for _ in 0..MOST_ROUNDS {
        let pulls = edges.pulls_on(&moving);
        gap = (dot(&pulls.gaps, &pulls.gaps) / COUNT as f32).sqrt();
        let Some(motion) = pulls.best_motion() else { break };
        let factor = Point::new(1.0 + motion[0], motion[1]);
        turn += f64::from(factor.arg());
        if motion.amax() < SETTLED {
            break;
        }
        moving = moving.moved(factor, Point::new(motion[2], motion[3]));
    }
    Settled { turn, gap: gap.into() }
}

impl Points {
    #[inline(always)]
    fn at(&self, t: usize) -> Point {
        Point::new(self.x[t], self.y[t])
    }

    #[inline(always)]
    fn set(&mut self, t: usize, point: Point) {
        self.x[t] = point.re;
        self.y[t] = point.im;
    }

    #[inline(always)]
    fn moved(mut self, factor: Point, offset: Point) -> Self {
        for t in 0..COUNT {
            self.set(t, self.at(t) * factor + offset);
        }
        self
    }

    /// The unit direction of the ring at each point.
    #[inline(always)]
    fn tangents(&self) -> Self {
        let x = wrapped(&self.x);
        let y = wrapped(&self.y);
        let mut tangents = *self;
        for t in 0..COUNT {
            let chord = Point::new(x[REACH + t + 1] - x[REACH + t - 1], y[REACH + t + 1] - y[REACH + t - 1]);
            tangents.set(t, chord * (chord.norm_sqr().sqrt() + LEAST_EDGE).recip());
        }
        tangents
    }
}

/// Values with those of [`REACH`] more points at each end.
type Wrapped = [f32; COUNT + 2 * REACH];

#[inline(always)]
fn wrapped(values: &Values) -> Wrapped {
    let mut wrapped = [0.0; COUNT + 2 * REACH];
    wrapped[..REACH].copy_from_slice(&values[COUNT - REACH..]);
    wrapped[REACH..REACH + COUNT].copy_from_slice(values);
    wrapped[REACH + COUNT..].copy_from_slice(&values[..REACH]);
    wrapped
}

/// The fixed ring, as a line through each point.
struct Edges {
    x: Wrapped,
    y: Wrapped,
    tangent_x: Wrapped,
    tangent_y: Wrapped,
}

impl Edges {
    #[inline(always)]
    fn of(points: &Points) -> Self {
        let tangents = points.tangents();
        Self {
            x: wrapped(&points.x),
            y: wrapped(&points.y),
            tangent_x: wrapped(&tangents.x),
            tangent_y: wrapped(&tangents.y),
        }
    }

    /// Each point is pulled by the nearest edge that runs its way.
    #[inline(always)]
    fn pulls_on(&self, points: &Points) -> Pulls {
        let directions = points.tangents();
        let mut least_costs = [f32::INFINITY; COUNT];
        let mut gaps = [0.0; COUNT];
        let mut tangents = directions;
        for offset in 0..=2 * REACH {
            for t in 0..COUNT {
                let toward = Point::new(self.x[t + offset], self.y[t + offset]) - points.at(t);
                let tangent = Point::new(self.tangent_x[t + offset], self.tangent_y[t + offset]);
                let cost = toward.norm_sqr() - CROSSWISE * (tangent * directions.at(t).conj()).re;
                let is_nearer = cost < least_costs[t];
                let choose = |new: f32, old: f32| std::hint::select_unpredictable(is_nearer, new, old);
                least_costs[t] = choose(cost, least_costs[t]);
                gaps[t] = choose((toward * tangent.conj()).im, gaps[t]);
                tangents.x[t] = choose(tangent.re, tangents.x[t]);
                tangents.y[t] = choose(tangent.im, tangents.y[t]);
            }
        }
        let along_edges = |t: usize| points.at(t) * tangents.at(t).conj();
        let effects =
            [each(|t| along_edges(t).im), each(|t| along_edges(t).re), each(|t| -tangents.y[t]), tangents.x];
        Pulls { gaps, effects }
    }
}

struct Pulls {
    /// How far to the left of each point its edge lies.
    gaps: Values,
    /// How far leftward each point goes for a unit of each part of a motion: growing, turning, and moving in x and y.
    effects: [Values; 4],
}

impl Pulls {
    /// By weighted least squares.
    #[inline(always)]
    fn best_motion(&self) -> Option<Vector4<f32>> {
        let mut sizes: Values = each(|t| self.gaps[t].abs());
        let (_, &mut median_gap, _) = sizes.select_nth_unstable_by(COUNT / 2, f32::total_cmp);
        let per_far_gap = (FAR_GAP * median_gap + LEAST_GAP).recip();
        let weights: Values = each(|t| (1.0 + (self.gaps[t] * per_far_gap).powi(2)).powi(2).recip());

        let mut normal = Matrix4::from_diagonal_element(DAMPING * sum(&weights));
        let mut wanted = Vector4::zeros();
        for (row, effect) in self.effects.iter().enumerate() {
            let weighted = each(|t| weights[t] * effect[t]);
            wanted[row] = dot(&weighted, &self.gaps);
            // The factoring reads only the lower triangle.
            for column in 0..=row {
                normal[(row, column)] += dot(&weighted, &self.effects[column]);
            }
        }
        Some(normal.cholesky()?.solve(&wanted))
    }
}

#[inline(always)]
fn dot(a: &Values, b: &Values) -> f32 {
    sum(&each::<_, COUNT>(|t| a[t] * b[t]))
}
