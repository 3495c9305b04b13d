//! Coordinates as files declare them, and the map and the units that an index remembers.

use std::f64::consts::FRAC_PI_4;

use serde_json::{Value, json};

use crate::inputs::{feature, ring, shapefile};
use crate::support::{Scratch, hits, measure, names};

const RADIUS: f64 = 6_378_137.0;

const GEOGCS: &str = r#"GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;

/// An F of 160,000 square metres, at 60° north.
fn in_degrees() -> Vec<[f64; 2]> {
    ring(|x, y| [40.0 + x / 558.0, 60.0 + y / 1114.12])
}

/// By the textbook's formula.
fn in_mercator() -> Vec<[f64; 2]> {
    let project = |[longitude, latitude]: [f64; 2]| {
        [RADIUS * longitude.to_radians(), RADIUS * (FRAC_PI_4 + latitude.to_radians() / 2.0).tan().ln()]
    };
    in_degrees().into_iter().map(project).collect()
}

fn collection(crs: &str, ring: Vec<[f64; 2]>) -> String {
    json!({"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": crs}}, "features": [feature(ring, json!({}))]}).to_string()
}

fn nearest(scratch: &Scratch, line: &str) -> f64 {
    hits(&scratch.json(line)[0])[0]["distance"].as_f64().unwrap()
}

#[test]
fn a_projected_map_gives_the_shape_and_size_on_the_ground() {
    let scratch = Scratch::new();
    scratch.write("degrees.json", feature(in_degrees(), json!({})).to_string());
    scratch.run("create index degrees.json", 0);
    let points = in_mercator().iter().map(|[x, y]| format!("{x} {y}")).collect::<Vec<_>>();
    scratch.write("named.json", collection("urn:ogc:def:crs:EPSG::3857", in_mercator()));
    scratch.write(
        "late.json",
        format!(r#"{{"features": [{}], "crs": {{"name": "epsg:3857"}}}}"#, feature(in_mercator(), json!({}))),
    );
    scratch.write("srid.wkt", format!("SRID=3857;POLYGON(({}))", points.join(",")));
    scratch.write("told.txt", points.join("\n"));
    let in_feet = in_degrees()
        .iter()
        .map(|point| point.map(|degrees| RADIUS * degrees.to_radians() / 0.3048))
        .collect();
    let carree = format!(
        r#"PROJCS["feet",{GEOGCS},PROJECTION["Plate_Carree"],PARAMETER["Central_Meridian",0.0],UNIT["Foot",0.3048]]"#
    );
    shapefile(&scratch, "feet", &[in_feet], &carree);
    for input in ["named.json", "late.json", "srid.wkt", "told.txt --crs EPSG:3857", "feet.shp"] {
        assert!(nearest(&scratch, &format!("query index {input}")) < 2e-3, "{input}");
        assert!((measure(&scratch.read(input)[0], "area") / 160_000.0 - 1.0).abs() < 0.01, "{input}");
    }
    let (_, said) = scratch.run("create other named.json", 0);
    assert!(said.contains("Coordinates: EPSG:3857, measured on the ground in metres."), "{said}");
    assert!(
        (measure(&scratch.read("named.json --coordinates planar")[0], "area") / 640_000.0 - 1.0).abs() < 0.01
    );
}

#[test]
fn a_property_never_says_what_the_coordinates_are() {
    let scratch = Scratch::new();
    for properties in [
        json!({"crs": "EPSG:27700"}),
        json!({"crs": {"name": "EPSG:3857"}}),
        json!({"object_type": "cell"}),
        json!({"objectType": "house", "isLocked": true}),
    ] {
        scratch.write("a.json", feature(in_degrees(), properties.clone()).to_string());
        assert!((measure(&scratch.read("a.json")[0], "area") / 160_000.0 - 1.0).abs() < 0.01, "{properties}");
    }
}

#[test]
fn coordinates_that_cannot_be_placed_are_refused() {
    let scratch = Scratch::new();
    let swapped = ring(|x, y| [60.0 + y / 1114.12, -150.0 + x / 558.0]);
    for (text, words) in [
        (collection("EPSG:999999", in_mercator()), "EPSG:999999"),
        (collection("EPSG:32632", ring(|x, y| [x + 9e7, y])), "off the map"),
        (collection("EPSG:4326", in_mercator()), "no longitude and latitude"),
        (collection("EPSG:4326", swapped.clone()), "--coordinates latlon"),
        (feature(swapped, json!({})).to_string(), "--coordinates latlon"),
    ] {
        scratch.write("a.json", text);
        scratch.refuses("create index a.json", 1, &["a.json", words]);
    }
    assert!(
        (measure(&scratch.read("a.json --coordinates latlon")[0], "area") / 160_000.0 - 1.0).abs() < 0.01
    );
}

#[test]
fn an_index_converts_to_its_own_map_and_exports_it() {
    let scratch = Scratch::new();
    scratch.write("mercator.json", collection("EPSG:3857", in_mercator()));
    scratch.write("degrees.json", feature(in_degrees(), json!({})).to_string());
    scratch.run("create index mercator.json", 0);
    scratch.run("append index degrees.json", 0);
    let info = &scratch.json("info index")[0];
    assert_eq!([&info["crs"], &info["units"]], ["EPSG:3857", "metres"]);
    let [x, y] = in_mercator()[0];
    let near = format!("--where x>{x} --where x<{} --where y>{y} --where y<{}", x + 800.0, y + 1200.0);
    assert_eq!(hits(&scratch.json(&format!("query index degrees.json {near}"))[0]).len(), 2);

    for name in ["out.geojson", "out.geojsonl"] {
        scratch.run(&format!("export index {name}"), 0);
        assert!(std::fs::read_to_string(scratch.path(name)).unwrap().contains("urn:ogc:def:crs:EPSG::3857"));
        for shape in scratch.read(name) {
            assert!((measure(&shape, "area") / 160_000.0 - 1.0).abs() < 0.01);
            assert!(
                shape.outline.unwrap().points.iter().any(|point| (point[0] - x).hypot(point[1] - y) < 0.1)
            );
        }
    }
}

#[test]
fn a_datum_that_a_prj_only_names_is_shifted() {
    // The Ordnance Survey's worked example, at Caister. WGS 84 lies 130 m from the grid's own datum there.
    let airy = r#"GEOGCS["GCS_OSGB_1936",DATUM["D_OSGB_1936",SPHEROID["Airy_1830",6377563.396,299.3249646]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;
    let parameters = r#"PARAMETER["False_Easting",400000.0],PARAMETER["False_Northing",-100000.0],PARAMETER["Central_Meridian",-2.0],PARAMETER["Scale_Factor",0.9996012717],PARAMETER["Latitude_Of_Origin",49.0]"#;
    let prj = format!(
        r#"PROJCS["British_National_Grid",{airy},PROJECTION["Transverse_Mercator"],{parameters},UNIT["Meter",1.0]]"#
    );
    for text in [&prj, "EPSG:27700"] {
        let [longitude, latitude] =
            text.parse::<ridx::Crs>().unwrap().to_degrees([651_409.9, 313_177.3]).unwrap();
        assert!(
            (longitude - 1.71605).abs() < 1e-4 && (latitude - 52.65798).abs() < 1e-4,
            "{longitude}, {latitude}"
        );
    }
}

#[test]
fn sizes_are_converted_or_else_refused_and_a_shape_alone_always_matches() {
    let scratch = Scratch::new();
    let drawing = |unit: &str| {
        let points =
            ring(|x, y| [x, 9.0 - y]).iter().map(|[x, y]| format!("{x},{y}")).collect::<Vec<_>>().join(" ");
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='900{unit}' height='900{unit}' viewBox='0 0 9 9'><polygon points='{points}'/></svg>"
        )
    };
    scratch.write("mm.svg", drawing("mm"));
    scratch.write("px.svg", drawing("px"));
    scratch.write(
        "map.json",
        feature(ring(|x, y| [x / 558_000.0, 60.0 + y / 1_114_120.0]), json!({})).to_string(),
    );
    scratch.run("create raw map.json --signature raw", 0);
    assert!(nearest(&scratch, "query raw mm.svg") < 1e-3);
    for command in ["query", "append"] {
        scratch.refuses(&format!("{command} raw px.svg"), 1, &["px.svg", "in pixels", "in metres"]);
    }

    let shapes = scratch.read("map.json mm.svg px.svg");
    assert!(
        shapes
            .iter()
            .zip([0.16, 0.16, 160_000.0])
            .all(|(shape, area)| (measure(shape, "area") / area - 1.0).abs() < 1e-3),
        "{:?}",
        names(&shapes)
    );
    scratch.run("create index map.json mm.svg px.svg", 0);
    let count =
        |filter: &str| hits(&scratch.json(&format!("query index px.svg --radius 0.01 {filter}"))[0]).len();
    assert_eq!([count(""), count("--where area>0.1 --where size_in!=pixels")], [3, 2]);
    scratch.refuses("query index px.svg --where area>0.1", 1, &["px.svg#0", "in pixels", "in metres"]);
    scratch.refuses("delete index --where x>0", 1, &["its x is in", "EPSG:4326"]);
    assert_eq!(scratch.json("info raw")[0]["crs"], Value::from("EPSG:4326"));
}

#[test]
fn heights_and_grads_change_no_shape() {
    let scratch = Scratch::new();
    let heights = r#"VERTCS["EGM96",VDATUM["EGM96"],PARAMETER["Direction",1.0],UNIT["Meter",1.0]]"#;
    let mercator = format!(r#"PROJCS["m",{GEOGCS},PROJECTION["Mercator"],UNIT["Meter",1.0]]"#);
    let on_ellipsoid: ridx::Crs = mercator.parse().unwrap();
    let projected = in_degrees().into_iter().map(|point| on_ellipsoid.from_degrees(point).unwrap()).collect();
    shapefile(&scratch, "heights", &[projected], &format!("{mercator},{heights}"));
    let in_grads = in_degrees().into_iter().map(|point| point.map(|degrees| degrees / 0.9)).collect();
    let grads = GEOGCS
        .replace("GCS_WGS_1984", "g")
        .replace(r#""Degree",0.0174532925199433"#, r#""Grad",0.01570796326794897"#);
    shapefile(&scratch, "grads", &[in_grads], &grads);
    for input in ["heights.shp", "grads.shp"] {
        assert!((measure(&scratch.read(input)[0], "area") / 160_000.0 - 1.0).abs() < 0.01, "{input}");
    }
}

#[test]
fn bare_points_join_a_map_but_no_map_is_forced_on_them() {
    let scratch = Scratch::new();
    scratch.write("map.json", collection("EPSG:3857", in_mercator()));
    scratch.write("bare.txt", in_mercator().iter().map(|[x, y]| format!("{x} {y}\n")).collect::<String>());
    scratch.run("create index map.json", 0);
    scratch.run("append index bare.txt", 0);
    assert_eq!(hits(&scratch.json("query index map.json --where area<170000")[0]).len(), 2);

    scratch.run("create bare bare.txt", 0);
    scratch.run("append bare map.json", 0);
    assert!(scratch.json("info bare")[0]["crs"].is_null());
    scratch.refuses("query bare map.json --where area>1", 1, &["size_in"]);
}
