//! SVG: each path or basic shape that can be seen is an element of a drawing.

use std::io::Read;

use encoding_rs::Encoding;
use kurbo::{Affine, BezPath, PathEl, Shape as _};
use usvg::roxmltree::{Document, ParsingOptions};
use usvg::tiny_skia_path::{PathSegment, Point};
use usvg::{Color, Group, ImageHrefResolver, Node, Options, Paint, Resolvers, Transform, Tree};

use super::drawing::{self, Element, Fill};
use crate::input::Format;
use crate::input::coordinates::Coordinates;
use crate::input::format::UNKNOWN;
use crate::input::rings::{Bounds, Ring};
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::input::text::{LONGEST_TEXT, NOT_UTF8};
use crate::{Frame, Result};

/// The deepest nesting of elements.
const DEEPEST: u32 = 128;

/// The most points in a whole drawing, once its curves are flattened and its copies made.
const MOST_POINTS: usize = 1 << 26;

/// The most that its text may list, which are counted before they take up memory.
const MOST_WRITTEN: usize = 1 << 24;

/// Curves are followed to within this share of their subpath's size.
const TOLERANCE: f64 = 2e-5;

const MILLIMETRES_PER_PIXEL: f64 = 25.4 / 96.0;

/// An arrowhead or a dot on a line is no shape of its own.
const NO_MARKERS: &str =
    "* { marker-start: none !important; marker-mid: none !important; marker-end: none !important }";

pub(in crate::input) struct SvgReader;

/// The format of XML that starts so, or why it has none.
pub(in crate::input) fn kind_of_xml(start: &str) -> Result<Format, &'static str> {
    match ["<svg", "<kml", "<annotations>", "<annotation>"].map(|tag| start.contains(tag)) {
        [true, ..] if !start.contains("<html") => Ok(Format::Svg),
        [_, true, ..] => Err("KML, which is not read; convert it with `ogr2ogr out.geojson in.kml`"),
        [_, _, true, _] => Err("CVAT's XML, which is not read; export the task as COCO"),
        [_, _, _, true] => Err("Pascal VOC's XML, which has boxes and no outlines; give the masks"),
        _ => Err(UNKNOWN),
    }
}

impl Reader for SvgReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        sink.is_drawing = true;
        let text = decoded(source)?;
        let parsing = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document =
            Document::parse_with_options(text.trim_start(), parsing).map_err(|error| source.error(error))?;
        let lines =
            document.descendants().filter_map(|node| node.attribute("d").or(node.attribute("points")));
        let points = lines.map(count_numbers).sum::<usize>() / 2;
        if points > MOST_WRITTEN {
            return Err(
                source.error(format!("it lists {points} points, and ridx reads up to {MOST_WRITTEN}"))
            );
        }
        // Without these, a picture that the drawing links to would be opened.
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(|_, _, _, _| None),
            resolve_string: Box::new(|_, _, _| None),
        };
        let options =
            Options { max_depth: DEEPEST, style_sheet: Some(NO_MARKERS.to_owned()), ..Options::default() };
        let tree = Tree::from_xmltree(&document, &options, &Resolvers { image_href })
            .map_err(|error| source.error(error))?;
        sink.read_as("SVG");

        let sides = ["width", "height"]
            .map(|side| document.root_element().attribute(side).unwrap_or_default().trim());
        let has_true_size =
            sides.iter().any(|side| ["mm", "cm", "in"].iter().any(|unit| side.ends_with(unit)));
        let (scale, coordinates) = if has_true_size {
            (MILLIMETRES_PER_PIXEL, Coordinates::MILLIMETRES)
        } else {
            (1.0, Coordinates::PIXELS)
        };
        let mut gathered = Gathered { elements: Vec::new(), points: 0 };
        gathered.add_group(tree.root(), Affine::scale(scale)).map_err(|cause| source.error(cause))?;
        let page = [tree.size().width(), tree.size().height()].map(|side| f64::from(side) * scale);
        drawing::push(gathered.elements, Bounds { low: [0.0; 2], high: page }, &coordinates, source, sink)
    }
}

fn count_numbers(text: &str) -> usize {
    text.as_bytes()
        .chunk_by(|a, b| is_in_number(a) == is_in_number(b))
        .filter(|run| is_in_number(&run[0]))
        .count()
}

fn is_in_number(byte: &u8) -> bool {
    byte.is_ascii_digit() || *byte == b'.'
}

/// Unpacked if it is an .svgz, and in the encoding that it declares.
fn decoded(source: &Source) -> Result<String> {
    let mut bytes = source.whole(LONGEST_TEXT as u64)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let mut unpacker = flate2::read::GzDecoder::new(&packed[..]).take(LONGEST_TEXT as u64);
        if unpacker.read_to_end(&mut bytes).map_err(|cause| source.error(cause))? == LONGEST_TEXT {
            return Err(source.error(format!("it unpacks to more than {LONGEST_TEXT} bytes")));
        }
    }
    let declared = || {
        let declaration =
            str::from_utf8(bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?).ok()?;
        let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
        // What was read as ASCII is not UTF-16, whatever it says.
        Some((Encoding::for_label(label.as_bytes())?.output_encoding(), 0))
    };
    let (encoding, mark) = Encoding::for_bom(&bytes).or_else(declared).unwrap_or((encoding_rs::UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    text.map(Into::into).ok_or_else(|| source.error(NOT_UTF8))
}

struct Gathered<'a> {
    elements: Vec<Element<'a, &'a Paint>>,
    points: usize,
}

impl<'a> Gathered<'a> {
    /// The transforms are multiplied here, in `f64`. The library's own product misses those of a symbol's use.
    fn add_group(&mut self, group: &'a Group, outer: Affine) -> Result<(), String> {
        let Transform { sx, ky, kx, sy, tx, ty } = group.transform();
        let transform = outer * Affine::new([sx, ky, kx, sy, tx, ty].map(f64::from));
        for node in group.children().iter().filter(|_| group.opacity().get() > 0.0) {
            match node {
                Node::Group(inner) => self.add_group(inner, transform)?,
                Node::Path(path) => self.add_path(path, transform),
                Node::Image(_) | Node::Text(_) => {}
            }
            if self.points > MOST_POINTS {
                return Err(format!("the drawing has more than {MOST_POINTS} points"));
            }
        }
        Ok(())
    }

    fn add_path(&mut self, path: &'a usvg::Path, transform: Affine) {
        let fill = path.fill().filter(|fill| fill.opacity().get() > 0.0).map(usvg::Fill::paint);
        let stroke = path.stroke().filter(|stroke| stroke.opacity().get() > 0.0);
        if !path.is_visible() || (fill.is_none() && stroke.is_none()) {
            return;
        }
        let at = |point: Point| transform * kurbo::Point::new(point.x.into(), point.y.into());
        let element = |segment| match segment {
            PathSegment::MoveTo(a) => PathEl::MoveTo(at(a)),
            PathSegment::LineTo(a) => PathEl::LineTo(at(a)),
            PathSegment::QuadTo(a, b) => PathEl::QuadTo(at(a), at(b)),
            PathSegment::CubicTo(a, b, c) => PathEl::CurveTo(at(a), at(b), at(c)),
            PathSegment::Close => PathEl::ClosePath,
        };
        let lines = subpaths(&path.data().segments().map(element).collect());
        self.points += lines.iter().map(Vec::len).sum::<usize>();
        self.elements.push(Element {
            id: path.id(),
            lines,
            fill: fill.map(|paint| Fill { paint, is_white: *paint == Paint::Color(Color::white()) }),
            stroke_width: stroke
                .map(|stroke| f64::from(stroke.width().get()) * transform.determinant().abs().sqrt()),
        });
    }
}

/// Each subpath as a line of at least two points. One that is closed ends where it starts.
pub(super) fn subpaths(path: &BezPath) -> Vec<Ring> {
    let line = |elements: &[PathEl]| {
        let corners = BezPath::from_iter(elements.iter().copied()).control_box();
        let size = corners.perimeter(0.0) / 4.0;
        let is_in_range = Frame::Planar.check(&[[corners.x0, corners.y0], [corners.x1, corners.y1]]).is_ok();
        let mut points = Ring::new();
        if size > 0.0 && is_in_range && elements.iter().all(PathEl::is_finite) {
            kurbo::flatten(elements.iter().copied(), TOLERANCE * size, |element| {
                points
                    .extend(element.end_point().map(|point| [point.x, point.y]).or(points.first().copied()));
            });
        }
        (points.len() > 1).then_some(points)
    };
    path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))).filter_map(line).collect()
}
