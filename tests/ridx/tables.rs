//! Tables of points, series and metadata, as people really save them.

use ridx::Value;

use crate::inputs::{F, each};
use crate::support::{Scratch, blob, hits, measure, names, tsv};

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
fn an_empty_row_ends_an_outline_and_one_within_an_outline_is_refused() {
    let scratch = Scratch::new();
    let rows = |seed| {
        crate::support::blob(seed).iter().map(|[x, y]| format!("{x:.4}\t{y:.4}\n")).collect::<Vec<_>>()
    };
    scratch.write("two.txt", [rows(1).concat(), rows(2).concat()].join("\n"));
    let clean = scratch.read("two.txt");
    assert_eq!(clean.len(), 2);
    for at in [1, 2, 70, 198] {
        scratch
            .write("two.txt", [rows(1)[..at].concat(), rows(1)[at..].concat(), rows(2).concat()].join("\n"));
        scratch.refuses("create index two.txt", 1, &[&format!("line {}: an empty row", at + 1)]);
    }
    // A scale bar may start right beside the outline.
    let [x, y] = blob(1)[0];
    scratch.write("bar.txt", format!("{}\t{y}\n{x}\t{y}\n\n{}", x + 2.0, rows(1).concat()));
    assert_eq!(scratch.read("bar.txt")[0].series, clean[0].series);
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

    // A slip in a key is refused, and one in any other column changes nothing.
    for at in [0, 90, 199] {
        let slipped = outline(1, |row| if row == at { "s,Left," } else { "s,left," }.to_owned());
        scratch.write("t.csv", format!("specimen,side,x,y\n{slipped}{}", plain(2, "s,right,")));
        scratch.refuses("create index t.csv", 1, &[&format!("line {}", at + 2), "side", "s/Left"]);
        scratch.write("t.csv", format!("id,label,x,y\n{slipped}{}", plain(2, "t,right,")));
        let read = scratch.read("t.csv");
        assert_eq!((names(&read), read[0].label.as_deref()), (vec!["t.csv#s", "t.csv#t"], Some("left")));
        assert_eq!(areas("t.csv"), areas("clean.csv"));
    }

    // Past the rows from which a table's form is told, too.
    let many: String = (0..99).map(|seed| plain(seed, &format!("s{seed},left,"))).collect();
    scratch.write("t.csv", format!("specimen,side,x,y\n{many}{}", plain(1, "s98,right,")));
    scratch.refuses("create index t.csv", 1, &["line 19802", "--columns id=specimen+side"]);
    assert_eq!(scratch.read("t.csv --columns id=specimen+side").len(), 100);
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
    assert!(scratch.run("create ramp ramp.csv", 0).1.contains("header on line 1"));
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

#[test]
fn each_part_of_a_description_is_printed_and_can_be_overridden() {
    let scratch = Scratch::new();
    let rows = each("\n", |x, y| format!("f:{y}:{x}").replace('.', ","));
    scratch.write("t.txt", format!("Letters\nname:north:east\n{rows}"));
    let (_, said) = scratch.run("create index t.txt --delimiter : --columns x=east,y=2", 0);
    let description = "t.txt: delimiter :, decimal comma, header on line 2; columns x=east,y=north,id=name.";
    assert!(said.contains(description) && said.contains("Coordinates: planar, y upward."), "{said}");
    scratch.refuses("create other t.txt --delimiter :", 1, &["--columns x=A,y=B"]);
    scratch.refuses(
        "create other t.txt --delimiter : --columns x=west,y=2",
        1,
        &["no column west", "name, north, east"],
    );
    scratch.refuses("create other t.txt --columns x=east", 2, &["both x and y"]);

    scratch.write(
        "t.txt",
        each("\n", |x, y| format!("{},000;{},{:03}", x + 1.0, y.floor() + 1.0, y.fract() * 1000.0)),
    );
    scratch.refuses("create other t.txt", 1, &["--decimal . or --decimal ,"]);
    for (mark, area) in [(",", 16.0), (".", 16e6)] {
        assert!(
            (measure(&scratch.read(&format!("t.txt --decimal {mark}"))[0], "area") / area - 1.0).abs() < 1e-9
        );
    }
    scratch.write("t.csv", "0,1,2,3,4,5,6,7\n0.5,1,2,3.5,4,3,2,1.5\n");
    assert_eq!(scratch.read("t.csv --header none --label none").len(), 2);
}

#[test]
fn numbered_columns_are_ordered_by_their_numbers() {
    let scratch = Scratch::new();
    let order = [0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9];
    for stem in ["t", "", "V"] {
        let [header, row] = [format!("{stem}{{}}"), "{}.5".to_owned()]
            .map(|form| order.map(|t| form.replace("{}", &t.to_string())).join(","));
        scratch.write("t.csv", format!("id,{header}\na,{row}\n"));
        assert!(
            scratch.read("t.csv --signature raw")[0]
                .series
                .iter()
                .copied()
                .eq((0..12_u8).map(|t| f32::from(t) + 0.5)),
            "{header}"
        );
    }
}

#[test]
fn totals_and_notes_are_no_shapes_and_a_class_called_mean_is() {
    let scratch = Scratch::new();
    let series = tsv(4, 12, 1);
    let values = series.lines().next().unwrap().trim_start_matches('a');
    for footer in [
        format!("Total{values}"),
        format!("Mean{values}\nSD{values}\nSource: a survey"),
        "TOTAL\t4".to_owned(),
    ] {
        scratch.write("t.tsv", format!("{series}{footer}\n"));
        assert_eq!(scratch.read("t.tsv").len(), 4, "{footer}");
    }
    assert!(scratch.run("create index t.tsv", 0).1.contains("(a row of totals or notes): t.tsv, line 5"));
    scratch.write("t.tsv", series.replace('b', "mean"));
    assert_eq!(scratch.read("t.tsv").len(), 4);
    scratch.write("t.csv", format!("x,y\n{}Total,123\n", outline(1, |_| String::new())));
    assert_eq!(scratch.read("t.csv")[0].outline.as_ref().unwrap().points.len(), 200);
}

#[test]
fn one_column_with_decimal_commas_is_no_outline() {
    let scratch = Scratch::new();
    let radii = || blob(1).into_iter().map(|[x, y]| x.hypot(y));
    for digits in 1..5 {
        scratch.write(
            "t.csv",
            radii().map(|radius| format!("{radius:.digits$}\n").replace('.', ",")).collect::<String>(),
        );
        // One digit could be a y, and three could follow a separator of thousands.
        let is_in_doubt = digits % 2 == 1;
        if is_in_doubt {
            scratch.refuses("create index t.csv", 1, &["--decimal ,"]);
        }
        let told = if is_in_doubt { " --decimal ," } else { "" };
        let read = scratch.read(&format!("t.csv --signature raw{told}"));
        assert!(
            read[0].outline.is_none()
                && read[0].series.iter().zip(radii()).all(|(&a, b)| (f64::from(a) - b).abs() < 0.06)
        );
    }
    for seed in 0..20 {
        scratch.write(
            "t.csv",
            blob(seed)
                .iter()
                .map(|[x, y]| format!("{:.0},{:.0}\n", 300.0 + 50.0 * x, 300.0 + 50.0 * y))
                .collect::<String>(),
        );
        assert!(scratch.read("t.csv")[0].outline.is_some());
    }
}

#[test]
fn series_that_all_start_with_1_keep_it() {
    let scratch = Scratch::new();
    let row = |seed| {
        let radii: Vec<f64> = blob(seed).iter().map(|[x, y]| x.hypot(*y)).collect();
        radii.iter().map(|radius| (radius / radii[0]).to_string()).collect::<Vec<_>>().join(",") + "\n"
    };
    scratch.write("t.csv", (0..5).map(row).collect::<String>());
    assert!(scratch.read("t.csv").iter().all(|shape| shape.series.len() == 200 && shape.label.is_none()));

    // Labels that are sorted vary only past the first rows. An index says how long its series are.
    let labelled = |label: &str, count| tsv(count, 200, 1).replace(['a', 'b'], label);
    scratch.write("t.txt", labelled("1", 400) + &labelled("2", 1));
    scratch.run("create index t.txt", 0);
    scratch.write("one.txt", labelled("1", 1));
    assert_eq!(hits(&scratch.json("query index one.txt")[0])[0]["distance"], 0.0);
}

#[test]
fn rows_that_could_be_outlines_never_become_series_unasked() {
    let scratch = Scratch::new();
    let row =
        |seed| blob(seed).iter().map(|[x, y]| format!("{x:.3},{y:.3}")).collect::<Vec<_>>().join(",") + "\n";
    scratch.write("t.csv", (0..3).map(row).collect::<String>());
    scratch.refuses("create index t.csv", 1, &["--as outlines or --as series"]);
    assert!(scratch.read("t.csv --as outlines").iter().all(|shape| shape.outline.is_some()));
    assert_eq!(scratch.read("t.csv --as series")[2].series.len(), 400);
}

#[test]
fn a_series_that_is_padded_with_nan_is_resampled() {
    let scratch = Scratch::new();
    let cycle = |count: u32| {
        (0..count)
            .map(|t| format!("\t{:.4}", (std::f64::consts::TAU * f64::from(t) / f64::from(count)).sin()))
            .collect::<String>()
    };
    scratch.write("a_TRAIN.tsv", format!("1{}{}\n2{}\n", cycle(40), "\tNaN".repeat(24), cycle(64)));
    let read = scratch.read("a_TRAIN.tsv");
    assert!(
        read[0].series.len() == 64
            && read[0].series.iter().zip(&read[1].series).all(|(a, b)| (a - b).abs() < 0.01)
    );
}

#[test]
fn geometry_columns_read_alike_however_they_are_written() {
    let scratch = Scratch::new();
    let points = each(", ", |x, y| format!("{} {y}", x + 500.0));
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let doubles = F.iter().flat_map(|&[x, y]| [x + 500.0, y, 7.0]).flat_map(f64::to_be_bytes).collect();
    let wkb = [vec![0], words(&[1006, 1]), vec![0], words(&[1003, 1, 10]), doubles].concat();
    let hex: String = wkb.iter().map(|byte| format!("{byte:02x}")).collect();
    for cell in [
        format!("\"POLYGON (({points}))\""),
        format!("POLYGON(({points}))"),
        format!("polygon ((\n{}\n))", points.replace(", ", ",\n")),
        format!("\\x{hex}"),
        hex,
    ] {
        scratch.write("t.csv", format!("id,note,code,geom\n6,none,1,\n7,a; b,007,{cell}\n"));
        let read = scratch.read("t.csv");
        assert!(names(&read) == ["t.csv#7"] && (measure(&read[0], "area") - 16.0).abs() < 1e-9, "{cell}");
        assert_eq!(
            [&read[0].metadata["id"], &read[0].metadata["code"]],
            [&Value::Integer(7), &Value::from("007")]
        );
    }
}
