//! Cuts JSON of any size into records, without parsing them. It takes one document or many, one after another.

use std::io::BufRead;

use crate::input::source::Source;
use crate::input::text::{LONGEST_TEXT, Text};
use crate::{Error, Position, Result};

/// The deepest nesting in a record.
const DEEPEST: usize = 128;

/// RFC 8142 puts this before each document.
const RECORD_SEPARATOR: u8 = 0x1e;

pub(super) enum Event {
    /// A document's list is about to be streamed. This is an object of the members that came before it.
    Head(Vec<u8>),
    /// A member of a streamed list, or of a document that is an array.
    Item(Position, Vec<u8>),
    /// A document that is an object, with `null` in the place of its streamed and skipped lists.
    Document { position: Position, text: Vec<u8>, has_list: bool },
}

/// Streams the items of the list called `streamed`, and passes over those of the list called `skipped`.
pub(super) fn scan(
    source: &Source,
    streamed: &str,
    skipped: &str,
    mut each: impl FnMut(Event) -> Result<()>,
) -> Result<()> {
    let mut scanner = Scanner { text: Text::open(source)?, line: 1, start_line: 1, items: 0 };
    while let Some(first) = scanner.peek()? {
        scanner.start_line = scanner.line;
        match first {
            b'[' => scanner.list(&mut each)?,
            b'{' => scanner.document(streamed, skipped, &mut each)?,
            _ => return Err(scanner.malformed("expected an object or an array")),
        }
    }
    Ok(())
}

struct Scanner<'a> {
    text: Text<'a>,
    line: u64,
    /// That of the document or the item that is being read.
    start_line: u64,
    items: u64,
}

/// Where a scan is within one value.
struct Nesting {
    /// The brackets that are counted: those of the value's own kind, since the others must pair up within them.
    brackets: [u8; 2],
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Nesting {
    /// Returns how many of these bytes belong to the value, if it ends among them.
    fn scan(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = usize::from(std::mem::take(&mut self.after_backslash));
        loop {
            let rest = bytes.get(at..)?;
            at += 1 + match self.in_string {
                true => memchr::memchr2(b'"', b'\\', rest),
                false => memchr::memchr3(b'"', self.brackets[0], self.brackets[1], rest),
            }?;
            match bytes[at - 1] {
                b'"' => self.in_string = !self.in_string,
                b'\\' => {
                    self.after_backslash = at == bytes.len();
                    at += 1;
                }
                opening if opening == self.brackets[0] => self.depth += 1,
                _ => self.depth -= 1,
            }
            if self.depth > DEEPEST || (self.depth == 0 && !self.in_string) {
                return Some(at);
            }
        }
    }
}

impl Scanner<'_> {
    fn error(&self, cause: impl ToString) -> Error {
        self.text.source.error_at(Position::Line(self.start_line), cause)
    }

    fn malformed(&self, cause: &str) -> Error {
        self.text.source.error_at(Position::Line(self.line), format!("the JSON is malformed: {cause}"))
    }

    fn buffer(&mut self) -> Result<&[u8]> {
        self.text.reader.fill_buf().map_err(|cause| self.text.source.error(cause))
    }

    /// The next byte that is not space.
    fn peek(&mut self) -> Result<Option<u8>> {
        while let Some(&byte) = self.buffer()?.first() {
            if !byte.is_ascii_whitespace() && byte != RECORD_SEPARATOR {
                return Ok(Some(byte));
            }
            self.line += u64::from(byte == b'\n');
            self.text.reader.consume(1);
        }
        Ok(None)
    }

    /// Takes the next byte if it is this one.
    fn take(&mut self, wanted: u8) -> Result<bool> {
        let is_next = self.peek()?.ok_or_else(|| self.error("the JSON is cut short"))? == wanted;
        self.text.reader.consume(usize::from(is_next));
        Ok(is_next)
    }

    /// After a member or an item. Returns whether another follows.
    fn goes_on(&mut self, closing: u8) -> Result<bool> {
        if self.take(b',')? {
            Ok(true)
        } else if self.take(closing)? {
            Ok(false)
        } else {
            Err(self.malformed(&format!("expected `,` or `{}`", char::from(closing))))
        }
    }

    /// Adds the next value to `out`.
    fn value(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let first = self.peek()?;
        let brackets = if first == Some(b'[') { *b"[]" } else { *b"{}" };
        let mut nesting = Nesting { brackets, depth: 0, in_string: false, after_backslash: false };
        loop {
            let bytes = self.buffer()?;
            let end = match first {
                Some(b'{' | b'[' | b'"') => nesting.scan(bytes),
                _ => bytes.iter().position(|byte| b",]} \t\n".contains(byte)),
            };
            let bytes = &bytes[..end.unwrap_or(bytes.len())];
            let count = bytes.len();
            let lines = memchr::memchr_iter(b'\n', bytes).count();
            if out.len() + count > LONGEST_TEXT {
                return Err(self.error(format!("a record is longer than {LONGEST_TEXT} bytes")));
            }
            out.extend_from_slice(bytes);
            self.line += lines as u64;
            self.text.reader.consume(count);
            match end {
                Some(_) if nesting.depth > DEEPEST => {
                    return Err(self.error(format!("the JSON is nested more than {DEEPEST} deep")));
                }
                Some(_) => return Ok(()),
                None if count == 0 => return Err(self.error("the JSON is cut short")),
                None => {}
            }
        }
    }

    fn list(&mut self, mut each: impl FnMut(Event) -> Result<()>) -> Result<()> {
        self.take(b'[')?;
        let mut goes_on = !self.take(b']')?;
        while goes_on {
            let mut item = Vec::new();
            self.peek()?;
            self.start_line = self.line;
            self.value(&mut item)?;
            each(Event::Item(Position::Record(self.items), item))?;
            self.items += 1;
            goes_on = self.goes_on(b']')?;
        }
        Ok(())
    }

    fn document(
        &mut self,
        streamed: &str,
        skipped: &str,
        mut each: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let position = Position::Line(self.line);
        let mut text = Vec::with_capacity(256);
        let mut has_list = false;
        self.take(b'{')?;
        text.push(b'{');
        let mut goes_on = !self.take(b'}')?;
        while goes_on {
            let start = text.len();
            self.value(&mut text)?;
            let is_called = |name: &str| {
                text[start..].strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""))
                    == Some(name.as_bytes())
            };
            let [is_streamed, is_skipped] = [streamed, skipped].map(is_called);
            if !self.take(b':')? {
                return Err(self.malformed("expected a name in quotation marks, and `:`"));
            }
            text.push(b':');
            if (is_streamed || is_skipped) && self.peek()? == Some(b'[') {
                text.extend(b"null");
                if is_streamed {
                    has_list = true;
                    each(Event::Head([&text[..], b"}"].concat()))?;
                    self.list(&mut each)?;
                } else {
                    self.list(|_| Ok(()))?;
                }
            } else {
                self.value(&mut text)?;
            }
            goes_on = self.goes_on(b'}')?;
            text.push(if goes_on { b',' } else { b'}' });
        }
        if text.len() == 1 {
            text.push(b'}');
        }
        each(Event::Document { position, text, has_list })
    }
}
