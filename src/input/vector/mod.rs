//! Maps, drawings, annotations and digitisers' files: the formats that say where their rings are.

mod archive;
mod chain_code;
mod coco;
mod code_page;
mod dbf;
mod drawing;
mod geojson;
mod json;
mod json_scanner;
mod labelme;
pub(super) mod pixel_chain;
mod roi;
mod shapefile;
mod svg;
mod systems;
mod tps;
pub(super) mod wkb;
pub(super) mod wkt;

pub(super) use archive::ZipReader;
pub(super) use chain_code::{ChainReader, is_chain_code};
pub(super) use json::{JsonReader, is_json};
pub(super) use roi::RoiReader;
pub(super) use shapefile::ShapefileReader;
pub(super) use svg::{SvgReader, kind_of_xml};
pub(super) use systems::CrsCache;
pub(super) use tps::{TpsReader, is_tps};

use super::rings::{self, Curve, Point, Ring};
use crate::Frame;

/// The polygons that the lines of one record make: each that ends where it starts, and those that meet end to end.
fn closed_lines(lines: Vec<Vec<Point>>) -> Vec<Vec<Ring>> {
    let (closed, open): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.first() == line.last());
    let open = open.into_iter().filter(|line| Frame::Planar.check(line).is_ok());
    let curves: Vec<Curve> = open.map(|points| Curve { points, slack: 0.0 }).collect();
    let joined = if curves.len() > 1 { rings::join(&curves, 0.0) } else { Vec::new() };
    closed.into_iter().chain(joined.into_iter().map(|joined| joined.ring)).map(|ring| vec![ring]).collect()
}
