//! Findings about ranks and MPI.

use super::FindingKind::{self, *};
use super::{Activity, CallPathCosts, Evidence, Finding};
use crate::summary::OverRanks;
use crate::wording::{bytes, seconds};

/// Below this many bytes, a message's time is that of its latency.
const SMALL: f64 = 1024.0;
/// For each rank.
const MANY: f64 = 1000.0;

pub(super) fn findings(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = imbalance(evidence);
    findings.extend(
        [SmallMessages, SmallCollectives]
            .into_iter()
            .filter_map(|kind| small_transfers(evidence, kind)),
    );
    let explained = findings.iter().map(|finding| finding.seconds).sum();
    findings.extend(time_in_mpi(evidence, explained));
    findings
}

/// What a rank spends in MPI on average. Its workers are idle meanwhile.
fn per_rank(evidence: &Evidence, thread_seconds: f64) -> f64 {
    (thread_seconds / evidence.ranks).min(evidence.split.seconds)
}

fn imbalance(evidence: &Evidence) -> Vec<Finding> {
    let Evidence {
        split,
        summary,
        definitions,
        ..
    } = evidence;
    let Some(outside) = summary.run.outside_mpi else {
        return Vec::new();
    };
    // Ranks that each do something else in the same time lose nothing.
    let lost = per_rank(evidence, split.mpi) + evidence.of_run(split.idle - split.idle_workers);
    let finding = |region: usize, ranks: OverRanks, place: String| {
        let cost = (ranks.max - ranks.mean).min(lost);
        evidence.matters(cost).then(|| {
            let message = format!(
                "Imbalance: rank {} spends {} {place}, the mean is {}.",
                ranks.slowest,
                seconds(ranks.max),
                seconds(ranks.mean)
            );
            Finding {
                rank: Some(ranks.slowest),
                ..evidence.about_region(RankImbalance, cost, region, message)
            }
        })
    };
    // Samples move time out of a region, so a rank without them would seem to have more.
    let are_alike = !summary.warns_of("unsampled_processes");
    let in_regions = evidence.imbalances(|region, balance| {
        let ranks = balance
            .ranks
            .filter(|ranks| are_alike && evidence.matters(ranks.max - ranks.mean))?;
        finding(
            region,
            ranks,
            format!("in {}", evidence.name(&definitions.regions[region])),
        )
    });
    let explained: f64 = in_regions.iter().map(|finding| finding.seconds).sum();
    if explained >= 0.5 * (outside.max - outside.mean) {
        return in_regions;
    }
    // It is spread over many regions.
    let root = summary
        .call_paths
        .first()
        .map(|root| evidence.region_index(root));
    let overall = root.and_then(|root| finding(root, outside, "outside MPI".into()));
    let overall = overall.map(|finding| Finding {
        region: None,
        source: None,
        ..finding
    });
    overall.into_iter().chain(in_regions).collect()
}

fn small_transfers(evidence: &Evidence, kind: FindingKind) -> Option<Finding> {
    let summary = evidence.summary;
    let ranks = evidence.ranks;
    let sent = summary.metric("bytes_sent")?;
    let size = |path: &CallPathCosts| path.costs.metrics[sent].own.to_f64();
    let is_collective = |path: &CallPathCosts| {
        matches!(
            &*evidence.region(path).role,
            "one2all" | "all2one" | "all2all"
        )
    };
    let is_send = |path: &CallPathCosts| {
        let name = &evidence.region(path).name;
        name.to_ascii_lowercase().contains("send") && !name.ends_with("_init")
    };
    let (is_of_kind, what): (&dyn Fn(&CallPathCosts) -> bool, _) = match kind {
        SmallCollectives => (&is_collective, "collective calls"),
        _ => (&is_send, "messages"),
    };
    // A collective's bytes count once for each rank that gets them.
    let copies = |path: &CallPathCosts| {
        if evidence.region(path).role == "all2all" {
            ranks
        } else {
            1.0
        }
    };
    let visits = |path: &CallPathCosts| path.costs.times.visits as f64;
    let all = summary
        .call_paths
        .iter()
        .filter(|path| path.activity == Activity::Mpi && is_of_kind(path));
    let is_small = |path: &CallPathCosts| size(path) < SMALL * copies(path) * visits(path);
    let small = all.clone().filter(|path| is_small(path));
    let (count, volume) = small.fold((0.0, 0.0), |(count, volume), path| {
        (count + visits(path), volume + size(path) / copies(path))
    });
    let is_wanted =
        |path: &CallPathCosts| path.activity == Activity::Mpi && is_of_kind(path) && is_small(path);
    let top = evidence.heaviest_by(|times| times.visits as f64, is_wanted)?;

    let time = if kind == SmallCollectives {
        top.all
    } else {
        // Receives and waits do not say which sends they serve, so they are shared by count.
        let transfers = evidence.heaviest(|path| {
            let name = &evidence.region(path).name;
            let completes = name.starts_with("MPI_Wait") || name.starts_with("MPI_Test");
            path.activity == Activity::Mpi
                && (completes || evidence.region(path).role == "point2point")
        })?;
        transfers.all * count / all.map(visits).sum::<f64>()
    };
    // Time beyond this is waiting, which fewer messages would not save.
    const SLOWEST_LATENCY: f64 = 50e-6;
    let cost = per_rank(evidence, time.min(count * SLOWEST_LATENCY));
    (count >= MANY * ranks && evidence.matters(cost)).then(|| {
        let message = format!(
            "Many small {what}: {:.0} per rank, of {} on average, most by {}.",
            count / ranks,
            bytes(volume / count),
            evidence.call(top.path)
        );
        evidence.about_path(kind, cost, top.path, message)
    })
}

fn time_in_mpi(evidence: &Evidence, explained: f64) -> Option<Finding> {
    let top = evidence.heaviest(|path| path.activity == Activity::Mpi)?;
    let time = per_rank(evidence, top.all);
    let is_all = evidence.split.computation == 0.0;
    (!is_all && evidence.matters((time - explained) / 2.0) && explained < time / 2.0).then(|| {
        let message = format!(
            "A rank spends {} in MPI on average, {} of that in {}.",
            seconds(time),
            seconds(per_rank(evidence, top.own)),
            evidence.call(top.path)
        );
        evidence.about_path(MpiTime, time - explained, top.path, message)
    })
}
