//! Copies the spool to its file, without `malloc`: a signal handler may be the caller.
//!
//! The writer may go on meanwhile. The copy has the buffers before the mark of what is written, so
//! a buffer that is recycled under it is one that readers skip.

use crate::lifecycle;
use crate::session::Session;
use nix::fcntl::{AT_FDCWD, OFlag, open, renameat};
use nix::sys::stat::Mode;
use nix::unistd::{AccessFlags, access, mkdir, unlink};
use partitur_spool::ProcessName;
use partitur_spool::memory::Pages;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Mutex, PoisonError};

const PATH: usize = libc::PATH_MAX as usize;
const SCRATCH: usize = 2 * PATH + (64 << 10);

/// Room for two paths and a write buffer, which would not fit on a signal stack. Whoever holds the
/// lock has signals blocked, so a handler never waits for its own thread.
pub(crate) struct ImageFile(Mutex<&'static mut [u8]>);

/// A `BufWriter` in borrowed memory.
struct Buffered<'a> {
    file: File,
    bytes: &'a mut [u8],
    len: usize,
}

impl Write for Buffered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len == self.bytes.len() {
            self.flush()?;
        }
        let taken = (&mut self.bytes[self.len..]).write(bytes)?;
        self.len += taken;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file
            .write_all(&self.bytes[..std::mem::take(&mut self.len)])
    }
}

/// The process's file with this suffix, or without one the spool folder.
fn path<'a>(room: &'a mut [u8], session: &Session, suffix: Option<&str>) -> io::Result<&'a CStr> {
    let mut rest = &mut *room;
    rest.write_all(session.place.get().folder.as_os_str().as_bytes())?;
    suffix.map_or(Ok(()), |suffix| {
        write!(rest, "/{}{suffix}", session.process)
    })?;
    rest.write_all(&[0])?;
    Ok(CStr::from_bytes_until_nul(room).unwrap_or_default())
}

fn create(path: &CStr) -> io::Result<File> {
    let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_TRUNC | OFlag::O_CLOEXEC;
    Ok(open(path, flags, Mode::from_bits_truncate(0o666))?.into())
}

impl ImageFile {
    pub fn new() -> Option<Self> {
        Some(Self(Mutex::new(
            Pages::private(SCRATCH)?.take_bytes(SCRATCH)?,
        )))
    }

    /// Brings the file up to date, unless it is mapped and so always is. The last copy may take
    /// the disk space that was held in reserve.
    pub fn save(&self, session: &Session, is_last: bool) -> io::Result<()> {
        let mut scratch = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (paths, bytes) = scratch.split_at_mut(2 * PATH);
        let (first, second) = paths.split_at_mut(PATH);
        if is_last {
            let _ = unlink(path(first, session, Some(ProcessName::RESERVE))?);
        }
        let image = path(second, session, Some(ProcessName::IMAGE))?;
        if session.spool.is_mapped() && access(image, AccessFlags::F_OK).is_ok() {
            return Ok(());
        }
        session.spool.leave_file();
        // A staged folder is not made yet, and anyone's may have been removed. But one that a
        // collector has just retired must not come back.
        let folder = path(first, session, None)?;
        if access(folder, AccessFlags::F_OK).is_err() && !lifecycle::is_collecting() {
            make_directories(first);
        }
        let draft = path(first, session, Some(ProcessName::DRAFT))?;
        let mut out = Buffered {
            file: create(draft)?,
            bytes,
            len: 0,
        };
        let written = session.spool.copy_to(&mut out).and_then(|()| out.flush());
        written.inspect_err(|_| _ = unlink(draft))?;
        Ok(renameat(AT_FDCWD, draft, AT_FDCWD, image)?)
    }
}

/// `mkdir -p` for a path that ends with a zero. What fails here shows when the directory is used.
fn make_directories(path: &mut [u8]) {
    let len = path.iter().take_while(|&&byte| byte != 0).count();
    for end in 1..=len {
        if let byte @ (b'/' | 0) = path[end] {
            path[end] = 0;
            let _ = mkdir(
                CStr::from_bytes_until_nul(path).unwrap_or_default(),
                Mode::from_bits_truncate(0o777),
            );
            path[end] = byte;
        }
    }
}
