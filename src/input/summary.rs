//! The account of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::settings::Settings;
use super::{Inspected, Preview};
use crate::text::counted;

/// The most descriptions of tables that are spelled out.
const MOST_DESCRIPTIONS: usize = 8;

/// What a run read, and what it did not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The shapes that were handed on.
    pub shapes: usize,
    /// How many files were read as each format.
    pub files: BTreeMap<&'static str, usize>,
    /// The tables, by the description of how each was read.
    pub descriptions: BTreeMap<String, PassedOver>,
    /// How many files had each kind of coordinates.
    pub coordinates: BTreeMap<String, usize>,
    /// What was passed over, by the reason.
    pub passed_over: BTreeMap<String, PassedOver>,
    /// The records that are not stored just as they were written, by what was done to them.
    pub mended: BTreeMap<String, PassedOver>,
    /// The pictures in which a shape has the field `doubt`, by its text.
    pub doubtful: BTreeMap<String, PassedOver>,
    /// The things in photographs that were left out as rulers, cards or labels, or for lying beside the tray.
    pub furniture: usize,
    /// The objects that were left out for another in their picture.
    pub objects: usize,
    /// The parts that were left out for being smaller than another of their feature.
    pub parts: usize,
    /// The holes in the shapes that were handed on.
    pub holes: usize,
    /// The files that were understood and hold no shape, as their shapes would have named their source.
    pub empty: Vec<String>,
    /// The error of each damaged file that was skipped.
    pub unreadable: Vec<String>,
    /// The rows of the metadata table that matched no shape.
    pub unmatched: PassedOver,
    /// The files that are named with more of their folders, since the index has another file of their name.
    pub renamed: PassedOver,
    /// The files that replace themselves, as the index had them before they moved.
    pub moved: PassedOver,
    /// Each set of options that the index remembered, and that was used.
    pub(super) recalled: BTreeSet<Settings>,
    /// The files that were labelled by their folders because others in the index were.
    pub(super) labelled_as_before: usize,
    /// The names of the fields that the user had for the shapes.
    pub(super) joined: BTreeSet<String>,
    /// The inputs that were given by themselves, and gave no shape.
    pub(super) listed_without_shape: Vec<String>,
    /// An option, and a value, with which something that was passed over might be read.
    pub(super) remedy: Option<[&'static str; 2]>,
    /// Kept only for an inspection.
    pub(super) details: Option<Details>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Details {
    pub passed_over: Vec<Inspected>,
    pub previews: Vec<Preview>,
}

/// No point of a preview is NaN.
impl Eq for Details {}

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
        self.count += 1;
        if self.names.len() < Self::NAMES {
            self.names.push(name.to_string());
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.names.extend(other.names.into_iter().take(Self::NAMES - self.names.len()));
    }

    /// As in `a, b and 3 more`.
    fn listed(&self, most: usize) -> String {
        let names = &self.names[..most.min(self.names.len())];
        match self.count - names.len() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}

impl Summary {
    /// Sentences on how the inputs were read: their formats, each table's description, and the coordinates.
    pub fn reading(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.files.is_empty() {
            let as_format =
                |(format, &count): (&&str, &usize)| format!("{} as {format}", counted(count, "file"));
            lines.push(format!("Read {}.", self.files.iter().map(as_format).collect::<Vec<_>>().join(", ")));
        }
        for (description, tables) in self.descriptions.iter().take(MOST_DESCRIPTIONS) {
            lines.push(format!("{}: {description}.", tables.listed(1)));
        }
        if self.descriptions.len() > MOST_DESCRIPTIONS {
            let rest = self.descriptions.values().skip(MOST_DESCRIPTIONS).map(|tables| tables.count).sum();
            lines.push(format!("{} had other forms.", counted(rest, "more table")));
        }
        for (coordinates, &count) in &self.coordinates {
            let share = if self.coordinates.len() > 1 {
                format!(" of {}", counted(count, "file"))
            } else {
                String::new()
            };
            lines.push(format!("Coordinates{share}: {coordinates}."));
        }
        lines
    }

    /// Sentences on what was done because the index remembered it. `spell` is as for [`notes`](Self::notes).
    pub fn remembered(&self, spell: impl Fn(&str, &str) -> String) -> Vec<String> {
        let sentence = |settings: &Settings| {
            let options: Vec<String> = settings.iter().map(|(option, value)| spell(option, value)).collect();
            format!("Read as before, with {}.", options.join(" "))
        };
        let labelled = (self.labelled_as_before > 0)
            .then(|| format!("Labelled {} by folder, as before.", counted(self.labelled_as_before, "file")));
        let moved = (self.moved.count > 0).then(|| {
            format!("Knew {} again after a move: {}", counted(self.moved.count, "file"), self.moved.listed(3))
        });
        self.recalled.iter().take(MOST_DESCRIPTIONS).map(sentence).chain(labelled).chain(moved).collect()
    }

    /// Sentences on what was not stored as it was written, but for holes. `spell` writes an option with its value,
    /// as the caller's users would give it.
    pub fn notes(&self, spell: impl Fn(&str, &str) -> String) -> Vec<String> {
        let mut lines = Vec::new();
        for (why, passed) in &self.passed_over {
            lines.push(format!("Passed over {} ({why}): {}", passed.count, passed.listed(PassedOver::NAMES)));
        }
        for (how, mended) in &self.mended {
            lines.push(format!(
                "{how} in {}: {}",
                counted(mended.count, "record"),
                mended.listed(PassedOver::NAMES)
            ));
        }
        if self.renamed.count > 0 {
            let files = counted(self.renamed.count, "file");
            lines.push(format!(
                "Named {files} apart from others in the index: {}",
                self.renamed.listed(PassedOver::NAMES)
            ));
        }
        for (why, doubted) in &self.doubtful {
            let pictures = counted(doubted.count, "picture");
            lines.push(format!("Doubt in {pictures} ({why}): {}", doubted.listed(PassedOver::NAMES)));
        }
        if self.furniture > 0 {
            let things = counted(self.furniture, "thing");
            lines.push(format!(
                "Left out {things} for being square, as rulers and cards are, thin, as writing is, or off the sheet."
            ));
        }
        lines.extend(self.unreadable.iter().map(|error| format!("Skipped {error}")));
        let smaller = [(self.objects, "further object"), (self.parts, "further part")];
        let smaller: Vec<_> = smaller
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|&(count, noun)| counted(count, noun))
            .collect();
        if !smaller.is_empty() {
            let option = spell("objects", "all");
            lines.push(format!("Left out {}. {option} takes every object and part.", smaller.join(", ")));
        }
        if self.unmatched.count > 0 {
            let rows = counted(self.unmatched.count, "row");
            lines.push(format!(
                "{rows} of the metadata matched no shape: {}",
                self.unmatched.listed(PassedOver::NAMES)
            ));
        }
        lines
    }

    /// One that keeps its details.
    pub(super) fn detailed() -> Self {
        Self { details: Some(Details::default()), ..Self::default() }
    }

    pub(super) fn pass_over(&mut self, name: impl Display, why: &str) {
        if let Some(details) = &mut self.details {
            details.passed_over.push(Inspected::no_shape(&name, Inspected::PASSED_OVER, why));
        }
        self.passed_over.entry(why.to_owned()).or_default().add(name);
    }

    pub(super) fn doubt(&mut self, name: impl Display, why: &str) {
        self.doubtful.entry(why.to_owned()).or_default().add(name);
    }

    pub(super) fn mend(&mut self, name: impl Display, how: &str) {
        self.mended.entry(how.to_owned()).or_default().add(name);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.shapes += other.shapes;
        self.objects += other.objects;
        self.furniture += other.furniture;
        self.parts += other.parts;
        self.holes += other.holes;
        self.empty.extend(other.empty);
        self.remedy = self.remedy.or(other.remedy);
        self.listed_without_shape.extend(other.listed_without_shape);
        for (format, count) in other.files {
            *self.files.entry(format).or_default() += count;
        }
        for (coordinates, count) in other.coordinates {
            *self.coordinates.entry(coordinates).or_default() += count;
        }
        for (lists, more) in [
            (&mut self.descriptions, other.descriptions),
            (&mut self.passed_over, other.passed_over),
            (&mut self.mended, other.mended),
            (&mut self.doubtful, other.doubtful),
        ] {
            for (heading, names) in more {
                lists.entry(heading).or_default().merge(names);
            }
        }
    }
}
