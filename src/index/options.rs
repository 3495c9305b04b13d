//! What is chosen when an index is created.

use crate::distance::Metric;
use crate::shape::{LENGTHS, SIZE_WEIGHTS, Signature, TRIMS, check_degree};
use crate::storage::{SegmentEntry, Settings};
use crate::{Error, Result};

/// What is fixed for the life of an index. Whatever is left unset, the first shape decides.
///
/// ```
/// use ridx::{Metric, Options, Signature};
///
/// let options = Options::new().signature(Signature::Raw).length(256).metric(Metric::L1);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    settings: Settings,
    /// Apart from the settings, which cannot leave it open.
    metric: Option<Metric>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How shapes become series. By default `detailed` for outlines and `zscore` for series.
    pub fn signature(self, signature: Signature) -> Self {
        Self { settings: Settings { signature: Some(signature), ..self.settings }, ..self }
    }

    /// The points in a signature, from 8 to 4,096. By default 128 for outlines, and a series' own length.
    /// Series of another length are resampled if this is set, and refused if not.
    pub fn length(self, length: usize) -> Self {
        Self { settings: Settings { length: Some(length), resample: true, ..self.settings }, ..self }
    }

    /// The inner distance. By default Euclidean.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// The most centres in a segment. By default there is one for every few hundred shapes. With 1, a
    /// segment has the published layout.
    pub fn centres(self, centres: usize) -> Self {
        Self {
            settings: Settings {
                centres: Some(centres.min(SegmentEntry::MAX_ROWS as usize)),
                ..self.settings
            },
            ..self
        }
    }

    /// Also keeps a polynomial of this degree, from 2 to 10, for each shape, for
    /// [`Method::Polynomial`](crate::Method::Polynomial). 6 works well. Every shape must then be an outline.
    pub fn polynomial(self, degree: usize) -> Self {
        Self { settings: Settings { degree: Some(degree), ..self.settings }, ..self }
    }

    pub(super) fn chosen_metric(&self) -> Option<Metric> {
        self.metric
    }

    /// Takes stalks and fibres off every outline, whether it is stored or searched for: the parts that are thinner than
    /// this percentage, from 0.1 to 50, of its greatest thickness. 5 suits the stalks of leaves.
    pub fn trim(self, percent: f64) -> Self {
        let trim = Some(percent).filter(|&percent| percent != 0.0);
        Self { settings: Settings { trim, ..self.settings }, ..self }
    }

    /// Whether holes count in the distance, which takes the `detailed` signature. By default they do, unless the first
    /// shape is read from a picture, an annotation or a table of points.
    pub fn holes(self, counts_holes: bool) -> Self {
        Self { settings: Settings { counts_holes: Some(counts_holes), ..self.settings }, ..self }
    }

    /// Has size count in the distance. Two outlines that differ in nothing else lie `weight × ln(a / b)` apart, where `a` and
    /// `b` are the square roots of their areas. So with a weight of 1, one that is 10% larger is 0.095 away.
    pub fn size_weight(self, weight: f64) -> Self {
        let size_weight = Some(weight).filter(|&weight| weight != 0.0);
        Self { settings: Settings { size_weight, ..self.settings }, ..self }
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        let settings = Settings { metric: self.metric.unwrap_or_default(), ..self.settings };
        if let Some(degree) = settings.degree {
            check_degree(degree)?;
        }
        if let Some(length) = settings.length
            && !LENGTHS.contains(&length)
        {
            let (shortest, longest) = LENGTHS.into_inner();
            return Err(Error::Usage(format!(
                "the length must be from {shortest} to {longest}, not {length}"
            )));
        }
        if let Some(percent) = settings.trim
            && !TRIMS.contains(&percent)
        {
            let (least, most) = TRIMS.into_inner();
            return Err(Error::Usage(format!(
                "the trim must be from {least} to {most} percent, not {percent}"
            )));
        }
        if let Some(weight) = settings.size_weight
            && !SIZE_WEIGHTS.contains(&weight)
        {
            let (least, most) = SIZE_WEIGHTS.into_inner();
            return Err(Error::Usage(format!(
                "the weight of size must be from {least} to {most}, not {weight}"
            )));
        }
        if let Some(signature) = settings.signature.filter(|&signature| signature != Signature::Detailed)
            && settings.counts_holes == Some(true)
        {
            return Err(Error::Usage(format!(
                "only the detailed signature counts holes, and {signature} does not"
            )));
        }
        if settings.centres == Some(0) {
            return Err(Error::Usage("there must be at least 1 centre".to_owned()));
        }
        Ok(settings)
    }
}
