//! `MPI_Init`, `MPI_Finalize`, and what holds before, between and after them.

use crate::abi::Abi;
use crate::argument::Argument;
use crate::call::{self, Call};
use crate::function::{Binding, Function};
use crate::loader::Address;
use crate::mpi::{self, Mpi};
use crate::{attributes, library, probes, transport};
use partitur_config::launcher_rank;
use partitur_runtime::{define_any, is_off, join_job, leave_job, set_recording, warn};
use partitur_spool::Definition;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};

/// Set by `MPI_Init`; nothing for an unknown library.
static ABI: OnceLock<Option<Abi>> = OnceLock::new();
/// Where the program's `MPI_Finalize` would have gone.
static FINALIZE: OnceLock<Address> = OnceLock::new();
/// The program has called `MPI_Finalize`, and the library does not know yet.
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);

pub(crate) fn abi() -> Option<&'static Abi> {
    ABI.get()?.as_ref()
}

/// Code that is loaded late asks this first.
pub(crate) fn initialized(call: &mut Call) {
    probes::unbind_missing_functions();
    call.forward();
}

pub(crate) fn init(call: &mut Call) {
    probes::unbind_missing_functions();
    // With another tool between us and the library, we get here twice.
    if !call.forward() || ABI.get().is_some() {
        return;
    }
    let known = ABI.get_or_init(|| Abi::detect().inspect_err(|name| report_unknown(name)).ok());
    if let Some(abi) = known {
        let (rank, size) = (library::rank(abi.world), library::size(abi.world));
        join_job(rank as u32, size as u32, || {
            transport::connect(abi, finalize_at_last)
        });
        if !is_off() {
            mpi::start(abi.clone());
        }
    }
}

fn report_unknown(name: &str) {
    const SLUG: &str = "unknown_mpi";
    let name = if name.is_empty() {
        "it gives no name"
    } else {
        name
    };
    let text = format!(
        "this MPI ({name}) is neither Open MPI nor of the MPICH family, so its calls are timed without their messages, and each rank is measured by itself"
    );
    // The library cannot be asked for the rank, but launchers tell it.
    if launcher_rank().is_some_and(|rank| rank > 0) {
        define_any(Definition::Warning {
            slug: SLUG.as_bytes(),
            text: text.as_bytes(),
        });
    } else {
        warn(SLUG, format_args!("{text}"));
    }
}

/// The runtime needs MPI once more when the process ends, so the real call waits until then.
pub(crate) fn finalize(call: &mut Call) {
    let Some(abi) = abi().filter(|_| FINALIZE.set(call.real).is_ok()) else {
        call.forward();
        return;
    };
    if call.is_nested() {
        warn(
            "mpi_nested",
            format_args!(
                "MPI_Finalize was called inside another MPI call, or after a jump out of one; the calls since then are missing"
            ),
        );
    }
    call.as_the_program(|| attributes::delete_all(abi));
    if leave_job() {
        IS_DEFERRED.store(true, Relaxed);
    } else {
        call.forward();
    }
}

fn finalize_at_last() {
    IS_DEFERRED.store(false, Relaxed);
    if let Some(&real) = FINALIZE.get() {
        call::unrecorded(|| call::without_arguments(real));
    }
}

/// The library may end this process in ways that nobody sees.
pub(crate) fn abort(call: &mut Call) {
    let [_, code] = call.first();
    partitur_runtime::abort_job(code.int());
    call.forward();
}

pub(crate) fn finalized(call: &mut Call) {
    let [flag] = call.first();
    if call.forward() && IS_DEFERRED.load(Relaxed) {
        flag.set_int(1);
    }
}

/// Level 0 switches recording off and level 1 on, as the standard suggests.
pub(crate) fn control(call: &mut Call, _: &Mpi) {
    let [level] = call.first();
    call.forward();
    call.end(|_| ());
    match level.int() {
        0 => set_recording(false),
        1 => set_recording(true),
        _ => {}
    }
}

/// For the functions that move messages in ways that a trace cannot show.
pub(crate) fn with_unrecorded_messages(call: &mut Call, _: &Mpi) {
    static REPORTED: Once = Once::new();
    REPORTED.call_once(|| {
        mpi::note_gap();
        let name = call.function.name;
        warn(
            "mpi_messages",
            format_args!("the messages of {name} are not recorded, only its time"),
        );
    });
    call.forward();
}

/// Answers a call of a function that no loaded library has. The program got here because it found
/// our symbol, and most likely only wants to know whether MPI is running.
#[cold]
pub(crate) fn without_library(
    function: &Function,
    binding: Binding,
    arguments: &[Argument],
) -> Argument {
    static REPORTED: Once = Once::new();
    /// An error in every family.
    const FAILURE: i32 = 16;
    let is_c = matches!(binding, Binding::C | Binding::Profiling);
    if let ("MPI_Initialized" | "MPI_Finalized", [flag, rest @ ..]) = (function.name, arguments) {
        flag.set_int(0);
        rest.first()
            .filter(|_| !is_c)
            .inspect(|error| error.set_int(0));
        return Argument(0);
    }
    REPORTED.call_once(|| {
        let name = function.symbol(binding);
        warn(
            "mpi_missing",
            format_args!("the program calls {name}, which no loaded library has; the call fails"),
        );
    });
    Argument(FAILURE as usize)
}
