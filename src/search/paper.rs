//! The published search and nothing else: the RL walk over shapes, the DL walk over shifts, and early
//! abandon over points, with the best distance so far passed down through all three.

use std::convert::Infallible;

use super::walk::Walk;
use super::{Search, Target};
use crate::Result;
use crate::distance::{Alignment, Interval, Pose, Scorer};
use crate::segment::{Cell, DistanceList, partition_point};
use crate::storage::Row;

/// The triangle inequality holds for true distances, and a computed one is within this share of its own: a sum of
/// 2¹⁵ terms in `f64` is good to 4·10⁻¹², and powers add a few roundings more.
const ROUNDING: f64 = 1e-10;

fn measured(distance: f64) -> Interval {
    Interval::around(distance, distance * ROUNDING)
}

/// A cell whose centre has been measured.
struct LocatedCell<'a> {
    target: &'a Target<'a>,
    cell: Cell,
    /// `RD(Q, C)`, and `RD(mirror Q, C)` if mirror images count, the lesser first.
    to_centre: Vec<f64>,
}

pub(super) fn search(search: &mut Search) -> Result<()> {
    let mut cells = Vec::new();
    for target in search.targets {
        for cell in (0..target.reader.layout.cells()).map(Cell) {
            cells.push(LocatedCell { target, cell, to_centre: distances_to_centre(search, target, cell)? });
        }
    }
    // With many centres, the nearest is the likeliest to shrink the radius.
    cells.sort_by(|a, b| a.to_centre[0].total_cmp(&b.to_centre[0]));
    for cell in &cells {
        walk_run(search, cell)?;
    }
    Ok(())
}

/// Keys are distances over all shifts, so these are too, whatever the query's limit.
fn distances_to_centre(search: &mut Search, target: &Target, cell: Cell) -> Result<Vec<f64>> {
    let centre = target.reader.layout.centre_of(cell);
    let series = search.read(target.address(centre))?;
    let list = target.reader.distance_list(centre)?;
    let mut distances = Vec::new();
    for &mirrored in search.scorer.comparison().sides() {
        search.stats.rotation_distances += 1;
        let best = search.scorer.with_traits(series, f64::INFINITY, |scorer, channels, limit| {
            let mut walk = ShiftWalk { list: &list, max_shift: usize::MAX, limit, best: None };
            scorer.load(channels);
            walk.one_side(scorer, mirrored);
            walk.best
        });
        distances.push(best.map_or(0.0, |best| best.distance));
    }
    distances.sort_unstable_by(f64::total_cmp);
    Ok(distances)
}

/// Walks from each of the query's positions in the run. The second walk passes over what the first saw.
fn walk_run(search: &mut Search, located: &LocatedCell) -> Result<()> {
    let target = located.target;
    let reader = target.reader;
    let run = reader.run(located.cell);
    let rows = reader.layout.rows_of(located.cell);
    let mut seen = 0..0;
    for &to_centre in &located.to_centre {
        let query = measured(to_centre);
        let mut walk = Walk::new(rows.len(), query, run.entry_position(query)?, |entry| run.key(entry))?;
        let mut is_prefetched = vec![false; run.leaves];
        while let Some(entry) = walk.next(search.nearest.radius() * (1.0 + ROUNDING))? {
            let index = entry / reader.layout.leaf_rows;
            if !is_prefetched[index] {
                let leaf = run.leaf(index)?;
                reader.prefetch_series(leaf.rows(leaf.ring(query, search.nearest.radius())));
                is_prefetched[index] = true;
            }
            let row = Row((rows.start + entry) as u32);
            if !seen.contains(&entry) && target.shows(row) {
                let list = reader.distance_list(row)?;
                search.measure(target.address(row), |scorer, series, limit| {
                    scorer.with_traits(series, limit, |scorer, channels, limit| {
                        by_list(scorer, channels, &list, limit)
                    })
                })?;
            }
        }
        seen = walk.visited();
    }
    Ok(())
}

fn by_list(scorer: &mut Scorer, channels: &[f32], list: &DistanceList, limit: f64) -> Option<Alignment> {
    let comparison = scorer.comparison();
    let mut walk = ShiftWalk { list, max_shift: comparison.max_shift, limit, best: None };
    scorer.load(channels);
    for &mirrored in comparison.sides() {
        walk.one_side(scorer, mirrored);
    }
    walk.best
}

/// The DL walk over the scorer's loaded series, whose unshifted self is the centre.
struct ShiftWalk<'a> {
    list: &'a DistanceList<'a>,
    max_shift: usize,
    limit: f64,
    best: Option<Alignment>,
}

impl ShiftWalk<'_> {
    fn one_side(&mut self, scorer: &mut Scorer, mirrored: bool) {
        let length = scorer.dims().length;
        let unshifted = Pose { shift: 0, mirrored };
        let Some(distance) = scorer.inner(unshifted, f64::INFINITY) else { return };
        scorer.keep_better(&mut self.best, Alignment { distance, pose: unshifted }, self.limit);

        // The list is in memory, so nothing here can fail.
        let list = self.list;
        let Ok(position) =
            partition_point(list.len(), |index| Ok::<_, Infallible>(list.distance(index).high < distance));
        let Ok(mut walk) = Walk::new(list.len(), measured(distance), position, |index| {
            Ok::<_, Infallible>(list.distance(index))
        });
        while let Ok(Some(index)) = walk.next(self.radius()) {
            let shift = list.shift(index);
            if shift <= self.max_shift {
                scorer.improve(&mut self.best, Pose { shift, mirrored }, self.limit);
                if 2 * shift != length {
                    scorer.improve(&mut self.best, Pose { shift: length - shift, mirrored }, self.limit);
                }
            }
        }
    }

    fn radius(&self) -> f64 {
        self.best.map_or(self.limit, |best| best.distance) * (1.0 + ROUNDING)
    }
}
