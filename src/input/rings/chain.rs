//! Joins open curves that meet end to end into rings.
//!
//! Curve `c` has the ends `2c` and `2c + 1`. An end also stands for the way along its curve that starts there.

use std::collections::{BTreeMap, HashMap, HashSet};

use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::sets::Sets;
use super::{Bounds, Point, Ring, distance, signed_area};

/// Ends within this share of the whole drawing's size are at one point. It covers rounding to `f32`.
const SAME_POINT: f64 = 1e-6;

/// No gap is closed that is wider than this share of what it would close.
const WIDEST_GAP: f64 = 0.34;

/// How many of the nearest ends are looked at.
const NEIGHBOURS: usize = 6;

/// Each round of closing gaps makes longer lines, which allow wider gaps.
const ROUNDS: usize = 3;

/// An open line of at least two points.
pub(in crate::input) struct Curve {
    pub points: Vec<Point>,
    /// A gap this wide at either end is no gap.
    pub slack: f64,
}

/// A ring, and the numbers of the curves that hang together with it, in order.
pub(in crate::input) struct Joined {
    pub ring: Ring,
    pub curves: Vec<usize>,
}

/// The outer edge of each set of curves that hang together and enclose something. A gap is also closed if it is
/// below `share` of the size of the lines that it joins. A line that dangles from a ring is left on it, as a spike.
pub(in crate::input) fn join(curves: &[Curve], share: f64) -> Vec<Joined> {
    let mut network = Network::new(curves);
    network.merge_coinciding_ends();
    for _ in 0..ROUNDS {
        network.close_gaps(share);
    }
    network.outer_edges()
}

struct Network<'a> {
    curves: &'a [Curve],
    same_point: f64,
    /// The ends that are at one point.
    nodes: Sets,
    /// The curves that hang together.
    components: Sets,
    /// By a component's root.
    bounds: Vec<Bounds>,
    /// The ends of all curves but those that are drawn over another.
    ends: Vec<usize>,
}

impl<'a> Network<'a> {
    fn new(curves: &'a [Curve]) -> Self {
        let bounds: Vec<Bounds> = curves.iter().map(|curve| Bounds::of(&curve.points)).collect();
        Self {
            curves,
            same_point: SAME_POINT * bounds.iter().copied().fold(Bounds::EMPTY, Bounds::with).diagonal(),
            nodes: Sets::new(2 * curves.len()),
            components: Sets::new(curves.len()),
            bounds,
            ends: (0..2 * curves.len()).collect(),
        }
    }

    /// The points of a curve, from one of its ends.
    fn walk(&self, end: usize) -> impl Iterator<Item = Point> + use<'a> {
        let points = &self.curves[end / 2].points;
        (0..points.len())
            .map(move |step| points[if end.is_multiple_of(2) { step } else { points.len() - 1 - step }])
    }

    fn point(&self, end: usize) -> Point {
        self.walk(end).next().expect("a curve has points")
    }

    fn size(&mut self, end: usize) -> f64 {
        self.bounds[self.components.root(end / 2)].diagonal()
    }

    fn connect(&mut self, a: usize, b: usize) {
        self.nodes.join(a, b);
        let [a, b] = [a, b].map(|end| self.components.root(end / 2));
        self.components.join(a, b);
        self.bounds[a.min(b)] = self.bounds[a].with(self.bounds[b]);
    }

    /// Each of these ends with its nearest others, nearest pairs first.
    fn near_pairs(&self, ends: &[usize]) -> Vec<Pair> {
        let tree =
            RTree::bulk_load(ends.iter().map(|&end| GeomWithData::new(self.point(end), end)).collect());
        let mut pairs = Vec::new();
        for &end in ends {
            let others = tree.nearest_neighbor_iter(self.point(end)).filter(|other| other.data != end);
            let pair = |other: &GeomWithData<Point, usize>| Pair {
                ends: [end, other.data],
                gap: distance(self.point(end), *other.geom()),
            };
            pairs.extend(others.take(NEIGHBOURS).map(pair));
        }
        pairs.sort_by(|a, b| a.gap.total_cmp(&b.gap).then(a.ends.cmp(&b.ends)));
        pairs
    }

    fn merge_coinciding_ends(&mut self) {
        // Exact copies first, of which a search for the nearest would have to try all.
        let mut first_at = HashMap::new();
        for end in 0..self.ends.len() {
            let first = *first_at.entry(super::bridges::bits(self.point(end))).or_insert(end);
            self.connect(first, end);
        }
        let mut distinct: Vec<usize> = first_at.into_values().collect();
        distinct.sort_unstable();
        for Pair { ends: [a, b], gap } in self.near_pairs(&distinct) {
            if gap <= self.same_point {
                self.connect(a, b);
            }
        }
        // A line that is drawn twice counts once.
        let mut seen = HashSet::new();
        let mut kept = Vec::new();
        for (number, Curve { points, .. }) in self.curves.iter().enumerate() {
            let [from, to] = [2 * number, 2 * number + 1].map(|end| self.nodes.root(end));
            let middles = [points[points.len() / 2], points[(points.len() - 1) / 2]];
            let middle = [0, 1].map(|axis| ((middles[0][axis] + middles[1][axis]) / self.same_point) as i64);
            if seen.insert((from.min(to), from.max(to), middle)) {
                kept.extend([2 * number, 2 * number + 1]);
            }
        }
        self.ends = kept;
    }

    /// The ends at each node.
    fn by_node(&mut self) -> BTreeMap<usize, Vec<usize>> {
        let mut by_node = BTreeMap::<usize, Vec<usize>>::new();
        for &end in &self.ends {
            by_node.entry(self.nodes.root(end)).or_default().push(end);
        }
        by_node
    }

    fn close_gaps(&mut self, share: f64) {
        let loose: Vec<usize> =
            self.by_node().into_values().filter(|ends| ends.len() == 1).flatten().collect();
        let mut taken = HashSet::new();
        for Pair { ends: [a, b], gap } in self.near_pairs(&loose) {
            let size = self.size(a).max(self.size(b));
            let slack = self.curves[a / 2].slack.max(self.curves[b / 2].slack).max(share * size);
            if gap <= slack.min(WIDEST_GAP * size) && !taken.contains(&a) && !taken.contains(&b) {
                taken.extend([a, b]);
                self.connect(a, b);
            }
        }
    }

    /// Walks round every face, by always taking the next way out of a node, and keeps each component's largest.
    fn outer_edges(mut self) -> Vec<Joined> {
        let mut way_on = HashMap::new();
        for mut ends in self.by_node().into_values() {
            let heading = |&end: &usize| {
                let [x0, y0] = self.point(end);
                let [x, y] = self.walk(end).find(|&point| point != [x0, y0]).unwrap_or([x0, y0]);
                (y - y0).atan2(x - x0)
            };
            ends.sort_by(|a, b| heading(a).total_cmp(&heading(b)));
            way_on.extend(ends.iter().copied().zip(ends.iter().copied().cycle().skip(1)));
        }
        let mut largest = BTreeMap::<usize, Joined>::new();
        let mut areas = vec![0.0; self.curves.len()];
        for first in std::mem::take(&mut self.ends) {
            let mut ring = Ring::new();
            let mut way = first;
            while let Some(next) = way_on.remove(&(way ^ 1)) {
                ring.extend(self.walk(way));
                way = next;
            }
            let component = self.components.root(first / 2);
            let area = signed_area(&ring).abs();
            if area > areas[component] && area > SAME_POINT * self.bounds[component].diagonal().powi(2) {
                areas[component] = area;
                ring.dedup_by(|a, b| distance(*a, *b) <= self.same_point);
                largest.insert(component, Joined { ring, curves: Vec::new() });
            }
        }
        for curve in 0..self.curves.len() {
            if let Some(joined) = largest.get_mut(&self.components.root(curve)) {
                joined.curves.push(curve);
            }
        }
        largest.into_values().collect()
    }
}

struct Pair {
    ends: [usize; 2],
    gap: f64,
}
