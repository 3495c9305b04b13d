//! Arrays of numbers, from a `.npy` or from a program's memory: series, outlines or masks.

mod npy;
mod pixels;
mod texture;

use std::io;
use std::ops::Range;

use npy::Npy;
pub(super) use pixels::Pixels;
use texture::Texture;

use super::coordinates::Coordinates;
use super::picture::PictureReader;
use super::record::Record;
use super::rings::{Edges, Figure};
use super::sink::{Reader, Sink};
use super::source::Source;
use super::{Format, Objects, table};
use crate::{LENGTHS, MAX_CHANNELS, Position, Result, Signature};

/// The most numbers in one series or outline.
const LARGEST_SHAPE: usize = 1 << 25;

/// About how many numbers are read at a time.
const BATCH: usize = 1 << 20;

/// A picture's colours are a last axis of up to this length.
const MOST_COLOURS: usize = 4;

/// An array of real numbers, of one to three axes.
pub trait Array: Sync {
    /// The length of each axis, as NumPy gives it.
    fn shape(&self) -> &[usize];

    /// What its numbers are.
    fn element(&self) -> Element;

    /// What it holds, if its owner knows: [`Format::Series`], [`Format::Outlines`] or [`Format::Picture`].
    fn holds(&self) -> Option<Format> {
        None
    }

    /// The numbers at these indices of the first axis, with the last axis running fastest, in pieces of `chunk` numbers.
    /// A piece is a whole number of those rows.
    fn read(&self, rows: Range<usize>, chunk: usize) -> io::Result<Vec<Vec<f64>>>;
}

/// The kind of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are NumPy's kinds")]
pub enum Element {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// What the index that an array is for takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Outlines,
    /// And outlines too.
    Series,
    /// Its signature is not settled.
    Either,
}

impl Wanted {
    pub fn by(signature: Option<Signature>) -> Self {
        match signature {
            None => Self::Either,
            Some(Signature::Zscore | Signature::Raw) => Self::Series,
            Some(_) => Self::Outlines,
        }
    }
}

pub(super) struct ArrayReader {
    /// The user's word.
    pub format: Option<Format>,
    pub wanted: Wanted,
    /// Of the series in the index.
    pub length: Option<usize>,
    /// The user's word.
    pub coordinates: Option<Coordinates>,
    pub pictures: PictureReader,
}

/// What an array holds.
enum Layout {
    Series {
        channels: usize,
    },
    Outlines,
    /// As OpenCV gives it: `(points, 1, 2)`, in pixels.
    Contour,
    Pictures {
        width: usize,
        height: usize,
    },
}

pub(super) fn is_npy(source: &Source) -> Result<bool> {
    Ok(source.start(npy::MAGIC.len() as u64)? == npy::MAGIC)
}

impl Reader for ArrayReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        self.read_array(&Npy::open(source)?, source, sink)
    }
}

impl ArrayReader {
    pub fn read_array(&self, array: &dyn Array, source: &Source, sink: &mut Sink) -> Result<()> {
        let shape = array.shape();
        if shape.first() == Some(&0) {
            return Ok(());
        }
        let layout = self.layout(array, source)?;
        // One shape is all the rows, and each of several is one.
        let is_one = match layout {
            Layout::Series { .. } => shape.len() == 1,
            Layout::Outlines => shape.len() == 2,
            Layout::Contour => true,
            Layout::Pictures { .. } => shape.len() == 2 || shape[2] == 1,
        };
        let rows = if is_one { shape[0] } else { 1 };
        let size = rows * shape[1..].iter().product::<usize>();
        let read = |shapes: Range<usize>| {
            array.read(shapes.start * rows..shapes.end * rows, size).map_err(|cause| source.error(cause))
        };
        let count = shape[0] / rows;
        if let Layout::Pictures { width, height } = layout {
            return (0..count).try_for_each(|plane| {
                sink.frame = (!is_one).then_some(plane);
                self.pictures.read_values(
                    [width, height],
                    || Ok(read(plane..plane + 1)?.swap_remove(0)),
                    source,
                    sink,
                )
            });
        } else if !(1..=LARGEST_SHAPE).contains(&size) {
            return Err(
                source.error(format!("each shape has {size} numbers, and ridx reads 1 to {LARGEST_SHAPE}"))
            );
        }

        sink.read_as("NumPy array");
        let step = BATCH.div_ceil(size);
        let mut batch = read(0..step.min(count))?;
        for first in (0..count).step_by(step) {
            let push = || {
                (first..)
                    .zip(batch)
                    .try_for_each(|(row, values)| self.push(row, values, &layout, source, sink))
            };
            if first + step >= count {
                return push();
            }
            // Each batch is read while the one before it is taken.
            let (taken, next) = rayon::join(push, || read(first + step..count.min(first + 2 * step)));
            batch = taken.and(next)?;
        }
        Ok(())
    }

    fn push(
        &self,
        row: usize,
        mut values: Vec<f64>,
        layout: &Layout,
        source: &Source,
        sink: &mut Sink,
    ) -> Result<()> {
        let record = Record::at(Position::Row(row as u64));
        let (edges, declared) = match *layout {
            Layout::Series { channels } => {
                let padding = values.iter().rev().take_while(|value| value.is_nan()).count();
                if padding > 0 && channels == 1 && values.len() - padding >= *LENGTHS.start() {
                    let own = &values[..values.len() - padding];
                    values = table::stretched(
                        own,
                        self.length.unwrap_or(values.len()),
                        &source.place(record.position),
                        sink,
                    );
                }
                return sink.push_series(record, values, channels);
            }
            Layout::Contour => (Edges::Pixels, Coordinates::PIXELS),
            Layout::Outlines | Layout::Pictures { .. } => (Edges::Implied, Coordinates::PLANAR),
        };
        let figure = Figure::ring(values.as_chunks().0.to_vec(), edges);
        sink.push_figure(record, figure, self.coordinates.as_ref().unwrap_or(&declared))
    }

    fn layout(&self, array: &dyn Array, source: &Source) -> Result<Layout> {
        let shape = array.shape();
        let is_picture = self.format == Some(Format::Picture)
            || (self.format.is_none() && array.element() == Element::Bool);
        let may_be_outlines = !is_picture && self.format != Some(Format::Series);
        let may_be_series = !is_picture && self.format != Some(Format::Outlines);
        let may_be_pictures = is_picture || self.format.is_none();
        Ok(match *shape {
            [_, 1, 2] if may_be_outlines && shape[0] > 1 => Layout::Contour,
            [_, 2] | [_, _, 2] if may_be_outlines => Layout::Outlines,
            [height, width, 1] if may_be_pictures && width > MAX_CHANNELS => {
                Layout::Pictures { width, height }
            }
            [_, width, 3..=MOST_COLOURS] if may_be_pictures && width > MAX_CHANNELS => {
                return Err(source.error(format!(
                    "an array of shape {shape:?} is a colour picture; give it as a file, or give its mask"
                )));
            }
            [_, height, width] if is_picture || (may_be_pictures && height > MAX_CHANNELS) => {
                Layout::Pictures { width, height }
            }
            [height, width] if is_picture || (may_be_pictures && self.is_picture(array, source)?) => {
                Layout::Pictures { width, height }
            }
            [_] | [_, _] if may_be_series => Layout::Series { channels: 1 },
            [_, channels, _] if may_be_series => Layout::Series { channels },
            _ => {
                let read = "series as (n), (shapes, n) or (shapes, channels, n); outlines as (points, 2) or (shapes, points, 2); \
                            and masks as (rows, columns) or (frames, rows, columns)";
                let told = self.format.map_or(String::new(), |format| format!(", which is no {format}"));
                return Err(source.error(format!("the array's shape is {shape:?}{told}; ridx reads {read}")));
            }
        })
    }

    /// Whether a plane of numbers is one picture, and not a series in each row.
    fn is_picture(&self, array: &dyn Array, source: &Source) -> Result<bool> {
        let &[height, width] = array.shape() else { return Ok(false) };
        let suits_index = self.wanted == Wanted::Series && self.length == Some(width);
        if height < *LENGTHS.start() || !(*LENGTHS.start()..=LARGEST_SHAPE).contains(&width) || suits_index {
            return Ok(false);
        }
        let texture = Texture::of(array).map_err(|cause| source.error(cause))?;
        let is_unsigned = array.element() == Element::Unsigned;
        let ask = || {
            Err(source.undecided(
                "the array could be one picture, or a series in each row",
                "format",
                &["picture", "series"],
            ))
        };
        match (texture, self.wanted) {
            (Texture::Patches, Wanted::Series) if self.pictures.objects == Objects::Largest => ask(),
            (Texture::Patches, _) => Ok(true),
            (_, Wanted::Series) => Ok(false),
            (Texture::Rows, wanted) => Ok(wanted == Wanted::Outlines && is_unsigned),
            (Texture::Smooth | Texture::TwoTones, Wanted::Outlines) => Ok(true),
            (Texture::Smooth | Texture::TwoTones, Wanted::Either) if is_unsigned => Ok(true),
            (Texture::Smooth, Wanted::Either) => Ok(false),
            (Texture::TwoTones, Wanted::Either) => ask(),
        }
    }
}
