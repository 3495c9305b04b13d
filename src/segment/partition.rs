//! Splits a segment's shapes into cells, k-d fashion.

use rayon::prelude::*;

use crate::distance::LANES;

/// A shape on its way to its row.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// What it is being sorted by: a magnitude, and in the end `RD` to its centre.
    pub key: f32,
    pub arrival: u32,
}

impl Entry {
    /// Total, so that the same input gives the same file on any number of threads.
    pub fn order(a: &Self, b: &Self) -> std::cmp::Ordering {
        a.key.total_cmp(&b.key).then(a.arrival.cmp(&b.arrival))
    }
}

/// Reorders `entries` so that each `cell_rows` of them are alike in `magnitudes`, which has `width` for
/// each arrival. Cuts fall between the directory's nodes, so that its boxes do not overlap.
pub(super) fn split(entries: &mut [Entry], cell_rows: usize, magnitudes: &[f32], width: usize) {
    let cells = entries.len().div_ceil(cell_rows);
    if cells <= 1 {
        return;
    }
    let of = |entry: &Entry| &magnitudes[entry.arrival as usize * width..][..width];
    let sample = entries.iter().step_by(entries.len().div_ceil(512)).map(of);
    let spread = |dimension: usize| {
        let values = sample.clone().map(|point| f64::from(point[dimension]));
        let mean = values.clone().sum::<f64>() / sample.len() as f64;
        values.map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let spreads = (0..width).map(|dimension| (spread(dimension), dimension));
    let widest = spreads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, dimension)| dimension);
    entries.par_iter_mut().with_min_len(1 << 16).for_each(|entry| entry.key = of(entry)[widest]);

    let subtree = LANES.pow((cells - 1).ilog(LANES));
    let cut = cells.div_ceil(subtree) / 2 * subtree * cell_rows;
    entries.select_nth_unstable_by(cut, Entry::order);
    let (left, right) = entries.split_at_mut(cut);
    rayon::join(|| split(left, cell_rows, magnitudes, width), || split(right, cell_rows, magnitudes, width));
}
