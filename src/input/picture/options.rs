//! The user's word on pictures: for all of them, or in a table for each.

use crate::input::Background;
use crate::{Error, Metadata, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::input) struct Options {
    pub background: Option<Background>,
    /// A point on the specimen. Like `crop`, it is in pixels of the picture as it is seen.
    pub pick: Option<[f64; 2]>,
    /// Left, top, width and height.
    pub crop: Option<[f64; 4]>,
    pub split: bool,
    /// Millimetres to a pixel.
    pub scale: Option<f64>,
}

/// The options that a table can give for each file, in columns of these names.
pub(in crate::input) const COLUMNS: [&str; 3] = ["pick", "crop", "scale"];

impl Options {
    /// Sets one of the `COLUMNS` from text.
    pub fn set(&mut self, option: &str, text: &str) -> Result<(), String> {
        let refusal = |form: &str| format!("{option} must be {form}, not {text:?}");
        match option {
            "pick" => self.pick = Some(numbers(text).ok_or_else(|| refusal("X,Y"))?),
            "crop" => self.crop = Some(numbers(text).ok_or_else(|| refusal("LEFT,TOP,WIDTH,HEIGHT"))?),
            _ => {
                self.scale =
                    Some(text.trim().parse().map_err(|_| refusal("a number of millimetres to a pixel"))?)
            }
        }
        self.flaw().map_or(Ok(()), Err)
    }

    /// Whether a cell is a value of this option. A column of `crop` may as well hold `wheat`.
    pub fn takes(option: &str, text: &str) -> bool {
        Self::default().set(option, text).is_ok()
    }

    /// These options, with what a file's row of the table says in those of its `columns` that are options.
    pub fn for_row(mut self, row: &Metadata, columns: &[String]) -> Result<Self, String> {
        for column in columns {
            if let Some(value) = row.get(column) {
                self.set(&column.to_ascii_lowercase(), &value.to_string())?;
            }
        }
        Ok(self)
    }

    pub fn check(&self) -> Result<()> {
        self.flaw().map_or(Ok(()), |flaw| Err(Error::Usage(flaw)))
    }

    fn flaw(&self) -> Option<String> {
        /// From the size of an atom to that of a country, which keeps every area within the range of a float.
        const SCALES: std::ops::RangeInclusive<f64> = 1e-9..=1e9;

        let is_place = |number: &f64| number.is_finite() && *number >= 0.0;
        if let Some(pick) = self.pick.filter(|pick| !pick.iter().all(is_place)) {
            return Some(format!("pick must be a point in the picture, not {pick:?}"));
        }
        if let Some(crop) = self.crop.filter(|crop| !crop.iter().all(is_place) || crop[2].min(crop[3]) < 1.0)
        {
            return Some(format!(
                "crop must start in the picture and be at least a pixel wide and high, not {crop:?}"
            ));
        }
        let scale = self.scale.filter(|scale| !SCALES.contains(scale))?;
        Some(format!("scale must be from 1e-9 to 1e9 millimetres to a pixel, not {scale}"))
    }
}

/// Parted by commas, semicolons or spaces, and perhaps in brackets.
fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let words =
        text.trim().trim_matches(['(', ')', '[', ']']).split([',', ';', ' ']).filter(|word| !word.is_empty());
    words.map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>()?.try_into().ok()
}
