//! Shapefiles: the geometry in a .shp, in the order of its .shx, with the attributes in a .dbf and the CRS in a .prj.

use std::io::{self, BufReader, Read};

use super::dbf::{AttributeRow, Attributes};
use super::{CrsCache, closed_lines};
use crate::input::locate::{IfInRange, Locator, Placing};
use crate::input::record::{MOST_POINTS, Record};
use crate::input::rings::{Figure, Point, Ring, too_many_points};
use crate::input::sink::{Reader, Sink};
use crate::input::source::{Source, Stream};
use crate::input::text::{SAMPLE, Text};
use crate::{Position, Result};

/// The bytes before the first record, in a .shp and in a .shx.
const HEADER: usize = 100;
const MAGIC: [u8; 4] = 9994_u32.to_be_bytes();

/// The bytes before a record's content: its number and its length.
const RECORD_HEAD: u64 = 8;

/// In the content of lines and polygons: a type, a box, and the counts of parts and of points.
const CONTENT_HEAD: usize = 44;

pub(in crate::input) struct ShapefileReader {
    pub placing: Placing,
}

/// The files of one shapefile.
pub(super) struct Layer {
    pub shp: Source,
    pub shx: Option<Source>,
    pub dbf: Option<Source>,
    pub prj: Option<Source>,
    pub cpg: Option<Source>,
    /// If it is one of several in a source.
    pub name: Option<String>,
}

impl Reader for ShapefileReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let [shx, dbf, prj, cpg] = ["shx", "dbf", "prj", "cpg"].map(|ending| source.beside(ending));
        self.read_layer(
            &Layer { shp: source.clone(), shx: shx?, dbf: dbf?, prj: prj?, cpg: cpg?, name: None },
            sink,
        )
    }
}

impl ShapefileReader {
    pub(super) fn read_layer(&self, layer: &Layer, sink: &mut Sink) -> Result<()> {
        let text = |file: &Option<Source>| file.as_ref().map(|file| Text::sample(file, SAMPLE)).transpose();
        let source = &layer.shp;
        let declared = CrsCache::new(source, &self.placing).get(&text(&layer.prj)?.unwrap_or_default())?;
        let code_page = text(&layer.cpg)?;
        let mut attributes =
            layer.dbf.as_ref().map(|dbf| Attributes::open(dbf, code_page.as_deref())).transpose()?;
        let mut shapes = Shapes::open(layer)?;

        sink.read_as("shapefile");
        let mut locator = Locator::new(source, sink, &self.placing, IfInRange::Unknown);
        for number in 0.. {
            let position = Position::Record(number);
            let Some(mut figure) = shapes.next().map_err(|cause| source.error_at(position, cause))? else {
                break;
            };
            let mut record =
                Record::at(position).named(layer.name.as_ref().map(|name| format!("{name}/{number}")));
            match attributes.as_mut().map(Attributes::next).transpose()? {
                Some(AttributeRow::Fields(fields)) => record = record.with_fields(fields),
                Some(AttributeRow::Deleted) => {
                    record.why_empty = Some("a row that was deleted");
                    figure.polygons.clear();
                }
                None => {}
            }
            record.metadata.extend(layer.name.as_deref().map(|name| ("layer".to_owned(), name.into())));
            locator.push(record, figure, declared.clone())?;
        }
        attributes.map_or(Ok(()), Attributes::finish)?;
        locator.finish()
    }
}

struct Shapes {
    shp: BufReader<Box<dyn Stream>>,
    /// Where `shp` is.
    offset: u64,
    /// As its header gives it.
    size: u64,
    /// An editor may leave records out of order, or dead ones among them, and only this tells.
    shx: Option<BufReader<Box<dyn Stream>>>,
    /// The records that `shx` has yet to give.
    indexed: u64,
}

impl Shapes {
    fn open(layer: &Layer) -> Result<Self> {
        let open = |source: &Source| {
            let mut reader = BufReader::with_capacity(1 << 16, source.open()?);
            let mut header = [0; HEADER];
            if reader.read_exact(&mut header).is_err() || !header.starts_with(&MAGIC) {
                return Err(source.error("this is no part of a shapefile, or it is cut short"));
            }
            match words(&header[24..]) {
                size if size > source.size => {
                    Err(source.error(format!("it is cut short: it has {} bytes of {size}", source.size)))
                }
                size => Ok((reader, size)),
            }
        };
        let (shp, size) = open(&layer.shp)?;
        let (shx, index_size) = layer.shx.as_ref().map(open).transpose()?.unzip();
        let indexed = index_size.map_or(0, |size| size.saturating_sub(HEADER as u64) / RECORD_HEAD);
        Ok(Self { shp, offset: HEADER as u64, size, shx, indexed })
    }

    fn next(&mut self) -> Result<Option<Figure>, String> {
        let cut_short = |error: io::Error| format!("the file is cut short or cannot be read: {error}");
        let mut head = [0; RECORD_HEAD as usize];
        match &mut self.shx {
            Some(_) if self.indexed == 0 => return Ok(None),
            Some(shx) => {
                self.indexed -= 1;
                shx.read_exact(&mut head).map_err(cut_short)?;
                let start = words(&head);
                if start == 0 {
                    return Ok(Some(Figure::declared(Vec::new())));
                }
                self.shp.seek_relative(start as i64 - self.offset as i64).map_err(cut_short)?;
                self.offset = start;
            }
            None if self.offset >= self.size => return Ok(None),
            None => {}
        }
        self.shp.read_exact(&mut head).map_err(cut_short)?;
        let length = words(&head[4..]);
        self.offset += RECORD_HEAD + length;
        let mut content = self.shp.by_ref().take(length);
        let figure = read_content(&mut content, length).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => error.to_string(),
            _ => cut_short(error),
        })?;
        // Heights and measures follow the points.
        let rest = content.limit() as i64;
        self.shp.seek_relative(rest).map_err(cut_short)?;
        Ok(Some(figure))
    }
}

/// Sizes and offsets are big-endian, and count pairs of bytes.
fn words(bytes: &[u8]) -> u64 {
    2 * bytes.first_chunk().map_or(0, |&word| u64::from(u32::from_be_bytes(word)))
}

fn read_content(content: &mut impl Read, length: u64) -> io::Result<Figure> {
    let malformed = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    let mut head = [0; CONTENT_HEAD];
    content.read_exact(&mut head[..4])?;
    // With heights the type is 10 more, and with measures 20.
    let is_polygon = match head[0] {
        3 | 13 | 23 => false,
        5 | 15 | 25 => true,
        0 | 1 | 8 | 11 | 18 | 21 | 28 | 31 => return Ok(Figure::declared(Vec::new())),
        other => return Err(malformed(format!("the record has the unknown type {other}"))),
    };
    content.read_exact(&mut head[4..])?;
    let count = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
    let [parts, points] = [9, 10].map(|word| count(&head.as_chunks().0[word]));
    if points > MOST_POINTS {
        return Err(malformed(too_many_points(points)));
    } else if parts > points.max(1) || (CONTENT_HEAD + 4 * parts + 16 * points) as u64 > length {
        return Err(malformed(format!("the record is too short for its {parts} parts and {points} points")));
    }
    let mut bytes = vec![0; 4 * parts + 16 * points];
    content.read_exact(&mut bytes)?;
    let (starts, coordinates) = bytes.split_at(4 * parts);
    let starts: Vec<usize> = starts.as_chunks().0.iter().map(count).chain([points]).collect();
    let coordinates: &[[[u8; 8]; 2]] = coordinates.as_chunks::<8>().0.as_chunks().0;
    let ring = |ends: &[usize]| -> Option<Ring> {
        Some(
            coordinates
                .get(ends[0]..ends[1])?
                .iter()
                .map(|point| point.map(f64::from_le_bytes))
                .collect::<Vec<Point>>(),
        )
    };
    let rings = starts.windows(2).map(ring).collect::<Option<Vec<_>>>();
    let rings = rings.ok_or_else(|| malformed("the record's parts are out of order".to_owned()))?;
    // Many writers ignore the rule that holes run anticlockwise, so nesting tells them apart.
    Ok(Figure::declared(if is_polygon { vec![rings] } else { closed_lines(rings) }))
}
