//! The analyses against their definitions, worked out from every pair.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use ridx::analysis::Linkage;
use ridx::{Error, Options, Query, Shape, Signature, Snapshot};
use serde_json::json;

use crate::brute::{Rules, Series, posed};
use crate::support::{Scratch, column, project, shape_of, wave, waves};

const RULES: [Rules; 4] = [
    Rules::PLAIN,
    Rules { mirror: true, ..Rules::PLAIN },
    Rules { degrees: 50.0, ..Rules::PLAIN },
    Rules { band: Some(15.0), ..Rules::PLAIN },
];

struct Sample {
    _scratch: Scratch,
    snapshot: Snapshot,
    series: Vec<Series>,
}

/// Loners, pairs, chains, and crowds of exact and near copies. Shape `n` has the id `{n:03}`.
fn sample(seed: u64, count: usize) -> Sample {
    let (scratch, mut random, mut series) = (Scratch::new(), Rng::with_seed(seed), Vec::<Series>::new());
    while series.len() < count {
        let mut shape = vec![wave(&mut random, 16).iter().map(|&value| value as f32).collect::<Vec<_>>()];
        let (size, noise) = ([1, 1, 1, 2, 5, 40][random.usize(..6)], [0.0, 0.02, 0.12][random.usize(..3)]);
        for _ in 0..size {
            shape[0].iter_mut().for_each(|value| *value += noise * (random.f32() - 0.5));
            series.push(posed(&shape, random.usize(..3), random.u8(..9) == 0));
        }
    }
    random.shuffle(&mut series);
    let shape = |(n, series): (usize, &Series)| {
        shape_of(format!("{n:03}"), series)
            .with_label(["a", "b", "c"][n % 3])
            .with_field("plant", (n / 4) as u32)
    };
    let shapes: Vec<Shape> = series.iter().enumerate().map(shape).collect();
    let snapshot = scratch.index(&Options::new().signature(Signature::Raw), &shapes).snapshot().unwrap();
    Sample { _scratch: scratch, snapshot, series }
}

impl Sample {
    fn query(&self, rules: Rules) -> Query<'_> {
        rules
            .band
            .into_iter()
            .fold(self.snapshot.query().mirror(rules.mirror).max_rotation(rules.degrees), Query::dtw)
    }

    /// From the row's shape, as the query, to the column's.
    fn matrix(&self, rules: Rules) -> Vec<Vec<f64>> {
        self.series.iter().map(|a| self.series.iter().map(|b| rules.distance(a, b)).collect()).collect()
    }
}

fn number(id: &str) -> usize {
    id.parse().unwrap()
}

#[test]
fn duplicates_are_the_connected_groups() {
    for (seed, rules) in (0..8).zip(RULES.into_iter().cycle()) {
        let sample = sample(seed, 150);
        let matrix = sample.matrix(rules);
        let pair = |a: usize, b: usize| matrix[a][b].min(matrix[b][a]);
        for radius in [0.0, 0.03, 0.15, 0.6] {
            let (mut groups, mut left) = (Vec::new(), BTreeSet::from_iter(0..matrix.len()));
            while let Some(first) = left.pop_first() {
                let mut group = vec![first];
                while let Some(&next) =
                    left.iter().find(|&&other| group.iter().any(|&member| pair(member, other) <= radius))
                {
                    group.extend(left.take(&next));
                }
                group.sort_unstable();
                groups.extend((group.len() > 1).then_some(group));
            }
            let found = sample.query(rules).radius(radius).duplicates().unwrap();
            let members: Vec<Vec<usize>> =
                found.iter().map(|group| group.members.iter().map(|hit| number(&hit.id)).collect()).collect();
            assert_eq!(members, groups, "{rules:?} within {radius}");
            for (group, members) in found.iter().zip(members) {
                assert!(
                    group
                        .members
                        .iter()
                        .zip(&members)
                        .all(|(hit, &n)| (hit.distance - pair(members[0], n)).abs() < 1e-9)
                );
            }
        }
    }
}

#[test]
fn outliers_are_farthest_from_their_nearest() {
    for (seed, rules) in (0..).zip(RULES) {
        let sample = sample(seed, 150);
        let nearest = |(n, row): (usize, &Vec<f64>)| {
            ((0..row.len()).filter(|&m| m != n).map(|m| row[m]).fold(f64::MAX, f64::min), n)
        };
        let mut truth: Vec<_> = sample.matrix(rules).iter().enumerate().map(nearest).collect();
        truth.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for count in [1, 7, 1000] {
            let found = sample.query(rules).outliers(count).unwrap();
            assert_eq!(found.len(), count.min(truth.len()));
            for (outlier, &(distance, n)) in found.iter().zip(&truth) {
                // Two shapes that are each other's nearest tie but for rounding.
                let own = truth.iter().find(|near| near.1 == number(&outlier.id)).unwrap().0;
                assert!((outlier.nearest.distance - distance).abs() < 1e-9 && (own - distance).abs() < 1e-9);
                assert!(distance > 0.0 || number(&outlier.id) == n);
            }
        }
    }
}

#[test]
fn a_crowd_of_copies_is_not_compared_in_pairs() {
    let (scratch, one) =
        (Scratch::new(), vec![wave(&mut Rng::with_seed(1), 16).iter().map(|&value| value as f32).collect()]);
    let copies = (0..50_000).map(|n| shape_of(n.to_string(), &posed(&one, n % 16, false)));
    let snapshot = scratch
        .index(&Options::new(), &copies.chain(waves("odd", 3, 16, 2)).collect::<Vec<_>>())
        .snapshot()
        .unwrap();
    // Over a billion pairs would outlast any patience.
    assert_eq!(
        snapshot.query().duplicates().unwrap().iter().map(|group| group.members.len()).collect::<Vec<_>>(),
        [50_000]
    );
    let outliers = snapshot.query().outliers(5).unwrap();
    assert!(
        outliers[..3].iter().all(|outlier| outlier.id.starts_with("odd"))
            && outliers[4].nearest.distance < 1e-5
    );
    assert!(snapshot.query().distances().unwrap_err().to_string().contains("too many"));
}

#[test]
fn clusters_are_those_of_the_plain_algorithm() {
    let (scratch, shapes) = (Scratch::new(), waves("", 40, 16, 5));
    let snapshot = scratch.index(&Options::new().signature(Signature::Raw), &shapes).snapshot().unwrap();
    let series = snapshot.shapes().map(|shape| vec![shape.unwrap().series]).collect();
    let sample = Sample { _scratch: scratch, snapshot, series };
    for (rules, linkage) in
        RULES.into_iter().zip([Linkage::Ward, Linkage::Average, Linkage::Complete, Linkage::Single])
    {
        let (matrix, distances) = (sample.matrix(rules), sample.query(rules).distances().unwrap());
        let pairs = |a: &[usize], b: &[usize]| -> Vec<f64> {
            a.iter()
                .flat_map(|&a| b.iter().map(move |&b| (a, b)))
                .map(|(a, b)| matrix[a][b].min(matrix[b][a]))
                .collect()
        };
        assert!(
            (0..1600)
                .all(|at| (distances.get(at / 40, at % 40) - pairs(&[at / 40], &[at % 40])[0]).abs() < 1e-9)
        );
        let spread = |a: &[usize]| {
            pairs(a, a).iter().map(|distance| distance * distance).sum::<f64>() / a.len() as f64
        };
        let between = |a: &[usize], b: &[usize]| match linkage {
            Linkage::Single => pairs(a, b).into_iter().fold(f64::MAX, f64::min),
            Linkage::Complete => pairs(a, b).into_iter().fold(0.0, f64::max),
            Linkage::Average => pairs(a, b).iter().sum::<f64>() / (a.len() * b.len()) as f64,
            _ => (spread(&[a, b].concat()) - spread(a) - spread(b)).sqrt(),
        };
        let (tree, mut clusters) = (distances.cluster(linkage), (0..40).map(|n| vec![n]).collect::<Vec<_>>());
        for merge in &tree.merges {
            let all = (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let (height, a, b) = all
                .map(|(a, b)| (between(&clusters[a], &clusters[b]), a, b))
                .min_by(|x, y| x.0.total_cmp(&y.0))
                .unwrap();
            let joined = clusters.remove(b);
            clusters[a].extend(joined);
            let expected: Vec<usize> = (0..40)
                .map(|n| 1 + clusters.iter().position(|cluster| cluster.contains(&n)).unwrap())
                .collect();
            assert!(
                (merge.height - height).abs() < 1e-9 && tree.clusters(clusters.len()) == expected,
                "{linkage:?}"
            );
        }
    }
}

#[test]
fn leaving_out_a_shape_or_its_group_gives_the_plain_vote() {
    let sample = sample(3, 90);
    for (rules, k, group) in [(RULES[0], 1, None), (RULES[0], 4, Some("plant")), (RULES[2], 3, None)] {
        let is_wrong = |(n, row): &(usize, &Vec<f64>)| {
            let mut others: Vec<usize> =
                (0..row.len()).filter(|m| if group.is_some() { m / 4 != n / 4 } else { m != n }).collect();
            others.sort_by(|&a, &b| row[a].total_cmp(&row[b]));
            let votes = |label: usize| others[..k].iter().filter(|&m| m % 3 == label).count();
            others.iter().map(|m| m % 3).find(|&label| (0..3).all(|other| votes(other) <= votes(label)))
                != Some(n % 3)
        };
        let wrong: Vec<usize> =
            sample.matrix(rules).iter().enumerate().filter(is_wrong).map(|(n, _)| n).collect();
        let confusion = sample.query(rules).k(k).classifier().unwrap().leave_one_out(group).unwrap();
        assert_eq!(confusion.mistakes.iter().map(|mistake| number(&mistake.id)).collect::<Vec<_>>(), wrong);
        assert_eq!(
            confusion.counts.values().flat_map(|row| row.values()).sum::<usize>(),
            sample.series.len()
        );
    }
}

#[test]
fn a_watcher_can_stop_the_work() {
    let (sample, stop) = (sample(1, 50), |_| ControlFlow::Break(()));
    assert!(matches!(sample.snapshot.query().watched(&stop).outliers(3), Err(Error::Interrupted)));
    let mut writer = ridx::Index::open(sample.snapshot.path()).unwrap().writer().unwrap().watched(stop);
    writer.add(&waves("new", 1, 16, 1)[0]).unwrap();
    assert!(matches!(writer.commit(), Err(Error::Interrupted)));
    assert_eq!(sample.snapshot.refreshed().unwrap().len(), sample.series.len());
}

#[test]
fn an_empty_index_and_one_of_a_single_shape_have_nothing_to_report() {
    let scratch = Scratch::new();
    scratch.copy(project("examples/mystery.png"), "one.png");
    scratch.run("create empty", 0);
    for (index, shapes) in [("empty", 0), ("one.png", 1)] {
        let counts = ["duplicates", "outliers", "cluster"]
            .map(|command| scratch.json(&format!("{command} {index} --html out.html")).len());
        assert_eq!(counts, [0, 0, shapes]);
        scratch.run(&format!("distances {index} out.npy --html out.html"), 0);
        scratch.refuses(&format!("classify {index}"), 1, &[index, "no shape has a label"]);
    }
}

#[test]
fn the_tutorial_runs_and_says_what_happens() {
    let (scratch, tutorial) = (Scratch::new(), std::fs::read_to_string(project("docs/tutorial.md")).unwrap());
    scratch.copy(project("examples"), "examples");
    let steps: Vec<_> =
        tutorial.split("\n$ ridx ").skip(1).map(|step| step.split("```").next().unwrap()).collect();
    assert!(steps.len() >= 7);
    for step in steps {
        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
        let (out, said) = scratch.run(line, 0);
        assert!(
            shown
                .lines()
                .all(|line| line == "…" || said.lines().chain(out.lines()).any(|printed| printed == line)),
            "ridx {line}\n{said}{out}"
        );
    }
}

#[test]
fn users_text_stays_text_in_every_output() {
    let (scratch, nasty) = (
        Scratch::new(),
        ["=1+1", "<script>alert('x')</script>", "a,\"b\"\nc", "\u{1b}[31mred", "it's (a:b);"],
    );
    let shapes = nasty.iter().zip(0..).map(|(text, seed)| {
        Shape::outline(*text, crate::support::blob(seed)).with_label(*text).with_field(*text, *text)
    });
    scratch.index(&Options::new(), &shapes.collect::<Vec<_>>());
    assert_eq!(column(&scratch.json("cluster index"), "id"), nasty);
    let answer = &scratch.json("query index --id =1+1")[0];
    assert!(crate::support::hits(answer).iter().all(|hit| hit["label"] == hit["id"] && hit["metadata"][hit["id"].as_str().unwrap()] == hit["id"]));
    assert_eq!(scratch.json("classify index")[0]["confusion"].as_object().unwrap().len(), 5);
    assert_eq!(scratch.json("duplicates index --radius 9")[0]["ids"], json!(nasty));

    let read = |name: &str| std::fs::read_to_string(scratch.path(name)).unwrap();
    let is_inert = |csv: &str| {
        let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes()).into_records();
        !csv.contains('\u{1b}')
            && rows.map(Result::unwrap).all(|row| row.iter().all(|cell| !cell.starts_with('=')))
    };
    for command in [
        "query index --id =1+1",
        "classify index",
        "duplicates index --radius 9",
        "outliers index",
        "cluster index --newick tree",
        "distances index out.csv",
        "info index",
    ] {
        let (table, said) = scratch.run(&format!("{command} --html page.html"), 0);
        assert!(![table, said, read("page.html")].iter().any(|text| text.contains('\u{1b}')), "{command}");
        assert!(
            !read("page.html").contains("<script") && read("page.html").contains("script&#62;"),
            "{command}"
        );
        assert!(is_inert(&scratch.run(&format!("{command} --format csv"), 0).0), "{command}");
    }
    assert!(
        is_inert(&read("out.csv"))
            && read("tree").contains("'it''s (a:b);':")
            && read("tree").lines().count() == 1
    );
}
