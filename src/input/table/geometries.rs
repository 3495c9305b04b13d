//! Tables with a column of well-known text (WKT), or of well-known binary (WKB) in hexadecimal.

use super::rows::Row;
use super::sample::{Table, metadata};
use super::{Options, cells};
use crate::Result;
use crate::input::batches::Batches;
use crate::input::coordinates::Coordinates;
use crate::input::locate::{IfInRange, Locator, Placing};
use crate::input::record::{MOST_POINTS, Record};
use crate::input::rings::{Figure, too_many_points};
use crate::input::sink::Sink;
use crate::input::vector::{CrsCache, wkb, wkt};

pub(super) struct GeometryColumns {
    geometry: usize,
    /// It, and any others that hold geometry.
    all: Vec<usize>,
    id: Vec<usize>,
    label: Option<usize>,
}

pub(super) fn is_geometry(cell: &str) -> bool {
    wkt::starts(cell.as_bytes()) || wkb::starts_in_hex(cell)
}

impl GeometryColumns {
    /// `None` if no column holds geometry.
    pub fn find(table: &Table, options: &Options) -> Result<Option<Self>> {
        let all: Vec<usize> =
            (0..table.width()).filter(|&column| table.column(column).any(is_geometry)).collect();
        let names: Vec<String> = all.iter().map(|&column| table.name(column)).collect();
        let geometry = match (&options.geometry, &all[..]) {
            (_, []) => return Ok(None),
            (None, &[only]) => only,
            (None, _) => {
                let names: Vec<&str> = names.iter().map(String::as_str).collect();
                return Err(table.source.undecided("several columns hold WKT", "geometry", &names));
            }
            (Some(told), _) => match names.iter().position(|name| name.eq_ignore_ascii_case(told)) {
                Some(place) => all[place],
                None => {
                    return Err(table.source.error(format!(
                        "no column of WKT is called {told:?}; there is: {}",
                        names.join(", ")
                    )));
                }
            },
        };
        let mut id = options.columns.id.iter().map(|name| table.require(name)).collect::<Result<Vec<_>>>()?;
        if id.is_empty() {
            id.extend(table.find(&["id", "fid"]));
        }
        let label = options.columns.label.as_deref().map(|name| table.require(name)).transpose()?;
        Ok(Some(Self { geometry, all, id, label }))
    }

    pub fn describe(&self, table: &Table) -> String {
        let id: Vec<String> = self.id.iter().map(|&column| table.name(column)).collect();
        let id = if id.is_empty() { String::new() } else { format!(", id={}", id.join("+")) };
        format!("geometry in column {}{id}", table.name(self.geometry))
    }
}

pub(super) fn read(
    table: &Table,
    columns: &GeometryColumns,
    placing: &Placing,
    sink: &mut Sink,
) -> Result<()> {
    let source = table.source;
    let fields = table.fields((0..table.width()).filter(|column| !columns.all.contains(column)));
    let in_pixels =
        table.name(columns.geometry).to_ascii_lowercase().contains("pix").then_some(Coordinates::PIXELS);
    let parse = |row: super::OwnedRow| {
        let row = row.borrowed(source);
        let id: Vec<&str> = columns.id.iter().map(|&column| row.cell(column)).collect();
        let mut record = Record::at(row.position())
            .named(Some(id.join("/")))
            .with_fields(metadata(&fields, |column| row.cell(column)));
        record.label = columns.label.map(|column| cells::class(row.cell(column))).or(record.label);
        let (figure, srid) = parse_cell(row.cell(columns.geometry)).map_err(|cause| row.error(cause))?;
        Ok((record, figure, srid))
    };
    let mut locator = Locator::new(source, sink, placing, IfInRange::Unknown);
    let mut systems = CrsCache::new(source, placing);
    let mut batches = Batches::new(parse, |(record, figure, srid): (Record, Figure, Option<u32>)| {
        let declared = match srid.filter(|&srid| srid > 0) {
            Some(srid) => systems.get(&format!("EPSG:{srid}"))?,
            None => in_pixels.clone(),
        };
        locator.push(record, figure, declared)
    });
    table.each_row(|row| {
        check(row, table, columns)?;
        batches.push(row.to_owned(usize::MAX), row.cells.iter().map(|cell| cell.len()).sum())
    })?;
    batches.finish()?;
    locator.finish()
}

/// Before the row is copied and parsed, which takes many times its size.
fn check(row: &Row, table: &Table, columns: &GeometryColumns) -> Result<()> {
    if row.cells.len() > table.width() {
        return Err(row.error(format!(
            "the row has {} cells, and the header has {}",
            row.cells.len(),
            table.width()
        )));
    }
    let text = row.cell(columns.geometry).as_bytes();
    let points = if text.len() > MOST_POINTS { memchr::memchr_iter(b',', text).count() + 1 } else { 0 };
    if points > MOST_POINTS { Err(row.error(too_many_points(points))) } else { Ok(()) }
}

/// The geometry, and the number of its reference system as PostGIS writes it.
fn parse_cell(cell: &str) -> Result<(Figure, Option<u32>), String> {
    if cells::is_missing(cell) || cell.eq_ignore_ascii_case("none") {
        Ok((Figure::declared(Vec::new()), None))
    } else if wkb::starts_in_hex(cell) {
        wkb::parse_hex(cell)
    } else {
        wkt::parse(cell)
    }
}
