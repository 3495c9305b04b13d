//! The options for reading as text: as a user types them, and as an index remembers them.

use std::collections::BTreeMap;
use std::path::Path;

use super::source::Source;
use super::text::{self, Text};
use super::{Columns, Inputs, table};
use crate::error::choose;
use crate::{Crs, Error, Result};

/// Values by their options' names.
pub(super) type Settings = BTreeMap<String, String>;

pub(super) const METADATA: &str = "metadata";
pub(super) const KEY: &str = "key";
pub(super) const LAYER: &str = "layer";
pub(super) const ID_PREFIX: &str = "id_prefix";

/// Whether an option says what shapes a collection is of, and not what is in one file.
pub(super) fn is_general(option: &str, among: &Settings) -> bool {
    ["objects", "split", "label", "id_from", KEY, METADATA].contains(&option)
        || (option == ID_PREFIX && among.contains_key(KEY))
}

/// Whether the user has given this option, or another that settles the same thing.
pub(super) fn is_overridden(option: &str, given: &Settings) -> bool {
    let rivals = [["coordinates", "crs"], ["id_from", KEY]];
    let has_rival =
        |pair: &[&str; 2]| pair.contains(&option) && pair.iter().any(|&name| given.contains_key(name));
    given.contains_key(option) || rivals.iter().any(has_rival)
}

impl Inputs {
    /// Sets the option that the method of this name does, from text as a user would type it.
    ///
    /// ```
    /// let inputs = ridx::formats::Inputs::new(["wings.csv"]).set("columns", "x=east,y=north")?.set("decimal", ",")?;
    /// # Ok::<(), ridx::Error>(())
    /// ```
    pub fn set(mut self, option: &str, value: &str) -> Result<Self> {
        Ok(match option {
            "format" => self.format(value.parse()?),
            "objects" => self.objects(value.parse()?),
            "background" => self.background(value.parse()?),
            "pick" | "crop" | "scale" => {
                self.pictures.set(option, value).map_err(Error::Usage)?;
                self
            }
            "split" => self.split(choose("values of split", value, &[("true", true), ("false", false)])?),
            LAYER => self.layer(value),
            "coordinates" if value.eq_ignore_ascii_case("latlon") => self.latitude_first(),
            "coordinates" => self.coordinates(value.parse()?),
            "crs" => self.crs(crs_or_prj(value)?),
            "delimiter" => self.delimiter(value.parse()?),
            "decimal" => self.decimal(value.parse()?),
            "header" => self.header(value.parse()?),
            "columns" => self.columns(value.parse()?),
            "geometry" => self.geometry(value),
            "image_size" => self.image_size(table::parse_size(value)?),
            "label" => self.label(value),
            "id_from" => self.id_from(value),
            ID_PREFIX => self.id_prefix(value),
            KEY => self.key(value),
            METADATA => self.metadata(value),
            _ => return Err(Error::Usage(format!("there is no option for reading called {option:?}"))),
        })
    }

    pub(super) fn set_all(self, settings: &Settings) -> Result<Self> {
        settings.iter().try_fold(self, |inputs, (option, value)| inputs.set(option, value))
    }

    /// The options that are set, as [`set`](Self::set) takes them.
    pub(super) fn settings(&self) -> Settings {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        fn list<const N: usize>(numbers: Option<[impl ToString; N]>) -> Option<String> {
            numbers.map(|numbers| numbers.map(|number| number.to_string()).join(","))
        }
        let Self { pictures, coordinates, table, naming, .. } = self;
        let latitude_first = coordinates.is_latitude_first.then_some("latlon");
        let all = [
            ("format", text(self.format)),
            ("objects", text(self.objects)),
            ("background", text(pictures.background)),
            ("pick", list(pictures.pick)),
            ("crop", list(pictures.crop)),
            ("scale", text(pictures.scale)),
            ("split", text(pictures.split.then_some(true))),
            (LAYER, self.layer.clone()),
            ("coordinates", text(latitude_first).or(text(coordinates.frame))),
            ("crs", text(coordinates.crs.as_ref())),
            ("delimiter", text(table.delimiter)),
            ("decimal", text(table.decimal)),
            ("header", text(table.header)),
            ("columns", text(Some(&table.columns).filter(|&columns| *columns != Columns::default()))),
            ("geometry", table.geometry.clone()),
            ("image_size", list(table.image_size)),
            ("label", naming.label.clone()),
            ("id_from", naming.id_from.clone()),
            (ID_PREFIX, Some(naming.id_prefix.clone()).filter(|prefix| !prefix.is_empty())),
            (KEY, naming.key.clone()),
            (METADATA, text(naming.metadata.as_deref().map(Path::display))),
        ];
        all.into_iter().filter_map(|(option, value)| Some((option.to_owned(), value?))).collect()
    }
}

/// A CRS, or the path of a .prj that holds one.
fn crs_or_prj(text: &str) -> Result<Crs> {
    if text.to_ascii_lowercase().ends_with(".prj") {
        return Text::sample(&Source::file(Path::new(text), text)?, text::SAMPLE)?.parse();
    }
    text.parse()
}
