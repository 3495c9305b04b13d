//! Sorts each cell and writes its rows: every region that is made from the series.

use rayon::prelude::*;
use zerocopy::IntoBytes;

use super::centre::{Member, RunSorter};
use super::partition::SortItem;
use crate::Result;
use crate::codec::{Heads, TruncatedSpectrum, Truncations};
use crate::distance::{Transformer, self_distances};
use crate::progress::Tally;
use crate::segment::directory::{self, BoundingBox};
use crate::segment::layout::{Layout, WORD, series_words, sketch_words};
use crate::segment::region::RegionWriter;
use crate::segment::series::{self, SeriesRow};
use crate::segment::{Region, leaf, paa, sketches};
use crate::vector::LANES;

/// A cell with more values than this is not held in memory whole.
const LARGE_CELL: usize = 1 << 19;

/// About how many bytes of series are encoded while the batch before them is written.
const BATCH_BYTES: usize = 8 << 20;

/// The units of progress for each row: one to sort it, and the rest to encode it.
pub(super) const COST: usize = 5;

pub(super) struct CellWriter<'a> {
    pub sorter: RunSorter<'a>,
    pub heads: &'a Heads,
    pub layout: &'a Layout,
    pub tally: &'a Tally<'a>,
}

/// The rows that one thread encodes at a time: a cell, or one leaf of a large cell.
struct Task<'a> {
    items: &'a mut [SortItem],
    starts_cell: bool,
}

/// What a task adds to each region.
#[derive(Default)]
struct Encoded {
    starts_cell: bool,
    fences: Vec<f32>,
    leaves: Vec<u8>,
    leaf_boxes: Vec<BoundingBox>,
    sketches: Vec<u8>,
    paa: Vec<u8>,
    series: Vec<u8>,
}

impl CellWriter<'_> {
    /// Takes `items` cell after cell, and leaves them in the order of the rows.
    pub fn write(&self, items: &mut [SortItem], out: &mut RegionWriter) -> Result<()> {
        let Layout { cell_rows, leaf_rows, dims, .. } = *self.layout;
        if self.has_large_cells() {
            items.par_chunks_mut(cell_rows).try_for_each(|cell| self.sorter.sort_large(cell))?;
        }
        let task_rows = if self.has_large_cells() { leaf_rows } else { cell_rows };
        let mut tasks = Vec::new();
        for cell in items.chunks_mut(cell_rows) {
            let parts = cell.chunks_mut(task_rows).enumerate();
            tasks.extend(parts.map(|(part, items)| Task { items, starts_cell: part == 0 }));
        }

        let batch_tasks =
            (BATCH_BYTES / (WORD * dims.values() * task_rows)).max(2 * rayon::current_num_threads());
        let mut cell_boxes = Vec::new();
        let mut unwritten = Vec::new();
        for batch in tasks.chunks_mut(batch_tasks) {
            let (written, encoded) = rayon::join(
                || self.append(unwritten, &mut cell_boxes, out),
                || batch.par_iter_mut().with_max_len(1).map(|task| self.encode(task)).collect::<Result<_>>(),
            );
            written?;
            unwritten = encoded?;
        }
        self.append(unwritten, &mut cell_boxes, out)?;
        out.append(Region::Directory, directory::encode(cell_boxes).as_bytes())
    }

    /// Such a cell is read twice: once to sort it, and once, a leaf at a time, to encode it.
    fn has_large_cells(&self) -> bool {
        let Layout { cell_rows, leaf_rows, dims, .. } = *self.layout;
        cell_rows > leaf_rows && cell_rows * dims.values() > LARGE_CELL
    }

    fn encode(&self, task: &mut Task) -> Result<Encoded> {
        let members = if self.has_large_cells() {
            self.tally.add(task.items.len() * (COST - 1))?;
            self.sorter.members(task.items).collect()
        } else {
            self.tally.add(task.items.len() * COST)?;
            self.sorter.sort_in_memory(task.items)?
        };
        let series = Vec::with_capacity(members.len() * WORD * series_words(self.layout.dims));
        let mut encoded = Encoded { starts_cell: task.starts_cell, series, ..Encoded::default() };
        let mut transformer = self.sorter.fourier.transformer();
        for leaf in members.chunks(self.layout.leaf_rows) {
            let mut briefs = Vec::with_capacity(leaf.len());
            for member in leaf {
                let Truncations { brief, full } = self.heads.truncate(&member.spectrum);
                sketches::encode(&full, &mut encoded.sketches);
                briefs.push(brief);
            }
            for group in leaf.chunks(LANES) {
                self.encode_rows(group, &mut transformer, &mut encoded)?;
            }
            self.encode_leaf(leaf, &briefs, &mut encoded);
        }
        Ok(encoded)
    }

    /// Up to sixteen.
    fn encode_rows(
        &self,
        members: &[Member],
        transformer: &mut Transformer,
        encoded: &mut Encoded,
    ) -> Result<()> {
        let mut rows = Vec::with_capacity(LANES);
        for member in members {
            self.tally.check()?;
            paa::encode(self.layout.dims, member.series, &mut encoded.paa);
            let self_distances =
                self_distances(self.sorter.metric, member.series, &member.spectrum, transformer);
            rows.push(SeriesRow { values: member.series, self_distances });
        }
        series::encode(self.layout.dims, &rows, &mut encoded.series);
        Ok(())
    }

    fn encode_leaf(&self, members: &[Member], briefs: &[TruncatedSpectrum], encoded: &mut Encoded) {
        let keys: Vec<f32> = members.iter().map(|member| member.item.key).collect();
        let leaf = leaf::encode(&self.heads.brief, &keys, briefs);
        encoded.fences.extend(leaf.fence);
        encoded.leaves.extend(leaf.page);
        encoded.leaf_boxes.push(leaf.bounds);
    }

    fn append(
        &self,
        batch: Vec<Encoded>,
        cell_boxes: &mut Vec<BoundingBox>,
        out: &mut RegionWriter,
    ) -> Result<()> {
        for mut encoded in batch {
            if encoded.starts_cell {
                let first_sketch = &encoded.sketches[..WORD * sketch_words(self.heads.full.width())];
                out.append(Region::Centres, first_sketch)?;
            } else {
                encoded.leaf_boxes.extend(cell_boxes.pop());
            }
            cell_boxes.push(BoundingBox::around(&encoded.leaf_boxes));
            out.append(Region::Fences, encoded.fences.as_bytes())?;
            out.append(Region::Leaves, &encoded.leaves)?;
            out.append(Region::Sketches, &encoded.sketches)?;
            out.append(Region::Profiles, &encoded.paa)?;
            out.append(Region::Series, &encoded.series)?;
        }
        Ok(())
    }
}
