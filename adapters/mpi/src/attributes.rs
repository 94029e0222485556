//! `MPI_Finalize` deletes the attributes of `MPI_COMM_SELF`, and libraries shut down in their
//! callbacks. That must happen at the program's call, though the real one comes later.

use crate::abi::{Abi, Family, Handle};
use crate::call::Call;
use crate::{library, life};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The communicator and the key of each such attribute, oldest first.
static ATTRIBUTES: Mutex<Vec<(Handle, i32)>> = Mutex::new(Vec::new());

fn attributes() -> MutexGuard<'static, Vec<(Handle, i32)>> {
    ATTRIBUTES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// MPICH goes on to `MPI_COMM_WORLD`.
fn is_deleted_at_end(abi: &Abi, comm: Handle) -> bool {
    comm == abi.comm_self || (comm == abi.world && abi.family == Family::Mpich)
}

fn note(abi: &Abi, comm: Handle, key: i32, is_set: bool) {
    if is_deleted_at_end(abi, comm) {
        let mut attributes = attributes();
        attributes.retain(|&attribute| attribute != (comm, key));
        attributes.extend(is_set.then_some((comm, key)));
    }
}

fn forward_and_note(call: &mut Call, is_set: bool) {
    let [comm, key] = call.first();
    if let (true, Some(abi)) = (call.forward(), life::abi()) {
        note(abi, abi.handle(comm), key.int(), is_set);
    }
}

pub(crate) fn set(call: &mut Call) {
    forward_and_note(call, true);
}

pub(crate) fn delete(call: &mut Call) {
    forward_and_note(call, false);
}

pub(crate) fn set_in_fortran(comm: i32, key: i32) {
    let Some(abi) = life::abi() else { return };
    for (fortran, handle) in abi
        .fortran_world_and_self
        .into_iter()
        .zip([abi.world, abi.comm_self])
    {
        if comm == fortran {
            note(abi, handle, key, true);
        }
    }
}

/// Deletes them in the standard's order, newest first. A callback may set or delete others.
pub(crate) fn delete_all(abi: &Abi) {
    let take_newest = |comm| {
        let mut attributes = attributes();
        let newest = attributes.iter().rposition(|&(owner, _)| owner == comm)?;
        Some(attributes.remove(newest).1)
    };
    for comm in [abi.comm_self, abi.world] {
        while let Some(key) = take_newest(comm) {
            library::delete_attribute(comm, key);
        }
    }
}
