//! Has each new thread begin and end its own sampling.

use crate::machine::Registers;
use crate::process::{process, start_if_asked};
use crate::thread::Thread;
use libc::c_int;
use partitur_interpose::loader::{self, Address};
use std::mem;

struct Start {
    function: extern "C-unwind" fn(usize) -> usize,
    argument: usize,
    is_masked: bool,
}

/// Ends the sampling when dropped, as it is when the thread exits or is cancelled.
struct Sampling;

impl Drop for Sampling {
    fn drop(&mut self) {
        if let Some((process, thread)) = process().zip(Thread::current()) {
            thread.end(process);
        }
    }
}

/// `start` lives as long as the thread, since a leak checker finds the argument only through it.
extern "C-unwind" fn run(start: Box<Start>) -> usize {
    let _sampling = Sampling;
    if let Some(process) = process() {
        Thread::begin(process, Registers::here().stack() + 1, start.is_masked);
    }
    (start.function)(start.argument)
}

/// Calls `create` with the `arguments` of `pthread_create`, changed so that the thread is sampled.
/// `caller` is the address that the call has come from.
pub fn create_thread(
    mut arguments: [usize; 4],
    caller: usize,
    create: impl FnOnce([usize; 4]) -> c_int,
) -> c_int {
    let [.., function, argument] = arguments;
    if function == 0 || Address::new(caller).is_some_and(loader::is_ours) {
        return create(arguments);
    }
    // The constructor of another library can come before ours.
    start_if_asked();
    if process().is_none() {
        return create(arguments);
    }
    let start = Box::into_raw(Box::new(Start {
        // SAFETY: that is the type of this argument.
        function: unsafe {
            mem::transmute::<usize, extern "C-unwind" fn(usize) -> usize>(function)
        },
        argument,
        is_masked: Thread::current().is_some_and(|thread| thread.is_masked.get()),
    }));
    arguments[2] = run as *const () as usize;
    arguments[3] = start.expose_provenance();
    let result = create(arguments);
    if result != 0 {
        // SAFETY: there is no thread that could have taken it.
        drop(unsafe { Box::from_raw(start) });
    }
    result
}
