//! Tables of points, series and metadata, as people really save them.

use ridx::Value;

use crate::inputs::each;
use crate::support::{Scratch, blob, measure, names, tsv};

/// Forms of a comma-separated table that must all read alike.
fn savings(table: &str) -> Vec<Vec<u8>> {
    let semicolons = table.replace(',', ";");
    let utf16 =
        format!("\u{feff}{}", table.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        semicolons.replace('.', ","),
        table.replace(',', "  ").replace('.', ","),
        semicolons,
        table.replace(',', " "),
        table.replace(',', ", "),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        table.replace('\n', "\n\n"),
        table.replace('\n', ",,\n"),
        table.replace("x,y", "X,Y"),
        format!("\u{feff}{table}"),
        format!("Leaves from 2024\n\n{table}\n,,\n"),
        format!("\"{}\"", table.trim().replace(',', "\",\"").replace('\n', "\"\n\"")),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let (scratch, series) = (Scratch::new(), tsv(5, 12, 1).replace('\t', ","));
    let points = |id: &str| each("", |x, y| format!("{id}{x:.2},{y:.2}\n"));
    let header = (0..12).map(|t| format!(",t{t}")).collect::<String>();
    for table in [
        points(""),
        format!("x,y\n{}", points("")),
        format!("id,x,y\n{}{}", points("a,"), points("b,")),
        format!("label{header}\n{series}"),
        series,
    ] {
        scratch.write("table.csv", &table);
        let clean = scratch.read("table.csv");
        for saved in savings(&table) {
            scratch.write("table.csv", &saved);
            assert!(scratch.read("table.csv") == clean, "{}", String::from_utf8_lossy(&saved));
        }
    }
}

#[test]
fn series_come_with_or_without_header_and_label() {
    let scratch = Scratch::new();
    let (a, b) = ("0.5,1,2,3.5,4,3,2,1.5", "0.25,1,0,3.5,4,0,2,1.5");
    let forms = [
        (format!("{a}\n{b}"), None),
        (format!("0,1,2,3,4,5,6,7\n{a}\n{b}"), None),
        (format!(",0,1,2,3,4,5,6,7\n0,{a}\n1,{b}"), None),
        (format!("1,{a}\n2,{b}"), Some("2")),
        (format!("  1.0000000e+00 {a}\n  2.0000000e+00 {b}").replace(',', "  "), Some("2")),
        (format!("{a},oak\n{b},elm"), Some("elm")),
        (format!("a,b,c,d,e,f,g,h,Class\n{a},1\n{b},2"), Some("2")),
        (format!("# A set\n@classLabel true oak elm\n@data\n{a}:oak\n{b}:elm"), Some("elm")),
    ];
    for (text, label) in forms {
        scratch.write("series.txt", &text);
        let read = scratch.read("series.txt --signature raw");
        assert_eq!(
            (names(&read), read[1].label.as_deref()),
            (vec!["series.txt#0", "series.txt#1"], label),
            "{text}"
        );
        assert_eq!(read[1].series, [0.25, 1.0, 0.0, 3.5, 4.0, 0.0, 2.0, 1.5], "{text}");
    }
    scratch.write("whole.csv", "1,5,3,8,1,9,2,6,4\n2,5,3,8,1,9,2,6,7\n");
    scratch.refuses("create index whole.csv", 1, &["--label 1", "--label none"]);
    assert_eq!(
        ["1", "none"].map(|label| scratch.read(&format!("whole.csv --label {label}"))[0].series.len()),
        [8, 9]
    );
}

#[test]
fn empty_rows_part_outlines_unless_they_are_a_slip() {
    let scratch = Scratch::new();
    let rows = |seed| {
        crate::support::blob(seed).iter().map(|[x, y]| format!("{x:.4}\t{y:.4}\n")).collect::<Vec<_>>()
    };
    scratch.write("two.txt", [rows(1).concat(), rows(2).concat()].join("\n"));
    let clean = scratch.read("two.txt");
    scratch.write("two.txt", [rows(1)[..70].concat(), rows(1)[70..].concat(), rows(2).concat()].join("\n"));
    assert!(clean.len() == 2 && scratch.read("two.txt") == clean);
}

#[test]
fn headings_decide_what_a_table_holds() {
    let (scratch, points) = (Scratch::new(), each("\n", |x, y| format!("{x:.1},{y:.1}")));
    let numbered: String =
        points.lines().enumerate().map(|(row, point)| format!("{row},{point}\n")).collect();
    for table in [format!("0,1\n{points}"), format!(",0,1\n{numbered}"), format!("V1,V2\n{points}")] {
        scratch.write("t.csv", &table);
        assert!((measure(&scratch.read("t.csv")[0], "area") - 16.0).abs() < 1e-9, "{table}");
    }
    scratch.write("t.csv", format!("length,width\n{points}"));
    scratch.refuses("create index t.csv", 1, &["head two columns x and y"]);
    scratch.write("t.csv", format!("x,y,cell,species\n{}", each("\n", |x, y| format!("{x},{y},7,oak"))));
    assert_eq!(names(&scratch.read("t.csv --label species")), ["t.csv#7"]);

    let series = "0.5,1,2,3.5,4,3,2,1.5";
    for table in [
        format!("t0,t1,t2,t3,t4,t5,t6,t7,site\n{series},4"),
        format!("0,45,90,135,180,225,270,315\n{series}"),
    ] {
        scratch.write("t.csv", &table);
        assert_eq!(
            scratch.read("t.csv --signature raw").iter().map(|shape| shape.series.len()).collect::<Vec<_>>(),
            [8]
        );
    }
}

/// The 200 rows of an outline, each after the cells that `start` gives for its number.
fn outline(seed: u64, start: impl Fn(usize) -> String) -> String {
    blob(seed).iter().enumerate().map(|(row, [x, y])| format!("{}{x:.4},{y:.4}\n", start(row))).collect()
}

#[test]
fn outlines_are_parted_by_whichever_column_changes_between_them() {
    let scratch = Scratch::new();
    let areas = |inputs| scratch.read(inputs).iter().map(|shape| measure(shape, "area")).collect::<Vec<_>>();
    let plain = |seed, start: &str| outline(seed, |_| start.to_owned());
    scratch.write("clean.csv", plain(1, "") + "\n" + &plain(2, ""));
    let steady = |header: &str, [a, b]: [&str; 2]| format!("{header},x,y\n{}{}", plain(1, a), plain(2, b));
    let varied = |header: &str, start: fn(&str, usize) -> String| {
        format!("{header},x,y\n{}{}", outline(1, |row| start("a", row)), outline(2, |row| start("b", row)))
    };
    for (table, keys) in [
        (steady("specimen,side", ["s,left,", "s,right,"]), ["s/left", "s/right"]),
        (steady("species,site", ["oak,n,", "elm,n,"]), ["oak/n", "elm/n"]),
        (steady("shape_index", ["4,", "7,"]), ["4", "7"]),
        (varied("id", |id, row| format!("{},", if row == 0 { id } else { "" })), ["a", "b"]),
        (varied("id,z", |id, row| format!("{id},{},", row / 20)), ["a", "b"]),
        (varied("name,corner", |id, row| format!("{id},{},", row % 50 == 9)), ["a", "b"]),
        (plain(1, "") + "NaN,NaN\n" + &plain(2, "") + "NaN,NaN\n", ["0", "1"]),
    ] {
        scratch.write("t.csv", &table);
        assert_eq!(names(&scratch.read("t.csv")), keys.map(|key| format!("t.csv#{key}")), "{}", &table[..80]);
        assert_eq!(areas("t.csv"), areas("clean.csv"), "{}", &table[..80]);
    }

    let twice = |seed| {
        blob(seed)
            .iter()
            .map(|[x, y]| format!("{seed},9,9,{x:.4},{y:.4},{},{}\n", x * 9., y * 9.))
            .collect::<String>()
    };
    scratch.write("t.csv", format!("id,centre_x,centre_y,x_mm,y_mm,x_px,y_px\n{}{}", twice(1), twice(2)));
    assert_eq!(areas("t.csv"), areas("clean.csv"));
    scratch.write("t.csv", steady("site,id", ["A,0,", "A,1,"]) + &plain(3, "B,0,"));
    assert_eq!(names(&scratch.read("t.csv")), ["t.csv#A/0", "t.csv#A/1", "t.csv#B/0"]);
    scratch.write("t.csv", format!("name,x,y\n{}", outline(1, |row| format!("half{},", row / 100))));
    assert_eq!(names(&scratch.read("t.csv")), ["t.csv#half0", "t.csv#half1"]);

    // A slip in a name parts an outline, which is reported, and joins none.
    let slipped = |at: usize| outline(1, |row| if row == at { "s,Left," } else { "s,left," }.to_owned());
    scratch.write("t.csv", format!("specimen,side,x,y\n{}{}", slipped(0), plain(2, "s,right,")));
    assert_eq!(names(&scratch.read("t.csv")), ["t.csv#s/left", "t.csv#s/right"]);
    scratch.write("t.csv", format!("specimen,side,x,y\n{}{}", slipped(90), plain(2, "s,right,")));
    scratch.refuses("create index t.csv", 1, &["s/left"]);

    // Past the rows from which a table's form is told, too.
    let many: String = (0..99).map(|seed| plain(seed, &format!("s{seed},left,"))).collect();
    scratch.write("t.csv", format!("specimen,side,x,y\n{many}{}", plain(1, "s98,right,")));
    scratch.refuses("create index t.csv", 1, &["s98", "--id-from position"]);
    assert_eq!(scratch.read("t.csv --id-from position").len(), 100);
}

#[test]
fn titles_and_comments_above_points_change_nothing() {
    let (scratch, points) = (Scratch::new(), outline(1, |_| String::new()));
    scratch.write("t.csv", &points);
    let clean = scratch.read("t.csv");
    let swapped: String = blob(1).iter().map(|[x, y]| format!("{y:.4},{x:.4}\n")).collect();
    for table in [
        format!("Leaf 12,2020\nx,y\n{points}"),
        format!("Specimen,12,scale,0.5\nx,y\n{points}"),
        format!("Outline 12 of 2020\n{}", points.replace(',', " ")),
        format!("# y,x\n{swapped}"),
    ] {
        scratch.write("t.csv", &table);
        assert!(scratch.read("t.csv") == clean, "{}", &table[..80]);
    }
}

#[test]
fn points_that_are_no_one_outline_are_not_stored_as_one() {
    let scratch = Scratch::new();
    let counted =
        |header: &str| format!("{header}\n{}", outline(1, |row| format!("{row},{},", row * row % 7)));
    for (table, words) in [
        (counted("x,y,x,y"), "several pairs of x and y"),
        (counted("oak_x,oak_y,elm_x,elm_y"), "several pairs of x and y"),
        (counted("Area,Mean,X,Y"), "a row for each object"),
        (outline(1, |row| if row == 90 { "NaN,NaN\n" } else { "" }.to_owned()), "line 91"),
        (format!("id,x,y\na,n/a,1\n{}", outline(1, |_| "a,".to_owned())), "line 2"),
    ] {
        scratch.write("t.csv", table);
        scratch.refuses("create index t.csv", 1, &["t.csv", words]);
    }
}

#[test]
fn only_a_series_own_columns_and_rows_are_its_values() {
    let (scratch, series) = (Scratch::new(), "0.5,1,2,3.5,4,3,2,1.5");
    for table in [
        format!("400,410,420,430,440,450,460,470\n{series}"),
        format!("0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7\n{series}"),
        format!("id,site,label,0,1,2,3,4,5,6,7\na,n,oak,{series}"),
        format!(",id,0,1,2,3,4,5,6,7,label\n0,a,{series},oak"),
        format!("id,90,64,32,16,8,4,2.5,1\na,{series}"),
        format!("Jan-30,Jan-31,Feb-1,Feb-2,Feb-3,Feb-4,Feb-5,Feb-6\n{series}"),
        format!("t0,t1,t2,t3,t4,t5,t6,t7,pc1,depth_m2\n{series},0.25,7.5"),
    ] {
        scratch.write("t.csv", &table);
        let read = scratch.read("t.csv --signature raw");
        assert!(read.len() == 1 && read[0].series == [0.5, 1.0, 2.0, 3.5, 4.0, 3.0, 2.0, 1.5], "{table}");
    }
    assert_eq!(scratch.read("t.csv")[0].metadata["depth_m2"], Value::Number(7.5));
    scratch.write("ramp.csv", format!("400,410,420,430,440,450,460,470\n{series}"));
    assert!(scratch.run("create ramp ramp.csv", 0).1.contains("taken for the header"));
    scratch.refuses("create index t.csv --label 99", 1, &["column 99", "has 10"]);

    scratch.write("t.csv", "0.5,1,1.5,2,2.5,3,3.5,4\n1.5,2,2.5,3,3.5,4,4.5,5\n");
    assert_eq!(scratch.read("t.csv --label none").len(), 2);
    for (table, advice) in [(format!("0,{series}\n"), "--label 1"), (format!("{series},0\n"), "--label 9")] {
        scratch.write("t.csv", table.repeat(2));
        scratch.refuses("create index t.csv", 1, &[advice, "--label none"]);
    }
}

#[test]
fn metadata_goes_by_file_names_and_never_by_row_numbers() {
    let scratch = Scratch::new();
    (1..=2).for_each(|seed| scratch.write(&format!("in/{seed}.txt"), outline(seed, |_| String::new())));
    for table in [
        "\"\",\"image\",\"label\"\n\"1\",\"2.txt\",1.10\n\"2\",\"1.txt\",1.1\n",
        ",image,label\n0,1.txt,1.1\n1,2.txt,1.10\n",
        "id,file,label\n2,1.txt,1.1\n1,2.txt,1.10\n",
        "id,label,photo\n1,1.1,IMG_1.jpg\n2,1.10,IMG_2.jpg\n",
        "Leaves, collected 2020\nfile,label,weight\n1.txt,1.1,1.234\n2.txt,1.10,120\n",
    ] {
        scratch.write("table.csv", table);
        let labels: Vec<_> =
            scratch.read("in --metadata table.csv").into_iter().flat_map(|shape| shape.label).collect();
        assert_eq!(labels, ["1.1", "1.10"], "{table}");
    }
}
