//! The region of PAAs: one for each channel of each row.

use std::ops::Range;

use zerocopy::IntoBytes;

use super::{Reader, Region};
use crate::Result;
use crate::codec::Paa;
use crate::shape::Dims;
use crate::storage::Row;

pub(super) fn encode(dims: Dims, series: &[f32], out: &mut Vec<u8>) {
    for channel in series.chunks(dims.length) {
        out.extend_from_slice(Paa::encode(channel).as_bytes());
    }
}

impl<'a> Reader<'a> {
    pub fn paa(self, row: Row) -> Result<&'a [Paa]> {
        self.array(Region::Profiles, self.paa_items(row.as_range()))
    }

    /// Each of some rows, with its PAAs.
    pub fn paa_of_rows(self, rows: Range<usize>) -> Result<impl Iterator<Item = (Row, &'a [Paa])>> {
        let all: &[Paa] = self.array(Region::Profiles, self.paa_items(rows.clone()))?;
        Ok(rows.map(|row| Row(row as u32)).zip(all.chunks(self.layout.dims.channels)))
    }

    pub fn warm_paa(self, row: Row) {
        self.warm::<Paa>(Region::Profiles, self.paa_items(row.as_range()));
    }

    fn paa_items(self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.layout.dims.channels..rows.end * self.layout.dims.channels
    }
}
