//! The flat plane, with y upward, on which an outline is measured.

use realfft::num_complex::Complex64 as Point;

use super::Frame;

/// The radius of WGS 84's equator, in metres.
pub(super) const EQUATOR: f64 = 6_378_137.0;
const SQUARED_ECCENTRICITY: f64 = 6.694_379_990_14e-3;

/// An edge that is straight in degrees is curved on the plane. Up to this many degrees long, it does not show.
const LONGEST_EDGE: f64 = 0.5;

/// The most points that a ring's long edges are cut into.
const MOST_CUTS: f64 = 4096.0;

/// A ring in degrees is a straight line if its area is below this share of its width.
const STRAIGHT: f64 = 1e-12;

/// Keeps the point opposite the anchor, which the projection spreads over a whole circle, finite.
const NEAR_ANTIPODE: f64 = 1e-9;

/// A plane with its origin at `anchor`. For longitude and latitude it is Lambert's azimuthal equal-area
/// projection, stretched to the ellipsoid's two curvatures there, in metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalPlane {
    pub frame: Frame,
    pub anchor: [f64; 2],
}

impl LocalPlane {
    /// A plane that suits some points, and the points on it.
    pub(super) fn flatten(frame: Frame, points: &[[f64; 2]]) -> Result<(Self, Vec<Point>), String> {
        frame.check(points)?;
        // Differences from a vertex are exact for a small shape far from the origin.
        let anchor @ [x0, y0] = points.first().copied().unwrap_or_default();
        let up = if frame == Frame::Image { -1.0 } else { 1.0 };
        let offsets = points.iter().map(|[x, y]| Point::new(x - x0, (y - y0) * up));
        Ok(match frame {
            Frame::LonLat => Self::project(anchor, &the_short_way_round(offsets)),
            _ => (Self { frame, anchor }, offsets.collect()),
        })
    }

    /// `ring` is closed, and in degrees from `[x0, y0]`.
    fn project([x0, y0]: [f64; 2], ring: &[Point]) -> (Self, Vec<Point>) {
        let corner = |pick: fn(f64, f64) -> f64| {
            ring.iter().fold(Point::ZERO, |a, b| Point::new(pick(a.re, b.re), pick(a.im, b.im)))
        };
        let low = corner(f64::min);
        let high = corner(f64::max);
        let middle = (low + high) / 2.0;
        let rounds_a_pole = ring.last().is_some_and(|end| end.re != 0.0);
        let latitude = if rounds_a_pole { 90_f64.copysign(y0 + middle.im) } else { y0 + middle.im };
        let plane = Self { frame: Frame::LonLat, anchor: [x0 + middle.re, latitude] };
        // A line that is straight in degrees would come out as a sliver.
        if !rounds_a_pole && Areas::of(ring).unsigned <= STRAIGHT * (high - low).l1_norm() {
            return (plane, Vec::new());
        }

        let projection = plane.projection();
        let anchor = Point::new(middle.re, latitude - y0);
        (plane, with_short_edges(ring, LONGEST_EDGE, |offset| projection(offset - anchor)))
    }

    /// Another ring in the same frame, on this plane.
    pub(super) fn place(self, ring: &[[f64; 2]]) -> Vec<Point> {
        let [x0, y0] = self.anchor;
        let offsets = ring.iter().map(|[x, y]| Point::new(x - x0, y - y0));
        match self.frame {
            Frame::Planar => offsets.collect(),
            Frame::Image => offsets.map(|offset| offset.conj()).collect(),
            Frame::LonLat => offsets.map(self.projection()).collect(),
        }
    }

    /// From degrees east and north of the anchor to the plane.
    fn projection(self) -> impl Fn(Point) -> Point {
        let (sin0, cos0) = self.anchor[1].to_radians().sin_cos();
        let [east, north] = self.radii();
        move |offset: Point| {
            let turn = cis(offset.re.to_radians());
            let Point { re: cos, im: sin } = Point::new(cos0, sin0) * cis(offset.im.to_radians());
            let stretch = (2.0 / (1.0 + sin0 * sin + cos0 * cos * turn.re).max(NEAR_ANTIPODE)).sqrt();
            Point::new(east * cos * turn.im, north * (cos0 * sin - sin0 * cos * turn.re)) * stretch
        }
    }

    /// The radii of curvature at the anchor, eastward and northward.
    fn radii(self) -> [f64; 2] {
        let squared = 1.0 - SQUARED_ECCENTRICITY * self.anchor[1].to_radians().sin().powi(2);
        let east = EQUATOR / squared.sqrt();
        [east, east * (1.0 - SQUARED_ECCENTRICITY) / squared]
    }

    /// How far rounding in the source may have moved a point: a few units in the last place of its coordinates.
    pub(super) fn rounding(self) -> f64 {
        match self.frame {
            Frame::LonLat => 0.0,
            _ => 4.0 * f64::EPSILON * (self.anchor[0].abs() + self.anchor[1].abs()),
        }
    }

    /// A point of the plane in the coordinates of its frame.
    pub fn locate(self, point: Point) -> [f64; 2] {
        let [x0, y0] = self.anchor;
        match self.frame {
            Frame::Planar => [x0 + point.re, y0 + point.im],
            Frame::Image => [x0 + point.re, y0 - point.im],
            Frame::LonLat => self.locate_on_earth(point),
        }
    }

    fn locate_on_earth(self, point: Point) -> [f64; 2] {
        let [east, north] = self.radii();
        let (sin0, cos0) = self.anchor[1].to_radians().sin_cos();
        let point = Point::new(point.re / east, point.im / north);
        // On the unit sphere: the part along the plane, and the part out through the anchor.
        let along = point * (1.0 - point.norm_sqr() / 4.0).max(0.0).sqrt();
        let out = 1.0 - point.norm_sqr() / 2.0;
        let in_equator = Point::new(out * cos0 - along.im * sin0, along.re);
        let mut longitude = self.anchor[0] + in_equator.arg().to_degrees();
        if longitude.abs() > 180.0 {
            longitude = (longitude + 180.0).rem_euclid(360.0) - 180.0;
        }
        [longitude, (out * sin0 + along.im * cos0).atan2(in_equator.norm()).to_degrees()]
    }
}

/// Closes a ring of offsets in degrees. Each edge goes the short way, so the ring may cross the 180th meridian.
fn the_short_way_round(offsets: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut last = 0.0;
    let unwrap = |offset: Point| {
        let jump = offset.re - last;
        last = if jump.abs() > 180.0 { offset.re - 360.0 * (jump / 360.0).round() } else { offset.re };
        Point::new(last, offset.im)
    };
    offsets.chain([Point::ZERO]).map(unwrap).collect()
}

/// Maps the vertices of a closed ring, with points put into its long edges, which the map may bend.
pub(super) fn with_short_edges<T>(ring: &[Point], longest: f64, map: impl Fn(Point) -> T) -> Vec<T> {
    let length = |edge: &[Point]| (edge[1] - edge[0]).l1_norm();
    let longest = longest.max(ring.windows(2).map(length).sum::<f64>() / MOST_CUTS);
    let mut points = Vec::with_capacity(ring.len());
    for edge in ring.windows(2) {
        points.push(edge[0]);
        if length(edge) >= longest {
            let cuts = (length(edge) / longest) as u32 + 1;
            let at = |cut: u32| edge[0] + (edge[1] - edge[0]) * (f64::from(cut) / f64::from(cuts));
            points.extend((1..cuts).map(at));
        }
    }
    points.into_iter().map(map).collect()
}

/// Two sums over the triangles that fan out from a ring's first point.
pub(super) struct Areas {
    /// Negative if the ring runs clockwise.
    pub signed: f64,
    /// Tells a flat ring from a figure of eight, whose halves cancel.
    pub unsigned: f64,
}

impl Areas {
    pub fn of(ring: &[Point]) -> Self {
        let mut areas = Self { signed: 0.0, unsigned: 0.0 };
        for edge in ring.windows(2) {
            let triangle = ((edge[0] - ring[0]).conj() * (edge[1] - ring[0])).im / 2.0;
            areas.signed += triangle;
            areas.unsigned += triangle.abs();
        }
        areas
    }
}

/// `cos + i·sin`. Few shapes span a wide angle, and for the others a short series is as exact and far quicker.
fn cis(angle: f64) -> Point {
    // Inlined, it would be computed whichever way the branch goes.
    #[inline(never)]
    fn wide(angle: f64) -> Point {
        Point::cis(angle)
    }
    let square = angle * angle;
    // Taylor's series, from its last term: each is the one before times `-square / (n (n + 1))`.
    let series =
        |factors: &[f64]| factors.iter().rfold(1.0, |rest, factor| 1.0 - square * (1.0 / factor) * rest);
    // Each series stops where its next term is lost in rounding.
    match square {
        ..1e-4 => Point::new(series(&[2.0, 12.0, 30.0]), angle * series(&[6.0, 20.0])),
        ..0.7 => Point::new(
            series(&[2.0, 12.0, 30.0, 56.0, 90.0, 132.0, 182.0, 240.0]),
            angle * series(&[6.0, 20.0, 42.0, 72.0, 110.0, 156.0, 210.0, 272.0]),
        ),
        _ => wide(angle),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_is_as_exact_as_the_system_s_sine() {
        for angle in (-2000..2000).map(|step| f64::from(step) / 1999.0) {
            assert!((cis(angle) - Point::cis(angle)).norm() <= f64::EPSILON, "{angle}");
        }
    }
}
