//! What stands out from an image's plain background.

use image::DynamicImage;

use super::trace::Plane;

/// In a photograph, nothing closer to the background than this counts. JPEG's noise is about as large.
const FAINTEST: usize = 9;

/// How far each pixel is from the background, and the level that parts the two. Transparency is the mask if
/// there is any. Otherwise the background is the border's colour, so either polarity works.
pub(super) fn contrast(image: &DynamicImage) -> (Plane<u8>, f32) {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let border: Vec<usize> = (0..width)
        .flat_map(|x| [x, (height - 1) * width + x])
        .chain((0..height).flat_map(|y| [y * width, y * width + width - 1]))
        .collect();
    let corners = [0, width - 1, (height - 1) * width, height * width - 1];
    let values = match image {
        DynamicImage::ImageLuma8(grey) => distances::<1>(grey.as_chunks().0, &border, corners),
        DynamicImage::ImageRgb8(colour) => distances::<3>(colour.as_chunks().0, &border, corners),
        _ => {
            let pixels = image.to_rgba8();
            let pixels: &[[u8; 4]] = pixels.as_chunks().0;
            match border.iter().any(|&index| pixels[index][3] < 16) {
                true => pixels.iter().map(|pixel| pixel[3]).collect(),
                false => distances(pixels, &border, corners),
            }
        }
    };
    let mut noise: Vec<u8> = border.iter().map(|&index| values[index]).collect();
    let (level, is_mottled) = level(&values, *noise.select_nth_unstable(border.len() * 2 / 3).1);
    // A highlight that reaches the edge by a hair would let the outline in.
    let values = if is_mottled { spread(&spread(&values, width, u8::max), width, u8::min) } else { values };
    (Plane { width, values }, level)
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

/// The largest difference in any channel. The background is the median of the border, unless all four
/// corners agree on another colour, as they do round an object that is cropped close.
fn distances<const N: usize>(pixels: &[[u8; N]], border: &[usize], corners: [usize; 4]) -> Vec<u8> {
    let apart =
        |a: [u8; N], b: [u8; N]| (0..N).fold(0, |most, channel| a[channel].abs_diff(b[channel]).max(most));
    let median = std::array::from_fn(|channel| {
        *border
            .iter()
            .map(|&index| pixels[index][channel])
            .collect::<Vec<_>>()
            .select_nth_unstable(border.len() / 2)
            .1
    });
    let corner = pixels[corners[0]];
    let background =
        if corners.iter().all(|&index| apart(pixels[index], corner) < 16) && apart(median, corner) > 48 {
            corner
        } else {
            median
        };
    pixels.iter().map(|&pixel| apart(pixel, background)).collect()
}

/// The level, and whether the object is mottled. For an even one it is the middle of the edge; for a mottled
/// one it is below the paler parts. It is never within the background's own noise.
fn level(values: &[u8], noise: u8) -> (f32, bool) {
    let (mut counts, most) = ([0_usize; 256], usize::from(values.iter().copied().max().unwrap_or(0)));
    // An odd step samples every column alike.
    values.iter().step_by(values.len() >> 15 | 1).for_each(|&value| counts[usize::from(value)] += 1);
    let is_exact = counts[1..most.max(1)].iter().all(|&count| count == 0);
    let floor = (FAINTEST + 3 * usize::from(noise)).min(if usize::from(noise) * 2 > most {
        most / 4
    } else {
        most / 2
    });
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
    (level.max(floor as f32).max(FAINTEST as f32 / 2.0), is_mottled)
}
