//! The flags of `open` and the modes of `fopen`, in OTF2's terms.

use partitur_otf2::{Event, IoAccessMode, IoCreationFlag, IoHandleId, IoSeekOption, IoStatusFlag};

/// Those that `F_SETFL` changes.
pub(crate) const CHANGEABLE: i32 =
    libc::O_APPEND | libc::O_ASYNC | libc::O_DIRECT | libc::O_NOATIME | libc::O_NONBLOCK;

#[inline(always)]
fn translated<const N: usize>(flags: i32, pairs: [(i32, u32); N]) -> u32 {
    let set = pairs.iter().filter(|(bits, _)| flags & bits == *bits);
    set.fold(0, |all, (_, flag)| all | flag)
}

pub(crate) fn mode(flags: i32) -> IoAccessMode {
    match flags & libc::O_ACCMODE {
        libc::O_RDONLY => IoAccessMode::READ_ONLY,
        libc::O_WRONLY => IoAccessMode::WRITE_ONLY,
        _ => IoAccessMode::READ_WRITE,
    }
}

pub(crate) fn status(flags: i32) -> IoStatusFlag {
    let pairs = [
        (libc::O_CLOEXEC, IoStatusFlag::CLOSE_ON_EXEC.0),
        (libc::O_APPEND, IoStatusFlag::APPEND.0),
        (libc::O_NONBLOCK, IoStatusFlag::NON_BLOCKING.0),
        (libc::O_ASYNC, IoStatusFlag::ASYNC.0),
        (libc::O_SYNC, IoStatusFlag::SYNC.0),
        (libc::O_DSYNC, IoStatusFlag::DATA_SYNC.0),
        (libc::O_DIRECT, IoStatusFlag::AVOID_CACHING.0),
        (libc::O_NOATIME, IoStatusFlag::NO_ACCESS_TIME.0),
    ];
    IoStatusFlag(translated(flags, pairs))
}

/// `O_TMPFILE` has the bit of `O_DIRECTORY` among its own.
pub(crate) fn is_temporary(flags: i32) -> bool {
    flags & libc::O_TMPFILE == libc::O_TMPFILE
}

pub(crate) fn is_directory(flags: i32) -> bool {
    flags & libc::O_TMPFILE == libc::O_DIRECTORY
}

pub(crate) fn creation(handle: IoHandleId, flags: i32) -> Event<'static> {
    let pairs = [
        (libc::O_CREAT, IoCreationFlag::CREATE.0),
        (libc::O_TRUNC, IoCreationFlag::TRUNCATE.0),
        (libc::O_EXCL, IoCreationFlag::EXCLUSIVE.0),
        (libc::O_NOCTTY, IoCreationFlag::NO_CONTROLLING_TERMINAL.0),
        (libc::O_NOFOLLOW, IoCreationFlag::NO_FOLLOW.0),
        (libc::O_PATH, IoCreationFlag::PATH.0),
        (libc::O_TMPFILE, IoCreationFlag::TEMPORARY_FILE.0),
    ];
    let directory = u32::from(is_directory(flags)) * IoCreationFlag::DIRECTORY.0;
    Event::IoCreateHandle {
        handle,
        mode: mode(flags),
        creation_flags: IoCreationFlag(translated(flags, pairs) | directory),
        status_flags: status(flags),
    }
}

/// The flags that `fopen` passes on for a mode such as `wbe`.
pub(crate) fn of_stream(mode: &[u8]) -> i32 {
    let letters = mode.iter().take_while(|&&letter| letter != b',');
    letters.fold(libc::O_RDONLY, |flags, letter| match letter {
        b'w' => flags | libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        b'a' => flags | libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        b'+' => flags & !libc::O_ACCMODE | libc::O_RDWR,
        b'x' => flags | libc::O_EXCL,
        b'e' => flags | libc::O_CLOEXEC,
        _ => flags,
    })
}

pub(crate) fn seek(handle: IoHandleId, offset: i64, whence: i32, result: u64) -> Event<'static> {
    let whence = match whence {
        libc::SEEK_SET => IoSeekOption::FROM_START,
        libc::SEEK_CUR => IoSeekOption::FROM_CURRENT,
        libc::SEEK_DATA => IoSeekOption::DATA,
        libc::SEEK_HOLE => IoSeekOption::HOLE,
        _ => IoSeekOption::FROM_END,
    };
    Event::IoSeek {
        handle,
        offset,
        whence,
        result,
    }
}
