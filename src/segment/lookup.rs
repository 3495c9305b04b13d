//! Finds rows by their ids or their sources, through a sorted array of `hash << 32 | row`.

use super::{Reader, Region, partition_point};
use crate::Result;
use crate::codec::Record;
use crate::storage::Row;

/// The entries that lead to a record: one each for its id, its source and that source's place, where they differ,
/// and one for its fingerprint.
pub(super) fn entries(record: &Record, row: Row) -> impl Iterator<Item = u64> + use<> {
    let by_id = entry(&record.id, row);
    let by_source = record.source.filter(|&source| source != record.id).map(|source| entry(source, row));
    let is_new = |&place: &&str| place != record.id && Some(place) != record.source;
    let by_place = record.origin.map(|origin| origin.place).filter(is_new).map(|place| entry(place, row));
    let by_fingerprint = record.origin.map(|origin| entry_of_hash(origin.fingerprint, row));
    std::iter::once(by_id).chain(by_source).chain(by_place).chain(by_fingerprint)
}

fn entry(name: &str, row: Row) -> u64 {
    entry_of_hash(crc32fast::hash(name.as_bytes()), row)
}

fn entry_of_hash(hash: u32, row: Row) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(row.0)
}

fn hash_of(entry: u64) -> u32 {
    (entry >> u32::BITS) as u32
}

fn row_of(entry: u64) -> Row {
    Row(entry as u32)
}

/// An entry, taken apart.
pub(crate) struct LookupEntry {
    pub hash: u32,
    pub row: Row,
}

impl Reader<'_> {
    /// Up to `count`, with the least hashes.
    pub fn first_lookup_entries(self, count: usize) -> Result<impl Iterator<Item = LookupEntry>> {
        let entries: &[u64] = self.array(Region::Lookup, 0..count.min(self.len_of::<u64>(Region::Lookup)))?;
        Ok(entries.iter().map(|&entry| LookupEntry { hash: hash_of(entry), row: row_of(entry) }))
    }

    /// The rows whose id or source has the hash of an id or a source in `other`.
    pub fn rows_with_hashes_in(self, other: Reader) -> Result<Vec<Row>> {
        self.prefetch_region(Region::Lookup);
        other.prefetch_region(Region::Lookup);
        let mut theirs = other.first_lookup_entries(usize::MAX)?.map(|entry| entry.hash).peekable();
        let mut rows = Vec::new();
        for LookupEntry { hash, row } in self.first_lookup_entries(usize::MAX)? {
            while theirs.next_if(|&their_hash| their_hash < hash).is_some() {}
            if theirs.peek() == Some(&hash) {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// The rows with this id, deleted or not.
    pub fn find_id(self, id: &str) -> Result<Vec<Row>> {
        self.find(id, |record| record.id == id)
    }

    /// The rows from this source, deleted or not.
    pub fn find_source(self, source: &str) -> Result<Vec<Row>> {
        self.find(source, |record| record.source == Some(source))
    }

    /// The rows whose source lay at this place, deleted or not.
    #[cfg(feature = "formats")]
    pub fn find_place(self, place: &str) -> Result<Vec<Row>> {
        self.find(place, |record| record.origin.is_some_and(|origin| origin.place == place))
    }

    /// The rows whose source had this fingerprint, deleted or not.
    #[cfg(feature = "formats")]
    pub fn find_fingerprint(self, fingerprint: u32) -> Result<Vec<Row>> {
        let matches = |record: &Record| record.origin.is_some_and(|origin| origin.fingerprint == fingerprint);
        self.find_from(entry_of_hash(fingerprint, Row(0)), matches)
    }

    fn find(self, name: &str, matches: impl Fn(&Record) -> bool) -> Result<Vec<Row>> {
        self.find_from(entry(name, Row(0)), matches)
    }

    /// `least` is the first entry that a hash could have.
    fn find_from(self, least: u64, matches: impl Fn(&Record) -> bool) -> Result<Vec<Row>> {
        let count = self.len_of::<u64>(Region::Lookup);
        let read =
            |index: usize| self.array::<u64>(Region::Lookup, index..index + 1).map(|entries| entries[0]);
        let start = partition_point(count, |index| read(index).map(|entry| entry < least))?;
        let mut rows = Vec::new();
        for index in start..count {
            let entry = read(index)?;
            if hash_of(entry) != hash_of(least) {
                break;
            }
            if matches(&self.record(row_of(entry))?) {
                rows.push(row_of(entry));
            }
        }
        Ok(rows)
    }
}
