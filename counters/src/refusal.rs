//! Why a counter is left out, and what would change that.

use std::{fmt, fs, io};

use crate::MAX_COUNTERS;

/// A requested counter or plugin that is left out. It displays as the warning for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The name as it was requested.
    pub name: String,
    /// Why it is left out.
    pub reason: Reason,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.escape_debug();
        write!(f, "the counter '{name}' is left out: {}", self.reason)
    }
}

/// Why a counter cannot be used. It displays as a clause that also names the remedy, if any.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// No counter has this name.
    Unknown,
    /// The name has a mistake, which the text describes.
    Malformed(String),
    /// The machine shows no hardware counters at all.
    NoPmu,
    /// The processor or kernel lacks this event.
    Unsupported,
    /// The kernel does not let this user open it.
    Forbidden {
        /// The value of `kernel.perf_event_paranoid`, if it can be read.
        paranoid: Option<i32>,
        /// The highest value that allows the counter.
        needed: i32,
    },
    /// It opens, and stays at zero while it should count.
    NeverCounts,
    /// A field of `getrusage` that Linux leaves at zero.
    NotKept,
    /// It counts for the whole machine, but was requested per thread.
    MachineWide,
    /// A PAPI name without an exact perf equivalent.
    NoEquivalent {
        /// The perf event that comes closest.
        nearest: Option<&'static str>,
    },
    /// More than [`MAX_COUNTERS`] were requested.
    TooMany,
    /// Another metric has this name.
    NameTaken,
    /// A plugin failed, as the text describes.
    Plugin(String),
    /// Any other error of the operating system, by its number.
    System(i32),
}

impl Reason {
    pub(crate) fn forbidden(needed: i32) -> Self {
        let text = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
        let paranoid = text.ok().and_then(|text| text.trim().parse().ok());
        Self::Forbidden { paranoid, needed }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("no counter has this name; `partitur counters` lists them"),
            Self::Malformed(text) | Self::Plugin(text) => f.write_str(text),
            Self::NoPmu => f.write_str(
                "this machine shows no hardware counters; \
                 a virtual machine needs a virtual PMU from its host",
            ),
            Self::Unsupported => f.write_str("this processor or kernel cannot count it"),
            Self::Forbidden { paranoid: Some(level), needed } if level > needed => write!(
                f,
                "kernel.perf_event_paranoid is {level}, which forbids it to this user; \
                 `sysctl kernel.perf_event_paranoid={needed}` or the capability CAP_PERFMON allows it"
            ),
            Self::Forbidden { .. } => f.write_str(
                "a security policy forbids perf_event_open; \
                 a container needs the capability CAP_PERFMON and a seccomp profile that allows the call",
            ),
            Self::NeverCounts => f.write_str("it opens but stays at zero on this machine"),
            Self::NotKept => f.write_str("Linux always leaves this field of getrusage at zero"),
            Self::MachineWide => f.write_str(
                "it counts for the whole machine, not for a thread; \
                 list it in PARTITUR_METRIC_PERF_PER_PROCESS",
            ),
            Self::NoEquivalent { nearest } => {
                f.write_str("it is not a PAPI preset with an exact perf equivalent; ")?;
                match nearest {
                    Some(event) => write!(f, "the nearest is PARTITUR_METRIC_PERF={event}"),
                    None => f.write_str("give this processor's event code in PARTITUR_METRIC_PERF"),
                }
            }
            Self::TooMany => write!(f, "at most {MAX_COUNTERS} counters can be read together"),
            Self::NameTaken => f.write_str("another counter has the same name"),
            Self::System(code) => write!(
                f,
                "the kernel refuses to open it: {}",
                io::Error::from_raw_os_error(*code)
            ),
        }
    }
}
