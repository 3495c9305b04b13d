//! Turns staged shapes into a segment file, on all cores, with a few dozen bytes of heap for each shape.

mod axes;
mod cells;
mod centre;
mod heads;
mod partial_dft;
mod partition;
mod records;
mod staging;

use rayon::prelude::*;
use zerocopy::IntoBytes;

use self::cells::CellWriter;
use self::centre::RunSorter;
use self::partial_dft::PartialDft;
use self::partition::SortItem;
use self::records::RecordWriter;
use self::staging::Staged;
pub(crate) use self::staging::Staging;
use super::Region;
use super::header::Header;
use super::layout::{Counts, Layout, LeafColumns};
use super::region::{RegionSizes, RegionWriter};
use crate::codec::{Axes, Heads};
use crate::distance::{Fourier, Spectrum};
use crate::progress::Tally;
use crate::storage::{Pages, RowSet, SegmentEntry, Settings, Spool, Transaction};
use crate::{Result, Watcher};

/// A cell has whole leaves for this many shapes, unless the index's creator chose the number of centres.
const CELL_ROWS: usize = 256;

/// Rows whose magnitudes are held in memory at a time.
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
    let heads = heads::choose(&fourier, &shapes, settings.metric);
    let layout = lay_out(&shapes, &heads, settings);
    let needs_partition = layout.cells() > 1;
    let cost = cells::COST + if needs_partition { PARTITION_COST } else { 0 };
    let tally = Tally::new(watcher, "indexing", layout.rows * cost);

    let mut items: Vec<_> = (0..layout.rows as u32).map(|arrival| SortItem { key: 0.0, arrival }).collect();
    if needs_partition {
        let magnitudes = rough_magnitudes(
            &shapes,
            &items,
            &heads,
            &fourier,
            Spool::new(&transaction.spool_site()),
            &tally,
        )?;
        partition::into_cells(
            &mut items,
            layout.cell_rows,
            &magnitudes.finish()?,
            heads.brief.width(),
            &tally,
        )?;
    }
    shapes.series.expect_scattered_reads();

    let segment = transaction.new_segment()?;
    let mut out = RegionWriter::new(segment.writer, &layout.regions);
    out.append(Region::Axes, axes_of(&heads))?;
    let sorter = RunSorter { shapes: &shapes, fourier: &fourier, metric: settings.metric, tally: &tally };
    CellWriter { sorter, heads: &heads, layout: &layout, tally: &tally }.write(&mut items, &mut out)?;
    let records = RecordWriter { shapes: &shapes, items: &items, tally: &tally };
    if layout.degree > 0 {
        records.write_polynomials(layout.degree, &mut out)?;
    }
    records.write_records(&mut out)?;
    records.write_lookup(&mut out)?;
    let checksum = out.finish(|digest| Header::encode(&heads, &layout, digest))?;

    let pages = Pages::with_checksums(layout.regions.data_pages()) as u64;
    Ok(SegmentEntry {
        number: segment.number,
        pages,
        checksum,
        rows: layout.rows as u32,
        deleted: RowSet::default(),
    })
}

fn lay_out(shapes: &Staged, heads: &Heads, settings: &Settings) -> Layout {
    let rows = shapes.len();
    let cell_rows = match settings.centres {
        Some(centres) => rows.div_ceil(centres),
        None => CELL_ROWS.next_multiple_of(LeafColumns::new(heads.brief.width()).rows).min(rows),
    };
    let mut sizes = RegionSizes::default();
    sizes[Region::Axes] = axes_of(heads).len();
    sizes[Region::Records] = shapes.records.len();
    sizes[Region::Outlines] = shapes.outlines.len();
    sizes[Region::Lookup] = shapes.lookup_entries * size_of::<u64>();
    Layout::new(Counts { rows, cell_rows, degree: settings.degree.unwrap_or(0) }, heads, &sizes)
}

fn axes_of(heads: &Heads) -> &[u8] {
    heads.axes.as_ref().map(Axes::weights).unwrap_or_default().as_bytes()
}

/// Adds each item's to `spool`, in turn.
fn rough_magnitudes(
    shapes: &Staged,
    items: &[SortItem],
    heads: &Heads,
    fourier: &Fourier,
    mut spool: Spool<f32>,
    tally: &Tally,
) -> Result<Spool<f32>> {
    const TASK_ROWS: usize = 1024;
    let dft = PartialDft::new(&heads.brief);
    let measure = |items: &[SortItem]| {
        tally.add(items.len() * PARTITION_COST)?;
        let series = shapes.series_of(items);
        Ok(if heads.axes.is_some() {
            magnitudes_along_axes(heads, fourier, series)
        } else {
            dft.magnitudes(series)
        })
    };
    for batch in items.chunks(BATCH) {
        for magnitudes in batch.par_chunks(TASK_ROWS).map(measure).collect::<Result<Vec<_>>>()? {
            spool.extend(&magnitudes)?;
        }
    }
    Ok(spool)
}

/// An axis takes in every channel, so a partial DFT would save nothing.
fn magnitudes_along_axes<'a>(
    heads: &Heads,
    fourier: &Fourier,
    all_series: impl Iterator<Item = &'a [f32]>,
) -> Vec<f32> {
    let mut transformer = fourier.transformer();
    let mut spectrum = Spectrum::default();
    let mut magnitudes = Vec::new();
    for series in all_series {
        transformer.transform(series, &mut spectrum);
        magnitudes.extend(heads.brief.magnitudes(&heads.brief.truncate(&heads.along_axes(&spectrum))));
    }
    magnitudes
}
