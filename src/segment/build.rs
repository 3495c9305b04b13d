//! Turns a draft into a segment file, on all cores, with a few dozen bytes of heap for each shape.

use rayon::prelude::*;
use zerocopy::IntoBytes;

use super::centre::{Member, Sorter};
use super::directory::{self, Extent};
use super::draft::Arrivals;
use super::header::Header;
use super::layout::Counts;
use super::partition::{self, Entry};
use super::region::RegionSizes;
use super::{Draft, Layout, Region, lookup, profiles, run, series, sketches};
use crate::distance::{Fourier, Gauge, Heads, LANES, self_distances};
use crate::progress::Tally;
use crate::shape::Polynomial;
use crate::storage::{
    FileName, PageNo, PageWriter, Pages, Row, RowSet, SegmentEntry, Settings, Spool, Transaction,
};
use crate::{Result, Watcher};

/// Shapes from which the heads are chosen.
const SAMPLE: usize = 512;

/// A cell has whole leaves for this many shapes, unless the index's creator chose the number of centres.
const CELL_ROWS: usize = 256;

/// A cell with more values than this is not held in memory whole.
const LARGE_CELL: usize = 1 << 19;

/// About how many bytes of series are encoded while the batch before them is written.
const BATCH: usize = 8 << 20;

/// Writes and syncs a segment from a draft that is not empty.
pub(crate) fn build(
    draft: Draft,
    settings: &Settings,
    transaction: &mut Transaction,
    watcher: &dyn Watcher,
) -> Result<SegmentEntry> {
    let shapes = draft.finish()?;
    let (rows, fourier) = (shapes.len(), Fourier::new(shapes.dims));
    let mut transformer = fourier.transformer();
    let sample =
        (0..rows).step_by(rows.div_ceil(SAMPLE)).map(|index| transformer.spectrum(shapes.series(index)));
    let heads = Heads::choose(shapes.dims, &sample.collect::<Vec<_>>());
    let usual = CELL_ROWS.next_multiple_of(run::leaf_rows(heads.brief.width()));
    let counts = Counts {
        rows,
        cell_rows: settings.centres.map_or(usual.min(rows), |centres| rows.div_ceil(centres)),
        degree: settings.degree.unwrap_or(0),
    };
    let mut sizes = RegionSizes::default();
    sizes[Region::Records] = shapes.records.len();
    sizes[Region::Outlines] = shapes.outlines.len();
    sizes[Region::Lookup] = shapes.lookup_entries * size_of::<u64>();
    let layout = Layout::new(counts, &heads, &sizes);
    let builder = Builder {
        shapes: &shapes,
        sorter: Sorter { shapes: &shapes, fourier: &fourier, metric: settings.metric },
        heads: &heads,
        layout: &layout,
        // A row counts once when it is given a cell, and five times when it is sorted and written.
        tally: Tally::new(watcher, "indexing", rows * if layout.cells() > 1 { 6 } else { 5 }),
    };
    let mut entries = builder.split(Spool::new(transaction.dir()))?;
    shapes.series.expect_scattered_reads();

    let (number, file) = transaction.new_segment()?;
    let starts = Region::ALL.map(|region| PageNo::holding(layout.regions.bytes(region).start));
    let path = FileName::Segment(number).within(transaction.home());
    let mut out = Output(PageWriter::new(path, file, &starts, layout.regions.data_pages()));
    builder.write_runs(&mut entries, &mut out)?;
    builder.write_polynomials(&entries, &mut out)?;
    builder.write_records(&entries, &mut out)?;
    let checksum = out.0.finish(|digest| Header::encode(&heads, &layout, digest))?;
    let pages = Pages::with_checksums(layout.regions.data_pages()) as u64;
    Ok(SegmentEntry { number, pages, checksum, rows: rows as u32, deleted: RowSet::default() })
}

struct Output(PageWriter);

impl Output {
    fn append(&mut self, region: Region, bytes: &[u8]) -> Result<()> {
        self.0.append(region as usize, bytes)
    }
}

struct Builder<'a> {
    shapes: &'a Arrivals,
    sorter: Sorter<'a>,
    heads: &'a Heads,
    layout: &'a Layout,
    tally: Tally<'a>,
}

/// What a cell adds to the file, or one leaf of a large cell.
#[derive(Default)]
struct Piece {
    starts_cell: bool,
    fences: Vec<f32>,
    leaves: Vec<u8>,
    extents: Vec<Extent>,
    sketches: Vec<u8>,
    profiles: Vec<u8>,
    series: Vec<u8>,
}

impl Builder<'_> {
    /// Every shape, cell after cell.
    fn split(&self, mut magnitudes: Spool<f32>) -> Result<Vec<Entry>> {
        let mut entries: Vec<_> =
            (0..self.layout.rows as u32).map(|arrival| Entry { key: 0.0, arrival }).collect();
        if self.layout.cells() > 1 {
            let gauge = Gauge::new(&self.heads.brief);
            for batch in entries.chunks(1 << 16) {
                let measure = |entries| gauge.measure(self.shapes.all_series(entries));
                let parts: Vec<_> = batch.par_chunks(1024).map(measure).collect();
                parts.iter().try_for_each(|part| magnitudes.extend(part))?;
                self.tally.add(batch.len())?;
            }
            partition::split(
                &mut entries,
                self.layout.cell_rows,
                &magnitudes.finish()?,
                self.heads.brief.width(),
            );
        }
        Ok(entries)
    }

    /// Sorts each cell and writes its rows. A cell that is too large for memory is read twice.
    fn write_runs(&self, entries: &mut [Entry], out: &mut Output) -> Result<()> {
        let Layout { cell_rows, leaf_rows, dims, .. } = *self.layout;
        let is_large = cell_rows > leaf_rows && cell_rows * dims.values() > LARGE_CELL;
        if is_large {
            entries.par_chunks_mut(cell_rows).try_for_each(|cell| self.sorter.sort(cell, &self.tally))?;
        }
        let piece_rows = if is_large { leaf_rows } else { cell_rows };
        let mut pieces: Vec<_> =
            entries.chunks_mut(cell_rows).flat_map(|cell| cell.chunks_mut(piece_rows).enumerate()).collect();
        let encode = |(number, entries): &mut (usize, &mut [Entry])| {
            self.tally.add(entries.len() * if is_large { 4 } else { 5 })?;
            let members = match is_large {
                true => self.sorter.members(entries).collect(),
                false => self.sorter.sort_in_memory(entries),
            };
            Ok(self.encode(&members, *number == 0))
        };

        let mut cells: Vec<Extent> = Vec::new();
        let mut write = |pieces: Vec<Piece>| {
            pieces.into_iter().try_for_each(|mut piece| {
                if piece.starts_cell {
                    out.append(
                        Region::Centres,
                        &piece.sketches[..4 * sketches::words(self.heads.full.width())],
                    )?;
                } else {
                    piece.extents.extend(cells.pop());
                }
                cells.push(directory::union(&piece.extents));
                out.append(Region::Fences, piece.fences.as_bytes())?;
                out.append(Region::Leaves, &piece.leaves)?;
                out.append(Region::Sketches, &piece.sketches)?;
                out.append(Region::Profiles, &piece.profiles)?;
                out.append(Region::Series, &piece.series)
            })
        };
        let mut waiting = Vec::new();
        let batch = (BATCH / (4 * dims.values() * piece_rows)).max(2 * rayon::current_num_threads());
        for batch in pieces.chunks_mut(batch) {
            let encode_all = || batch.par_iter_mut().with_max_len(1).map(encode).collect::<Result<_>>();
            let (written, encoded) = rayon::join(|| write(waiting), encode_all);
            waiting = written.and(encoded)?;
        }
        write(waiting)?;
        out.append(Region::Directory, directory::encode(cells).as_bytes())
    }

    fn encode(&self, members: &[Member], starts_cell: bool) -> Piece {
        let (dims, mut transformer) = (self.layout.dims, self.sorter.fourier.transformer());
        let series = Vec::with_capacity(members.len() * 4 * series::words(dims));
        let mut piece = Piece { starts_cell, series, ..Piece::default() };
        for leaf in members.chunks(self.layout.leaf_rows) {
            let mut briefs = Vec::with_capacity(leaf.len());
            for block in leaf.chunks(LANES) {
                let mut rows = Vec::with_capacity(LANES);
                for Member { series, spectrum, .. } in block {
                    briefs.push(self.heads.brief.project(spectrum));
                    sketches::encode(&self.heads.full.project(spectrum), &mut piece.sketches);
                    profiles::encode(dims, series, &mut piece.profiles);
                    rows.push((
                        *series,
                        self_distances(self.sorter.metric, series, spectrum, &mut transformer),
                    ));
                }
                series::encode(dims, &rows, &mut piece.series);
            }
            let keys: Vec<f32> = leaf.iter().map(|member| member.entry.key).collect();
            let (fence, page, extent) = run::encode(&self.heads.brief, &keys, &briefs);
            piece.fences.extend(fence);
            piece.leaves.extend(page);
            piece.extents.push(extent);
        }
        piece
    }

    fn write_polynomials(&self, entries: &[Entry], out: &mut Output) -> Result<()> {
        for entry in entries.iter().filter(|_| self.layout.degree > 0) {
            let words = self.shapes.polynomial(entry.arrival as usize);
            out.append(Region::SignKeys, Polynomial::from_words(self.layout.degree, words).key().as_bytes())?;
            out.append(Region::Polynomials, words.as_bytes())?;
        }
        Ok(())
    }

    fn write_records(&self, entries: &[Entry], out: &mut Output) -> Result<()> {
        let mut rows = vec![Row(0); entries.len()];
        for (entry, row) in entries.iter().zip(self.layout.all_rows()) {
            rows[entry.arrival as usize] = row;
        }
        for batch in entries.chunks(1 << 16) {
            let offsets: Vec<u64> =
                batch.iter().map(|entry| self.shapes.offsets[entry.arrival as usize]).collect();
            out.append(Region::Offsets, offsets.as_bytes())?;
        }
        out.append(Region::Records, &self.shapes.records)?;
        out.append(Region::Outlines, &self.shapes.outlines)?;

        let mut lookup = Vec::with_capacity(self.shapes.lookup_entries);
        for (first, rows) in (0..).step_by(1 << 16).zip(rows.chunks(1 << 16)) {
            let entries =
                |(index, &row): (usize, _)| lookup::entries(&self.shapes.record(first + index).0, row);
            lookup.par_extend(rows.par_iter().enumerate().flat_map_iter(entries));
        }
        lookup.par_sort_unstable();
        out.append(Region::Lookup, lookup.as_bytes())
    }
}
