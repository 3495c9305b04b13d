//! The edge of what rings cover: what a person sees where they cross themselves or one another.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;

use super::bounds::BoxIndex;
use super::bridges::bits;
use super::edge_tree::{EdgeTree, Side};
use super::sets::Sets;
use super::{Bounds, Flaw, Point, Ring, signed_area};
use crate::input::record::Part;

/// The most crossings among parts that are joined. The work of joining grows with them.
const MOST_CROSSINGS: usize = 4_000_000;

/// What one ring covers. Pieces that touch at a point are still one outline, as they were.
pub(super) fn edge_of(ring: &[Point]) -> Vec<Part> {
    join_pinches(covered(vec![ring.to_vec()]))
}

/// Joins the parts that overlap or share an edge. The others stay as they are, and all keep their order.
pub(super) fn join_overlapping(parts: Vec<Part>) -> Result<Vec<Part>, Flaw> {
    if parts.len() < 2 {
        return Ok(parts);
    }
    let mut sets = groups_that_meet(&parts)?;
    let mut groups = BTreeMap::<usize, Vec<Part>>::new();
    for (number, part) in parts.into_iter().enumerate() {
        groups.entry(sets.root(number)).or_default().push(part);
    }
    Ok(groups.into_values().flat_map(union).collect())
}

/// Joins the holes of one part that overlap, as those do that were drawn twice. Returns whether there were any.
pub(super) fn join_holes(part: &mut Part) -> Result<bool, Flaw> {
    let count = part.holes.len();
    if count > 1 {
        let filled = part.holes.drain(..).map(|hole| Part::new(hole, Vec::new())).collect();
        part.holes = join_overlapping(filled)?.into_iter().map(|hole| hole.outer).collect();
    }
    Ok(part.holes.len() < count)
}

fn groups_that_meet(parts: &[Part]) -> Result<Sets, Flaw> {
    let boxes: Vec<Bounds> = parts.iter().map(|part| Bounds::of(&part.outer)).collect();
    let mut index = BoxIndex::new(&boxes);
    let trees: Vec<OnceCell<EdgeTree>> = parts.iter().map(|_| OnceCell::new()).collect();
    let tree = |part: usize| trees[part].get_or_init(|| EdgeTree::new(&parts[part].outer));
    let lies_on = |inner: usize, outer: usize| {
        boxes[outer].contains(&boxes[inner]) && tree(outer).side_of(parts[inner].outer[0]) == Side::Inside
    };
    let mut sets = Sets::new(parts.len());
    let mut crossings = 0;
    for (a, bounds) in boxes.iter().enumerate() {
        for b in index.meeting(bounds)?.into_iter().filter(|&b| b > a) {
            let contacts = tree(a).contacts_with(tree(b));
            crossings += contacts.crossings + usize::from(contacts.touches);
            if crossings > MOST_CROSSINGS || (contacts.gave_up && contacts.crossings > 0) {
                return Err(Flaw::Unusable("its parts cross one another too often to be joined".to_owned()));
            }
            if contacts.crossings > 0 || contacts.touches || lies_on(a, b) || lies_on(b, a) {
                sets.join(a, b);
            }
        }
    }
    Ok(sets)
}

/// Parts that only touch at points, or lie in one another's holes, come back unchanged.
fn union(group: Vec<Part>) -> Vec<Part> {
    if group.len() == 1 {
        return group;
    }
    let wound = |ring: &Ring, is_hole: bool| match (signed_area(ring) < 0.0) == is_hole {
        true => ring.clone(),
        false => ring.iter().rev().copied().collect(),
    };
    let mut rings = Vec::new();
    for part in &group {
        rings.push(wound(&part.outer, false));
        rings.extend(part.holes.iter().map(|hole| wound(hole, true)));
    }
    let joined = covered(rings);
    if joined.len() < group.len() { joined } else { group }
}

/// What the rings wind round at least once.
fn covered(mut rings: Vec<Ring>) -> Vec<Part> {
    // The library works on a grid of whole numbers, which it fits only to rings of an ordinary size.
    let bounds = rings.iter().map(|ring| Bounds::of(ring)).fold(Bounds::EMPTY, Bounds::with);
    let scale = bounds.diagonal().log2().ceil().exp2();
    if !scale.is_normal() {
        return Vec::new();
    }
    let origin = bounds.low;
    for point in rings.iter_mut().flatten() {
        *point = [0, 1].map(|axis| (point[axis] - origin[axis]) / scale);
    }
    let mut shapes = rings.simplify_shape(FillRule::NonZero);
    for point in shapes.iter_mut().flatten().flatten() {
        *point = [0, 1].map(|axis| point[axis] * scale + origin[axis]);
    }
    shapes
        .into_iter()
        .filter(|rings| !rings.is_empty())
        .map(|mut rings| Part::new(rings.remove(0), rings))
        .collect()
}

/// Makes one part of those whose outer rings share a vertex.
fn join_pinches(parts: Vec<Part>) -> Vec<Part> {
    if parts.len() < 2 {
        return parts;
    }
    let mut points: Ring = Vec::new();
    let mut next: Vec<usize> = Vec::new();
    let mut firsts = Vec::new();
    let mut sets = Sets::new(parts.len());
    let mut seen = HashMap::new();
    for (number, part) in parts.iter().enumerate() {
        let first = points.len();
        firsts.push(first);
        points.extend(&part.outer);
        next.extend((first + 1..points.len()).chain([first]));
        for (vertex, &point) in (first..).zip(&part.outer) {
            let (other_part, other_vertex) = *seen.entry(bits(point)).or_insert((number, vertex));
            if sets.root(other_part) != sets.root(number) {
                // Exchanging the ways on from one point makes two rings into one.
                next.swap(vertex, other_vertex);
                sets.join(other_part, number);
            }
        }
    }
    let mut joined = BTreeMap::<usize, Part>::new();
    for (number, part) in parts.into_iter().enumerate() {
        let walk = || {
            let first = firsts[number];
            let vertices =
                std::iter::successors(Some(first), |&vertex| Some(next[vertex]).filter(|&on| on != first));
            Part::new(vertices.map(|vertex| points[vertex]).collect(), Vec::new())
        };
        joined.entry(sets.root(number)).or_insert_with(walk).holes.extend(part.holes);
    }
    joined.into_values().collect()
}
