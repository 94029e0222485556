//! What the kernel's clocks say of a process's threads.
//!
//! Most ways to block, such as Rust's locks, barriers and semaphores, leave no region. So for plain
//! threads only the time on a processor tells work from waiting.

use partitur_cube::Definitions;

use super::split::{Factors, TimeSplit};
use crate::marks;

/// A main thread that runs for less than this share of the busiest thread's time beside the
/// others only starts and awaits them.
const ONLY_WAITS: f64 = 0.05;
/// If all threads together run for less than this share of the run, processors do not limit it.
const MOSTLY_ASLEEP: f64 = 0.25;

/// The seconds of one thread, or of threads that took each other's place.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub ran: f64,
    pub lived: f64,
}

pub(super) struct Clocks {
    /// One for each thread that could work at once.
    pub seats: Vec<Seat>,
    /// The main thread, if it has no seat of its own. What it ran is in that of the busiest.
    pub waiting_main: Option<Seat>,
}

impl Clocks {
    pub fn of(definitions: &Definitions) -> Option<Self> {
        let seconds = |text: &str| Some(text.parse::<u64>().ok()? as f64 / 1e9);
        let seat = |text: &str| {
            let (ran, lived) = text.split_once('/')?;
            Some(Seat {
                ran: seconds(ran)?,
                lived: seconds(lived)?,
            })
        };
        let (alone, seats) = definitions.attribute(marks::SEATS)?.split_once(',')?;
        let (alone, mut seats) = (
            seconds(alone)?,
            seats.split(',').map(seat).collect::<Option<Vec<_>>>()?,
        );
        let (&mut main, others) = seats.split_first_mut()?;
        let busiest = others.iter_mut().max_by(|a, b| a.ran.total_cmp(&b.ran));
        let waiting_main = busiest
            .filter(|it| main.ran - alone < ONLY_WAITS * it.ran)
            .map(|busiest| {
                busiest.ran += main.ran;
                busiest.lived += alone.max(main.ran);
                main
            });
        seats.drain(..usize::from(waiting_main.is_some()));
        Some(Self {
            seats,
            waiting_main,
        })
    }

    /// The time of all threads on processors.
    pub fn ran(&self) -> f64 {
        self.seats.iter().map(|seat| seat.ran).sum()
    }

    /// Whether efficiencies mean something for a run of this length.
    pub fn are_parallel(&self, seconds: f64) -> bool {
        self.seats.len() > 1 && seconds > 0.0 && self.ran() >= MOSTLY_ASLEEP * seconds
    }

    pub fn factors(&self, seconds: f64) -> Option<Factors> {
        let useful = self.seats.iter().map(|seat| seat.ran.min(seconds));
        Factors::of(&Vec::from_iter(useful), seconds)
    }

    /// Corrects a split of the time in regions. The main thread has `main_waiting` of its waiting.
    pub fn split(&self, regions: TimeSplit, main_waiting: f64) -> TimeSplit {
        let lived: f64 = self
            .seats
            .iter()
            .map(|seat| seat.lived.min(regions.seconds))
            .sum();
        let overhead = regions.openmp_overhead + regions.measurement;
        let rest = (lived - overhead - regions.io).max(0.0);
        let waited = regions.waiting - self.waiting_main.map_or(0.0, |_| main_waiting);
        let computation = (self.ran() - overhead).min(rest - waited).max(0.0);
        TimeSplit {
            computation,
            waiting: rest - computation,
            idle: self.seats.len() as f64 * regions.seconds - lived,
            ..regions
        }
    }
}
