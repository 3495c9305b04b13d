//! The ways of laying one series on another.

use super::Metric;

/// Which ways of laying one series on another count, and how each is measured.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub metric: Metric,
    pub mirror: bool,
    /// The largest shift either way. From `n / 2` up, every shift counts.
    pub max_shift: usize,
    /// The points by which the Euclidean metric may warp, below `n`.
    pub band: usize,
}

impl Comparison {
    /// `RD` itself, by which runs are sorted.
    pub fn plain(metric: Metric) -> Self {
        Self { metric, mirror: false, max_shift: usize::MAX, band: 0 }
    }

    pub fn is_warped(self) -> bool {
        self.band > 0
    }

    /// The values that [`Pose::mirrored`] takes.
    pub fn sides(self) -> &'static [bool] {
        if self.mirror { &[false, true] } else { &[false] }
    }

    /// Every pose that counts, for series of this length.
    pub fn poses(self, length: usize) -> impl Iterator<Item = Pose> {
        let shifts = move |&mirrored: &bool| (0..length).map(move |shift| Pose { shift, mirrored });
        self.sides().iter().flat_map(shifts).filter(move |pose| pose.turn(length) <= self.max_shift)
    }
}

/// One way to lay a stored series on the query: mirror it or not, then shift it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pose {
    /// From 0 to `n - 1`.
    pub shift: usize,
    pub mirrored: bool,
}

impl Pose {
    /// The size of the shift, whichever way is shorter.
    pub fn turn(self, length: usize) -> usize {
        self.shift.min(length - self.shift)
    }
}

/// A pose and its distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alignment {
    pub distance: f64,
    pub pose: Pose,
}

impl Alignment {
    /// Among equal distances the unmirrored pose wins, then the smaller turn, then the anticlockwise one.
    pub(super) fn beats(self, other: Self, length: usize) -> bool {
        let rank = |Self { distance, pose }| (distance, pose.mirrored, pose.turn(length), pose.shift);
        rank(self) < rank(other)
    }
}
