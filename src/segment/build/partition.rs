//! Splits a segment's shapes into cells, k-d fashion.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::Result;
use crate::progress::Tally;
use crate::vector::LANES;

/// The most shapes by which the widest dimension is judged.
const SAMPLE: usize = 512;

/// Fewer keys than this are not worth a second thread.
const KEYS_PER_TASK: usize = 1 << 16;

/// A shape on its way to its row.
#[derive(Clone, Copy)]
pub(super) struct SortItem {
    /// What it is being sorted by: a magnitude, and in the end `RD` to its centre.
    pub key: f32,
    /// Its position among the staged shapes.
    pub arrival: u32,
}

impl SortItem {
    /// Total, so that the same input gives the same file on any number of threads.
    pub fn order(a: &Self, b: &Self) -> Ordering {
        a.key.total_cmp(&b.key).then(a.arrival.cmp(&b.arrival))
    }
}

/// Reorders `items` so that each `cell_rows` of them are alike in `magnitudes`, which has `width` for
/// each arrival. Cuts fall between the directory's nodes, so that its boxes do not overlap.
pub(super) fn into_cells(
    items: &mut [SortItem],
    cell_rows: usize,
    magnitudes: &[f32],
    width: usize,
    tally: &Tally,
) -> Result<()> {
    let cells = items.len().div_ceil(cell_rows);
    if cells <= 1 {
        return Ok(());
    }
    tally.check()?;
    let point_of = |item: &SortItem| &magnitudes[item.arrival as usize * width..][..width];
    let sample: Vec<&[f32]> = items.iter().step_by(items.len().div_ceil(SAMPLE)).map(point_of).collect();
    let widest = widest_dimension(&sample, width);
    items.par_iter_mut().with_min_len(KEYS_PER_TASK).for_each(|item| item.key = point_of(item)[widest]);

    let cells_per_child = LANES.pow((cells - 1).ilog(LANES));
    let children = cells.div_ceil(cells_per_child);
    let cut = children / 2 * cells_per_child * cell_rows;
    items.select_nth_unstable_by(cut, SortItem::order);
    let (left, right) = items.split_at_mut(cut);
    let split = |half: &mut [SortItem]| into_cells(half, cell_rows, magnitudes, width, tally);
    let (left, right) = rayon::join(|| split(left), || split(right));
    left.and(right)
}

/// The one in which the points vary most.
fn widest_dimension(points: &[&[f32]], width: usize) -> usize {
    let spread = |dimension: usize| {
        let values = points.iter().map(|point| f64::from(point[dimension]));
        let mean = values.clone().sum::<f64>() / points.len() as f64;
        values.map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let spreads: Vec<f64> = (0..width).map(spread).collect();
    (0..width).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0)
}
