//! Gives each item the reader of its format, and each reader the options that it needs.

use super::array::{ArrayReader, Wanted};
use super::coordinates::Coordinates;
use super::discovery::{Item, Kind};
use super::locate::Placing;
use super::picture::PictureReader;
use super::sink::{Reader, Sink};
use super::source::Source;
use super::table::{self, SktimeReader, TableReader};
use super::text::Text;
use super::vector::{
    self, ChainReader, CrsCache, JsonReader, RoiReader, ShapefileReader, SvgReader, TpsReader, ZipReader,
};
use super::{Format, Inputs, array};
use crate::{Result, Snapshot};

/// The bytes from which the format of a text is told.
const SNIFFED: usize = 1 << 15;

impl Inputs {
    pub(super) fn read_item(&self, item: &Item, sink: &mut Sink) -> Result<()> {
        let source = &item.source;
        let format = match (item.kind, item.format) {
            (Kind::Array(array), format) => {
                return self.array_reader(array.holds().or(format), source).read_array(array, source, sink);
            }
            (Kind::Geometry(crs), _) => {
                let placing = self.placing();
                let declared = CrsCache::new(source, &placing).get(crs.unwrap_or_default())?;
                let told = placing.told.or(declared);
                let reader = JsonReader { placing: Placing { told, ..placing }, is_document: false };
                return reader.read(source, sink);
            }
            (Kind::GeoJson, _) => {
                // For an index that is on no map, a program's features are as planar as its other geometries.
                let is_document =
                    self.target.as_ref().is_none_or(|index| index.is_empty() || index.crs().is_some());
                return JsonReader { placing: self.placing(), is_document }.read(source, sink);
            }
            (Kind::File | Kind::Table, Some(format)) => format,
            (Kind::Table, None) => Format::Table,
            (Kind::File, None) => match sniff(source)? {
                Ok(format) => format,
                Err(why) => return sink.stray(why),
            },
        };
        self.reader(format, source)?.read(source, sink)
    }

    fn reader(&self, format: Format, source: &Source) -> Result<Box<dyn Reader + '_>> {
        let shapefiles = || ShapefileReader { placing: self.placing() };
        Ok(match format {
            Format::Series | Format::Outlines | Format::Picture if array::is_npy(source)? => {
                Box::new(self.array_reader(Some(format), source))
            }
            Format::Npy => Box::new(self.array_reader(None, source)),
            Format::Picture => Box::new(self.picture_reader(source)),
            Format::Json => Box::new(JsonReader { placing: self.placing(), is_document: true }),
            Format::Shapefile => Box::new(shapefiles()),
            Format::Zip => Box::new(ZipReader { shapefiles: shapefiles(), layer: self.layer.as_deref() }),
            Format::Svg => Box::new(SvgReader),
            Format::Tps => Box::new(TpsReader { coordinates: self.coordinates.told() }),
            Format::Chain => Box::new(ChainReader),
            Format::Roi => Box::new(RoiReader),
            Format::Sktime => Box::new(SktimeReader { length: self.series_length() }),
            Format::Table
            | Format::Points
            | Format::Outlines
            | Format::Series
            | Format::Wkt
            | Format::Yolo
            | Format::Cellpose => Box::new(TableReader {
                format,
                options: &self.table,
                naming_fields: self.naming.fields(),
                placing: self.placing(),
                length: self.series_length(),
            }),
        })
    }

    fn picture_reader(&self, source: &Source) -> PictureReader {
        let options = *self.pictures_by_file.get(&source.name).unwrap_or(&self.pictures);
        PictureReader { objects: self.objects.unwrap_or_default(), options }
    }

    fn array_reader(&self, format: Option<Format>, source: &Source) -> ArrayReader {
        let signature = self.target.as_ref().and_then(|index| index.signature_kind());
        ArrayReader {
            format,
            wanted: Wanted::by(signature),
            length: self.series_length(),
            coordinates: self.coordinates.told(),
            pictures: self.picture_reader(source),
        }
    }

    fn series_length(&self) -> Option<usize> {
        self.target.as_ref().and_then(|index| index.length())
    }

    fn placing(&self) -> Placing {
        let of_index = self.target.as_ref().and_then(Snapshot::crs).map(Coordinates::on_map);
        Placing { told: self.coordinates.told(), is_presumed: self.coordinates.is_crs_presumed, of_index }
    }
}

/// The format of a source whose name declares none, or why it has none.
fn sniff(source: &Source) -> Result<Result<Format, &'static str>> {
    let start = Text::sample(source, SNIFFED)?;
    Ok(if start.contains('\0') {
        Err("not text, and no other kind of file that holds shapes")
    } else if vector::is_json(&start) {
        Ok(Format::Json)
    } else if vector::is_tps(&start) {
        Ok(Format::Tps)
    } else if vector::is_chain_code(&start) {
        Ok(Format::Chain)
    } else if table::is_sktime(&start) {
        Ok(Format::Sktime)
    } else if start.trim_start().starts_with('<') {
        vector::kind_of_xml(&start)
    } else {
        Ok(Format::Table)
    })
}
