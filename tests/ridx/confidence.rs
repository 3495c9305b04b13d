//! What `classify` says beside the label: the shortlist, the confidence, and whether a shape is unfamiliar.

use fastrand::Rng;
use ridx::analysis::Identification;
use ridx::{Options, Shape, Signature, Snapshot};

use crate::brute::{Rules, Series};
use crate::support::{Scratch, project, shape_of, shared, wave};

/// Makes noisy specimens of some species.
struct Species {
    random: Rng,
    forms: Vec<Vec<f64>>,
    noise: f64,
}

impl Species {
    fn new(count: usize, noise: f64) -> Self {
        let mut random = Rng::with_seed(5);
        let forms = (0..count).map(|_| wave(&mut random, 16)).collect();
        Self { random, forms, noise }
    }

    fn series(&mut self, species: usize) -> Series {
        let noisy = |value: &f64| (value + self.noise * (self.random.f64() - 0.5)) as f32;
        vec![self.forms[species].iter().map(noisy).collect()]
    }

    /// Specimen `n` is of species `n % species`, and has that as its label.
    fn specimens(&mut self, species: usize, count: usize) -> Vec<Series> {
        (0..count).map(|n| self.series(n % species)).collect()
    }
}

fn index(specimens: &[Series], species: usize) -> (Scratch, Snapshot) {
    let shape = |(n, series): (usize, &Series)| {
        shape_of(format!("{n:04}"), series)
            .with_label((n % species).to_string())
            .with_field("plant", n as u32 % 120)
    };
    let shapes: Vec<Shape> = specimens.iter().enumerate().map(shape).collect();
    let scratch = Scratch::new();
    let snapshot = scratch.index(&Options::new().signature(Signature::Raw), &shapes).snapshot().unwrap();
    (scratch, snapshot)
}

#[derive(Clone, Copy, Debug)]
struct Voting {
    k: usize,
    context: bool,
    group: Option<&'static str>,
}

const NEAREST: Voting = Voting { k: 1, context: false, group: None };

/// Checks what holds of every identification.
fn identify(snapshot: &Snapshot, voting: Voting, queries: &[Series]) -> Vec<Identification> {
    let classifier = snapshot.query().k(voting.k).classifier().unwrap().context(voting.context);
    let calibration = classifier.calibrate(voting.group).unwrap();
    let identify = |series: &Series| {
        let shape = shape_of("query", series);
        let named = classifier.identify(&shape, &calibration).unwrap();
        let first = &named.candidates[0];
        assert_eq!(named.vote, classifier.classify(&shape).unwrap());
        assert!(
            named.vote.label.as_ref() == Some(&first.label)
                && named.vote.distance == Some(first.hit.distance)
        );
        assert!(named.confidence == first.probability && (0.0..=1.0).contains(&named.confidence));
        assert!(named.candidates.is_sorted_by(|a, b| a.probability >= b.probability));
        assert!(named.candidates.iter().map(|candidate| candidate.probability).sum::<f64>() < 1.0 + 1e-9);
        named
    };
    queries.iter().map(identify).collect()
}

fn share(named: &[Identification], holds: impl Fn(&Identification) -> bool) -> f64 {
    named.iter().filter(|named| holds(named)).count() as f64 / named.len() as f64
}

#[test]
fn the_candidates_are_the_nearest_labels_at_their_true_distances() {
    let mut species = Species::new(8, 0.2);
    // Each label has more shapes than a first search takes.
    let stored = species.specimens(8, 320);
    let queries = species.specimens(8, 8);
    let (_scratch, snapshot) = index(&stored, 8);
    for (query, named) in queries.iter().zip(identify(&snapshot, NEAREST, &queries)) {
        let nearest = |label: usize| {
            stored[label..]
                .iter()
                .step_by(8)
                .map(|own| Rules::PLAIN.distance(query, own))
                .fold(f64::MAX, f64::min)
        };
        let mut distances: Vec<f64> = (0..8).map(nearest).collect();
        distances.sort_by(f64::total_cmp);
        assert_eq!(named.candidates.len(), 5);
        for (candidate, distance) in named.candidates.iter().zip(distances) {
            assert!((candidate.hit.distance - distance).abs() < 1e-9);
            assert_eq!(nearest(candidate.label.parse().unwrap()), distance);
        }
    }
}

#[test]
fn confidence_is_the_share_that_is_right() {
    let by_context = Voting { context: true, ..NEAREST };
    for (noise, voting) in
        [(1.2, NEAREST), (1.2, Voting { k: 9, ..NEAREST }), (1.2, by_context), (30.0, NEAREST)]
    {
        let mut species = Species::new(20, noise);
        let (_scratch, snapshot) = index(&species.specimens(20, 400), 20);
        let named = identify(&snapshot, voting, &species.specimens(20, 400));
        let mut outcomes: Vec<(f64, bool)> = (named.iter().enumerate())
            .map(|(n, named)| (named.confidence, named.vote.label == Some((n % 20).to_string())))
            .collect();
        outcomes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for half in outcomes.chunks(200) {
            let expected = half.iter().map(|(confidence, _)| confidence).sum::<f64>() / 200.0;
            let right = half.iter().filter(|(_, is_right)| *is_right).count() as f64 / 200.0;
            assert!((expected - right).abs() < 0.1, "{noise} {voting:?}: {expected} and {right}");
        }
        assert!(share(&named, |named| named.unfamiliar) <= 0.06, "{noise} {voting:?}");
    }
}

#[test]
fn nothing_depends_on_the_scale_of_the_signatures() {
    let mut species = Species::new(12, 0.8);
    let stored = species.specimens(8, 80);
    let queries = species.specimens(12, 24);
    for context in [false, true] {
        let [small, large] = [2_f32.powi(-20), 2_f32.powi(20)].map(|scale| {
            let scaled = |series: &Series| vec![series[0].iter().map(|value| value * scale).collect()];
            let (_scratch, snapshot) = index(&stored.iter().map(scaled).collect::<Vec<Series>>(), 8);
            identify(
                &snapshot,
                Voting { context, ..NEAREST },
                &queries.iter().map(scaled).collect::<Vec<_>>(),
            )
        });
        for (small, large) in small.iter().zip(&large) {
            assert!(
                (small.confidence - large.confidence).abs() < 1e-6 && small.unfamiliar == large.unfamiliar
            );
        }
    }
}

#[test]
fn tiny_collections_tell_their_own_from_strangers() {
    let spike: Series = vec![(0..16).map(|t| if t == 0 { 9.0 } else { 0.0 }).collect()];
    for (labels, count) in [(1, 3), (1, 30), (2, 2), (2, 3), (2, 6), (9, 9), (9, 10), (3, 150)] {
        for voting in [NEAREST, Voting { k: 2, context: true, group: None }] {
            let mut species = Species::new(labels, 0.05);
            let (_scratch, snapshot) = index(&species.specimens(labels, count), labels);
            let [own, stranger] = &identify(&snapshot, voting, &[species.series(0), spike.clone()])[..]
            else {
                panic!()
            };
            let case = format!("{count} shapes of {labels} labels, {voting:?}: {own}; {stranger}");
            assert!(
                own.vote.label.as_deref() == Some("0") && own.confidence > 0.9 && !own.unfamiliar,
                "{case}"
            );
            assert!(stranger.unfamiliar && stranger.confidence < 0.3, "{case}");
            assert_eq!(own.candidates.len(), labels.min(5));
        }
    }
}

#[test]
fn shapes_that_are_all_the_same_give_nothing_to_measure_by() {
    let mut species = Species::new(2, 0.0);
    let queries = species.specimens(2, 2);
    for (labels, count) in [(1, 1), (2, 50)] {
        let (_scratch, snapshot) = index(&species.specimens(1, count), labels);
        for named in identify(&snapshot, NEAREST, &queries) {
            assert!(!named.unfamiliar && (named.confidence - 1.0 / labels as f64).abs() < 1e-9, "{named}");
        }
    }
}

#[test]
fn copies_and_groups_do_not_make_new_specimens_seem_strange() {
    let mut species = Species::new(6, 0.3);
    let once = species.specimens(6, 120);
    let queries = species.specimens(6, 60);
    let strange = |stored: &[Series], group| {
        share(&identify(&index(stored, 6).1, Voting { group, ..NEAREST }, &queries), |named| named.unfamiliar)
    };
    assert!(strange(&[&once[..], &once].concat(), None) < 0.1);

    let rescan = |series: &Series| vec![series[0].iter().map(|value| value * 1.005).collect()];
    let twice = [once.clone(), once.iter().map(rescan).collect()].concat();
    assert!(strange(&twice, Some("plant")) < 0.1 && strange(&twice, None) > 0.5);
}

#[test]
fn the_program_prints_confidence_in_every_format() {
    let scratch = Scratch::new();
    scratch.copy(project("examples"), "examples");
    scratch.write("comb.csv", "x,y\n0,0\n9,0\n9,9\n8,9\n8,1\n5,1\n5,9\n4,9\n4,1\n1,1\n1,9\n0,9\n");
    scratch.run("create index examples/leaves", 0);
    let command = "classify index examples/mystery.png comb.csv --mirror";
    let [oak, comb] = &scratch.json(command)[..] else { panic!() };
    assert!(
        oak["label"] == "oak" && oak["confidence"].as_f64() > Some(0.9) && oak["unfamiliar"] == false,
        "{oak}"
    );
    assert!(comb["confidence"].as_f64() < Some(0.5) && comb["unfamiliar"] == true, "{comb}");
    let first = &oak["candidates"][0];
    assert!(
        first["label"] == "oak"
            && first["probability"] == oak["confidence"]
            && first["distance"] == oak["distance"]
    );

    let (csv, _) = scratch.run(&format!("{command} --format csv"), 0);
    assert!(csv.starts_with("query,label,distance,confidence,unfamiliar,candidates\n"));
    let row = csv::Reader::from_reader(csv.as_bytes()).into_records().next().unwrap().unwrap();
    let cell = |column: usize| row[column].parse::<serde_json::Value>().unwrap();
    assert!(cell(3) == oak["confidence"] && cell(5) == oak["candidates"]);
    let (table, _) = scratch.run(&format!("{command} --html page.html"), 0);
    let page = std::fs::read_to_string(scratch.path("page.html")).unwrap();
    assert!([table, page].iter().all(|text| text.matches("(unfamiliar").count() == 1));
}

#[test]
fn species_of_leaves_that_were_left_out_are_unfamiliar() {
    let Some(leaves) = shared("leaves") else { return };
    let scratch = Scratch::new();
    scratch.run(&format!("create index {}", leaves.display()), 0);
    let mut snapshot = Snapshot::open(scratch.path("index")).unwrap();
    let mut known = Vec::new();
    let mut strangers = Vec::new();
    // Each species has ten leaves, which were added together.
    for (n, address) in snapshot.addresses_as_added().unwrap().into_iter().enumerate() {
        let queries = if n / 10 % 5 == 0 {
            &mut strangers
        } else if n % 5 == 0 {
            &mut known
        } else {
            continue;
        };
        queries.push(snapshot.id_at(address).unwrap());
        snapshot.hide(address).unwrap();
    }
    let classifier = snapshot.query().mirror(true).classifier().unwrap();
    let calibration = classifier.calibrate(None).unwrap();
    let [known, strangers] = [known, strangers].map(|paths| {
        let mut named = Vec::new();
        let name = |shapes: Vec<Shape>| {
            named.extend(shapes.iter().map(|shape| classifier.identify(shape, &calibration).unwrap()));
            Ok(())
        };
        ridx::formats::Inputs::new(paths).read(name).unwrap();
        share(&named, |named| named.unfamiliar)
    });
    assert!(known <= 0.08 && strangers >= 0.5, "{known} and {strangers}");
}
