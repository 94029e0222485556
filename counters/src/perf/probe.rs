//! Trying an event before any thread relies on it.

use std::hint::black_box;

use perf_event_open_sys::bindings::{PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW};

use super::event::{Event, Modes};
use super::sysfs::Sysfs;
use crate::counter::Counter;
use crate::os::{Errno, Target};
use crate::set::Set;
use crate::{Access, Reason};

/// Opens the event as a thread will, and notes in it what worked.
pub(crate) fn probe(event: &mut Event, target: Target, sysfs: &Sysfs) -> Result<Access, Reason> {
    if target == Target::Thread && !event.cpus.is_empty() {
        return Err(Reason::MachineWide);
    }
    let is_of_core = [PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW].contains(&event.pmu);
    let mut outcome = try_out(event, target);
    if matches!(outcome, Err(libc::EINVAL | libc::EOPNOTSUPP))
        && event.modes.is_none()
        && !is_of_core
    {
        // Some PMUs cannot tell the modes apart, and refuse to leave one out.
        event.modes = Some(Modes::ALL);
        outcome = try_out(event, target);
    }
    let (access, counted) = outcome.map_err(|errno| match errno {
        _ if is_of_core && !sysfs.has_core_pmu() => Reason::NoPmu,
        libc::EACCES | libc::EPERM if !event.cpus.is_empty() => Reason::forbidden(0),
        libc::EACCES | libc::EPERM => Reason::forbidden(if event.modes().kernel { 1 } else { 2 }),
        libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL | libc::ENOSYS => {
            Reason::Unsupported
        }
        libc::ENOBUFS => Reason::TooMany,
        other => Reason::System(other),
    })?;
    if event.always_counts() && !counted {
        return Err(Reason::NeverCounts);
    }
    event.try_register = access == Access::Register;
    Ok(access)
}

/// How the event is read, and whether it counted during a little work, or had no chance to.
fn try_out(event: &Event, target: Target) -> Result<(Access, bool), Errno> {
    let counters = [Counter::Perf(event.clone())];
    let mut set = Set::open(&counters, target);
    let access = set.access(0)?;
    for round in 0..1000 {
        black_box(round);
    }
    Ok((access, set.read()[0] != 0 || set.estimated != 0))
}
