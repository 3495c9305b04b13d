//! Leaves: pages of entries sorted by key, which is `RD` to the cell's centre.
//!
//! A leaf is three columns: magnitudes, brief sketches and keys. Its fence holds what decodes them, and
//! all that a search needs to pass the leaf by unread.

use std::ops::Range;

use zerocopy::{FromBytes, IntoBytes};

use super::directory::BoundingBox;
use super::layout::{FENCE_SCALARS, LeafColumns};
use crate::codec::{Brief, Code, Head, MagnitudeBlock, MagnitudeGrid, Quad, Sketch, TruncatedSpectrum};
use crate::distance::Interval;
use crate::storage::{PAGE_SIZE, Row};

/// A key is rounded to `f32` from a distance that is itself good to a fiftieth of that. This is twice as much.
const KEY_ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// A key that is not zero is stored as at least this, so it may be too large by as much.
const LEAST_KEY: f64 = f32::MIN_POSITIVE as f64;

/// The steps from a leaf's first key to its last.
const KEY_STEPS: f64 = u8::MAX as f64;

/// The first key, the last, the sketches' scale, the grid's step, then the box's lows and highs.
#[derive(Clone, Copy)]
pub(crate) struct Fence<'a>(pub(super) &'a [f32]);

impl<'a> Fence<'a> {
    pub(super) fn first_key(self) -> f64 {
        self.0[0].into()
    }

    pub(super) fn last_key(self) -> f64 {
        self.0[1].into()
    }

    fn sketch_scale(self) -> f32 {
        self.0[2]
    }

    pub fn grid(self) -> MagnitudeGrid<'a> {
        MagnitudeGrid { lows: self.lows(), step: self.0[3] }
    }

    pub fn lows(self) -> &'a [f32] {
        &self.0[FENCE_SCALARS..self.highs_start()]
    }

    pub fn highs(self) -> &'a [f32] {
        &self.0[self.highs_start()..]
    }

    fn highs_start(self) -> usize {
        (self.0.len() + FENCE_SCALARS) / 2
    }

    /// The keys of the whole leaf.
    pub fn keys(self) -> Interval {
        Interval { low: self.key(0).low, high: self.key(u8::MAX).high }
    }

    /// The key that a code stands for. Along a run, neither end of these intervals ever falls.
    pub fn key(self, code: u8) -> Interval {
        let step = self.key_step();
        let Interval { low, high } = Interval::around(self.first_key() + f64::from(code) * step, step / 2.0);
        Interval {
            low: low.max(self.first_key()) * (1.0 - KEY_ROUNDING) - LEAST_KEY,
            high: high.min(self.last_key()) * (1.0 + KEY_ROUNDING),
        }
    }

    fn key_step(self) -> f64 {
        (self.last_key() - self.first_key()) * (1.0 / KEY_STEPS)
    }
}

pub(crate) struct Leaf<'a> {
    pub fence: Fence<'a>,
    first_row: Row,
    /// The keys' codes, one for each entry.
    pub keys: &'a [u8],
    magnitudes: &'a [MagnitudeBlock],
    sketches: &'a [Quad],
    width: usize,
}

impl<'a> Leaf<'a> {
    /// The leaf that holds `rows`, for a brief head of this width.
    pub(super) fn decode(fence: Fence<'a>, page: &'a [u8], rows: Range<usize>, width: usize) -> Self {
        let columns = LeafColumns::new(width);
        let (magnitudes, rest) = page.split_at(columns.rows * columns.magnitude_bytes);
        let (sketches, keys) = <[Quad]>::ref_from_prefix_with_elems(rest, columns.rows * Brief::quads(width))
            .expect("a page is aligned, and has room for its columns");
        let (magnitudes, _) = magnitudes.as_chunks();
        Self {
            fence,
            first_row: Row(rows.start as u32),
            keys: &keys[..rows.len()],
            magnitudes,
            sketches,
            width,
        }
    }

    pub fn row(&self, slot: usize) -> Row {
        Row(self.first_row.0 + slot as u32)
    }

    pub fn rows(&self, slots: Range<usize>) -> Range<usize> {
        self.first_row.index() + slots.start..self.first_row.index() + slots.end
    }

    /// The slots whose keys may be within `radius` of the query's distance to the centre.
    pub fn ring(&self, query: Interval, radius: f64) -> Range<usize> {
        // Twice the rounding, since these are the inverses of the factors in `Fence::key`.
        let least_key = (query.low - radius) * (1.0 - 2.0 * KEY_ROUNDING);
        let greatest_key = (query.high + radius + LEAST_KEY) * (1.0 + 2.0 * KEY_ROUNDING);
        let per_step = self.fence.key_step().recip();
        let steps = |key: f64| (key - self.fence.first_key()) * per_step;
        // Casts saturate, and take NaN to 0.
        let least_code = (steps(least_key) - 0.5) as u8;
        let greatest_code = (steps(greatest_key) + 0.5) as u8;

        let below = if least_code == 0 { 0 } else { self.count_keys(|code| code < least_code) };
        let above = if greatest_code == u8::MAX { 0 } else { self.count_keys(|code| code > greatest_code) };
        below..(self.keys.len() - above).max(below)
    }

    /// A leaf has few enough entries to count in a byte, which the compiler vectorises.
    #[inline(always)]
    fn count_keys(&self, counts: impl Fn(u8) -> bool) -> usize {
        self.keys.iter().map(|&code| u8::from(counts(code))).sum::<u8>().into()
    }

    /// The magnitudes of some groups of sixteen entries.
    pub fn magnitudes(&self, groups: Range<usize>) -> &'a [MagnitudeBlock] {
        let blocks = MagnitudeGrid::blocks_per_group(self.width);
        &self.magnitudes[groups.start * blocks..groups.end * blocks]
    }

    pub(super) fn magnitude_code(&self, slot: usize, dimension: usize) -> u8 {
        self.magnitudes.as_flattened()[self.fence.grid().position(slot, dimension)]
    }

    #[inline]
    pub fn sketch(&self, slot: usize) -> Sketch<'a> {
        let quads = Brief::quads(self.width);
        Sketch { quads: &self.sketches[slot * quads..][..quads], scale: self.fence.sketch_scale() }
    }
}

pub(super) struct EncodedLeaf {
    pub fence: Vec<f32>,
    pub page: Vec<u8>,
    pub bounds: BoundingBox,
}

/// From the entries' sorted keys, and their spectra as `head` truncates them.
pub(super) fn encode(head: &Head, keys: &[f32], spectra: &[TruncatedSpectrum]) -> EncodedLeaf {
    let width = head.width();
    let magnitudes: Vec<f32> = spectra.iter().flat_map(|spectrum| head.magnitudes(spectrum)).collect();
    let mut bounds = BoundingBox::of_point(&magnitudes[..width]);
    for point in magnitudes.chunks(width).skip(1) {
        bounds.include(point, point);
    }
    let step = MagnitudeGrid::step_for(&bounds.lows, &bounds.highs);
    let scalars: [f32; FENCE_SCALARS] = [keys[0], keys[keys.len() - 1], Brief::scale(spectra), step];
    let fence_words = [&scalars[..], &bounds.lows, &bounds.highs].concat();
    let fence = Fence(&fence_words);
    let grid = fence.grid();

    let columns = LeafColumns::new(width);
    let mut page = vec![0; PAGE_SIZE];
    let (magnitude_column, rest) = page.split_at_mut(columns.rows * columns.magnitude_bytes);
    let (sketch_column, key_column) = rest.split_at_mut(columns.rows * columns.sketch_bytes);
    for (slot, (point, spectrum)) in magnitudes.chunks(width).zip(spectra).enumerate() {
        for (dimension, &magnitude) in point.iter().enumerate() {
            magnitude_column[grid.position(slot, dimension)] = grid.code(dimension, magnitude);
        }
        let sketch = Brief::encode(spectrum, fence.sketch_scale());
        let sketch = sketch.as_bytes();
        sketch_column[slot * columns.sketch_bytes..][..sketch.len()].copy_from_slice(sketch);
        // If all keys are equal this divides zero by zero, and NaN casts to the right code.
        key_column[slot] = ((f64::from(keys[slot]) - fence.first_key()) / fence.key_step() + 0.5) as u8;
    }
    EncodedLeaf { fence: fence_words, page, bounds }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::{Fourier, plain};
    use crate::vector::at_every_width;

    #[test]
    fn the_ring_agrees_with_a_plain_loop() {
        at_every_width(|| {
            let mut random = fastrand::Rng::with_seed(1);
            let dims = plain::SIZES[0];
            let head = Head::new(dims, vec![0.0], &[]).unwrap();
            let mut keys: Vec<f32> = (0..100).map(|_| 2.0 + 5.0 * random.f32()).collect();
            keys.sort_by(f32::total_cmp);
            let mut transformer = Fourier::new(dims).transformer();
            let spectrum = |_| head.truncate(&transformer.spectrum(&plain::series(&mut random, dims)));
            let encoded = encode(&head, &keys, &keys.iter().map(spectrum).collect::<Vec<_>>());
            let page: Vec<Quad> = encoded
                .page
                .chunks(size_of::<Quad>())
                .map(|bytes| Quad::read_from_bytes(bytes).unwrap())
                .collect();
            let leaf = Leaf::decode(Fence(&encoded.fence), page.as_bytes(), 0..keys.len(), head.width());

            for _ in 0..200 {
                let query = Interval::around(9.0 * random.f64(), 0.1 * random.f64());
                let radius = random.f64();
                let ring = leaf.ring(query, radius);
                for (slot, &key) in keys.iter().enumerate() {
                    let gap = plain::gap_to_range(key.into(), [query.low, query.high].into_iter());
                    assert!(leaf.fence.key(leaf.keys[slot]).contains(key.into()));
                    assert!(gap > radius || ring.contains(&slot));
                    // A query beyond either end still takes the keys with that end's code.
                    let is_at_end = matches!(leaf.keys[slot], 0 | u8::MAX);
                    assert!(
                        gap <= radius + 2.0 * leaf.fence.key_step() || is_at_end || !ring.contains(&slot)
                    );
                }
            }
        });
    }
}
