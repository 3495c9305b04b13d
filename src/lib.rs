#![cfg_attr(feature = "formats", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "formats"),
    doc = "Exact rotation-invariant shape search over a disk-backed index."
)]

pub mod analysis;
mod bound;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod codec;
mod distance;
mod error;
#[cfg(feature = "formats")]
pub mod formats;
mod index;
#[cfg(feature = "formats")]
mod input;
#[cfg(feature = "formats")]
mod output;
mod progress;
#[cfg(feature = "formats")]
pub mod report;
mod search;
mod segment;
mod shape;
mod storage;
#[doc(hidden)]
pub mod text;
mod vector;

pub use distance::Metric;
pub use error::{Error, Result};
pub use index::{
    AddressSet, Answer, Condition, Deletion, Hit, Index, Info, Measurer, Neighbour, Options, Query,
    QueryOptions, ShardListing, Shards, Snapshot, StoredShape, Weights, Writer,
};
pub use progress::{Progress, Stop, Watcher};
pub use search::{Method, RowAddress, Stats};
pub use segment::Region;
pub use shape::{
    Crs, DEGREES, Frame, Geometry, LENGTHS, MAX_CHANNELS, Metadata, Outline, Polynomial, Position, Shape,
    Signature, Units, Value,
};
pub use storage::PAGE_SIZE;
#[doc(hidden)]
pub use storage::lock::close_inherited_locks;
