//! Memory mapping: the only `unsafe` in ridx.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};

use memmap2::Mmap;

/// The whole of a file that will never change again.
pub(crate) struct Mapping {
    map: Mmap,
    /// Lets a simulated file system see that the file is in use.
    #[cfg(test)]
    _handle: Option<std::sync::Arc<()>>,
}

impl Mapping {
    pub(super) fn of_file(file: &File) -> io::Result<Self> {
        // SAFETY: ridx maps only finished segments, which no writer changes or shortens, and finished spools,
        // which have no name. The map is as long as the file, so a short file gives a short slice, not SIGBUS.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self {
            map,
            #[cfg(test)]
            _handle: None,
        })
    }

    #[cfg(test)]
    pub(super) fn of_bytes(bytes: &[u8], handle: std::sync::Arc<()>) -> io::Result<Self> {
        let mut map = memmap2::MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(bytes);
        Ok(Self { map: map.make_read_only()?, _handle: Some(handle) })
    }

    /// Turns read-ahead off, so that the kernel reads only the pages that are touched or asked for.
    pub(super) fn expect_random_access(&self) {
        // Advice that fails only costs speed.
        #[cfg(unix)]
        let _ = self.map.advise(memmap2::Advice::Random);
    }

    /// Starts reading a range in the background.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(super) fn prefetch(&self, bytes: Range<usize>) {
        #[cfg(unix)]
        {
            /// Linux cuts each request down to the device's read-ahead or largest transfer, which is often this.
            const REQUEST: usize = 128 << 10;
            for start in bytes.clone().step_by(REQUEST) {
                let _ =
                    self.map.advise_range(memmap2::Advice::WillNeed, start, (bytes.end - start).min(REQUEST));
            }
        }
    }
}

impl Deref for Mapping {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map
    }
}
