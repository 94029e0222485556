//! What this machine lets this user count.

use crate::counter::{Resolver, resolve_papi, resolve_perf, resolve_rusage};
use crate::os::Target;
use crate::perf::{self, Sysfs};
use crate::{Access, Reason, papi, rusage};

/// A kind of counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Perf's events that the kernel counts.
    Software,
    /// Perf's generic hardware and cache events.
    Hardware,
    /// Events that a PMU names, and that can follow a thread.
    Pmu,
    /// Events that a PMU names, and that count for the whole machine.
    Machine,
    /// PAPI's presets.
    Papi,
    /// The fields of `getrusage`.
    Rusage,
}

/// One counter that has a name.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its kind.
    pub family: Family,
    /// Its usual name.
    pub name: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// What it counts.
    pub description: String,
    /// How it is read, or why it cannot be.
    pub access: Result<Access, Reason>,
}

/// Tries every counter that has a name, just as a measurement would.
pub fn catalog() -> Vec<Entry> {
    let sysfs = Sysfs::of_this_machine();
    let entry = |family, name: &str, description, resolve: Resolver| {
        let target = if family == Family::Machine {
            Target::Process
        } else {
            Target::Thread
        };
        let access = resolve(name, target, &sysfs).map(|(.., access)| access);
        Entry {
            family,
            name: name.into(),
            aliases: Vec::new(),
            description,
            access,
        }
    };

    let mut entries = Vec::new();
    for mut generic in perf::generic_events() {
        let family = if generic.event.is_software() {
            Family::Software
        } else {
            Family::Hardware
        };
        let aliases = generic.names.split_off(1);
        entries.push(Entry {
            aliases,
            ..entry(family, &generic.names[0], generic.description, resolve_perf)
        });
    }
    for (pmu, event) in sysfs.named_events() {
        let name = format!("{pmu}/{event}/");
        let (family, unit) = match perf::parse(&name, &sysfs) {
            Ok((metric, event)) if event.cpus.is_empty() => (Family::Pmu, metric.unit),
            Ok((metric, _)) => (Family::Machine, metric.unit),
            Err(_) => (Family::Pmu, "#".into()),
        };
        let description = if unit == "#" {
            String::new()
        } else {
            format!("In {unit}")
        };
        entries.push(entry(family, &name, description, resolve_perf));
    }
    for (preset, event) in papi::EXACT {
        entries.push(entry(
            Family::Papi,
            preset,
            format!("The same as {event}"),
            resolve_papi,
        ));
    }
    for name in rusage::names() {
        let description = rusage::resolve(name)
            .map(|(metric, _)| metric.description)
            .unwrap_or_default();
        entries.push(entry(Family::Rusage, name, description, resolve_rusage));
    }
    entries.sort_by_key(|entry| entry.family as u8);
    entries
}
