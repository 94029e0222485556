//! What a run did with each file: bytes, time, bandwidth and request sizes.
//!
//! ```no_run
//! let profile = partitur_cube::Reader::open("experiment/profile.cubex")?;
//! for file in partitur_analysis::io::Files::of_profile(profile.definitions()).files {
//!     println!("{}: {} bytes written", file.path, file.write.bytes);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod trace;

use partitur_spool::io::{ATTRIBUTE_PREFIX, Access, Tally};

/// The [`File::interface`] of descriptors and C streams together.
pub const POSIX: &str = "POSIX";

/// The files of a run.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Files {
    /// Those that took longest come first.
    pub files: Vec<File>,
}

/// One file as one interface has used it, summed over all threads and processes.
///
/// What MPI-IO moves appears again in the POSIX row of the file, so add up one interface only.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct File {
    /// Or a name such as `(standard output)` and `(pipe)`. Past the limit of names, `DIRECTORY/*`
    /// and `(others)` stand for many files.
    pub path: String,
    /// [`POSIX`], `MPI-IO`, or what another tool's trace calls it.
    pub interface: String,
    /// How many have used it.
    pub processes: u64,
    /// Failed calls count with no bytes.
    pub read: Transfers,
    /// The same for writing.
    pub write: Transfers,
    /// `fsync`, `fflush` and the like.
    pub flush: Calls,
    /// Opening, closing, seeking, locking and deleting.
    pub other: Calls,
}

/// Reads or writes.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Transfers {
    /// How many there were.
    pub calls: u64,
    /// What they moved, which may be less than they asked for.
    pub bytes: u64,
    /// From the beginning of each to its end.
    pub seconds: f64,
    /// The sizes that were asked for, ascending; none is empty.
    pub sizes: Vec<SizeClass>,
}

/// The requests for at most `up_to` bytes, a power of two, and for more than half as many.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub struct SizeClass {
    pub up_to: u64,
    pub calls: u64,
    pub bytes: u64,
}

/// Calls that move no bytes.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[allow(missing_docs)]
pub struct Calls {
    pub calls: u64,
    pub seconds: f64,
}

impl Transfers {
    /// Bytes per second in the calls: what one thread gets, not what all get together.
    pub fn bandwidth(&self) -> Option<f64> {
        (self.bytes > 0 && self.seconds > 0.0).then(|| self.bytes as f64 / self.seconds)
    }

    /// The [`SizeClass::up_to`] of the middle request.
    pub fn median_size(&self) -> Option<u64> {
        let mut below = 0_u64;
        let middle = self.sizes.iter().find(|class| {
            below = below.saturating_add(class.calls);
            below >= self.calls.div_ceil(2)
        });
        middle.map(|class| class.up_to)
    }

    fn add(&mut self, tally: &Tally, seconds: f64) {
        let (up_to, calls, bytes) = (1 << tally.size, 0, 0);
        let place = self.sizes.partition_point(|class| class.up_to < up_to);
        if self.sizes.get(place).is_none_or(|it| it.up_to != up_to) {
            self.sizes.insert(
                place,
                SizeClass {
                    up_to,
                    calls,
                    bytes,
                },
            );
        }
        let class = &mut self.sizes[place];
        for (sum, more) in [
            (&mut class.calls, tally.calls),
            (&mut class.bytes, tally.bytes),
            (&mut self.calls, tally.calls),
            (&mut self.bytes, tally.bytes),
        ] {
            *sum = sum.saturating_add(more);
        }
        self.seconds += seconds;
    }
}

impl File {
    /// The time of all its calls.
    pub fn seconds(&self) -> f64 {
        self.read.seconds + self.write.seconds + self.flush.seconds + self.other.seconds
    }

    fn add(&mut self, tally: &Tally) {
        let seconds = tally.nanoseconds as f64 / 1e9;
        let calls = match tally.access {
            Access::Read => return self.read.add(tally, seconds),
            Access::Write => return self.write.add(tally, seconds),
            Access::Flush => &mut self.flush,
            Access::Other => &mut self.other,
        };
        calls.calls = calls.calls.saturating_add(tally.calls);
        calls.seconds += seconds;
    }
}

impl Files {
    /// From a profile that partitur has recorded. Others have no files.
    pub fn of_profile(profile: &partitur_cube::Definitions) -> Self {
        let files = profile.attributes.iter().filter_map(|(key, value)| {
            let (interface, path) = key.strip_prefix(ATTRIBUTE_PREFIX)?.split_once("::")?;
            let mut file = File {
                path: path.into(),
                interface: interface.into(),
                processes: value.split(' ').next()?.parse().ok()?,
                ..File::default()
            };
            Tally::all_in(value).for_each(|tally| file.add(&tally));
            Some(file)
        });
        Self::sorted(files.collect())
    }

    fn sorted(mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| {
            let by_name = || (&a.path, &a.interface).cmp(&(&b.path, &b.interface));
            b.seconds().total_cmp(&a.seconds()).then_with(by_name)
        });
        Self { files }
    }
}
