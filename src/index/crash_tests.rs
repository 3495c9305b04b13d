//! Every change, failed in every way at every operation, and then cut off from power.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::{Index, Info, Options, StoredShape, Writer};
use crate::error::At;
use crate::storage::Disk;
use crate::storage::simulated::{Fault, Injection, Rules, Simulated, SyncSite};
use crate::{Error, Result, Shape};

const HOME: &str = "/index";

/// The shapes at which a segment is full, for the changes that fill some.
const SMALL_SEGMENT: usize = 5;

#[derive(Clone, Copy, Debug)]
enum Change {
    Create {
        count: usize,
    },
    Append {
        count: usize,
        first: usize,
    },
    /// Like those two, with shapes enough for two full segments and more.
    CreateFilling,
    AppendFilling,
    Replace(usize),
    Delete(&'static str),
    Compact,
    /// Copies in an index of format 1, with segments of 130 and 3 shapes.
    Inherit,
}
use Change::{Append, AppendFilling, Compact, Create, CreateFilling, Delete, Inherit, Replace};

struct Story {
    /// What has been done before.
    history: &'static [Change],
    failing: Change,
}

const APPEND_FEW: Change = Append { count: 3, first: 200 };

/// 130 shapes are too many to merge with a few.
const STORIES: [Story; 10] = [
    Story { history: &[], failing: Create { count: 0 } },
    Story { history: &[], failing: Create { count: 5 } },
    Story { history: &[Create { count: 5 }], failing: APPEND_FEW },
    Story { history: &[Create { count: 130 }], failing: APPEND_FEW },
    Story { history: &[Create { count: 5 }], failing: Replace(1) },
    Story { history: &[Create { count: 5 }, APPEND_FEW], failing: Delete("1") },
    Story { history: &[Create { count: 130 }, APPEND_FEW, Delete("1")], failing: Compact },
    Story { history: &[Inherit], failing: Delete("a.tsv#2") },
    Story { history: &[Inherit], failing: APPEND_FEW },
    Story { history: &[Inherit], failing: Compact },
];

fn shape(id: usize, seed: usize) -> Shape {
    Shape::series(id.to_string(), (0..8).map(|t| ((seed + t * t) as f64).sin()))
}

fn open(disk: &Simulated) -> Result<Index> {
    Index::open_on(Arc::new(disk.clone()), Path::new(HOME))
}

fn add(writer: &mut Writer, first: usize, count: usize) -> Result<()> {
    (first..first + count).try_for_each(|id| writer.add(&shape(id, id)))
}

impl Change {
    fn apply(self, disk: &Simulated) -> Result<()> {
        let mut writer = match self {
            Inherit => return copy_golden(disk).at(Path::new(HOME)),
            Create { .. } | CreateFilling => {
                Writer::create_on(Arc::new(disk.clone()), Path::new(HOME), &Options::new())?
            }
            _ => open(disk)?.writer()?,
        };
        match self {
            Create { count } => add(&mut writer, 0, count)?,
            Append { count, first } => add(&mut writer, first, count)?,
            CreateFilling | AppendFilling => {
                writer.policy.segment_rows = SMALL_SEGMENT;
                add(&mut writer, 300, 2 * SMALL_SEGMENT + 1)?;
            }
            Replace(id) => writer.replace(&shape(id, 999))?,
            Delete(id) => writer.delete(id)?,
            Compact => writer.compact(),
            Inherit => {}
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

/// The names in a directory, but for the lock.
fn names(disk: &Simulated, dir: &str) -> Vec<String> {
    disk.list(Path::new(dir)).unwrap().into_iter().filter(|name| name != "ridx.lock").collect()
}

/// What an index holds.
#[derive(Clone, PartialEq)]
struct Contents {
    info: Info,
    shapes: Vec<StoredShape>,
}

/// Fails with what went wrong.
type Verdict<T = ()> = std::result::Result<T, String>;

#[derive(Default)]
struct Trial {
    removed_sync: Option<SyncSite>,
    syncs: BTreeSet<SyncSite>,
    /// By the files of a disk. `None` if it has no index.
    seen: HashMap<BTreeMap<String, u64>, Option<Contents>>,
    faults: usize,
    power_cuts: usize,
}

impl Trial {
    /// The index must verify, and the next writer must succeed and clear away all that is left over.
    fn contents(&mut self, disk: &Simulated) -> Verdict<Option<Contents>> {
        let files = disk.files();
        if let Some(known) = self.seen.get(&files) {
            return Ok(known.clone());
        }
        let disk = disk.restarted(None);
        let read_and_change = || -> Result<_> {
            if !files.contains_key(HOME) {
                return Create { count: 1 }.apply(&disk).map(|()| None);
            }
            let info = open(&disk)?.verify()?;
            let shapes = open(&disk)?.snapshot()?.shapes().collect::<Result<_>>()?;
            Append { count: 1, first: 900 }.apply(&disk)?;
            Ok(Some(Contents { info, shapes }))
        };
        let contents = read_and_change().map_err(|error| error.to_string())?;
        let segments =
            open(&disk).and_then(|index| index.verify()).map_err(|error| error.to_string())?.segments;
        if names(&disk, HOME).len() != segments + 1 || (contents.is_none() && names(&disk, "/").len() != 1) {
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
        durable: &Option<Contents>,
        change: Change,
        fault: Fault,
    ) -> Verdict<Vec<Simulated>> {
        let before = self.contents(start)?;
        let unharmed = start.restarted(None);
        change.apply(&unharmed).map_err(|error| error.to_string())?;
        let after = self.contents(&unharmed)?;
        let operations = unharmed.state().operations;
        self.syncs.extend(&unharmed.state().syncs);

        let mut disks = Vec::new();
        for at in 0..=operations {
            let disk = start.restarted(Some(Injection { fault, at }));
            let outcome = change.apply(&disk);
            let allowed = match outcome {
                Ok(()) => vec![&after],
                Err(Error::CommitUncertain { .. }) => vec![durable, &before, &after],
                Err(_) => vec![durable, &before],
            };
            let cuts = disk.power_cuts();
            self.faults += 1;
            self.power_cuts += cuts.len();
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

    fn tell(&mut self, rules: Rules, story: &Story) -> Verdict {
        let start = Simulated::new(rules);
        start.state().removed_sync = self.removed_sync;
        for earlier in story.history {
            earlier.apply(&start).unwrap();
        }
        let durable = self.contents(&start)?;
        for fault in [Fault::Error, Fault::LateError, Fault::Full, Fault::LostReply] {
            self.fail_at_each_step(&start, &durable, story.failing, fault)?;
        }
        // A writer that is killed leaves unsynced work, on which the next one builds. Every disk that shows the change
        // is followed up, and one in five of the others.
        let killed = self.fail_at_each_step(&start, &durable, story.failing, Fault::Kill)?;
        for (at, disk) in killed.iter().enumerate() {
            let seen = self.contents(disk)?;
            if seen.is_some()
                && (seen != durable || at % 5 == 0)
                && rules.batch_bytes == Rules::POSIX.batch_bytes
            {
                self.fail_at_each_step(disk, &durable, Append { count: 1, first: 500 }, Fault::Kill)?;
            }
        }
        Ok(())
    }

    fn tell_all(&mut self, rules: Rules, stories: &[Story]) -> Verdict {
        stories.iter().try_for_each(|story| self.tell(rules, story))
    }

    fn report(&self, name: &str) {
        println!(
            "{name}: {} faults, {} power cuts, {} distinct disks",
            self.faults,
            self.power_cuts,
            self.seen.len()
        );
    }
}

#[test]
fn a_crash_leaves_the_index_as_before_or_as_after_and_every_sync_is_needed() {
    let mut trial = Trial::default();
    trial.tell_all(Rules::POSIX, &STORIES).unwrap();
    trial.report("POSIX");

    let sources =
        [include_str!("../storage/transaction.rs"), include_str!("../storage/page_writer.rs")].concat();
    assert_eq!(trial.syncs.len(), sources.matches(".sync()").count() + sources.matches(".sync_dir(").count());
    for site in std::mem::take(&mut trial.syncs) {
        trial.removed_sync = Some(site);
        let fault =
            trial.tell_all(Rules::POSIX, &STORIES).expect_err(&format!("nothing needs the sync at {site}"));
        println!("without {site}: {fault}");
    }
}

#[test]
fn the_same_holds_under_the_rules_of_windows() {
    let mut trial = Trial::default();
    trial.tell_all(Rules::WINDOWS, &STORIES).unwrap();
    trial.report("Windows");
}

#[test]
fn the_same_holds_while_segments_fill_and_spools_and_early_syncs_fail() {
    let rules = Rules { batch_bytes: 32, ..Rules::WINDOWS };
    let disk = Simulated::new(rules);
    CreateFilling.apply(&disk).unwrap();
    assert_eq!(open(&disk).unwrap().verify().unwrap().segments, 3);
    assert!(disk.state().scratch_writes >= 6 && disk.state().early_syncs >= 3);

    let stories = [
        Story { history: &[], failing: CreateFilling },
        Story { history: &[Create { count: 2 }], failing: AppendFilling },
    ];
    let mut trial = Trial::default();
    trial.tell_all(rules, &stories).unwrap();
    trial.report("small batches");
}

#[test]
fn a_full_segment_keeps_its_ids_taken_and_goes_with_its_writer() {
    let disk = Simulated::new(Rules::WINDOWS);
    Create { count: 2 }.apply(&disk).unwrap();
    let before = disk.files();
    let mut writer = open(&disk).unwrap().writer().unwrap();
    writer.policy.segment_rows = SMALL_SEGMENT;
    add(&mut writer, 10, 3 * SMALL_SEGMENT).unwrap();
    assert_eq!(names(&disk, HOME).len(), 4);
    assert!(matches!(writer.add(&shape(10, 0)), Err(Error::RepeatedId { .. })));
    assert!(matches!(writer.replace(&shape(10, 0)), Err(Error::RepeatedId { .. })));
    writer.replace(&shape(1, 0)).unwrap();
    drop(writer);
    assert_eq!(disk.files(), before);
}

#[test]
fn on_windows_a_reader_s_segments_stop_no_writer_and_go_once_it_has() {
    let disk = Simulated::new(Rules::WINDOWS);
    Create { count: 5 }.apply(&disk).unwrap();
    let reader = open(&disk).unwrap().snapshot().unwrap();
    for first in [200, 300] {
        Append { count: 3, first }.apply(&disk).unwrap();
    }
    assert_eq!(names(&disk, HOME), ["manifest.ridx", "segment-000001.ridx", "segment-000003.ridx"]);
    assert_eq!(reader.verify(&()).unwrap().shapes, 5);
    drop(reader);
    Delete("1").apply(&disk).unwrap();
    assert_eq!(names(&disk, HOME), ["manifest.ridx", "segment-000003.ridx"]);
}

#[test]
fn on_windows_an_index_takes_the_place_of_an_empty_directory() {
    let disk = Simulated::new(Rules::WINDOWS);
    disk.create_dir(Path::new(HOME), Path::new(HOME)).unwrap();
    Create { count: 5 }.apply(&disk).unwrap();
    assert_eq!(open(&disk).unwrap().verify().unwrap().shapes, 5);
}
