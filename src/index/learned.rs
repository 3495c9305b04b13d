//! What an index can learn from its labels: a projection of its own from statistics to traits.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Snapshot, Writer};
use crate::distance::{Comparison, Fourier, Metric, Scorer};
use crate::shape::{Dims, Example, Projection};
use crate::storage::{Learned, Manifest, RealDisk, TemporaryFolder};
use crate::{Error, Result, RowAddress, Signature};

/// The pairs of shapes from which the channels' distance within a label is taken.
const MOST_PAIRS: usize = 1000;

/// Its square is taken to be at least this, in case each label's shapes are copies of one.
const LEAST_SQUARED_DISTANCE: f64 = 1e-4;

/// How to weigh the statistics of the `detailed` signature, as [`Snapshot::fit`] found it.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(pub(super) Arc<Learned>);

/// A copy of some shapes under other weights, in a temporary folder.
#[derive(Debug)]
pub(crate) struct Reweighed {
    pub snapshot: Snapshot,
    // Last, so that it is removed once nothing of it is mapped.
    _folder: TemporaryFolder,
}

impl Snapshot {
    /// Whether the distance has been fitted to labels.
    pub fn is_learned(&self) -> bool {
        self.state.manifest.learned.is_some()
    }

    /// The weights that best tell the labels of these shapes apart. `None` unless there are two labels, and one has two
    /// shapes. [`Query::learn`](crate::Query::learn) also finds out whether they help.
    pub fn fit(&self, examples: &[RowAddress]) -> Result<Option<Weights>> {
        self.check_learnable()?;
        let mut labelled = Vec::with_capacity(examples.len());
        for &address in examples {
            if let Some(label) = self.label_at(address)? {
                labelled.push((self.reader(address.segment(), None).statistics(address.row)?, label));
            }
        }
        // Within a label, the traits are to count as much as the channels.
        let squared_distance = self.squared_distance_within_labels(examples)?;
        let ids = self.ids_at(examples)?;
        let examples: Vec<Example> =
            labelled.iter().map(|(statistics, label)| Example { statistics, label }).collect();
        Ok(Projection::fitted_to(&examples, squared_distance)
            .map(|projection| Weights(Arc::new(Learned::new(projection, &ids)))))
    }

    /// The shapes that its weights were fitted to, in the order in which they were added.
    pub(crate) fn examples(&self) -> Result<Vec<RowAddress>> {
        let Some(learned) = &self.state.manifest.learned else { return Ok(Vec::new()) };
        let addresses = self.addresses_as_added()?;
        let ids = self.ids_at(&addresses)?;
        Ok(addresses
            .into_iter()
            .zip(ids)
            .filter(|(_, id)| learned.has_seen(id))
            .map(|(address, _)| address)
            .collect())
    }

    pub(crate) fn check_learnable(&self) -> Result<()> {
        match self.state.manifest.settings.signature {
            Some(Signature::Detailed) | None => Ok(()),
            Some(other) => Err(Error::input(
                self.path().display(),
                format!(
                    "only an index of outlines with the detailed signature can learn, and this one has {other}"
                ),
            )),
        }
    }

    /// The mean, over the channels alone, from each shape to the last one before it that has its label.
    fn squared_distance_within_labels(&self, examples: &[RowAddress]) -> Result<f64> {
        let Some(plan) = &self.state.plan else { return Ok(LEAST_SQUARED_DISTANCE) };
        let dims = Dims { traits: 0, ..plan.recipe.dims };
        let fourier = Fourier::new(dims);
        let channels = |address: RowAddress| self.series_at(address).map(|series| &series[..dims.points()]);
        let comparison = Comparison { mirror: true, ..Comparison::plain(Metric::L2) };

        let mut last_by_label = HashMap::new();
        let mut squares = Vec::new();
        for &address in examples {
            if let Some(label) = self.label_at(address)?
                && let Some(last) = last_by_label.insert(label, address)
                && squares.len() < MOST_PAIRS
            {
                squares.push(
                    Scorer::new(&fourier, channels(address)?, comparison).distance(channels(last)?).powi(2),
                );
            }
        }
        Ok((squares.iter().sum::<f64>() / squares.len().max(1) as f64).max(LEAST_SQUARED_DISTANCE))
    }

    /// The shapes that this snapshot shows, under these weights or else the standard ones.
    pub(crate) fn reweighed(&self, weights: Option<&Weights>) -> Result<Reweighed> {
        let Manifest { settings, fields, notes, .. } = &self.state.manifest;
        let mut manifest = Manifest {
            settings: *settings,
            fields: fields.clone(),
            notes: notes.clone(),
            ..Manifest::default()
        };
        manifest.set_learned(weights.map(|weights| weights.0.clone()));
        let folder = TemporaryFolder::new()?;
        let path = folder.path().join("index");
        let mut writer = Writer::create_with(Arc::new(RealDisk), &path, manifest)?;
        if let Some(stop) = &self.stop.0 {
            writer.stop_on(stop);
        }
        writer.copy_reweighed(self)?;
        writer.commit()?;
        let snapshot =
            Self { stop: self.stop.clone(), ..Self::load(&RealDisk, &path, None)?.named(self.path()) };
        Ok(Reweighed { snapshot, _folder: folder })
    }
}

impl Writer {
    /// Has the commit rewrite every shape under these weights. Later shapes and queries are measured by them too.
    pub fn learn(&mut self, weights: &Weights) -> Result<()> {
        let signature = self.manifest.settings.signature;
        if signature != Some(Signature::Detailed) {
            return Err(Error::Usage(
                "only an index with the detailed signature can take learned weights".to_owned(),
            ));
        }
        self.reweigh(Some(weights.0.clone()))
    }

    /// Has the commit put the standard weights back. Every distance is then exactly as if nothing had been learned.
    pub fn forget(&mut self) -> Result<()> {
        if self.manifest.learned.is_some() { self.reweigh(None) } else { Ok(()) }
    }
}
