//! Random changes to an index, beside the same changes to a list.

use fastrand::Rng;
use ridx::{Condition, Deletion, Error, Index, Options, Signature, Snapshot, Value};

use crate::brute::{Rules, Series};
use crate::support::{Scratch, shape_of, wave};

#[derive(Clone, Debug)]
struct Entry {
    id: String,
    source: String,
    size: u32,
    series: Series,
}

fn agree(snapshot: &Snapshot, model: &[Entry], random: &mut Rng) {
    let stored: Vec<_> = snapshot.shapes().map(Result::unwrap).collect();
    assert_eq!((snapshot.len(), stored.len()), (model.len(), model.len()));
    for (stored, entry) in stored.iter().zip(model) {
        assert_eq!((&stored.id, stored.source.as_ref()), (&entry.id, Some(&entry.source)));
        assert_eq!((&stored.series, &stored.metadata["size"]), (&entry.series[0], &Value::from(entry.size)));
    }
    let Some(own) = random.choice(model) else { return };
    assert_eq!(snapshot.get(&own.id).unwrap().unwrap().series, own.series[0]);
    let least = random.u32(..100);
    let others = model.iter().filter(|entry| entry.id != own.id && entry.size >= least);
    let mut truth: Vec<_> =
        others.map(|entry| (Rules::PLAIN.distance(&own.series, &entry.series), &entry.id)).collect();
    truth.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let filtered = snapshot.filter(&[format!("size>={least}").parse().unwrap()]).unwrap();
    let hits = filtered.query().k(5).search_id(&own.id).unwrap().hits;
    assert!(hits.iter().map(|hit| &hit.id).eq(truth.iter().take(5).map(|near| near.1)));
}

/// One writer's changes, which it may commit or drop.
fn change(index: &Index, model: &mut Vec<Entry>, random: &mut Rng, serial: &mut usize) {
    let (mut writer, mut kept, mut added) = (index.writer().unwrap(), model.clone(), Vec::<Entry>::new());
    for _ in 0..random.usize(1..4) {
        match (random.u8(..10), random.choice(model.clone())) {
            (kind @ 0..6, earlier) => {
                let source = format!("file {}", random.u8(..12));
                for number in 0..[1, 1, 3, 40, 330][random.usize(..5)] {
                    *serial += 1;
                    let reused = earlier.as_ref().filter(|_| number == 0 && random.bool());
                    let id = reused.map_or(format!("{source}#{serial}"), |entry| entry.id.clone());
                    let series = vec![wave(random, 16).iter().map(|&value| value as f32).collect()];
                    let entry = Entry { id, source: source.clone(), size: random.u32(..100), series };
                    let shape = shape_of(&entry.id, &entry.series)
                        .with_source(&*source)
                        .with_field("size", entry.size);
                    let holds = |list: &[Entry]| list.iter().any(|other| other.id == entry.id);
                    let outcome = if kind < 2 { writer.replace(&shape) } else { writer.add(&shape) };
                    if holds(&added) || (kind >= 2 && holds(&kept)) {
                        assert!(matches!(outcome, Err(Error::RepeatedId { .. })));
                        continue;
                    }
                    outcome.unwrap();
                    kept.retain(|other| kind >= 2 || (other.id != entry.id && other.source != source));
                    added.push(entry);
                }
            }
            (6 | 7, Some(entry)) => {
                writer.delete(&entry.id).unwrap();
                kept.retain(|other| other.id != entry.id);
            }
            (8, Some(_)) => {
                let limit = random.u32(..110);
                let smaller: Condition = format!("size<{limit}").parse().unwrap();
                writer.delete_many(&Deletion::new().matching(&[smaller]).all(true)).unwrap();
                kept.retain(|entry| entry.size >= limit);
            }
            _ => writer.compact(),
        }
    }
    assert!(matches!(writer.delete("nothing"), Err(Error::UnknownId { .. })));
    if random.u8(..8) > 0 {
        writer.commit().unwrap();
        *model = [kept, added].concat();
    }
}

#[test]
fn random_changes_agree_with_a_list_and_old_snapshots_stay_as_they_were() {
    for seed in 0..12 {
        let (scratch, mut random, mut serial) = (Scratch::new(), Rng::with_seed(seed), 0);
        let mut index = scratch.index(&Options::new().signature(Signature::Raw), &[]);
        let (mut model, mut past) = (Vec::new(), Vec::new());
        for _ in 0..40 {
            change(&index, &mut model, &mut random, &mut serial);
            if random.bool() {
                index = Index::open(scratch.path("index")).unwrap();
            }
            past.push((index.snapshot().unwrap(), model.clone()));
            for (snapshot, model) in [past.last(), random.choice(&past)].into_iter().flatten() {
                agree(snapshot, model, &mut random);
            }
        }
        assert_eq!(scratch.list("index").len(), index.verify().unwrap().segments + 2);
    }
}
