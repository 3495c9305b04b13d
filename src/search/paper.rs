//! The published search and nothing else: the RL walk over shapes, the DL walk over shifts, and early
//! abandon over points, with the best distance so far passed down through all three.

use super::nearest::Ordered;
use super::walk::Walk;
use super::{Search, Target};
use crate::Result;
use crate::distance::{Alignment, Pose, Scorer, Span};
use crate::segment::{Cell, DistanceList, partition_point};
use crate::storage::Row;

/// The triangle inequality holds for true distances, and a computed one is within this share of its own.
const ROUNDING: f64 = 1e-10;

fn measured(distance: f64) -> Span {
    Span::around(distance, distance * ROUNDING)
}

impl Search<'_> {
    pub(super) fn paper(&mut self) -> Result<()> {
        let mut cells = Vec::new();
        for target in self.targets {
            for cell in (0..target.reader.layout.cells()).map(Cell) {
                cells.push((self.centre_distances(target, cell)?, target, cell));
            }
        }
        // With many centres, the nearest is the likeliest to shrink the radius.
        cells.sort_by_key(|(distances, ..)| distances[0]);
        for (distances, target, cell) in cells {
            self.walk_run(target, cell, &distances)?;
        }
        Ok(())
    }

    /// `RD(Q, C)`, and `RD(mirror Q, C)` if mirror images count, the lesser first. Keys are distances over
    /// all shifts, so these are too, whatever the query's reach.
    fn centre_distances(&mut self, target: &Target, cell: Cell) -> Result<Vec<Ordered>> {
        let (centre, comparison) =
            (Row(target.reader.layout.rows_of(cell).start as u32), self.scorer.comparison());
        let series = self.read(target.place(centre))?;
        let list = target.reader.distance_list(centre, comparison.metric)?;
        self.scorer.load(series);
        let mut distances = Vec::new();
        for &mirrored in comparison.sides() {
            let mut best = None;
            self.stats.rotation_distances += 1;
            walk_shifts(&mut self.scorer, &list, mirrored, usize::MAX, f64::INFINITY, &mut best)?;
            distances.push(Ordered::new(best.map_or(0.0, |best| best.distance)));
        }
        distances.sort_unstable();
        Ok(distances)
    }

    /// Walks from each of the query's places in the run. The second walk passes over what the first saw.
    fn walk_run(&mut self, target: &Target, cell: Cell, places: &[Ordered]) -> Result<()> {
        let (reader, run) = (target.reader, target.reader.run(cell));
        let (rows, mut seen) = (reader.layout.rows_of(cell), 0..0);
        for place in places {
            let query = measured(place.get());
            let mut walk = Walk::new(rows.len(), query, run.entry_position(query)?, |entry| run.key(entry))?;
            let mut fetched = vec![false; run.leaves];
            while let Some(entry) = walk.next(self.nearest.radius() * (1.0 + ROUNDING))? {
                let (row, index) = (Row((rows.start + entry) as u32), entry / reader.layout.leaf_rows);
                if !std::mem::replace(&mut fetched[index], true) {
                    let leaf = run.leaf(index)?;
                    let ring = leaf.ring(run.fence(index)?, query, self.nearest.radius());
                    reader.prefetch_series(leaf.row(ring.start).index()..leaf.row(ring.end).index());
                }
                if !seen.contains(&entry) && target.shows(row) {
                    self.measure_by_list(target, row)?;
                }
            }
            seen = walk.visited();
        }
        Ok(())
    }

    fn measure_by_list(&mut self, target: &Target, row: Row) -> Result<()> {
        let (comparison, mut walked) = (self.scorer.comparison(), Ok(()));
        let list = target.reader.distance_list(row, comparison.metric)?;
        self.measure(target.place(row), |scorer, series, limit| {
            scorer.load(series);
            let mut best = None;
            let mut sides = comparison.sides().iter();
            walked = sides.try_for_each(|&mirrored| {
                walk_shifts(scorer, &list, mirrored, comparison.reach, limit, &mut best)
            });
            best
        })?;
        walked
    }
}

/// The DL walk over the loaded series, whose unshifted self is the centre.
fn walk_shifts(
    scorer: &mut Scorer,
    list: &DistanceList,
    mirrored: bool,
    reach: usize,
    limit: f64,
    best: &mut Option<Alignment>,
) -> Result<()> {
    let (length, unshifted) = (scorer.dims().length, Pose { shift: 0, mirrored });
    let Some(distance) = scorer.inner(unshifted, f64::INFINITY) else { return Ok(()) };
    scorer.consider(best, unshifted, Some(distance), limit);

    let position = partition_point(list.len(), |index| Ok(list.distance(index).high < distance))?;
    let mut walk = Walk::new(list.len(), measured(distance), position, |index| Ok(list.distance(index)))?;
    while let Some(index) = walk.next(best.map_or(limit, |best| best.distance) * (1.0 + ROUNDING))? {
        let shift = list.shift(index);
        if shift <= reach {
            scorer.improve(best, Pose { shift, mirrored }, limit);
            if 2 * shift != length {
                scorer.improve(best, Pose { shift: length - shift, mirrored }, limit);
            }
        }
    }
    Ok(())
}
