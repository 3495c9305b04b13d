//! What a person sees in an SVG is what is stored.

use fastrand::Rng;

use crate::inputs::F;
use crate::support::{Scratch, measure, names};

/// The key, the area and the holes of each shape in a page 100 wide.
fn seen(body: &str) -> Vec<(String, f64, f64)> {
    let scratch = Scratch::new();
    scratch.write(
        "d.svg",
        format!("<svg xmlns='http://www.w3.org/2000/svg' width='100' height='100'>{body}</svg>"),
    );
    let shapes = scratch.read("d.svg --objects all");
    shapes
        .iter()
        .map(|shape| (shape.id[6..].to_owned(), measure(shape, "area").round(), measure(shape, "holes")))
        .collect()
}

fn one(key: &str, area: f64, holes: f64) -> (String, f64, f64) {
    (key.to_owned(), area, holes)
}

#[test]
fn segments_in_any_order_and_direction_are_one_outline() {
    for (seed, gap) in (0..12).zip([0.0, 0.0, 0.002].into_iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let line = |edge: usize| {
            let mut ends = [F[edge], F[(edge + 1) % 10]]
                .map(|point| point.map(|value| 10.0 * value + gap * random.f64()));
            random.shuffle(&mut ends);
            let [[x1, y1], [x2, y2]] = ends;
            format!("<line x1='{x1}' y1='{y1}' x2='{x2}' y2='{y2}'/>")
        };
        let mut lines: Vec<String> = (0..10).map(line).collect();
        if gap == 0.0 {
            // One is drawn twice, one dangles from a corner, and one cuts across.
            lines.extend([
                lines[3].clone(),
                "<path d='M0 0L-9 -5'/>".to_owned(),
                "<path d='M0 0L20 20'/>".to_owned(),
            ]);
        }
        random.shuffle(&mut lines);
        let body = format!("<g fill='none' stroke='black' stroke-width='0.001'>{}</g>", lines.concat());
        assert_eq!(seen(&body), [one("0", 1600.0, 0.0)], "{body}");
    }
}

#[test]
fn a_small_gap_closes_and_a_wide_one_does_not() {
    let body = "<g fill='none' stroke='black'><path id='small' d='M0 0H40V40H0V0.9'/><path id='wide' d='M50 0H90V40H50V20'/></g>";
    assert_eq!(seen(body), [one("small", 1600.0, 0.0)]);
}

#[test]
fn a_contour_within_another_is_a_hole_unless_it_has_another_fill() {
    let within = |outer: &str, inner: &str| {
        seen(&format!(
            "<g stroke='black'><rect id='b' x='20' y='20' width='10' height='10' fill='{inner}'/><rect id='a' width='50' height='50' fill='{outer}'/></g>"
        ))
    };
    for (outer, inner) in [("none", "none"), ("grey", "none"), ("grey", "grey")] {
        assert_eq!(within(outer, inner), [one("a", 2400.0, 1.0)]);
    }
    assert_eq!(within("grey", "red"), [one("b", 100.0, 0.0), one("a", 2500.0, 0.0)]);
}

#[test]
fn only_a_filled_rectangle_is_a_background() {
    let hole = "<rect id='b' x='20' y='20' width='10' height='10' fill='none' stroke='black'/>";
    assert_eq!(
        seen(&format!("<rect id='a' width='100' height='100' fill='none' stroke='black'/>{hole}")),
        [one("a", 9900.0, 1.0)]
    );
    let paper = "<rect width='100' height='100' fill='ivory'/><rect x='9' y='9' width='80' height='80' fill='white'/>";
    assert_eq!(seen(&format!("{paper}{hole}")), [one("b", 100.0, 0.0)]);
}

#[test]
fn markers_and_what_cannot_be_seen_are_no_shapes() {
    let hidden = [
        "visibility='hidden'",
        "opacity='0'",
        "fill-opacity='0'",
        "fill='none'",
        "fill='transparent'",
        "display='none'",
    ];
    let boxes = hidden.map(|how| format!("<rect x='50' width='9' height='9' {how}/>")).concat();
    let arrow = "<marker id='m'><path d='M0 0L3 1L0 3Z'/></marker><path d='M0 50H40' stroke='black' style='marker-end:url(#m)'/>";
    assert_eq!(seen(&format!("<rect id='a' width='4' height='2'/>{boxes}{arrow}")), [one("a", 8.0, 0.0)]);
}

#[test]
fn a_star_that_crosses_itself_is_its_outer_edge() {
    assert_eq!(
        seen("<polygon id='a' points='50,0 79.39,90.45 2.45,34.55 97.55,34.55 20.61,90.45'/>"),
        [one("a", 2806.0, 0.0)]
    );
}

#[test]
fn a_true_size_gives_millimetres_and_a_declared_encoding_is_followed() {
    let scratch = Scratch::new();
    for (size, area) in [("100mm", 200.0), ("10cm", 200.0), ("1in", 200.0 * 0.254 * 0.254), ("100", 200.0)] {
        let text = format!(
            "<?xml version='1.0' encoding='ISO-8859-1'?><svg xmlns='http://www.w3.org/2000/svg' width='{size}' height='{size}' viewBox='0 0 100 100'><rect id='é' width='20' height='10'/></svg>"
        );
        scratch.write("d.svg", text.chars().map(|c| c as u8).collect::<Vec<_>>());
        let read = scratch.read("d.svg");
        assert!(
            names(&read) == ["d.svg#é"] && (measure(&read[0], "area") / area - 1.0).abs() < 1e-5,
            "{size}"
        );
        assert_eq!(
            read[0].outline.as_ref().unwrap().units.unwrap().to_string(),
            if size == "100" { "pixels" } else { "millimetres" }
        );
    }
}

#[test]
fn an_enclave_of_the_same_colour_is_a_shape_in_a_hole() {
    let round = "<path id='round' fill-rule='evenodd' d='M0 0h50v30h-50z M10 10h10v10h-10z'/>";
    let enclave = "<path id='enclave' d='M10 10v10h10v-10z'/>";
    assert_eq!(seen(&format!("{round}{enclave}")), [one("round", 1400.0, 1.0), one("enclave", 100.0, 0.0)]);
    let edge = "<rect x='10' y='10' width='10' height='10' fill='none' stroke='red'/>";
    assert_eq!(seen(&format!("{edge}{round}")), [one("round", 1400.0, 1.0)]);
}

#[test]
fn holes_that_are_drawn_twice_or_overlap_are_one() {
    let plate = |holes: &[(u32, u32)]| {
        let hole = |(x, y): &(u32, u32)| format!("<rect x='{x}' y='{y}' width='10' height='10'/>");
        let holes: String = holes.iter().map(hole).collect();
        seen(&format!("<g fill='none' stroke='black'><rect width='80' height='50'/>{holes}</g>"))
    };
    assert_eq!(plate(&[(10, 10), (10, 10), (10, 10)]), [one("0", 3900.0, 1.0)]);
    assert_eq!(plate(&[(10, 10), (15, 15), (50, 10)]), [one("0", 3725.0, 2.0)]);
    assert_eq!(plate(&[(10, 10), (20, 20)]), [one("0", 3800.0, 2.0)]);
}
