//! Well-known binary (WKB), in ISO's form and in PostGIS's extended one.

use super::closed_lines;
use super::wkt::{CURVED, DEEPEST};
use crate::input::rings::{Figure, Point, Ring};

/// PostGIS's flags in a geometry's type.
const HAS_Z: u32 = 1 << 31;
const HAS_M: u32 = 1 << 30;
const HAS_SRID: u32 = 1 << 29;

const CUT_SHORT: &str = "the WKB is cut short";

/// Whether a cell starts as WKB does. PostgreSQL puts `\x` before binary.
pub(in crate::input) fn starts_in_hex(cell: &str) -> bool {
    let digits = cell.strip_prefix("\\x").unwrap_or(cell).as_bytes();
    let mut start = [0; 9];
    digits.get(..18).is_some_and(|digits| hex::decode_to_slice(digits, &mut start).is_ok())
        && Parser { bytes: &start, is_little_endian: true, srid: None }.head().is_ok()
}

/// The geometry, and its SRID if it has one.
pub(in crate::input) fn parse_hex(cell: &str) -> Result<(Figure, Option<u32>), String> {
    let bytes = hex::decode(cell.strip_prefix("\\x").unwrap_or(cell));
    let bytes = bytes.map_err(|error| format!("the WKB is not hexadecimal: {error}"))?;
    let mut parser = Parser { bytes: &bytes, is_little_endian: true, srid: None };
    let mut polygons = Vec::new();
    let mut lines = Vec::new();
    parser.geometry(0, &mut polygons, &mut lines)?;
    if !parser.bytes.is_empty() {
        return Err("the WKB goes on past its geometry".to_owned());
    }
    polygons.extend(closed_lines(lines));
    Ok((Figure::declared(polygons), parser.srid))
}

struct Parser<'a> {
    bytes: &'a [u8],
    is_little_endian: bool,
    srid: Option<u32>,
}

/// What starts each geometry.
struct Head {
    kind: u32,
    /// The numbers in a point.
    dimensions: usize,
}

impl Parser<'_> {
    /// The next bytes, least significant first.
    fn word<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let (word, rest) = self.bytes.split_first_chunk().ok_or(CUT_SHORT)?;
        self.bytes = rest;
        let mut word = *word;
        if !self.is_little_endian {
            word.reverse();
        }
        Ok(word)
    }

    fn count(&mut self) -> Result<u32, String> {
        self.word().map(u32::from_le_bytes)
    }

    fn head(&mut self) -> Result<Head, String> {
        let [order] = self.word()?;
        self.is_little_endian = order == 1;
        let flagged = self.count()?;
        if flagged & HAS_SRID != 0 {
            self.srid = Some(self.count()?);
        }
        // ISO adds 1,000 for Z, 2,000 for M, and 3,000 for both.
        let code = flagged & !(HAS_Z | HAS_M | HAS_SRID);
        if order > 1 || code >= 4000 || !(1..=12).contains(&(code % 1000)) {
            return Err(format!("the WKB has a geometry of the unknown type {code}"));
        }
        let more = (code / 1000).count_ones() + (flagged & (HAS_Z | HAS_M)).count_ones();
        Ok(Head { kind: code % 1000, dimensions: 2 + more as usize })
    }

    fn point(&mut self, dimensions: usize) -> Result<Point, String> {
        let point = [self.word()?, self.word()?].map(f64::from_le_bytes);
        self.bytes = self.bytes.get(8 * (dimensions - 2)..).ok_or(CUT_SHORT)?;
        Ok(point)
    }

    fn line(&mut self, dimensions: usize) -> Result<Ring, String> {
        (0..self.count()?).map(|_| self.point(dimensions)).collect()
    }

    fn geometry(
        &mut self,
        depth: usize,
        polygons: &mut Vec<Vec<Ring>>,
        lines: &mut Vec<Ring>,
    ) -> Result<(), String> {
        let Head { kind, dimensions } = self.head()?;
        match kind {
            _ if depth > DEEPEST => return Err(format!("the WKB is nested more than {DEEPEST} deep")),
            1 => _ = self.point(dimensions)?,
            2 => lines.push(self.line(dimensions)?),
            3 => polygons.push((0..self.count()?).map(|_| self.line(dimensions)).collect::<Result<_, _>>()?),
            4..=7 => (0..self.count()?).try_for_each(|_| self.geometry(depth + 1, polygons, lines))?,
            _ => return Err(CURVED.to_owned()),
        }
        Ok(())
    }
}
