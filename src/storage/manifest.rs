//! The manifest: the one file that says what an index holds, and the names of the others.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use byteorder::{LE, ReadBytesExt, WriteBytesExt};

use super::{Disk, FORMAT_VERSION, RowSet};
use crate::distance::Metric;
use crate::error::At;
use crate::shape::{DEGREES, Dims, LENGTHS, Recipe, Signature};
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"RIDXMANI";

/// The files in an index's directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileName {
    Manifest,
    NextManifest,
    Lock,
    Segment(u64),
}

impl FileName {
    pub fn parse(name: &str) -> Option<Self> {
        let number = name.strip_prefix("segment-").and_then(|rest| rest.strip_suffix(".ridx")?.parse().ok());
        let known =
            [Self::Manifest, Self::NextManifest, Self::Lock].into_iter().chain(number.map(Self::Segment));
        known.into_iter().find(|file| file.name() == name)
    }

    fn name(self) -> String {
        match self {
            Self::Manifest => "manifest.ridx".to_owned(),
            Self::NextManifest => "next-manifest.ridx".to_owned(),
            Self::Lock => "ridx.lock".to_owned(),
            Self::Segment(number) => format!("segment-{number:06}.ridx"),
        }
    }

    pub fn within(self, dir: &Path) -> PathBuf {
        dir.join(self.name())
    }

    /// Those of an index's files that a directory holds.
    pub fn list(disk: &dyn Disk, dir: &Path) -> io::Result<Vec<Self>> {
        Ok(disk.list(dir)?.iter().filter_map(|name| Self::parse(name)).collect())
    }
}

/// What is fixed when an index is created. The first shape settles what its creator left open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    pub signature: Option<Signature>,
    pub length: Option<usize>,
    pub channels: Option<usize>,
    pub resample: bool,
    pub metric: Metric,
    /// The most cells in a segment, if the creator chose.
    pub centres: Option<usize>,
    /// The degree of the polynomial that is kept for each shape, if one is.
    pub degree: Option<usize>,
}

impl Settings {
    pub fn recipe(&self) -> Option<Recipe> {
        let dims = Dims { length: self.length?, channels: self.channels? };
        Some(Recipe { signature: self.signature?, dims, resample: self.resample })
    }

    pub fn settle(&mut self, recipe: Recipe) {
        self.signature = Some(recipe.signature);
        (self.length, self.channels) = (Some(recipe.dims.length), Some(recipe.dims.channels));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SegmentEntry {
    pub number: u64,
    pub pages: u64,
    /// The checksum of the segment's header, which covers all its other pages in turn.
    pub checksum: u32,
    pub rows: u32,
    pub deleted: RowSet,
}

impl SegmentEntry {
    pub const MAX_ROWS: u32 = 1 << 24;

    pub fn live_rows(&self) -> usize {
        self.rows as usize - self.deleted.len()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Manifest {
    /// Counts commits, from 1.
    pub generation: u64,
    /// Every published segment's number is below this.
    pub next_segment: u64,
    pub settings: Settings,
    /// The names of the metadata fields. Records refer to them by position.
    pub fields: Vec<String>,
    /// Oldest first.
    pub segments: Vec<SegmentEntry>,
}

impl Manifest {
    /// A missing or empty manifest is an error, never an empty index.
    pub fn load(disk: &dyn Disk, dir: &Path) -> Result<Self> {
        let path = FileName::Manifest.within(dir);
        match disk.map(&path) {
            Ok(bytes) => Self::decode(&path, &bytes),
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                Err(Error::NotAnIndex { path: dir.to_owned() })
            }
            Err(error) if error.kind() == ErrorKind::NotFound => match FileName::list(disk, dir).at(dir)?[..]
            {
                [] => Err(Error::NotAnIndex { path: dir.to_owned() }),
                _ => Err(Error::damaged(&path, None, "the manifest is missing")),
            },
            Err(error) => Err(error).at(&path),
        }
    }

    fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &str| Error::damaged(path, None, cause);
        let (body, checksum) =
            bytes.split_last_chunk().ok_or_else(|| damaged("the manifest is cut short"))?;
        let mut input = body.strip_prefix(MAGIC).ok_or_else(|| damaged("this is not a manifest"))?;
        let intact = crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        match input.read_u32::<LE>() {
            Ok(found) if found > FORMAT_VERSION => {
                Err(Error::NewerFormat { path: path.to_owned(), found, supported: FORMAT_VERSION })
            }
            Ok(FORMAT_VERSION) if intact => Self::read(&mut input).map_err(|error| match error.kind() {
                ErrorKind::Unsupported => Error::input(path.display(), error),
                ErrorKind::UnexpectedEof => damaged("the manifest is cut short"),
                _ => damaged(&error.to_string()),
            }),
            _ => Err(damaged("the manifest does not match its checksum")),
        }
    }

    fn read(input: &mut &[u8]) -> io::Result<Self> {
        let (generation, next_segment) = (input.read_u64::<LE>()?, input.read_u64::<LE>()?);
        require(generation.max(next_segment) < 1 << 62, "a counter is out of range")?;
        let settings = read_settings(input)?;
        let fields = (0..input.read_u32::<LE>()?).map(|_| read_text(input)).collect::<io::Result<_>>()?;
        let segments: Vec<_> =
            (0..input.read_u32::<LE>()?).map(|_| read_segment(input)).collect::<io::Result<_>>()?;

        let mut numbers: Vec<u64> =
            segments.iter().map(|segment| segment.number).chain([next_segment]).collect();
        numbers[..segments.len()].sort_unstable();
        require(numbers.is_sorted_by(|a, b| a < b), "a segment's number is repeated or out of range")?;
        require(segments.is_empty() || settings.recipe().is_some(), "there are segments but no signature")?;
        require(input.is_empty(), "there are bytes after the last segment")?;
        Ok(Self { generation, next_segment, settings, fields, segments })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        self.write(&mut bytes).expect("writing to memory cannot fail");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Settings { signature, length, channels, resample, metric, centres, degree } = self.settings;
        out.write_u32::<LE>(FORMAT_VERSION)?;
        out.write_u64::<LE>(self.generation)?;
        out.write_u64::<LE>(self.next_segment)?;
        write_text(out, signature.map_or("", Signature::name))?;
        out.write_u32::<LE>(signature.map_or(0, Signature::version))?;
        for number in [length, channels, centres, degree] {
            out.write_u32::<LE>(number.unwrap_or(0) as u32)?;
        }
        out.write_u8(resample.into())?;
        out.write_f64::<LE>(metric.p())?;

        out.write_u32::<LE>(self.fields.len() as u32)?;
        self.fields.iter().try_for_each(|field| write_text(out, field))?;
        out.write_u32::<LE>(self.segments.len() as u32)?;
        for segment in &self.segments {
            out.write_u64::<LE>(segment.number)?;
            out.write_u64::<LE>(segment.pages)?;
            out.write_u32::<LE>(segment.checksum)?;
            out.write_u32::<LE>(segment.rows)?;
            out.write_u32::<LE>(segment.deleted.words().count() as u32)?;
            for (index, bits) in segment.deleted.words() {
                out.write_u32::<LE>(index as u32)?;
                out.write_u64::<LE>(bits)?;
            }
        }
        Ok(())
    }
}

fn read_settings(input: &mut &[u8]) -> io::Result<Settings> {
    let (name, version) = (read_text(input)?, input.read_u32::<LE>()?);
    let signature = name.parse().ok().filter(|signature: &Signature| signature.version() == version);
    if signature.is_none() && !name.is_empty() {
        let cause =
            format!("this ridx does not know version {version} of the signature {name:?}; upgrade ridx");
        return Err(io::Error::new(ErrorKind::Unsupported, cause));
    }
    let mut number = || input.read_u32::<LE>().map(|number| (number > 0).then_some(number as usize));
    let (length, channels, centres, degree) = (number()?, number()?, number()?, number()?);
    let resample = input.read_u8()? != 0;
    let metric = Metric::new(input.read_f64::<LE>()?).map_err(io::Error::other)?;
    let dims = Dims { length: length.unwrap_or(*LENGTHS.start()), channels: channels.unwrap_or(1) };
    require(
        degree.is_none_or(|degree| DEGREES.contains(&degree)),
        "the polynomials' degree is out of range",
    )?;
    require(dims.is_valid(), "the signature's size is out of range")?;
    Ok(Settings { signature, length, channels, resample, metric, centres, degree })
}

fn read_segment(input: &mut &[u8]) -> io::Result<SegmentEntry> {
    let (number, pages) = (input.read_u64::<LE>()?, input.read_u64::<LE>()?);
    let (checksum, rows) = (input.read_u32::<LE>()?, input.read_u32::<LE>()?);
    require((1..=SegmentEntry::MAX_ROWS).contains(&rows), "a segment's size is out of range")?;
    let mut deleted = RowSet::default();
    for _ in 0..input.read_u32::<LE>()? {
        let (index, bits) = (input.read_u32::<LE>()?, input.read_u64::<LE>()?);
        let end = 64 * u64::from(index) + u64::from(64 - bits.leading_zeros());
        require(end <= rows.into(), "a deleted row is out of range")?;
        deleted.insert_word(index as usize, bits);
    }
    Ok(SegmentEntry { number, pages, checksum, rows, deleted })
}

fn read_text(input: &mut &[u8]) -> io::Result<String> {
    let length = input.read_u32::<LE>()?;
    let text = io::read_to_string(input.take(length.into()))?;
    require(text.len() == length as usize, "a name is cut short")?;
    Ok(text)
}

fn write_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    out.write_u32::<LE>(text.len() as u32)?;
    out.write_all(text.as_bytes())
}

fn require(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}
