//! Conditions on fields.

use ridx::{Options, Shape, Snapshot, Value};

use crate::support::{Scratch, hits, ids};

/// An index whose shapes are named 0, 1 and so on, and have these values in the field `value`.
fn index_of(values: impl IntoIterator<Item = Value>) -> (Scratch, Snapshot) {
    let shape =
        |(number, value): (usize, Value)| Shape::series(number.to_string(), 0..8).with_field("value", value);
    let shapes: Vec<Shape> = values.into_iter().enumerate().map(shape).collect();
    let scratch = Scratch::new();
    let snapshot = scratch.index(&Options::new(), &shapes).snapshot().unwrap();
    (scratch, snapshot)
}

#[track_caller]
fn passing(snapshot: &Snapshot, condition: &str) -> String {
    ids(&snapshot.filter(&[condition.parse().unwrap()]).unwrap()).join(" ")
}

#[test]
fn integers_keep_every_digit_and_compare_with_floats() {
    let integers = [i64::MIN, -1, 2, i64::MAX - 1, i64::MAX];
    let (scratch, snapshot) = index_of(integers.map(Value::from).into_iter().chain([2.0.into(), 2.5.into()]));
    let answer = &scratch.json("query index --id 6")[0];
    for (hit, integer) in hits(answer).iter().zip(integers) {
        assert_eq!(hit["metadata"]["value"].as_i64(), Some(integer));
    }
    assert_eq!(passing(&snapshot, "value=9223372036854775806"), "3");
    assert_eq!(passing(&snapshot, "value>9223372036854775806"), "4");
    assert_eq!(passing(&snapshot, "value=2"), "2 5");
    assert_eq!(passing(&snapshot, "value=2.0"), "2 5");
    assert_eq!(passing(&snapshot, "value<2.25"), "0 1 2 5");
}
