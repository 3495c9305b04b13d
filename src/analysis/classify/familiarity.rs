//! Whether a shape is like none that is stored.
//!
//! A shape's *strangeness* is its distance to the nearest stored shape, over a weighted geometric mean of three others:
//! to the rival labels, between the stored shapes there, and between neighbours in the whole collection. It is a ratio,
//! so no signature's scale matters.

/// The weights of the three. They sum to 1.
const RIVALS_WEIGHT: f64 = 0.5;
const SPACING_WEIGHT: f64 = 0.3;
const TYPICAL_WEIGHT: f64 = 0.2;

/// Copies have no spacing at all. It counts as at least this share of the typical distance.
const LEAST_SPACING: f64 = 0.25;

/// The share of the shapes of known labels that are within the limit.
const FAMILIAR_SHARE: f64 = 0.97;

/// With fewer shapes than this, one or two strays would set that quantile. The limit is then Tukey's fence on the logs.
const ENOUGH_FOR_QUANTILE: usize = 100;
const FENCE: f64 = 1.5;

/// The quartiles of `n` shapes may lie close by chance, so the fence is at least `1 + ROOM / n` times the upper one.
const ROOM: f64 = 4.0;

/// With fewer shapes of known labels than this, the limit may have to come from strangers.
const FEWEST_KNOWN: usize = 5;

/// Beyond the limit, every probability falls as this power of the strangeness.
const FADING: i32 = 4;

/// How far a shape lies from the stored ones.
#[derive(Clone, Copy, Debug)]
pub(super) struct Isolation {
    pub nearest: f64,
    /// The mean distance to the other labels of its shortlist, if there are any.
    pub rivals: Option<f64>,
    /// The mean distance from its nearest shape to that one's neighbours, if it has any.
    pub spacing: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Familiarity {
    /// The median distance between nearest neighbours.
    typical: f64,
    /// The greatest strangeness that is familiar.
    limit: f64,
}

impl Familiarity {
    /// From stored shapes that were held out: those whose label others have too, and those that were its only ones.
    /// `None` if no two shapes differ, so that there is nothing to measure by.
    pub fn fit(known: &[Isolation], strangers: &[Isolation]) -> Option<Self> {
        let goes_by_strangers = known.len() < FEWEST_KNOWN && strangers.len() > known.len();
        let shapes = if goes_by_strangers { strangers } else { known };
        let apart = || shapes.iter().filter(|shape| shape.nearest > 0.0);
        let distances = sorted(apart().map(|shape| shape.nearest));
        let typical = *distances.get(distances.len() / 2)?;

        let strangeness = sorted(apart().map(|shape| shape.strangeness(typical)));
        let count = strangeness.len();
        let limit = if goes_by_strangers {
            strangeness[count / 2]
        } else if count >= ENOUGH_FOR_QUANTILE {
            // A new shape is as likely to fall in any of the `count + 1` gaps between these.
            strangeness[(FAMILIAR_SHARE * (count + 1) as f64).ceil() as usize - 1]
        } else {
            let lower = strangeness[count / 4];
            let upper = strangeness[3 * count / 4];
            upper * (upper / lower).powf(FENCE).max(1.0 + ROOM / count as f64)
        };
        Some(Self { typical, limit })
    }

    /// 1 for a familiar shape. For any other it is less, and falls toward 0.
    pub fn trust(&self, shape: Isolation) -> f64 {
        let strangeness = shape.strangeness(self.typical);
        if strangeness > self.limit { (self.limit / strangeness).powi(FADING) } else { 1.0 }
    }
}

impl Isolation {
    fn strangeness(self, typical: f64) -> f64 {
        if self.nearest == 0.0 {
            return 0.0;
        }
        let rivals = self.rivals.unwrap_or(typical);
        let spacing = self.spacing.unwrap_or(typical).max(LEAST_SPACING * typical);
        self.nearest
            / (rivals.powf(RIVALS_WEIGHT) * spacing.powf(SPACING_WEIGHT) * typical.powf(TYPICAL_WEIGHT))
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}
