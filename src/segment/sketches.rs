//! Full sketches: one for each row, and a copy of each centre's, kept together so that they fill few pages.

use std::ops::Range;

use zerocopy::IntoBytes;

use super::layout::{WORD, sketch_words};
use super::{Cell, Reader, Region};
use crate::Result;
use crate::codec::{Code, Full, Sketch, TruncatedSpectrum};
use crate::storage::Row;

pub(super) fn encode(spectrum: &TruncatedSpectrum, out: &mut Vec<u8>) {
    let end = out.len() + WORD * sketch_words(spectrum.pairs().len());
    let scale = Full::scale([spectrum]);
    out.extend_from_slice(scale.as_bytes());
    out.extend_from_slice(Full::encode(spectrum, scale).as_bytes());
    out.resize(end, 0);
}

impl<'a> Reader<'a> {
    pub fn sketch(self, row: Row) -> Result<Sketch<'a>> {
        self.sketch_in(Region::Sketches, row.index())
    }

    pub fn centre_sketch(self, cell: Cell) -> Result<Sketch<'a>> {
        self.sketch_in(Region::Centres, cell.0)
    }

    pub fn warm_sketch(self, row: Row) {
        self.warm::<i32>(Region::Sketches, self.words_of_sketch(row.index()));
    }

    fn sketch_in(self, region: Region, index: usize) -> Result<Sketch<'a>> {
        let words: &[i32] = self.array(region, self.words_of_sketch(index))?;
        let (quads, _) = words[1..].as_chunks();
        Ok(Sketch { quads, scale: f32::from_bits(words[0].cast_unsigned()) })
    }

    /// Where a sketch lies in either region.
    pub(super) fn words_of_sketch(self, index: usize) -> Range<usize> {
        let words = sketch_words(self.heads.full.width());
        index * words..(index + 1) * words
    }
}
