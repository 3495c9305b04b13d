//! A shapefile's table of attributes, in dBASE's format. Numbers are text in it, and keep every digit here.

use std::io::{BufReader, Read};

use super::code_page::CodePage;
use crate::input::source::{Source, Stream};
use crate::{Metadata, Position, Result, Value};

/// The bytes of the header, and of each field's description after it.
const BLOCK: usize = 32;
const END_OF_FIELDS: u8 = 0x0d;
const DELETED: u8 = b'*';

pub(super) struct Attributes<'a> {
    source: &'a Source,
    reader: BufReader<Box<dyn Stream>>,
    code_page: CodePage,
    fields: Vec<Field>,
    rows: u64,
    rows_read: u64,
    row: Vec<u8>,
}

struct Field {
    name: String,
    kind: u8,
    /// Within a row.
    bytes: std::ops::Range<usize>,
}

pub(super) enum AttributeRow {
    Fields(Metadata),
    Deleted,
}

impl<'a> Attributes<'a> {
    /// `code_page` is what a .cpg says.
    pub fn open(source: &'a Source, code_page: Option<&str>) -> Result<Self> {
        let malformed = || source.error("this is no dBASE table, or its header is damaged");
        let mut reader = BufReader::with_capacity(1 << 16, source.open()?);
        let mut head = [0; BLOCK];
        reader.read_exact(&mut head).map_err(|_| malformed())?;
        let rows = u32::from_le_bytes([head[4], head[5], head[6], head[7]]).into();
        let [header_size, row_size] =
            [8, 10].map(|at| usize::from(u16::from_le_bytes([head[at], head[at + 1]])));
        let code_page = CodePage::declared(code_page, head[29]);
        let mut descriptions = vec![0; header_size.checked_sub(BLOCK).ok_or_else(malformed)?];
        reader.read_exact(&mut descriptions).map_err(|_| malformed())?;

        let mut fields = Vec::new();
        // A row starts with the byte that says whether it is deleted.
        let mut end = 1;
        for description in
            descriptions.as_chunks::<BLOCK>().0.iter().take_while(|block| block[0] != END_OF_FIELDS)
        {
            let name = description[..11].split(|&byte| byte == 0).next().unwrap_or_default();
            let name = code_page
                .decode(name, name.len() >= 10)
                .map_err(|cause| source.error(format!("in the name of a field, {cause}")))?;
            let bytes = end..end + usize::from(description[16]);
            end = bytes.end;
            fields.push(Field { name: name.trim().to_owned(), kind: description[11], bytes });
        }
        if end > row_size {
            return Err(malformed());
        }
        Ok(Self { source, reader, code_page, fields, rows, rows_read: 0, row: vec![0; row_size] })
    }

    pub fn next(&mut self) -> Result<AttributeRow> {
        let position = Position::Record(self.rows_read);
        self.rows_read += 1;
        if self.rows_read > self.rows || self.reader.read_exact(&mut self.row).is_err() {
            return Err(self
                .source
                .error("it has fewer rows than the .shp has shapes; save the layer afresh"));
        } else if self.row[0] == DELETED {
            return Ok(AttributeRow::Deleted);
        }
        let mut fields = Metadata::new();
        for field in &self.fields {
            let value = self
                .value(field)
                .map_err(|cause| self.source.error_at(position, format!("in {}, {cause}", field.name)))?;
            fields.extend(value.map(|value| (field.name.clone(), value)));
        }
        Ok(AttributeRow::Fields(fields))
    }

    pub fn finish(self) -> Result<()> {
        match self.rows_read < self.rows {
            true => {
                Err(self.source.error("it has more rows than the .shp has shapes; save the layer afresh"))
            }
            false => Ok(()),
        }
    }

    fn value(&self, field: &Field) -> Result<Option<Value>, String> {
        let raw = &self.row[field.bytes.clone()];
        let text = raw.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
        Ok(match (field.kind, text) {
            (b'I', _) => raw.try_into().ok().map(|bytes| i32::from_le_bytes(bytes).into()),
            (b'B' | b'O', _) => raw
                .try_into()
                .ok()
                .map(f64::from_le_bytes)
                .filter(|number| number.is_finite())
                .map(Value::Number),
            (_, []) => None,
            (b'C', _) => Some(self.code_page.decode(text, text.len() == raw.len())?.into()),
            (b'N' | b'F', _) => number(&self.code_page.decode(text, false)?),
            (b'L', [b'T' | b't' | b'Y' | b'y']) => Some(true.into()),
            (b'L', [b'F' | b'f' | b'N' | b'n']) => Some(false.into()),
            (b'D', b"00000000" | b"0") => None,
            (b'D', _) => Some(date(self.code_page.decode(text, false)?).into()),
            _ => None,
        })
    }
}

/// Stars fill a field that is null.
fn number(text: &str) -> Option<Value> {
    if text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(text.parse().map_or_else(|_| text.into(), Value::Integer));
    }
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Number)
}

fn date(text: String) -> String {
    match text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        true => format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]),
        false => text,
    }
}
