//! Changing an index: all at once, or not at all.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::ids::Ids;
use super::stored::BATCH;
use super::{Condition, Options, Snapshot, merge};
use crate::progress::Tally;
use crate::segment::{self, Draft, Field, Record, Segment, StoredOutline};
use crate::shape::{Contour, Polynomial, Recipe, Shape};
use crate::storage::{Disk, Manifest, RealDisk, Row, SegmentEntry, Transaction};
use crate::{Error, Result, Watcher};

/// The most metadata fields that one index can name. Every reader loads the names.
const MAX_FIELDS: usize = 10_000;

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
    draft: Option<Draft>,
    /// The draft's.
    ids: Ids,
    fields: HashMap<String, usize>,
    replaced_sources: HashSet<Arc<str>>,
    compact: bool,
    /// Whether a write has failed, and left the draft in doubt.
    broken: bool,
    watcher: Box<dyn Watcher>,
    // Last, so that the lock outlives the rest.
    transaction: Transaction,
}

/// A shape's signature, and the row that has its id.
struct Prepared {
    series: Vec<f32>,
    polynomial: Vec<f32>,
    contour: Option<Contour>,
    hash: u128,
    holder: Option<(usize, Row)>,
}

impl Writer {
    /// Starts a new index. It appears at `path`, with its shapes, at the commit. Nothing but an empty
    /// directory is ever overwritten.
    pub fn create(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::create_on(Arc::new(RealDisk), path.as_ref(), options)
    }

    pub(super) fn create_on(disk: Arc<dyn Disk>, path: &Path, options: &Options) -> Result<Self> {
        let manifest = Manifest { settings: options.settings()?, ..Manifest::default() };
        let before = Snapshot::of_manifest(&*disk, path, manifest, None)?;
        Ok(Self::new(Transaction::create(disk, path)?, before))
    }

    pub(super) fn new(transaction: Transaction, before: Snapshot) -> Self {
        let manifest = before.state.manifest.clone();
        Self {
            fields: manifest.fields.iter().cloned().zip(0..).collect(),
            segments: before.state.segments.clone(),
            before,
            manifest,
            draft: None,
            ids: Ids::default(),
            replaced_sources: HashSet::new(),
            compact: false,
            broken: false,
            watcher: Box::new(()),
            transaction,
        }
    }

    /// Has the long stages of a commit report to `watcher`.
    pub fn watched(self, watcher: impl Watcher + 'static) -> Self {
        Self { watcher: Box::new(watcher), ..self }
    }

    /// The index as it was when this writer was made.
    pub fn before(&self) -> &Snapshot {
        &self.before
    }

    /// Adds a shape. If it is unusable or its id is taken, the writer is as it was, and can go on.
    pub fn add(&mut self, shape: &Shape) -> Result<()> {
        self.add_all(std::slice::from_ref(shape))
    }

    /// Adds shapes in order, up to the first that fails, computing their signatures on all cores.
    pub fn add_all(&mut self, shapes: &[Shape]) -> Result<()> {
        self.insert(shapes, false)
    }

    /// Adds a shape in the place of any that has its id, and of all that came from its source. If it has no label,
    /// it keeps that of the shape with the same id and source.
    pub fn replace(&mut self, shape: &Shape) -> Result<()> {
        self.replace_all(std::slice::from_ref(shape))
    }

    /// [`replace`](Self::replace) for many shapes, as [`add_all`](Self::add_all) is for `add`.
    pub fn replace_all(&mut self, shapes: &[Shape]) -> Result<()> {
        self.insert(shapes, true)
    }

    /// Deletes a shape. It is an error if the index had none with this id.
    pub fn delete(&mut self, id: &str) -> Result<()> {
        let (segment, row) = self.before.find(id, &[])?.ok_or_else(|| self.before.unknown_id(id))?;
        self.manifest.segments[segment].deleted.insert(row);
        Ok(())
    }

    /// Deletes every shape that came from this source, if any did.
    pub fn delete_source(&mut self, source: &str) -> Result<()> {
        for (reader, entry) in self.before.readers(&[]).zip(&mut self.manifest.segments) {
            reader.find_source(source)?.into_iter().for_each(|row| _ = entry.deleted.insert(row));
        }
        Ok(())
    }

    /// Deletes every shape that meets all the conditions.
    pub fn delete_where(&mut self, conditions: &[Condition]) -> Result<()> {
        let matching = self.before.filter(conditions)?;
        for (number, (reader, entry)) in matching.readers(&[]).zip(&mut self.manifest.segments).enumerate() {
            for row in reader.layout.all_rows().filter(|&row| !matching.hidden(number).contains(row)) {
                entry.deleted.insert(row);
            }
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
        self.compact = true;
    }

    /// Makes the changes durable, and visible to every snapshot that is taken afterwards.
    pub fn commit(mut self) -> Result<()> {
        self.ensure_sound()?;
        self.ids = Ids::default();
        let mut added = self.draft.take();
        let sizes: Vec<_> = self
            .manifest
            .segments
            .iter()
            .zip(&self.segments)
            .map(|(entry, segment)| merge::Candidate {
                live: entry.live_rows(),
                deleted: entry.deleted.len(),
                is_outdated: segment.is_outdated(),
            })
            .collect();
        let runs = merge::plan(&sizes, added.as_ref().map_or(0, Draft::len), self.compact);
        // From the back, so that the runs still to come keep their places.
        for run in runs.into_iter().rev() {
            let draft = self.gather(run.clone(), added.take())?;
            let entry = draft.map(|draft| self.build(draft)).transpose()?;
            self.manifest.segments.splice(run, entry);
        }
        self.transaction.commit(&mut self.manifest)
    }

    fn ensure_sound(&self) -> Result<()> {
        let cause = || std::io::Error::other("an earlier write failed; start again with a new writer");
        if self.broken {
            Err(Error::Io { path: self.transaction.home().to_owned(), cause: cause() })
        } else {
            Ok(())
        }
    }

    fn insert(&mut self, shapes: &[Shape], replace: bool) -> Result<()> {
        self.ensure_sound()?;
        let (Some(first), settings) = (shapes.first(), self.manifest.settings) else { return Ok(()) };
        let recipe = settings
            .recipe()
            .map_or_else(|| Recipe::choose(settings.signature, settings.length, &first.geometry), Ok);
        let recipe = recipe.map_err(|cause| first.error(cause))?;
        for batch in shapes.chunks(BATCH) {
            // A draft fills only between batches, so each id is either in `ids` or found by `prepare`.
            if self.draft.as_ref().is_some_and(|draft| draft.len() + batch.len() > merge::SEGMENT_ROWS) {
                self.writing(|writer| writer.seal())?;
            }
            let (segments, entries) = (&self.segments, &self.manifest.segments);
            let prepare = |shape| prepare(shape, recipe, settings.degree, &self.ids, segments, entries);
            let prepared: Vec<_> = batch.par_iter().with_min_len(16).map(prepare).collect();
            for (shape, prepared) in batch.iter().zip(prepared) {
                self.push(shape, prepared?, recipe, replace)?;
            }
        }
        Ok(())
    }

    fn push(&mut self, shape: &Shape, prepared: Prepared, recipe: Recipe, replace: bool) -> Result<()> {
        let replaceable = |(segment, _)| replace && segment < self.before.state.segments.len();
        if self.ids.contains(prepared.hash) || !prepared.holder.is_none_or(replaceable) {
            return Err(Error::RepeatedId { path: self.transaction.home().to_owned(), id: shape.id.clone() });
        }
        let fields = fields_of(shape, prepared.contour.as_ref());
        if self.fields.len() + fields.iter().filter(|(name, _)| !self.fields.contains_key(*name)).count()
            > MAX_FIELDS
        {
            return Err(shape.error(format!("an index can name at most {MAX_FIELDS} metadata fields")));
        }

        // A file that is named by itself has no subfolder to be labelled by.
        let old = prepared
            .holder
            .map(|(segment, row)| self.before.reader(segment, None).record(row))
            .transpose()?;
        let inherited = old
            .filter(|old| old.source.is_some() && old.source == shape.source.as_deref())
            .and_then(|old| old.label.map(str::to_owned));

        self.writing(|writer| {
            if replace {
                writer.make_way(shape, prepared.holder)?;
            }
            writer.manifest.settings.settle(recipe);
            writer.ids.insert(prepared.hash);
            let record = Record {
                id: shape.id.clone(),
                label: shape.label.as_deref().or(inherited.as_deref()),
                source: shape.source.as_deref(),
                fields: fields.iter().map(|&(name, field)| (writer.field_number(name), field)).collect(),
            };
            let mut buffer = Vec::new();
            let outline =
                prepared.contour.as_ref().map(|contour| StoredOutline::encode(contour, &mut buffer));
            let draft = writer.draft.get_or_insert_with(|| Draft::new(writer.transaction.dir(), recipe.dims));
            draft.push(&prepared.series, &prepared.polynomial, &record, outline)
        })
    }

    /// Runs steps that cannot be undone halfway, so that after a failure there is no commit.
    fn writing(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.broken = true;
        steps(self)?;
        self.broken = false;
        Ok(())
    }

    fn field_number(&mut self, name: &str) -> usize {
        self.fields.get(name).copied().unwrap_or_else(|| {
            self.fields.insert(name.to_owned(), self.manifest.fields.len());
            self.manifest.fields.push(name.to_owned());
            self.manifest.fields.len() - 1
        })
    }

    /// Deletes the shapes that `shape` replaces.
    fn make_way(&mut self, shape: &Shape, holder: Option<(usize, Row)>) -> Result<()> {
        if let Some((segment, row)) = holder {
            self.manifest.segments[segment].deleted.insert(row);
        }
        shape
            .source
            .as_ref()
            .filter(|&source| self.replaced_sources.insert(source.clone()))
            .map_or(Ok(()), |source| self.delete_source(source))
    }

    /// Writes a full draft out as a segment, which stays unpublished until the commit.
    fn seal(&mut self) -> Result<()> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        self.ids = Ids::default();
        let entry = self.build(draft)?;
        let segment = Segment::open(
            &**self.transaction.disk(),
            self.transaction.dir(),
            &entry,
            &self.manifest.settings,
        )?;
        self.segments.push(Arc::new(segment));
        self.manifest.segments.push(entry);
        Ok(())
    }

    /// The live shapes of some segments and then `added`, as one draft. `None` if there are none.
    fn gather(&self, run: std::ops::Range<usize>, added: Option<Draft>) -> Result<Option<Draft>> {
        let entries = &self.manifest.segments[run.clone()];
        let any_live = entries.iter().any(|entry| entry.live_rows() > 0);
        let Some(recipe) = self.manifest.settings.recipe().filter(|_| any_live) else { return Ok(added) };
        let tally =
            Tally::new(&*self.watcher, "merging", entries.iter().map(|entry| entry.rows as usize).sum());
        let mut draft = Draft::new(self.transaction.dir(), recipe.dims);
        for (segment, entry) in self.segments[run].iter().zip(entries) {
            draft.copy(segment.reader(None), &entry.deleted, &tally)?;
        }
        added.map_or(Ok(()), |added| draft.append(added))?;
        Ok(Some(draft))
    }

    fn build(&mut self, draft: Draft) -> Result<SegmentEntry> {
        segment::build(draft, &self.manifest.settings, &mut self.transaction, &*self.watcher)
    }
}

/// A shape's metadata, and what is measured of an outline. A given field that has one of the measures' names
/// is kept under another, so that a filter on a measure means the same for every shape.
fn fields_of<'a>(shape: &'a Shape, contour: Option<&Contour>) -> Vec<(&'a str, Field<'a>)> {
    let mut fields: Vec<(&str, Field)> =
        shape.metadata.iter().map(|(name, value)| (&**name, value.into())).collect();
    let Some(contour) = contour else { return fields };
    let [x, y] = contour.chart.locate(contour.centre).map(Field::Number);
    let source = shape.source.as_deref().map(|source| ("source", "given_source", Field::Text(source)));
    let measures = [
        ("area", "given_area", Field::Number(contour.area)),
        ("perimeter", "given_perimeter", Field::Number(contour.perimeter)),
        ("x", "given_x", x),
        ("y", "given_y", y),
    ];
    for (name, other_name, value) in measures.into_iter().chain(source) {
        if shape.metadata.contains_key(name) {
            fields.retain(|field| field.0 != other_name);
            fields.iter_mut().filter(|field| field.0 == name).for_each(|field| field.0 = other_name);
        }
        fields.push((name, value));
    }
    fields
}

fn prepare(
    shape: &Shape,
    recipe: Recipe,
    degree: Option<usize>,
    ids: &Ids,
    segments: &[Arc<Segment>],
    entries: &[SegmentEntry],
) -> Result<Prepared> {
    let unusable = |(_, value): &(_, &crate::Value)| matches!(value, crate::Value::Number(number) if !number.is_finite());
    if let Some((name, value)) = shape.metadata.iter().find(unusable) {
        return Err(shape.error(format!("the field {name:?} is {value}; a number must be finite")));
    }
    let (series, contour) = recipe.apply(&shape.geometry).map_err(|cause| shape.error(cause))?;
    let holder =
        super::snapshot::find_live(segments.iter().map(|segment| segment.reader(None)), entries, &shape.id)?;
    let fit =
        |degree| Polynomial::of(shape.outline_for_polynomial()?, degree).map_err(|cause| shape.error(cause));
    let polynomial = degree.map(fit).transpose()?.map(|fit| fit.to_words()).unwrap_or_default();
    Ok(Prepared { series, polynomial, contour, hash: ids.hash(&shape.id), holder })
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Writer").field(&self.transaction.home()).finish()
    }
}
