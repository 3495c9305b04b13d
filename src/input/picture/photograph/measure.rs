//! The ways in which a specimen's colour may differ from what is round it.

use std::sync::LazyLock;

use crate::input::picture::pixels::{Colour, brightness};

/// A colour as its brightness and two ratios of its channels. Shade changes the first, and hardly the others.
#[derive(Clone, Copy)]
pub(super) struct Tone {
    pub light: f32,
    pub red: f32,
    pub yellow: f32,
}

/// Logarithms, scaled so that a step in a bright channel is about 1. The offset keeps the noise in dark pixels from
/// passing for colour.
static LOGARITHMS: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| 160.0 * (value as f32 + 48.0).ln()));

impl Tone {
    pub fn of(colour: Colour) -> Self {
        let logarithms = &*LOGARITHMS;
        let [red, green, blue] = colour.map(|channel| logarithms[usize::from(channel)]);
        Self { light: brightness(colour), red: red - green, yellow: (red + green) / 2.0 - blue }
    }

    pub fn tint_distance(self, other: Self) -> f32 {
        ((self.red - other.red).powi(2) + (self.yellow - other.yellow).powi(2)).sqrt()
    }
}

/// White and grey have less tint than this, in any usual light.
pub(super) const COLOURLESS: f32 = 30.0;

/// How far a colour is from grey.
pub(super) fn tint(colour: Colour) -> f32 {
    Tone::of(colour).tint_distance(Tone::of([0; 3]))
}

/// Whether it might be white in some light. A dark leaf or seed shows too little colour to be told from black.
pub(super) fn is_whitish(colour: Colour) -> bool {
    tint(colour) < COLOURLESS && brightness(colour) > 110.0
}

/// A number for each tone. A candidate is a region in which it is above some level.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    Lighter,
    Darker,
    /// How unlike the ground it is in tint alone, which leaves shadows out.
    TintFrom(Tone),
    /// How unlike the ground it is in all, for a specimen that is partly lighter and partly darker.
    From(Tone),
}

impl Measure {
    #[inline(always)]
    pub fn of(self, tone: Tone) -> f32 {
        match self {
            Self::Lighter => tone.light,
            Self::Darker => -tone.light,
            Self::TintFrom(ground) => tone.tint_distance(ground),
            Self::From(ground) => ((tone.light - ground.light).powi(2)
                + (tone.red - ground.red).powi(2)
                + (tone.yellow - ground.yellow).powi(2))
            .sqrt(),
        }
    }

    /// Whether 0 is the ground, so that low levels matter most.
    pub fn is_distance(self) -> bool {
        matches!(self, Self::TintFrom(_) | Self::From(_))
    }
}
