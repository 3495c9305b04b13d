//! What a picture shows: the labels of a mask, the objects of a silhouette, or the specimens in a photograph.

use crate::input::picture::decode::Picture;
use crate::input::picture::pixels::{Channels, Pixels, brightness, difference, median_colour};
use crate::input::picture::plane::Window;
use crate::input::picture::polygon::{self, Point};
use crate::input::picture::silhouette::{self, Silhouette};
use crate::input::picture::trace::Object;
use crate::input::picture::watch::Watch;
use crate::input::picture::{ink, labels, photograph, split};
use crate::input::{Background, Objects};

/// What the user asks of one picture.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub objects: Objects,
    pub background: Option<Background>,
    /// In the stored pixels.
    pub pick: Option<Point>,
    pub split: bool,
    /// Whether the things that lost to the specimen are traced too.
    pub runners_up: bool,
    /// It is one page of several.
    pub is_in_stack: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Each object's class is its label.
    Labels,
    Silhouette,
    Photograph,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Labels => "label mask",
            Self::Silhouette => "silhouette",
            Self::Photograph => "photograph",
        }
    }
}

pub(super) struct Found {
    pub kind: Kind,
    pub objects: Vec<Object>,
    /// The value of a silhouette that is a mask with one label.
    pub value: Option<u32>,
    /// It is a silhouette with no third value, and so was made by a program or by hand.
    is_exact: bool,
    /// The things that lost to the specimen, likeliest first.
    pub runners_up: Vec<Object>,
    /// How many of those would have done.
    pub rivals: usize,
    /// How many things were taken for rulers, cards and labels.
    pub furniture: usize,
}

impl Found {
    pub fn new(kind: Kind, objects: Vec<Object>) -> Self {
        Self { kind, objects, value: None, is_exact: false, runners_up: Vec::new(), rivals: 0, furniture: 0 }
    }
}

pub(super) fn objects(picture: &mut Picture, wanted: Wanted, watch: Watch) -> Result<Found, String> {
    watch.check()?;
    let whole = picture.pixels.whole();
    let mut found = by_kind(picture, wanted, watch)?;
    if found.kind != Kind::Labels {
        found.objects = ink::close(found.objects)?;
        // A photograph's specks have gone already, by a measure that a large clump does not upset.
        if found.kind == Kind::Silhouette {
            let speck = silhouette::speck(largest_area(&found.objects), whole);
            found.objects.retain(|object| object.outline.area >= speck);
        }
        if wanted.split {
            found.objects = split::split(found.objects, whole, watch)?;
        } else if wanted.objects == Objects::All || !found.is_exact {
            split::doubt_clumps(&mut found.objects, watch)?;
        }
        let speck = silhouette::speck(largest_area(&found.objects), whole);
        for object in &mut found.objects {
            object.holes.retain(|hole| hole.area >= speck);
        }
    }
    if let Some(pick) = wanted.pick {
        found.objects = Vec::from_iter(at_point(&found.objects, pick, whole).cloned());
    } else if found.kind != Kind::Labels && wanted.objects != Objects::All {
        doubt_the_largest(&mut found.objects);
    }
    Ok(found)
}

/// Only the largest will be taken. It is doubted if another is half its size, and the doubts of the rest do not matter.
fn doubt_the_largest(objects: &mut [Object]) {
    let largest = largest_area(objects);
    let has_rival = objects.iter().filter(|object| object.outline.area > largest / 2.0).count() > 1;
    for object in objects {
        if object.outline.area < largest {
            object.doubt = None;
        } else if has_rival {
            object.doubt = Some(photograph::RIVALLED);
        }
    }
}

fn by_kind(picture: &mut Picture, wanted: Wanted, watch: Watch) -> Result<Found, String> {
    if wanted.objects == Objects::Labels {
        if picture.is_inexact {
            return Err(
                "this cannot be a label mask: it is a JPEG, or its values are not whole numbers".into()
            );
        }
        return Ok(Found::new(Kind::Labels, labels::told(picture, watch)?));
    }
    let value = labels::only_label(picture);
    if wanted.objects != Objects::Silhouette {
        if wanted.is_in_stack && value.is_some() {
            return Ok(Found::new(Kind::Labels, labels::told(picture, watch)?));
        }
        if let Some(objects) = labels::recognised(picture, watch)? {
            return Ok(Found::new(Kind::Labels, objects));
        }
    }
    // In a mask of zeros and ones, the ones are the object, however much of the border they cover.
    let background = wanted.background.or_else(|| (value == Some(1)).then(|| labels::zero_tone(picture)));
    picture.numbers = None;
    let pixels = &mut picture.pixels;

    watch.check()?;
    let mut silhouette = Silhouette::of_opacity(pixels, watch)?;
    let is_cut_out = silhouette.is_some();
    if !is_cut_out && pixels.is_dithered() {
        pixels.blur();
        pixels.blur();
    } else if !is_cut_out {
        silhouette = Silhouette::of_tones(pixels, background, watch)?;
    }
    let Some(silhouette) = silhouette else {
        return photograph::find(pixels, wanted, watch);
    };

    let misses_pick =
        wanted.pick.is_some_and(|pick| at_point(&silhouette.objects, pick, pixels.whole()).is_none());
    let is_plain_mask = value.is_some() || wanted.background.is_some();
    if !is_plain_mask && (misses_pick || silhouette.may_show_furniture(|| is_cut_out && has_marks(pixels))) {
        if is_cut_out {
            fill_transparency(pixels);
        }
        let found = photograph::find(pixels, wanted, watch)?;
        // Where the ranking agrees, the silhouette's outlines are the finer.
        let is_known = |object: &Object| {
            silhouette.objects.iter().any(|own| (own.outline.area / object.outline.area - 1.0).abs() < 0.05)
        };
        let agrees = found.furniture == 0
            && is_largest(&found.objects, &silhouette.objects)
            && found.objects.iter().all(is_known);
        if !found.objects.is_empty() && !agrees {
            return Ok(found);
        }
    }
    Ok(Found { value, is_exact: silhouette.is_exact, ..Found::new(Kind::Silhouette, silhouette.objects) })
}

/// Whether the largest of each are alike in area.
fn is_largest(some: &[Object], all: &[Object]) -> bool {
    (largest_area(some) / largest_area(all) - 1.0).abs() < 0.05
}

fn largest_area(objects: &[Object]) -> f64 {
    objects.iter().map(|object| object.outline.area).fold(0.0, f64::max)
}

/// The smallest object that holds the point, or else the nearest, if the point misses it by little.
fn at_point(objects: &[Object], point: Point, whole: Window) -> Option<&Object> {
    let reach = 1.0 + 0.005 * (whole.area() as f64).sqrt();
    let measured =
        objects.iter().map(|object| (polygon::distance_outside(&object.outline.points, point), object));
    let near = measured.filter(|&(distance, _)| distance <= reach);
    let nearest = near.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.outline.area.total_cmp(&b.1.outline.area)));
    nearest.map(|(_, object)| object)
}

fn opaque_colours(pixels: &Pixels) -> impl Iterator<Item = [u8; 3]> {
    let sample = pixels.whole().sample(4096).map(|pixel| pixels.at(pixel));
    sample.filter(|&(_, opacity)| opacity > 240).map(|(colour, _)| colour)
}

/// Whether what is opaque is mostly of one colour, with something else on it: a sheet that was turned on its canvas.
fn has_marks(pixels: &Pixels) -> bool {
    let count = opaque_colours(pixels).count();
    if 4 * count < 4096 {
        return false;
    }
    let sheet = median_colour(opaque_colours(pixels));
    let marks = opaque_colours(pixels).filter(|&colour| difference(colour, sheet) > 48).count();
    marks > 0 && 2 * marks < count
}

/// Gives what is transparent the commonest colour of the rest, if that is a sheet's, and else black or white.
fn fill_transparency(pixels: &mut Pixels) {
    let usual = median_colour(opaque_colours(pixels).chain([[0; 3]]));
    let unlike = if brightness(usual) < 128.0 { [u8::MAX; 3] } else { [0; 3] };
    let fill = if has_marks(pixels) { usual } else { unlike };
    if pixels.channels == Channels::Rgba {
        for pixel in pixels.bytes.as_chunks_mut::<4>().0.iter_mut().filter(|pixel| pixel[3] <= 240) {
            pixel[..3].copy_from_slice(&fill);
        }
    }
}
