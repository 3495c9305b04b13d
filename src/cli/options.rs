//! The groups of options that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::formats::Inputs;
use crate::{Condition, Metric, Options, Query, Result, Signature, Snapshot};

/// On every command that reads inputs. The library parses each value.
#[derive(Args, Default)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// Read the inputs as this, whatever their names say: picture, table, points, outlines, series, wkt, yolo, cellpose,
    /// sktime, npy, json, shapefile, svg, tps, chain, roi or zip, or an ending such as csv. An INPUT of - needs it
    #[arg(long = "as", value_name = "FORMAT")]
    read_as: Option<String>,

    /// Which objects of an image and parts of a feature to take: largest, all, labels or silhouette [default: largest]
    #[arg(long, value_name = "WHICH")]
    objects: Option<String>,

    /// A picture's background, dark or light, if the object covers most of its border [default: the border's colour]
    #[arg(long, value_name = "TONE")]
    background: Option<String>,

    /// Take the object at this point of each picture, in pixels from its top left
    #[arg(long, value_name = "X,Y")]
    pick: Option<String>,

    /// Look only at this part of each picture, in pixels
    #[arg(long, value_name = "LEFT,TOP,WIDTH,HEIGHT")]
    crop: Option<String>,

    /// Part objects that touch in a picture
    #[arg(long)]
    split: bool,

    /// Measure pictures in millimetres
    #[arg(long, value_name = "MM_PER_PIXEL")]
    scale: Option<String>,

    /// What coordinates mean: lonlat, latlon, planar (y up) or image (y down) [default: as the file declares]
    #[arg(long, value_name = "FRAME")]
    coordinates: Option<String>,

    /// The map that coordinates are on: a code such as EPSG:25832, a PROJ string or a .prj file [default: as the file declares]
    #[arg(long, value_name = "CODE")]
    crs: Option<String>,

    /// The one shapefile to read from a zip that has several
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,

    /// What parts a table's cells: a character, or tab or space
    #[arg(long, value_name = "C")]
    delimiter: Option<String>,

    /// A table's decimal mark: . or ,
    #[arg(long, value_name = "C")]
    decimal: Option<String>,

    /// The line of a table's headings, or none
    #[arg(long, value_name = "LINE")]
    header: Option<String>,

    /// Which columns of a table hold what, by heading or number; id=A+B takes two
    #[arg(long, value_name = "x=A,y=B,id=C,label=D")]
    columns: Option<String>,

    /// The column of WKT, in a table that has several
    #[arg(long, value_name = "COLUMN")]
    geometry: Option<String>,

    /// The size of the pictures that YOLO's labels belong to, if those are not at hand
    #[arg(long, value_name = "WIDTHxHEIGHT")]
    image_size: Option<String>,

    /// Take the label from this field or column [default: the file's own class, else the subfolder]
    #[arg(long, value_name = "FIELD")]
    label: Option<String>,

    /// Name each shape by this field, after its file's path and a #
    #[arg(long, value_name = "FIELD")]
    id_from: Option<String>,

    /// Name each shape by this field alone, with no path; --replace then goes by id alone
    #[arg(long, value_name = "FIELD", conflicts_with = "id_from")]
    key: Option<String>,

    /// Put this before every id
    #[arg(long, value_name = "TEXT")]
    id_prefix: Option<String>,

    /// Join more fields from a table, by id or file name; its columns pick, crop and scale are for each picture
    #[arg(long, value_name = "TABLE")]
    pub metadata: Option<PathBuf>,

    /// Go on without the files that are damaged
    #[arg(long)]
    pub skip_unreadable: bool,
}

impl Reading {
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Inputs> {
        let settings = [
            ("format", &self.read_as),
            ("objects", &self.objects),
            ("background", &self.background),
            ("pick", &self.pick),
            ("crop", &self.crop),
            ("scale", &self.scale),
            ("coordinates", &self.coordinates),
            ("crs", &self.crs),
            ("layer", &self.layer),
            ("delimiter", &self.delimiter),
            ("decimal", &self.decimal),
            ("header", &self.header),
            ("columns", &self.columns),
            ("geometry", &self.geometry),
            ("image_size", &self.image_size),
            ("label", &self.label),
            ("id_from", &self.id_from),
            ("key", &self.key),
            ("id_prefix", &self.id_prefix),
        ];
        let mut inputs = Inputs::new(paths).split(self.split).skip_unreadable(self.skip_unreadable);
        for (option, value) in settings {
            if let Some(value) = value {
                inputs = inputs.set(option, value)?;
            }
        }
        if let Some(table) = &self.metadata {
            inputs = inputs.metadata(table);
        }
        Ok(inputs)
    }

    /// Only the options that any file can be read with.
    pub fn general(&self) -> Self {
        Self {
            objects: self.objects.clone(),
            split: self.split,
            scale: self.scale.clone(),
            skip_unreadable: self.skip_unreadable,
            ..Self::default()
        }
    }
}

/// An option of the library, with a value, as it is typed here.
pub(super) fn spell(option: &str, value: &str) -> String {
    let flag = if option == "format" { "as" } else { option };
    let flag = format!("--{}", flag.replace('_', "-"));
    if value == "true" { flag } else { format!("{flag} {value}") }
}

/// What is fixed when an index is created.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Fixed when an index is created")]
pub(super) struct Fixed {
    /// How shapes become series: detailed, multiscale, radius, zscore or raw [default: detailed for outlines, zscore for series]
    #[arg(long, value_name = "S")]
    signature: Option<Signature>,

    /// Points in a signature; series of another length are resampled [default: 128 for outlines, else the first series' own]
    #[arg(long, value_name = "N")]
    length: Option<usize>,

    /// The distance between signatures: l2, l1, linf or any P from 1 up [default: l2]
    #[arg(long, value_name = "l2|l1|linf|P")]
    metric: Option<Metric>,

    /// Centres in a segment; 1 gives the published layout [default: one for every few hundred shapes]
    #[arg(long, value_name = "N")]
    centres: Option<usize>,

    /// Also keep a polynomial of this degree, 2 to 10, for --method polynomial [default degree: 6]
    #[arg(long, value_name = "DEGREE", num_args = 0..=1, require_equals = true, default_missing_value = "6")]
    polynomial: Option<usize>,

    /// Take stalks and fibres off shapes and queries: parts thinner than this percentage of the greatest thickness
    #[arg(long, value_name = "PERCENT")]
    trim: Option<f64>,

    /// Count holes in the distance [default for drawings and maps]
    #[arg(long)]
    holes: bool,

    /// Compare outer edges only [default for pictures, annotations and tables of points]
    #[arg(long, conflicts_with = "holes")]
    no_holes: bool,

    /// Count size in the distance; with 1, a shape that is 10% larger is about 0.1 away
    #[arg(long, value_name = "W", allow_negative_numbers = true)]
    size_weight: Option<f64>,
}

impl Fixed {
    pub fn options(&self) -> Options {
        let mut options = Options::new().metric(self.metric.unwrap_or_default());
        if let Some(signature) = self.signature {
            options = options.signature(signature);
        }
        if let Some(length) = self.length {
            options = options.length(length);
        }
        if let Some(degree) = self.polynomial {
            options = options.polynomial(degree);
        }
        if let Some(percent) = self.trim {
            options = options.trim(percent);
        }
        if self.holes || self.no_holes {
            options = options.holes(self.holes);
        }
        if let Some(weight) = self.size_weight {
            options = options.size_weight(weight);
        }
        if let Some(centres) = self.centres {
            options = options.centres(centres);
        }
        options
    }
}

#[derive(Args)]
pub(super) struct Filter {
    /// Only shapes for which this holds, as in label=oak or 'area>40'; may be repeated
    #[arg(long = "where", value_name = "FILTER")]
    pub conditions: Vec<Condition>,
}

/// On every command that compares shapes.
#[derive(Args)]
#[command(next_help_heading = "Comparing")]
pub(super) struct Comparing {
    /// Let a shape match its mirror image
    #[arg(long)]
    mirror: bool,

    /// Turn shapes by at most this much, either way
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    max_rotation: Option<f64>,

    /// Only shapes whose size, the square root of the area, is within this percentage of the query's
    #[arg(long, value_name = "PERCENT", allow_negative_numbers = true)]
    size_within: Option<f64>,

    /// Let points slide along the outline by this percentage of its length (dynamic time warping)
    #[arg(long, value_name = "BAND", allow_negative_numbers = true)]
    dtw: Option<f64>,

    #[command(flatten)]
    pub filter: Filter,
}

impl Comparing {
    pub fn query<'a>(&self, snapshot: &'a Snapshot) -> Query<'a> {
        let mut query = snapshot.query().mirror(self.mirror);
        if let Some(band) = self.dtw {
            query = query.dtw(band);
        }
        if let Some(degrees) = self.max_rotation {
            query = query.max_rotation(degrees);
        }
        if let Some(percent) = self.size_within {
            query = query.size_within(percent);
        }
        query
    }
}

/// Parses a count from 1 up.
pub(super) fn positive() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..)
}
