//! NumPy arrays: `(n)`, `(shapes, n)` and `(shapes, channels, n)` are series, and `(points, 2)` an outline.
//! A plane of booleans is a mask, and one of whole numbers may be.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use npyz::half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::error::At;
use crate::input::Objects;
use crate::input::picture;
use crate::input::picture::decode::{self, Picture};
use crate::input::record::Record;
use crate::input::sink::Sink;
use crate::{Frame, Geometry, Outline, Position, Result};

/// NumPy itself refuses a longer header by default.
const LONGEST_HEADER: usize = 10_000;

/// The most numbers in one shape.
const LARGEST_SHAPE: u64 = 1 << 25;

/// About how many numbers are read at a time.
const BATCH: u64 = 1 << 20;

pub(in crate::input) fn read(sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    let mut array = Array::open(file.open()?, file.bytes).map_err(|cause| file.error(cause))?;
    match (array.kind, &array.shape.clone()[..]) {
        (TypeChar::Bool, &[height, width]) => return read_mask(array, [height, width], sink),
        (TypeChar::Bool, other) => {
            return Err(file
                .error(format!("booleans are read as one mask, (rows, columns), and these are {other:?}")));
        }
        (TypeChar::Int | TypeChar::Uint, &[height @ 8..=u64::MAX, width @ 8..=LARGEST_SHAPE])
            if array.has_patches([height, width]).at(&file.path)? =>
        {
            let doubt = "these whole numbers lie in flat patches, as a mask's do; give --objects labels, all or \
                         silhouette, or save them as floats if they are series";
            return match sink.inputs.objects {
                Objects::Largest => Err(file.error(doubt)),
                _ => read_mask(array, [height, width], sink),
            };
        }
        _ => {}
    }
    let (shapes, channels, length) = match array.shape[..] {
        [length] => (1, 1, length),
        // OpenCV's contours have an axis of 1 in the middle.
        [points, 2] | [points, 1, 2] => (1, points, 2),
        [shapes, length] => (shapes, 1, length),
        [shapes, channels, length] => (shapes, channels, length),
        ref other => {
            return Err(file.error(format!("the array's shape is {other:?}, and ridx reads (n), (shapes, n), (shapes, channels, n) and (points, 2)")));
        }
    };
    let size = channels * length;
    if !(1..=LARGEST_SHAPE).contains(&size) {
        return Err(file.error(format!("each shape has {size} numbers, and ridx reads 1 to {LARGEST_SHAPE}")));
    }
    sink.read_as("NumPy array");
    let is_outline = matches!(array.shape[..], [_, .., 2]);
    let step = BATCH.div_ceil(size);
    let mut push = |(row, values): (u64, Vec<f64>)| {
        let frame = sink.inputs.coordinates.unwrap_or(Frame::Planar);
        let geometry = match is_outline {
            true => Geometry::Outline(Outline::new(values.as_chunks().0.to_vec(), frame)),
            false => Geometry::Series { values, channels: channels as usize },
        };
        sink.push(Record::at(Position::Row(row)), geometry)
    };
    // Each batch is read while the one before it is taken.
    let mut waiting = (0..).zip(Vec::new());
    for first in (0..shapes).step_by(step as usize) {
        let read = || array.rows(first, step.min(shapes - first), [shapes, channels, length]);
        let (taken, rows) = rayon::join(|| waiting.try_for_each(&mut push), read);
        waiting = (first..).zip(taken.and(rows.at(&file.path))?);
    }
    waiting.try_for_each(push)
}

fn read_mask(mut array: Array, [height, width]: [u64; 2], sink: &mut Sink) -> Result<()> {
    let [across, down] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
    decode::check_size(across, down).map_err(|cause| sink.file.error(cause))?;
    let rows = array.rows(0, height, [height, 1, width]).at(&sink.file.path)?;
    picture::read_picture(&Picture::from_values(across, down, rows.iter().flatten().copied()), sink)
}

type Decoder = fn(&[u8]) -> Vec<f64>;

struct Array {
    file: File,
    shape: Vec<u64>,
    order: Order,
    kind: TypeChar,
    start: u64,
    item_size: u64,
    decode: Decoder,
    bytes: Vec<u8>,
}

impl Array {
    fn open(mut file: File, file_size: u64) -> Result<Self, String> {
        let mut prefix = Vec::new();
        file.by_ref()
            .take(LONGEST_HEADER as u64)
            .read_to_end(&mut prefix)
            .map_err(|error| error.to_string())?;
        let start = plain_header_length(&prefix)
            .ok_or("this is not a .npy file of plain numbers, or its header is damaged")?;
        let header = NpyHeader::from_reader(&prefix[..start]).map_err(|error| error.to_string())?;
        let not_numbers =
            || format!("the array holds {}, and ridx reads real numbers", header.dtype().descr());
        let DType::Plain(kind) = header.dtype() else { return Err(not_numbers()) };
        let (item_size, big) = (kind.size_field(), kind.endianness() == Endianness::Big);
        let decode = decoder(kind.type_char(), item_size, big).ok_or_else(not_numbers)?;
        let needed = header.len().saturating_mul(item_size).saturating_add(start as u64);
        if file_size != needed {
            return Err(format!(
                "the file is {file_size} bytes long, and an array of shape {:?} takes {needed}",
                header.shape()
            ));
        }
        let (shape, order) = (header.shape().to_vec(), header.order());
        Ok(Self {
            file,
            shape,
            order,
            kind: kind.type_char(),
            start: start as u64,
            item_size,
            decode,
            bytes: Vec::new(),
        })
    }

    /// Whether, in a few rows, most values are the same as those beside and below them.
    fn has_patches(&mut self, [height, width]: [u64; 2]) -> io::Result<bool> {
        let mut flat = 0;
        for eighth in 0..8 {
            let rows = self.rows(eighth * (height - 2) / 7, 2, [height, 1, width])?;
            let pairs = rows[0].windows(2).zip(&rows[1]);
            flat += pairs.filter(|&(pair, &below)| pair[0] == pair[1] && pair[0] == below).count() as u64;
        }
        Ok(flat > 5 * width)
    }

    /// Some shapes' values, each channel after channel.
    fn rows(
        &mut self,
        first: u64,
        count: u64,
        [shapes, channels, length]: [u64; 3],
    ) -> io::Result<Vec<Vec<f64>>> {
        let (size, decode) = (channels * length, self.decode);
        if self.order == Order::C {
            let row_bytes = (size * self.item_size) as usize;
            return Ok(self.items(first * size, count * size)?.chunks(row_bytes).map(decode).collect());
        }
        // In Fortran's order the first index runs fastest, so each point of all the shapes lies together.
        let mut columns = Vec::new();
        if count == shapes {
            columns = decode(self.items(0, count * size)?);
        } else {
            for column in 0..size {
                columns.extend(decode(self.items(column * shapes + first, count)?));
            }
        }
        let value = |row: u64, index: u64| {
            columns[((index % length * channels + index / length) * count + row) as usize]
        };
        Ok((0..count).map(|row| (0..size).map(|index| value(row, index)).collect()).collect())
    }

    fn items(&mut self, first: u64, count: u64) -> io::Result<&[u8]> {
        self.bytes.resize((count * self.item_size) as usize, 0);
        self.file.seek(SeekFrom::Start(self.start + first * self.item_size))?;
        self.file.read_exact(&mut self.bytes)?;
        Ok(&self.bytes)
    }
}

/// Where the data starts, if the header is one that a plain array could have. The parser would allocate any
/// length that it is told, recurse to any depth, and overflow on any shape.
fn plain_header_length(prefix: &[u8]) -> Option<usize> {
    let (start, length) = match *prefix.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return None,
    };
    let text = prefix.get(start..start + length as usize)?;
    let count = |wanted: &[u8]| text.iter().filter(|byte| wanted.contains(byte)).count();
    (count(b"([{") <= 2 && count(b"0123456789") <= 19 && count(b"xX+-") == 0).then_some(start + text.len())
}

fn decoder(kind: TypeChar, size: u64, big_endian: bool) -> Option<Decoder> {
    macro_rules! decoders {
        ($($kind:pat, $type:ty, $widen:expr;)*) => {
            match (kind, big_endian) {
                $(($kind, false) if size == size_of::<$type>() as u64 => {
                    |bytes| bytes.as_chunks().0.iter().map(|item| <$type>::from_le_bytes(*item)).map($widen).collect()
                }
                ($kind, true) if size == size_of::<$type>() as u64 => {
                    |bytes| bytes.as_chunks().0.iter().map(|item| <$type>::from_be_bytes(*item)).map($widen).collect()
                })*
                _ => return None,
            }
        };
    }
    Some(decoders! {
        TypeChar::Float, f16, f64::from;
        TypeChar::Float, f32, f64::from;
        TypeChar::Float, f64, f64::from;
        TypeChar::Int, i8, f64::from;
        TypeChar::Int, i16, f64::from;
        TypeChar::Int, i32, f64::from;
        TypeChar::Int, i64, |value| value as f64;
        TypeChar::Uint | TypeChar::Bool, u8, f64::from;
        TypeChar::Uint, u16, f64::from;
        TypeChar::Uint, u32, f64::from;
        TypeChar::Uint, u64, |value| value as f64;
    })
}
