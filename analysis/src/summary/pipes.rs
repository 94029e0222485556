//! Reading a pipe or a terminal is waiting for someone else.
//!
//! A profile has the time of each file and of each call path, but not of both at once. So every
//! call that reads is taken to have the same share of it.

use partitur_cube::{Definitions, Region};

use crate::io::{Files, POSIX};

/// The standard three have these names only if they are no files.
const NO_FILES: [&str; 6] = [
    "(pipe)",
    "(terminal)",
    "/dev/tty",
    "(standard input)",
    "(standard output)",
    "(standard error)",
];

/// The share of all reading that was of pipes and terminals.
#[derive(Clone, Copy)]
pub(super) struct Pipes(f64);

impl Pipes {
    pub fn of(definitions: &Definitions) -> Self {
        let (mut all, mut piped) = (f64::MIN_POSITIVE, 0.0);
        let files = Files::of_profile(definitions).files;
        for file in files.iter().filter(|file| file.interface == POSIX) {
            all += file.read.seconds;
            piped += f64::from(NO_FILES.contains(&&*file.path)) * file.read.seconds;
        }
        Self(piped / all)
    }

    /// The share of a region's time in which it waited for them.
    pub fn share(self, region: &Region) -> f64 {
        let is_named = |word| region.name.contains(word);
        let reads = self.0 > 0.0
            && region.role == "file io"
            && ["read", "get", "scanf", "uflow"].into_iter().any(is_named);
        if reads { self.0 } else { 0.0 }
    }
}
