//! Parses a stream of records on all cores, while the records before them are being taken.

use rayon::prelude::*;

use crate::Result;

/// About how many bytes of records are parsed at a time.
const BATCH: usize = 4 << 20;

/// What a record weighs beyond its text.
const OVERHEAD: usize = 256;

pub(super) struct Batches<Raw, Parsed, Parse, Take> {
    parse: Parse,
    take: Take,
    waiting: Vec<Raw>,
    /// The bytes of `waiting`.
    size: usize,
    parsed: Vec<Result<Parsed>>,
}

impl<Raw, Parsed, Parse, Take> Batches<Raw, Parsed, Parse, Take>
where
    Raw: Send,
    Parsed: Send,
    Parse: Fn(Raw) -> Result<Parsed> + Sync,
    Take: FnMut(Parsed) -> Result<()> + Send,
{
    /// `take` gets the records in the order in which they are pushed.
    pub fn new(parse: Parse, take: Take) -> Self {
        Self { parse, take, waiting: Vec::new(), size: 0, parsed: Vec::new() }
    }

    pub fn push(&mut self, record: Raw, bytes: usize) -> Result<()> {
        self.waiting.push(record);
        self.size += bytes + OVERHEAD;
        if self.size >= BATCH { self.advance() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.parsed.is_empty() && self.waiting.len() == 1 {
            self.parsed = self.waiting.drain(..).map(&self.parse).collect();
        } else {
            self.advance()?;
        }
        self.parsed.into_iter().try_for_each(|record| (self.take)(record?))
    }

    fn advance(&mut self) -> Result<()> {
        self.size = 0;
        let waiting = std::mem::take(&mut self.waiting);
        let earlier = std::mem::take(&mut self.parsed);
        let (taken, parsed) = rayon::join(
            || earlier.into_iter().try_for_each(|record| (self.take)(record?)),
            || waiting.into_par_iter().map(&self.parse).collect(),
        );
        self.parsed = parsed;
        // A huge record that is refused must not wait for the next to be read.
        match self.parsed.iter().position(Result::is_err) {
            Some(_) if taken.is_ok() => self.parsed.drain(..).try_for_each(|record| (self.take)(record?)),
            _ => taken,
        }
    }
}
