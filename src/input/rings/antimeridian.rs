//! Lays rings in degrees side by side, as they are on the Earth, across the 180th meridian.

use super::Ring;

/// Takes the jumps out of the longitudes, and brings together the parts that were cut at the meridian. Returns
/// false, and changes nothing, if a ring goes round a pole.
pub(super) fn unwrap(polygons: &mut [Vec<Ring>]) -> bool {
    let mut has_jump = false;
    for ring in polygons.iter().flatten() {
        let edges = ring.iter().zip(ring.iter().skip(1).chain(ring.first()));
        let mut jumps =
            edges.map(|(from, to)| whole_turns(to[0] - from[0])).filter(|&turns| turns != 0.0).peekable();
        has_jump |= jumps.peek().is_some();
        if jumps.sum::<f64>() != 0.0 {
            return false;
        }
    }
    let reaches = |longitude: f64| polygons.iter().flatten().flatten().any(|point| point[0] == longitude);
    if !(has_jump || (reaches(180.0) && reaches(-180.0))) {
        return true;
    }
    // Longitudes that run from 0 to 360 are cut at Greenwich.
    let runs_to_360 = polygons.iter().flatten().flatten().any(|point| point[0] > 180.0);
    let cut = if runs_to_360 { 0.0 } else { 180.0 };
    for ring in polygons.iter_mut().flatten() {
        let mut last = cut;
        for point in ring.iter_mut() {
            point[0] -= 360.0 * whole_turns(point[0] - last);
            last = point[0];
        }
        // A ring as wide as an ocean may now reach past the range of a longitude.
        if ring.iter().any(|point| point[0] > 360.0) {
            ring.iter_mut().for_each(|point| point[0] -= 360.0);
        }
    }
    true
}

/// The turns to take off a step of longitude, for it to go the short way round.
fn whole_turns(step: f64) -> f64 {
    if step.abs() > 180.0 { (step / 360.0).round() } else { 0.0 }
}
