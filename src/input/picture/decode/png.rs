//! PNG, with its palette's indices and the shape of its pixels.

use std::io::{BufRead, Seek};

use image::metadata::Orientation;
use png::{BitDepth, ColorType, Info, Transformations};

use crate::input::picture::decode::samples::{Palette, unpacked};
use crate::input::picture::decode::{Decoded, MOST_BYTES, Picture, admit};
use crate::input::picture::plane::Plane;
use crate::input::picture::view::View;
use crate::input::picture::watch::Watch;

pub(super) fn decode(reader: impl BufRead + Seek, watch: Watch) -> Decoded<Picture> {
    let mut decoder = png::Decoder::new_with_limits(reader, png::Limits { bytes: MOST_BYTES as usize });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let has_palette = decoder.read_header_info()?.color_type == ColorType::Indexed;
    if !has_palette {
        decoder.set_transformations(Transformations::EXPAND);
    }
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let (colour, depth) = reader.output_color_type();
    let channels = colour.samples();
    // A palette or a grey with opacity becomes four bytes, and so do the numbers of 16 bits.
    let bytes_per_pixel =
        if matches!(channels, 3 | 4) && depth == BitDepth::Eight { channels } else { 2 * channels + 3 };
    let share = admit(width, height, bytes_per_pixel, watch)?;

    let mut bytes = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
    let frame = reader.next_frame(&mut bytes)?;
    if (frame.width, frame.height) != (width, height) {
        return Err("the first frame is not the size of the image".into());
    }
    watch.check()?;
    let picture = if has_palette {
        let values =
            if depth == BitDepth::Eight { bytes } else { unpacked(&bytes, width as usize, depth as usize) };
        Picture::from_indices(Plane { width: width as usize, values }, &palette(reader.info()))
    } else if depth != BitDepth::Sixteen {
        Picture::from_bytes(width as usize, channels, bytes)
    } else {
        let samples = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
        if channels == 1 {
            Picture::from_values(width, height, samples.map(f64::from))
        } else {
            let narrowed = samples.map(|sample| ((u32::from(sample) + 128) / 257) as u8);
            Picture::from_bytes(width as usize, channels, narrowed.collect())
        }
    };
    Ok(Picture { view: view(reader.info()), share, ..picture })
}

fn palette(info: &Info) -> Palette {
    let mut palette = [[0, 0, 0, u8::MAX]; 256];
    for (entry, colour) in palette.iter_mut().zip(info.palette.as_deref().unwrap_or_default().chunks_exact(3))
    {
        entry[..3].copy_from_slice(colour);
    }
    for (entry, &opacity) in palette.iter_mut().zip(info.trns.as_deref().unwrap_or_default()) {
        entry[3] = opacity;
    }
    palette
}

fn view(info: &Info) -> View {
    let mut view = View::default();
    if let Some(density) = info.pixel_dims {
        view = view.with_density(density.xppu.into(), density.yppu.into());
    }
    if let Some(orientation) = info.exif_metadata.as_deref().and_then(Orientation::from_exif_chunk) {
        view = view.oriented(orientation.to_exif().into());
    }
    view
}
