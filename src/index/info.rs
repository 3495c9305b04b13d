//! The size and the settings of an index.

use super::Snapshot;
use crate::storage::PAGE_SIZE;
use crate::{Crs, Metric, Signature, Units};

/// The size and the settings of an index.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The version of the format. Any commit brings an older index up to the current one. Of shards, the oldest.
    pub format: u32,
    /// The shapes that a search can find.
    pub shapes: usize,
    /// The shapes that are deleted, but take up room until their segment is merged.
    pub deleted: usize,
    /// The segment files.
    pub segments: usize,
    /// The size of the segments and the manifest.
    pub bytes: u64,
    /// The size of the segments.
    pub pages: u64,
    /// `None`, like the next two, if it is left to the first shape and there has been none.
    pub signature: Option<Signature>,
    /// The points in each channel of a signature.
    pub length: Option<usize>,
    /// The channels of a signature.
    pub channels: Option<usize>,
    /// The traits that follow the channels.
    pub traits: Option<usize>,
    /// Whether holes count in the distance, once that is settled.
    pub holes: Option<bool>,
    /// What the logarithm of the size is multiplied by, if it counts in the distance.
    pub size_weight: Option<f64>,
    /// Whether the distance has been fitted to labels.
    pub learned: bool,
    /// The inner distance.
    pub metric: Metric,
    /// The degree of the polynomial that is kept for each shape, if one is.
    pub polynomial: Option<usize>,
    /// The percentage of an outline's greatest thickness below which its parts are taken off, if they are.
    pub trim: Option<f64>,
    /// For raw series that lie far from zero: what is taken off each channel, so that `f32` can tell them apart. A
    /// stored signature is without it. Exports have it added back.
    pub offsets: Option<Vec<f64>>,
    /// The map that its places are on, if its outlines came from one.
    pub crs: Option<Crs>,
    /// What its sizes are in, if its outlines have said.
    pub units: Option<Units>,
    /// The names of the metadata fields.
    pub fields: Vec<String>,
}

impl Snapshot {
    /// Its size and its settings.
    pub fn info(&self) -> Info {
        let manifest = &self.state.manifest;
        let pages = manifest.segments.iter().map(|entry| entry.pages).sum();
        let offsets = manifest.settings.offsets.filter(|offsets| !offsets.is_zero());
        Info {
            format: manifest.version.number(),
            shapes: self.len(),
            deleted: manifest.segments.iter().map(|entry| entry.deleted.len()).sum(),
            segments: manifest.segments.len(),
            bytes: pages * PAGE_SIZE as u64 + manifest.file.size,
            pages,
            signature: manifest.settings.signature,
            length: manifest.settings.length,
            channels: manifest.settings.channels,
            traits: manifest.settings.recipe().map(|recipe| recipe.dims.traits),
            holes: manifest.settings.counts_holes,
            size_weight: manifest.settings.size_weight,
            learned: self.is_learned(),
            metric: manifest.settings.metric,
            polynomial: manifest.settings.degree,
            trim: manifest.settings.trim,
            offsets: offsets
                .map(|offsets| offsets.by_channel[..manifest.settings.channels.unwrap_or(0)].to_vec()),
            crs: self.crs(),
            units: self.units(),
            fields: manifest.fields.clone(),
        }
    }
}
