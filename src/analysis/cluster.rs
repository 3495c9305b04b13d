//! Hierarchical clustering.

use std::collections::HashMap;
use std::str::FromStr;

use super::Distances;
use crate::error::choose;
use crate::text::terminal_text;
use crate::{Error, Result};

/// The most clusters that are suggested.
const MOST_SUGGESTED: usize = 30;

/// The distance between two clusters, as SciPy defines each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// The mean over their pairs.
    #[default]
    Average,
    /// That of their farthest pair.
    Complete,
    /// That of their nearest pair.
    Single,
    /// The variance that joining them adds.
    Ward,
}

impl FromStr for Linkage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [
            ("average", Self::Average),
            ("complete", Self::Complete),
            ("single", Self::Single),
            ("ward", Self::Ward),
        ];
        choose("linkages", name, &all)
    }
}

/// A tree over shapes. Node `i` is shape `i` of `ids`, and node `ids.len() + j` is merge `j`, as in SciPy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dendrogram {
    /// The leaves, in the order in which the shapes were added.
    pub ids: Vec<String>,
    /// Lowest first.
    pub merges: Vec<Merge>,
}

/// Two nodes made one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Merge {
    /// The nodes.
    pub nodes: [usize; 2],
    /// The distance between them.
    pub height: f64,
    /// The shapes in both.
    pub size: usize,
}

impl Distances {
    /// Joins the two nearest clusters until one is left. An infinite distance counts as twice the greatest other, and
    /// at least 1.
    pub fn cluster(mut self, linkage: Linkage) -> Dendrogram {
        let method = match linkage {
            Linkage::Average => kodama::Method::Average,
            Linkage::Complete => kodama::Method::Complete,
            Linkage::Single => kodama::Method::Single,
            Linkage::Ward => kodama::Method::Ward,
        };
        let far = (2.0 * self.greatest()).max(1.0);
        for distance in &mut self.condensed {
            *distance = distance.min(far);
        }
        let tree = kodama::linkage(&mut self.condensed, self.ids.len(), method);
        let merge = |step: &kodama::Step<f64>| Merge {
            nodes: [step.cluster1, step.cluster2],
            height: step.dissimilarity,
            size: step.size,
        };
        Dendrogram { ids: self.ids, merges: tree.steps().iter().map(merge).collect() }
    }
}

impl Dendrogram {
    /// The merge that made a node, unless it is a leaf.
    pub fn merge(&self, node: usize) -> Option<&Merge> {
        self.merges.get(node.checked_sub(self.ids.len())?)
    }

    /// The number of clusters, from 2 to 30, that leaves the widest gap between two merges.
    pub fn suggested_clusters(&self) -> usize {
        // With `count` clusters, the last `count - 1` merges are undone.
        let gap = |count: usize| {
            let first_undone = self.merges.len() + 1 - count;
            self.merges[first_undone].height - self.merges[first_undone - 1].height
        };
        // Of equal gaps this takes the last, which from the back is that with the fewest clusters.
        let counts = (2..=MOST_SUGGESTED.min(self.merges.len())).rev();
        counts.max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(1)
    }

    /// Each shape's cluster when there are `count`. They are numbered from 1, in the order of their first shapes.
    pub fn clusters(&self, count: usize) -> Vec<usize> {
        let leaves = self.ids.len();
        let nodes = leaves + leaves.saturating_sub(count.max(1));
        let mut roots: Vec<usize> = (0..nodes).collect();
        for (node, merge) in (leaves..nodes).zip(&self.merges).rev() {
            for child in merge.nodes {
                roots[child] = roots[node];
            }
        }
        let mut numbers = HashMap::new();
        let number = |&root: &usize| {
            let next = numbers.len() + 1;
            *numbers.entry(root).or_insert(next)
        };
        roots[..leaves].iter().map(number).collect()
    }

    /// The node above all others, unless there are no shapes.
    pub fn root(&self) -> Option<usize> {
        (self.ids.len() + self.merges.len()).checked_sub(1)
    }

    /// The tree in Newick's format. The path between two shapes is as long as their merge is high. Ids are
    /// quoted, with their control characters spelled out.
    pub fn newick(&self) -> String {
        enum Step {
            Node { node: usize, parent_height: Option<f64> },
            Text(String),
        }
        // A tree of single linkage can be as deep as it has leaves, so this does not recurse.
        let mut steps = Vec::from_iter(self.root().map(|node| Step::Node { node, parent_height: None }));
        let mut newick = String::new();
        while let Some(step) = steps.pop() {
            match step {
                Step::Text(text) => newick += &text,
                Step::Node { node, parent_height } => {
                    let height = self.merge(node).map_or(0.0, |merge| merge.height);
                    let branch =
                        parent_height.map(|above| format!(":{}", (above - height) / 2.0)).unwrap_or_default();
                    if let Some(&Merge { nodes: [left, right], .. }) = self.merge(node) {
                        newick.push('(');
                        steps.push(Step::Text(format!("){branch}")));
                        steps.push(Step::Node { node: right, parent_height: Some(height) });
                        steps.push(Step::Text(",".to_owned()));
                        steps.push(Step::Node { node: left, parent_height: Some(height) });
                    } else {
                        let name = terminal_text(&self.ids[node]).replace('\'', "''");
                        newick += &format!("'{name}'{branch}");
                    }
                }
            }
        }
        newick + ";\n"
    }
}
