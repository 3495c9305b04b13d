//! Silhouettes: finds what stands out from an image's background, and traces the largest piece.

use std::io::BufReader;

use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult};

use super::sink::Sink;
use super::trace::{self, Plane};
use crate::{Frame, Geometry, Outline, Result};

/// The most pixels in an image.
const MOST_PIXELS: u64 = 250_000_000;

pub(super) fn read(sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    let image = decode(BufReader::new(file.open()?)).map_err(|error| file.error(error))?;
    sink.read_as("image");
    let (plane, level) = foreground(image);
    match trace::objects(&plane, level).into_iter().max_by(|a, b| a.area.total_cmp(&b.area)) {
        Some(object) => {
            sink.push(sink.shape(None, Geometry::Outline(Outline::new(object.points, Frame::Image))))
        }
        None => {
            sink.summary.pass_over(&file.name, "a blank image");
            Ok(())
        }
    }
}

fn decode(file: BufReader<std::fs::File>) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::new(file).with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        let cause = format!("the image is {width} by {height}, and ridx reads 1 to {MOST_PIXELS} pixels");
        return Err(std::io::Error::other(cause).into());
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// How far each pixel is from the background, and the level that parts the two. The background is what
/// most of the border is, so either polarity works, and an object may touch the border.
fn foreground(image: DynamicImage) -> (Plane, f32) {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let border = (0..width)
        .flat_map(|x| [x, (height - 1) * width + x])
        .chain((0..height).flat_map(|y| [y * width, y * width + width - 1]));
    let mut values = match image {
        image if image.color().has_alpha() => {
            let pixels = image.into_luma_alpha8().into_raw();
            let is_mask = pixels.chunks(2).any(|pixel| pixel[1] < 128);
            pixels.chunks(2).map(|pixel| pixel[usize::from(is_mask)]).collect()
        }
        image => image.into_luma8().into_raw(),
    };
    let mut edge: Vec<u8> = border.map(|index| values[index]).collect();
    let middle = edge.len() / 2;
    let background = *edge.select_nth_unstable(middle).1;
    values.iter_mut().for_each(|value| *value = value.abs_diff(background));
    let level = f32::from(values.iter().copied().max().unwrap_or(0).max(1)) / 2.0;
    (Plane { width, height, values }, level)
}
