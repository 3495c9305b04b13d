//! The manifest's bytes: a decoder for every version, and an encoder for the current one.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use byteorder::{LE, ReadBytesExt, WriteBytesExt};

use super::manifest::ManifestFile;
use super::{Learned, Manifest, RowSet, SegmentEntry, Settings, Version};
use crate::distance::Metric;
use crate::shape::{
    DEGREES, Dims, LEARNED_TRAITS, LENGTHS, Offsets, Projection, SIZE_WEIGHTS, STATISTICS, Signature,
    SignatureVersion, TRIMS,
};
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"RIDXMANI";

/// Counters stay below this, so that adding to one cannot overflow.
const COUNTER_LIMIT: u64 = 1 << 62;

pub(super) fn decode(path: &Path, bytes: &[u8]) -> Result<Manifest> {
    let damaged = |cause: &str| Error::damaged(path, None, cause);
    let cut_short = || damaged("the manifest is cut short");
    let (body, checksum) = bytes.split_last_chunk().ok_or_else(cut_short)?;
    let mut input = body.strip_prefix(MAGIC).ok_or_else(|| damaged("this is not a manifest"))?;

    // A later format may keep its checksum elsewhere, so the version comes first.
    let found = input.read_u32::<LE>().map_err(|_| cut_short())?;
    let supported = Version::CURRENT.number();
    if found > supported {
        return Err(Error::NewerFormat { path: path.to_owned(), found, supported });
    }
    let file = ManifestFile { size: bytes.len() as u64, checksum: u32::from_le_bytes(*checksum) };
    if crc32fast::hash(body) != file.checksum {
        return Err(damaged("the manifest does not match its checksum"));
    }
    let version = Version::from_number(found).ok_or_else(|| damaged("there is no format version 0"))?;
    match read_manifest(&mut input, version) {
        Ok(manifest) => Ok(Manifest { file, ..manifest }),
        Err(error) if error.kind() == ErrorKind::Unsupported => Err(Error::input(path.display(), error)),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(cut_short()),
        Err(error) => Err(damaged(&error.to_string())),
    }
}

/// What tells one commit from another.
pub(super) struct Stamp {
    pub generation: u64,
    pub file: ManifestFile,
}

/// Reads only the two ends of a manifest, and checks nothing.
pub(super) fn read_stamp(mut file: impl Read + Seek) -> io::Result<Stamp> {
    const CHECKSUM: usize = size_of::<u32>();
    let mut start = [0; MAGIC.len() + size_of::<u32>() + size_of::<u64>()];
    file.read_exact(&mut start)?;
    let generation = u64::from_le_bytes(*start.last_chunk().expect("the generation comes last"));
    let size = file.seek(SeekFrom::End(-(CHECKSUM as i64)))? + CHECKSUM as u64;
    Ok(Stamp { generation, file: ManifestFile { size, checksum: file.read_u32::<LE>()? } })
}

fn read_manifest(input: &mut &[u8], version: Version) -> io::Result<Manifest> {
    let generation = input.read_u64::<LE>()?;
    let next_segment = input.read_u64::<LE>()?;
    let settings = read_settings(input, version)?;
    let learned = match version {
        Version::One => None,
        Version::Two => read_learned(input)?,
    };
    require(
        learned.is_none() || settings.signature == Some(Signature::Detailed),
        "the signature has no weights to learn",
    )?;
    let fields = read_list(input, read_text)?;
    let notes = match version {
        Version::One => BTreeMap::new(),
        Version::Two => read_notes(input)?,
    };
    let segments = read_list(input, read_segment)?;
    require(input.is_empty(), "there are bytes after the last segment")?;

    require(generation.max(next_segment) < COUNTER_LIMIT, "a counter is out of range")?;
    let mut numbers: Vec<u64> = segments.iter().map(|segment| segment.number).collect();
    numbers.sort_unstable();
    numbers.push(next_segment);
    require(numbers.is_sorted_by(|a, b| a < b), "a segment's number is repeated or out of range")?;
    require(segments.is_empty() || settings.recipe().is_some(), "there are segments but no signature")?;
    Ok(Manifest {
        version,
        file: ManifestFile::default(),
        generation,
        next_segment,
        settings: Settings { is_learned: learned.is_some(), ..settings },
        learned,
        fields,
        notes,
        segments,
    })
}

fn read_settings(input: &mut &[u8], version: Version) -> io::Result<Settings> {
    let (signature, signature_version) = read_signature(input)?;
    let length = read_optional_count(input)?;
    let channels = read_optional_count(input)?;
    let centres = read_optional_count(input)?;
    let degree = read_optional_count(input)?;
    let resample = input.read_u8()? != 0;
    let metric = Metric::new(input.read_f64::<LE>()?).map_err(io::Error::other)?;
    let trim = match version {
        Version::One => None,
        Version::Two => Some(input.read_f64::<LE>()?).filter(|&percent| percent != 0.0),
    };
    let counts_holes = match version {
        Version::One => channels.map(|_| false),
        Version::Two => read_choice(input)?,
    };
    let size_weight = match version {
        Version::One => None,
        Version::Two => Some(input.read_f64::<LE>()?).filter(|&weight| weight != 0.0),
    };
    let offsets = match version {
        Version::One => channels.map(|_| Offsets::default()),
        Version::Two => read_offsets(input)?,
    };

    require(trim.is_none_or(|percent| TRIMS.contains(&percent)), "the trim is out of range")?;
    require(
        size_weight.is_none_or(|weight| SIZE_WEIGHTS.contains(&weight)),
        "the weight of size is out of range",
    )?;
    let has_known_degree = degree.is_none_or(|degree| DEGREES.contains(&degree));
    require(has_known_degree, "the polynomials' degree is out of range")?;
    let dims = Dims::new(length.unwrap_or(*LENGTHS.start()), channels.unwrap_or(1));
    require(dims.is_valid(), "the signature's size is out of range")?;
    Ok(Settings {
        signature,
        signature_version,
        length,
        channels,
        resample,
        metric,
        centres,
        degree,
        trim,
        is_learned: false,
        counts_holes,
        size_weight,
        offsets,
    })
}

fn read_choice(input: &mut &[u8]) -> io::Result<Option<bool>> {
    match input.read_u8()? {
        0 => Ok(None),
        1 => Ok(Some(false)),
        2 => Ok(Some(true)),
        _ => Err(io::Error::other("a choice is out of range")),
    }
}

fn read_learned(input: &mut &[u8]) -> io::Result<Option<Arc<Learned>>> {
    if input.read_u8()? == 0 {
        return Ok(None);
    }
    let mut weights = vec![0.0; STATISTICS * LEARNED_TRAITS];
    input.read_f32_into::<LE>(&mut weights)?;
    let projection =
        Projection::learned(weights).ok_or_else(|| io::Error::other("a learned weight is out of range"))?;
    let examples = read_list(input, |input| input.read_u32::<LE>())?;
    require(examples.is_sorted(), "the learned examples are out of order")?;
    Ok(Some(Arc::new(Learned { projection, examples })))
}

fn read_offsets(input: &mut &[u8]) -> io::Result<Option<Offsets>> {
    if input.read_u8()? == 0 {
        return Ok(None);
    }
    let mut offsets = Offsets { first_range: input.read_f64::<LE>()?, ..Offsets::default() };
    input.read_f64_into::<LE>(&mut offsets.by_channel)?;
    let is_finite =
        offsets.first_range.is_finite() && offsets.by_channel.iter().all(|offset| offset.is_finite());
    require(is_finite, "an offset is out of range")?;
    Ok(Some(offsets))
}

fn read_signature(input: &mut &[u8]) -> io::Result<(Option<Signature>, SignatureVersion)> {
    let name = read_text(input)?;
    let version = input.read_u32::<LE>()?;
    match (name.parse::<Signature>(), SignatureVersion::from_number(version)) {
        (Ok(signature), Some(version)) => Ok((Some(signature), version)),
        _ if name.is_empty() => Ok((None, SignatureVersion::default())),
        _ => Err(io::Error::new(
            ErrorKind::Unsupported,
            format!("this ridx does not know version {version} of the signature {name:?}; upgrade ridx"),
        )),
    }
}

fn read_notes(input: &mut &[u8]) -> io::Result<BTreeMap<String, String>> {
    let notes = read_list(input, |input| Ok((read_text(input)?, read_text(input)?)))?;
    let names = notes.iter().map(|(name, _)| name);
    require(names.is_sorted_by(|a, b| a < b), "the notes are repeated or out of order")?;
    Ok(notes.into_iter().collect())
}

fn read_segment(input: &mut &[u8]) -> io::Result<SegmentEntry> {
    let number = input.read_u64::<LE>()?;
    let pages = input.read_u64::<LE>()?;
    let checksum = input.read_u32::<LE>()?;
    let rows = input.read_u32::<LE>()?;
    require((1..=SegmentEntry::MAX_ROWS).contains(&rows), "a segment's size is out of range")?;

    let mut deleted = RowSet::default();
    for _ in 0..input.read_u32::<LE>()? {
        let index = input.read_u32::<LE>()?;
        let bits = input.read_u64::<LE>()?;
        let past_last_row = 64 * u64::from(index) + u64::from(64 - bits.leading_zeros());
        require(past_last_row <= rows.into(), "a deleted row is out of range")?;
        deleted.insert_word(index as usize, bits);
    }
    Ok(SegmentEntry { number, pages, checksum, rows, deleted })
}

fn read_list<T>(input: &mut &[u8], read_item: fn(&mut &[u8]) -> io::Result<T>) -> io::Result<Vec<T>> {
    let count = input.read_u32::<LE>()?;
    (0..count).map(|_| read_item(input)).collect()
}

/// Zero stands for a setting that is not set.
fn read_optional_count(input: &mut &[u8]) -> io::Result<Option<usize>> {
    let count = input.read_u32::<LE>()?;
    Ok((count > 0).then_some(count as usize))
}

fn read_text(input: &mut &[u8]) -> io::Result<String> {
    let length = input.read_u32::<LE>()?;
    let text = io::read_to_string(input.take(length.into()))?;
    require(text.len() == length as usize, "a name is cut short")?;
    Ok(text)
}

fn require(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}

pub(super) fn encode(manifest: &Manifest) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    write_manifest(&mut bytes, manifest).expect("writing to memory cannot fail");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn write_manifest(out: &mut impl Write, manifest: &Manifest) -> io::Result<()> {
    out.write_u32::<LE>(Version::CURRENT.number())?;
    out.write_u64::<LE>(manifest.generation)?;
    out.write_u64::<LE>(manifest.next_segment)?;
    write_settings(out, &manifest.settings)?;
    out.write_u8(manifest.learned.is_some().into())?;
    if let Some(learned) = &manifest.learned {
        write_learned(out, learned)?;
    }

    write_count(out, manifest.fields.len())?;
    for field in &manifest.fields {
        write_text(out, field)?;
    }
    write_count(out, manifest.notes.len())?;
    for (name, text) in &manifest.notes {
        write_text(out, name)?;
        write_text(out, text)?;
    }
    write_count(out, manifest.segments.len())?;
    for segment in &manifest.segments {
        write_segment(out, segment)?;
    }
    Ok(())
}

fn write_settings(out: &mut impl Write, settings: &Settings) -> io::Result<()> {
    write_text(out, settings.signature.map_or("", Signature::name))?;
    out.write_u32::<LE>(settings.signature.map_or(0, |_| settings.signature_version.number()))?;
    for count in [settings.length, settings.channels, settings.centres, settings.degree] {
        write_count(out, count.unwrap_or(0))?;
    }
    out.write_u8(settings.resample.into())?;
    out.write_f64::<LE>(settings.metric.p())?;
    out.write_f64::<LE>(settings.trim.unwrap_or(0.0))?;
    out.write_u8(settings.counts_holes.map_or(0, |counts| 1 + u8::from(counts)))?;
    out.write_f64::<LE>(settings.size_weight.unwrap_or(0.0))?;
    out.write_u8(settings.offsets.is_some().into())?;
    if let Some(offsets) = settings.offsets {
        out.write_f64::<LE>(offsets.first_range)?;
        for offset in offsets.by_channel {
            out.write_f64::<LE>(offset)?;
        }
    }
    Ok(())
}

fn write_learned(out: &mut impl Write, learned: &Learned) -> io::Result<()> {
    for &weight in learned.projection.weights() {
        out.write_f32::<LE>(weight)?;
    }
    write_count(out, learned.examples.len())?;
    learned.examples.iter().try_for_each(|&example| out.write_u32::<LE>(example))
}

fn write_segment(out: &mut impl Write, segment: &SegmentEntry) -> io::Result<()> {
    out.write_u64::<LE>(segment.number)?;
    out.write_u64::<LE>(segment.pages)?;
    out.write_u32::<LE>(segment.checksum)?;
    out.write_u32::<LE>(segment.rows)?;
    write_count(out, segment.deleted.words().count())?;
    for (index, bits) in segment.deleted.words() {
        write_count(out, index)?;
        out.write_u64::<LE>(bits)?;
    }
    Ok(())
}

fn write_count(out: &mut impl Write, count: usize) -> io::Result<()> {
    out.write_u32::<LE>(count as u32)
}

fn write_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    write_count(out, text.len())?;
    out.write_all(text.as_bytes())
}
