//! Closed outlines, and what is measured of them.

use std::borrow::Cow;

use realfft::num_complex::Complex64 as Point;

use super::path::{Path, upward_steps};
use super::plane::Areas;
use super::{Crs, Frame, LocalPlane, Units, trim};
use crate::vector::greatest_by;

/// The most points of an outline that an index keeps.
pub(crate) const KEPT_POINTS: usize = 512;

/// A ring is flat if its area is below this share of its squared size.
const FLAT: f64 = 1e-12;

/// A closed outline. The last vertex joins the first, whether or not it repeats it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// The vertices, as `[x, y]`.
    pub points: Vec<[f64; 2]>,
    /// What the coordinates mean.
    pub frame: Frame,
    /// The rings of its holes. They are left out of its area, and the `detailed` signature can count them.
    pub holes: Vec<Vec<[f64; 2]>>,
    /// The map that the coordinates are on. The shape and its size are then those on the ground.
    pub crs: Option<Crs>,
    /// What its sizes are in, if its source says. On a map they are metres, whatever this holds.
    pub units: Option<Units>,
    /// The area of the pixels that it was traced from, which smoothing its corners must not shrink.
    pub(crate) counted_area: Option<f64>,
    /// Whether its source means every hole that it shows or lacks, as a drawing or a map does. A picture's may be glints or
    /// bites, and a table of points cannot have any.
    pub(crate) is_drawing: bool,
}

/// An outline as evenly spaced points: anticlockwise with y upward, about its centroid, and from its
/// farthest vertex on, which no turn of the shape changes.
#[derive(Clone, Debug)]
pub(crate) struct Contour {
    /// In units of `size`.
    pub points: Vec<Point>,
    /// The distance from the centroid to the farthest vertex.
    pub size: f64,
    /// The centroid by arc length, on the plane.
    pub centre: Point,
    pub plane: LocalPlane,
    /// What is kept of the outline, in the same units: its vertices, or [`KEPT_POINTS`] evenly spaced points
    /// if they are more.
    pub kept: Vec<Point>,
    pub area: f64,
    pub perimeter: f64,
}

/// How the points of a [`Contour`] are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sampling {
    /// Each lies on the outline. What is finer than a step is hit or missed by chance.
    Points,
    /// Each is the mean of a step of the outline.
    Means,
}

/// A ring on its plane, closed, in units of `extent`.
struct FlatRing {
    plane: LocalPlane,
    points: Vec<Point>,
    extent: f64,
    /// Negative if it runs clockwise.
    area: f64,
}

impl Outline {
    /// An outline through `points`.
    pub fn new(points: Vec<[f64; 2]>, frame: Frame) -> Self {
        Self {
            points,
            frame,
            holes: Vec::new(),
            crs: None,
            units: None,
            counted_area: None,
            is_drawing: true,
        }
    }

    /// An outline whose points are on a map.
    pub fn on_map(points: Vec<[f64; 2]>, crs: Crs) -> Self {
        let frame = crs.frame();
        Self { crs: Some(crs), units: Some(Units::Metres), ..Self::new(points, frame) }
    }

    /// The area within it, less its holes; on a map in square metres. `None` if the ring is flat, or a
    /// coordinate is out of range.
    pub fn area(&self) -> Option<f64> {
        Some(self.less_holes(self.flatten(&self.points).ok()?.area))
    }

    /// The area within its outer ring, or 0.
    #[cfg(feature = "formats")]
    pub(crate) fn outer_area(&self) -> f64 {
        self.flatten(&self.points).map_or(0.0, |ring| ring.area.abs())
    }

    /// Whether there is an [`area`](Self::area), which for most outlines is plain without measuring it.
    pub fn has_area(&self) -> bool {
        self.is_plainly_plump() || self.area().is_some()
    }

    /// Evenly spaced points as they are seen, y upward, about the centroid and within 1 of it. `None` if
    /// there is no [`area`](Self::area).
    pub fn normalised(&self, points: usize) -> Option<Vec<[f64; 2]>> {
        Some(self.contour(points.max(1)).ok()?.upright().iter().map(|point| [point.re, point.im]).collect())
    }

    /// The rings of its holes, to the scale of [`normalised`](Self::normalised).
    pub fn normalised_holes(&self) -> Vec<Vec<[f64; 2]>> {
        if self.holes.is_empty() {
            return Vec::new();
        }
        let holes = self.contour(1).map(|contour| self.holes_in(&contour)).unwrap_or_default();
        holes.iter().map(|hole| hole.iter().map(|point| [point.re, point.im]).collect()).collect()
    }

    /// A ring that is plump in its own coordinates is plump on the ground, unless it is large or near a pole.
    fn is_plainly_plump(&self) -> bool {
        /// The least area, as a share of the squared size.
        const PLUMP: f64 = 1e-4;
        /// The least size, as a share of the coordinates, that their rounding cannot flatten.
        const RESOLVED: f64 = 1e-8;

        let [x0, y0] = self.points.first().copied().unwrap_or_default();
        let offsets: Vec<Point> = self.points.iter().map(|[x, y]| Point::new(x - x0, y - y0)).collect();
        let extent = greatest_by(&offsets, 0.0, Point::l1_norm);
        let is_bent = self.frame == Frame::LonLat && (extent >= 1.0 || y0.abs() >= 88.0);
        !is_bent
            && extent > RESOLVED * (x0.abs() + y0.abs())
            && Areas::of(&offsets).unsigned > PLUMP * extent * extent
            && self.frame.check(&self.points).is_ok()
    }

    fn less_holes(&self, signed_area: f64) -> f64 {
        let holes = self.holes.iter().filter_map(|hole| self.flatten(hole).ok()).map(|hole| hole.area.abs());
        self.counted_area.unwrap_or_else(|| (signed_area.abs() - holes.sum::<f64>()).max(0.0))
    }

    /// One of its rings in degrees if it is on a map, and else as it is.
    fn off_the_map<'a>(&self, ring: &'a [[f64; 2]]) -> Result<Cow<'a, [[f64; 2]]>, String> {
        match &self.crs {
            Some(crs) => crs.ring_in_degrees(ring),
            None => Ok(Cow::Borrowed(ring)),
        }
    }

    /// What is kept of its holes, in the units of one of its contours. Those that have no area are left out, and those that
    /// lie beyond the contour, as in a part that was trimmed off.
    pub(crate) fn holes_in(&self, contour: &Contour) -> Vec<Vec<Point>> {
        /// A hole may touch the farthest vertex, and on a map be projected a little past it.
        const FARTHEST: f64 = 1.001;

        let kept = |hole: &Vec<[f64; 2]>| {
            let mut ring = contour.plane.place(&self.off_the_map(hole).ok()?);
            ring.iter_mut().for_each(|point| *point = (*point - contour.centre) / contour.size);
            ring.push(*ring.first()?);
            ring.dedup();
            if !ring.iter().all(|point| point.norm_sqr() <= FARTHEST) || Areas::of(&ring).unsigned <= FLAT {
                return None;
            }
            if ring.len() - 1 <= KEPT_POINTS {
                ring.pop();
                return Some(ring);
            }
            let path = Path::about_centroid(ring);
            Some(path.points_from(0.0, KEPT_POINTS).iter().map(|point| point + path.centroid).collect())
        };
        self.holes.iter().filter_map(kept).collect()
    }

    /// Lays one of its rings on a plane of its own.
    fn flatten(&self, ring: &[[f64; 2]]) -> Result<FlatRing, String> {
        let frame = if self.crs.is_some() { Frame::LonLat } else { self.frame };
        let ring = self.off_the_map(ring)?;
        let (plane, mut points) = LocalPlane::flatten(frame, &ring)?;
        let extent = greatest_by(&points, f64::MIN_POSITIVE, Point::l1_norm);
        points.dedup();
        points.iter_mut().for_each(|point| *point *= extent.recip());
        if points.first() != points.last() {
            points.push(points[0]);
        }
        let areas = Areas::of(&points);
        if areas.unsigned > FLAT + plane.rounding() / extent {
            Ok(FlatRing { plane, points, extent, area: areas.signed * extent * extent })
        } else {
            Err("the outline has no area".to_owned())
        }
    }

    /// Resamples to `length` points. A turned, scaled, moved or restarted copy gives the same points, turned.
    pub(crate) fn contour(&self, length: usize) -> Result<Contour, String> {
        self.trimmed_contour(length, None)
    }

    /// The same, without the parts that are thinner than `trim` percent of its greatest thickness.
    pub(crate) fn trimmed_contour(&self, length: usize, trim: Option<f64>) -> Result<Contour, String> {
        self.sampled_contour(length, trim, Sampling::Points)
    }

    /// The same, with a choice of how the points are taken.
    pub(crate) fn sampled_contour(
        &self,
        length: usize,
        trim: Option<f64>,
        sampling: Sampling,
    ) -> Result<Contour, String> {
        let FlatRing { plane, points: mut ring, extent, area } = self.flatten(&self.points)?;
        if area.is_sign_negative() {
            ring.reverse();
        }
        let mut trimmed_off = 0.0;
        if let Some(trimmed) = trim.and_then(|percent| trim::trimmed(&ring, percent)) {
            trimmed_off = area.abs() - Areas::of(&trimmed).signed * extent * extent;
            ring = trimmed;
        }
        let path = Path::about_centroid(ring);
        let farthest = greatest_by(&path.ring, 0.0, Point::norm_sqr).sqrt();
        let tie_breakers = if sampling == Sampling::Means { KEPT_POINTS } else { length };
        let landmark = path.landmark(farthest, tie_breakers);
        let mut points = match sampling {
            Sampling::Points => path.points_from(landmark, length),
            Sampling::Means => path.means_from(landmark, length),
        };
        points.iter_mut().for_each(|point| *point *= farthest.recip());
        let scaled = |points: &[Point]| points.iter().map(|point| point * farthest.recip()).collect();
        let kept = match path.ring.len() - 1 {
            ..=KEPT_POINTS => scaled(&path.ring[1..]),
            _ if tie_breakers == KEPT_POINTS => scaled(&path.points_from(landmark, KEPT_POINTS)),
            _ => scaled(&path.points_from(path.landmark(farthest, KEPT_POINTS), KEPT_POINTS)),
        };
        Ok(Contour {
            points,
            size: farthest * extent,
            centre: path.centroid * extent,
            plane,
            kept,
            area: (self.less_holes(area) - trimmed_off).max(0.0),
            perimeter: path.perimeter() * extent,
        })
    }
}

impl Contour {
    /// The points, rolled so that a shift of them is a turn of the shape.
    pub fn upright(&self) -> Vec<Point> {
        let (front, back) = self.points.split_at(upward_steps(&self.points, self.points.len()));
        [back, front].concat()
    }
}
