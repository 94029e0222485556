//! Reads, writes and flushes.

use crate::call::{Call, leave};
use crate::descriptors::{self, Used, Way, state};
use partitur_otf2::{Attribute, AttributeId, Event, IoOperationFlag, IoOperationMode};
use partitur_runtime::{Bytes, Notes};
use partitur_spool::io::{Access, Class};
use partitur_spool::layout::artificial::OFFSET_ATTRIBUTE;

/// One read, write or flush of one file.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub used: Used,
    pub access: Access,
    /// Where in the file, if the call says so.
    pub offset: Option<u64>,
}

/// What became of one.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub request: u64,
    /// None if it has failed.
    pub moved: Option<u64>,
}

impl Outcome {
    /// For a call that does not say beforehand how much it wants.
    #[inline(always)]
    pub fn of(moved: Option<u64>) -> Self {
        let request = moved.unwrap_or(0);
        Self { request, moved }
    }
}

impl Operation {
    #[inline(always)]
    pub fn new(used: Used, access: Access) -> Self {
        let offset = None;
        Self {
            used,
            access,
            offset,
        }
    }

    #[inline(always)]
    fn begin(&self, notes: &Notes, flags: IoOperationFlag, bytes: u64, matching: u64) {
        let Some(handle) = self.used.handle else {
            return;
        };
        let mode = match self.access {
            Access::Read => IoOperationMode::READ,
            Access::Write => IoOperationMode::WRITE,
            _ => IoOperationMode::FLUSH,
        };
        let event = Event::IoOperationBegin {
            handle,
            mode,
            flags,
            bytes,
            matching,
        };
        match self.offset {
            Some(offset) => notes.event_with(
                &[Attribute::new(AttributeId(OFFSET_ATTRIBUTE), offset)],
                event,
            ),
            None => notes.event(event),
        }
    }

    #[inline(always)]
    fn complete(&self, notes: &Notes, outcome: Outcome, ticks: u64, matching: u64) {
        let Used {
            descriptor,
            file,
            handle,
        } = self.used;
        if let Some(handle) = handle {
            let bytes = outcome.moved.unwrap_or(u64::MAX);
            notes.event(Event::IoOperationComplete {
                handle,
                bytes,
                matching,
            });
        }
        let bytes = outcome.moved.unwrap_or(0);
        notes.tally(
            file,
            Class::new(false, self.access, outcome.request),
            bytes,
            ticks,
        );
        if !descriptor.has(state::BENEATH_MPI) {
            let is_read = self.access == Access::Read;
            notes.count(if is_read { Bytes::Read } else { Bytes::Written }, bytes);
        }
    }

    /// The beginning, for all but the hot path.
    #[inline(never)]
    pub fn begin_apart(&self, notes: &Notes, flags: IoOperationFlag, bytes: u64, matching: u64) {
        self.begin(notes, flags, bytes, matching);
    }

    /// And the end.
    #[inline(never)]
    pub fn complete_apart(&self, notes: &Notes, outcome: Outcome, ticks: u64, matching: u64) {
        self.complete(notes, outcome, ticks, matching);
    }

    /// Forwards `call` as this operation. Unless `request` is known, the trace learns of its
    /// beginning only afterwards, though with the earlier time.
    #[inline(never)]
    pub fn run(&self, call: &mut Call, request: Option<u64>, outcome: &dyn Fn(&Call) -> Outcome) {
        self.run_inline(call, request, outcome);
    }

    #[inline(always)]
    fn run_inline(
        &self,
        call: &mut Call,
        request: Option<u64>,
        outcome: impl FnOnce(&Call) -> Outcome,
    ) {
        let visit = call.begin(
            #[inline(always)]
            |visit, notes| {
                if let Some((bytes, handle)) = request.zip(self.used.handle) {
                    self.begin(notes, IoOperationFlag::NONE, bytes, visit.matching());
                    visit.await_completion(handle);
                }
            },
        );
        call.forward();
        let (mut outcome, matching) = (outcome(call), visit.matching());
        match request {
            Some(request) => outcome.request = request,
            None => self.begin_late(outcome.request, matching),
        }
        visit.end(
            #[inline(always)]
            |notes, ticks| self.complete(notes, outcome, ticks, matching),
        );
    }

    #[inline(always)]
    fn begin_late(&self, bytes: u64, matching: u64) {
        if self.used.handle.is_some() {
            self.begin_apart(
                &Notes::since_last_event(),
                IoOperationFlag::NONE,
                bytes,
                matching,
            );
        }
    }
}

/// What the third argument is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    Given,
    /// The number of vectors.
    Vectors,
}

/// A plain read or write: what it does, its size, and whether an offset follows that.
pub(crate) type Simple = (Access, Size, bool);

#[inline(always)]
pub(crate) fn simple(call: &mut Call, (access, size, has_offset): Simple) {
    let Some(used) = descriptors::used(call, call.int(0), Way::Directly) else {
        return call.forward();
    };
    let offset = u64::try_from(call.long(3)).ok().filter(|_| has_offset);
    let request = (size == Size::Given).then(|| call.word(2) as u64);
    Operation {
        used,
        access,
        offset,
    }
    .run_inline(
        call,
        request,
        #[inline(always)]
        |call| {
            let mut outcome = Outcome::of(call.long_result());
            // Only success shows that the vectors can be read.
            if size == Size::Vectors && outcome.moved.is_some() {
                let vectors = call.values::<libc::iovec>(call.word(1), call.int(2).max(0) as usize);
                outcome.request = vectors
                    .iter()
                    .fold(0, |sum, it| sum.saturating_add(it.iov_len as u64));
            }
            outcome
        },
    );
}

fn directly(
    call: &mut Call,
    access: Access,
    request: Option<u64>,
    moved: fn(&Call) -> Option<u64>,
) {
    match descriptors::used(call, call.int(0), Way::Directly) {
        Some(used) => {
            Operation::new(used, access).run(call, request, &|call| Outcome::of(moved(call)))
        }
        None => call.forward(),
    }
}

pub(crate) fn print(call: &mut Call) {
    directly(call, Access::Write, None, |call| {
        Some(call.int_result()? as u64)
    });
}

pub(crate) fn flush(call: &mut Call) {
    directly(call, Access::Flush, Some(0), |call| {
        call.int_result().map(|_| 0)
    });
}

/// A read of one descriptor and a write of another. Programs ask these for far more than there is,
/// so the request is what was moved.
pub(crate) fn copy(call: &mut Call, from: usize, to: usize) {
    let ends = [(from, Access::Read), (to, Access::Write)].map(|(place, access)| {
        descriptors::used(call, call.int(place), Way::Directly).map(|it| Operation::new(it, access))
    });
    if ends.iter().all(Option::is_none) {
        return call.forward();
    }
    let visit = call.visit();
    let (outcome, first) = (Outcome::of(call.long_result()), visit.matching());
    let each = || ends.iter().flatten().zip(first..);
    each().for_each(|(end, matching)| end.begin_late(outcome.request, matching));
    leave(visit, &|notes, ticks| {
        each().for_each(|(end, matching)| end.complete_apart(notes, outcome, ticks, matching));
    });
}
