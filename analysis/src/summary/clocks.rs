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
/// A thread that runs for less than this share of its life, and of the busiest thread's time, is
/// there for something else than the work: a timer, a logger, or one that awaits signals.
const ONLY_SLEEPS: f64 = 0.02;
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
    /// The index of the seat that has the main thread's time.
    main: usize,
    /// How long the main thread ran while there was no other.
    pub serial: f64,
    /// The threads that only slept, which have no seats.
    pub sleepers: Vec<Seat>,
    /// The numbers of the threads that ran longest.
    pub busiest_threads: Vec<u32>,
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
        let mut parts = definitions.attribute(marks::SEATS)?.split(';');
        let all = parts.next()?.split(',').map(seat);
        let all = all.collect::<Option<Vec<_>>>()?;
        let (&[alone, main], others) = all.split_first_chunk()?;
        let most = others.iter().map(|it| it.ran).fold(main.ran, f64::max);
        let (sleepers, mut seats): (Vec<Seat>, _) =
            (others.iter()).partition(|it| it.ran < ONLY_SLEEPS * it.lived.min(most));
        let serial = alone.ran.min(main.ran);
        let busiest = (0..seats.len())
            .max_by(|&a, &b| seats[a].ran.total_cmp(&seats[b].ran))
            .filter(|&busiest| main.ran - serial < ONLY_WAITS * seats[busiest].ran);
        if let Some(busiest) = busiest {
            seats[busiest].ran += main.ran;
            seats[busiest].lived += alone.lived.max(main.ran);
        } else {
            seats.insert(0, main);
        }
        Some(Self {
            seats,
            waiting_main: busiest.map(|_| main),
            main: busiest.unwrap_or(0),
            serial,
            sleepers,
            busiest_threads: parts.filter_map(|number| number.parse().ok()).collect(),
        })
    }

    /// The time of all threads on processors.
    pub fn ran(&self) -> f64 {
        self.seats.iter().map(|seat| seat.ran).sum()
    }

    /// The lives of the sleepers together.
    pub fn slept(&self) -> f64 {
        self.sleepers.iter().map(|seat| seat.lived).sum()
    }

    /// Whether they say more than the regions do about a run of this length.
    pub fn tell(&self, seconds: f64) -> bool {
        let has_threads =
            self.seats.len() > 1 || self.waiting_main.is_some() || !self.sleepers.is_empty();
        has_threads && seconds > 0.0 && self.ran() >= MOSTLY_ASLEEP * seconds
    }

    /// The most and the mean that a seat ran, apart from the main thread's serial code.
    pub fn busiest_and_mean(&self) -> [f64; 2] {
        let each = self.seats.iter().enumerate();
        let each = each.map(|(index, it)| it.ran - f64::from(index == self.main) * self.serial);
        let mean = (self.ran() - self.serial) / self.seats.len() as f64;
        [each.fold(0.0, f64::max), mean]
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
        let unseated = self.slept() + self.waiting_main.map_or(0.0, |_| main_waiting);
        let waited = (regions.waiting - unseated).max(0.0);
        let computation = (self.ran() - overhead).min(rest - waited).max(0.0);
        TimeSplit {
            computation,
            waiting: rest - computation,
            idle: self.seats.len() as f64 * regions.seconds - lived,
            ..regions
        }
    }
}
