//! The rules for the locks of threads.
//!
//! Acquisitions carry their order, so a location needs no other to check its own. What it cannot
//! settle is compared with the other threads of its process at the end.

use std::fmt;

use foldhash::HashMap;
use partitur_otf2::{LocationGroupId, Paradigm};

use super::Moment;
use super::judge::{Judge, flag, unpaired};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockId(u64);

impl LockId {
    #[inline(always)]
    pub fn new(paradigm: Paradigm, lock: u32) -> Self {
        Self(u64::from(paradigm.0) << 32 | u64::from(lock))
    }
}

impl fmt::Display for LockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} lock {}",
            Paradigm((self.0 >> 32) as u8),
            self.0 as u32
        )
    }
}

/// Enough of a set of orders to tell whether it covers its range exactly once.
#[derive(Clone, Copy)]
struct Orders {
    count: u64,
    least: u32,
    greatest: u32,
    /// The sum of `scatter(order + 1) - scatter(order)`, which telescopes over a whole range.
    sum: u64,
    last: Moment,
}

#[inline(always)]
fn scatter(number: u64) -> u64 {
    number
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(number | 1)
}

#[inline(always)]
fn span(least: u32, greatest: u32) -> u64 {
    scatter(u64::from(greatest) + 1).wrapping_sub(scatter(least.into()))
}

impl Orders {
    #[inline(always)]
    fn of(order: u32, last: Moment) -> Self {
        Self {
            count: 1,
            least: order,
            greatest: order,
            sum: span(order, order),
            last,
        }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        (self.least, self.greatest) = (
            self.least.min(other.least),
            self.greatest.max(other.greatest),
        );
        (self.count, self.sum) = (self.count + other.count, self.sum.wrapping_add(other.sum));
        self.last = other.last;
    }

    /// With fewer orders than their range has room for, which is allowed, there is no telling.
    fn repeats(&self) -> bool {
        let room = u64::from(self.greatest - self.least) + 1;
        let may_have_wrapped = self.count > u32::MAX.into();
        !may_have_wrapped
            && (self.count > room
                || self.count == room && self.sum != span(self.least, self.greatest))
    }
}

/// An acquisition that its location never releases, or a release that it never acquired.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Loose {
    acquisition: (LocationGroupId, LockId, u32),
    is_release: bool,
    moment: Moment,
}

struct Lock {
    order: u32,
    /// Above 1 while a recursive lock is nested.
    depth: u64,
    orders: Orders,
}

/// The locks as one location sees them.
pub struct Locks {
    process: LocationGroupId,
    locks: HashMap<LockId, Lock>,
    loose: Vec<Loose>,
}

impl Locks {
    pub fn new(process: LocationGroupId) -> Self {
        Self {
            process,
            locks: HashMap::default(),
            loose: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn acquire(&mut self, judge: &mut Judge<'_>, now: Moment, id: LockId, order: u32) {
        let Some(lock) = self.locks.get_mut(&id) else {
            self.locks.insert(
                id,
                Lock {
                    order,
                    depth: 1,
                    orders: Orders::of(order, now),
                },
            );
            return;
        };
        if lock.depth > 0 && lock.order == order {
            lock.depth += 1;
            return;
        }
        self.loose.extend(lock.unreleased(self.process, id));
        let earlier = std::mem::replace(&mut lock.order, order);
        lock.depth = 1;
        // The number may wrap.
        if order.wrapping_sub(earlier) as i32 > 0 {
            lock.orders.add(Orders::of(order, now));
        } else {
            flag!(
                judge,
                Lock,
                "acquisition {order} of {id} follows acquisition {earlier}"
            );
        }
    }

    #[inline(always)]
    pub fn release(&mut self, moment: Moment, id: LockId, order: u32) {
        match self.locks.get_mut(&id) {
            Some(lock) if lock.order == order && lock.depth > 0 => lock.depth -= 1,
            _ => self.loose.push(Loose {
                acquisition: (self.process, id, order),
                is_release: true,
                moment,
            }),
        }
    }

    pub fn finish(self) -> Unsettled {
        let Self {
            process,
            locks,
            mut loose,
        } = self;
        loose.extend(
            locks
                .iter()
                .flat_map(|(&id, lock)| lock.unreleased(process, id)),
        );
        let orders = locks
            .into_iter()
            .map(|(id, lock)| ((process, id), lock.orders));
        Unsettled {
            orders: orders.collect(),
            loose,
        }
    }
}

impl Lock {
    #[inline(always)]
    fn unreleased(&self, process: LocationGroupId, id: LockId) -> impl Iterator<Item = Loose> {
        (0..self.depth).map(move |_| Loose {
            acquisition: (process, id, self.order),
            is_release: false,
            moment: self.orders.last,
        })
    }
}

/// What is left to compare between locations.
#[derive(Default)]
pub struct Unsettled {
    orders: HashMap<(LocationGroupId, LockId), Orders>,
    loose: Vec<Loose>,
}

impl Unsettled {
    pub fn merge(&mut self, other: Self) {
        self.loose.extend(other.loose);
        for (lock, orders) in other.orders {
            let add = |known: &mut Orders| {
                known.add(Orders {
                    last: known.last.max(orders.last),
                    ..orders
                })
            };
            self.orders.entry(lock).and_modify(add).or_insert(orders);
        }
    }

    pub fn check(mut self, judge: &mut Judge<'_>) {
        for ((process, id), orders) in self.orders {
            if process.defined().is_some() && orders.repeats() {
                let Orders {
                    count,
                    least,
                    greatest,
                    last,
                    ..
                } = orders;
                flag!(
                    judge.at(last),
                    Lock,
                    "two threads share an order among the {count} acquisitions of {id}, numbered {least} to {greatest}"
                );
            }
        }
        self.loose.sort_unstable();
        for events in self.loose.chunk_by(|a, b| a.acquisition == b.acquisition) {
            let (_, id, order) = events[0].acquisition;
            let (acquisitions, releases) =
                events.split_at(events.partition_point(|event| !event.is_release));
            for release in releases.iter().skip(acquisitions.len()) {
                unpaired!(
                    judge.at(release.moment),
                    Lock,
                    "acquisition {order} of {id} is released, but not held"
                );
            }
            for acquisition in acquisitions.iter().skip(releases.len()) {
                flag!(
                    judge.at(acquisition.moment),
                    Unfinished,
                    "{id} is never released"
                );
            }
        }
    }
}
