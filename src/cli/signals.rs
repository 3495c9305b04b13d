//! Ctrl-C ends a command at once, whatever it is doing, and leaves nothing behind.
//!
//! An index is safe from a kill at any moment, so no work has to be wound down. Only unfinished files are removed first.

use crate::storage::unfinished;

/// If a handler cannot be installed, the signal ends the process as it would have, which is safe too.
pub(super) fn clear_up_on_signals() {
    unfinished::start_listing();
    // This fails, as it should, if the signal is being ignored.
    let _ = ctrlc::try_set_handler(|| clear_up_and_die(signal_hook::consts::SIGINT));
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM]) {
        let wait = move || {
            if let Some(signal) = signals.forever().next() {
                clear_up_and_die(signal);
            }
        };
        let _ = std::thread::Builder::new().spawn(wait);
    }
}

fn clear_up_and_die(signal: i32) -> ! {
    // The list stays held, so that no other thread begins a file or commits.
    let mut unfinished = unfinished::hold();
    unfinished.remove_all();
    // A shell stops its loop only if the command died of the signal itself.
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
