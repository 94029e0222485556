//! The running MPI, once it is known and measured.

use crate::abi::{Abi, Handle, Status, StatusRoom, THREAD_MULTIPLE};
use crate::argument::Argument;
use crate::call::Call;
use crate::communicators::Predefined;
use crate::function::enabled_groups;
use crate::{handles, library};
use partitur_config::MpiGroups;
use partitur_runtime::{Bytes, Notes, define_any};
use partitur_spool::Definition;
use std::sync::OnceLock;

pub(crate) struct Mpi {
    pub abi: Abi,
    /// Without a trace, only byte counts matter.
    pub is_tracing: bool,
    /// Whether tests that find a request unfinished say so in the trace.
    pub notes_tests: bool,
    pub predefined: Predefined,
}

static MEASURED: OnceLock<Mpi> = OnceLock::new();

#[inline(always)]
pub(crate) fn measured() -> Option<&'static Mpi> {
    MEASURED.get()
}

/// Lets the handlers run.
pub(crate) fn start(abi: Abi) {
    handles::set_concurrent(library::thread_level() == THREAD_MULTIPLE);
    let is_tracing = partitur_runtime::is_tracing();
    Bytes::Sent.define();
    Bytes::Received.define();
    if !enabled_groups().contains(MpiGroups::P2P.with(MpiGroups::COLL)) {
        note_gap();
    }
    MEASURED.get_or_init(|| Mpi {
        predefined: Predefined::new(&abi, is_tracing),
        abi,
        is_tracing,
        notes_tests: is_tracing && enabled_groups().contains(MpiGroups::XREQTEST),
    });
}

/// Tells analysers that some communication is missing from the trace, or never took place.
#[cold]
pub(crate) fn note_gap() {
    define_any(Definition::MpiGap {});
}

impl Mpi {
    /// The size of a datatype; 0 for the null handle, about which only the real call may complain.
    #[inline(always)]
    pub fn size_of(&self, datatype: Handle) -> u64 {
        if datatype == self.abi.datatype_null || datatype.0 == 0 {
            return 0;
        }
        library::type_size(datatype).max(0) as u64
    }

    #[inline(always)]
    pub fn bytes(&self, call: &Call, count: Argument, datatype: Argument) -> u64 {
        match call.count(count) {
            0 => 0,
            count => count.wrapping_mul(self.size_of(self.abi.handle(datatype))),
        }
    }

    /// Forwards a call whose last argument is a status, and returns that if the call succeeds.
    #[inline(always)]
    pub fn forward_for_status(&self, call: &mut Call) -> Option<Status> {
        let mut own = StatusRoom::default();
        let status = self.lend_statuses(call, Argument::to(&mut own));
        call.forward().then(|| self.abi.status_in(status, 0))
    }

    /// Puts `own` in place of a last argument that ignores statuses, and returns that argument.
    #[inline(always)]
    pub fn lend_statuses(&self, call: &mut Call, own: Argument) -> Argument {
        call.arguments.last_mut().map_or(own, |statuses| {
            if *statuses == self.abi.status_ignore {
                *statuses = own;
            }
            *statuses
        })
    }
}

/// Adds an event that refers to a definition, unless that could not be made.
#[inline(always)]
pub(crate) fn event_if(notes: &Notes, is_defined: bool, event: partitur_otf2::Event) {
    if is_defined {
        notes.event(event);
    }
}
