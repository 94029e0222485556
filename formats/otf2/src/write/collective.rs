//! How several processes write one archive.

use std::io;

/// The communication among the processes that write one archive, such as an MPI communicator.
///
/// Rank 0 is the primary: it makes the directory and writes the anchor and all other files that
/// belong to no location. Every process makes the same calls in the same order.
pub trait Collective: Send + Sync {
    /// The number of this process, from 0.
    fn rank(&self) -> u32;

    /// Overwrites `bytes` in every process with those of rank 0. The length is the same in all.
    fn broadcast(&self, bytes: &mut [u8]) -> io::Result<()>;

    /// Waits for all processes, and tells each whether all of them passed `true`.
    fn all(&self, truth: bool) -> io::Result<bool>;
}

/// The collective of one process alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Serial;

impl Collective for Serial {
    fn rank(&self) -> u32 {
        0
    }

    fn broadcast(&self, _: &mut [u8]) -> io::Result<()> {
        Ok(())
    }

    fn all(&self, truth: bool) -> io::Result<bool> {
        Ok(truth)
    }
}
