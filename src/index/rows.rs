//! Shapes by their address, for work over a whole index that needs ids only at its end.

use std::sync::Arc;

use rayon::prelude::*;

use super::{AddressSet, Snapshot, StoredShape};
use crate::codec::Record;
use crate::storage::RowSet;
use crate::{Result, RowAddress, Value};

/// Fewer records than this are not worth a second thread.
const RECORDS_PER_TASK: usize = 1024;

impl Snapshot {
    /// Every shape, in the order of the files. Like shapes lie together there, so searches from one after another
    /// need the same pages.
    pub fn addresses(&self) -> Vec<RowAddress> {
        let mut addresses = Vec::with_capacity(self.len());
        for (segment, reader) in self.readers(&[]).enumerate() {
            let shown = reader.layout.all_rows().filter(|&row| !self.hidden(segment).contains(row));
            addresses.extend(shown.map(|row| RowAddress::new(segment, row)));
        }
        addresses
    }

    /// Every shape, in the order in which they were added.
    pub fn addresses_as_added(&self) -> Result<Vec<RowAddress>> {
        let mut addresses = Vec::with_capacity(self.len());
        for (segment, reader) in self.readers(&[]).enumerate() {
            let rows = reader.rows_as_added(self.hidden(segment))?;
            addresses.extend(rows.into_iter().map(|row| RowAddress::new(segment, row)));
        }
        Ok(addresses)
    }

    /// The address of the shape with this id, whatever a filter says of it. It is an error if there is none.
    pub fn address_of(&self, id: &str) -> Result<RowAddress> {
        self.find_known(id, &[])
    }

    /// A number that is larger for a shape that was added later.
    pub fn order_added(&self, address: RowAddress) -> Result<u128> {
        let segment = self.checked(address)?.segment();
        let offset = self.reader(segment, None).record_offset(address.row)?;
        Ok((segment as u128) << u64::BITS | offset as u128)
    }

    /// All of one shape.
    pub fn shape_at(&self, address: RowAddress) -> Result<StoredShape> {
        self.stored(self.checked(address)?)
    }

    /// Its id.
    pub fn id_at(&self, address: RowAddress) -> Result<String> {
        Ok(self.record_at(address)?.id)
    }

    /// The ids of many, read on all cores.
    pub fn ids_at(&self, addresses: &[RowAddress]) -> Result<Vec<String>> {
        addresses.par_iter().with_min_len(RECORDS_PER_TASK).map(|&address| self.id_at(address)).collect()
    }

    /// Its label.
    pub fn label_at(&self, address: RowAddress) -> Result<Option<&str>> {
        Ok(self.record_at(address)?.label)
    }

    /// Its `id`, `label`, `source` or another field. It is an error if no shape was ever given that field.
    pub fn value_at(&self, address: RowAddress, field: &str) -> Result<Option<Value>> {
        Ok(self.column(field)?.of(&self.record_at(address)?).map(Value::from))
    }

    /// Fails as [`value_at`](Self::value_at) would, if no shape was ever given this field.
    pub fn check_field(&self, field: &str) -> Result<()> {
        self.column(field).map(drop)
    }

    /// Its signature: channel after channel, and then its traits.
    pub fn series_at(&self, address: RowAddress) -> Result<&[f32]> {
        self.reader(self.checked(address)?.segment(), None).finite_series(address.row)
    }

    /// Leaves a shape out of this snapshot, as a filter would. The index and other clones are not changed. Returns
    /// whether the shape was shown until now.
    pub fn hide(&mut self, address: RowAddress) -> Result<bool> {
        let segment = self.checked(address)?.segment();
        Ok(self.hidden_mut(segment).insert(address.row))
    }

    /// The same for many, up to 64 at a step. Returns how many of them were shown until now.
    pub fn hide_all(&mut self, shapes: &AddressSet) -> Result<usize> {
        let shown = self.len();
        for word in &shapes.words {
            let segment = self.checked(word.last)?.segment();
            self.hidden_mut(segment).insert_word(word.index(), word.bits);
        }
        Ok(shown - self.len())
    }

    /// Whether a shape is one of this snapshot's: neither deleted, nor hidden, nor left out by a filter.
    pub fn shows(&self, address: RowAddress) -> bool {
        self.checked(address).is_ok() && !self.hidden(address.segment()).contains(address.row)
    }

    fn hidden_mut(&mut self, segment: usize) -> &mut RowSet {
        let deleted = || self.state.manifest.segments.iter().map(|entry| entry.deleted.clone()).collect();
        let hidden = self.filtered.get_or_insert_with(|| Arc::new(deleted()));
        &mut Arc::make_mut(hidden)[segment]
    }

    fn record_at(&self, address: RowAddress) -> Result<Record<'_>> {
        self.stop.check()?;
        self.reader(self.checked(address)?.segment(), None).record(address.row)
    }
}
