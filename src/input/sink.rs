//! Where a reader puts what it finds in one file.

use crate::input::Inputs;
use crate::input::Objects;
use crate::input::Summary;
use crate::input::discovery::InputFile;
use crate::input::record::{Key, MOST_POINTS, Part, Record};
use crate::vector::first_unfinite;
use crate::{Frame, Geometry, Result, Shape};

pub(super) type HandOn<'a> = dyn FnMut(Vec<Shape>) -> Result<()> + Send + 'a;

/// Takes records, and hands them on as shapes, in batches.
pub(super) struct Sink<'a> {
    pub file: &'a InputFile,
    pub inputs: &'a Inputs,
    pub summary: Summary,
    records: usize,
    batch: Vec<Shape>,
    /// The numbers in the batch.
    size: usize,
    hand_on: &'a mut HandOn<'a>,
}

impl<'a> Sink<'a> {
    /// A batch is handed on once it has this many numbers, so that it stays in the processor's cache.
    const BATCH: usize = 1 << 18;

    pub fn new(file: &'a InputFile, inputs: &'a Inputs, hand_on: &'a mut HandOn<'a>) -> Self {
        Self { file, inputs, summary: Summary::default(), records: 0, batch: Vec::new(), size: 0, hand_on }
    }

    /// Records what the file turned out to be.
    pub fn read_as(&mut self, format: &'static str) {
        self.summary.files = [(format, 1)].into();
    }

    /// Passes over the whole file.
    pub fn stray(&mut self, why: &str) -> Result<()> {
        self.summary.pass_over(&self.file.name, why);
        Ok(())
    }

    /// Passes over a record.
    pub fn pass_over(&mut self, record: &Record, why: &str) {
        let id = self.next_id(record);
        self.summary.pass_over(id, why);
    }

    /// A record that is one series or one outline.
    pub fn push(&mut self, record: Record, geometry: Geometry) -> Result<()> {
        match geometry {
            Geometry::Outline(outline) => {
                self.push_parts(record, vec![Part::new(outline.points, 0)], outline.frame)
            }
            Geometry::Series { ref values, .. } => {
                let (id, unusable) = (self.next_id(&record), first_unfinite(values));
                let cause = unusable.map(|index| {
                    format!("value {index} is {}; every value must be a finite number", values[index])
                });
                let shape = self.shape(id, record, geometry);
                cause.map_or(Ok(()), |cause| Err(shape.error(cause)))?;
                self.keep(shape)
            }
        }
    }

    /// A record of any number of rings. `frame` gives way to the user's.
    pub fn push_parts(&mut self, record: Record, parts: Vec<Part>, frame: Frame) -> Result<()> {
        self.push_in(record, parts, self.inputs.coordinates.unwrap_or(frame))
    }

    /// The same from a picture, where y can only be downward.
    pub fn push_seen(&mut self, record: Record, parts: Vec<Part>) -> Result<()> {
        self.push_in(record, parts, Frame::Image)
    }

    /// Takes the largest part, or all.
    fn push_in(&mut self, mut record: Record, parts: Vec<Part>, frame: Frame) -> Result<()> {
        let (id, had_rings) = (self.next_id(&record), !parts.is_empty());
        let mut measured = Vec::with_capacity(parts.len());
        for mut part in parts {
            let outline = &mut part.outline;
            outline.frame = frame;
            let too_many = || {
                format!("an outline has {} points, and ridx reads up to {MOST_POINTS}", outline.points.len())
            };
            let checked = if outline.points.len() > MOST_POINTS {
                Err(too_many())
            } else {
                outline.frame.check(&outline.points)
            };
            checked.map_err(|cause| {
                record.position.map_or(self.file.error(&cause), |at| self.file.error_at(at, &cause))
            })?;
            measured.push(part);
        }
        let count = measured.len();
        measured.retain(|part| part.outline.has_area());
        if measured.len() < count || !had_rings {
            let name = if id.is_empty() { &format!("feature {}", self.records - 1) } else { &id };
            self.summary.pass_over(name, if had_rings { "a ring with no area" } else { "no closed outline" });
        }

        let (count, takes_all) = (measured.len(), self.inputs.objects == Objects::All);
        record.metadata.insert("parts".to_owned(), (count as f64).into());
        if count > 1 && !takes_all {
            let areas = measured.iter().map(|part| part.outline.area().unwrap_or(0.0)).zip(0..count);
            let largest = areas.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, index)| index);
            measured = vec![measured.swap_remove(largest)];
            *if matches!(record.key, Key::File) {
                &mut self.summary.objects
            } else {
                &mut self.summary.parts
            } += count - 1;
        }
        let records = std::iter::repeat_n(record, measured.len());
        for (number, (part, mut record)) in (0_u32..).zip(measured.into_iter().zip(records)) {
            let is_numbered = takes_all && (count > 1 || matches!(record.key, Key::File));
            record.metadata.extend(is_numbered.then(|| ("part".to_owned(), number.into())));
            record
                .metadata
                .extend(part.touches_border.map(|touches| ("touches_border".to_owned(), touches.into())));
            record.metadata.insert("holes".to_owned(), (part.holes as f64).into());
            self.summary.holes += part.holes;
            let id = if is_numbered { format!("{id}#{number}") } else { id.clone() };
            self.keep(self.shape(id, record, Geometry::Outline(part.outline)))?;
        }
        Ok(())
    }

    fn next_id(&mut self, record: &Record) -> String {
        let name = &self.file.name;
        self.records += 1;
        match &record.key {
            Key::Own(key) if name.is_empty() => key.clone(),
            Key::Ordinal if name.is_empty() => String::new(),
            Key::File => name.to_string(),
            Key::Own(key) if !self.inputs.numbers_records() => format!("{name}#{key}"),
            _ => format!("{name}#{}", self.records - 1),
        }
    }

    fn shape(&self, id: String, record: Record, geometry: Geometry) -> Shape {
        let mut shape = Shape::new(id, geometry);
        (shape.source, shape.position, shape.metadata) =
            (Some(self.file.name.clone()), record.position, record.metadata);
        shape.label = record.label.or_else(|| self.file.label.clone());
        shape
    }

    fn keep(&mut self, shape: Shape) -> Result<()> {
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
        if self.summary.shapes == 0 && self.summary.passed_over.is_empty() {
            self.stray("no shape in it")?;
        }
        if self.summary.shapes == 0 && !self.summary.files.is_empty() {
            self.summary.empty.push(format!("{}{}", self.inputs.id_prefix, self.file.name));
        }
        Ok(self.summary)
    }

    fn flush(&mut self) -> Result<()> {
        self.size = 0;
        if self.batch.is_empty() { Ok(()) } else { (self.hand_on)(std::mem::take(&mut self.batch)) }
    }
}
