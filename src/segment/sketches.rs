//! Full sketches: one for each row, and a copy of each centre's, kept together so that they fill few pages.

use zerocopy::IntoBytes;

use super::{Cell, Reader, Region};
use crate::Result;
use crate::distance::{Code, Full, Projection, Quad};
use crate::storage::Row;

/// The scale, then the codes.
pub(super) fn words(width: usize) -> usize {
    1 + 4 * Full::quads(width)
}

pub(super) fn encode(projection: &Projection, out: &mut Vec<u8>) {
    let (scale, end) = (Full::scale([projection]), out.len() + 4 * words(projection.len()));
    out.extend_from_slice(scale.as_bytes());
    out.extend_from_slice(Full::encode(projection, scale).as_bytes());
    out.resize(end, 0);
}

impl<'a> Reader<'a> {
    /// The codes and the scale.
    pub fn sketch(self, row: Row) -> Result<(&'a [Quad], f32)> {
        self.sketch_in(Region::Sketches, row.index())
    }

    pub fn centre_sketch(self, cell: Cell) -> Result<(&'a [Quad], f32)> {
        self.sketch_in(Region::Centres, cell.0)
    }

    pub fn prefetch_sketch(self, row: Row) {
        let words = words(self.heads.full.width());
        self.warm::<i32>(Region::Sketches, row.index() * words..(row.index() + 1) * words);
    }

    fn sketch_in(self, region: Region, index: usize) -> Result<(&'a [Quad], f32)> {
        let words = words(self.heads.full.width());
        let sketch: &[i32] = self.array(region, index * words..(index + 1) * words)?;
        Ok((sketch[1..].as_chunks().0, f32::from_bits(sketch[0].cast_unsigned())))
    }
}
