//! Tells which kind of JSON a file is, and turns JSON's values into fields.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{coco, geojson, labelme};
use crate::input::format::{TOPOJSON, UNKNOWN};
use crate::input::locate::Placing;
use crate::input::record::MOST_POINTS;
use crate::input::rings::too_many_points;
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::input::text::{NOT_UTF8, Text};
use crate::{Metadata, Result, Value};

/// The bytes in which another tool's mark is looked for.
const SNIFFED: usize = 1 << 16;

/// Nested objects give dotted names of up to about this length.
const LONGEST_NAME: usize = 256;

/// A word that only one tool writes, and how to convert what it writes.
const OTHER_TOOLS: [(&str, &str); 6] = [
    ("\"Topology\"", TOPOJSON),
    ("\"esriGeometry", "Esri JSON, which is not read; convert it with `ogr2ogr out.geojson in.json`"),
    ("\"shape_attributes\"", "VGG Image Annotator's JSON, which is not read; export the annotations as COCO"),
    ("\"polygonlabels\"", "Label Studio's JSON, which is not read; export the project as COCO"),
    ("\"geometryType\"", "Supervisely's JSON, which is not read; export the project as COCO"),
    ("darwin", "V7 Darwin's JSON, which is not read; export the dataset as COCO"),
];

/// An object whose members are not yet parsed.
pub(super) type Members = BTreeMap<String, Box<RawValue>>;

pub(in crate::input) struct JsonReader {
    pub placing: Placing,
    /// Whether it is a document, whose coordinates are degrees by GeoJSON's standard, and not a program's geometries.
    pub is_document: bool,
}

pub(in crate::input) fn is_json(start: &str) -> bool {
    let start = start.trim_start().trim_start_matches('\u{1e}');
    let object = start.strip_prefix('[').unwrap_or(start).trim_start().strip_prefix('{');
    object.is_some_and(|rest| rest.trim_start().starts_with('"'))
}

impl Reader for JsonReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let start = Text::sample(source, SNIFFED)?;
        let has = |word: &str| start.contains(word);
        if !has("\"Feature")
            && !has("\"segmentation\"")
            && !has("\"shape_type\"")
            && !has("\"images\"")
            && let Some((_, advice)) = OTHER_TOOLS.iter().find(|(mark, _)| has(mark))
        {
            return sink.stray(advice);
        }
        // A detector's results are a bare list of annotations.
        if start.trim_start().starts_with('[') && has("\"segmentation\"") && !has("\"geometry\"") {
            return coco::read(source, &Members::new(), sink);
        }
        let Some(other) = geojson::read(source, self, sink)? else { return Ok(()) };
        let members: Members = match parse(&other) {
            Err(cause) if has("\"shape_type\"") || has("\"segmentation\"") => return Err(source.error(cause)),
            members => members.unwrap_or_default(),
        };
        if members.contains_key("annotations") {
            coco::read(source, &members, sink)
        } else if members.contains_key("shapes")
            && ["imagePath", "imageData", "imageHeight"].iter().any(|name| members.contains_key(*name))
        {
            labelme::read(source, &members, sink)
        } else {
            sink.stray(UNKNOWN)
        }
    }
}

/// Takes the bare `NaN` and `Infinity` that QuPath and Python write for `null`.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    // A point has a comma within it and one after it, or more.
    let points = if bytes.len() > MOST_POINTS { memchr::memchr_iter(b',', bytes).count() / 2 } else { 0 };
    if points > MOST_POINTS {
        return Err(too_many_points(points));
    }
    let text = str::from_utf8(bytes).map_err(|_| NOT_UTF8)?;
    let parsed =
        serde_json::from_str(text).or_else(|error| match text.contains("NaN") || text.contains("Infinity") {
            true => serde_json::from_str(&with_nulls(text)),
            false => Err(error),
        });
    // The parser's own line and column count from the start of the record, and would mislead.
    parsed.map_err(|error| {
        let message = error.to_string();
        format!(
            "the JSON is malformed: {}",
            message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause)
        )
    })
}

fn with_nulls(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    while !text.is_empty() {
        let (bare, rest) = text.split_at(text.find('"').unwrap_or(text.len()));
        out += &bare.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null");
        let mut is_escaped = false;
        let ends_string = |&(_, c): &(usize, char)| {
            let ends = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        };
        let string_end = rest.char_indices().skip(1).find(ends_string).map_or(rest.len(), |(at, _)| at + 1);
        out += &rest[..string_end];
        text = &rest[string_end..];
    }
    out
}

/// Nested objects give dotted names, and arrays are kept as JSON text. Nulls are left out.
pub(super) fn flatten(prefix: &str, members: Members, fields: &mut Metadata) -> Result<(), String> {
    for (name, raw) in members {
        let name = if prefix.is_empty() { name } else { format!("{prefix}.{name}") };
        if raw.get().starts_with('{') && name.len() < LONGEST_NAME {
            flatten(&name, parse(raw.get().as_bytes())?, fields)?;
        } else {
            fields.extend(value_of(&raw)?.map(|value| (name, value)));
        }
    }
    Ok(())
}

/// A whole number stays one. If it is too long for 64 bits it is a code, and stays as it was written.
pub(super) fn value_of(raw: &RawValue) -> Result<Option<Value>, String> {
    let text = raw.get();
    Ok(Some(match text.as_bytes() {
        b"null" => return Ok(None),
        b"true" | b"false" => Value::Bool(text == "true"),
        [b'"', ..] => Value::Text(parse(text.as_bytes())?),
        [b'[' | b'{', ..] => Value::Text(parse::<serde_json::Value>(text.as_bytes())?.to_string()),
        _ if !text.contains(['.', 'e', 'E']) => text.parse().map_or_else(|_| text.into(), Value::Integer),
        _ => text
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map_or_else(|| text.into(), Value::Number),
    }))
}

/// A member as text, if it is there and not null.
pub(super) fn text_of(raw: Option<&RawValue>) -> Result<Option<String>, String> {
    Ok(raw.map(value_of).transpose()?.flatten().map(|value| value.to_string()))
}
