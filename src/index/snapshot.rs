//! An index as of one commit.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Index, shards};
use crate::distance::{Fourier, Metric};
use crate::progress::Tally;
use crate::segment::{Reader, Segment};
use crate::shape::{Recipe, Shape, Signature};
use crate::storage::{Disk, Manifest, PAGE_SIZE, PageLog, RealDisk, Row, RowSet, SegmentEntry};
use crate::{Error, Result, Watcher};

/// An index as of one commit. It stays valid and unchanged whatever writers do, is cheap to clone, and can
/// be shared between threads.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
    /// For each segment, the rows that are deleted or that a filter leaves out. `None` without a filter.
    pub(super) filtered: Option<Arc<[RowSet]>>,
}

#[derive(Clone)]
pub(super) struct State {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// In the manifest's order.
    pub segments: Vec<Arc<Segment>>,
    /// For each segment of a shard, the place in `manifest` of each of its own field names. Empty for one index.
    pub field_numbers: Vec<Arc<[usize]>>,
    /// `None` until the first shape has settled the signature.
    pub plan: Option<(Recipe, Fourier)>,
}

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
    /// The inner distance.
    pub metric: Metric,
    /// The degree of the polynomial that is kept for each shape, if one is.
    pub polynomial: Option<usize>,
    /// The names of the metadata fields.
    pub fields: Vec<String>,
}

impl Snapshot {
    /// The last commit of an index, or of every index in a folder of shards as if they were one. Shards must
    /// agree in their settings, and should share no id.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_after(path.as_ref(), None)
    }

    /// The last commit at the same path, without a filter. Segments that are still there stay open.
    pub fn refreshed(&self) -> Result<Self> {
        Self::open_after(self.path(), Some(self))
    }

    fn open_after(path: &Path, previous: Option<&Self>) -> Result<Self> {
        match shards::list(path)? {
            shards if shards.is_empty() => Self::load(&RealDisk, path, previous),
            shards => shards::join(path, &shards),
        }
    }

    /// Whether `path` is an index or a folder of shards, even a damaged one.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        Index::exists(&path) || shards::list(path.as_ref()).is_ok_and(|shards| !shards.is_empty())
    }

    /// The same shapes, which errors say are at `path`.
    #[must_use]
    pub fn named(self, path: impl Into<PathBuf>) -> Self {
        Self { state: Arc::new(State { path: path.into(), ..Arc::unwrap_or_clone(self.state) }), ..self }
    }

    /// The same shapes, which may be filtered by these fields even if none has them. For a shard, they are those
    /// of the whole collection.
    #[must_use]
    pub fn with_fields(self, fields: &[String]) -> Self {
        if fields.is_empty() {
            return self;
        }
        let mut state = Arc::unwrap_or_clone(self.state);
        let known: HashSet<_> = state.manifest.fields.iter().cloned().collect();
        state.manifest.fields.extend(fields.iter().filter(|field| !known.contains(*field)).cloned());
        Self { state: Arc::new(state), ..self }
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
        let signature = self.state.plan.as_ref().map(|(recipe, _)| recipe.apply(&shape.geometry)).transpose();
        Ok(signature.map_err(|cause| shape.error(cause))?.unwrap_or_default().0)
    }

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

    pub(super) fn of_manifest(
        disk: &dyn Disk,
        path: &Path,
        manifest: Manifest,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let previous = previous.filter(|previous| previous.state.manifest.settings == manifest.settings);
        let plan = previous.and_then(|previous| previous.state.plan.clone());
        let plan =
            plan.or_else(|| manifest.settings.recipe().map(|recipe| (recipe, Fourier::new(recipe.dims))));
        let identity = |entry: &SegmentEntry| (entry.number, entry.checksum, entry.rows);
        let mut segments = Vec::new();
        for entry in &manifest.segments {
            let mut open =
                previous.iter().flat_map(|old| old.state.manifest.segments.iter().zip(&old.state.segments));
            segments.push(match open.find(|(old, _)| identity(old) == identity(entry)) {
                Some((_, segment)) => segment.clone(),
                None => Arc::new(Segment::open(disk, path, entry, &manifest.settings)?),
            });
        }
        Ok(Self {
            state: Arc::new(State {
                path: path.to_owned(),
                manifest,
                segments,
                field_numbers: Vec::new(),
                plan,
            }),
            filtered: None,
        })
    }

    /// The number of shapes.
    pub fn len(&self) -> usize {
        let segments = self.state.manifest.segments.iter().enumerate();
        segments.map(|(number, entry)| entry.rows as usize - self.hidden(number).len()).sum()
    }

    /// Whether there are no shapes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its size and its settings.
    pub fn info(&self) -> Info {
        let manifest = &self.state.manifest;
        let pages = manifest.segments.iter().map(|entry| entry.pages).sum();
        Info {
            format: manifest.version.number(),
            shapes: self.len(),
            deleted: manifest.segments.iter().map(|entry| entry.deleted.len()).sum(),
            segments: manifest.segments.len(),
            bytes: pages * PAGE_SIZE as u64 + manifest.file_size,
            pages,
            signature: manifest.settings.signature,
            length: manifest.settings.length,
            channels: manifest.settings.channels,
            metric: manifest.settings.metric,
            polynomial: manifest.settings.degree,
            fields: manifest.fields.clone(),
        }
    }

    /// The rows of a segment that this snapshot does not show.
    pub(super) fn hidden(&self, segment: usize) -> &RowSet {
        self.filtered
            .as_ref()
            .map_or(&self.state.manifest.segments[segment].deleted, |filtered| &filtered[segment])
    }

    pub(super) fn reader<'a>(&'a self, segment: usize, log: Option<&'a PageLog>) -> Reader<'a> {
        self.state.segments[segment]
            .reader(log)
            .renumbering(self.state.field_numbers.get(segment).map(|numbers| &**numbers))
    }

    /// A reader for each segment, which logs its pages if there are `logs`.
    pub(super) fn readers<'a>(&'a self, logs: &'a [PageLog]) -> impl Iterator<Item = Reader<'a>> {
        (0..self.state.segments.len()).map(|number| self.reader(number, logs.get(number)))
    }

    /// The segment and the row of a shape, whatever a filter says of it.
    pub(super) fn find(&self, id: &str, logs: &[PageLog]) -> Result<Option<(usize, Row)>> {
        find_live(self.readers(logs), &self.state.manifest.segments, id)
    }

    pub(super) fn unknown_id(&self, id: &str) -> Error {
        Error::UnknownId { path: self.state.path.clone(), id: id.to_owned() }
    }

    /// Checks every checksum that this snapshot has not yet used, the order of every run, every bound against its
    /// series, and the ids. The error names the file and the page.
    pub fn verify(&self, watcher: &dyn Watcher) -> Result<Info> {
        let State { manifest, segments, plan: Some((_, fourier)), .. } = &*self.state else {
            return Ok(self.info());
        };
        let tally =
            Tally::new(watcher, "verifying", manifest.segments.iter().map(|entry| entry.rows as usize).sum());
        for segment in segments {
            segment.verify(fourier, manifest.settings.metric, manifest.fields.len(), &tally)?;
        }
        // Each id leads to its first live row, so any other row with that id is found out.
        for (number, (segment, entry)) in segments.iter().zip(&manifest.segments).enumerate() {
            let rows = segment.reader(None).shown_by_arrival(&entry.deleted)?;
            rows.par_iter().try_for_each(|&row| {
                let reader = segment.reader(None);
                let id = reader.record(row)?.id;
                match self.find(&id, &[])? == Some((number, row)) {
                    true => Ok(()),
                    false => Err(reader.damaged_record(row, format!("two shapes have the id {id:?}"))),
                }
            })?;
        }
        Ok(self.info())
    }
}

/// The segment and the row that have an id, and are not deleted.
pub(super) fn find_live<'a>(
    readers: impl Iterator<Item = Reader<'a>>,
    entries: &[SegmentEntry],
    id: &str,
) -> Result<Option<(usize, Row)>> {
    for (number, (reader, entry)) in readers.zip(entries).enumerate() {
        if let Some(row) = reader.find_id(id)?.into_iter().find(|&row| !entry.deleted.contains(row)) {
            return Ok(Some((number, row)));
        }
    }
    Ok(None)
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("path", &self.state.path).field("shapes", &self.len()).finish()
    }
}
