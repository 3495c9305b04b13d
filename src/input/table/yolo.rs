//! YOLO's labels: on each line a class, then x and y by turns as shares of a picture's width and height.

use std::path::{Path, PathBuf};

use super::Delimiter;
use super::cells::number;
use super::outline_rows::{numbers, zigzags};
use super::rows::OwnedRow;
use super::sample::Table;
use crate::input::coordinates::Coordinates;
use crate::input::picture;
use crate::input::record::Record;
use crate::input::rings::{Edges, Figure};
use crate::input::sink::Sink;
use crate::input::source::Source;
use crate::input::text::{SAMPLE, Text};
use crate::{Frame, LENGTHS, Result};

const PICTURE_ENDINGS: [&str; 7] = ["jpg", "jpeg", "png", "tif", "tiff", "bmp", "webp"];

/// A polygon may be drawn a little way past its picture's edge.
const SHARES: std::ops::RangeInclusive<f64> = -0.1..=1.1;

/// A class, and the centre and size of a box. A confidence may follow.
const BOX_CELLS: usize = 6;

/// Series from 0 to 1 with a label first are written the same way, but have one length and do not zigzag.
pub(super) fn fits(table: &Table) -> bool {
    let is_label = |row: &OwnedRow| {
        let are_shares =
            row.cells[1..].iter().all(|cell| number(cell).is_some_and(|share| SHARES.contains(&share)));
        row.cells.len() >= 5 && row.cells[0].parse::<u32>().is_ok() && are_shares
    };
    let has_form = table.headings.is_empty()
        && table.delimiter == Delimiter::Spaces
        && table.sample.iter().all(is_label);
    let lengths = || table.sample.iter().map(|row| row.cells.len());
    // A turned box has four corners.
    let is_too_short_for_series = lengths().all(|cells| cells <= *LENGTHS.start() + 2);
    let is_beside_picture = || table.source.path().and_then(picture_of).is_some();
    has_form && (is_too_short_for_series || zigzags(table, |column| column > 0) || is_beside_picture())
}

pub(super) fn read(table: &Table, told_size: Option<[u32; 2]>, sink: &mut Sink) -> Result<()> {
    let path = table.source.path();
    let picture = path.and_then(picture_of);
    let size = match (told_size, &picture) {
        (None, Some(picture)) => {
            Some(picture::size_of(&Source::file(picture, picture.display().to_string())?)?)
        }
        _ => told_size,
    };
    let classes = path.map(class_names).transpose()?.unwrap_or_default();
    let coordinates = if size.is_some() { Coordinates::PIXELS } else { Coordinates::of(Frame::Image) };
    let [width, height] = size.map_or([1.0; 2], |size| size.map(f64::from));
    table.each_row(|row| {
        let mut record = Record::at(row.position());
        if row.cells.len() <= BOX_CELLS {
            sink.pass_over(record, "a YOLO box, which is no outline");
            return Ok(());
        }
        let values = numbers(table, row, 1)?;
        let (points, confidence) = values.as_chunks::<2>();
        let class = row.cell(0);
        let name = class.parse().ok().and_then(|number: usize| classes.get(number));
        record.label = Some(name.map_or(class, String::as_str).to_owned());
        record.metadata.extend(confidence.first().map(|&score| ("score".to_owned(), score.into())));
        if size.is_none() {
            record
                .metadata
                .insert("doubt".to_owned(), "its picture was not found, and is taken to be square".into());
            sink.summary.mend(
                table.source.place(record.position),
                "Took the picture to be square, with no size given and no picture found,",
            );
        }
        let ring = points.iter().map(|[x, y]| [x * width, y * height]).collect();
        sink.push_figure(record, Figure::ring(ring, Edges::Declared), &coordinates)
    })
}

/// The picture of the same name: beside the labels, or at the same place under `images` as they are under `labels`.
fn picture_of(labels: &Path) -> Option<PathBuf> {
    let labels = std::path::absolute(labels).ok()?;
    let folder = labels.ancestors().find(|folder| folder.file_name().is_some_and(|name| name == "labels"));
    let under_images = folder
        .and_then(|folder| Some(folder.with_file_name("images").join(labels.strip_prefix(folder).ok()?)));
    let endings =
        || PICTURE_ENDINGS.iter().flat_map(|ending| [(*ending).to_owned(), ending.to_ascii_uppercase()]);
    let mut paths = under_images
        .iter()
        .chain([&labels])
        .flat_map(|stem| endings().map(|ending| stem.with_extension(ending)));
    paths.find(|path| path.is_file())
}

/// The lines of `classes.txt`, beside the labels or in the folder above.
fn class_names(labels: &Path) -> Result<Vec<String>> {
    let mut lists = labels.ancestors().skip(1).take(2).map(|folder| folder.join("classes.txt"));
    let Some(list) = lists.find(|path| path.is_file()) else { return Ok(Vec::new()) };
    let source = Source::file(&list, list.display().to_string())?;
    let mut text = Text::open(&source)?;
    let mut names = Vec::new();
    while let Some((_, name)) = text.next_line()?.filter(|_| names.len() < SAMPLE) {
        names.push(name);
    }
    Ok(names)
}
