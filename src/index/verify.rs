//! Checks a whole snapshot.

use rayon::prelude::*;

use super::{Info, Snapshot};
use crate::progress::Tally;
use crate::{Result, RowAddress, Watcher};

impl Snapshot {
    /// Checks every checksum, the order of every run, every bound against its
    /// series, and the ids. The error names the file and the page.
    pub fn verify(&self, watcher: &dyn Watcher) -> Result<Info> {
        let manifest = &self.state.manifest;
        if let Some(plan) = &self.state.plan {
            let rows = manifest.segments.iter().map(|entry| entry.rows as usize).sum();
            let tally = Tally::new(watcher, "verifying", rows);
            for segment in &self.state.segments {
                segment.verify(&plan.fourier, manifest.settings.metric, manifest.fields.len(), &tally)?;
            }
            self.verify_ids(&tally)?;
        }
        Ok(self.info())
    }

    /// Each id leads to its first live row, so any other row with that id is found out.
    fn verify_ids(&self, tally: &Tally) -> Result<()> {
        for (segment, entry) in self.state.manifest.segments.iter().enumerate() {
            let reader = self.reader(segment, None);
            reader.rows_as_added(&entry.deleted)?.par_iter().try_for_each(|&row| {
                let id = reader.record(row)?.id;
                if self.find(&id, &[])? != Some(RowAddress::new(segment, row)) {
                    return Err(reader.damaged_record(row, format!("two shapes have the id {id:?}")));
                }
                tally.check()
            })?;
        }
        Ok(())
    }
}
