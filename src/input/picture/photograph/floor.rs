//! The plain ground that specimens lie on, as far as it goes without an edge. A label's writing and the glints on a
//! tray's rim lie beyond an edge.

use crate::input::picture::photograph::candidate::Candidate;
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::plane::Plane;

/// A floor that covers less of the picture is cut up by a pattern, or by the specimens, and tells nothing.
const LEAST_SHARE: f64 = 0.3;

/// How far from an outline the ground is looked for, in the scene's pixels.
const REACH: [f64; 2] = [4.0, 8.0];

pub(super) struct Floor {
    is_floor: Option<Plane<bool>>,
}

impl Floor {
    /// Spreads from round things that are surely specimens.
    pub fn round<'a>(specimens: impl Iterator<Item = &'a Candidate>, scene: &Scene) -> Self {
        let whole = scene.whole();
        let roughest = (scene.sharp_edge() / 2.0) as u8;
        let mut is_floor = scene.gradient.map(|_| false);
        let mut area = 0;
        let starts = specimens.flat_map(|specimen| specimen.crossings(8));
        let mut pending: Vec<[usize; 2]> =
            starts.map(|at| at.out_by(REACH[0]).map(|place| place as usize)).collect();
        while let Some([x, y]) = pending.pop() {
            if x < whole.width && y < whole.height && !is_floor[[x, y]] && scene.gradient[[x, y]] <= roughest
            {
                is_floor[[x, y]] = true;
                area += 1;
                pending.extend([[x, y.wrapping_sub(1)], [x, y + 1], [x.wrapping_sub(1), y], [x + 1, y]]);
            }
        }
        Self { is_floor: (area as f64 > LEAST_SHARE * whole.area() as f64).then_some(is_floor) }
    }

    /// Whether it lies round a fair part of a thing, or is not known.
    pub fn bears(&self, thing: &Candidate) -> bool {
        let Some(is_floor) = &self.is_floor else { return true };
        let beside = thing.crossings(16).filter(|at| REACH.iter().any(|&by| is_floor.nearest(at.out_by(by))));
        4 * beside.count() > thing.crossings(16).count()
    }
}
