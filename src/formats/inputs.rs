//! Reads files and folders in order: small files in parallel, large ones as a stream.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rayon::prelude::*;

use super::decode::Text;
use super::files::{self, Format, InputFile};
use super::join::Join;
use super::sink::{HandOn, Sink};
use super::{Summary, columns, json, npy, raster, shapefile, sktime, svg, tps};
use crate::error::choose;
use crate::{Error, Frame, Result, Shape, Value};

/// Files up to this size are read whole, many at a time.
const SMALL: u64 = 1 << 20;

/// Which of an image's objects, and of a feature's parts, become shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objects {
    /// The largest. An image that is plainly a label mask is read as labels.
    #[default]
    Largest,
    /// Each one.
    All,
    /// One for each value of a label mask.
    Labels,
    /// The largest, even of an image that looks like a label mask.
    Silhouette,
}

impl FromStr for Objects {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [
            ("largest", Self::Largest),
            ("all", Self::All),
            ("labels", Self::Labels),
            ("silhouette", Self::Silhouette),
        ];
        choose("choices of objects", name, &all)
    }
}

/// Files and folders to read shapes from.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs {
    paths: Vec<PathBuf>,
    pub(super) objects: Objects,
    pub(super) coordinates: Option<Frame>,
    pub(super) geometry: Option<String>,
    pub(super) label: Option<String>,
    pub(super) id_from: Option<String>,
    id_prefix: String,
    metadata: Option<PathBuf>,
    skip_unreadable: bool,
}

impl Inputs {
    /// Folders are read recursively, in sorted order.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), ..Self::default() }
    }

    /// Which objects and parts to take.
    pub fn objects(self, objects: Objects) -> Self {
        Self { objects, ..self }
    }

    /// What coordinates mean, in every format but images, SVG and COCO.
    pub fn coordinates(self, frame: Frame) -> Self {
        Self { coordinates: Some(frame), ..self }
    }

    /// The column of WKT, in a table that has several.
    pub fn geometry(self, column: impl Into<String>) -> Self {
        Self { geometry: Some(column.into()), ..self }
    }

    /// The field that is the label. For a table of series it may be a column's number, from 1, or `none`.
    pub fn label(self, field: impl Into<String>) -> Self {
        Self { label: Some(field.into()), ..self }
    }

    /// The field that follows the path and `#` in each id. `position` numbers the records instead.
    pub fn id_from(self, field: impl Into<String>) -> Self {
        Self { id_from: Some(field.into()), ..self }
    }

    /// Puts this before every id, and before the source's name, so that two files of one name stay apart.
    pub fn id_prefix(self, prefix: impl Into<String>) -> Self {
        Self { id_prefix: prefix.into(), ..self }
    }

    /// Joins a table of more fields, by id or by file name.
    pub fn metadata(self, table: impl Into<PathBuf>) -> Self {
        Self { metadata: Some(table.into()), ..self }
    }

    /// Whether a damaged file is left out, whole, or fails the run.
    pub fn skip_unreadable(self, skip_unreadable: bool) -> Self {
        Self { skip_unreadable, ..self }
    }

    pub(super) fn numbers_records(&self) -> bool {
        self.id_from.as_deref() == Some("position")
    }

    /// Hands every shape to `take`, in order and in batches. It is an error if there is none. After a damaged
    /// file the rest are only checked, so that the error lists them all.
    pub fn read(&self, take: impl FnMut(Vec<Shape>) -> Result<()> + Send) -> Result<Summary> {
        let mut summary = Summary::default();
        let mut files = files::list(&self.paths, &mut summary)?;
        let join = self.metadata.as_deref().map(Join::load).transpose()?;
        if let Some(table) = self.metadata.as_ref().and_then(|table| table.canonicalize().ok()) {
            files.retain(|file| {
                file.path.file_name() != table.file_name()
                    || file.path.canonicalize().is_ok_and(|path| path != table)
            });
        }
        let mut run =
            Run { inputs: self, take, join, summary, damaged: Vec::new(), unlabelled: Some(BTreeSet::new()) };
        let is_small = |file: &InputFile| file.bytes <= SMALL || file.format == Format::Image;
        for files in files.chunk_by(|a, b| is_small(a) && is_small(b)) {
            match files {
                [large] if !is_small(large) => run.stream(large)?,
                _ => {
                    files.chunks(64 * rayon::current_num_threads()).try_for_each(|files| run.gather(files))?
                }
            }
        }
        run.finish()
    }

    fn read_file(&self, file: &InputFile, hand_on: &mut HandOn) -> Result<Summary> {
        let (mut sink, text) = (Sink::new(file, self, hand_on), || Text::open(&file.path, &file.name));
        match file.format {
            Format::Image => raster::read(&mut sink),
            Format::Npy => npy::read(&mut sink),
            Format::Svg => svg::read(text()?, &mut sink),
            Format::Shapefile => shapefile::read(&mut sink),
            Format::Tps => tps::read(text()?, &mut sink),
            Format::Json => json::read(text()?, &mut sink),
            Format::Text => match text()? {
                text if text.sample.contains('\0') => sink.stray(files::UNKNOWN),
                text if json::recognises(&text.sample) => json::read(text, &mut sink),
                text if tps::recognises(&text.sample) => tps::read(text, &mut sink),
                text if sktime::recognises(&text.sample) => sktime::read(text, &mut sink),
                text => columns::read(text, &mut sink),
            },
        }?;
        sink.finish()
    }
}

struct Run<'a, Take> {
    inputs: &'a Inputs,
    take: Take,
    join: Option<Join>,
    summary: Summary,
    damaged: Vec<Error>,
    /// Until a shape has had the field that is to be the label: the fields that there were.
    unlabelled: Option<BTreeSet<String>>,
}

impl<Take: FnMut(Vec<Shape>) -> Result<()> + Send> Run<'_, Take> {
    fn gather(&mut self, files: &[InputFile]) -> Result<()> {
        let inputs = self.inputs;
        let read = |file| {
            let mut shapes = Vec::new();
            let summary = inputs.read_file(file, &mut |batch| {
                shapes.extend(batch);
                Ok(())
            })?;
            Ok((shapes, summary))
        };
        let mut batch = Vec::new();
        for read in files.par_iter().with_max_len(1).map(read).collect::<Vec<_>>() {
            match read {
                Ok((shapes, summary)) => {
                    batch.extend(shapes);
                    self.summary.merge(summary);
                }
                Err(error) => self.damaged.push(error),
            }
        }
        self.hand_on(batch)
    }

    fn stream(&mut self, file: &InputFile) -> Result<()> {
        let (inputs, mut refused) = (self.inputs, false);
        // What is handed on cannot be taken back, so a file that might be skipped is read through first.
        let checked =
            if inputs.skip_unreadable { inputs.read_file(file, &mut |_| Ok(())).map(drop) } else { Ok(()) };
        let mut hand_on = |shapes| self.hand_on(shapes).inspect_err(|_| refused = true);
        match checked.and_then(|()| inputs.read_file(file, &mut hand_on)) {
            Ok(summary) => self.summary.merge(summary),
            Err(error) if refused => return Err(error),
            Err(error) => self.damaged.push(error),
        }
        Ok(())
    }

    fn hand_on(&mut self, mut shapes: Vec<Shape>) -> Result<()> {
        if shapes.is_empty() || !(self.damaged.is_empty() || self.inputs.skip_unreadable) {
            return Ok(());
        }
        shapes.iter_mut().try_for_each(|shape| self.name(shape))?;
        (self.take)(shapes)
    }

    /// The table is joined both before and after a shape is renamed, so that it can go by either name, and can
    /// itself give the new one.
    fn name(&mut self, shape: &mut Shape) -> Result<()> {
        let Inputs { label, id_from, id_prefix: prefix, .. } = self.inputs;
        if !prefix.is_empty() {
            shape.id.insert_str(0, prefix);
            shape.source = shape.source.take().map(|source| format!("{prefix}{source}").into());
        }
        self.join.iter_mut().try_for_each(|join| join.apply(shape, prefix))?;
        if let Some(name) = id_from.as_ref().filter(|_| !self.inputs.numbers_records()) {
            let known = || shape.metadata.keys().cloned().collect::<Vec<_>>().join(", ");
            let key = field(shape, name).ok_or_else(|| {
                shape.error(format!("it has no field {name:?} to be named by; it has: {}", known()))
            })?;
            let part = shape.metadata.get("part").filter(|_| self.inputs.objects == Objects::All);
            shape.id = format!(
                "{}#{key}{}",
                shape.source.as_deref().unwrap_or_default(),
                part.map_or(String::new(), |part| format!("#{part}"))
            );
            self.join.iter_mut().try_for_each(|join| join.apply(shape, prefix))?;
        }
        // A column's number, or `none`, is for the reader of series.
        if let Some(name) = label.as_ref().filter(|name| *name != "none" && name.parse::<usize>().is_err()) {
            match field(shape, name) {
                Some(label) => (shape.label, self.unlabelled) = (Some(label), None),
                None => {
                    self.unlabelled.iter_mut().for_each(|known| known.extend(shape.metadata.keys().cloned()))
                }
            }
        } else {
            self.unlabelled = None;
        }
        Ok(())
    }

    fn finish(self) -> Result<Summary> {
        let Self { inputs, mut summary, damaged, .. } = self;
        if !damaged.is_empty() && !inputs.skip_unreadable {
            return Err(Error::Unreadable(damaged));
        }
        summary.unreadable = damaged.iter().map(Error::to_string).collect();
        summary.unmatched = self.join.map(Join::unmatched).unwrap_or_default();
        let places =
            || inputs.paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        if summary.shapes == 0 {
            let reasons =
                summary.passed_over.iter().map(|(why, passed)| format!("{}: {why}", passed.names[0]));
            let reasons: String =
                reasons.chain(summary.unreadable).map(|reason| format!("; {reason}")).collect();
            return Err(Error::input(places(), format!("no shape was found{reasons}")));
        }
        match (&inputs.label, self.unlabelled) {
            (Some(name), Some(known)) => {
                let known = Vec::from_iter(known).join(", ");
                Err(Error::input(
                    places(),
                    format!("no shape has a field {name:?} to be its label; they have: {known}"),
                ))
            }
            _ => Ok(summary),
        }
    }
}

/// By its exact name if there is one, and else in any letter case.
fn field(shape: &Shape, name: &str) -> Option<String> {
    let loosely =
        || shape.metadata.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let own = || shape.label.clone().filter(|_| name.eq_ignore_ascii_case("label"));
    shape.metadata.get(name).or_else(loosely).map(Value::to_string).or_else(own)
}
