//! Reads files and folders in order: small files in parallel, large ones as a stream.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::files::{self, Format, InputFile};
use super::join::Join;
use super::sink::Sink;
use super::{Summary, npy, raster, series_table};
use crate::{Error, Result, Shape};

/// Files up to this size are read whole, many at a time.
const SMALL: u64 = 1 << 20;

/// Files and folders to read shapes from.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs {
    paths: Vec<PathBuf>,
    id_prefix: String,
    metadata: Option<PathBuf>,
}

impl Inputs {
    /// Folders are read recursively, in sorted order.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), ..Self::default() }
    }

    /// Puts this before every id, and before the source's name, so that two files of one name stay apart.
    pub fn id_prefix(self, prefix: impl Into<String>) -> Self {
        Self { id_prefix: prefix.into(), ..self }
    }

    /// Joins a table of more fields, by id or by file name.
    pub fn metadata(self, table: impl Into<PathBuf>) -> Self {
        Self { metadata: Some(table.into()), ..self }
    }

    /// Hands every shape to `take`, in order and in batches. It is an error if there is none.
    pub fn read(&self, mut take: impl FnMut(Vec<Shape>) -> Result<()>) -> Result<Summary> {
        let mut summary = Summary::default();
        let files = files::list(&self.paths, &mut summary)?;
        let mut join = self.metadata.as_deref().map(Join::load).transpose()?;
        let mut hand_on = |mut shapes: Vec<Shape>| {
            for shape in &mut shapes {
                if !self.id_prefix.is_empty() {
                    shape.id.insert_str(0, &self.id_prefix);
                    shape.source =
                        shape.source.take().map(|source| format!("{}{source}", self.id_prefix).into());
                }
                join.iter_mut().try_for_each(|join| join.apply(shape, &self.id_prefix))?;
            }
            take(shapes)
        };

        let is_small = |file: &InputFile| file.bytes <= SMALL || file.format == Format::Image;
        for files in files
            .chunk_by(|a, b| is_small(a) && is_small(b))
            .flat_map(|run| run.chunks(32 * rayon::current_num_threads()))
        {
            if let [only] = files {
                summary.merge(read_file(only, &mut hand_on)?);
                continue;
            }
            let mut batch = Vec::new();
            for read in files.par_iter().with_max_len(1).map(read_whole).collect::<Vec<_>>() {
                let (shapes, account) = read?;
                batch.extend(shapes);
                summary.merge(account);
            }
            hand_on(batch)?;
        }
        summary.unmatched = join.map(Join::unmatched).unwrap_or_default();
        if summary.shapes == 0 {
            let places: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
            let reasons =
                summary.passed_over.iter().map(|(why, passed)| format!("; {}: {why}", passed.names[0]));
            return Err(Error::input(
                places.join(", "),
                format!("no shape was found{}", reasons.collect::<String>()),
            ));
        }
        Ok(summary)
    }
}

fn read_whole(file: &InputFile) -> Result<(Vec<Shape>, Summary)> {
    let mut shapes = Vec::new();
    let summary = read_file(file, &mut |batch| {
        shapes.extend(batch);
        Ok(())
    })?;
    Ok((shapes, summary))
}

fn read_file(file: &InputFile, hand_on: &mut dyn FnMut(Vec<Shape>) -> Result<()>) -> Result<Summary> {
    let mut sink = Sink::new(file, hand_on);
    match file.format {
        Format::Image => raster::read(&mut sink),
        Format::Npy => npy::read(&mut sink),
        Format::SeriesTable => series_table::read(&mut sink),
    }?;
    sink.finish()
}
