//! The chain of a TIFF's pages, and a stream in which each grey or palette page says that black is zero.
//!
//! The `tiff` crate refuses a palette, and inverts only some kinds of white-is-zero. So it is shown plain greys, which
//! it hands over as they are stored, and their meaning is applied afterwards.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom};

use crate::input::picture::decode::Decoded;

/// The most pages in a file.
const MOST_PAGES: usize = 1 << 20;

const NEW_SUBFILE_TYPE: u64 = 254;
const PHOTOMETRIC_INTERPRETATION: u64 = 262;

pub(super) const WHITE_IS_ZERO: u64 = 0;
pub(super) const BLACK_IS_ZERO: u64 = 1;
pub(super) const PALETTE: u64 = 3;

#[derive(Clone, Copy)]
pub(super) struct Page {
    /// Its photometric interpretation.
    pub meaning: u64,
    /// It is a smaller copy of another page, or the transparency of one.
    pub is_auxiliary: bool,
}

/// Reads a TIFF's own numbers.
struct Fields<'a, Stream> {
    stream: &'a mut Stream,
    is_little_endian: bool,
}

impl<Stream: Read> Fields<'_, Stream> {
    fn number(&mut self, size: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.stream.read_exact(&mut bytes[..size])?;
        if !self.is_little_endian {
            bytes[..size].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }
}

pub(super) fn open<Stream: Read + Seek>(mut stream: Stream) -> Decoded<(Vec<Page>, AsGrey<Stream>)> {
    let mut fields = Fields { stream: &mut stream, is_little_endian: true };
    fields.is_little_endian = fields.number(2)? == u64::from(u16::from_le_bytes(*b"II"));
    let is_big = fields.number(2)? == 43;
    // The sizes of a place in the file, and of a directory's count of entries.
    let (wide, count_size) = if is_big { (8, 8) } else { (4, 2) };
    if is_big {
        fields.number(4)?;
    }

    let mut pages = Vec::new();
    let mut changes = Vec::new();
    let mut met = HashSet::new();
    let mut next = fields.number(wide)?;
    while next != 0 {
        if !met.insert(next) || met.len() > MOST_PAGES {
            return Err(
                format!("the TIFF's pages go round in a circle, or are more than {MOST_PAGES}").into()
            );
        }
        fields.stream.seek(SeekFrom::Start(next))?;
        let mut page = Page { meaning: BLACK_IS_ZERO, is_auxiliary: false };
        let mut place = next + count_size as u64;
        for _ in 0..fields.number(count_size)? {
            let tag = fields.number(2)?;
            // A value is at the start of its field. Both tags that matter here are a SHORT (3) or a LONG.
            let size = if fields.number(2)? == 3 { 2 } else { 4 };
            fields.number(wide)?;
            let value = fields.number(size)?;
            fields.number(wide - size)?;
            let value_place = place + 4 + wide as u64;
            place = value_place + wide as u64;
            if tag == NEW_SUBFILE_TYPE {
                page.is_auxiliary = value & 0b101 != 0;
            } else if tag == PHOTOMETRIC_INTERPRETATION {
                page.meaning = value;
                if matches!(value, WHITE_IS_ZERO | PALETTE) {
                    changes.push(value_place + if fields.is_little_endian { 0 } else { size as u64 - 1 });
                }
            }
        }
        pages.push(page);
        next = fields.number(wide)?;
    }
    changes.sort_unstable();
    stream.rewind()?;
    Ok((pages, AsGrey { stream, changes, position: 0 }))
}

pub(super) struct AsGrey<Stream> {
    stream: Stream,
    /// The places of the bytes that read as `BLACK_IS_ZERO`, in order.
    changes: Vec<u64>,
    position: u64,
}

impl<Stream: Read> Read for AsGrey<Stream> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let start = self.position;
        self.position += count as u64;
        let first = self.changes.partition_point(|&place| place < start);
        for place in self.changes[first..].iter().take_while(|&&place| place < self.position) {
            buffer[(place - start) as usize] = BLACK_IS_ZERO as u8;
        }
        Ok(count)
    }
}

impl<Stream: Seek> Seek for AsGrey<Stream> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.stream.seek(to)?;
        Ok(self.position)
    }
}
