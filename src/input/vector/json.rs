//! Streams the records out of JSON of any size, and parses them on all cores.

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

use crate::input::discovery;
use crate::input::discovery::InputFile;
use crate::input::sink::Sink;
use crate::input::text::Text;
use crate::input::vector::coco;
use crate::input::vector::geojson;
use crate::{Error, Metadata, Position, Result, Value};

/// About how many bytes of records are parsed at a time.
const BATCH: usize = 4 << 20;

/// RFC 8142 puts this before each feature.
const RECORD_SEPARATOR: char = '\u{1e}';

/// The members of a document's outer object.
pub(in crate::input) type Members = BTreeMap<String, Box<RawValue>>;

pub(in crate::input) fn recognises(sample: &str) -> bool {
    let start = sample.trim_start().trim_start_matches(RECORD_SEPARATOR);
    start
        .strip_prefix('[')
        .unwrap_or(start)
        .trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"'))
}

pub(in crate::input) fn read(mut text: Text, sink: &mut Sink) -> Result<()> {
    let (file, start) = (sink.file, text.sample.trim_start());
    let extension = file.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_whole = |line: &str| line.starts_with('{') && line.trim_end().ends_with('}');
    let has_lines = ["geojsonl", "geojsons", "jsonl", "ndjson"].contains(&&*extension)
        || start.starts_with(RECORD_SEPARATOR)
        || start.lines().take(2).filter(|line| is_whole(line)).count() == 2;
    let is_collection = start.lines().next().is_some_and(|line| line.contains("\"features\""));
    // A detector's results are a bare list of annotations.
    if start.starts_with('[') && start.contains("\"segmentation\"") && !start.contains("\"geometry\"") {
        return coco::read(&Members::new(), sink);
    }
    let says_so = start.contains("\"FeatureCollection\"");
    let mut features = geojson::Features::new(sink, &text.sample)?;
    if has_lines && !is_collection {
        while let Some((position, line)) = text.next_line()? {
            features.push(position, line.trim_start_matches(RECORD_SEPARATOR).into())?;
        }
    } else {
        let documents =
            stream(text, file, "features", &mut |position, record| features.push(position, record))?;
        if let Some(members) = documents.iter().find(|members| members.contains_key("annotations")) {
            drop(features);
            return coco::read(members, sink);
        }
        documents
            .iter()
            .filter_map(|members| members.get("crs"))
            .try_for_each(|system| features.state(system.get()))?;
        for (number, members) in
            (0..).zip(&documents).filter(|(_, members)| !members.contains_key("features"))
        {
            features.push(
                Position::Record(number),
                serde_json::to_string(members).map_err(|error| file.error(error))?.into(),
            )?;
        }
    }
    match features.finish()? {
        true => {}
        false if says_so => sink.read_as("GeoJSON"),
        false => sink.stray(discovery::UNKNOWN)?,
    }
    Ok(())
}

/// Gives `each` the items of the arrays under `key`, or of an outer array, and returns what else the outer
/// objects hold. The bulky members that are not asked for are returned as `null`.
pub(in crate::input) fn stream(
    text: Text,
    file: &InputFile,
    key: &str,
    each: &mut dyn FnMut(Position, Box<str>) -> Result<()>,
) -> Result<Vec<Members>> {
    let mut walker = Walker { key, each, count: 0, failure: None };
    let (mut parser, mut documents) = (serde_json::Deserializer::from_reader(text.reader), Vec::new());
    while parser.end().is_err() {
        match (&mut walker).deserialize(&mut parser) {
            Ok(members) => documents.extend(members),
            Err(error) => {
                return Err(walker
                    .failure
                    .unwrap_or_else(|| file.error(format!("the JSON is malformed: {error}"))));
            }
        }
    }
    Ok(documents)
}

struct Walker<'a> {
    key: &'a str,
    each: &'a mut dyn FnMut(Position, Box<str>) -> Result<()>,
    count: u64,
    /// Ours, which cannot travel through the parser's own error.
    failure: Option<Error>,
}

impl<'de> DeserializeSeed<'de> for &mut Walker<'_> {
    type Value = Option<Members>;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walker<'_> {
    type Value = Option<Members>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.failure = (self.each)(Position::Record(self.count), item.into()).err();
            self.count += 1;
            if self.failure.is_some() {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Members::new();
        while let Some(name) = map.next_key::<String>()? {
            let value = match &*name {
                name if name == self.key => map.next_value_seed(&mut *self).map(|_| Box::default()),
                "annotations" => map.next_value::<IgnoredAny>().map(|_| Box::default()),
                _ => map.next_value(),
            };
            members.insert(name, value?);
        }
        Ok(Some(members))
    }
}

/// Parses one batch of records while the batch before it is taken.
pub(in crate::input) struct Batches<'a, U> {
    file: &'a InputFile,
    waiting: Vec<(Position, Box<str>)>,
    bytes: usize,
    parsed: Vec<Result<U>>,
}

impl<'a, U: Send> Batches<'a, U> {
    pub fn new(file: &'a InputFile) -> Self {
        Self { file, waiting: Vec::new(), bytes: 0, parsed: Vec::new() }
    }

    /// Returns whether it is time to [`advance`](Self::advance).
    pub fn push(&mut self, position: Position, record: Box<str>) -> bool {
        self.bytes += record.len() + 256;
        self.waiting.push((position, record));
        self.bytes >= BATCH
    }

    /// Moves both batches a step on, so at the end it takes two calls.
    pub fn advance<T: DeserializeOwned>(
        &mut self,
        convert: impl Fn(Position, T) -> Result<U, String> + Sync,
        mut take: impl FnMut(U) -> Result<()> + Send,
    ) -> Result<()> {
        let parse = |(position, record): (Position, Box<str>)| {
            // The parser's own line and column count from the start of the record, and would mislead.
            let cause =
                |error: String| error.rsplit_once(" at line ").map_or(&*error, |(cause, _)| cause).to_owned();
            let parsed = serde_json::from_str(&record).map_err(|error| cause(error.to_string()));
            drop(record);
            parsed
                .and_then(|parsed| convert(position, parsed))
                .map_err(|cause| self.file.error_at(position, cause))
        };
        let (waiting, earlier, taken);
        (waiting, earlier, self.bytes) =
            (std::mem::take(&mut self.waiting), std::mem::take(&mut self.parsed), 0);
        (taken, self.parsed) = rayon::join(
            || earlier.into_iter().try_for_each(|record| take(record?)),
            || waiting.into_par_iter().map(parse).collect(),
        );
        taken
    }
}

/// Nested objects give dotted names, and arrays are kept as JSON text. Nulls are left out.
pub(in crate::input) fn flatten(prefix: &str, object: Map<String, Json>, fields: &mut Metadata) {
    for (name, value) in object {
        let name = format!("{prefix}{name}");
        match value {
            Json::Object(inner) if name.len() < 256 => flatten(&format!("{name}."), inner, fields),
            other => fields.extend(value_of(other).map(|value| (name, value))),
        }
    }
}

pub(in crate::input) fn value_of(json: Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => flag.into(),
        Json::String(text) => text.into(),
        // A long whole number is a code, and would lose its last digits.
        Json::Number(number) => number
            .as_f64()
            .filter(|size| number.is_f64() || size.abs() < Value::EXACT_INTEGERS)
            .map_or_else(|| number.to_string().into(), Value::Number),
        other => other.to_string().into(),
    })
}
