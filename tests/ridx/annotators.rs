//! What annotating tools export. Each file holds the same F, which must come out the right way up.

use std::io::{Cursor, Write};

use base64::Engine;
use ridx::{Options, Shape, StoredShape};
use serde_json::json;

use crate::inputs::F;
use crate::support::{Scratch, hits, measure, names};

/// In a picture of 200 by 100, with y downward. Its area is 1,600.
fn in_pixels() -> [[f64; 2]; 10] {
    F.map(|[x, y]| [10.0 * x + 120.0, 80.0 - 10.0 * y])
}

/// The outermost pixels of the F, in order, as a tracer finds them.
fn edge_pixels() -> Vec<[i32; 2]> {
    let corners = [
        [120, 79],
        [139, 79],
        [139, 59],
        [149, 59],
        [149, 50],
        [139, 50],
        [139, 34],
        [159, 34],
        [159, 20],
        [120, 20],
    ];
    let mut pixels = vec![corners[0]];
    for corner in corners.iter().cycle().skip(1).take(10) {
        while let Some(&[x, y]) = pixels.last().filter(|last| *last != corner) {
            pixels.push([x + i32::signum(corner[0] - x), y + i32::signum(corner[1] - y)]);
        }
    }
    pixels
}

#[track_caller]
fn the_f(scratch: &Scratch, input: &str) -> StoredShape {
    if !scratch.path("index").exists() {
        scratch.index(&Options::new().signature(ridx::Signature::Multiscale), &[Shape::outline("F", F)]);
    }
    let answer = &scratch.json(&format!("query index {input}"))[0];
    assert!(hits(answer)[0]["distance"].as_f64() < Some(0.06) && hits(answer)[0]["shift"] == 0, "{answer}");
    let shape = scratch.read(input).remove(0);
    assert!((measure(&shape, "area") / 1600.0 - 1.0).abs() < 0.01, "{input}: {:?}", shape.metadata);
    shape
}

fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::GrayImage::from_fn(width, height, |x, y| [pixel(x, y)].into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

#[test]
fn labelme_s_shapes_and_groups() {
    let scratch = Scratch::new();
    let mask = base64::engine::general_purpose::STANDARD.encode(png(20, 10, |_, _| 1));
    let shapes = json!([
        {"label": "letter", "points": in_pixels(), "shape_type": "polygon", "group_id": null, "flags": {"torn": true}},
        {"label": "cross", "points": [[0, 10], [30, 20]], "shape_type": "rectangle", "group_id": 1},
        {"label": "cross", "points": [[10, 0], [20, 30]], "shape_type": "rectangle", "group_id": 1},
        {"label": "tip", "points": [[5, 5]], "shape_type": "point"},
        {"label": "coin", "points": [[50, 50], [56, 58]], "shape_type": "circle"},
        {"label": "card", "points": [[70, 5], [89, 14]], "shape_type": "mask", "mask": mask},
    ]);
    scratch.write("a.json", json!({"shapes": shapes, "imagePath": "a.jpg", "imageData": null}).to_string());
    let f = the_f(&scratch, "a.json");
    assert_eq!(
        [f.label.unwrap(), f.metadata["image"].to_string(), f.metadata["flags.torn"].to_string()],
        ["letter", "a.jpg", "true"]
    );
    let read = scratch.read("a.json");
    assert_eq!(names(&read), ["a.json#0", "a.json#1", "a.json#4", "a.json#5"]);
    assert!(read.iter().map(|shape| measure(shape, "area").round()).eq([1600.0, 500.0, 314.0, 200.0]));
}

#[test]
fn yolo_s_polygons_are_shares_of_their_picture() {
    let scratch = Scratch::new();
    let line = format!("1 {}\n", in_pixels().map(|[x, y]| format!("{} {}", x / 200.0, y / 100.0)).join(" "));
    scratch.write("set/labels/train/a.txt", line + "0 0.5 0.5 0.2 0.2\n");
    let (_, said) = scratch.run("create square set/labels", 0);
    assert!(said.contains("Took the picture to be square") && said.contains("a YOLO box"), "{said}");
    assert!(scratch.read("set/labels")[0].metadata.contains_key("doubt"));
    assert_eq!(the_f(&scratch, "set/labels --image-size 200x100").label.as_deref(), Some("1"));
    scratch.write("set/images/train/a.png", png(200, 100, |_, _| 0));
    scratch.write("set/labels/classes.txt", "coin\nletter\n");
    assert_eq!(the_f(&scratch, "set/labels/train").label.as_deref(), Some("letter"));
}

#[test]
fn chains_of_pixels_give_what_their_mask_would() {
    let scratch = Scratch::new();
    let pixels = edge_pixels();
    scratch.write("cells.txt", pixels.iter().map(|[x, y]| format!("{x},{y}")).collect::<Vec<_>>().join(","));
    assert_eq!(measure(&the_f(&scratch, "cells.txt"), "area"), 1600.0);

    let code = |step: &[[i32; 2]]| match [step[1][0] - step[0][0], step[1][1] - step[0][1]] {
        [1, _] => "0 ",
        [-1, _] => "4 ",
        [_, -1] => "2 ",
        _ => "6 ",
    };
    let chain: String = pixels.windows(2).map(code).collect();
    for name in ["a.chc", "chain.txt"] {
        scratch.write(name, format!("leaf a 120 79 1 1600 {}\n{}-1\n", &chain[..60], &chain[60..]));
        assert_eq!(the_f(&scratch, name).id, format!("{name}#leaf a"));
    }
    scratch.write("a.chc", format!("a 120 79 2.5E-01 400 {chain}-1\n"));
    assert_eq!(measure(&scratch.read("a.chc")[0], "area"), 400.0);

    // In a TPS file a chain is one more way to write points.
    let points: String = pixels.iter().map(|[x, y]| format!("{x} {}\n", 100 - y)).collect();
    scratch.write("points.tps", format!("LM=0\nOUTLINES=1\nPOINTS={}\n{points}", pixels.len()));
    scratch.write("chain.tps", format!("LM=0\nOUTLINES=1\nCHAIN={}\n120 21\n{chain}\n", chain.len() / 2));
    assert_eq!(scratch.read("chain.tps")[0].outline, scratch.read("points.tps")[0].outline);
}

#[test]
fn napari_s_axes_and_kinds_of_shape() {
    let scratch = Scratch::new();
    let rows = |index: u32, kind: &str, points: &[[f64; 2]]| {
        points
            .iter()
            .enumerate()
            .map(|(vertex, [x, y])| format!("{index},{kind},{vertex},3.0,{y},{x}\n"))
            .collect::<String>()
    };
    let corners = [[0.0, 0.0], [40.0, 0.0], [40.0, 20.0], [0.0, 20.0]];
    let table =
        [rows(0, "polygon", &in_pixels()), rows(1, "path", &corners), rows(2, "ellipse", &corners)].concat();
    scratch.write("a.csv", format!("index,shape-type,vertex-index,axis-0,axis-1,axis-2\n{table}"));
    assert_eq!(measure(&the_f(&scratch, "a.csv"), "axis-0"), 3.0);
    let swapped: String = in_pixels().iter().map(|[x, y]| format!("0,polygon,{x},{y}\n")).collect();
    scratch.write("b.csv", format!("Index,Shape-Type,Axis-1,Axis-0\n{swapped}"));
    the_f(&scratch, "b.csv");
    let read = scratch.read("a.csv");
    assert!(names(&read) == ["a.csv#0", "a.csv#2"] && measure(&read[1], "area").round() == 628.0);
}

/// An ImageJ ROI, whose box has its corner at (100, 10).
fn roi(kind: u8, points: &[[f64; 2]]) -> Vec<u8> {
    let mut bytes = [&b"Iout\0\xe4"[..], &[kind, 0]].concat();
    bytes.extend([10, 100, 90, 180, points.len() as i16].into_iter().flat_map(i16::to_be_bytes));
    bytes.resize(64, 0);
    for (axis, corner) in [100.0, 10.0].into_iter().enumerate() {
        bytes.extend(points.iter().flat_map(|point| ((point[axis] - corner) as i16).to_be_bytes()));
    }
    bytes
}

pub fn zip(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn imagej_s_rois_alone_and_in_a_set() {
    let scratch = Scratch::new();
    for kind in [0, 7, 8] {
        scratch.write("a.roi", roi(kind, &in_pixels()));
        assert_eq!(the_f(&scratch, "a.roi").id, "a.roi");
    }
    let members = [
        ("f.roi", roi(0, &in_pixels())),
        ("line.roi", roi(5, &in_pixels())),
        ("box.roi", roi(1, &[])),
        ("oval.roi", roi(2, &[])),
        ("__MACOSX/._f.roi", vec![0]),
    ];
    scratch.write("RoiSet.zip", zip(&members));
    let read = scratch.read("RoiSet.zip");
    assert_eq!(names(&read), ["RoiSet.zip#f", "RoiSet.zip#box", "RoiSet.zip#oval"]);
    assert!(read.iter().map(|shape| measure(shape, "area").round()).eq([1600.0, 6400.0, 5026.0]));
    scratch.write("a.roi", &roi(0, &in_pixels())[..80]);
    scratch.refuses("create other a.roi", 1, &["a.roi", "cut short"]);
}
