//! Results as pages that draw the shapes. A page is one file, with no script, that asks for nothing else.
//!
//! ```no_run
//! use ridx::{Index, report::Page};
//!
//! let snapshot = Index::open("leaves.ridx")?.snapshot()?;
//! Page::outliers(&snapshot, &snapshot.query().outliers(12)?)?.save("outliers.html")?;
//! # Ok::<(), ridx::Error>(())
//! ```

mod drawing;
mod galleries;
mod matrix;
mod tree;

use std::path::Path;

use askama::Template;

use crate::Result;
use crate::formats::Destination;
use drawing::Card;
pub use galleries::Asked;
use matrix::Matrix;
use tree::Tree;

/// The most shapes that a page draws, so that it stays quick to open. It says so if there are more.
pub const MOST_DRAWINGS: usize = 1500;

/// A report.
#[derive(Default)]
pub struct Page {
    title: &'static str,
    summary: String,
    /// What grey and colour stand for, where one shape is drawn over another.
    legend: Option<[&'static str; 2]>,
    matrix: Option<Matrix>,
    tree: Option<Tree>,
    sections: Vec<Section>,
    /// Says what there was no room for.
    omitted: Option<String>,
}

#[derive(Default)]
struct Section {
    heading: String,
    note: String,
    cards: Vec<Card>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Rendering<'a> {
    page: &'a Page,
    is_whole: bool,
}

impl Page {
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

    /// Notes that only the first `shown` of `total` things are drawn.
    fn omit(&mut self, shown: usize, total: usize, things: &str) {
        self.omitted = (shown < total).then(|| format!("Only {shown} of the {total} {things} are drawn."));
    }
}

impl std::fmt::Debug for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Page").field(&self.title).finish()
    }
}
