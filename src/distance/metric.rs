//! The Lp metrics, in `f64` and with early abandon. Every distance that ridx reports comes from here.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::shape::Dims;

/// The inner distance of an index: an Lp norm, over every point of every channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metric(f64);

/// Points summed between two looks at the limit.
const BLOCK: usize = 4;

/// A partial sum must pass its limit by this factor, or a tie might be abandoned. A sum has at most 2¹⁵ terms, each
/// rounded by 2⁻⁵³, which comes to under 4·10⁻¹².
pub(super) const SUM_ROUNDING: f64 = 1.0 + 1e-11;

/// The square of a distance below this is near the end of `f32`'s range, 10⁻³⁸, so a kernel may have lost it.
pub(crate) const F32_UNDERFLOW: f64 = 1e-16;

/// The roundings in an `f32` distance beside those of its sum: differences, powers, and a root.
const ROUNDINGS_BESIDE_THE_SUM: usize = 256;

impl Metric {
    /// The sum of absolute differences.
    pub const L1: Self = Self(1.0);
    /// The Euclidean distance.
    pub const L2: Self = Self(2.0);
    /// The largest absolute difference.
    pub const LINF: Self = Self(f64::INFINITY);

    /// The Lp norm for any `p` from 1 up. Below 1 the triangle inequality fails.
    pub fn new(p: f64) -> Result<Self, Error> {
        if p >= 1.0 {
            Ok(Self(p))
        } else {
            Err(Error::Usage(format!("a metric's P must be at least 1, not {p}")))
        }
    }

    /// The exponent.
    pub fn p(self) -> f64 {
        self.0
    }

    /// The most that the Euclidean distance can be, for each unit of this one.
    pub(crate) fn euclidean_factor(self, dims: Dims) -> f64 {
        let points = (dims.channels + dims.traits) * dims.length;
        (points as f64).powf(0.5 - self.0.recip()).max(1.0)
    }

    /// The same for a head alone, which has at most `coefficients` in a channel. With `v` the head of a
    /// difference `d`, `‖v‖² = v·d ≤ ‖v‖_q ‖d‖_p`, and no point of `v` exceeds `√(2m/n) ‖v‖`.
    pub(crate) fn head_factor(self, dims: Dims, coefficients: usize) -> f64 {
        (2.0 * coefficients as f64 / dims.length as f64).min(1.0).powf(self.0.recip() - 0.5)
    }

    /// The share by which a distance that was summed in `f32` may be wrong: one rounding for each term, and the rest.
    pub(crate) fn f32_rounding(dims: Dims) -> f64 {
        (dims.values() + ROUNDINGS_BESIDE_THE_SUM) as f64 * f64::from(f32::EPSILON)
    }

    /// The distance over pairs of channels, or `None` once it is sure to pass `limit`. Adds the number of
    /// points that it compared to `ops`.
    #[inline(always)]
    pub(crate) fn distance<'a>(
        self,
        channels: impl Iterator<Item = (&'a [f32], &'a [f32])> + Clone,
        limit: f64,
        ops: &mut u64,
    ) -> Option<f64> {
        let add = |a, b| a + b;
        match self {
            Self::L1 => fold(channels, limit * SUM_ROUNDING, ops, |gap| gap, add),
            Self::L2 => {
                fold(channels, limit * limit * SUM_ROUNDING, ops, |gap| gap * gap, add).map(f64::sqrt)
            }
            Self::LINF => fold(channels, limit, ops, |gap| gap, f64::max),
            // Powers overflow, so each pass measures in a unit that keeps its terms near 1.
            Self(p) => {
                if limit > 0.0 && limit.is_finite() {
                    let unit = limit * SUM_ROUNDING;
                    fold(channels.clone(), 1.0, ops, |gap| (gap / unit).powf(p), add)?;
                }
                let unit = fold(channels.clone(), limit, ops, |gap| gap, f64::max)?.max(f64::MIN_POSITIVE);
                let sum = fold(channels, f64::INFINITY, ops, |gap| (gap / unit).powf(p), add)?;
                Some(unit * sum.powf(p.recip()))
            }
        }
    }
}

/// Folds in the first series' order whatever the shift, so rolled copies of a shape tie exactly.
#[inline(always)]
fn fold<'a>(
    channels: impl Iterator<Item = (&'a [f32], &'a [f32])>,
    limit: f64,
    ops: &mut u64,
    term: impl Fn(f64) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> Option<f64> {
    let term = |a: f32, b: f32| term((f64::from(a) - f64::from(b)).abs());
    let mut total = 0.0;
    for (a, b) in channels {
        let (a_blocks, a_rest) = a.as_chunks::<BLOCK>();
        let (b_blocks, b_rest) = b.as_chunks::<BLOCK>();
        for (done, (a, b)) in a_blocks.iter().zip(b_blocks).enumerate() {
            let terms: [f64; BLOCK] = std::array::from_fn(|i| term(a[i], b[i]));
            total = join(total, join(join(terms[0], terms[2]), join(terms[1], terms[3])));
            if total > limit {
                *ops += ((done + 1) * BLOCK) as u64;
                return None;
            }
        }
        for (&a, &b) in a_rest.iter().zip(b_rest) {
            total = join(total, term(a, b));
        }
        *ops += a.len() as u64;
    }
    (total <= limit).then_some(total)
}

impl Default for Metric {
    fn default() -> Self {
        Self::L2
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::L1 => f.pad("l1"),
            Self::L2 => f.pad("l2"),
            Self::LINF => f.pad("linf"),
            Self(p) => p.fmt(f),
        }
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown =
            |_| Error::Usage(format!("a metric is l2, l1, linf or a number from 1 up, not {name:?}"));
        Self::new(name.strip_prefix(['l', 'L']).unwrap_or(name).parse().map_err(unknown)?)
    }
}
