//! Waiting in a loop of tests or probes that fail.
//!
//! A loop's idle time is that in its calls, and in the gaps between them that are too short for
//! work. It is laid just before the loop's end, and from there on is one call that blocks.

use super::notes::Stay;

/// Lengths in ticks.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The longest gap that is only the loop itself.
    tight: u64,
    /// If the mean of those is above this and dwarfs the calls, they are small pieces of work.
    bare: u64,
    /// A loop that has spun for this long may lose its core, or write the trace, for `slice`.
    spinning: u64,
    slice: u64,
}

impl Limits {
    pub fn new(ticks_per_second: f64) -> Self {
        let [tight, bare, spinning, slice] =
            [5e-6, 1e-6, 200e-6, 50e-3].map(|it| (it * ticks_per_second) as u64);
        Self {
            tight,
            bare,
            spinning,
            slice,
        }
    }
}

/// A thread's polls since it last communicated.
#[derive(Default)]
pub(super) struct Loop {
    polls: u64,
    /// The end of the latest, its node, and how many Enters and Leaves the thread had by then.
    end: u64,
    pub node: usize,
    crossings: u64,
    idle: u64,
    /// Three parts of that: in calls up to a tight gap's length, in tight gaps, and in longer ones.
    calls: u64,
    gaps: u64,
    held_up: u64,
    /// The longer gaps without any region: sleep, or unmarked work.
    paused: u64,
    /// The idle time since the latest of those, or the latest work.
    spun: u64,
    /// The node of the latest probe.
    pub probe: Option<usize>,
}

impl Loop {
    #[inline]
    pub fn has_begun(&self) -> bool {
        self.polls > 0
    }

    /// One failed poll only has a look.
    #[inline]
    pub fn repeats(&self) -> bool {
        self.polls > 1
    }

    /// Adds the gap up to `time`. Says whether that was idle.
    #[inline]
    pub fn bridge(&mut self, time: u64, has_regions: bool, limits: Limits) -> bool {
        let gap = if self.has_begun() {
            time.saturating_sub(self.end)
        } else {
            0
        };
        let is_held_up = !has_regions && self.spun >= limits.spinning && gap <= limits.slice;
        let is_idle = gap <= limits.tight || is_held_up;
        self.end = time;
        if gap <= limits.tight {
            (self.idle, self.gaps) = (self.idle + gap, self.gaps + gap);
        } else if is_held_up {
            (self.idle, self.held_up) = (self.idle + gap, self.held_up + gap);
        } else if !has_regions {
            self.paused += gap;
        }
        self.spun = match gap {
            _ if gap <= limits.tight => self.spun + gap,
            // An interrupt does not use up the credit.
            _ if is_idle => self.spun.saturating_sub(gap / 64),
            _ => 0,
        };
        is_idle
    }

    /// Whether regions lie between the latest poll and the moment of this many Enters and Leaves.
    #[inline]
    pub fn has_regions_before(&self, crossings: u64) -> bool {
        crossings > self.crossings
    }

    /// Adds a poll, after [`Self::bridge`] to its start.
    #[inline]
    pub fn add(&mut self, end: u64, node: usize, crossings: u64, limits: Limits) {
        let ticks = end.saturating_sub(self.end);
        self.idle += ticks;
        // A call in which the thread gave up its core shows no spinning.
        self.spun += ticks.min(limits.tight);
        self.calls += ticks.min(limits.tight);
        (self.polls, self.end, self.node, self.crossings) = (self.polls + 1, end, node, crossings);
    }

    /// The loop as one stay, and whether that is mostly pauses, of which nothing is known.
    pub fn stay(&self, thread: u32, path: u32, limits: Limits) -> (Stay, bool) {
        let works = self.gaps / self.polls.max(1) > limits.bare && self.gaps / 4 > self.calls;
        // A thread loses its core in the calls too, which it does not if it turns to other work.
        let turns_away = self.held_up / 2 > self.idle - self.held_up;
        let is_unsure = self.repeats() && (self.paused > self.idle || works || turns_away);
        let ticks = self.idle + if is_unsure { self.paused } else { 0 };
        let (start, end) = (self.end.saturating_sub(ticks), self.end);
        (
            Stay {
                thread,
                path,
                start,
                end,
            },
            is_unsure,
        )
    }
}
