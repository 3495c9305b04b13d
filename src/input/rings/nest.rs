//! Tells outer rings from holes.

use std::cell::OnceCell;

use super::bounds::BoxIndex;
use super::edge_tree::{EdgeTree, Side};
use super::{Bounds, Flaw, Ring};
use crate::input::record::Part;

/// The points of a ring that are tried against the ring that may hold it.
const PROBES: usize = 8;

/// A ring within an outer ring is its hole, and a ring within a hole is an outer ring. Parts keep their order.
pub(super) fn parts(mut rings: Vec<Ring>) -> Result<Vec<Part>, Flaw> {
    if rings.len() < 2 {
        return Ok(rings.into_iter().map(|ring| Part::new(ring, Vec::new())).collect());
    }
    let owners = containers(&rings, |_, _| true)?;
    let mut holes = vec![Vec::new(); rings.len()];
    for (ring, owner) in rings.iter_mut().zip(&owners) {
        if let &Some(owner) = owner {
            holes[owner].push(std::mem::take(ring));
        }
    }
    let parts = rings.into_iter().zip(holes).zip(owners).filter(|(_, owner)| owner.is_none());
    Ok(parts.map(|((outer, holes), _)| Part::new(outer, holes)).collect())
}

/// For each ring that is a hole, the ring that it is a hole of: the smallest that holds it, if that is no hole
/// itself and `may_be_hole(inner, outer)`. No ring may be empty.
pub(in crate::input) fn containers(
    rings: &[Ring],
    may_be_hole: impl Fn(usize, usize) -> bool,
) -> Result<Vec<Option<usize>>, Flaw> {
    let boxes: Vec<Bounds> = rings.iter().map(|ring| Bounds::of(ring)).collect();
    let mut index = BoxIndex::new(&boxes);
    let trees: Vec<OnceCell<EdgeTree>> = rings.iter().map(|_| OnceCell::new()).collect();
    let tree = |ring: usize| trees[ring].get_or_init(|| EdgeTree::new(&rings[ring]));
    let by_size = |a: &usize, b: &usize| boxes[*a].area().total_cmp(&boxes[*b].area());

    let holds = |outer: usize, inner: usize| {
        let probes = rings[inner].iter().step_by(rings[inner].len().div_ceil(PROBES));
        let sides: Vec<Side> = probes.map(|&point| tree(outer).side_of(point)).collect();
        // A hole may touch its outer ring.
        sides.contains(&Side::Inside)
            && !sides.contains(&Side::Outside)
            && tree(outer).contacts_with(tree(inner)).crossings == 0
    };
    let mut largest_first: Vec<usize> = (0..rings.len()).collect();
    largest_first.sort_by(|a, b| by_size(b, a));
    let mut owners = vec![None; rings.len()];
    for inner in largest_first {
        let mut larger = index.meeting(&boxes[inner])?;
        larger.retain(|outer| boxes[*outer].contains(&boxes[inner]) && by_size(outer, &inner).is_gt());
        larger.sort_unstable_by(by_size);
        let smallest = larger.into_iter().find(|&outer| holds(outer, inner));
        owners[inner] = smallest.filter(|&outer| owners[outer].is_none() && may_be_hole(inner, outer));
    }
    Ok(owners)
}
