//! Replays the events of one location.

use partitur_otf2::{
    CallingContextId, Event, LocationId, MeasurementMode, Record, RegionFlag, RegionId, StringId,
};

use super::Context;
use super::metrics::Meter;
use super::samples::Frames;
use super::tree::{Argument, ArgumentValue, Callee, Node, ROOT, Step, Tree};
use super::warnings::Oddities;

/// How far down the stack a Leave that is out of order looks for its Enter.
const DEEPEST_SEARCH: usize = 1000;

/// A stretch of time in a node.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub node: usize,
    /// What ends it; undefined for a root or the place of a team.
    pub region: RegionId,
    /// When it began. `None` where the thread only passes through: its time there is not measured.
    entered: Option<u64>,
    /// Whether it was counted as a visit, or continues an earlier one.
    is_visit: bool,
}

pub(super) struct Thread<'a> {
    context: &'a Context<'a>,
    pub location: LocationId,
    pub tree: Tree,
    /// The innermost frame, and those around it.
    pub top: Frame,
    pub outer: Vec<Frame>,
    /// The visit of `MEASUREMENT OFF`, which lies on top of it all.
    pause: Option<Frame>,
    /// The latest time of any event but a parameter. Time up to here has been given to its node.
    now: u64,
    meter: Meter,
    frames: Frames,
    program: Option<StringId>,
    oddities: Oddities,
}

/// What is left of a [`Thread`] at the end of its events.
pub(super) struct Finished {
    pub location: LocationId,
    pub nodes: Vec<Node>,
    pub program: Option<StringId>,
    pub oddities: Oddities,
}

impl Frame {
    fn passing(node: usize) -> Self {
        Self {
            node,
            region: RegionId::UNDEFINED,
            entered: None,
            is_visit: false,
        }
    }
}

impl<'a> Thread<'a> {
    pub fn new(context: &'a Context, location: LocationId) -> Self {
        Self {
            context,
            location,
            tree: Tree::new(),
            top: Frame::passing(ROOT),
            outer: Vec::new(),
            pause: None,
            now: 0,
            meter: Meter::default(),
            frames: Frames::default(),
            program: None,
            oddities: Oddities::default(),
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, record: &Record) {
        match record.event {
            Event::Enter { region } => {
                self.advance(record.time);
                self.enter(region, !self.is_resumed(record));
            }
            Event::Leave { region } => {
                self.advance(record.time);
                self.leave(region);
            }
            _ => self.apply_other(record),
        }
    }

    #[inline(always)]
    fn is_resumed(&self, record: &Record) -> bool {
        (record.attributes.iter()).any(|a| Some(a.id) == self.context.resumed)
    }

    /// The node of the sampled functions at the end of `context`, below the innermost region.
    pub fn frame_node(&mut self, context: CallingContextId) -> usize {
        (self.frames).node(self.context.trace, &mut self.tree, self.top.node, context)
    }

    fn apply_other(&mut self, record: &Record) {
        let (parameter, value) = match record.event {
            Event::ParameterInt { parameter, value } => (parameter, ArgumentValue::Signed(value)),
            Event::ParameterUnsignedInt { parameter, value } => {
                (parameter, ArgumentValue::Unsigned(value))
            }
            Event::ParameterString { parameter, string } => {
                (parameter, ArgumentValue::Text(string))
            }
            ref event => {
                self.advance(record.time);
                return self.apply_timed(record, event);
            }
        };
        self.move_to_variant(Argument {
            parameter: Some(parameter),
            value,
        });
    }

    fn apply_timed(&mut self, record: &Record, event: &Event) {
        let Context { trace, metrics, .. } = self.context;
        let region_of = |context| {
            trace
                .calling_context(context)
                .map_or(RegionId::UNDEFINED, |c| c.region)
        };
        match *event {
            Event::CallingContextEnter { context, .. } => {
                let caller = trace.calling_context(context).map(|context| context.parent);
                let owner = self.frame_node(caller.unwrap_or(CallingContextId::UNDEFINED));
                self.enter_from(owner, region_of(context), !self.is_resumed(record));
            }
            Event::CallingContextLeave { context } => self.leave(region_of(context)),
            Event::CallingContextSample {
                context, generator, ..
            } => {
                let node = self.frame_node(context);
                self.frames
                    .add_sample(&self.context.sampling, node, generator);
                metrics.add_sample(&mut self.tree.nodes[node].cell, generator);
            }
            Event::MeasurementOnOff { mode } => self.set_paused(mode == MeasurementMode::OFF),
            Event::BufferFlush { stop_time } => self.flush(stop_time),
            Event::ProgramBegin { name, .. }
                if self.outer.is_empty() && self.top.entered.is_none() =>
            {
                self.program = Some(name);
                self.top = self.open(ROOT, RegionId::UNDEFINED, true);
            }
            Event::ProgramEnd { .. } => self.close_all(),
            _ => {
                let cell = &mut self.tree.nodes[self.top.node].cell;
                self.meter
                    .apply(metrics, event, cell, self.top.entered.is_some());
            }
        }
    }

    /// Gives the time up to `time` to the innermost node. Time never goes back.
    #[inline(always)]
    pub fn advance(&mut self, time: u64) {
        let elapsed = time.saturating_sub(self.now);
        self.now += elapsed;
        let frame = self.pause.as_ref().unwrap_or(&self.top);
        if frame.entered.is_some() {
            self.tree.nodes[frame.node].cell.time += elapsed;
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, region: RegionId, is_visit: bool) {
        self.enter_from(self.top.node, region, is_visit);
    }

    #[inline(always)]
    fn enter_from(&mut self, owner: usize, region: RegionId, is_visit: bool) {
        let node = self
            .tree
            .find_call(owner, region)
            .unwrap_or_else(|| self.add_call(owner, region));
        let frame = self.open(node, region, is_visit);
        self.push(frame);
        let Node {
            is_dynamic,
            variants,
            ..
        } = self.tree.nodes[node];
        if is_dynamic && is_visit {
            let value = ArgumentValue::Unsigned(u64::from(variants) + 1);
            self.move_to_variant(Argument {
                parameter: None,
                value,
            });
        }
    }

    #[cold]
    fn add_call(&mut self, owner: usize, region: RegionId) -> usize {
        let node = self.tree.step(owner, Step::Call(Callee::Region(region)));
        let definition = self.context.trace.region(region);
        self.tree.nodes[node].is_dynamic =
            definition.is_some_and(|r| r.flags.contains(RegionFlag::DYNAMIC));
        node
    }

    /// An Enter or Leave for whoever wants only the call path. It touches no node's figures.
    #[inline(always)]
    pub fn cross(&mut self, region: RegionId, is_enter: bool) {
        if is_enter {
            let known = self.tree.find_call(self.top.node, region);
            let node = known.unwrap_or_else(|| self.add_call(self.top.node, region));
            self.outer.push(self.top);
            self.top = Frame {
                node,
                region,
                entered: Some(0),
                is_visit: false,
            };
        } else if self.top.region == region && self.top.entered.is_some() {
            self.top = self.outer.pop().unwrap_or(self.top);
        } else {
            self.leave(region);
        }
    }

    /// Goes on below `node`, without measuring the time spent in `node` itself.
    pub fn pass_through(&mut self, node: usize) {
        self.push(Frame::passing(node));
    }

    #[inline(always)]
    fn leave(&mut self, region: RegionId) {
        if self.top.region == region && self.top.entered.is_some() {
            return self.pop();
        }
        self.oddities.unmatched += 1;
        let mut outer = self.outer.iter().rev().take(DEEPEST_SEARCH);
        if let Some(distance) = outer.position(|frame| frame.region == region) {
            self.unwind_to(self.outer.len().saturating_sub(distance + 2));
        }
    }

    /// Ends frames until `depth` are left around the innermost.
    pub fn unwind_to(&mut self, depth: usize) {
        while self.outer.len() > depth {
            self.pop();
        }
    }

    #[inline(always)]
    fn push(&mut self, frame: Frame) {
        self.outer.push(std::mem::replace(&mut self.top, frame));
        self.renew_pause();
    }

    #[inline(always)]
    fn pop(&mut self) {
        if let Some(outer) = self.outer.pop() {
            let frame = std::mem::replace(&mut self.top, outer);
            self.close(frame);
            self.renew_pause();
        }
    }

    #[inline(always)]
    fn open(&mut self, node: usize, region: RegionId, is_visit: bool) -> Frame {
        self.tree.nodes[node].cell.visits += u64::from(is_visit);
        Frame {
            node,
            region,
            entered: Some(self.now),
            is_visit,
        }
    }

    #[inline(always)]
    fn close(&mut self, frame: Frame) {
        if let Some(entered) = frame.entered {
            self.tree.nodes[frame.node]
                .cell
                .note_length(self.now - entered);
        }
    }

    fn open_artificial(&mut self, callee: Callee) -> Frame {
        let node = self.tree.step(self.top.node, Step::Call(callee));
        self.open(node, RegionId::UNDEFINED, true)
    }

    /// A pause goes on, as a new visit, under whatever is now innermost.
    #[inline(always)]
    fn renew_pause(&mut self) {
        if self.pause.is_some() {
            self.set_paused(false);
            self.set_paused(true);
        }
    }

    fn set_paused(&mut self, paused: bool) {
        match (self.pause, paused) {
            (None, true) => self.pause = Some(self.open_artificial(Callee::MeasurementOff)),
            (Some(pause), false) => {
                self.close(pause);
                self.pause = None;
            }
            _ => {}
        }
    }

    fn flush(&mut self, stop_time: u64) {
        let frame = self.open_artificial(Callee::BufferFlush);
        let pause = self.pause.replace(frame);
        self.advance(stop_time);
        self.close(frame);
        self.pause = pause;
    }

    fn move_to_variant(&mut self, argument: Argument) {
        let Frame {
            node,
            region,
            is_visit,
            ..
        } = self.top;
        if region == RegionId::UNDEFINED {
            return;
        }
        let (variant, is_folded) = self.tree.variant(node, argument);
        if variant != node {
            self.oddities.folded += u64::from(is_folded && is_visit);
            self.tree.nodes[node].cell.visits -= u64::from(is_visit);
            self.top = self.open(variant, region, is_visit);
        }
    }

    fn close_all(&mut self) {
        self.set_paused(false);
        let frames = self.outer.iter().chain([&self.top]);
        self.oddities.left_open +=
            frames.filter(|f| f.region != RegionId::UNDEFINED).count() as u64;
        self.unwind_to(0);
        let root = std::mem::replace(&mut self.top, Frame::passing(ROOT));
        self.close(root);
    }

    pub fn finish(mut self) -> Finished {
        // Nothing marks the end of a thread that is in no region, but its pause lasts.
        if self.pause.is_some() && self.outer.is_empty() {
            self.advance(self.context.end);
        }
        self.close_all();
        self.frames
            .finish(self.context, self.location, &mut self.tree);
        let Self {
            location,
            program,
            oddities,
            ..
        } = self;
        Finished {
            location,
            nodes: self.tree.nodes,
            program,
            oddities,
        }
    }
}
