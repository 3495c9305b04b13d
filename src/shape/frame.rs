//! What coordinates mean, and the flat chart with y upward on which any outline is measured.

use std::fmt;
use std::str::FromStr;

use realfft::num_complex::Complex64 as Point;

use super::outline::areas;
use crate::Error;
use crate::error::choose;

/// Keeps areas within `f64`.
const LARGEST_COORDINATE: f64 = 1e100;

/// WGS 84: the equator's radius in metres, and the squared eccentricity.
const EQUATOR: f64 = 6_378_137.0;
const ECCENTRICITY: f64 = 6.694_379_990_14e-3;

/// An edge is straight in degrees, and so curved on the chart. Up to this long, it does not show.
const LONGEST_EDGE: f64 = 0.5;

/// The most points that long edges are cut into.
const MOST_CUTS: f64 = 4096.0;

/// What an outline's coordinates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// x to the right and y upward.
    Planar,
    /// x to the right and y downward.
    Image,
    /// Longitude and latitude in degrees. Sizes come out in metres.
    LonLat,
}

impl Frame {
    pub(crate) const ALL: [(&str, Self); 3] =
        [("planar", Self::Planar), ("image", Self::Image), ("lonlat", Self::LonLat)];

    /// Whether a point could be in this frame. Longitudes may run from 0 to 360, and round past either end.
    pub fn holds(self, [x, y]: [f64; 2]) -> bool {
        match self {
            Self::LonLat => x.abs() <= 360.001 && y.abs() <= 90.001,
            _ => x.abs() <= LARGEST_COORDINATE && y.abs() <= LARGEST_COORDINATE,
        }
    }

    /// Says what is wrong with the first point that is not.
    pub(crate) fn check(self, points: &[[f64; 2]]) -> Result<(), String> {
        let Some(index) = points.iter().position(|&point| !self.holds(point)) else { return Ok(()) };
        let ([x, y], wanted) = (
            points[index],
            if self == Self::LonLat { "a longitude and a latitude" } else { "two numbers within ±1e100" },
        );
        Err(format!("point {index} is ({x:?}, {y:?}), which is not {wanted}"))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

impl FromStr for Frame {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("kinds of coordinates", name, &Self::ALL)
    }
}

/// A plane with its origin at `anchor`. For longitude and latitude it is Lambert's azimuthal equal-area
/// projection, stretched to the ellipsoid's two curvatures there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chart {
    pub frame: Frame,
    pub anchor: [f64; 2],
}

impl Chart {
    /// A chart that suits some points, and the points on it.
    pub(super) fn flatten(frame: Frame, points: &[[f64; 2]]) -> Result<(Self, Vec<Point>), String> {
        frame.check(points)?;
        // Differences from a vertex are exact for a small shape far from the origin.
        let anchor @ [x0, y0] = points.first().copied().unwrap_or_default();
        let up = if frame == Frame::Image { -1.0 } else { 1.0 };
        let offsets = points.iter().map(|[x, y]| Point::new(x - x0, (y - y0) * up));
        Ok(if frame == Frame::LonLat {
            Self::project(anchor, offsets)
        } else {
            (Self { frame, anchor }, offsets.collect())
        })
    }

    fn project([x0, y0]: [f64; 2], offsets: impl Iterator<Item = Point>) -> (Self, Vec<Point>) {
        // An edge goes the short way round, so a ring may cross the 180th meridian.
        let mut last = 0.0;
        let unwrap = |offset: Point| {
            let jump = offset.re - last;
            last = if jump.abs() > 180.0 { offset.re - 360.0 * (jump / 360.0).round() } else { offset.re };
            Point::new(last, offset.im)
        };
        let ring: Vec<Point> = offsets.chain([Point::ZERO]).map(unwrap).collect();
        let corner = |pick: fn(f64, f64) -> f64| {
            ring.iter().fold(Point::ZERO, |a, b| Point::new(pick(a.re, b.re), pick(a.im, b.im)))
        };
        let (low, high) = (corner(f64::min), corner(f64::max));
        let (middle, rounds_a_pole) = ((low + high) / 2.0, last != 0.0);
        let latitude = if rounds_a_pole { 90_f64.copysign(y0 + middle.im) } else { y0 + middle.im };
        let chart = Self { frame: Frame::LonLat, anchor: [x0 + middle.re, latitude] };
        // A line that is straight in degrees would come out as a sliver.
        if !rounds_a_pole && areas(&ring)[1] <= 1e-12 * (high - low).l1_norm() {
            return (chart, Vec::new());
        }

        let ((sin0, cos0), radii) = (latitude.to_radians().sin_cos(), chart.radii());
        let on_chart = |offset: Point| {
            let turn = cis((offset.re - middle.re).to_radians());
            let Point { re: cos, im: sin } =
                Point::new(cos0, sin0) * cis((offset.im + (y0 - latitude)).to_radians());
            let stretch = (2.0 / (1.0 + sin0 * sin + cos0 * cos * turn.re).max(1e-9)).sqrt();
            Point::new(radii[0] * cos * turn.im, radii[1] * (cos0 * sin - sin0 * cos * turn.re)) * stretch
        };
        let length = |edge: &[Point]| (edge[1] - edge[0]).l1_norm();
        let longest = LONGEST_EDGE.max(ring.windows(2).map(length).sum::<f64>() / MOST_CUTS);
        let mut points = Vec::with_capacity(ring.len());
        for edge in ring.windows(2) {
            let cuts = (length(edge) / longest) as u32 + 1;
            points.extend(
                (0..cuts)
                    .map(|cut| on_chart(edge[0] + (edge[1] - edge[0]) * (f64::from(cut) / f64::from(cuts)))),
            );
        }
        (chart, points)
    }

    /// The radii of curvature at the anchor, eastward and northward.
    fn radii(self) -> [f64; 2] {
        let squared = 1.0 - ECCENTRICITY * self.anchor[1].to_radians().sin().powi(2);
        let east = EQUATOR / squared.sqrt();
        [east, east * (1.0 - ECCENTRICITY) / squared]
    }

    /// How far rounding in the source may have moved a point.
    pub(super) fn rounding(self) -> f64 {
        if self.frame == Frame::LonLat {
            0.0
        } else {
            4.0 * f64::EPSILON * (self.anchor[0].abs() + self.anchor[1].abs())
        }
    }

    /// A point of the chart in the source's coordinates.
    pub fn locate(self, point: Point) -> [f64; 2] {
        let [x0, y0] = self.anchor;
        match self.frame {
            Frame::Planar => [x0 + point.re, y0 + point.im],
            Frame::Image => [x0 + point.re, y0 - point.im],
            Frame::LonLat => {
                let ([east, north], (sin0, cos0)) = (self.radii(), y0.to_radians().sin_cos());
                let point = Point::new(point.re / east, point.im / north);
                let (along, out) =
                    (point * (1.0 - point.norm_sqr() / 4.0).max(0.0).sqrt(), 1.0 - point.norm_sqr() / 2.0);
                let round = Point::new(out * cos0 - along.im * sin0, along.re);
                let longitude = x0 + round.arg().to_degrees();
                let latitude = (out * sin0 + along.im * cos0).atan2(round.norm()).to_degrees();
                [
                    if longitude.abs() > 180.0 {
                        (longitude + 180.0).rem_euclid(360.0) - 180.0
                    } else {
                        longitude
                    },
                    latitude,
                ]
            }
        }
    }
}

/// `cos + i·sin`. Most shapes span a tiny angle, for which a short series is as exact and far quicker.
fn cis(angle: f64) -> Point {
    // Inlined, it would be computed whichever way the branch goes.
    #[inline(never)]
    fn wide(angle: f64) -> Point {
        Point::cis(angle)
    }
    let square = angle * angle;
    match square < 1e-4 {
        true => Point::new(
            1.0 - square * (0.5 - square * (1.0 / 24.0 - square * (1.0 / 720.0))),
            angle * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0))),
        ),
        false => wide(angle),
    }
}
