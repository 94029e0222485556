//! C streams. They count the bytes that the program passes; the C library's own system calls
//! beneath them cannot be seen.

use crate::call::{Call, leave};
use crate::descriptors::{self, Used, Way};
use crate::os::{self, File};
use crate::transfers::{Operation, Outcome};
use crate::{control, flags, opening};
use partitur_otf2::IoOperationFlag;
use partitur_runtime::Notes;
use partitur_spool::io::Access;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, fence};

/// Which one a call works on.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Given(usize),
    Input,
    Output,
}

/// How a call says what it has moved.
#[derive(Clone, Copy)]
pub(crate) enum Amount {
    /// It takes a size at this place and then a count, and returns a count.
    Items(usize),
    /// It returns one character, or `EOF`.
    Character,
    /// The same, but it only flushes if it is given `EOF`.
    Overflow,
    /// It returns a text, or null.
    Line,
    /// It returns an `ssize_t`.
    Length,
    /// It writes its first argument, and some more bytes.
    Text { added: u64 },
    /// It returns an `int`.
    Printed,
    /// It does not say.
    Scanned,
}

/// Notices the bytes that `getc_unlocked` and `putc_unlocked` move without a call.
pub(crate) struct Watch {
    /// The place in the stream's buffer after its latest call.
    mark: AtomicUsize,
    /// The only thread that has used it, 0 or [`SHARED`].
    user: AtomicUsize,
}

/// Another thread's calls move the buffer's place too, so it tells nothing.
const SHARED: usize = 1;

impl Watch {
    pub fn reset(&self) {
        self.mark.store(0, Relaxed);
        self.user.store(0, Relaxed);
    }

    #[inline(always)]
    fn place(file: &File) -> usize {
        let [reading, writing] = [&file.reading[0], &file.writing[1]];
        if file.is_writing() { writing } else { reading }.load(Relaxed)
    }

    #[inline(always)]
    fn note(&self, file: &File) {
        self.mark.store(Self::place(file), Relaxed);
    }

    /// How far the stream has got since; `ungetc` takes it back.
    #[inline(always)]
    fn advance(&self, file: &File) -> isize {
        let (place, mark, me) = (
            Self::place(file),
            self.mark.load(Relaxed),
            os::this_thread(),
        );
        // A thread marks the stream as shared before it moves the place.
        fence(Acquire);
        match self.user.load(Relaxed) {
            user if user == me && place != mark => Self::distance(file, mark, place),
            user if user == me || user == SHARED => 0,
            _ => self.add_user(me),
        }
    }

    #[cold]
    fn add_user(&self, me: usize) -> isize {
        if self.user.compare_exchange(0, me, SeqCst, Relaxed).is_err() {
            self.user.swap(SHARED, SeqCst);
        }
        0
    }

    #[inline(never)]
    fn distance(file: &File, mark: usize, place: usize) -> isize {
        let [_, end, start] = file.reading.each_ref().map(|it| it.load(Relaxed));
        let buffered = match file.is_writing() {
            true => file.writing[0].load(Relaxed)..=place,
            false => start..=end,
        };
        if buffered.contains(&mark) {
            place.wrapping_sub(mark) as isize
        } else {
            0
        }
    }
}

/// A stream that is about to be used.
struct Opened {
    file: &'static File,
    used: Used,
    /// Bytes that were put back, and are about to be read again.
    repeated: u64,
}

impl Opened {
    #[inline(always)]
    fn new(call: &mut Call, stream: Stream) -> Option<Self> {
        let file = match stream {
            Stream::Given(place) => File::at(call.word(place)),
            Stream::Input => File::standard(true),
            Stream::Output => File::standard(false),
        }?;
        let used = descriptors::used(call, file.descriptor(), Way::AsStream)?;
        let advance = used.descriptor.watch.advance(file);
        if advance > 0 {
            catch_up(file, used, advance as u64);
        }
        let repeated = advance.min(0).unsigned_abs() as u64;
        Some(Self {
            file,
            used,
            repeated,
        })
    }

    #[inline(always)]
    fn note_place(&self) {
        self.used.descriptor.watch.note(self.file);
    }
}

/// Counts bytes that moved without a call as one operation that took no time.
#[inline(never)]
fn catch_up(file: &File, used: Used, bytes: u64) {
    let access = if file.is_writing() {
        Access::Write
    } else {
        Access::Read
    };
    let (operation, notes) = (Operation::new(used, access), Notes::now());
    used.descriptor.watch.note(file);
    operation.begin_apart(&notes, IoOperationFlag::NONE, bytes, 0);
    operation.complete_apart(&notes, Outcome::of(Some(bytes)), 0, 0);
}

/// What a call has taken from the buffer, if it has filled that at most once.
fn scanned(file: &File, [place, end, _]: [usize; 3]) -> u64 {
    let [new_place, new_end, start] = file.reading.each_ref().map(|it| it.load(Relaxed));
    if new_end == end && new_place >= place {
        (new_place - place) as u64
    } else {
        (end.saturating_sub(place) + new_place.saturating_sub(start)) as u64
    }
}

#[inline(never)]
pub(crate) fn transfer(call: &mut Call, access: Access, stream: Stream, amount: Amount) {
    let Some(opened) = Opened::new(call, stream) else {
        return call.forward();
    };
    let items =
        |call: &Call, place, count: usize| (call.word(place) as u64).saturating_mul(count as u64);
    let request = match amount {
        Amount::Items(place) => Some(items(call, place, call.word(place + 1))),
        Amount::Character => Some(1),
        _ => None,
    };
    let before = opened.file.reading.each_ref().map(|it| it.load(Relaxed));
    Operation::new(opened.used, access).run(call, request, &|call| {
        let moved = match amount {
            Amount::Items(place) => Some(items(call, place, call.result())),
            Amount::Character => call.int_result().map(|_| 1),
            Amount::Overflow => call.int_result().map(|_| (call.int(1) != libc::EOF).into()),
            Amount::Line => Some(call.text(call.result()).len() as u64),
            Amount::Length => call.long_result(),
            Amount::Text { added } => call
                .int_result()
                .map(|_| call.text(call.word(0)).len() as u64 + added),
            Amount::Printed => call.int_result().map(|count| count as u64),
            Amount::Scanned => Some(scanned(opened.file, before)),
        };
        opened.note_place();
        Outcome::of(match access {
            // The end of the file looks like a failure.
            Access::Read => Some(moved.unwrap_or(0).saturating_sub(opened.repeated)),
            _ => moved,
        })
    });
}

pub(crate) fn flush(call: &mut Call) {
    if call.word(0) == 0 {
        return control::without_file(call);
    }
    let Some(opened) = Opened::new(call, Stream::Given(0)) else {
        return call.forward();
    };
    Operation::new(opened.used, Access::Flush).run(call, Some(0), &|call| {
        opened.note_place();
        Outcome::of(call.int_result().map(|_| 0))
    });
}

/// Without an offset and a whence, the call goes to a place from the start.
pub(crate) fn seek(call: &mut Call, request: Option<(i64, i32)>) {
    let Some(opened) = Opened::new(call, Stream::Given(0)) else {
        return call.forward();
    };
    let visit = call.visit();
    let has_moved = request.is_none() || call.int_result().is_some();
    let event = opened.used.handle.filter(|_| has_moved).and_then(|handle| {
        let result = opened.file.offset()?;
        let (offset, whence) = request.unwrap_or((result as i64, libc::SEEK_SET));
        Some(flags::seek(handle, offset, whence, result))
    });
    opened.note_place();
    control::end(visit, opened.used.file, event);
}

/// A call that returns a stream, and takes no path.
pub(crate) fn adopt(call: &mut Call) {
    let visit = (call.is_programs() && call.can_record()).then(|| call.enter());
    call.forward();
    let number = File::at(call.result()).map(File::descriptor);
    // Only `fdopen` has a number as its first argument.
    if let Some(number) = number.filter(|&number| number != call.int(0)) {
        descriptors::release_unseen(call, number);
    }
    let Some(visit) = visit else { return };
    match number.and_then(|number| descriptors::used(call, number, Way::AsStream)) {
        Some(used) => control::end(visit, used.file, None),
        None => leave(visit, &|_, _| {}),
    }
}

/// The descriptor of a stream that is about to be closed, with all its bytes counted.
pub(crate) fn last_use(call: &mut Call, place: usize) -> i32 {
    let number = File::at(call.word(place)).map_or(-1, File::descriptor);
    if descriptors::find(number).is_some_and(|it| it.watch.mark.load(Relaxed) != 0) {
        Opened::new(call, Stream::Given(place));
    }
    number
}

/// Only the C library knows how many bytes a wide character takes in the file.
pub(crate) fn warn_of_wide() {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Relaxed) {
        let text = format_args!(
            "the program uses wide-character streams, whose bytes and time are missing from its files"
        );
        partitur_runtime::warn("wide_streams", text);
    }
}

pub(crate) fn close(call: &mut Call) {
    let number = last_use(call, 0);
    opening::close(call, number);
}
