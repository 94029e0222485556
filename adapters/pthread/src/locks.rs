//! Mutexes and condition variables.

use crate::table::Call;
use libc::{EOWNERDEAD, ETIMEDOUT};
use partitur_otf2::Paradigm;
use std::ffi::c_int;

pub(crate) fn lock(call: &Call) -> c_int {
    let [mutex, ..] = call.arguments;
    call.record(
        |_| (),
        |step, result| {
            if matches!(result, 0 | EOWNERDEAD) {
                step.acquire(Paradigm::PTHREAD, mutex);
            }
        },
    )
}

pub(crate) fn unlock(call: &Call) -> c_int {
    let [mutex, ..] = call.arguments;
    call.record(|step| step.release(Paradigm::PTHREAD, mutex), |_, _| ())
}

pub(crate) fn wait(call: &Call) -> c_int {
    let [_, mutex, ..] = call.arguments;
    call.record(
        |step| step.release(Paradigm::PTHREAD, mutex),
        |step, result| {
            if matches!(result, 0 | ETIMEDOUT | EOWNERDEAD) {
                step.acquire(Paradigm::PTHREAD, mutex);
            }
        },
    )
}
