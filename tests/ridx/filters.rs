//! Conditions on fields, and deleting by them.

use ridx::{Condition, Deletion, Error, Index, Options, Shape, Snapshot, Value};

use crate::support::{Scratch, column, hits, ids};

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

#[test]
fn a_word_among_numbers_leaves_the_rest_numbers() {
    let (_scratch, snapshot) = index_of(["5", "5.0", "12", "n/a", "4.50", "005"].map(Value::from));
    assert_eq!(passing(&snapshot, "value=5"), "0 1");
    assert_eq!(passing(&snapshot, "value!=4.5"), "0 1 2 3 5");
    assert_eq!(passing(&snapshot, "value>4.75"), "0 1 2 5");
    assert_eq!(passing(&snapshot, "value=n/a"), "3");
    assert!(matches!(snapshot.filter(&["value>1O".parse().unwrap()]), Err(Error::Usage(_))));
}

#[test]
fn codes_names_and_quoted_values_are_equal_only_to_the_letter() {
    let long = ["123456789012345678901", "123456789012345678902"];
    let (_scratch, snapshot) =
        index_of(["1.1", "1.10", "07", "7", "", "a,b"].into_iter().chain(long).map(Value::from));
    assert_eq!(passing(&snapshot, "value='1.10'"), "1");
    assert_eq!(passing(&snapshot, "value=07"), "2");
    assert_eq!(passing(&snapshot, "value=7"), "3");
    assert_eq!(passing(&snapshot, "value=''"), "4");
    assert_eq!(passing(&snapshot, "value=\"a,b\""), "5");
    assert_eq!(passing(&snapshot, "value=123456789012345678902"), "7");
    assert_eq!(passing(&snapshot, "id=1.0"), "");
}

#[test]
fn dates_are_ordered_as_text() {
    let (_scratch, snapshot) = index_of(["2019-12-31", "2020-06-01", "2021"].map(Value::from));
    assert_eq!(passing(&snapshot, "value>2020-01-01"), "1 2");
}

/// An index of oaks and maples, with a depth and a flag each.
fn trees() -> Scratch {
    let tree = |number: i32| {
        let label = if number < 2 { "oak" } else { "maple" };
        let shape = Shape::series(format!("t{number}"), 0..8).with_label(label);
        shape.with_field("depth", number).with_field("dry", number == 0)
    };
    let scratch = Scratch::new();
    scratch.index(&Options::new(), &(0..5).map(tree).collect::<Vec<_>>());
    scratch
}

fn left(scratch: &Scratch) -> String {
    ids(&Snapshot::open(scratch.path("index")).unwrap()).join(" ")
}

#[test]
fn a_slip_in_a_filter_deletes_nothing() {
    let scratch = trees();
    let slips = [
        ("label!=Oak", "no shape has the label \"Oak\""),
        ("label=Oak", "no shape has"),
        ("label!=oak|maple", "no shape has"),
        ("id!=7", "no shape has"),
        ("label!=", "no value"),
        ("label>", "no value"),
        ("label!=oak,maple", "comma"),
        ("depth>1,5", "comma"),
        ("label!='oak", "quotation marks"),
        ("label!=oak and depth<1", "second sign"),
        ("label<>oak", "second sign"),
        ("depth=>4", "second sign"),
        ("depth!=deep", "holds numbers"),
        ("dry!=yes", "holds numbers"),
        ("depth>=0", "--all"),
        ("depth!=99", "--all"),
        ("label>A", "--all"),
    ];
    for (filter, advice) in slips {
        for command in ["delete index --where", "delete index --dry-run --where"] {
            let output = scratch.command(command).arg(filter).output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.code() == Some(2) && said.contains(advice), "{filter}: {said}");
        }
    }
    scratch.refuses("delete index --all --where label!=Oak", 2, &["no shape has"]);
    scratch.refuses("delete index --all t1", 2, &["--all"]);
    assert_eq!(left(&scratch), "t0 t1 t2 t3 t4");
}

#[test]
fn a_dry_run_lists_what_the_deletion_then_takes() {
    let scratch = trees();
    let manifest = || std::fs::read(scratch.path("index/manifest.ridx")).unwrap();
    let before = manifest();
    assert_eq!(
        column(&scratch.json("delete index --where label!='oak' --dry-run"), "id"),
        ["t2", "t3", "t4"]
    );
    assert_eq!(column(&scratch.json("delete index t3 t1 t3 --dry-run"), "id"), ["t1", "t3"]);
    assert_eq!(scratch.json("delete index --all --dry-run").len(), 5);
    assert!(manifest() == before);

    scratch.run("delete index --where label!='oak'", 0);
    assert!(scratch.run("delete index --where depth=99", 0).1.contains("Deleted 0 shapes"));
    assert_eq!(left(&scratch), "t0 t1");
    scratch.run("delete index --where label=oak --all", 0);
    assert_eq!(left(&scratch), "");
}

#[test]
fn the_library_guards_a_deletion_too() {
    let scratch = trees();
    let mut writer = Index::open(scratch.path("index")).unwrap().writer().unwrap();
    let everything: [Condition; 1] = ["depth>=0".parse().unwrap()];
    assert!(matches!(writer.delete_where(&everything), Err(Error::WouldDeleteAll { shapes: 5, .. })));
    assert!(matches!(writer.delete_where(&[]), Err(Error::WouldDeleteAll { .. })));
    assert!(matches!(writer.delete_where(&["label!=Oak".parse().unwrap()]), Err(Error::Usage(_))));
    assert!(matches!(writer.delete_many(&Deletion::new().ids(["t1", "t9"])), Err(Error::UnknownId { .. })));
    writer.delete_many(&Deletion::new()).unwrap();
    assert_eq!(writer.removed(), 0);
    writer.delete_many(&Deletion::new().matching(&everything).all(true)).unwrap();
    assert_eq!(writer.removed(), 5);
}
