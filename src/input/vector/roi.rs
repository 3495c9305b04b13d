//! ImageJ's regions of interest (ROIs), a file each. All numbers are big-endian.

use kurbo::{BezPath, Shape as _};

use super::{pixel_chain, svg};
use crate::input::coordinates::Coordinates;
use crate::input::record::{Key, MOST_POINTS, Record};
use crate::input::rings::{self, Edges, Figure, Point, Ring};
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::{Metadata, Result};

pub(in crate::input) struct RoiReader;

/// Where the header keeps each thing.
mod at {
    pub const TYPE: usize = 6;
    pub const TOP: usize = 8;
    pub const COUNT: usize = 16;
    /// A box in floats, or a count of points that is too large for `COUNT`.
    pub const EXTRA: usize = 18;
    pub const PATH_LENGTH: usize = 36;
    pub const SUBTYPE: usize = 48;
    pub const OPTIONS: usize = 50;
    pub const CORNER_DIAMETER: usize = 54;
    pub const POSITION: usize = 56;
    pub const SECOND_HEADER: usize = 60;
    pub const POINTS: usize = 64;
}

mod kind {
    pub const POLYGON: u8 = 0;
    pub const RECTANGLE: u8 = 1;
    pub const OVAL: u8 = 2;
    pub const FREEHAND: u8 = 7;
    pub const TRACED: u8 = 8;
}

const SPLINE: u16 = 1;
const SUB_PIXEL: u16 = 128;
const TEXT: u16 = 1;
const IMAGE: u16 = 4;

/// The points between two knots of a spline.
const SPLINE_STEPS: usize = 16;

impl Reader for RoiReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        read(source, Key::File, sink)
    }
}

pub(super) fn read(source: &Source, key: Key, sink: &mut Sink) -> Result<()> {
    let bytes = source.whole(12 * MOST_POINTS as u64)?;
    if !bytes.starts_with(b"Iout") {
        return Err(source.error("this is no ImageJ ROI"));
    }
    let roi = Roi(&bytes);
    let (Some(figure), Some(metadata)) = (roi.figure(), roi.fields()) else {
        return Err(source.error("the ROI is cut short or malformed"));
    };
    sink.read_as("ImageJ ROI");
    let record = Record { key, metadata, ..Record::default() };
    let is_wand =
        bytes[at::TYPE] == kind::TRACED && figure.points().flatten().all(|value| value.fract() == 0.0);
    match figure
        .polygons
        .iter()
        .flatten()
        .next()
        .filter(|_| is_wand)
        .and_then(|ring| pixel_chain::trace(ring, false))
    {
        Some(parts) => sink.push_traced(record, parts, &Coordinates::PIXELS),
        None => sink.push_figure(record, figure, &Coordinates::PIXELS),
    }
}

struct Roi<'a>(&'a [u8]);

impl Roi<'_> {
    fn bytes<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        self.0.get(offset..)?.first_chunk().copied()
    }

    fn short(&self, offset: usize) -> Option<u16> {
        self.bytes(offset).map(u16::from_be_bytes)
    }

    fn size(&self, offset: usize) -> Option<usize> {
        self.bytes(offset).map(|bytes| u32::from_be_bytes(bytes) as usize)
    }

    fn float(&self, offset: usize) -> Option<f64> {
        self.bytes(offset).map(|bytes| f32::from_be_bytes(bytes).into())
    }

    /// A ROI may reach a little past the top or the left, and a picture may be wider than 32,767.
    fn coordinate(&self, offset: usize) -> Option<f64> {
        let unsigned = self.short(offset)?;
        Some(if unsigned.cast_signed() < -5000 { unsigned.into() } else { unsigned.cast_signed().into() })
    }

    fn has_option(&self, option: u16) -> Option<bool> {
        Some(self.short(at::OPTIONS)? & option != 0)
    }

    /// With no rings if it is a line, a point or a text.
    fn figure(&self) -> Option<Figure> {
        let [own_kind] = self.bytes(at::TYPE)?;
        let rings = match own_kind {
            _ if [TEXT, IMAGE].contains(&self.short(at::SUBTYPE)?) => Vec::new(),
            _ if self.size(at::PATH_LENGTH)? > 0 => svg::subpaths(&self.path()?),
            kind::RECTANGLE => {
                let [[x0, y0], [x1, y1]] = self.corners()?;
                let radius = f64::from(self.short(at::CORNER_DIAMETER)?) / 2.0;
                match radius > 0.0 {
                    true => svg::subpaths(&kurbo::RoundedRect::new(x0, y0, x1, y1, radius).to_path(0.01)),
                    false => vec![rings::rectangle([x0, y0], [x1, y1])],
                }
            }
            kind::OVAL => {
                let [[x0, y0], [x1, y1]] = self.corners()?;
                vec![rings::ellipse(
                    [x0.midpoint(x1), y0.midpoint(y1)],
                    [[(x1 - x0) / 2.0, 0.0], [0.0, (y1 - y0) / 2.0]],
                )]
            }
            kind::POLYGON if self.has_option(SPLINE)? => vec![spline(&self.points()?)],
            kind::POLYGON | kind::FREEHAND | kind::TRACED => vec![self.points()?],
            _ => Vec::new(),
        };
        Some(Figure::new(vec![rings], Edges::Declared))
    }

    fn corners(&self) -> Option<[Point; 2]> {
        if self.has_option(SUB_PIXEL)? {
            let [x, y, width, height] = [0, 4, 8, 12].map(|offset| self.float(at::EXTRA + offset));
            let corners = [[x?, y?], [x? + width?, y? + height?]];
            return corners.as_flattened().iter().all(|value| value.is_finite()).then_some(corners);
        }
        let [top, left, bottom, right] = [0, 2, 4, 6].map(|offset| self.coordinate(at::TOP + offset));
        Some([[left?, top?], [right?, bottom?]])
    }

    /// All the x come before all the y: first as whole steps from the box's corner, and then perhaps as floats.
    fn points(&self) -> Option<Ring> {
        let count = match self.short(at::COUNT)? {
            0 => self.size(at::EXTRA)?,
            count => count.into(),
        };
        if self.has_option(SUB_PIXEL)? {
            let xs = at::POINTS + 4 * count;
            return (0..count)
                .map(|t| Some([self.float(xs + 4 * t)?, self.float(xs + 4 * (count + t))?]))
                .collect();
        }
        let [top, left] = [self.coordinate(at::TOP)?, self.coordinate(at::TOP + 2)?];
        let step = |t: usize| self.coordinate(at::POINTS + 2 * t);
        (0..count).map(|t| Some([left + step(t)?, top + step(count + t)?])).collect()
    }

    /// A composite ROI is a list of floats, in which each of Java's kinds of segment comes before its points.
    fn path(&self) -> Option<BezPath> {
        let floats: Vec<f64> = (0..self.size(at::PATH_LENGTH)?)
            .map(|t| self.float(at::POINTS + 4 * t))
            .collect::<Option<_>>()?;
        let mut path = BezPath::new();
        let mut rest = &floats[..];
        while let Some((&segment, after)) = rest.split_first() {
            let (points, after) = after.split_at_checked(*[2, 2, 4, 6, 0].get(segment as usize)?)?;
            match (segment as usize, points) {
                (0, &[x, y]) => path.move_to((x, y)),
                _ if path.elements().is_empty() => return None,
                (_, &[x, y]) => path.line_to((x, y)),
                (_, &[x1, y1, x, y]) => path.quad_to((x1, y1), (x, y)),
                (_, &[x1, y1, x2, y2, x, y]) => path.curve_to((x1, y1), (x2, y2), (x, y)),
                _ => path.close_path(),
            }
            rest = after;
        }
        Some(path)
    }

    /// Its name, and where it is in a stack, as far as the file says.
    fn fields(&self) -> Option<Metadata> {
        let mut fields = Metadata::new();
        let mut numbers = vec![("position", self.size(at::POSITION)?)];
        let second = self.size(at::SECOND_HEADER)?;
        if second > 0 && second + 31 <= self.0.len() {
            let [group] = self.bytes(second + 30)?;
            numbers.extend([
                ("c", self.size(second + 4)?),
                ("z", self.size(second + 8)?),
                ("t", self.size(second + 12)?),
                ("group", group.into()),
            ]);
            let start = self.size(second + 16)?;
            let units: Vec<u16> =
                (0..self.size(second + 20)?).map(|t| self.short(start + 2 * t)).collect::<Option<_>>()?;
            if start > 0 && !units.is_empty() {
                fields.insert("name".to_owned(), String::from_utf16(&units).ok()?.into());
            }
        }
        let given = numbers.into_iter().filter(|&(_, number)| number > 0);
        fields.extend(given.map(|(name, number)| (name.to_owned(), (number as i64).into())));
        Some(fields)
    }
}

/// A smooth ring through the knots, by Catmull and Rom. ImageJ's own spline differs from it by a hair.
fn spline(knots: &[Point]) -> Ring {
    let mut ring = Vec::new();
    for first in 0..knots.len() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|offset| knots[(first + offset) % knots.len()]);
        for t in (0..SPLINE_STEPS).map(|step| step as f64 / SPLINE_STEPS as f64) {
            ring.push([0, 1].map(|axis| {
                let [a, b, c, d] = [a, b, c, d].map(|knot| knot[axis]);
                b + t / 2.0 * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
            }));
        }
    }
    ring
}
