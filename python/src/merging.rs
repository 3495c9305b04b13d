//! Brings together the hits that shards gave in other processes.

use std::collections::BTreeMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ridx::{Answer, Hit};

use crate::hits::Hits;
use crate::inputs::Field;
use crate::work::exception;

/// `ridx._results.Table`
#[derive(FromPyObject)]
pub struct Table {
    queries: QueryColumns,
    hits: HitColumns,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct QueryColumns {
    query: Vec<String>,
    count: Vec<usize>,
    micros: Vec<f64>,
    pages_read: Vec<u64>,
    series_read: Vec<u64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct HitColumns {
    id: Vec<String>,
    distance: Vec<f64>,
    shift: Vec<usize>,
    angle: Vec<f64>,
    mirrored: Vec<bool>,
    label: Vec<Option<String>>,
    metadata: Vec<BTreeMap<String, Field>>,
}

impl Table {
    /// Each query's id and answer.
    fn into_answers(self) -> Vec<(String, Answer)> {
        let Self { queries, hits } = self;
        let mut hits = hits.into_hits();
        let mut answers = Vec::new();
        for (number, id) in queries.query.into_iter().enumerate() {
            let mut answer = Answer::default();
            answer.hits = hits.by_ref().take(queries.count[number]).collect();
            answer.stats.micros = queries.micros[number];
            answer.stats.pages_read = queries.pages_read[number];
            answer.stats.series_read = queries.series_read[number];
            answers.push((id, answer));
        }
        answers
    }
}

impl HitColumns {
    fn into_hits(self) -> impl Iterator<Item = Hit> {
        let texts = self.id.into_iter().zip(self.label).zip(self.metadata);
        texts.enumerate().map(move |(number, ((id, label), fields))| {
            let mut hit = Hit::default();
            hit.id = id;
            hit.label = label;
            hit.metadata = fields.into_iter().map(|(name, field)| (name, field.into())).collect();
            hit.distance = self.distance[number];
            hit.shift = self.shift[number];
            hit.angle = self.angle[number];
            hit.mirrored = self.mirrored[number];
            hit
        })
    }
}

/// The `k` nearest of all, for each query, and how far other shards need be searched for it: no farther than `radius`.
#[pyfunction]
pub fn merge_hits(tables: Vec<Table>, k: Option<usize>, radius: Option<f64>) -> PyResult<(Hits, Vec<f64>)> {
    let k = k.unwrap_or(usize::MAX);
    let mut tables = tables.into_iter().map(Table::into_answers);
    let mut answers = tables.next().unwrap_or_default();
    for table in tables {
        if table.len() != answers.len() {
            return Err(PyValueError::new_err("the shards were asked about different numbers of shapes"));
        }
        for ((_, answer), (_, other)) in answers.iter_mut().zip(table) {
            answer.merge(other, k).map_err(exception)?;
        }
    }
    let radii =
        answers.iter().map(|(_, answer)| answer.last_of(k).or(radius).unwrap_or(f64::INFINITY)).collect();
    Ok((Hits { snapshot: None, answers, asked: Vec::new(), is_by_context: false }, radii))
}
