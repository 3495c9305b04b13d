//! Fitting the distance to the labels, and finding out whether that helps.

use super::confusion::is_named_rightly;
use crate::analysis::begin;
use crate::{Error, Query, Result, Weights};

/// The most shapes that weights are fitted to. More would change them little.
const MOST_EXAMPLES: usize = 20_000;

/// The most shapes that are named to judge the weights, and the seed that draws them.
const MOST_JUDGED: usize = 5000;
const SEED: u64 = 1;

/// What fitting the distance to an index's labels would bring.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Learning {
    /// The share of shapes that the others name rightly under the standard weights.
    pub before: f64,
    /// The same, each under weights that were fitted without it.
    pub after: f64,
    /// How many shapes those are shares of.
    pub judged: usize,
    /// The weights that were fitted to all, if `after` is more than `before`. [`Writer::learn`](crate::Writer::learn) takes them.
    pub weights: Option<Weights>,
}

impl Query<'_> {
    /// Fits the `detailed` signature's traits to the labels, and judges that by ten-fold cross-validation. It changes nothing.
    /// With a `group`, a shape is named, and its weights are fitted, without any that shares its value of that field.
    ///
    /// ```no_run
    /// let mut writer = ridx::Index::open("leaves.ridx")?.writer()?;
    /// let learning = writer.before().query().mirror(true).learn(None)?;
    /// if let Some(weights) = &learning.weights {
    ///     writer.learn(weights)?;
    ///     writer.commit()?;
    /// }
    /// # Ok::<(), ridx::Error>(())
    /// ```
    pub fn learn(&self, group: Option<&str>) -> Result<Learning> {
        self.snapshot().check_learnable()?;
        let classifier = self.classifier()?;
        let labelled = &classifier.labelled;
        let all = labelled.addresses_as_added()?;
        let sample =
            |count: usize| fastrand::Rng::with_seed(SEED).choose_multiple(all.iter().copied(), count);
        let examples = sample(MOST_EXAMPLES);
        let Some(weights) = labelled.fit(&examples)? else {
            let cause = "learning takes at least two labels, and two shapes with one of them";
            return Err(Error::input(labelled.path().display(), cause));
        };

        let judged = sample(MOST_JUDGED);
        let tally = begin(self, 2 * judged.len())?;
        let before = match labelled.is_learned() {
            true => classifier.hold_out_in(
                &labelled.reweighed(None)?.snapshot,
                &judged,
                group,
                &tally,
                &is_named_rightly,
            )?,
            false => classifier.hold_out_as_stored(&judged, group, &tally, &is_named_rightly)?,
        };
        let after = classifier.hold_out_by_folds(&judged, &examples, group, &tally, is_named_rightly)?;

        let share_right = |verdicts: Vec<bool>| {
            verdicts.iter().filter(|&&is_right| is_right).count() as f64 / judged.len() as f64
        };
        let before = share_right(before);
        let after = share_right(after);
        Ok(Learning { before, after, judged: judged.len(), weights: (after > before).then_some(weights) })
    }
}
