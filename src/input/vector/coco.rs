//! COCO annotations: polygons, and masks in run-length encoding (RLE).

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::json::{self, Members};
use super::json_scanner::{Event, scan};
use crate::input::batches::Batches;
use crate::input::coordinates::Coordinates;
use crate::input::picture;
use crate::input::record::{Part, Record};
use crate::input::rings::Figure;
use crate::input::sink::Sink;
use crate::input::source::Source;
use crate::{Metadata, Position, Result, Value};

#[derive(Deserialize)]
struct Annotation {
    id: Option<Box<RawValue>>,
    image_id: Option<Box<RawValue>>,
    category_id: Option<Box<RawValue>>,
    segmentation: Option<Box<RawValue>>,
    iscrowd: Option<Json>,
    score: Option<f64>,
    attributes: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Mask {
    /// The height, and then the width.
    size: [u32; 2],
    counts: Json,
}

enum Segmentation {
    Polygons(Figure),
    Mask(Vec<Part>),
}

/// What images or categories are called, by their ids.
struct Names(HashMap<String, Value>);

impl Names {
    fn of(list: Option<&RawValue>, key: &str) -> Result<Self, String> {
        let items: Option<Vec<Members>> =
            list.map(|list| json::parse(list.get().as_bytes())).transpose()?.flatten();
        let mut names = HashMap::new();
        for item in items.into_iter().flatten() {
            let id = json::text_of(item.get("id").map(AsRef::as_ref))?;
            names.extend(id.zip(item.get(key).map(|name| json::value_of(name)).transpose()?.flatten()));
        }
        Ok(Self(names))
    }

    /// The id itself, if it has no name.
    fn get(&self, id: Option<Box<RawValue>>) -> Result<Option<Value>, String> {
        let id = id.map(|id| json::value_of(&id)).transpose()?.flatten();
        Ok(id.map(|id| self.0.get(&id.to_string()).cloned().unwrap_or(id)))
    }
}

/// `members` are those of the document. Images and categories may follow the annotations, so this is a second pass.
pub(super) fn read(source: &Source, members: &Members, sink: &mut Sink) -> Result<()> {
    let names = |list: &str, key: &str| {
        Names::of(members.get(list).map(AsRef::as_ref), key)
            .map_err(|cause| source.error(format!("in the {list}, {cause}")))
    };
    let images = names("images", "file_name")?;
    let categories = names("categories", "name")?;
    let convert = |position: Position, annotation: Annotation| {
        let mut fields = Metadata::new();
        if let Some(attributes) = annotation.attributes.filter(|attributes| attributes.get().starts_with('{'))
        {
            json::flatten("", json::parse(attributes.get().as_bytes())?, &mut fields)?;
        }
        let own = [
            ("image", images.get(annotation.image_id)?),
            ("label", categories.get(annotation.category_id)?),
            ("iscrowd", annotation.iscrowd.map(|flag| (flag == 1 || flag == true).into())),
            ("score", annotation.score.map(Value::Number)),
        ];
        fields.extend(own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let record = Record::at(position).named(json::text_of(annotation.id.as_deref())?).with_fields(fields);
        Ok((record, segmentation(annotation.segmentation.as_deref().map_or("[]", RawValue::get))?))
    };
    let parse = |(position, text): (Position, Vec<u8>)| {
        json::parse(&text)
            .and_then(|annotation| convert(position, annotation))
            .map_err(|cause| source.error_at(position, cause))
    };

    sink.read_as("COCO");
    let mut batches = Batches::new(parse, |(record, segmentation)| match segmentation {
        Segmentation::Polygons(figure) => sink.push_figure(record, figure, &Coordinates::PIXELS),
        Segmentation::Mask(parts) => sink.push_traced(record, parts, &Coordinates::PIXELS),
    });
    scan(source, "annotations", "images", |event| match event {
        Event::Item(position, text) => {
            let size = text.len();
            batches.push((position, text), size)
        }
        Event::Head(_) | Event::Document { .. } => Ok(()),
    })?;
    batches.finish()
}

fn segmentation(text: &str) -> Result<Segmentation, String> {
    if text.starts_with('{') {
        let Mask { size: [height, width], counts } = json::parse(text.as_bytes())?;
        let runs = match counts {
            Json::String(packed) => unpack(&packed),
            plain => serde_json::from_value(plain).ok(),
        };
        return trace_runs(&runs.ok_or("the mask's counts are malformed")?, width, height)
            .map(Segmentation::Mask);
    }
    let is_single = text.strip_prefix('[').is_some_and(|rest| !rest.trim_start().starts_with(['[', ']']));
    let polygons: Vec<Vec<f64>> =
        if is_single { vec![json::parse(text.as_bytes())?] } else { json::parse(text.as_bytes())? };
    let polygon = |numbers: &Vec<f64>| match numbers.as_chunks() {
        (points, []) => Ok(vec![points.to_vec()]),
        _ => Err("a polygon has an x without its y".to_owned()),
    };
    Ok(Segmentation::Polygons(Figure::declared(polygons.iter().map(polygon).collect::<Result<_, _>>()?)))
}

/// Each count is signed, in five bits to a character from `0` on, with a sixth bit if more follow. From the
/// fourth on, it is the difference from the count before the last.
fn unpack(packed: &str) -> Option<Vec<u32>> {
    let mut runs = Vec::<u32>::new();
    let mut value = 0_i64;
    let mut bits = 0;
    for byte in packed.bytes() {
        let code = byte.checked_sub(b'0').filter(|&code| code < 64 && bits < 40)?;
        value |= i64::from(code & 31) << bits;
        bits += 5;
        if code & 32 == 0 {
            let signed = value << (64 - bits) >> (64 - bits);
            let base = if runs.len() > 2 { runs[runs.len() - 2] } else { 0 };
            runs.push((signed + i64::from(base)).try_into().ok()?);
            value = 0;
            bits = 0;
        }
    }
    (bits == 0).then_some(runs)
}

/// Runs go down the columns, off and on in turn. Only the columns that they touch are drawn.
fn trace_runs(runs: &[u32], width: u32, height: u32) -> Result<Vec<Part>, String> {
    picture::check_size(width, height)?;
    let [width, height] = [width, height].map(|side| side as usize);
    let total: usize = runs.iter().map(|&run| run as usize).sum();
    if total != width * height {
        return Err(format!("the mask's runs cover {total} pixels, and it is {width} by {height}"));
    }
    let spans = runs.iter().scan(0, |end, &run| Some(std::mem::replace(end, *end + run as usize)..*end));
    let on: Vec<_> = spans.skip(1).step_by(2).filter(|span| !span.is_empty()).collect();
    let (Some(first), Some(last)) = (on.first(), on.last()) else { return Ok(Vec::new()) };
    // A column to spare on each side keeps the border where it is. The plane is transposed: a row for a column.
    let columns = (first.start / height).saturating_sub(1)..((last.end - 1) / height + 2).min(width);
    let mut values = vec![0_u8; columns.len() * height];
    on.iter().for_each(|span| values[span.start - columns.start * height..][..span.len()].fill(1));
    let mut parts = picture::parts_of_mask(height, values)?;
    parts.iter_mut().for_each(|part| part.map_points(|[row, column]| [column + columns.start as f64, row]));
    Ok(parts)
}
