//! From candidates to things: those that stand out most and do not overlap, without what they lie on.

use crate::input::picture::photograph::candidate::{Candidate, Crossing};
use crate::input::picture::photograph::extent;
use crate::input::picture::photograph::measure::{COLOURLESS, is_whitish, tint};
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::difference;
use crate::input::picture::plane::{Plane, quantile};
use crate::input::picture::polygon::{self, Bounds, Point};
use crate::input::picture::silhouette::FRAMED;

/// A sheet, a tray or a dish covers at least this share of the picture.
const CARRIER: f64 = 0.1;

/// The least that can lie on one, as a share of it.
const TINY: f64 = 0.0005;

/// The same for one that is neither square nor round.
const SMALL: f64 = 0.005;

pub(super) struct Ranking<'a> {
    scene: &'a Scene,
    /// The most salient first.
    pub candidates: Vec<&'a Candidate>,
    /// The pixels of the things that have been taken.
    taken: Plane<bool>,
    /// Those along the edges of carriers.
    is_rim: Plane<bool>,
}

impl<'a> Ranking<'a> {
    pub fn new(scene: &'a Scene, candidates: impl Iterator<Item = &'a Candidate>) -> Self {
        let mut candidates: Vec<_> = candidates.collect();
        candidates.sort_by(|a, b| b.salience.total_cmp(&a.salience));
        Self {
            scene,
            candidates,
            taken: scene.gradient.map(|_| false),
            is_rim: scene.gradient.map(|_| false),
        }
    }

    /// Whether it overlaps nothing that has been taken, and is no part of a carrier.
    pub fn is_free(&self, candidate: &Candidate) -> bool {
        // Most that overlap are another contour of the same thing, and a few points tell.
        let is_taken = |point| self.taken.nearest(point);
        if candidate.crossings(16).filter(|crossing| is_taken(crossing.out_by(-1.5))).count() > 5 {
            return false;
        }
        if self.is_on_rim(candidate) {
            return false;
        }
        let mut shared = 0;
        for span in polygon::spans(candidate.outline(), self.scene.whole()) {
            shared += self.taken.row(span.y)[span.columns].iter().filter(|&&is_taken| is_taken).count();
        }
        (shared as f64) < 0.1 * candidate.area
    }

    fn is_on_rim(&self, candidate: &Candidate) -> bool {
        candidate.crossings(16).filter(|crossing| self.is_rim.nearest(crossing.point)).count() > 4
    }

    /// Takes the thing whose most salient candidate has this rank, and gives the contour of its true extent.
    pub fn take(&mut self, rank: usize) -> &'a Candidate {
        let best = self.candidates[rank];
        let mut settled = extent::settled(self.scene, best, &self.candidates[rank + 1..]);
        if settled.area > best.area && !self.is_free(settled) {
            settled = best;
        }
        // Its shadow is taken with it, and so are the pixels that its edge blurs into.
        let widest = if settled.area > best.area { settled } else { best };
        polygon::paint(&mut self.taken, widest.outline(), true);
        let whole = self.scene.whole();
        for crossing in widest.crossings(usize::MAX) {
            let [x, y] = crossing.out_by(0.7).map(|place| place as usize);
            self.taken[[x.min(whole.width - 1), y.min(whole.height - 1)]] = true;
        }
        settled
    }

    /// Lets other things lie in a hole of one that has been taken.
    pub fn free(&mut self, hole: &[Point]) {
        polygon::paint(&mut self.taken, hole, false);
    }

    /// Whether it is a piece of a patterned ground, or the lines of ruled paper with what lies across them.
    pub fn is_ground(&self, candidate: &Candidate) -> bool {
        let lies_across = |other: &&Candidate| {
            (0.03 * candidate.area..candidate.area).contains(&other.area)
                && other.edge > candidate.edge / 2.0
                && candidate.contains(other.centre)
                && !other.is_ruled(self.scene)
                && !other.is_square()
        };
        candidate.is_pattern(self.scene)
            || (candidate.is_ruled(self.scene) && self.candidates.iter().any(lies_across))
    }

    /// Whether it is a sheet, a tray or a dish with something on it. The less a thing looks made, the more must stand
    /// out on it, or that is only a mark on a specimen.
    pub fn is_carrier(&self, candidate: &Candidate) -> bool {
        let share = candidate.area / self.scene.whole().area() as f64;
        if share < CARRIER {
            return false;
        }
        let has = |least_edge, least_area| self.load(candidate, least_edge, least_area).is_some();
        if candidate.is_square() {
            let is_clean =
                |load: &Candidate| load.raggedness < 1.2 && load.edge > self.scene.sharp_edge() / 2.0;
            return has(0.2, TINY) || self.load(candidate, 0.0, 0.02).is_some_and(is_clean);
        }
        if self.load_of_blank(candidate, SMALL).is_some() {
            return true;
        }
        // Shading and texture make contours that are ragged, or run into the border.
        let is_stray = candidate.on_border > 0.1 || candidate.raggedness > 1.3;
        if !self.is_plain(candidate) {
            is_stray && has(2.0, 0.01)
        } else if share > 2.0 * CARRIER && polygon::is_ellipse(candidate.outline()) {
            has(0.3, TINY)
        } else {
            has(if is_stray { 1.0 } else { 3.0 }, TINY)
        }
    }

    /// The specimen on a sheet that is seen aslant, or on a tray or a dish of any form. Such a thing is plain and convex.
    /// So is a pebble with a mark on it, but that has no straight sides, and is neither white and regular nor
    /// white under something coloured.
    pub fn load_of_blank(&self, blank: &Candidate, least_area: f64) -> Option<&'a Candidate> {
        if blank.area < 0.9 * polygon::area(blank.hull()) || !self.is_plain(blank) {
            return None;
        }
        let load = self.load(blank, 0.2, least_area)?;
        let tolerance = (0.012 * blank.area.sqrt()).max(1.0);
        let has_straight_sides = (4..=8).contains(&polygon::simplified(blank.outline(), tolerance).len());
        let is_regular = blank.on_border > 0.05 || polygon::is_symmetric(blank.hull(), 2.0 * tolerance);
        let own = load.ground(self.scene);
        let is_under_colour = tint(load.colour(self.scene)) > tint(own) + COLOURLESS;
        (has_straight_sides || (is_whitish(own) && (is_regular || is_under_colour))).then_some(load)
    }

    /// Whether it is a carrier. If so, it joins the `carriers`.
    pub fn sets_aside<'c>(&mut self, candidate: &'c Candidate, carriers: &mut Vec<&'c Candidate>) -> bool {
        let is_carrier = self.is_carrier(candidate);
        if is_carrier {
            self.mark_rim(candidate);
            carriers.push(candidate);
        }
        is_carrier
    }

    /// Makes a carrier's rim, if it is plainly a made thing's, a border of the picture: what lies along it is part of the carrier.
    fn mark_rim(&mut self, carrier: &Candidate) {
        let is_blank =
            || carrier.edge > self.scene.sharp_edge() && self.load_of_blank(carrier, SMALL).is_some();
        if carrier.is_made(self.scene) || is_blank() {
            // A bay is the edge of something that lies across the rim.
            let shallow = 3.0 + 0.02 * carrier.area.sqrt();
            let hull = polygon::simplified(carrier.hull(), 1.0);
            for point in carrier.outline().iter().filter(|&&point| polygon::depth_in(&hull, point) < shallow)
            {
                let window = Bounds::of([point]).window(1, self.scene.whole());
                for y in window.top..window.bottom() {
                    self.is_rim.row_mut(y)[window.left..window.right()].fill(true);
                }
            }
        }
    }

    /// The most salient candidate within another that has these shares of its edge and of its area, and is no hole in it.
    pub fn load(&self, carrier: &Candidate, least_edge: f64, least_area: f64) -> Option<&'a Candidate> {
        self.candidates.iter().copied().find(|load| {
            (least_area * carrier.area..0.75 * carrier.area).contains(&load.area)
                && load.edge > least_edge * carrier.edge
                && (carrier.surrounds(load) || self.overhangs(load, carrier))
                && !self.is_hole_in(load, carrier)
        })
    }

    /// Whether a large thing lies on a sheet, and just reaches its edge.
    fn overhangs(&self, load: &Candidate, sheet: &Candidate) -> bool {
        let is_off_sheet = |crossing: &Crossing| !sheet.contains(crossing.out_by(3.0));
        load.area > 0.02 * sheet.area
            && sheet.is_square()
            && sheet.contains(load.centre)
            && load.crossings(16).filter(is_off_sheet).nth(4).is_none()
            && !load.is_square()
            && self.is_plain(sheet)
    }

    /// Whether `inner` is only the ground, seen through `outer`.
    fn is_hole_in(&self, inner: &Candidate, outer: &Candidate) -> bool {
        if outer.is_square() {
            // A plate's holes are round or square. Anything else is a dark leaf, say, on a sheet on a dark table.
            let is_made = inner.is_square() || polygon::is_ellipse(inner.outline());
            if !is_made || outer.area > FRAMED * self.scene.whole().area() as f64 {
                return false;
            }
        }
        let colour = inner.colour(self.scene);
        let contrast = difference(colour, inner.ground(self.scene));
        difference(colour, outer.ground(self.scene)) < contrast / 8
    }

    /// Whether most of it has no texture.
    pub fn is_plain(&self, candidate: &Candidate) -> bool {
        let window = Bounds::of(candidate.outline()).window(0, self.scene.whole());
        let is_within = |&[x, y]: &[usize; 2]| candidate.contains([x as f64, y as f64]);
        let mut sizes: Vec<u8> =
            window.sample(64).filter(is_within).map(|at| self.scene.gradient[at]).collect();
        !sizes.is_empty() && f32::from(quantile(&mut sizes, 0.5)) <= 2.0 * self.scene.grain + 1.0
    }
}
