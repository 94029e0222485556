//! What each request stands for, from its start to its completion on whichever thread.
//!
//! One handle can stand for several at a time. Libraries give one shared handle to all that
//! complete at once; and while a thread is on its way back from a wait, another may get the handle
//! that the wait has freed.

use crate::abi::{Handle, Status};
use crate::argument::Argument;
use crate::call::Call;
use crate::collectives::Collective;
use crate::files::Transfer;
use crate::handles::{self, Counter, Handles};
use crate::mpi::{self, Mpi};
use crate::point_to_point::{Message, count_received};
use crate::windows::{self, Access};
use partitur_otf2::{CommId, Event};
use partitur_runtime::{Bytes, Notes};
use std::collections::VecDeque;

/// How many requests of one handle are searched for the one in a certain variable.
const SEARCHED: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Nothing,
    Send(Message),
    Receive(CommId),
    Collective(Collective),
    Access(Access),
    Transfer(Transfer),
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    operation: Operation,
    /// Pairs the events of the current start; 0 if the trace lacks the first of them.
    id: u64,
    /// The variable that the handle was put in.
    place: Argument,
    /// The value of [`ADDED`] when it was added.
    added: u64,
    is_active: bool,
    is_persistent: bool,
    may_be_cancelled: bool,
}

/// Oldest first. An empty queue stays, since libraries use their handles again.
static REQUESTS: Handles<VecDeque<Request>> = Handles::new();
/// Counts only where threads can meet.
static ADDED: Counter = Counter::new();
/// For whatever pairs events within the process.
pub(crate) static IDS: Counter = Counter::new();

impl Request {
    #[inline(always)]
    pub fn new(operation: Operation) -> Self {
        Self {
            operation,
            id: 0,
            place: Argument(0),
            added: 0,
            is_active: false,
            is_persistent: false,
            may_be_cancelled: false,
        }
    }

    #[inline(always)]
    pub fn start(&mut self, notes: &Notes) {
        let comm = match self.operation {
            Operation::Send(Message { comm, bytes, .. }) => {
                notes.count(Bytes::Sent, bytes);
                comm
            }
            Operation::Receive(comm) | Operation::Collective(Collective { comm, .. }) => comm,
            Operation::Nothing | Operation::Access(_) | Operation::Transfer(_) => CommId::UNDEFINED,
        };
        (self.id, self.is_active, self.may_be_cancelled) = (0, true, false);
        if comm == CommId::UNDEFINED || !notes.is_tracing() {
            return;
        }
        let request = IDS.next();
        self.id = request;
        match self.operation {
            Operation::Send(Message {
                receiver,
                tag,
                bytes,
                ..
            }) => {
                notes.event(Event::MpiIsend {
                    receiver,
                    comm,
                    tag,
                    bytes,
                    request,
                });
            }
            Operation::Receive(_) => notes.event(Event::MpiIrecvRequest { request }),
            _ => notes.event(Event::NonBlockingCollectiveRequest { request }),
        }
    }

    #[inline(always)]
    pub fn complete(&self, notes: &Notes, status: Status) {
        let (request, is_traced) = (self.id, self.id != 0);
        // The flag is defined only in the status of a receive, or after a cancel.
        let is_cancelled = self.may_be_cancelled && status.is_cancelled;
        match self.operation {
            Operation::Transfer(transfer) => {
                transfer.complete(notes, Some(status).filter(|_| !is_cancelled))
            }
            _ if is_cancelled => {
                mpi::event_if(notes, is_traced, Event::MpiRequestCancelled { request })
            }
            Operation::Nothing => {}
            Operation::Send(_) => {
                mpi::event_if(notes, is_traced, Event::MpiIsendComplete { request })
            }
            Operation::Receive(comm) => {
                if let Some((sender, tag)) =
                    count_received(notes, comm, status).filter(|_| is_traced)
                {
                    notes.event(Event::MpiIrecv {
                        sender,
                        comm,
                        tag,
                        bytes: status.bytes,
                        request,
                    });
                }
            }
            Operation::Collective(collective) => collective.complete(notes, request),
            Operation::Access(access) => windows::complete(notes, access),
        }
    }

    fn is_like_a_send(&self) -> bool {
        matches!(self.operation, Operation::Send(_) | Operation::Nothing)
    }

    fn note_test(&self, notes: &Notes) {
        match self.operation {
            Operation::Access(access) => access.note_test(notes),
            Operation::Transfer(transfer) => transfer.note_test(notes),
            _ => mpi::event_if(
                notes,
                self.id != 0,
                Event::MpiRequestTest { request: self.id },
            ),
        }
    }
}

/// Adds the request whose handle a call has put in `place`.
#[inline(always)]
pub(crate) fn add(mpi: &Mpi, place: Argument, request: Request) {
    let handle = mpi.abi.handle_behind(place);
    let added = if handles::is_concurrent() {
        ADDED.next()
    } else {
        0
    };
    REQUESTS.with(handle, |map| {
        let queue = map
            .entry(handle)
            .or_insert_with(|| VecDeque::with_capacity(1));
        queue.push_back(Request {
            place,
            added,
            ..request
        });
    });
}

/// Adds the request of an operation that a call has started.
#[inline(always)]
pub(crate) fn started(call: &Call, mpi: &Mpi, place: Argument, operation: Operation) {
    let mut request = Request::new(if call.is_recorded() {
        operation
    } else {
        Operation::Nothing
    });
    request.start(&if mpi.is_tracing {
        call.notes_at_begin()
    } else {
        Notes::none()
    });
    add(mpi, place, request);
}

/// Adds the persistent request in a call's last argument.
pub(crate) fn prepared(call: &Call, mpi: &Mpi, operation: Operation) {
    let ([place], operation) = (
        call.last(),
        if call.is_recorded() {
            operation
        } else {
            Operation::Nothing
        },
    );
    add(
        mpi,
        place,
        Request {
            is_persistent: true,
            ..Request::new(operation)
        },
    );
}

/// A request as the program passed it to a call.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    pub handle: Handle,
    pub place: Argument,
    /// What [`moment`] gave before the call.
    pub moment: u64,
}

/// Later requests cannot be meant by a call that begins now.
#[inline(always)]
pub(crate) fn moment() -> u64 {
    ADDED.latest()
}

impl Passed {
    pub fn new(mpi: &Mpi, array: Argument, index: usize) -> Self {
        Self {
            handle: mpi.abi.handle_in(array, index),
            place: mpi.abi.handle_place(array, index),
            moment: moment(),
        }
    }

    /// Which of several requests with this handle is meant.
    fn choose(&self, queue: &VecDeque<Request>) -> Option<usize> {
        let newest = queue
            .iter()
            .rposition(|request| request.added <= self.moment)
            .unwrap_or(0);
        if !(queue.get(newest)?.is_like_a_send() && queue.front()?.is_like_a_send())
            || queue[newest].is_persistent
        {
            return Some(newest);
        }
        // Sends that were complete from the start. Programs tend to wait for them in order.
        let mut likely = (0..newest.min(SEARCHED)).chain([newest]);
        Some(
            likely
                .find(|&index| queue[index].place == self.place)
                .unwrap_or(0),
        )
    }

    /// Gives `change` the request, which is forgotten unless it returns true. Returns it as it was.
    #[inline(always)]
    fn update(&self, change: impl FnOnce(&mut Request) -> bool) -> Option<Request> {
        REQUESTS
            .update(self.handle, |queue| {
                let index = if queue.len() > 1 {
                    self.choose(queue)?
                } else {
                    0
                };
                let request = queue.get_mut(index)?;
                let before = *request;
                match (change(request), index) {
                    (true, _) => {}
                    (false, 0) => _ = queue.pop_front(),
                    (false, _) => _ = queue.remove(index),
                }
                Some(before)
            })
            .flatten()
    }

    /// Returns the request if it was active, which it no longer is. `frees` is false for a call that
    /// only looks at it.
    #[inline(always)]
    pub fn finish(&self, frees: bool) -> Option<Request> {
        self.update(|request| {
            request.is_active = false;
            request.is_persistent || !frees
        })
        .filter(|request| request.is_active)
    }

    pub fn note_test(&self, notes: &Notes) {
        if let Some(request) = self.update(|_| true).filter(|request| request.is_active) {
            request.note_test(notes);
        }
    }
}

fn start_persistent(call: &mut Call, mpi: &Mpi, array: Argument, count: i32) {
    let notes = call.notes_at_begin();
    for index in 0..count.max(0) as usize {
        Passed::new(mpi, array, index).update(|request| {
            if request.is_persistent {
                request.start(&notes);
            }
            true
        });
    }
    drop(notes);
    if !call.forward() {
        mpi::note_gap();
    }
}

pub(crate) fn start(call: &mut Call, mpi: &Mpi) {
    let [place] = call.first();
    start_persistent(call, mpi, place, 1);
}

pub(crate) fn start_all(call: &mut Call, mpi: &Mpi) {
    let [count, array] = call.first();
    start_persistent(call, mpi, array, count.int());
}

pub(crate) fn cancel(call: &mut Call, mpi: &Mpi) {
    let [place] = call.first();
    Passed::new(mpi, place, 0).update(|request| {
        request.may_be_cancelled = true;
        true
    });
    call.forward();
}

pub(crate) fn free(call: &mut Call, mpi: &Mpi) {
    let [place] = call.first();
    let freed = Passed::new(mpi, place, 0).update(|_| false);
    call.forward();
    match freed.filter(|request| request.is_active) {
        Some(request) if request.is_like_a_send() && !request.may_be_cancelled => {
            call.end(|notes| request.complete(notes, Status::default()));
        }
        // Nobody will learn what became of it.
        Some(_) => mpi::note_gap(),
        None => {}
    }
}
