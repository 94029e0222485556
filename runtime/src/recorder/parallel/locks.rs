//! The events that say in which order threads got a lock.

use super::Step;
use crate::AddressMap;
use partitur_otf2::{Event, Paradigm};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// A thread that holds this many gets no events for further ones.
const MAX_HELD: usize = 64;

/// The acquisitions of each lock so far. The lock itself guards its word.
static ORDERS: AddressMap = AddressMap::new();

#[derive(Clone, Copy, Default)]
struct Hold {
    address: usize,
    lock: u32,
    order: u32,
}

/// The locks whose acquisition is in the trace. LLVM tells of a release only after it, when the
/// lock's own word may be the next holder's.
#[derive(Default)]
pub(super) struct Held {
    holds: Cell<&'static [Cell<Hold>]>,
    len: Cell<usize>,
}

impl Held {
    pub fn clear(&self) {
        self.len.set(0);
    }

    #[inline]
    fn next_free(&self) -> Option<&Cell<Hold>> {
        if self.holds.get().is_empty() {
            self.make_room();
        }
        self.holds.get().get(self.len.get())
    }

    #[cold]
    fn make_room(&self) {
        let holds: [Cell<Hold>; MAX_HELD] = std::array::from_fn(|_| Cell::default());
        partitur_spool::memory::leak(holds).inspect(|holds| self.holds.set(*holds));
    }

    #[inline]
    fn find(&self, address: usize) -> Option<&Cell<Hold>> {
        let mut holds = self.holds.get().iter().take(self.len.get());
        holds.rfind(|hold| hold.get().address == address)
    }
}

impl Step {
    /// The thread has got the lock at `address`.
    #[inline]
    pub fn acquire(&self, paradigm: Paradigm, address: usize) {
        let held = &self.state().held;
        if self.is_tracing()
            && let Some(free) = held.next_free()
            && let Some((latest, lock)) = ORDERS.entry(address)
        {
            let last = latest.load(Relaxed) as u32;
            // A recursive lock keeps its order.
            let is_again = held.find(address).is_some_and(|it| it.get().order == last);
            let order = last.wrapping_add(u32::from(!is_again));
            latest.store(order.into(), Relaxed);
            free.set(Hold {
                address,
                lock,
                order,
            });
            held.len.set(held.len.get() + 1);
            self.write(Event::ThreadAcquireLock {
                paradigm,
                lock,
                order,
            });
        }
    }

    /// The thread gives up the lock at `address`.
    #[inline]
    pub fn release(&self, paradigm: Paradigm, address: usize) {
        let held = &self.state().held;
        if let Some(hold) = held.find(address) {
            held.len.set(held.len.get() - 1);
            let last = held.holds.get().get(held.len.get()).unwrap_or(hold);
            let Hold { lock, order, .. } = hold.replace(last.get());
            self.write(Event::ThreadReleaseLock {
                paradigm,
                lock,
                order,
            });
        }
    }
}
