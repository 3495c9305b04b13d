//! A dendrogram, lying on its side, with a shape at each leaf.

use std::collections::HashMap;

use super::card::Card;
use super::drawing::Drawable;
use super::page::{Branch, Page, Tip, Tree};
use crate::analysis::Dendrogram;
use crate::text::{counted, short};
use crate::{Metadata, Result, Snapshot};

/// The most tips that are drawn. Below that height, a branch is drawn as its first shape.
const MOST_TIPS: usize = 400;

/// The colours that clusters take by turns, from 1. Colour 0 is for what lies above the clusters.
const COLOURS: usize = 8;

/// The drawing's width, the part of it that the branches take, and the height of a tip's row.
const WIDTH: f64 = 1000.0;
const BRANCH_WIDTH: f64 = 990.0;
const ROW_HEIGHT: f64 = 10.0;

/// Where a node is drawn.
#[derive(Clone, Copy)]
struct Joint {
    x: f64,
    y: f64,
    colour: usize,
}

impl Page {
    /// The tree, coloured by its `count` clusters.
    pub fn clusters(snapshot: &Snapshot, dendrogram: &Dendrogram, count: usize) -> Result<Self> {
        let shapes = dendrogram.ids.len();
        let nodes = shapes + dendrogram.merges.len();
        let clusters = dendrogram.clusters(count);
        let top = dendrogram.merges.last().map_or(0.0, |root| root.height);
        // Later merges are higher, so the nodes from here on are the top of the tree.
        let lowest_drawn = nodes.saturating_sub(MOST_TIPS - 1).max(shapes);

        let mut tree = Tree { branches: Vec::new(), tips: Vec::new(), top: short(top) };
        let mut joints = HashMap::new();
        let mut colours = HashMap::new();
        for node in tips(dendrogram, lowest_drawn) {
            let first = first_shape(dendrogram, node);
            let next_colour = 1 + colours.len() % COLOURS;
            let colour = *colours.entry(clusters[first]).or_insert(next_colour);
            let shape = snapshot.require(&dendrogram.ids[first])?;
            let figure = Drawable::of_stored(snapshot, &shape).alone();
            let mut card = Card::new(figure, &shape.id, shape.label.as_deref(), &Metadata::new());
            card.headline = clusters[first].to_string();
            if let Some(merge) = dendrogram.merge(node) {
                card.aside = format!("and {} more", merge.size - 1);
            }
            joints.insert(node, Joint { x: WIDTH, y: ROW_HEIGHT * (tree.tips.len() as f64 + 0.5), colour });
            tree.tips.push(Tip { card, colour });
        }
        for (node, merge) in (lowest_drawn..).zip(&dendrogram.merges[lowest_drawn - shapes..]) {
            let [left, right] = merge.nodes.map(|child| joints[&child]);
            let x = WIDTH - BRANCH_WIDTH * merge.height / top.max(f64::MIN_POSITIVE);
            let is_above_clusters = node + count > nodes;
            let colour = if is_above_clusters { 0 } else { left.colour };
            let path = format!("M{:.1} {:.1}H{x:.1}V{:.1}H{:.1}", left.x, left.y, right.y, right.x);
            tree.branches.push(Branch { path, colour });
            joints.insert(node, Joint { x, y: left.y.midpoint(right.y), colour });
        }

        let summary = format!("{} in {}.", counted(shapes, "shape"), counted(count.min(shapes), "cluster"));
        let mut page = Self::new("Families", summary);
        page.note_omitted(tree.tips.len(), shapes, "shapes");
        page.tree = Some(tree);
        Ok(page)
    }
}

/// The nodes just below those that are drawn as branches, from the top of the page down.
fn tips(dendrogram: &Dendrogram, lowest_drawn: usize) -> Vec<usize> {
    let mut tips = Vec::new();
    let mut unvisited = Vec::from_iter(dendrogram.root());
    while let Some(node) = unvisited.pop() {
        match dendrogram.merge(node) {
            Some(merge) if node >= lowest_drawn => unvisited.extend(merge.nodes.iter().rev()),
            _ => tips.push(node),
        }
    }
    tips
}

fn first_shape(dendrogram: &Dendrogram, mut node: usize) -> usize {
    while let Some(merge) = dendrogram.merge(node) {
        node = merge.nodes[0];
    }
    node
}
