//! Turns staged shapes into a segment file, on all cores, with a few dozen bytes of heap for each shape.

mod cells;
mod centre;
mod heads;
mod partial_dft;
mod partition;
mod staging;

use rayon::prelude::*;
use zerocopy::IntoBytes;

use self::cells::CellWriter;
use self::centre::RunSorter;
use self::partial_dft::PartialDft;
use self::partition::SortItem;
use self::staging::Staged;
pub(crate) use self::staging::Staging;
use super::header::Header;
use super::layout::{Counts, Layout, LeafColumns};
use super::region::{RegionSizes, RegionWriter};
use super::{Region, lookup};
use crate::codec::{Head, Heads, polynomial};
use crate::distance::Fourier;
use crate::progress::Tally;
use crate::storage::{FileName, Pages, Row, RowSet, SegmentEntry, Settings, Spool, Transaction};
use crate::{Result, Watcher};

/// A cell has whole leaves for this many shapes, unless the index's creator chose the number of centres.
const CELL_ROWS: usize = 256;

/// Rows that are held in memory at a time, by the steps that take each row by itself.
const BATCH: usize = 1 << 16;

/// The units of progress for giving a row its cell.
const PARTITION_COST: usize = 1;

/// Writes and syncs a segment. At least one shape must be staged.
pub(crate) fn build(
    staging: Staging,
    settings: &Settings,
    transaction: &mut Transaction,
    watcher: &dyn Watcher,
) -> Result<SegmentEntry> {
    let shapes = staging.finish()?;
    let fourier = Fourier::new(shapes.dims);
    let heads = heads::choose(&fourier, &shapes);
    let layout = lay_out(&shapes, &heads, settings);
    let needs_partition = layout.cells() > 1;
    let cost = cells::COST + if needs_partition { PARTITION_COST } else { 0 };
    let tally = Tally::new(watcher, "indexing", layout.rows * cost);

    let mut items: Vec<_> = (0..layout.rows as u32).map(|arrival| SortItem { key: 0.0, arrival }).collect();
    if needs_partition {
        let magnitudes =
            rough_magnitudes(&shapes, &items, &heads.brief, Spool::new(transaction.dir()), &tally)?;
        partition::into_cells(&mut items, layout.cell_rows, &magnitudes.finish()?, heads.brief.width());
    }
    shapes.series.expect_scattered_reads();

    let (number, file) = transaction.new_segment()?;
    let path = FileName::Segment(number).within(transaction.home());
    let mut out = RegionWriter::new(path, file, &layout.regions);
    let sorter = RunSorter { shapes: &shapes, fourier: &fourier, metric: settings.metric };
    CellWriter { sorter, heads: &heads, layout: &layout, tally: &tally }.write(&mut items, &mut out)?;
    if layout.degree > 0 {
        write_polynomials(&shapes, &items, layout.degree, &mut out)?;
    }
    write_records(&shapes, &items, &mut out)?;
    write_lookup(&shapes, &items, &mut out)?;
    let checksum = out.finish(|digest| Header::encode(&heads, &layout, digest))?;

    let pages = Pages::with_checksums(layout.regions.data_pages()) as u64;
    Ok(SegmentEntry { number, pages, checksum, rows: layout.rows as u32, deleted: RowSet::default() })
}

fn lay_out(shapes: &Staged, heads: &Heads, settings: &Settings) -> Layout {
    let rows = shapes.len();
    let cell_rows = match settings.centres {
        Some(centres) => rows.div_ceil(centres),
        None => CELL_ROWS.next_multiple_of(LeafColumns::new(heads.brief.width()).rows).min(rows),
    };
    let mut sizes = RegionSizes::default();
    sizes[Region::Records] = shapes.records.len();
    sizes[Region::Outlines] = shapes.outlines.len();
    sizes[Region::Lookup] = shapes.lookup_entries * size_of::<u64>();
    Layout::new(Counts { rows, cell_rows, degree: settings.degree.unwrap_or(0) }, heads, &sizes)
}

/// Adds each item's to `spool`, in turn.
fn rough_magnitudes(
    shapes: &Staged,
    items: &[SortItem],
    head: &Head,
    mut spool: Spool<f32>,
    tally: &Tally,
) -> Result<Spool<f32>> {
    const TASK_ROWS: usize = 1024;
    let dft = PartialDft::new(head);
    let measure = |items: &[SortItem]| {
        tally.add(items.len() * PARTITION_COST)?;
        Ok(dft.magnitudes(shapes.series_of(items)))
    };
    for batch in items.chunks(BATCH) {
        for magnitudes in batch.par_chunks(TASK_ROWS).map(measure).collect::<Result<Vec<_>>>()? {
            spool.extend(&magnitudes)?;
        }
    }
    Ok(spool)
}

/// Here and below, `items` are in the order of the rows.
fn write_polynomials(
    shapes: &Staged,
    items: &[SortItem],
    degree: usize,
    out: &mut RegionWriter,
) -> Result<()> {
    for item in items {
        let words = shapes.polynomial(item.arrival as usize);
        let key = polynomial::sign_key(&polynomial::decode(degree, words));
        out.append(Region::SignKeys, key.as_bytes())?;
        out.append(Region::Polynomials, words.as_bytes())?;
    }
    Ok(())
}

fn write_records(shapes: &Staged, items: &[SortItem], out: &mut RegionWriter) -> Result<()> {
    for batch in items.chunks(BATCH) {
        let offsets: Vec<u64> = batch.iter().map(|item| shapes.offsets[item.arrival as usize]).collect();
        out.append(Region::Offsets, offsets.as_bytes())?;
    }
    out.append(Region::Records, &shapes.records)?;
    out.append(Region::Outlines, &shapes.outlines)
}

fn write_lookup(shapes: &Staged, items: &[SortItem], out: &mut RegionWriter) -> Result<()> {
    let mut rows_by_arrival = vec![Row(0); items.len()];
    for (row, item) in items.iter().enumerate() {
        rows_by_arrival[item.arrival as usize] = Row(row as u32);
    }
    let entries_of = |arrival: usize| lookup::entries(&shapes.record(arrival), rows_by_arrival[arrival]);
    let mut entries = Vec::with_capacity(shapes.lookup_entries);
    for first in (0..items.len()).step_by(BATCH) {
        let arrivals = first..(first + BATCH).min(items.len());
        entries.par_extend(arrivals.into_par_iter().flat_map_iter(entries_of));
    }
    entries.par_sort_unstable();
    out.append(Region::Lookup, entries.as_bytes())
}
