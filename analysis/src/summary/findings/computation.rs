//! The finding about where the computation goes, for a run that has no greater flaw.

use partitur_collect::sampled::HotLine;
use partitur_cube::Region;

use super::{Activity, CallPathCosts, Evidence, Finding, FindingKind, source};
use crate::wording::{file_name, seconds};

/// POP regards a run that loses no more than this share as acceptable.
const TOLERATED: f64 = 0.2;
/// With less than this share of the computation in any one region, there is no hot spot.
const FLAT: f64 = 0.1;
/// Fewer samples can be anywhere by chance.
const LEAST_HITS: f64 = 10.0;
/// Regions whose threads ran for less than this share of their time may be waiting.
const RUNNING: f64 = 0.7;
/// A region that is called this often is worth calling less.
const MANY: u64 = 1000;

/// A region of the program's own, with the sampled library code below it.
#[derive(Clone, Copy, Default)]
struct Spot<'a> {
    seconds: f64,
    hits: f64,
    visits: u64,
    is_estimate: bool,
    /// The part in library code.
    borrowed: f64,
    /// The call path that has most of `seconds`, and the program's own at or above that.
    heaviest: Option<[&'a CallPathCosts; 2]>,
}

pub(super) fn finding(evidence: &Evidence, others: &[Finding]) -> Option<Finding> {
    let Evidence { summary, split, .. } = evidence;
    let (computation, spot) = hottest(evidence)?;
    let [inner, path] = spot.heaviest?;
    let (index, region) = (evidence.region_index(path), evidence.region(path));
    let lost: f64 = others.iter().map(|finding| finding.seconds).sum();
    if lost >= TOLERATED * split.seconds
        || others.iter().any(|it| it.region == Some(index))
        || !evidence.matters(evidence.of_run(computation) / 2.0)
        || is_doubtful(evidence, region, &spot)
    {
        return None;
    }
    let about = if spot.is_estimate { "about " } else { "" };
    let share = evidence.percent(spot.seconds.min(split.whole()));
    let (share, mut name) = (format!("{about}{share} of the time"), evidence.name(region));
    let mut line = hottest_line(evidence, index);
    if spot.borrowed > spot.seconds / 2.0 && inner.node != path.node {
        name += &format!(
            " and library code under it, such as {}",
            evidence.name(evidence.region(inner))
        );
        line = None;
    } else if let Some(line) = line {
        name += &format!(", most often at {}:{}", file_name(line.file), line.line);
    }
    let is_sampled = summary.is_sampled();
    let ran = (evidence.job.clocks.as_ref()).map(|clocks| clocks.ran());
    let (hot, usual) = (
        format!("Hot code: {share} is in"),
        FindingKind::HotCode.advice(),
    );
    let (message, advice) = match ran.filter(|&ran| ran < RUNNING * computation && !is_sampled) {
        Some(ran) => (
            format!(
                "The program runs for only {} and is otherwise off the CPU; {share} is in {name}.",
                seconds(ran)
            ),
            "Look for sleeps, I/O and other jobs.",
        ),
        None if spot.seconds < FLAT * computation => (
            format!("No hot spot: the most in one region is {share}, in {name}."),
            "Look for a costly caller in the tree.",
        ),
        None if region.paradigm == "measurement" => {
            (format!("{hot} {name}."), "Sample it, or mark regions.")
        }
        None if spot.visits >= MANY => (format!("{hot} {} calls of {name}.", spot.visits), usual),
        None => (format!("{hot} {name}."), usual),
    };
    let cost = evidence.of_run(spot.seconds).min(split.seconds);
    let finding = evidence.about_path(FindingKind::HotCode, cost, path, message);
    let line = line.map(|line| (line.file.into(), line.line));
    Some(Finding {
        advice,
        source: line.or(finding.source),
        ..finding
    })
}

/// Whether a sampled function is none that the program's author can change.
fn is_library(region: &Region) -> bool {
    let is_installed = ["/rustc/", "/usr/include/", "/usr/lib/"]
        .iter()
        .any(|it| region.file.starts_with(it));
    region.paradigm == "sampling" && (is_installed || source(region).is_none())
}

/// The time of all that computes, and the spot that has most.
fn hottest<'a>(evidence: &Evidence<'a>) -> Option<(f64, Spot<'a>)> {
    let Evidence { summary, job, .. } = *evidence;
    let (paths, hits) = (&summary.call_paths, summary.metric("hits"));
    let mut spots = vec![Spot::default(); evidence.definitions.regions.len()];
    // For each path, the nearest at or above it that has a source of the program's.
    let mut owners: Vec<Option<&CallPathCosts>> = Vec::with_capacity(paths.len());
    for path in paths {
        let (region, times) = (evidence.region(path), &path.costs.times);
        let lender = (path.parent.and_then(|parent| owners[parent])).filter(|_| is_library(region));
        let is_own = !is_library(region) && source(region).is_some();
        owners.push(lender.or(is_own.then_some(path)));
        if path.activity != Activity::Computation || path.is_restated {
            continue;
        }
        let owner = lender.unwrap_or(path);
        let spot = &mut spots[evidence.region_index(owner)];
        spot.seconds += times.own;
        spot.borrowed += lender.map_or(0.0, |_| times.own);
        spot.hits += hits.map_or(0.0, |hits| path.costs.metrics[hits].own.to_f64());
        spot.visits = spot.visits.saturating_add(times.visits);
        spot.is_estimate |= times.own_is_estimate || region.paradigm == "sampling";
        if (spot.heaviest).is_none_or(|[most, _]| most.costs.times.own < times.own) {
            spot.heaviest = Some([path, owner]);
        }
    }
    // A main thread that awaits the others outside any recorded call only seems to compute.
    let regions = summary.regions.iter().zip(evidence.balances);
    let regions = regions.filter(|(entry, _)| entry.activity == Activity::Computation);
    let of_main: f64 = regions.clone().map(|(_, balance)| balance.first).sum();
    let main = job.clocks.as_ref().and_then(|clocks| clocks.waiting_main);
    if main.is_some_and(|main| main.ran < RUNNING * of_main) {
        regions.for_each(|(entry, balance)| spots[entry.region].seconds -= balance.first);
    }
    let all: f64 = spots.iter().map(|spot| spot.seconds).sum();
    let spot = spots
        .into_iter()
        .max_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
    let clocks = job.clocks.as_ref();
    let [ran, slept] = clocks.map_or([0.0; 2], |clocks| [clocks.ran(), clocks.slept()]);
    // Without samples, so does a thread that sleeps in a region.
    let slept = hits.map_or((all - ran).clamp(0.0, slept), |_| 0.0);
    // Threads may have run far more outside all regions.
    (all > ran / 2.0 && slept < spot.seconds / 2.0).then_some((all - slept, spot))
}

/// Whether measuring, chance or waiting for other threads may have made a spot the hottest.
fn is_doubtful(evidence: &Evidence, region: &Region, spot: &Spot) -> bool {
    let Evidence {
        summary,
        job,
        split,
        ..
    } = evidence;
    let overhead = summary.overhead.filter(|overhead| overhead.distorts());
    let has_unknown_threads =
        summary.run.threads > summary.run.processes && !split.has_openmp && job.clocks.is_none();
    let needs_hits = matches!(&*region.paradigm, "sampling" | "measurement");
    (needs_hits && summary.is_sampled() && spot.hits < LEAST_HITS)
        || (region.paradigm == "measurement" && has_unknown_threads)
        || overhead.is_some_and(|it| it.seconds > evidence.of_run(spot.seconds) / 2.0)
        || summary.doubt("too_short").is_some()
}

/// The line of a region that samples have found most often.
fn hottest_line<'a>(evidence: &Evidence<'a>, region: usize) -> Option<HotLine<'a>> {
    let attributes = evidence.definitions.attributes.iter();
    let lines = attributes.filter_map(|(key, value)| HotLine::from_attribute(key, value));
    (lines.filter(|line| line.region as usize == region)).max_by(|a, b| a.share.total_cmp(&b.share))
}
