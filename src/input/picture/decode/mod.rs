//! Decodes a file into pictures, as it declares them.

mod budget;
mod jpeg;
mod png;
mod samples;
mod tiff;
mod tiff_directory;
mod tiff_tiles;

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Seek};

use image::{ColorType, ImageDecoder, ImageFormat, ImageReader, Limits};

use crate::input::picture::decode::budget::Share;
use crate::input::picture::pixels::Pixels;
use crate::input::picture::plane::{Plane, Window};
use crate::input::picture::view::View;
use crate::input::picture::watch::{Watch, Watched};

/// The most pixels in a picture.
const MOST_PIXELS: u64 = 250_000_000;

/// The most bytes that a picture's samples may take: four channels of 16 bits.
const MOST_BYTES: u64 = 8 * MOST_PIXELS;

type Decoded<T> = Result<T, Box<dyn Error>>;

pub(in crate::input) struct Picture {
    pub pixels: Pixels,
    /// What the file stores, where that is not the colour that is seen.
    pub numbers: Option<Numbers>,
    /// Its values cannot be labels: it is a JPEG, or they are not whole numbers.
    pub is_inexact: bool,
    pub view: View,
    /// Its part of the memory that pictures may take.
    #[expect(dead_code, reason = "it is only held")]
    share: Option<Share>,
}

pub(in crate::input) enum Numbers {
    /// Places in a palette, and the first colour of that.
    Indices { indices: Plane<u8>, first: [u8; 4] },
    /// Greys in which white is zero.
    Inverted(Plane<u8>),
    /// Whole numbers of more than eight bits.
    Wide(Plane<u32>),
}

impl Picture {
    fn new(pixels: Pixels) -> Self {
        Self { pixels, numbers: None, is_inexact: false, view: View::default(), share: None }
    }

    pub fn crop(&mut self, window: Window) {
        self.pixels = self.pixels.cropped(window);
        match &mut self.numbers {
            Some(Numbers::Indices { indices: plane, .. } | Numbers::Inverted(plane)) => {
                *plane = plane.cropped(window);
            }
            Some(Numbers::Wide(plane)) => *plane = plane.cropped(window),
            None => {}
        }
    }
}

pub(in crate::input) fn check_size(width: u32, height: u32) -> Result<(), String> {
    if (1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Ok(());
    }
    Err(format!("the image is {width} by {height}, and ridx reads 1 to {MOST_PIXELS} pixels"))
}

/// Checks a picture's size, and waits for the memory that decoding and tracing it will take.
pub(super) fn admit(
    width: u32,
    height: u32,
    bytes_per_pixel: usize,
    watch: Watch,
) -> Result<Option<Share>, String> {
    /// At most a plane of labels and one of tones are made from the samples.
    const WORKING_BYTES: u64 = 5;
    check_size(width, height)?;
    budget::reserve(u64::from(width) * u64::from(height) * (bytes_per_pixel as u64 + WORKING_BYTES), watch)
}

/// The pictures in a file. Each must be dropped before the next is asked for.
pub(in crate::input) struct Pages<'a, Stream: Read + Seek> {
    pub count: usize,
    watch: Watch<'a>,
    rest: Rest<'a, Stream>,
}

enum Rest<'a, Stream: Read + Seek> {
    One(BufReader<Watched<'a, Stream>>, ImageFormat),
    Stack(Box<tiff::Stack<BufReader<Watched<'a, Stream>>>>),
}

impl<'a, Stream: Read + Seek> Pages<'a, Stream> {
    pub fn open(stream: Stream, watch: Watch<'a>) -> Decoded<Self> {
        // Even at deflate's thousand to one, a buffer of this size is soon used up, and the watch looked at again.
        let mut reader = BufReader::with_capacity(16 << 10, Watched { stream, watch });
        let start = reader.fill_buf()?;
        if tiff::recognises(start) {
            let stack = tiff::Stack::open(reader)?;
            return Ok(Self { count: stack.count(), watch, rest: Rest::Stack(Box::new(stack)) });
        }
        let format =
            image::guess_format(start).map_err(|_| "this is no PNG, JPEG, GIF, BMP, TIFF or WebP image")?;
        Ok(Self { count: 1, watch, rest: Rest::One(reader, format) })
    }

    /// To be called `count` times.
    pub fn next_page(&mut self) -> Decoded<Picture> {
        match &mut self.rest {
            Rest::Stack(stack) => stack.next_page(self.watch),
            Rest::One(reader, ImageFormat::Png) => png::decode(reader, self.watch),
            Rest::One(reader, ImageFormat::Jpeg) => jpeg::decode(reader, self.watch),
            Rest::One(reader, format) => {
                let view = declared_view(reader.fill_buf()?, *format);
                decode_other(reader, *format, view, self.watch)
            }
        }
    }
}

/// The shape of the pixels of a BMP or a GIF, from the start of the file.
fn declared_view(start: &[u8], format: ImageFormat) -> View {
    let number = |at: usize| Some(f64::from(i32::from_le_bytes(*start.get(at..)?.first_chunk()?)));
    let density = match format {
        // The pixels to a metre follow in any header of 40 bytes or more.
        ImageFormat::Bmp if number(14) >= Some(40.0) => number(38).zip(number(42)),
        // A pixel's width is (byte + 15) / 64 of its height.
        ImageFormat::Gif => {
            start.get(12).filter(|&&byte| byte != 0).map(|&byte| (64.0, f64::from(byte) + 15.0))
        }
        _ => None,
    };
    density.map_or(View::default(), |(across, down)| View::default().with_density(across, down))
}

/// The formats that `image` reads as they are declared.
fn decode_other(
    reader: impl BufRead + Seek,
    format: ImageFormat,
    view: View,
    watch: Watch,
) -> Decoded<Picture> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    let mut reader = ImageReader::with_format(reader, format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let channels = match decoder.color_type() {
        eight_bits @ (ColorType::L8 | ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8) => {
            usize::from(eight_bits.channel_count())
        }
        other => {
            return Err(format!("its pixels are {other:?}, which ridx reads only in a PNG or a TIFF").into());
        }
    };
    // A progressive JPEG and a WebP keep up to twice as much again while they are decoded.
    let share = admit(width, height, 3 * channels, watch)?;
    let view = view.oriented(decoder.orientation()?.to_exif().into());
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes)?;
    Ok(Picture { view, share, ..Picture::from_bytes(width as usize, channels, bytes) })
}
