//! From how far each label lags behind the winner to its probability: a multinomial logit, and its fit.
//!
//! A label's odds against the winner are `exp(-weights · lags)`. Where the shortlist is cut short, one more outcome
//! stands for all other labels. It has the lags of the last label, and a weight of its own that may have either sign.

/// Five from the lags, and the mark of the outcome for all other labels.
const TERMS: usize = 6;
type Terms = [f64; TERMS];

/// What is believed of a weight before any shape is seen. It is all that a tiny collection has to go by.
struct Prior {
    mean: f64,
    deviation: f64,
    least: f64,
}

/// In the order of [`Lag::terms`].
const PRIORS: [Prior; TERMS] = [
    Prior { mean: 1.0, deviation: 3.0, least: 0.0 },
    Prior { mean: 7.0, deviation: 8.0, least: 0.0 },
    Prior { mean: 7.0, deviation: 4.0, least: 0.0 },
    Prior { mean: 7.0, deviation: 8.0, least: 0.0 },
    Prior { mean: 2.0, deviation: 4.0, least: 0.0 },
    Prior { mean: 0.0, deviation: 3.0, least: f64::NEG_INFINITY },
];

/// This power of the lag in the nearest distance is nearly zero, unless the winner is a copy of the shape. So a copy
/// counts even in a collection where the nearest shape otherwise says little.
const COPY_POWER: i32 = 8;

/// The fit takes a Newton step in each weight in turn, until none moves by more than `SETTLED`.
const MOST_SWEEPS: usize = 200;
const LONGEST_STEP: f64 = 1.0;
const SETTLED: f64 = 1e-3;

/// How far a label is behind the winner, in four ways. Each is a ratio from -1 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lag {
    pub votes: f64,
    pub nearest: f64,
    pub few: f64,
    pub context: f64,
}

/// What one shape's label may be: each on its shortlist, and then perhaps any other.
pub(super) struct Outcomes(Vec<Terms>);

/// The outcomes for a shape whose label is known.
pub(super) struct Example {
    pub outcomes: Outcomes,
    /// The position of the true one.
    pub truth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Odds {
    weights: Terms,
}

impl Lag {
    fn terms(self) -> Terms {
        let copy = self.nearest.max(0.0).powi(COPY_POWER);
        [self.votes, self.nearest, copy, self.few, self.context, 0.0]
    }
}

impl Outcomes {
    pub fn new(lags: impl Iterator<Item = Lag>, is_cut_short: bool) -> Self {
        let mut outcomes: Vec<Terms> = lags.map(Lag::terms).collect();
        if is_cut_short && let Some(&(mut others)) = outcomes.last() {
            others[TERMS - 1] = 1.0;
            outcomes.push(others);
        }
        Self(outcomes)
    }
}

impl Odds {
    /// The likeliest weights, given the examples and the priors. The loss is convex, so there is one such set.
    pub fn fit(examples: &[Example]) -> Self {
        let mut odds = Self { weights: PRIORS.each_ref().map(|prior| prior.mean) };
        for _ in 0..MOST_SWEEPS {
            let mut longest = 0.0_f64;
            for term in 0..TERMS {
                let better = odds.better_weight(term, examples);
                longest = longest.max((better - odds.weights[term]).abs());
                odds.weights[term] = better;
            }
            if longest < SETTLED {
                break;
            }
        }
        odds
    }

    fn better_weight(&self, term: usize, examples: &[Example]) -> f64 {
        let prior = &PRIORS[term];
        let mut curvature = prior.deviation.powi(-2);
        let mut slope = (self.weights[term] - prior.mean) * curvature;
        for Example { outcomes, truth } in examples {
            let mut mean = 0.0;
            let mut mean_square = 0.0;
            for (terms, probability) in outcomes.0.iter().zip(self.probabilities(outcomes)) {
                mean += probability * terms[term];
                mean_square += probability * terms[term] * terms[term];
            }
            slope += outcomes.0[*truth][term] - mean;
            curvature += mean_square - mean * mean;
        }
        let step = (slope / curvature).clamp(-LONGEST_STEP, LONGEST_STEP);
        (self.weights[term] - step).max(prior.least)
    }

    /// One for each outcome. They sum to 1.
    pub fn probabilities(&self, outcomes: &Outcomes) -> Vec<f64> {
        let penalty =
            |terms: &Terms| terms.iter().zip(self.weights).map(|(term, weight)| term * weight).sum::<f64>();
        let mut odds: Vec<f64> = outcomes.0.iter().map(|terms| (-penalty(terms)).exp()).collect();
        let total: f64 = odds.iter().sum();
        for odds in &mut odds {
            *odds /= total;
        }
        odds
    }
}
