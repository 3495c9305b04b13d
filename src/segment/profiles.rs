//! Profiles: one for each channel of each row.

use std::ops::Range;

use zerocopy::IntoBytes;

use super::{Reader, Region};
use crate::Result;
use crate::distance::Profile;
use crate::shape::Dims;
use crate::storage::Row;

pub(super) fn encode(dims: Dims, series: &[f32], out: &mut Vec<u8>) {
    series.chunks(dims.length).for_each(|channel| out.extend_from_slice(Profile::of(channel).as_bytes()));
}

impl<'a> Reader<'a> {
    pub fn profile(self, row: Row) -> Result<&'a [Profile]> {
        self.array(Region::Profiles, self.profile_items(row.index()..row.index() + 1))
    }

    /// Every row with its profile. This reads the whole region.
    pub fn profiles(self) -> Result<impl Iterator<Item = (Row, &'a [Profile])>> {
        self.prefetch_region(Region::Profiles);
        let all: &[Profile] = self.array(Region::Profiles, self.profile_items(0..self.layout.rows))?;
        Ok(self.layout.all_rows().zip(all.chunks(self.layout.dims.channels)))
    }

    pub fn prefetch_profile(self, row: Row) {
        self.warm::<Profile>(Region::Profiles, self.profile_items(row.index()..row.index() + 1));
    }

    fn profile_items(self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.layout.dims.channels..rows.end * self.layout.dims.channels
    }
}
