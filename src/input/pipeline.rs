//! One pass over inputs, in order: small ones many at a time, and large ones as a stream.

use std::borrow::Cow;

use rayon::prelude::*;

use super::discovery::{Item, Kind, Listing};
use super::inspection::Inspector;
use super::naming::Namer;
use super::sink::{Found, HandOn, Policy, Sink};
use super::{Format, Input, Inputs, Inspection, Objects, Summary};
use crate::{Error, Result, Shape, Writer};

/// Sources of up to this many bytes are read whole, many at a time.
const SMALL: u64 = 1 << 20;

/// How many of those there are for each thread.
const SMALL_PER_THREAD: usize = 64;

impl Inputs {
    /// Hands every shape to `take`, in order and in batches. It is an error if there is none. After a damaged
    /// file the rest are only checked, so that the error lists them all.
    pub fn read(&self, take: impl FnMut(Vec<Shape>) -> Result<()> + Send) -> Result<Summary> {
        self.read_from(&self.path_inputs(), take)
    }

    /// The same for these inputs, in the place of the paths. No inputs give no shapes.
    pub fn read_from(
        &self,
        inputs: &[Input],
        take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        self.run(inputs, None, take, |pass| pass.finish(inputs))
    }

    /// Reads as storing would, and says what each thing was read as. Neither a damaged file nor a lack of shapes is an
    /// error. With `draws`, it keeps what [`Page::inspection`](crate::report::Page::inspection) needs.
    pub fn inspect(&self, draws: bool) -> Result<Inspection> {
        self.inspect_from(&self.path_inputs(), draws)
    }

    /// The same for these inputs, in the place of the paths.
    pub fn inspect_from(&self, inputs: &[Input], draws: bool) -> Result<Inspection> {
        self.run(inputs, Some(Inspector::new(draws)), |_| Ok(()), |pass| Ok(pass.into_inspection()))
    }

    /// Adds every shape to a writer. With `replace`, each takes the place of any with its id, and a file's shapes
    /// take the place of all that came from it before.
    pub fn store(&self, writer: &mut Writer, replace: bool) -> Result<Summary> {
        self.store_from(&self.path_inputs(), writer, replace)
    }

    /// The same for these inputs, in the place of the paths. A shape with no id gets the index's next free number.
    pub fn store_from(&self, inputs: &[Input], writer: &mut Writer, replace: bool) -> Result<Summary> {
        let mut options = self.clone().suiting(writer.before());
        options.naming.numbers_after = Some(writer.before().clone());
        let replaces_files = replace && options.naming.key.is_none();
        let summary = options.read_from(inputs, |shapes| match replace {
            true if replaces_files => writer.replace_all(&shapes),
            true => writer.upsert_all(&shapes),
            false => writer.add_all(&shapes),
        })?;
        if replaces_files {
            summary.empty.iter().try_for_each(|source| writer.delete_source(source))?;
        }
        Ok(summary)
    }

    fn path_inputs(&self) -> Vec<Input<'_>> {
        self.paths.iter().map(|path| Input::Path(path)).collect()
    }

    fn run<Take: FnMut(Vec<Shape>) -> Result<()> + Send, Outcome>(
        &self,
        inputs: &[Input],
        mut inspector: Option<Inspector>,
        take: Take,
        finish: impl FnOnce(Pass<Take>) -> Result<Outcome>,
    ) -> Result<Outcome> {
        self.pictures.check()?;
        let Listing { mut items, damaged, mut summary } = Listing::of(inputs, self.format)?;
        if let Some(inspector) = &mut inspector {
            inspector.note_listing(&mut summary, &damaged);
        }
        summary.details = None;
        if let Some(table) = self.naming.metadata.as_ref().and_then(|table| table.canonicalize().ok()) {
            let is_table = |path: &std::path::Path| {
                path.file_name() == table.file_name() && path.canonicalize().is_ok_and(|path| path == table)
            };
            items.retain(|item| !item.source.path().is_some_and(is_table));
        }
        let namer = Namer::new(&self.naming, &self.table, &items)?;
        let mut options = Cow::Borrowed(self);
        for item in &items {
            let own = namer.picture_options(&item.source.name, self.pictures)?;
            if own != self.pictures {
                options.to_mut().pictures_by_file.insert(item.source.name.clone(), own);
            }
        }
        let mut pass = Pass {
            options: &options,
            take,
            namer,
            inspector,
            summary,
            damaged,
            bytes_done: 0,
            bytes: items.iter().map(|item| item.source.size).sum(),
        };
        for items in items.chunk_by(|a, b| is_small(a) && is_small(b)) {
            match items {
                [only] => pass.stream(only)?,
                _ => items
                    .chunks(SMALL_PER_THREAD * rayon::current_num_threads())
                    .try_for_each(|items| pass.gather(items))?,
            }
        }
        finish(pass)
    }
}

/// A picture is decoded whole, whatever its size.
fn is_small(item: &Item) -> bool {
    match item.kind {
        Kind::Array(array) => {
            array.shape().len() < 3 && array.shape().iter().product::<usize>() as u64 <= SMALL
        }
        _ => item.source.size <= SMALL || item.format == Some(Format::Picture),
    }
}

struct Pass<'a, Take> {
    options: &'a Inputs,
    take: Take,
    namer: Namer<'a>,
    inspector: Option<Inspector>,
    summary: Summary,
    damaged: Vec<Error>,
    bytes_done: u64,
    bytes: u64,
}

impl<'a, Take: FnMut(Vec<Shape>) -> Result<()> + Send> Pass<'a, Take> {
    fn gather(&mut self, items: &[Item]) -> Result<()> {
        let options = self.options;
        let policy = self.policy();
        let read = |item| {
            let mut found = Vec::new();
            let summary = read_one(options, item, policy, &mut |batch| {
                found.extend(batch);
                Ok(())
            })?;
            Ok((found, summary))
        };
        let outcomes: Vec<Result<_>> = items.par_iter().with_max_len(1).map(read).collect();
        let mut shapes = Vec::new();
        for (item, outcome) in items.iter().zip(outcomes) {
            self.namer.begin(item);
            let summary = match outcome {
                Ok((found, summary)) => {
                    shapes.extend(self.name(item, found)?);
                    Ok(summary)
                }
                Err(error) => Err(error),
            };
            self.account(item, summary)?;
        }
        self.hand_on(shapes)
    }

    fn stream(&mut self, item: &Item) -> Result<()> {
        let options = self.options;
        let policy = self.policy();
        // What is handed on cannot be taken back, so a file that might be skipped is read through first.
        if options.skip_unreadable
            && let Err(error) = read_one(options, item, policy, &mut |_| Ok(()))
        {
            return self.account(item, Err(error));
        }
        self.namer.begin(item);
        let mut was_refused = false;
        let mut hand_on = |found| {
            let taken = self.name(item, found).and_then(|shapes| self.hand_on(shapes));
            was_refused = taken.is_err();
            taken
        };
        match read_one(options, item, policy, &mut hand_on) {
            Err(error) if was_refused => Err(error),
            outcome => self.account(item, outcome),
        }
    }

    fn policy(&self) -> Policy<'a> {
        Policy {
            takes_all_parts: self.options.objects == Objects::All,
            needs_every_record: false,
            is_inspected: self.inspector.is_some(),
            wants_previews: self.inspector.as_ref().is_some_and(|inspector| inspector.draws),
            watcher: self.options.watcher.as_deref().unwrap_or(&()),
            bytes_before: self.bytes_done,
            bytes: self.bytes,
        }
    }

    fn is_doomed(&self) -> bool {
        !self.damaged.is_empty() && !self.options.skip_unreadable && self.inspector.is_none()
    }

    fn name(&mut self, item: &Item, found: Vec<Found>) -> Result<Vec<Shape>> {
        if self.is_doomed() {
            return Ok(Vec::new());
        }
        let mut shapes = Vec::with_capacity(found.len());
        for found in found {
            shapes.extend(self.namer.name(item, found, &mut self.summary)?);
        }
        if let Some(inspector) = &mut self.inspector {
            shapes.iter().for_each(|shape| inspector.note_shape(shape));
        }
        Ok(shapes)
    }

    fn hand_on(&mut self, shapes: Vec<Shape>) -> Result<()> {
        if shapes.is_empty() || self.is_doomed() { Ok(()) } else { (self.take)(shapes) }
    }

    fn account(&mut self, item: &Item, outcome: Result<Summary>) -> Result<()> {
        self.bytes_done += item.source.size;
        let is_file = matches!(item.kind, Kind::File);
        let mut summary = match outcome {
            Ok(summary) => summary,
            Err(error @ (Error::Interrupted | Error::Usage(_))) => return Err(error),
            Err(error) if !is_file => return Err(error),
            Err(error) => {
                self.summary
                    .listed_without_shape
                    .extend(item.is_listed.then(|| item.source.name.to_string()));
                if let Some(inspector) = &mut self.inspector {
                    inspector.note_damage(&item.source.name, &error);
                }
                self.damaged.push(error);
                return Ok(());
            }
        };
        if let Some(inspector) = &mut self.inspector {
            inspector.note_source(&mut summary);
        } else if summary.shapes == 0 && !is_file && !is_empty_array(item) {
            return Err(nothing_found(&item.source.name, &summary));
        } else if summary.shapes == 0 && is_file {
            summary.listed_without_shape.extend(item.is_listed.then(|| item.source.name.to_string()));
            let was_understood = !summary.files.is_empty();
            summary.empty.extend(self.namer.source().filter(|_| was_understood).map(|name| name.to_string()));
        }
        self.summary.merge(summary);
        Ok(())
    }

    fn into_inspection(self) -> Inspection {
        let Self { namer, inspector, mut summary, damaged, .. } = self;
        namer.list_unmatched(&mut summary);
        inspector.unwrap_or_default().finish(summary, damaged)
    }

    fn finish(self, inputs: &[Input]) -> Result<Summary> {
        if self.is_doomed() {
            return Err(Error::Unreadable(self.damaged));
        }
        let Self { options, namer, mut summary, damaged, .. } = self;
        summary.unreadable = damaged.iter().map(Error::to_string).collect();
        let paths =
            inputs.iter().filter_map(|input| if let Input::Path(path) = input { Some(path) } else { None });
        let paths: Vec<String> = paths.take(5).map(|path| path.display().to_string()).collect();
        let place = if paths.is_empty() { "the input".to_owned() } else { paths.join(", ") };
        if summary.shapes == 0 && inputs.iter().any(|input| !matches!(input, Input::Array(_))) {
            return Err(nothing_found(&place, &summary));
        }
        if let Some(name) =
            summary.listed_without_shape.first().filter(|_| options.strict || namer.goes_in_turn())
        {
            return Err(Error::input(
                name,
                format!("every file must give a shape, and {}", no_shape(&summary)),
            ));
        }
        namer.finish(&place, &mut summary)?;
        Ok(summary)
    }
}

fn read_one(options: &Inputs, item: &Item, policy: Policy, hand_on: &mut HandOn) -> Result<Summary> {
    let needs_every_record = match item.kind {
        Kind::Array(_) => true,
        Kind::File => false,
        Kind::Table | Kind::GeoJson | Kind::Geometry(_) => options.strict,
    };
    let mut sink = Sink::new(&item.source, Policy { needs_every_record, ..policy }, hand_on);
    sink.check_stop()?;
    options.read_item(item, &mut sink)?;
    if is_empty_array(item) { Ok(Summary::default()) } else { sink.finish() }
}

fn is_empty_array(item: &Item) -> bool {
    matches!(item.kind, Kind::Array(array) if array.shape().first() == Some(&0))
}

fn nothing_found(place: &str, summary: &Summary) -> Error {
    match summary.remedy {
        Some([option, value]) => Error::undecided(place, no_shape(summary), option, &[value]),
        None => Error::input(place, no_shape(summary)),
    }
}

fn no_shape(summary: &Summary) -> String {
    let passed = summary.passed_over.iter().map(|(why, passed)| format!("; {}: {why}", passed.names[0]));
    let skipped = summary.unreadable.iter().map(|error| format!("; {error}"));
    format!("no shape was found{}", passed.chain(skipped).collect::<String>())
}
