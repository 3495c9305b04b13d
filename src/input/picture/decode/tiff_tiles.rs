//! Puts a TIFF's tiles together.
//!
//! The `tiff` crate reads a tile a row at a time, which its LZW decoder often takes for a stream that is cut short, and
//! it panics on the last tiles of a second plane. Neither happens to a tile that is read whole, with its padding.

use std::io::{Read, Seek};

use tiff::decoder::{BufferLayoutPreference, Decoder, DecodingResult, Limits};

use crate::input::picture::decode::Decoded;
use crate::input::picture::watch::Watch;

/// A tile may have this many pixels, however small its picture is.
const ANY_TILE: u64 = 1 << 24;

/// As `Decoder::read_image_to_buffer` does.
pub(super) fn read<Stream: Read + Seek>(
    decoder: &mut Decoder<Stream>,
    samples: &mut DecodingResult,
    limits: &Limits,
    watch: Watch,
) -> Decoded<BufferLayoutPreference> {
    let (width, height) = decoder.dimensions()?;
    let (tile_width, tile_height) = decoder.chunk_dimensions();
    if u64::from(tile_width) * u64::from(tile_height) > ANY_TILE.max(2 * u64::from(width) * u64::from(height))
    {
        return Err(format!("its tiles of {tile_width} by {tile_height} are far larger than it is").into());
    }
    let layout = decoder.image_buffer_layout()?;
    samples.resize_to(&layout, limits)?;
    let colour = decoder.colortype()?;
    let pixel_bits = usize::from(colour.bit_depth()) * usize::from(colour.num_samples()) / layout.planes;
    let row_bytes = (width as usize * pixel_bits).div_ceil(8);
    let tile_row_bytes = (tile_width as usize * pixel_bits).div_ceil(8);

    let mut tile = DecodingResult::U8(Vec::new());
    let mut number = 0;
    for plane in samples.as_buffer(0).as_bytes_mut().chunks_mut(row_bytes * height as usize) {
        for band in plane.chunks_mut(row_bytes * tile_height as usize) {
            watch.check()?;
            for left in (0..row_bytes).step_by(tile_row_bytes) {
                decoder.read_chunk_to_buffer(&mut tile, number, tile_row_bytes)?;
                number += 1;
                let used = tile_row_bytes.min(row_bytes - left);
                let decoded = tile.as_buffer(0);
                for (row, part) in band.chunks_mut(row_bytes).zip(decoded.as_bytes().chunks(tile_row_bytes)) {
                    row[left..left + used].copy_from_slice(&part[..used]);
                }
            }
        }
    }
    Ok(layout)
}
