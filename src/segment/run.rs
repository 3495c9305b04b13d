//! A cell's run: leaf pages of entries sorted by key, `RD` to the centre, under an array of fences.
//!
//! A leaf is three columns: magnitudes, brief sketches and keys. Its fence holds what decodes them, and
//! all that a search needs to pass the leaf by unread.

use std::ops::Range;

use zerocopy::{FromBytes, IntoBytes};

use super::directory::{self, Extent};
use super::{Cell, Reader, Region, partition_point};
use crate::Result;
use crate::distance::magnitudes::{Block, Grid};
use crate::distance::{Brief, Code, Head, LANES, Projection, Quad, Span};
use crate::storage::{PAGE_SIZE, PageNo, Row};

/// The most blocks of sixteen entries in a leaf.
pub(crate) const MAX_LEAF_BLOCKS: usize = 10;

/// Keys pass through `f32`, so each is known to within this share of its size.
const KEY_ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// The bytes that one entry has in the magnitude column and in the sketch column.
fn column_widths(width: usize) -> (usize, usize) {
    (width.next_multiple_of(4), Brief::quads(width) * size_of::<Quad>())
}

pub(super) fn leaf_rows(width: usize) -> usize {
    let (magnitudes, sketch) = column_widths(width);
    (PAGE_SIZE / (magnitudes + sketch + 1) / LANES).min(MAX_LEAF_BLOCKS) * LANES
}

/// The first key, the last, the sketches' scale, the grid's step, then the box's lows and highs.
pub(super) fn fence_words(width: usize) -> usize {
    4 + 2 * width
}

#[derive(Clone, Copy)]
pub(crate) struct Fence<'a>(&'a [f32]);

impl<'a> Fence<'a> {
    /// The keys of the whole leaf.
    pub fn keys(self) -> Span {
        Span { low: self.key(0).low, high: self.key(u8::MAX).high }
    }

    /// The key that a code stands for. Along a run, neither end of these spans ever falls.
    pub fn key(self, code: u8) -> Span {
        let ([first, last], step) = (self.ends(), self.key_step());
        let Span { low, high } = Span::around(first + f64::from(code) * step, step / 2.0);
        let tiny = f64::from(f32::MIN_POSITIVE);
        Span {
            low: low.max(first) * (1.0 - KEY_ROUNDING) - tiny,
            high: high.min(last) * (1.0 + KEY_ROUNDING),
        }
    }

    /// The first key and the last.
    pub(super) fn ends(self) -> [f64; 2] {
        [self.0[0].into(), self.0[1].into()]
    }

    fn key_step(self) -> f64 {
        let [first, last] = self.ends();
        (last - first) * (1.0 / 255.0)
    }

    pub fn scale(self) -> f32 {
        self.0[2]
    }

    pub fn grid(self) -> Grid<'a> {
        Grid { lows: &self.0[4..self.0.len() / 2 + 2], step: self.0[3] }
    }

    pub fn highs(self) -> &'a [f32] {
        &self.0[self.0.len() / 2 + 2..]
    }

    pub(super) fn extent(self) -> Extent {
        self.grid().lows.iter().zip(self.highs()).map(|(&low, &high)| [low, high]).collect()
    }
}

/// The fences of one cell.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    reader: Reader<'a>,
    cell: Cell,
    first_leaf: usize,
    pub leaves: usize,
}

pub(crate) struct Leaf<'a> {
    pub first_row: Row,
    /// The keys' codes, one for each entry.
    pub keys: &'a [u8],
    magnitudes: &'a [Block],
    sketches: &'a [Quad],
    width: usize,
}

impl<'a> Leaf<'a> {
    pub fn row(&self, slot: usize) -> Row {
        Row(self.first_row.0 + slot as u32)
    }

    /// The slots whose keys may be within `radius` of the query's distance to the centre.
    pub fn ring(&self, fence: Fence, query: Span, radius: f64) -> Range<usize> {
        let ([first, _], per_step) = (fence.ends(), fence.key_step().recip());
        let steps = |key: f64| (key - first) * per_step;
        let low = steps((query.low - radius) * (1.0 - 2.0 * KEY_ROUNDING)) - 0.5;
        let high =
            steps((query.high + radius + f64::from(f32::MIN_POSITIVE)) * (1.0 + 2.0 * KEY_ROUNDING)) + 0.5;
        // Casts saturate, and take NaN to 0. A count in a byte is one that the compiler vectorises.
        let (low, high) = (low as u8, high as u8);
        let below =
            if low == 0 { 0 } else { self.keys.iter().map(|&code| u8::from(code < low)).sum::<u8>().into() };
        let above: usize = if high == u8::MAX {
            0
        } else {
            self.keys.iter().map(|&code| u8::from(code > high)).sum::<u8>().into()
        };
        below..(self.keys.len() - above).max(below)
    }

    /// The magnitudes of some blocks of sixteen entries.
    pub fn magnitudes(&self, blocks: Range<usize>) -> &'a [Block] {
        let per_block = self.width.div_ceil(4);
        &self.magnitudes[blocks.start * per_block..blocks.end * per_block]
    }

    #[inline]
    pub fn sketch(&self, slot: usize) -> &'a [Quad] {
        let quads = Brief::quads(self.width);
        &self.sketches[slot * quads..][..quads]
    }
}

impl<'a> Reader<'a> {
    pub fn run(self, cell: Cell) -> Run<'a> {
        let leaves = self.layout.leaves_of(cell);
        Run { reader: self, cell, first_leaf: leaves.start, leaves: leaves.len() }
    }
}

impl<'a> Run<'a> {
    pub fn fence(self, index: usize) -> Result<Fence<'a>> {
        let words = fence_words(self.reader.heads.brief.width());
        let start = (self.first_leaf + index) * words;
        self.reader.array(Region::Fences, start..start + words).map(Fence)
    }

    pub fn leaf(self, index: usize) -> Result<Leaf<'a>> {
        let (layout, width) = (self.reader.layout, self.reader.heads.brief.width());
        let (rows, (magnitudes, sketch)) = (layout.rows_of_leaf(self.cell, index), column_widths(width));
        let page: &[u8] = self.reader.array(Region::Leaves, self.bytes(index..index + 1))?;
        let columns = "a page is aligned, and has room for its columns";
        let (magnitudes, rest) = page.split_at(layout.leaf_rows * magnitudes);
        let (sketches, keys) =
            <[Quad]>::ref_from_prefix_with_elems(rest, layout.leaf_rows * sketch / size_of::<Quad>())
                .expect(columns);
        let (first_row, keys) = (Row(rows.start as u32), &keys[..rows.len()]);
        Ok(Leaf { first_row, keys, magnitudes: magnitudes.as_chunks().0, sketches, width })
    }

    /// The key of one entry, counted along the whole run.
    pub fn key(self, entry: usize) -> Result<Span> {
        let (index, slot) = (entry / self.reader.layout.leaf_rows, entry % self.reader.layout.leaf_rows);
        Ok(self.fence(index)?.key(self.leaf(index)?.keys[slot]))
    }

    /// The leaf in which a distance to the centre belongs, by binary search over the fences.
    pub fn leaf_position(self, query: Span) -> Result<usize> {
        partition_point(self.leaves - 1, |index| {
            Ok(self.fence(index)?.keys().high < query.low.midpoint(query.high))
        })
    }

    /// The entry before which it belongs.
    pub fn entry_position(self, query: Span) -> Result<usize> {
        let index = self.leaf_position(query)?;
        let (fence, keys) = (self.fence(index)?, self.leaf(index)?.keys);
        Ok(index * self.reader.layout.leaf_rows
            + keys.partition_point(|&code| fence.key(code).high < query.low))
    }

    pub fn prefetch(self, leaves: Range<usize>) {
        self.reader.prefetch::<u8>(Region::Leaves, self.bytes(leaves));
    }

    /// Whether this process has yet to read a leaf.
    pub fn is_unused(self, index: usize) -> bool {
        let start = self.reader.layout.regions.bytes(Region::Leaves).start + self.bytes(index..index).start;
        !self.reader.pages.is_checked(PageNo::holding(start))
    }

    /// Where some leaves lie in their region.
    pub(super) fn bytes(self, leaves: Range<usize>) -> Range<usize> {
        (self.first_leaf + leaves.start) * PAGE_SIZE..(self.first_leaf + leaves.end) * PAGE_SIZE
    }
}

/// A leaf's fence, page and box, from its entries' sorted keys and their projections on `head`.
pub(super) fn encode(head: &Head, keys: &[f32], projections: &[Projection]) -> (Vec<f32>, Vec<u8>, Extent) {
    let points: Vec<Extent> =
        projections.iter().map(|p| head.magnitudes(p).map(|value| [value; 2]).collect()).collect();
    let extent = directory::union(&points);
    let (lows, highs): (Vec<f32>, Vec<f32>) = extent.iter().map(|&[low, high]| (low, high)).unzip();
    let scalars = [keys[0], keys[keys.len() - 1], Brief::scale(projections), Grid::step_for(&lows, &highs)];
    let words = [&scalars[..], &lows, &highs].concat();
    let (fence, rows, (magnitude_bytes, sketch_bytes)) =
        (Fence(&words), leaf_rows(head.width()), column_widths(head.width()));

    let mut page = vec![0; PAGE_SIZE];
    let (magnitudes, rest) = page.split_at_mut(rows * magnitude_bytes);
    let (blocks, (sketches, codes)): (&mut [Block], _) =
        (magnitudes.as_chunks_mut().0, rest.split_at_mut(rows * sketch_bytes));
    for (slot, (point, projection)) in points.iter().zip(projections).enumerate() {
        for (dimension, &[magnitude, _]) in point.iter().enumerate() {
            let (block, byte) = fence.grid().position(slot, dimension);
            blocks[block][byte] = fence.grid().code(dimension, magnitude);
        }
        let sketch = Brief::encode(projection, fence.scale());
        sketches[slot * sketch_bytes..][..2 * sketch.len()].copy_from_slice(sketch.as_bytes());
        // If all keys are equal this divides zero by zero, and NaN casts to the right code.
        codes[slot] = ((f64::from(keys[slot]) - f64::from(keys[0])) / fence.key_step() + 0.5) as u8;
    }
    (words, page, extent)
}
