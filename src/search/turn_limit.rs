//! A limit on the turn of outlines, which is more than a limit on the shift of their signatures.
//!
//! A signature is rolled upright by whole steps, so a copy that is turned within the limit may match one step beyond it.
//! If the shape is symmetric, as a pentagon is, its copy's signature may start at another corner, and match that much
//! further round. So a search takes in those shifts too, and counts one only where the outlines show such a copy.

use super::{Match, RowAddress};
use crate::Result;
use crate::distance::{Alignment, Pose, Scorer};
use crate::segment::Reader;
use crate::shape::{Ring, Turns};

/// In degrees. A copy that is turned to the very limit may be measured this far beyond it.
const ANGLE_NOISE: f64 = 0.5;

/// Gaps between two outlines, as shares of their radius.
mod gap {
    /// A copy's points lie within this of the original's edges,
    pub const TO_EDGES: f64 = 0.02;
    /// and within this of the points that are as far round.
    pub const IN_PAIRS: f64 = 0.1;
    /// One pairing is as good as another up to this many times its gap, and this much more.
    pub const AS_GOOD: f64 = 1.5;
    pub const NOISE: f64 = 0.003;
}

pub(crate) struct TurnLimit {
    degrees: f64,
    /// Tries only the shifts that are within the limit.
    strict: Scorer,
    query: Ring,
    /// The query's [`Ring::symmetry`]; but 1 if those turns are whole steps, since the signature then has it too.
    symmetry: usize,
}

impl TurnLimit {
    pub fn new(degrees: f64, strict: Scorer, query: Ring) -> Self {
        let symmetry = query.symmetry();
        let symmetry = if strict.dims().length.is_multiple_of(symmetry) { 1 } else { symmetry };
        Self { degrees, strict, query, symmetry }
    }

    /// The largest shift that counts for every shape.
    pub fn strict_shift(&self) -> usize {
        self.strict.comparison().max_shift
    }

    /// The largest shift at which a copy may match. A search's bounds must allow for it.
    pub fn widest_shift(&self) -> usize {
        if self.symmetry > 1 { usize::MAX } else { self.strict_shift() + 1 }
    }

    /// The best match of a shape that counts and is within `radius`. `best` is that of the `wide` scorer, which tries
    /// every shift up to the widest.
    pub fn allow(
        &mut self,
        wide: &mut Scorer,
        best: Match,
        reader: Reader,
        radius: f64,
    ) -> Result<Option<Match>> {
        if self.is_within(best.alignment.pose) {
            return Ok(Some(best));
        }
        let address = best.address;
        let series = reader.series(address.row)?;
        let mut allowed = self.strict.best(series, radius).map(|alignment| Match::new(address, alignment));
        wide.load(&series[..wide.dims().points()]);
        for &mirrored in wide.comparison().sides() {
            let nearer =
                self.beyond(wide, series, mirrored, allowed.map(|allowed| allowed.alignment), radius);
            if !nearer.is_empty()
                && let Some(stored) = reader.ring(&reader.record(address.row)?, mirrored)?
            {
                allowed = self.first_of_a_copy(address, &stored, &nearer).or(allowed);
            }
        }
        Ok(allowed)
    }

    fn is_within(&self, pose: Pose) -> bool {
        pose.turn(self.strict.dims().length) <= self.strict_shift()
    }

    /// The alignments of the loaded series on one side that are beyond the limit, might be a copy's, and beat `best`.
    /// Nearest first.
    fn beyond(
        &self,
        wide: &mut Scorer,
        series: &[f32],
        mirrored: bool,
        best: Option<Alignment>,
        radius: f64,
    ) -> Vec<Alignment> {
        let mut found = Vec::new();
        for pose in wide.poses().filter(|&pose| pose.mirrored == mirrored && !self.is_within(pose)) {
            if self.turns_within(pose).next().is_some() {
                let mut better = best;
                let in_pose = |wide: &mut Scorer, _: &[f32], limit| {
                    Some(Alignment { distance: wide.inner(pose, limit)?, pose })
                };
                if let Some(alignment) =
                    wide.with_traits(series, best.map_or(radius, |best| best.distance), in_pose)
                {
                    wide.keep_better(&mut better, alignment, radius);
                }
                found.extend(better.filter(|better| better.pose == pose));
            }
        }
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        found
    }

    /// The turns within the limit that a pose may stand for.
    fn turns_within(&self, pose: Pose) -> impl Iterator<Item = Turns> {
        let turns = Turns::of_shift(pose.shift, self.strict.dims().length);
        let by_symmetry = (0..self.symmetry).map(|part| 360.0 * part as f64 / self.symmetry as f64);
        by_symmetry.filter_map(move |by| turns.moved_within(by, self.degrees + ANGLE_NOISE))
    }

    /// The first alignment in which `stored` is a copy of the query that fits as well at a turn within the limit.
    fn first_of_a_copy(&self, address: RowAddress, stored: &Ring, alignments: &[Alignment]) -> Option<Match> {
        for &alignment in alignments {
            let turns = Turns::of_shift(alignment.pose.shift, self.strict.dims().length);
            let matched = self.query.pair_with(stored, turns);
            if matched.gap > gap::IN_PAIRS {
                return None;
            }
            for turns in self.turns_within(alignment.pose) {
                let pairing = self.query.pair_with(stored, turns);
                if pairing.gap > gap::AS_GOOD * matched.gap + gap::NOISE {
                    continue;
                }
                let fit = self.query.fit(stored, pairing);
                if fit.gap <= gap::TO_EDGES && fit.angle.abs() <= self.degrees + ANGLE_NOISE {
                    return Some(Match { address, alignment, angle: Some(fit.angle) });
                }
            }
        }
        None
    }
}
