//! Every method, metric and option against brute force, on collections made to be awkward.

use std::ops::RangeInclusive;

use fastrand::Rng;
use proptest::prelude::*;
use ridx::{Hit, Index, Method, Metric, Options, Query, Signature};

use crate::brute::{Rules, Series, posed};
use crate::support::{Scratch, seeded_cases, shape_of, wave, waves};

/// Makes series of one size and scale, many of them copies or near copies of earlier ones.
struct Maker {
    random: Rng,
    length: usize,
    channels: usize,
    scale: f64,
    offset: f64,
    made: Vec<Series>,
}

impl Maker {
    fn new(seed: u64, length: usize, channels: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let scale = [1.0, 1.0, 1e-6, 1e6, 10_f64.powi(random.i32(-6..=6))][random.usize(..5)];
        let offset = [0.0, 0.0, 3.0 * scale, 1e4 * scale, -1e6][random.usize(..5)];
        Self { random, length, channels, scale, offset, made: Vec::new() }
    }

    fn fresh(&mut self) -> Series {
        let (n, kind) = (self.length, self.random.u8(..20));
        let period = (2..=6).map(|parts| n / parts).find(|&period| n % period == 0).unwrap_or(n);
        let size = if self.random.u8(..30) == 0 { 10_f64.powi(self.random.i32(-6..=6)) } else { self.scale };
        let channel = |_| {
            let smooth = wave(&mut self.random, n);
            let value = |t: usize| match kind {
                0 => smooth[0],
                1 => smooth[t % period],
                2 => smooth[t.min(n - t)],
                3 => self.random.f64(),
                4 => smooth[t].round(),
                5 => f64::from(t == n / 3) * 4.0,
                6..10 => smooth[t] + 0.05 * self.random.f64(),
                _ => smooth[t],
            };
            (0..n).map(value).map(|value| (self.offset + size * value) as f32).collect()
        };
        (0..self.channels).map(channel).collect()
    }

    fn next(&mut self) -> Series {
        let kind = self.random.u8(..10);
        let series = match self.random.choice(&self.made).filter(|_| kind < 4) {
            Some(earlier) => {
                let mut copy = posed(earlier, self.random.usize(..self.length), kind == 1);
                let value = &mut copy[0][self.random.usize(..self.length)];
                match kind {
                    2 => *value = value.next_up(),
                    3 => *value += (1e-3 * self.scale) as f32,
                    _ => {}
                }
                copy
            }
            None => self.fresh(),
        };
        self.made.push(series.clone());
        series
    }
}

/// Stores `count` shapes in commits of falling size, which stay apart as segments, and deletes some.
fn fill(index: &Index, maker: &mut Maker, count: usize) -> Vec<(String, Series)> {
    let mut stored: Vec<_> =
        (0..count).map(|n| (format!("{:02}-{n}", maker.random.u8(..100)), maker.next())).collect();
    let mut rest = &stored[..];
    while !rest.is_empty() {
        let mut writer = index.writer().unwrap();
        for (id, series) in rest.split_off(..maker.random.usize(rest.len().div_ceil(2)..=rest.len())).unwrap()
        {
            writer.add(&shape_of(id, series)).unwrap();
        }
        writer.commit().unwrap();
    }
    let (mut writer, share) = (index.writer().unwrap(), [0.0, 0.2][maker.random.usize(..2)]);
    for (id, _) in stored.extract_if(.., |_| maker.random.f64() < share) {
        writer.delete(&id).unwrap();
    }
    writer.commit().unwrap();
    stored
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-11 * a.max(b)
}

/// Holds hits to the shapes in `truth`, which are sorted by distance and then id.
fn compare(hits: &[Hit], truth: &[(f64, &String, &Series)], query: &Series, rules: Rules) {
    assert!(hits.is_sorted_by(|a, b| (a.distance, &a.id) < (b.distance, &b.id)));
    for (hit, &(distance, id, _)) in hits.iter().zip(truth) {
        let &(own, _, stored) = truth.iter().find(|(_, id, _)| **id == hit.id).expect("a hit is stored");
        assert!(
            close(hit.distance, distance) && close(hit.distance, own),
            "{hit:?} is not {id} at {distance}"
        );
        assert!(rules.allows(query[0].len(), hit.shift, hit.mirrored));
        assert!(close(hit.distance, rules.inner(query, &posed(stored, hit.shift, hit.mirrored))));
        // Rounding may order two different series either way, but never two copies of one.
        let mut passed_over = truth.iter().filter(|(distance, id, _)| {
            close(*distance, own) && **id < hit.id && hits.iter().all(|hit| hit.id != **id)
        });
        let is_copy = |other: &Series| (0..query[0].len()).any(|shift| posed(stored, shift, false) == *other);
        assert!(rules.degrees < 180.0 || !passed_over.any(|(_, _, other)| is_copy(other)), "{hit:?}");
    }
}

fn check(seed: u64, length: usize, channels: usize, count: usize, p: f64, band: Option<f64>) {
    let (scratch, mut maker) = (Scratch::new(), Maker::new(seed, length, channels));
    let options = Options::new().signature(Signature::Raw).metric(Metric::new(p).unwrap());
    let options = [options, options, options.centres(1), options.centres(7)][maker.random.usize(..4)];
    let index = scratch.index(&options, &[]);
    let stored = fill(&index, &mut maker, count);
    assert_eq!(index.verify().unwrap().shapes, stored.len());
    let snapshot = index.snapshot().unwrap();

    for round in 0..3 {
        let own = maker.random.choice(&stored).filter(|_| round == 0);
        let series = own.map_or_else(|| maker.next(), |(_, series)| series.clone());
        let random = &mut maker.random;
        let degrees = [180.0, 180.0, 180.0, 15.0, 0.0, 100.0, 179.0][random.usize(..7)];
        let rules = Rules { p, mirror: random.bool(), degrees, band };
        let others = stored.iter().filter(|(id, _)| own.is_none_or(|(own, _)| own != id));
        let mut truth: Vec<_> =
            others.map(|(id, stored)| (rules.distance(&series, stored), id, stored)).collect();
        truth.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));

        let query = snapshot.query().mirror(rules.mirror).max_rotation(degrees);
        let query = band.into_iter().fold(query, Query::dtw);
        let radius = random.choice(&truth[..truth.len().min(30)]).map_or(1.0, |near| near.0 * (1.0 + 3e-11));
        let within = truth.iter().filter(|near| near.0 <= radius).count();
        let k = [1, 1, 2, 10, 40, count + 1][random.usize(..6)];
        let cases = [
            (query.k(k), k.min(truth.len())),
            (query.radius(radius), within),
            (query.radius(radius).k(k), within.min(k)),
        ];
        for (number, (query, expected)) in cases.into_iter().enumerate() {
            let search = |method| match own {
                Some((id, _)) => query.method(method).search_id(id).unwrap().hits,
                None => query.method(method).search(&shape_of("query", &series)).unwrap().hits,
            };
            let hits = search(Method::Auto);
            assert_eq!(hits.len(), expected, "{rules:?}");
            compare(&hits, &truth, &series, rules);
            for &method in &Method::EXACT[1..if number == round { 5 } else { 3 }] {
                assert_eq!(search(method), hits, "{method} {rules:?}");
            }
        }
    }
}

/// A length, a number of channels and a count, for which brute force takes at most `work` steps.
fn sizes(lengths: RangeInclusive<usize>, work: usize) -> impl Strategy<Value = (usize, usize, usize)> {
    (lengths, prop_oneof![Just(1), 1..=8_usize]).prop_flat_map(move |(length, channels)| {
        (Just(length), Just(channels), 0..=(work / (length * length * channels)).clamp(3, 2500))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 40, ..seeded_cases() })]

    #[test]
    fn many_short_series(seed: u64, (n, channels, count) in sizes(8..=70, 3_000_000)) {
        check(seed, n, channels, count, 2.0, None);
    }

    #[test]
    fn longer_series(seed: u64, (n, channels, count) in sizes(71..=530, 6_000_000)) {
        check(seed, n, channels, count, 2.0, None);
    }

    #[test]
    fn l1_and_linf(seed: u64, (n, channels, count) in sizes(8..=140, 2_000_000), p in prop_oneof![Just(1.0), Just(f64::INFINITY)]) {
        check(seed, n, channels, count, p, None);
    }

    #[test]
    fn any_p(seed: u64, (n, channels, count) in sizes(8..=100, 500_000), p in prop_oneof![1.0..2.0, 2.0..9.0, 9.0..500.0]) {
        check(seed, n, channels, count, p, None);
    }

    #[test]
    fn warping(seed: u64, (n, channels, count) in sizes(8..=100, 250_000), band in prop_oneof![6 => 0..25_u8, 1 => 25..=100_u8]) {
        check(seed, n, channels, count, 2.0, Some(band.into()));
    }
}

#[test]
fn the_longest_series() {
    check(1, 4096, 1, 3, 2.0, None);
    check(2, 4093, 1, 3, 2.0, None);
    check(3, 1031, 2, 6, 1.0, None);
    check(4, 300, 1, 6, 2.0, Some(5.0));
}

#[test]
fn copies_keep_their_order_beside_a_shape_that_ties_within_rounding() {
    check(7_790_251_159_258_251_216, 91, 1, 168, 1.0, None);
}

#[test]
fn cells_and_spools_that_outgrow_their_memory_give_the_same_hits() {
    let shapes = waves("s", 9000, 512, 1);
    let ridx::Geometry::Series { values, .. } = &waves("q", 1, 512, 2)[0].geometry else { unreachable!() };
    let query: Series = vec![values.iter().map(|&value| value as f32).collect()];
    for centres in [1, 4, 30] {
        let scratch = Scratch::new();
        let index = scratch.index(&Options::new().signature(Signature::Raw).centres(centres), &shapes);
        assert_eq!(index.verify().unwrap().shapes, shapes.len());
        let snapshot = index.snapshot().unwrap();
        let [auto, paper, scan] = [Method::Auto, Method::Paper, Method::Scan]
            .map(|method| snapshot.query().method(method).search(&shape_of("q", &query)).unwrap().hits);
        assert!(auto == paper && auto == scan && auto.len() == 10);
        for hit in auto {
            let given = &shapes[hit.id[1..].parse::<usize>().unwrap()].geometry;
            let ridx::Geometry::Series { values, .. } = given else { unreachable!() };
            let stored = vec![values.iter().map(|&value| value as f32).collect()];
            assert!(close(hit.distance, Rules::PLAIN.distance(&query, &stored)));
        }
    }
}

#[test]
fn noise_defeats_the_sketches_and_is_still_searched_exactly() {
    let mut random = Rng::with_seed(1);
    let mut noise = || vec![(0..128).map(|_| random.f32()).collect::<Vec<_>>()];
    let (shapes, query) = (
        (0..4000).map(|n| shape_of(n.to_string(), &noise())).collect::<Vec<_>>(),
        shape_of("query", &noise()),
    );
    for metric in [Metric::L2, Metric::L1] {
        let scratch = Scratch::new();
        let snapshot = scratch.index(&Options::new().metric(metric), &shapes).snapshot().unwrap();
        let [auto, brute] = [Method::Auto, Method::Brute]
            .map(|method| snapshot.query().method(method).search(&query).unwrap());
        assert!(auto.hits == brute.hits && auto.stats.brief_bounds < 2000, "{:?}", auto.stats);
    }
}
