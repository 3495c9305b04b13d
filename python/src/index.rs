//! An index: opening it, changing it and querying it.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;
use ridx::formats::Summary;
use ridx::report::{Asked, Page};
use ridx::{Error, Result, Shape, Snapshot, Stop, Writer};

use crate::hits::{Hits, dictionary};
use crate::inputs::{Item, Reading, View, inputs, is_one_shape, views, warn};
use crate::options::{Comparing, Fixed, conditions};
use crate::report::Report;
use crate::work::{exception, run};

/// A folder's time of change is rounded, so a snapshot that is taken this soon after it may miss a commit.
const CLOCK_TICK: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "ridx._native")]
pub struct Index {
    path: PathBuf,
    /// For a shard, those of the whole collection.
    fields: Vec<String>,
    /// Only locked under the interpreter's lock, so that no fork finds it held.
    cache: Mutex<Cache>,
}

#[derive(Clone)]
struct Cache {
    /// When the folder last changed, if the snapshot is sure to be later.
    changed: Option<SystemTime>,
    whole: Snapshot,
    /// The last filter, which takes a pass over all records.
    filtered: Option<(Vec<String>, Snapshot)>,
}

impl Index {
    /// The last commit, by any process, through a filter.
    pub fn snapshot(&self, py: Python, comparing: Option<&Comparing>) -> PyResult<Snapshot> {
        let (now, changed) =
            (SystemTime::now(), self.path.metadata().and_then(|folder| folder.modified()).ok());
        if changed.is_none() || self.cache.lock().changed != changed {
            let old = self.cache.lock().whole.clone();
            let whole = py.detach(|| old.refreshed()).map_err(exception)?;
            *self.cache.lock() = Cache {
                changed: changed.filter(|&changed| changed + CLOCK_TICK < now),
                whole,
                filtered: None,
            };
        }
        let Cache { changed, whole, filtered } = self.cache.lock().clone();
        match (
            comparing.map(|comparing| &comparing.conditions).filter(|conditions| !conditions.is_empty()),
            filtered,
        ) {
            (None, _) => Ok(whole),
            (Some(wanted), Some((conditions, snapshot))) if conditions == *wanted => Ok(snapshot),
            (Some(wanted), _) => {
                let snapshot =
                    run(py, |_| whole.clone().with_fields(&self.fields).filter(&conditions(wanted)?))?;
                *self.cache.lock() =
                    Cache { changed, whole, filtered: Some((wanted.clone(), snapshot.clone())) };
                Ok(snapshot)
            }
        }
    }

    /// Waits for any other writer, in a way that Ctrl-C can end.
    fn change<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Writer, &Stop) -> Result<T> + Send,
    ) -> PyResult<T> {
        let index = ridx::Index::open(&self.path).map_err(exception)?;
        let writer = loop {
            match py.detach(|| index.try_writer()).map_err(exception)? {
                Some(writer) => break writer,
                None => py.detach(|| std::thread::sleep(Duration::from_millis(10))),
            }
            py.check_signals()?;
        };
        let outcome = run(py, |stop| work(writer, stop));
        self.cache.lock().changed = None;
        outcome
    }
}

fn store(
    mut writer: Writer,
    views: &[View],
    reading: Reading,
    replace: bool,
    stop: &Stop,
) -> Result<Summary> {
    let summary =
        reading.into_options()?.watched(stop.clone()).store_from(&inputs(views), &mut writer, replace)?;
    writer.watched(stop.clone()).commit().map(|()| summary)
}

#[pymethods]
impl Index {
    #[new]
    fn open(py: Python, path: PathBuf, fields: Vec<String>) -> PyResult<Self> {
        let whole = py.detach(|| Snapshot::open(&path)).map_err(exception)?;
        Ok(Self { path, fields, cache: Mutex::new(Cache { changed: None, whole, filtered: None }) })
    }

    #[staticmethod]
    fn create(py: Python, path: PathBuf, fixed: Fixed, items: Vec<Item>, reading: Reading) -> PyResult<()> {
        let views = views(&items, &reading).map_err(exception)?;
        let summary =
            run(py, |stop| store(Writer::create(&path, &fixed.options()?)?, &views, reading, false, stop))?;
        warn(py, &summary)
    }

    fn add(&self, py: Python, items: Vec<Item>, reading: Reading, replace: bool) -> PyResult<usize> {
        let views = views(&items, &reading).map_err(exception)?;
        let summary = self.change(py, |writer, stop| store(writer, &views, reading, replace, stop))?;
        warn(py, &summary).map(|()| summary.shapes)
    }

    /// Deletes these ids, and the shapes that meet the conditions if there are any.
    fn delete(&self, py: Python, ids: Vec<String>, filter: Vec<String>, compact: bool) -> PyResult<usize> {
        self.change(py, |mut writer, stop| {
            ids.iter().try_for_each(|id| writer.delete(id))?;
            if !filter.is_empty() {
                writer.delete_where(&conditions(&filter)?)?;
            }
            if compact {
                writer.compact();
            }
            let removed = writer.removed();
            writer.watched(stop.clone()).commit().map(|()| removed)
        })
    }

    /// `radii` has none, one for all queries, or one for each.
    fn query(
        &self,
        py: Python,
        items: Vec<Item>,
        reading: Reading,
        comparing: Comparing,
        radii: Option<Vec<f64>>,
    ) -> PyResult<Hits> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        let views = views(&items, &reading).map_err(exception)?;
        let query = comparing.query(&snapshot).map_err(exception)?;
        let query_for = |number: usize| match radii.as_deref() {
            None => Ok(query),
            Some(&[radius]) => Ok(query.radius(radius)),
            Some(radii) => match radii.get(number) {
                Some(&radius) => Ok(query.radius(radius)),
                None => Err(Error::Usage("there are fewer radii than queries".to_owned())),
            },
        };
        let mut answers = Vec::new();
        let mut asked = Vec::new();
        let work = |stop: &Stop| {
            let options = reading.into_options()?.suiting(&snapshot).loosely_named().watched(stop.clone());
            options.read_from(&inputs(&views), |shapes| {
                let first = answers.len();
                let search = |(number, shape): (usize, &Shape)| {
                    stop.check().and_then(|()| query_for(first + number)?.search(shape))
                };
                let found: Result<Vec<_>> = match &shapes[..] {
                    [_] | [] => shapes.iter().enumerate().map(search).collect(),
                    _ => shapes.par_iter().enumerate().with_max_len(1).map(search).collect(),
                };
                answers.extend(shapes.iter().map(|shape| shape.id.clone()).zip(found?));
                asked.extend(shapes.into_iter().take(Hits::MOST_DRAWN - asked.len()).map(Asked::Shape));
                Ok(())
            })
        };
        let summary = match is_one_shape(&views) && comparing.is_quick() {
            true => py.detach(|| work(&Stop::default())).map_err(exception)?,
            false => run(py, work)?,
        };
        warn(py, &summary).map(|()| Hits { snapshot: snapshot.clone(), answers, asked })
    }

    fn query_ids(
        &self,
        py: Python,
        ids: Vec<String>,
        comparing: Comparing,
        radius: Option<f64>,
    ) -> PyResult<Hits> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        let found = run(py, |stop| {
            let query = comparing.query(&snapshot)?;
            let query = radius.map_or(query, |radius| query.radius(radius));
            ids.par_iter()
                .map(|id| stop.check().and_then(|()| query.search_id(id)))
                .collect::<Result<Vec<_>>>()
        })?;
        let asked = ids.iter().take(Hits::MOST_DRAWN).cloned().map(Asked::Stored).collect();
        Ok(Hits { snapshot, answers: ids.into_iter().zip(found).collect(), asked })
    }

    fn info<'py>(&self, py: Python<'py>, verify: bool) -> PyResult<Bound<'py, PyDict>> {
        let info = if verify {
            run(py, |stop| Snapshot::open(&self.path)?.verify(stop))?
        } else {
            self.snapshot(py, None)?.info()
        };
        let dictionary = PyDict::new(py);
        let sizes = [
            ("shapes", info.shapes),
            ("deleted", info.deleted),
            ("segments", info.segments),
            ("bytes", info.bytes as usize),
            ("pages", info.pages as usize),
        ];
        let settings =
            [("length", info.length), ("channels", info.channels), ("polynomial", info.polynomial)];
        sizes
            .map(|(name, size)| (name, Some(size)))
            .iter()
            .chain(&settings)
            .try_for_each(|(name, value)| dictionary.set_item(name, value))?;
        dictionary.set_item("signature", info.signature.map(|signature| signature.name()))?;
        dictionary.set_item("trim", info.trim)?;
        dictionary.set_item("crs", info.crs.map(|crs| crs.to_string()))?;
        dictionary.set_item("units", info.units.map(|units| units.to_string()))?;
        dictionary.set_item("metric", info.metric.to_string())?;
        dictionary.set_item("format", info.format)?;
        dictionary.set_item("fields", info.fields).map(|()| dictionary)
    }

    /// The first of this index's ids that the other has too.
    fn shared_id(&self, py: Python, other: &Self) -> PyResult<Option<String>> {
        let (own, other) = (self.snapshot(py, None)?, other.snapshot(py, None)?);
        run(py, |stop| {
            let shared = |shape: Result<ridx::StoredShape>| stop.check().and(other.get(&shape?.id));
            Ok(own.shapes().find_map(|shape| shared(shape).transpose()).transpose()?.map(|shape| shape.id))
        })
    }

    /// The label, the metadata, the signature and the outline, those two flat, and the outline's frame.
    fn get<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
        let shape = self.snapshot(py, None)?.require(id).map_err(exception)?;
        let frame = shape.outline.as_ref().map(|outline| outline.frame.to_string());
        let outline = shape.outline.map(|outline| PyArray1::from_vec(py, outline.points.into_flattened()));
        (shape.label, dictionary(py, &shape.metadata)?, PyArray1::from_vec(py, shape.series), outline, frame)
            .into_pyobject(py)
    }

    fn export(&self, py: Python, path: PathBuf, comparing: Comparing) -> PyResult<usize> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        run(py, |_| ridx::formats::export(&snapshot, path))
    }

    fn report(&self, py: Python) -> PyResult<Report> {
        let snapshot = self.snapshot(py, None)?;
        Ok(Report::new(move || Page::contact_sheet(&snapshot)))
    }

    fn analysis(&self, py: Python, comparing: Comparing) -> PyResult<crate::analysis::Analysis> {
        Ok(crate::analysis::Analysis { snapshot: self.snapshot(py, Some(&comparing))?, comparing })
    }
}
