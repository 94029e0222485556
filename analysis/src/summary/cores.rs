//! Whether a run had more threads than cores.

use std::collections::BTreeMap;

use partitur_cube::Definitions;

use super::Warning;
use super::job::Job;
use crate::{marks, wording};

/// By the first rank of each range: its last rank, and the cores of each process and of its host.
fn recorded(definitions: &Definitions) -> Option<BTreeMap<u64, (u64, [usize; 2])>> {
    let range = |text: &str| {
        let (ranks, cores) = text.split_once(':')?;
        let (first, last) = ranks.split_once('-').unwrap_or((ranks, ranks));
        let (own, host) = cores.split_once('/')?;
        Some((
            first.parse().ok()?,
            (last.parse().ok()?, [own.parse().ok()?, host.parse().ok()?]),
        ))
    };
    definitions
        .attribute(marks::CORES)?
        .split(',')
        .map(range)
        .collect()
}

pub(super) fn shortage(definitions: &Definitions, job: &Job) -> Option<Warning> {
    let waited = by_waiting(definitions);
    by_count(definitions, job, waited.is_some()).or(waited)
}

/// The cores were enough for this job, and something else took them.
fn by_waiting(definitions: &Definitions) -> Option<Warning> {
    const TOLERATED: u32 = 20;
    let percent: u32 = definitions.attribute(marks::CORE_WAIT)?.parse().ok()?;
    let message = format!(
        "A process waited for a core for {percent}% of its run, which counts as time in whatever \
         it was doing. The host has other work, or a quota holds the job back."
    );
    (percent > TOLERATED).then(|| Warning::new("busy_host", message))
}

/// The worst case of a host, or else of a process that is bound to too few cores.
fn by_count(definitions: &Definitions, job: &Job, has_waited: bool) -> Option<Warning> {
    let recorded = recorded(definitions)?;
    let (mut hosts, mut processes) = (BTreeMap::<usize, (f64, usize)>::new(), Vec::new());
    for process in &job.processes {
        let group = &definitions.location_groups[process.group];
        let range = recorded.range(..=group.rank).next_back();
        let Some((_, &(_, [own, of_host]))) = range.filter(|(_, (last, _))| group.rank <= *last)
        else {
            continue;
        };
        let threads = match job.telling_clocks() {
            // A main thread may only run while its pool sleeps.
            Some(clocks) if clocks.waiting_main.is_none() && !has_waited => {
                clocks.seats.len() as f64 - 1.0
            }
            Some(clocks) => clocks.seats.len() as f64,
            None => process.threads_at_once(job.seconds()),
        };
        hosts.entry(group.system_node).or_insert((0.0, of_host)).0 += threads;
        processes.push((group.rank as usize, (threads, own)));
    }
    let worst = |cases: Vec<(usize, (f64, usize))>| {
        let cases = cases
            .into_iter()
            .map(|(place, (threads, cores))| (place, threads.round() as usize, cores));
        let short = cases.filter(|&(_, threads, cores)| threads > cores);
        short
            .rev()
            .max_by_key(|&(_, threads, cores)| threads - cores)
    };
    let cores = |cores| wording::of(cores, "core", "cores");
    let what = match worst(hosts.into_iter().collect()) {
        Some((host, threads, usable)) => {
            let host = definitions.system_nodes[host].bare_name();
            format!("{threads} threads shared {} on {host}", cores(usable))
        }
        None => {
            let (rank, threads, usable) = worst(processes)?;
            format!(
                "Rank {rank} had {threads} threads but was bound to {}",
                cores(usable)
            )
        }
    };
    let message = format!("{what}, so times and imbalances include waiting for a core.");
    Some(Warning::new("oversubscribed", message))
}
