//! GeoJSON, as real files write it. They bend the standard, so this asks less of them.

use std::fmt;
use std::io::{Read, Seek, SeekFrom};

use serde::Deserialize;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::json::{self, JsonReader, Members};
use super::json_scanner::{Event, scan};
use super::{CrsCache, closed_lines};
use crate::input::batches::Batches;
use crate::input::coordinates::Coordinates;
use crate::input::locate::{IfInRange, Locator};
use crate::input::record::Record;
use crate::input::rings::{Figure, Point, Ring};
use crate::input::sink::Sink;
use crate::input::source::Source;
use crate::{Metadata, Position, Result, Value};

/// The bytes at the end of a file in which a `crs` that follows the features is looked for.
const TAIL: u64 = 1 << 14;

/// What QuPath calls its objects.
const QUPATH_OBJECTS: [&str; 6] = ["annotation", "detection", "cell", "tile", "tmaCore", "tma_core"];

/// A feature, or a bare geometry.
#[derive(Deserialize)]
struct Item {
    r#type: Option<Json>,
    id: Option<Box<RawValue>>,
    properties: Option<Properties>,
    geometry: Option<Box<Item>>,
    coordinates: Option<Nested>,
    geometries: Option<Vec<Item>>,
    crs: Option<Json>,
    /// As `export` writes them.
    ridx_coordinates: Option<String>,
    ridx_units: Option<String>,
}

/// PHP writes an empty object as `[]`, so this is parsed only if it is an object.
type Properties = Box<RawValue>;

/// The members of a collection but for its features.
#[derive(Deserialize)]
struct Collection {
    crs: Option<Json>,
}

struct Feature {
    record: Record,
    figure: Figure,
    /// The name of the CRS that it or its collection declares.
    crs: Option<String>,
    /// What it says of its coordinates in any other way.
    own: Option<Coordinates>,
    is_qupath: bool,
}

/// Returns `None` if there was GeoJSON. If not, returns the first document, for another reader to try.
pub(super) fn read(source: &Source, reader: &JsonReader, sink: &mut Sink) -> Result<Option<Vec<u8>>> {
    let late_crs = late_crs(source)?;
    let if_in_range = if reader.is_document { IfInRange::Degrees } else { IfInRange::Planar };
    let mut locator = Locator::new(source, sink, &reader.placing, if_in_range);
    let mut systems = CrsCache::new(source, &reader.placing);
    let mut is_from_qupath = false;
    let take = |Feature { record, figure, crs, own, is_qupath }: Feature| {
        let on_map = crs.map(|name| systems.get(&name)).transpose()?.flatten();
        is_from_qupath |= is_qupath;
        let declared = match (own, on_map) {
            (Some(own), Some(map))
                if own.frame == map.frame && own.units.is_none_or(|units| Some(units) == map.units) =>
            {
                Some(map)
            }
            (own, on_map) => own.or(on_map).or(is_from_qupath.then_some(Coordinates::PIXELS)),
        };
        locator.push(record, figure, declared)
    };
    let parse = |(position, text, crs): (Position, Vec<u8>, Option<String>)| {
        json::parse(&text)
            .and_then(|item| Feature::new(position, item, crs))
            .map_err(|cause| source.error_at(position, cause))
    };
    let mut batches = Batches::new(parse, take);

    let mut crs = None;
    let mut is_geojson = false;
    let mut first_other = None;
    scan(source, "features", "annotations", |event| {
        let (position, text) = match event {
            Event::Head(head) => {
                is_geojson |= contains(&head, "\"FeatureCollection\"");
                crs = crs_of_collection(source, &head)?.or(late_crs.clone());
                return Ok(());
            }
            Event::Document { has_list: true, text, .. } => {
                is_geojson |= contains(&text, "\"FeatureCollection\"");
                let used = crs.take();
                return match crs_of_collection(source, &text)? {
                    declared if declared == used || reader.placing.told.is_some() => Ok(()),
                    _ => Err(source.undecided("it names its CRS only after its features", "crs", &["CODE"])),
                };
            }
            Event::Item(position, text) | Event::Document { position, text, .. } => (position, text),
        };
        is_geojson = is_geojson || is_feature_or_geometry(&text);
        if !is_geojson {
            first_other.get_or_insert(text);
            return Ok(());
        }
        let size = text.len();
        batches.push((position, text, crs.clone()), size)
    })?;
    batches.finish()?;
    locator.finish()?;
    if is_geojson {
        sink.read_as("GeoJSON");
    }
    Ok((!is_geojson).then(|| first_other.unwrap_or_default()))
}

fn contains(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

/// Any other JSON is a stray file, and no damaged one.
fn is_feature_or_geometry(text: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        #[serde(default, deserialize_with = "is_there")]
        geometry: bool,
        r#type: Option<Json>,
        coordinates: Option<IgnoredAny>,
        geometries: Option<IgnoredAny>,
    }
    fn is_there<'de, D: de::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
        IgnoredAny::deserialize(value).map(|_| true)
    }
    let may_be =
        text.starts_with(b"{") && ["\"geometr", "\"coordinates\""].iter().any(|word| contains(text, word));
    may_be
        && json::parse(text).ok().is_none_or(|marks: Marks| {
            marks.geometry
                || (marks.r#type.is_some() && (marks.coordinates.is_some() || marks.geometries.is_some()))
        })
}

/// The `crs` member is from before GeoJSON's standard. It is a name, or an object with a name or a code somewhere.
fn crs_name(member: &Json) -> Option<String> {
    let said = ["/properties/name", "/properties/code", "/properties/href", "/name", ""]
        .iter()
        .find_map(|path| member.pointer(path));
    match said? {
        Json::Null => None,
        Json::String(name) => Some(name.clone()),
        other => Some(other.to_string()),
    }
}

fn crs_of_collection(source: &Source, members: &[u8]) -> Result<Option<String>> {
    let collection: Collection = json::parse(members).map_err(|cause| source.error(cause))?;
    Ok(collection.crs.as_ref().and_then(crs_name))
}

/// The `crs` that a collection names after its features. Finding it costs a pass, so the file's end must hint at one.
fn late_crs(source: &Source) -> Result<Option<String>> {
    let mut stream = source.open()?;
    let mut tail = Vec::new();
    let read = stream
        .seek(SeekFrom::Start(source.size.saturating_sub(TAIL)))
        .and_then(|_| stream.read_to_end(&mut tail));
    read.map_err(|cause| source.error(cause))?;
    let mut names = Vec::new();
    if contains(&tail, "\"crs\"") && contains(&source.start(TAIL)?, "\"features\"") {
        scan(source, "features", "annotations", |event| {
            if let Event::Document { has_list: true, text, .. } = event {
                names.push(crs_of_collection(source, &text)?);
            }
            Ok(())
        })?;
    }
    Ok(names.pop().filter(|_| names.is_empty()).flatten())
}

impl Feature {
    fn new(position: Position, mut item: Item, collection_crs: Option<String>) -> Result<Self, String> {
        let mut fields = Metadata::new();
        if let Some(properties) =
            item.properties.take().filter(|properties| properties.get().starts_with('{'))
        {
            json::flatten("", json::parse::<Members>(properties.get().as_bytes())?, &mut fields)?;
        }
        // Old versions of QuPath give every feature its Java class for an id.
        let mut key = json::text_of(item.id.as_deref())?;
        let is_java_class = key.take_if(|id| id.starts_with("Path") && id.ends_with("Object")).is_some();
        let is_qupath = is_java_class || has_qupath_fields(&fields);
        let derived_class = derived_class(&fields);
        let mut record = Record::at(position).named(key).with_fields(fields);
        record.label = record.label.or(derived_class);

        let frame = item
            .ridx_coordinates
            .take()
            .map(|name| name.parse())
            .transpose()
            .map_err(|error: crate::Error| error.to_string())?;
        let units = item
            .ridx_units
            .take()
            .map(|name| name.parse())
            .transpose()
            .map_err(|error: crate::Error| error.to_string())?;
        let own = frame.map(Coordinates::of).map(|own| Coordinates { units: units.or(own.units), ..own });
        let own_crs = item.crs.as_ref().or(item.geometry.as_ref().and_then(|geometry| geometry.crs.as_ref()));
        let crs = own_crs.and_then(crs_name).or(collection_crs);
        let mut polygons = Vec::new();
        item.gather(&mut polygons)?;
        Ok(Self { record, figure: Figure::declared(polygons), crs, own, is_qupath })
    }
}

/// Maps have properties called `object_type` too, so that one counts only beside another of QuPath's own.
fn has_qupath_fields(fields: &Metadata) -> bool {
    let names_an_object = |name: &str| matches!(fields.get(name), Some(Value::Text(kind)) if QUPATH_OBJECTS.contains(&kind.as_str()));
    names_an_object("objectType")
        || fields.contains_key("classification.colorRGB")
        || (names_an_object("object_type") && fields.contains_key("isLocked"))
}

/// QuPath lists the names of a derived class, and shows them as `Tumor: Positive`.
fn derived_class(fields: &Metadata) -> Option<String> {
    let Value::Text(names) = fields.get("classification.names")? else { return None };
    Some(serde_json::from_str::<Vec<String>>(names).ok()?.join(": "))
}

impl Item {
    fn gather(self, polygons: &mut Vec<Vec<Ring>>) -> Result<(), String> {
        for inner in
            self.geometry.map(|geometry| *geometry).into_iter().chain(self.geometries.into_iter().flatten())
        {
            inner.gather(polygons)?;
        }
        let Some(coordinates) = self.coordinates else { return Ok(()) };
        let kind = self.r#type.as_ref().and_then(Json::as_str).unwrap_or_default();
        let misfit = || format!("the coordinates are not nested as those of a {kind} are");
        match kind.to_ascii_lowercase().as_str() {
            "polygon" => polygons.push(coordinates.lines().ok_or_else(misfit)?),
            "multipolygon" => {
                for polygon in coordinates.list().ok_or_else(misfit)? {
                    polygons.push(polygon.lines().ok_or_else(misfit)?);
                }
            }
            "linestring" | "linearring" => {
                polygons.extend(closed_lines(vec![coordinates.line().ok_or_else(misfit)?]))
            }
            "multilinestring" => polygons.extend(closed_lines(coordinates.lines().ok_or_else(misfit)?)),
            "point" | "multipoint" => {}
            _ => return Err(format!("{kind:?} is no type of geometry")),
        }
        Ok(())
    }
}

/// Coordinates, to whatever depth they go. The type of their geometry may come after them.
enum Nested {
    Number(f64),
    Point(Point),
    Line(Vec<Point>),
    List(Vec<Nested>),
}

impl Nested {
    fn list(self) -> Option<Vec<Self>> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    fn line(self) -> Option<Ring> {
        match self {
            Self::Line(points) => Some(points),
            Self::List(list) if list.is_empty() => Some(Vec::new()),
            _ => None,
        }
    }

    fn lines(self) -> Option<Vec<Ring>> {
        self.list()?.into_iter().map(Self::line).collect()
    }
}

impl<'de> Deserialize<'de> for Nested {
    fn deserialize<D: de::Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_any(NestedVisitor)
    }
}

struct NestedVisitor;

impl<'de> Visitor<'de> for NestedVisitor {
    type Value = Nested;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("coordinates")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Nested, E> {
        Ok(Nested::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Nested, E> {
        Ok(Nested::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Nested, E> {
        Ok(Nested::Number(number as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Nested, A::Error> {
        match items.next_element()? {
            None => Ok(Nested::List(Vec::new())),
            Some(Nested::Number(x)) => {
                let y = items
                    .next_element()?
                    .ok_or_else(|| de::Error::custom("a point has an x without its y"))?;
                while items.next_element::<IgnoredAny>()?.is_some() {}
                Ok(Nested::Point([x, y]))
            }
            Some(Nested::Point(first)) => {
                let mut points = vec![first];
                while let Some(next) = items.next_element()? {
                    let Nested::Point(point) = next else {
                        return Err(de::Error::custom("a line holds what is no point"));
                    };
                    points.push(point);
                }
                Ok(Nested::Line(points))
            }
            Some(first) => {
                let mut list = vec![first];
                while let Some(next) = items.next_element()? {
                    list.push(next);
                }
                Ok(Nested::List(list))
            }
        }
    }
}
