//! What is sampled in this process, given the settings and what the kernel allows.

use crate::events::{self, DEFAULT_INTERVAL, Wish};
use crate::sources;
use partitur_config::Settings;
use partitur_counters::{Interrupt, split_list};
use partitur_runtime::stacks::{MAX_GENERATORS, internally};
use partitur_runtime::{define_any, warn};
use partitur_spool::Definition;

/// Perf events of one thread; two generators are the tick's.
pub(crate) const MAX_EVENTS: usize = MAX_GENERATORS - 2;

#[derive(Clone, Copy)]
pub(crate) struct Generator {
    pub id: u32,
    pub period: u64,
}

impl Generator {
    fn define(name: &str, period: u64, is_time: bool) -> Self {
        let name = name.as_bytes();
        let id = define_any(Definition::Generator {
            period,
            is_time,
            name,
        });
        Self { id, period }
    }
}

/// The ids of the frames that stand for no function.
pub(crate) struct Placeholders {
    pub kernel: u32,
    pub recorder: u32,
    pub incomplete: u32,
}

pub(crate) struct Plan {
    /// The clock comes first, if perf has one for us.
    pub events: Vec<(Interrupt, Generator)>,
    /// Of time in user mode.
    pub user: Generator,
    /// Of time in the kernel, which only the scheduler's tick can find.
    pub kernel: Generator,
    pub placeholders: Placeholders,
}

fn placeholder(name: &str) -> u32 {
    define_any(Definition::Module {
        path: name.as_bytes(),
        build_id: b"",
    })
}

/// The interval of the timer, and the other events that work.
fn wishes(settings: &Settings) -> (u64, Vec<(String, Interrupt, u64)>) {
    let (mut interval, mut counts, mut refusals) = (None, Vec::<(String, _, _)>::new(), Vec::new());
    for text in split_list(&settings.sampling_events, &settings.sampling_sep) {
        let taken = internally(|| events::parse(&text)).and_then(|wish| match wish {
            Wish::Time(_) if interval.is_some() => Err("there is a timer before it".into()),
            Wish::Time(nanoseconds) => {
                interval = Some(nanoseconds);
                Ok(())
            }
            Wish::Count { name, .. } if counts.iter().any(|(other, ..)| *other == name) => {
                Err("it is listed twice".into())
            }
            Wish::Count { .. } if counts.len() + 1 == MAX_EVENTS => {
                Err("there are too many events".into())
            }
            Wish::Count {
                name,
                event,
                period,
            } => match internally(|| event.open(period).map(drop)) {
                Ok(()) => {
                    counts.push((name, event, period));
                    Ok(())
                }
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    Err("this machine has no such counter".into())
                }
                Err(error) => Err(format!("perf refuses it: {error}")),
            },
        });
        refusals.extend(taken.err().map(|why| format!("{text:?}, because {why}")));
    }
    let interval = interval.unwrap_or(DEFAULT_INTERVAL);
    if !refusals.is_empty() {
        let (refusals, micros) = (refusals.join("; "), interval / 1000);
        let text = format_args!(
            "SCOREP_SAMPLING_EVENTS has an event that takes no samples: {refusals}. Time is sampled with timer@{micros}"
        );
        warn("sampling_events", text);
    }
    (interval, counts)
}

impl Plan {
    pub fn new(settings: &Settings) -> Self {
        let (interval, counts) = wishes(settings);
        let coarse = interval.max(sources::tick());
        let works = |clock: &Interrupt| clock.open(interval).is_ok();
        let clock = internally(|| Interrupt::of_perf("task-clock").ok().filter(works));
        if clock.is_none() && coarse > interval {
            let [rate, wanted] = [coarse, interval].map(|period| 1_000_000_000 / period);
            let text = format_args!(
                "perf events are denied here, so time is sampled at the kernel's tick: {rate} times a second, not {wanted}. The times are right, but coarser"
            );
            warn("sampling_rate", text);
        }
        let period = if clock.is_some() { interval } else { coarse };
        let user = Generator::define("timer", period, true);
        let counts = counts
            .into_iter()
            .map(|(name, event, period)| (event, Generator::define(&name, period, false)));
        let clock = clock.map(|clock| (clock, user));
        Self {
            events: clock.into_iter().chain(counts).collect(),
            user,
            kernel: Generator::define("timer in the kernel", coarse, true),
            placeholders: Placeholders {
                kernel: placeholder("[kernel]"),
                recorder: placeholder("[partitur]"),
                incomplete: placeholder("[incomplete stack]"),
            },
        }
    }
}
