//! Puts operations back in the order of their start, which is the order in which MPI matches them.

use std::collections::VecDeque;

use foldhash::HashMap;

/// How many finished operations wait for an earlier request. A receive that stays posted for the
/// whole run must not hold up all others.
const MOST_HELD: usize = 512;

enum Slot<P, D> {
    Pending(u64, P),
    Done(D),
    Cancelled,
}

/// Operations that begin as a `P` and end as a `D`.
pub(crate) struct InOrder<P, D> {
    slots: VecDeque<Slot<P, D>>,
    /// The number of slots that have left at the front.
    gone: usize,
    requests: HashMap<u64, usize>,
    /// Requests that were overtaken. They come out when they end.
    overtaken: HashMap<u64, P>,
}

impl<P, D> Default for InOrder<P, D> {
    fn default() -> Self {
        Self {
            slots: VecDeque::new(),
            gone: 0,
            requests: HashMap::default(),
            overtaken: HashMap::default(),
        }
    }
}

impl<P, D> InOrder<P, D> {
    #[inline]
    pub fn begin(&mut self, request: u64, pending: P) {
        self.requests.insert(request, self.gone + self.slots.len());
        self.slots.push_back(Slot::Pending(request, pending));
    }

    /// Adds an operation that began and ended at once.
    #[inline]
    pub fn push(&mut self, done: D) {
        self.slots.push_back(Slot::Done(done));
    }

    /// Ends a request with what `finish` makes of its start, if that is known.
    #[inline]
    pub fn end(&mut self, request: u64, finish: impl FnOnce(Option<P>) -> Option<D>) {
        let Some(number) = self.requests.remove(&request) else {
            let done = finish(self.overtaken.remove(&request));
            return self.slots.extend(done.map(Slot::Done));
        };
        let slot = &mut self.slots[number - self.gone];
        if let Slot::Pending(_, pending) = std::mem::replace(slot, Slot::Cancelled)
            && let Some(done) = finish(Some(pending))
        {
            *slot = Slot::Done(done);
        }
    }

    /// The next operation whose turn has come. One that is pending for too long, or `at_end`, is
    /// shown to `give_up`, which lets it out as it is or hands it back to be overtaken.
    #[inline]
    pub fn pop(&mut self, at_end: bool, give_up: impl Fn(P) -> Result<D, P>) -> Option<D> {
        loop {
            if matches!(self.slots.front()?, Slot::Pending(..))
                && !at_end
                && self.slots.len() <= self.requests.len() + MOST_HELD.max(self.requests.len())
            {
                return None;
            }
            self.gone += 1;
            match self.slots.pop_front()? {
                Slot::Done(done) => return Some(done),
                Slot::Cancelled => {}
                Slot::Pending(request, pending) => {
                    // A later request may have taken over its id.
                    if self.requests.get(&request) == Some(&(self.gone - 1)) {
                        self.requests.remove(&request);
                    }
                    match give_up(pending) {
                        Ok(done) => return Some(done),
                        Err(pending) => drop(self.overtaken.insert(request, pending)),
                    }
                }
            }
        }
    }
}
