//! Findings about threads and OpenMP.

use super::FindingKind::*;
use super::{Activity, CallPathCosts, Evidence, Finding};
use crate::threads;
use crate::wording::seconds;

/// Forking and joining a team takes some microseconds, and tens if its threads sleep.
const TINY: f64 = 50e-6;
/// For each process.
const MANY: f64 = 1000.0;

pub(super) fn findings(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = imbalance(evidence);
    if findings.is_empty() {
        findings.extend(imbalance_by_clocks(evidence));
    }
    findings.extend(tiny_regions(evidence));
    let explained = findings.iter().map(|finding| finding.seconds).sum();
    findings.extend(barriers(evidence, explained));
    findings.extend(locks(evidence));
    findings.extend(blocked(evidence, &findings));
    findings.extend(serial_code(evidence));
    findings.extend(serial_main(evidence));
    findings
}

fn imbalance(evidence: &Evidence) -> Vec<Finding> {
    let Evidence {
        split, definitions, ..
    } = evidence;
    // Without OpenMP or the threads' clocks, nothing shows what the others do meanwhile.
    let lost = if split.has_openmp {
        evidence.of_run(split.waiting)
    } else if let Some(clocks) = evidence.job.telling_clocks() {
        let [max, mean] = clocks.busiest_and_mean();
        max - mean
    } else {
        f64::INFINITY
    };
    let numbers = threads::of_profile(definitions);
    let has_mpi = evidence.summary.run.outside_mpi.is_some();
    let noun = if has_mpi { "rank" } else { "process" };
    evidence.imbalances(|region, balance| {
        let threads = balance
            .threads
            .filter(|threads| threads.max > 1.1 * threads.mean)?;
        // Any other plain thread may have spent that time blocked.
        let (thread, clocks) = (numbers[threads.slowest], evidence.job.telling_clocks());
        if clocks.is_some_and(|clocks| !clocks.busiest_threads.contains(&thread)) {
            return None;
        }
        let cost = (threads.max - threads.mean).min(lost);
        let location = &definitions.locations[threads.slowest];
        let rank = (evidence.summary.run.processes > 1)
            .then(|| definitions.location_groups[location.group].rank);
        evidence.matters(cost).then(|| {
            let message = format!(
                "Imbalance: thread {thread}{} spends {} in {}, the mean is {}.",
                rank.map(|rank| format!(" of {noun} {rank}"))
                    .unwrap_or_default(),
                seconds(threads.max),
                evidence.name(&definitions.regions[region]),
                seconds(threads.mean)
            );
            Finding {
                rank,
                thread: Some(thread.into()),
                ..evidence.about_region(ThreadImbalance, cost, region, message)
            }
        })
    })
}

/// An imbalance of plain threads that no one region shows.
fn imbalance_by_clocks(evidence: &Evidence) -> Option<Finding> {
    let [max, mean] = evidence.job.plain_threads()?.busiest_and_mean();
    let message = format!(
        "Imbalance: the busiest thread runs for {}, the mean is {}.",
        seconds(max),
        seconds(mean)
    );
    (evidence.matters(max - mean) && max > 1.1 * mean)
        .then(|| Finding::new(ThreadImbalance, max - mean, message))
}

fn serial_main(evidence: &Evidence) -> Option<Finding> {
    let clocks = evidence.job.plain_threads()?;
    let cost = clocks.serial * (1.0 - 1.0 / clocks.seats.len() as f64);
    let message = format!(
        "Serial code: the main thread runs for {} without the others.",
        seconds(clocks.serial)
    );
    (evidence.matters(cost)).then(|| Finding::new(SerialCode, cost, message))
}

/// Even the busiest of plain threads is often not running, and nothing else explains that.
fn blocked(evidence: &Evidence, others: &[Finding]) -> Option<Finding> {
    let (clocks, split) = (evidence.job.plain_threads()?, evidence.split);
    let ([max, _], length) = (clocks.busiest_and_mean(), split.seconds - clocks.serial);
    let locks = others.iter().filter(|it| it.kind == LockContention);
    let explained = locks.map(|it| it.seconds).sum::<f64>() + evidence.of_run(split.io);
    let cost = length - max;
    let lacks_cores = evidence.summary.shortage_of_cores().is_some();
    // Threads that keep all their cores busy wait for those.
    let is_starved = lacks_cores && clocks.ran() > 1.2 * split.seconds;
    (evidence.matters(cost / 4.0) && explained < cost / 2.0 && !is_starved).then(|| {
        let message = format!(
            "Threads are blocked or lack a core: even the busiest runs for only {} of {}.",
            seconds(max),
            seconds(length)
        );
        Finding::new(BlockedThreads, cost, message)
    })
}

fn tiny_regions(evidence: &Evidence) -> Option<Finding> {
    let tiny = evidence.summary.call_paths.iter().filter(|path| {
        evidence.region(path).role == "parallel"
            && path.costs.times.mean().is_some_and(|mean| mean < TINY)
    });
    let forks =
        |path: &CallPathCosts| path.costs.times.visits as f64 / path.costs.times.threads as f64;
    let count: f64 = tiny.clone().map(forks).sum();
    let time: f64 = tiny.clone().map(|path| path.costs.times.slowest).sum();
    let top = tiny.max_by(|a, b| forks(a).total_cmp(&forks(b)))?;
    let cost = time.min(evidence.split.seconds);
    (count >= MANY && evidence.matters(cost)).then(|| {
        let message = format!(
            "Tiny parallel regions: {count:.0} forks of {} on average, most of them {}.",
            seconds(time / count),
            evidence.name(evidence.region(top))
        );
        evidence.about_path(TinyParallelRegions, cost, top, message)
    })
}

fn barriers(evidence: &Evidence, explained: f64) -> Option<Finding> {
    // A thread that joins others or sleeps on a condition does so by design.
    let top = evidence.heaviest(|path| {
        path.activity == Activity::Barrier && evidence.region(path).paradigm == "openmp"
    })?;
    let time = evidence.of_run(top.all);
    (evidence.matters((time - explained) / 2.0) && explained < time / 2.0).then(|| {
        let message = format!(
            "Threads wait at barriers for {} of the time, longest at {}.",
            evidence.percent(top.all),
            evidence.call(top.path)
        );
        let mut finding = evidence.about_path(BarrierWaiting, time - explained, top.path, message);
        if evidence.region(top.path).role == "taskwait" {
            finding.advice = "Make more tasks, or more even ones.";
        } else if evidence.region(top.path).name.starts_with("!$omp single") {
            finding.advice = "Shorten its block, or share that work.";
        }
        finding
    })
}

fn locks(evidence: &Evidence) -> Option<Finding> {
    let top = evidence.heaviest(|path| path.activity == Activity::Lock)?;
    let cost = evidence.of_run(top.all);
    evidence.matters(cost).then(|| {
        let message = format!(
            "Threads wait for locks for {} of the time, longest at {}.",
            evidence.percent(top.all),
            evidence.call(top.path)
        );
        evidence.about_path(LockContention, cost, top.path, message)
    })
}

fn serial_code(evidence: &Evidence) -> Option<Finding> {
    let Evidence { summary, split, .. } = evidence;
    if split.idle_workers <= 0.0 {
        return None;
    }
    let mut is_parallel = vec![false; evidence.definitions.call_nodes.len()];
    for path in &summary.call_paths {
        let region = evidence.region(path);
        is_parallel[path.node] = region.paradigm == "openmp"
            || region.name == "TASKS"
            || path
                .parent
                .is_some_and(|parent| is_parallel[summary.call_paths[parent].node]);
    }
    let top = evidence.heaviest(|path| {
        !is_parallel[path.node] && matches!(path.activity, Activity::Computation | Activity::Io)
    })?;
    // Workers are also idle while their rank is in MPI, which is another finding.
    let (serial, ranks) = (top.all / evidence.ranks, evidence.ranks);
    let threads = split.whole() / split.seconds / ranks;
    let cost = (serial * (1.0 - 1.0 / threads)).min(evidence.of_run(split.idle_workers));
    evidence.matters(cost).then(|| {
        let message = format!(
            "Serial code: workers are idle for {} outside parallel regions, {} of that in {}.",
            seconds(serial),
            seconds(top.own / ranks),
            evidence.name(evidence.region(top.path))
        );
        evidence.about_path(SerialCode, cost, top.path, message)
    })
}
