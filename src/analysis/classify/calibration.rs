//! Learning how sure to be, by naming a sample of the stored shapes from the others.

use super::Classifier;
use super::familiarity::{Familiarity, Isolation};
use super::held_out::HeldOut;
use super::odds::{Example, Odds};
use crate::analysis::subject::Subject;
use crate::{Result, RowAddress};

/// The most shapes that are held out, and the seed that draws them.
const SAMPLE: usize = 500;
const SEED: u64 = 1;

/// DTW and context make each shape about a hundred times dearer, so of a large collection fewer are taken.
const DEAR_SAMPLE: usize = 100;
const LARGE_COLLECTION: usize = 2000;

/// A hit within this share of the distance of the farthest is the same shape but for rounding.
const COPY_SHARE: f64 = 1e-4;

/// How sure a [`Classifier`] may be. It holds for any other with the same shapes and options.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    pub(super) odds: Odds,
    pub(super) familiarity: Option<Familiarity>,
}

/// What came of holding out one shape.
struct Trial {
    isolation: Option<Isolation>,
    /// `None` if no voter had its label.
    example: Option<Example>,
}

impl Classifier<'_> {
    /// Names up to 500 stored shapes from the others, always the same ones, and learns from that how sure to be. A
    /// `group` is as for [`leave_one_out`](Self::leave_one_out). The method must be exact.
    pub fn calibrate(&self, group: Option<&str>) -> Result<Calibration> {
        let mut examples = Vec::new();
        let mut known = Vec::new();
        let mut strangers = Vec::new();
        for Trial { isolation, example } in self.hold_out(&self.sample()?, group, try_naming)? {
            if let Some(example) = example {
                examples.push(example);
                known.extend(isolation);
            } else {
                strangers.extend(isolation);
            }
        }
        Ok(Calibration { odds: Odds::fit(&examples), familiarity: Familiarity::fit(&known, &strangers) })
    }

    fn sample(&self) -> Result<Vec<RowAddress>> {
        let is_dear = self.query.is_warped() || self.context.is_some();
        let count = if is_dear && self.labelled.len() > LARGE_COLLECTION { DEAR_SAMPLE } else { SAMPLE };
        Ok(fastrand::Rng::with_seed(SEED).choose_multiple(self.labelled.addresses_as_added()?, count))
    }
}

/// Copies of the shape are held out with it. A new specimen has none, and they would make every one seem strange.
fn try_naming(HeldOut { classifier, voters, id, label }: HeldOut) -> Result<Trial> {
    let subject = Subject::Stored(id);
    let mut voters = voters.clone();
    voters.hide(voters.address_of(id)?)?;
    let mut poll = classifier.wide_poll(&voters, subject)?;
    let farthest = poll.hits.iter().map(|hit| hit.distance).fold(0.0, f64::max);
    let mut has_copies = false;
    for copy in poll.hits.iter().filter(|hit| hit.distance <= COPY_SHARE * farthest) {
        has_copies |= voters.hide(voters.address_of(&copy.id)?)?;
    }
    if has_copies {
        poll = classifier.wide_poll(&voters, subject)?;
    }

    let evidence = classifier.weigh(&voters, subject, &poll)?;
    let listed =
        evidence.shortlist.iter().position(|contender| contender.hit.label.as_deref() == Some(label));
    let is_unlisted =
        listed.is_none() && evidence.is_cut_short && classifier.labels.is_shown(&voters, label)?;
    let truth = listed.or(is_unlisted.then_some(evidence.shortlist.len()));
    let example = truth.map(|truth| Example { outcomes: evidence.outcomes(), truth });
    Ok(Trial { isolation: evidence.isolation, example })
}
