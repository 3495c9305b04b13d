//! How far a thing extends. Of its nested contours, the most salient may take in a shadow, or leave out a part of
//! another colour. The colour of the ground tells the two apart.

use crate::input::picture::photograph::candidate::{Candidate, Crossing};
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::{Colour, brightness, difference, median_colour};
use crate::input::picture::plane::quantile;
use crate::input::picture::polygon;

/// A contour with less of the best one's salience is not considered: to take in a part, or to leave out a shadow.
const TO_GROW: f64 = 0.6;
const TO_SHRINK: f64 = 0.35;

/// In the scene's pixels. A smaller thing is too blurred to show its parts.
const LEAST_AREA: f64 = 300.0;

/// How far a channel of a shadow may be from that of the ground in the same light.
const TOLERANCE: u8 = 12;

/// The most contours that are compared with the best one.
const MOST_TRIES: usize = 24;

/// The contour of the whole thing, without its shadow. `rest` are the less salient candidates, in order.
pub(super) fn settled<'a>(scene: &Scene, best: &'a Candidate, rest: &[&'a Candidate]) -> &'a Candidate {
    if best.area < LEAST_AREA {
        return best;
    }
    let ground = best.ground(scene);
    let mut settled = best;
    let mut tries = 0;
    for &other in rest.iter().take_while(|other| other.salience > TO_SHRINK * best.salience) {
        let is_larger = other.area > settled.area;
        let (inner, outer) = if is_larger { (settled, other) } else { (other, settled) };
        let is_near = polygon::distance(inner.centre, outer.centre) < inner.area.sqrt();
        let is_salient = !is_larger || other.salience > TO_GROW * best.salience;
        if !is_near || !is_salient || !(1.04..2.5).contains(&(outer.area / inner.area)) {
            continue;
        }
        match between(scene, inner, outer, ground) {
            Some(Between::Shadow) if !is_larger => settled = other,
            Some(Between::Specimen) if is_larger => settled = other,
            _ => {}
        }
        tries += 1;
        if tries == MOST_TRIES {
            break;
        }
    }
    settled
}

enum Between {
    Shadow,
    Specimen,
}

/// What lies between two contours, if one is within the other and that is plain to see.
fn between(scene: &Scene, inner: &Candidate, outer: &Candidate, ground: Colour) -> Option<Between> {
    const PLACES: usize = 48;
    /// Deep enough to be past the blur of an edge.
    const DEPTH: f64 = 2.5;

    if inner.crossings(12).filter(|crossing| !outer.contains(crossing.out_by(-DEPTH))).count() > 1 {
        return None;
    }
    // The stretches where each contour runs apart from the other.
    let apart = |one: &Candidate, other: &Candidate| -> Vec<Crossing> {
        let is_apart = |at: &Crossing| {
            other.outline().iter().step_by(2).all(|&point| polygon::distance(point, at.point) > 1.5 * DEPTH)
        };
        one.crossings(PLACES).filter(is_apart).collect()
    };
    let outer_only = apart(outer, inner);
    let inner_only = apart(inner, outer);
    if outer_only.len() < 3 || inner_only.len() < 3 {
        return None;
    }
    let edge = |stretch: &[Crossing]| {
        let mut sizes: Vec<u8> = stretch.iter().map(|at| scene.gradient.nearest(at.point)).collect();
        f64::from(quantile(&mut sizes, 0.5))
    };
    let colour_at =
        |depth| median_colour(inner_only.iter().map(|at| scene.colours.nearest(at.out_by(depth))));
    let colour = colour_at(DEPTH);
    let contrast = difference(colour, ground);
    if contrast > TOLERANCE && unlikeness_to_shade(colour, ground) < TOLERANCE {
        // A grey specimen on white might itself pass for a shadow.
        let own_tint = unlikeness_to_shade(colour_at(-DEPTH), ground);
        let is_soft = own_tint >= TOLERANCE
            && inner.salience > TO_GROW * outer.salience
            && edge(&outer_only) < 1.25 * edge(&inner_only).min(contrast.into());
        // A hard shadow lies along much of one side, where a grey blade meets its handle at one end.
        let is_hard = own_tint >= 2 * TOLERANCE
            && (PLACES / 5..3 * PLACES / 4).contains(&inner_only.len())
            && edge(&outer_only) < f64::from(contrast)
            && edge(&inner_only) > scene.sharp_edge();
        return (is_soft || is_hard).then_some(Between::Shadow);
    }
    // A part of a specimen has an edge of its own against the ground, where a glow or a stain fades away.
    let least_edge = f64::max(0.3 * inner.edge, f64::from(contrast) / 4.0);
    // A part that is as pale as the ground shows only as a thin rim, which closes a bay and so shortens the outline.
    let is_seen = contrast > TOLERANCE || outer.outline().len() < inner.outline().len();
    (is_seen && edge(&outer_only) > least_edge && outer.squareness() < 0.4).then_some(Between::Specimen)
}

/// How far a colour is from the ground's, in the same light or less.
fn unlikeness_to_shade(colour: Colour, ground: Colour) -> u8 {
    /// A cast shadow keeps at least this share of the ground's brightness.
    const DEEPEST: f32 = 0.3;

    let light = (brightness(colour) / brightness(ground).max(1.0)).clamp(DEEPEST, 1.05);
    difference(colour, ground.map(|channel| (f32::from(channel) * light) as u8))
}
