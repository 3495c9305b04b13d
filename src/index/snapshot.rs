//! An index as of one commit.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::Progress;
use crate::distance::{Fourier, Metric};
use crate::segment::{Reader, Segment};
use crate::shape::{Recipe, Signature};
use crate::storage::{Disk, Manifest, PAGE_SIZE, PageLog, Row, RowSet, SegmentEntry};
use crate::{Error, Result};

/// An index as of one commit. It stays valid and unchanged whatever writers do, is cheap to clone, and can
/// be shared between threads.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
    /// For each segment, the rows that are deleted or that a filter leaves out. `None` without a filter.
    pub(super) filtered: Option<Arc<[RowSet]>>,
}

pub(super) struct State {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// In the manifest's order.
    pub segments: Vec<Arc<Segment>>,
    /// `None` until the first shape has settled the signature.
    pub plan: Option<(Recipe, Fourier)>,
}

/// The size and the settings of an index.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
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
    /// Takes no lock. A segment that has gone was merged away if the manifest has moved on, and is lost if
    /// it has not.
    pub(super) fn load(disk: &dyn Disk, path: &Path, previous: Option<&Self>) -> Result<Self> {
        let mut manifest = Manifest::load(disk, path)?;
        loop {
            let generation = manifest.generation;
            match Self::open(disk, path, manifest, previous) {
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

    pub(super) fn open(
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
            state: Arc::new(State { path: path.to_owned(), manifest, segments, plan }),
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
            shapes: self.len(),
            deleted: manifest.segments.iter().map(|entry| entry.deleted.len()).sum(),
            segments: manifest.segments.len(),
            bytes: pages * PAGE_SIZE as u64 + manifest.encode().len() as u64,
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

    /// A reader for each segment, which logs its pages if there are `logs`.
    pub(super) fn readers<'a>(&'a self, logs: &'a [PageLog]) -> impl Iterator<Item = Reader<'a>> {
        self.state.segments.iter().enumerate().map(|(number, segment)| segment.reader(logs.get(number)))
    }

    /// The segment and the row of a shape, whatever a filter says of it.
    pub(super) fn find(&self, id: &str, logs: &[PageLog]) -> Result<Option<(usize, Row)>> {
        find_live(self.readers(logs), &self.state.manifest.segments, id)
    }

    pub(super) fn unknown_id(&self, id: &str) -> Error {
        Error::UnknownId { path: self.state.path.clone(), id: id.to_owned() }
    }

    pub(super) fn verify(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        let State { manifest, segments, plan: Some((_, fourier)), .. } = &*self.state else { return Ok(()) };
        let (rows, done) =
            (manifest.segments.iter().map(|entry| f64::from(entry.rows)).sum::<f64>(), AtomicUsize::new(0));
        let advance = |count| {
            progress(Progress {
                stage: "verifying",
                done: (done.fetch_add(count, Relaxed) + count) as f64 / rows,
            })
        };
        for segment in segments {
            segment.verify(fourier, manifest.settings.metric, manifest.fields.len(), &advance)?;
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
        Ok(())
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
