//! Keeps the trace from taking the disk space that the profile and the program need.

use crate::session::Session;
use nix::fcntl::posix_fallocate;
use nix::sys::statvfs::fstatvfs;
use std::fs::File;
use std::io;

/// A trace shorter than this is no danger, and is not worth the system calls.
const HARMLESS: u64 = 64 << 10;
/// The trace ends when less is free than it has taken, and less than this.
const MARGIN: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Disk {
    written: u64,
    reserved: u64,
}

impl Disk {
    /// Holds room for the profile and the definitions in a file that goes before they are written.
    pub fn reserve(&mut self, session: &Session) {
        let wanted = (512 << 10) + 4 * session.spool.size_without_events();
        if wanted > self.reserved {
            self.reserved = wanted + wanted / 4;
            // Without it the results still fit on most days.
            let _ = File::create(session.process.reserve(&session.place.get().folder))
                .map(|file| posix_fallocate(file, 0, self.reserved as i64));
        }
    }

    /// Says whether `len` more bytes of events may go into `file`.
    pub fn admit(&mut self, session: &Session, file: &File, len: u64) -> io::Result<()> {
        if self.written + len > HARMLESS {
            self.reserve(session);
            // Some file systems do not know their size.
            let known = fstatvfs(file).ok().filter(|disk| disk.blocks() > 0);
            let free =
                known.map(|disk| disk.blocks_available().saturating_mul(disk.fragment_size()));
            if free.is_some_and(|free| free < len + self.written.min(MARGIN)) {
                return Err(io::Error::new(
                    io::ErrorKind::StorageFull,
                    "the disk is nearly full",
                ));
            }
        }
        self.written += len;
        Ok(())
    }
}
