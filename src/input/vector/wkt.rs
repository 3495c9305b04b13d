//! Well-known text (WKT), with or without the `SRID=4326;` that PostGIS puts before it.

use std::borrow::Cow;

use ::wkt::Wkt;
use ::wkt::types::{LineString, Polygon};

use super::closed_lines;
use crate::input::rings::{Figure, Ring};

const KINDS: [&str; 7] =
    ["POLYGON", "MULTIPOLYGON", "LINESTRING", "MULTILINESTRING", "POINT", "MULTIPOINT", "GEOMETRYCOLLECTION"];

const CURVED_KINDS: [&str; 5] =
    ["CURVEPOLYGON", "MULTISURFACE", "COMPOUNDCURVE", "CIRCULARSTRING", "MULTICURVE"];

pub(super) const CURVED: &str =
    "the geometry has arcs, which are not read; convert the file with `ogr2ogr -nlt CONVERT_TO_LINEAR`";

/// The parser recurses into each bracket.
pub(super) const DEEPEST: usize = 32;

/// Whether WKT starts here.
pub(in crate::input) fn starts(text: &[u8]) -> bool {
    let Some(rest) = after_keywords(text) else { return false };
    let is_first_point = |inner: &[u8]| {
        let mut inner = inner.iter().filter(|&&byte| byte != b'(' && !byte.is_ascii_whitespace());
        // A label may be `Point (broken)`, but a collection does go on with a word.
        inner.next().is_none_or(|byte| !byte.is_ascii_alphabetic())
            || after_keywords(rest[1..].trim_ascii_start()).is_some()
    };
    strip_word(rest, "EMPTY").is_some() || rest.strip_prefix(b"(").is_some_and(is_first_point)
}

/// The length of the WKT that starts here, if it has no brackets.
pub(in crate::input) fn empty_length(text: &[u8]) -> Option<usize> {
    Some(text.len() - strip_word(after_keywords(text)?, "EMPTY")?.len())
}

/// What follows the SRID, the kind and the dimensions.
fn after_keywords(text: &[u8]) -> Option<&[u8]> {
    let text = match strip_word(text, "SRID=") {
        Some(rest) => rest[rest.iter().take(12).position(|&byte| byte == b';')? + 1..].trim_ascii_start(),
        None => text,
    };
    let rest = KINDS.iter().chain(&CURVED_KINDS).find_map(|kind| strip_word(text, kind))?.trim_ascii_start();
    let rest = ["ZM", "Z", "M"].iter().find_map(|dimensions| strip_word(rest, dimensions)).unwrap_or(rest);
    Some(rest.trim_ascii_start())
}

fn strip_word<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
}

/// The geometry, and its SRID if it has one.
pub(in crate::input) fn parse(text: &str) -> Result<(Figure, Option<u32>), String> {
    let (srid, text) = match text.split_once(';').filter(|_| strip_word(text.as_bytes(), "SRID=").is_some()) {
        Some((srid, rest)) => (srid["SRID=".len()..].trim().parse().ok(), rest.trim_start()),
        None => (None, text),
    };
    let mut depth = 0_usize;
    for at in memchr::memchr2_iter(b'(', b')', text.as_bytes()) {
        depth = if text.as_bytes()[at] == b'(' { depth + 1 } else { depth.saturating_sub(1) };
        if depth > DEEPEST {
            return Err(format!("the WKT is nested more than {DEEPEST} deep"));
        }
    }
    if CURVED_KINDS.iter().any(|kind| strip_word(text.as_bytes(), kind).is_some()) {
        return Err(CURVED.to_owned());
    }
    let geometry = with_dimensions(text).parse().map_err(|cause| format!("the WKT is malformed: {cause}"))?;
    let mut polygons = Vec::new();
    gather(&geometry, &mut polygons);
    Ok((Figure::declared(polygons), srid))
}

/// GDAL writes a third number, and a fourth, without the keyword that the standard asks for.
fn with_dimensions(text: &str) -> Cow<'_, str> {
    let is_bare = |kind: &str| KINDS[..6].iter().any(|known| kind.trim().eq_ignore_ascii_case(known));
    let Some((kind, rest)) = text.split_once('(').filter(|(kind, _)| is_bare(kind)) else {
        return text.into();
    };
    let first_point = rest.trim_start_matches(['(', ' ', '\n']).split([',', ')']).next().unwrap_or_default();
    match first_point.split_whitespace().count() {
        3 => format!("{kind} Z ({rest}").into(),
        4 => format!("{kind} ZM ({rest}").into(),
        _ => text.into(),
    }
}

fn gather(geometry: &Wkt<f64>, polygons: &mut Vec<Vec<Ring>>) {
    let points = |line: &LineString<f64>| line.coords().iter().map(|point| [point.x, point.y]).collect();
    let rings = |polygon: &Polygon<f64>| polygon.rings().iter().map(points).collect();
    match geometry {
        Wkt::Polygon(polygon) => polygons.push(rings(polygon)),
        Wkt::MultiPolygon(all) => polygons.extend(all.polygons().iter().map(rings)),
        Wkt::LineString(line) => polygons.extend(closed_lines(vec![points(line)])),
        Wkt::MultiLineString(all) => {
            polygons.extend(closed_lines(all.line_strings().iter().map(points).collect()))
        }
        Wkt::GeometryCollection(all) => {
            all.geometries().iter().for_each(|geometry| gather(geometry, polygons))
        }
        Wkt::Point(_) | Wkt::MultiPoint(_) => {}
    }
}
