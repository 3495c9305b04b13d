//! Images: the objects on a plain background, or those of a label mask.

mod decode;
mod foreground;
mod staircase;
mod trace;

use std::collections::{BTreeMap, HashSet};

pub(super) use decode::check_size;

use crate::Result;
use crate::input::Background;
use crate::input::Objects;
use crate::input::coordinates::Coordinates;
use crate::input::picture::decode::Picture;
use crate::input::picture::foreground::Size;
use crate::input::picture::trace::{Object, Plane};
use crate::input::record::{Key, Part, Record};
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;

/// A speck is below both of these shares: of the largest object, and of the image.
const SPECK: [f64; 2] = [0.01, 0.0005];

/// Values below this would hardly show in a picture.
const DIM: u32 = 64;

/// The most bytes in a picture's file.
const LARGEST_FILE: u64 = 4 << 30;

pub(super) struct PictureReader {
    pub objects: Objects,
    pub background: Option<Background>,
}

impl Reader for PictureReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let picture = Picture::decode(source.whole(LARGEST_FILE)?).map_err(|error| source.error(error))?;
        if picture.has_more_pages {
            sink.summary.pass_over(&source.name, "the pages after the first");
        }
        read_picture(self, &picture, source, sink)
    }
}

impl PictureReader {
    /// A mask or a grey picture from an array, row after row. `load` is called only if the size is within the limit.
    pub fn read_values(
        &self,
        [width, height]: [usize; 2],
        load: impl FnOnce() -> Result<Vec<f64>>,
        source: &Source,
        sink: &mut Sink,
    ) -> Result<()> {
        let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
        decode::check_size(width, height).map_err(|cause| source.error(cause))?;
        read_picture(self, &Picture::from_values(width, height, load()?.iter().copied()), source, sink)
    }
}

/// The objects of a mask from another format, whose pixels are 0 or 1, row after row.
pub(super) fn parts_of_mask(width: usize, values: Vec<u8>) -> Result<Vec<Part>, String> {
    let objects = trace::objects(&Plane { width, values }, u32::from, |_, _| 0.5)?;
    Ok(objects.into_iter().map(|object| object.into_part(0.0)).collect())
}

/// The same for an image file, in which whatever is not black is the mask.
pub(super) fn parts_of_mask_file(bytes: Vec<u8>) -> Result<Vec<Part>, String> {
    let grey = Picture::decode(bytes).map_err(|error| error.to_string())?.image.into_luma8();
    parts_of_mask(grey.width() as usize, grey.iter().map(|&value| u8::from(value > 0)).collect())
}

/// A picture's width and height as it is seen, from its header alone.
pub(super) fn size_of(source: &Source) -> Result<[u32; 2]> {
    use image::ImageDecoder;
    use image::metadata::Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};

    let reader = image::ImageReader::new(std::io::BufReader::new(source.open()?)).with_guessed_format();
    let mut decoder =
        reader.map_err(|error| source.error(error))?.into_decoder().map_err(|error| source.error(error))?;
    let (width, height) = decoder.dimensions();
    Ok(match decoder.orientation().map_err(|error| source.error(error))? {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => [height, width],
        _ => [width, height],
    })
}

fn read_picture(reader: &PictureReader, picture: &Picture, file: &Source, sink: &mut Sink) -> Result<()> {
    let choice = reader.objects;
    if choice == Objects::Labels && (picture.is_lossy || picture.has_fractions) {
        return Err(
            file.error("this cannot be a label mask: it is a JPEG, or its values are not whole numbers")
        );
    }
    let may_be_mask = choice != Objects::Silhouette
        && !picture.is_lossy
        && !picture.has_fractions
        && has_many_tones(picture);
    let mask = match choice {
        Objects::Labels => Some(labels(picture)),
        _ => may_be_mask.then(|| without_frame(labels(picture))).filter(is_label_mask),
    };
    if let Some(mask) = mask {
        sink.read_as("label mask");
        let mut labelled = BTreeMap::<u32, Vec<Part>>::new();
        for object in trace::objects(&mask, |value| value, |_, _| 0.5).map_err(|cause| file.error(cause))? {
            labelled.entry(object.class).or_default().push(object.into_part(0.0));
        }
        return labelled.into_iter().try_for_each(|(value, parts)| {
            sink.push_traced(
                Record { key: Key::Value(value), ..Record::default() },
                parts,
                &Coordinates::PIXELS,
            )
        });
    }

    sink.read_as("image");
    // In a mask of zeros and ones, the ones are the object.
    let is_boolean = picture.numbers.as_ref().map_or_else(
        || picture.image.as_bytes().iter().all(|&value| value <= 1),
        |numbers| numbers.iter().all(|&value| value <= 1),
    );
    let (plane, level) =
        foreground::contrast(&picture.image, reader.background.or(is_boolean.then_some(Background::Dark)));
    let crossing =
        |inner: u8, outer: u8| f64::from((f32::from(inner) - level) / (f32::from(inner) - f32::from(outer)));
    let floor = level as u8;
    let mut objects = trace::objects(&plane, |value| u32::from(value > floor), crossing)
        .map_err(|cause| file.error(cause))?;
    let (pixels, largest) =
        (plane.values.len() as f64, objects.iter().map(|object| object.area).fold(0.0, f64::max));
    let speck = (SPECK[0] * largest).min(SPECK[1] * pixels).max(9.0).min(largest);
    // A scanner leaves thin dark lines along the edge.
    let is_mark = |object: &Object| {
        object.touches_border
            && object.area < largest
            && object.area / (object.points.len() as f64) < pixels.sqrt() / 250.0
    };
    objects.retain(|object| object.area >= speck && !is_mark(object));
    match objects.is_empty() {
        true => sink.stray("a blank image"),
        false => sink.push_traced(
            Record { key: Key::File, ..Record::default() },
            objects.into_iter().map(|object| object.into_part(speck)).collect(),
            &Coordinates::PIXELS,
        ),
    }
}

/// A quick no for the commonest images: black and white, or on a background that is not black.
fn has_many_tones(picture: &Picture) -> bool {
    let (bytes, channels) = (picture.image.as_bytes(), usize::from(picture.image.color().bytes_per_pixel()));
    let most = bytes.iter().copied().max().unwrap_or(0);
    picture.numbers.is_some()
        || (channels > 1 && bytes.contains(&0))
        || bytes.iter().fold(false, |any, &byte| any | (byte != 0 && byte != most))
}

/// A grey's number is its value, and a colour's is `0xRRGGBB`. What is transparent is 0.
fn labels(picture: &Picture) -> Plane<u32> {
    let number = |&[r, g, b, alpha]: &[u8; 4]| match alpha {
        0 => 0,
        _ if r == g && g == b => r.into(),
        _ => u32::from_be_bytes([0, r, g, b]),
    };
    let mut values: Vec<u32> = picture
        .numbers
        .clone()
        .unwrap_or_else(|| picture.image.to_rgba8().as_chunks().0.iter().map(number).collect());
    // Some tools write small labels on white.
    if values.iter().all(|&value| matches!(value, 1..DIM | 255)) {
        values.iter_mut().for_each(|value| *value %= 255);
    }
    Plane { width: picture.image.width() as usize, values }
}

/// The value of most pixels at this distance from the edge, with its share of them.
fn commonest(Plane { width, values }: &Plane<u32>, inset: usize) -> (u32, f64) {
    let size = Size { width: *width, height: values.len() / width };
    let mut ring: Vec<u32> =
        size.ring(inset.min((size.width.min(size.height) - 1) / 2)).map(|index| values[index]).collect();
    ring.sort_unstable();
    let longest = ring.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    longest.map_or((0, 0.0), |run| (run[0], run.len() as f64 / ring.len() as f64))
}

/// Some tools number the background too. With no 0 anywhere, it is the dim value that fills the border.
fn without_frame(mut mask: Plane<u32>) -> Plane<u32> {
    let (background, share) = commonest(&mask, 0);
    if background < DIM && share > 0.75 && !mask.values.contains(&0) {
        mask.values.iter_mut().filter(|value| **value == background).for_each(|value| *value = 0);
    }
    mask
}

/// Whether there are several values besides 0, each in flat patches. Smoothed edges have many values that fill
/// no patch, and a photograph has few flat ones. The background must be 0, unless the objects leave none.
fn is_label_mask(mask: &Plane<u32>) -> bool {
    let rows: Vec<&[u32]> = mask.values.chunks(mask.width).collect();
    let (mut all, mut solid, mut filled, mut flat) = (HashSet::new(), HashSet::new(), 0, 0);
    for three in rows.windows(3) {
        let mut x = 0;
        for run in three[1].chunk_by(|a, b| a == b) {
            let (value, columns) = (run[0], x..x + run.len());
            x = columns.end;
            if value != 0 && all.len() < 1 << 22 {
                let (above, below) = (three[0][columns.clone()].windows(3), three[2][columns].windows(3));
                let inner = above
                    .zip(below)
                    .filter(|(above, below)| above.iter().chain(*below).all(|&other| other == value))
                    .count();
                (filled, flat) = (filled + run.len(), flat + inner);
                all.insert(value);
                solid.extend((inner > 0).then_some(value));
            }
        }
    }
    // The second look is past any line that is drawn round the picture.
    let has_other_background =
        [0, 4].map(|inset| commonest(mask, inset)).iter().any(|&(value, share)| share > 0.5 && value >= DIM);
    // A silhouette that has been retouched may have two whites.
    let is_white = all.iter().all(|value| (240..=255).contains(value));
    !is_white
        && solid.len() >= 2
        && 2 * solid.len() > all.len()
        && (5 * flat > filled || all.iter().all(|&value| value < DIM))
        && !has_other_background
}
