//! Makes one snapshot of the snapshots of shards, if they fit together.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::Snapshot;
use super::snapshot::State;
use crate::storage::{Manifest, Settings};
use crate::{Error, Result, RowAddress};

/// The look-up entries of each segment that are compared when shards are opened. They lie on one page.
const SAMPLED_ENTRIES: usize = 128;

pub(super) fn join(folder: &Path, shards: Vec<Snapshot>) -> Result<Snapshot> {
    let mut all = State::empty(folder, Manifest::default());
    let settled: Vec<&Snapshot> = shards.iter().filter(|shard| shard.state.plan.is_some()).collect();
    // Shards of series may differ in the version of the signature, so one of outlines decides how a query is made.
    if let Some(model) = settled.iter().find(|shard| has_had_outlines(shard)).or(settled.first()) {
        for shard in &settled {
            check_settings(shard, model)?;
        }
        all.manifest.settings = model.state.manifest.settings;
        all.manifest.learned = model.state.manifest.learned.clone();
        all.manifest.notes = model.state.manifest.notes.clone();
        all.plan = model.state.plan.clone();
    }
    refuse_copies(&settled)?;

    let mut numbers: HashMap<&String, usize> = HashMap::new();
    for shard in settled {
        let State { manifest, segments, .. } = &*shard.state;
        all.manifest.version = all.manifest.version.min(manifest.version);
        all.manifest.file.size += manifest.file.size;
        all.manifest.notes.retain(|name, text| manifest.notes.get(name) == Some(text));
        let number_of = |name| {
            *numbers.entry(name).or_insert_with(|| {
                all.manifest.fields.push(name.clone());
                all.manifest.fields.len() - 1
            })
        };
        let own_numbers: Arc<[usize]> = manifest.fields.iter().map(number_of).collect();
        all.field_numbers.extend(std::iter::repeat_n(own_numbers, segments.len()));
        all.manifest.segments.extend_from_slice(&manifest.segments);
        all.segments.extend_from_slice(segments);
    }
    all.shards = shards;
    Ok(Snapshot::new(all))
}

/// Fails unless a distance means the same in both shards.
pub(super) fn check_settings(shard: &Snapshot, other: &Snapshot) -> Result<()> {
    let ours = &shard.state.manifest.settings;
    let theirs = &other.state.manifest.settings;
    let units_differ = || shard.units().zip(other.units()).is_some_and(|(ours, theirs)| ours != theirs);
    let difference = match differing_setting(ours, theirs) {
        Some(difference) => difference,
        None if ours.recipe().is_some_and(|recipe| recipe.counts_size()) && units_differ() => "units",
        None if shard.state.manifest.learned != other.state.manifest.learned => "learned weights",
        None => return check_signature_versions(shard, other),
    };
    let cause = format!("its settings differ from those of {}, in the {difference}", other.path().display());
    Err(Error::input(shard.path().display(), cause))
}

/// The versions treat series alike, and outlines not.
fn check_signature_versions(shard: &Snapshot, other: &Snapshot) -> Result<()> {
    let ours = shard.state.manifest.settings.signature_version.number();
    let theirs = other.state.manifest.settings.signature_version.number();
    if ours == theirs || !has_had_outlines(shard) || !has_had_outlines(other) {
        return Ok(());
    }
    let older = if ours < theirs { shard } else { other };
    let cause = format!(
        "its outlines have version {ours} of the signature, and those of {} have version {theirs}; create {} again \
         from its inputs, or append the newer shapes to it",
        other.path().display(),
        older.path().display()
    );
    Err(Error::input(shard.path().display(), cause))
}

/// Every outline is given a perimeter, in every format.
fn has_had_outlines(shard: &Snapshot) -> bool {
    shard.state.manifest.fields.iter().any(|name| name == "perimeter")
}

/// The first in which they differ, of those that both have settled.
pub(super) fn differing_setting(ours: &Settings, theirs: &Settings) -> Option<&'static str> {
    fn differ<T: PartialEq>(ours: Option<T>, theirs: Option<T>) -> bool {
        ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs)
    }
    let offsets = |settings: &Settings| settings.offsets.map(|offsets| offsets.by_channel);
    let differences = [
        ("signature", differ(ours.signature, theirs.signature)),
        ("holes", differ(ours.counts_holes, theirs.counts_holes)),
        ("weight of size", ours.size_weight != theirs.size_weight),
        ("length", differ(ours.length, theirs.length)),
        ("channels", differ(ours.channels, theirs.channels)),
        ("metric", ours.metric != theirs.metric),
        ("polynomials", ours.degree != theirs.degree),
        ("trim", ours.trim != theirs.trim),
        ("offsets", differ(offsets(ours), offsets(theirs))),
    ];
    differences.into_iter().find(|&(_, differs)| differs).map(|(name, _)| name)
}

/// An entry of a look-up, among those of all shards.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sampled {
    hash: u32,
    shard: usize,
    address: RowAddress,
}

/// Finds a shard that is a copy of another, even if either has changed since, at the cost of a page a segment.
///
/// A look-up is sorted by hash, so its first entries are a sample that any set of mostly the same ids shares.
fn refuse_copies(shards: &[&Snapshot]) -> Result<()> {
    let mut sample = Vec::new();
    for (shard, snapshot) in shards.iter().enumerate() {
        for (segment, reader) in snapshot.readers(&[]).enumerate() {
            let live = reader
                .first_lookup_entries(SAMPLED_ENTRIES)?
                .filter(|entry| !snapshot.hidden(segment).contains(entry.row));
            sample.extend(live.map(|entry| Sampled {
                hash: entry.hash,
                shard,
                address: RowAddress::new(segment, entry.row),
            }));
        }
    }
    sample.sort_unstable();
    for alike in sample
        .chunk_by(|a, b| a.hash == b.hash)
        .filter(|alike| alike[0].shard != alike[alike.len() - 1].shard)
    {
        let mut holders = HashMap::new();
        for &Sampled { shard, address, .. } in alike {
            let id = shards[shard].id_at(address)?;
            let holder = *holders.entry(id.clone()).or_insert(shard);
            if holder != shard {
                let cause = format!(
                    "two shapes have the id {id:?}, here and in {}; shards must share no id, so if one is a copy, move it \
                     out of the folder",
                    shards[holder].path().display()
                );
                return Err(Error::input(shards[shard].path().display(), cause));
            }
        }
    }
    Ok(())
}

/// Any id that both have. This reads every look-up of both.
pub(super) fn shared_id(shard: &Snapshot, other: &Snapshot) -> Result<Option<String>> {
    for (segment, reader) in shard.readers(&[]).enumerate() {
        for other_reader in other.readers(&[]) {
            for row in reader.rows_with_hashes_in(other_reader)? {
                let id = shard.id_at(RowAddress::new(segment, row))?;
                if !shard.hidden(segment).contains(row) && other.find(&id, &[])?.is_some() {
                    return Ok(Some(id));
                }
            }
        }
    }
    Ok(None)
}
