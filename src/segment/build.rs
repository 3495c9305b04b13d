//! Turns a draft into a segment file, on all cores, with a few dozen bytes of heap for each shape.

use rayon::prelude::*;
use zerocopy::IntoBytes;

use super::directory::{self, Extent};
use super::draft::Arrivals;
use super::layout::{Counts, Header};
use super::partition::{self, Entry, Sorter};
use super::{Cell, Draft, Layout, Region, lookup, profiles, run, series, sketches};
use crate::distance::{Fourier, Heads, Metric, Spectrum, self_distances};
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
        rows: rows as u32,
        cell_rows: settings.centres.map_or(usual.min(rows), |centres| rows.div_ceil(centres)) as u32,
        degree: settings.degree.unwrap_or(0) as u32,
        outline_bytes: shapes.outlines.len() as u64,
        lookup_entries: shapes.lookup_entries as u32,
        record_bytes: shapes.records.len() as u64,
    };
    let layout = Layout::new(counts, &heads);
    let builder = Builder {
        shapes: &shapes,
        fourier: &fourier,
        heads: &heads,
        layout: &layout,
        metric: settings.metric,
        // Every row is counted in each of three passes.
        tally: Tally::new(watcher, "indexing", 3 * rows),
    };
    let entries = builder.order(Spool::new(transaction.dir()))?;

    let (number, file) = transaction.new_segment()?;
    let starts = Region::ALL.map(|region| PageNo::holding(layout.bytes(region).start));
    let path = FileName::Segment(number).within(transaction.home());
    let mut out = Output(PageWriter::new(path, file, &starts, layout.data_pages()));
    builder.write_runs(&entries, &mut out)?;
    builder.write_polynomials(&entries, &mut out)?;
    builder.write_records(&entries, &mut out)?;
    let checksum = out.0.finish(|digest| Header::new(counts, &heads, digest).as_bytes().to_vec())?;
    let pages = Pages::with_checksums(layout.data_pages()) as u64;
    Ok(SegmentEntry { number, pages, checksum, rows: counts.rows, deleted: RowSet::default() })
}

struct Output(PageWriter);

impl Output {
    fn append(&mut self, region: Region, bytes: &[u8]) -> Result<()> {
        self.0.append(region as usize, bytes)
    }
}

struct Builder<'a> {
    shapes: &'a Arrivals,
    fourier: &'a Fourier,
    heads: &'a Heads,
    layout: &'a Layout,
    metric: Metric,
    tally: Tally<'a>,
}

/// What one leaf's rows add to the file.
struct EncodedLeaf {
    starts_cell: bool,
    fence: Vec<f32>,
    page: Vec<u8>,
    extent: Extent,
    sketches: Vec<u8>,
    profiles: Vec<u8>,
    series: Vec<u8>,
}

impl Builder<'_> {
    /// Every shape with its key, in the order of the rows.
    fn order(&self, mut magnitudes: Spool<f32>) -> Result<Vec<Entry>> {
        let (head, cell_rows) = (&self.heads.brief, self.layout.cell_rows);
        let mut entries: Vec<_> =
            (0..self.layout.rows as u32).map(|arrival| Entry { key: 0.0, arrival }).collect();
        let measure = |entries: &[Entry]| {
            let (mut transformer, mut spectrum, mut found) =
                (self.fourier.transformer(), Spectrum::default(), Vec::new());
            for entry in entries {
                transformer.transform(self.shapes.series(entry.arrival as usize), &mut spectrum);
                found.extend(head.magnitudes(&head.project(&spectrum)));
            }
            found
        };
        for batch in entries.chunks(1 << 16) {
            if self.layout.cells() > 1 {
                let parts: Vec<Vec<f32>> = batch.par_chunks(256).map(measure).collect();
                parts.iter().try_for_each(|part| magnitudes.extend(part))?;
            }
            self.tally.add(batch.len())?;
        }
        partition::split(&mut entries, cell_rows, &magnitudes.finish()?, head.width());
        let sorter = Sorter { shapes: self.shapes, fourier: self.fourier, metric: self.metric };
        entries.par_chunks_mut(cell_rows).try_for_each(|cell| sorter.sort(cell, &self.tally))?;
        Ok(entries)
    }

    fn write_runs(&self, entries: &[Entry], out: &mut Output) -> Result<()> {
        let leaves: Vec<_> = self.layout.all_leaves().collect();
        let batch = (BATCH / (4 * self.layout.dims.values() * self.layout.leaf_rows))
            .max(rayon::current_num_threads());
        let mut cells: Vec<Extent> = Vec::new();
        let mut write = |encoded: Vec<EncodedLeaf>| {
            encoded.into_iter().try_for_each(|leaf| {
                match cells.last_mut() {
                    Some(cell) if !leaf.starts_cell => *cell = directory::union([&*cell, &leaf.extent]),
                    _ => {
                        cells.push(leaf.extent);
                        out.append(
                            Region::Centres,
                            &leaf.sketches[..4 * sketches::words(self.heads.full.width())],
                        )?;
                    }
                }
                out.append(Region::Fences, leaf.fence.as_bytes())?;
                out.append(Region::Leaves, &leaf.page)?;
                out.append(Region::Sketches, &leaf.sketches)?;
                out.append(Region::Profiles, &leaf.profiles)?;
                out.append(Region::Series, &leaf.series)
            })
        };
        let mut waiting = Vec::new();
        for batch in leaves.chunks(batch) {
            let encode =
                || batch.par_iter().map(|&(cell, index)| self.encode_leaf(entries, cell, index)).collect();
            let written;
            (written, waiting) = rayon::join(|| write(waiting), encode);
            written?;
            self.tally
                .add(batch.iter().map(|&(cell, index)| self.layout.rows_of_leaf(cell, index).len()).sum())?;
        }
        write(waiting)?;
        out.append(Region::Directory, directory::encode(cells).as_bytes())
    }

    fn encode_leaf(&self, entries: &[Entry], cell: Cell, index: usize) -> EncodedLeaf {
        let (entries, dims) = (&entries[self.layout.rows_of_leaf(cell, index)], self.layout.dims);
        let (mut transformer, mut spectrum) = (self.fourier.transformer(), Spectrum::default());
        let (mut briefs, mut sketches, mut profiles) =
            (Vec::with_capacity(entries.len()), Vec::new(), Vec::new());
        let mut series = Vec::with_capacity(entries.len() * 4 * series::words(dims));
        entries.iter().for_each(|entry| self.shapes.prefetch(entry.arrival as usize));
        for entry in entries {
            let values = self.shapes.series(entry.arrival as usize);
            transformer.transform(values, &mut spectrum);
            briefs.push(self.heads.brief.project(&spectrum));
            sketches::encode(&self.heads.full.project(&spectrum), &mut sketches);
            profiles::encode(dims, values, &mut profiles);
            series::encode(
                dims,
                values,
                &self_distances(self.metric, values, &spectrum, &mut transformer),
                &mut series,
            );
        }
        let keys: Vec<f32> = entries.iter().map(|entry| entry.key).collect();
        let (fence, page, extent) = run::encode(&self.heads.brief, &keys, &briefs);

        EncodedLeaf { starts_cell: index == 0, fence, page, extent, sketches, profiles, series }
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
        for (arrival, &row) in rows.iter().enumerate() {
            lookup.extend(lookup::entries(&self.shapes.record(arrival).0, row));
        }
        lookup.par_sort_unstable();
        out.append(Region::Lookup, lookup.as_bytes())
    }
}
