//! COCO annotations: polygons, and masks in run-length encoding (RLE).

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::input::picture::decode::check_size;
use crate::input::picture::trace::{self, Plane};
use crate::input::record::{Part, Record};
use crate::input::sink::Sink;
use crate::input::text::Text;
use crate::input::vector::json::{self, Batches, Members};
use crate::{Metadata, Position, Result, Value};

#[derive(Deserialize)]
struct Annotation {
    id: Option<Json>,
    image_id: Option<Json>,
    category_id: Option<Json>,
    segmentation: Option<Json>,
    iscrowd: Option<Json>,
    score: Option<f64>,
    attributes: Option<Json>,
}

/// Images and categories may follow the annotations, so those are read in a second pass.
pub(in crate::input) fn read(members: &Members, sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    let names = |list: &str, key: &str| {
        let items =
            members.get(list).map(|items| serde_json::from_str::<Vec<Map<String, Json>>>(items.get()));
        let items =
            items.transpose().map_err(|error| file.error(format!("the {list} are malformed: {error}")))?;
        let named = |item: Map<String, Json>| {
            Some((
                json::value_of(item.get("id")?.clone())?.to_string(),
                json::value_of(item.get(key)?.clone())?,
            ))
        };
        Ok(items.into_iter().flatten().filter_map(named).collect::<HashMap<String, Value>>())
    };
    let (images, categories) = (names("images", "file_name")?, names("categories", "name")?);
    let look_up = |names: &HashMap<String, Value>, id: Option<Json>| {
        json::value_of(id?).map(|id| names.get(&id.to_string()).cloned().unwrap_or(id))
    };
    let convert = |position: Position, annotation: Annotation| {
        let mut fields = Metadata::new();
        if let Some(Json::Object(attributes)) = annotation.attributes {
            json::flatten("", attributes, &mut fields);
        }
        let crowd = annotation.iscrowd.map(|flag| (flag == 1 || flag == true).into());
        let own = [
            ("image", look_up(&images, annotation.image_id)),
            ("label", look_up(&categories, annotation.category_id)),
            ("iscrowd", crowd),
            ("score", annotation.score.map(Value::Number)),
        ];
        fields.extend(own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let record = Record::at(position).named(annotation.id.and_then(json::value_of)).with_fields(fields);
        Ok((record, parts(annotation.segmentation.unwrap_or_default())?))
    };

    sink.read_as("COCO");
    let mut batches = Batches::new(file);
    let mut advance =
        |batches: &mut Batches<_>| batches.advance(convert, |(record, parts)| sink.push_seen(record, parts));
    let mut each = |position, item| if batches.push(position, item) { advance(&mut batches) } else { Ok(()) };
    json::stream(Text::open(&file.path, &file.name)?, file, "annotations", &mut each)?;
    (0..2).try_for_each(|_| advance(&mut batches))
}

fn parts(segmentation: Json) -> Result<Vec<Part>, String> {
    let malformed = |error: serde_json::Error| format!("the segmentation is malformed: {error}");
    match segmentation {
        Json::Null => Ok(Vec::new()),
        Json::Object(mut mask) => {
            let mut take = |name: &str| mask.remove(name).unwrap_or_default();
            let [height, width] = serde_json::from_value(take("size")).map_err(malformed)?;
            let runs = match take("counts") {
                Json::String(packed) => unpack(&packed).ok_or("the mask's counts are malformed")?,
                plain => serde_json::from_value(plain).map_err(malformed)?,
            };
            trace_runs(&runs, width, height)
        }
        polygons => {
            let is_single = polygons.get(0).is_some_and(Json::is_number);
            let polygons: Vec<Vec<f64>> =
                serde_json::from_value(if is_single { [polygons].into() } else { polygons })
                    .map_err(malformed)?;
            let part = |numbers: &Vec<f64>| match numbers.as_chunks() {
                (points, []) => Ok(Part::new(points.to_vec(), 0)),
                _ => Err("a polygon has an x without its y".to_owned()),
            };
            polygons.iter().map(part).collect()
        }
    }
}

/// Each count is signed, in five bits to a character from `0` on, with a sixth bit if more follow. From the
/// fourth on, it is the difference from the count before the last.
fn unpack(packed: &str) -> Option<Vec<u32>> {
    let (mut runs, mut value, mut bits) = (Vec::<u32>::new(), 0_i64, 0);
    for byte in packed.bytes() {
        let code = byte.checked_sub(b'0').filter(|&code| code < 64 && bits < 40)?;
        (value, bits) = (value | i64::from(code & 31) << bits, bits + 5);
        if code & 32 == 0 {
            let signed = value << (64 - bits) >> (64 - bits);
            let base = if runs.len() > 2 { runs[runs.len() - 2] } else { 0 };
            runs.push((signed + i64::from(base)).try_into().ok()?);
            (value, bits) = (0, 0);
        }
    }
    (bits == 0).then_some(runs)
}

/// Runs go down the columns, off and on in turn. Only the columns and rows that they touch are drawn.
fn trace_runs(runs: &[u32], width: u32, height: u32) -> Result<Vec<Part>, String> {
    check_size(width, height)?;
    let (width, height, total) =
        (width as usize, height as usize, runs.iter().map(|&run| run as usize).sum::<usize>());
    if total != width * height {
        return Err(format!("the mask's runs cover {total} pixels, and it is {width} by {height}"));
    }
    let ends = runs.iter().scan(0, |end, &run| Some(std::mem::replace(end, *end + run as usize)..*end));
    let on: Vec<_> = ends.skip(1).step_by(2).filter(|run| !run.is_empty()).collect();
    let (Some(first), Some(last)) = (on.first(), on.last()) else { return Ok(Vec::new()) };
    // A column to spare on each side keeps the border where it is. The plane is transposed: a row for a column.
    let columns = (first.start / height).saturating_sub(1)..((last.end - 1) / height + 2).min(width);
    let mut values = vec![0_u8; columns.len() * height];
    on.iter().for_each(|run| values[run.start - columns.start * height..][..run.len()].fill(1));
    let mut objects = trace::objects(&Plane { width: height, values }, u32::from, |_, _| 0.5)?;
    for point in objects.iter_mut().flat_map(|object| &mut object.points) {
        *point = [point[1] + columns.start as f64, point[0]];
    }
    Ok(objects.into_iter().map(|object| object.into_part(0.0)).collect())
}
