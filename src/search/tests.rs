//! What a search reads, by the page layer's own log.

use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::Arc;

use super::{Method, Nearest, Search, Target};
use crate::distance::{Code, Comparison, Fourier, Full, Metric, Scorer};
use crate::segment::{self, Draft, Reader, Record, Region, Segment};
use crate::shape::{Dims, Recipe, Signature};
use crate::storage::{PageLog, PageNo, RealDisk, Row, RowSet, Settings, Transaction};

const DIMS: Dims = Dims { length: 256, channels: 1 };

fn series(random: &mut fastrand::Rng) -> Vec<f32> {
    let terms: Vec<_> =
        (1..40).map(|k| (f64::from(k), random.f64() / f64::from(k).powf(1.5), random.f64() * TAU)).collect();
    let at = |t: usize| {
        terms.iter().map(|(k, size, phase)| size * (k * TAU * t as f64 / 256.0 + phase).cos()).sum::<f64>()
    };
    (0..DIMS.length).map(|t| at(t) as f32).collect()
}

/// The full sketch's lower bound, from its definition, at every shift.
fn sketch_bound(reader: Reader, scorer: &Scorer, row: Row) -> f64 {
    let (head, (codes, scale)) = (&reader.heads.full, reader.sketch(row).unwrap());
    let query = head.project(scorer.spectrum());
    let sketch: Vec<[Full; 2]> =
        codes.as_flattened().iter().take(query.len()).map(|&word| zerocopy::transmute!(word)).collect();
    let stored: Vec<[f64; 2]> =
        sketch.iter().map(|pair| pair.map(|code| f64::from(code) * f64::from(scale))).collect();
    let at = |shift: usize| {
        let turned = head.coefficients().iter().zip(query.iter().zip(&stored)).map(|(c, (q, x))| {
            let (sin, cos) = (-TAU * f64::from(c.harmonic) * shift as f64 / 256.0).sin_cos();
            (q[0] - x[0] * cos + x[1] * sin).powi(2) + (q[1] - x[0] * sin - x[1] * cos).powi(2)
        });
        turned.sum::<f64>()
    };
    let tails = (query[query.len() - 1][0] - stored[query.len() - 1][0]).powi(2);
    ((0..DIMS.length).map(at).fold(f64::INFINITY, f64::min) + tails).sqrt()
        - Full::stated_error(&sketch, scale)
}

#[test]
fn no_series_page_is_read_but_for_a_live_shape_that_passed_every_bound() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let mut transaction = Transaction::create(Arc::new(RealDisk), &folder.path().join("index")).unwrap();
    let mut draft = Draft::new(transaction.dir(), DIMS);
    for id in 0..3000 {
        let record = Record { id: id.to_string(), label: None, source: None, fields: Vec::new() };
        draft.push(&series(&mut random), &[], &record, None).unwrap();
    }
    let mut settings = Settings::default();
    settings.settle(Recipe { signature: Signature::Raw, dims: DIMS, resample: false });
    let entry = segment::build(draft, &settings, &mut transaction, &()).unwrap();
    let segment = Segment::open(&RealDisk, transaction.dir(), &entry, &settings).unwrap();
    let (unlogged, fourier, mut hidden) = (segment.reader(None), Fourier::new(DIMS), RowSet::default());
    let start = unlogged.layout.regions.bytes(Region::Series).start;
    let pages_of = |row: Row| {
        let words = unlogged.series_words(row, 0..DIMS.values());
        [start + 4 * words.start, start + 4 * words.end - 1].map(PageNo::holding)
    };

    for k in [1, 10, 1, 10] {
        let (query, log) = (series(&mut random), PageLog::new(segment.pages()));
        let scorer = || Scorer::new(&fourier, &query, Comparison::plain(Metric::L2));
        let targets = [Target { number: 0, reader: segment.reader(Some(&log)), hidden: &hidden, own: None }];
        let (found, stats) =
            Search::new(&targets, scorer(), Nearest::new(k, f64::INFINITY)).run(Method::Auto).unwrap();
        let (last, scorer) =
            (found.iter().map(|(_, alignment)| alignment.distance).fold(0.0, f64::max), scorer());

        // The kernel skips shifts, which costs its bound a few percent.
        let live = unlogged.layout.all_rows().filter(|&row| !hidden.contains(row));
        let passed: Vec<Row> =
            live.filter(|&row| sketch_bound(unlogged, &scorer, row) <= 1.03 * last).collect();
        let allowed: BTreeSet<PageNo> = passed.iter().flat_map(|&row| pages_of(row)).collect();
        let in_series =
            |page: &PageNo| unlogged.layout.regions.bytes(Region::Series).contains(&page.bytes().start);
        let read: BTreeSet<PageNo> = log.pages().filter(in_series).collect();
        assert!(read.is_subset(&allowed) && (k..=passed.len()).contains(&(stats.series_read as usize)));
        assert!(found.iter().all(|(place, _)| pages_of(place.row).iter().all(|page| read.contains(page))));
        assert!(passed.len() <= 10 + 3 * k, "{} shapes pass, so this proves little", passed.len());
        // From the second round on, the first row of each cell, its centre, is deleted with many others.
        unlogged.layout.all_rows().step_by(2).for_each(|row| _ = hidden.insert(row));
    }
}
