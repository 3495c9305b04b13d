//! Finds rows by id or by source, through a sorted array of `hash << 32 | row`.

use super::{Reader, Record, Region};
use crate::Result;
use crate::storage::Row;

/// The entries that lead to a record: one for its id, and one for its source if that differs.
pub(super) fn entries(record: &Record, row: Row) -> impl Iterator<Item = u64> + use<> {
    let source = record.source.filter(|&source| source != record.id);
    [Some(entry(&record.id, row)), source.map(|source| entry(source, row))].into_iter().flatten()
}

fn entry(name: &str, row: Row) -> u64 {
    u64::from(crc32fast::hash(name.as_bytes())) << 32 | u64::from(row.0)
}

impl Reader<'_> {
    /// The rows with this id, deleted or not.
    pub fn find_id(self, id: &str) -> Result<Vec<Row>> {
        self.find(id, |record| record.id == id)
    }

    /// The rows from this source, deleted or not.
    pub fn find_source(self, source: &str) -> Result<Vec<Row>> {
        self.find(source, |record| record.source == Some(source))
    }

    fn find(self, name: &str, matches: impl Fn(&Record) -> bool) -> Result<Vec<Row>> {
        let count = self.layout.regions.bytes(Region::Lookup).len() / size_of::<u64>();
        let read = |index: usize| Ok(self.array::<u64>(Region::Lookup, index..index + 1)?[0]);
        let first = entry(name, Row(0));
        let mut rows = Vec::new();
        for index in super::partition_point(count, |index| Ok(read(index)? < first))?..count {
            let Ok(row) = u32::try_from(read(index)? ^ first).map(Row) else { break };
            if matches(&self.record(row)?) {
                rows.push(row);
            }
        }
        Ok(rows)
    }
}
