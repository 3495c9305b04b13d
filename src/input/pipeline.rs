//! One pass over inputs, in order: small ones many at a time, and large ones as a stream.

use std::collections::HashSet;

use rayon::prelude::*;

use super::array::Pixels;
use super::discovery::{Group, Item, Kind, Listing};
use super::inspection::Inspector;
use super::naming::Namer;
use super::sink::{Found, HandOn, Policy, Sink};
use super::{Format, Input, Inputs, Inspection, Objects, Summary};
use crate::{Error, Result, Shape};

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
        self.pass_over(inputs, None, take)?.finish(inputs)
    }

    /// The same for GeoJSON in memory.
    pub fn read_geojson(
        &self,
        text: &str,
        take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        self.read_from(&[Input::GeoJson(text)], take)
    }

    /// The same for a mask or a grey picture called `name`, row after row.
    pub fn read_pixels(
        &self,
        name: &str,
        width: usize,
        values: &[f64],
        mut take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        let prefix = &self.naming.id_prefix;
        self.read_from(&[Input::Array(&Pixels::new(width, values))], |mut shapes| {
            for shape in &mut shapes {
                // The only picture has the number 0.
                if let Some(key) = shape.id.strip_prefix(&format!("{prefix}0")) {
                    shape.id = format!("{prefix}{name}{key}");
                }
            }
            take(shapes)
        })
    }

    /// Reads as storing would, and says what each thing was read as. Neither a damaged file nor a lack of shapes is an
    /// error. With `draws`, it keeps what [`Page::inspection`](crate::report::Page::inspection) needs.
    pub fn inspect(&self, draws: bool) -> Result<Inspection> {
        self.inspect_from(&self.path_inputs(), draws)
    }

    /// The same for these inputs, in the place of the paths.
    pub fn inspect_from(&self, inputs: &[Input], draws: bool) -> Result<Inspection> {
        Ok(self.pass_over(inputs, Some(Inspector::new(draws)), |_| Ok(()))?.into_inspection())
    }

    pub(super) fn path_inputs(&self) -> Vec<Input<'_>> {
        self.paths.iter().map(|path| Input::Path(path)).collect()
    }

    fn pass_over<Take: FnMut(Vec<Shape>) -> Result<()> + Send>(
        &self,
        inputs: &[Input],
        inspector: Option<Inspector>,
        take: Take,
    ) -> Result<Pass<'_, Take>> {
        let Listing { items, damaged, summary, .. } = Listing::of(inputs, self.format)?;
        Pass::new(self, summary, damaged, inspector, take).read(vec![Group { options: self.clone(), items }])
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

pub(super) struct Pass<'a, Take> {
    /// The user's own. Each group has its options too.
    given: &'a Inputs,
    take: Take,
    inspector: Option<Inspector>,
    summary: Summary,
    damaged: Vec<Error>,
    /// The rows of metadata that no group so far has matched.
    unmatched: Option<Vec<String>>,
    /// The first fault that a group's namer found at its end.
    misnamed: Option<Error>,
    goes_in_turn: bool,
    bytes_done: u64,
    bytes: u64,
}

impl<'a, Take: FnMut(Vec<Shape>) -> Result<()> + Send> Pass<'a, Take> {
    /// `summary` and `damaged` are those of the listing.
    pub fn new(
        given: &'a Inputs,
        mut summary: Summary,
        damaged: Vec<Error>,
        mut inspector: Option<Inspector>,
        take: Take,
    ) -> Self {
        if let Some(inspector) = &mut inspector {
            inspector.note_listing(&mut summary, &damaged);
        }
        summary.details = None;
        Self {
            given,
            take,
            inspector,
            summary,
            damaged,
            unmatched: None,
            misnamed: None,
            goes_in_turn: false,
            bytes_done: 0,
            bytes: 0,
        }
    }

    pub fn read(mut self, groups: Vec<Group>) -> Result<Self> {
        self.given.pictures.check()?;
        self.bytes = groups.iter().flat_map(|group| &group.items).map(|item| item.source.size).sum();
        groups.into_iter().try_for_each(|group| self.read_group(group))?;
        self.unmatched.iter().flatten().for_each(|row| self.summary.unmatched.add(row));
        Ok(self)
    }

    fn read_group(&mut self, Group { mut options, mut items }: Group) -> Result<()> {
        if let Some(table) = options.naming.metadata.as_ref().and_then(|table| table.canonicalize().ok()) {
            let is_table = |path: &std::path::Path| {
                path.file_name() == table.file_name() && path.canonicalize().is_ok_and(|path| path == table)
            };
            items.retain(|item| !item.source.path().is_some_and(is_table));
        }
        let mut namer = Namer::new(&options.naming, &options.table, &items)?;
        for item in &items {
            let own = namer.picture_options(&item.source.name, options.pictures)?;
            if own != options.pictures {
                options.pictures_by_file.insert(item.source.name.clone(), own);
            }
        }
        for items in items.chunk_by(|a, b| is_small(a) && is_small(b)) {
            match items {
                [only] => self.stream(only, &options, &mut namer)?,
                _ => items
                    .chunks(SMALL_PER_THREAD * rayon::current_num_threads())
                    .try_for_each(|items| self.gather(items, &options, &mut namer))?,
            }
        }
        self.end_group(namer, items.first().map_or("the input", |first| &first.source.name));
        Ok(())
    }

    fn end_group(&mut self, mut namer: Namer, place: &str) {
        let own = namer.unmatched();
        match &mut self.unmatched {
            Some(rows) => {
                let own = HashSet::<String>::from_iter(own);
                rows.retain(|row| own.contains(row));
            }
            None => self.unmatched = Some(own),
        }
        self.goes_in_turn |= namer.goes_in_turn();
        self.summary.joined.append(&mut namer.joined);
        self.misnamed = self.misnamed.take().or(namer.finish(place).err());
    }

    fn gather(&mut self, items: &[Item], options: &Inputs, namer: &mut Namer) -> Result<()> {
        let policy = self.policy(options);
        let read = |item: &Item| {
            item.take_fingerprint()?;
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
            namer.begin(item);
            let summary = match outcome {
                Ok((found, summary)) => {
                    shapes.extend(self.name(item, found, namer)?);
                    Ok(summary)
                }
                Err(error) => Err(error),
            };
            self.account(item, summary, namer)?;
        }
        self.hand_on(shapes)
    }

    fn stream(&mut self, item: &Item, options: &Inputs, namer: &mut Namer) -> Result<()> {
        let policy = self.policy(options);
        // What is handed on cannot be taken back, so a file that might be skipped is read through first.
        let rehearse = |()| match options.skip_unreadable {
            true => read_one(options, item, policy, &mut |_| Ok(())).map(drop),
            false => Ok(()),
        };
        if let Err(error) = item.take_fingerprint().and_then(rehearse) {
            return self.account(item, Err(error), namer);
        }
        namer.begin(item);
        let mut was_refused = false;
        let mut hand_on = |found| {
            let taken = self.name(item, found, namer).and_then(|shapes| self.hand_on(shapes));
            was_refused = taken.is_err();
            taken
        };
        match read_one(options, item, policy, &mut hand_on) {
            Err(error) if was_refused => Err(error),
            outcome => self.account(item, outcome, namer),
        }
    }

    fn policy(&self, options: &Inputs) -> Policy<'a> {
        Policy {
            takes_all_parts: options.objects == Some(Objects::All),
            needs_every_record: false,
            is_inspected: self.inspector.is_some(),
            wants_previews: self.inspector.as_ref().is_some_and(|inspector| inspector.draws),
            watcher: self.given.watcher.as_deref().unwrap_or(&()),
            bytes_before: self.bytes_done,
            bytes: self.bytes,
        }
    }

    fn is_doomed(&self) -> bool {
        !self.damaged.is_empty() && !self.given.skip_unreadable && self.inspector.is_none()
    }

    fn name(&mut self, item: &Item, found: Vec<Found>, namer: &mut Namer) -> Result<Vec<Shape>> {
        if self.is_doomed() {
            return Ok(Vec::new());
        }
        let mut shapes = Vec::with_capacity(found.len());
        for found in found {
            shapes.extend(namer.name(item, found, &mut self.summary)?);
        }
        if let Some(inspector) = &mut self.inspector {
            shapes.iter().for_each(|shape| inspector.note_shape(shape));
        }
        Ok(shapes)
    }

    fn hand_on(&mut self, shapes: Vec<Shape>) -> Result<()> {
        if shapes.is_empty() || self.is_doomed() { Ok(()) } else { (self.take)(shapes) }
    }

    fn account(&mut self, item: &Item, outcome: Result<Summary>, namer: &Namer) -> Result<()> {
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
            summary.empty.extend(namer.source().filter(|_| was_understood).map(|name| name.to_string()));
        }
        self.summary.merge(summary);
        Ok(())
    }

    fn into_inspection(self) -> Inspection {
        self.inspector.unwrap_or_default().finish(self.summary, self.damaged)
    }

    pub fn finish(self, inputs: &[Input]) -> Result<Summary> {
        if self.is_doomed() {
            return Err(Error::Unreadable(self.damaged));
        }
        let Self { given, mut summary, damaged, goes_in_turn, misnamed, .. } = self;
        summary.unreadable = damaged.iter().map(Error::to_string).collect();
        let paths = inputs.iter().filter_map(|input| match input {
            Input::Path(path) | Input::PathFrom { path, .. } => Some(path),
            _ => None,
        });
        let paths: Vec<String> = paths.take(5).map(|path| path.display().to_string()).collect();
        let place = if paths.is_empty() { "the input".to_owned() } else { paths.join(", ") };
        if summary.shapes == 0 && inputs.iter().any(|input| !matches!(input, Input::Array(_))) {
            return Err(nothing_found(&place, &summary));
        }
        if let Some(name) = summary.listed_without_shape.first().filter(|_| given.strict || goes_in_turn) {
            return Err(Error::input(
                name,
                format!("every file must give a shape, and {}", no_shape(&summary)),
            ));
        }
        misnamed.map_or(Ok(summary), Err)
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
