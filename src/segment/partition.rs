//! Puts a segment's shapes in order: a k-d split into cells, and in each cell a sort by `RD` to a centre.

use rayon::prelude::*;

use super::draft::Arrivals;
use crate::Result;
use crate::distance::{Comparison, Fourier, LANES, Metric, Scorer};
use crate::progress::Tally;

/// A shape on its way to its row.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// What it is being sorted by: a magnitude, and in the end `RD` to its centre.
    pub key: f32,
    pub arrival: u32,
}

impl Entry {
    /// Total, so that the same input gives the same file on any number of threads.
    fn order(a: &Self, b: &Self) -> std::cmp::Ordering {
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

/// Sorts one cell's run.
pub(super) struct Sorter<'a> {
    pub shapes: &'a Arrivals,
    pub fourier: &'a Fourier,
    pub metric: Metric,
}

impl Sorter<'_> {
    /// The first entry is then the centre, or a turned copy of it, which is as good.
    pub fn sort(&self, cell: &mut [Entry], tally: &Tally) -> Result<()> {
        cell.par_sort_unstable_by_key(|entry| entry.arrival);
        cell.iter().take(4096).for_each(|entry| self.shapes.prefetch(entry.arrival as usize));
        let centre = self.choose_centre(cell);
        cell.par_chunks_mut(512).try_for_each(|entries| {
            let mut scorer = self.scorer(centre);
            for entry in entries.iter_mut() {
                let distance = scorer.distance(self.series(*entry));
                // Only a true copy may round to zero, and so stand in for the centre.
                entry.key = if distance > 0.0 { (distance as f32).max(f32::MIN_POSITIVE) } else { 0.0 };
            }
            tally.add(entries.len())
        })?;
        cell.par_sort_unstable_by(Entry::order);
        Ok(())
    }

    /// Of a few random candidates, the one whose rings leave the least of a sample, for a few random queries.
    fn choose_centre(&self, cell: &[Entry]) -> Entry {
        let size = (cell.len() / 16).min(1024);
        let few = size.isqrt().saturating_sub(1).min(16);
        if few < 2 {
            return cell[0];
        }
        let mut random = fastrand::Rng::with_seed(cell[0].arrival.into());
        let mut drawn = random.choose_multiple(cell.iter().copied(), size + 2 * few);
        random.shuffle(&mut drawn);
        let (candidates, others) = drawn.split_at(few);
        let (queries, sample) = others.split_at(few);

        let nearest = |query: &Entry| {
            let mut scorer = self.scorer(*query);
            let nearer = |limit, entry: &Entry| {
                scorer.best(self.series(*entry), limit).map_or(limit, |best| best.distance)
            };
            sample.iter().fold(f64::INFINITY, nearer)
        };
        let radii: Vec<f64> = queries.par_iter().map(nearest).collect();
        let survivors = |candidate: &&Entry| -> usize {
            let mut scorer = self.scorer(**candidate);
            let keys: Vec<f64> = others.iter().map(|entry| scorer.distance(self.series(*entry))).collect();
            let (query_keys, sample_keys) = keys.split_at(few);
            let in_ring = |(query, radius): (&f64, &f64)| {
                sample_keys.iter().filter(|key| (*key - query).abs() <= *radius).count()
            };
            query_keys.iter().zip(&radii).map(in_ring).sum()
        };
        candidates
            .par_iter()
            .min_by_key(|entry| (survivors(entry), entry.arrival))
            .copied()
            .unwrap_or(cell[0])
    }

    fn scorer(&self, entry: Entry) -> Scorer {
        Scorer::new(self.fourier, self.series(entry), Comparison::plain(self.metric))
    }

    fn series(&self, entry: Entry) -> &[f32] {
        self.shapes.series(entry.arrival as usize)
    }
}
