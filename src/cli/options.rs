//! The groups of options that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::formats::{Background, Inputs, Objects};
use crate::{Condition, Frame, Metric, Options, Query, Signature, Snapshot};

/// On every command that reads inputs.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// Which objects of an image and parts of a feature to take: largest, all, labels or silhouette
    #[arg(long, value_name = "WHICH", default_value = "largest")]
    objects: Objects,

    /// A picture's background, dark or light, if the object covers most of its border [default: the border's colour]
    #[arg(long, value_name = "TONE")]
    background: Option<Background>,

    /// What coordinates mean: lonlat, planar (y up) or image (y down) [default: by the format]
    #[arg(long, value_name = "FRAME")]
    coordinates: Option<Frame>,

    /// The column of WKT, in a table that has several
    #[arg(long, value_name = "COLUMN")]
    geometry: Option<String>,

    /// Take the label from this field or column [default: the file's own class, else the subfolder]
    #[arg(long, value_name = "FIELD")]
    label: Option<String>,

    /// Name each shape by this field, after its file's path and a #
    #[arg(long, value_name = "FIELD")]
    id_from: Option<String>,

    /// Put this before every id
    #[arg(long, value_name = "TEXT")]
    id_prefix: Option<String>,

    /// Join more fields from a table, by id or file name
    #[arg(long, value_name = "TABLE")]
    pub metadata: Option<PathBuf>,

    /// Go on without the files that are damaged
    #[arg(long)]
    skip_unreadable: bool,
}

impl Reading {
    pub fn inputs(&self, paths: &[PathBuf]) -> Inputs {
        let inputs = Inputs::new(paths).objects(self.objects).skip_unreadable(self.skip_unreadable);
        let inputs = self.background.into_iter().fold(inputs, Inputs::background);
        let inputs = self.coordinates.into_iter().fold(inputs, Inputs::coordinates);
        let inputs = self.geometry.iter().fold(inputs, Inputs::geometry);
        let inputs = self.label.iter().fold(inputs, Inputs::label);
        let inputs = self.id_from.iter().fold(inputs, Inputs::id_from);
        let inputs = self.id_prefix.iter().fold(inputs, Inputs::id_prefix);
        self.metadata.iter().fold(inputs, Inputs::metadata)
    }
}

/// What is fixed when an index is created.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Fixed when an index is created")]
pub(super) struct Fixed {
    /// How shapes become series: multiscale, radius, zscore or raw [default: multiscale for outlines, zscore for series]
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
}

impl Fixed {
    pub fn options(&self) -> Options {
        let options = Options::new().metric(self.metric.unwrap_or_default());
        let options = self.signature.into_iter().fold(options, Options::signature);
        let options = self.length.into_iter().fold(options, Options::length);
        let options = self.polynomial.into_iter().fold(options, Options::polynomial);
        self.centres.into_iter().fold(options, Options::centres)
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

    /// Let points slide along the outline by this percentage of its length (dynamic time warping)
    #[arg(long, value_name = "BAND", allow_negative_numbers = true)]
    dtw: Option<f64>,

    #[command(flatten)]
    pub filter: Filter,
}

impl Comparing {
    pub fn query<'a>(&self, snapshot: &'a Snapshot) -> Query<'a> {
        let query = self.dtw.into_iter().fold(snapshot.query().mirror(self.mirror), Query::dtw);
        self.max_rotation.into_iter().fold(query, Query::max_rotation)
    }
}

/// Parses a count from 1 up.
pub(super) fn positive() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..)
}
