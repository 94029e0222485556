//! What each request stands for, from its start to its completion on whichever thread.
//!
//! One handle can stand for several at a time. Libraries give one shared handle to all that
//! complete at once; and while a thread is on its way back from a wait, another may get the handle
//! that the wait has freed.

use crate::abi::{Handle, Status};
use crate::argument::Argument;
use crate::call::Call;
use crate::handles::{self, Counter, Handles};
use crate::mpi::{self, Mpi};
use crate::operation::{Operation, complete_receive, complete_send};
use partitur_otf2::{CommId, Event};
use partitur_runtime::Notes;
use std::collections::VecDeque;

/// How many requests of one handle are searched for the one in a certain variable.
const SEARCHED: usize = 16;

/// What is kept of an operation. Plain sends and receives are the bulk, and need little.
pub(crate) enum Kind {
    /// Also whatever has nothing to complete, since it may share its handle with sends.
    Send,
    Receive(CommId),
    Other(Box<Operation>),
}

impl From<Operation> for Kind {
    #[inline(always)]
    fn from(operation: Operation) -> Self {
        match operation {
            Operation::Nothing | Operation::Send(_) => Self::Send,
            Operation::Receive(comm) => Self::Receive(comm),
            other => Self::Other(Box::new(other)),
        }
    }
}

struct Request {
    kind: Kind,
    /// What [`Operation::start`] gave.
    id: u64,
    /// The variable that the handle was put in.
    place: Argument,
    /// The value of [`ADDED`] when it was added.
    added: u64,
    is_active: bool,
    is_persistent: bool,
    may_be_cancelled: bool,
}

/// The requests of one handle.
#[derive(Default)]
struct Requests {
    newest: Option<Request>,
    /// Oldest first. Nearly always absent, and boxed to keep a handle's slot at 64 bytes.
    #[allow(clippy::box_collection)]
    older: Option<Box<VecDeque<Request>>>,
}

impl Requests {
    #[inline(never)]
    fn queue_all(&mut self) -> &mut VecDeque<Request> {
        let queue = self.older.get_or_insert_default();
        queue.extend(self.newest.take());
        queue
    }
}

static REQUESTS: Handles<Requests> = Handles::new();
/// Counts only where threads can meet.
static ADDED: Counter = Counter::new();
/// For whatever pairs events within the process.
pub(crate) static IDS: Counter = Counter::new();

impl Request {
    #[inline(always)]
    fn complete(&mut self, notes: &Notes, status: impl FnOnce() -> Status) {
        if !std::mem::take(&mut self.is_active) {
            return;
        }
        // The status of a send is undefined, unless it was cancelled.
        match (&self.kind, self.may_be_cancelled) {
            (Kind::Send, false) => complete_send(notes, self.id),
            (&Kind::Receive(comm), false) => complete_receive(notes, self.id, comm, status()),
            _ => self.complete_rarer(notes, status()),
        }
    }

    #[inline(never)]
    fn complete_rarer(&self, notes: &Notes, status: Status) {
        let (request, is_cancelled) = (self.id, self.may_be_cancelled && status.is_cancelled);
        match self.kind {
            Kind::Other(ref operation) => operation.complete(notes, request, status, is_cancelled),
            Kind::Receive(comm) => {
                Operation::Receive(comm).complete(notes, request, status, is_cancelled)
            }
            Kind::Send if is_cancelled => Operation::Nothing.complete(notes, request, status, true),
            Kind::Send => complete_send(notes, request),
        }
    }

    fn is_plain_send(&self) -> bool {
        matches!(self.kind, Kind::Send)
    }

    fn operation(&self) -> Option<&Operation> {
        if let Kind::Other(operation) = &self.kind {
            Some(operation)
        } else {
            None
        }
    }

    fn note_test(&self, notes: &Notes) {
        match self.operation() {
            _ if !self.is_active => {}
            Some(Operation::Access(access)) => access.note_test(notes),
            Some(Operation::Transfer(transfer)) => transfer.note_test(notes),
            _ => mpi::event_if(
                notes,
                self.id != 0,
                Event::MpiRequestTest { request: self.id },
            ),
        }
    }
}

#[inline(always)]
fn insert(mpi: &Mpi, place: Argument, kind: Kind, id: u64, is_persistent: bool) {
    let handle = mpi.abi.handle_behind(place);
    let added = if handles::is_concurrent() {
        ADDED.next()
    } else {
        0
    };
    REQUESTS.with(
        handle,
        #[inline(always)]
        |requests| {
            if requests.newest.is_some() {
                requests.queue_all();
            }
            requests.newest = Some(Request {
                kind,
                id,
                place,
                added,
                is_active: !is_persistent,
                is_persistent,
                may_be_cancelled: false,
            });
        },
    );
}

/// Adds the request whose handle a call has put in `place`.
#[inline(always)]
pub(crate) fn add(mpi: &Mpi, place: Argument, kind: Kind, id: u64) {
    // A send without events has nothing to complete. Among threads it must still keep its wait
    // from taking an earlier request with that handle.
    if id != 0 || !matches!(kind, Kind::Send) || handles::is_concurrent() {
        insert(mpi, place, kind, id, false);
    }
}

/// Adds the request of an operation that a call has started.
#[inline(always)]
pub(crate) fn started(call: &Call, mpi: &Mpi, place: Argument, operation: Operation) {
    if !call.is_recorded() {
        return add(mpi, place, Kind::Send, 0);
    }
    let id = if mpi.is_tracing {
        operation.start(&call.notes_at_begin())
    } else {
        0
    };
    add(mpi, place, operation.into(), id);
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
    insert(mpi, place, Kind::Other(Box::new(operation)), 0, true);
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
        if !(queue.get(newest)?.is_plain_send() && queue.front()?.is_plain_send()) {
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

    /// Gives `change` the request, which is forgotten unless it returns true.
    #[inline(always)]
    fn update(&self, change: impl FnOnce(&mut Request) -> bool) {
        REQUESTS.with(
            self.handle,
            #[inline(always)]
            |requests| {
                if requests
                    .older
                    .as_ref()
                    .is_some_and(|older| !older.is_empty())
                {
                    self.update_one_of(requests.queue_all(), change);
                } else if let Some(request) = &mut requests.newest
                    && !change(request)
                {
                    requests.newest = None;
                }
            },
        );
    }

    #[inline(never)]
    fn update_one_of(
        &self,
        queue: &mut VecDeque<Request>,
        change: impl FnOnce(&mut Request) -> bool,
    ) {
        if let Some(index) = self.choose(queue)
            && !change(&mut queue[index])
        {
            queue.remove(index);
        }
    }

    /// Threads can take each other's sends under a shared handle. What that leaves for this call may
    /// have begun since it read the clock.
    #[inline(always)]
    fn come_after(&self, request: &Request, notes: &Notes) {
        if request.added > self.moment {
            notes.read_clock();
        }
    }

    /// `frees` is false for a call that only looks at the request.
    #[inline(always)]
    pub fn complete(&self, notes: &Notes, status: impl FnOnce() -> Status, frees: bool) {
        self.update(
            #[inline(always)]
            |request| {
                self.come_after(request, notes);
                request.complete(notes, status);
                request.is_persistent || !frees
            },
        );
    }

    /// It has ended with an error.
    pub fn fail(&self) {
        self.update(|request| {
            request.is_active = false;
            request.is_persistent
        });
    }

    pub fn note_test(&self, notes: &Notes) {
        self.update(|request| {
            self.come_after(request, notes);
            request.note_test(notes);
            true
        });
    }
}

fn start_persistent(call: &mut Call, mpi: &Mpi, array: Argument, count: i32) {
    let notes = call.notes_at_begin();
    for index in 0..count.max(0) as usize {
        Passed::new(mpi, array, index).update(|request| {
            if let Some(operation) = request.operation().filter(|_| request.is_persistent) {
                (request.id, request.is_active, request.may_be_cancelled) =
                    (operation.start(&notes), true, false);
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
    let (mut sent, mut is_lost) = (0, false);
    Passed::new(mpi, place, 0).update(|request| {
        let is_send = request.is_plain_send()
            || matches!(
                request.operation(),
                Some(Operation::Send(_) | Operation::Nothing)
            );
        match request.is_active {
            true if is_send && !request.may_be_cancelled => sent = request.id,
            // Nobody will learn what became of it.
            is_active => is_lost = is_active,
        }
        false
    });
    call.forward();
    if is_lost {
        mpi::note_gap();
    }
    call.end(|notes| complete_send(notes, sent));
}
