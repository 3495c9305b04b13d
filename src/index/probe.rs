//! What a search needs to know of its query, whether that is a new shape or a stored one.

use std::borrow::Cow;

use super::snapshot::SignaturePlan;
use super::{Query, Snapshot};
use crate::distance::{Comparison, Scorer};
use crate::search::TurnLimit;
use crate::segment::StoredOutline;
use crate::shape::{Contour, Ring};
use crate::storage::PageLog;
use crate::{Result, RowAddress, Shape};

/// What a query asks about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    New(&'a Shape),
    Stored(RowAddress),
}

/// A subject, measured.
pub(super) struct Probe<'a> {
    pub subject: Subject<'a>,
    pub series: Cow<'a, [f32]>,
    /// If it is a new outline.
    pub contour: Option<Contour>,
}

impl Subject<'_> {
    pub fn address(self) -> Option<RowAddress> {
        match self {
            Self::New(_) => None,
            Self::Stored(address) => Some(address),
        }
    }
}

impl Snapshot {
    pub(super) fn probe<'a>(&'a self, subject: Subject<'a>, logs: &'a [PageLog]) -> Result<Probe<'a>> {
        match subject {
            Subject::New(shape) => {
                let measured = self.measured(shape)?.expect("an index with a plan has a signature");
                Ok(Probe {
                    subject,
                    series: measured.series.into(),
                    contour: measured.outline.map(|outline| outline.contour),
                })
            }
            Subject::Stored(address) => {
                let segment = self.checked(address)?.segment();
                let series = self.reader(segment, logs.get(segment)).finite_series(address.row)?;
                Ok(Probe { subject, series: series.into(), contour: None })
            }
        }
    }

    /// `None` for a series. A new outline is rounded as a stored one is, so that both give the same angles.
    pub(super) fn ring_of(&self, probe: &Probe, logs: &[PageLog]) -> Result<Option<Ring>> {
        match (probe.subject, &probe.contour) {
            (Subject::Stored(address), _) => self.ring_at(address, logs),
            (Subject::New(_), Some(contour)) => Ok(StoredOutline::ring_of(contour)),
            (Subject::New(_), None) => Ok(None),
        }
    }

    pub(super) fn ring_at(&self, address: RowAddress, logs: &[PageLog]) -> Result<Option<Ring>> {
        let segment = self.checked(address)?.segment();
        let reader = self.reader(segment, logs.get(segment));
        reader.ring(&reader.record(address.row)?, false)
    }
}

impl Query<'_> {
    /// The scorer tries every shift that may count. If there is a limit too, some of those count only for a copy.
    pub(super) fn scorer(
        &self,
        plan: &SignaturePlan,
        probe: &Probe,
        logs: &[PageLog],
    ) -> Result<(Scorer, Option<TurnLimit>)> {
        let snapshot = self.snapshot();
        let scorer = |comparison| {
            Scorer::new(&plan.fourier, &probe.series, comparison).stopped_by(snapshot.stop.clone())
        };
        let comparison = self.comparison();
        if !self.options().turns_freely()
            && let Some(ring) = snapshot.ring_of(probe, logs)?
        {
            let limit = TurnLimit::new(self.options().max_rotation, scorer(comparison), ring);
            let wide = Comparison { max_shift: limit.widest_shift(), ..comparison };
            return Ok((scorer(wide), Some(limit)));
        }
        Ok((scorer(comparison), None))
    }
}
