//! Whatever happens to an index's files, a query gives the right answer or a clear error.

use std::fs;

use ridx::{Error, Hit, Index, Method, Options, PAGE_SIZE, Result, Shape, Signature};

use crate::reseal;
use crate::support::{Scratch, blob};

const MANIFEST: &str = "index/manifest.ridx";
const SEGMENT: &str = "index/segment-000001.ridx";

/// Two segments, with every region and a deleted shape.
fn sample() -> Scratch {
    let (scratch, shape) = (Scratch::new(), |n: u64| {
        Shape::outline(format!("s{n}"), blob(n).into_iter().step_by(20)).with_label("a")
    });
    let index = scratch.index(
        &Options::new().signature(Signature::Radius).length(32).polynomial(2).size_weight(0.1),
        &(0..700).map(shape).collect::<Vec<_>>(),
    );
    let mut writer = index.writer().unwrap();
    writer.add_all(&[shape(700), shape(701)]).and_then(|()| writer.delete("s3")).unwrap();
    writer.commit().unwrap();
    scratch
}

/// Queries that between them read every region.
fn answers(scratch: &Scratch) -> Vec<Result<Vec<Hit>>> {
    let ask = |round: usize| {
        let snapshot = Index::open(scratch.path("index"))?.snapshot()?;
        let (query, shape) = (snapshot.query().k(3), Shape::outline("query", blob(1000)));
        let answer = match round {
            0 => query.search(&shape),
            1 => query.mirror(true).search_id("s5"),
            2 => query.method(Method::Paper).search(&shape),
            3 => query.dtw(5.0).search(&shape),
            4 => query.method(Method::Polynomial).search_id("s5"),
            _ => snapshot.filter(&["area>29".parse()?])?.query().search(&shape),
        };
        Ok(answer?.hits)
    };
    (0..6).map(ask).collect()
}

fn verify(scratch: &Scratch) -> Result<()> {
    Index::open(scratch.path("index"))?.verify().map(drop)
}

/// Returns `verify`'s error.
fn expect_damage(scratch: &Scratch, right: &[Result<Vec<Hit>>], file: &str) -> Error {
    for (found, right) in answers(scratch).into_iter().zip(right) {
        match found {
            Ok(hits) => assert_eq!(&hits, right.as_ref().unwrap()),
            Err(error) => assert!(error.to_string().contains(file), "{error}"),
        }
    }
    let error = verify(scratch).unwrap_err();
    assert!(error.to_string().contains(file), "{error}");
    error
}

#[test]
fn a_flipped_bit_in_any_page_is_found_and_named() {
    let (scratch, mut random, mut flips) = (sample(), fastrand::Rng::with_seed(1), 0);
    let right = answers(&scratch);
    for name in scratch.list("index").iter().filter(|name| name.ends_with(".ridx")) {
        let file = format!("index/{name}");
        let whole = fs::read(scratch.path(&file)).unwrap();
        // A manifest is so short that each byte takes a turn.
        let step = if file == MANIFEST { 1 } else { PAGE_SIZE };
        for start in (0..whole.len()).step_by(step) {
            let mut bytes = whole.clone();
            bytes[start + random.usize(..step)] ^= 1 << random.u8(..8);
            scratch.write(&file, bytes);
            match expect_damage(&scratch, &right, name) {
                Error::Damaged { page, .. } => assert_eq!(page, (step > 1).then_some((start / step) as u64)),
                other => {
                    assert!(matches!(other, Error::NewerFormat { .. }) && (8..12).contains(&start), "{other}")
                }
            }
            flips += 1;
        }
        scratch.write(&file, whole);
    }
    println!("{flips} flips");
    verify(&scratch).unwrap();
}

#[test]
fn a_file_that_is_cut_short_grown_or_missing_is_found_and_named() {
    let scratch = sample();
    let right = answers(&scratch);
    for name in scratch.list("index").iter().filter(|name| name.ends_with(".ridx")) {
        let file = format!("index/{name}");
        let whole = fs::read(scratch.path(&file)).unwrap();
        let size = whole.len();
        for length in
            [0, 1, 11, size / 2, size.saturating_sub(PAGE_SIZE), size - 1, size + 1, size + PAGE_SIZE]
        {
            scratch.write(
                &file,
                whole.iter().copied().chain(std::iter::repeat(0)).take(length).collect::<Vec<_>>(),
            );
            expect_damage(&scratch, &right, name);
        }
        fs::remove_file(scratch.path(&file)).unwrap();
        expect_damage(&scratch, &right, name);
        // Without a manifest to say what is dead, no writer may clear anything away.
        let before = scratch.list("index");
        scratch.refuses("compact index", 1, &[name]);
        scratch.refuses("query index --id s5", 1, &[name]);
        assert_eq!(scratch.list("index"), before);
        scratch.write(&file, whole);
    }
}

#[test]
fn another_index_s_segment_is_not_taken_for_this_one_s() {
    let [ours, theirs] = [1, 2].map(|seed| {
        let scratch = Scratch::new();
        scratch.index(&Options::new(), &[Shape::outline("a", blob(seed))]);
        scratch
    });
    ours.copy(theirs.path(SEGMENT), SEGMENT);
    ours.refuses("info index", 1, &["not the segment that the manifest names"]);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let scratch = sample();
    let mut bytes = fs::read(scratch.path(MANIFEST)).unwrap();
    bytes[8] = 77;
    reseal::manifest(&mut bytes);
    scratch.write(MANIFEST, bytes);
    scratch.refuses("query index --id s5", 1, &["format version 77", "upgrade"]);
}

/// Changes a segment as if it had been wrong when it was written.
fn rewrite_segment(scratch: &Scratch, change: impl FnOnce(&mut [u8])) {
    let [mut segment, mut manifest] = [SEGMENT, MANIFEST].map(|name| fs::read(scratch.path(name)).unwrap());
    change(&mut segment);
    reseal::segment(&mut segment, &mut manifest);
    scratch.write(SEGMENT, segment);
    scratch.write(MANIFEST, manifest);
}

#[test]
fn an_outline_in_an_unknown_frame_is_damage() {
    let scratch = Scratch::new();
    scratch.index(&Options::new(), &[Shape::outline("a", blob(1))]);
    // The last three pages are the outlines, the look-up and the checksums.
    rewrite_segment(&scratch, |segment| segment[segment.len() - 3 * PAGE_SIZE + 40] = 99);
    scratch.refuses("verify index", 1, &["unknown frame"]);
    scratch.refuses("export index out.geojsonl", 1, &["unknown frame"]);
}

#[test]
fn a_table_of_regions_that_does_not_fit_the_segment_is_damage() {
    const TABLE: usize = 712 + 8 * 28;
    // An unknown region, a repeated one, and a size that the counts rule out.
    for (byte, value) in [(TABLE, 99), (TABLE + 16, 1), (TABLE + 8, 1)] {
        let scratch = Scratch::new();
        scratch.index(&Options::new(), &[Shape::outline("a", blob(1))]);
        rewrite_segment(&scratch, |segment| segment[byte] = value);
        scratch.refuses("info index", 1, &["the header does not describe"]);
    }
}

/// As if the file had been wrong when it was written. Some bytes, such as those of a label, are free.
#[test]
fn verify_finds_what_checksums_cannot() {
    let (scratch, mut random) = (sample(), fastrand::Rng::with_seed(2));
    let [segment, manifest] = [SEGMENT, MANIFEST].map(|name| fs::read(scratch.path(name)).unwrap());
    let alter = |at: usize, bits: u8| {
        let (mut segment, mut manifest) = (segment.clone(), manifest.clone());
        segment[at] ^= bits;
        reseal::segment(&mut segment, &mut manifest);
        scratch.write(SEGMENT, segment);
        scratch.write(MANIFEST, manifest);
    };
    alter(0, 0);
    verify(&scratch).unwrap();
    let distances = |hits: Result<Vec<Hit>>| {
        hits.ok().map(|hits| hits.iter().map(|hit| hit.distance).collect::<Vec<_>>())
    };
    let right: Vec<_> = answers(&scratch).into_iter().map(distances).take(4).collect();

    let mut causes = String::new();
    for page in 0..segment.len() / PAGE_SIZE - 1 {
        let used = segment[page * PAGE_SIZE..][..PAGE_SIZE].iter().rposition(|&byte| byte != 0).unwrap_or(0);
        for _ in 0..4 {
            alter(page * PAGE_SIZE + random.usize(..=used) / 4 * 4 + 3, 0x41);
            let found: Vec<_> = answers(&scratch).into_iter().map(distances).take(4).collect();
            match verify(&scratch) {
                Ok(()) => assert_eq!(found, right),
                Err(error) => causes += &error.to_string(),
            }
        }
    }
    for cause in [
        "the axes are",
        "a box is",
        "centre's sketch",
        "magnitudes do",
        "a sketch does",
        "a PAA",
        "its DL",
        "past the end",
        "look-up",
    ] {
        assert!(causes.contains(cause), "no damage was blamed on {cause:?}");
    }
}

/// Flips a bit in a page of the segment, in place, as a failing disk might between two reads.
#[cfg(unix)]
fn flip_under_open_snapshots(scratch: &Scratch, page: u64) {
    use std::os::unix::fs::FileExt;
    let file = fs::File::options().read(true).write(true).open(scratch.path(SEGMENT)).unwrap();
    let mut byte = [0];
    file.read_exact_at(&mut byte, page * PAGE_SIZE as u64).unwrap();
    file.write_all_at(&[byte[0] ^ 1], page * PAGE_SIZE as u64).unwrap();
}

#[cfg(unix)]
#[test]
fn a_page_that_goes_bad_after_its_first_use_is_found() {
    /// The series of a segment with one shape.
    const SERIES_PAGE: u64 = 7;
    /// docs/reliability.md promises this.
    const CHECK_LIFETIME: std::time::Duration = std::time::Duration::from_secs(10);

    let scratch = Scratch::new();
    let shape = Shape::series("a", 0..8);
    scratch.index(&Options::new(), std::slice::from_ref(&shape));
    let [searched, verified, merged] = [(); 3].map(|()| Index::open(scratch.path("index")).unwrap());
    let search = |index: &Index| index.snapshot().unwrap().query().search(&shape);
    for index in [&searched, &verified, &merged] {
        search(index).unwrap();
    }
    flip_under_open_snapshots(&scratch, SERIES_PAGE);
    let is_found = |error: Error| matches!(error, Error::Damaged { page: Some(SERIES_PAGE), .. });

    assert!(verified.snapshot().unwrap().verify(&()).unwrap_err().to_string().contains("checksum"));
    let mut writer = merged.writer().unwrap();
    writer.add(&Shape::series("b", 0..8)).unwrap();
    assert!(is_found(writer.commit().unwrap_err()));
    std::thread::sleep(CHECK_LIFETIME);
    assert!(is_found(search(&searched).unwrap_err()));
}
