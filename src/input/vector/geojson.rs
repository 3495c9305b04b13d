//! GeoJSON features.

use geojson::{GeometryValue, LineStringType};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};

use crate::input::record::{Part, Record};
use crate::input::sink::Sink;
use crate::input::vector::json::{self, Batches};
use crate::input::vector::locate::Locator;
use crate::{Frame, Metadata, Position, Result};

/// A feature, a bare geometry, or something else altogether. Real files bend the standard, so this asks less.
#[derive(Deserialize)]
struct Item {
    r#type: Option<Json>,
    id: Option<Json>,
    properties: Option<Map<String, Json>>,
    geometry: Option<geojson::Geometry>,
    coordinates: Option<Box<RawValue>>,
    geometries: Option<Vec<geojson::Geometry>>,
    /// As `export` writes it.
    ridx_coordinates: Option<String>,
}

/// Takes the items of one file.
pub(in crate::input) struct Features<'a, 'b> {
    locator: Locator<'a, 'b>,
    batches: Batches<'b, (Record, Vec<Part>, Option<Frame>)>,
    any: bool,
}

impl<'a, 'b> Features<'a, 'b> {
    pub fn new(sink: &'a mut Sink<'b>, sample: &str) -> Result<Self> {
        let (batches, locator) = (Batches::new(sink.file), Locator::new(sink, None, Some(Frame::LonLat)));
        let mut features = Self { batches, locator, any: false };
        let system = sample.split("\"features\"").next().and_then(|top| top.split_once("\"crs\""));
        system.map_or(Ok(()), |(_, system)| features.state(system)).map(|()| features)
    }

    /// Takes the `crs` member, by which GeoJSON from before its standard names its reference system. It may come
    /// after the features.
    pub fn state(&mut self, system: &str) -> Result<()> {
        match epsg_code(system) {
            Some(2000..3800 | 3857 | 20100..33000) => return self.locator.state(Frame::Planar),
            // Nearly all of these are in degrees, and the values tell the rest.
            None | Some(4000..5000 | 6318 | 6668 | 7844) => {}
            Some(_) => self.locator.doubt(),
        }
        Ok(())
    }

    pub fn push(&mut self, position: Position, item: Box<str>) -> Result<()> {
        // Any other JSON is a stray file, and no damaged one.
        let may_be_ours = item.starts_with('{')
            && ["\"geometry\"", "\"coordinates\""].iter().any(|word| item.contains(word));
        self.any |= may_be_ours;
        if self.any && self.batches.push(position, item) { self.advance() } else { Ok(()) }
    }

    /// Returns whether there was any feature.
    pub fn finish(mut self) -> Result<bool> {
        (0..2).try_for_each(|_| self.advance())?;
        self.locator.finish(self.any.then_some("GeoJSON")).map(|()| self.any)
    }

    fn advance(&mut self) -> Result<()> {
        self.batches.advance(feature, |(record, parts, own)| {
            let marks = ["objectType", "object_type", "isLocked", "classification.colorRGB"];
            // QuPath's features are in pixels.
            if marks.iter().any(|name| record.metadata.contains_key(*name)) {
                self.locator.state(Frame::Image)?;
            }
            self.locator.push(record, parts, own)
        })
    }
}

fn epsg_code(system: &str) -> Option<u32> {
    system.split_once("EPSG")?.1.split('"').next()?.rsplit(':').next()?.parse().ok()
}

fn feature(position: Position, item: Item) -> Result<(Record, Vec<Part>, Option<Frame>), String> {
    let bare = item
        .coordinates
        .zip(item.r#type)
        .map(|(points, kind)| serde_json::from_str(&format!("{{\"type\":{kind},\"coordinates\":{points}}}")));
    let geometries = item.geometry.into_iter().chain(item.geometries.into_iter().flatten());
    let (mut parts, mut fields) = (Vec::new(), Metadata::new());
    for geometry in geometries.chain(bare.transpose().map_err(|error| error.to_string())?) {
        gather(&geometry.value, &mut parts);
    }
    json::flatten("", item.properties.unwrap_or_default(), &mut fields);
    // Old versions of QuPath give every feature its Java class for an id.
    let key = item
        .id
        .and_then(json::value_of)
        .filter(|id| !id.to_string().starts_with("Path") || !id.to_string().ends_with("Object"));
    let frame = item
        .ridx_coordinates
        .map(|name| name.parse::<Frame>())
        .transpose()
        .map_err(|error| error.to_string())?;
    Ok((Record::at(position).named(key).with_fields(fields), parts, frame))
}

fn gather(geometry: &GeometryValue, parts: &mut Vec<Part>) {
    let point = |point: &geojson::Position| {
        [0, 1].map(|axis| point.as_slice().get(axis).copied().unwrap_or(f64::NAN))
    };
    let points = |line: &LineStringType| line.iter().map(point).collect();
    match geometry {
        GeometryValue::Polygon { coordinates } => parts.extend(Part::polygon(coordinates, points)),
        GeometryValue::MultiPolygon { coordinates } => {
            parts.extend(coordinates.iter().filter_map(|rings| Part::polygon(rings, points)))
        }
        GeometryValue::LineString { coordinates } => parts.extend(Part::line(points(coordinates))),
        GeometryValue::MultiLineString { coordinates } => {
            parts.extend(coordinates.iter().map(points).filter_map(Part::line))
        }
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().for_each(|inner| gather(&inner.value, parts))
        }
        GeometryValue::Point { .. } | GeometryValue::MultiPoint { .. } => {}
    }
}
