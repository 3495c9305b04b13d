//! Finding the specimen among furniture, the options that help to, and `ridx inspect`.

use std::f64::consts::PI;

use image::{GrayImage, Luma, Rgb, RgbImage};
use ridx::{StoredShape, Value};

use crate::support::{Scratch, column, measure, names, shared};

type Colour = [u8; 3];

const PAPER: Colour = [228, 226, 220];
const LEAF: Colour = [60, 110, 40];
const TABLE: Colour = [90, 60, 35];
const INK: Colour = [20, 20, 20];

/// The area of `specimen` at a radius of 1.
const SPECIMEN: f64 = PI * (1.0 + 0.25 * 0.25 / 2.0);

/// A made-up photograph of 480 by 360.
struct Scene(RgbImage);

impl Scene {
    fn new(ground: Colour) -> Self {
        Self(RgbImage::from_pixel(480, 360, Rgb(ground)))
    }

    fn with(mut self, colour: Colour, is_inside: impl Fn(f64, f64) -> bool) -> Self {
        for (x, y, pixel) in self.0.enumerate_pixels_mut() {
            if is_inside(f64::from(x) + 0.5, f64::from(y) + 0.5) {
                *pixel = Rgb(colour);
            }
        }
        self
    }

    /// With light that falls off to the left, and noise.
    fn save(mut self, scratch: &Scratch, name: &str) {
        let mut random = fastrand::Rng::with_seed(1);
        let width = f64::from(self.0.width());
        for (x, _, pixel) in self.0.enumerate_pixels_mut() {
            let light = 0.85 + 0.15 * f64::from(x) / width;
            pixel.0 = pixel.0.map(|channel| (f64::from(channel) * light + 6.0 * random.f64()) as u8);
        }
        self.0.save(scratch.path(name)).unwrap();
    }
}

/// Three lobes.
fn specimen(centre_x: f64, centre_y: f64, radius: f64) -> impl Fn(f64, f64) -> bool + Copy {
    move |x, y| {
        let (x, y) = (x - centre_x, y - centre_y);
        x.hypot(y) < radius * (1.0 + 0.25 * (3.0 * y.atan2(x)).cos())
    }
}

fn disc(centre_x: f64, centre_y: f64, radius: f64) -> impl Fn(f64, f64) -> bool {
    move |x, y| (x - centre_x).hypot(y - centre_y) < radius
}

/// A little askew, as a photograph has it.
fn block(left: f64, top: f64, width: f64, height: f64) -> impl Fn(f64, f64) -> bool {
    move |x, y| {
        let (x, y) = (x - left, y - top);
        (0.0..width).contains(&(x + 0.04 * y)) && (0.0..height).contains(&(y - 0.04 * x))
    }
}

#[track_caller]
fn assert_is(shape: &StoredShape, [x, y]: [f64; 2], area: f64) {
    let offset = (measure(shape, "x") - x).hypot(measure(shape, "y") - y);
    let is_right = offset < 0.03 * area.sqrt() + 0.5 && (measure(shape, "area") / area - 1.0).abs() < 0.05;
    assert!(is_right, "{}: {:?}, not {area} at {x},{y}", shape.id, shape.metadata);
}

#[test]
fn the_specimen_wins_over_what_it_lies_on_and_what_lies_beside_it() {
    let scratch = Scratch::new();
    let ruler = block(30.0, 270.0, 420.0, 50.0);
    let tick = |x: f64, y: f64| ruler(x, y) && x % 12.0 < 2.0 && y - 0.04 * x < 285.0;
    let card = block(320.0, 200.0, 130.0, 130.0);
    let aslant = |x: f64, y: f64| (30.0..330.0).contains(&y) && (x - 240.0).abs() < 110.0 + 0.35 * y;
    let scenes = [
        ("sheet", Scene::new(TABLE).with(PAPER, block(60.0, 30.0, 360.0, 290.0))),
        ("cut sheet", Scene::new(INK).with(PAPER, block(30.0, -40.0, 520.0, 370.0))),
        ("small sheet", Scene::new(TABLE).with(PAPER, block(140.0, 85.0, 130.0, 125.0))),
        ("dish", Scene::new(TABLE).with(PAPER, disc(240.0, 180.0, 170.0))),
        ("sheet aslant", Scene::new(TABLE).with(PAPER, aslant)),
        ("blue sheet aslant", Scene::new(TABLE).with([120, 170, 240], aslant)),
        ("cut dish", Scene::new(INK).with(PAPER, disc(230.0, 165.0, 190.0))),
        (
            "rounded tray",
            Scene::new(INK).with(PAPER, |x, y| {
                ((x - 240.0) / 200.0).abs().powi(3) + ((y - 180.0) / 150.0).abs().powi(3) < 1.0
            }),
        ),
        (
            "ruled paper",
            Scene::new(PAPER).with([130, 150, 200], |x, y| y % 24.0 < 2.0 || (60.0..62.0).contains(&x)),
        ),
        ("corners", Scene::new([0; 3]).with(PAPER, disc(240.0, 180.0, 260.0))),
        ("ruler", Scene::new(PAPER).with(INK, &ruler).with(PAPER, tick)),
        (
            "card",
            Scene::new(PAPER)
                .with(INK, &card)
                .with([200, 30, 30], |x, y| card(x, y) && x % 30.0 < 20.0 && y % 30.0 < 20.0),
        ),
        ("shadow", Scene::new(PAPER).with([150, 149, 145], specimen(212.0, 162.0, 40.0))),
        ("graph paper", Scene::new(PAPER).with([130, 150, 200], |x, y| x % 20.0 < 2.0 || y % 20.0 < 2.0)),
        ("like colours", Scene::new([45, 90, 30])),
    ];
    for (name, scene) in scenes {
        let name = format!("{}.jpg", name.replace(' ', "-"));
        scene.with(LEAF, specimen(200.0, 150.0, 40.0)).save(&scratch, &name);
        for options in ["", "--objects all"] {
            let read = scratch.read(&format!("{name} {options}"));
            assert_eq!(read.len(), 1, "{name} {options}");
            assert_is(&read[0], [200.0, 150.0], SPECIMEN * 1600.0);
            assert!(!read[0].metadata.contains_key("doubt"), "{name}: {:?}", read[0].metadata);
        }
    }
}

#[test]
fn a_rectangle_alone_is_the_specimen_and_the_ground_seen_through_it_is_a_hole() {
    let scratch = Scratch::new();
    let plate = Scene::new(PAPER).with(TABLE, block(100.0, 80.0, 260.0, 180.0));
    plate.with(PAPER, disc(170.0, 170.0, 30.0)).save(&scratch, "plate.png");
    let read = scratch.read("plate.png");
    assert!((measure(&read[0], "area") / (260.0 * 180.0 - PI * 900.0) - 1.0).abs() < 0.02);
    assert_eq!(measure(&read[0], "holes"), 1.0);

    // A marking is no hole, and a part of another colour is no other object.
    let body = specimen(240.0, 180.0, 100.0);
    let marked = Scene::new([128; 3]).with(INK, body).with([240, 200, 40], |x, y| body(x, y) && x > 290.0);
    marked.with([250; 3], disc(220.0, 180.0, 15.0)).save(&scratch, "marked.jpg");
    let read = scratch.read("marked.jpg");
    assert_is(&read[0], [240.0, 180.0], SPECIMEN * 1e4);
    assert_eq!(measure(&read[0], "holes"), 0.0);
}

#[test]
fn a_plain_specimen_with_a_mark_on_it_is_no_tray() {
    let scratch = Scratch::new();
    let egg = |x: f64, y: f64| (x - 240.0).hypot((y - 180.0) * (1.3 + (x - 240.0) / 600.0)) < 170.0;
    let area = (0..480 * 360).filter(|at| egg(f64::from(at % 480), f64::from(at / 480))).count() as f64;
    for (colour, is_doubted) in [([190, 200, 60], false), (PAPER, true)] {
        Scene::new([40, 60, 150])
            .with(colour, egg)
            .with(INK, specimen(240.0, 180.0, 30.0))
            .save(&scratch, "egg.jpg");
        let read = scratch.read("egg.jpg");
        assert!((measure(&read[0], "area") / area - 1.0).abs() < 0.03, "{:?}", read[0].metadata);
        assert_eq!(read[0].metadata.contains_key("doubt"), is_doubted);
    }

    let dark_leaf = Scene::new(PAPER).with([15, 25, 12], egg);
    dark_leaf.with([200, 170, 50], specimen(240.0, 180.0, 30.0)).save(&scratch, "lesion.jpg");
    assert!((measure(&scratch.read("lesion.jpg")[0], "area") / area - 1.0).abs() < 0.03);
}

#[test]
fn a_ruler_that_touches_the_specimen_is_cut_off_but_a_part_of_its_own_colour_is_not() {
    let scratch = Scratch::new();
    let bar = block(60.0, 218.0, 380.0, 40.0);
    let leaf = specimen(240.0, 160.0, 60.0);
    Scene::new(PAPER).with(LEAF, leaf).with(INK, &bar).save(&scratch, "ruler.jpg");
    let read = scratch.read("ruler.jpg");
    assert_is(&read[0], [240.0, 160.0], SPECIMEN * 3600.0);
    assert_eq!(read[0].metadata["doubt"], Value::from("it touches a ruler, which was cut off"));

    Scene::new(PAPER).with(LEAF, leaf).with(LEAF, &bar).save(&scratch, "part.jpg");
    assert!(measure(&scratch.read("part.jpg")[0], "area") > 0.95 * (SPECIMEN * 3600.0 + 380.0 * 40.0));
}

#[test]
fn all_objects_leaves_out_thin_strokes_and_keeps_specimens_in_other_light() {
    let scratch = Scratch::new();
    let mut scene = Scene::new([0; 3]);
    for (x, _, pixel) in scene.0.enumerate_pixels_mut() {
        pixel.0 = [20 + (x * x / 2000) as u8; 3];
    }
    for number in 0..8 {
        scene = scene.with([240; 3], specimen(40.0 + 57.0 * f64::from(number), 180.0, 14.0));
    }
    scene.with([240; 3], block(100.0, 80.0, 50.0, 3.0)).save(&scratch, "row.png");
    assert_eq!(scratch.read("row.png --objects all").len(), 8);
}

#[test]
fn a_mask_in_a_figure_s_margins_is_its_shape_and_a_plate_keeps_its_hole() {
    let scratch = Scratch::new();
    let panel =
        || Scene::new([255; 3]).with([0; 3], |x, y| (60.0..420.0).contains(&x) && (40.0..320.0).contains(&y));
    let star = |x: f64, y: f64| {
        (x - 240.0).hypot(y - 180.0) < 70.0 * (1.0 + 0.25 * (5.0 * (y - 180.0).atan2(x - 240.0)).cos())
    };
    panel().with([255; 3], star).0.save(scratch.path("figure.png")).unwrap();
    assert_is(&scratch.read("figure.png")[0], [240.0, 180.0], SPECIMEN * 4900.0);
    panel().with([255; 3], disc(240.0, 180.0, 70.0)).0.save(scratch.path("plate.png")).unwrap();
    assert_is(&scratch.read("plate.png")[0], [240.0, 180.0], 360.0 * 280.0 - PI * 4900.0);
}

#[test]
fn a_leaf_with_a_midrib_as_pale_as_the_paper_is_whole() {
    let scratch = Scratch::new();
    let leaf = specimen(720.0, 540.0, 360.0);
    // The crack is open in the photograph, and blurred shut on its small copy.
    Scene(RgbImage::from_pixel(1440, 1080, Rgb(PAPER)))
        .with(LEAF, |x, y| leaf(x, y) && (y - 540.0).abs() > 2.0)
        .save(&scratch, "leaf.png");
    assert_is(&scratch.read("leaf.png")[0], [720.0, 540.0], SPECIMEN * 360.0 * 360.0);
}

fn two_leaves(scratch: &Scratch, name: &str) {
    let sheet = Scene::new(TABLE).with(PAPER, block(30.0, 20.0, 430.0, 310.0));
    sheet
        .with(LEAF, specimen(150.0, 180.0, 50.0))
        .with(LEAF, specimen(330.0, 170.0, 46.0))
        .save(scratch, name);
}

#[test]
fn a_close_rival_is_a_doubt_which_a_pick_or_a_crop_settles() {
    let scratch = Scratch::new();
    two_leaves(&scratch, "two.jpg");
    let (_, said) = scratch.run("create index two.jpg", 0);
    assert!(
        said.contains("(another object is as likely): two.jpg") && said.contains("1 further object"),
        "{said}"
    );
    assert_eq!(scratch.read("two.jpg")[0].metadata["doubt"], Value::from("another object is as likely"));

    for options in
        ["--pick 340,160", "--crop 250,60,180,900", "--pick 340,160 --crop 100,50,350,250 --objects all"]
    {
        let read = scratch.read(&format!("two.jpg {options}"));
        assert!(read.len() == 1 && !read[0].metadata.contains_key("doubt"), "{options}");
        assert_is(&read[0], [330.0, 170.0], SPECIMEN * 46.0 * 46.0);
    }
    let sheet = &scratch.read("two.jpg --pick 240,60")[0];
    assert!((measure(sheet, "area") / (430.0 * 310.0) - 1.0).abs() < 0.02);
    assert_is(&scratch.read("two.jpg --pick 150,180 --scale 0.5")[0], [75.0, 90.0], SPECIMEN * 625.0);

    scratch.refuses("create no two.jpg --pick 500,10", 1, &["two.jpg", "outside the picture", "480 by 360"]);
    scratch.refuses("create no two.jpg --crop 0,400,9,9", 1, &["two.jpg", "outside the picture"]);
    for wrong in ["--pick 5", "--pick=-1,4", "--crop 1,2,0,4", "--scale 0", "--scale nan"] {
        scratch.refuses(&format!("create no two.jpg {wrong}"), 2, &["must"]);
    }
}

#[test]
fn a_table_gives_each_file_its_own_pick_crop_and_scale() {
    let scratch = Scratch::new();
    for name in ["a.jpg", "b.jpg", "c.jpg"] {
        two_leaves(&scratch, name);
    }
    let tables = [
        "file,Pick,crop,scale\na.jpg,\"330,170\",,0.1\nb,,250 60 180 220,2\nc.jpg,,,\n",
        "file;pick;crop;scale\na.jpg;330,170;;0,1\nb.jpg;;250,60,180,220;2\nc.jpg;150,180;;\n",
    ];
    for table in tables {
        scratch.write("table.csv", table);
        let read = scratch.read("a.jpg b.jpg c.jpg --metadata table.csv --scale 1");
        assert_is(&read[0], [33.0, 17.0], SPECIMEN * 4.6 * 4.6);
        assert_is(&read[1], [660.0, 340.0], SPECIMEN * 92.0 * 92.0);
        assert_is(&read[2], [150.0, 180.0], SPECIMEN * 2500.0);
    }
    scratch.write("table.csv", "file,crop\na.jpg,wheat\n");
    assert_eq!(scratch.read("a.jpg --metadata table.csv")[0].metadata["crop"], Value::from("wheat"));
    scratch.write("table.csv", "file,pick\na.jpg,330 170\nb.jpg,330\n");
    scratch.refuses("create no a.jpg b.jpg --metadata table.csv", 1, &["table.csv, line 3", "X,Y"]);
}

#[test]
fn seeds_that_touch_are_doubted_and_then_split() {
    let scratch = Scratch::new();
    let centres =
        [[80., 60.], [380., 70.], [240., 100.], [200., 220.], [245., 225.], [290., 232.], [90., 300.]];
    let mut scene = Scene::new([40, 70, 160]).with([245; 3], block(340.0, 290.0, 120.0, 50.0));
    for [x, y] in centres {
        scene = scene.with([215, 180, 120], disc(x, y, 24.0));
    }
    scene.save(&scratch, "seeds.jpg");
    let whole = scratch.read("seeds.jpg --objects all");
    let doubted: Vec<bool> = whole.iter().map(|shape| shape.metadata.contains_key("doubt")).collect();
    assert_eq!(doubted, [false, false, false, true, false]);

    let parted = scratch.read("seeds.jpg --objects all --split");
    assert_eq!(names(&parted), (0..7).map(|part| format!("seeds.jpg#{part}")).collect::<Vec<_>>());
    for (shape, centre) in parted.iter().zip(centres) {
        assert_is(shape, centre, PI * 576.0);
    }
    assert_is(&scratch.read("seeds.jpg --split --pick 245,225")[0], [245.0, 225.0], PI * 576.0);
}

#[test]
fn a_pen_line_is_what_it_goes_round_if_its_gaps_are_small() {
    let scratch = Scratch::new();
    let area_with_gaps = |gaps: &[[f64; 3]]| {
        let drawing = GrayImage::from_fn(480, 360, |x, y| {
            let (x, y) = (f64::from(x), f64::from(y));
            let is_on_line = specimen(240.0, 180.0, 100.0)(x, y) && !specimen(240.0, 180.0, 97.0)(x, y);
            let is_in_gap = gaps.iter().any(|&[gap_x, gap_y, radius]| disc(gap_x, gap_y, radius)(x, y));
            Luma([if is_on_line && !is_in_gap { 0 } else { 255 }])
        });
        drawing.save(scratch.path("drawn.png")).unwrap();
        measure(&scratch.read("drawn.png")[0], "area") / (SPECIMEN * 1e4)
    };
    for gaps in [&[][..], &[[363.0, 180.0, 5.0]], &[[363.0, 180.0, 4.0], [166.0, 180.0, 4.0]]] {
        assert!((area_with_gaps(gaps) - 1.0).abs() < 0.01, "{gaps:?}");
    }
    assert!(area_with_gaps(&[[363.0, 180.0, 30.0]]) < 0.1);
}

#[test]
fn inspect_names_every_shape_and_all_that_gave_none_and_draws_the_doubtful_first() {
    let scratch = Scratch::new();
    scratch.write("in/d.csv", "x,y\n0,0\n4,0\n4,3\n1,2\n");
    scratch.write("in/e.docx", "PK");
    Scene::new(PAPER).with(LEAF, specimen(200.0, 150.0, 40.0)).save(&scratch, "in/a<b>.jpg");
    two_leaves(&scratch, "in/b.jpg");
    Scene::new(PAPER).save(&scratch, "in/c.jpg");

    let lines = scratch.json("inspect in --html page.html");
    assert_eq!(column(&lines, "id"), ["in/e.docx", "in/a<b>.jpg", "in/b.jpg", "in/c.jpg", "in/d.csv#0"]);
    assert_eq!(column(&lines[..4], "read_as"), ["passed over", "photograph", "photograph", "passed over"]);
    assert!(lines[1]["doubt"].is_null() && lines[1]["coordinates"] == "pixels, y downward");
    assert_eq!(column(&lines[2..4], "doubt"), ["another object is as likely", "a blank image"]);
    assert_eq!(lines[4]["coordinates"], "planar, y upward");
    assert_eq!(scratch.list(""), ["in", "page.html"]);

    let page = std::fs::read_to_string(scratch.path("page.html")).unwrap();
    assert!(page.matches("data:image/jpeg").count() == 3 && !page.contains("<b>.jpg"));
    assert!(page.find("in/b.jpg").unwrap() < page.find("in/a&").unwrap() && page.contains("in/d.csv"));
    // Each pick that the page offers takes another thing.
    let picks = page.split("<title>pick ").skip(1).take(3).map(|rest| rest.split([':', '<']).next().unwrap());
    let area = |pick| measure(&scratch.read(&format!("in/b.jpg --pick {pick}"))[0], "area");
    let mut areas: Vec<f64> = picks.map(|pick| (area(pick) / 1000.0).round()).collect();
    areas.sort_by(f64::total_cmp);
    assert_eq!(areas, [7.0, 8.0, 133.0]);

    scratch.write("in/f.png", "not a picture");
    let (printed, said) = scratch.run("inspect in --format csv", 1);
    assert!(
        printed.contains("in/b.jpg") && printed.contains("in/f.png,unreadable") && said.contains("in/f.png")
    );
    assert_eq!(scratch.json("inspect in/c.jpg").len(), 1);
}

#[test]
fn real_photographs_give_their_specimens() {
    let Some(photos) = shared("photos") else { return };
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(photos.join("outlines.json")).unwrap();
    let truths: std::collections::BTreeMap<String, Vec<[f64; 2]>> = serde_json::from_str(&text).unwrap();
    let holds = |ring: &[[f64; 2]], [x, y]: [f64; 2]| {
        let sides = ring.iter().zip(ring.iter().cycle().skip(1));
        sides
            .filter(|(a, b)| {
                (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            })
            .count()
            % 2
            == 1
    };
    for (name, truth) in truths {
        let found = scratch.read(photos.join(&name).to_str().unwrap()).remove(0).outline.unwrap().points;
        let grid = (0..150).flat_map(|y| (0..115).map(move |x| [f64::from(x) * 8.0, f64::from(y) * 8.0]));
        let sides: Vec<[bool; 2]> = grid.map(|point| [holds(&truth, point), holds(&found, point)]).collect();
        let both = sides.iter().filter(|[a, b]| *a && *b).count();
        let either = sides.iter().filter(|[a, b]| *a || *b).count();
        assert!(both as f64 >= 0.85 * either as f64, "{name}: {both} of {either}");
    }
    for (name, count) in
        [("A2.jpeg", 4), ("beans_img.jpg", 10), ("soy_green.jpg", 9), ("soybean_touch.jpg --split", 30)]
    {
        assert_eq!(
            scratch.read(&format!("{}/many/{name} --objects all", photos.display())).len(),
            count,
            "{name}"
        );
    }
}
