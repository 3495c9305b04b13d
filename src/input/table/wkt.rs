//! Tables with a column of well-known text (WKT).

use std::borrow::Cow;

use rayon::prelude::*;
use wkt::Wkt;
use wkt::types::LineString;

use crate::input::record::{Part, Record};
use crate::input::sink::Sink;
use crate::input::table::columns::Preview;
use crate::input::text::Text;
use crate::input::vector::locate::Locator;
use crate::{Frame, Metadata, Position, Result};

const KINDS: [&str; 7] =
    ["POLYGON", "MULTIPOLYGON", "LINESTRING", "MULTILINESTRING", "POINT", "MULTIPOINT", "GEOMETRYCOLLECTION"];

/// The parser recurses into each bracket.
const DEEPEST: usize = 32;

/// About how many bytes of geometry are parsed at a time.
const BATCH: usize = 2 << 20;

/// The number of a reference system, as PostGIS writes it, and the rest.
fn split_srid(cell: &str) -> (Option<&str>, &str) {
    let split = cell
        .get(..5)
        .filter(|start| start.eq_ignore_ascii_case("SRID="))
        .and_then(|_| cell[5..].split_once(';'));
    split.map_or((None, cell), |(srid, rest)| (Some(srid), rest.trim_start()))
}

pub(in crate::input) fn recognises(cell: &str) -> bool {
    let start: String = split_srid(cell)
        .1
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(32)
        .collect::<String>()
        .to_ascii_uppercase();
    let mut rests = KINDS
        .iter()
        .filter_map(|kind| start.strip_prefix(kind))
        .map(|rest| rest.trim_start_matches(['Z', 'M']));
    rests
        .any(|rest| rest == "EMPTY" || (rest.starts_with('(') && rest.contains(|c: char| c.is_ascii_digit())))
}

pub(in crate::input) fn read(text: Text, preview: &Preview, sink: &mut Sink) -> Result<()> {
    let (file, inputs, id) = (sink.file, sink.inputs, preview.find(&["id", "fid"]));
    let geometries: Vec<usize> =
        (0..preview.width()).filter(|&column| preview.column(column).any(recognises)).collect();
    let names = || geometries.iter().map(|&column| preview.name(column)).collect::<Vec<_>>().join(", ");
    let chosen = sink.inputs.geometry.as_ref().map(|name| {
        (name, geometries.iter().find(|&&column| preview.name(column).eq_ignore_ascii_case(name)))
    });
    let column = match (chosen, &geometries[..]) {
        (Some((_, Some(&column))), _) | (None, &[column]) => column,
        (Some((name, None)), _) => {
            return Err(file.error(format!("no column of WKT is called {name:?}; there is: {}", names())));
        }
        (None, _) => {
            return Err(
                file.error(format!("several columns hold WKT ({}); choose one with --geometry", names()))
            );
        }
    };
    let frame = match preview.column(column).find_map(|cell| split_srid(cell).0) {
        Some("4326" | "4269" | "4258") => Some(Frame::LonLat),
        _ => preview.name(column).to_ascii_lowercase().contains("pix").then_some(Frame::Image),
    };
    let mut locator = Locator::new(sink, frame, None);
    let mut flush = |rows: Vec<(Position, Vec<String>)>| {
        let mut fields = vec![Metadata::new(); rows.len()];
        for other in (0..preview.header.len())
            .filter(|other| !geometries.contains(other) && !preview.header[*other].is_empty())
        {
            let filled = rows.iter().zip(&mut fields).filter_map(|((_, cells), fields)| {
                Some((fields, cells.get(other).filter(|cell| !cell.is_empty())?.as_str()))
            });
            let (fields, cells): (Vec<_>, Vec<&str>) = filled.unzip();
            let values = preview.field(other, inputs).values_or_texts(&cells);
            fields
                .into_iter()
                .zip(values)
                .for_each(|(fields, value)| fields.extend(value.map(|value| (preview.name(other), value))));
        }
        let parsed: Vec<_> =
            rows.par_iter().map(|(_, cells)| parse(cells.get(column).map_or("", String::as_str))).collect();
        rows.iter().zip(fields).zip(parsed).try_for_each(|(((position, cells), fields), parts)| {
            let record = Record::at(*position).named(id.and_then(|id| cells.get(id))).with_fields(fields);
            locator.push(record, parts.map_err(|cause| file.error_at(*position, cause))?, None)
        })
    };
    let (mut rows, mut bytes) = (Vec::new(), 0);
    preview.each_row(text, |row| {
        if row.cells.len() > preview.width() {
            return Err(row.error(format!(
                "the row has {} cells, and the header has {}; WKT with commas needs quotation marks",
                row.cells.len(),
                preview.width()
            )));
        }
        rows.push((row.position(), row.owned()));
        bytes += row.cells.iter().map(|cell| cell.len() + 64).sum::<usize>();
        if bytes < BATCH {
            return Ok(());
        }
        bytes = 0;
        flush(std::mem::take(&mut rows))
    })?;
    flush(rows)?;
    locator.finish(Some("WKT"))
}

fn parse(cell: &str) -> Result<Vec<Part>, String> {
    let (text, mut parts, mut depth) = (split_srid(cell).1, Vec::new(), 0_usize);
    for byte in text.bytes() {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        if depth > DEEPEST {
            return Err(format!("the WKT is nested more than {DEEPEST} deep"));
        }
    }
    if !(text.is_empty() || ["na", "null", "none"].iter().any(|word| text.eq_ignore_ascii_case(word))) {
        let geometry =
            with_dimensions(text).parse().map_err(|cause| format!("the WKT is malformed: {cause}"))?;
        gather(&geometry, &mut parts);
    }
    Ok(parts)
}

/// GDAL writes a third number, and a fourth, without the keyword that the standard asks for.
fn with_dimensions(text: &str) -> Cow<'_, str> {
    let Some((kind, rest)) = text
        .split_once('(')
        .filter(|(kind, _)| KINDS[..6].iter().any(|known| kind.trim().eq_ignore_ascii_case(known)))
    else {
        return text.into();
    };
    match rest
        .trim_start_matches(['(', ' '])
        .split([',', ')'])
        .next()
        .map(|point| point.split_whitespace().count())
    {
        Some(3) => format!("{kind} Z ({rest}").into(),
        Some(4) => format!("{kind} ZM ({rest}").into(),
        _ => text.into(),
    }
}

fn gather(geometry: &Wkt<f64>, parts: &mut Vec<Part>) {
    let points = |line: &LineString<f64>| line.coords().iter().map(|point| [point.x, point.y]).collect();
    match geometry {
        Wkt::Polygon(polygon) => parts.extend(Part::polygon(polygon.rings(), points)),
        Wkt::MultiPolygon(all) => {
            parts.extend(all.polygons().iter().filter_map(|polygon| Part::polygon(polygon.rings(), points)))
        }
        Wkt::LineString(line) => parts.extend(Part::line(points(line))),
        Wkt::MultiLineString(all) => {
            parts.extend(all.line_strings().iter().map(points).filter_map(Part::line))
        }
        Wkt::GeometryCollection(all) => all.geometries().iter().for_each(|geometry| gather(geometry, parts)),
        Wkt::Point(_) | Wkt::MultiPoint(_) => {}
    }
}
