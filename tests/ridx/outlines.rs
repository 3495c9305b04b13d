//! However an outline is written down, it is the same shape.

use ridx::{Frame, Geometry, Hit, Options, Outline, Shape, Signature};

use crate::support::{Scratch, blob, turn};

type Ring = Vec<[f64; 2]>;

fn ring(points: &[(i32, i32)]) -> Ring {
    points.iter().map(|&(x, y)| [x.into(), y.into()]).collect()
}

/// All but the blobs have several vertices that tie for farthest from the centroid.
fn outlines() -> Vec<(&'static str, Ring)> {
    vec![
        ("rectangle", ring(&[(0, 0), (7, 0), (7, 3), (0, 3)])),
        ("square", ring(&[(0, 0), (1, 0), (1, 1), (0, 1)])),
        ("T", ring(&[(2, 0), (3, 0), (3, 4), (5, 4), (5, 5), (0, 5), (0, 4), (2, 4)])),
        ("U", ring(&[(0, 0), (5, 0), (5, 4), (4, 4), (4, 1), (1, 1), (1, 4), (0, 4)])),
        ("triangle", ring(&[(0, 0), (4, 0), (2, 7)])),
        ("crossed", ring(&[(0, 0), (9, 5), (9, 0), (0, 2)])),
        ("blob", blob(1)),
        ("another blob", blob(2)),
    ]
}

fn nearest(signature: Signature, mirror: bool, stored: &Ring, queries: Vec<Shape>) -> Vec<Hit> {
    let scratch = Scratch::new();
    let index =
        scratch.index(&Options::new().signature(signature), &[Shape::outline("stored", stored.clone())]);
    let snapshot = index.snapshot().unwrap();
    queries
        .iter()
        .map(|query| snapshot.query().mirror(mirror).search(query).unwrap().hits.remove(0))
        .collect()
}

fn rewritings(ring: &Ring) -> Vec<(String, Ring)> {
    let mapped = |change: &dyn Fn([f64; 2]) -> [f64; 2]| ring.iter().copied().map(change).collect::<Ring>();
    let edges = ring.iter().zip(ring.iter().cycle().skip(1));
    let divided = edges.flat_map(|(a, b)| [0.0, 0.1, 0.55].map(|t| [0, 1].map(|i| a[i] + t * (b[i] - a[i]))));
    let named = [
        ("another start", [&ring[2..], &ring[..2]].concat()),
        ("the other winding", ring.iter().rev().copied().collect()),
        ("closed", [&ring[..], &ring[..1]].concat()),
        ("repeated points", ring.iter().flat_map(|&point| [point; 3]).collect()),
        ("points along the edges", divided.collect()),
        ("far away", mapped(&|[x, y]| [x + 1e7, y - 1e7])),
        ("tiny", mapped(&|point| turn(point, 20.0).map(|value| value * 1e-7))),
    ];
    let turned = (1..360)
        .step_by(7)
        .map(|degrees| (format!("{degrees}°"), mapped(&|point| turn(point, degrees.into()))));
    named.into_iter().map(|(name, ring)| (name.to_owned(), ring)).chain(turned).collect()
}

#[test]
fn a_copy_is_at_distance_zero_however_it_is_written() {
    for signature in Signature::ALL.into_iter().filter(|&signature| signature != Signature::Raw) {
        for (name, ring) in outlines() {
            let (ways, copies): (Vec<_>, Vec<_>) =
                rewritings(&ring).into_iter().map(|(way, ring)| (way, Shape::outline("copy", ring))).unzip();
            for (way, hit) in ways.iter().zip(nearest(signature, false, &ring, copies)) {
                assert!(hit.distance < 1e-5, "{name}, {way}, {signature}: {}", hit.distance);
            }
        }
    }
}

#[test]
fn the_angle_is_the_turn_that_lays_the_stored_shape_on_the_query() {
    let (stored, angles) = (blob(3), [-170.0, -37.0, 0.0, 37.0, 90.0, 175.0]);
    for (flip, signature) in
        [1.0, -1.0].into_iter().flat_map(|flip| [(flip, Signature::Radius), (flip, Signature::Multiscale)])
    {
        let copy =
            |degrees| Shape::outline("copy", stored.iter().map(|&[x, y]| turn([flip * x, y], degrees)));
        for (hit, angle) in nearest(signature, true, &stored, angles.map(copy).into()).iter().zip(angles) {
            assert!((hit.angle - angle).abs() <= 360.0 / 128.0 && hit.distance < 1e-5, "{hit:?} for {angle}");
            assert_eq!(hit.mirrored, flip < 0.0);
        }
    }
}

#[test]
fn an_outline_in_pixels_matches_what_is_seen() {
    let seen = Outline::new(blob(4).iter().map(|&[x, y]| [x, 100.0 - y]).collect(), Frame::Image);
    let hit =
        &nearest(Signature::Radius, false, &blob(4), vec![Shape::new("seen", Geometry::Outline(seen))])[0];
    assert!(hit.distance < 1e-5 && hit.shift == 0, "{hit:?}");
}

#[test]
fn a_six_does_not_find_a_nine_within_a_limit() {
    let (scratch, six) = (Scratch::new(), blob(5));
    let nine = Shape::outline("nine", six.iter().map(|&point| turn(point, 180.0)));
    let snapshot = scratch.index(&Options::new(), &[nine]).snapshot().unwrap();
    let found = |degrees| {
        snapshot.query().max_rotation(degrees).radius(1e-3).search(&Shape::outline("six", six.clone()))
    };
    assert_eq!([found(180.0).unwrap().hits.len(), found(30.0).unwrap().hits.len()], [1, 0]);
}

#[test]
fn a_multiscale_distance_means_the_same_at_any_length() {
    let [short, usual, odd] = [64, 128, 1001].map(|length| {
        let scratch = Scratch::new();
        let snapshot = scratch
            .index(&Options::new().length(length), &[Shape::outline("a", blob(1))])
            .snapshot()
            .unwrap();
        snapshot.query().search(&Shape::outline("b", blob(2))).unwrap().hits[0].distance
    });
    assert!((short / usual - 1.0).abs() < 0.03 && (odd / usual - 1.0).abs() < 0.03, "{short} {usual} {odd}");
}
