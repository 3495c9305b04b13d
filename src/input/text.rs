//! A file as text: UTF-8, or UTF-16 with a byte order mark, with every line ending in `\n`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::At;
use crate::{Error, Position, Result};

/// The bytes from which a file's form is told. It holds several of the longest series.
const SAMPLE: u64 = 1 << 18;

/// The most bytes in a line, a row, or an SVG file.
pub(super) const LONGEST_TEXT: usize = 1 << 28;

pub(super) const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

pub(super) struct Text {
    pub name: String,
    /// The first lines.
    pub sample: String,
    /// All of it, from the start.
    pub reader: BufReader<Box<dyn Read>>,
    line: u64,
}

impl Text {
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        Self::new(name, File::open(path).at(path)?)
    }

    pub fn new(name: &str, bytes: impl Read + 'static) -> Result<Self> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let (mut text, mut start) = (LineFeeds { inner: decoded, after_return: false }, Vec::new());
        text.by_ref().take(SAMPLE).read_to_end(&mut start).at(Path::new(name))?;
        let whole_lines =
            start.iter().rposition(|&byte| byte == b'\n').filter(|_| start.len() as u64 == SAMPLE);
        let sample = String::from_utf8_lossy(&start[..whole_lines.unwrap_or(start.len())]).into_owned();
        let all: Box<dyn Read> = Box::new(Cursor::new(start).chain(text).chain(&b"\n"[..]));
        Ok(Self { name: name.to_owned(), sample, reader: BufReader::with_capacity(1 << 16, all), line: 0 })
    }

    /// The next line that is not blank, trimmed, with its position.
    pub fn next_line(&mut self) -> Result<Option<(Position, String)>> {
        loop {
            self.line += 1;
            let (mut bytes, position) = (Vec::new(), Position::Line(self.line));
            let error = |cause: String| Error::input(format!("{}, {position}", self.name), cause);
            match self.reader.by_ref().take(LONGEST_TEXT as u64).read_until(b'\n', &mut bytes) {
                Err(cause) => return Err(error(cause.to_string())),
                Ok(0) => return Ok(None),
                Ok(LONGEST_TEXT) => {
                    return Err(error(format!("the line is longer than {LONGEST_TEXT} bytes")));
                }
                Ok(_) => match str::from_utf8(&bytes).map_err(|_| error(NOT_UTF8.to_owned()))?.trim() {
                    "" => {}
                    line => return Ok(Some((position, line.to_owned()))),
                },
            }
        }
    }
}

/// Turns `\r\n` and `\r` into `\n`.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, mut kept) = (self.inner.read(buffer)?, 0);
            if read == 0 || !(self.after_return || buffer[..read].contains(&b'\r')) {
                return Ok(read);
            }
            for index in 0..read {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
