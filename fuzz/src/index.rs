//! Alters the file that `RIDX_FUZZ` names, `manifest` or `segment`, repairs its checksums, and uses the index.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use ridx::{Index, Method, Options, Result, Shape, Signature, Writer};

#[path = "../../tests/ridx/reseal.rs"]
mod reseal;

const FILES: [&str; 2] = ["manifest.ridx", "segment-000001.ridx"];

fn shape(number: u32) -> Shape {
    let bulge = |seed: u32| f64::from(number * seed % 17) / 9.0;
    let points = [[0.0, 0.0], [3.0 + bulge(1), 0.0], [4.0, 1.0 + bulge(5)], [bulge(11), 3.0]];
    Shape::outline(format!("a#{number}"), points).with_source("a").with_label("b").with_field("c", "d")
}

static SOUND: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let options =
        Options::new().signature(Signature::Radius).length(16).centres(3).polynomial(2).size_weight(0.1);
    let mut writer = Writer::create(folder.path(), &options).unwrap();
    writer.add_all(&(0..24).map(shape).collect::<Vec<_>>()).and_then(|()| writer.commit()).unwrap();
    let mut writer = Index::open(folder.path()).unwrap().writer().unwrap();
    writer.delete("a#3").and_then(|()| writer.commit()).unwrap();
    FILES.map(|name| fs::read(folder.path().join(name)).unwrap())
});

/// Any of these may fail, but none may panic or hang.
fn exercise(index: &Index) -> Result<()> {
    let snapshot = index.snapshot()?;
    for method in [Method::Auto, Method::Paper, Method::Scan, Method::Polynomial] {
        let query = snapshot.query().k(2).mirror(true).method(method);
        let _ = (query.search(&shape(99)), query.search_id("a#5"), query.dtw(10.0).search_id("a#6"));
    }
    let _ = (snapshot.shapes().count(), snapshot.filter(&["area>9".parse()?]), index.verify());
    let mut writer = index.writer()?;
    writer.add(&shape(100))?;
    writer.commit()
}

libfuzzer_sys::fuzz_target!(|patches: &[u8]| {
    let [mut manifest, mut segment] = SOUND.clone();
    let file = if std::env::var("RIDX_FUZZ").is_ok_and(|name| name == "manifest") {
        &mut manifest
    } else {
        &mut segment
    };
    // Most of a page is padding, so the second byte's top bit keeps a patch near its start.
    for &[page, high, low, value] in patches.as_chunks().0 {
        let at = (usize::from(page) << 12
            | usize::from(if high < 128 { high & 15 } else { 0 }) << 8
            | usize::from(low))
            % file.len();
        file[at] = value;
    }
    reseal::segment(&mut segment, &mut manifest);
    let folder = tempfile::tempdir().unwrap();
    FILES
        .iter()
        .zip([manifest, segment])
        .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let _ = Index::open(folder.path()).and_then(|index| exercise(&index));
});
