//! Ranking by the neighbours' neighbours.
//!
//! A query's first hits, each joined to its own nearest shapes, form a graph. It grows in a few waves toward wherever
//! a random walk from the query leaves it. A shape then ranks high if its walks cover the same ground as the query's.
//! The graph has at most 137 nodes, whatever the size of the index.

mod graph;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::RwLock;

use self::graph::{Edge, Graph};
use super::subject::Subject;
use crate::{Hit, Neighbour, Query, Result, RowAddress, Snapshot, Stats};

/// The nearest shapes that the graph starts from.
const FIRST_HITS: usize = 64;

/// It grows this often, by this many shapes.
const WAVES: usize = 3;
const WAVE: usize = 24;

/// Each node is joined to this many neighbours, or to a quarter of the shapes if that is fewer.
const EDGES: usize = 16;
const FEWEST_EDGES: usize = 2;

/// Remoteness is the distance to this power, over the overlap. So a copy comes first, and the distance decides between
/// shapes that the graph does not tell apart.
const DISTANCE_POWER: f64 = 0.5;
const LEAST_OVERLAP: f64 = 1e-9;

/// The lists that are kept for later queries take about 400 bytes each.
const MOST_LISTS: usize = 100_000;

/// The neighbours of stored shapes in one snapshot, as far as queries have needed them. All those queries must compare
/// shapes in the same way.
#[derive(Debug)]
pub(super) struct Context {
    snapshot: Snapshot,
    lists: RwLock<HashMap<RowAddress, Arc<[Link]>>>,
}

/// A hit, and what it is ranked by.
pub(super) struct Ranked {
    pub hit: Hit,
    /// Zero for a copy. Only ratios of it mean anything.
    pub remoteness: f64,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    to: RowAddress,
    distance: f64,
}

/// A stored shape in the graph.
struct Member {
    address: RowAddress,
    hit: Hit,
    links: Vec<Link>,
}

/// The shapes round one query, nearest first and then wave by wave. Member `n` is node `n + 1`.
struct Neighbourhood {
    members: Vec<Member>,
    edges_per_node: usize,
}

impl Context {
    pub fn new(snapshot: &Snapshot) -> Self {
        Self { snapshot: snapshot.clone(), lists: RwLock::default() }
    }

    /// The shapes round the subject that are within the query's radius, best first. The query's snapshot may hide more
    /// shapes than this one's. A stored subject ranks them as a new one would if the index lacked it.
    pub fn rank(&self, query: Query, subject: Subject, stats: &mut Stats) -> Result<Vec<Ranked>> {
        query.check_exact()?;
        let neighbourhood = self.explore(query.radius(f64::INFINITY), subject, stats)?;
        let overlaps = neighbourhood.graph().overlaps();
        let radius = query.options().radius.unwrap_or(f64::INFINITY);
        let mut ranked = Vec::new();
        for (Member { hit, .. }, overlap) in neighbourhood.members.into_iter().zip(&overlaps[1..]) {
            if hit.distance <= radius {
                let remoteness = hit.distance.powf(DISTANCE_POWER) / overlap.max(LEAST_OVERLAP);
                ranked.push(Ranked { hit, remoteness });
            }
        }
        ranked.sort_by(|a, b| a.remoteness.total_cmp(&b.remoteness).then_with(|| a.hit.id.cmp(&b.hit.id)));
        Ok(ranked)
    }

    fn explore(&self, query: Query, subject: Subject, stats: &mut Stats) -> Result<Neighbourhood> {
        let snapshot = query.snapshot();
        let own_address = subject.address(snapshot)?;
        let first = subject.search(query.k(FIRST_HITS))?;
        stats.add(&first.stats);
        let may_grow = first.hits.len() == FIRST_HITS;
        let edges_per_node = (first.hits.len() / 4).clamp(FEWEST_EDGES, EDGES);
        let member = |hit: Hit| {
            let address = snapshot.address_of(&hit.id)?;
            Ok(Member { address, hit, links: self.links(query, address, own_address)? })
        };
        let members = first.hits.into_iter().map(member).collect::<Result<_>>()?;
        let mut neighbourhood = Neighbourhood { members, edges_per_node };
        if may_grow {
            let mut measurer = subject.measurer(query)?;
            for _ in 0..WAVES {
                let frontier = neighbourhood.frontier().into_iter();
                for hit in frontier.filter_map(|address| measurer.hit(address).transpose()).take(WAVE) {
                    neighbourhood.members.push(member(hit?)?);
                }
            }
        }
        Ok(neighbourhood)
    }

    /// The nearest shapes to one, nearest first, among those that the query shows.
    fn links(&self, query: Query, from: RowAddress, left_out: Option<RowAddress>) -> Result<Vec<Link>> {
        let is_shown = |link: &&Link| Some(link.to) != left_out && query.snapshot().shows(link.to);
        let mut list = self.list(query, from)?;
        if list.len() > EDGES && list.iter().filter(is_shown).count() < EDGES {
            list = search_list(query, from)?;
        }
        Ok(list.iter().filter(is_shown).copied().collect())
    }

    fn list(&self, query: Query, from: RowAddress) -> Result<Arc<[Link]>> {
        if let Some(list) = self.lists.read().get(&from) {
            return Ok(list.clone());
        }
        let list = search_list(query.on(&self.snapshot), from)?;
        let mut lists = self.lists.write();
        if lists.len() >= MOST_LISTS {
            lists.clear();
        }
        lists.insert(from, list.clone());
        Ok(list)
    }
}

/// One more than a node needs, since a stored query may be among them.
fn search_list(query: Query, from: RowAddress) -> Result<Arc<[Link]>> {
    let mut neighbours = query.k(EDGES + 1).neighbours(from)?;
    neighbours.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.address.cmp(&b.address)));
    let link = |neighbour: &Neighbour| Link { to: neighbour.address, distance: neighbour.distance };
    Ok(neighbours.iter().take(EDGES + 1).map(link).collect())
}

impl Neighbourhood {
    fn nodes(&self) -> HashMap<RowAddress, usize> {
        self.members.iter().map(|member| member.address).zip(1..).collect()
    }

    /// A member's edges start with its links, in their order.
    fn edges(&self) -> Vec<Vec<Edge>> {
        let nodes = self.nodes();
        let from_query = self.members.iter().zip(1..).take(self.edges_per_node);
        let mut all = vec![
            from_query.map(|(member, node)| Edge { to: Some(node), distance: member.hit.distance }).collect(),
        ];
        for Member { hit, links, .. } in &self.members {
            let edge = |link: &Link| Edge { to: nodes.get(&link.to).copied(), distance: link.distance };
            let mut edges: Vec<Edge> = links.iter().take(self.edges_per_node).map(edge).collect();
            // The query joins each list that it would be in if it were stored.
            let to_query = Edge { to: Some(0), distance: hit.distance };
            match edges.get_mut(self.edges_per_node - 1) {
                Some(last) if hit.distance < last.distance => *last = to_query,
                Some(_) => {}
                None => edges.push(to_query),
            }
            all.push(edges);
        }
        all
    }

    fn graph(&self) -> Graph {
        Graph::new(&self.edges())
    }

    /// The shapes outside the graph that walks from the query reach, the most reached first.
    fn frontier(&self) -> Vec<RowAddress> {
        let edges = self.edges();
        let flows = Graph::new(&edges).flows();
        let mut inflows = BTreeMap::<RowAddress, f64>::new();
        for (member, node) in self.members.iter().zip(1..) {
            for ((link, edge), &flow) in member.links.iter().zip(&edges[node]).zip(&flows[node]) {
                if edge.to.is_none() && flow > 0.0 {
                    *inflows.entry(link.to).or_default() += flow;
                }
            }
        }
        let mut outside: Vec<RowAddress> = inflows.keys().copied().collect();
        outside.sort_by(|a, b| inflows[b].total_cmp(&inflows[a]));
        outside
    }
}
