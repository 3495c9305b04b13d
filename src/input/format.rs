//! The formats that ridx reads, and those that it knows and does not.

use std::fmt;
use std::str::FromStr;

use crate::error::choose;
use crate::{Error, Result};

/// What an input is to be read as. It also parses from a file's ending, such as `png` or `csv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A photograph, a silhouette or a label mask: an image file, or an array.
    Picture,
    /// Delimited text, whose headings say what it holds.
    Table,
    /// A table with a point in each row.
    Points,
    /// A table with an outline in each row, as x, y, x, y and so on; or an array of outlines.
    Outlines,
    /// A table or an array with a series in each row.
    Series,
    /// A table with a column of WKT or hexadecimal WKB.
    Wkt,
    /// YOLO's polygon labels.
    Yolo,
    /// Cellpose's text outlines.
    Cellpose,
    /// sktime's `.ts`.
    Sktime,
    /// NumPy's `.npy`, whose shape and values say what it holds.
    Npy,
    /// GeoJSON, COCO or LabelMe, whichever it is.
    Json,
    /// A `.shp`, with the files beside it.
    Shapefile,
    /// SVG, plain or compressed.
    Svg,
    /// tpsDig's TPS.
    Tps,
    /// SHAPE's chain codes.
    Chain,
    /// An ImageJ ROI.
    Roi,
    /// A zip of shapefiles or of ImageJ ROIs.
    Zip,
}

/// Each format's own name.
const NAMES: [(&str, Format); 17] = [
    ("picture", Format::Picture),
    ("table", Format::Table),
    ("points", Format::Points),
    ("outlines", Format::Outlines),
    ("series", Format::Series),
    ("wkt", Format::Wkt),
    ("yolo", Format::Yolo),
    ("cellpose", Format::Cellpose),
    ("sktime", Format::Sktime),
    ("npy", Format::Npy),
    ("json", Format::Json),
    ("shapefile", Format::Shapefile),
    ("svg", Format::Svg),
    ("tps", Format::Tps),
    ("chain", Format::Chain),
    ("roi", Format::Roi),
    ("zip", Format::Zip),
];

pub(super) const UNKNOWN: &str = "not a kind of file that holds shapes";

/// What the ending of a file's name says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Declares(Format),
    /// Its contents must tell.
    Text,
    /// It is read through the `.shp` beside it.
    Sidecar,
    /// A format that is not read, with the way to convert it.
    Unread(&'static str),
    Unknown,
}

impl Ending {
    pub fn of(name: &str) -> Self {
        let ending = std::path::Path::new(name).extension().unwrap_or_default();
        Self::parse(&ending.to_string_lossy().to_ascii_lowercase())
    }

    fn parse(ending: &str) -> Self {
        Self::Declares(match ending {
            "png" | "jpg" | "jpeg" | "jfif" | "gif" | "bmp" | "tif" | "tiff" | "webp" => Format::Picture,
            "json" | "geojson" | "geojsonl" | "geojsons" | "jsonl" | "ndjson" => Format::Json,
            "npy" => Format::Npy,
            "svg" | "svgz" => Format::Svg,
            "shp" => Format::Shapefile,
            "tps" => Format::Tps,
            "chc" => Format::Chain,
            "roi" => Format::Roi,
            "zip" => Format::Zip,
            "" | "txt" | "csv" | "tsv" | "tab" | "dat" | "xy" | "wkt" | "ts" => return Self::Text,
            "dbf" | "shx" | "prj" | "cpg" | "qpj" | "sbn" | "sbx" | "qix" => return Self::Sidecar,
            other => return way_to_convert(other).map_or(Self::Unknown, Self::Unread),
        })
    }
}

fn way_to_convert(ending: &str) -> Option<&'static str> {
    Some(match ending {
        "gpkg" => "a GeoPackage, which is not read; convert it with `ogr2ogr out.geojson in.gpkg`",
        "fgb" => "FlatGeobuf, which is not read; convert it with `ogr2ogr out.geojson in.fgb`",
        "parquet" | "geoparquet" => {
            "Parquet, which is not read; convert it to GeoJSON with ogr2ogr, or to CSV"
        }
        "kml" | "kmz" => "KML, which is not read; convert it with `ogr2ogr out.geojson in.kml`",
        "gml" => "GML, which is not read; convert it with `ogr2ogr out.geojson in.gml`",
        "topojson" => TOPOJSON,
        "dxf" | "dwg" => "a CAD drawing (DXF or DWG), which is not read; export it as SVG",
        "pdf" | "ai" | "eps" => {
            "a PDF or PostScript drawing, which is not read; convert it to SVG with Inkscape"
        }
        "xls" | "xlsx" | "xlsm" | "ods" => {
            "an Excel or Calc workbook, which is not read; save the sheet as CSV"
        }
        "npz" => "a NumPy archive (.npz), which is not read; save its array with numpy.save",
        "mat" => "a MATLAB file, which is not read; save its array as CSV with writematrix",
        "h5" | "hdf5" => "HDF5, which is not read; save its array with numpy.save",
        "rds" | "rda" | "rdata" => "R data, which is not read; save it with write.csv",
        "arff" => "Weka's ARFF, which is not read; save it as CSV",
        "nef" => {
            "SHAPE's descriptors or a Nikon picture, which are not read; give the .chc, or convert to TIFF"
        }
        "heic" | "heif" | "avif" | "jxl" | "jp2" | "psd" | "dng" | "cr2" | "cr3" | "arw" | "pbm" | "pgm"
        | "ppm" => "a kind of picture that is not read; convert it to PNG, TIFF or JPEG",
        "czi" | "nd2" | "lif" | "svs" | "dcm" | "nii" => {
            "a microscope's or scanner's own format, which is not read; export it as TIFF with Fiji"
        }
        "stl" | "obj" | "ply" => "a 3-D mesh, which is not read; export a section of it as SVG",
        _ => return None,
    })
}

pub(super) const TOPOJSON: &str =
    "TopoJSON, which is not read; convert it with `ogr2ogr out.geojson in.topojson`";

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim_start_matches('.').to_ascii_lowercase();
        Ok(match (name.as_str(), Ending::parse(&name)) {
            ("image" | "mask", _) => Self::Picture,
            ("xy" | "napari", _) => Self::Points,
            ("outline", _) => Self::Outlines,
            ("wkb" | "wkt", _) => Self::Wkt,
            ("coco" | "labelme" | "qupath", _) => Self::Json,
            ("imagej", _) => Self::Roi,
            ("ts", _) => Self::Sktime,
            ("txt" | "text" | "csv" | "tsv" | "tab" | "dat", _) => Self::Table,
            (_, Ending::Declares(format)) => format,
            _ => choose("formats", &name, &NAMES)?,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].0)
    }
}
