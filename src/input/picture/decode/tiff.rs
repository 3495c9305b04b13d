//! TIFF and BigTIFF: every page, in any depth and any of the usual colour models.

use std::io::{Read, Seek};

use tiff::ColorType;
use tiff::decoder::ifd::Value;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use crate::input::picture::decode::samples::{Palette, range, unpacked};
use crate::input::picture::decode::tiff_directory::{self, AsGrey, PALETTE, Page, WHITE_IS_ZERO};
use crate::input::picture::decode::{Decoded, MOST_BYTES, Picture, admit, tiff_tiles};
use crate::input::picture::plane::Plane;
use crate::input::picture::view::View;
use crate::input::picture::watch::Watch;

/// The values of the tag for compression that lose detail: old and new JPEG.
const LOSSY: [u16; 2] = [6, 7];

pub(super) fn recognises(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) struct Stack<Stream: Read + Seek> {
    decoder: Decoder<AsGrey<Stream>>,
    pages: Vec<Page>,
    /// The first page that has not been read or passed.
    next: usize,
}

/// Evaluates `$body` with `$values` as an iterator over the samples, as `f64`.
macro_rules! with_samples {
    ($result:expr, |$values:ident| $body:expr) => {
        with_samples!($result, |$values| $body, U8, U16, U32, U64, I8, I16, I32, I64, F32)
    };
    ($result:expr, |$values:ident| $body:expr, $($kind:ident),*) => {
        match $result {
            $(DecodingResult::$kind(samples) => {
                let $values = samples.iter().map(|&sample| sample as f64);
                $body
            })*
            DecodingResult::F16(samples) => {
                let $values = samples.iter().map(|&sample| f64::from(sample));
                $body
            }
            DecodingResult::F64(samples) => {
                let $values = samples.iter().copied();
                $body
            }
        }
    };
}

impl<Stream: Read + Seek> Stack<Stream> {
    pub fn open(stream: Stream) -> Decoded<Self> {
        let (mut pages, stream) = tiff_directory::open(stream)?;
        // Some programs mark their only picture as a smaller copy.
        if pages.iter().all(|page| page.is_auxiliary) {
            pages.first_mut().ok_or("the TIFF has no page")?.is_auxiliary = false;
        }
        let mut decoder = Decoder::new(stream)?.with_limits(limits());

        // Past 4 GB, ImageJ writes a directory for the first page alone.
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let images = description.lines().find_map(|line| line.strip_prefix("images=")?.parse::<usize>().ok());
        if let Some(images) =
            images.filter(|&images| description.starts_with("ImageJ=") && images > pages.len())
        {
            let listed = pages.len();
            return Err(format!(
                "this ImageJ stack has {images} pages but lists {listed}; save it as a BigTIFF"
            )
            .into());
        }
        Ok(Self { decoder, pages, next: 0 })
    }

    pub fn count(&self) -> usize {
        self.pages.iter().filter(|page| !page.is_auxiliary).count()
    }

    pub fn next_page(&mut self, watch: Watch) -> Decoded<Picture> {
        let passed =
            self.pages[self.next..].iter().position(|page| !page.is_auxiliary).ok_or("no page is left")?;
        let number = self.next + passed;
        self.next = number + 1;
        if number > 0 {
            self.decoder.seek_to_image(number)?;
        }
        let meaning = self.pages[number].meaning;

        let (width, height) = self.decoder.dimensions()?;
        let colour = self.decoder.colortype()?;
        let channels = usize::from(colour.num_samples());
        let bits = usize::from(colour.bit_depth());
        if !matches!(bits, 1 | 2 | 4 | 8 | 16 | 32 | 64) {
            return Err(
                format!("its samples have {bits} bits, and ridx reads 1, 2, 4, 8, 16, 32 or 64").into()
            );
        }
        let share = admit(width, height, channels * (bits.div_ceil(8) + 1) + 2, watch)?;
        let mut samples = DecodingResult::U8(Vec::new());
        let layout = match self.decoder.get_chunk_type() {
            ChunkType::Strip => self.decoder.read_image_to_buffer(&mut samples)?,
            ChunkType::Tile => tiff_tiles::read(&mut self.decoder, &mut samples, &limits(), watch)?,
        };
        if samples.as_buffer(0).byte_len() < layout.complete_len {
            return Err(format!("its samples take more than {MOST_BYTES} bytes").into());
        }
        if let (DecodingResult::U8(bytes), ..8) = (&mut samples, bits) {
            *bytes = unpacked(bytes, width as usize * channels / layout.planes, bits);
        }

        let mut picture = match (samples, channels) {
            (DecodingResult::U8(values), 1) if meaning == PALETTE => {
                Picture::from_indices(Plane { width: width as usize, values }, &self.palette())
            }
            (DecodingResult::U8(values), 1) if bits == 8 => Picture::from_bytes(width as usize, 1, values),
            (DecodingResult::U8(values), 1) if bits == 1 => {
                Picture::from_bytes(width as usize, 1, values.into_iter().map(|bit| bit * u8::MAX).collect())
            }
            (samples, 1) => {
                let no_data = self.no_data();
                // The tag is text, with fewer digits than a float may have.
                let known = |value: f64| if value as f32 == no_data { f64::NAN } else { value };
                with_samples!(samples, |values| Picture::from_values(width, height, values.map(known)))
            }
            (samples, _) => {
                let bytes = match samples {
                    DecodingResult::U8(bytes) if bits == 8 => interleaved(bytes, layout.planes),
                    samples => with_samples!(samples, |values| narrowed(values, colour, layout.planes)),
                };
                in_colour(width as usize, colour, meaning, bytes)?
            }
        };
        if meaning == WHITE_IS_ZERO && channels == 1 {
            picture = picture.inverted();
        }
        let is_lossy = self.short(Tag::Compression).is_some_and(|method| LOSSY.contains(&method));
        Ok(Picture { is_inexact: picture.is_inexact || is_lossy, view: self.view(), share, ..picture })
    }

    fn short(&mut self, tag: Tag) -> Option<u16> {
        self.decoder.find_tag_unsigned(tag).ok()?
    }

    /// The value that GDAL gives to pixels where nothing was measured. NaN, which equals nothing, if there is none.
    fn no_data(&mut self) -> f32 {
        let text = self.decoder.get_tag_ascii_string(Tag::GdalNodata).unwrap_or_default();
        // Zero is the ground already, and would leave a mask with one value.
        text.trim().parse().ok().filter(|&value| value != 0.0).unwrap_or(f32::NAN)
    }

    fn fraction(&mut self, tag: Tag) -> Option<f64> {
        match self.decoder.find_tag(tag).ok()?? {
            Value::Rational(above, below) => Some(f64::from(above) / f64::from(below)),
            _ => None,
        }
    }

    fn view(&mut self) -> View {
        let view = View::default().oriented(self.short(Tag::Orientation).unwrap_or(1));
        match self.fraction(Tag::XResolution).zip(self.fraction(Tag::YResolution)) {
            Some((across, down)) => view.with_density(across, down),
            None => view,
        }
    }

    /// With no colour map, each index is its own grey.
    fn palette(&mut self) -> Palette {
        let mut palette: Palette =
            std::array::from_fn(|index| [index as u8, index as u8, index as u8, u8::MAX]);
        let map = self.decoder.get_tag_u16_vec(Tag::ColorMap).unwrap_or_default();
        // The map has all the reds, then the greens, then the blues. Some programs write 8 bits in place of 16.
        let shift = if map.iter().any(|&value| value > 255) { 8 } else { 0 };
        for (channel, values) in map.chunks((map.len() / 3).max(1)).take(3).enumerate() {
            for (entry, value) in palette.iter_mut().zip(values) {
                entry[channel] = (value >> shift) as u8;
            }
        }
        palette
    }
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MOST_BYTES as usize;
    limits.intermediate_buffer_size = MOST_BYTES as usize;
    limits
}

/// A byte for each sample, one pixel after another. The brightest becomes 255, since a camera's 12 bits are often
/// stored in 16. Opacity has a scale of its own.
fn narrowed(values: impl ExactSizeIterator<Item = f64> + Clone, colour: ColorType, planes: usize) -> Vec<u8> {
    let channels = usize::from(colour.num_samples());
    let count = values.len() / channels;
    let channel = |number: usize| {
        let (start, step) = if planes == 1 { (number, channels) } else { (number * count, 1) };
        values.clone().skip(start).step_by(step).take(count)
    };
    let has_opacity = matches!(colour, ColorType::RGBA(_) | ColorType::CMYKA(_)) || channels == 2;
    let colours = channels - usize::from(has_opacity);
    let brightest = (0..colours).map(|number| range(channel(number), count).1).fold(0.0, f64::max);

    let mut bytes = vec![0; count * channels];
    for number in 0..channels {
        let full = if number < colours { brightest } else { channel(number).fold(0.0, f64::max) };
        let scale = 255.0 / full.max(f64::MIN_POSITIVE);
        for (pixel, value) in bytes.chunks_exact_mut(channels).zip(channel(number)) {
            pixel[number] = (value * scale + 0.5) as u8;
        }
    }
    bytes
}

/// From one plane after another to one pixel after another.
fn interleaved(bytes: Vec<u8>, planes: usize) -> Vec<u8> {
    if planes == 1 {
        return bytes;
    }
    let mut mixed = vec![0; bytes.len()];
    for (channel, plane) in bytes.chunks(bytes.len() / planes).enumerate() {
        for (pixel, &value) in mixed.chunks_exact_mut(planes).zip(plane) {
            pixel[channel] = value;
        }
    }
    mixed
}

fn in_colour(width: usize, colour: ColorType, meaning: u64, mut bytes: Vec<u8>) -> Decoded<Picture> {
    let mut channels = usize::from(colour.num_samples());
    match colour {
        ColorType::RGB(_) | ColorType::RGBA(_) => {}
        ColorType::Multiband { num_samples: 2, .. } if meaning == WHITE_IS_ZERO => {
            for [grey, _] in bytes.as_chunks_mut().0 {
                *grey = !*grey;
            }
        }
        ColorType::Multiband { num_samples: 2, .. } => {}
        ColorType::YCbCr(_) => {
            for pixel in bytes.as_chunks_mut().0 {
                *pixel = from_luma_and_chroma(*pixel);
            }
        }
        ColorType::CMYK(_) | ColorType::CMYKA(_) => {
            let left = |ink: u8, black: u8| (u16::from(!ink) * u16::from(!black) / 255) as u8;
            let pixels = bytes.chunks_exact(channels).map(|inks| {
                let opacity = inks.get(4).copied().unwrap_or(u8::MAX);
                [left(inks[0], inks[3]), left(inks[1], inks[3]), left(inks[2], inks[3]), opacity]
            });
            bytes = pixels.flatten().collect();
            channels = 4;
        }
        ColorType::Lab(_) => return Err("its colours are in Lab; save it as RGB".into()),
        _ => {
            return Err(
                format!("it has {channels} channels that are no colours; save one as a grey TIFF").into()
            );
        }
    }
    Ok(Picture::from_bytes(width, channels, bytes))
}

/// By the weights of ITU-R BT.601, which are TIFF's default and JPEG's.
fn from_luma_and_chroma([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let luma = f32::from(luma) + 0.5;
    let blue = f32::from(blue) - 128.0;
    let red = f32::from(red) - 128.0;
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue]
        .map(|value| value as u8)
}
