//! Records: each shape's id, label, metadata and outline, kept in the order in which shapes were added.
//!
//! The records region is a heap of items, each behind its length: records, and the sources that they share.

use rayon::slice::ParallelSliceMut;

use super::{Reader, Region, StoredOutline};
use crate::Result;
use crate::shape::Value;
use crate::storage::{Row, RowSet, SegmentEntry};

/// The most bytes in a LEB128 number.
const LONGEST_NUMBER: usize = 10;

/// A value of the metadata, borrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    Bool(bool),
    Integer(i64),
    Number(f64),
    Text(&'a str),
}

impl<'a> From<&'a Value> for Field<'a> {
    fn from(value: &'a Value) -> Self {
        match *value {
            Value::Bool(flag) => Self::Bool(flag),
            Value::Integer(integer) => Self::Integer(integer),
            Value::Number(number) => Self::Number(number),
            Value::Text(ref text) => Self::Text(text),
        }
    }
}

impl From<Field<'_>> for Value {
    fn from(field: Field) -> Self {
        match field {
            Field::Bool(flag) => flag.into(),
            Field::Integer(integer) => integer.into(),
            Field::Number(number) => number.into(),
            Field::Text(text) => text.into(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Record<'a> {
    pub id: String,
    pub label: Option<&'a str>,
    pub source: Option<&'a str>,
    /// Each with its name's position in the manifest.
    pub fields: Vec<(usize, Field<'a>)>,
}

impl<'a> Record<'a> {
    /// `source` and `outline` are the offsets of this record's own in their regions.
    pub(super) fn encode(&self, source: Option<usize>, outline: Option<usize>, out: &mut Vec<u8>) {
        let splice = self.source.and_then(|source| {
            // Most ids start with their source, and a search takes long to set up.
            let at = if self.id.starts_with(source) { 0 } else { self.id.find(source)? };
            Some((at, source.len()))
        });
        for number in [source, outline, splice.map(|(at, _)| at)] {
            put_number(out, number.map_or(0, |number| number + 1));
        }
        let (at, cut) = splice.unwrap_or_default();
        put_item(out, &[&self.id.as_bytes()[..at], &self.id.as_bytes()[at + cut..]].concat());
        out.push(self.label.is_some().into());
        self.label.inspect(|label| put_item(out, label.as_bytes()));
        for &(name, field) in &self.fields {
            put_number(out, name);
            match field {
                Field::Bool(flag) => out.push(flag.into()),
                Field::Number(number) => out.extend([2].into_iter().chain(number.to_le_bytes())),
                Field::Integer(integer) => {
                    out.push(5);
                    leb128::write::signed(out, integer).expect("writing to memory cannot fail");
                }
                Field::Text(text) if Some(text) == self.source => out.push(4),
                Field::Text(text) => {
                    out.push(3);
                    put_item(out, text.as_bytes());
                }
            }
        }
    }

    /// The record and the offset of its outline, or `None` if it is malformed. `item` reads the heap.
    pub(super) fn decode(
        offset: usize,
        item: impl Fn(usize) -> Result<Option<&'a [u8]>>,
    ) -> Result<Option<(Self, Option<usize>)>> {
        let Some(mut body) = item(offset)? else { return Ok(None) };
        let source = match take_number(&mut body).map(|number| number.checked_sub(1)) {
            Some(Some(offset)) => item(offset)?.and_then(|bytes| str::from_utf8(bytes).ok()).map(Some),
            absent_or_malformed => absent_or_malformed.map(|_| None),
        };
        Ok(source.and_then(|source| Self::parse(body, source)))
    }

    fn parse(mut body: &'a [u8], source: Option<&'a str>) -> Option<(Self, Option<usize>)> {
        let body = &mut body;
        let (outline, splice) = (take_number(body)?.checked_sub(1), take_number(body)?.checked_sub(1));
        let id = match (take_text(body)?, splice) {
            (rest, Some(at)) => [rest.get(..at)?, source?, rest.get(at..)?].concat(),
            (whole, None) => whole.to_owned(),
        };
        let label = if *body.split_off_first()? == 0 { None } else { Some(take_text(body)?) };
        let mut fields = Vec::new();
        while !body.is_empty() {
            fields.push((
                take_number(body)?,
                match *body.split_off_first()? {
                    flag @ (0 | 1) => Field::Bool(flag == 1),
                    2 => Field::Number(f64::from_le_bytes(body.split_off(..8)?.try_into().ok()?)),
                    3 => Field::Text(take_text(body)?),
                    4 => Field::Text(source?),
                    5 => Field::Integer(leb128::read::signed(body).ok()?),
                    _ => return None,
                },
            ));
        }
        Some((Self { id, label, source, fields }, outline))
    }
}

fn put_number(out: &mut Vec<u8>, number: usize) {
    leb128::write::unsigned(out, number as u64).expect("writing to memory cannot fail");
}

pub(super) fn put_item(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len());
    out.extend_from_slice(bytes);
}

fn take_number(input: &mut &[u8]) -> Option<usize> {
    leb128::read::unsigned(input).ok()?.try_into().ok()
}

pub(super) fn take_item<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(input)?;
    input.split_off(..length)
}

fn take_text<'a>(input: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(take_item(input)?).ok()
}

impl<'a> Reader<'a> {
    pub fn record(self, row: Row) -> Result<Record<'a>> {
        Ok(self.decode_record(row)?.0)
    }

    pub fn record_and_outline(self, row: Row) -> Result<(Record<'a>, Option<StoredOutline<'a>>)> {
        let (record, offset) = self.decode_record(row)?;
        let outline = |offset: usize| {
            let bytes = |size: usize| self.array(Region::Outlines, offset..offset.saturating_add(size));
            let malformed = || {
                self.damaged(Region::Outlines, offset, "an outline has an unknown frame, or too few points")
            };
            let size = StoredOutline::size(bytes(StoredOutline::PREFIX)?).ok_or_else(malformed)?;
            bytes(size).map(StoredOutline)
        };
        Ok((record, offset.map(outline).transpose()?))
    }

    /// The rows that are not hidden, in the order in which the shapes were added. That is the order of their
    /// records too, so this starts reading those.
    pub fn shown_by_arrival(self, hidden: &RowSet) -> Result<Vec<Row>> {
        self.prefetch_region(Region::Offsets);
        self.prefetch_region(Region::Records);
        let offsets: &[u64] = self.array(Region::Offsets, 0..self.layout.rows)?;
        // An offset has at most 40 bits and a row 24, so one number sorts by the first and carries the second.
        let mut rows = Vec::with_capacity(self.layout.rows - hidden.len());
        rows.extend(
            self.layout
                .all_rows()
                .filter(|&row| !hidden.contains(row))
                .map(|row| offsets[row.index()] << 24 | u64::from(row.0)),
        );
        rows.par_sort_unstable();
        Ok(rows.iter().map(|&packed| Row(packed as u32 % SegmentEntry::MAX_ROWS)).collect())
    }

    /// Starts reading the outlines of some rows that are in order of arrival.
    pub fn prefetch_outlines(self, rows: &[Row]) {
        let outline = |row: &Row| self.decode_record(*row).ok()?.1;
        if !self.layout.regions.bytes(Region::Outlines).is_empty()
            && let (Some(first), Some(last)) =
                (rows.iter().find_map(outline), rows.iter().rev().find_map(outline))
        {
            self.prefetch::<u8>(Region::Outlines, first..last.saturating_add(StoredOutline::PREFIX));
        }
    }

    /// Blames the page that holds a row's record.
    pub fn damaged_record(self, row: Row, cause: impl ToString) -> crate::Error {
        self.record_offset(row)
            .map_or_else(|error| error, |offset| self.damaged(Region::Records, offset, cause))
    }

    /// Rises with the order in which shapes were added.
    pub fn record_offset(self, row: Row) -> Result<usize> {
        Ok(self.array::<u64>(Region::Offsets, row.index()..row.index() + 1)?[0] as usize)
    }

    fn decode_record(self, row: Row) -> Result<(Record<'a>, Option<usize>)> {
        let record = Record::decode(self.record_offset(row)?, |offset| self.item(offset))?;
        let (mut record, outline) =
            record.ok_or_else(|| self.damaged_record(row, "a record is malformed"))?;
        if let Some(numbers) = self.field_numbers {
            record
                .fields
                .iter_mut()
                .for_each(|(name, _)| *name = numbers.get(*name).copied().unwrap_or(usize::MAX));
        }
        Ok((record, outline))
    }

    fn item(self, offset: usize) -> Result<Option<&'a [u8]>> {
        let prefix_end =
            offset.saturating_add(LONGEST_NUMBER).min(self.layout.regions.bytes(Region::Records).len());
        let mut prefix: &[u8] = self.array(Region::Records, offset..prefix_end)?;
        let Some(length) = take_number(&mut prefix) else { return Ok(None) };
        let start = prefix_end - prefix.len();
        self.array(Region::Records, start..start.saturating_add(length)).map(Some)
    }
}
