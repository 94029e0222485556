//! What measuring cost: the number of visits, times a price for each.

use partitur_cube::{Definitions, Region};

use super::Activity;
use super::ledger::Ledger;
use crate::marks;

/// Two clock reads, where the experiment does not say.
const USUAL_FLOOR: f64 = 20e-9;
/// A visit under Score-P, in such floors.
const SCOREP_VISIT: f64 = 4.0;
/// A demoted visit, in floors.
const UNTIMED_VISIT: f64 = 0.25;
/// A visit of a marked region that is filtered out, in floors.
const FILTERED_VISIT: f64 = 0.1;
/// What a trace makes of a visit's cost.
const TRACED_VISIT: f64 = 1.25;
/// Allocating a block and freeing it, in floors.
const ALLOCATION: f64 = 1.0;
/// The visits of a call path that a thread times before it can demote them.
const VISITS_BEFORE_DEMOTION: f64 = 1000.0;
/// From this share of a run on, the overhead distorts what is measured.
const DISTORTING: f64 = 0.05;

/// An estimate of the time that recording added to a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overhead {
    /// On the thread where it is largest.
    pub seconds: f64,
    /// That as a part of the run's length.
    pub share: f64,
    /// The visits of all threads.
    pub visits: u64,
    /// Whether the cost of a visit was measured in the run. Otherwise a usual one is assumed.
    pub is_calibrated: bool,
}

/// The seconds that recording one visit takes.
#[derive(Clone, Copy)]
pub(crate) struct Prices {
    floor: f64,
    visit: f64,
    counters: f64,
    pub is_calibrated: bool,
}

impl Prices {
    pub fn of(definitions: &Definitions) -> Self {
        let recorded = definitions
            .attribute(marks::VISIT_COST)
            .and_then(|cost| cost.parse().ok());
        let recorded = recorded.filter(|cost: &f64| (0.0..1.0).contains(cost));

        let has = |is_named: fn(&str) -> bool| {
            f64::from(
                definitions
                    .metrics
                    .iter()
                    .any(|metric| is_named(&metric.name)),
            )
        };
        let floor = recorded.unwrap_or(USUAL_FLOOR);
        // These take system calls. Other counters are read in a few instructions.
        let counters = 34.0 * has(|name| name.starts_with("ru_"))
            + 11.0 * has(|name| matches!(name, "task-clock" | "cpu-clock"));
        Self {
            visit: floor
                * match marks::is_ours(definitions) {
                    false => SCOREP_VISIT,
                    true if definitions.attribute(marks::TRACED).is_some() => TRACED_VISIT,
                    true => 1.0,
                },
            floor,
            counters: counters * floor,
            is_calibrated: recorded.is_some(),
        }
    }

    /// Those of a run that also traces.
    pub fn traced(self) -> Self {
        Self {
            visit: self.visit.max(self.floor * TRACED_VISIT),
            ..self
        }
    }

    /// The mean price on a call path that each of its threads took `visits` times.
    pub fn of_visits(&self, region: &Region, visits: f64) -> f64 {
        self.of_visit(
            region,
            if marks::untimed_visits(region).is_some() {
                (VISITS_BEFORE_DEMOTION / visits).min(1.0)
            } else {
                1.0
            },
        )
    }

    /// The mean price if the part `timed` of the visits is not demoted.
    pub fn of_visit(&self, region: &Region, timed: f64) -> f64 {
        let floors = match &*region.paradigm {
            "sampling" => return 0.0,
            "mpi" => 1.5,
            "openmp" => 2.0,
            _ if region.role.starts_with("file io") => 2.0,
            _ => 1.0,
        };
        timed * (floors * self.visit + self.counters) + (1.0 - timed) * UNTIMED_VISIT * self.floor
    }

    pub fn of_allocation(&self) -> f64 {
        ALLOCATION * self.floor
    }

    /// A filtered function still calls its hooks.
    pub fn of_filtered_visit(&self, region: &Region) -> f64 {
        self.floor
            * if region.paradigm == "compiler" {
                UNTIMED_VISIT
            } else {
                FILTERED_VISIT
            }
    }
}

impl Overhead {
    /// What taking samples costs is unknown, so a sampled run has one only if that distorts it.
    pub(super) fn of(ledger: &Ledger, run_seconds: f64, is_sampled: bool) -> Option<Self> {
        let costs = ledger
            .recording
            .iter()
            .enumerate()
            .map(|(location, priced)| {
                let measured = ledger.time(Activity::Measurement, location);
                // Samples find the recorder in the very work that has a price.
                if is_sampled {
                    priced.max(measured)
                } else {
                    priced + measured
                }
            });
        let seconds = costs.fold(0.0, f64::max).min(run_seconds);
        (seconds > 0.0)
            .then(|| Self {
                seconds,
                share: seconds / run_seconds,
                visits: ledger.visits as u64,
                is_calibrated: ledger.prices.is_calibrated,
            })
            .filter(|overhead| !is_sampled || overhead.distorts())
    }

    /// Whether it is large enough to distort the times.
    pub fn distorts(&self) -> bool {
        self.share >= DISTORTING
    }
}
