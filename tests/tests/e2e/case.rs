//! Tests that run with each kind of spool.

use std::ffi::OsStr;

use partitur_tests::{Run, Scratch};

/// One test's directory, and the kind of spool that it tries.
pub struct Case {
    pub scratch: Scratch,
    pub spool: &'static str,
}

impl Case {
    pub fn new(spool: &'static str) -> Self {
        println!("with a {spool} spool");
        Self {
            scratch: Scratch::new(),
            spool,
        }
    }

    pub fn both() -> impl Iterator<Item = Self> {
        ["mapped", "copied"].into_iter().map(Self::new)
    }

    /// A command with the default settings otherwise.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Run {
        let run = self.scratch.command(program);
        run.env("PARTITUR_SPOOL", self.spool)
    }

    /// A command that records a profile and a trace.
    pub fn measure(&self, program: impl AsRef<OsStr>) -> Run {
        let run = self.scratch.measure(program);
        run.env("PARTITUR_SPOOL", self.spool)
    }

    pub fn partitur(&self, words: &str) -> Run {
        self.scratch.partitur(words)
    }
}
