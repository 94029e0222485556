//! Calls that make and end descriptors.

use crate::call::{Call, leave};
use crate::descriptors::{self, Descriptor, Fresh, Way, state};
use crate::os::{self, File};
use crate::{flags, names, streams};
use partitur_otf2::Event;
use partitur_runtime::{Notes, io};
use std::sync::atomic::Ordering::Relaxed;

/// Where a path starts.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// In the working directory; the path is the first argument.
    Here,
    /// At the first argument; the path is the second.
    Directory,
}

impl Place {
    /// The directory's descriptor and the path of a call that has succeeded.
    #[inline(always)]
    pub fn of(self, call: &Call) -> (i32, &[u8]) {
        match self {
            Self::Here => (libc::AT_FDCWD, call.text(call.word(0))),
            Self::Directory => (call.int(0), call.text(call.word(1))),
        }
    }
}

/// Where the flags of `open` come from.
#[derive(Clone, Copy)]
pub(crate) enum Flags {
    Given(usize),
    Create,
    /// Those of `mkstemp`, and any at this place.
    Unique(Option<usize>),
}

/// Forwards a call that opens a file. `made` gives the new descriptor and its flags.
#[inline(always)]
fn opening(
    call: &mut Call,
    place: Place,
    way: Way,
    made: impl FnOnce(&Call) -> Option<(i32, i32)>,
) {
    let (parent, is_ours) = (io::parent(), call.is_ours());
    let is_recorded = !is_ours && (parent.is_some() || call.is_programs()) && call.can_record();
    let visit = is_recorded.then(|| call.enter());
    call.forward();
    let made = made(call);
    let fresh = made.filter(|_| is_recorded).and_then(|(number, flags)| {
        let name = match place.of(call) {
            // Only the kernel knows what is above a directory that a link has led to.
            (_, []) | (0.., [b'.', b'.', ..]) => names::of_descriptor(number),
            (directory, path) => names::of_path(directory, path, flags::is_temporary(flags)),
        };
        Some((Fresh::new(number, way, name?, flags, parent)?, flags))
    });
    if let (None, Some((number, _))) = (&fresh, made) {
        descriptors::release_unseen(call, number);
        descriptors::find(number)
            .filter(|_| is_ours)
            .inspect(|it| it.set(state::IGNORED));
    }
    let Some(visit) = visit else { return };
    leave(visit, &|notes, ticks| {
        if let Some((ref fresh, flags)) = fresh {
            fresh.note(notes, ticks, |handle| flags::creation(handle, flags));
        }
    });
}

#[inline(never)]
pub(crate) fn open(call: &mut Call, place: Place, flags: Flags) {
    let flags = match flags {
        Flags::Given(at) => call.int(at),
        Flags::Create => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        Flags::Unique(more) => {
            let more = more.map_or(0, |at| call.int(at) & !libc::O_ACCMODE);
            libc::O_RDWR | libc::O_CREAT | libc::O_EXCL | more
        }
    };
    opening(call, place, Way::Directly, |call| {
        Some((call.int_result()?, flags))
    });
}

/// `replaced` is the place of a stream that the call closes first.
pub(crate) fn open_stream(call: &mut Call, replaced: Option<usize>) {
    if let Some(place) = replaced {
        let number = streams::last_use(call, place);
        descriptors::release_unseen(call, number);
    }
    opening(call, Place::Here, Way::AsStream, |call| {
        let number = File::at(call.result())?.descriptor();
        Some((number, flags::of_stream(call.text(call.word(1)))))
    });
}

/// Pipes are adopted when they are used, but must not pass for inherited.
pub(crate) fn pipe(call: &mut Call) {
    call.forward();
    if call.int_result().is_some()
        && let &[one, other] = call.values::<i32>(call.word(0), 2)
    {
        descriptors::release_unseen(call, one);
        descriptors::release_unseen(call, other);
    }
}

/// Linux frees the number even if the call fails, and another thread may get it before the call
/// returns. So it is released first.
pub(crate) fn close(call: &mut Call, number: i32) {
    let descriptor = descriptors::find(number);
    let file = descriptor.and_then(Descriptor::file);
    let Some((descriptor, file)) = descriptor.zip(file).filter(|_| call.can_record_tidying())
    else {
        // A loop over all numbers must not make the table grow.
        if descriptor.is_some() {
            descriptors::release_unseen(call, number);
        }
        return call.forward();
    };
    let visit = call.enter();
    descriptor.release(&Notes::since_last_event());
    call.forward();
    leave(visit, &|notes, ticks| {
        descriptors::tally_other(notes, file, ticks)
    });
}

pub(crate) fn close_directory(call: &mut Call) {
    close(
        call,
        os::descriptor_of_directory(call.word(0)).unwrap_or(-1),
    );
}

fn close_between(call: &mut Call, first: u32, last: u32) {
    let release =
        |notes: &Notes| descriptors::between(first, last).for_each(|it| it.release(notes));
    if call.can_record_tidying() {
        let visit = call.enter();
        release(&Notes::since_last_event());
        call.forward();
        leave(visit, &|_, _| {});
    } else {
        release(&Notes::none());
        call.forward();
    }
}

pub(crate) fn close_range(call: &mut Call) {
    // With a flag it closes nothing now, or nothing for the other threads.
    if call.int(2) == 0 {
        close_between(call, call.int(0) as u32, call.int(1) as u32);
    } else {
        call.forward();
    }
}

pub(crate) fn close_from(call: &mut Call) {
    close_between(call, call.int(0).max(0) as u32, u32::MAX);
}

pub(crate) fn duplicate(call: &mut Call, closes_on_exec: bool) {
    let old = call.int(0);
    let used = (call.can_record_tidying()).then(|| descriptors::used(call, old, Way::Directly));
    let used = used.flatten();
    let visit = used.map(|_| call.enter());
    call.forward();
    let new = call.int_result().filter(|&new| new != old);
    let fresh = used.zip(new).and_then(|(used, new)| {
        let flags = used.descriptor.flags.load(Relaxed) & !libc::O_CLOEXEC;
        let flags = flags | if closes_on_exec { libc::O_CLOEXEC } else { 0 };
        Some((
            Fresh::like(used.descriptor, new, flags)?,
            used.handle,
            flags,
        ))
    });
    if let (None, Some(new)) = (&fresh, new) {
        descriptors::release_unseen(call, new);
    }
    let Some(visit) = visit else { return };
    leave(visit, &|notes, ticks| {
        let Some((ref fresh, old, flags)) = fresh else {
            return;
        };
        let status_flags = flags::status(flags);
        fresh.note(notes, ticks, |new| match old {
            Some(old) => Event::IoDuplicateHandle {
                old,
                new,
                status_flags,
            },
            None => flags::creation(new, flags),
        });
    });
}
