//! Cross-validation: deals shapes into folds, and for each makes weights that have seen none of its labels.

use std::collections::{BTreeMap, HashSet};

use crate::index::Reweighed;
use crate::{Result, RowAddress, Snapshot};

/// A fold hides about one labelled shape in this many.
const FOLDS: usize = 10;

const SEED: u64 = 1;

#[derive(Default)]
pub(super) struct Fold {
    /// The shapes to judge.
    pub subjects: Vec<RowAddress>,
    /// Those, and the others of their groups.
    hidden: HashSet<RowAddress>,
}

/// A group is never parted, and each label is spread evenly. Where the subjects are few among the labelled shapes, so are
/// the folds.
pub(super) fn deal(labelled: &Snapshot, subjects: &[RowAddress], field: Option<&str>) -> Result<Vec<Fold>> {
    let mut groups = groups_of(labelled, subjects, field)?;
    fastrand::Rng::with_seed(SEED).shuffle(&mut groups);
    let mut by_label = BTreeMap::<_, Vec<Fold>>::new();
    for group in groups {
        by_label.entry(labelled.label_at(group.subjects[0])?).or_default().push(group);
    }

    let hidden: usize = by_label.values().flatten().map(|group| group.hidden.len()).sum();
    let count = (FOLDS * hidden).div_ceil(labelled.len());
    let mut folds: Vec<Fold> = std::iter::repeat_with(Fold::default).take(count).collect();
    for (number, group) in by_label.into_values().flatten().enumerate() {
        folds[number % count].subjects.extend(group.subjects);
        folds[number % count].hidden.extend(group.hidden);
    }
    folds.retain(|fold| !fold.subjects.is_empty());
    Ok(folds)
}

/// A fold for each group that has a subject, in the order in which they were added. A shape without the field is a group.
fn groups_of(labelled: &Snapshot, subjects: &[RowAddress], field: Option<&str>) -> Result<Vec<Fold>> {
    let subjects: HashSet<&RowAddress> = subjects.iter().collect();
    let mut groups: Vec<Fold> = Vec::new();
    let mut positions = BTreeMap::new();
    for address in labelled.addresses_as_added()? {
        let value = field.map(|field| labelled.value_at(address, field)).transpose()?.flatten();
        let position = match value {
            Some(value) => *positions.entry(value.to_string()).or_insert(groups.len()),
            None if subjects.contains(&address) => groups.len(),
            None => continue,
        };
        if position == groups.len() {
            groups.push(Fold::default());
        }
        groups[position].hidden.insert(address);
        groups[position].subjects.extend(subjects.get(&address).copied());
    }
    groups.retain(|group| !group.subjects.is_empty());
    Ok(groups)
}

impl Fold {
    /// Every labelled shape, under weights from those of the `examples` that this fold does not hide. If they are too few,
    /// it has the standard weights.
    pub fn blind_copy(&self, labelled: &Snapshot, examples: &[RowAddress]) -> Result<Reweighed> {
        let seen: Vec<RowAddress> =
            examples.iter().copied().filter(|example| !self.hidden.contains(example)).collect();
        labelled.reweighed(labelled.fit(&seen)?.as_ref())
    }
}
