//! What a search reads, by the page layer's own log.

use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::Arc;

use super::{Method, Nearest, Search, Target, exact};
use crate::codec::{Code, Full, Record};
use crate::distance::{Comparison, Fourier, Metric, Scorer};
use crate::segment::{self, Reader, Region, Segment, Staging};
use crate::shape::{Dims, Offsets, Recipe, Signature, SignatureVersion};
use crate::storage::{PageNo, RealDisk, Row, RowSet, Settings, Transaction};

const DIMS: Dims = Dims::new(256, 1);

fn series(random: &mut fastrand::Rng) -> Vec<f32> {
    let terms: Vec<_> =
        (1..40).map(|k| (f64::from(k), random.f64() / f64::from(k).powf(1.5), random.f64() * TAU)).collect();
    let at = |t: usize| {
        terms.iter().map(|(k, size, phase)| size * (k * TAU * t as f64 / 256.0 + phase).cos()).sum::<f64>()
    };
    (0..DIMS.length).map(|t| at(t) as f32).collect()
}

/// A segment of 3,000 series, in a folder that is given.
fn segment_in(folder: &std::path::Path, random: &mut fastrand::Rng) -> Segment {
    let mut transaction = Transaction::create(Arc::new(RealDisk), &folder.join("index")).unwrap();
    let mut staging = Staging::new(&transaction.spool_site(), DIMS);
    for id in 0..3000 {
        staging
            .push(&series(random), &[], &Record { id: id.to_string(), ..Record::default() }, None)
            .unwrap();
    }
    let mut settings = Settings::default();
    settings.settle(Recipe {
        signature: Signature::Raw,
        version: SignatureVersion::default(),
        dims: DIMS,
        resample: false,
        trim: None,
        counts_holes: false,
        size_weight: None,
        offsets: Offsets::default(),
    });
    let entry = segment::build(staging, &settings, &mut transaction, &()).unwrap();
    Segment::open(&RealDisk, transaction.dir(), &entry, &settings).unwrap()
}

/// The full sketch's lower bound, from its definition, at every shift.
fn sketch_bound(reader: Reader, scorer: &Scorer, row: Row) -> f64 {
    let head = &reader.heads.full;
    let query = head.truncate(scorer.spectrum());
    let sketch = reader.sketch(row).unwrap();
    let codes = sketch.pairs::<Full>(head.width()).unwrap();
    let stored: Vec<[f64; 2]> =
        codes.iter().map(|pair| pair.map(|code| f64::from(code) * f64::from(sketch.scale))).collect();
    let at = |shift: usize| {
        let turned = head.coefficients().iter().zip(query.pairs().iter().zip(&stored)).map(|(c, (q, x))| {
            let (sin, cos) = (-TAU * f64::from(c.harmonic) * shift as f64 / 256.0).sin_cos();
            (q[0] - x[0] * cos + x[1] * sin).powi(2) + (q[1] - x[0] * sin - x[1] * cos).powi(2)
        });
        turned.sum::<f64>()
    };
    let between_heads = (0..DIMS.length).map(at).fold(f64::INFINITY, f64::min);
    let between_tails = (query.tail() - stored[head.width() - 1][0]).powi(2);
    (between_heads + between_tails).sqrt() - Full::stated_error(codes, sketch.scale)
}

#[test]
fn no_series_page_is_read_but_for_a_live_shape_that_passed_every_bound() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let segment = segment_in(folder.path(), &mut random);
    let unlogged = segment.reader(None);
    let fourier = Fourier::new(DIMS);
    let region = unlogged.layout.regions.bytes(Region::Series);
    let pages_of = |row: Row| {
        let words = unlogged.words_of_series(row);
        [region.start + 4 * words.start, region.start + 4 * words.end - 1].map(PageNo::holding)
    };

    let mut hidden = RowSet::default();
    for k in [1, 10, 1, 10] {
        let query = series(&mut random);
        let scorer = || Scorer::new(&fourier, &query, Comparison::plain(Metric::L2));
        let log = segment.pages().new_log();
        let targets = [Target {
            number: 0,
            reader: segment.reader(Some(&log)),
            hidden: &hidden,
            query_row: None,
            size_limit: None,
        }];
        let found =
            exact(Search::new(&targets, scorer(), Nearest::new(k, f64::INFINITY)), Method::Auto).unwrap();
        let last = found.matches.iter().map(|found| found.alignment.distance).fold(0.0, f64::max);

        // The kernel skips shifts, which costs its bound a few percent.
        let scorer = scorer();
        let live = unlogged.layout.all_rows().filter(|&row| !hidden.contains(row));
        let passed: Vec<Row> =
            live.filter(|&row| sketch_bound(unlogged, &scorer, row) <= 1.03 * last).collect();
        let allowed: BTreeSet<PageNo> = passed.iter().flat_map(|&row| pages_of(row)).collect();
        let read: BTreeSet<PageNo> =
            log.pages().filter(|page| region.contains(&page.bytes().start)).collect();
        assert!(read.is_subset(&allowed));
        assert!((k..=passed.len()).contains(&(found.stats.series_read as usize)));
        assert!(
            found
                .matches
                .iter()
                .flat_map(|found| pages_of(found.address.row))
                .all(|page| read.contains(&page))
        );
        assert!(passed.len() <= 10 + 3 * k, "{} shapes pass, so this proves little", passed.len());
        // From the second round on, the first row of each cell, its centre, is deleted with many others.
        for row in unlogged.layout.all_rows().step_by(2) {
            hidden.insert(row);
        }
    }
}
