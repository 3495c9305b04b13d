//! Pictures of two tones. One is the ground, and edges lie midway between them, so nothing has to be ranked.

use crate::input::Background;
use crate::input::picture::labels::only_value;
use crate::input::picture::pixels::{Channels, Colour, Pixels, brightness, difference, median_colour};
use crate::input::picture::plane::{Plane, Window, quantile};
use crate::input::picture::polygon::{self, Bounds};
use crate::input::picture::trace::{self, Object, Ring};
use crate::input::picture::watch::Watch;

/// How far noise may take a pixel from its tone.
const NOISE: u8 = 16;

/// A speck is below both of these shares: of the largest object, and of the picture.
const SPECK_OF_LARGEST: f64 = 0.01;
const SPECK_OF_PICTURE: f64 = 0.0005;

/// So is anything of fewer pixels than this.
const SMALLEST: f64 = 9.0;

/// What is round a rectangle that covers more than this share of the picture is a frame, and no ground.
pub(super) const FRAMED: f64 = 0.85;

/// A silhouette is taken as it is, unless it is as square as this.
const PLAINLY_SQUARE: f64 = 0.8;

pub(super) struct Silhouette {
    /// None if the picture is blank.
    pub objects: Vec<Object>,
    /// There is no third value.
    pub is_exact: bool,
    whole: Window,
}

impl Silhouette {
    /// What is opaque, if any of the border is transparent.
    pub fn of_opacity(pixels: &Pixels, watch: Watch) -> Result<Option<Self>, String> {
        if pixels.channels != Channels::Rgba
            || pixels.whole().border().all(|pixel| pixels.at(pixel).1 >= NOISE)
        {
            return Ok(None);
        }
        let opacity = pixels.map(|_, opacity| opacity);
        let is_exact = only_value(&opacity.values).is_some();
        Self::traced(&opacity, usual_strength(&opacity), is_exact, watch).map(Some)
    }

    /// What is not of the ground's tone, if there are only two.
    pub fn of_tones(pixels: &Pixels, told: Option<Background>, watch: Watch) -> Result<Option<Self>, String> {
        let ground = ground(pixels, told);
        // A first look spares a photograph the work on every pixel.
        let contrast_at = |pixel| difference(pixels.colour(pixel), ground);
        let sample = pixels.whole().sample(256);
        let strongest = sample.clone().map(contrast_at).max().unwrap_or(0);
        let tally = Tally::of(sample, pixels.whole(), contrast_at, strongest, 2 * NOISE);
        if tally.other > 12 {
            return Ok(None);
        }

        let contrast = pixels.differences(ground);
        watch.check()?;
        if let Some(strength) = only_value(&contrast.values) {
            return Self::traced(&contrast, strength, true, watch).map(Some);
        }
        let strength = usual_strength(&contrast);
        let sample = pixels.whole().sample(4096);
        let tally =
            Tally::of(sample, pixels.whole(), |pixel| contrast[pixel], strength, NOISE.min(strength / 8));
        if strength < 3 * NOISE || 50 * tally.other > tally.object {
            return Ok(None);
        }
        Self::traced(&contrast, strength, false, watch).map(Some)
    }

    fn traced(contrast: &Plane<u8>, strength: u8, is_exact: bool, watch: Watch) -> Result<Self, String> {
        let whole = Window::whole(contrast.width, contrast.height());
        let mut objects = trace::above(contrast, f32::from(strength.max(1)) / 2.0, watch)?;
        let largest = objects.iter().map(|object| object.outline.area).fold(0.0, f64::max);
        // A scanner leaves thin dark lines along the border.
        let thin = (whole.area() as f64).sqrt() / 250.0;
        objects.retain(|object| {
            let ring = &object.outline;
            let is_line = object.touches_border && ring.area / (ring.points.len() as f64) < thin;
            ring.area == largest || !is_line
        });
        Ok(Self { objects, is_exact, whole })
    }

    /// Whether its largest object may be a sheet, a frame or a ruler, so that it must be ranked as a photograph is.
    /// In an exact mask, which a program made, any other rectangle is an object.
    pub fn may_show_furniture(&self, has_marks: impl Fn() -> bool) -> bool {
        let Some(largest) = self.objects.iter().max_by(|a, b| a.outline.area.total_cmp(&b.outline.area))
        else {
            return false;
        };
        let outline = &largest.outline;
        let speck = speck(outline.area, self.whole);
        let has_company = self.objects.iter().filter(|object| object.outline.area >= speck).count() > 1;
        let has_load = largest.holes.iter().any(|hole| hole.area > 0.005 * outline.area);
        let is_frame = has_load && outline.area > FRAMED * self.whole.area() as f64;
        // A plate's holes are round or square. One of any other form is the shape, in a figure with margins.
        let is_figure = |hole: &Ring| {
            hole.area > 0.02 * outline.area
                && hole.area < 0.9 * polygon::area(&polygon::hull(&hole.points))
                && polygon::squareness(&hole.points, self.whole) < 0.4
        };
        let is_frame = is_frame
            || (3.0 * outline.area > self.whole.area() as f64 && largest.holes.iter().any(is_figure));
        let length = Bounds::of(&outline.points).longer_side();
        let is_bar = length * length > 6.0 * outline.area
            && 3.0 * length > self.whole.width.min(self.whole.height) as f64;
        let is_suspect = is_frame || (has_company && is_bar) || (!self.is_exact && (has_company || has_load));
        (is_suspect || has_marks()) && polygon::squareness(&outline.points, self.whole) > PLAINLY_SQUARE
    }
}

/// The least area of an object or a hole that counts, beside an object of this area.
pub(super) fn speck(largest: f64, picture: Window) -> f64 {
    (SPECK_OF_LARGEST * largest).min(SPECK_OF_PICTURE * picture.area() as f64).max(SMALLEST).min(largest)
}

/// The tone of all four corners, which an object that is cropped close leaves free, and else that of most of the border.
fn ground(pixels: &Pixels, told: Option<Background>) -> Colour {
    let whole = pixels.whole();
    let border = whole.border().map(|pixel| pixels.colour(pixel));
    let by_brightness = |a: &Colour, b: &Colour| brightness(*a).total_cmp(&brightness(*b));
    match told {
        Some(Background::Dark) => border.min_by(by_brightness).unwrap_or_default(),
        Some(Background::Light) => border.max_by(by_brightness).unwrap_or_default(),
        None => {
            let [right, bottom] = [whole.right() - 1, whole.bottom() - 1];
            let corners =
                [[0, 0], [right, 0], [0, bottom], [right, bottom]].map(|pixel| pixels.colour(pixel));
            let do_agree = corners.iter().all(|&corner| difference(corner, corners[0]) < NOISE);
            let usual = median_colour(border);
            if do_agree && difference(usual, corners[0]) >= 3 * NOISE { corners[0] } else { usual }
        }
    }
}

/// The median of the values that are more than half of the greatest.
fn usual_strength(contrast: &Plane<u8>) -> u8 {
    let most = contrast.values.iter().copied().max().unwrap_or(0);
    // An odd step meets every column alike.
    let sample = contrast.values.iter().copied().step_by(contrast.values.len() >> 13 | 1);
    let mut strong: Vec<u8> = sample.filter(|&value| value > most / 2).chain([most]).collect();
    quantile(&mut strong, 0.5)
}

/// How many of some pixels are of the object, and how many are of neither tone and on no edge between the two.
struct Tally {
    object: usize,
    other: usize,
}

impl Tally {
    fn of(
        sample: impl Iterator<Item = [usize; 2]>,
        whole: Window,
        contrast: impl Fn([usize; 2]) -> u8,
        strength: u8,
        noise: u8,
    ) -> Self {
        /// An edge, with a JPEG's ripples, is no wider than this on either hand.
        const REACH: usize = 3;

        let mut tally = Self { object: 0, other: 0 };
        for [x, y] in sample {
            let own = contrast([x, y]);
            if own <= noise {
                continue;
            }
            let columns = x.saturating_sub(REACH)..whole.width.min(x + REACH + 1);
            let rows = y.saturating_sub(REACH)..whole.height.min(y + REACH + 1);
            let mut near = columns.map(|x| [x, y]).chain(rows.map(|y| [x, y])).map(&contrast);
            let is_across_edge = |value: u8| (value > strength / 2) != (own > strength / 2);
            if own.abs_diff(strength) <= noise || near.any(is_across_edge) {
                tally.object += 1;
            } else {
                tally.other += 1;
            }
        }
        tally
    }
}
