//! Perf events that interrupt a thread instead of being read.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use perf_event_open_sys::bindings::PERF_FLAG_FD_CLOEXEC;
use perf_event_open_sys::perf_event_open;

use super::event::{Event, Modes};
use super::{Sysfs, parse};
use crate::{Reason, papi};

/// An event that overflows only in user mode, so that its signal never meets a system call.
#[derive(Clone, Debug)]
pub struct Interrupt(Event);

impl Interrupt {
    /// The event that `perf list` calls `name`.
    pub fn of_perf(name: &str) -> Result<Self, Reason> {
        let (_, mut event) = parse(name, &Sysfs::of_this_machine())?;
        event.modes = Some(Modes::USER);
        if event.modes() != Modes::USER {
            let problem = "it does not happen in a thread's own code";
            return Err(Reason::Malformed(problem.into()));
        }
        Ok(Self(event))
    }

    /// The event that stands for a PAPI preset.
    pub fn of_papi(preset: &str) -> Result<Self, Reason> {
        Self::of_perf(papi::translate(preset)?.1)
    }

    /// Whether it counts nanoseconds of the thread's processor time.
    pub fn is_clock(&self) -> bool {
        self.0.is_clock()
    }

    /// Whether the kernel counts it, and not the processor.
    pub fn is_software(&self) -> bool {
        self.0.is_software()
    }

    /// Opens it for the calling thread, to overflow once in each `period`. Allocates nothing.
    pub fn open(&self, period: u64) -> io::Result<OwnedFd> {
        let mut builder = self.0.builder();
        let attributes = builder.attrs_mut();
        attributes.__bindgen_anon_1.sample_period = period;
        // SAFETY: the attributes are initialised, state their size and point to nothing. A
        // descriptor that comes back is new.
        unsafe {
            match perf_event_open(attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC.into()) {
                ..0 => Err(io::Error::last_os_error()),
                number => Ok(OwnedFd::from_raw_fd(number)),
            }
        }
    }
}
