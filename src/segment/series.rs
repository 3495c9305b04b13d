//! Series pages: each signature in `f32`, and beside it its DL.
//!
//! Shifts `s` and `n - s` are equally far from a series, so a DL lists only those from 1 to `n / 2`.

use std::ops::Range;

use zerocopy::{FromBytes, IntoBytes};

use super::layout::{WORD, series_words, shift_bytes};
use super::{Reader, Region};
use crate::distance::{F32_UNDERFLOW, Interval, Metric};
use crate::shape::{Dims, LARGEST_VALUE};
use crate::storage::Row;
use crate::vector::{LANES, greatest_by, rounded, sort_lanes, vectorised};
use crate::{Error, Result};

/// While a DL is sorted, an entry is one number: a distance's code from this bit up, and its shift below.
const CODE_BIT: u32 = 16;

/// A series, and its distance to itself at every shift from 1 to `n / 2`.
pub(super) struct SeriesRow<'a> {
    pub values: &'a [f32],
    pub self_distances: Vec<f64>,
}

/// Encodes up to sixteen rows, whose DLs are sorted side by side.
pub(super) fn encode(dims: Dims, rows: &[SeriesRow], out: &mut Vec<u8>) {
    vectorised!(_simd => encode_kernel(dims, rows, out));
}

#[inline(always)]
fn encode_kernel(dims: Dims, rows: &[SeriesRow], out: &mut Vec<u8>) {
    let mut side_by_side = vec![[0; LANES]; dims.length / 2];
    let mut list = vec![0; dims.length / 2];
    let mut steps = [0.0; LANES];
    for (lane, row) in rows.iter().enumerate().take(LANES) {
        let greatest = greatest_by(&row.self_distances, 0.0, |&distance| distance);
        steps[lane] = ((greatest / f64::from(u16::MAX)) as f32).next_up();
        let per_step = f64::from(steps[lane]).recip();
        for (shift, (entry, distance)) in list.iter_mut().zip(&row.self_distances).enumerate() {
            *entry = rounded(distance * per_step).cast_unsigned() << CODE_BIT | shift as u32;
        }
        for (lanes, &entry) in side_by_side.iter_mut().zip(&list) {
            lanes[lane] = entry;
        }
    }
    sort_lanes(&mut side_by_side);
    for (lane, row) in rows.iter().enumerate().take(LANES) {
        for (entry, lanes) in list.iter_mut().zip(&side_by_side) {
            *entry = lanes[lane];
        }
        let end = out.len() + WORD * series_words(dims);
        out.extend_from_slice(row.values.as_bytes());
        out.extend_from_slice(steps[lane].as_bytes());
        let list_start = out.len();
        out.resize(end, 0);
        let (codes, shifts) = out[list_start..].split_at_mut(size_of::<u16>() * list.len());
        put::<2>(codes, &list, CODE_BIT);
        if shift_bytes(dims) == 1 { put::<1>(shifts, &list, 0) } else { put::<2>(shifts, &list, 0) }
    }
}

/// Writes `N` bytes of each entry, from `first_bit` up.
#[inline(always)]
fn put<const N: usize>(out: &mut [u8], entries: &[u32], first_bit: u32) {
    let (items, _) = out.as_chunks_mut::<N>();
    for (bytes, entry) in items.iter_mut().zip(entries) {
        bytes.copy_from_slice(&(entry >> first_bit).to_le_bytes()[..N]);
    }
}

/// A shape's distances to its own shifts, in rising order.
pub(crate) struct DistanceList<'a> {
    step: f64,
    /// The share by which a distance may have been wrong before it was coded.
    rounding: f64,
    codes: &'a [u16],
    shifts: &'a [u8],
    shift_bytes: usize,
}

impl DistanceList<'_> {
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn distance(&self, index: usize) -> Interval {
        let distance = f64::from(self.codes[index]) * self.step;
        Interval::around(distance, self.step + distance * self.rounding + F32_UNDERFLOW)
    }

    /// From 1 to `n / 2`.
    pub fn shift(&self, index: usize) -> usize {
        let stored = match self.shift_bytes {
            1 => self.shifts[index].into(),
            _ => u16::from_le_bytes([self.shifts[2 * index], self.shifts[2 * index + 1]]),
        };
        (1 + usize::from(stored)).min(self.len())
    }
}

impl<'a> Reader<'a> {
    pub fn series(self, row: Row) -> Result<&'a [f32]> {
        self.array(Region::Series, self.words_of_series(row))
    }

    /// For work that would spread a fault: checksums cannot tell that a file was wrong when it was written.
    pub fn finite_series(self, row: Row) -> Result<&'a [f32]> {
        let series = self.series(row)?;
        // With no early exit, this vectorises.
        let is_sound = series.iter().fold(true, |sound, value| sound & (value.abs() <= LARGEST_VALUE as f32));
        if !is_sound {
            return Err(self.series_out_of_range(row));
        }
        Ok(series)
    }

    pub fn series_out_of_range(self, row: Row) -> Error {
        self.damaged(Region::Series, WORD * self.words_of_series(row).start, "a value is out of range")
    }

    pub fn distance_list(self, row: Row) -> Result<DistanceList<'a>> {
        let dims = self.layout.dims;
        let series = self.words_of_series(row);
        let words: &[f32] = self.array(Region::Series, series.end..series.start + series_words(dims))?;
        let (codes, shifts) = <[u16]>::ref_from_prefix_with_elems(words[1..].as_bytes(), dims.length / 2)
            .expect("the words are aligned, and have room for the codes");
        let rounding = Metric::f32_rounding(dims);
        Ok(DistanceList { step: words[0].into(), rounding, codes, shifts, shift_bytes: shift_bytes(dims) })
    }

    /// Starts reading from the first of these series to the last.
    pub fn prefetch_series(self, rows: Range<usize>) {
        if !rows.is_empty() {
            let first = self.words_of_series(Row(rows.start as u32));
            let last = self.words_of_series(Row(rows.end as u32 - 1));
            self.prefetch::<f32>(Region::Series, first.start..last.end);
        }
    }

    /// Where a row's values lie in the region.
    pub fn words_of_series(self, row: Row) -> Range<usize> {
        let start = row.index() * series_words(self.layout.dims);
        start..start + self.layout.dims.values()
    }
}
