//! A ruler that a specimen lies against, so that one contour goes round both.

use crate::input::picture::photograph::candidate::Candidate;
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::{difference, median_colour};
use crate::input::picture::polygon::{self, Point};

pub(super) const CUT_OFF: &str = "it touches a ruler, which was cut off";

/// A ruler is at least this share of the picture's shorter side long, and this many times as long as it is wide.
const SHORTEST: f64 = 0.4;
const SLENDER: f64 = 4.0;

/// How far its edge is blurred, in the scene's pixels.
const BLUR: f64 = 2.0;

/// The places along it that are looked at.
const PLACES: usize = 40;

/// A straight side of a convex hull, and the way into the hull.
struct Base {
    start: Point,
    along: Point,
    length: f64,
}

impl Base {
    /// The point at a share of its length, and this many pixels in.
    fn at(&self, share: f64, depth: f64) -> Point {
        let [x, y] = self.along;
        let run = share * self.length;
        [self.start[0] + run * x - depth * y, self.start[1] + run * y + depth * x]
    }

    fn row(&self, depth: f64) -> impl Iterator<Item = Point> {
        (0..PLACES).map(move |place| self.at((place as f64 + 0.5) / PLACES as f64, depth))
    }
}

/// The corners of a long bar that is one side of a candidate, and has another colour than the rest.
pub(super) fn within(scene: &Scene, candidate: &Candidate) -> Option<[Point; 4]> {
    let shortest = SHORTEST * scene.whole().width.min(scene.whole().height) as f64;
    if (candidate.outline().len() as f64) < 2.0 * shortest {
        return None;
    }
    let corners = polygon::simplified(candidate.hull(), BLUR);
    polygon::sides(&corners).find_map(|(start, end)| {
        let length = polygon::distance(start, end);
        let along = [0, 1].map(|axis| (end[axis] - start[axis]) / length);
        (length >= shortest).then(|| bar_on(&Base { start, along, length }, scene, candidate))?
    })
}

fn bar_on(base: &Base, scene: &Scene, candidate: &Candidate) -> Option<[Point; 4]> {
    let filled =
        |depth| base.row(depth).filter(|&point| candidate.contains(point)).count() as f64 / PLACES as f64;
    // Row after row is full, and then most of one is empty.
    let depths = (2..(base.length / SLENDER) as usize).map(|depth| depth as f64);
    let width = depths.skip_while(|&depth| depth <= BLUR).find(|&depth| filled(depth) < 0.9)?;
    let is_bar = width > 3.0 * BLUR && filled(width + 2.0 * BLUR) < 0.6;
    if !is_bar || candidate.area < 1.05 * base.length * width {
        return None;
    }
    let margin = BLUR / base.length;
    let [left, right] = [-2.0 * margin, 1.0 + 2.0 * margin];
    let [back, front] = [-2.0 * BLUR, width + BLUR];
    let bar = [base.at(left, back), base.at(right, back), base.at(right, front), base.at(left, front)];

    let beyond = candidate.crossings(64).filter(|crossing| !polygon::contains(&bar, crossing.point));
    let rest: Vec<_> = beyond.map(|crossing| scene.colours.nearest(crossing.out_by(-BLUR))).collect();
    if rest.len() < 4 {
        return None;
    }
    let own = median_colour(base.row(width / 2.0).map(|point| scene.colours.nearest(point)));
    let rest = median_colour(rest.into_iter());
    (difference(own, rest) > difference(rest, candidate.ground(scene)) / 6).then_some(bar)
}
