//! Diffusion on the nearest-neighbour graph round one query. The query is node 0.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

/// An edge weighs `exp(-d² / (WIDTH · s · t))`, where `s` and `t` are the scales of its ends.
const WIDTH: f64 = 0.42;

/// The share of its weight that an edge keeps if only one of its ends lists the other.
const ONE_WAY: f64 = 0.2;

/// The same for an edge that leaves the graph, of which it is not known whether it is returned.
const LEAVING: f64 = 0.5;

/// The chance that a walk takes another step. Below 1, it makes `I - DAMPING · S` positive definite.
const DAMPING: f64 = 0.8;

/// From a node to one of its nearest neighbours.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// `None` for a shape outside the graph.
    pub to: Option<usize>,
    pub distance: f64,
}

pub(super) struct Graph {
    /// The weight of each edge, in the order in which they were given.
    weights: Vec<Vec<f64>>,
    /// The square root of each node's summed weights.
    root_degrees: Vec<f64>,
    /// Of `I - DAMPING · S`, where `S` has each weight divided by the root degrees of its ends.
    system: Cholesky<f64, Dyn>,
}

impl Graph {
    pub fn new(edges: &[Vec<Edge>]) -> Self {
        let count = edges.len();
        let scales: Vec<f64> = edges.iter().map(|edges| mean_distance(edges)).collect();
        let mut weights = vec![Vec::new(); count];
        let mut directed = DMatrix::<f64>::zeros(count, count);
        let mut degrees = vec![0.0; count];
        for (from, edges) in edges.iter().enumerate() {
            for edge in edges {
                let weight = weight(edge.distance, scales[from], scales[edge.to.unwrap_or(from)]);
                weights[from].push(weight);
                match edge.to {
                    Some(to) => directed[(from, to)] = weight,
                    None => degrees[from] += LEAVING * weight,
                }
            }
        }

        let joined = directed.zip_map(&directed.transpose(), |there, back| {
            let is_mutual = there > 0.0 && back > 0.0;
            if is_mutual { there.midpoint(back) } else { ONE_WAY * (there + back) }
        });
        let root_degrees: Vec<f64> = (degrees.iter().zip(joined.column_iter()))
            .map(|(leaving, inner)| (leaving + inner.sum()).max(f64::MIN_POSITIVE).sqrt())
            .collect();
        let system = DMatrix::from_fn(count, count, |a, b| {
            f64::from(a == b) - DAMPING * joined[(a, b)] / root_degrees[a] / root_degrees[b]
        });
        let system = Cholesky::new(system).expect("the eigenvalues of S lie between -1 and 1");
        Self { weights, root_degrees, system }
    }

    /// How much of a walk from the query passes along each edge.
    pub fn flows(mut self) -> Vec<Vec<f64>> {
        let start = DVector::from_fn(self.weights.len(), |node, _| f64::from(node == 0));
        let reach = self.system.solve(&start);
        for (node, weights) in self.weights.iter_mut().enumerate() {
            for weight in weights {
                *weight *= reach[node] / self.root_degrees[node];
            }
        }
        self.weights
    }

    /// How far the walks from each node cover the same ground as those from the query: the Bhattacharyya coefficient,
    /// from 0 to 1.
    pub fn overlaps(&self) -> Vec<f64> {
        let mut roots = self.system.inverse().map(|reach| reach.max(0.0).sqrt());
        for mut column in roots.column_iter_mut() {
            column.normalize_mut();
        }
        roots.column_iter().map(|column| column.dot(&roots.column(0))).collect()
    }
}

fn mean_distance(edges: &[Edge]) -> f64 {
    edges.iter().map(|edge| edge.distance).sum::<f64>() / edges.len().max(1) as f64
}

/// A shape among copies has a scale of zero, and is joined to them alone.
fn weight(distance: f64, scale: f64, other_scale: f64) -> f64 {
    if distance == 0.0 {
        return 1.0;
    }
    (-(distance / scale) * (distance / other_scale) / WIDTH).exp()
}
