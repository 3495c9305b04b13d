//! Checks every checksum of a segment, and every stored bound against the series that it describes.

use rayon::prelude::*;
use zerocopy::{FromBytes, IntoBytes};

use super::directory::{self, Extent};
use super::{Cell, Fence, Leaf, Reader, Region, Segment, lookup, series, sketches};
use crate::Result;
use crate::distance::{
    Brief, Code, Comparison, Fourier, Full, LANES, Metric, Profile, Projection, Quad, Scorer, Span, Spectrum,
    self_distances,
};
use crate::progress::Tally;
use crate::shape::SignKey;
use crate::storage::{PAGE_SIZE, PageNo, Row, RowSet};

/// Another processor's FFT may round otherwise, by far less than this share of a projection's norm. A
/// search allows more.
const ROUNDING: f64 = 2e-7;

impl Segment {
    /// `fields` is the number of field names in the manifest. `tally` counts the rows that are checked.
    pub fn verify(&self, fourier: &Fourier, metric: Metric, fields: usize, tally: &Tally) -> Result<()> {
        self.verify_pages()?;
        let checker = Checker { reader: self.reader(None), fourier, metric };
        let leaves: Vec<_> = self.layout.all_leaves().collect();
        first_error(leaves.par_iter().map(|&(cell, index)| {
            checker.leaf(cell, index).and_then(|()| tally.add(self.layout.rows_of_leaf(cell, index).len()))
        }))?;
        checker.directory()?;
        checker.polynomials()?;
        checker.records(fields)
    }

    fn verify_pages(&self) -> Result<()> {
        const STEP: usize = 1 << 20;
        let end = self.pages.data_pages() * PAGE_SIZE;
        first_error((0..end).into_par_iter().step_by(STEP).map(|start| {
            let bytes = start..(start + STEP).min(end);
            self.pages.prefetch(bytes.clone());
            self.pages.read(bytes, None).map(drop)
        }))?;
        let sums = (1..self.pages.data_pages()).map(|page| self.pages.checksum(PageNo(page)));
        if crc32fast::hash(sums.collect::<Result<Vec<u32>>>()?.as_bytes()) != self.digest {
            return Err(self
                .pages
                .damaged(PageNo(0), "the pages are not those that the header was written for"));
        }
        Ok(())
    }
}

/// The earliest in the file, so that the message does not depend on the threads.
fn first_error(checks: impl IndexedParallelIterator<Item = Result<()>>) -> Result<()> {
    checks.find_map_first(Result::err).map_or(Ok(()), Err)
}

struct Checker<'a> {
    reader: Reader<'a>,
    fourier: &'a Fourier,
    metric: Metric,
}

impl Checker<'_> {
    fn require(&self, holds: bool, region: Region, offset: usize, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.reader.damaged(region, offset, otherwise)) }
    }

    fn leaf(&self, cell: Cell, index: usize) -> Result<()> {
        let (reader, run) = (self.reader, self.reader.run(cell));
        let (fence, leaf, page) = (run.fence(index)?, run.leaf(index)?, run.bytes(index..index + 1).start);
        let in_leaf = |holds, otherwise| self.require(holds, Region::Leaves, page, otherwise);
        let in_order = index == 0 || run.fence(index - 1)?.ends()[1] <= fence.ends()[0];
        in_leaf(in_order && fence.ends().is_sorted() && leaf.keys.is_sorted(), "a run is out of order")?;

        let centre = Row(reader.layout.rows_of(cell).start as u32);
        let sketch_bytes = 4 * sketches::words(reader.heads.full.width());
        let same = reader.centre_sketch(cell)? == reader.sketch(centre)?;
        self.require(
            same,
            Region::Centres,
            cell.0 * sketch_bytes,
            "a centre's sketch is not its first row's",
        )?;

        let mut scorer =
            Scorer::new(self.fourier, reader.finite_series(centre)?, Comparison::plain(self.metric));
        let (mut transformer, mut spectrum) = (self.fourier.transformer(), Spectrum::default());
        for (slot, &key) in leaf.keys.iter().enumerate() {
            let (row, values) = (leaf.row(slot), reader.finite_series(leaf.row(slot))?);
            transformer.transform(values, &mut spectrum);
            let place = row.index() * 4 * series::words(reader.layout.dims);
            let distances = self_distances(self.metric, values, &spectrum, &mut transformer);
            self.require(
                self.lists(row, &distances)?,
                Region::Series,
                place,
                "a series does not match its DL",
            )?;

            let profiles = values.chunks(reader.layout.dims.length).map(Profile::of);
            let place = row.index() * reader.layout.dims.channels * size_of::<Profile>();
            let same = profiles.eq(reader.profile(row)?.iter().copied());
            self.require(same, Region::Profiles, place, "a profile does not match its series")?;

            in_leaf(
                holds(fence.key(key), scorer.distance(values)),
                "a key is not its shape's distance to the centre",
            )?;
            let brief = reader.heads.brief.project(&spectrum);
            in_leaf(self.places(fence, &leaf, slot, &brief), "magnitudes do not match their series")?;
            in_leaf(
                describes::<Brief>((leaf.sketch(slot), fence.scale()), &brief),
                "a sketch does not match its series",
            )?;
            let full = describes::<Full>(reader.sketch(row)?, &reader.heads.full.project(&spectrum));
            self.require(
                full,
                Region::Sketches,
                row.index() * sketch_bytes,
                "a sketch does not match its series",
            )?;
        }
        Ok(())
    }

    /// Whether a row's DL is sorted, and has each shift once with its true distance.
    fn lists(&self, row: Row, distances: &[f64]) -> Result<bool> {
        let (list, mut seen) = (self.reader.distance_list(row, self.metric)?, vec![false; distances.len()]);
        let sorted = (0..list.len()).map(|index| list.distance(index).low).is_sorted();
        Ok(sorted
            && (0..list.len()).all(|index| {
                let shift = list.shift(index) - 1;
                !std::mem::replace(&mut seen[shift], true) && holds(list.distance(index), distances[shift])
            }))
    }

    /// Whether a shape's magnitudes lie in its leaf's box, at the nearest point of the grid to their codes.
    fn places(&self, fence: Fence, leaf: &Leaf, slot: usize, projection: &Projection) -> bool {
        let (grid, blocks, slack) =
            (fence.grid(), leaf.magnitudes(0..slot / LANES + 1), slack(projection) as f32);
        self.reader.heads.brief.magnitudes(projection).enumerate().all(|(dimension, magnitude)| {
            let ((block, byte), low) = (grid.position(slot, dimension), grid.lows[dimension]);
            let coded = f32::from(blocks[block][byte]) * grid.step;
            (low - slack..=fence.highs()[dimension] + slack).contains(&magnitude)
                && (magnitude - low - coded).abs() <= 0.501 * grid.step + slack
        })
    }

    fn directory(&self) -> Result<()> {
        let extent_of = |cell: usize| {
            let run = self.reader.run(Cell(cell));
            let leaves = (0..run.leaves).map(|index| Ok(run.fence(index)?.extent()));
            Ok(directory::union(&leaves.collect::<Result<Vec<Extent>>>()?))
        };
        let expected =
            directory::encode((0..self.reader.layout.cells()).map(extent_of).collect::<Result<_>>()?);
        self.require_equal(
            Region::Directory,
            expected.as_flattened().as_flattened(),
            "a box is not that of its leaves",
        )
    }

    fn polynomials(&self) -> Result<()> {
        let rows = self.reader.layout.all_rows().filter(|_| self.reader.layout.degree > 0);
        self.reader.prefetch_region(Region::Polynomials);
        for row in rows {
            let (offset, key) = (row.index()..row.index() + 1, self.reader.polynomial(row)?.key());
            let same = self.reader.array::<SignKey>(Region::SignKeys, offset)? == [key];
            self.require(
                same,
                Region::SignKeys,
                row.index() * size_of::<SignKey>(),
                "a sign key does not match its polynomial",
            )?;
        }
        Ok(())
    }

    fn records(&self, fields: usize) -> Result<()> {
        let mut expected = Vec::new();
        for row in self.reader.shown_by_arrival(&RowSet::default())? {
            let (record, _) = self.reader.record_and_outline(row)?;
            if record.fields.iter().any(|&(name, _)| name >= fields) {
                return Err(self.reader.damaged_record(row, "a field has no name in the manifest"));
            }
            expected.extend(lookup::entries(&record, row));
        }
        expected.par_sort_unstable();
        self.require_equal(Region::Lookup, &expected, "the look-up does not match the records")
    }

    fn require_equal<T>(&self, region: Region, expected: &[T], otherwise: &str) -> Result<()>
    where
        T: FromBytes + zerocopy::Immutable + PartialEq,
    {
        let found: &[T] =
            self.reader.array(region, 0..self.reader.layout.regions.bytes(region).len() / size_of::<T>())?;
        let same = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
        self.require(same == found.len().max(expected.len()), region, same * size_of::<T>(), otherwise)
    }
}

fn holds(span: Span, value: f64) -> bool {
    span.low <= value && value <= span.high
}

fn slack(projection: &Projection) -> f64 {
    ROUNDING * projection.as_flattened().iter().map(|value| value * value).sum::<f64>().sqrt() + 1e-30
}

/// Whether a sketch is as close to a projection as it says.
fn describes<C: Code>((words, scale): (&[Quad], f32), projection: &Projection) -> bool {
    <[[C; 2]]>::ref_from_prefix_with_elems(words.as_bytes(), projection.len()).is_ok_and(|(sketch, _)| {
        C::true_error(sketch, scale, projection) <= C::stated_error(sketch, scale) + slack(projection)
    })
}
