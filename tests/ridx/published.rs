//! Results on public data, against those that are published or were found by brute force elsewhere.

use image::{GrayImage, Luma};
use ridx::Index;

use crate::support::{Scratch, hits, shared, turn};

#[test]
fn an_image_that_is_turned_and_scaled_finds_its_original() {
    let Some(mpeg7) = shared("mpeg7") else { return };
    let scratch = Scratch::new();
    scratch.run(&format!("create index {}", mpeg7.display()), 0);
    let snapshot = Index::open(scratch.path("index")).unwrap().snapshot().unwrap();
    let errors = scratch.json("classify index --mirror")[0]["errors"].as_u64().unwrap();
    assert!(snapshot.len() == 1400 && errors <= 35, "{errors} errors");
    for name in ["camel-5.", "rat-09.", "guitar-11.", "elephant-2."] {
        let id = crate::support::ids(&snapshot).into_iter().find(|id| id.contains(name)).unwrap();
        let original = image::open(&id).unwrap().into_luma8();
        let (width, height) = (f64::from(original.width()), f64::from(original.height()));
        let side = 1.4 * width.hypot(height);
        let turned = GrayImage::from_fn(side as u32, side as u32, |x, y| {
            let [x, y] = turn([f64::from(x) - side / 2.0, side / 2.0 - f64::from(y)], -37.0);
            let [x, y] = [width / 2.0 + x / 1.3, height / 2.0 - y / 1.3];
            let inside = original.get_pixel_checked(x as u32, y as u32).filter(|_| x >= 0.0 && y >= 0.0);
            Luma([inside.unwrap_or(original.get_pixel(0, 0))[0]])
        });
        turned.save(scratch.path("turned.png")).unwrap();
        let answer = &scratch.json("query index turned.png")[0];
        let best = &hits(answer)[0];
        assert!(best["id"] == id && (best["angle"].as_f64().unwrap() - 37.0).abs() <= 3.0, "{name}: {best}");
    }
}

#[test]
fn leaving_one_out_gives_the_errors_of_brute_force() {
    let Some(ucr) = shared("ucr") else { return };
    for (set, total, errors) in [
        ("SwedishLeaf", 1125, [150, 130]),
        ("FaceAll", 2250, [46, 49]),
        ("OSULeaf", 442, [79, 57]),
        ("Adiac", 781, [223, 218]),
        ("ArrowHead", 211, [15, 18]),
        ("ShapesAll", 1200, [103, 78]),
    ] {
        let scratch = Scratch::new();
        scratch.run(&format!("create index {0}/{set}_TRAIN.tsv {0}/{set}_TEST.tsv", ucr.display()), 0);
        for (option, errors) in ["", "--mirror"].into_iter().zip(errors) {
            let found = &scratch.json(&format!("classify index {option}"))[0];
            assert!(
                found["total"] == total && found["errors"] == errors,
                "{set} {option}: {}",
                found["errors"]
            );
        }
    }
}

#[test]
fn the_default_signature_names_99_percent_of_kimia_and_of_buildings() {
    let Some(data) = shared("") else { return };
    for input in ["kimia216", "buildings --label name"] {
        let found = &Scratch::new().json(&format!("classify {}{input} --mirror", data.display()))[0];
        assert!(100 * found["errors"].as_u64().unwrap() <= found["total"].as_u64().unwrap(), "{input}");
    }
}

/// Each file with its options, the shapes that it gives, and those that it gives with `--objects all`.
const REAL_FILES: [(&str, usize, usize); 33] = [
    ("formats/coco/labelme_export.json", 12, 16),
    ("formats/coco/panoptic_rle.json", 50, 117),
    ("formats/coco/terrain_all_coco.json", 22, 22),
    ("formats/geojson/qupath_cells.geojson", 25, 25),
    // Two of its 103 rings lie along one parallel, and have no area. Two of Alaska's overlap.
    ("formats/geojson/us-states.json", 52, 100),
    ("formats/geojson/wilderness_newline_delimited.txt", 2, 2),
    ("formats/labels/bacteria_16bit.png", 160, 160),
    ("formats/labels/stardist_mask2d_16bit.tif", 65, 65),
    ("formats/labels/voc_objects_palette.png", 6, 10),
    ("formats/raster/bat-1.gif", 1, 1),
    ("formats/raster/bird_alpha.png", 1, 1),
    ("formats/raster/leaf.bmp", 1, 1),
    ("formats/raster/otolith.jpg", 1, 1),
    ("formats/scenes/apple_leaves_and_coin.jpg", 1, 9),
    ("formats/scenes/leaves_on_blue.jpg", 1, 6),
    ("formats/scenes/potato_leaves.jpg", 1, 3),
    ("formats/series/ArrowHead_TRAIN.ts", 36, 36),
    ("formats/series/Coffee_TRAIN", 28, 28),
    ("formats/series/Coffee_TRAIN.txt", 28, 28),
    ("formats/shp/nc.shp", 100, 108),
    // Two lines and a curve meet end to end.
    ("formats/svg/basic_shapes_transforms.svg", 6, 6),
    ("formats/svg/inkscape_closed_and_open.svg", 1, 1),
    ("formats/svg/phylopic_mouse_potrace.svg", 2, 2),
    ("formats/tps/backed_flakes_outlines.TPS", 10, 10),
    // In landmarks_and_curves.tps, four open curves make one ring.
    ("formats/tps", 14, 14),
    ("formats/wkt/atlanta_buildings.csv", 151, 151),
    ("formats/wkt/spacenet2_buildings.csv --geometry PolygonWKT_Pix", 171, 171),
    ("formats/wkt/spacenet2_buildings.csv --geometry PolygonWKT_Geo --coordinates lonlat", 171, 171),
    ("formats/xy/cells_blank_line_separated.txt", 30, 30),
    ("formats/xy/grapevine_blade_imagej.txt", 1, 1),
    ("formats/xy/mosquito_wings_long.csv", 126, 126),
    ("buildings --label name", 5010, 5010),
    ("kimia216", 216, 216),
];

#[test]
fn real_files_give_their_counts_and_their_exports_match_them() {
    let Some(data) = shared("") else { return };
    for (input, largest, all) in REAL_FILES {
        let scratch = Scratch::new();
        for (objects, expected) in [("all", all), ("largest", largest)] {
            scratch.run(&format!("create {objects} {}{input} --objects {objects}", data.display()), 0);
            assert_eq!(scratch.json(&format!("info {objects}"))[0]["shapes"], expected, "{input}, {objects}");
        }
        let exported = if input.contains("series") { "out.csv" } else { "out.geojsonl" };
        scratch.run(&format!("export largest {exported}"), 0);
        let mut worst = 0_f64;
        for answer in scratch.json(&format!("query largest {exported} -k 1")) {
            let best = &hits(&answer)[0];
            let (is_own, distance) = (
                answer["query"].as_str().unwrap().ends_with(best["id"].as_str().unwrap()),
                best["distance"].as_f64().unwrap(),
            );
            // Some files hold several copies of a shape.
            assert!((is_own && distance < 0.2) || distance < 0.01, "{answer}");
            worst = worst.max(distance);
        }
        println!("{input}: exports are within {worst:.4}");
    }
}

#[test]
fn a_building_is_the_same_in_pixels_and_in_degrees() {
    let Some(file) = shared("formats/wkt/spacenet2_buildings.csv") else { return };
    let (scratch, file) = (Scratch::new(), file.display());
    scratch.refuses(
        &format!("create index {file}"),
        1,
        &["--geometry PolygonWKT_Pix or --geometry PolygonWKT_Geo"],
    );
    scratch.refuses(&format!("create index {file} --geometry polygonwkt_geo"), 1, &["--coordinates"]);
    scratch.run(&format!("create index {file} --geometry PolygonWKT_Geo --coordinates lonlat"), 0);
    // These pixels are square in degrees, and not on the ground, so only the way up can be compared.
    let turns = scratch.json(&format!("query index {file} --geometry PolygonWKT_Pix --mirror -k 1"));
    let own: Vec<_> = turns
        .iter()
        .filter(|answer| answer["query"] == hits(answer)[0]["id"])
        .map(|answer| &hits(answer)[0])
        .collect();
    assert!(
        own.len() > 20 && own.iter().filter(|hit| hit["mirrored"] == false).count() * 10 >= own.len() * 9
    );
}
