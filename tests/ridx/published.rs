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
    assert_eq!(snapshot.len(), 1400);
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
fn swedish_leaves_have_the_published_error() {
    let Some(ucr) = shared("ucr") else { return };
    let scratch = Scratch::new();
    scratch
        .run(&format!("create index {0}/SwedishLeaf_TRAIN.tsv {0}/SwedishLeaf_TEST.tsv", ucr.display()), 0);
    let snapshot = Index::open(scratch.path("index")).unwrap().snapshot().unwrap();
    let errors = [false, true].map(|mirror| {
        let nearest = |id: &str| snapshot.query().k(1).mirror(mirror).search_id(id).unwrap().hits.remove(0);
        snapshot.shapes().map(Result::unwrap).filter(|shape| nearest(&shape.id).label != shape.label).count()
    });
    assert_eq!((snapshot.len(), errors), (1125, [150, 130]));
}
