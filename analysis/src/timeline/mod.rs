//! What each thread did when, in a bounded number of items however long the trace is.
//!
//! A thread's *lane* has every call if they fit its part of the [`Budget`]. If they do not, it has
//! the longest calls, and for each of many equal *slices* of time the regions that filled it.
//! Locations are read once, in parallel, and memory depends on the budget alone.
//!
//! ```no_run
//! use partitur_analysis::timeline::{Request, Timeline};
//!
//! let archive = partitur_otf2::Archive::open("experiment/traces.otf2")?;
//! let trace = archive.definitions()?;
//! let timeline = Timeline::of(&archive, &trace, &Request::whole(&trace), &Default::default());
//! for lane in &timeline.lanes {
//!     println!("{} of {} calls", lane.calls.len(), lane.visits);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod calls;
mod curves;
mod regions;
mod scan;
mod slices;
mod traffic;

use std::ops::RangeInclusive;

use partitur_cube::Region;
use partitur_otf2::{Archive, Definitions, Error, LocationId, RegionId};
use rayon::prelude::*;

use crate::progress::Progress;
pub use budget::Budget;
pub use calls::Call;
pub use curves::{Curve, Quantity};
pub use regions::Kind;
pub use slices::{Part, Slices};
pub use traffic::{Traffic, Volume};

/// Which part of a trace is wanted, and in how much detail.
#[derive(Clone, Debug)]
pub struct Request {
    /// The times, in ticks.
    pub window: RangeInclusive<u64>,
    /// The locations, in the order that their lanes are to have.
    pub locations: Vec<LocationId>,
    /// How much may be kept.
    pub budget: Budget,
}

impl Request {
    /// All of `trace`.
    pub fn whole(trace: &Definitions) -> Self {
        Self {
            window: 0..=u64::MAX,
            locations: trace.location_ids(),
            budget: Budget::default(),
        }
    }
}

/// The answer to a [`Request`]. Its times are ticks from [`start`](Self::start).
pub struct Timeline {
    /// The first tick of the window, or of the trace if that is later.
    pub start: u64,
    /// The ticks that it covers; at least one.
    pub length: u64,
    /// What calls and parts refer to: the trace's regions, and some that stand for other states.
    pub regions: Vec<Region>,
    /// One for each region.
    pub kinds: Vec<Kind>,
    /// What curves refer to.
    pub quantities: Vec<Quantity>,
    /// One for each location that was asked for.
    pub lanes: Vec<Lane>,
    /// Why some lanes end early.
    pub damage: Vec<Error>,
    ids: regions::Ids,
}

/// One location.
#[derive(Clone, Debug)]
pub struct Lane {
    /// Which.
    pub location: LocationId,
    /// The calls that touch the window, cut to it, in the order in which they ended.
    pub calls: Vec<Call>,
    /// How many there were, kept or not.
    pub visits: u64,
    /// Calls of fewer ticks are left out.
    pub shortest: u64,
    /// Present exactly if calls are left out.
    pub slices: Option<Slices>,
    /// How many samples went into its calls. A sampled frame lasts until the next event without it,
    /// and has `(no samples)` on top once two periods pass without any.
    pub samples: u64,
    /// The metrics that it recorded.
    pub curves: Vec<Curve>,
}

impl Timeline {
    /// Reads the locations of `request`.
    pub fn of(
        archive: &Archive,
        trace: &Definitions,
        request: &Request,
        progress: &Progress,
    ) -> Self {
        let within = |first: u64, last: u64| {
            let first = first.max(*request.window.start());
            (first, last.min(*request.window.end()).max(first))
        };
        let (first, length) = trace
            .clock()
            .map_or((0, 0), |clock| (clock.global_offset, clock.trace_length));
        let stated = within(first, first.saturating_add(length));
        let (timeline, seen) = Self::read(archive, trace, request, stated, progress);
        // Some writers state no length, or a wrong one. The events are then read again.
        match seen.map(|(first, last)| within(first, last)) {
            Some(seen) if is_misstated(stated, seen) => {
                drop(timeline);
                Self::read(archive, trace, request, seen, progress).0
            }
            _ => timeline,
        }
    }

    /// The region that the trace calls `id`, if it defines one.
    pub fn region(&self, id: RegionId) -> Option<&Region> {
        Some(&self.regions[self.ids.index(id)? as usize])
    }

    /// Also returns the times of the first and the last event that were read.
    fn read(
        archive: &Archive,
        trace: &Definitions,
        request: &Request,
        (start, end): (u64, u64),
        progress: &Progress,
    ) -> (Self, Option<(u64, u64)>) {
        let mut context = scan::Context {
            trace,
            regions: regions::Regions::of(trace),
            metrics: curves::Metrics::of(trace),
            start,
            length: (end - start).max(1),
            patience: crate::replay::patience(trace),
            last_wanted: *request.window.end(),
        };
        progress.expect(crate::replay::promised(trace, &request.locations));
        let shares = request.budget.divide(trace, &request.locations);
        let scans: Vec<_> = (request.locations.par_iter().zip(shares))
            .map(|(&location, share)| scan::read(archive, &context, location, share, progress))
            .collect();

        if let Some(program) = scans.iter().find_map(|scan| trace.string(scan.program?)) {
            context.regions.name_program(program);
        }
        let seen =
            (scans.iter().filter_map(|scan| scan.seen)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (lanes, damage): (_, Vec<_>) = scans.into_iter().map(|s| (s.lane, s.damage)).unzip();
        let timeline = Self {
            start,
            length: context.length,
            regions: context.regions.list,
            ids: context.regions.ids,
            kinds: context.regions.kinds,
            quantities: context.metrics.quantities,
            lanes,
            damage: damage.into_iter().flatten().collect(),
        };
        (timeline, seen)
    }
}

/// Whether events lie outside the `stated` times, or fill less than half of them. Corrected clocks
/// may stray by a few ticks, which nobody would see.
fn is_misstated(stated: (u64, u64), seen: (u64, u64)) -> bool {
    let length = stated.1 - stated.0;
    let outside = stated.0.saturating_sub(seen.0) + seen.1.saturating_sub(stated.1);
    outside > length >> 24 || seen.1 - seen.0 < length / 2
}
