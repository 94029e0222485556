//! What became of a process that did not collect its own spool.

use crate::layout::{Header, Segment};
use nix::sys::signal::Signal;
use nix::time::{ClockId, clock_gettime};
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

/// The meaning of [`Header::fate`]: the upper half is the variant's number, the lower its value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fate {
    /// Nobody has said.
    Unknown,
    /// This signal ended it.
    Signal(i32),
    /// It called `MPI_Abort` with this error code.
    Aborted(i32),
    /// It made way, in good order, for another program or for its daemon.
    Replaced,
    /// It still ran when the image was taken, which was this many seconds old.
    Running(u32),
}

impl Fate {
    /// The stored form.
    pub fn to_word(self) -> u64 {
        let (kind, value): (u64, u32) = match self {
            Self::Unknown => (0, 0),
            Self::Signal(signal) => (1, signal as u32),
            Self::Aborted(code) => (2, code as u32),
            Self::Replaced => (3, 0),
            Self::Running(age) => (4, age),
        };
        kind << 32 | u64::from(value)
    }

    /// Reads the stored form.
    pub fn of_word(word: u64) -> Self {
        match word >> 32 {
            1 => Self::Signal(word as i32),
            2 => Self::Aborted(word as i32),
            3 => Self::Replaced,
            4 => Self::Running(word as u32),
            _ => Self::Unknown,
        }
    }

    fn to_bytes(self, is_current: bool) -> [[u8; 8]; 2] {
        let now = clock_gettime(ClockId::CLOCK_MONOTONIC)
            .ok()
            .filter(|_| is_current);
        let alive_at = now.map_or(0, |now| std::time::Duration::from(now).as_nanos() as u64);
        [self.to_word(), alive_at].map(u64::to_le_bytes)
    }

    /// Puts this into a copy of an image. `is_current` says that the process is on this host, and
    /// that the image was up to date until a moment ago.
    pub fn put_in(self, image: &mut [u8], is_current: bool) {
        if let Some(words) = image.get_mut(OFFSET..OFFSET + 16) {
            words.copy_from_slice(self.to_bytes(is_current).as_flattened());
        }
    }

    /// The same for the file of a process that is over.
    pub fn write_to(self, image: &File, is_current: bool) -> io::Result<()> {
        image.write_all_at(self.to_bytes(is_current).as_flattened(), OFFSET as u64)
    }
}

const OFFSET: usize = size_of::<Segment>() + offset_of!(Header, fate);
const _: () = assert!(offset_of!(Header, alive_at) == offset_of!(Header, fate) + 8);

/// Such as `SIGSEGV`.
pub fn signal_name(signal: i32) -> String {
    Signal::try_from(signal).map_or(format!("signal {signal}"), |it| it.to_string())
}

/// Whether a process brings this signal upon itself.
pub fn is_crash(signal: i32) -> bool {
    use Signal::*;
    matches!(
        Signal::try_from(signal),
        Ok(SIGSEGV | SIGBUS | SIGFPE | SIGILL | SIGABRT)
    )
}
