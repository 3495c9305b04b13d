//! Reads files and folders in order: small files in parallel, large ones as a stream.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::choose;
use crate::input::Summary;
use crate::input::array::npy;
use crate::input::discovery::{self, Format, InputFile};
use crate::input::picture;
use crate::input::picture::decode::{self, Picture};
use crate::input::pipeline::Run;
use crate::input::sink::{HandOn, Sink};
use crate::input::table::columns;
use crate::input::table::sktime;
use crate::input::text::Text;
use crate::input::vector::json;
use crate::input::vector::shapefile;
use crate::input::vector::svg;
use crate::input::vector::tps;
use crate::{Error, Frame, Result, Shape};

/// Files up to this size are read whole, many at a time.
const SMALL: u64 = 1 << 20;

/// Which of an image's objects, and of a feature's parts, become shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objects {
    /// The largest. An image that is plainly a label mask is read as labels.
    #[default]
    Largest,
    /// Each one.
    All,
    /// One for each value of a label mask.
    Labels,
    /// The largest, even of an image that looks like a label mask.
    Silhouette,
}

impl FromStr for Objects {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [
            ("largest", Self::Largest),
            ("all", Self::All),
            ("labels", Self::Labels),
            ("silhouette", Self::Silhouette),
        ];
        choose("choices of objects", name, &all)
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

impl FromStr for Background {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choose("backgrounds", name, &[("dark", Self::Dark), ("light", Self::Light)])
    }
}

/// Files and folders to read shapes from.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs {
    pub(super) paths: Vec<PathBuf>,
    pub(super) objects: Objects,
    pub(super) background: Option<Background>,
    pub(super) coordinates: Option<Frame>,
    pub(super) geometry: Option<String>,
    pub(super) label: Option<String>,
    pub(super) id_from: Option<String>,
    pub(super) id_prefix: String,
    pub(super) metadata: Option<PathBuf>,
    pub(super) skip_unreadable: bool,
}

impl Inputs {
    /// Folders are read recursively, in sorted order.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), ..Self::default() }
    }

    /// Which objects and parts to take.
    pub fn objects(self, objects: Objects) -> Self {
        Self { objects, ..self }
    }

    /// For pictures that are cropped so close that the object covers most of their border.
    pub fn background(self, background: Background) -> Self {
        Self { background: Some(background), ..self }
    }

    /// What coordinates mean, in every format but images, SVG and COCO.
    pub fn coordinates(self, frame: Frame) -> Self {
        Self { coordinates: Some(frame), ..self }
    }

    /// The column of WKT, in a table that has several.
    pub fn geometry(self, column: impl Into<String>) -> Self {
        Self { geometry: Some(column.into()), ..self }
    }

    /// The field that is the label. For a table of series it may be a column's number, from 1, or `none`.
    pub fn label(self, field: impl Into<String>) -> Self {
        Self { label: Some(field.into()), ..self }
    }

    /// The field that follows the path and `#` in each id. `position` numbers the records instead.
    pub fn id_from(self, field: impl Into<String>) -> Self {
        Self { id_from: Some(field.into()), ..self }
    }

    /// Puts this before every id, and before the source's name, so that two files of one name stay apart.
    pub fn id_prefix(self, prefix: impl Into<String>) -> Self {
        Self { id_prefix: prefix.into(), ..self }
    }

    /// Joins a table of more fields, by id or by file name.
    pub fn metadata(self, table: impl Into<PathBuf>) -> Self {
        Self { metadata: Some(table.into()), ..self }
    }

    /// Whether a damaged file is left out, whole, or fails the run.
    pub fn skip_unreadable(self, skip_unreadable: bool) -> Self {
        Self { skip_unreadable, ..self }
    }

    pub(super) fn numbers_records(&self) -> bool {
        self.id_from.as_deref() == Some("position")
    }

    /// Hands every shape to `take`, in order and in batches. It is an error if there is none. After a damaged
    /// file the rest are only checked, so that the error lists them all.
    pub fn read(&self, take: impl FnMut(Vec<Shape>) -> Result<()> + Send) -> Result<Summary> {
        let mut summary = Summary::default();
        let mut files = discovery::list(&self.paths, &mut summary)?;

        if let Some(table) = self.metadata.as_ref().and_then(|table| table.canonicalize().ok()) {
            files.retain(|file| {
                file.path.file_name() != table.file_name()
                    || file.path.canonicalize().is_ok_and(|path| path != table)
            });
        }
        let mut run = Run::new(self, &files, take)?;
        run.summary = summary;
        let is_small = |file: &InputFile| file.bytes <= SMALL || file.format == Format::Image;
        for files in files.chunk_by(|a, b| is_small(a) && is_small(b)) {
            match files {
                [large] if !is_small(large) => run.stream(large)?,
                _ => {
                    files.chunks(64 * rayon::current_num_threads()).try_for_each(|files| run.gather(files))?
                }
            }
        }
        run.finish()
    }

    /// Reads GeoJSON from memory, with these options and in the place of the paths. A shape's id is its feature's
    /// own, or else empty.
    pub fn read_geojson(
        &self,
        text: &str,
        take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        self.read_memory("", take, |sink| {
            json::read(Text::new("GeoJSON", Cursor::new(text.to_owned()))?, sink)
        })
    }

    /// The same for a mask or a grey picture called `name`, row after row.
    pub fn read_pixels(
        &self,
        name: &str,
        width: usize,
        values: &[f64],
        take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        let [width, height] =
            [width, values.len() / width.max(1)].map(|side| side.try_into().unwrap_or(u32::MAX));
        decode::check_size(width, height).map_err(|cause| Error::input(name, cause))?;
        self.read_memory(name, take, |sink| {
            picture::read_picture(&Picture::from_values(width, height, values.iter().copied()), sink)
        })
    }

    fn read_memory(
        &self,
        name: &str,
        take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
        read: impl FnOnce(&mut Sink) -> Result<()>,
    ) -> Result<Summary> {
        let file = InputFile {
            path: PathBuf::new(),
            name: name.into(),
            label: None,
            format: Format::Text,
            bytes: 0,
        };
        let mut run = Run::new(self, &[], take)?;
        // With no file to come from, a shape replaces only the one with its id.
        let mut hand_on = |mut shapes: Vec<Shape>| {
            shapes.iter_mut().for_each(|shape| shape.source = None);
            run.hand_on(shapes)
        };
        let mut sink = Sink::new(&file, self, &mut hand_on);
        run.summary = read(&mut sink).and_then(|()| sink.finish())?;
        run.finish()
    }

    pub(super) fn read_file(&self, file: &InputFile, hand_on: &mut HandOn) -> Result<Summary> {
        let (mut sink, text) = (Sink::new(file, self, hand_on), || Text::open(&file.path, &file.name));
        match file.format {
            Format::Image => picture::read(&mut sink),
            Format::Npy => npy::read(&mut sink),
            Format::Svg => svg::read(text()?, &mut sink),
            Format::Shapefile => shapefile::read(&mut sink),
            Format::Tps => tps::read(text()?, &mut sink),
            Format::Json => json::read(text()?, &mut sink),
            Format::Text => match text()? {
                text if text.sample.contains('\0') => sink.stray(discovery::UNKNOWN),
                text if json::recognises(&text.sample) => json::read(text, &mut sink),
                text if tps::recognises(&text.sample) => tps::read(text, &mut sink),
                text if sktime::recognises(&text.sample) => sktime::read(text, &mut sink),
                text => columns::read(text, &mut sink),
            },
        }?;
        sink.finish()
    }
}
