//! Switching recording on and off, and ending the measurement.

use crate::runtime;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// Switches recording on or off for every thread of the process.
///
/// The time in between appears as the region `MEASUREMENT OFF`.
#[inline]
pub fn set_recording(on: bool) {
    runtime::set_recording(on);
}

/// Whether events are being recorded.
#[inline]
pub fn is_recording() -> bool {
    runtime::is_recording()
}

/// Switches recording off, for every thread, until the guard is dropped.
///
/// Pauses may nest and overlap. When the last one ends, recording is as it was before the first.
///
/// ```no_run
/// # fn warm_up() {}
/// let pause = partitur::pause();
/// warm_up();
/// drop(pause);
/// ```
#[inline]
pub fn pause() -> Pause {
    with_pauses(|pauses| {
        if pauses.open == 0 {
            pauses.was_recording = is_recording();
            set_recording(false);
        }
        pauses.open += 1;
    });
    Pause(())
}

/// Keeps recording off; see [`pause`].
#[must_use = "recording goes on when this is dropped; write `let _pause = ..;`"]
#[derive(Debug)]
pub struct Pause(());

impl Drop for Pause {
    #[inline]
    fn drop(&mut self) {
        with_pauses(|pauses| {
            pauses.open -= 1;
            if pauses.open == 0 && pauses.was_recording {
                set_recording(true);
            }
        });
    }
}

struct Pauses {
    open: usize,
    was_recording: bool,
}

#[inline]
fn with_pauses(change: impl FnOnce(&mut Pauses)) {
    static PAUSES: Mutex<Pauses> = Mutex::new(Pauses {
        open: 0,
        was_recording: false,
    });
    if !runtime::is_off() {
        change(&mut PAUSES.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

/// The absolute path of the experiment, unless nothing is measured.
#[inline]
pub fn experiment_directory() -> Option<&'static Path> {
    let directory = runtime::experiment_directory()?.to_bytes();
    #[cfg(unix)]
    let directory = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(directory);
    #[cfg(not(unix))]
    let directory = str::from_utf8(directory).ok()?;
    Some(Path::new(directory))
}

/// Ends the measurement and writes the experiment now, instead of when the process ends, so that
/// the program can read it. Returns its [directory](experiment_directory).
///
/// Regions that are still open end here, and later ones are not measured.
#[inline]
pub fn finish() -> Option<&'static Path> {
    runtime::finish();
    experiment_directory()
}
