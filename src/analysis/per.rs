//! The best hit for each value of a field: search, hide the values that were found, and search again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::subject::Subject;
use crate::{AddressSet, Answer, Hit, Query, Result, Snapshot};

/// A search asks for this many hits for each value that is still wanted.
const HITS_PER_VALUE: usize = 4;

/// Which shapes have each value. Those under `None` lack the field.
pub(super) type Holders = HashMap<Option<String>, AddressSet>;

/// A field by which the shapes of one snapshot are grouped.
#[derive(Debug)]
pub(super) struct Per {
    snapshot: Snapshot,
    field: String,
    /// This takes a pass over all records, so it waits until some query needs a second search.
    holders: Mutex<Option<Arc<Holders>>>,
}

/// The first hit that was seen of each value.
#[derive(Default)]
struct Firsts {
    hits: Vec<Hit>,
    values: HashSet<Option<String>>,
}

impl Per {
    pub fn new(snapshot: &Snapshot, field: &str) -> Result<Self> {
        snapshot.check_field(field)?;
        Ok(Self { snapshot: snapshot.clone(), field: field.to_owned(), holders: Mutex::new(None) })
    }

    /// The first of each value among the `ranked` hits, and then the nearest of each other value, up to the query's `k`.
    /// The query's snapshot may hide more shapes than this one's.
    pub fn best_of_each(&self, query: Query, subject: Subject, ranked: &[Hit]) -> Result<Answer> {
        query.check_exact()?;
        let wanted = query.options().most_hits();
        let mut answer = Answer::default();
        let mut firsts = Firsts::default();
        self.note(ranked, &mut firsts)?;

        let mut rest = query.snapshot().clone();
        while firsts.hits.len() < wanted {
            if !firsts.values.is_empty() {
                let holders = self.holders()?;
                for shapes in firsts.values.iter().chain([&None]).filter_map(|value| holders.get(value)) {
                    rest.hide_all(shapes)?;
                }
                if rest.is_empty() {
                    break;
                }
            }
            let asked = (wanted - firsts.hits.len()).saturating_mul(HITS_PER_VALUE);
            let found = subject.search(query.on(&rest).k(asked))?;
            answer.stats.add(&found.stats);
            self.note(&found.hits, &mut firsts)?;
            if found.hits.len() < asked {
                break;
            }
        }
        answer.hits = firsts.hits;
        answer.hits.truncate(wanted);
        Ok(answer)
    }

    fn note(&self, hits: &[Hit], firsts: &mut Firsts) -> Result<()> {
        for hit in hits {
            let value = self.snapshot.value_at(self.snapshot.address_of(&hit.id)?, &self.field)?;
            let has_field = value.is_some();
            if firsts.values.insert(value.map(|value| value.to_string())) && has_field {
                firsts.hits.push(hit.clone());
            }
        }
        Ok(())
    }

    /// Whether the shapes have more than `count` values.
    pub fn has_more_than(&self, count: usize) -> Result<bool> {
        let holders = self.holders()?;
        Ok(holders.len() - usize::from(holders.contains_key(&None)) > count)
    }

    /// Whether some of the shapes still show one with this value.
    pub fn is_shown(&self, some: &Snapshot, value: &str) -> Result<bool> {
        match self.holders()?.get(&Some(value.to_owned())) {
            Some(shapes) => Ok(some.clone().hide_all(shapes)? > 0),
            None => Ok(false),
        }
    }

    /// The pass runs on this thread alone. If it waited for the pool, it could be handed another query that needs the lock.
    pub fn holders(&self) -> Result<Arc<Holders>> {
        let mut known = self.holders.lock();
        if let Some(holders) = &*known {
            return Ok(holders.clone());
        }
        let mut holders = Holders::new();
        for address in self.snapshot.addresses() {
            let value = self.snapshot.value_at(address, &self.field)?;
            holders.entry(value.map(|value| value.to_string())).or_default().insert(address);
        }
        Ok(known.insert(Arc::new(holders)).clone())
    }
}
