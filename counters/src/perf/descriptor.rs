//! The descriptor of a perf event, in a process whose descriptors belong to someone else.
//!
//! `read` and `close` are raw system calls, because the C library's are cancellation points and
//! may be interposed.

use std::os::fd::RawFd;

use perf_event::Builder;
use perf_event_open_sys::{bindings::PERF_FLAG_FD_CLOEXEC, ioctls, perf_event_open};

use crate::os::{self, Errno};

pub(super) struct Descriptor {
    number: RawFd,
    /// The kernel's id of the event, which no other event ever has.
    id: u64,
}

impl Descriptor {
    /// Opens an event of the calling thread, or of all that runs on `cpu`.
    ///
    /// `Builder::build` cannot set close-on-exec in the same step, nor name a group's leader.
    pub fn open(
        builder: &mut Builder,
        cpu: Option<i32>,
        leader: Option<&Self>,
    ) -> Result<Self, Errno> {
        let (pid, cpu) = cpu.map_or((0, -1), |cpu| (-1, cpu));
        let group = leader.map_or(-1, |leader| leader.number);
        // SAFETY: the attributes are initialised, state their size and point to nothing.
        let number = unsafe {
            perf_event_open(
                builder.attrs_mut(),
                pid,
                cpu,
                group,
                PERF_FLAG_FD_CLOEXEC.into(),
            )
        };
        if number < 0 {
            return Err(os::errno());
        }
        match id_of(number) {
            Some(id) => Ok(Self { number, id }),
            None => Err(libc::EBADF),
        }
    }

    /// Moves the descriptor out of the program's way, for keeping. Kept descriptors have a range
    /// of their own, a quarter of the limit, and fail with `EMFILE` when it is full.
    pub fn set_aside(self) -> Result<Self, Errno> {
        // The kernel's table grows to the highest number in use, and is copied at each fork.
        const HIGHEST_START: u64 = 4096;
        let limit = os::descriptor_limit();
        let start = (limit - limit / 4).min(HIGHEST_START);
        // SAFETY: duplicating a descriptor touches no memory.
        let number =
            unsafe { libc::fcntl(self.number, libc::F_DUPFD_CLOEXEC, start as libc::c_int) };
        if number < 0 {
            return Err(libc::EMFILE);
        }
        let moved = Self {
            number,
            id: self.id,
        };
        if number as u64 >= start + limit / 4 {
            return Err(libc::EMFILE);
        }
        Ok(moved)
    }

    pub fn number(&self) -> RawFd {
        self.number
    }

    /// False once the program has closed the descriptor, whatever has its number now.
    fn is_ours(&self) -> bool {
        id_of(self.number) == Some(self.id)
    }

    pub fn enable(&self) -> bool {
        // SAFETY: the request takes no pointer.
        unsafe { ioctls::ENABLE(self.number, 0) == 0 }
    }

    /// Fills the whole of `words`, or fails. It asks first whether the descriptor is still ours:
    /// reading a file of the program would take its data, or block.
    pub fn read(&self, words: &mut [u64]) -> bool {
        let size = size_of_val(words);
        // SAFETY: the kernel writes at most `size` bytes, and any bytes are valid words.
        self.is_ours()
            && unsafe { libc::syscall(libc::SYS_read, self.number, words.as_mut_ptr(), size) }
                == size as i64
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        os::keeping_errno(|| {
            if self.is_ours() {
                // SAFETY: the descriptor is ours, and is not used again.
                unsafe { libc::syscall(libc::SYS_close, self.number) };
            }
        });
    }
}

fn id_of(number: RawFd) -> Option<u64> {
    let mut id = 0;
    // SAFETY: `id` is a valid place for the result. Files of other kinds reject the request.
    (unsafe { ioctls::ID(number, &mut id) } == 0).then_some(id)
}
