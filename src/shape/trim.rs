//! Takes stalks, hairs and fibres off an outline.
//!
//! A thin part is a stretch of the outline whose two ends lie close together, and which goes round little but thinness.
//! It is replaced by the chord between those ends. The rest of the outline stays exactly as it was.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use realfft::num_complex::Complex64 as Point;

/// The percentages of a shape's greatest thickness that it can be trimmed at.
pub(crate) const TRIMS: RangeInclusive<f64> = 0.1..=50.0;

/// A stretch is a part only if it is this many times as long as the width at which it is cut. So a corner of 60° or
/// more is kept.
const PROTRUDING: f64 = 2.0;

/// A neck is not cut if more than this share of the shape lies thick beyond it, as a leaflet does beyond its stalk.
const SUBSTANTIAL: f64 = 0.05;

/// Cuts are looked for between this many points to a width, and at most `MOST_POINTS` in all.
const POINTS_IN_WIDTH: f64 = 12.0;
const MOST_POINTS: usize = 1 << 15;

/// A ring without its parts that are thinner than `percent` of its greatest thickness, or `None` if it has none. Both
/// rings are closed, and run anticlockwise.
pub(super) fn trimmed(ring: &[Point], percent: f64) -> Option<Vec<Point>> {
    let ruler = Ruler::along(ring);
    let body = widest_disc(&ruler);
    let width = percent / 100.0 * 2.0 * body.radius;
    if !width.is_normal() {
        return None;
    }
    let count = ((POINTS_IN_WIDTH * ruler.length() / width) as usize).clamp(64, MOST_POINTS);
    let step = ruler.length() / count as f64;

    // The walk starts where the widest disc touches, which is on no thin part.
    let cuts = cuts(&ruler.spaced(body.touches_at, count), step, width);
    if cuts.is_empty() {
        return None;
    }
    let place = |index: usize| body.touches_at + index as f64 * step;
    let mut kept = Vec::new();
    for (number, cut) in cuts.iter().enumerate() {
        let next_start = cuts.get(number + 1).map_or(cuts[0].start + count, |next| next.start);
        ruler.copy(place(cut.end)..place(next_start), &mut kept);
    }
    kept.push(kept[0]);
    kept.dedup();
    Some(kept)
}

fn cross(a: Point, b: Point) -> f64 {
    a.re * b.im - a.im * b.re
}

/// The thin parts among points that are `step` apart along a ring, in order. Each range ends at the far side of its neck.
fn cuts(points: &[Point], step: f64, width: f64) -> Vec<Range<usize>> {
    // Twice the area that a line from the origin has swept, up to each point.
    let mut swept = vec![0.0];
    for pair in points.windows(2) {
        swept.push(swept[swept.len() - 1] + cross(pair[0], pair[1]));
    }
    let area_of = |from: usize, to: usize| (swept[to] - swept[from] + cross(points[to], points[from])) / 2.0;
    let whole = area_of(0, points.len() - 1);
    let is_thin_part = |from: usize, to: usize| {
        let length = (to - from) as f64 * step;
        let area = area_of(from, to);
        // The area of a slit is negative.
        length > PROTRUDING * width
            && (points[to] - points[from]).norm_sqr() <= width * width
            && (0.0..whole / 2.0).contains(&area)
            && area - width * length / 2.0 < SUBSTANTIAL * whole
    };

    let square_of = |point: Point| [point.re, point.im].map(|place| (place / width).floor() as i64);
    let mut squares = HashMap::<[i64; 2], Vec<usize>>::new();
    for (index, &point) in points.iter().enumerate() {
        squares.entry(square_of(point)).or_default().push(index);
    }
    let mut cuts = Vec::new();
    let mut near = Vec::new();
    let mut near_square = None;
    let mut from = 0;
    while from < points.len() {
        let [x, y] = square_of(points[from]);
        if near_square.replace([x, y]) != Some([x, y]) {
            let around =
                (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| [x.saturating_add(dx), y.saturating_add(dy)]));
            near.clear();
            near.extend(around.filter_map(|square| squares.get(&square)).flatten().copied());
        }
        match near.iter().copied().filter(|&to| to > from && is_thin_part(from, to)).max() {
            Some(to) => {
                cuts.push(from..to);
                from = to;
            }
            None => from += 1,
        }
    }
    cuts
}

struct Disc {
    radius: f64,
    /// How far along the ring it touches.
    touches_at: f64,
}

/// The widest disc within a ring. Of the discs that touch the ring at a few places, the widest is taken, and then
/// moved while that lets it grow.
fn widest_disc(ruler: &Ruler) -> Disc {
    const POINTS: usize = 1024;
    const TRIED: usize = 64;
    /// The direction at a point is taken over this many on each hand, and the nearest are not in a disc's way.
    const SPAN: usize = 8;

    let points = ruler.spaced(0.0, POINTS);
    let clearance = |centre: Point| {
        points.iter().map(|point| (point - centre).norm_sqr()).fold(f64::MAX, f64::min).sqrt()
    };
    let mut centre = points[0];
    let mut radius = 0.0;
    for index in (0..POINTS).step_by(POINTS / TRIED) {
        let along = points[(index + SPAN) % POINTS] - points[(index + POINTS - SPAN) % POINTS];
        let inward = along * Point::i() / along.norm();
        // A disc that touches at p and passes through q has the radius |q - p|² / 2⟨q - p, inward⟩.
        let offsets = (SPAN..POINTS - SPAN).map(|ahead| points[(index + ahead) % POINTS] - points[index]);
        let curvature =
            offsets.map(|offset| 2.0 * (offset * inward.conj()).re / offset.norm_sqr()).fold(0.0, f64::max);
        let tried = points[index] + inward / curvature;
        if tried.is_finite() && clearance(tried) > radius {
            centre = tried;
            radius = clearance(tried);
        }
    }

    let mut stride = radius / 4.0;
    for _ in 0..24 {
        let moved = (0..8)
            .map(|way| centre + Point::from_polar(stride, f64::from(way) * std::f64::consts::FRAC_PI_4));
        match moved.map(|centre| (clearance(centre), centre)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(wider) if wider.0 > radius => (radius, centre) = wider,
            _ => stride /= 2.0,
        }
    }
    let distance = |index: &usize| (points[*index] - centre).norm_sqr();
    let nearest = (0..POINTS).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
    Disc { radius, touches_at: nearest as f64 * ruler.length() / POINTS as f64 }
}

/// A closed ring, with how far along it each vertex lies. A place may be on a later lap.
struct Ruler<'a> {
    ring: &'a [Point],
    places: Vec<f64>,
}

impl<'a> Ruler<'a> {
    fn along(ring: &'a [Point]) -> Self {
        let mut places = vec![0.0];
        for pair in ring.windows(2) {
            places.push(places[places.len() - 1] + (pair[1] - pair[0]).norm_sqr().sqrt());
        }
        Self { ring, places }
    }

    fn length(&self) -> f64 {
        self.places[self.places.len() - 1]
    }

    /// The first vertex beyond a place in the first lap.
    fn next_vertex(&self, place: f64) -> usize {
        self.places.partition_point(|&own| own <= place).clamp(1, self.ring.len() - 1)
    }

    fn point_at(&self, place: f64) -> Point {
        let place = place % self.length();
        let next = self.next_vertex(place);
        let share = (place - self.places[next - 1])
            / (self.places[next] - self.places[next - 1]).max(f64::MIN_POSITIVE);
        self.ring[next - 1] + (self.ring[next] - self.ring[next - 1]) * share
    }

    fn spaced(&self, start: f64, count: usize) -> Vec<Point> {
        (0..count).map(|index| self.point_at(start + index as f64 * self.length() / count as f64)).collect()
    }

    /// Appends a stretch of less than a lap: its two ends, and the vertices between them.
    fn copy(&self, stretch: Range<f64>, points: &mut Vec<Point>) {
        let start = stretch.start % self.length();
        let end = start + (stretch.end - stretch.start);
        points.push(self.point_at(start));
        let first_lap =
            (self.next_vertex(start)..self.ring.len()).take_while(|&vertex| self.places[vertex] < end);
        let second_lap = (1..self.ring.len()).take_while(|&vertex| self.places[vertex] + self.length() < end);
        points.extend(first_lap.chain(second_lap).map(|vertex| self.ring[vertex]));
        points.push(self.point_at(end));
    }
}
