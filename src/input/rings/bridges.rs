//! Bridges of no width. A format that has only one ring for a shape reaches a hole, or a second part, along a
//! line, and comes back the same way.

use std::collections::HashMap;

use super::{Point, Ring};

/// A point as a key. Adding zero makes -0 the same as 0.
pub(super) fn bits(point: Point) -> [u64; 2] {
    point.map(|value| (value + 0.0).to_bits())
}

/// The loops that are left when each edge that is also run backward is taken out. A spike leaves no loop.
pub(super) fn cut(ring: Ring) -> Vec<Ring> {
    let mut loops = Vec::new();
    let mut path: Ring = Vec::with_capacity(ring.len() + 1);
    // Where on the path each edge starts. An entry may be stale, if its edge has since left with a loop.
    let mut starts = HashMap::new();
    for &point in ring.iter().chain(ring.first()) {
        if let Some(&last) = path.last() {
            let outward = starts.remove(&[bits(point), bits(last)]);
            if let Some(start) =
                outward.filter(|&start| path.get(start..start + 2) == Some(&[point, last][..]))
            {
                // The path went from `point` to `last`, round a loop, and is now coming back.
                loops.push(path.split_off(start + 1));
                continue;
            }
            starts.insert([bits(last), bits(point)], path.len() - 1);
        }
        path.push(point);
    }
    loops.insert(0, path);
    // Each loop ends where it starts.
    loops.iter_mut().for_each(|points| _ = points.pop());
    loops.retain(|points| points.len() >= 3);
    loops
}
