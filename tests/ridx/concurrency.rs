//! Readers and writers side by side, in real processes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

use ridx::{Index, Options, Snapshot, Writer};

use crate::support::{Scratch, hits, ids, tsv, waves};

#[test]
fn an_index_and_its_snapshots_can_be_shared_between_threads() {
    fn sent<T: Send>(value: T) -> T {
        value
    }
    let scratch = Scratch::new();
    let index: Index = scratch.index(&Options::new(), &waves("s", 50, 16, 1));
    let (snapshot, writer): (Snapshot, Writer) = (index.snapshot().unwrap(), index.writer().unwrap());
    let (_, _writer) = (sent(&index), sent(writer));
    let ask = || snapshot.query().search_id("s1").unwrap().hits;
    assert_eq!(std::thread::scope(|scope| scope.spawn(ask).join().unwrap()), ask());
}

#[test]
fn a_second_writer_waits_and_says_so_while_readers_go_on() {
    let scratch = Scratch::new();
    scratch.write("more.tsv", tsv(3, 16, 2));
    let index = scratch.index(&Options::new(), &waves("s", 5, 16, 1));
    let mut first = index.writer().unwrap();
    let mut second = scratch.command("append index more.tsv").stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().starts_with("Waiting for another writer"));
    assert_eq!(hits(&scratch.json("query index --id s0")[0]).len(), 4);

    first.add_all(&waves("t", 2, 16, 3)).unwrap();
    first.commit().unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(index.snapshot().unwrap().len(), 10);
}

#[test]
fn reading_writes_nothing_so_a_read_only_index_can_be_queried() {
    let scratch = Scratch::new();
    scratch.index(&Options::new(), &waves("s", 5, 16, 1));
    std::fs::remove_file(scratch.path("index/ridx.lock")).unwrap();
    let modified = || std::fs::metadata(scratch.path("index")).unwrap().modified().unwrap();
    let before = (modified(), scratch.list("index"));
    for line in ["query index --id s0", "info index", "verify index", "export index out.npy"] {
        scratch.run(line, 0);
    }
    assert_eq!((modified(), scratch.list("index")), before);
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_shape_and_fail_no_reader() {
    const BATCH: usize = 7;
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let index = scratch.index(&Options::new(), &waves("s", 400, 32, 1));
    scratch.write("more.tsv", tsv(BATCH, 32, 2));
    let (done, reads) = (AtomicBool::new(false), AtomicUsize::new(0));

    let write = || {
        let (mut kills, mut acknowledged, mut usual) = (0, Vec::new(), None);
        for round in 0.. {
            let is_append = round % 6 != 5;
            let line = if is_append {
                format!("append index more.tsv --id-prefix {round}/")
            } else {
                "compact index".into()
            };
            let (start, mut writer) =
                (Instant::now(), scratch.command(&line).arg("--quiet").spawn().unwrap());
            // Every tenth runs to its end, which tells how long one takes just now.
            if let Some(usual) = usual.filter(|_| round % 10 != 0) {
                std::thread::sleep(std::time::Duration::mul_f64(usual, 1.2 * random.f64()));
                writer.kill().unwrap();
            }
            let status = writer.wait().unwrap();
            usual = if round % 10 == 0 { Some(start.elapsed()) } else { usual };
            assert!(status.success() || round % 10 != 0 && (status.code().is_none() || cfg!(windows)));
            acknowledged.extend((status.success() && is_append).then(|| round.to_string()));
            kills += usize::from(!status.success());

            let mut batches = BTreeMap::<String, usize>::new();
            for id in ids(&index.snapshot().unwrap()).iter().skip(400) {
                *batches.entry(id.split('/').next().unwrap().to_owned()).or_default() += 1;
            }
            assert!(batches.values().all(|&count| count == BATCH), "an append is half done");
            assert!(acknowledged.iter().all(|round| batches.contains_key(round)), "an append is lost");
            if kills == 200 {
                return (acknowledged.len(), batches.len());
            }
        }
        unreachable!()
    };
    let (acknowledged, stored) = std::thread::scope(|scope| {
        let readers: [&(dyn Fn() -> usize + Sync); 2] = [
            &|| {
                Index::open(index.path())
                    .unwrap()
                    .snapshot()
                    .unwrap()
                    .query()
                    .search_id("s1")
                    .unwrap()
                    .hits
                    .len()
            },
            &|| hits(&scratch.json("query index --id s1")[0]).len(),
        ];
        std::thread::scope(|inner| {
            for read in readers {
                inner.spawn(|| {
                    while !done.load(SeqCst) {
                        assert_eq!(read(), 10);
                        reads.fetch_add(1, SeqCst);
                    }
                });
            }
            let written = scope.spawn(write).join();
            done.store(true, SeqCst);
            written.unwrap()
        })
    });
    println!("{acknowledged} appends acknowledged, {stored} stored, {reads:?} reads");
    scratch.run("compact index", 0);
    assert_eq!((index.verify().unwrap().shapes, scratch.list("index").len()), (400 + BATCH * stored, 3));
}
