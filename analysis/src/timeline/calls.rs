//! Keeps the longest calls of a lane.

/// One visit of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// When it began.
    pub start: u64,
    /// How long it took.
    pub length: u64,
    /// Its index in the timeline's regions.
    pub region: u32,
    /// The number of calls around it.
    pub depth: u32,
}

/// No call is longer than its caller, so what is kept is the top of the call tree.
pub(super) struct Longest {
    calls: Vec<Call>,
    most: usize,
    pub shortest: u64,
    pub offered: u64,
}

impl Longest {
    pub fn new(most: usize) -> Self {
        Self {
            calls: Vec::new(),
            most,
            shortest: 0,
            offered: 0,
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, call: Call) {
        self.offered += 1;
        if call.length >= self.shortest {
            self.calls.push(call);
            // Twice the room makes the cost of thinning a constant for each call.
            if self.calls.len() >= 2 * self.most {
                self.thin();
            }
        }
    }

    #[cold]
    fn thin(&mut self) {
        let mut lengths: Vec<_> = self.calls.iter().map(|call| call.length).collect();
        let (_, too_short, _) = lengths.select_nth_unstable_by(self.most, |a, b| b.cmp(a));
        self.shortest = too_short.saturating_add(1);
        self.calls.retain(|call| call.length >= self.shortest);
    }

    pub fn finish(&mut self) -> Vec<Call> {
        if self.calls.len() > self.most {
            self.thin();
        }
        self.calls.shrink_to_fit();
        std::mem::take(&mut self.calls)
    }
}
