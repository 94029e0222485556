//! The open regions of one task.

use partitur_otf2::RegionId;

use super::Moment;

#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub region: RegionId,
    pub entered: Moment,
}

/// A stack that keeps its unused slots, so that pushing and popping can be the same instructions.
/// Whether an Enter or a Leave comes next is what a processor predicts worst in a trace.
#[derive(Default)]
pub struct Stack {
    slots: Vec<Frame>,
    depth: usize,
}

impl Stack {
    /// Outermost first.
    pub fn frames(&self) -> &[Frame] {
        &self.slots[..self.depth]
    }

    pub fn truncate(&mut self, depth: usize) {
        self.depth = self.depth.min(depth);
    }

    /// Pushes `frame`, or pops a frame of the same region. Returns false if that is not on top.
    #[inline(always)]
    pub fn step(&mut self, is_push: bool, frame: Frame) -> bool {
        let depth = self.depth;
        if depth >= self.slots.len() {
            self.grow();
        }
        self.slots[depth] = frame;
        let is_on_top = (depth > 0) & (self.slots[depth.saturating_sub(1)].region == frame.region);
        let is_pop = !is_push & is_on_top;
        self.depth = depth + usize::from(is_push) - usize::from(is_pop);
        self.depth != depth
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize(2 * self.depth + 4, Frame::default());
    }
}
