//! A source as text: UTF-8, or UTF-16 with a byte order mark, with every line ending in `\n`.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::source::Source;
use crate::{Position, Result};

/// The bytes from which a file's form is told. It holds several of the longest series.
pub(super) const SAMPLE: usize = 1 << 18;

/// The most bytes in a line, a row, a feature or an SVG file.
pub(super) const LONGEST_TEXT: usize = 200_000_000;

pub(super) const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

pub(super) struct Text<'a> {
    pub source: &'a Source,
    pub reader: BufReader<Box<dyn Read + Send>>,
    /// The lines that have been read.
    pub line: u64,
}

impl<'a> Text<'a> {
    pub fn open(source: &'a Source) -> Result<Self> {
        let capacity = source.size.clamp(64, 1 << 16) as usize;
        let mut bytes = BufReader::with_capacity(64, source.open()?);
        let start = bytes.fill_buf().map_err(|cause| source.error(cause))?;
        let decoded: Box<dyn Read + Send> = match encoding_rs::Encoding::for_bom(start) {
            None => Box::new(bytes),
            Some((encoding, _)) => {
                let decoder =
                    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
                if encoding == encoding_rs::UTF_8 { Box::new(decoder) } else { Box::new(Lossless(decoder)) }
            }
        };
        let lines = LineFeeds { inner: decoded, after_return: false };
        Ok(Self { source, reader: BufReader::with_capacity(capacity, Box::new(lines)), line: 0 })
    }

    /// The start of a source, to tell its form by. The last line may be cut short.
    pub fn sample(source: &Source, size: usize) -> Result<String> {
        let mut start = Vec::with_capacity(size.min(source.size as usize));
        let read = Text::open(source)?.reader.take(size as u64).read_to_end(&mut start);
        read.map_err(|cause| source.error(cause))?;
        Ok(String::from_utf8(start).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    /// Adds the next line to `bytes`, with its `\n` if it has one. Returns whether there was a line.
    pub fn append_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool> {
        self.line += 1;
        let room = LONGEST_TEXT.saturating_sub(bytes.len());
        let error = |cause: String| self.source.error_at(Position::Line(self.line), cause);
        match self.reader.by_ref().take(room as u64).read_until(b'\n', bytes) {
            Err(cause) => Err(error(cause.to_string())),
            Ok(read) if read == room => Err(error(format!("the line is longer than {LONGEST_TEXT} bytes"))),
            Ok(read) => Ok(read > 0),
        }
    }

    /// The next line that is not blank, trimmed, with its position.
    pub fn next_line(&mut self) -> Result<Option<(Position, String)>> {
        let mut bytes = Vec::new();
        while self.append_line(&mut bytes)? {
            let position = Position::Line(self.line);
            match str::from_utf8(&bytes).map_err(|_| self.source.error_at(position, NOT_UTF8))?.trim() {
                "" => bytes.clear(),
                line => return Ok(Some((position, line.to_owned()))),
            }
        }
        Ok(None)
    }
}

/// The decoder puts U+FFFD in the place of broken UTF-16. This spoils it, so that its line is refused.
struct Lossless<R>(R);

impl<R: Read> Read for Lossless<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        if let Some(at) = memchr::memmem::find(&buffer[..read], "\u{fffd}".as_bytes()) {
            buffer[at] = 0xff;
        }
        Ok(read)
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
            let read = self.inner.read(buffer)?;
            if read == 0 || !(self.after_return || memchr::memchr(b'\r', &buffer[..read]).is_some()) {
                return Ok(read);
            }
            let mut kept = 0;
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
