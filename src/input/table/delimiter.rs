//! What parts a table's cells.

use super::Delimiter;
use super::cells::number;
use super::rows::{OwnedRow, Rows};
use crate::Result;
use crate::input::source::Source;
use crate::input::text::Text;

/// Commas come late since they mark decimals too, and spaces last since any text has them.
const CANDIDATES: [Delimiter; 5] =
    [Delimiter::TAB, Delimiter::Byte(b';'), Delimiter::Byte(b'|'), Delimiter::COMMA, Delimiter::Spaces];

/// The rows and the bytes that are looked at.
const ROWS: usize = 60;
const BYTES: usize = 1 << 16;

/// The one that a first line such as `sep=;` declares, or else the first that parts most rows. With none, it is a tab.
pub(super) fn of(source: &Source) -> Result<Delimiter> {
    let start = Text::sample(source, BYTES)?;
    if let Some(declared) =
        start.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.parse().ok())
    {
        return Ok(declared);
    }
    let is_possible = |delimiter: &Delimiter| match *delimiter {
        Delimiter::Byte(byte) => start.as_bytes().contains(&byte),
        Delimiter::Spaces => true,
    };
    // A row that the end of the sample cuts short is closed, so that it counts.
    let is_cut = start.len() as u64 + 3 < source.size;
    let sample =
        Source::from_bytes("", format!("{start}{}\n", if is_cut { ")))\"" } else { "" }).into_bytes());
    let split = |delimiter: Delimiter| {
        let mut rows = Rows::open(&sample, delimiter)?;
        Ok(std::iter::from_fn(|| Some(rows.next().ok()??.to_owned(64))).take(ROWS).collect::<Vec<_>>())
    };
    for delimiter in CANDIDATES.into_iter().filter(is_possible) {
        let rows = split(delimiter)?;
        if !parts_most(&rows, delimiter) {
            continue;
        }
        // Text in a comma-separated table may hold any other mark, but its header then has none.
        let is_in_text = rows[0].cells.len() == 1
            && delimiter != Delimiter::COMMA
            && is_regular(&split(Delimiter::COMMA)?);
        return Ok(if is_in_text { Delimiter::COMMA } else { delimiter });
    }
    Ok(Delimiter::TAB)
}

fn parts_most(rows: &[OwnedRow], delimiter: Delimiter) -> bool {
    // Commas split `1,5 2,5` into 1, `5 2` and 5, and so give way to the spaces.
    let is_two_numbers = |cell: &String| {
        let is_number = |word: &str| {
            word.bytes().all(|byte| byte.is_ascii_digit())
                || (word.starts_with('-') && number(word).is_some())
        };
        cell.contains(' ') && cell.split_whitespace().all(is_number)
    };
    // Under a header of as many words, such a cell is a point or a box.
    let header =
        rows.first().filter(|row| row.cells.iter().all(|cell| cell.starts_with(char::is_alphabetic)));
    let is_parted = |row: &&OwnedRow| {
        let is_headed = header.is_some_and(|header| header.cells.len() == row.cells.len());
        row.cells.len() > 1
            && (delimiter != Delimiter::COMMA || is_headed || !row.cells.iter().any(is_two_numbers))
    };
    // Of two rows, one may be a title.
    2 * rows.iter().filter(is_parted).count() > rows.len() - usize::from(rows.len() == 2)
}

/// Whether a header of words stands over rows that are as wide, and hold no half of a number with a decimal comma.
fn is_regular(rows: &[OwnedRow]) -> bool {
    let [header, body @ ..] = rows else { return false };
    let is_cut_number = |cell: &String| {
        cell.bytes().all(|byte| b"0123456789-;|\t ".contains(&byte)) && cell.contains([';', '|', '\t', ' '])
    };
    header.cells.len() > 1
        && body.iter().all(|row| {
            (2..=header.cells.len()).contains(&row.cells.len()) && !row.cells.iter().any(is_cut_number)
        })
}
