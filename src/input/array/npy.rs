//! NumPy's `.npy`, as an array that is read a few rows at a time.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use npyz::half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use parking_lot::Mutex;

use super::{Array, Element};
use crate::Result;
use crate::input::source::{Source, Stream};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses a longer header by default.
const LONGEST_HEADER: u64 = 10_000;

type Decoder = fn(&[u8]) -> Vec<f64>;

pub(super) struct Npy {
    shape: Vec<usize>,
    element: Element,
    order: Order,
    item_size: usize,
    decode: Decoder,
    data: Mutex<Data>,
}

struct Data {
    stream: Box<dyn Stream>,
    /// Where the first item is.
    start: u64,
    buffer: Vec<u8>,
}

impl Npy {
    pub fn open(source: &Source) -> Result<Self> {
        let prefix = source.start(LONGEST_HEADER)?;
        let Some(start) = plain_header_length(&prefix) else {
            return Err(source.error("this is not a .npy file of plain numbers, or its header is damaged"));
        };
        let header = NpyHeader::from_reader(&prefix[..start]).map_err(|error| source.error(error))?;
        let not_numbers = || {
            let held = header.dtype().descr();
            source.error(match held.contains('O') {
                true => "it holds pickled Python objects, as Cellpose's _seg.npy does; save the masks with numpy.save".to_owned(),
                false => format!("the array holds {held}, and ridx reads real numbers"),
            })
        };
        let DType::Plain(kind) = header.dtype() else { return Err(not_numbers()) };
        let item_size = kind.num_bytes().ok_or_else(not_numbers)?;
        let decode = decoder(kind.type_char(), item_size as u64, kind.endianness() == Endianness::Big)
            .ok_or_else(not_numbers)?;
        let needed = header.len().saturating_mul(item_size as u64).saturating_add(start as u64);
        if source.size != needed {
            let shape = header.shape();
            return Err(source.error(format!(
                "the file is {} bytes long, and an array of shape {shape:?} takes {needed}",
                source.size
            )));
        }
        let element = match kind.type_char() {
            TypeChar::Bool => Element::Bool,
            TypeChar::Uint => Element::Unsigned,
            TypeChar::Int => Element::Signed,
            _ => Element::Float,
        };
        let shape = header.shape().iter().map(|&side| side as usize).collect();
        let data = Mutex::new(Data { stream: source.open()?, start: start as u64, buffer: Vec::new() });
        Ok(Self { shape, element, order: header.order(), item_size, decode, data })
    }

    /// In Fortran's order the first index runs fastest, so each point of all the rows lies together.
    fn read_transposed(&self, rows: Range<usize>, data: &mut Data) -> io::Result<Vec<f64>> {
        let size: usize = self.shape[1..].iter().product();
        let mut columns = Vec::new();
        if rows.len() == self.shape[0] {
            columns = (self.decode)(data.items(0..rows.len() * size, self.item_size)?);
        } else {
            for first in (0..size).map(|column| column * self.shape[0] + rows.start) {
                columns.extend((self.decode)(data.items(first..first + rows.len(), self.item_size)?));
            }
        }
        let last = self.shape[1..].last().copied().unwrap_or(1);
        let value = |row: usize, index: usize| {
            columns[(index % last * (size / last) + index / last) * rows.len() + row]
        };
        Ok((0..rows.len()).flat_map(|row| (0..size).map(move |index| value(row, index))).collect())
    }
}

impl Array for Npy {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn element(&self) -> Element {
        self.element
    }

    fn read(&self, rows: Range<usize>, chunk: usize) -> io::Result<Vec<Vec<f64>>> {
        let data = &mut *self.data.lock();
        if self.order == Order::Fortran {
            return Ok(self.read_transposed(rows, data)?.chunks(chunk).map(<[f64]>::to_vec).collect());
        }
        let size: usize = self.shape[1..].iter().product();
        let bytes = data.items(rows.start * size..rows.end * size, self.item_size)?;
        Ok(bytes.chunks(chunk * self.item_size).map(self.decode).collect())
    }
}

impl Data {
    fn items(&mut self, items: Range<usize>, item_size: usize) -> io::Result<&[u8]> {
        self.buffer.resize(items.len() * item_size, 0);
        self.stream.seek(SeekFrom::Start(self.start + (items.start * item_size) as u64))?;
        self.stream.read_exact(&mut self.buffer)?;
        Ok(&self.buffer)
    }
}

/// Where the data starts, if the header is one that a plain array could have. The parser would allocate any
/// length that it is told, recurse to any depth, and overflow on any shape.
fn plain_header_length(prefix: &[u8]) -> Option<usize> {
    let (start, length) = match *prefix.strip_prefix(MAGIC)? {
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
