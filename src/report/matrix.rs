//! Square tables of shaded tiles: confusion, and distances.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::page::{Matrix, MatrixRow, Page, Tile};
use crate::analysis::{Confusion, Distances};
use crate::text::{counted, short, terminal_text};

/// The most rows that are drawn.
const MOST_ROWS: usize = 100;

/// In a confusion matrix, the shade of the rarest outcome, and what is added to it for all of a label's shapes.
const LEAST_SHADE: usize = 25;
const SHADE_RANGE: usize = 35;

impl From<&Confusion> for Matrix {
    fn from(Confusion { counts, .. }: &Confusion) -> Self {
        let count = |own: &String, given: &String| {
            counts.get(own).and_then(|row| row.get(given)).copied().unwrap_or(0)
        };
        let total = |own: &String| counts.get(own).map_or(0, |row| row.values().sum::<usize>());
        let all: BTreeSet<&String> = counts.iter().flat_map(|(own, row)| row.keys().chain([own])).collect();
        let mut labels: Vec<&String> = all.iter().copied().collect();
        labels.sort_by_key(|&own| Reverse(total(own) - count(own, own)));
        labels.truncate(MOST_ROWS);
        labels.sort();

        let tile = |own: &String, given: &String| match count(own, given) {
            0 => Tile::default(),
            count => Tile {
                text: count.to_string(),
                hint: terminal_text(&format!("{own} → {given}")).into(),
                shade: (LEAST_SHADE + SHADE_RANGE * count / total(own)) as u8,
                is_wrong: own != given,
            },
        };
        let row = |own: &String| MatrixRow {
            name: terminal_text(own).into(),
            tiles: labels.iter().map(|given| tile(own, given)).collect(),
        };
        let mut caption = "A row for each true label, and a column for each label given.".to_owned();
        if all.len() > MOST_ROWS {
            caption += &format!(" These are the {MOST_ROWS} of {} labels with the most mistakes.", all.len());
        }
        Self { caption, rows: labels.iter().map(|own| row(own)).collect() }
    }
}

impl Page {
    /// The matrix as shades, or an even sample of its rows and columns.
    pub fn distances(distances: &Distances) -> Self {
        let total = distances.ids.len();
        let count = total.min(MOST_ROWS);
        let sample: Vec<usize> = (0..count).map(|index| index * total / count).collect();
        let largest = distances.greatest().max(f64::MIN_POSITIVE);
        let tile = |distance: f64| Tile {
            hint: short(distance),
            shade: (100.0 * (1.0 - distance / largest).max(0.0).powi(2)) as u8,
            ..Tile::default()
        };
        let row = |&a: &usize| MatrixRow {
            name: terminal_text(&distances.ids[a]).into(),
            tiles: sample.iter().map(|&b| tile(distances.get(a, b))).collect(),
        };
        let mut page = Self::new("Distances", format!("Between every two of {}.", counted(total, "shape")));
        page.matrix = Some(Matrix {
            caption: "The stronger the colour, the more alike. Point at a cell for its distance.".to_owned(),
            rows: sample.iter().map(row).collect(),
        });
        page.note_omitted(count, total, "shapes");
        page
    }
}
