//! The approximate index.

use ridx::{Frame, Method, Options, Outline, Polynomial, Shape};

use crate::support::{Scratch, blob, project, tsv, turn};

#[test]
fn a_fit_of_any_degree_parts_inside_from_outside_and_ignores_pose() {
    let outline = |place: &dyn Fn([f64; 2]) -> [f64; 2]| {
        Outline::new(blob(1).into_iter().map(|[x, y]| place([1.5 * x, y])).collect(), Frame::Planar)
    };
    for degree in ridx::DEGREES {
        let fit = Polynomial::fit(&outline(&|point| point), degree).unwrap();
        let moved =
            Polynomial::fit(&outline(&|point| turn(point, 100.0).map(|value| 7.0 * value + 50.0)), degree)
                .unwrap();
        assert_eq!(fit.coefficients().len(), (degree + 1) * (degree + 2) / 2);
        let other = Polynomial::fit(&Outline::new(blob(2), Frame::Planar), 5).unwrap();
        let squares = fit
            .boundary()
            .iter()
            .chain(other.boundary())
            .map(|&point| (fit.value(point) - other.value(point)).powi(2));
        assert!(
            fit.distance(&moved) < 1e-20
                && (fit.distance(&other) - squares.sum::<f64>() / 120.0).abs() < 1e-15
        );
        let mean = |scale: f64| {
            fit.boundary().iter().map(|point| fit.value(point.map(|value| value * scale))).sum::<f64>() / 60.0
        };
        assert!(mean(0.9) < -0.005 && mean(1.0).abs() < 0.005 && mean(1.1) > 0.005, "degree {degree}");
    }
    assert!(Polynomial::fit(&outline(&|point| point), 11).is_err());
}

#[test]
fn the_search_ranks_by_polynomial_distance_through_every_change() {
    let (scratch, shape) =
        (Scratch::new(), |n: u64| Shape::outline(n.to_string(), blob(n)).with_field("odd", n % 2 == 1));
    let index = scratch.index(&Options::new().polynomial(5), &(0..200).map(shape).collect::<Vec<_>>());
    let ask = |filter: &str, mirror: bool, flip: f64| {
        let snapshot = index.snapshot().unwrap().filter(&[filter.parse().unwrap()]).unwrap();
        let copy = Shape::outline("copy", blob(201).iter().map(|&[x, y]| turn([flip * x, y], 70.0)));
        snapshot
            .query()
            .method(Method::Polynomial)
            .candidates(20)
            .k(50)
            .mirror(mirror)
            .search(&copy)
            .unwrap()
            .hits
    };
    let mut writer = index.writer().unwrap();
    writer.add_all(&[shape(200), shape(201)]).and_then(|()| writer.delete("7")).unwrap();
    writer.commit().unwrap();

    let before = ask("odd=true", false, 1.0);
    assert!(
        before.len() == 20
            && before.iter().all(|hit| hit.id != "7" && hit.id.parse::<u64>().unwrap() % 2 == 1)
    );
    for (hit, mirrored) in [(&before[0], false), (&ask("odd=true", true, -1.0)[0], true)] {
        assert!(
            hit.id == "201"
                && hit.distance < 1e-12
                && hit.mirrored == mirrored
                && (hit.angle - 70.0).abs() < 2.0,
            "{hit:?}"
        );
    }
    assert!(
        ask("odd=true", false, -1.0)[0].distance > 1e-8 && ask("odd=false", true, 1.0)[0].distance > 1e-8
    );

    let mut writer = index.writer().unwrap();
    writer.compact();
    writer.commit().unwrap();
    assert_eq!((index.verify().unwrap().segments, ask("odd=true", false, 1.0)), (1, before));
}

#[test]
fn the_output_says_that_it_is_approximate_and_other_options_are_refused() {
    let scratch = Scratch::new();
    scratch.copy(project("examples/leaves/oak"), "oak");
    scratch.write("a.tsv", tsv(2, 128, 1));
    scratch.run("create index oak --polynomial", 0);
    scratch.run("create plain oak", 0);
    let query = "query index --id oak/1.png --method polynomial";
    assert!(
        scratch.json(query)[0]["approximate"] == true && scratch.json("info index")[0]["polynomial"] == 6
    );
    assert!(
        ["table", "csv"]
            .iter()
            .all(|format| scratch.run(&format!("{query} --format {format}"), 0).0.contains("approximate"))
    );
    ["--dtw 5", "--radius 1", "--max-rotation 10"]
        .iter()
        .for_each(|option| scratch.refuses(&format!("{query} {option}"), 2, &["cannot honour"]));
    scratch.refuses("query plain oak --method polynomial", 2, &["created with polynomials"]);
    scratch.refuses("query index oak --candidates 5", 2, &["only the polynomial"]);
    scratch.refuses("create other oak --polynomial=11", 2, &["from 2 to 10"]);
    scratch.refuses("create other a.tsv --polynomial", 1, &["a.tsv, line 1", "needs an outline"]);
}
