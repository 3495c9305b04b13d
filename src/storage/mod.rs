//! Files: checksummed pages, the manifest, and the commit that makes a change atomic.

mod background;
mod disk;
mod manifest;
mod map;
mod page_writer;
mod pages;
mod row_set;
#[cfg(test)]
pub(crate) mod simulated;
mod spool;
mod transaction;

pub(crate) use disk::{Disk, DiskFile, RealDisk};
pub(crate) use manifest::{FileName, Manifest, SegmentEntry, Settings};
pub(crate) use page_writer::PageWriter;
pub(crate) use pages::{PageLog, PageNo, Pages};
pub(crate) use row_set::{Row, RowSet};
pub(crate) use spool::{Spool, Spooled};
pub(crate) use transaction::Transaction;

/// The unit in which a segment is checksummed, read and counted, in bytes.
pub const PAGE_SIZE: usize = 4096;

/// The version of the format that this release writes. See format-spec.md.
pub(crate) const FORMAT_VERSION: u32 = 1;

#[cfg(target_endian = "big")]
compile_error!("ridx reads its little-endian pages in place, so it needs a little-endian processor");
