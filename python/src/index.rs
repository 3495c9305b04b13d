//! An index: opening it, changing it and querying it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;
use ridx::report::{Asked, Page};
use ridx::{Condition, Error, Options, Query, Result, Shape, Snapshot, Value, Writer};

use crate::analysis::Report;
use crate::hits::{Hits, dictionary};
use crate::source::{Item, Reading, View, counter, views, warn};
use crate::work::{Stop, exception, run};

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

/// `k`, `mirror`, `max_rotation`, `dtw`, `where`, `method` and `candidates`.
#[derive(FromPyObject)]
pub struct Comparing(Option<usize>, bool, Option<f64>, Option<f64>, Vec<String>, String, Option<usize>);

impl Comparing {
    pub fn query<'a>(&self, snapshot: &'a Snapshot) -> Result<Query<'a>> {
        let Self(k, mirror, degrees, band, _, method, candidates) = self;
        let query =
            k.iter().copied().fold(snapshot.query().mirror(*mirror).method(method.parse()?), Query::k);
        let query = degrees.iter().copied().fold(query, Query::max_rotation);
        let query = band.iter().copied().fold(query, Query::dtw);
        Ok(candidates.iter().copied().fold(query, Query::candidates))
    }
}

/// `signature`, `length`, `metric`, `centres` and `polynomial`.
#[derive(FromPyObject)]
struct Fixed(Option<String>, Option<usize>, String, Option<usize>, Option<usize>);

#[derive(FromPyObject)]
enum Field {
    Bool(bool),
    Text(String),
    Integer(i64),
    Number(f64),
}

/// Ids, labels and fields to give the shapes in turn.
#[derive(FromPyObject)]
struct Naming(Option<Vec<String>>, Option<Vec<Option<String>>>, Option<Vec<BTreeMap<String, Field>>>);

impl Naming {
    fn apply(&self, number: usize, shape: &mut Shape) {
        if let Some(id) = self.0.as_ref().and_then(|ids| ids.get(number)) {
            shape.id.clone_from(id);
        }
        if let Some(label) = self.1.as_ref().and_then(|labels| labels.get(number)) {
            shape.label.clone_from(label);
        }
        for (name, field) in self.2.as_ref().and_then(|fields| fields.get(number)).into_iter().flatten() {
            let value = match field {
                Field::Bool(flag) => Value::Bool(*flag),
                Field::Text(text) => Value::Text(text.clone()),
                Field::Integer(integer) => Value::Integer(*integer),
                Field::Number(number) => Value::Number(*number),
            };
            shape.metadata.insert(name.clone(), value);
        }
    }

    /// Adds or replaces, and commits. Returns the number of shapes, and notes on what was passed over.
    fn store(
        &self,
        mut writer: Writer,
        views: &[View],
        reading: &Reading,
        replace: bool,
        stop: &Stop,
    ) -> Result<(usize, Vec<String>)> {
        let (before, mut count) = (writer.before().clone(), 0);
        let info = before.info();
        // Numbers go on from the shapes that there have been, and pass over any that is taken.
        let mut numbers = info.shapes + info.deleted..;
        let free = || loop {
            let number = numbers.next().unwrap_or_default();
            if self.0.is_some() || before.get(&reading.numbered(number))?.is_none() {
                return Ok(number);
            }
        };
        let notes = reading.read(views, free, |mut shapes| {
            stop.check()?;
            shapes.iter_mut().zip(count..).for_each(|(shape, number)| self.apply(number, shape));
            count += shapes.len();
            if self.0.as_ref().is_some_and(|ids| ids.len() < count) {
                // The rest are only counted, for the error.
                Ok(())
            } else if replace {
                writer.replace_all(&shapes)
            } else {
                writer.add_all(&shapes)
            }
        })?;
        let lengths = [
            ("ids", self.0.as_ref().map(Vec::len)),
            ("labels", self.1.as_ref().map(Vec::len)),
            ("metadata", self.2.as_ref().map(Vec::len)),
        ];
        if let Some((name, Some(length))) =
            lengths.into_iter().find(|(_, length)| length.is_some_and(|length| length != count))
        {
            return Err(Error::Usage(format!("there are {count} shapes, and {name} for {length}")));
        }
        writer.watched(stop.clone()).commit().map(|()| (count, notes))
    }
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
        match (comparing.map(|comparing| &comparing.4).filter(|conditions| !conditions.is_empty()), filtered)
        {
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

fn conditions(texts: &[String]) -> Result<Vec<Condition>> {
    texts.iter().map(|text| text.parse()).collect()
}

#[pymethods]
impl Index {
    #[new]
    fn open(py: Python, path: PathBuf, fields: Vec<String>) -> PyResult<Self> {
        let whole = py.detach(|| Snapshot::open(&path)).map_err(exception)?;
        Ok(Self { path, fields, cache: Mutex::new(Cache { changed: None, whole, filtered: None }) })
    }

    #[staticmethod]
    fn create(
        py: Python,
        path: PathBuf,
        fixed: Fixed,
        items: Vec<Item>,
        reading: Option<Reading>,
        naming: Naming,
    ) -> PyResult<()> {
        let (Fixed(signature, length, metric, centres, degree), views) = (fixed, views(&items));
        let (_, notes) = run(py, |stop| {
            let options = signature
                .map(|name| name.parse())
                .transpose()?
                .into_iter()
                .fold(Options::new().metric(metric.parse()?), Options::signature);
            let options =
                length.into_iter().fold(centres.into_iter().fold(options, Options::centres), Options::length);
            let writer = Writer::create(&path, &degree.into_iter().fold(options, Options::polynomial))?;
            naming.store(writer, &views, &reading.unwrap_or_default(), false, stop)
        })?;
        warn(py, notes)
    }

    fn add(
        &self,
        py: Python,
        items: Vec<Item>,
        reading: Option<Reading>,
        naming: Naming,
        replace: bool,
    ) -> PyResult<usize> {
        let views = views(&items);
        let (count, notes) = self.change(py, |writer, stop| {
            naming.store(writer, &views, &reading.unwrap_or_default(), replace, stop)
        })?;
        warn(py, notes).map(|()| count)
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
        reading: Option<Reading>,
        comparing: Comparing,
        radii: Option<Vec<f64>>,
    ) -> PyResult<Hits> {
        let (snapshot, views) = (self.snapshot(py, Some(&comparing))?, views(&items));
        let query = comparing.query(&snapshot).map_err(exception)?;
        let (mut answers, mut asked) = (Vec::new(), Vec::new());
        let work = |stop: &Stop| {
            reading.unwrap_or_default().read(&views, counter(), |shapes| {
                let first = answers.len();
                let search = |(number, shape): (usize, &Shape)| {
                    let radius = radii
                        .as_deref()
                        .map(|radii| radii.get(if radii.len() == 1 { 0 } else { first + number }).copied());
                    let radius = radius.map(|radius| {
                        radius.ok_or_else(|| Error::Usage("there are fewer radii than queries".to_owned()))
                    });
                    stop.check().and_then(|()| {
                        radius.transpose()?.into_iter().fold(query, Query::radius).search(shape)
                    })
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
        // One quick search is over before another thread could wake.
        let is_quick = matches!(&views[..], [only] if only.is_one_shape())
            && comparing.3.is_none()
            && comparing.5 == "auto";
        let notes =
            if is_quick { py.detach(|| work(&Stop::default())).map_err(exception) } else { run(py, work) }?;
        warn(py, notes).map(|()| Hits { snapshot: snapshot.clone(), answers, asked })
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
            let query = radius.into_iter().fold(comparing.query(&snapshot)?, Query::radius);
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
