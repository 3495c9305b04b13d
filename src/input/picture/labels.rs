//! Label masks: which pictures are one, and which of their values is no object.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::input::Background;
use crate::input::picture::decode::{Numbers, Picture};
use crate::input::picture::pixels::{Channels, Colour, Pixels};
use crate::input::picture::plane::{Plane, Window};
use crate::input::picture::trace::{self, Object};
use crate::input::picture::watch::Watch;
use crate::vector::vectorised;

/// Values below this would hardly show in a picture, so they are not meant to be seen.
const DIM: u32 = 64;

/// White, and in masks of Pascal VOC's kind the pixels that have no label.
const WHITE: u32 = 255;

/// Every piece of every label, where the user has said that this is a mask.
pub(super) fn told(picture: &Picture, watch: Watch) -> Result<Vec<Object>, String> {
    let mut mask = Mask::of(picture);
    watch.check()?;
    mask.clear_white();
    trace::labelled(&mask.values, watch)
}

/// The same, if the picture is plainly a mask of several labels.
pub(super) fn recognised(picture: &Picture, watch: Watch) -> Result<Option<Vec<Object>>, String> {
    if picture.is_inexact || !may_be_mask(picture) {
        return Ok(None);
    }
    let mut mask = Mask::of(picture);
    watch.check()?;
    let had_void = mask.clear_white();
    mask.clear_numbered_background();
    watch.check()?;
    if !mask.is_in_patches(if had_void { 1 } else { 2 }) || mask.has_visible_background() {
        return Ok(None);
    }
    // Several colours in one piece, on white or on nothing, are an icon.
    if mask.may_be_drawing
        && trace::labelled(&mask.values.map(|value| u8::from(value != 0)), watch)?.len() == 1
    {
        return Ok(None);
    }
    trace::labelled(&mask.values, watch).map(Some)
}

/// The number of a mask that holds only 0 and that, unless it is the plain white of a silhouette.
pub(super) fn only_label(picture: &Picture) -> Option<u32> {
    let label = match &picture.numbers {
        Some(Numbers::Wide(plane)) => only_value(&plane.values),
        Some(Numbers::Inverted(plane)) => only_value(&plane.values).map(u32::from),
        Some(Numbers::Indices { indices, first: [0, 0, 0, _] })
            if picture.pixels.channels != Channels::Grey =>
        {
            only_value(&indices.values).map(u32::from)
        }
        None if picture.pixels.channels == Channels::Grey => only_value(&picture.pixels.bytes).map(u32::from),
        _ => None,
    };
    label.filter(|&label| !picture.is_inexact && ![0, WHITE, u16::MAX.into()].contains(&label))
}

/// How 0 looks in a mask of numbers.
pub(super) fn zero_tone(picture: &Picture) -> Background {
    if matches!(picture.numbers, Some(Numbers::Inverted(_))) { Background::Light } else { Background::Dark }
}

/// The greatest value, if there is no other but 0. The fold has no branch, and so vectorises.
pub(super) fn only_value<T: Copy + Ord + Default>(values: &[T]) -> Option<T> {
    vectorised!(_simd => {
        let most = values.iter().fold(T::default(), |most, &value| most.max(value));
        let is_other = |value: T| (value != T::default()) & (value != most);
        let has_other = values.chunks(1 << 14).any(|block| block.iter().fold(false, |any, &value| any | is_other(value)));
        (!has_other).then_some(most)
    })
}

/// A quick no for silhouettes of two values, and for photographs.
fn may_be_mask(picture: &Picture) -> bool {
    let pixels = &picture.pixels;
    match &picture.numbers {
        Some(Numbers::Indices { indices: plane, .. } | Numbers::Inverted(plane)) => {
            only_value(&plane.values).is_none() && !pixels.is_dithered()
        }
        Some(Numbers::Wide(plane)) => only_value(&plane.values).is_none(),
        None if pixels.channels == Channels::Grey && only_value(&pixels.bytes).is_some() => false,
        None => {
            let is_flat = |&[x, y]: &[usize; 2]| pixels.at([x, y]) == pixels.at([x.saturating_sub(1), y]);
            let is_see_through = |pixel| !matches!(pixels.at(pixel).1, 0 | u8::MAX);
            let is_smoothed = || {
                let opacities = pixels.map(|_, opacity| opacity);
                pixels.whole().sample(4096).any(is_see_through) && only_value(&opacities.values).is_none()
            };
            pixels.whole().sample(256).filter(is_flat).count() >= 128
                && !(pixels.channels == Channels::Rgba && is_smoothed())
        }
    }
}

/// A grey's number is its value, and a colour's is `0xRRGGBB`. What is transparent is 0.
fn number_of([red, green, blue]: Colour, opacity: u8) -> u32 {
    match opacity {
        0 => 0,
        _ if red == green && green == blue => red.into(),
        _ => u32::from_be_bytes([0, red, green, blue]),
    }
}

struct Mask<'a> {
    values: Cow<'a, Plane<u32>>,
    /// Its values are places in a palette.
    is_indexed: bool,
    /// Its background is not the black that masks have.
    may_be_drawing: bool,
}

impl<'a> Mask<'a> {
    fn of(picture: &'a Picture) -> Self {
        let pixels = &picture.pixels;
        let plain = |values| Self { values, is_indexed: false, may_be_drawing: false };
        match &picture.numbers {
            Some(Numbers::Wide(plane)) => plain(Cow::Borrowed(plane)),
            Some(Numbers::Inverted(plane)) => plain(Cow::Owned(plane.map(u32::from))),
            // A palette's indices are labels if the first is the background: it is black, or fills the border.
            Some(Numbers::Indices { indices, first }) if *first == [0, 0, 0, u8::MAX] => {
                Self { is_indexed: true, ..plain(Cow::Owned(indices.map(u32::from))) }
            }
            Some(Numbers::Indices { indices, .. }) if commonest(indices, 0) == Some(0) => {
                Self { values: Cow::Owned(indices.map(u32::from)), is_indexed: true, may_be_drawing: true }
            }
            _ => {
                Self { may_be_drawing: has_clear_border(pixels), ..plain(Cow::Owned(pixels.map(number_of))) }
            }
        }
    }

    fn clear(&mut self, cleared: u32) {
        for value in &mut self.values.to_mut().values {
            *value = if *value == cleared { 0 } else { *value };
        }
    }

    /// Makes 255 background where it is no label: with no 0 it is the paper, and beside small labels it is the void
    /// that is drawn round them. Says whether it was a void.
    fn clear_white(&mut self) -> bool {
        let values = &self.values.values;
        let most_other =
            values.iter().map(|&value| if value == WHITE { 0 } else { value }).max().unwrap_or(0);
        if most_other == 0 || !values.contains(&WHITE) {
            return false;
        }
        let is_paper = !values.contains(&0);
        let is_white_background = is_paper
            && (most_other < DIM
                || (most_other > u16::MAX.into() && commonest(&self.values, 0) == Some(WHITE)));
        let are_small = most_other < if self.is_indexed { 2 * DIM } else { DIM };
        let is_void = !is_paper && are_small && self.white_borders_labels();
        if is_white_background || is_void {
            self.may_be_drawing |= is_white_background && most_other >= DIM;
            self.clear(WHITE);
        }
        is_void
    }

    /// Whether a good part of the edge of 255 is against other labels, and it is thinner than they are.
    fn white_borders_labels(&self) -> bool {
        let mut edge = 0;
        let mut against_labels = 0;
        for pair in self.values.values.windows(2).filter(|pair| (pair[0] == WHITE) != (pair[1] == WHITE)) {
            edge += 1;
            against_labels += usize::from(pair[0].min(pair[1]) != 0);
        }
        let count =
            |wanted: fn(u32) -> bool| self.values.values.iter().filter(|&&value| wanted(value)).count();
        5 * against_labels > edge
            && count(|value| value == WHITE) < 3 * count(|value| value != WHITE && value != 0)
    }

    /// Some tools number the background too. With no 0 anywhere, it is the dim value that fills the border.
    fn clear_numbered_background(&mut self) {
        let Some(background) = commonest(&self.values, 0).filter(|value| (1..DIM).contains(value)) else {
            return;
        };
        let border = Window::whole(self.values.width, self.values.height()).border();
        let others = border.clone().filter(|&pixel| self.values[pixel] != background).count();
        if 4 * others < border.count() && !self.values.values.contains(&0) {
            self.clear(background);
        }
    }

    /// The second look is past any line that is drawn round the picture.
    fn has_visible_background(&self) -> bool {
        [0, 4].into_iter().any(|inset| commonest(&self.values, inset).is_some_and(|value| value >= DIM))
    }

    /// Whether at least this many values besides 0 lie in flat patches. A smoothed edge has many values that fill
    /// no patch, and a photograph has few flat ones.
    fn is_in_patches(&self, least: usize) -> bool {
        /// No mask has more labels.
        const MOST_VALUES: usize = 1 << 22;

        let mask = &*self.values;
        let mut all = HashSet::new();
        let mut solid = HashSet::new();
        let mut filled = 0;
        let mut flat = 0;
        // Of a very large picture, some rows are enough.
        for y in (1..mask.height().saturating_sub(1)).step_by((mask.values.len() >> 23) + 1) {
            let mut end = 0;
            for run in mask.row(y).chunk_by(|a, b| a == b) {
                let value = run[0];
                let columns = end..end + run.len();
                end = columns.end;
                if value == 0 || all.len() == MOST_VALUES {
                    continue;
                }
                let above = mask.row(y - 1)[columns.clone()].windows(3);
                let below = mask.row(y + 1)[columns].windows(3);
                let inner = above
                    .zip(below)
                    .filter(|(above, below)| *above == [value; 3] && *below == [value; 3])
                    .count();
                filled += run.len();
                flat += inner;
                all.insert(value);
                if inner > 0 {
                    solid.insert(value);
                }
            }
        }
        // A silhouette that has been retouched may have two whites.
        let is_all_white = all.iter().all(|value| (240..=WHITE).contains(value));
        let is_all_dim = !self.may_be_drawing && all.iter().all(|&value| value < DIM);
        !is_all_white
            && solid.len() >= least
            && 2 * solid.len() > all.len()
            && (5 * flat > filled || is_all_dim)
    }
}

fn has_clear_border(pixels: &Pixels) -> bool {
    pixels.whole().border().any(|pixel| pixels.at(pixel).1 == 0)
}

/// The value of more than half of the pixels that are this far from the border, if there is one.
fn commonest<T: Copy + Ord>(plane: &Plane<T>, inset: usize) -> Option<T> {
    let inset = inset.min((plane.width.min(plane.height()) - 1) / 2);
    let window = Window {
        left: inset,
        top: inset,
        width: plane.width - 2 * inset,
        height: plane.height() - 2 * inset,
    };
    let mut values: Vec<T> = window.border().map(|pixel| plane[pixel]).collect();
    let middle = values.len() / 2;
    let median = *values.select_nth_unstable(middle).1;
    (2 * values.iter().filter(|&&value| value == median).count() > values.len()).then_some(median)
}
