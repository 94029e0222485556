//! What the page takes from a trace.

use anyhow::{Context, Result, ensure};
use partitur_analysis::summary::Warning;
use partitur_analysis::timeline::{Budget, Request, Timeline, Traffic};
use partitur_analysis::waits::Waits;
use partitur_analysis::wording;
use partitur_otf2::def::ClockProperties;
use partitur_otf2::{Definitions, LocationId};
use serde_json::{Value, json};

use super::page::Sections;
use super::places::Places;
use super::regions::Regions;
use super::{Args, lanes, matrices};
use crate::experiment::Trace;
use crate::open_trace::OpenTrace;
use crate::progress;
use crate::ranges::{self, IdRange};
use crate::time::TimeColumn;

/// A trace that is fit to be shown.
pub struct Opened {
    archive: OpenTrace,
    definitions: Definitions,
    clock: ClockProperties,
}

pub fn open(trace: &Trace) -> Result<Opened> {
    let archive = trace.open()?;
    let definitions = archive.definitions()?;
    let clock = definitions.clock().filter(|it| it.ticks_per_second > 0);
    let clock = clock.context("the trace does not say how long a tick is")?;
    Ok(Opened {
        archive,
        clock: clock.clone(),
        definitions,
    })
}

pub struct Traced {
    trace: Opened,
    places: Places,
    request: Request,
    is_part: bool,
    ranks: Vec<IdRange>,
    timeline: Timeline,
    traffic: Traffic,
    waits: Waits,
}

impl Traced {
    pub fn read(trace: Opened, args: &Args) -> Result<Self> {
        let (archive, definitions, clock) = (&*trace.archive, &trace.definitions, &trace.clock);
        let places = Places::of(definitions);
        let request = Request {
            window: TimeColumn::new(Some(clock), false).span(args.from, args.to)?,
            locations: chosen_locations(&places, &args.rank)?,
            budget: Budget::default(),
        };
        let end = clock.global_offset.saturating_add(clock.trace_length);
        ensure!(
            *request.window.end() > clock.global_offset
                && (*request.window.start() < end || clock.trace_length == 0),
            "--from and --to name no part of the trace, which lasts {}",
            wording::seconds(clock.trace_length as f64 / clock.ticks_per_second as f64)
        );

        let mut traffic = Traffic::new(definitions, &request);
        let (waits, timeline) = progress::show("reading the trace", |progress| {
            rayon::join(
                || Waits::with_messages(archive, progress, &mut |it| traffic.add(it)),
                || Timeline::of(archive, definitions, &request, progress),
            )
        });
        let waits = waits.unwrap_or_else(|error| {
            traffic = Traffic::new(definitions, &request);
            without_waits(&error)
        });
        Ok(Self {
            trace,
            places,
            request,
            is_part: args.wants_part(),
            ranks: args.rank.clone(),
            timeline,
            traffic,
            waits,
        })
    }

    /// Reads the timeline again, with less detail.
    pub fn reduce(&mut self, divisor: usize) {
        self.request.budget = Budget::default().reduced(divisor);
        self.traffic.limit(self.request.budget.messages);
        let trace = &self.trace;
        self.timeline = progress::show("summarising further", |progress| {
            Timeline::of(&trace.archive, &trace.definitions, &self.request, progress)
        });
    }

    /// Why events are missing, in one sentence at most for each reader.
    pub fn damage(&self) -> Vec<String> {
        let mut damage = self.trace.archive.damage();
        // The timeline may have read only a part, and the search for waits may have given up.
        let of_lanes: Vec<_> = self
            .timeline
            .damage
            .iter()
            .map(|it| it.to_string())
            .collect();
        let errors = std::cmp::max_by_key(&self.waits.damage, &of_lanes, |it| it.len());
        damage.extend(errors.first().map(|first| {
            let threads = wording::of(errors.len(), "thread lacks its", "threads lack their");
            format!("the trace is damaged, so {threads} later events: {first}")
        }));
        damage
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.waits.warnings
    }

    pub fn fields(&self, regions: &mut Regions, sections: &mut Sections) -> Value {
        let (timeline, places, waits) = (&self.timeline, &self.places, &self.waits);
        let rate = self.trace.clock.ticks_per_second as f64;
        let start = i128::from(timeline.start) - i128::from(self.trace.clock.global_offset);
        let (lanes, (arrows, wait_matrices)) = rayon::join(
            || lanes::write_lanes(timeline, places, regions, &mut sections.lanes),
            || {
                let arrows =
                    lanes::write_arrows(timeline, places, &self.traffic.kept, &mut sections.arrows);
                (arrows, matrices::of_waits(waits, places))
            },
        );
        let has_lanes = lanes.get(0).is_some();
        let shown = json!({
            "ranks": ranges::list(&self.ranks),
            "ticksPerSecond": rate,
            "start": start as f64 / rate,
            "length": timeline.length,
            "isPart": self.is_part,
            "samples": timeline.lanes.iter().map(|lane| lane.samples).sum::<u64>(),
            "lanes": lanes,
            "criticalPath": lanes::critical_path(timeline, places, waits),
            "quantities": lanes::write_curves(timeline, places, rate, &mut sections.curves),
            "arrows": arrows,
            "messages": self.traffic.wanted,
        });
        let region_of = |path: usize| {
            let region = timeline.region(waits.paths[path].region)?;
            Some(regions.index(region))
        };
        json!({
            "timeline": has_lanes.then_some(shown),
            "messageMatrices": matrices::of_messages(&self.traffic, places),
            "waitMatrices": wait_matrices,
            "waits": matrices::wait_rows(waits, places, region_of),
        })
    }
}

fn chosen_locations(places: &Places, ranks: &[IdRange]) -> Result<Vec<LocationId>> {
    ranges::check("rank", ranks, 0..places.ranks().into())?;
    let chosen = places
        .all
        .iter()
        .filter(|(place, _)| ranges::allow(ranks, place.rank.into()));
    Ok(chosen.map(|&(_, location)| location).collect())
}

/// The timeline is of use without them.
fn without_waits(error: &std::io::Error) -> Waits {
    let warning = Warning::new(
        "no_waits",
        format!("messages and waits are not shown: {error}"),
    );
    Waits {
        warnings: vec![warning],
        ..Waits::default()
    }
}
