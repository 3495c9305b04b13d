//! Writes the regions that are copied from the staged shapes: polynomials, records, outlines and the look-up.

use rayon::prelude::*;
use zerocopy::IntoBytes;

use super::partition::SortItem;
use super::staging::Staged;
use crate::Result;
use crate::codec::polynomial;
use crate::progress::Tally;
use crate::segment::region::RegionWriter;
use crate::segment::{Region, lookup};
use crate::storage::Row;

/// The rows, and the bytes, between two looks at whether to stop.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_BYTES: usize = 8 << 20;

pub(super) struct RecordWriter<'a> {
    pub shapes: &'a Staged,
    /// In the order of the rows.
    pub items: &'a [SortItem],
    pub tally: &'a Tally<'a>,
}

impl RecordWriter<'_> {
    pub fn write_polynomials(&self, degree: usize, out: &mut RegionWriter) -> Result<()> {
        for item in self.items {
            self.tally.check()?;
            let words = self.shapes.polynomial(item.arrival as usize);
            let key = polynomial::sign_key(&polynomial::decode(degree, words));
            out.append(Region::SignKeys, key.as_bytes())?;
            out.append(Region::Polynomials, words.as_bytes())?;
        }
        Ok(())
    }

    pub fn write_records(&self, out: &mut RegionWriter) -> Result<()> {
        for batch in self.items.chunks(BATCH_ROWS) {
            let offsets: Vec<u64> =
                batch.iter().map(|item| self.shapes.offsets[item.arrival as usize]).collect();
            self.append(Region::Offsets, offsets.as_bytes(), out)?;
        }
        self.append(Region::Records, &self.shapes.records, out)?;
        self.append(Region::Outlines, &self.shapes.outlines, out)
    }

    pub fn write_lookup(&self, out: &mut RegionWriter) -> Result<()> {
        let count = self.items.len();
        let mut rows_by_arrival = vec![Row(0); count];
        for (row, item) in self.items.iter().enumerate() {
            rows_by_arrival[item.arrival as usize] = Row(row as u32);
        }
        let entries_of =
            |arrival: usize| lookup::entries(&self.shapes.record(arrival), rows_by_arrival[arrival]);
        let mut entries = Vec::with_capacity(self.shapes.lookup_entries);
        for first in (0..count).step_by(BATCH_ROWS) {
            self.tally.check()?;
            entries
                .par_extend((first..count.min(first + BATCH_ROWS)).into_par_iter().flat_map_iter(entries_of));
        }
        entries.par_sort_unstable();
        self.append(Region::Lookup, entries.as_bytes(), out)
    }

    fn append(&self, region: Region, bytes: &[u8], out: &mut RegionWriter) -> Result<()> {
        for batch in bytes.chunks(BATCH_BYTES) {
            self.tally.check()?;
            out.append(region, batch)?;
        }
        Ok(())
    }
}
