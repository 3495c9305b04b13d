//! Hierarchical clustering.

use std::fmt::Write;
use std::str::FromStr;

use super::Distances;
use crate::error::choose;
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
        choose(
            "linkages",
            name,
            &[
                ("average", Self::Average),
                ("complete", Self::Complete),
                ("single", Self::Single),
                ("ward", Self::Ward),
            ],
        )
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
    /// Joins the two nearest clusters until one is left.
    pub fn cluster(mut self, linkage: Linkage) -> Dendrogram {
        let method = match linkage {
            Linkage::Average => kodama::Method::Average,
            Linkage::Complete => kodama::Method::Complete,
            Linkage::Single => kodama::Method::Single,
            Linkage::Ward => kodama::Method::Ward,
        };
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
        let gaps =
            self.merges.windows(2).rev().take(MOST_SUGGESTED - 1).map(|pair| pair[1].height - pair[0].height);
        gaps.zip(2..MOST_SUGGESTED + 1).rev().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, count)| count)
    }

    /// Each shape's cluster when there are `count`. They are numbered from 1, in the order of their first shapes.
    pub fn clusters(&self, count: usize) -> Vec<usize> {
        let (leaves, kept) = (self.ids.len(), self.ids.len().saturating_sub(count.max(1)));
        let mut roots: Vec<usize> = (0..leaves + kept).collect();
        for (node, merge) in (leaves..leaves + kept).zip(&self.merges).rev() {
            merge.nodes.iter().for_each(|&child| roots[child] = roots[node]);
        }
        let mut numbers = std::collections::HashMap::new();
        let number = |root: &usize| {
            let next = numbers.len() + 1;
            *numbers.entry(*root).or_insert(next)
        };
        roots[..leaves].iter().map(number).collect()
    }

    /// The tree in Newick's format. The path between two shapes is as long as their merge is high. Ids are
    /// quoted, with their control characters spelled out.
    pub fn newick(&self) -> String {
        enum Step {
            /// A node, and the height of the merge above it.
            Open(usize, Option<f64>),
            Text(String),
        }
        let root = (self.ids.len() + self.merges.len()).checked_sub(1);
        // A tree of single linkage can be as deep as it has leaves, so this does not recurse.
        let (mut out, mut steps) = (String::new(), Vec::from_iter(root.map(|root| Step::Open(root, None))));
        while let Some(step) = steps.pop() {
            let (node, above) = match step {
                Step::Open(node, above) => (node, above),
                Step::Text(text) => {
                    out += &text;
                    continue;
                }
            };
            let height = self.merge(node).map_or(0.0, |merge| merge.height);
            let branch = above.map_or(String::new(), |above| format!(":{}", (above - height) / 2.0));
            if let Some(&Merge { nodes: [left, right], .. }) = self.merge(node) {
                out.push('(');
                steps.extend([
                    Step::Text(format!("){branch}")),
                    Step::Open(right, Some(height)),
                    Step::Text(",".to_owned()),
                    Step::Open(left, Some(height)),
                ]);
            } else {
                let _ = write!(
                    out,
                    "'{}'{branch}",
                    crate::text::terminal_text(&self.ids[node]).replace('\'', "''")
                );
            }
        }
        out + ";\n"
    }
}
