//! An index as of one commit.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::sizes::Areas;
use super::space::Space;
#[cfg(feature = "formats")]
use crate::Signature;
use crate::distance::Fourier;
use crate::progress::MaybeStop;
use crate::segment::{Reader, Segment};
use crate::shape::{Measured, Recipe, Shape};
use crate::storage::{Disk, Manifest, PageLog, RowSet, SegmentEntry};
use crate::{Error, Result, RowAddress, Stop};

/// An index as of one commit. It stays valid and unchanged whatever writers do, is cheap to clone, and can
/// be shared between threads.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
    /// For each segment, the rows that are deleted or that a filter leaves out. `None` without a filter.
    pub(super) filtered: Option<Arc<Vec<RowSet>>>,
    pub(super) stop: MaybeStop,
}

#[derive(Clone)]
pub(super) struct State {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// In the manifest's order.
    pub segments: Vec<Arc<Segment>>,
    /// For each segment of a shard, the position in `manifest` of each of its own field names. Empty for one index.
    pub field_numbers: Vec<Arc<[usize]>>,
    /// If it is of a folder of shards: each one's own snapshot, in the order of their paths.
    pub shards: Vec<Snapshot>,
    /// `None` until the first shape has settled the signature.
    pub plan: Option<SignaturePlan>,
    /// `None` until a search has had a limit on size.
    pub areas: Arc<Mutex<Option<Arc<Areas>>>>,
}

/// What takes a query from its shape to its spectrum.
#[derive(Clone)]
pub(super) struct SignaturePlan {
    pub recipe: Recipe,
    pub fourier: Fourier,
}

impl Snapshot {
    /// Takes no lock. A segment that has gone was merged away if the manifest has moved on, and is lost if
    /// it has not.
    pub(super) fn load(disk: &dyn Disk, path: &Path, previous: Option<&Self>) -> Result<Self> {
        let mut manifest = Manifest::load(disk, path)?;
        loop {
            let generation = manifest.generation;
            match Self::of_manifest(disk, path, manifest, previous) {
                Err(Error::Io { path: segment, cause }) if cause.kind() == ErrorKind::NotFound => {
                    manifest = Manifest::load(disk, path)?;
                    if manifest.generation == generation {
                        return Err(Error::damaged(&segment, None, "the file is missing"));
                    }
                }
                opened => return opened,
            }
        }
    }

    /// Shares what it can with a `previous` snapshot of the same index.
    pub(super) fn of_manifest(
        disk: &dyn Disk,
        path: &Path,
        manifest: Manifest,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let previous = previous.map(|previous| &*previous.state);
        let previous = previous.filter(|previous| previous.manifest.settings == manifest.settings);
        let plan = match previous {
            Some(previous) => previous.plan.clone(),
            None => manifest
                .settings
                .recipe()
                .map(|recipe| SignaturePlan { recipe, fourier: Fourier::new(recipe.dims) }),
        };
        let mut segments = Vec::new();
        for entry in &manifest.segments {
            segments.push(match previous.and_then(|previous| previous.open_segment(entry)) {
                Some(segment) => segment.clone(),
                None => Arc::new(Segment::open(disk, path, entry, &manifest.settings)?),
            });
        }
        Ok(Self::new(State { segments, plan, ..State::empty(path, manifest) }))
    }

    pub(super) fn new(state: State) -> Self {
        Self { state: Arc::new(state), filtered: None, stop: MaybeStop::default() }
    }

    /// The same shapes, which errors say are at `path`.
    #[doc(hidden)]
    #[must_use]
    pub fn named(mut self, path: impl Into<PathBuf>) -> Self {
        Arc::make_mut(&mut self.state).path = path.into();
        self
    }

    /// The same shapes, which may be filtered by these fields even if none has them. For a shard, they are those
    /// of the whole collection.
    #[doc(hidden)]
    #[must_use]
    pub fn with_fields(mut self, fields: &[String]) -> Self {
        let known: HashSet<&String> = self.state.manifest.fields.iter().collect();
        let new: Vec<String> = fields.iter().filter(|field| !known.contains(field)).cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(&mut self.state).manifest.fields.extend(new);
        }
        self
    }

    /// The same shapes, on which all long work ends with [`Error::Interrupted`] soon after `stop` is requested: a
    /// search, a filter, an analysis, or a pass over the shapes.
    #[must_use]
    pub fn stopped_by(self, stop: &Stop) -> Self {
        Self { stop: MaybeStop(Some(stop.clone())), ..self }
    }

    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.state.path
    }

    /// The points in each channel of a signature, once that is settled.
    pub fn length(&self) -> Option<usize> {
        self.state.manifest.settings.length
    }

    /// The signature that a shape has in this index, channel after channel. Empty if none is settled yet.
    pub fn signature(&self, shape: &Shape) -> Result<Vec<f32>> {
        let mut series = self.series_of(shape)?;
        series.truncate(self.points());
        Ok(series)
    }

    /// The traits that follow those channels, if the signature has any.
    pub fn traits(&self, shape: &Shape) -> Result<Vec<f32>> {
        Ok(self.series_of(shape)?.split_off(self.points()))
    }

    /// The channels and then the traits.
    pub fn series_of(&self, shape: &Shape) -> Result<Vec<f32>> {
        Ok(self.measured(shape)?.map(|measured| measured.series).unwrap_or_default())
    }

    pub(super) fn measured(&self, shape: &Shape) -> Result<Option<Measured>> {
        let Some(plan) = &self.state.plan else { return Ok(None) };
        let space = if plan.recipe.counts_size() { self.space() } else { Space::default() };
        space.apply(plan.recipe, self.state.manifest.projection(), shape).map(Some)
    }

    /// In all the channels of a signature.
    pub(super) fn points(&self) -> usize {
        self.state.plan.as_ref().map_or(0, |plan| plan.recipe.dims.points())
    }

    /// How shapes become series, once that is settled.
    #[cfg(feature = "formats")]
    pub(crate) fn signature_kind(&self) -> Option<Signature> {
        self.state.manifest.settings.signature
    }

    /// The shapes that it has held, deleted or not.
    #[cfg(feature = "formats")]
    pub(crate) fn rows(&self) -> usize {
        self.state.manifest.segments.iter().map(|entry| entry.rows as usize).sum()
    }

    /// The number of shapes.
    pub fn len(&self) -> usize {
        let entries = self.state.manifest.segments.iter().enumerate();
        entries.map(|(segment, entry)| entry.rows as usize - self.hidden(segment).len()).sum()
    }

    /// Whether there are no shapes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows of a segment that this snapshot does not show.
    pub(super) fn hidden(&self, segment: usize) -> &RowSet {
        match &self.filtered {
            Some(filtered) => &filtered[segment],
            None => &self.state.manifest.segments[segment].deleted,
        }
    }

    pub(super) fn reader<'a>(&'a self, segment: usize, log: Option<&'a PageLog>) -> Reader<'a> {
        self.state.segments[segment].pages().forget_old_checks();
        let field_numbers = self.state.field_numbers.get(segment).map(|numbers| &**numbers);
        self.state.segments[segment].reader(log).renumbering(field_numbers)
    }

    /// A reader for each segment, which logs its pages if there are `logs`.
    pub(super) fn readers<'a>(&'a self, logs: &'a [PageLog]) -> impl Iterator<Item = Reader<'a>> {
        (0..self.state.segments.len()).map(|segment| self.reader(segment, logs.get(segment)))
    }

    /// Where a shape lies, whatever a filter says of it.
    pub(super) fn find(&self, id: &str, logs: &[PageLog]) -> Result<Option<RowAddress>> {
        find_live(self.readers(logs), &self.state.manifest.segments, id)
    }

    /// The same for a shape that must be there.
    pub(super) fn find_known(&self, id: &str, logs: &[PageLog]) -> Result<RowAddress> {
        self.find(id, logs)?
            .ok_or_else(|| Error::UnknownId { path: self.state.path.clone(), id: id.to_owned() })
    }

    /// Refuses an address from a caller that lies outside this snapshot.
    pub(super) fn checked(&self, address: RowAddress) -> Result<RowAddress> {
        match self.state.manifest.segments.get(address.segment()) {
            Some(entry) if address.row.0 < entry.rows => Ok(address),
            _ => Err(Error::Usage("this address came from another snapshot".to_owned())),
        }
    }
}

impl State {
    /// With no segment open.
    pub fn empty(path: &Path, manifest: Manifest) -> Self {
        let path = path.to_owned();
        Self {
            path,
            manifest,
            segments: Vec::new(),
            field_numbers: Vec::new(),
            shards: Vec::new(),
            plan: None,
            areas: Arc::default(),
        }
    }

    /// The segment that an entry of another manifest names, if it is open here.
    fn open_segment(&self, wanted: &SegmentEntry) -> Option<&Arc<Segment>> {
        let is_same = |entry: &SegmentEntry| {
            entry.number == wanted.number && entry.checksum == wanted.checksum && entry.rows == wanted.rows
        };
        self.manifest.segments.iter().position(is_same).map(|position| &self.segments[position])
    }
}

/// The row that has an id, and is not deleted.
pub(super) fn find_live<'a>(
    readers: impl Iterator<Item = Reader<'a>>,
    entries: &[SegmentEntry],
    id: &str,
) -> Result<Option<RowAddress>> {
    for (segment, (reader, entry)) in readers.zip(entries).enumerate() {
        if let Some(row) = reader.find_id(id)?.into_iter().find(|&row| !entry.deleted.contains(row)) {
            return Ok(Some(RowAddress::new(segment, row)));
        }
    }
    Ok(None)
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("path", &self.state.path).field("shapes", &self.len()).finish()
    }
}
