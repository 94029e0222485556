//! The waits and the tests.

use crate::abi::{Handle, SUCCESS, StatusRoom};
use crate::argument::Argument;
use crate::call::Call;
use crate::library;
use crate::mpi::{self, Mpi};
use crate::requests::{self, Passed};
use partitur_runtime::Notes;

/// Which requests a call says are done. Their statuses come in the same order.
#[derive(Clone, Copy)]
enum Done {
    All,
    /// All if the flag is set, else none.
    AllIf(Argument),
    /// The one at this index, which is negative for none.
    Any(Argument),
    /// How many, and their indices.
    Some(Argument, Argument),
}

impl Done {
    #[inline(always)]
    fn count(self, requests: usize) -> usize {
        match self {
            Self::All => requests,
            Self::AllIf(flag) => {
                if flag.int_behind() != 0 {
                    requests
                } else {
                    0
                }
            }
            Self::Any(index) => usize::from(index.int_behind() >= 0),
            Self::Some(count, _) => count.int_behind().max(0) as usize,
        }
        .min(requests)
    }

    #[inline(always)]
    fn index(self, nth: usize) -> usize {
        match self {
            Self::All | Self::AllIf(_) => nth,
            Self::Any(indices) | Self::Some(_, indices) => indices.element::<i32>(nth) as usize,
        }
    }
}

/// The requests of one call.
struct Batch<'a> {
    mpi: &'a Mpi,
    array: Argument,
    /// What the array held before the call freed some.
    handles: &'a [Handle],
    moment: u64,
}

impl Batch<'_> {
    #[inline(always)]
    fn get(&self, index: usize) -> Option<Passed> {
        let place = self.mpi.abi.handle_place(self.array, index);
        Some(Passed {
            handle: *self.handles.get(index)?,
            place,
            moment: self.moment,
        })
    }

    /// Forwards the call with `own` statuses, if it has none, and records the outcome.
    #[inline(always)]
    fn complete(&self, call: &mut Call, own: &mut [StatusRoom], done: Done, frees: bool) {
        let statuses = self.mpi.lend_statuses(call, Argument::to(own));
        if !call.forward() {
            return self.after_error(call, statuses, done);
        }
        let count = done.count(self.handles.len());
        if count > 0 {
            call.end(
                #[inline(always)]
                |notes| {
                    for nth in 0..count {
                        if let Some(passed) = self.get(done.index(nth)) {
                            passed.complete(notes, || self.mpi.abi.status_in(statuses, nth), frees);
                        }
                    }
                },
            );
        } else if self.mpi.notes_tests {
            call.end(|notes| self.note_tests(notes));
        }
    }

    #[cold]
    fn note_tests(&self, notes: &Notes) {
        (0..self.handles.len())
            .filter_map(|index| self.get(index))
            .for_each(|passed| passed.note_test(notes));
    }

    /// Some requests may have succeeded all the same, and failed ones are freed too.
    #[cold]
    fn after_error(&self, call: &mut Call, statuses: Argument, done: Done) {
        mpi::note_gap();
        let (abi, mut succeeded) = (&self.mpi.abi, vec![None; self.handles.len()]);
        if library::error_class(call.code()) == abi.err_in_status {
            let done = if let Done::AllIf(_) = done {
                Done::All
            } else {
                done
            };
            for nth in 0..done.count(self.handles.len()) {
                if let Some(slot) = succeeded.get_mut(done.index(nth)) {
                    *slot =
                        Some(abi.status_in(statuses, nth)).filter(|status| status.error == SUCCESS);
                }
            }
        }
        call.end(|notes| {
            for (index, status) in succeeded.into_iter().enumerate() {
                match (self.get(index), status) {
                    (Some(passed), Some(status)) => passed.complete(notes, || status, true),
                    (Some(passed), None) if abi.handle_in(self.array, index) != passed.handle => {
                        passed.fail()
                    }
                    _ => {}
                }
            }
        });
    }
}

#[inline(always)]
fn complete_one(call: &mut Call, mpi: &Mpi, place: Argument, handle: Handle, done: Done) {
    let batch = Batch {
        mpi,
        array: place,
        handles: &[handle],
        moment: requests::moment(),
    };
    batch.complete(call, &mut [StatusRoom::default()], done, place.0 != 0);
}

#[inline(always)]
fn room<'a, T: Clone + Default, const FEW: usize>(
    len: usize,
    few: &'a mut [T; FEW],
    many: &'a mut Vec<T>,
) -> &'a mut [T] {
    few.get_mut(..len).unwrap_or_else(|| {
        *many = vec![T::default(); len];
        many
    })
}

fn complete_many(call: &mut Call, mpi: &Mpi, done: Done) {
    // Even clearing room for many costs as much as completing a request.
    match call.first() {
        [count] if count.int() <= 4 => complete_with_room::<4>(call, mpi, done),
        _ => complete_with_room::<32>(call, mpi, done),
    }
}

/// Allocates for more than `FEW` requests.
#[inline(never)]
fn complete_with_room<const FEW: usize>(call: &mut Call, mpi: &Mpi, done: Done) {
    let ([count, array], [statuses]) = (call.first(), call.last());
    let count = if array.0 == 0 {
        0
    } else {
        count.int().max(0) as usize
    };
    let (mut few_handles, mut few_statuses) = ([Handle(0); FEW], [StatusRoom::default(); FEW]);
    let (mut many_handles, mut many_statuses) = (Vec::new(), Vec::new());
    let handles = room(count, &mut few_handles, &mut many_handles);
    for (index, handle) in handles.iter_mut().enumerate() {
        *handle = mpi.abi.handle_in(array, index);
    }
    let needs_many = statuses == mpi.abi.status_ignore && !matches!(done, Done::Any(_));
    let own = room(
        if needs_many { count } else { 1 },
        &mut few_statuses,
        &mut many_statuses,
    );
    Batch {
        mpi,
        array,
        handles,
        moment: requests::moment(),
    }
    .complete(call, own, done, true);
}

pub(crate) fn wait(call: &mut Call, mpi: &Mpi) {
    let [place] = call.first();
    complete_one(call, mpi, place, mpi.abi.handle_behind(place), Done::All);
}

pub(crate) fn test(call: &mut Call, mpi: &Mpi) {
    let [place, flag] = call.first();
    complete_one(
        call,
        mpi,
        place,
        mpi.abi.handle_behind(place),
        Done::AllIf(flag),
    );
}

/// `MPI_Request_get_status`, after which the program may free the request without a wait.
pub(crate) fn look(call: &mut Call, mpi: &Mpi) {
    let [request, flag] = call.first();
    complete_one(
        call,
        mpi,
        Argument(0),
        mpi.abi.handle(request),
        Done::AllIf(flag),
    );
}

pub(crate) fn wait_all(call: &mut Call, mpi: &Mpi) {
    complete_many(call, mpi, Done::All);
}

pub(crate) fn test_all(call: &mut Call, mpi: &Mpi) {
    let [_, _, flag] = call.first();
    complete_many(call, mpi, Done::AllIf(flag));
}

pub(crate) fn any(call: &mut Call, mpi: &Mpi) {
    let [_, _, index] = call.first();
    complete_many(call, mpi, Done::Any(index));
}

pub(crate) fn some(call: &mut Call, mpi: &Mpi) {
    let [_, _, count, indices] = call.first();
    complete_many(call, mpi, Done::Some(count, indices));
}
