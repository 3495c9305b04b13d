//! Outlines and series in text, in every format and as people really save them.

use ridx::{Options, Shape, Signature, StoredShape, Value};
use serde_json::json;

use crate::support::{Scratch, hits, measure, names};

/// An F, which is not its own mirror image, with y upward. Its area is 16.
pub const F: [[f64; 2]; 10] =
    [[0., 0.], [2., 0.], [2., 2.], [3., 2.], [3., 3.], [2., 3.], [2., 4.5], [4., 4.5], [4., 6.], [0., 6.]];

pub fn each(between: &str, point: impl Fn(f64, f64) -> String) -> String {
    F.map(|[x, y]| point(x, y)).join(between)
}

pub fn ring(place: impl Fn(f64, f64) -> [f64; 2]) -> Vec<[f64; 2]> {
    F.iter().chain(&F[..1]).map(|&[x, y]| place(x, y)).collect()
}

pub fn feature(ring: Vec<[f64; 2]>, properties: serde_json::Value) -> serde_json::Value {
    json!({"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}})
}

/// Metres from a point at 60° north, where a degree is 55,800 m east and 111,412 m north.
fn on_earth(longitude: f64) -> Vec<[f64; 2]> {
    ring(|x, y| [(longitude + x / 55_800.0 + 180.0) % 360.0 - 180.0, 60.0 + y / 111_412.0])
}

pub fn shapefile(scratch: &Scratch, name: &str, rings: &[Vec<[f64; 2]>], system: &str) {
    use shapefile::{Point, Polygon, PolygonRing, dbase};
    let table = dbase::TableWriterBuilder::new().add_character_field("kind".try_into().unwrap(), 9);
    let mut writer = shapefile::Writer::from_path(scratch.path(&format!("{name}.shp")), table).unwrap();
    let rings =
        rings.iter().map(|ring| PolygonRing::Outer(ring.iter().map(|&[x, y]| Point::new(x, y)).collect()));
    let mut row = dbase::Record::default();
    row.insert("kind".to_owned(), "letter".to_owned().into());
    writer.write_shape_and_record(&Polygon::with_rings(rings.collect()), &row).unwrap();
    scratch.write(&format!("{name}.prj"), system);
}

#[test]
fn the_same_visible_shape_matches_itself_in_every_format() {
    let scratch = Scratch::new();
    let collection = |feature| json!({"type": "FeatureCollection", "features": [feature]}).to_string();
    let files = [
        ("plain.txt", each("\n", |x, y| format!("{x} {y}"))),
        ("long.csv", format!("id,point,x,y\n{}", each("\n", |x, y| format!("f,{x}{y},{x},{y}")))),
        (
            "wide.csv",
            format!(
                "name,{}\nf,{}",
                (1..=10).map(|n| format!("x{n},y{n}")).collect::<Vec<_>>().join(","),
                each(",", |x, y| format!("{x},{y}"))
            ),
        ),
        (
            "outline.tps",
            format!(
                "LM=0\nOUTLINES=1\nPOINTS=10\n{}\nID=f\nSCALE=0.5",
                each("\n", |x, y| format!("{} {}", 2. * x, 2. * y))
            ),
        ),
        (
            "metres.csv",
            format!("name,WKT\nf,\"POLYGON (({}))\"", each(", ", |x, y| format!("{} {y} 0", x + 5e5))),
        ),
        (
            "bare.wkt",
            format!(
                "SRID=4326;POLYGON(({}))",
                on_earth(5.0).iter().map(|[x, y]| format!("{x} {y}")).collect::<Vec<_>>().join(",")
            ),
        ),
        ("degrees.geojson", collection(feature(on_earth(10.0), json!({})))),
        ("dateline.geojson", feature(on_earth(179.99998), json!(null)).to_string()),
        ("projected.geojson", collection(feature(ring(|x, y| [x + 1e7, y + 1e7]), json!({})))),
        (
            "qupath.geojson",
            json!([feature(ring(|x, y| [x, 9. - y]), json!({"objectType": "cell"}))]).to_string(),
        ),
        (
            "coco.json",
            json!({"annotations": [{"id": 7, "segmentation": [ring(|x, y| [x, 9. - y]).concat()]}]})
                .to_string(),
        ),
        (
            "results.json",
            json!([{"score": 0.9, "segmentation": [ring(|x, y| [x, 9. - y]).concat()]}]).to_string(),
        ),
        (
            "drawing.svg",
            format!(
                "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><rect width='9' height='9'/><g transform='translate(1 8) scale(1 -1)'><polygon points='{}'/></g></svg>",
                each(" ", |x, y| format!("{x},{y}"))
            ),
        ),
    ];
    files.iter().for_each(|(name, text)| scratch.write(&format!("all/{name}"), text));
    shapefile(&scratch, "all/globe", &[on_earth(-70.0)], "GEOGCS[\"WGS 84\"]");
    shapefile(&scratch, "all/grid", &[ring(|x, y| [x, y])], "PROJCS[\"a grid\",GEOGCS[\"WGS 84\"]]");
    scratch.write("all/README", "Letters.\nThere is 1 in each file.\n");
    scratch.write("all/package.json", r#"{"name": "letters"}"#);
    scratch.write("all/.DS_Store", [0, 0, 0, 1]);

    scratch.index(&Options::new(), &[Shape::outline("F", F)]);
    let answers = scratch.json("query index all");
    assert_eq!(answers.len(), files.len() + 2);
    for answer in &answers {
        assert!(
            hits(answer)[0]["distance"].as_f64() < Some(1e-4) && hits(answer)[0]["shift"] == 0,
            "{answer}"
        );
    }
    let stored = scratch.read("all");
    assert!(stored.iter().all(|shape| (measure(shape, "area") - 16.0).abs() < 0.01), "{stored:?}");
    let dateline = stored.iter().find(|shape| shape.id.contains("dateline")).unwrap();
    assert!(
        (measure(dateline, "x").abs() - 180.0).abs() < 1e-4 && (measure(dateline, "y") - 60.0).abs() < 1e-4
    );

    scratch.run("create all.ridx all", 0);
    scratch.run("export all.ridx out.geojsonl", 0);
    for (again, original) in scratch.read("out.geojsonl").iter().zip(&stored) {
        assert_eq!(
            (&again.id, again.outline.as_ref().unwrap().frame),
            (&format!("out.geojsonl#{}", original.id), original.outline.as_ref().unwrap().frame)
        );
        assert!(
            ["x", "y", "area"]
                .iter()
                .all(|field| (measure(again, field) - measure(original, field)).abs() < 0.01),
            "{again:?}"
        );
    }
}

#[test]
fn large_regions_have_their_true_areas() {
    let scratch = Scratch::new();
    let cap: Vec<_> = (0..=36)
        .map(|step| [f64::from(step * 10 - 180), -80.0])
        .chain([[180.0, -90.0], [-180.0, -90.0]])
        .collect();
    let block = vec![[-109.0, 37.0], [-102.0, 37.0], [-102.0, 41.0], [-109.0, 41.0]];
    scratch.write("regions.geojsonl", format!("{}\n{}", feature(cap, json!({})), feature(block, json!({}))));
    // By the formula for a zone of the WGS 84 ellipsoid.
    for (shape, area) in scratch.read("regions.geojsonl").iter().zip([3.9086e12, 2.6922e11]) {
        assert!((measure(shape, "area") / area - 1.0).abs() < 1e-3, "{:?}", shape.metadata);
    }
}

fn npy(kind: &str, is_fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn an_array_that_is_a_mask_is_never_stored_as_series() {
    let scratch = Scratch::new();
    let plane =
        |value: fn(u8, u8) -> u8| (0..40).flat_map(|y| (0..30).map(move |x| value(x, y))).collect::<Vec<_>>();
    scratch
        .write("one.npy", npy("|b1", "False", "40, 30", &plane(|x, y| u8::from(x > 9 && y > 9 && y < 30))));
    assert!((measure(&scratch.read("one.npy")[0], "area") - 400.0).abs() < 2.0);

    scratch.write("two.npy", npy("|u1", "False", "40, 30", &plane(|x, y| u8::from(x > 9) * (1 + y / 20))));
    scratch.write("series.npy", npy("|u1", "False", "40, 30", &plane(|x, y| x * (y % 5))));
    assert_eq!(names(&scratch.read("two.npy")), ["two.npy#1", "two.npy#2"]);
    assert_eq!(scratch.read("series.npy --objects labels")[39].series.len(), 30);
}

#[test]
fn arrays_of_any_type_and_order_read_alike() {
    let (scratch, value) =
        (Scratch::new(), |shape: i16, channel: i16, t: i16| 100 * shape + 10 * channel + t);
    let c_order: Vec<i16> =
        (0..3).flat_map(|s| (0..2).flat_map(move |c| (0..8).map(move |t| value(s, c, t)))).collect();
    let fortran: Vec<i16> =
        (0..8).flat_map(|t| (0..2).flat_map(move |c| (0..3).map(move |s| value(s, c, t)))).collect();
    let write =
        |kind: &str, order: &str, data: Vec<u8>| scratch.write("a.npy", npy(kind, order, "3, 2, 8", &data));
    for (kind, order, data) in [
        ("<f4", "False", c_order.iter().flat_map(|&v| f32::from(v).to_le_bytes()).collect()),
        (">f8", "True", fortran.iter().flat_map(|&v| f64::from(v).to_be_bytes()).collect()),
        ("<i2", "True", fortran.iter().flat_map(|v| v.to_le_bytes()).collect()),
    ] {
        write(kind, order, data);
        let read: Vec<f32> = scratch
            .read(&format!("a.npy --signature {}", Signature::Raw))
            .into_iter()
            .flat_map(|shape| shape.series)
            .collect();
        assert!(read.into_iter().eq(c_order.iter().map(|&v| f32::from(v))));
    }
    write(
        "<f4",
        "False",
        (0..48).flat_map(|index| if index == 40 { f32::NAN } else { 1.0 }.to_le_bytes()).collect(),
    );
    scratch.refuses("create index a.npy", 1, &["a.npy, row 2", "NaN"]);
    write("<f4", "False", vec![0; 100]);
    scratch.refuses("create index a.npy", 1, &["a.npy", "bytes long"]);
}

#[test]
fn features_give_their_parts_keys_labels_and_fields() {
    let scratch = Scratch::new();
    let square = |x: f64, side: f64| json!([[x, 0], [x + side, 0], [x + side, side], [x, side], [x, 0]]);
    let geometry = |kind: &str, points| json!({"type": kind, "coordinates": points});
    let features = [
        json!({"id": "isles", "properties": {"name": "A", "area": "large", "more": {"depth": 3}}, "geometry": geometry("MultiPolygon", json!([[square(500., 1.)], [square(510., 9.), square(512., 1.)]]))}),
        json!({"geometry": null}),
        json!({"geometry": geometry("LineString", json!([[0, 0], [5, 5], [9, 0]]))}),
        json!({"id": "flat", "geometry": geometry("Polygon", json!([[[0, 0], [1, 1], [2, 2], [0, 0]]]))}),
        json!({"properties": {"name": "B"}, "geometry": geometry("Polygon", json!([[[0, 0], [4, 0], [0, 3]]]))}),
    ];
    scratch.write("map.json", json!({"features": features}).to_string());
    let read = scratch.read("map.json --label NAME");
    assert_eq!(names(&read), ["map.json#isles", "map.json#4"]);
    assert_eq!(
        ["area", "parts", "holes", "more.depth"].map(|field| measure(&read[0], field)),
        [80.0, 2.0, 1.0, 3.0]
    );
    assert_eq!(
        (read[0].label.as_deref(), &read[0].metadata["given_area"]),
        (Some("A"), &Value::from("large"))
    );
    assert_eq!(
        names(&scratch.read("map.json --objects all --id-from name")),
        ["map.json#A#0", "map.json#A#1", "map.json#B"]
    );

    let (_, said) = scratch.run("create index map.json", 0);
    for words in [
        "1 file as GeoJSON",
        "(a ring with no area): map.json#flat",
        "map.json#1, map.json#2",
        "1 further part",
        "1 hole",
        "2 shapes",
    ] {
        assert!(said.contains(words), "{said}");
    }
    scratch.refuses("create other map.json --label kind", 1, &["\"kind\"", "name"]);
}

#[test]
fn holes_are_told_from_parts_in_svg_and_shapefiles() {
    let scratch = Scratch::new();
    let circle =
        |x: u32, r: u32| format!("M{} 50 a{r} {r} 0 1 0 {} 0 a{r} {r} 0 1 0 -{} 0z", x - r, 2 * r, 2 * r);
    let path = [circle(50, 10), circle(50, 40), circle(50, 20), circle(150, 5)].concat();
    scratch.write(
        "rings.svg",
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg'><image href='rings.svg'/><path id='o' d='{path}'/></svg>"
        ),
    );
    let rings = [(50.0, 10.0), (50.0, 40.0), (50.0, 20.0), (150.0, 5.0)];
    let circle = |(x, r): (f64, f64)| {
        (0..=720)
            .map(|step| crate::support::turn([r, 0.0], f64::from(step) / 2.0))
            .map(|[dx, y]| [x + dx, y])
            .collect()
    };
    shapefile(&scratch, "rings", &rings.map(circle), "PROJCS[]");
    for name in ["rings.svg", "rings.shp"] {
        let radius = |shape: &StoredShape| {
            ((measure(shape, "area") / std::f64::consts::PI).sqrt() * 10.0).round() / 10.0
        };
        let found: Vec<_> = scratch
            .read(&format!("{name} --objects all"))
            .iter()
            .map(|shape| (radius(shape), measure(shape, "holes")))
            .collect();
        assert_eq!(found, [(10.0, 0.0), (34.6, 1.0), (5.0, 0.0)], "{name}");
    }
}

#[test]
fn every_damaged_file_is_listed_or_else_skipped_whole() {
    let scratch = Scratch::new();
    let good = feature(on_earth(0.0), json!({})).to_string() + "\n";
    let damaged = [
        (
            "cut.geojson",
            r#"{"features": [{"geometry": {"type": "Pol"#.to_owned(),
            "line 1: the JSON is cut short",
        ),
        ("deep.csv", format!("wkt\n\"POLYGON (1 {})\"", "(".repeat(99_999)), "line 2: the WKT is nested"),
        (
            "deep.json",
            format!(
                r#"{{"geometry": null, "properties": {}1{}}}"#,
                r#"{"a":"#.repeat(99_999),
                "}".repeat(99_999)
            ),
            "nested more than 128",
        ),
        (
            "deep.svg",
            format!(
                "<svg xmlns='http://www.w3.org/2000/svg'>{}{}</svg>",
                "<g>".repeat(99_999),
                "</g>".repeat(99_999)
            ),
            "limit",
        ),
        ("empty.png", String::new(), "no PNG"),
        ("large.geojsonl", good.repeat(20_000) + "{\"geometry\": 5}", "line 20001"),
        (
            "mask.json",
            json!({"annotations": [{"segmentation": {"size": [99_999, 99_999], "counts": [1]}}]}).to_string(),
            "record 0: the image is 99999 by",
        ),
        ("short.tps", "LM=0\nOUTLINES=1\nPOINTS=9\n1 2\nID=a".to_owned(), "line 3: this promises 9"),
        ("typo.txt", "1 2\r\n3 4\r\n\r\n5 6\r\n7 O\r\n2 9\r\n".to_owned(), "line 5: column 2 holds \"O\""),
    ];
    damaged.iter().for_each(|(name, text, _)| scratch.write(&format!("in/{name}"), text));
    scratch.write("in/good.geojson", &good);
    let (_, said) = scratch.run("create index in", 1);
    for ((name, _, cause), line) in damaged.iter().zip(said.lines().skip(1)) {
        assert!(line.contains(name) && line.contains(cause), "{line}");
    }
    assert!(said.contains("9 files could not be read") && scratch.list(".") == ["in"]);
    assert_eq!(names(&scratch.read("in --skip-unreadable")), ["in/good.geojson#0"]);
    scratch.write("notes/README.md", "None yet.");
    scratch.refuses("create index notes", 1, &["no shape was found", "README.md"]);
}

#[test]
fn an_array_is_read_by_what_it_holds() {
    let scratch = Scratch::new();
    let floats =
        |values: &mut dyn Iterator<Item = f64>| values.flat_map(f64::to_le_bytes).collect::<Vec<_>>();
    let plane = |value: &dyn Fn(f64, f64) -> f64| {
        floats(&mut (0..4096).map(|at| value(f64::from(at % 64), f64::from(at / 64))))
    };
    let radius = |x: f64, y: f64| (x - 30.0).hypot(y - 30.0);
    scratch.write("mask.npy", npy("<f8", "False", "64, 64", &plane(&|x, y| f64::from(radius(x, y) < 20.0))));
    assert!((measure(&scratch.read("mask.npy")[0], "area") / 1257.0 - 1.0).abs() < 0.01);
    assert_eq!(scratch.read("mask.npy --as series").len(), 64);
    scratch.refuses("create index mask.npy --signature zscore", 1, &["--as picture or --as series"]);

    scratch.write(
        "soft.npy",
        npy(
            "<f8",
            "False",
            "64, 64",
            &plane(&|x, y| 1.0 / (1.0 + (2.0 * (radius(x, y) - 20.0)).exp()) + 1e-4 * (x * y).sin()),
        ),
    );
    scratch.refuses("create index soft.npy", 1, &["--as picture"]);
    assert_eq!(scratch.read("soft.npy --signature multiscale").len(), 1);

    let padded = |x: f64, y: f64| if x < 12.0 { (x * y + 0.5).sin() } else { 0.0 };
    scratch.write("series.npy", npy("<f8", "False", "64, 64", &plane(&padded)));
    assert_eq!(scratch.read("series.npy").len(), 64);

    let short = F.iter().flatten().copied().chain([f64::NAN; 4]);
    scratch.write("outlines.npy", npy("<f8", "False", "2, 12, 2", &floats(&mut short.clone().chain(short))));
    assert!(scratch.read("outlines.npy").iter().map(|shape| measure(shape, "area").round()).eq([16.0, 16.0]));
}

#[test]
fn standard_input_is_read_once_its_format_is_named() {
    let scratch = Scratch::new();
    scratch.write("f.csv", format!("x,y\n{}", each("\n", |x, y| format!("{x},{y}"))));
    let run = |line: &str| {
        scratch.command(line).stdin(std::fs::File::open(scratch.path("f.csv")).unwrap()).output().unwrap()
    };
    assert!(String::from_utf8_lossy(&run("create index -").stderr).contains("--as FORMAT"));
    assert!(run("create index - --as csv").status.success());
    assert!(
        String::from_utf8_lossy(&run("query index - --as points --format csv").stdout)
            .contains("stdin#0,stdin#0,0.0,")
    );
}

#[test]
fn a_format_that_is_not_read_is_named_with_a_way_to_convert_it() {
    let scratch = Scratch::new();
    for (name, text, words) in [
        ("a.kml", "<kml/>", ["KML", "ogr2ogr"]),
        ("a.xlsx", "PK", ["Excel", "CSV"]),
        ("a.json", r#"{"type": "Topology", "objects": {"a": {"geometries": []}}}"#, ["TopoJSON", "ogr2ogr"]),
        ("b.json", r#"{"geometryType": "esriGeometryPolygon", "features": []}"#, ["Esri", "ogr2ogr"]),
        ("c.json", r#"{"a.jpg": {"regions": [{"shape_attributes": {}}]}}"#, ["VGG", "COCO"]),
        ("a.xml", "<annotations><image/></annotations>", ["CVAT", "COCO"]),
        ("a.wkt", "CURVEPOLYGON (CIRCULARSTRING (0 0, 1 1, 0 0))", ["arcs", "ogr2ogr"]),
    ] {
        scratch.write(name, text);
        scratch.refuses(&format!("create index {name}"), 1, &words);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_dangling_link_is_passed_over_and_a_name_that_is_not_text_is_refused() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    scratch.write("in/f.txt", each("\n", |x, y| format!("{x} {y}")));
    std::os::unix::fs::symlink("gone.txt", scratch.path("in/link.txt")).unwrap();
    assert!(scratch.run("create index in", 0).1.contains("(a link that leads nowhere): in/link.txt"));
    std::fs::copy(
        scratch.path("in/f.txt"),
        scratch.path("in").join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")),
    )
    .unwrap();
    scratch.refuses("create other in", 1, &["caf\\xe9.txt", "not UTF-8"]);
    assert_eq!(names(&scratch.read("in --skip-unreadable")), ["in/f.txt#0"]);
}

#[test]
fn json_s_fields_keep_their_digits_and_their_text() {
    let scratch = Scratch::new();
    let properties = r#"{"cell": 617700169958293505, "huge": 123456789012345678901234, "share": 0.1, "none": NaN, "word": "NaN \" NaN"}"#;
    scratch.write("a.json", feature(on_earth(0.0), json!("?")).to_string().replace("\"?\"", properties));
    let fields = &scratch.read("a.json")[0].metadata;
    let expected: [Value; 4] = [
        617_700_169_958_293_505_i64.into(),
        "123456789012345678901234".into(),
        0.1.into(),
        "NaN \" NaN".into(),
    ];
    assert_eq!(["cell", "huge", "share", "word"].map(|name| fields[name].clone()), expected);
    assert!(!fields.contains_key("none"));

    let text = feature(on_earth(0.0), json!({"name": "?"})).to_string();
    scratch.write(
        "latin.json",
        text.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect::<Vec<_>>(),
    );
    let units = format!("\u{feff}{text}")
        .encode_utf16()
        .map(|unit| if unit == 63 { 0xd800 } else { unit })
        .collect::<Vec<_>>();
    scratch.write("broken.json", units.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["latin.json", "broken.json"] {
        scratch.refuses(&format!("create index {name}"), 1, &[name, "not UTF-8"]);
    }
}
