//! One pass over inputs: names each shape, hands it on, and keeps the account.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::input::Inputs;
use crate::input::Objects;
use crate::input::Summary;
use crate::input::discovery::InputFile;
use crate::input::join::Join;
use crate::{Error, Result, Shape, Value};

pub(super) struct Run<'a, Take> {
    inputs: &'a Inputs,
    take: Take,
    join: Option<Join>,
    pub summary: Summary,
    damaged: Vec<Error>,
    /// Until a shape has had the field that is to be the label: the fields that there were.
    unlabelled: Option<BTreeSet<String>>,
}

impl<'a, Take: FnMut(Vec<Shape>) -> Result<()> + Send> Run<'a, Take> {
    pub fn new(inputs: &'a Inputs, files: &[InputFile], take: Take) -> Result<Self> {
        let join = inputs.metadata.as_deref().map(|table| Join::load(table, inputs, files)).transpose()?;
        Ok(Self {
            inputs,
            take,
            join,
            summary: Summary::default(),
            damaged: Vec::new(),
            unlabelled: Some(BTreeSet::new()),
        })
    }

    pub fn gather(&mut self, files: &[InputFile]) -> Result<()> {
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

    pub fn stream(&mut self, file: &InputFile) -> Result<()> {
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

    pub fn hand_on(&mut self, mut shapes: Vec<Shape>) -> Result<()> {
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
            let pieces = shape
                .source
                .iter()
                .map(|source| source.to_string())
                .chain([key])
                .chain(part.map(Value::to_string));
            shape.id = pieces.collect::<Vec<_>>().join("#");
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

    pub fn finish(self) -> Result<Summary> {
        let Self { inputs, mut summary, damaged, .. } = self;
        if !damaged.is_empty() && !inputs.skip_unreadable {
            return Err(Error::Unreadable(damaged));
        }
        summary.unreadable = damaged.iter().map(Error::to_string).collect();
        summary.unmatched = self.join.map(Join::unmatched).unwrap_or_default();
        let names: Vec<_> = inputs.paths.iter().take(5).map(|path| path.display().to_string()).collect();
        let places = || if names.is_empty() { "the input".to_owned() } else { names.join(", ") };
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
