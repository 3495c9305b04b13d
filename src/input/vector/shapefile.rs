//! Shapefiles, with the attributes in their .dbf and the reference system in their .prj.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use shapefile::dbase::encoding::DynEncoding;
use shapefile::dbase::{FieldValue, ReaderBuilder};
use shapefile::{PolygonRing, Shape, ShapeReader};

use crate::input::record::{Part, Record};
use crate::input::rings::nest;
use crate::input::sink::Sink;
use crate::input::text::Text;
use crate::input::vector::locate::Locator;
use crate::{Error, Frame, Position, Result, Value};

pub(in crate::input) fn read(sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    let beside = |ending: &str| -> Option<PathBuf> {
        [ending, &ending.to_ascii_uppercase()]
            .map(|ending| file.path.with_extension(ending))
            .into_iter()
            .find(|path| path.is_file())
    };
    let text = |ending: &str| {
        beside(ending).map(|path| Text::open(&path, &file.name).map(|text| text.sample)).transpose()
    };
    let frame =
        text("prj")?.and_then(|system| match system.trim_start().get(..4)?.to_ascii_uppercase().as_str() {
            "GEOG" | "GEOD" => Some(Frame::LonLat),
            "PROJ" | "LOCA" => Some(Frame::Planar),
            _ => None,
        });
    let in_table =
        |cause: &dyn ToString| Error::input(file.path.with_extension("dbf").display(), cause.to_string());
    let code_page = text("cpg")?;
    let table = beside("dbf").map(|path| {
        let encoding = encoding(code_page.as_deref(), &path);
        encoding.into_iter().fold(ReaderBuilder::new(), ReaderBuilder::with_encoding).open(path)
    });
    let mut table = table.transpose().map_err(|error| in_table(&error))?;
    let mut rows = table.as_mut().map(|table| table.iter_records());
    let mut shapes = ShapeReader::from_path(&file.path).map_err(|error| file.error(error))?;

    let mut locator = Locator::new(sink, frame, None);
    for (position, shape) in (0..).map(Position::Record).zip(shapes.iter_shapes()) {
        let parts = parts(shape.map_err(|error| file.error_at(position, error))?);
        let row = rows.as_mut().map(|rows| rows.next().ok_or_else(|| in_table(&"it has fewer rows than the .shp has shapes; if rows were deleted, save the layer afresh")));
        let row = row.transpose()?.transpose().map_err(|error| in_table(&error))?;
        let fields = row.into_iter().flatten().filter_map(|(name, value)| Some((name, value_of(value)?)));
        locator.push(Record::at(position).with_fields(fields.collect()), parts, None)?;
    }
    if rows.is_some_and(|mut rows| rows.next().is_some_and(|row| row.is_ok())) {
        return Err(in_table(&"it has more rows than the .shp has shapes"));
    }
    locator.finish(Some("shapefile"))
}

/// The encoding that a .cpg names, as `1252`, `ANSI 1252` or `windows-1252`. With none the table's header does, in
/// byte 29, where `dbase` knows the usual values but for 87, "ANSI".
fn encoding(code_page: Option<&str>, table: &Path) -> Option<DynEncoding> {
    let mut header = [0; 30];
    let mut is_ansi =
        || File::open(table).and_then(|mut file| file.read_exact(&mut header)).is_ok() && header[29] == 87;
    let name = code_page.or_else(|| is_ansi().then_some("1252"))?.trim();
    DynEncoding::from_name(name).or_else(|| DynEncoding::from_name(name.rsplit([' ', '-']).next()?))
}

fn parts(shape: Shape) -> Vec<Part> {
    // The three kinds of point share no trait.
    macro_rules! points {
        ($rings:expr) => {
            $rings.map(|ring| ring.iter().map(|point| [point.x, point.y]).collect::<Vec<_>>())
        };
    }
    // Many writers ignore the rule that holes run anticlockwise, so nesting tells them apart.
    match shape {
        Shape::Polygon(polygon) => {
            nest::parts(points!(polygon.rings().iter().map(PolygonRing::points)).collect())
        }
        Shape::PolygonM(polygon) => {
            nest::parts(points!(polygon.rings().iter().map(PolygonRing::points)).collect())
        }
        Shape::PolygonZ(polygon) => {
            nest::parts(points!(polygon.rings().iter().map(PolygonRing::points)).collect())
        }
        Shape::Polyline(lines) => points!(lines.parts().iter()).filter_map(Part::line).collect(),
        Shape::PolylineM(lines) => points!(lines.parts().iter()).filter_map(Part::line).collect(),
        Shape::PolylineZ(lines) => points!(lines.parts().iter()).filter_map(Part::line).collect(),
        _ => Vec::new(),
    }
}

fn value_of(field: FieldValue) -> Option<Value> {
    let number = |number: f64| number.is_finite().then_some(Value::Number(number));
    let day = |date: shapefile::dbase::Date| {
        format!("{:04}-{:02}-{:02}", date.year(), date.month(), date.day()).into()
    };
    match field {
        FieldValue::Character(text) => text.map(Value::Text),
        FieldValue::Memo(text) => Some(text.into()),
        FieldValue::Numeric(value) => number(value?),
        // By way of its digits, so that 0.1 stays 0.1.
        FieldValue::Float(value) => number(value?.to_string().parse().ok()?),
        FieldValue::Currency(value) | FieldValue::Double(value) => number(value),
        FieldValue::Integer(value) => Some(value.into()),
        FieldValue::Logical(flag) => flag.map(Value::Bool),
        FieldValue::Date(date) => date.map(day),
        FieldValue::DateTime(moment) => Some(day(moment.date())),
    }
}
