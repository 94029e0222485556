//! The fields of `getrusage`, under Score-P's names and units.

use crate::{Base, Metric, Mode, Origin, Reason};

/// A number that one `getrusage` call gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    UserTime,
    SystemTime,
    PeakMemory,
    MinorFaults,
    MajorFaults,
    Faults,
    BlocksIn,
    BlocksOut,
    VoluntarySwitches,
    InvoluntarySwitches,
    Switches,
}

impl Field {
    #[inline]
    pub(crate) fn of(self, usage: &libc::rusage) -> u64 {
        let microseconds = |time: libc::timeval| time.tv_sec * 1_000_000 + time.tv_usec;
        let value = match self {
            Self::UserTime => microseconds(usage.ru_utime),
            Self::SystemTime => microseconds(usage.ru_stime),
            Self::PeakMemory => usage.ru_maxrss,
            Self::MinorFaults => usage.ru_minflt,
            Self::MajorFaults => usage.ru_majflt,
            Self::Faults => usage.ru_minflt + usage.ru_majflt,
            Self::BlocksIn => usage.ru_inblock,
            Self::BlocksOut => usage.ru_oublock,
            Self::VoluntarySwitches => usage.ru_nvcsw,
            Self::InvoluntarySwitches => usage.ru_nivcsw,
            Self::Switches => usage.ru_nvcsw + usage.ru_nivcsw,
        };
        value as u64
    }

    pub(crate) fn counts_faults(self) -> bool {
        matches!(self, Self::MinorFaults | Self::MajorFaults | Self::Faults)
    }
}

const KEPT: [(&str, Field, &str); 9] = [
    ("ru_utime", Field::UserTime, "Processor time in the program"),
    (
        "ru_stime",
        Field::SystemTime,
        "Processor time in the kernel",
    ),
    (
        "ru_maxrss",
        Field::PeakMemory,
        "Most memory that the process has held so far",
    ),
    (
        "ru_minflt",
        Field::MinorFaults,
        "Page faults that needed no input",
    ),
    (
        "ru_majflt",
        Field::MajorFaults,
        "Page faults that waited for input",
    ),
    (
        "ru_inblock",
        Field::BlocksIn,
        "Blocks of 512 bytes read from storage",
    ),
    (
        "ru_oublock",
        Field::BlocksOut,
        "Blocks of 512 bytes written to storage",
    ),
    (
        "ru_nvcsw",
        Field::VoluntarySwitches,
        "Times the thread gave up its processor",
    ),
    (
        "ru_nivcsw",
        Field::InvoluntarySwitches,
        "Times the thread's processor was taken from it",
    ),
];

const NOT_KEPT: [&str; 7] = [
    "ru_ixrss",
    "ru_idrss",
    "ru_isrss",
    "ru_nswap",
    "ru_msgsnd",
    "ru_msgrcv",
    "ru_nsignals",
];

/// The fields that Linux keeps.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    KEPT.iter().map(|&(name, ..)| name)
}

pub(crate) fn resolve(requested: &str) -> Result<(Metric, Field), Reason> {
    let is_requested = |name: &str| name.eq_ignore_ascii_case(requested);
    let Some(&(name, field, description)) = KEPT.iter().find(|(name, ..)| is_requested(name))
    else {
        let is_known = NOT_KEPT.into_iter().any(is_requested);
        return Err(if is_known {
            Reason::NotKept
        } else {
            Reason::Unknown
        });
    };
    let count = Metric {
        description: description.into(),
        origin: Origin::Rusage,
        ..Metric::new(name)
    };
    let metric = match field {
        Field::UserTime | Field::SystemTime => Metric {
            unit: "s".into(),
            exponent: -6,
            ..count
        },
        Field::PeakMemory => Metric {
            unit: "Bytes".into(),
            mode: Mode::AbsoluteNext,
            base: Base::Binary,
            exponent: 10,
            ..count
        },
        _ => count,
    };
    Ok((metric, field))
}
