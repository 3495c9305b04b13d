//! Reads any bytes as a file with the extension that `RIDX_FUZZ` names, and gives its shapes to a writer.
#![no_main]

use ridx::formats::Inputs;
use ridx::{Options, Writer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input").with_extension(std::env::var("RIDX_FUZZ").unwrap_or_default());
    std::fs::write(&path, bytes).unwrap();
    let mut writer = Writer::create(folder.path().join("index"), &Options::new()).unwrap();
    let _ = Inputs::new([path]).read(|shapes| writer.add_all(&shapes));
});
