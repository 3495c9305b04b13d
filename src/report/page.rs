//! What a page is made of, and its rendering from templates/page.html.

use std::path::Path;

use askama::Template;

use super::card::{Card, CardField};
use super::inspection::Plate;
use crate::Result;
use crate::formats::Destination;

/// The most shapes that a page draws, so that it stays quick to open. It says so if there are more.
pub const MOST_DRAWINGS: usize = 1500;

/// A report.
#[derive(Default)]
pub struct Page {
    title: &'static str,
    summary: String,
    pub(super) legend: Option<Legend>,
    pub(super) matrix: Option<Matrix>,
    pub(super) tree: Option<Tree>,
    pub(super) plates: Vec<Plate>,
    pub(super) sections: Vec<Section>,
    /// Says what there was no room for.
    omitted: Option<String>,
}

/// What grey and colour stand for, where one shape is drawn over another.
pub(super) struct Legend {
    pub under: &'static str,
    pub over: &'static str,
}

#[derive(Default)]
pub(super) struct Section {
    pub heading: String,
    pub note: String,
    pub cards: Vec<Card>,
}

pub(super) struct Matrix {
    pub caption: String,
    /// The columns have the same names.
    pub rows: Vec<MatrixRow>,
}

pub(super) struct MatrixRow {
    pub name: String,
    pub tiles: Vec<Tile>,
}

#[derive(Default)]
pub(super) struct Tile {
    pub text: String,
    /// Shown under the pointer.
    pub hint: String,
    /// As a percentage.
    pub shade: u8,
    pub is_wrong: bool,
}

pub(super) struct Tree {
    pub branches: Vec<Branch>,
    pub tips: Vec<Tip>,
    /// The height of the root.
    pub top: String,
}

pub(super) struct Branch {
    /// In a box 1,000 wide, and 10 high for each tip.
    pub path: String,
    pub colour: usize,
}

pub(super) struct Tip {
    pub card: Card,
    pub colour: usize,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Rendering<'a> {
    page: &'a Page,
    is_whole: bool,
}

impl Page {
    pub(super) fn new(title: &'static str, summary: String) -> Self {
        Self { title, summary, ..Self::default() }
    }

    /// A whole document.
    pub fn html(&self) -> String {
        Rendering { page: self, is_whole: true }.to_string()
    }

    /// The same as one element, to embed in another page. Its style touches nothing outside it.
    pub fn fragment(&self) -> String {
        Rendering { page: self, is_whole: false }.to_string()
    }

    /// Writes the document, whole or not at all. It replaces only another page.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Destination::for_page(path)?.write_text(&self.html())
    }

    /// The cards in all its sections.
    pub(super) fn cards(&self) -> usize {
        self.sections.iter().map(|section| section.cards.len()).sum()
    }

    /// Notes that only the first `shown` of `total` things are drawn.
    pub(super) fn note_omitted(&mut self, shown: usize, total: usize, things: &str) {
        self.omitted = (shown < total).then(|| format!("Only {shown} of the {total} {things} are drawn."));
    }
}

impl std::fmt::Debug for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Page").field(&self.title).finish()
    }
}
