//! A tree of boxes over a ring's edges, in their order. It finds where edges meet, and what the ring encloses.

use super::{Bounds, Point, turn};

/// The edges in a leaf.
const LEAF: usize = 8;

/// A search gives up after this many pairs of boxes for each edge. Only a ring of long, close spikes needs more.
const WORK_PER_EDGE: usize = 256;

/// A search also gives up after this many crossings for each edge.
const CROSSINGS_PER_EDGE: usize = 4;

/// Below this much work, or this many crossings, no search gives up.
const ALWAYS_AFFORDABLE: usize = 10_000;

pub(super) struct EdgeTree<'a> {
    ring: &'a [Point],
    /// Node 1 is the root, the children of `n` are `2n` and `2n + 1`, and the second half are the leaves.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    bounds: Bounds,
    /// A bit for each of eight directions in which every edge advances. A line that does so cannot meet itself.
    advances: u8,
}

/// How edges that are not neighbours meet.
#[derive(Clone, Copy, Default)]
pub(super) struct Contacts {
    pub crossings: usize,
    /// Whether any meet without crossing.
    pub touches: bool,
    /// Whether the search stopped early, so that there may be more of both.
    pub gave_up: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Inside,
    OnEdge,
    Outside,
}

impl<'a> EdgeTree<'a> {
    pub fn new(ring: &'a [Point]) -> Self {
        let leaves = ring.len().div_ceil(LEAF).next_power_of_two();
        let mut tree = Self { ring, nodes: vec![Node { bounds: Bounds::EMPTY, advances: !0 }; 2 * leaves] };
        for edge in 0..ring.len() {
            let ends = tree.edge(edge);
            let leaf = &mut tree.nodes[leaves + edge / LEAF];
            leaf.bounds = leaf.bounds.with(Bounds::of(&ends));
            leaf.advances &= advances(ends);
        }
        for node in (1..leaves).rev() {
            let [left, right] = [tree.nodes[2 * node], tree.nodes[2 * node + 1]];
            tree.nodes[node] =
                Node { bounds: left.bounds.with(right.bounds), advances: left.advances & right.advances };
        }
        tree
    }

    /// Where the ring meets itself.
    pub fn contacts(&self) -> Contacts {
        let mut search = Search::new(self, self);
        search.within(1);
        search.contacts
    }

    /// Where it meets another.
    pub fn contacts_with(&self, other: &EdgeTree) -> Contacts {
        let mut search = Search::new(self, other);
        search.between(1, 1);
        search.contacts
    }

    /// By the parity of the edges that lie to the right of the point.
    pub fn side_of(&self, point: Point) -> Side {
        let ray = Bounds { low: point, high: [f64::INFINITY, point[1]] };
        let mut is_inside = false;
        let mut open = vec![1];
        while let Some(node) = open.pop() {
            if !self.nodes[node].bounds.meets(&ray) {
                continue;
            } else if !self.is_leaf(node) {
                open.extend([2 * node, 2 * node + 1]);
                continue;
            }
            for [from, to] in self.edges_of(node).map(|edge| self.edge(edge)) {
                let turn = turn(from, to, point);
                if turn == 0.0 && Bounds::of(&[from, to]).meets(&Bounds::of(&[point])) {
                    return Side::OnEdge;
                }
                is_inside ^= (from[1] > point[1]) != (to[1] > point[1]) && (turn > 0.0) == (to[1] > from[1]);
            }
        }
        if is_inside { Side::Inside } else { Side::Outside }
    }

    fn edge(&self, edge: usize) -> [Point; 2] {
        [self.ring[edge], *self.ring.get(edge + 1).unwrap_or(&self.ring[0])]
    }

    fn is_leaf(&self, node: usize) -> bool {
        2 * node >= self.nodes.len()
    }

    fn edges_of(&self, leaf: usize) -> std::ops::Range<usize> {
        let first = (leaf - self.nodes.len() / 2) * LEAF;
        first..(first + LEAF).min(self.ring.len())
    }
}

/// A bit for each of east, north, north-east and south-east, and for their opposites.
fn advances([from, to]: [Point; 2]) -> u8 {
    let dx = to[0] - from[0];
    let dy = to[1] - from[1];
    let bits = |along: f64| u8::from(along > 0.0) | u8::from(along < 0.0) << 1;
    bits(dx) | bits(dy) << 2 | bits(dx + dy) << 4 | bits(dx - dy) << 6
}

struct Search<'a> {
    first: &'a EdgeTree<'a>,
    second: &'a EdgeTree<'a>,
    is_one_ring: bool,
    contacts: Contacts,
    work_left: usize,
    most_crossings: usize,
}

impl<'a> Search<'a> {
    fn new(first: &'a EdgeTree, second: &'a EdgeTree) -> Self {
        let edges = first.ring.len().max(second.ring.len());
        Self {
            first,
            second,
            is_one_ring: std::ptr::eq(first.ring, second.ring),
            contacts: Contacts::default(),
            work_left: ALWAYS_AFFORDABLE + WORK_PER_EDGE * edges,
            most_crossings: ALWAYS_AFFORDABLE + CROSSINGS_PER_EDGE * edges,
        }
    }

    fn within(&mut self, node: usize) {
        if self.first.nodes[node].advances != 0 {
        } else if self.first.is_leaf(node) {
            let edges = self.first.edges_of(node);
            for edge in edges.clone() {
                self.compare(edge, edge + 1..edges.end);
            }
        } else {
            self.within(2 * node);
            self.within(2 * node + 1);
            self.between(2 * node, 2 * node + 1);
        }
    }

    fn between(&mut self, a: usize, b: usize) {
        let [ours, theirs] = [&self.first.nodes[a], &self.second.nodes[b]];
        // Nodes of one ring are compared on one level, where the next node goes on from this one.
        let is_one_advancing_line = self.is_one_ring && b == a + 1 && ours.advances & theirs.advances != 0;
        if !ours.bounds.meets(&theirs.bounds) || is_one_advancing_line {
            return;
        }
        if self.work_left == 0 || self.contacts.crossings > self.most_crossings {
            self.contacts.gave_up = true;
            return;
        }
        self.work_left -= 1;
        match [self.first.is_leaf(a), self.second.is_leaf(b)] {
            [true, true] => {
                for edge in self.first.edges_of(a) {
                    if Bounds::of(&self.first.edge(edge)).meets(&theirs.bounds) {
                        self.compare(edge, self.second.edges_of(b));
                    }
                }
            }
            [true, false] => (0..2).for_each(|child| self.between(a, 2 * b + child)),
            [false, true] => (0..2).for_each(|child| self.between(2 * a + child, b)),
            [false, false] => (0..4).for_each(|pair| self.between(2 * a + pair / 2, 2 * b + pair % 2)),
        }
    }

    /// An edge of the first ring, with some of the second. In one ring, those come later.
    fn compare(&mut self, edge: usize, others: std::ops::Range<usize>) {
        let [a, b] = self.first.edge(edge);
        let bounds = Bounds::of(&[a, b]);
        for other in others {
            let [c, d] = self.second.edge(other);
            // A ring that doubles back is found too, where the edge after the turn ends on the edge before it.
            let are_neighbours =
                self.is_one_ring && (other == edge + 1 || other - edge + 1 == self.first.ring.len());
            if are_neighbours || !bounds.meets(&Bounds::of(&[c, d])) {
                continue;
            }
            let sides = |[from, to]: [Point; 2], [p, q]: [Point; 2]| {
                sign(turn(from, to, p)) * sign(turn(from, to, q))
            };
            match sides([a, b], [c, d]).max(sides([c, d], [a, b])) {
                -1 => self.contacts.crossings += 1,
                0 => self.contacts.touches = true,
                _ => {}
            }
        }
    }
}

fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On whole numbers, where every test is exact, by the parameters at which two lines meet.
    fn plain_contacts(ring: &[Point]) -> (usize, bool) {
        let cross = |a: Point, b: Point| a[0] * b[1] - a[1] * b[0];
        let minus = |a: Point, b: Point| [a[0] - b[0], a[1] - b[1]];
        let (mut crossings, mut touches) = (0, false);
        for i in 0..ring.len() {
            for j in (i + 2..ring.len()).filter(|j| j - i + 1 < ring.len()) {
                let along = minus(ring[i + 1], ring[i]);
                let other = minus(ring[(j + 1) % ring.len()], ring[j]);
                let apart = minus(ring[j], ring[i]);
                if cross(along, other) != 0.0 {
                    let at = [cross(apart, other), cross(apart, along)].map(|top| top / cross(along, other));
                    let crosses = at.iter().all(|&t| 0.0 < t && t < 1.0);
                    crossings += usize::from(crosses);
                    touches |= !crosses && at.iter().all(|t| (0.0..=1.0).contains(t));
                } else if cross(apart, along) == 0.0 {
                    let dot = |a: Point| a[0] * along[0] + a[1] * along[1];
                    let ends = [dot(apart), dot(apart) + dot(other)];
                    touches |= ends[0].max(ends[1]) >= 0.0 && ends[0].min(ends[1]) <= dot(along);
                }
            }
        }
        (crossings, touches)
    }

    #[test]
    fn it_finds_the_contacts_that_trying_every_pair_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut simple = 0;
        for _ in 0..2000 {
            let count = random.usize(3..90);
            let noise = [0, 1, 4, 60][random.usize(..4)];
            let point = |t: usize| {
                let (sin, cos) = (std::f64::consts::TAU * t as f64 / count as f64).sin_cos();
                [cos, sin].map(|value| (40.0 * value).round() + f64::from(random.i32(-noise..=noise)))
            };
            let mut ring: Vec<Point> = (0..count).map(point).collect();
            ring.dedup();
            if ring.len() < 3 || ring.first() == ring.last() {
                continue;
            }
            let contacts = EdgeTree::new(&ring).contacts();
            assert_eq!((contacts.crossings, contacts.touches), plain_contacts(&ring), "{ring:?}");
            simple += usize::from(contacts.crossings == 0 && !contacts.touches);
        }
        assert!((500..1500).contains(&simple), "{simple}");
    }
}
