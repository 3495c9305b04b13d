//! Silhouettes, photographs and label masks.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, Luma, Rgb, RgbImage, Rgba, RgbaImage, imageops,
};
use ridx::{Options, Shape, Value};
use serde_json::json;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::support::{Scratch, blob, hits, measure, names};

type Tiff<'a> = TiffEncoder<&'a mut Cursor<Vec<u8>>>;

/// How much of each pixel a shape covers, where `inside` takes points from -1 to 1 with y upward.
fn draw(side: u32, inside: impl Fn(f64, f64) -> bool) -> GrayImage {
    let at = |pixel: u32, sample: u32| f64::from(8 * pixel + 2 * sample + 1) / f64::from(4 * side) - 1.0;
    let covered = |x, y| (0..16).filter(|sample| inside(at(x, sample % 4), -at(y, sample / 4))).count();
    GrayImage::from_fn(side, side, |x, y| Luma([(covered(x, y) * 255 / 16) as u8]))
}

fn paint<P: image::Pixel>(grey: &GrayImage, colour: impl Fn(u8) -> P) -> ImageBuffer<P, Vec<P::Subpixel>> {
    ImageBuffer::from_fn(grey.width(), grey.height(), |x, y| colour(grey[(x, y)][0]))
}

#[test]
fn every_kind_of_picture_gives_the_outline_that_was_drawn() {
    let (scratch, ring) = (Scratch::new(), blob(7));
    let radius = |x: f64, y: f64| {
        let step = y.atan2(x).to_degrees().rem_euclid(360.0) / 1.8;
        let [a, b] = [0, 1].map(|next| ring[(step as usize + next) % 200]).map(|[x, y]| x.hypot(y));
        a + (b - a) * step.fract()
    };
    let grey = draw(400, |x, y| 5.0 * x.hypot(y) < radius(x, y));
    let blend = |from: [u8; 3], to: [u8; 3]| -> RgbImage {
        paint(&grey, |share| {
            Rgb([0, 1, 2].map(|c| {
                ((u32::from(from[c]) * u32::from(255 - share) + u32::from(to[c]) * u32::from(share)) / 255)
                    as u8
            }))
        })
    };
    let filled = || grey.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 127);
    let [left, right, top, bottom] = [
        filled().map(|p| p.0).min(),
        filled().map(|p| p.0).max(),
        filled().map(|p| p.1).min(),
        filled().map(|p| p.1).max(),
    ]
    .map(Option::unwrap);
    let (mut specked, leaf) = (grey.clone(), blend([90, 170, 230], [60, 130, 40]));
    (0..30).for_each(|speck| specked[(13 * speck + 2, 3 + speck % 5)] = Luma([255]));
    let alpha: RgbaImage = paint(&grey, |share| Rgba([0, 0, 0, share]));
    let pictures: [(&str, DynamicImage); 11] = [
        ("white.png", grey.clone().into()),
        ("black.bmp", paint(&grey, |share| Luma([255 - share])).into()),
        ("ones.png", paint(&grey, |share| Luma([share / 128])).into()),
        ("deep.tif", paint(&grey, |share| Luma([1000 + 9 * u16::from(share)])).into()),
        ("leaf.jpg", leaf.clone().into()),
        ("leaf.gif", leaf.clone().into()),
        ("pale.webp", blend([255; 3], [235, 230, 220]).into()),
        ("red on green.png", blend([0, 100, 0], [200, 41, 0]).into()),
        ("transparent.png", alpha.into()),
        ("specked.png", specked.into()),
        (
            "touching.png",
            imageops::crop_imm(&grey, left, top, right - left + 1, bottom - top + 1).to_image().into(),
        ),
    ];
    std::fs::create_dir(scratch.path("in")).unwrap();
    pictures.iter().for_each(|(name, picture)| picture.save(scratch.path(&format!("in/{name}"))).unwrap());

    // Orientation 6 says that the camera was turned a quarter clockwise.
    let (mut sideways, stored) = (Vec::new(), imageops::rotate270(&leaf));
    let mut encoder = JpegEncoder::new_with_quality(&mut sideways, 90);
    encoder
        .set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec())
        .unwrap();
    encoder.encode_image(&stored).unwrap();
    scratch.write("in/sideways.jpg", &sideways);

    scratch
        .index(&Options::new(), &[Shape::outline("drawn", ring.clone()), Shape::outline("other", blob(8))]);
    let answers = scratch.json("query index in");
    assert_eq!(answers.len(), pictures.len() + 1);
    for answer in &answers {
        let [own, other] = [0, 1].map(|rank| hits(answer)[rank]["distance"].as_f64().unwrap());
        assert!(own < other / 12.0 && hits(answer)[0]["angle"].as_f64().unwrap().abs() < 3.0, "{answer}");
    }
    for shape in scratch.read("in --objects all") {
        assert_eq!(
            (&shape.metadata["touches_border"], measure(&shape, "parts")),
            (&Value::Bool(shape.id.contains("touching")), 1.0)
        );
    }
    scratch.write("cut.jpg", &sideways[..sideways.len() / 2]);
    scratch.refuses("create cut cut.jpg", 1, &["cut.jpg", "cut short"]);
}

#[test]
fn two_discs_are_much_closer_to_each_other_than_to_a_square() {
    let scratch = Scratch::new();
    let hard = |grey: GrayImage| paint(&grey, |share| Luma([share / 128 * 255]));
    hard(draw(50, |x, y| x.hypot(y) < 0.8)).save(scratch.path("small.png")).unwrap();
    hard(draw(173, |x, y| (x - 0.03).hypot(y) < 0.7)).save(scratch.path("disc.png")).unwrap();
    hard(draw(90, |x, y| x.abs().max(y.abs()) < 0.7)).save(scratch.path("square.png")).unwrap();
    GrayImage::new(9, 9).save(scratch.path("blank.png")).unwrap();
    assert!(
        scratch.run("create index disc.png square.png blank.png", 0).1.contains("(a blank image): blank.png")
    );
    scratch.run("create coarser disc.png square.png --signature multiscale", 0);
    // The steps of so few pixels are a margin to `detailed`.
    for (index, ratio) in [("index", 3.0), ("coarser", 8.0)] {
        let answer = &scratch.json(&format!("query {index} small.png"))[0];
        let [disc, square] = [0, 1].map(|rank| hits(answer)[rank]["distance"].as_f64().unwrap());
        assert!(hits(answer)[0]["id"] == "disc.png" && disc < square / ratio, "{answer}");
    }
}

/// Two touching blocks, and a frame with an island of its own value in its hole.
fn mask(x: u32, y: u32) -> u8 {
    match (x, y) {
        (2..12, 2..12) => 1,
        (12..32, 2..12) => 3,
        (18..22, 28..32) => 2,
        (15..25, 25..35) => 0,
        (10..30, 20..40) => 2,
        _ => 0,
    }
}

#[test]
fn a_label_mask_of_any_depth_keeps_touching_objects_apart() {
    let scratch = Scratch::new();
    let values: Vec<u8> = (0..45 * 40).map(|index| mask(index % 40, index / 40)).collect();
    GrayImage::from_raw(40, 45, values.clone()).unwrap().save(scratch.path("8.png")).unwrap();
    ImageBuffer::from_fn(40, 45, |x, y| Luma([u16::from(mask(x, y))])).save(scratch.path("16.tif")).unwrap();
    let tiff = |name: &str, write: &dyn Fn(&mut Tiff)| {
        let mut bytes = Cursor::new(Vec::new());
        write(&mut TiffEncoder::new(&mut bytes).unwrap());
        scratch.write(name, bytes.into_inner());
    };
    tiff("32.tif", &|out| {
        out.write_image::<colortype::GrayI32>(40, 45, &values.iter().map(|&v| v.into()).collect::<Vec<_>>())
            .unwrap()
    });
    tiff("float.tif", &|out| {
        out.write_image::<colortype::Gray32Float>(
            40,
            45,
            &values.iter().map(|&v| v.into()).collect::<Vec<_>>(),
        )
        .unwrap()
    });
    tiff("palette.tif", &|out| {
        let mut image = out.new_image::<colortype::Gray8>(40, 45).unwrap();
        image.encoder().write_tag(Tag::PhotometricInterpretation, 3_u16).unwrap();
        image.write_data(&values).unwrap();
    });
    let mut palette = png::Encoder::new(std::fs::File::create(scratch.path("palette.png")).unwrap(), 40, 45);
    palette.set_color(png::ColorType::Indexed);
    palette.set_palette(&[0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]);
    palette.write_header().unwrap().write_image_data(&values).unwrap();

    for name in ["8.png", "16.tif", "32.tif", "float.tif", "palette.tif", "palette.png"] {
        for options in ["", "--objects labels"] {
            let read = scratch.read(&format!("{name} {options}"));
            assert_eq!(names(&read), [1, 2, 3].map(|value| format!("{name}#{value}")));
            let measures = |index: usize| {
                ["x", "y", "parts", "holes"].map(|field| (measure(&read[index], field) * 1e6).round() / 1e6)
            };
            assert_eq!([0, 1, 2].map(measures), [[7., 7., 1., 0.], [20., 30., 1., 1.], [22., 7., 1., 0.]]);
        }
    }
    GrayImage::from_fn(40, 45, |x, y| Luma([80 * mask(x, y)])).save(scratch.path("grey.png")).unwrap();
    assert_eq!(names(&scratch.read("grey.png --objects silhouette")), ["grey.png"]);
}

#[test]
fn a_coco_mask_is_the_same_packed_or_plain_and_as_an_image() {
    let scratch = Scratch::new();
    // Down the columns of a picture 6 wide and 40 high.
    let runs = [45, 30, 10, 30, 10, 5, 35, 5, 70];
    let annotation = |id, counts| json!({"id": id, "image_id": 4, "category_id": 9, "segmentation": {"size": [40, 6], "counts": counts}});
    let annotations = [annotation(1, json!(runs)), annotation(2, json!("]1n0:00WOi00S1"))];
    scratch.write("coco.json", json!({"annotations": annotations, "categories": [{"id": 9, "name": "hook"}], "images": [{"id": 4, "file_name": "a.jpg"}]}).to_string());
    let on = |x, y| matches!((x, y), (1 | 2, 5..35) | (3 | 4, 5..10));
    GrayImage::from_fn(6, 40, |x, y| Luma([u8::from(on(x, y))])).save(scratch.path("hook.png")).unwrap();
    scratch.run("create index coco.json", 0);
    let answer = &scratch.json("query index hook.png")[0];
    for hit in hits(answer) {
        assert!(
            hit["distance"].as_f64() < Some(1e-5)
                && hit["label"] == "hook"
                && hit["metadata"]["image"] == "a.jpg",
            "{hit}"
        );
    }
    assert_eq!(hits(answer).len(), 2);
}

#[test]
fn a_frame_a_turned_sheet_a_hot_pixel_or_uneven_light_is_not_the_object() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let inside = |x: u32, y: u32| (100..200).contains(&x) && (120..170).contains(&y);
    let ink = |x, y| if inside(x, y) { 30 } else { 245 };
    let out = |x: u32, y: u32| [x, y].map(|value| value.abs_diff(150));
    let pictures: [(&str, DynamicImage); 4] = [
        (
            "frame.png",
            GrayImage::from_fn(300, 300, |x, y| {
                Luma([if x.min(y) < 4 || x.max(y) > 296 { 0 } else { ink(x, y) }])
            })
            .into(),
        ),
        (
            "sheet.png",
            RgbaImage::from_fn(300, 300, |x, y| {
                Rgba([ink(x, y), ink(x, y), ink(x, y), 255 * u8::from(out(x, y).iter().sum::<u32>() < 153)])
            })
            .into(),
        ),
        (
            "hot.tif",
            ImageBuffer::from_fn(300, 300, |x, y| {
                Luma([if (x, y) == (9, 9) {
                    u16::MAX
                } else {
                    400 + 9 * u16::from(inside(x, y)) * 99 + random.u16(..20)
                }])
            })
            .into(),
        ),
        (
            "lit.jpg",
            GrayImage::from_fn(300, 300, |x, y| {
                Luma([if inside(x, y) {
                    40
                } else {
                    240 - (out(x, y).iter().map(|d| d * d).sum::<u32>() / 750) as u8
                }])
            })
            .into(),
        ),
    ];
    for (name, picture) in pictures {
        picture.save(scratch.path(name)).unwrap();
        assert!((measure(&scratch.read(name)[0], "area") / 5000.0 - 1.0).abs() < 0.03, "{name}");
    }
    GrayImage::from_fn(300, 300, |_, _| Luma([190 + random.u8(..14)]))
        .save(scratch.path("blank.jpg"))
        .unwrap();
    scratch.refuses("create index blank.jpg", 1, &["a blank image"]);

    // This is a U that is cropped close, or a block that touches the top.
    GrayImage::from_fn(300, 170, |x, y| Luma([if (100..200).contains(&x) && y < 50 { 0 } else { 255 }]))
        .save(scratch.path("u.png"))
        .unwrap();
    let areas = ["", "--background dark"]
        .map(|option| (measure(&scratch.read(&format!("u.png {option}"))[0], "area") / 1000.0).round());
    assert_eq!(areas, [5.0, 46.0]);
}

#[test]
fn a_flat_background_is_never_a_shape() {
    let scratch = Scratch::new();
    let tones = |background: u8, object: u8, frame: u8| {
        GrayImage::from_fn(90, 90, |x, y| match (x, y) {
            (20..50, 30..70) => Luma([object]),
            (1..89, 1..89) => Luma([background]),
            _ => Luma([frame]),
        })
    };
    for picture in [tones(30, 200, 30), tones(1, 2, 1), tones(255, 90, 0)] {
        picture.save(scratch.path("flat.png")).unwrap();
        let read = scratch.read("flat.png");
        assert!(
            read.len() == 1 && (measure(&read[0], "area") - 1200.0).abs() < 30.0,
            "{:?}",
            read[0].metadata
        );
    }
}
