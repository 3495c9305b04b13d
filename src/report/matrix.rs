//! Square tables of shaded cells: confusion, and distances.

use std::collections::BTreeSet;

use super::Page;
use crate::analysis::{Confusion, Distances};
use crate::text::{counted, short, terminal_text};

/// The most rows that are drawn.
const MOST_ROWS: usize = 100;

pub(super) struct Matrix {
    pub caption: String,
    pub rows: Vec<(String, Vec<Cell>)>,
}

pub(super) struct Cell {
    pub text: String,
    /// Shown under the pointer.
    pub hint: String,
    /// As a percentage.
    pub shade: u8,
    pub is_wrong: bool,
}

impl From<&Confusion> for Matrix {
    fn from(Confusion { counts, .. }: &Confusion) -> Self {
        let all: BTreeSet<&String> =
            counts.iter().flat_map(|(label, given)| given.keys().chain([label])).collect();
        let count = |own: &String, given: &String| {
            counts.get(own).and_then(|row| row.get(given)).copied().unwrap_or(0)
        };
        let total = |own: &String| counts.get(own).map_or(0, |row| row.values().sum::<usize>());
        let mut labels = Vec::from_iter(all.iter().copied());
        labels.sort_by_key(|&own| std::cmp::Reverse(total(own) - count(own, own)));
        labels.truncate(MOST_ROWS);
        labels.sort();
        let row = |&own: &&String| {
            let cell = |&given: &&String| match count(own, given) {
                0 => Cell { text: String::new(), hint: String::new(), shade: 0, is_wrong: false },
                count => Cell {
                    text: count.to_string(),
                    hint: terminal_text(&format!("{own} → {given}")).into(),
                    shade: (25 + 35 * count / total(own)) as u8,
                    is_wrong: own != given,
                },
            };
            (terminal_text(own).into(), labels.iter().map(cell).collect())
        };
        let cut = if all.len() > MOST_ROWS {
            format!(" These are the {MOST_ROWS} of {} labels with the most mistakes.", all.len())
        } else {
            String::new()
        };
        Self {
            caption: format!("A row for each true label, and a column for each label given.{cut}"),
            rows: labels.iter().map(row).collect(),
        }
    }
}

impl Page {
    /// The matrix as shades, or an even sample of its rows and columns.
    pub fn distances(distances: &Distances) -> Self {
        let (total, count) = (distances.ids.len(), distances.ids.len().min(MOST_ROWS));
        let sample = || (0..count).map(move |index| index * total / count);
        let largest = distances.condensed.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let cell = |distance: f64| Cell {
            text: String::new(),
            hint: short(distance),
            shade: (100.0 * (1.0 - distance / largest).powi(2)) as u8,
            is_wrong: false,
        };
        let row = |a: usize| {
            (terminal_text(&distances.ids[a]).into(), sample().map(|b| cell(distances.get(a, b))).collect())
        };
        let matrix = Matrix {
            caption: "The stronger the colour, the more alike. Point at a cell for its distance.".to_owned(),
            rows: sample().map(row).collect(),
        };
        let mut page = Self {
            title: "Distances",
            summary: format!("Between every two of {}.", counted(total, "shape")),
            matrix: Some(matrix),
            ..Self::default()
        };
        page.omit(count, total, "shapes");
        page
    }
}
