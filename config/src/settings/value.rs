//! The kinds of value that settings take.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

/// How a running measurement reaches the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpoolMode {
    /// Mapped on a local file system, else copied.
    Auto,
    /// A shared mapping of a file.
    Mapped,
    /// Anonymous memory, saved at intervals.
    Copied,
}

/// How ranks are merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// By messages, on the job's own MPI.
    Mpi,
    /// Through the experiment directory, by the last rank that ends.
    Files,
}

/// Which calls of POSIX threads are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pthread {
    /// All in a linked program, and those about threads in one that has the library preloaded.
    Auto,
    /// Mutexes and condition variables too.
    All,
    /// Creating, joining and detaching.
    Threads,
    /// None.
    Off,
}

/// The clock that stamps events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// The processor's time stamp counter.
    Counter,
    /// `CLOCK_MONOTONIC`.
    Monotonic,
}

pub trait Value: Sized {
    /// What the help says about the values.
    const SYNTAX: &'static str;
    /// The words that a mistyped value is compared with.
    const WORDS: &'static [&'static str] = &[];

    fn parse(text: &OsStr) -> Option<Self>;

    /// Text that `parse` turns back into this value; empty for "unset".
    fn show(&self) -> String;
}

fn normal(text: &OsStr) -> Option<String> {
    Some(text.to_str()?.trim().to_ascii_lowercase())
}

/// Splits `1.5 gb` into its number and its unit.
fn quantity(text: &str) -> (&str, &str) {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, unit) = text.split_at(digits.unwrap_or(text.len()));
    (number, unit.trim_start())
}

/// `number × unit`, rounded down. Integer arithmetic keeps it exact, and keeps
/// the standard library's float tables out of the measured program.
fn scale(number: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = [whole, fraction].concat().parse().ok()?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (digits.checked_mul(unit.into())? / divisor).try_into().ok()
}

impl Value for bool {
    const SYNTAX: &'static str = "true or false";
    const WORDS: &'static [&'static str] = &["true", "false", "yes", "no", "on", "off"];

    fn parse(text: &OsStr) -> Option<Self> {
        // Without allocating, since `malloc` itself asks for a setting.
        let text = text.to_str()?.trim();
        let word = Self::WORDS
            .iter()
            .position(|word| word.eq_ignore_ascii_case(text));
        (word.map(|place| place % 2 == 0)).or_else(|| Some(text.parse::<i64>().ok()? != 0))
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for String {
    const SYNTAX: &'static str = "text";

    fn parse(text: &OsStr) -> Option<Self> {
        Some(text.to_string_lossy().into_owned())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

impl Value for Option<PathBuf> {
    const SYNTAX: &'static str = "a path";

    fn parse(text: &OsStr) -> Option<Self> {
        Some(Some(text.into()))
    }

    fn show(&self) -> String {
        self.as_ref()
            .map(|path| path.display().to_string())
            .unwrap_or_default()
    }
}

impl Value for Option<u64> {
    const SYNTAX: &'static str = "a size, such as 512k, 100M or 2G";

    fn parse(text: &OsStr) -> Option<Self> {
        let text = normal(text)?;
        let (number, unit) = quantity(&text);
        let power = match unit.as_bytes() {
            [] | [b'b'] => 0,
            [letter] | [letter, b'b'] | [letter, b'i', b'b'] => {
                1 + b"kmgtpe".iter().position(|known| known == letter)?
            }
            _ => return None,
        };
        scale(number, 1 << (10 * power)).map(Some)
    }

    fn show(&self) -> String {
        self.map(|bytes| bytes.to_string()).unwrap_or_default()
    }
}

impl Value for Duration {
    const SYNTAX: &'static str = "a positive number of seconds, such as 60 or 0.5";

    fn parse(text: &OsStr) -> Option<Self> {
        let text = normal(text)?;
        let (number, unit) = quantity(&text);
        let milliseconds = match unit {
            "ms" => 1,
            "" | "s" => 1_000,
            "m" | "min" => 60_000,
            "h" => 3_600_000,
            _ => return None,
        };
        let nanoseconds = scale(number, milliseconds * 1_000_000)?;
        (nanoseconds > 0).then(|| Self::from_nanos(nanoseconds))
    }

    fn show(&self) -> String {
        let text = format!("{}.{:09}", self.as_secs(), self.subsec_nanos());
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

/// A choice among words, listed in the order of the enum's variants.
macro_rules! choice {
    ($type:ty, $syntax:literal, $($variant:ident = $word:literal),*) => {
        impl Value for $type {
            const SYNTAX: &'static str = $syntax;
            const WORDS: &'static [&'static str] = &[$($word),*];

            fn parse(text: &OsStr) -> Option<Self> {
                let text = normal(text)?;
                [$(Self::$variant),*].into_iter().find(|choice| choice.show() == text)
            }

            fn show(&self) -> String {
                Self::WORDS[*self as usize].into()
            }
        }
    };
}
choice!(
    SpoolMode,
    "auto, mapped or copied",
    Auto = "auto",
    Mapped = "mapped",
    Copied = "copied"
);
choice!(
    Pthread,
    "auto, all, threads or off",
    Auto = "auto",
    All = "all",
    Threads = "threads",
    Off = "off"
);
choice!(Merge, "mpi or files", Mpi = "mpi", Files = "files");

impl Value for Timer {
    const SYNTAX: &'static str = "tsc, clock_gettime or gettimeofday";
    const WORDS: &'static [&'static str] = &["tsc", "clock_gettime", "gettimeofday", "monotonic"];

    fn parse(text: &OsStr) -> Option<Self> {
        match normal(text)?.as_str() {
            "tsc" => Some(Self::Counter),
            word => Self::WORDS.contains(&word).then_some(Self::Monotonic),
        }
    }

    fn show(&self) -> String {
        Self::WORDS[*self as usize].into()
    }
}
