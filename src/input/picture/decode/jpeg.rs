//! JPEG: whether it is whole, and the shape of its pixels.

use std::io::{Cursor, Read};

use image::ImageFormat;

use crate::input::picture::decode::{Decoded, MOST_BYTES, Picture, decode_other};
use crate::input::picture::trace::find;
use crate::input::picture::view::View;
use crate::input::picture::watch::Watch;

const JFIF: u8 = 0xe0;
const END_OF_IMAGE: u8 = 0xd9;

pub(super) fn decode(reader: impl Read, watch: Watch) -> Decoded<Picture> {
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES / 4).read_to_end(&mut bytes)?;
    // The decoder would fill in a missing part with grey.
    let (length, view) = survey(&bytes).ok_or("the JPEG is cut short")?;
    let picture = decode_other(Cursor::new(&bytes[..length]), ImageFormat::Jpeg, view, watch)?;
    Ok(Picture { is_inexact: true, ..picture })
}

/// Walks the segments to the end of the image, if there is one, and gives the length up to there. A thumbnail lies
/// within a segment, and what a camera appends lies after the end.
fn survey(bytes: &[u8]) -> Option<(usize, View)> {
    let mut view = View::default();
    let mut at = 0;
    loop {
        at = find(bytes, at, |byte| byte == 0xff)? + 1;
        match *bytes.get(at)? {
            END_OF_IMAGE => return Some((at + 1, view)),
            // These have no length: a stuffed byte, padding, a restart, and the start of the image.
            0x00 | 0x01 | 0xff | 0xd0..=0xd8 => {}
            marker => {
                let length = usize::from(u16::from_be_bytes(*bytes.get(at + 1..)?.first_chunk()?));
                let segment = bytes.get(at + 1..at + 1 + length)?;
                if let (JFIF, [_, _, b'J', b'F', b'I', b'F', 0, _, _, _, a, b, c, d, ..]) = (marker, segment)
                {
                    let [across, down] = [[*a, *b], [*c, *d]].map(u16::from_be_bytes);
                    view = view.with_density(across.into(), down.into());
                }
                at += 1 + length;
            }
        }
    }
}
