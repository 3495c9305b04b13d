//! Pictures as their files declare them: orientation, the shape of pixels, palettes, colour models and stacks.

use std::io::Cursor;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use image::codecs::jpeg::{JpegEncoder, PixelDensity, PixelDensityUnit};
use image::{GrayImage, Luma, Rgb, RgbImage, Rgba, RgbaImage, imageops};
use ridx::formats::Inputs;
use ridx::{Error, Progress, StoredShape, Value};

use crate::support::{Scratch, measure, names};

const WIDTH: u32 = 64;
const HEIGHT: u32 = 80;

/// GDAL's tag, which is text.
const NO_DATA: u16 = 42113;

/// An F of 1,200 pixels, which no turn or flip leaves as it was.
fn is_f(x: u32, y: u32) -> bool {
    matches!((x, y), (10..20, 10..70) | (20..60, 10..20) | (20..40, 35..45))
}

fn f(ground: u8, ink: u8) -> GrayImage {
    GrayImage::from_fn(WIDTH, HEIGHT, |x, y| Luma([if is_f(x, y) { ink } else { ground }]))
}

fn place(shape: &StoredShape) -> [f64; 3] {
    ["x", "y", "area"].map(|field| measure(shape, field))
}

#[track_caller]
fn assert_is_f(scratch: &Scratch, input: &str) {
    f(0, 255).save(scratch.path("f.png")).unwrap();
    let read = scratch.read(&format!("f.png {input}"));
    let [[x, y, area], found] = [place(&read[0]), place(&read[1])];
    let is_right = (found[0] - x).hypot(found[1] - y) < 0.6 && (found[2] / area - 1.0).abs() < 0.05;
    assert!(read.len() == 2 && is_right, "{input}: {found:?}");
}

/// One page of a TIFF: its samples in one strip, and its tags. The numbers of a resolution are a fraction.
#[derive(Clone)]
struct Page {
    samples: Vec<u8>,
    /// If there are any, they take the place of the strip.
    tiles: Vec<Vec<u8>>,
    tags: std::collections::BTreeMap<u16, Vec<u16>>,
}

impl Page {
    fn grey(picture: &GrayImage) -> Self {
        let page = Self { samples: picture.to_vec(), tiles: Vec::new(), tags: Default::default() };
        page.with(256, &[picture.width() as u16])
            .with(257, &[picture.height() as u16])
            .with(258, &[8])
            .with(262, &[1])
    }

    fn with(mut self, tag: u16, values: &[u16]) -> Self {
        self.tags.insert(tag, values.to_vec());
        self
    }

    fn of(self, samples: impl IntoIterator<Item = u8>) -> Self {
        Self { samples: samples.into_iter().collect(), ..self }
    }
}

/// Written here from the specification, since no encoder at hand writes all of these.
fn tiff(pages: &[Page], is_big: bool, is_little_endian: bool) -> Vec<u8> {
    let number = |value: usize, size: usize| {
        let mut bytes = value.to_le_bytes()[..size].to_vec();
        if !is_little_endian {
            bytes.reverse();
        }
        bytes
    };
    let wide = if is_big { 8 } else { 4 };
    let mut file = if is_little_endian { b"II" } else { b"MM" }.to_vec();
    file.extend(if is_big { [number(43, 2), number(8, 2), number(0, 2)].concat() } else { number(42, 2) });
    let mut link = file.len();
    file.extend(number(0, wide));
    for page in pages {
        let mut tags: std::collections::BTreeMap<u16, (usize, usize, Vec<u8>)> = Default::default();
        let chunks = if page.tiles.is_empty() { std::slice::from_ref(&page.samples) } else { &page.tiles };
        let [places, sizes] = if page.tiles.is_empty() { [273, 279] } else { [324, 325] };
        for chunk in chunks {
            for (tag, value) in [(places, file.len()), (sizes, chunk.len())] {
                tags.entry(tag).or_insert((4, chunks.len(), Vec::new())).2.extend(number(value, 4));
            }
            file.extend(chunk);
        }
        for (&tag, values) in &page.tags {
            let (kind, count, size) = match tag {
                282 | 283 => (5, 1, 4),
                NO_DATA => (2, values.len(), 1),
                _ => (3, values.len(), 2),
            };
            tags.insert(
                tag,
                (kind, count, values.iter().flat_map(|&value| number(value.into(), size)).collect()),
            );
        }
        let mut directory = number(tags.len(), if is_big { 8 } else { 2 });
        for (tag, (kind, count, mut value)) in tags {
            if value.len() > wide {
                let place = file.len();
                file.append(&mut value);
                value = number(place, wide);
            }
            value.resize(wide, 0);
            directory.extend([number(tag.into(), 2), number(kind, 2), number(count, wide), value].concat());
        }
        let place = number(file.len(), wide);
        file[link..link + wide].copy_from_slice(&place);
        file.extend(directory);
        link = file.len();
        file.extend(number(0, wide));
    }
    file
}

#[test]
fn every_colour_model_of_tiff_is_read_in_both_sizes_and_byte_orders() {
    let scratch = Scratch::new();
    let plain = Page::grey(&f(0, 255));
    let each = |ground: &[u8], ink: &[u8]| -> Vec<u8> {
        plain.samples.iter().flat_map(|&tone| if tone == 0 { ground } else { ink }).copied().collect()
    };
    let packed = |bits: usize| -> Vec<u8> {
        plain
            .samples
            .chunks(8 / bits)
            .map(|tones| tones.iter().fold(0, |byte, tone| byte << bits | tone & 1))
            .collect()
    };
    let colour = plain.clone().with(277, &[3]).with(258, &[8; 3]);
    let mut jpeg = Vec::new();
    let leaf =
        RgbImage::from_fn(WIDTH, HEIGHT, |x, y| Rgb(if is_f(x, y) { [40, 120, 30] } else { [230; 3] }));
    JpegEncoder::new_with_quality(&mut jpeg, 95).encode_image(&leaf).unwrap();
    // A frame of zstd with one block that is not compressed.
    let block = (plain.samples.len() << 3 | 1).to_le_bytes();
    let zstd = [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x28], &block[..3], &plain.samples].concat();
    // The indices alternate, and only their colours show the shape.
    let shuffled = plain
        .samples
        .iter()
        .zip(0..)
        .map(|(&tone, index): (_, usize)| (index * index % 3) as u8 * 2 + tone % 2);
    let map: Vec<u16> =
        (0..768).map(|entry| if entry % 2 == 0 { 60_000 } else { 9000 + entry / 256 * 6000 }).collect();
    let pages = [
        ("one-bit", plain.clone().with(258, &[1]).with(262, &[0]).of(packed(1))),
        ("four-bit", plain.clone().with(258, &[4]).of(packed(4))),
        ("white-is-zero", plain.clone().with(262, &[0]).of(each(&[0], &[1]))),
        ("palette", plain.clone().with(262, &[3]).with(320, &map).of(shuffled)),
        (
            "grey-alpha",
            plain.clone().with(277, &[2]).with(258, &[8; 2]).with(338, &[2]).of(each(&[9, 0], &[9, 255])),
        ),
        ("colour", colour.clone().with(262, &[2]).of(each(&[9, 9, 200], &[200, 9, 9]))),
        ("deep", colour.clone().with(262, &[2]).with(258, &[16; 3]).of(each(&[1; 6], &[9; 6]))),
        (
            "inks",
            colour
                .clone()
                .with(277, &[4])
                .with(258, &[8; 4])
                .with(262, &[5])
                .of(each(&[0; 4], &[0, 0, 0, 255])),
        ),
        ("jpeg", colour.clone().with(262, &[6]).with(259, &[7]).with(530, &[1, 1]).of(jpeg)),
        ("zstd", plain.clone().with(259, &[50_000]).of(zstd)),
    ];
    for (name, page) in pages {
        for (is_big, is_little_endian) in [(false, false), (true, true)] {
            scratch
                .write(&format!("{name}.tif"), tiff(std::slice::from_ref(&page), is_big, is_little_endian));
            assert_is_f(&scratch, &format!("{name}.tif"));
        }
    }
}

#[test]
fn each_orientation_is_seen_upright_and_so_are_its_pick_and_crop() {
    let scratch = Scratch::new();
    let mut seen = f(0, 255);
    (50..78).for_each(|y| (30..62).for_each(|x| seen[(x, y)] = Luma([255 * u8::from(x + y > 100)])));
    let transposed = imageops::flip_horizontal(&imageops::rotate90(&seen));
    let stored = [
        seen.clone(),
        imageops::flip_horizontal(&seen),
        imageops::rotate180(&seen),
        imageops::flip_vertical(&seen),
        transposed.clone(),
        imageops::rotate270(&seen),
        imageops::rotate180(&transposed),
        imageops::rotate90(&seen),
    ];
    for (orientation, stored) in (1..).zip(stored) {
        let floats = stored.iter().flat_map(|&tone| (f32::from(tone) / 7.0).to_le_bytes());
        let page = Page::grey(&stored).with(274, &[orientation]).with(258, &[32]).with(339, &[3]).of(floats);
        scratch.write("turned.tif", tiff(&[page], false, true));
        assert_is_f(&scratch, "turned.tif");
        let corner = place(&scratch.read("turned.tif --objects all")[1]);
        assert!(corner[0] > 40.0 && corner[1] > 60.0, "{orientation}");
        for option in ["--pick 55,70", "--crop 25,48,39,32"] {
            assert_eq!(
                place(&scratch.read(&format!("turned.tif {option}"))[0]).map(f64::round),
                corner.map(f64::round)
            );
        }
    }
}

fn png(picture: &GrayImage, set_up: impl Fn(&mut png::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    set_up(&mut encoder);
    encoder.write_header().unwrap().write_image_data(picture).unwrap();
    bytes
}

fn palette_png(indices: &GrayImage, palette: &[u8]) -> Vec<u8> {
    png(indices, |encoder| {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.to_vec());
    })
}

#[test]
fn pixels_that_are_not_square_are_made_so() {
    let scratch = Scratch::new();
    let squat = GrayImage::from_fn(WIDTH, HEIGHT / 5, |x, y| Luma([255 * u8::from(is_f(x, 5 * y))]));
    let density = png::PixelDimensions { xppu: 500, yppu: 100, unit: png::Unit::Meter };
    scratch.write("squat.png", png(&squat, |encoder| encoder.set_pixel_dims(Some(density))));
    scratch
        .write("squat.tif", tiff(&[Page::grey(&squat).with(282, &[5, 2]).with(283, &[1, 2])], false, true));
    let mut jpeg = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 100);
    encoder.set_pixel_density(PixelDensity { density: (500, 100), unit: PixelDensityUnit::Inches });
    encoder.encode_image(&squat).unwrap();
    // What a camera appends may look like the start of another scan.
    scratch.write("squat.jpg", [&jpeg[..], b"\xff\xda more"].concat());
    for name in ["squat.png", "squat.tif", "squat.jpg"] {
        let [x, y, area] = place(&scratch.read(name)[0]);
        assert!((x - 27.5).abs() < 1.5 && (y - 32.5).abs() < 1.5 && area == 1200.0, "{name}: {x} {y} {area}");
    }
}

#[test]
fn a_dithered_picture_and_an_icon_are_each_one_shape() {
    let scratch = Scratch::new();
    let mut dithered =
        GrayImage::from_fn(4 * WIDTH, 4 * HEIGHT, |x, y| Luma([if is_f(x / 4, y / 4) { 70 } else { 215 }]));
    imageops::dither(&mut dithered, &imageops::BiLevel);
    dithered.save(scratch.path("dithered.png")).unwrap();
    let read = scratch.read("dithered.png");
    assert!(read.len() == 1 && (measure(&read[0], "area") / 16.0 / 1200.0 - 1.0).abs() < 0.05);

    let part = |x, y| if is_f(x, y) { 1 + u8::from(y > 30) } else { 0 };
    let colours = [[0; 4], [200, 0, 0, 255], [0, 0, 200, 255]];
    RgbaImage::from_fn(WIDTH, HEIGHT, |x, y| Rgba(colours[usize::from(part(x, y))]))
        .save(scratch.path("clear.png"))
        .unwrap();
    let indices = GrayImage::from_fn(WIDTH, HEIGHT, |x, y| Luma([part(x, y)]));
    scratch.write("white.png", palette_png(&indices, &[255, 255, 255, 200, 0, 0, 0, 0, 200]));
    for name in ["clear.png", "white.png"] {
        assert_is_f(&scratch, name);
        assert_eq!(scratch.read(&format!("{name} --objects labels")).len(), 2);
    }
}

/// Two discs with these labels, each within a band of another value.
fn discs(labels: [u8; 2], band: u8) -> GrayImage {
    GrayImage::from_fn(WIDTH, HEIGHT, |x, y| {
        let distance = f64::from(x.abs_diff(30)).hypot(f64::from((y % 40).abs_diff(20)));
        Luma([if distance < 12.0 { labels[y as usize / 40] } else { band * u8::from(distance < 15.0) }])
    })
}

#[test]
fn white_paper_and_a_void_band_are_no_labels() {
    let scratch = Scratch::new();
    let mut palette = vec![0, 0, 0, 128, 0, 0, 0, 128, 0];
    palette.resize(768, 224);
    scratch.write("void.png", palette_png(&discs([1, 2], 255), &palette));
    discs([1, 2], 255).save(scratch.path("grey-void.png")).unwrap();
    scratch.write("white.png", palette_png(&discs([1, 2], 0), &[255, 255, 255, 200, 0, 0, 150, 200, 150]));
    scratch.write("inverted.tif", tiff(&[Page::grey(&discs([1, 2], 0)).with(262, &[0])], false, true));
    let pixels = discs([1, 2], 0).iter().filter(|&&label| label == 1).count() as f64;
    for name in ["void.png", "grey-void.png", "white.png", "inverted.tif"] {
        let read = scratch.read(name);
        assert_eq!(names(&read), [1, 2].map(|value| format!("{name}#{value}")));
        assert!(read.iter().all(|shape| measure(shape, "area") == pixels), "{name}");
    }
    discs([1, 255], 0).save(scratch.path("label.png")).unwrap();
    assert_eq!(names(&scratch.read("label.png")), ["label.png#1", "label.png#255"]);
}

#[test]
fn a_mask_s_area_is_the_count_of_its_pixels() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(3);
    // Cells of 2 to 12 pixels across, with holes of any size.
    let mut mask = GrayImage::new(160, 16);
    for (x, y, pixel) in mask.enumerate_pixels_mut() {
        let label = x / 16 + 1;
        let distance = (f64::from(x % 16) - 7.5).hypot(f64::from(y) - 7.5);
        let is_hole = distance < 0.6 * f64::from(label) - 2.0 && random.u8(..5) == 0;
        pixel[0] = label as u8 * u8::from(distance < 0.5 + 0.6 * f64::from(label) && !is_hole);
    }
    mask.save(scratch.path("cells.png")).unwrap();
    let read = scratch.read("cells.png");
    assert!(read.len() == 10 && read.iter().any(|cell| measure(cell, "holes") > 1.0));
    for cell in read {
        let count = mask.iter().filter(|&&label| f64::from(label) == measure(&cell, "value")).count();
        assert_eq!(measure(&cell, "area"), count as f64, "{}", cell.id);
    }
}

#[test]
fn every_page_of_a_stack_is_read_and_a_table_joins_on_its_frames_and_values() {
    let scratch = Scratch::new();
    let smaller_copy = Page::grey(&GrayImage::from_fn(8, 8, |x, _| Luma([x as u8]))).with(254, &[1]);
    let frames = [[3, 5], [0, 0], [0, 5]].map(|labels| Page::grey(&discs(labels, 0)));
    let [first, blank, last] = frames;
    scratch.write("a.tif", tiff(&[first, smaller_copy, blank, last], false, true));
    let read = scratch.read("a.tif");
    assert_eq!(names(&read), ["a.tif#0#3", "a.tif#0#5", "a.tif#2#5"]);
    assert_eq!(["frame", "value"].map(|field| read[2].metadata[field].clone()), [2_i64, 5].map(Value::from));

    discs([3, 5], 0).save(scratch.path("b.png")).unwrap();
    discs([0, 5], 0).save(scratch.path("c.png")).unwrap();
    let joins = [
        ("a.tif", "file,frame,value,mass\na.tif,2,5,30\na.tif,0,3,10\na.tif,0,5,20\n"),
        ("b.png c.png", "label,mass,filename\n3,10,b\n5,30,c\n5,20,b\n"),
        ("a.tif", "label,frame,mass\n3,0,10\n5,0,20\n5,2,30\n"),
    ];
    for (inputs, table) in joins {
        scratch.write("regions.csv", table);
        let read = scratch.read(&format!("{inputs} --metadata regions.csv"));
        assert_eq!(read.iter().map(|shape| measure(shape, "mass")).collect::<Vec<_>>(), [10.0, 20.0, 30.0]);
        assert!(read.iter().all(|shape| shape.label.is_none()), "{table}");
    }
}

#[test]
fn a_tiff_whose_pages_go_round_in_a_circle_is_refused() {
    let scratch = Scratch::new();
    let mut bytes = tiff(&[Page::grey(&f(0, 255))], false, true);
    let end = bytes.len() - 4;
    bytes.copy_within(4..8, end);
    scratch.write("circle.tif", bytes);
    scratch.refuses("create index circle.tif", 1, &["circle.tif", "circle,"]);
}

#[test]
fn a_watcher_stops_a_picture_while_it_is_decoded() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::from_fn(600, 600, |_, _| Luma([random.u8(..)]))
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    // It is cut short, so only a stop before its end gives no other error.
    scratch.write("noise.png", &bytes.get_ref()[..300_000]);
    let looks = AtomicUsize::new(0);
    let watcher = move |_: Progress| {
        if looks.fetch_add(1, Relaxed) == 5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let outcome = Inputs::new([scratch.path("noise.png")]).watched(watcher).read(|_| Ok(()));
    assert!(matches!(outcome, Err(Error::Interrupted)), "{outcome:?}");
}

/// One tile's samples, as the `tiff` crate compresses a strip.
fn in_lzw(samples: &[u8]) -> Vec<u8> {
    use tiff::encoder::compression::{CompressionAlgorithm, Lzw};
    let mut packed = Vec::new();
    Lzw.write_to(&mut packed, samples).unwrap();
    packed
}

#[test]
fn tiles_are_read_in_lzw_and_in_planes() {
    let scratch = Scratch::new();
    for side in [16, 48, 128] {
        let tile = |left: u32, top: u32| {
            let samples =
                GrayImage::from_fn(side, side, |x, y| Luma([255 * u8::from(is_f(left + x, top + y))]));
            in_lzw(&samples)
        };
        let starts = |length: u32| (0..length).step_by(side as usize);
        let tiles: Vec<_> =
            starts(HEIGHT).flat_map(|top| starts(WIDTH).map(move |left| tile(left, top))).collect();
        let page = Page::grey(&f(0, 255)).with(259, &[5]).with(322, &[side as u16]).with(323, &[side as u16]);
        let planes = page.clone().with(258, &[8; 3]).with(262, &[2]).with(277, &[3]).with(284, &[2]);
        for page in [Page { tiles: [&*tiles; 3].concat(), ..planes }, Page { tiles, ..page }] {
            scratch.write("tiled.tif", tiff(&[page], false, true));
            assert_is_f(&scratch, "tiled.tif");
        }
    }
}

#[test]
fn hot_pixels_missing_values_and_opacity_do_not_set_the_range_of_tones() {
    let scratch = Scratch::new();
    let pixels = || (0..WIDTH * HEIGHT).map(|at| (at, is_f(at % WIDTH, at / WIDTH)));
    let tone = |at: u32, is_ink: bool| (if is_ink { 200 } else { 40 }) + (at * at % 7) as u16;
    let hot = |(at, is_ink)| {
        if at % 131 == 5 && at % WIDTH > 44 && at / WIDTH > 24 { u16::MAX } else { tone(at, is_ink) }
    };
    let missing = |(at, is_ink)| if at < 4 * WIDTH { -9999.0 } else { f32::from(tone(at, is_ink)) / 9.0 };
    let opaque = |(at, is_ink)| [f32::from(tone(at, is_ink)), 50.0, 50.0, 1.0];
    let page = || Page::grey(&f(0, 255));
    let colour = |channels: usize, bits| {
        page().with(262, &[2]).with(277, &[channels as u16]).with(258, &vec![bits; channels])
    };
    let pages = [
        page().with(258, &[16]).of(pixels().map(hot).flat_map(u16::to_le_bytes)),
        colour(3, 16).of(pixels().flat_map(|pixel| [hot(pixel); 3]).flat_map(u16::to_le_bytes)),
        page()
            .with(258, &[32])
            .with(339, &[3])
            .with(NO_DATA, &b"-9999\0".map(u16::from))
            .of(pixels().map(missing).flat_map(f32::to_le_bytes)),
        colour(4, 32)
            .with(339, &[3; 4])
            .with(338, &[2])
            .of(pixels().flat_map(opaque).flat_map(f32::to_le_bytes)),
    ];
    for (number, page) in pages.into_iter().enumerate() {
        scratch.write(&format!("{number}.tif"), tiff(&[page], false, true));
        assert_is_f(&scratch, &format!("{number}.tif"));
    }
}
