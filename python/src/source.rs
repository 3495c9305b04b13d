//! Shapes from arrays, GeoJSON text and files, as `ridx._shapes` describes them.

use std::collections::HashSet;
use std::path::PathBuf;

use numpy::ndarray::{ArrayView2, ArrayView3};
use numpy::{PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;
use ridx::formats::{Inputs, Summary};
use ridx::{Error, Frame, Geometry, Outline, Result, Shape};

/// Shapes that are copied out of an array at a time.
const BATCH: usize = 2048;

#[derive(FromPyObject)]
pub enum Item<'py> {
    /// By shape, channel and point; or, if it is marked as outlines, by shape, point and axis.
    Single(PyReadonlyArray3<'py, f32>, bool),
    Double(PyReadonlyArray3<'py, f64>, bool),
    #[pyo3(transparent)]
    Image(PyReadonlyArray2<'py, f64>),
    /// With the frame that its object implies.
    GeoJson(String, String),
    Files(Vec<PathBuf>),
}

/// The same, as it can be used without the interpreter's lock.
pub enum View<'a> {
    Single(ArrayView3<'a, f32>, bool),
    Double(ArrayView3<'a, f64>, bool),
    Image(ArrayView2<'a, f64>),
    GeoJson(&'a str, &'a str),
    Files(&'a [PathBuf]),
}

impl View<'_> {
    pub fn is_one_shape(&self) -> bool {
        match self {
            Self::Single(array, _) => array.dim().0 == 1,
            Self::Double(array, _) => array.dim().0 == 1,
            _ => false,
        }
    }
}

pub fn views<'a>(items: &'a [Item]) -> Vec<View<'a>> {
    let view = |item: &'a Item| match item {
        Item::Single(array, is_outlines) => View::Single(array.as_array(), *is_outlines),
        Item::Double(array, is_outlines) => View::Double(array.as_array(), *is_outlines),
        Item::Image(array) => View::Image(array.as_array()),
        Item::GeoJson(text, frame) => View::GeoJson(text, frame),
        Item::Files(paths) => View::Files(paths),
    };
    items.iter().map(view).collect()
}

#[derive(FromPyObject, Default)]
pub struct Reading {
    objects: Option<String>,
    background: Option<String>,
    coordinates: Option<String>,
    geometry: Option<String>,
    label: Option<String>,
    id_from: Option<String>,
    id_prefix: Option<String>,
    table: Option<PathBuf>,
    skip_unreadable: bool,
    strict: bool,
}

impl Reading {
    fn inputs(&self, paths: &[PathBuf], implied: Option<&str>) -> Result<Inputs> {
        let inputs = Inputs::new(paths).skip_unreadable(self.skip_unreadable);
        let inputs =
            self.objects.as_deref().map(str::parse).transpose()?.into_iter().fold(inputs, Inputs::objects);
        let inputs = self
            .coordinates
            .as_deref()
            .or(implied)
            .map(str::parse)
            .transpose()?
            .into_iter()
            .fold(inputs, Inputs::coordinates);
        let inputs = self
            .background
            .as_deref()
            .map(str::parse)
            .transpose()?
            .into_iter()
            .fold(inputs, Inputs::background);
        let inputs = self.geometry.iter().fold(inputs, Inputs::geometry);
        let inputs = self.label.iter().fold(inputs, Inputs::label);
        let inputs = self.id_from.iter().fold(inputs, Inputs::id_from);
        let inputs = self.id_prefix.iter().filter(|_| !paths.is_empty()).fold(inputs, Inputs::id_prefix);
        Ok(self.table.iter().fold(inputs, Inputs::metadata))
    }

    /// The id of a shape that has only a number.
    pub fn numbered(&self, number: usize) -> String {
        format!("{}{number}", self.id_prefix.as_deref().unwrap_or_default())
    }

    /// Hands on every shape, in batches, and returns a line for each thing that was passed over. A shape with no
    /// name of its own gets the next of `numbers`.
    pub fn read(
        &self,
        views: &[View],
        mut numbers: impl FnMut() -> Result<usize> + Send,
        mut take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Vec<String>> {
        let mut name = || numbers().map(|number| self.numbered(number));
        let frame = self.coordinates.as_deref().map_or(Ok(Frame::Planar), str::parse)?;
        let (mut batch, mut notes) = (Vec::new(), Vec::new());
        let mut keep = |shapes: &mut dyn Iterator<Item = Result<Shape>>| {
            for shape in shapes {
                batch.push(shape?);
                if batch.len() == BATCH {
                    take(std::mem::take(&mut batch))?;
                }
            }
            Ok(())
        };
        for view in views {
            let mut keep_all = |shapes: Vec<Shape>| keep(&mut shapes.into_iter().map(Ok));
            let summary = match *view {
                View::Single(array, is_outlines) => keep(
                    &mut geometries(array, is_outlines, frame)
                        .map(|geometry| Ok(Shape::new(name()?, geometry))),
                )
                .map(|()| Summary::default()),
                View::Double(array, is_outlines) => keep(
                    &mut geometries(array, is_outlines, frame)
                        .map(|geometry| Ok(Shape::new(name()?, geometry))),
                )
                .map(|()| Summary::default()),
                View::Image(array) => self.inputs(&[], None)?.read_pixels(
                    &name()?,
                    array.ncols(),
                    &array.iter().copied().collect::<Vec<_>>(),
                    keep_all,
                ),
                View::GeoJson(text, frame) => {
                    self.inputs(&[], Some(frame))?.read_geojson(text, |mut shapes| {
                        for shape in &mut shapes {
                            let start = match shape.id.is_empty() || shape.id.starts_with('#') {
                                true => name()?,
                                false => self.id_prefix.clone().unwrap_or_default(),
                            };
                            shape.id.insert_str(0, &start);
                        }
                        keep_all(shapes)
                    })
                }
                View::Files(paths) if self.strict => self.read_every_file(paths, keep_all),
                View::Files(paths) => self.inputs(paths, None)?.read(keep_all),
            }?;
            notes.extend(notes_of(&summary));
        }
        take(batch).map(|()| notes)
    }

    /// Fails if a file that is named gives no shape.
    fn read_every_file(
        &self,
        paths: &[PathBuf],
        mut take: impl FnMut(Vec<Shape>) -> Result<()> + Send,
    ) -> Result<Summary> {
        let mut sources = HashSet::new();
        let summary = self.inputs(paths, None)?.read(|shapes| {
            sources.extend(shapes.iter().filter_map(|shape| shape.source.clone()));
            take(shapes)
        })?;
        let notes = notes_of(&summary);
        match !notes.is_empty() && sources.len() < paths.iter().filter(|path| path.is_file()).count() {
            true => Err(Error::Usage(format!("every file must give a shape, and ridx {}", notes.join("; ")))),
            false => Ok(summary),
        }
    }
}

fn notes_of(summary: &Summary) -> Vec<String> {
    let passed = (summary.passed_over.iter())
        .map(|(why, passed)| format!("passed over {} ({why}): {}", passed.count, passed.names.join(", ")));
    let skipped = summary.unreadable.iter().map(|error| format!("skipped {error}"));
    let unmatched =
        summary.unmatched.names.iter().map(|row| format!("a row of the table matched no shape: {row}"));
    passed.chain(skipped).chain(unmatched).collect()
}

fn geometries<T: Copy + Into<f64>>(
    array: ArrayView3<T>,
    is_outlines: bool,
    frame: Frame,
) -> impl Iterator<Item = Geometry> {
    array.into_outer_iter().map(move |shape| {
        let widen = |&value: &T| value.into();
        let values: Vec<f64> = shape
            .as_slice()
            .map_or_else(|| shape.iter().map(widen).collect(), |values| values.iter().map(widen).collect());
        match is_outlines {
            true => Geometry::Outline(Outline::new(values.as_chunks().0.to_vec(), frame)),
            false => Geometry::Series { values, channels: shape.nrows() },
        }
    })
}

/// Numbers from 0, for queries.
pub fn counter() -> impl FnMut() -> Result<usize> + Send {
    let mut numbers = 0..;
    move || Ok(numbers.next().unwrap_or_default())
}

pub fn warn(py: Python, notes: Vec<String>) -> PyResult<()> {
    notes
        .into_iter()
        .try_for_each(|note| py.import("warnings")?.call_method1("warn", (note, py.None(), 2)).map(drop))
}
