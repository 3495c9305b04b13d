//! The library's own speed on made-up outlines: `cargo bench`. tools/speed.py covers real data.

use std::f64::consts::TAU;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use ridx::{Method, Options, Shape, Signature, Snapshot, Writer};

fn outlines(count: usize, seed: u64) -> Vec<Shape> {
    let mut random = fastrand::Rng::with_seed(seed);
    let outline = |id: usize| {
        let terms: Vec<_> =
            (2..12).map(f64::from).map(|k| (k, random.f64() / (k * k), random.f64() * TAU)).collect();
        let point = |step: u32| {
            let angle = TAU * f64::from(step) / 96.0;
            let radius =
                1.0 + terms.iter().map(|(k, size, phase)| size * (k * angle + phase).cos()).sum::<f64>();
            [radius * angle.cos(), radius * angle.sin()]
        };
        Shape::outline(id.to_string(), (0..96).map(point))
    };
    (0..count).map(outline).collect()
}

fn create(signature: Signature, shapes: &[Shape]) -> ridx::Result<Snapshot> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let mut writer = Writer::create(folder.path(), &Options::new().signature(signature))?;
    writer.add_all(shapes)?;
    writer.commit()?;
    Snapshot::open(folder.path())
}

fn search(criterion: &mut Criterion) {
    let (stored, queries) = (outlines(100_000, 1), outlines(500, 2));
    for signature in [Signature::Radius, Signature::Multiscale, Signature::Detailed] {
        let mut group = criterion.benchmark_group(signature.name());
        group.sample_size(10).bench_function("create 5,000", |bencher| {
            bencher.iter(|| create(signature, &stored[..5000]).unwrap())
        });
        let (snapshot, mut shapes) = (create(signature, &stored).unwrap(), queries.iter().cycle());
        let one = snapshot.query().k(1);
        let cases = [
            ("k=1", one),
            ("k=10", one.k(10)),
            ("mirror", one.mirror(true)),
            ("dtw", one.dtw(5.0)),
            ("scan", one.method(Method::Scan)),
        ];
        for (name, query) in cases {
            group.bench_function(name, |bencher| {
                bencher.iter_batched(
                    || shapes.next().unwrap(),
                    |shape| query.search(shape).unwrap(),
                    BatchSize::SmallInput,
                )
            });
        }
    }
}

criterion_group!(benches, search);
criterion_main!(benches);
