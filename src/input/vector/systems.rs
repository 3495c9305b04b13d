//! The reference systems that a file declares.

use crate::input::coordinates::Coordinates;
use crate::input::locate::Placing;
use crate::input::source::Source;
use crate::{Crs, Result};

/// Keeps the last, since each record of a file may repeat it.
pub(in crate::input) struct CrsCache<'a> {
    source: &'a Source,
    /// Whether the user has said what the coordinates are, so that the file's word need not be understood.
    is_overruled: bool,
    last: Option<(String, Coordinates)>,
}

impl<'a> CrsCache<'a> {
    pub fn new(source: &'a Source, placing: &Placing) -> Self {
        Self { source, is_overruled: placing.told.is_some() && !placing.is_presumed, last: None }
    }

    /// From a code or from WKT. `None` if the text is empty.
    pub fn get(&mut self, text: &str) -> Result<Option<Coordinates>> {
        if self.is_overruled || text.trim().is_empty() {
            return Ok(None);
        }
        if self.last.as_ref().is_none_or(|(last, _)| last != text) {
            let known =
                Crs::parse(text).map(Coordinates::on_map).or_else(|cause| by_keyword(text).ok_or(cause));
            let unknown = |cause: String| {
                let cause = format!(
                    "{cause}; reproject the file, name its CRS by a code, or take its map as it is drawn"
                );
                self.source.undecided(cause, "coordinates", &["planar"])
            };
            self.last = Some((text.to_owned(), known.map_err(unknown)?));
        }
        Ok(self.last.as_ref().map(|(_, coordinates)| coordinates.clone()))
    }
}

/// WKT that places nothing on the Earth may still say whether it is angles or a plane.
fn by_keyword(wkt: &str) -> Option<Coordinates> {
    let wkt = wkt.trim_start().to_ascii_uppercase();
    let names_a_projection = wkt.contains("PROJECTION[") || wkt.contains("METHOD[");
    match wkt.split_once('[')?.0.trim_end() {
        "GEOGCS" | "GEOGCRS" => Some(Coordinates::DEGREES),
        "LOCAL_CS" | "ENGCRS" | "ENGINEERINGCRS" => Some(Coordinates::PLANAR),
        "PROJCS" if !names_a_projection => Some(Coordinates::PLANAR),
        _ => None,
    }
}
