//! The account of a run.

use std::collections::BTreeMap;
use std::fmt::Display;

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
    /// The objects that were left out for being smaller than another in their image.
    pub objects: usize,
    /// The parts that were left out for being smaller than another of their feature.
    pub parts: usize,
    /// The holes in the shapes that were handed on. Only outer edges are compared.
    pub holes: usize,
    /// The files that were understood and hold no shape, as their shapes would have named their source.
    pub empty: Vec<String>,
    /// The error of each damaged file that was skipped.
    pub unreadable: Vec<String>,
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
        self.objects += other.objects;
        self.parts += other.parts;
        self.holes += other.holes;
        self.empty.extend(other.empty);
        other.files.into_iter().for_each(|(format, count)| *self.files.entry(format).or_default() += count);
        other
            .passed_over
            .into_iter()
            .for_each(|(why, more)| self.passed_over.entry(why).or_default().merge(more));
    }
}
