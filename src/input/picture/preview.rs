//! A small copy of a picture, on which a person can check what was traced.

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use crate::input::picture::decode::{Numbers, Picture};
use crate::input::picture::find::{Found, Kind};
use crate::input::picture::pixels::{Channels, Colour};
use crate::input::picture::placement::Placement;
use crate::input::picture::plane::{Plane, Window};
use crate::input::picture::polygon::{self, Point};
use crate::input::picture::trace::Object;

/// The most pixels along a thumbnail's longer side.
const SIDE: usize = 480;

const JPEG_QUALITY: u8 = 70;

/// A picture with what was found in it. Points are in its pixels as it is seen, with y downward.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// The file's name, with `#` and the frame if it is a stack.
    pub name: String,
    /// The whole picture, upright and small, as a JPEG.
    pub thumbnail: Vec<u8>,
    /// The picture's width and height.
    pub size: [f64; 2],
    /// A pixel's width and height in the units of its shapes. A point of a shape, over this, is a point here.
    pub pixel_size: [f64; 2],
    /// The objects that become shapes.
    pub taken: Vec<Traced>,
    /// The next likeliest, in order.
    pub runners_up: Vec<Traced>,
}

/// An object in a [`Preview`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traced {
    /// Its outer edge and then, if it is taken, its holes, as finely as a thumbnail shows them.
    pub rings: Vec<Vec<[f64; 2]>>,
    /// A point that picks it.
    pub pick: [f64; 2],
    /// Why it may not be what was wanted.
    pub doubt: Option<&'static str>,
}

pub(super) fn thumbnail(picture: &Picture) -> Result<Vec<u8>, String> {
    let small = picture.view.upright(&small_copy(picture));
    let mut jpeg = Vec::new();
    let [width, height] = [small.width, small.height()].map(|side| side as u32);
    let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY);
    encoder
        .encode(small.values.as_flattened(), width, height, ExtendedColorType::Rgb8)
        .map_err(|cause| cause.to_string())?;
    Ok(jpeg)
}

fn small_copy(picture: &Picture) -> Plane<Colour> {
    /// What shows through a transparent pixel.
    const BACKDROP: Colour = [176; 3];
    /// A mask's labels are brightened if none is above this.
    const DIM: u8 = 63;

    let pixels = &picture.pixels;
    let factor = pixels.width.max(pixels.height).div_ceil(SIDE);
    let mut small = pixels.reduced(factor);
    if pixels.channels == Channels::Rgba {
        let width = small.width;
        for (index, colour) in small.values.iter_mut().enumerate() {
            if pixels.at([index % width * factor, index / width * factor]).1 < 128 {
                *colour = BACKDROP;
            }
        }
    }
    let is_inverted = matches!(picture.numbers, Some(Numbers::Inverted(_)));
    let strength = |tone: u8| if is_inverted { !tone } else { tone };
    let most = small.values.as_flattened().iter().map(|&tone| strength(tone)).max().unwrap_or(0);
    if (1..=DIM).contains(&most) {
        small = small.map(|colour| colour.map(|tone| strength(strength(tone) * (200 / most))));
    }
    small
}

impl Preview {
    /// `takes_all` says that every object that was found becomes a shape, and not only the largest.
    pub(super) fn new(
        name: String,
        thumbnail: Vec<u8>,
        found: &Found,
        placement: Placement,
        takes_all: bool,
    ) -> Self {
        /// A silhouette's lesser objects are runners-up too, but only this many.
        const MOST_RUNNERS_UP: usize = 8;

        let size = placement.seen_size();
        let tolerance = size[0].max(size[1]) / (4 * SIDE) as f64;
        let whole = Window::whole(placement.window.width, placement.window.height);
        let mut objects: Vec<&Object> = found.objects.iter().collect();
        let mut lesser = Vec::new();
        if !takes_all {
            objects.sort_by(|a, b| a.class.cmp(&b.class).then(b.outline.area.total_cmp(&a.outline.area)));
            if found.kind != Kind::Labels {
                lesser.extend(objects.iter().copied().skip(1).take(MOST_RUNNERS_UP));
            }
            objects.dedup_by_key(|object| object.class);
        }
        let traced = |object: &Object, winner: Option<&Object>| {
            let rings =
                std::iter::once(&object.outline).chain(object.holes.iter().filter(|_| winner.is_none()));
            let seen = |ring: Vec<Point>| ring.into_iter().map(|point| placement.seen(point)).collect();
            Traced {
                rings: rings.map(|ring| seen(polygon::simplified(&ring.points, tolerance))).collect(),
                pick: placement.seen(point_on(object, winner, whole)).map(f64::floor),
                doubt: object.doubt,
            }
        };
        let runners_up = found.runners_up.iter().chain(lesser);
        Self {
            name,
            thumbnail,
            size,
            pixel_size: placement.pixel_size(),
            taken: objects.iter().map(|object| traced(object, None)).collect(),
            runners_up: runners_up.map(|object| traced(object, objects.first().copied())).collect(),
        }
    }

    /// Why something in it may not be what was wanted.
    pub fn doubt(&self) -> Option<&'static str> {
        self.taken.iter().find_map(|traced| traced.doubt)
    }
}

/// The middle of a wide row of an object, near its centre, and not on the `winner` that may lie on it.
fn point_on(object: &Object, winner: Option<&Object>, whole: Window) -> Point {
    let spans = polygon::spans(&object.outline.points, whole);
    let widest = spans.iter().map(|span| span.columns.len()).max().unwrap_or(0);
    let wide = spans.iter().filter(|span| 4 * span.columns.len() >= 3 * widest);
    let mut middles: Vec<Point> = wide
        .map(|span| [(span.columns.start + span.columns.end) as f64 / 2.0, span.y as f64 + 0.5])
        .collect();
    if let Some(winner) = winner {
        let bounds = polygon::Bounds::of(&winner.outline.points);
        let is_clear = |point: &Point| {
            (0..2).any(|axis| !(bounds.least[axis]..bounds.most[axis]).contains(&point[axis]))
        };
        if middles.iter().any(is_clear) {
            middles.retain(is_clear);
        }
    }
    middles.get(middles.len() / 3).copied().unwrap_or(object.outline.points[0])
}
