//! Ctrl-C, and requests to stop. Each piece of work here would take minutes, so a test that ends at all has passed.

use std::ops::ControlFlow;
use std::time::Duration;

use ridx::{Error, Method, Metric, Options, Progress, Result, Shape, Stop, Writer};

use crate::support::{Scratch, waves};

/// Noise so long that one comparison takes seconds.
fn long_noise(count: usize) -> Vec<Shape> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count)
        .map(|number| Shape::channels(number.to_string(), 8, (0..8 * 4096).map(|_| random.f64())))
        .collect()
}

#[track_caller]
fn assert_stops<T>(work: impl FnOnce(&Stop) -> Result<T>) {
    let stop = Stop::new();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(100));
            stop.request();
        });
        work(&stop)
    });
    assert!(matches!(outcome, Err(Error::Interrupted)));
}

#[test]
fn a_search_stops_within_one_series() {
    let scratch = Scratch::new();
    let snapshot = scratch.index(&Options::new(), &long_noise(2)).snapshot().unwrap();
    for method in Method::EXACT {
        assert_stops(|stop| {
            snapshot.clone().stopped_by(stop).query().dtw(100.0).method(method).search_id("0")
        });
    }
    assert_stops(|stop| snapshot.clone().stopped_by(stop).query().dtw(100.0).distances());
}

#[test]
fn a_build_stops_within_one_cell_and_leaves_nothing() {
    let scratch = Scratch::new();
    let mut writer =
        Writer::create(scratch.path("index"), &Options::new().metric(Metric::new(3.0).unwrap())).unwrap();
    writer.add_all(&long_noise(200)).unwrap();
    assert_stops(|stop| {
        writer.stop_on(stop);
        writer.commit()
    });
    assert!(scratch.list("").is_empty());
}

#[test]
fn a_stop_that_came_before_ends_every_pass_over_the_shapes() {
    let scratch = Scratch::new();
    let index = scratch.index(&Options::new(), &waves("s", 5, 16, 1));
    let stop = Stop::new();
    stop.request();
    let snapshot = index.snapshot().unwrap().stopped_by(&stop);
    let mut writer = index.writer().unwrap();
    writer.stop_on(&stop);
    let outcomes = [
        snapshot.filter(&["id>a".parse().unwrap()]).map(drop),
        snapshot.shapes().next().unwrap().map(drop),
        snapshot.query().outliers(1).map(drop),
        snapshot.verify(&stop).map(drop),
        snapshot.verify(&|_: Progress| ControlFlow::Break(())).map(drop),
        ridx::formats::export(&snapshot, scratch.path("out.csv")).map(drop),
        writer.add_all(&waves("t", 1, 16, 2)),
        writer.commit(),
    ];
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Interrupted))), "{outcomes:?}");
    assert_eq!(scratch.list(""), ["index"]);
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;
    use crate::support::tsv;

    const SIGINT: i32 = 2;
    const SIGTERM: i32 = 15;

    /// Sends a signal once the command has made something in `folder`, and expects it to die of it.
    #[track_caller]
    fn interrupt(scratch: &Scratch, line: &str, folder: &str, signal: i32) {
        let before = scratch.list(folder);
        let mut child = scratch.command(line).env("TMPDIR", scratch.path("tmp")).spawn().unwrap();
        while scratch.list(folder) == before {
            assert!(child.try_wait().unwrap().is_none(), "ridx {line} ended by itself");
            std::thread::sleep(Duration::from_millis(1));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal), "ridx {line}");
        assert_eq!(scratch.list(folder), before, "ridx {line}");
    }

    /// A job in the background of a script ignores Ctrl-C, and so do the commands that it starts.
    fn signals_that_arrive() -> Vec<i32> {
        let status = Command::new("sh").args(["-c", "kill -INT $$"]).status().unwrap();
        if status.signal() == Some(SIGINT) { vec![SIGINT, SIGTERM] } else { vec![SIGTERM] }
    }

    #[test]
    fn a_signal_ends_a_command_and_leaves_no_file() {
        let scratch = Scratch::new();
        scratch.write("tmp/.keep", "");
        scratch.write("one.tsv", tsv(1, 16, 1));
        scratch.write("many.tsv", tsv(3000, 16, 2));
        let slowly = "--length 4096 --metric 3";
        scratch.run(&format!("create index one.tsv {slowly} --centres 1000"), 0);
        for signal in signals_that_arrive() {
            interrupt(&scratch, &format!("create new many.tsv {slowly}"), "", signal);
            interrupt(&scratch, "append index many.tsv", "index", signal);
            interrupt(&scratch, &format!("query many.tsv one.tsv {slowly}"), "tmp", signal);
        }
        assert_eq!(scratch.json("verify index")[0]["shapes"], 1);
    }

    #[test]
    fn a_signal_leaves_no_part_of_an_output() {
        let scratch = Scratch::new();
        let shapes: Vec<Shape> =
            (0..4000).map(|number| Shape::series(number.to_string(), (0..8).map(|t| t * t % 7))).collect();
        scratch.index(&Options::new().length(4096), &shapes);
        scratch.write("out.csv", "kept");
        interrupt(&scratch, "export index out.csv", "", signals_that_arrive()[0]);
        assert_eq!(std::fs::read(scratch.path("out.csv")).unwrap(), b"kept");
    }
}
