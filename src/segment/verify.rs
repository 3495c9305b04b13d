//! Checks every checksum of a segment, and every stored bound against the series that it describes.

use rayon::prelude::*;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::directory::{self, BoundingBox};
use super::layout::WORD;
use super::{Cell, Leaf, Reader, Region, Segment, lookup};
use crate::Result;
use crate::codec::polynomial::{SignKey, sign_key};
use crate::codec::{Axes, Brief, Code, Full, Paa, Sketch, TruncatedSpectrum, Truncations};
use crate::distance::{Comparison, Fourier, Metric, Scorer, Spectrum, Transformer, self_distances};
use crate::progress::Tally;
use crate::storage::{PAGE_SIZE, PageNo, Row, RowSet};

/// Another processor's FFT may round otherwise, by far less than this share of a spectrum's norm. A search allows
/// ten times as much.
const FFT_ROUNDING: f64 = 2e-7;

/// Above what `f32` loses by underflow, 10⁻³⁸, and below what a search allows for it.
const UNDERFLOW: f64 = 1e-30;

/// A code is within half a step of its magnitude. Finding it rounds by a few `ε` of at most 255 steps.
const STEP_ERROR: f32 = 0.501;

/// The bytes whose checksums one thread checks at a time.
const STRETCH: usize = 1 << 20;

impl Segment {
    /// `fields` is the number of field names in the manifest. `tally` counts the rows that are checked.
    pub fn verify(&self, fourier: &Fourier, metric: Metric, fields: usize, tally: &Tally) -> Result<()> {
        self.verify_pages(tally)?;
        let checker = Checker { reader: self.reader(None), fourier, metric, tally };
        let layout = checker.reader.layout;
        let are_orthogonal = self.header.heads.axes.as_ref().is_none_or(Axes::are_orthogonal);
        checker.require(
            are_orthogonal,
            Blame { region: Region::Axes, offset: 0 },
            "the axes are not orthogonal",
        )?;
        let cells = (0..layout.cells()).map(Cell);
        let leaves: Vec<_> = cells
            .flat_map(|cell| (0..layout.leaves_of(cell).len()).map(move |index| (cell, index)))
            .collect();
        first_error(leaves.par_iter().map(|&(cell, index)| checker.leaf(cell, index)))?;
        checker.directory()?;
        checker.polynomials()?;
        checker.records(fields)
    }

    fn verify_pages(&self, tally: &Tally) -> Result<()> {
        let pages = self.pages();
        pages.forget_checks();
        let end = pages.data_pages() * PAGE_SIZE;
        first_error((0..end).into_par_iter().step_by(STRETCH).map(|start| {
            let bytes = start..(start + STRETCH).min(end);
            pages.prefetch(bytes.clone());
            pages.read(bytes, None)?;
            tally.check()
        }))?;
        let checksums =
            (1..pages.data_pages()).map(|page| pages.checksum(PageNo(page))).collect::<Result<Vec<u32>>>()?;
        if crc32fast::hash(checksums.as_bytes()) != self.header.digest {
            return Err(pages.damaged(PageNo(0), "the pages are not those that the header was written for"));
        }
        Ok(())
    }
}

/// The earliest in the file, so that the message does not depend on the threads.
fn first_error(checks: impl IndexedParallelIterator<Item = Result<()>>) -> Result<()> {
    checks.find_map_first(Result::err).map_or(Ok(()), Err)
}

/// The byte that a failed check blames.
#[derive(Clone, Copy)]
struct Blame {
    region: Region,
    offset: usize,
}

struct Checker<'a> {
    reader: Reader<'a>,
    fourier: &'a Fourier,
    metric: Metric,
    tally: &'a Tally<'a>,
}

impl Checker<'_> {
    fn require(&self, holds: bool, blame: Blame, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.reader.damaged(blame.region, blame.offset, otherwise)) }
    }

    fn leaf(&self, cell: Cell, index: usize) -> Result<()> {
        let reader = self.reader;
        let run = reader.run(cell);
        let leaf = run.leaf(index)?;
        let fence = leaf.fence;
        let in_leaf = Blame { region: Region::Leaves, offset: run.leaf_bytes(index).start };
        let follows_last_leaf = index == 0 || run.fence(index - 1)?.last_key() <= fence.first_key();
        let is_sorted = follows_last_leaf && fence.first_key() <= fence.last_key() && leaf.keys.is_sorted();
        self.require(is_sorted, in_leaf, "a run is out of order")?;

        let centre = reader.layout.centre_of(cell);
        let in_centres =
            Blame { region: Region::Centres, offset: WORD * reader.words_of_sketch(cell.0).start };
        let is_copy = reader.centre_sketch(cell)? == reader.sketch(centre)?;
        self.require(is_copy, in_centres, "a centre's sketch is not its first row's")?;

        let mut from_centre =
            Scorer::new(self.fourier, reader.finite_series(centre)?, Comparison::plain(self.metric));
        let mut transformer = self.fourier.transformer();
        let mut spectrum = Spectrum::default();
        for (slot, &key) in leaf.keys.iter().enumerate() {
            let row = leaf.row(slot);
            let series = reader.finite_series(row)?;
            transformer.transform(series, &mut spectrum);
            self.distance_list(row, series, &spectrum, &mut transformer)?;
            self.paa(row, series)?;
            let Truncations { brief, full } = reader.heads.truncate(&spectrum);

            let has_true_key = fence.key(key).contains(from_centre.distance(series));
            self.require(has_true_key, in_leaf, "a key is not its shape's distance to the centre")?;
            self.require(
                self.has_magnitudes(&leaf, slot, &brief),
                in_leaf,
                "magnitudes do not match their series",
            )?;
            self.require(
                describes::<Brief>(leaf.sketch(slot), &brief),
                in_leaf,
                "a sketch does not match its series",
            )?;
            self.full_sketch(row, &full)?;
            self.tally.check()?;
        }
        self.tally.add(leaf.keys.len())
    }

    /// A DL must be sorted, and have each shift once with its true distance.
    fn distance_list(
        &self,
        row: Row,
        series: &[f32],
        spectrum: &Spectrum,
        transformer: &mut Transformer,
    ) -> Result<()> {
        let distances = self_distances(self.metric, series, spectrum, transformer);
        let list = self.reader.distance_list(row)?;
        let is_sorted = (0..list.len()).map(|index| list.distance(index).low).is_sorted();
        let mut is_listed = vec![false; distances.len()];
        let is_true = (0..list.len()).all(|index| {
            let shift = list.shift(index) - 1;
            let is_repeated = std::mem::replace(&mut is_listed[shift], true);
            !is_repeated && list.distance(index).contains(distances[shift])
        });
        let blame = Blame { region: Region::Series, offset: WORD * self.reader.words_of_series(row).start };
        self.require(is_sorted && is_true, blame, "a series does not match its DL")
    }

    fn paa(&self, row: Row, series: &[f32]) -> Result<()> {
        let dims = self.reader.layout.dims;
        let (channels, traits) = series.split_at(dims.points());
        let stored = self.reader.paa(row)?;
        let is_same = channels.chunks(dims.length).map(Paa::encode).eq(stored.channels.iter().copied())
            && stored.traits == traits;
        let blame =
            Blame { region: Region::Profiles, offset: WORD * self.reader.words_of_paa(row.as_range()).start };
        self.require(is_same, blame, "a PAA does not match its series")
    }

    fn full_sketch(&self, row: Row, spectrum: &TruncatedSpectrum) -> Result<()> {
        let is_close = describes::<Full>(self.reader.sketch(row)?, spectrum);
        let blame =
            Blame { region: Region::Sketches, offset: WORD * self.reader.words_of_sketch(row.index()).start };
        self.require(is_close, blame, "a sketch does not match its series")
    }

    /// Whether a shape's magnitudes lie in its leaf's box, at the nearest point of the grid to their codes.
    fn has_magnitudes(&self, leaf: &Leaf, slot: usize, spectrum: &TruncatedSpectrum) -> bool {
        let step = leaf.fence.grid().step;
        let slack = slack(spectrum) as f32;
        self.reader.heads.brief.magnitudes(spectrum).enumerate().all(|(dimension, magnitude)| {
            let low = leaf.fence.lows()[dimension];
            let high = leaf.fence.highs()[dimension];
            let coded = f32::from(leaf.magnitude_code(slot, dimension)) * step;
            let is_in_box = (low - slack..=high + slack).contains(&magnitude);
            is_in_box && (magnitude - low - coded).abs() <= STEP_ERROR * step + slack
        })
    }

    fn directory(&self) -> Result<()> {
        let mut cells = Vec::new();
        for cell in (0..self.reader.layout.cells()).map(Cell) {
            let run = self.reader.run(cell);
            let mut leaves = Vec::new();
            for index in 0..run.leaves {
                let fence = run.fence(index)?;
                leaves.push(BoundingBox { lows: fence.lows().to_vec(), highs: fence.highs().to_vec() });
            }
            cells.push(BoundingBox::around(&leaves));
        }
        self.require_equal(Region::Directory, &directory::encode(cells), "a box is not that of its leaves")
    }

    fn polynomials(&self) -> Result<()> {
        if self.reader.layout.degree == 0 {
            return Ok(());
        }
        self.reader.prefetch_region(Region::Polynomials);
        for (row, stored) in self.reader.layout.all_rows().zip(self.reader.sign_keys()?) {
            let is_same = *stored == sign_key(&self.reader.polynomial(row)?);
            let blame = Blame { region: Region::SignKeys, offset: row.index() * size_of::<SignKey>() };
            self.require(is_same, blame, "a sign key does not match its polynomial")?;
            self.tally.check()?;
        }
        Ok(())
    }

    fn records(&self, fields: usize) -> Result<()> {
        let mut expected = Vec::new();
        for row in self.reader.rows_as_added(&RowSet::default())? {
            let record = self.reader.record(row)?;
            self.reader.outline(&record)?;
            if record.fields.iter().any(|field| field.number >= fields) {
                return Err(self.reader.damaged_record(row, "a field has no name in the manifest"));
            }
            expected.extend(lookup::entries(&record, row));
            self.tally.check()?;
        }
        expected.par_sort_unstable();
        self.require_equal(Region::Lookup, &expected, "the look-up does not match the records")
    }

    fn require_equal<T: FromBytes + Immutable + PartialEq>(
        &self,
        region: Region,
        expected: &[T],
        otherwise: &str,
    ) -> Result<()> {
        let found: &[T] = self.reader.array(region, 0..self.reader.len_of::<T>(region))?;
        let equal = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
        let blame = Blame { region, offset: equal * size_of::<T>() };
        self.require(equal == found.len().max(expected.len()), blame, otherwise)
    }
}

fn slack(spectrum: &TruncatedSpectrum) -> f64 {
    let energy: f64 = spectrum.pairs().as_flattened().iter().map(|value| value * value).sum();
    FFT_ROUNDING * energy.sqrt() + UNDERFLOW
}

/// Whether a sketch is as close to a spectrum as it says.
fn describes<C: Code>(sketch: Sketch, spectrum: &TruncatedSpectrum) -> bool {
    sketch.pairs::<C>(spectrum.pairs().len()).is_some_and(|pairs| {
        C::true_error(pairs, sketch.scale, spectrum) <= C::stated_error(pairs, sketch.scale) + slack(spectrum)
    })
}
