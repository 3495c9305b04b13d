//! The options of searching and of creating, as `ridx._options` gathers them.

use pyo3::prelude::*;
use ridx::analysis::Ranking;
use ridx::{Condition, Options, Query, Result, Signature, Snapshot};

#[derive(FromPyObject)]
pub struct Comparing {
    k: Option<usize>,
    mirror: bool,
    max_rotation: Option<f64>,
    size_within: Option<f64>,
    dtw: Option<f64>,
    pub conditions: Vec<String>,
    method: String,
    candidates: Option<usize>,
}

impl Comparing {
    pub fn query<'a>(&self, snapshot: &'a Snapshot) -> Result<Query<'a>> {
        let mut query = snapshot.query().mirror(self.mirror).method(self.method.parse()?);
        if let Some(k) = self.k {
            query = query.k(k);
        }
        if let Some(degrees) = self.max_rotation {
            query = query.max_rotation(degrees);
        }
        if let Some(percent) = self.size_within {
            query = query.size_within(percent);
        }
        if let Some(band) = self.dtw {
            query = query.dtw(band);
        }
        if let Some(candidates) = self.candidates {
            query = query.candidates(candidates);
        }
        Ok(query)
    }

    /// Whether one search is, as a rule, over before another thread could wake.
    pub fn is_quick(&self) -> bool {
        self.dtw.is_none() && self.size_within.is_none() && self.method == "auto"
    }
}

/// How hits are chosen and ordered, where that is not by distance alone.
#[derive(FromPyObject)]
pub struct Ordering {
    per: Option<String>,
    pub context: bool,
}

impl Ordering {
    pub fn ranking<'a>(&self, query: Query<'a>) -> Result<Ranking<'a>> {
        let ranking = query.ranking().context(self.context);
        match &self.per {
            Some(field) => ranking.per(field),
            None => Ok(ranking),
        }
    }

    pub fn is_plain(&self) -> bool {
        self.per.is_none() && !self.context
    }
}

pub fn conditions(texts: &[String]) -> Result<Vec<Condition>> {
    texts.iter().map(|text| text.parse()).collect()
}

/// What is fixed when an index is created.
#[derive(FromPyObject)]
pub struct Fixed {
    signature: Option<String>,
    length: Option<usize>,
    metric: Option<String>,
    centres: Option<usize>,
    polynomial: Option<usize>,
    trim: Option<f64>,
    holes: Option<bool>,
    size_weight: Option<f64>,
}

impl Fixed {
    pub fn signature(&self) -> Result<Option<Signature>> {
        self.signature.as_deref().map(str::parse).transpose()
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = Options::new();
        if let Some(name) = &self.metric {
            options = options.metric(name.parse()?);
        }
        if let Some(signature) = self.signature()? {
            options = options.signature(signature);
        }
        if let Some(length) = self.length {
            options = options.length(length);
        }
        if let Some(percent) = self.trim {
            options = options.trim(percent);
        }
        if let Some(holes) = self.holes {
            options = options.holes(holes);
        }
        if let Some(weight) = self.size_weight {
            options = options.size_weight(weight);
        }
        if let Some(centres) = self.centres {
            options = options.centres(centres);
        }
        if let Some(degree) = self.polynomial {
            options = options.polynomial(degree);
        }
        Ok(options)
    }
}
