//! A segment's first page: a decoder for every version, and an encoder for the current one.

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::Region;
use super::layout::{Counts, Layout};
use super::region::RegionSizes;
use crate::codec::{Coefficient, Head, Heads};
use crate::shape::{DEGREES, Dims, MAX_CHANNELS};
use crate::storage::{SegmentEntry, Version};

const MAGIC: [u8; 8] = *b"RIDXSEGM";

/// A region is smaller than this, so that no arithmetic on a layout can overflow.
const REGION_LIMIT: u64 = 1 << 44;

/// An offset into the records leaves room in a `u64` for a row beside it.
const RECORDS_LIMIT: usize = 1 << 40;

/// What a segment's first page says.
pub(super) struct Header {
    pub version: Version,
    /// The CRC-32 of the checksums of the data pages after this one.
    pub digest: u32,
    pub heads: Heads,
    pub layout: Layout,
}

/// How every version starts.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Preamble {
    magic: [u8; 8],
    version: u32,
    digest: u32,
}

/// Version 1 has no table of regions. It gives the three sizes that do not follow from the rest.
#[derive(FromBytes)]
#[repr(C)]
struct BodyV1 {
    rows: u32,
    cell_rows: u32,
    lookup_entries: u32,
    degree: u32,
    record_bytes: u64,
    outline_bytes: u64,
    heads: StoredHeads,
}

/// The traits' baseline follows it, and then the table of regions.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct BodyV2 {
    rows: u32,
    cell_rows: u32,
    degree: u32,
    table_entries: u32,
    traits: u64,
    heads: StoredHeads,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct TableEntry {
    code: u64,
    bytes: u64,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct StoredHeads {
    length: u16,
    channels: u16,
    brief_count: u16,
    full_count: u16,
    baseline: [f64; MAX_CHANNELS],
    brief: [Coefficient; Heads::MAX_BRIEF_WIDTH - 1],
    full: [Coefficient; Heads::MAX_FULL_WIDTH - 1],
}

impl Header {
    /// `None` if anything is out of range, or the parts do not agree.
    pub fn decode(mut page: &[u8]) -> Option<Self> {
        let Preamble { magic, version, digest } = take(&mut page)?;
        let version = Version::from_number(version).filter(|_| magic == MAGIC)?;
        let (heads, layout) = match version {
            Version::One => decode_v1(page)?,
            Version::Two => decode_v2(page)?,
        };
        let records_fit = layout.regions.bytes(Region::Records).len() < RECORDS_LIMIT;
        records_fit.then_some(Self { version, digest, heads, layout })
    }

    pub fn encode(heads: &Heads, layout: &Layout, digest: u32) -> Vec<u8> {
        let entry = |region: Region| TableEntry {
            code: region.code(),
            bytes: layout.regions.bytes(region).len() as u64,
        };
        let table: Vec<TableEntry> = Region::listed().map(entry).filter(|entry| entry.bytes > 0).collect();
        let preamble = Preamble { magic: MAGIC, version: Version::CURRENT.number(), digest };
        let body = BodyV2 {
            rows: layout.rows as u32,
            cell_rows: layout.cell_rows as u32,
            degree: layout.degree as u32,
            table_entries: table.len() as u32,
            traits: layout.dims.traits as u64,
            heads: StoredHeads::encode(heads),
        };
        let trait_baseline = &heads.full.baseline()[layout.dims.channels..];
        [preamble.as_bytes(), body.as_bytes(), trait_baseline.as_bytes(), table.as_bytes()].concat()
    }
}

fn decode_v1(mut page: &[u8]) -> Option<(Heads, Layout)> {
    let body: BodyV1 = take(&mut page)?;
    let heads = body.heads.decode(&[])?;
    let counts = checked_counts(body.rows, body.cell_rows, body.degree)?;
    let mut sizes = RegionSizes::default();
    sizes[Region::Records] = checked_size(body.record_bytes)?;
    sizes[Region::Outlines] = checked_size(body.outline_bytes)?;
    sizes[Region::Lookup] = body.lookup_entries as usize * size_of::<u64>();
    let layout = Layout::new(counts, &heads, &sizes);
    Some((heads, layout))
}

fn decode_v2(mut page: &[u8]) -> Option<(Heads, Layout)> {
    let body: BodyV2 = take(&mut page)?;
    let trait_baseline: Vec<f64> = (0..body.traits).map(|_| take(&mut page)).collect::<Option<_>>()?;
    let heads = body.heads.decode(&trait_baseline)?;
    let counts = checked_counts(body.rows, body.cell_rows, body.degree)?;
    let mut sizes = RegionSizes::default();
    // Each search goes on from the last, so an entry that is unknown, repeated or out of order finds no region.
    let mut later_regions = Region::listed();
    for _ in 0..body.table_entries {
        let entry: TableEntry = take(&mut page)?;
        let region = later_regions.find(|region| region.code() == entry.code)?;
        sizes[region] = checked_size(entry.bytes)?;
    }
    let layout = Layout::new(counts, &heads, &sizes);
    let agrees = Region::listed().all(|region| layout.regions.bytes(region).len() == sizes[region]);
    agrees.then_some((heads, layout))
}

fn take<T: FromBytes>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = T::read_from_prefix(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

fn checked_counts(rows: u32, cell_rows: u32, degree: u32) -> Option<Counts> {
    let is_valid = rows <= SegmentEntry::MAX_ROWS
        && (1..=rows).contains(&cell_rows)
        && degree as usize <= *DEGREES.end();
    is_valid.then_some(Counts { rows: rows as usize, cell_rows: cell_rows as usize, degree: degree as usize })
}

fn checked_size(bytes: u64) -> Option<usize> {
    usize::try_from(bytes).ok().filter(|_| bytes < REGION_LIMIT)
}

impl StoredHeads {
    fn encode(heads: &Heads) -> Self {
        let dims = heads.full.dims();
        let brief = heads.brief.coefficients();
        let full = heads.full.coefficients();
        let mut stored = Self {
            length: dims.length as u16,
            channels: dims.channels as u16,
            brief_count: brief.len() as u16,
            full_count: full.len() as u16,
            ..Self::new_zeroed()
        };
        stored.baseline[..dims.channels].copy_from_slice(&heads.full.baseline()[..dims.channels]);
        stored.brief[..brief.len()].copy_from_slice(brief);
        stored.full[..full.len()].copy_from_slice(full);
        stored
    }

    fn decode(&self, trait_baseline: &[f64]) -> Option<Heads> {
        let dims =
            Dims { length: self.length.into(), channels: self.channels.into(), traits: trait_baseline.len() };
        if !dims.is_valid() {
            return None;
        }
        let baseline = [&self.baseline[..dims.channels], trait_baseline].concat();
        let brief = Head::new(dims, baseline.clone(), self.brief.get(..self.brief_count.into())?)?;
        let full = Head::new(dims, baseline, self.full.get(..self.full_count.into())?)?;
        Some(Heads { brief, full, axes: None })
    }
}
