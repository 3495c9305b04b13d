//! What stands out from an image's plain background.

use image::DynamicImage;
use nalgebra::{Matrix4, Vector4};

use crate::input::Background;
use crate::input::picture::trace::Plane;

/// In a photograph, nothing closer to the background than this counts. JPEG's noise is about as large.
const FAINTEST: usize = 9;

/// Colours this far apart are plainly different.
const UNLIKE: u8 = 48;

/// A scanner's dark edge, or a drawn frame, lies within this share of the shorter side.
const FRAME: usize = 40;

/// How far each pixel is from the background, and the level that parts the two.
pub(in crate::input) fn contrast(image: &DynamicImage, told: Option<Background>) -> (Plane<u8>, f32) {
    let size = Size { width: image.width() as usize, height: image.height() as usize };
    let values = match image {
        DynamicImage::ImageLuma8(grey) => distances::<1>(grey.as_chunks().0, size, told),
        _ if !image.color().has_alpha() => distances::<3>(image.to_rgb8().as_chunks().0, size, told),
        _ => by_alpha(image.to_rgba8().as_chunks().0, size, told),
    };
    // A low quantile, since an object may cover much of the border.
    let mut noise: Vec<u8> = size.ring(0).map(|index| values[index]).collect();
    let rank = if told.is_some() { 0 } else { noise.len() * 2 / 5 };
    let (level, is_mottled) = level(&values, *noise.select_nth_unstable(rank).1);
    // A highlight that reaches the edge by a hair would let the outline in.
    let values =
        if is_mottled { spread(&spread(&values, size.width, u8::max), size.width, u8::min) } else { values };
    (Plane { width: size.width, values }, level)
}

#[derive(Clone, Copy)]
pub(in crate::input) struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// The pixels of the four sides, `inset` pixels in.
    pub fn ring(self, inset: usize) -> impl Iterator<Item = usize> + Clone {
        let (Self { width, .. }, right, bottom) = (self, self.width - 1 - inset, self.height - 1 - inset);
        let across = (inset..=right).flat_map(move |x| [inset * width + x, bottom * width + x]);
        across.chain((inset..=bottom).flat_map(move |y| [y * width + inset, y * width + right]))
    }
}

fn apart<const N: usize>(a: [u8; N], b: [u8; N]) -> u8 {
    (0..N).fold(0, |most, channel| a[channel].abs_diff(b[channel]).max(most))
}

fn median<const N: usize>(pixels: impl Iterator<Item = [u8; N]>) -> [u8; N] {
    let mut pixels: Vec<_> = pixels.collect();
    let middle = pixels.len() / 2;
    std::array::from_fn(|channel| {
        pixels.select_nth_unstable_by_key(middle, |pixel| pixel[channel]).1[channel]
    })
}

/// Transparency on the border is the mask. But a picture that was turned on its canvas, or has lost a few
/// pixels, is a sheet with its own background.
fn by_alpha(pixels: &[[u8; 4]], size: Size, told: Option<Background>) -> Vec<u8> {
    let colour = |[r, g, b, _]: [u8; 4]| [r, g, b];
    let solid = || pixels.iter().copied().filter(|pixel| pixel[3] > 240).map(colour);
    let rim: Vec<_> =
        size.ring(0).map(|index| pixels[index]).filter(|pixel| pixel[3] > 0).map(colour).collect();
    if size.ring(0).all(|index| pixels[index][3] >= 16) {
        return distances(pixels, size, told);
    }
    let (sheet, count) = (if rim.len() < 4 { [0; 3] } else { median(rim.into_iter()) }, solid().count());
    let marks = solid().filter(|&pixel| apart(pixel, sheet) > UNLIKE).count();
    let is_sheet = (count * 20 > pixels.len() * 19 || apart(sheet, [255; 3]) < 24)
        && marks * 200 > count
        && marks * 4 < count * 3;
    match is_sheet {
        true => {
            pixels.iter().map(|&pixel| if pixel[3] > 240 { apart(colour(pixel), sheet) } else { 0 }).collect()
        }
        false => pixels.iter().map(|pixel| pixel[3]).collect(),
    }
}

/// The largest difference in any channel. The background is the median of the border, so either polarity works.
/// It gives way to the colour of all four corners, round an object that is cropped close, and to the colour
/// within a frame.
fn distances<const N: usize>(pixels: &[[u8; N]], size: Size, told: Option<Background>) -> Vec<u8> {
    let from =
        |background: [u8; N]| pixels.iter().map(|&pixel| apart(pixel, background)).collect::<Vec<u8>>();
    let ring = |inset: usize| size.ring(inset).map(|index| pixels[index]);
    let brightness = |pixel: &[u8; N]| pixel.iter().map(|&channel| u32::from(channel)).sum::<u32>();
    let extreme = told.and_then(|told| {
        if told == Background::Dark { ring(0).min_by_key(brightness) } else { ring(0).max_by_key(brightness) }
    });
    if let Some(background) = extreme {
        return from(background);
    }

    let (outer, inset) = (median(ring(0)), size.width.min(size.height) / FRAME);
    let (inner, is_like) = (median(ring(inset)), |a, b| apart(a, b) < UNLIKE);
    let is_page = !is_like(outer, inner)
        && ring(inset).filter(|&pixel| is_like(pixel, inner)).count() * 10 > ring(inset).count() * 9;
    if is_page {
        let mut values = from(inner);
        (0..=inset).flat_map(|inset| size.ring(inset)).for_each(|index| values[index] = 0);
        if values.iter().filter(|&&value| value > UNLIKE).count() * 200 > values.len() {
            return values;
        }
    }
    let corners = [0, size.width - 1, pixels.len() - size.width, pixels.len() - 1].map(|index| pixels[index]);
    let is_graded =
        ring(0).filter(|&pixel| (3..UNLIKE).contains(&apart(pixel, outer))).count() * 3 > ring(0).count();
    match corners.iter().all(|&corner| apart(corner, corners[0]) < 16) && !is_like(outer, corners[0]) {
        _ if is_graded => from_lighting(pixels, size, outer),
        true => from(corners[0]),
        false => from(outer),
    }
}

/// Distances from a background that slopes, or darkens toward the corners, as the border shows it to.
fn from_lighting<const N: usize>(pixels: &[[u8; N]], size: Size, typical: [u8; N]) -> Vec<u8> {
    let unit = 2.0 / size.width.max(size.height) as f32;
    let terms = |x: usize, y: usize| {
        let (x, y) =
            ((x as f32 - size.width as f32 / 2.0) * unit, (y as f32 - size.height as f32 / 2.0) * unit);
        Vector4::new(1.0, x, y, x * x + y * y)
    };
    let (mut normal, mut sums) = (Matrix4::identity() * 1e-2, [Vector4::zeros(); N]);
    for index in size.ring(0).filter(|&index| apart(pixels[index], typical) < UNLIKE) {
        let terms = terms(index % size.width, index / size.width);
        normal += terms * terms.transpose();
        (0..N).for_each(|channel| {
            sums[channel] += terms * (f32::from(pixels[index][channel]) - f32::from(typical[channel]))
        });
    }
    let fits = sums.map(|sum| normal.try_inverse().unwrap_or_default() * sum);
    let mut values = Vec::with_capacity(pixels.len());
    for (y, row) in pixels.chunks(size.width).enumerate() {
        let lit = |x: usize| {
            std::array::from_fn(|channel| {
                (fits[channel].dot(&terms(x, y)) + f32::from(typical[channel]) + 0.5) as u8
            })
        };
        values.extend(row.iter().enumerate().map(|(x, &pixel)| apart(pixel, lit(x))));
    }
    values
}

/// Gives each pixel the `pick` of the three by three round it.
fn spread(values: &[u8], width: usize, pick: impl Fn(u8, u8) -> u8) -> Vec<u8> {
    let (height, mut out, mut column) = (values.len() / width, Vec::with_capacity(values.len()), Vec::new());
    let row = |y: usize| &values[y.min(height - 1) * width..][..width];
    for y in 0..height {
        column.clear();
        column.push(0);
        column.extend(
            row(y.saturating_sub(1))
                .iter()
                .zip(row(y))
                .zip(row(y + 1))
                .map(|((&a, &b), &c)| pick(pick(a, b), c)),
        );
        column[0] = column[1];
        column.push(column[width]);
        out.extend(
            column.iter().zip(&column[1..]).zip(&column[2..]).map(|((&a, &b), &c)| pick(pick(a, b), c)),
        );
    }
    out
}

/// The level, and whether the object is mottled. For an even one it is the middle of the edge; for a mottled
/// one it is below the paler parts. It is never within the background's own noise.
fn level(values: &[u8], noise: u8) -> (f32, bool) {
    let (mut counts, most) = ([0_usize; 256], usize::from(values.iter().copied().max().unwrap_or(0)));
    // An odd step samples every column alike.
    values.iter().step_by(values.len() >> 15 | 1).for_each(|&value| counts[usize::from(value)] += 1);
    let is_exact = counts[1..most.max(1)].iter().all(|&count| count == 0);
    let floor = (FAINTEST + 5 * usize::from(noise)).min(254);
    let total: usize = counts[floor + 1..].iter().sum();
    let quantile = |share: usize| {
        (floor + 1..most)
            .scan(0, |sum, value| {
                *sum += counts[value];
                Some((*sum, value))
            })
            .find(|&(sum, _)| sum * 100 >= total * share)
            .map_or(most, |(_, value)| value)
    };
    if is_exact {
        return (most.max(1) as f32 / 2.0, false);
    }
    let [palest, pale, usual, strong] = [15, 25, 50, 90].map(|share| quantile(share) as f32);
    let is_mottled = usual < 0.9 * strong || palest < 0.8 * strong;
    let level = if is_mottled { (pale / 2.5).max(usual / 6.0) } else { usual / 2.0 };
    (level.max(floor as f32), is_mottled)
}
