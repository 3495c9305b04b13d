//! Memory mapping: the only `unsafe` in ridx.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::Mmap;

/// Maps the whole of a file that will never change again.
pub(super) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: ridx maps only published files, which no writer changes or shortens, and finished spools,
    // which have no name. The map is as long as the file, so a short file gives a short slice, not SIGBUS.
    unsafe { Mmap::map(file) }
}

/// Turns read-ahead off, so that the kernel reads only the pages that are touched or asked for.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn expect_random_access(map: &Mmap) {
    // Advice that fails only costs speed.
    #[cfg(unix)]
    let _ = map.advise(memmap2::Advice::Random);
}

/// Starts reading a range in the background.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn prefetch(map: &Mmap, bytes: Range<usize>) {
    // Linux cuts each request down to the device's read-ahead or largest transfer, often 128 KiB.
    #[cfg(unix)]
    for start in bytes.clone().step_by(128 << 10) {
        let _ = map.advise_range(memmap2::Advice::WillNeed, start, (bytes.end - start).min(128 << 10));
    }
}
