//! Every change, failed in every way at every operation, and then cut off from power.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::{Index, Info, Options, StoredShape, Writer};
use crate::error::At;
use crate::storage::Disk;
use crate::storage::simulated::{Fault, Simulated, SyncSite};
use crate::{Error, Result, Shape};

const HOME: &str = "/index";

#[derive(Clone, Copy, Debug)]
enum Change {
    /// With this many shapes.
    Create(usize),
    /// Copies in an index of format 1, with segments of 130 and 3 shapes.
    Inherit,
    /// This many shapes, from this number on.
    Append(usize, usize),
    Replace(usize),
    Delete(&'static str),
    Compact,
}
use Change::{Append, Compact, Create, Delete, Inherit, Replace};

/// What has been done before, and the change that fails. 130 shapes are too many to merge with a few.
const STORIES: [(&[Change], Change); 10] = [
    (&[], Create(0)),
    (&[], Create(5)),
    (&[Create(5)], Append(3, 200)),
    (&[Create(130)], Append(3, 200)),
    (&[Create(5)], Replace(1)),
    (&[Create(5), Append(1, 200)], Delete("1")),
    (&[Create(130), Append(3, 200), Delete("1")], Compact),
    (&[Inherit], Delete("a.tsv#2")),
    (&[Inherit], Append(3, 200)),
    (&[Inherit], Compact),
];

impl Change {
    fn apply(self, disk: &Simulated) -> Result<()> {
        let disk = Arc::new(disk.clone());
        let shape = |id: usize, seed: usize| {
            Shape::series(id.to_string(), (0..8).map(|t| ((seed + t * t) as f64).sin()))
        };
        let mut writer = match self {
            Create(_) => Writer::create_on(disk, Path::new(HOME), &Options::new())?,
            Inherit => return copy_golden(&*disk).at(Path::new(HOME)),
            _ => Index::open_on(disk, Path::new(HOME))?.writer()?,
        };
        match self {
            Create(count) => (0..count).try_for_each(|id| writer.add(&shape(id, id)))?,
            Append(count, first) => (first..first + count).try_for_each(|id| writer.add(&shape(id, id)))?,
            Replace(id) => writer.replace(&shape(id, 999))?,
            Delete(id) => writer.delete(id)?,
            Inherit => {}
            Compact => writer.compact(),
        }
        writer.commit()
    }
}

fn copy_golden(disk: &dyn Disk) -> std::io::Result<()> {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/v1/zscore-two-segments");
    let home = Path::new(HOME);
    disk.create_dir(home, home)?;
    for entry in std::fs::read_dir(golden)? {
        let entry = entry?;
        let mut file = disk.create(&home.join(entry.file_name()))?;
        file.write_at(0, &std::fs::read(entry.path())?)?;
        file.sync()?;
    }
    disk.sync_dir(home)?;
    disk.sync_dir(Path::new("/"))
}

/// What an index holds, if there is one.
type Contents = Option<(Info, Vec<StoredShape>)>;

/// A broken promise.
type Verdict<T = ()> = std::result::Result<T, String>;

#[derive(Default)]
struct Trial {
    removed_sync: Option<SyncSite>,
    syncs: BTreeSet<SyncSite>,
    seen: HashMap<BTreeMap<String, u64>, Contents>,
    faults: usize,
    power_cuts: usize,
}

impl Trial {
    /// The index must verify, and the next writer must succeed and clear away all that is left over.
    fn contents(&mut self, disk: &Simulated) -> Verdict<Contents> {
        let (files, disk) = (disk.files(), disk.fork(None));
        if let Some(known) = self.seen.get(&files) {
            return Ok(known.clone());
        }
        let open = || Index::open_on(Arc::new(disk.clone()), Path::new(HOME));
        let read = || {
            let contents = match files.contains_key(HOME) {
                true => Some((open()?.verify()?, open()?.snapshot()?.shapes().collect::<Result<_>>()?)),
                false => None,
            };
            if contents.is_some() { Append(1, 900) } else { Create(1) }.apply(&disk)?;
            Ok::<_, Error>((contents, open()?.verify()?.segments))
        };
        let (contents, segments) = read().map_err(|error| error.to_string())?;
        let count =
            |dir: &str| disk.list(Path::new(dir)).unwrap().iter().filter(|name| *name != "ridx.lock").count();
        if count(HOME) != segments + 1 || (contents.is_none() && count("/") != 1) {
            return Err(format!("files are left over: {:?}", disk.files().keys()));
        }
        self.seen.insert(files, contents.clone());
        Ok(contents)
    }

    /// Fails `change` at each operation in turn, and returns the disks as they are left. `durable` is what
    /// the index held when success was last reported.
    fn fail_at_each_step(
        &mut self,
        start: &Simulated,
        durable: &Contents,
        change: Change,
        fault: Fault,
    ) -> Verdict<Vec<Simulated>> {
        let (before, whole) = (self.contents(start)?, start.fork(None));
        change.apply(&whole).map_err(|error| error.to_string())?;
        let (after, operations) = (self.contents(&whole)?, whole.state().operations);
        self.syncs.extend(whole.state().syncs.iter().filter(|site| site.file() != file!()));

        let mut disks = Vec::new();
        for at in 0..=operations {
            let disk = start.fork(Some((at, fault)));
            let outcome = change.apply(&disk);
            let allowed = match outcome {
                Ok(()) => vec![&after],
                Err(Error::CommitUncertain { .. }) => vec![durable, &before, &after],
                Err(_) => vec![durable, &before],
            };
            let cuts = disk.power_cuts();
            (self.faults, self.power_cuts) = (self.faults + 1, self.power_cuts + cuts.len());
            for left in cuts.iter().chain([&disk]) {
                let blame = |what: String| format!("{change:?}, {fault:?} at {at}, {outcome:?}: {what}");
                if !allowed.contains(&&self.contents(left).map_err(blame)?) {
                    return Err(blame("the index is neither as before nor as after".to_owned()));
                }
            }
            disks.push(disk);
        }
        Ok(disks)
    }

    fn run(&mut self) -> Verdict {
        for (history, change) in STORIES {
            let start = Simulated::new();
            start.state().removed_sync = self.removed_sync;
            history.iter().for_each(|earlier| earlier.apply(&start).unwrap());
            let durable = self.contents(&start)?;
            for fault in [Fault::Error, Fault::LateError, Fault::Full] {
                self.fail_at_each_step(&start, &durable, change, fault)?;
            }
            // A writer that is killed leaves unsynced work, on which the next one builds.
            for killed in self.fail_at_each_step(&start, &durable, change, Fault::Kill)? {
                let seen = self.contents(&killed)?;
                if seen.is_some()
                    && (seen != durable || killed.state().fault.is_some_and(|(at, _)| at % 5 == 0))
                {
                    self.fail_at_each_step(&killed, &durable, Append(1, 500), Fault::Kill)?;
                }
            }
        }
        Ok(())
    }
}

#[test]
fn a_crash_leaves_the_index_as_before_or_as_after_and_every_sync_is_needed() {
    let mut trial = Trial::default();
    trial.run().unwrap();
    println!("{} faults, {} power cuts, {} distinct disks", trial.faults, trial.power_cuts, trial.seen.len());

    let sources =
        [include_str!("../storage/transaction.rs"), include_str!("../storage/page_writer.rs")].concat();
    assert_eq!(trial.syncs.len(), sources.matches(".sync()").count() + sources.matches(".sync_dir(").count());
    for site in std::mem::take(&mut trial.syncs) {
        trial.removed_sync = Some(site);
        println!("without {site}: {}", trial.run().expect_err(&format!("nothing needs the sync at {site}")));
    }
}
