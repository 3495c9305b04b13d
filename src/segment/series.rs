//! Series pages: each signature in `f32`, and beside it its DL.
//!
//! Shifts `s` and `n - s` are equally far from a series, so a DL lists only those from 1 to `n / 2`.

use std::ops::Range;

use zerocopy::{FromBytes, IntoBytes};

use super::{Reader, Region};
use crate::Result;
use crate::distance::{LANES, Metric, Span};
use crate::shape::{Dims, LARGEST_VALUE};
use crate::storage::Row;
use crate::vector::{greatest_by, rounded, sort_lanes, vectorised};

/// A DL stores each shift less one, in a byte if that is enough.
fn shift_bytes(dims: Dims) -> usize {
    if dims.length / 2 <= 256 { 1 } else { 2 }
}

/// The values, the DL's step, its distances in steps, and its shifts.
pub(super) fn words(dims: Dims) -> usize {
    dims.values() + 1 + (dims.length / 2 * (2 + shift_bytes(dims))).div_ceil(4)
}

/// Encodes up to sixteen series, whose DLs are sorted side by side. Each comes with a distance for every shift
/// from 1 to `n / 2`.
pub(super) fn encode(dims: Dims, rows: &[(&[f32], Vec<f64>)], out: &mut Vec<u8>) {
    vectorised!(_simd => encode_kernel(dims, rows, out));
}

#[inline(always)]
fn encode_kernel(dims: Dims, rows: &[(&[f32], Vec<f64>)], out: &mut Vec<u8>) {
    // An entry is a distance's code, and below it the shift.
    let (mut lanes, mut list) = (vec![[0; LANES]; dims.length / 2], vec![0; dims.length / 2]);
    let mut steps = [0.0; LANES];
    for (lane, (_, distances)) in rows.iter().enumerate().take(LANES) {
        steps[lane] = ((greatest_by(distances, 0.0, |&distance| distance) / 65535.0) as f32).next_up();
        let per_step = f64::from(steps[lane]).recip();
        for (shift, (entry, distance)) in list.iter_mut().zip(distances).enumerate() {
            *entry = rounded(distance * per_step).cast_unsigned() << 16 | shift as u32;
        }
        lanes.iter_mut().zip(&list).for_each(|(lanes, &entry)| lanes[lane] = entry);
    }
    sort_lanes(&mut lanes);
    for (lane, (series, _)) in rows.iter().enumerate().take(LANES) {
        list.iter_mut().zip(&lanes).for_each(|(entry, lanes)| *entry = lanes[lane]);
        let start = out.len() + 4 * dims.values() + 4;
        out.extend_from_slice(series.as_bytes());
        out.extend_from_slice(steps[lane].as_bytes());
        out.resize(start + 4 * (words(dims) - dims.values() - 1), 0);
        let (codes, shifts) = out[start..].split_at_mut(2 * list.len());
        put::<2>(codes, &list, 16);
        if shift_bytes(dims) == 1 { put::<1>(shifts, &list, 0) } else { put::<2>(shifts, &list, 0) }
    }
}

/// Writes `N` bytes of each entry, from the bit `low` up.
#[inline(always)]
fn put<const N: usize>(out: &mut [u8], entries: &[u32], low: u32) {
    for (bytes, entry) in out.as_chunks_mut::<N>().0.iter_mut().zip(entries) {
        bytes.copy_from_slice(&(entry >> low).to_le_bytes()[..N]);
    }
}

/// A shape's distances to its own shifts, in rising order.
pub(crate) struct DistanceList<'a> {
    step: f64,
    tolerance: f64,
    codes: &'a [u16],
    shifts: &'a [u8],
    shift_bytes: usize,
}

impl DistanceList<'_> {
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn distance(&self, index: usize) -> Span {
        let distance = f64::from(self.codes[index]) * self.step;
        Span::around(distance, self.step + distance * self.tolerance)
    }

    /// From 1 to `n / 2`.
    pub fn shift(&self, index: usize) -> usize {
        let bytes = &self.shifts[index * self.shift_bytes..][..self.shift_bytes];
        (1 + bytes.iter().rev().fold(0, |shift, &byte| shift << 8 | usize::from(byte))).min(self.len())
    }
}

impl<'a> Reader<'a> {
    pub fn series(self, row: Row) -> Result<&'a [f32]> {
        self.array(Region::Series, self.series_words(row, 0..self.layout.dims.values()))
    }

    /// For work that would spread a fault: checksums cannot tell that a file was wrong when it was written.
    pub fn finite_series(self, row: Row) -> Result<&'a [f32]> {
        let series = self.series(row)?;
        match series.iter().fold(true, |sound, value| sound & (value.abs() <= LARGEST_VALUE as f32)) {
            true => Ok(series),
            false => Err(self.damaged(
                Region::Series,
                4 * self.series_words(row, 0..0).start,
                "a value is out of range",
            )),
        }
    }

    pub fn distance_list(self, row: Row, metric: Metric) -> Result<DistanceList<'a>> {
        let dims = self.layout.dims;
        let words: &[f32] = self.array(Region::Series, self.series_words(row, dims.values()..words(dims)))?;
        let (codes, shifts) = <[u16]>::ref_from_prefix_with_elems(words[1..].as_bytes(), dims.length / 2)
            .expect("the words are aligned, and have room for the codes");
        let (step, tolerance) = (words[0].into(), metric.tolerance(dims));
        Ok(DistanceList { step, tolerance, codes, shifts, shift_bytes: shift_bytes(dims) })
    }

    /// Starts reading from the first of these series to the last.
    pub fn prefetch_series(self, rows: Range<usize>) {
        let words = words(self.layout.dims);
        if !rows.is_empty() {
            let end = (rows.end - 1) * words + self.layout.dims.values();
            self.prefetch::<f32>(Region::Series, rows.start * words..end);
        }
    }

    /// Where some words of a row lie in the region.
    pub fn series_words(self, row: Row, part: Range<usize>) -> Range<usize> {
        let start = row.index() * words(self.layout.dims);
        start + part.start..start + part.end
    }
}
