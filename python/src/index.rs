//! An index: opening it, changing it and querying it.

use std::path::PathBuf;
use std::time::Duration;

use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;
use ridx::formats::Summary;
use ridx::report::{Asked, Page};
use ridx::{Deletion, Error, Result, Shape, Snapshot, Stop, Writer};

use crate::hits::{Hits, dictionary};
use crate::inputs::{Item, Reading, View, inputs, is_one_shape, views, warn};
use crate::naming::{Calibrated, Columns, Settings};
use crate::options::{Comparing, Fixed, Ordering, conditions};
use crate::report::Report;
use crate::work::{exception, run, run_here};

/// How long a writer waits before it tries the lock again.
const LOCK_INTERVAL: Duration = Duration::from_millis(10);

#[pyclass(frozen, module = "ridx._native")]
pub struct Index {
    path: PathBuf,
    /// For a shard, those of the whole collection.
    fields: Vec<String>,
    /// Only locked under the interpreter's lock, so that no fork finds it held.
    cache: Mutex<Cache>,
}

struct Cache {
    whole: Snapshot,
    /// The last filter of it, which takes a pass over all records.
    filtered: Option<Filtered>,
    /// The last calibration, which takes some hundred searches.
    calibrated: Option<Calibrated>,
}

impl Cache {
    fn of(whole: Snapshot) -> Self {
        Self { whole, filtered: None, calibrated: None }
    }
}

struct Filtered {
    conditions: Vec<String>,
    snapshot: Snapshot,
}

impl Index {
    /// The last commit, by any process, through a filter.
    pub fn snapshot(&self, py: Python, comparing: Option<&Comparing>) -> PyResult<Snapshot> {
        let wanted = comparing.map_or(&[][..], |comparing| &comparing.conditions);
        let (mut whole, mut filtered) = self.cached(wanted);
        if !py.detach(|| whole.is_current()) {
            whole = py.detach(|| whole.refreshed()).map_err(exception)?;
            filtered = None;
            *self.cache.lock() = Cache::of(whole.clone());
        }
        if wanted.is_empty() {
            return Ok(whole);
        }
        if let Some(snapshot) = filtered {
            return Ok(snapshot);
        }
        let snapshot = run(py, |stop| {
            whole.clone().stopped_by(stop).with_fields(&self.fields).filter(&conditions(wanted)?)
        })?;
        let filtered = Filtered { conditions: wanted.to_vec(), snapshot: snapshot.clone() };
        *self.cache.lock() = Cache { filtered: Some(filtered), ..Cache::of(whole) };
        Ok(snapshot)
    }

    /// The whole as it was last seen, and its filter by these conditions if that is known.
    fn cached(&self, conditions: &[String]) -> (Snapshot, Option<Snapshot>) {
        let cache = self.cache.lock();
        let filtered = cache.filtered.as_ref().filter(|filtered| filtered.conditions == conditions);
        (cache.whole.clone(), filtered.map(|filtered| filtered.snapshot.clone()))
    }

    /// Waits for any other writer, in a way that Ctrl-C can end.
    fn change<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Writer, &Stop) -> Result<T> + Send,
    ) -> PyResult<T> {
        let index = ridx::Index::open(&self.path).map_err(exception)?;
        let mut writer = loop {
            match py.detach(|| index.try_writer()).map_err(exception)? {
                Some(writer) => break writer,
                None => py.detach(|| std::thread::sleep(LOCK_INTERVAL)),
            }
            py.check_signals()?;
        };
        run(py, |stop| {
            writer.stop_on(stop);
            work(writer, stop)
        })
    }
}

fn store(
    mut writer: Writer,
    views: &[View],
    reading: Reading,
    replace: bool,
    stop: &Stop,
) -> Result<Summary> {
    writer.stop_on(stop);
    let summary =
        reading.into_options()?.watched(stop.clone()).store_from(&inputs(views), &mut writer, replace)?;
    writer.commit().map(|()| summary)
}

#[pymethods]
impl Index {
    #[new]
    fn open(py: Python, path: PathBuf, fields: Vec<String>) -> PyResult<Self> {
        let whole = py.detach(|| Snapshot::open(&path)).map_err(exception)?;
        Ok(Self { path, fields, cache: Mutex::new(Cache::of(whole)) })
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

    fn delete(
        &self,
        py: Python,
        ids: Vec<String>,
        filter: Vec<String>,
        all: bool,
        dry_run: bool,
    ) -> PyResult<usize> {
        let deletion = Deletion::new().ids(ids).matching(&conditions(&filter).map_err(exception)?).all(all);
        if dry_run {
            return run(py, |stop| {
                let snapshot = ridx::Index::open(&self.path)?.snapshot()?;
                Ok(snapshot.stopped_by(stop).would_delete(&deletion)?.len())
            });
        }
        self.change(py, |mut writer, _| {
            writer.delete_many(&deletion)?;
            let removed = writer.removed();
            writer.commit().map(|()| removed)
        })
    }

    fn compact(&self, py: Python) -> PyResult<()> {
        self.change(py, |mut writer, _| {
            writer.compact();
            writer.commit()
        })
    }

    /// The shares that are right before and after, of how many shapes, and whether the index changed.
    fn learn(
        &self,
        py: Python,
        comparing: Comparing,
        group: Option<String>,
    ) -> PyResult<(f64, f64, usize, bool)> {
        self.change(py, |mut writer, _| {
            let snapshot = writer.before().filter(&conditions(&comparing.conditions)?)?;
            let learning = comparing.query(&snapshot)?.learn(group.as_deref())?;
            // Windows removes no file that is mapped.
            drop(snapshot);
            if let Some(weights) = &learning.weights {
                writer.learn(weights)?;
                writer.commit()?;
            }
            Ok((learning.before, learning.after, learning.judged, learning.weights.is_some()))
        })
    }

    fn forget(&self, py: Python) -> PyResult<()> {
        self.change(py, |mut writer, _| {
            writer.forget()?;
            if writer.before().is_learned() { writer.commit() } else { Ok(()) }
        })
    }

    /// `radii` has none, one for all queries, or one for each.
    fn query(
        &self,
        py: Python,
        items: Vec<Item>,
        reading: Reading,
        comparing: Comparing,
        ordering: Ordering,
        radii: Option<Vec<f64>>,
    ) -> PyResult<Hits> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        let views = views(&items, &reading).map_err(exception)?;
        let mut answers = Vec::new();
        let mut asked = Vec::new();
        let work = |stop: &Stop| {
            let snapshot = snapshot.clone().stopped_by(stop);
            let ranking = ordering.ranking(comparing.query(&snapshot)?)?;
            let ranking_for = |number: usize| match radii.as_deref() {
                None => Ok(ranking.clone()),
                Some(&[radius]) => Ok(ranking.clone().radius(radius)),
                Some(radii) => match radii.get(number) {
                    Some(&radius) => Ok(ranking.clone().radius(radius)),
                    None => Err(Error::Usage("there are fewer radii than queries".to_owned())),
                },
            };
            let options = reading.into_options()?.suiting(&snapshot).loosely_named().watched(stop.clone());
            options.read_from(&inputs(&views), |shapes| {
                let first = answers.len();
                let search = |(number, shape): (usize, &Shape)| ranking_for(first + number)?.search(shape);
                let found: Result<Vec<_>> = match &shapes[..] {
                    [_] | [] => shapes.iter().enumerate().map(search).collect(),
                    _ => shapes.par_iter().enumerate().with_max_len(1).map(search).collect(),
                };
                answers.extend(shapes.iter().map(|shape| shape.id.clone()).zip(found?));
                asked.extend(shapes.into_iter().take(Hits::MOST_DRAWN - asked.len()).map(Asked::Shape));
                Ok(())
            })
        };
        let summary = match is_one_shape(&views) && comparing.is_quick() && ordering.is_plain() {
            true => run_here(py, work)?,
            false => run(py, work)?,
        };
        warn(py, &summary).map(|()| Hits {
            snapshot: Some(snapshot.clone()),
            answers,
            asked,
            is_by_context: ordering.context,
        })
    }

    fn query_ids(
        &self,
        py: Python,
        ids: Vec<String>,
        comparing: Comparing,
        ordering: Ordering,
        radius: Option<f64>,
    ) -> PyResult<Hits> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        let found = run(py, |stop| {
            let snapshot = snapshot.clone().stopped_by(stop);
            let query = comparing.query(&snapshot)?;
            let ranking = ordering.ranking(radius.map_or(query, |radius| query.radius(radius)))?;
            ids.par_iter().map(|id| ranking.search_id(id)).collect::<Result<Vec<_>>>()
        })?;
        let asked = ids.iter().take(Hits::MOST_DRAWN).cloned().map(Asked::Stored).collect();
        let answers = ids.into_iter().zip(found).collect();
        Ok(Hits { snapshot: Some(snapshot), answers, asked, is_by_context: ordering.context })
    }

    fn identify(
        &self,
        py: Python,
        items: Vec<Item>,
        reading: Reading,
        comparing: Comparing,
        group: Option<String>,
        context: bool,
    ) -> PyResult<(Columns, Report)> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        let views = views(&items, &reading).map_err(exception)?;
        let options = *comparing.query(&snapshot).map_err(exception)?.options();
        let settings = Settings { options, conditions: comparing.conditions.clone(), group, context };
        let known = self.cache.lock().calibrated.clone().filter(|known| known.settings == settings);
        let mut columns = Columns::default();
        let mut drawn = Vec::new();
        let (summary, calibration) = run(py, |stop| {
            let snapshot = snapshot.clone().stopped_by(stop);
            let classifier = comparing.query(&snapshot)?.classifier()?.context(context);
            let calibration = match known {
                Some(known) if known.snapshot.is_current() => known.calibration,
                _ => classifier.calibrate(settings.group.as_deref())?,
            };
            let options = reading.into_options()?.suiting(&snapshot).loosely_named().watched(stop.clone());
            let summary = options.read_from(&inputs(&views), |shapes| {
                let named = shapes.par_iter().map(|shape| classifier.identify(shape, &calibration));
                for (named, shape) in named.collect::<Result<Vec<_>>>()?.into_iter().zip(shapes) {
                    columns.push(&shape.id, &named);
                    if drawn.len() < Hits::MOST_DRAWN {
                        drawn.push((Asked::Shape(shape), named));
                    }
                }
                Ok(())
            })?;
            Ok((summary, calibration))
        })?;
        self.cache.lock().calibrated = Some(Calibrated { snapshot: snapshot.clone(), settings, calibration });
        warn(py, &summary)?;
        let report = columns.report(snapshot, drawn, context);
        Ok((columns, report))
    }

    /// The values in the signature of its first shape.
    fn signature_size(&self, py: Python) -> PyResult<usize> {
        let first = self.snapshot(py, None)?.shapes().next().transpose().map_err(exception)?;
        Ok(first.map_or(0, |shape| shape.series.len() + shape.traits.len()))
    }

    /// The signatures that shapes would have in this index, one after another.
    fn signatures<'py>(
        &self,
        py: Python<'py>,
        items: Vec<Item>,
        reading: Reading,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let snapshot = self.snapshot(py, None)?;
        let views = views(&items, &reading).map_err(exception)?;
        let mut values = Vec::new();
        let summary = run(py, |stop| {
            let options = reading.into_options()?.suiting(&snapshot).loosely_named().watched(stop.clone());
            options.read_from(&inputs(&views), |shapes| {
                let signatures = shapes.par_iter().map(|shape| snapshot.series_of(shape));
                values.extend(signatures.collect::<Result<Vec<_>>>()?.concat());
                Ok(())
            })
        })?;
        warn(py, &summary).map(|()| PyArray1::from_vec(py, values))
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
        let settings = [
            ("length", info.length),
            ("channels", info.channels),
            ("traits", info.traits),
            ("polynomial", info.polynomial),
        ];
        sizes
            .map(|(name, size)| (name, Some(size)))
            .iter()
            .chain(&settings)
            .try_for_each(|(name, value)| dictionary.set_item(name, value))?;
        dictionary.set_item("signature", info.signature.map(|signature| signature.name()))?;
        dictionary.set_item("trim", info.trim)?;
        dictionary.set_item("holes", info.holes)?;
        dictionary.set_item("size_weight", info.size_weight)?;
        dictionary.set_item("learned", info.learned)?;
        dictionary.set_item("offsets", info.offsets)?;
        dictionary.set_item("crs", info.crs.map(|crs| crs.to_string()))?;
        dictionary.set_item("units", info.units.map(|units| units.to_string()))?;
        dictionary.set_item("metric", info.metric.to_string())?;
        dictionary.set_item("format", info.format)?;
        dictionary.set_item("fields", info.fields).map(|()| dictionary)
    }

    /// The fields of `ridx.StoredShape`, with every array flat.
    fn get<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, PyDict>> {
        let shape = self.snapshot(py, None)?.require(id).map_err(exception)?;
        let flat = |ring: &Vec<[f64; 2]>| PyArray1::from_slice(py, ring.as_flattened());
        let outline = shape.outline.as_ref();
        let fields = PyDict::new(py);
        fields.set_item("label", shape.label)?;
        fields.set_item("metadata", dictionary(py, &shape.metadata)?)?;
        fields.set_item("series", PyArray1::from_vec(py, shape.series))?;
        fields.set_item("traits", PyArray1::from_vec(py, shape.traits))?;
        fields.set_item("statistics", PyArray1::from_vec(py, shape.statistics))?;
        fields.set_item("coordinates", outline.map(|outline| outline.frame.to_string()))?;
        fields.set_item("outline", outline.map(|outline| flat(&outline.points)))?;
        fields.set_item(
            "holes",
            outline.iter().flat_map(|outline| &outline.holes).map(flat).collect::<Vec<_>>(),
        )?;
        Ok(fields)
    }

    fn export(&self, py: Python, path: PathBuf, comparing: Comparing) -> PyResult<usize> {
        let snapshot = self.snapshot(py, Some(&comparing))?;
        run(py, |stop| ridx::formats::export(&snapshot.stopped_by(stop), path))
    }

    fn report(&self, py: Python) -> PyResult<Report> {
        let snapshot = self.snapshot(py, None)?;
        Ok(Report::new(move || Page::contact_sheet(&snapshot)))
    }

    fn analysis(&self, py: Python, comparing: Comparing) -> PyResult<crate::analysis::Analysis> {
        Ok(crate::analysis::Analysis { snapshot: self.snapshot(py, Some(&comparing))?, comparing })
    }
}
