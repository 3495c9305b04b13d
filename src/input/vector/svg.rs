//! SVG: each path or basic shape is a record, and its closed subpaths are its rings.

use std::io::Read;

use kurbo::{Affine, BezPath, PathEl, Shape as _};
use usvg::tiny_skia_path::{PathSegment, Point};
use usvg::{Group, ImageHrefResolver, Node, Options, Resolvers, Tree};

use crate::input::record::Record;
use crate::input::rings::nest;
use crate::input::sink::Sink;
use crate::input::text::{LONGEST_TEXT, Text};
use crate::{Position, Result};

/// The deepest nesting of elements.
const DEEPEST: u32 = 128;

/// Curves are followed to within this share of their subpath's size.
const TOLERANCE: f64 = 2e-5;

pub(in crate::input) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    if file.bytes > LONGEST_TEXT as u64 {
        return Err(file.error(format!("ridx reads SVG of up to {LONGEST_TEXT} bytes")));
    }
    let source = std::io::read_to_string(text.reader.take(2 * LONGEST_TEXT as u64))
        .map_err(|error| file.error(error))?;
    // Without these, a picture that the drawing links to would be opened.
    let image_href = ImageHrefResolver {
        resolve_data: Box::new(|_, _, _, _| None),
        resolve_string: Box::new(|_, _, _| None),
    };
    let options = Options { max_depth: DEEPEST, ..Options::default() };
    let tree = Tree::from_str(source.trim_start(), &options, &Resolvers { image_href })
        .map_err(|error| file.error(error))?;
    sink.read_as("SVG");

    let mut paths = Vec::new();
    gather(tree.root(), &mut paths);
    let canvas = [tree.size().width(), tree.size().height()].map(f64::from);
    let mut named = std::collections::HashSet::new();
    for (number, path) in (0..).zip(&paths) {
        // `use` can draw one element twice.
        let record =
            Record::at(Position::Record(number)).named(Some(path.id()).filter(|id| named.insert(*id)));
        match rings(path) {
            rings
                if paths.len() > 1 && number == 0 && matches!(&rings[..], [ring] if fills(ring, canvas)) =>
            {
                sink.pass_over(&record, "a background")
            }
            rings => sink.push_seen(record, nest::parts(rings))?,
        }
    }
    Ok(())
}

fn gather<'a>(group: &'a Group, paths: &mut Vec<&'a usvg::Path>) {
    for node in group.children() {
        match node {
            Node::Group(inner) => gather(inner, paths),
            Node::Path(path) if path.is_visible() => paths.push(path),
            Node::Path(_) | Node::Image(_) | Node::Text(_) => {}
        }
    }
}

fn fills(ring: &[[f64; 2]], canvas: [f64; 2]) -> bool {
    let [low, high] = nest::bounds(ring);
    ring.len() <= 5
        && (0..2).all(|axis| low[axis] <= 0.01 * canvas[axis] && high[axis] >= 0.99 * canvas[axis])
}

/// A subpath counts if it is closed, ends where it starts, or is filled, which closes it to the eye.
fn rings(path: &usvg::Path) -> Vec<Vec<[f64; 2]>> {
    let t = path.abs_transform();
    let transform = Affine::new([t.sx, t.ky, t.kx, t.sy, t.tx, t.ty].map(f64::from));
    let at = |point: Point| transform * kurbo::Point::new(point.x.into(), point.y.into());
    let element = |segment| match segment {
        PathSegment::MoveTo(a) => PathEl::MoveTo(at(a)),
        PathSegment::LineTo(a) => PathEl::LineTo(at(a)),
        PathSegment::QuadTo(a, b) => PathEl::QuadTo(at(a), at(b)),
        PathSegment::CubicTo(a, b, c) => PathEl::CurveTo(at(a), at(b), at(c)),
        PathSegment::Close => PathEl::ClosePath,
    };
    let elements: Vec<PathEl> = path.data().segments().map(element).collect();
    let ring = |elements: &[PathEl]| {
        let size = BezPath::from_iter(elements.iter().copied()).control_box().perimeter(0.0) / 4.0;
        let mut points: Vec<kurbo::Point> = Vec::new();
        if size > 0.0 && elements.iter().all(PathEl::is_finite) {
            kurbo::flatten(elements.iter().copied(), TOLERANCE * size, |element| {
                points.extend(element.end_point())
            });
        }
        let meets = points.first()?.distance(*points.last()?) <= 1e-3 * size;
        let is_closed = meets
            || elements.last() == Some(&PathEl::ClosePath)
            || (path.fill().is_some() && points.len() > 2);
        is_closed.then(|| points.iter().map(|point| [point.x, point.y]).collect())
    };
    elements.chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))).filter_map(ring).collect()
}
