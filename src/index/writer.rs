//! Changing an index: all at once, or not at all.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::ids::IdSet;
use super::measures::{NamedValue, fields_of};
use super::merge::{Candidate, MergePolicy};
use super::prepare::{Prepared, Preparer};
use super::space::Space;
use super::{Condition, Deletion, Options, Snapshot};
use crate::codec::{Field, Record};
use crate::progress::Tally;
use crate::segment::{self, Segment, Staging, StoredOutline};
use crate::shape::{Origin, Recipe};
use crate::storage::{Disk, Learned, Manifest, RealDisk, SegmentEntry, Transaction};
use crate::{Error, Result, RowAddress, Shape, Stop, Watcher};

/// The most metadata fields that one index can name. Every reader loads the names.
const MAX_FIELDS: usize = 10_000;

/// Shapes whose signatures are held in memory at a time, and the fewest that are worth a thread.
const BATCH: usize = 1024;
const SHAPES_PER_TASK: usize = 16;

/// A set of changes to an index. Nobody sees any until [`commit`](Self::commit) makes them all durable, and
/// a writer that is dropped instead changes nothing. It holds the index's lock for as long as it lives.
///
/// Deleting and replacing apply to the shapes that the index held when the writer was made.
pub struct Writer {
    /// The index as it was.
    before: Snapshot,
    /// The index as it will be.
    pub(super) manifest: Manifest,
    /// Open segments for all of `manifest`'s, which include those that this writer has already filled.
    segments: Vec<Arc<Segment>>,
    /// The shapes that are in no segment yet, and their ids.
    staging: Option<Staging>,
    staged_ids: IdSet,
    /// The position of each name among the manifest's fields.
    field_numbers: HashMap<String, usize>,
    replaced_sources: HashSet<Arc<str>>,
    /// The map and the units, once the manifest has notes of them.
    noted_space: Option<Space>,
    pub(super) policy: MergePolicy,
    /// Whether the traits in the segments were made by another projection than the manifest's.
    has_stale_traits: bool,
    /// Whether a write has failed, and left the staged shapes in doubt.
    is_broken: bool,
    watcher: Box<dyn Watcher>,
    // Last, so that the lock outlives the rest.
    transaction: Transaction,
}

/// What a new shape takes the place of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Replacing {
    Nothing,
    SameId,
    SameIdAndSource,
}

impl Writer {
    /// Starts a new index. It appears at `path`, with its shapes, at the commit. Nothing but an empty
    /// directory is ever overwritten.
    pub fn create(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::create_on(Arc::new(RealDisk), path.as_ref(), options)
    }

    pub(super) fn create_on(disk: Arc<dyn Disk>, path: &Path, options: &Options) -> Result<Self> {
        Self::create_with(disk, path, Manifest { settings: options.settings()?, ..Manifest::default() })
    }

    /// `manifest` names no segment.
    pub(super) fn create_with(disk: Arc<dyn Disk>, path: &Path, manifest: Manifest) -> Result<Self> {
        let before = Snapshot::of_manifest(&*disk, path, manifest, None)?;
        Ok(Self::new(Transaction::create(disk, path)?, before))
    }

    pub(super) fn new(transaction: Transaction, before: Snapshot) -> Self {
        let manifest = before.state.manifest.clone();
        Self {
            field_numbers: manifest.fields.iter().cloned().zip(0..).collect(),
            segments: before.state.segments.clone(),
            before,
            manifest,
            staging: None,
            staged_ids: IdSet::default(),
            replaced_sources: HashSet::new(),
            noted_space: None,
            policy: MergePolicy::default(),
            has_stale_traits: false,
            is_broken: false,
            watcher: Box::new(()),
            transaction,
        }
    }

    /// Has the long stages of a commit report to `watcher`.
    pub fn watched(self, watcher: impl Watcher + 'static) -> Self {
        Self { watcher: Box::new(watcher), ..self }
    }

    /// Has everything that this writer does end with [`Error::Interrupted`] soon after `stop` is requested. It takes the
    /// place of any other watcher.
    pub fn stop_on(&mut self, stop: &Stop) {
        self.before = self.before.clone().stopped_by(stop);
        self.watcher = Box::new(stop.clone());
    }

    /// The index as it was when this writer was made.
    pub fn before(&self) -> &Snapshot {
        &self.before
    }

    /// Whether holes count in the distance. Unless that was chosen, the first shape settles it.
    pub fn counts_holes(&self) -> bool {
        self.manifest.settings.counts_holes == Some(true)
    }

    /// Adds a shape. If it is unusable or its id is taken, the writer is as it was, and can go on.
    pub fn add(&mut self, shape: &Shape) -> Result<()> {
        self.add_all(std::slice::from_ref(shape))
    }

    /// Adds shapes in order, up to the first that fails, computing their signatures on all cores.
    pub fn add_all(&mut self, shapes: &[Shape]) -> Result<()> {
        self.insert(shapes, Replacing::Nothing)
    }

    /// Adds a shape in the place of any that has its id, and of all that came from its source. If it has no label,
    /// it keeps that of the shape with the same id and source.
    pub fn replace(&mut self, shape: &Shape) -> Result<()> {
        self.replace_all(std::slice::from_ref(shape))
    }

    /// [`replace`](Self::replace) for many shapes, as [`add_all`](Self::add_all) is for `add`.
    pub fn replace_all(&mut self, shapes: &[Shape]) -> Result<()> {
        self.insert(shapes, Replacing::SameIdAndSource)
    }

    /// Adds each shape in the place of any that has its id. The others from its source stay.
    pub fn upsert_all(&mut self, shapes: &[Shape]) -> Result<()> {
        self.insert(shapes, Replacing::SameId)
    }

    /// Deletes a shape. It is an error if the index had none with this id.
    pub fn delete(&mut self, id: &str) -> Result<()> {
        self.delete_row(self.before.find_known(id, &[])?);
        Ok(())
    }

    /// Deletes every shape that came from this source, if any did.
    pub fn delete_source(&mut self, source: &str) -> Result<()> {
        for (reader, entry) in self.before.readers(&[]).zip(&mut self.manifest.segments) {
            for row in reader.find_source(source)? {
                entry.deleted.insert(row);
            }
        }
        Ok(())
    }

    /// Deletes every shape that meets all the conditions. It refuses what a [`Deletion`] does by default, such as a
    /// filter that takes every shape.
    pub fn delete_where(&mut self, conditions: &[Condition]) -> Result<()> {
        for address in self.before.taken_by_filter(conditions, false)? {
            self.delete_row(address);
        }
        Ok(())
    }

    /// Deletes all that a deletion takes, or after an error nothing.
    pub fn delete_many(&mut self, deletion: &Deletion) -> Result<()> {
        for address in self.before.taken_by(deletion)? {
            self.delete_row(address);
        }
        Ok(())
    }

    /// How many shapes this writer has deleted or replaced.
    pub fn removed(&self) -> usize {
        let deleted =
            |manifest: &Manifest| manifest.segments.iter().map(|entry| entry.deleted.len()).sum::<usize>();
        deleted(&self.manifest) - deleted(&self.before.state.manifest)
    }

    /// Has the commit merge all segments, drop all deleted shapes from the disk, and rewrite any segment of an
    /// earlier format.
    pub fn compact(&mut self) {
        self.policy.compact = true;
    }

    /// Has the commit rewrite every shape, with the traits that were learned, or else the standard ones.
    pub(super) fn reweigh(&mut self, learned: Option<Arc<Learned>>) -> Result<()> {
        self.ensure_sound()?;
        self.irreversibly(Self::write_full_segment)?;
        self.manifest.set_learned(learned);
        self.has_stale_traits = true;
        self.compact();
        Ok(())
    }

    /// Fills a new index with the shapes of another, whose settings and fields it has, and gives them its own traits.
    pub(super) fn copy_reweighed(&mut self, from: &Snapshot) -> Result<()> {
        let Some(recipe) = self.manifest.settings.recipe() else { return Ok(()) };
        for (segment, reader) in from.readers(&[]).enumerate() {
            let hidden = from.hidden(segment);
            let shown = reader.layout.rows - hidden.len();
            if shown == 0 {
                continue;
            }
            if self.staging.as_ref().is_some_and(|staging| staging.len() + shown > self.policy.segment_rows) {
                self.write_full_segment()?;
            }
            let tally = Tally::new(&*self.watcher, "copying", reader.layout.rows);
            let staging =
                self.staging.get_or_insert_with(|| Staging::new(&self.transaction.spool_site(), recipe.dims));
            staging.copy(reader, hidden, Some(self.manifest.projection()), &tally)?;
        }
        Ok(())
    }

    /// Makes the changes durable, and visible to every snapshot that is taken afterwards.
    pub fn commit(mut self) -> Result<()> {
        self.write_segments()?;
        self.publish()
    }

    /// Commits a new index, unless `check` objects to it as it would be.
    pub(super) fn commit_if(mut self, check: impl FnOnce(&Snapshot) -> Result<()>) -> Result<()> {
        self.write_segments()?;
        let transaction = &self.transaction;
        let snapshot =
            Snapshot::of_manifest(transaction.disk(), transaction.dir(), self.manifest.clone(), None)?;
        check(&snapshot.named(transaction.home()))?;
        self.publish()
    }

    /// Has the manifest name segments that hold all the shapes, merged as the policy says.
    fn write_segments(&mut self) -> Result<()> {
        self.ensure_sound()?;
        // The build can use this memory.
        self.staged_ids = IdSet::default();
        let mut added = self.staging.take();
        let groups = self.policy.groups(&self.merge_candidates(), added.as_ref().map_or(0, Staging::len));
        // From the back, so that the groups still to come keep their positions.
        for group in groups.into_iter().rev() {
            let merged = match self.gather(group.clone(), added.take())? {
                Some(staging) => Some(self.build(staging)?),
                None => None,
            };
            self.manifest.segments.splice(group, merged);
        }
        Ok(())
    }

    fn publish(self) -> Result<()> {
        if self.watcher.should_stop() {
            return Err(Error::Interrupted);
        }
        // Windows moves and removes no file that is mapped.
        drop(self.before);
        drop(self.segments);
        self.transaction.commit(self.manifest)
    }

    fn ensure_sound(&self) -> Result<()> {
        if self.is_broken {
            let cause = std::io::Error::other("an earlier write failed; start again with a new writer");
            return Err(Error::Io { path: self.transaction.home().to_owned(), cause });
        }
        Ok(())
    }

    /// Runs steps that cannot be undone halfway, so that after a failure there is no commit.
    fn irreversibly(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.is_broken = true;
        steps(self)?;
        self.is_broken = false;
        Ok(())
    }

    fn insert(&mut self, shapes: &[Shape], replacing: Replacing) -> Result<()> {
        self.ensure_sound()?;
        let Some(first) = shapes.first() else { return Ok(()) };
        let settings = self.manifest.settings;
        let recipe = match settings.recipe() {
            Some(recipe) => recipe,
            None => {
                Recipe::choose(settings.choices(), &first.geometry).map_err(|cause| first.error(cause))?
            }
        };
        for batch in shapes.chunks(BATCH.min(self.policy.segment_rows)) {
            // A segment is written only between batches, so each id is either staged or found by the preparer.
            if self
                .staging
                .as_ref()
                .is_some_and(|staging| staging.len() + batch.len() > self.policy.segment_rows)
            {
                self.irreversibly(Self::write_full_segment)?;
            }
            let space = self.noted_space.clone().unwrap_or_else(|| self.before.space());
            let space = space.or_first_of(batch.iter().map(|shape| &shape.geometry));
            let preparer = Preparer {
                recipe,
                space: &space,
                manifest: &self.manifest,
                segments: &self.segments,
                staged_ids: &self.staged_ids,
            };
            let watcher = &*self.watcher;
            let prepare =
                |shape| if watcher.should_stop() { Err(Error::Interrupted) } else { preparer.prepare(shape) };
            let prepared: Vec<_> = batch.par_iter().with_min_len(SHAPES_PER_TASK).map(prepare).collect();
            for (shape, prepared) in batch.iter().zip(prepared) {
                self.push(shape, prepared?, recipe, replacing)?;
                if shape.geometry.outline().is_some() && self.noted_space.as_ref() != Some(&space) {
                    self.note_space(&space);
                    self.noted_space = Some(space.clone());
                }
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        shape: &Shape,
        prepared: Prepared,
        recipe: Recipe,
        replacing: Replacing,
    ) -> Result<()> {
        let Prepared { measured, measures, polynomial, id_hash, same_id } = prepared;
        let is_replaceable = |address: RowAddress| {
            replacing != Replacing::Nothing && address.segment() < self.before.state.segments.len()
        };
        if self.staged_ids.contains(id_hash) || !same_id.is_none_or(is_replaceable) {
            return Err(Error::RepeatedId { path: self.transaction.home().to_owned(), id: shape.id.clone() });
        }
        let fields = fields_of(shape, measures.as_ref());
        let new_names = fields.iter().filter(|field| !self.field_numbers.contains_key(field.name)).count();
        if self.field_numbers.len() + new_names > MAX_FIELDS {
            return Err(shape.error(format!("an index can name at most {MAX_FIELDS} metadata fields")));
        }
        let inherited_label = self.inherited_label(shape, same_id)?;

        self.irreversibly(|writer| {
            writer.delete_replaced(shape, same_id, replacing)?;
            writer.manifest.settings.settle(recipe);
            writer.staged_ids.insert(id_hash);
            let record = Record {
                id: shape.id.clone(),
                label: shape.label.as_deref().or(inherited_label.as_deref()),
                source: shape.source.as_deref(),
                origin: shape.origin.as_deref().map(Origin::borrowed),
                fields: fields.iter().map(|&field| writer.numbered(field)).collect(),
                outline_offset: None,
            };
            let mut buffer = Vec::new();
            let outline =
                measured.outline.as_ref().map(|outline| StoredOutline::encode(outline, &mut buffer));
            let staging = writer
                .staging
                .get_or_insert_with(|| Staging::new(&writer.transaction.spool_site(), recipe.dims));
            staging.push(&measured.series, &polynomial, &record, outline)
        })
    }

    /// The label of the shape that had the same id and source. A file that is named by itself has no subfolder to be
    /// labelled by.
    fn inherited_label(&self, shape: &Shape, same_id: Option<RowAddress>) -> Result<Option<String>> {
        let Some(address) = same_id else { return Ok(None) };
        let old = self.before.reader(address.segment(), None).record(address.row)?;
        let has_same_source = old.source.is_some() && old.source == shape.source.as_deref();
        Ok(old.label.filter(|_| has_same_source).map(str::to_owned))
    }

    /// Adds the field's name to the manifest if it is new.
    fn numbered<'a>(&mut self, NamedValue { name, value }: NamedValue<'a>) -> Field<'a> {
        if let Some(&number) = self.field_numbers.get(name) {
            return Field { number, value };
        }
        let number = self.manifest.fields.len();
        self.manifest.fields.push(name.to_owned());
        self.field_numbers.insert(name.to_owned(), number);
        Field { number, value }
    }

    fn delete_row(&mut self, address: RowAddress) {
        self.manifest.segments[address.segment()].deleted.insert(address.row);
    }

    fn delete_replaced(
        &mut self,
        shape: &Shape,
        same_id: Option<RowAddress>,
        replacing: Replacing,
    ) -> Result<()> {
        if let Some(address) = same_id {
            self.delete_row(address);
        }
        if let Some(source) = &shape.source
            && replacing == Replacing::SameIdAndSource
            && self.replaced_sources.insert(source.clone())
        {
            self.delete_source(source)?;
        }
        Ok(())
    }

    /// Writes the staged shapes out as a segment, which stays unpublished until the commit.
    fn write_full_segment(&mut self) -> Result<()> {
        let Some(staging) = self.staging.take() else { return Ok(()) };
        self.staged_ids = IdSet::default();
        let entry = self.build(staging)?;
        let segment =
            Segment::open(self.transaction.disk(), self.transaction.dir(), &entry, &self.manifest.settings)?;
        self.segments.push(Arc::new(segment));
        self.manifest.segments.push(entry);
        Ok(())
    }

    fn merge_candidates(&self) -> Vec<Candidate> {
        let candidate = |(entry, segment): (&SegmentEntry, &Arc<Segment>)| Candidate {
            live: entry.live_rows(),
            deleted: entry.deleted.len(),
            is_outdated: segment.is_outdated() || self.has_stale_traits,
        };
        self.manifest.segments.iter().zip(&self.segments).map(candidate).collect()
    }

    /// Stages the live shapes of some segments, and then `added`. `None` if there are none.
    fn gather(&self, group: Range<usize>, added: Option<Staging>) -> Result<Option<Staging>> {
        let entries = &self.manifest.segments[group.clone()];
        let has_live_rows = entries.iter().any(|entry| entry.live_rows() > 0);
        let Some(recipe) = self.manifest.settings.recipe().filter(|_| has_live_rows) else {
            return Ok(added);
        };
        let rows = entries.iter().map(|entry| entry.rows as usize).sum();
        let tally = Tally::new(&*self.watcher, "merging", rows);
        let mut staging = Staging::new(&self.transaction.spool_site(), recipe.dims);
        let projection = self.has_stale_traits.then(|| self.manifest.projection());
        for (segment, entry) in self.segments[group].iter().zip(entries) {
            staging.copy(segment.reader(None), &entry.deleted, projection, &tally)?;
        }
        if let Some(added) = added {
            staging.append(added, &tally)?;
        }
        Ok(Some(staging))
    }

    fn build(&mut self, staging: Staging) -> Result<SegmentEntry> {
        segment::build(staging, &self.manifest.settings, &mut self.transaction, &*self.watcher)
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Writer").field(&self.transaction.home()).finish()
    }
}
