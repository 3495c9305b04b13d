//! Files: checksummed pages, the manifest, and the commit that makes a change atomic.

mod background;
mod disk;
mod file_name;
mod manifest;
mod manifest_codec;
mod map;
mod page_writer;
mod pages;
mod row_set;
#[cfg(test)]
pub(crate) mod simulated;
mod spool;
mod transaction;
mod version;

pub(crate) use disk::{Disk, DiskFile, RealDisk};
pub(crate) use file_name::FileName;
pub(crate) use manifest::{Manifest, SegmentEntry, Settings};
pub(crate) use page_writer::PageWriter;
pub(crate) use pages::{PageLog, PageNo, Pages};
pub(crate) use row_set::{Row, RowSet};
pub(crate) use spool::{Spool, Spooled};
pub(crate) use transaction::Transaction;
pub(crate) use version::Version;

/// The unit in which a segment is checksummed, read and counted, in bytes.
pub const PAGE_SIZE: usize = 4096;

#[cfg(target_endian = "big")]
compile_error!("ridx reads its little-endian pages in place, so it needs a little-endian processor");
