//! Turns the events of one location into its lane.

use std::ops::ControlFlow;

use partitur_otf2::{
    Archive, CallingContextId, Definitions, Error, Event, LocationId, MeasurementMode, Record,
    StringId,
};

use super::calls::{Call, Longest};
use super::curves::{Metrics, Plotter};
use super::regions::{BUFFER_FLUSH, MEASUREMENT_OFF, NO_SAMPLES, PROGRAM, Regions};
use super::slices::Slicer;
use super::{Budget, Lane};
use crate::progress::Progress;

/// How far down the stack a Leave that is out of order looks for its Enter.
const DEEPEST_SEARCH: usize = 1000;
/// Ends the path of a calling context whose parents form a circle.
const DEEPEST_CONTEXT: usize = 4096;
const EVENTS_BETWEEN_NEWS: u64 = 1 << 18;

/// What the scan of every location consults.
pub(super) struct Context<'a> {
    pub trace: &'a Definitions,
    pub regions: Regions,
    pub metrics: Metrics,
    pub start: u64,
    pub length: u64,
    /// Reading stops after this tick.
    pub last_wanted: u64,
    /// For how many ticks a sample is taken to hold.
    pub patience: u64,
}

pub(super) struct Scanned {
    pub lane: Lane,
    pub program: Option<StringId>,
    /// The times of the first and the last event that were read.
    pub seen: Option<(u64, u64)>,
    pub damage: Option<Error>,
}

pub(super) fn read(
    archive: &Archive,
    context: &Context,
    location: LocationId,
    budget: Budget,
    progress: &Progress,
) -> Scanned {
    let mut scan = Scan::new(context, budget);
    let (mut first, mut count) = (None, 0);
    let outcome = archive.events(location).and_then(|mut events| {
        events.try_for_each(
            #[inline(always)]
            |record| {
                first.get_or_insert(record.time);
                if record.time > scan.expiry {
                    scan.expire();
                }
                scan.advance(record.time);
                if record.time > context.last_wanted {
                    // It tells how fast its counters rose up to the end of the window.
                    if let Event::Metric { metric, values } = record.event {
                        scan.plotter.add(metric, values, record.time);
                    }
                    return ControlFlow::Break(());
                }
                scan.apply(&record);
                count += 1;
                if count % EVENTS_BETWEEN_NEWS == 0 {
                    progress.advance(EVENTS_BETWEEN_NEWS);
                }
                ControlFlow::Continue(())
            },
        )
    });
    progress.advance(count % EVENTS_BETWEEN_NEWS);
    Scanned {
        program: scan.program,
        seen: first.map(|first| (first, scan.latest)),
        damage: outcome.err(),
        lane: scan.finish(location),
    }
}

#[derive(Clone, Copy)]
struct Frame {
    region: u32,
    start: u64,
    is_sampled: bool,
}

struct Scan<'a> {
    context: &'a Context<'a>,
    stack: Vec<Frame>,
    /// The latest time of any event, and the same from the window's start and held inside it.
    latest: u64,
    now: u64,
    calls: Longest,
    slicer: Slicer<'a>,
    plotter: Plotter<'a>,
    samples: u64,
    /// When the innermost frame, if it was sampled, is no longer believed.
    expiry: u64,
    /// The regions of a calling context, innermost first.
    path: Vec<u32>,
    program: Option<StringId>,
}

impl<'a> Scan<'a> {
    fn new(context: &'a Context, budget: Budget) -> Self {
        Self {
            context,
            stack: Vec::new(),
            latest: 0,
            now: 0,
            calls: Longest::new(budget.calls),
            slicer: Slicer::new(&context.regions, context.length, budget.slices),
            plotter: Plotter::new(
                &context.metrics,
                context.start,
                context.length,
                budget.points,
            ),
            samples: 0,
            expiry: u64::MAX,
            path: Vec::new(),
            program: None,
        }
    }

    /// Gives the time up to `time` to the innermost region. Time never goes back.
    #[inline(always)]
    fn advance(&mut self, time: u64) {
        self.latest = self.latest.max(time);
        let Context { start, length, .. } = *self.context;
        let now = time.saturating_sub(start).min(length);
        if now > self.now {
            if let Some(top) = self.stack.last() {
                self.slicer.add(top.region, self.now, now);
            }
            self.now = now;
        }
    }

    fn is_early(&self) -> bool {
        self.latest < self.context.start
    }

    #[inline(always)]
    fn apply(&mut self, record: &Record) {
        match record.event {
            Event::Enter { region } => self.push(self.context.regions.index(region)),
            Event::Leave { region } => self.leave(self.context.regions.index(region)),
            Event::Metric { metric, values } => self.plotter.add(metric, values, self.latest),
            ref event => self.apply_other(event),
        }
    }

    #[inline(never)]
    fn apply_other(&mut self, event: &Event) {
        match *event {
            Event::CallingContextSample { context, .. } => {
                self.samples += u64::from(!self.is_early());
                self.go_to(context, false);
            }
            Event::CallingContextEnter { context, .. } => self.go_to(context, true),
            Event::CallingContextLeave { context } => {
                if let Some(context) = self.context.trace.calling_context(context) {
                    self.leave(self.context.regions.index(context.region));
                }
                self.set_expiry();
            }
            Event::BufferFlush { stop_time } => {
                self.push(BUFFER_FLUSH);
                self.advance(stop_time);
                self.pop();
            }
            Event::MeasurementOnOff { mode } => match mode == MeasurementMode::OFF {
                true if !self.is_in(MEASUREMENT_OFF) => self.push(MEASUREMENT_OFF),
                true => {}
                false => self.leave(MEASUREMENT_OFF),
            },
            Event::ProgramBegin { name, .. } if self.stack.is_empty() => {
                self.program = Some(name);
                self.push(PROGRAM);
            }
            Event::ProgramEnd { .. } => self.unwind_to(0),
            _ => {}
        }
    }

    #[inline(always)]
    fn is_in(&self, region: u32) -> bool {
        self.stack.last().is_some_and(|top| top.region == region)
    }

    #[inline(always)]
    fn push(&mut self, region: u32) {
        self.push_frame(region, false);
    }

    #[inline(always)]
    fn push_frame(&mut self, region: u32, is_sampled: bool) {
        let start = self.now;
        self.stack.push(Frame {
            region,
            start,
            is_sampled,
        });
    }

    #[inline(always)]
    fn pop(&mut self) {
        if let Some(Frame { region, start, .. }) = self.stack.pop()
            && !self.is_early()
        {
            self.calls.offer(Call {
                start,
                length: self.now - start,
                region,
                depth: self.stack.len() as u32,
            });
        }
    }

    #[inline(always)]
    fn leave(&mut self, region: u32) {
        if self.is_in(region) {
            self.pop();
        } else {
            self.leave_outer(region);
        }
    }

    /// What is open inside `region` ends with it, but a pause goes on under its caller.
    fn leave_outer(&mut self, region: u32) {
        let is_paused = self.is_in(MEASUREMENT_OFF);
        let mut frames = self.stack.iter().rev().take(DEEPEST_SEARCH);
        if let Some(distance) = frames.position(|frame| frame.region == region) {
            self.unwind_to(self.stack.len() - distance - 1);
            if is_paused {
                self.push(MEASUREMENT_OFF);
            }
        }
    }

    fn unwind_to(&mut self, depth: usize) {
        while self.stack.len() > depth {
            self.pop();
        }
    }

    /// Puts the frames of `context` on the innermost region that was entered, which only its Leave
    /// ends. Sampled frames that are there already go on.
    fn go_to(&mut self, context: CallingContextId, is_entered: bool) {
        let Context { trace, regions, .. } = self.context;
        let Some(innermost) = trace.calling_context(context) else {
            return;
        };
        let entered = self.stack.iter().rposition(|frame| !frame.is_sampled);
        let (base, around) = entered.map_or((0, None), |it| (it + 1, Some(self.stack[it].region)));
        let frames = std::iter::successors(Some(innermost), |frame| {
            trace.calling_context(frame.parent.defined()?)
        });
        let frames = frames.skip(is_entered.into()).take(DEEPEST_CONTEXT);
        let sampled = frames.map(|frame| regions.index(frame.region));
        self.path.clear();
        self.path
            .extend(sampled.take_while(|&it| Some(it) != around));

        let common = (self.stack[base..].iter().zip(self.path.iter().rev()))
            .take_while(|&(frame, &region)| frame.region == region)
            .count();
        self.unwind_to(base + common);
        for inner in (0..self.path.len() - common).rev() {
            self.push_frame(self.path[inner], true);
        }
        if is_entered {
            self.push(regions.index(innermost.region));
        }
        self.set_expiry();
    }

    fn set_expiry(&mut self) {
        self.expiry = match self.stack.last() {
            Some(top) if top.is_sampled => self.latest.saturating_add(self.context.patience),
            _ => u64::MAX,
        };
    }

    /// A thread that sleeps gives no samples, and its last one must not pass for work.
    #[cold]
    fn expire(&mut self) {
        let time = std::mem::replace(&mut self.expiry, u64::MAX);
        self.advance(time);
        if !self.stack.is_empty() {
            self.push_frame(NO_SAMPLES, true);
        }
    }

    fn finish(mut self, location: LocationId) -> Lane {
        self.unwind_to(0);
        let calls = self.calls.finish();
        Lane {
            location,
            slices: (self.calls.offered > calls.len() as u64).then(|| self.slicer.finish()),
            calls,
            visits: self.calls.offered,
            shortest: self.calls.shortest,
            samples: self.samples,
            curves: self.plotter.finish(),
        }
    }
}
