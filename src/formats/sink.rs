//! Where a reader puts what it finds, and the account of a whole run.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::files::InputFile;
use crate::{Geometry, Result, Shape};

/// What a run read, and what it did not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The shapes that were handed on.
    pub shapes: usize,
    /// How many files were read as each format.
    pub files: BTreeMap<&'static str, usize>,
    /// What was passed over, by the reason.
    pub passed_over: BTreeMap<String, PassedOver>,
    /// The rows of the metadata table that matched no shape.
    pub unmatched: PassedOver,
}

/// A count, with the first few names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// How many in all.
    pub count: usize,
    /// Up to ten of them.
    pub names: Vec<String>,
}

impl PassedOver {
    const NAMES: usize = 10;

    pub(super) fn add(&mut self, name: impl Display) {
        self.merge(Self { count: 1, names: vec![name.to_string()] });
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.names.extend(other.names.into_iter().take(Self::NAMES - self.names.len()));
    }
}

impl Summary {
    pub(super) fn pass_over(&mut self, name: impl Display, why: &str) {
        self.passed_over.entry(why.to_owned()).or_default().add(name);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.shapes += other.shapes;
        other.files.into_iter().for_each(|(format, count)| *self.files.entry(format).or_default() += count);
        other
            .passed_over
            .into_iter()
            .for_each(|(why, more)| self.passed_over.entry(why).or_default().merge(more));
    }
}

/// Takes the shapes of one file, and hands them on in batches with the bytes of the file that are read.
pub(super) struct Sink<'a> {
    pub file: &'a InputFile,
    pub summary: Summary,
    batch: Vec<Shape>,
    /// The numbers in the batch.
    size: usize,
    hand_on: &'a mut dyn FnMut(Vec<Shape>) -> Result<()>,
}

impl<'a> Sink<'a> {
    /// A batch is handed on once it has this many numbers, so that it stays in the processor's cache.
    const BATCH: usize = 1 << 18;

    pub fn new(file: &'a InputFile, hand_on: &'a mut dyn FnMut(Vec<Shape>) -> Result<()>) -> Self {
        Self { file, summary: Summary::default(), batch: Vec::new(), size: 0, hand_on }
    }

    /// Records what the file turned out to be.
    pub fn read_as(&mut self, format: &'static str) {
        self.summary.files.insert(format, 1);
    }

    /// A shape from this file. `key` names it in a format that holds many.
    pub fn shape(&self, key: Option<&dyn Display>, geometry: Geometry) -> Shape {
        let name = &self.file.name;
        let mut shape =
            Shape::new(key.map_or_else(|| name.to_string(), |key| format!("{name}#{key}")), geometry);
        (shape.source, shape.label) = (Some(name.clone()), self.file.label.clone());
        shape
    }

    pub fn push(&mut self, shape: Shape) -> Result<()> {
        self.size += match &shape.geometry {
            Geometry::Series { values, .. } => values.len(),
            Geometry::Outline(outline) => 2 * outline.points.len(),
        }
        .max(128);
        self.summary.shapes += 1;
        self.batch.push(shape);
        if self.size >= Self::BATCH { self.flush() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.flush()?;
        Ok(self.summary)
    }

    fn flush(&mut self) -> Result<()> {
        self.size = 0;
        if self.batch.is_empty() { Ok(()) } else { (self.hand_on)(std::mem::take(&mut self.batch)) }
    }
}
