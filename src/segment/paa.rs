//! The region of PAAs: for each row, one for each channel, and then a copy of its traits.

use std::ops::Range;

use zerocopy::{FromBytes, IntoBytes};

use super::layout::paa_words;
use super::{Reader, Region};
use crate::Result;
use crate::codec::{Paa, PaaRow};
use crate::shape::Dims;
use crate::storage::Row;

pub(super) fn encode(dims: Dims, series: &[f32], out: &mut Vec<u8>) {
    let (channels, traits) = series.split_at(dims.points());
    for channel in channels.chunks(dims.length) {
        out.extend_from_slice(Paa::encode(channel).as_bytes());
    }
    out.extend_from_slice(traits.as_bytes());
}

fn decode(dims: Dims, words: &[f32]) -> PaaRow<'_> {
    let (channels, traits) = words.split_at(words.len() - dims.traits);
    let channels = <[Paa]>::ref_from_bytes(channels.as_bytes()).expect("a PAA is a whole number of words");
    PaaRow { channels, traits }
}

impl<'a> Reader<'a> {
    pub fn paa(self, row: Row) -> Result<PaaRow<'a>> {
        Ok(decode(self.layout.dims, self.array(Region::Profiles, self.words_of_paa(row.as_range()))?))
    }

    /// Each of some rows, with its PAAs.
    pub fn paa_of_rows(self, rows: Range<usize>) -> Result<impl Iterator<Item = (Row, PaaRow<'a>)>> {
        let dims = self.layout.dims;
        let words: &[f32] = self.array(Region::Profiles, self.words_of_paa(rows.clone()))?;
        let decoded = words.chunks(paa_words(dims)).map(move |words| decode(dims, words));
        Ok(rows.map(|row| Row(row as u32)).zip(decoded))
    }

    pub fn warm_paa(self, row: Row) {
        self.warm::<f32>(Region::Profiles, self.words_of_paa(row.as_range()));
    }

    /// Where some rows lie in the region.
    pub(super) fn words_of_paa(self, rows: Range<usize>) -> Range<usize> {
        let words = paa_words(self.layout.dims);
        rows.start * words..rows.end * words
    }
}
