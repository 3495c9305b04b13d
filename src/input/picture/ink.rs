//! Outlines that are drawn with a pen: the shape is what the line goes round, even if the line has small gaps.

use crate::input::picture::distance;
use crate::input::picture::polygon::{self, Bounds};
use crate::input::picture::stencil::Stencil;
use crate::input::picture::trace::{self, Object};
use crate::input::picture::watch::Watch;

/// A line is thinner than this share of its extent.
const THIN: f64 = 0.03;

/// The widest gap that is closed, as a share of the drawing's extent.
const GAP: f64 = 0.06;

/// In the picture's pixels. Anything smaller is too coarse to tell a line from a ring.
const SMALLEST: f64 = 40.0;

/// Lines that would take more pixels than this are joined on a smaller copy.
const MOST_PIXELS: f64 = 4e6;

fn extent(object: &Object) -> f64 {
    Bounds::of(&object.outline.points).longer_side()
}

/// The mean width of its ink.
fn width(object: &Object) -> f64 {
    trace::mean_width(object.counted_area, object.sides() as f64)
}

/// Fills each closed line, and joins open ones where that encloses something.
pub(super) fn close(mut objects: Vec<Object>) -> Result<Vec<Object>, String> {
    let is_open = |object: &Object| object.counted_area > 0.5 * object.outline.area;
    let mut longest: Option<(f64, f64)> = None;
    let mut largest_solid = 0.0_f64;
    for object in &mut objects {
        let extent = extent(object);
        let is_line = extent >= SMALLEST && width(object) < THIN * extent;
        if !is_line || !is_open(object) {
            largest_solid = largest_solid.max(extent);
        } else if longest.is_none_or(|(other, _)| extent > other) {
            longest = Some((extent, width(object)));
        }
        if is_line && object.counted_area < 0.2 * object.outline.area {
            object.holes.clear();
            object.counted_area = object.outline.area;
        }
    }
    // A hair beside a specimen is not worth the work.
    let Some((_, pen)) = longest.filter(|&(extent, _)| 2.0 * extent > largest_solid) else {
        return Ok(objects);
    };
    let is_stroke = |object: &Object| is_open(object) && (0.4 * pen..2.0 * pen).contains(&width(object));
    let strokes: Vec<&Object> = objects.iter().filter(|object| is_stroke(object)).collect();
    let reach =
        GAP / 2.0 * Bounds::of(strokes.iter().flat_map(|stroke| &stroke.outline.points)).longer_side();
    let reach = reach.min(8.0 * pen);
    let closed = enclosed(&strokes, pen, reach)?;
    let is_replaced = |object: &Object| {
        let start = object.outline.points[0];
        closed.iter().any(|shape| polygon::distance_outside(&shape.outline.points, start) < pen + 2.0)
    };
    objects.retain(|object| !is_replaced(object));
    objects.extend(closed);
    Ok(objects)
}

/// The shapes that strokes go round, once each is thickened by `reach`.
fn enclosed(strokes: &[&Object], pen: f64, reach: f64) -> Result<Vec<Object>, String> {
    let stencil = Stencil::new(strokes, reach + pen, MOST_PIXELS);
    let reach = (reach / stencil.scale) as f32;
    let pen = (pen / stencil.scale) as f32;
    let thickened = distance::from(&stencil.is_object, |is_ink| is_ink).map(|distance| distance <= reach);

    // What a line goes round is far wider than the line. The gaps of a comb or a coil are not.
    let mut is_within = stencil.is_object.map(|_| false);
    for line in trace::labelled(&thickened, Watch::NONE)? {
        for hole in line.holes.iter().filter(|hole| hole.area > 0.3 * line.counted_area) {
            polygon::paint(&mut is_within, &hole.points, true);
        }
    }
    if !is_within.values.contains(&true) {
        return Ok(Vec::new());
    }
    let mut is_shape =
        distance::from(&is_within, |is_within| is_within).map(|distance| distance <= reach + pen / 2.0 + 0.5);
    for (is_shape, is_ink) in is_shape.values.iter_mut().zip(&stencil.is_object.values) {
        *is_shape |= is_ink;
    }
    let mut shapes = stencil.trace(&is_shape)?;
    shapes.retain(|shape| width(shape) > 3.0 * f64::from(pen) * stencil.scale);
    for shape in &mut shapes {
        shape.holes.clear();
        shape.counted_area = shape.outline.area;
        shape.touches_border = strokes.iter().any(|stroke| stroke.touches_border);
    }
    Ok(shapes)
}
