//! One allowance of memory for all the pictures that a process has open, however many threads read them.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::input::picture::watch::Watch;

/// In bytes. A picture that needs more is read alone.
const ALLOWANCE: u64 = 2 << 30;

/// Pictures that need less are not counted, so that small files never wait.
const TRIFLE: u64 = 8 << 20;

static SHARED: Budget = Budget::new(ALLOWANCE);

struct Budget {
    allowance: u64,
    spent: Mutex<Spent>,
    returned: Condvar,
}

struct Spent {
    bytes: u64,
    /// A child of a fork has none of its parent's other threads, and so none of their shares.
    by_process: u32,
}

/// Memory that is given back when this is dropped. A thread must hold no other while it waits for one.
pub(in crate::input) struct Share {
    budget: &'static Budget,
    bytes: u64,
}

/// Waits until there is room for this many bytes.
pub(super) fn reserve(bytes: u64, watch: Watch) -> Result<Option<Share>, String> {
    (bytes > TRIFLE).then(|| SHARED.reserve(bytes, watch)).transpose()
}

impl Budget {
    const fn new(allowance: u64) -> Self {
        Self { allowance, spent: Mutex::new(Spent { bytes: 0, by_process: 0 }), returned: Condvar::new() }
    }

    fn reserve(&'static self, bytes: u64, watch: Watch) -> Result<Share, String> {
        let bytes = bytes.min(self.allowance);
        loop {
            watch.check()?;
            let mut spent = self.spent.lock();
            if spent.by_process != std::process::id() {
                *spent = Spent { bytes: 0, by_process: std::process::id() };
            }
            if spent.bytes + bytes <= self.allowance {
                spent.bytes += bytes;
                return Ok(Share { budget: self, bytes });
            }
            self.returned.wait_for(&mut spent, Duration::from_millis(100));
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut spent = self.budget.spent.lock();
        spent.bytes = spent.bytes.saturating_sub(self.bytes);
        self.budget.returned.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn threads_never_hold_more_than_the_allowance_and_a_larger_need_is_met_alone() {
        static BUDGET: Budget = Budget::new(10);
        let held = AtomicU64::new(0);
        std::thread::scope(|scope| {
            for need in [3, 4, 4, 6, 7, 25] {
                let held = &held;
                scope.spawn(move || {
                    for _ in 0..20 {
                        let share = BUDGET.reserve(need, Watch::NONE).unwrap();
                        assert!(held.fetch_add(share.bytes, SeqCst) + share.bytes <= 10);
                        std::thread::sleep(Duration::from_micros(200));
                        held.fetch_sub(share.bytes, SeqCst);
                    }
                });
            }
        });
    }

    #[test]
    fn a_thread_that_waits_can_be_stopped() {
        static BUDGET: Budget = Budget::new(10);
        let _all = BUDGET.reserve(10, Watch::NONE).unwrap();
        let looks = AtomicU64::new(0);
        assert!(BUDGET.reserve(1, Watch { is_stopped: &|| looks.fetch_add(1, SeqCst) > 0 }).is_err());
    }
}
