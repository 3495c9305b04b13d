//! `--per` against its definition, and what `--context` promises.

use std::collections::HashSet;
use std::f64::consts::TAU;

use fastrand::Rng;
use ridx::{Error, Hit, Method, Options, Shape, Signature, Snapshot};

use crate::brute::{Rules, Series, posed};
use crate::support::{Scratch, blob, column, hits, shape_of, shared, tsv, turn, wave};

fn raw_index(scratch: &Scratch, shapes: &[Shape]) -> Snapshot {
    scratch.index(&Options::new().signature(Signature::Raw), shapes).snapshot().unwrap()
}

fn ids(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| &*hit.id).collect()
}

fn random_series(random: &mut Rng) -> Series {
    vec![wave(random, 16).into_iter().map(|value| value as f32).collect()]
}

/// Most shapes are of one site, some of none, and the rest of a few rare ones.
fn site_of(number: usize) -> Option<u32> {
    match number % 20 {
        0 => Some(number as u32 % 7 + 1),
        1..=5 => None,
        _ => Some(0),
    }
}

#[test]
fn per_gives_the_nearest_of_each_of_the_nearest_groups() {
    let mut random = Rng::with_seed(1);
    let mut all: Vec<Series> = (0..300).map(|_| random_series(&mut random)).collect();
    // Copies tie, within a site and between sites.
    all.extend_from_within(7..107);
    let shape = |(number, series): (usize, &Series)| match site_of(number) {
        Some(site) => shape_of(format!("{number:03}"), series).with_field("site", site),
        None => shape_of(format!("{number:03}"), series),
    };
    let scratch = Scratch::new();
    let snapshot = raw_index(&scratch, &all.iter().enumerate().map(shape).collect::<Vec<_>>());

    let warped = Rules { band: Some(10.0), ..Rules::PLAIN };
    for rules in [Rules::PLAIN, Rules { mirror: true, ..Rules::PLAIN }, warped] {
        for (k, radius) in [(1, f64::INFINITY), (3, f64::INFINITY), (50, f64::INFINITY), (50, 1.0)] {
            let mut query = snapshot.query().mirror(rules.mirror).k(k).radius(radius);
            if let Some(band) = rules.band {
                query = query.dtw(band);
            }
            let ranking = query.ranking().per("site").unwrap();
            for subject in [0, 13, 20, 33] {
                let distances: Vec<f64> =
                    all.iter().map(|other| rules.distance(&all[subject], other)).collect();
                let expected = |left_out: Option<usize>| {
                    let mut order: Vec<usize> = (0..all.len()).filter(|&n| Some(n) != left_out).collect();
                    order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
                    let mut seen = HashSet::new();
                    order.retain(|&n| {
                        distances[n] <= radius && site_of(n).is_some_and(|site| seen.insert(site))
                    });
                    order.iter().take(k).map(|n| format!("{n:03}")).collect::<Vec<_>>()
                };
                let new = ranking.search(&shape_of("new", &all[subject])).unwrap();
                assert_eq!(ids(&new.hits), expected(None), "{rules:?} {k} {radius}");
                let stored = ranking.search_id(&format!("{subject:03}")).unwrap();
                assert_eq!(ids(&stored.hits), expected(Some(subject)), "{rules:?} {k} {radius}");
            }
        }
    }
    assert!(matches!(snapshot.query().ranking().per("sight"), Err(Error::UnknownField { .. })));
}

/// Two chains of shapes that run side by side. Each shape's nearest are the next in its chain, but the far end of its own
/// chain is farther off than the other chain is.
fn chains(length: usize) -> Vec<Shape> {
    let mut random = Rng::with_seed(2);
    let mut shapes = Vec::new();
    for (label, side) in [("a", 0.0), ("b", 1.0)] {
        for step in 0..length {
            let along = 1.0 + 0.1 * (step as f64 + 0.3 * random.f64());
            let at =
                |t: u32| along * (TAU * f64::from(t) / 16.0).cos() + side * (TAU * f64::from(t) / 4.0).cos();
            shapes.push(Shape::series(format!("{label}{step}"), (0..16).map(at)).with_label(label));
        }
    }
    shapes
}

#[test]
fn context_follows_a_chain_past_nearer_shapes() {
    let scratch = Scratch::new();
    let snapshot = raw_index(&scratch, &chains(100));
    let query = snapshot.query().k(30);
    let of_own_chain = |hits: Vec<Hit>| hits.iter().filter(|hit| hit.id.starts_with('a')).count();
    assert!(of_own_chain(query.search_id("a50").unwrap().hits) < 25);
    assert_eq!(of_own_chain(query.ranking().context(true).search_id("a50").unwrap().hits), 30);
}

#[test]
fn context_treats_a_stored_query_as_a_new_one_and_keeps_true_distances() {
    let mut random = Rng::with_seed(3);
    let all: Vec<Series> = (0..300).map(|_| random_series(&mut random)).collect();
    for count in [1, 2, 3, 20, 65, 300] {
        let shapes: Vec<Shape> = (0..count).map(|n| shape_of(n.to_string(), &all[n])).collect();
        let scratch = Scratch::new();
        let snapshot = raw_index(&scratch, &shapes);
        let mut others = snapshot.clone();
        others.hide(snapshot.address_of("0").unwrap()).unwrap();
        let query = snapshot.query().mirror(true).k(1000);
        let stored = query.ranking().context(true).search_id("0").unwrap().hits;
        assert_eq!(stored, query.on(&others).ranking().context(true).search(&shapes[0]).unwrap().hits);
        assert_eq!(stored, query.method(Method::Scan).ranking().context(true).search_id("0").unwrap().hits);
        assert!(stored.len() == count - 1 && HashSet::<&str>::from_iter(ids(&stored)).len() == count - 1);
        for hit in &stored {
            let other = posed(&all[hit.id.parse::<usize>().unwrap()], hit.shift, hit.mirrored);
            let rules = Rules { mirror: true, ..Rules::PLAIN };
            assert!((hit.distance - rules.inner(&all[0], &other)).abs() < 1e-9);
            assert!((hit.distance - rules.distance(&all[0], &other)).abs() < 1e-9);
        }

        // Fewer hits, or a radius, only leave some out.
        assert_eq!(
            query.k(5).ranking().context(true).search_id("0").unwrap().hits,
            stored[..stored.len().min(5)]
        );
        let near: Vec<Hit> = stored.iter().filter(|hit| hit.distance <= 1.2).cloned().collect();
        assert_eq!(query.radius(1.2).ranking().context(true).search_id("0").unwrap().hits, near);
        assert_eq!(query.ranking().context(true).search(&shapes[0]).unwrap().hits[0].id, "0");
    }
}

#[test]
fn context_gives_only_hits_that_a_plain_search_could() {
    let outline = |seed: u64| {
        let scale = 1.0 + (seed % 5) as f64 / 5.0;
        let points = blob(seed).into_iter().map(|point| turn(point, seed as f64).map(|value| scale * value));
        Shape::outline(seed.to_string(), points.collect::<Vec<_>>())
    };
    let scratch = Scratch::new();
    let snapshot =
        scratch.index(&Options::new(), &(0..300).map(outline).collect::<Vec<_>>()).snapshot().unwrap();
    let query = snapshot.query().k(300).size_within(20.0).max_rotation(40.0).mirror(true);
    let plain = query.search(&outline(302)).unwrap().hits;
    let mut ranked = query.ranking().context(true).search(&outline(302)).unwrap().hits;
    assert!((140..200).contains(&plain.len()) && ranked != plain, "{}", plain.len());
    ranked.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    assert_eq!(ranked, plain);
}

#[test]
fn context_puts_copies_first_however_many_there_are() {
    let mut random = Rng::with_seed(4);
    let one = random_series(&mut random);
    let mut shapes: Vec<Shape> = (0..90).map(|n| shape_of(format!("copy{n:02}"), &one)).collect();
    shapes.extend((0..30).map(|n| shape_of(format!("other{n}"), &random_series(&mut random))));
    let scratch = Scratch::new();
    let snapshot = raw_index(&scratch, &shapes);
    let ranking = snapshot.query().k(100).ranking().context(true);
    let hits = ranking.search(&shape_of("new", &one)).unwrap().hits;
    assert!(hits.len() == 100 && hits[..90].iter().all(|hit| hit.distance == 0.0));
    assert_eq!(ranking.search_id("other0").unwrap().hits.len(), 100);
}

#[test]
fn the_program_says_when_the_order_is_by_context() {
    let scratch = Scratch::new();
    scratch.write("a.tsv", tsv(40, 16, 1));
    scratch.write("q.tsv", tsv(1, 16, 2));
    scratch.run("create index a.tsv", 0);
    for command in ["query index q.tsv", "query index --id a.tsv#3", "classify index q.tsv", "classify index"]
    {
        assert_eq!(scratch.json(&format!("{command} --context"))[0]["order"], "context");
        assert!(scratch.json(command)[0].get("order").is_none());
        assert!(scratch.run(&format!("{command} --context"), 0).0.contains("not of distance"));
        let (csv, _) = scratch.run(&format!("{command} --context --format csv"), 0);
        let (header, rows) = csv.split_once('\n').unwrap();
        assert!(header.ends_with(",order") && rows.lines().all(|row| row.ends_with(",context")), "{csv}");
    }
    scratch.run("query index q.tsv --context --html page.html", 0);
    assert!(std::fs::read_to_string(scratch.path("page.html")).unwrap().contains("not of distance"));

    for options in ["", "--context"] {
        let all = &scratch.json(&format!("query index q.tsv -k 40 {options}"))[0];
        let mut seen = HashSet::new();
        let firsts = hits(all).iter().filter(|hit| seen.insert(hit["label"].to_string()));
        let per = &scratch.json(&format!("query index q.tsv --per label {options}"))[0];
        assert_eq!(column(hits(per), "id"), column(firsts, "id"));
    }
    scratch.refuses("query index q.tsv --per colour", 1, &["no field \"colour\""]);
}

#[test]
fn context_finds_more_of_each_class_of_kimia() {
    let Some(kimia) = shared("kimia99") else { return };
    let scratch = Scratch::new();
    scratch.run(&format!("create index {}", kimia.display()), 0);
    let snapshot = Snapshot::open(scratch.path("index")).unwrap();
    let [plain, by_context] = [false, true].map(|context| {
        let ranking = snapshot.query().mirror(true).ranking().context(context);
        let mut right = 0;
        for shape in snapshot.shapes().map(Result::unwrap) {
            right += ranking
                .search_id(&shape.id)
                .unwrap()
                .hits
                .iter()
                .filter(|hit| hit.label == shape.label)
                .count();
        }
        right
    });
    assert!(by_context >= 935 && by_context > plain, "{plain} and {by_context} of 990");
}
