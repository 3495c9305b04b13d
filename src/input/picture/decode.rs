//! Decodes an image, upright, keeping the whole numbers that a label mask might be made of.

use std::error::Error;
use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

/// The most pixels in an image.
const MOST_PIXELS: u64 = 250_000_000;

pub(in crate::input) struct Picture {
    /// As it is seen.
    pub image: DynamicImage,
    /// Each pixel's palette index, or its value if that is a whole number of more than 8 bits.
    pub numbers: Option<Vec<u32>>,
    pub is_lossy: bool,
    pub has_fractions: bool,
    pub has_more_pages: bool,
}

type Decoded<T> = Result<T, Box<dyn Error>>;

pub(in crate::input) fn check_size(width: u32, height: u32) -> Result<(), String> {
    match (1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        true => Ok(()),
        false => Err(format!("the image is {width} by {height}, and ridx reads 1 to {MOST_PIXELS} pixels")),
    }
}

impl Picture {
    pub fn decode(mut bytes: Vec<u8>) -> Decoded<Self> {
        let format =
            image::guess_format(&bytes).map_err(|_| "this is no PNG, JPEG, GIF, BMP, TIFF or WebP image")?;
        let has_more_pages = format == ImageFormat::Tiff && Decoder::new(Cursor::new(&bytes))?.more_images();
        if format == ImageFormat::Tiff
            && let Some(picture) = tiff_numbers(&mut bytes)?
        {
            return Ok(Self { has_more_pages, ..picture });
        }
        if format == ImageFormat::Png
            && let Some(picture) = png_palette(&bytes)?
        {
            return Ok(picture);
        }
        // The decoder would fill in the missing part with grey.
        if format == ImageFormat::Jpeg && !has_jpeg_end(&bytes) {
            return Err("the JPEG is cut short".into());
        }
        let (mut reader, mut limits) =
            (ImageReader::with_format(Cursor::new(&bytes), format), Limits::default());
        limits.max_alloc = Some(8 * MOST_PIXELS);
        reader.limits(limits);
        let mut decoder = reader.into_decoder()?;
        check_size(decoder.dimensions().0, decoder.dimensions().1)?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let picture = match image {
            DynamicImage::ImageLuma16(deep) => {
                Self::from_values(deep.width(), deep.height(), deep.iter().map(|&value| value.into()))
            }
            image => Self { is_lossy: format == ImageFormat::Jpeg, ..Self::plain(image) },
        };
        Ok(Self { has_more_pages, ..picture })
    }

    fn plain(image: DynamicImage) -> Self {
        Self { image, numbers: None, is_lossy: false, has_fractions: false, has_more_pages: false }
    }

    /// One number a pixel, whose range is stretched from black to white. Negative labels are background.
    pub fn from_values(width: u32, height: u32, values: impl Iterator<Item = f64> + Clone) -> Self {
        // A few hot or dead pixels must not set the range.
        let mut finite: Vec<f64> = values
            .clone()
            .step_by((width as usize * height as usize) >> 20 | 1)
            .filter(|value| value.is_finite())
            .collect();
        finite.sort_unstable_by(f64::total_cmp);
        let range = |spare: usize| {
            finite.get(spare).zip(finite.iter().nth_back(spare)).filter(|(low, high)| low < high)
        };
        let (low, high) = range(8).or(range(0)).unwrap_or((&0.0, &1.0));
        let tones = values.clone().map(|value| ((value - low) / (high - low) * 255.0 + 0.5) as u8);
        let whole = |value: f64| {
            (value.is_nan() || (value.fract() == 0.0 && value <= u32::MAX.into())).then_some(value as u32)
        };
        let image = GrayImage::from_raw(width, height, tones.collect()).unwrap_or_default();
        let numbers: Option<Vec<u32>> = values.map(whole).collect();
        Self { has_fractions: numbers.is_none(), numbers, ..Self::plain(image.into()) }
    }
}

/// Whether an end marker follows the last start of a scan. A thumbnail has one of its own, before that.
fn has_jpeg_end(bytes: &[u8]) -> bool {
    let marks = bytes.windows(2).filter(|pair| pair[0] == 0xff && matches!(pair[1], 0xd9 | 0xda));
    // Cameras append data of their own, in which anything may stand, so the second end is enough too.
    marks.clone().next_back().is_some_and(|pair| pair[1] == 0xd9)
        || marks.filter(|pair| pair[1] == 0xd9).count() > 1
}

/// An upright, opaque PNG with a palette. Its indices count as numbers if the first colour is black, as in a mask, and
/// more than two are used.
fn png_palette(bytes: &[u8]) -> Decoded<Option<Picture>> {
    // The colour type is the 26th byte of every PNG.
    if bytes.get(25) != Some(&(png::ColorType::Indexed as u8)) {
        return Ok(None);
    }
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
    let (info, mut colours) = (reader.info(), [[0; 3]; 256]);
    let (width, height, bits) = (info.width, info.height, info.bit_depth as usize);
    check_size(width, height)?;
    let palette = info.palette.as_deref().unwrap_or_default().as_chunks().0;
    colours.iter_mut().zip(palette).for_each(|(colour, entry)| *colour = *entry);
    let is_mask = colours[0] == [0; 3];
    if info.exif_metadata.is_some() || info.trns.is_some() {
        return Ok(None);
    }
    let mut indices = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
    let line = reader.next_frame(&mut indices)?.line_size;
    if bits < 8 {
        let unpack = |row: &[u8], x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
        indices =
            indices.chunks(line).flat_map(|row| (0..width as usize).map(move |x| unpack(row, x))).collect();
    }
    let most = indices.iter().copied().max().unwrap_or(0);
    let has_several = indices.iter().fold(false, |any, &index| any | (index != 0 && index != most));
    let numbers = (is_mask && has_several).then(|| indices.iter().map(|&index| index.into()).collect());
    let colour = |index: &u8| colours[usize::from(*index)];
    let image = match colours[..=most.into()].iter().all(|&[r, g, b]| r == g && g == b) {
        true => GrayImage::from_raw(width, height, indices.iter().map(|index| colour(index)[0]).collect())
            .map(Into::into),
        false => RgbImage::from_raw(width, height, indices.iter().flat_map(colour).collect()).map(Into::into),
    };
    Ok(image.map(|image| Picture { numbers, ..Picture::plain(image) }))
}

/// The TIFFs of one channel that `image` refuses: palette, signed, 32-bit and floating point.
fn tiff_numbers(bytes: &mut [u8]) -> Decoded<Option<Picture>> {
    let mut decoder = Decoder::new(Cursor::new(&*bytes))?;
    let mut tag = |tag: Tag| {
        decoder
            .find_tag_unsigned_vec::<u16>(tag)
            .map(|values| values.and_then(|values| values.first().copied()).unwrap_or(1))
    };
    let (samples, bits, kind) =
        (tag(Tag::SamplesPerPixel)?, tag(Tag::BitsPerSample)?, tag(Tag::SampleFormat)?);
    let has_palette = tag(Tag::PhotometricInterpretation)? == 3;
    if samples != 1 || bits < 8 || (bits <= 16 && kind == 1 && !has_palette) {
        return Ok(None);
    }
    let ((width, height), directory) =
        (decoder.dimensions()?, decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize));
    check_size(width, height)?;
    if has_palette {
        // `tiff` refuses a palette too, so the entry for tag 262 is changed to say grey.
        let (is_little, count_bytes) = (bytes[0] == b'I', if bytes[2] + bytes[3] == 43 { 8 } else { 4 });
        let entry: &[u8] = if is_little { &[6, 1, 3, 0] } else { &[1, 6, 0, 3] };
        let found =
            bytes.get(directory..).and_then(|rest| rest.windows(4).position(|window| window == entry));
        let value =
            found.and_then(|at| bytes.get_mut(directory + at + 4 + count_bytes + usize::from(!is_little)));
        *value.ok_or("the TIFF's directory is malformed")? = 1;
    }
    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = 8 * MOST_PIXELS as usize;
    macro_rules! widened {
        ($($variant:ident),*) => {
            match Decoder::new(Cursor::new(&*bytes))?.with_limits(limits).read_image()? {
                $(DecodingResult::$variant(values) => Picture::from_values(width, height, values.iter().map(|&value| value as f64)),)*
                DecodingResult::F16(values) => Picture::from_values(width, height, values.iter().map(|&value| value.into())),
                DecodingResult::F64(values) => Picture::from_values(width, height, values.iter().copied()),
            }
        };
    }
    Ok(Some(widened!(U8, U16, U32, U64, I8, I16, I32, I64, F32)))
}
