//! The rules for regions, calling contexts and parameters.

use partitur_otf2::{CallingContextId, ParameterId, ParameterType, RegionId};

use super::Moment;
use super::catalog::{Context, Table};
use super::judge::{Judge, flag, unpaired};
use super::stack::{Frame, Stack};

/// Keeps a deep stack and many stray Leaves from taking quadratic time.
const SEARCHED_FRAMES: usize = 1024;

#[derive(Default)]
pub struct Calls {
    pub stack: Stack,
    /// Regions that were open inside one that has been left. They are set aside so that one lost or
    /// early Leave is one finding, and not one for each Leave after it.
    overtaken: Vec<Frame>,
    /// Where the last calling context event left the program.
    context: CallingContextId,
}

impl Calls {
    /// An Enter or a Leave.
    #[inline(always)]
    pub fn step(
        &mut self,
        judge: &mut Judge<'_>,
        entered: Moment,
        is_enter: bool,
        region: RegionId,
    ) {
        if !self.stack.step(is_enter, Frame { region, entered }) {
            self.leave_another(judge, region);
        }
    }

    #[cold]
    fn leave_another(&mut self, judge: &mut Judge<'_>, region: RegionId) {
        if let Some(index) = self
            .overtaken
            .iter()
            .rposition(|frame| frame.region == region)
        {
            self.overtaken.remove(index);
            return;
        }
        let left = judge.catalog.label(region);
        let frames = self.stack.frames();
        let Some(innermost) = frames.last() else {
            return unpaired!(judge, Nesting, "{left} is left while no region is open");
        };
        let innermost = judge.catalog.label(innermost.region);
        unpaired!(
            judge,
            Nesting,
            "{left} is left while {innermost} is innermost"
        );
        let mut nearest = frames.iter().enumerate().rev().take(SEARCHED_FRAMES);
        if let Some((depth, _)) = nearest.find(|(_, frame)| frame.region == region) {
            self.overtaken.extend(&frames[depth + 1..]);
            self.overtaken.truncate(SEARCHED_FRAMES);
            self.stack.truncate(depth);
        }
    }

    pub fn finish(&self, judge: &mut Judge<'_>) {
        report_open(judge, &self.overtaken);
        report_open(judge, self.stack.frames());
    }

    pub fn enter_context(
        &mut self,
        judge: &mut Judge<'_>,
        context: CallingContextId,
        distance: u32,
    ) {
        self.move_to(judge, context, distance);
        if let Some(node) = judge.catalog.contexts.get(context.0) {
            self.step(judge, judge.now, true, node.region);
        }
    }

    /// Goes by the region: its context on leaving may be another, at another line.
    pub fn leave_context(&mut self, judge: &mut Judge<'_>, context: CallingContextId) {
        if let Some(node) = judge.catalog.contexts.get(context.0) {
            self.step(judge, judge.now, false, node.region);
            self.context = node.parent;
        }
    }

    pub fn move_to(&mut self, judge: &mut Judge<'_>, context: CallingContextId, distance: u32) {
        let contexts = &judge.catalog.contexts;
        let previous = std::mem::replace(&mut self.context, context);
        let Some(depth) = contexts.get(context.0).map(|node| node.depth) else {
            return;
        };
        let label = judge.catalog.label(context);
        if distance == u32::MAX {
            // Undefined: the recorder makes no claim.
        } else if distance > depth + 1 {
            flag!(
                judge,
                UnwindDistance,
                "{label} is {depth} deep, too little for the distance {distance}"
            );
        } else if let Some(kept @ 1..) = depth.checked_sub(distance)
            && ancestor(contexts, context, kept) != ancestor(contexts, previous, kept)
        {
            let previous = judge.catalog.label(previous);
            unpaired!(
                judge,
                UnwindDistance,
                "{distance} steps up from {label} is no part of {previous}"
            );
        }
    }

    pub fn parameter(&self, judge: &mut Judge<'_>, id: ParameterId, found: ParameterType) {
        let label = judge.catalog.label(id);
        if let Some(stated) = judge
            .catalog
            .definitions
            .parameter(id)
            .map(|parameter| parameter.kind)
            && stated != found
        {
            flag!(judge, Parameter, "{label} is a {stated}, not a {found}");
        }
        if self.stack.frames().is_empty() {
            flag!(judge, StrayEvent, "{label} is set while no region is open");
        }
    }
}

/// The context at `depth` on the path to `context`.
fn ancestor(
    contexts: &Table<Context>,
    mut context: CallingContextId,
    depth: u32,
) -> Option<CallingContextId> {
    loop {
        let node = contexts.get(context.0)?;
        if node.depth <= depth {
            return (node.depth == depth).then_some(context);
        }
        context = node.parent;
    }
}

pub fn report_open(judge: &mut Judge<'_>, frames: &[Frame]) {
    for frame in frames {
        let label = judge.catalog.label(frame.region);
        flag!(
            judge.at(frame.entered),
            OpenRegion,
            "{label} is entered and never left"
        );
    }
}
