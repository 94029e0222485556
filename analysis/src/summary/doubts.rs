//! Reasons for distrust that the run did not know of, and that only its numbers show.

use partitur_cube::Definitions;

use super::job::Job;
use super::{Summary, Warning, cores};
use crate::marks;
use crate::wording::{self, brief_name, seconds};

/// The most serious first.
pub(super) fn of(definitions: &Definitions, summary: &Summary, job: &Job) -> Vec<Warning> {
    let doubts = [
        early_end(definitions, summary, job),
        cores::shortage(definitions, job),
        too_short(definitions, summary, job),
        overhead(summary),
        few_samples(summary),
    ];
    doubts.into_iter().flatten().collect()
}

/// Whether ranks spent a notable part of the run waiting for one that had died.
pub(super) fn outlived_a_rank(summary: &Summary, job: &Job) -> bool {
    (summary.warns_of("crashed") || summary.warns_of("unfinished")) && job.first_to_end().is_some()
}

/// A rank that is killed, as for lack of memory, cannot say so, and its launcher ends the others.
fn early_end(definitions: &Definitions, summary: &Summary, job: &Job) -> Option<Warning> {
    let (first, gap) = job.first_to_end()?;
    let rank = definitions.location_groups[first.group].rank;
    let message = format!(
        "The record of rank {rank} is {} shorter than the longest, so it may have died first \
         and left the others waiting.",
        seconds(gap)
    );
    (summary.warns_of("unfinished") && !summary.warns_of("crashed"))
        .then(|| Warning::new("early_end", message))
}

/// A timed call runs alone, while the untimed ones that it stands for overlap in the processor.
fn too_short(definitions: &Definitions, summary: &Summary, job: &Job) -> Option<Warning> {
    const SHORT: f64 = 50e-9;
    const NOTABLE: f64 = 0.1;
    let suspects = summary.regions.iter().filter(|entry| {
        let times = &entry.costs.times;
        marks::untimed_visits(&definitions.regions[entry.region]).is_some()
            && times.mean().is_some_and(|mean| mean < SHORT)
            && times.own_slowest >= NOTABLE * job.seconds()
    });
    let worst = suspects.max_by(|a, b| a.costs.times.own.total_cmp(&b.costs.times.own))?;
    let message = format!(
        "`{}` is too short to time, so much of its time may be its callers'. Their totals are right.",
        brief_name(&definitions.regions[worst.region].name)
    );
    Some(Warning::new("too_short", message))
}

fn overhead(summary: &Summary) -> Option<Warning> {
    let overhead = summary.overhead.filter(|overhead| overhead.distorts())?;
    let message = format!(
        "Measuring took up to an estimated {:.0}% of the run ({}), which distorts short regions \
         and their callers.",
        100.0 * overhead.share,
        seconds(overhead.seconds)
    );
    Some(Warning::new("overhead", message))
}

fn few_samples(summary: &Summary) -> Option<Warning> {
    const ENOUGH: f64 = 1000.0;
    let hits = summary.metric("hits")?;
    let regions = summary.regions.iter();
    let samples: f64 = regions
        .map(|entry| entry.costs.metrics[hits].own.to_f64())
        .sum();
    // Two standard errors of a share of one half.
    let points = 100.0 / samples.sqrt();
    let message = match samples as u64 {
        0 => "The run was too short for a sample, or spent its time off the CPU.".into(),
        count => format!(
            "With only {}, the shares of sampled functions can be off by {points:.0} points.",
            wording::of(count as usize, "sample", "samples")
        ),
    };
    (samples < ENOUGH).then(|| Warning::new("few_samples", message))
}
