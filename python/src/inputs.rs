//! Python's values as the library's inputs. What they hold is for the library to decide.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use numpy::PyReadonlyArrayDyn;
use numpy::ndarray::{ArrayViewD, Axis};
use pyo3::prelude::*;
use ridx::formats::{Array, Element, Format, Input, Inputs, Summary};
use ridx::{Metadata, Result, Value};

use crate::work::spell;

/// As `ridx._shapes` makes them.
#[derive(FromPyObject)]
pub enum Item<'py> {
    Single { singles: PyReadonlyArrayDyn<'py, f32>, element: char },
    Double { doubles: PyReadonlyArrayDyn<'py, f64>, element: char },
    Path { path: PathBuf },
    PathFrom { folder: PathBuf, name: PathBuf },
    Geometry { geometry: String, crs: Option<String> },
    GeoJson { geojson: String },
    Table { table: String },
}

/// The same, as it can be used without the interpreter's lock.
pub enum View<'a> {
    Array(Box<dyn Array + Send + 'a>),
    Other(Input<'a>),
}

pub fn views<'a>(items: &'a [Item], reading: &Reading) -> Result<Vec<View<'a>>> {
    let holds = reading.kind.as_deref().map(str::parse).transpose()?;
    let view = |item: &'a Item| match *item {
        Item::Single { ref singles, element } => {
            View::Array(Box::new(Numbers { view: singles.as_array(), element, holds }))
        }
        Item::Double { ref doubles, element } => {
            View::Array(Box::new(Numbers { view: doubles.as_array(), element, holds }))
        }
        Item::Path { ref path } => View::Other(Input::Path(path)),
        Item::PathFrom { ref folder, ref name } => View::Other(Input::PathFrom { folder, path: name }),
        Item::Geometry { ref geometry, ref crs } => {
            View::Other(Input::Geometry { geojson: geometry, crs: crs.as_deref() })
        }
        Item::GeoJson { ref geojson } => View::Other(Input::GeoJson(geojson)),
        Item::Table { ref table } => View::Other(Input::Table(table)),
    };
    Ok(items.iter().map(view).collect())
}

pub fn inputs<'a>(views: &'a [View]) -> Vec<Input<'a>> {
    let input = |view: &'a View| match view {
        View::Array(array) => Input::Array(&**array),
        View::Other(input) => *input,
    };
    views.iter().map(input).collect()
}

/// Whether the views are surely one series or one outline.
pub fn is_one_shape(views: &[View]) -> bool {
    matches!(views, [View::Array(array)] if matches!(array.shape(), [_] | [1, _] | [_, 2] | [1, _, 2]))
}

struct Numbers<'a, T> {
    view: ArrayViewD<'a, T>,
    /// The `kind` of the type that they had before they were made floats.
    element: char,
    holds: Option<Format>,
}

impl<T: Copy + Into<f64> + Sync> Array for Numbers<'_, T> {
    fn shape(&self) -> &[usize] {
        self.view.shape()
    }

    fn element(&self) -> Element {
        match self.element {
            'b' => Element::Bool,
            'u' => Element::Unsigned,
            'i' => Element::Signed,
            _ => Element::Float,
        }
    }

    fn holds(&self) -> Option<Format> {
        self.holds
    }

    fn read(&self, rows: Range<usize>, chunk: usize) -> io::Result<Vec<Vec<f64>>> {
        let rows = self.view.slice_axis(Axis(0), rows.into());
        let rows = rows.as_standard_layout();
        let values = rows.as_slice().expect("the standard layout is a slice");
        Ok(values.chunks(chunk).map(|piece| piece.iter().map(|&value| value.into()).collect()).collect())
    }
}

/// `ridx._shapes.Instructions`
#[derive(FromPyObject)]
pub struct Reading {
    /// By the library's names.
    settings: Vec<(String, String)>,
    kind: Option<String>,
    table: Option<PathBuf>,
    skip_unreadable: bool,
    strict: bool,
    afresh: bool,
    ids: Option<Vec<String>>,
    labels: Option<Vec<Option<String>>>,
    rows: Option<Vec<BTreeMap<String, Field>>>,
}

#[derive(FromPyObject)]
pub enum Field {
    Bool(bool),
    Text(String),
    Integer(i64),
    Number(f64),
}

impl From<Field> for Value {
    fn from(field: Field) -> Self {
        match field {
            Field::Bool(flag) => flag.into(),
            Field::Text(text) => text.into(),
            Field::Integer(integer) => integer.into(),
            Field::Number(number) => number.into(),
        }
    }
}

impl Reading {
    pub fn into_options(self) -> Result<Inputs> {
        let mut options =
            Inputs::default().skip_unreadable(self.skip_unreadable).strict(self.strict).afresh(self.afresh);
        for (option, value) in &self.settings {
            options = options.set(option, value)?;
        }
        if let Some(table) = self.table {
            options = options.metadata(table);
        }
        if let Some(ids) = self.ids {
            options = options.ids(ids);
        }
        if let Some(labels) = self.labels {
            options = options.labels(labels);
        }
        if let Some(rows) = self.rows {
            let fields = |row: BTreeMap<String, Field>| {
                row.into_iter().map(|(name, field)| (name, field.into())).collect::<Metadata>()
            };
            options = options.rows(rows.into_iter().map(fields).collect());
        }
        Ok(options)
    }
}

/// Warns of all that was not stored or searched for as it was given.
pub fn warn(py: Python, summary: &Summary) -> PyResult<()> {
    for note in summary.notes(spell) {
        py.import("warnings")?.call_method1("warn", (note, py.None(), 2))?;
    }
    Ok(())
}
