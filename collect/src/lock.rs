//! Keeps two processes from claiming, joining or collecting one experiment at the same time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

pub(crate) struct Lock(File);

impl Lock {
    /// Fails with `ResourceBusy` after `patience`: the holder may be stopped, and we must not hang.
    pub fn take(directory: &Path, patience: Duration) -> io::Result<Self> {
        let (file, start) = (File::open(directory)?, Instant::now());
        // Some cluster file systems have no locks. Making the spool folder still has one winner.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            if start.elapsed() > patience {
                return Err(io::Error::new(
                    io::ErrorKind::ResourceBusy,
                    "another process is working on it",
                ));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough if another thread has forked meanwhile.
        let _ = self.0.unlock();
    }
}
