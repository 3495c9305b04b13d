//! The manifest: the one file that says what an index holds.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::{Disk, FileName, Learned, RealDisk, RowSet, Version, manifest_codec};
use crate::distance::Metric;
use crate::error::At;
use crate::shape::{Choices, Dims, Offsets, Projection, Recipe, Signature, SignatureVersion};
use crate::{Error, Result};

/// What is fixed when an index is created. The first shape settles what its creator left open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    pub signature: Option<Signature>,
    pub signature_version: SignatureVersion,
    pub length: Option<usize>,
    pub channels: Option<usize>,
    pub resample: bool,
    pub metric: Metric,
    /// The most cells in a segment, if the creator chose.
    pub centres: Option<usize>,
    /// The degree of the polynomial that is kept for each shape, if one is.
    pub degree: Option<usize>,
    /// The percentage of an outline's greatest thickness below which its parts are taken off.
    pub trim: Option<f64>,
    /// Whether the manifest has a learned projection, which gives more traits. This alone can change.
    pub is_learned: bool,
    pub counts_holes: Option<bool>,
    /// What the logarithm of the size is multiplied by, if it is a trait.
    pub size_weight: Option<f64>,
    pub offsets: Option<Offsets>,
}

impl Settings {
    pub fn recipe(&self) -> Option<Recipe> {
        let signature = self.signature?;
        let counts_holes = self.counts_holes?;
        let traits = signature.traits(self.is_learned, counts_holes, self.size_weight.is_some());
        let dims = Dims { length: self.length?, channels: self.channels?, traits };
        Some(Recipe {
            signature,
            version: self.signature_version,
            dims,
            resample: self.resample,
            trim: self.trim,
            counts_holes,
            size_weight: self.size_weight,
            offsets: self.offsets?,
        })
    }

    pub fn choices(&self) -> Choices {
        Choices {
            signature: self.signature,
            version: self.signature_version,
            length: self.length,
            trim: self.trim,
            is_learned: self.is_learned,
            counts_holes: self.counts_holes,
            size_weight: self.size_weight,
            offsets: self.offsets,
        }
    }

    pub fn settle(&mut self, recipe: Recipe) {
        self.signature = Some(recipe.signature);
        self.length = Some(recipe.dims.length);
        self.channels = Some(recipe.dims.channels);
        self.counts_holes = Some(recipe.counts_holes);
        self.offsets = Some(recipe.offsets);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SegmentEntry {
    pub number: u64,
    pub pages: u64,
    /// The checksum of the segment's header, which covers all its other pages in turn.
    pub checksum: u32,
    pub rows: u32,
    pub deleted: RowSet,
}

impl SegmentEntry {
    pub const MAX_ROWS: u32 = 1 << 24;

    pub fn live_rows(&self) -> usize {
        self.rows as usize - self.deleted.len()
    }
}

/// The file that a manifest was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ManifestFile {
    pub size: u64,
    pub checksum: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Manifest {
    /// Of the file that this was read from. A commit writes the current one.
    pub version: Version,
    pub file: ManifestFile,
    /// Counts commits, from 1.
    pub generation: u64,
    /// Every published segment's number is below this.
    pub next_segment: u64,
    pub settings: Settings,
    /// What the index has learned from its labels.
    pub learned: Option<Arc<Learned>>,
    /// The names of the metadata fields. Records refer to them by position.
    pub fields: Vec<String>,
    /// Named texts that are kept for the layers above, and mean nothing to the index itself.
    pub notes: BTreeMap<String, String>,
    /// Oldest first.
    pub segments: Vec<SegmentEntry>,
}

impl Manifest {
    pub fn set_learned(&mut self, learned: Option<Arc<Learned>>) {
        self.settings.is_learned = learned.is_some();
        self.learned = learned;
    }

    pub fn projection(&self) -> &Projection {
        self.learned.as_ref().map_or(Projection::standard(), |learned| &learned.projection)
    }

    /// Whether this is still the manifest of an index, by its generation. The checksum tells it from another index that
    /// has taken its place.
    pub fn is_still_in(&self, dir: &Path) -> bool {
        let stamp =
            RealDisk::open_regular(&FileName::Manifest.within(dir)).and_then(manifest_codec::read_stamp);
        stamp.is_ok_and(|stamp| stamp.generation == self.generation && stamp.file == self.file)
    }

    /// A missing or empty manifest is an error, never an empty index.
    pub fn load(disk: &dyn Disk, dir: &Path) -> Result<Self> {
        let path = FileName::Manifest.within(dir);
        let error = match disk.read(&path) {
            Ok(bytes) => return manifest_codec::decode(&path, &bytes),
            Err(error) => error,
        };
        let not_an_index = Error::NotAnIndex { path: dir.to_owned() };
        match error.kind() {
            ErrorKind::NotADirectory => Err(not_an_index),
            ErrorKind::NotFound if FileName::list(disk, dir).at(dir)?.is_empty() => Err(not_an_index),
            ErrorKind::NotFound => Err(Error::damaged(&path, None, "the manifest is missing")),
            _ => Err(error).at(&path),
        }
    }
}
