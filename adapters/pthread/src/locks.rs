//! Mutexes and condition variables.

use crate::table::Call;
use libc::{EOWNERDEAD, ETIMEDOUT};
use partitur_otf2::Paradigm;
use partitur_runtime::Step;
use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Holds `mutex` if a library that is not recorded was the last to get it. Such a library may end
/// a function by jumping to `pthread_mutex_unlock`, as libgfortran does after each `write`, and
/// that looks like a call from the program.
fn unseen_slot(mutex: usize) -> &'static AtomicUsize {
    static SLOTS: [AtomicUsize; 251] = [const { AtomicUsize::new(0) }; _];
    &SLOTS[mutex % SLOTS.len()]
}

pub(crate) fn lock_unseen(call: &Call) -> c_int {
    let ([mutex, ..], result) = (call.arguments, call.make());
    if result == 0 && unseen_slot(mutex).load(Relaxed) != mutex {
        unseen_slot(mutex).store(mutex, Relaxed);
    }
    result
}

fn note_acquired(step: &Step, mutex: usize) {
    if unseen_slot(mutex).load(Relaxed) == mutex {
        unseen_slot(mutex).store(0, Relaxed);
    }
    step.acquire(Paradigm::PTHREAD, mutex);
}

pub(crate) fn lock(call: &Call) -> c_int {
    let [mutex, ..] = call.arguments;
    call.record(
        |_| (),
        |step, result| {
            if matches!(result, 0 | EOWNERDEAD) {
                note_acquired(step, mutex);
            }
        },
    )
}

pub(crate) fn unlock(call: &Call) -> c_int {
    let [mutex, ..] = call.arguments;
    if unseen_slot(mutex).load(Relaxed) == mutex {
        return call.make();
    }
    call.record(|step| step.release(Paradigm::PTHREAD, mutex), |_, _| ())
}

pub(crate) fn wait(call: &Call) -> c_int {
    let [_, mutex, ..] = call.arguments;
    call.record(
        |step| step.release(Paradigm::PTHREAD, mutex),
        |step, result| {
            if matches!(result, 0 | ETIMEDOUT | EOWNERDEAD) {
                note_acquired(step, mutex);
            }
        },
    )
}
