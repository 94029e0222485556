//! Perf's names for events.

use perf_event::events::{Cache, CacheOp, CacheResult, Hardware, Software, WhichCache};
use perf_event_open_sys::bindings::{
    PERF_COUNT_SW_CGROUP_SWITCHES, PERF_TYPE_RAW, PERF_TYPE_SOFTWARE,
};

use super::event::{Event, Modes};
use super::sysfs::Sysfs;
use crate::{Metric, Origin, Reason};

const HARDWARE: [(&[&str], Hardware, &str); 10] = [
    (
        &["cycles", "cpu-cycles"],
        Hardware::CPU_CYCLES,
        "Processor cycles",
    ),
    (
        &["instructions"],
        Hardware::INSTRUCTIONS,
        "Instructions completed",
    ),
    (
        &["cache-references"],
        Hardware::CACHE_REFERENCES,
        "Accesses to an outer cache, usually the last level",
    ),
    (
        &["cache-misses"],
        Hardware::CACHE_MISSES,
        "Misses of an outer cache, usually the last level",
    ),
    (
        &["branches", "branch-instructions"],
        Hardware::BRANCH_INSTRUCTIONS,
        "Branches completed",
    ),
    (
        &["branch-misses"],
        Hardware::BRANCH_MISSES,
        "Branches predicted wrongly",
    ),
    (&["bus-cycles"], Hardware::BUS_CYCLES, "Bus cycles"),
    (
        &["ref-cycles"],
        Hardware::REF_CPU_CYCLES,
        "Cycles at the nominal frequency",
    ),
    (
        &["stalled-cycles-frontend", "idle-cycles-frontend"],
        Hardware::STALLED_CYCLES_FRONTEND,
        "Cycles spent waiting for instructions",
    ),
    (
        &["stalled-cycles-backend", "idle-cycles-backend"],
        Hardware::STALLED_CYCLES_BACKEND,
        "Cycles spent waiting for data or execution units",
    ),
];

const SOFTWARE: [(&[&str], u32, &str); 10] = [
    (
        &["page-faults", "faults"],
        Software::PAGE_FAULTS as u32,
        "Page faults",
    ),
    (
        &["minor-faults"],
        Software::PAGE_FAULTS_MIN as u32,
        "Page faults that needed no input",
    ),
    (
        &["major-faults"],
        Software::PAGE_FAULTS_MAJ as u32,
        "Page faults that waited for input",
    ),
    (
        &["context-switches", "cs"],
        Software::CONTEXT_SWITCHES as u32,
        "Times the thread left its processor",
    ),
    (
        &["cpu-migrations", "migrations"],
        Software::CPU_MIGRATIONS as u32,
        "Moves to another processor",
    ),
    (
        &["cgroup-switches"],
        PERF_COUNT_SW_CGROUP_SWITCHES,
        "Switches to a thread of another cgroup",
    ),
    (
        &["alignment-faults"],
        Software::ALIGNMENT_FAULTS as u32,
        "Unaligned accesses that the kernel repaired",
    ),
    (
        &["emulation-faults"],
        Software::EMULATION_FAULTS as u32,
        "Instructions that the kernel emulated",
    ),
    (
        &["task-clock"],
        Software::TASK_CLOCK as u32,
        "Time on a processor",
    ),
    (
        &["cpu-clock"],
        Software::CPU_CLOCK as u32,
        "Time on a processor",
    ),
];

/// Each cache with the number of `OPERATIONS` that perf defines for it.
const CACHES: [(&str, WhichCache, &str, usize); 7] = [
    ("L1-dcache", WhichCache::L1D, "first-level data cache", 3),
    (
        "L1-icache",
        WhichCache::L1I,
        "first-level instruction cache",
        2,
    ),
    ("LLC", WhichCache::LL, "last-level cache", 3),
    ("dTLB", WhichCache::DTLB, "data TLB", 3),
    ("iTLB", WhichCache::ITLB, "instruction TLB", 1),
    ("branch", WhichCache::BPU, "branch predictor", 1),
    ("node", WhichCache::NODE, "local memory node", 3),
];

const OPERATIONS: [(&str, &str, CacheOp); 3] = [
    ("load", "loads", CacheOp::READ),
    ("prefetch", "prefetches", CacheOp::PREFETCH),
    ("store", "stores", CacheOp::WRITE),
];

/// An event that has the same name on every machine.
pub(crate) struct Generic {
    /// The usual name first.
    pub names: Vec<String>,
    pub description: String,
    pub event: Event,
}

pub(crate) fn generic_events() -> Vec<Generic> {
    let mut events = Vec::new();
    let mut add = |names: &[&str], description: &str, event| {
        let names = names.iter().map(|&name| name.into()).collect();
        events.push(Generic {
            names,
            description: description.into(),
            event,
        });
    };
    for (names, config, description) in SOFTWARE {
        add(
            names,
            description,
            Event::new(PERF_TYPE_SOFTWARE, [config.into(), 0, 0]),
        );
    }
    for (names, kind, description) in HARDWARE {
        add(names, description, Event::generic(kind));
    }
    for (cache, which, long_name, operations) in CACHES {
        for &(one, many, operation) in &OPERATIONS[..operations] {
            let event = |result| {
                Event::generic(Cache {
                    which,
                    operation,
                    result,
                })
            };
            let accesses = format!("Accesses to the {long_name} by {many}");
            add(
                &[&format!("{cache}-{many}")],
                &accesses,
                event(CacheResult::ACCESS),
            );
            let misses = format!("Misses of the {long_name} by {many}");
            add(
                &[&format!("{cache}-{one}-misses")],
                &misses,
                event(CacheResult::MISS),
            );
        }
    }
    events
}

/// Reads `NAME[:MODES]`, `rHEX[:MODES]` or `PMU/TERMS/[MODES]`.
pub(crate) fn parse(text: &str, sysfs: &Sysfs) -> Result<(Metric, Event), Reason> {
    let (mut metric, mut event, modifiers) = if let Some((pmu, rest)) = text.split_once('/') {
        let unclosed = || Reason::Malformed("the closing slash of pmu/.../ is missing".into());
        let (terms, modifiers) = rest.rsplit_once('/').ok_or_else(unclosed)?;
        let (metric, event) = sysfs.event(pmu, terms, Metric::new(text))?;
        (metric, event, modifiers.trim_start_matches(':'))
    } else {
        let (name, modifiers) = text.split_once(':').unwrap_or((text, ""));
        let (mut metric, event) = by_name(name, sysfs)?;
        metric.name += &text[name.len()..];
        (metric, event, modifiers)
    };
    event.modes = parse_modes(modifiers)?;
    metric.origin = Origin::Perf;
    if event.is_clock() && event.scale.is_none() {
        (metric.unit, metric.exponent) = ("s".into(), -9);
    }
    Ok((metric, event))
}

fn by_name(name: &str, sysfs: &Sysfs) -> Result<(Metric, Event), Reason> {
    for Generic {
        names,
        description,
        event,
    } in generic_events()
    {
        if let Some(known) = names
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(name))
        {
            return Ok((
                Metric {
                    description,
                    ..Metric::new(known)
                },
                event,
            ));
        }
    }
    let digits = name
        .strip_prefix(['r', 'R'])
        .map(|code| code.trim_start_matches("0x"));
    if let Some(code) = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        let description = format!("Raw event {code:#x} of the processor");
        return Ok((
            Metric {
                description,
                ..Metric::new(name)
            },
            Event::new(PERF_TYPE_RAW, [code, 0, 0]),
        ));
    }
    let mut named = sysfs.named_events().into_iter();
    let (pmu, known) = named
        .find(|(_, known)| known.eq_ignore_ascii_case(name))
        .ok_or(Reason::Unknown)?;
    sysfs.event(&pmu, &known, Metric::new(&known))
}

fn parse_modes(modifiers: &str) -> Result<Option<Modes>, Reason> {
    if let Some(other) = modifiers.chars().find(|&letter| !"ukh".contains(letter)) {
        return Err(Reason::Malformed(format!(
            "the modifier {other:?} is none of u, k and h"
        )));
    }
    Ok((!modifiers.is_empty()).then(|| Modes {
        user: modifiers.contains('u'),
        kernel: modifiers.contains('k'),
        hypervisor: modifiers.contains('h'),
    }))
}

#[cfg(test)]
mod tests;
