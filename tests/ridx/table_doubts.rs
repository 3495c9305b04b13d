//! Tables whose headings or rows could be taken for something else.

use ridx::Value;

use crate::support::{Scratch, blob, measure, names};

/// Three rings. `row` writes a point, from the numbers of its ring and of itself.
fn rings(apart: f64, row: impl Fn(u64, usize, [f64; 2]) -> String) -> String {
    let ring = |ring: u64| {
        let points = blob(ring).into_iter().map(move |[x, y]| [x + apart * ring as f64, y]);
        points.enumerate().map(|(number, point)| row(ring, number, point) + "\n").collect::<String>()
    };
    (0..3).map(ring).collect()
}

fn series(scratch: &Scratch, headings: &[String], first_cell: &str) -> Vec<ridx::StoredShape> {
    let row = |name: &str| {
        let values: String = (0..headings.len()).map(|t| format!(",{}.5", t * t % 7)).collect();
        format!("{name}{values}\n")
    };
    scratch.write("t.csv", format!("{first_cell},{}\n{}{}", headings.join(","), row("a"), row("b")));
    scratch.read("t.csv --signature raw")
}

#[test]
fn headings_in_their_order_stay_in_it() {
    let scratch = Scratch::new();
    let expected: Vec<f32> = (0..16).map(|t| (t * t % 7) as f32 + 0.5).collect();
    let about_zero = (-8..8).map(|t| format!("t{t}")).collect();
    let lags = (-16..0).map(|t| format!("lag_{t}")).collect();
    let from_r = (-8..8).map(|t| format!("X{t}").replace('-', ".")).collect();
    let drifting = (0..16).map(f64::from).map(|t| format!("{:.2}", 400.0 + 3.3 * t + 0.01 * t * t)).collect();
    for headings in [about_zero, lags, from_r, drifting] {
        let headings: Vec<String> = headings;
        let read = series(&scratch, &headings, "");
        assert_eq!((names(&read), &read[0].series), (vec!["t.csv#a", "t.csv#b"], &expected), "{headings:?}");
    }
}

#[test]
fn empty_cells_pad_a_series_but_a_row_that_stops_is_an_error() {
    let scratch = Scratch::new();
    let header = (0..12).map(|t| format!("t{t}")).collect::<Vec<_>>().join(",");
    let short = "0.5,1.5,2.5,0.1,1.1,3.5,0.5,0.7,0.2";
    scratch.write("t.csv", format!("{header}\n-,-,-,-,-,-,-,-,-,-,-,-\n{short},0.1,0.2,0.9\n{short},,,\n"));
    assert_eq!(scratch.read("t.csv").len(), 2);
    scratch.write("t.csv", format!("{header}\n{short},0.1,0.2,0.9\n{short}\n"));
    scratch.refuses("create index t.csv", 1, &["line 3"]);
}

#[test]
fn rings_under_one_name_are_never_fused() {
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        format!("species,point,x,y\n{}", rings(0.0, |_, n, [x, y]| format!("oak,{n},{x},{y}"))),
    );
    assert_eq!(names(&scratch.read("t.csv")), ["t.csv#oak", "t.csv#oak@1", "t.csv#oak@2"]);
    scratch.write("t.csv", format!(",x,y\n{}", rings(0.0, |_, n, [x, y]| format!("{n},{x},{y}"))));
    assert_eq!(scratch.read("t.csv").len(), 3);
    scratch.write("t.csv", format!("x,y\n{}", rings(20.0, |_, _, [x, y]| format!("{x},{y}"))));
    scratch.refuses("create index t.csv", 1, &[&format!("line {}", blob(0).len() + 2), "another starts"]);
}

#[test]
fn points_with_many_measurements_are_still_points() {
    let scratch = Scratch::new();
    let row = |ring, _, [x, y]: [f64; 2]| format!("{ring},{x},{y}{}", format!(",{}", x * y).repeat(7));
    scratch.write("t.csv", format!("id,x,y,nx,ny,curvature,arc,angle,radius,width\n{}", rings(0.0, row)));
    assert_eq!(names(&scratch.read("t.csv")), ["t.csv#0", "t.csv#1", "t.csv#2"]);
}

#[test]
fn fields_keep_their_values() {
    let scratch = Scratch::new();
    let row = |code: &str| format!("{code},18,\"POLYGON ((0 0, 900 0, 0 500, 0 0))\"\n");
    scratch.write("t.csv", format!("code,holes,wkt\n{}{}", row("1.1"), row("1.10")));
    let read = scratch.read("t.csv");
    assert_eq!(read[1].metadata["code"], Value::from("1.10"));
    assert_eq!(["holes", "given_holes"].map(|name| measure(&read[0], name)), [0.0, 18.0]);
}
