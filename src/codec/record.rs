//! Records: each shape's id, label and metadata.
//!
//! They lie in a heap of items, each behind its length. An item is a record, or the name or the origin of a source,
//! which records share.

use crate::Result;
use crate::shape::{Origin, Value};

/// The most bytes in the length before an item.
pub(crate) const LONGEST_LENGTH: usize = 10;

/// The byte before each value.
mod tag {
    pub const FALSE: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const NUMBER: u8 = 2;
    pub const TEXT: u8 = 3;
    /// Text that is the same as the record's source.
    pub const SOURCE: u8 = 4;
    pub const INTEGER: u8 = 5;
}

/// The bits that say what follows a record's id.
mod has {
    pub const LABEL: u8 = 1;
    pub const ORIGIN: u8 = 2;
}

/// A [`Value`], borrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueRef<'a> {
    Bool(bool),
    Integer(i64),
    Number(f64),
    Text(&'a str),
}

impl<'a> From<&'a Value> for ValueRef<'a> {
    fn from(value: &'a Value) -> Self {
        match *value {
            Value::Bool(flag) => Self::Bool(flag),
            Value::Integer(integer) => Self::Integer(integer),
            Value::Number(number) => Self::Number(number),
            Value::Text(ref text) => Self::Text(text),
        }
    }
}

impl From<ValueRef<'_>> for Value {
    fn from(value: ValueRef) -> Self {
        match value {
            ValueRef::Bool(flag) => flag.into(),
            ValueRef::Integer(integer) => integer.into(),
            ValueRef::Number(number) => number.into(),
            ValueRef::Text(text) => text.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    /// The position of its name in the manifest.
    pub number: usize,
    pub value: ValueRef<'a>,
}

#[derive(Debug, Default)]
pub(crate) struct Record<'a> {
    pub id: String,
    pub label: Option<&'a str>,
    pub source: Option<&'a str>,
    pub origin: Option<Origin<&'a str>>,
    pub fields: Vec<Field<'a>>,
    /// Where its outline starts in the region of outlines. Encoding takes this from [`Links`] instead.
    pub outline_offset: Option<usize>,
}

/// Where the things that a record points to will lie.
#[derive(Clone, Copy, Default)]
pub(crate) struct Links {
    pub source_offset: Option<usize>,
    pub origin_offset: Option<usize>,
    pub outline_offset: Option<usize>,
}

impl<'a> Record<'a> {
    /// Writes the body of the record's item.
    pub fn encode(&self, links: Links, out: &mut Vec<u8>) {
        let source_at = self.source_within_id();
        put_option(out, links.source_offset);
        put_option(out, links.outline_offset);
        put_option(out, source_at);
        match source_at.zip(self.source) {
            Some((at, source)) => {
                put_item(out, [&self.id[..at], &self.id[at + source.len()..]].concat().as_bytes())
            }
            None => put_item(out, self.id.as_bytes()),
        }
        out.push(self.label.map_or(0, |_| has::LABEL) | links.origin_offset.map_or(0, |_| has::ORIGIN));
        if let Some(label) = self.label {
            put_item(out, label.as_bytes());
        }
        if let Some(offset) = links.origin_offset {
            put_number(out, offset);
        }
        for field in &self.fields {
            put_number(out, field.number);
            put_value(out, field.value, self.source);
        }
    }

    /// Where the id repeats the source's name, which is then not stored again.
    fn source_within_id(&self) -> Option<usize> {
        let source = self.source?;
        // Most ids start with their source, and a search takes long to set up.
        if self.id.starts_with(source) { Some(0) } else { self.id.find(source) }
    }

    /// The record at an offset of the heap, or `None` if it is malformed. `item` reads the item at an offset.
    pub fn decode(offset: usize, item: impl Fn(usize) -> Result<Option<&'a [u8]>>) -> Result<Option<Self>> {
        let Some(mut body) = item(offset)? else { return Ok(None) };
        let Some(source_offset) = take_option(&mut body) else { return Ok(None) };
        let mut source = None;
        if let Some(offset) = source_offset {
            let Some(Ok(name)) = item(offset)?.map(str::from_utf8) else { return Ok(None) };
            source = Some(name);
        }
        let Some((mut record, origin_offset)) = Self::decode_after_source(&mut body, source) else {
            return Ok(None);
        };
        if let Some(offset) = origin_offset {
            let Some(origin) = item(offset)?.and_then(take_origin) else { return Ok(None) };
            record.origin = Some(origin);
        }
        Ok(Some(record))
    }

    /// The record without its origin, and the offset of that.
    fn decode_after_source(body: &mut &'a [u8], source: Option<&'a str>) -> Option<(Self, Option<usize>)> {
        let outline_offset = take_option(body)?;
        let source_at = take_option(body)?;
        let stored_id = take_text(body)?;
        let id = match source_at {
            Some(at) => [stored_id.get(..at)?, source?, stored_id.get(at..)?].concat(),
            None => stored_id.to_owned(),
        };
        let follows = *body.split_off_first()?;
        let label = if follows & has::LABEL != 0 { Some(take_text(body)?) } else { None };
        let origin_offset = if follows & has::ORIGIN != 0 { Some(take_number(body)?) } else { None };
        let mut fields = Vec::new();
        while !body.is_empty() {
            let number = take_number(body)?;
            let value = take_value(body, source)?;
            fields.push(Field { number, value });
        }
        Some((Self { id, label, source, origin: None, fields, outline_offset }, origin_offset))
    }
}

/// Writes a whole item.
pub(crate) fn put_origin(out: &mut Vec<u8>, origin: Origin<&str>) {
    let mut body = Vec::from(origin.fingerprint.to_le_bytes());
    put_number(&mut body, origin.reading);
    body.extend(origin.place.as_bytes());
    put_item(out, &body);
}

fn take_origin(body: &[u8]) -> Option<Origin<&str>> {
    let (fingerprint, mut rest) = body.split_first_chunk()?;
    let reading = take_number(&mut rest)?;
    Some(Origin { place: str::from_utf8(rest).ok()?, reading, fingerprint: u32::from_le_bytes(*fingerprint) })
}

fn put_value(out: &mut Vec<u8>, value: ValueRef, source: Option<&str>) {
    match value {
        ValueRef::Bool(false) => out.push(tag::FALSE),
        ValueRef::Bool(true) => out.push(tag::TRUE),
        ValueRef::Integer(integer) => {
            out.push(tag::INTEGER);
            leb128::write::signed(out, integer).expect("writing to memory cannot fail");
        }
        ValueRef::Number(number) => {
            out.push(tag::NUMBER);
            out.extend(number.to_le_bytes());
        }
        ValueRef::Text(text) if Some(text) == source => out.push(tag::SOURCE),
        ValueRef::Text(text) => {
            out.push(tag::TEXT);
            put_item(out, text.as_bytes());
        }
    }
}

fn take_value<'a>(input: &mut &'a [u8], source: Option<&'a str>) -> Option<ValueRef<'a>> {
    Some(match *input.split_off_first()? {
        tag::FALSE => ValueRef::Bool(false),
        tag::TRUE => ValueRef::Bool(true),
        tag::INTEGER => ValueRef::Integer(leb128::read::signed(input).ok()?),
        tag::NUMBER => {
            ValueRef::Number(f64::from_le_bytes(input.split_off(..size_of::<f64>())?.try_into().ok()?))
        }
        tag::SOURCE => ValueRef::Text(source?),
        tag::TEXT => ValueRef::Text(take_text(input)?),
        _ => return None,
    })
}

fn put_number(out: &mut Vec<u8>, number: usize) {
    leb128::write::unsigned(out, number as u64).expect("writing to memory cannot fail");
}

pub(crate) fn take_number(input: &mut &[u8]) -> Option<usize> {
    leb128::read::unsigned(input).ok()?.try_into().ok()
}

fn put_option(out: &mut Vec<u8>, number: Option<usize>) {
    put_number(out, number.map_or(0, |number| number + 1));
}

/// The outer `None` is for malformed input.
fn take_option(input: &mut &[u8]) -> Option<Option<usize>> {
    take_number(input).map(|number| number.checked_sub(1))
}

pub(crate) fn put_item(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len());
    out.extend_from_slice(bytes);
}

pub(crate) fn take_item<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(input)?;
    input.split_off(..length)
}

fn take_text<'a>(input: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(take_item(input)?).ok()
}
