//! Files: checksummed pages, the manifest, and the commit that makes a change atomic.

mod background;
mod disk;
mod file_name;
mod learned;
pub(crate) mod lock;
mod manifest;
mod manifest_codec;
mod map;
mod page_set;
mod page_writer;
mod pages;
mod real_disk;
mod row_set;
#[cfg(test)]
pub(crate) mod simulated;
mod spool;
pub(crate) mod sync;
mod temporary;
mod transaction;
pub(crate) mod unfinished;
mod version;

pub(crate) use disk::{Disk, DiskFile};
pub(crate) use file_name::FileName;
pub(crate) use learned::Learned;
pub(crate) use manifest::{Manifest, SegmentEntry, Settings};
pub(crate) use page_set::{PageLog, PageNo};
pub(crate) use page_writer::PageWriter;
pub(crate) use pages::Pages;
pub(crate) use real_disk::RealDisk;
pub(crate) use row_set::{Row, RowSet};
pub(crate) use spool::{Spool, SpoolSite, Spooled};
pub(crate) use temporary::TemporaryFolder;
pub(crate) use transaction::Transaction;
pub(crate) use version::Version;

/// The unit in which a segment is checksummed, read and counted, in bytes.
pub const PAGE_SIZE: usize = 4096;

#[cfg(target_endian = "big")]
compile_error!("ridx reads its little-endian pages in place, so it needs a little-endian processor");
