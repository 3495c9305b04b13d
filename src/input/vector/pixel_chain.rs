//! Edges that step along a grid of pixels. Each is filled and traced, so that it gives what its mask would.

use crate::Result;
use crate::input::coordinates::Coordinates;
use crate::input::picture;
use crate::input::record::{Part, Record};
use crate::input::rings::{Bounds, Edges, Figure, Point, Ring};
use crate::input::sink::Sink;

/// An edge whose box has more pixels than this stays a polygon. At that size its steps do not show.
const LARGEST_BOX: f64 = (1 << 22) as f64;

/// The steps of Freeman's chain code, with y upward.
pub(super) const FREEMAN: [Point; 8] =
    [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 0.0], [-1.0, -1.0], [0.0, -1.0], [1.0, -1.0]];

/// The outermost pixels of an object, in order. `scale` is the size of a pixel.
pub(in crate::input) fn push(
    record: Record,
    pixels: Ring,
    scale: f64,
    coordinates: &Coordinates,
    sink: &mut Sink,
) -> Result<()> {
    let is_step = |(from, to): (&Point, &Point)| (0..2).all(|axis| (to[axis] - from[axis]).abs() <= 1.0);
    let is_chain = pixels.iter().zip(pixels.iter().cycle().skip(1)).all(is_step);
    let middles: Ring = pixels.iter().map(|pixel| pixel.map(|value| value + 0.5)).collect();
    match is_chain.then(|| trace(&middles, true)).flatten() {
        Some(mut parts) => {
            for part in &mut parts {
                part.map_points(|point| point.map(|value| value * scale));
                part.counted_area = part.counted_area.map(|area| area * scale * scale);
            }
            sink.push_traced(record, parts, coordinates)
        }
        None => {
            sink.push_figure(record, Figure { scale, ..Figure::ring(middles, Edges::Pixels) }, coordinates)
        }
    }
}

/// The objects that the pixels within a ring make, with those that its vertices lie in if `with_edge`. `None` if the
/// ring is too large.
pub(super) fn trace(ring: &[Point], with_edge: bool) -> Option<Vec<Part>> {
    let Bounds { low, high } = Bounds::of(ring);
    let origin = low.map(|value| value.floor() - 1.0);
    let [width, height] = [0, 1].map(|axis| high[axis].ceil() + 1.0 - origin[axis]);
    if ring.is_empty()
        || !(1.0..=LARGEST_BOX).contains(&(width * height))
        || low.iter().any(|value| value.abs() > 1e9)
    {
        return None;
    }
    let [width, height] = [width as usize, height as usize];
    let local: Ring = ring.iter().map(|point| [point[0] - origin[0], point[1] - origin[1]]).collect();
    let mut mask = vec![0_u8; width * height];
    // Each edge flips the first pixel to its right, in each row whose middle it crosses.
    for (&[x0, y0], &[x1, y1]) in local.iter().zip(local.iter().cycle().skip(1)) {
        let [first, end] = [y0.min(y1), y0.max(y1)].map(|y| (y - 0.5).ceil() as usize);
        for row in first..end {
            let x = x0 + (x1 - x0) * (row as f64 + 0.5 - y0) / (y1 - y0);
            mask[row * width + (x - 0.5).ceil() as usize] ^= 1;
        }
    }
    for row in mask.chunks_mut(width) {
        (1..width).for_each(|x| row[x] ^= row[x - 1]);
    }
    for &[x, y] in local.iter().filter(|_| with_edge) {
        mask[y as usize * width + x as usize] = 1;
    }
    let mut parts = picture::parts_of_mask(width, mask).ok()?;
    for part in &mut parts {
        part.map_points(|[x, y]| [x + origin[0], y + origin[1]]);
        part.fields.clear();
    }
    Some(parts)
}
