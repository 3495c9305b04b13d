//! A shapefile's text, its zips and its damage.

use ridx::Value;

use crate::annotators::zip;
use crate::inputs::{ring, shapefile};
use crate::support::{Scratch, names};

/// `map.shp`, whose one field holds `letter`.
fn sample() -> Scratch {
    let scratch = Scratch::new();
    shapefile(&scratch, "map", &[ring(|x, y| [x, y])], "LOCAL_CS[\"a yard\"]");
    scratch
}

fn part(scratch: &Scratch, ending: &str) -> Vec<u8> {
    std::fs::read(scratch.path(&format!("map.{ending}"))).unwrap()
}

#[test]
fn text_is_read_in_its_code_page_or_refused() {
    let scratch = sample();
    let mut table = part(&scratch, "dbf");
    let second = table.windows(6).position(|bytes| bytes == b"letter").unwrap() + 1;
    for (driver, cpg, byte, text) in [
        (87, "", 0xe9, Some("létter")),
        (2, "", 0x82, Some("létter")),
        (0, "ANSI 1252", 0xe9, Some("létter")),
        (0, "windows-1251\r\n", 0xe9, Some("lйtter")),
        (87, "88592", 0xec, Some("lětter")),
        (0, "OEM 852", 0xd8, Some("lětter")),
        (0, "", 0xe9, None),
        (0, "UTF-8", 0xe9, None),
        (0, "Klingon", 0xe9, None),
        (0, "Klingon", b'e', Some("letter")),
    ] {
        table[29] = driver;
        table[second] = byte;
        scratch.write("map.dbf", &table);
        scratch.write("map.cpg", cpg);
        match text {
            Some(text) => assert_eq!(scratch.read("map.shp")[0].metadata["kind"], Value::from(text), "{cpg}"),
            None => scratch.refuses(
                "create index map.shp",
                1,
                &["map.dbf, record 0", "kind", "l\\xe9tter", ".cpg"],
            ),
        }
    }
}

#[test]
fn a_zip_gives_each_of_its_layers_or_the_one_that_is_named() {
    let scratch = sample();
    let members = ["a/roads.shp", "a/roads.dbf", "a/roads.prj", "LAKES.SHP", "LAKES.PRJ"];
    let members = members.map(|name| (name, part(&scratch, &name[name.len() - 3..].to_lowercase())));
    scratch.write("one.zip", zip(&members[..3]));
    scratch.write("two.zip", zip(&members));
    assert_eq!(scratch.read("one.zip")[0].metadata["kind"], Value::from("letter"));
    assert_eq!(names(&scratch.read("one.zip two.zip")), ["one.zip#0", "two.zip#roads/0", "two.zip#LAKES/0"]);
    assert_eq!(names(&scratch.read("two.zip --layer lakes")), ["two.zip#LAKES/0"]);
    scratch.refuses("create index two.zip --layer rivers", 1, &["roads, LAKES"]);
}

#[test]
fn any_part_that_is_cut_short_is_an_error() {
    let scratch = sample();
    for ending in ["shp", "shx", "dbf"] {
        let whole = part(&scratch, ending);
        for length in [0, 30, whole.len() - 3] {
            scratch.write(&format!("map.{ending}"), &whole[..length]);
            scratch.refuses("create index map.shp", 1, &[&format!("map.{ending}")]);
        }
        scratch.write(&format!("map.{ending}"), whole);
    }
}
