//! A dendrogram, lying on its side, with a shape at each leaf.

use std::collections::HashMap;

use super::Page;
use super::drawing::{Card, Sketch};
use crate::analysis::Dendrogram;
use crate::text::{counted, short};
use crate::{Metadata, Result, Snapshot};

/// The most leaves that are drawn. Below that height, a branch is drawn as its first shape.
const MOST_LEAVES: usize = 400;

/// The colours that clusters take by turns.
const COLOURS: usize = 8;

pub(super) struct Tree {
    /// Each with its colour, in a box 1,000 wide and 10 high for each leaf. Colour 0 is above the clusters.
    pub branches: Vec<(String, usize)>,
    pub leaves: Vec<(Card, usize)>,
    /// The height of the root.
    pub top: String,
}

impl Page {
    /// The tree, coloured by its `count` clusters.
    pub fn clusters(snapshot: &Snapshot, dendrogram: &Dendrogram, count: usize) -> Result<Self> {
        let (shapes, clusters) = (dendrogram.ids.len(), dendrogram.clusters(count));
        let nodes = shapes + dendrogram.merges.len();
        // Later merges are higher, so the nodes from here on are the top of the tree.
        let (lowest, top) = (
            nodes.saturating_sub(MOST_LEAVES - 1).max(shapes),
            dendrogram.merges.last().map_or(0.0, |root| root.height),
        );
        let (mut tree, mut placed) =
            (Tree { branches: Vec::new(), leaves: Vec::new(), top: short(top) }, HashMap::new());

        let (mut open, mut colours) = (Vec::from_iter(nodes.checked_sub(1)), HashMap::new());
        while let Some(node) = open.pop() {
            if node >= lowest {
                open.extend(dendrogram.merges[node - shapes].nodes.iter().rev());
                continue;
            }
            let first =
                std::iter::successors(Some(node), |&node| dendrogram.merge(node).map(|merge| merge.nodes[0]))
                    .last()
                    .unwrap_or(node);
            let (shape, next) = (snapshot.require(&dendrogram.ids[first])?, 1 + colours.len() % COLOURS);
            let colour = *colours.entry(clusters[first]).or_insert(next);
            let mut card = Card::new(
                Sketch::of(snapshot, &shape).alone(),
                &shape.id,
                shape.label.as_deref(),
                &Metadata::new(),
            );
            card.headline = clusters[first].to_string();
            card.aside =
                dendrogram.merge(node).map_or(String::new(), |merge| format!("and {} more", merge.size - 1));
            placed.insert(node, (1000.0, 10.0 * tree.leaves.len() as f64 + 5.0, colour));
            tree.leaves.push((card, colour));
        }
        for (node, merge) in (lowest..).zip(&dendrogram.merges[lowest - shapes..]) {
            let [(left_x, left_y, colour), (right_x, right_y, _)] = merge.nodes.map(|child| placed[&child]);
            let (x, colour) = (
                1000.0 - 990.0 * merge.height / top.max(f64::MIN_POSITIVE),
                if node + count > nodes { 0 } else { colour },
            );
            tree.branches
                .push((format!("M{left_x:.1} {left_y:.1}H{x:.1}V{right_y:.1}H{right_x:.1}"), colour));
            placed.insert(node, (x, left_y.midpoint(right_y), colour));
        }
        let summary = format!("{} in {}.", counted(shapes, "shape"), counted(count.min(shapes), "cluster"));
        let mut page = Self { title: "Families", summary, ..Self::default() };
        page.omit(tree.leaves.len(), shapes, "shapes");
        Ok(Self { tree: Some(tree), ..page })
    }
}
