//! Calls that move no data: seeks, locks, changes of flags, deletion.

use crate::call::{Call, emit, leave};
use crate::descriptors::{self, Descriptor, Way, state};
use crate::opening::{self, Place};
use crate::{flags, names, os};
use partitur_otf2::{Event, IoFileId, IoHandleId, IoParadigmId, LockType};
use partitur_runtime::io::{self, Visit};
use partitur_spool::io::{POSIX, STREAMS};
use std::sync::atomic::Ordering::Relaxed;

type Change = Option<Event<'static>>;

pub(crate) fn end(visit: Visit, file: u32, event: Change) {
    leave(visit, &|notes, ticks| {
        event.inspect(|&event| emit(notes, event));
        descriptors::tally_other(notes, file, ticks);
    });
}

/// Forwards a call on the descriptor in its first argument. With a trace, `event` then says what
/// it has changed.
fn on_descriptor(call: &mut Call, event: impl FnOnce(&Call, &Descriptor, IoHandleId) -> Change) {
    let Some(used) = descriptors::used(call, call.int(0), Way::Directly) else {
        return call.forward();
    };
    let visit = call.visit();
    end(
        visit,
        used.file,
        used.handle
            .and_then(|handle| event(call, used.descriptor, handle)),
    );
}

fn is_recorded(call: &mut Call) -> bool {
    (io::parent().is_some() || call.is_programs()) && !call.is_ours() && call.can_record()
}

/// A call that is only a region.
pub(crate) fn without_file(call: &mut Call) {
    if is_recorded(call) {
        leave(call.visit(), &|_, _| {});
    } else {
        call.forward();
    }
}

pub(crate) fn resize(call: &mut Call) {
    on_descriptor(call, |_, _, _| None);
}

pub(crate) fn seek(call: &mut Call) {
    on_descriptor(call, |call, _, handle| {
        Some(flags::seek(
            handle,
            call.long(1),
            call.int(2),
            call.long_result()?,
        ))
    });
}

pub(crate) fn delete(call: &mut Call, place: Place, is_streams: bool) {
    if !is_recorded(call) {
        return call.forward();
    }
    let visit = call.visit();
    let name = call.int_result().and_then(|_| {
        let (directory, path) = place.of(call);
        names::of_path(directory, path, false)
    });
    let Some(file) = name.map(|name| IoFileId(name.entry.handle)) else {
        return leave(visit, &|_, _| {});
    };
    let paradigm = IoParadigmId(if is_streams { STREAMS } else { POSIX });
    end(visit, file.0, Some(Event::IoDeleteFile { paradigm, file }));
}

/// What a call asks for: a lock, or with `None` its release.
type Wish = Option<LockType>;

/// `wish` may read the arguments, which the kernel has accepted.
fn lock(call: &mut Call, wish: impl FnOnce(&Call) -> Wish) {
    on_descriptor(call, |call, descriptor, handle| {
        let is_granted = call.int_result().is_some();
        (is_granted || [libc::EAGAIN, libc::EACCES].contains(&os::errno())).then_some(())?;
        let held = |lock_type| match lock_type {
            LockType::SHARED => state::LOCKED_SHARED,
            _ => state::LOCKED_EXCLUSIVE,
        };
        match (wish(call), is_granted) {
            (Some(lock_type), false) => Some(Event::IoTryLock { handle, lock_type }),
            (Some(lock_type), true) => {
                descriptor.clear(state::LOCKED_SHARED | state::LOCKED_EXCLUSIVE);
                descriptor.set(held(lock_type));
                Some(Event::IoAcquireLock { handle, lock_type })
            }
            // A lock can be released in pieces, so the latest one is not forgotten.
            (None, _) => {
                let mut types = [LockType::EXCLUSIVE, LockType::SHARED].into_iter();
                let lock_type = types.find(|&it| is_granted && descriptor.has(held(it)))?;
                Some(Event::IoReleaseLock { handle, lock_type })
            }
        }
    });
}

pub(crate) fn lock_file(call: &mut Call) {
    lock(call, |call| match call.int(1) & !libc::LOCK_NB {
        libc::LOCK_SH => Some(LockType::SHARED),
        libc::LOCK_EX => Some(LockType::EXCLUSIVE),
        _ => None,
    });
}

pub(crate) fn lock_section(call: &mut Call) {
    match call.int(1) {
        libc::F_TEST => on_descriptor(call, |_, _, _| None),
        command => lock(call, |_| {
            (command != libc::F_ULOCK).then_some(LockType::EXCLUSIVE)
        }),
    }
}

/// Sets the bits `mask` of the flags to those of `wanted`.
fn change_flags(call: &mut Call, mask: i32, wanted: i32) {
    if !call.can_record_tidying() {
        return call.forward();
    }
    on_descriptor(call, |call, descriptor, handle| {
        call.int_result()?;
        let flags = descriptor.flags.load(Relaxed) & !mask | wanted & mask;
        descriptor.flags.store(flags, Relaxed);
        let status_flags = flags::status(flags);
        Some(Event::IoChangeStatusFlags {
            handle,
            status_flags,
        })
    });
}

/// `fcntl`. Commands that only ask are not recorded.
pub(crate) fn command(call: &mut Call) {
    match call.int(1) {
        libc::F_DUPFD => opening::duplicate(call, false),
        libc::F_DUPFD_CLOEXEC => opening::duplicate(call, true),
        libc::F_SETFL => change_flags(call, flags::CHANGEABLE, call.int(2)),
        libc::F_SETFD => change_flags(call, libc::O_CLOEXEC, -(call.int(2) & libc::FD_CLOEXEC)),
        libc::F_SETLK | libc::F_SETLKW | libc::F_OFD_SETLK | libc::F_OFD_SETLKW => {
            lock(call, |call| {
                match call
                    .values::<libc::flock>(call.word(2), 1)
                    .first()?
                    .l_type
                    .into()
                {
                    libc::F_RDLCK => Some(LockType::SHARED),
                    libc::F_WRLCK => Some(LockType::EXCLUSIVE),
                    _ => None,
                }
            })
        }
        _ => call.forward(),
    }
}
