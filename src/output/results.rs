//! Writes the results of analyses: a matrix as CSV or `.npy`, and a tree as Newick.

use std::io::{self, Write};
use std::path::Path;

use npyz::WriterBuilder;

use super::Destination;
use crate::analysis::{Dendrogram, Distances};
use crate::error::At;
use crate::text::spreadsheet_text;
use crate::{Error, Result};

/// A file for a matrix of distances. Its name is checked before the long work of filling it.
#[derive(Clone, Copy, Debug)]
pub struct MatrixFile<'a> {
    path: &'a Path,
    is_csv: bool,
}

impl<'a> MatrixFile<'a> {
    /// The name must end in `.csv`, for a table with ids along both sides, or in `.npy`.
    pub fn new(path: &'a Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some(ending @ ("csv" | "npy")) => Ok(Self { path, is_csv: ending == "csv" }),
            _ => Err(Error::Usage(format!("{}: the name must end in .csv or .npy", path.display()))),
        }
    }

    /// Writes it whole or not at all.
    pub fn write(self, distances: &Distances) -> Result<()> {
        Destination::new(self.path)?.write(|out| {
            if self.is_csv { write_csv(distances, out) } else { write_npy(distances, out) }.at(self.path)
        })
    }
}

fn row(distances: &Distances, a: usize) -> impl Iterator<Item = f64> {
    (0..distances.ids.len()).map(move |b| distances.get(a, b))
}

fn write_csv(distances: &Distances, out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let ids: Vec<_> = distances.ids.iter().map(|id| spreadsheet_text(id)).collect();
    table.serialize(("id", &ids))?;
    ids.iter()
        .enumerate()
        .try_for_each(|(a, id)| table.serialize((id, row(distances, a).collect::<Vec<_>>())))?;
    table.flush()
}

fn write_npy(distances: &Distances, out: &mut dyn Write) -> io::Result<()> {
    let count = distances.ids.len();
    let mut array =
        npyz::WriteOptions::<f64>::new().default_dtype().shape(&[count as u64; 2]).writer(out).begin_nd()?;
    (0..count).try_for_each(|a| array.extend(row(distances, a)))?;
    array.finish()
}

/// Writes a tree in Newick's format, whole or not at all.
pub fn export_tree(tree: &Dendrogram, path: impl AsRef<Path>) -> Result<()> {
    Destination::for_tree(path)?.write_text(&tree.newick())
}
