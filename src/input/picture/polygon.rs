//! Measures of a traced ring, and the pixels that it holds.

use std::ops::Range;

use crate::input::picture::plane::{Plane, Window};

pub(in crate::input) type Point = [f64; 2];

/// Each side's two ends.
pub(in crate::input) fn sides(ring: &[Point]) -> impl Iterator<Item = (Point, Point)> + Clone {
    let closing = ring.last().copied().zip(ring.first().copied());
    ring.windows(2).map(|pair| (pair[0], pair[1])).chain(closing)
}

pub(in crate::input) fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

pub(in crate::input) fn area(ring: &[Point]) -> f64 {
    sides(ring).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs() / 2.0
}

pub(in crate::input) fn contains(ring: &[Point], [x, y]: Point) -> bool {
    let crosses_to_the_right = |&(a, b): &(Point, Point)| {
        (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
    };
    sides(ring).filter(crosses_to_the_right).count() % 2 == 1
}

/// How far a point is outside a ring whose points lie close together.
pub(in crate::input) fn distance_outside(ring: &[Point], point: Point) -> f64 {
    if contains(ring, point) {
        return 0.0;
    }
    ring.iter().map(|&own| distance(own, point)).fold(f64::INFINITY, f64::min)
}

/// The least upright rectangle round some points.
#[derive(Clone, Copy)]
pub(in crate::input) struct Bounds {
    pub least: Point,
    pub most: Point,
}

impl Bounds {
    pub fn of<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let mut bounds = Self { least: [f64::INFINITY; 2], most: [f64::NEG_INFINITY; 2] };
        for point in points {
            bounds.least = [0, 1]
                .map(|axis| if point[axis] < bounds.least[axis] { point[axis] } else { bounds.least[axis] });
            bounds.most = [0, 1]
                .map(|axis| if point[axis] > bounds.most[axis] { point[axis] } else { bounds.most[axis] });
        }
        bounds
    }

    pub fn width(self) -> f64 {
        self.most[0] - self.least[0]
    }

    pub fn height(self) -> f64 {
        self.most[1] - self.least[1]
    }

    pub fn longer_side(self) -> f64 {
        self.width().max(self.height())
    }

    /// Whether it comes within `margin` of a picture's border.
    pub fn reaches(self, picture: Window, margin: f64) -> bool {
        self.least[0].min(self.least[1]) < margin
            || self.most[0] > picture.width as f64 - margin
            || self.most[1] > picture.height as f64 - margin
    }

    /// Its pixels and `margin` more on each side, as far as they lie in `picture`.
    pub fn window(self, margin: usize, picture: Window) -> Window {
        let left = (self.least[0] as usize).saturating_sub(margin).min(picture.width - 1);
        let top = (self.least[1] as usize).saturating_sub(margin).min(picture.height - 1);
        let right = (self.most[0].ceil() as usize + margin).clamp(left + 1, picture.width);
        let bottom = (self.most[1].ceil() as usize + margin).clamp(top + 1, picture.height);
        Window { left, top, width: right - left, height: bottom - top }
    }
}

/// A run of pixels in one row.
pub(in crate::input) struct Span {
    pub y: usize,
    pub columns: Range<usize>,
}

/// The pixels of a picture whose centres lie in a ring.
pub(in crate::input) fn spans(ring: &[Point], picture: Window) -> Vec<Span> {
    let first_centre_from = |place: f64, limit: usize| {
        let whole = (place - 0.5) as usize;
        (whole + usize::from((whole as f64) < place - 0.5)).min(limit)
    };
    let mut crossings = Vec::new();
    for (a, b) in sides(ring) {
        let first = first_centre_from(a[1].min(b[1]), picture.height);
        for y in first..first_centre_from(a[1].max(b[1]), picture.height) {
            let x = a[0] + (y as f64 + 0.5 - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
            crossings.push((y, first_centre_from(x, picture.width)));
        }
    }
    crossings.sort_unstable();
    crossings.as_chunks().0.iter().map(|&[(y, start), (_, end)]| Span { y, columns: start..end }).collect()
}

/// Sets the pixels in a ring.
pub(in crate::input) fn paint<T: Copy>(plane: &mut Plane<T>, ring: &[Point], value: T) {
    for span in spans(ring, Window::whole(plane.width, plane.height())) {
        plane.row_mut(span.y)[span.columns].fill(value);
    }
}

/// How far a ring is made of straight sides at right angles: 1 for a rectangle, a ruler with notches or a block of
/// squares, however it is turned, and near 0 for anything rounded or pointed, however long it is.
///
/// Along each of its two axes, a share of the ring's travel is on sides that keep to that axis. This is the lesser share.
/// Where the border of the `picture` cuts off a corner, that cut does not count against it.
pub(in crate::input) fn squareness(ring: &[Point], picture: Window) -> f64 {
    let size = area(ring).sqrt();
    if size < 3.0 * NARROWEST {
        return 0.0;
    }
    let corners = simplified(ring, (0.012 * size).max(0.9));
    let step = |(a, b): (Point, Point)| [b[0] - a[0], b[1] - a[1]];
    let is_inland = |&(a, b): &(Point, Point)| {
        !Bounds::of(&[[0, 1].map(|axis| a[axis].midpoint(b[axis]))]).reaches(picture, 1.0 + 0.012 * size)
    };
    let all: Vec<Point> = sides(&corners).map(step).collect();
    let inland: Vec<Point> = sides(&corners).filter(is_inland).map(step).collect();
    share_along_axes(&all).max(share_along_axes(&inland))
}

/// A ring that is narrower than this, in pixels, is too coarse to show corners.
const NARROWEST: f64 = 3.0;

fn share_along_axes(steps: &[Point]) -> f64 {
    /// The tangent of 12°, which allows for a sheet that is seen a little aslant.
    const SLANT: f64 = 0.21;

    // Four times a direction is the same for sides at right angles. Long sides tell theirs best.
    let mut sum = [0.0; 2];
    for [x, y] in steps {
        let (sine, cosine) = (4.0 * y.atan2(*x)).sin_cos();
        let weight = x * x + y * y;
        sum = [sum[0] + weight * cosine, sum[1] + weight * sine];
    }
    let (sine, cosine) = (sum[1].atan2(sum[0]) / 4.0).sin_cos();

    let mut travel = [0.0; 2];
    let mut straight = [0.0; 2];
    for [x, y] in steps {
        let step = [(x * cosine + y * sine).abs(), (y * cosine - x * sine).abs()];
        for axis in 0..2 {
            travel[axis] += step[axis];
            if step[1 - axis] <= SLANT * step[axis] + 0.5 {
                straight[axis] += step[axis];
            }
        }
    }
    if travel[0].min(travel[1]) < 2.0 * NARROWEST {
        return 0.0;
    }
    (straight[0] / travel[0]).min(straight[1] / travel[1])
}

/// The fewest points that keep within `tolerance` of a ring, by Douglas and Peucker's method.
pub(in crate::input) fn simplified(ring: &[Point], tolerance: f64) -> Vec<Point> {
    let farthest_from = |from: Point| {
        let indices = 0..ring.len();
        indices.max_by(|&a, &b| distance(ring[a], from).total_cmp(&distance(ring[b], from))).unwrap_or(0)
    };
    let start = farthest_from(ring[0]);
    let lap: Vec<Point> = ring[start..].iter().chain(&ring[..=start]).copied().collect();

    let mut kept = Vec::new();
    let mut pending = vec![(0, lap.len() - 1)];
    while let Some((first, last)) = pending.pop() {
        let (from, to) = (lap[first], lap[last]);
        let length = distance(from, to);
        let offset = |point: Point| {
            let across = (point[0] - from[0]) * (to[1] - from[1]) - (point[1] - from[1]) * (to[0] - from[0]);
            if length > 0.0 { across.abs() / length } else { distance(point, from) }
        };
        let offsets = (first + 1..last).map(|index| (index, offset(lap[index])));
        match offsets.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, offset)) if offset > tolerance => pending.extend([(index, last), (first, index)]),
            _ => kept.push(from),
        }
    }
    kept
}

/// Whether a ring keeps as near to an ellipse as the rim of a dish does.
pub(in crate::input) fn is_ellipse(ring: &[Point]) -> bool {
    /// How much the radius may vary, once the ellipse is made a circle: by this share, and by these pixels.
    const TOLERANCE: f64 = 0.012;
    const PIXELS: f64 = 0.7;

    // The area, and its first and second moments.
    let (mut area, mut x, mut y, mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    for (a, b) in sides(ring) {
        let cross = a[0] * b[1] - a[1] * b[0];
        area += cross / 2.0;
        x += cross * (a[0] + b[0]) / 6.0;
        y += cross * (a[1] + b[1]) / 6.0;
        xx += cross * (a[0] * a[0] + a[0] * b[0] + b[0] * b[0]) / 12.0;
        yy += cross * (a[1] * a[1] + a[1] * b[1] + b[1] * b[1]) / 12.0;
        xy += cross * (2.0 * a[0] * a[1] + a[0] * b[1] + b[0] * a[1] + 2.0 * b[0] * b[1]) / 24.0;
    }
    let centre = [x / area, y / area];
    let xx = xx / area - centre[0] * centre[0];
    let xy = xy / area - centre[0] * centre[1];
    let yy = yy / area - centre[1] * centre[1];
    let radius = (area.abs() / std::f64::consts::PI).sqrt();
    // The rim of an ellipse is two standard deviations from its centre.
    let is_on_rim = |point: &&Point| {
        let [x, y] = [point[0] - centre[0], point[1] - centre[1]];
        let deviations = ((yy * x * x - 2.0 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)).sqrt();
        (deviations / 2.0 - 1.0).abs() < TOLERANCE + PIXELS / radius
    };
    ring.iter().filter(is_on_rim).count() * 10 > ring.len() * 9
}

/// The corners of the least convex ring round some points, by Andrew's method. It turns from x toward y.
pub(in crate::input) fn hull(points: &[Point]) -> Vec<Point> {
    let mut sorted = points.to_vec();
    sorted.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut hull: Vec<Point> = Vec::new();
    for _half in 0..2 {
        let start = hull.len();
        for &point in &sorted {
            while let [.., a, b] = hull[start..]
                && (b[0] - a[0]) * (point[1] - a[1]) <= (b[1] - a[1]) * (point[0] - a[0])
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        sorted.reverse();
    }
    hull
}

/// How far a point is inside a hull. It is negative outside.
pub(in crate::input) fn depth_in(hull: &[Point], [x, y]: Point) -> f64 {
    let inward =
        |(a, b): (Point, Point)| ((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / distance(a, b);
    sides(hull).map(inward).fold(f64::INFINITY, f64::min)
}

/// Whether a hull is the same after half a turn, to within `tolerance`.
pub(in crate::input) fn is_symmetric(hull: &[Point], tolerance: f64) -> bool {
    let Bounds { least, most } = Bounds::of(hull);
    let opposite = |corner: &Point| [0, 1].map(|axis| least[axis] + most[axis] - corner[axis]);
    hull.iter().all(|corner| depth_in(hull, opposite(corner)) > -tolerance)
}
