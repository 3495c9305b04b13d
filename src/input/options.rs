//! What to read, and the user's word on how.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use super::{Array, Format, coordinates, naming, picture, table};
use crate::error::choose;
use crate::{Crs, Error, Frame, Metadata, Result, Snapshot, Watcher};

/// Something to read shapes from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A file, or a folder to read recursively. `-` is standard input.
    Path(&'a Path),
    /// The same, as it would be read by a process whose current folder were another.
    PathFrom {
        /// That folder.
        folder: &'a Path,
        /// It names the shapes.
        path: &'a Path,
    },
    /// The contents of a file, read as if it had this name.
    Bytes {
        /// Its ending tells the format, and it starts each id.
        name: &'a str,
        /// The contents.
        bytes: &'a [u8],
    },
    /// Series, outlines or masks, read as a `.npy` is. Like those below, its shapes are numbered if they have no ids.
    Array(&'a dyn Array),
    /// Delimited text.
    Table(&'a str),
    /// A GeoJSON document.
    GeoJson(&'a str),
    /// Geometries that a program holds, written as GeoJSON only to be handed over.
    Geometry {
        /// A geometry, a feature or a collection of features.
        geojson: &'a str,
        /// The map that they are on, as a code or as WKT. With none, they are on that of the index that they are for, or else planar.
        crs: Option<&'a str>,
    },
}

/// Which of an image's objects, and of a feature's parts, become shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objects {
    /// The specimen of a photograph, and else the largest. An image that is plainly a label mask is read as labels.
    #[default]
    Largest,
    /// Each one.
    All,
    /// One for each value of a label mask.
    Labels,
    /// The largest, even of an image that looks like a label mask.
    Silhouette,
}

const OBJECTS: [(&str, Objects); 4] = [
    ("largest", Objects::Largest),
    ("all", Objects::All),
    ("labels", Objects::Labels),
    ("silhouette", Objects::Silhouette),
];

impl FromStr for Objects {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choose("choices of objects", name, &OBJECTS)
    }
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(OBJECTS[*self as usize].0)
    }
}

/// Which tone of a picture is not the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// The darkest of its border.
    Dark,
    /// The lightest.
    Light,
}

const BACKGROUNDS: [(&str, Background); 2] = [("dark", Background::Dark), ("light", Background::Light)];

impl FromStr for Background {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choose("backgrounds", name, &BACKGROUNDS)
    }
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(BACKGROUNDS[*self as usize].0)
    }
}

/// Files and folders to read shapes from, and how to read them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs {
    pub(super) paths: Vec<PathBuf>,
    pub(super) format: Option<Format>,
    pub(super) objects: Option<Objects>,
    pub(super) pictures: picture::Options,
    /// The same for the files that a table has its own word on, by their names.
    pub(super) pictures_by_file: HashMap<Arc<str>, picture::Options>,
    pub(super) layer: Option<String>,
    pub(super) table: table::Options,
    pub(super) coordinates: coordinates::Options,
    pub(super) naming: naming::Options,
    pub(super) skip_unreadable: bool,
    pub(super) strict: bool,
    pub(super) afresh: bool,
    /// The index that the shapes are for.
    pub(super) target: Option<Snapshot>,
    pub(super) watcher: Option<Arc<dyn Watcher>>,
}

impl Inputs {
    /// Folders are read recursively, in sorted order. `-` is standard input.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), ..Self::default() }
    }

    /// What the inputs are, whatever their names and contents suggest. In a folder, it is for text and arrays.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Which objects and parts to take.
    pub fn objects(self, objects: Objects) -> Self {
        Self { objects: Some(objects), ..self }
    }

    /// For pictures that are cropped so close that the object covers most of their border.
    pub fn background(mut self, background: Background) -> Self {
        self.pictures.background = Some(background);
        self
    }

    /// Takes the object at this point of each picture. It is in pixels from the top left, as the picture is seen.
    pub fn pick(mut self, [x, y]: [f64; 2]) -> Self {
        self.pictures.pick = Some([x, y]);
        self
    }

    /// Looks only at this part of each picture. Outlines keep their places in the whole.
    pub fn crop(mut self, [left, top, width, height]: [f64; 4]) -> Self {
        self.pictures.crop = Some([left, top, width, height]);
        self
    }

    /// Whether objects that touch in a picture are parted at the necks between them.
    pub fn split(mut self, split: bool) -> Self {
        self.pictures.split = split;
        self
    }

    /// Gives pictures' outlines and sizes in millimetres.
    pub fn scale(mut self, millimetres_per_pixel: f64) -> Self {
        self.pictures.scale = Some(millimetres_per_pixel);
        self
    }

    /// The one shapefile to read from a zip that has several.
    pub fn layer(self, name: impl Into<String>) -> Self {
        Self { layer: Some(name.into()), ..self }
    }

    /// What coordinates mean, in every format but those that belong to a picture or a drawing.
    pub fn coordinates(mut self, frame: Frame) -> Self {
        self.coordinates.frame = Some(frame);
        self.coordinates.is_latitude_first = false;
        self
    }

    /// Says that coordinates are degrees, with the latitude first. As text it is `coordinates` set to `latlon`.
    pub fn latitude_first(mut self) -> Self {
        self.coordinates.frame = Some(Frame::LonLat);
        self.coordinates.is_latitude_first = true;
        self
    }

    /// The map that coordinates are on, whatever the files say.
    pub fn crs(mut self, crs: Crs) -> Self {
        self.coordinates.crs = Some(crs);
        self
    }

    /// What parts the cells of a table.
    pub fn delimiter(mut self, delimiter: table::Delimiter) -> Self {
        self.table.delimiter = Some(delimiter);
        self
    }

    /// The decimal mark of a table's numbers.
    pub fn decimal(mut self, decimal: table::Decimal) -> Self {
        self.table.decimal = Some(decimal);
        self
    }

    /// Where a table's headings are.
    pub fn header(mut self, header: table::Header) -> Self {
        self.table.header = Some(header);
        self
    }

    /// Which columns of a table hold x, y, the id and the label.
    pub fn columns(mut self, columns: table::Columns) -> Self {
        self.table.columns = columns;
        self
    }

    /// The column of WKT, in a table that has several.
    pub fn geometry(mut self, column: impl Into<String>) -> Self {
        self.table.geometry = Some(column.into());
        self
    }

    /// The width and height of the pictures that YOLO's labels are shares of, where those pictures are not at hand.
    pub fn image_size(mut self, size: [u32; 2]) -> Self {
        self.table.image_size = Some(size);
        self
    }

    /// The field that is the label. For a table of series it may be a column's number, from 1, or `none`.
    pub fn label(mut self, field: impl Into<String>) -> Self {
        self.naming.label = Some(field.into());
        self
    }

    /// The field that follows the path and `#` in each id. `position` numbers the records instead.
    pub fn id_from(mut self, field: impl Into<String>) -> Self {
        self.naming.id_from = Some(field.into());
        self
    }

    /// The field whose value is the whole id, with no path. Replacing then goes by id alone. Where there is no such
    /// field, `id` is a record's own id, and `file` the name of its file.
    pub fn key(mut self, field: impl Into<String>) -> Self {
        self.naming.key = Some(field.into());
        self
    }

    /// Puts this before every id, and before the source's name.
    pub fn id_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.naming.id_prefix = prefix.into();
        self
    }

    /// Joins a table of more fields, by id or by file name. Its columns `pick`, `crop` and `scale` set those options
    /// for each picture.
    pub fn metadata(mut self, table: impl Into<PathBuf>) -> Self {
        self.naming.metadata = Some(table.into());
        self
    }

    /// Rows of more fields. They are joined as a table is if a field names the files or the ids, and else go to the
    /// shapes in turn.
    pub fn rows(mut self, rows: Vec<Metadata>) -> Self {
        self.naming.rows = Some(rows.into());
        self
    }

    /// An id for each shape, in turn.
    pub fn ids(mut self, ids: Vec<String>) -> Self {
        self.naming.ids = Some(ids.into());
        self
    }

    /// A label for each shape, in turn.
    pub fn labels(mut self, labels: Vec<Option<String>>) -> Self {
        self.naming.labels = Some(labels.into());
        self
    }

    /// Whether a damaged file is left out, whole, or fails the run.
    pub fn skip_unreadable(self, skip_unreadable: bool) -> Self {
        Self { skip_unreadable, ..self }
    }

    /// Whether it is an error if a file that is given by itself has no shape. It always is where ids, labels or rows
    /// go to the shapes in turn, since the rest would shift.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Whether files are stored by these options alone, and not as the index remembers that files were read.
    pub fn afresh(self, afresh: bool) -> Self {
        Self { afresh, ..self }
    }

    /// The index that the shapes are to be compared with. Where an input could be read in two ways, and only one
    /// suits the index, that one is taken: geometries with no CRS are on the index's map, for one.
    pub fn suiting(self, snapshot: &Snapshot) -> Self {
        Self { target: Some(snapshot.clone()), ..self }
    }

    /// Lets the shapes lack the fields that are to name them, and the table of metadata match none. This is for
    /// queries, when those options were meant for the collection.
    pub fn loosely_named(mut self) -> Self {
        self.naming.leniency = naming::Leniency { id: true, label: true, table: true };
        self
    }

    /// Has the reading report to `watcher`, which can stop it.
    pub fn watched(self, watcher: impl Watcher + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self }
    }

    pub(super) fn check_stop(&self) -> Result<()> {
        let is_stopped = self.watcher.as_ref().is_some_and(|watcher| watcher.should_stop());
        if is_stopped { Err(Error::Interrupted) } else { Ok(()) }
    }
}
