//! Traces of random calls, which no branch predictor learns. Their messages do not match.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use partitur_otf2::*;

use super::{Trace, WORLD};

/// What the locations do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Random nested calls.
    Calls,
    /// Two counters at each Enter and Leave, and MPI in every innermost call.
    Mix,
    /// Threads of one process, with a lock in every innermost call.
    Locks,
}

/// The shape of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    /// What happens in it.
    pub work: Work,
    /// The number of ranks, or of threads for [`Work::Locks`].
    pub locations: u32,
    /// About how many events there are in all.
    pub events: u64,
}

impl Random {
    /// The number of regions.
    pub const REGIONS: u32 = 300;

    /// Writes the trace into `directory`. Returns its anchor file and its number of events.
    pub fn write(self, directory: &Path) -> Result<(PathBuf, u64)> {
        let region = |it| (format!("f{it}"), Paradigm::COMPILER, RegionRole::FUNCTION);
        let regions = (0..Self::REGIONS).map(region);
        let offsets = [(0, 500), (1 << 42, 9_000_000)];
        let mut trace = Trace::create(directory, 2_500_000_000, offsets, regions)?;
        let Self {
            work,
            locations,
            events,
        } = self;
        let ranks = if work == Work::Locks { 1 } else { locations };
        for number in 0..locations {
            let random = Rng::with_seed(number.into());
            trace.thread(number % ranks, number / ranks, |writer| {
                Player {
                    writer,
                    work,
                    ranks,
                    random,
                    time: 0,
                    turn: 0,
                }
                .play(events / u64::from(locations))
            })?;
        }
        trace.world(ranks)?;
        trace.counters(&["cycles", "misses"])?;
        trace.close()
    }
}

struct Player {
    writer: EventWriter,
    work: Work,
    ranks: u32,
    random: Rng,
    time: u64,
    /// Counts the innermost calls.
    turn: u64,
}

impl Player {
    fn write(&mut self, event: Event<'_>) -> Result<()> {
        self.time += self.random.u64(100..250_000);
        if self.work == Work::Mix && matches!(event, Event::Enter { .. } | Event::Leave { .. }) {
            let values = &[(self.time / 3).into(), (self.time / 900).into()];
            self.writer.write(
                self.time,
                Event::Metric {
                    metric: MetricId(0),
                    values,
                },
            )?;
        }
        self.writer.write(self.time, event)
    }

    /// Two non-blocking exchanges and a blocking one, then a reduction, in random steps.
    fn communicate(&mut self) -> Result<()> {
        let (comm, tag, bytes) = (WORLD, 7, self.random.u64(..100_000));
        let (sender, receiver) = (self.random.u32(..self.ranks), self.random.u32(..self.ranks));
        let (step, first) = (self.turn % 11, self.turn / 11 * 4);
        let request = first + step % 4;
        let event = match step {
            0 | 1 => Event::MpiIrecvRequest { request },
            2 | 3 => Event::MpiIsend {
                receiver,
                comm,
                tag,
                bytes,
                request,
            },
            4 | 5 => Event::MpiIrecv {
                sender,
                comm,
                tag,
                bytes,
                request,
            },
            6 | 7 => Event::MpiIsendComplete { request },
            8 => Event::MpiSend {
                receiver,
                comm,
                tag,
                bytes,
            },
            9 => Event::MpiRecv {
                sender,
                comm,
                tag,
                bytes,
            },
            _ => {
                self.write(Event::MpiCollectiveBegin)?;
                let (op, root) = (CollectiveOp::ALLREDUCE, CollectiveRoot::NONE);
                Event::MpiCollectiveEnd {
                    op,
                    comm,
                    root,
                    sent: bytes,
                    received: bytes,
                }
            }
        };
        self.write(event)
    }

    fn innermost(&mut self) -> Result<()> {
        let (paradigm, lock, order) = (
            Paradigm::PTHREAD,
            (self.writer.location().0 >> 32) as u32,
            self.turn as u32,
        );
        match self.work {
            Work::Calls => {}
            Work::Mix => self.communicate()?,
            Work::Locks => {
                self.write(Event::ThreadAcquireLock {
                    paradigm,
                    lock,
                    order,
                })?;
                self.write(Event::ThreadReleaseLock {
                    paradigm,
                    lock,
                    order,
                })?;
            }
        }
        self.turn += 1;
        Ok(())
    }

    fn play(mut self, events: u64) -> Result<u64> {
        let (mut stack, mut is_innermost) = (Vec::new(), false);
        while self.writer.events() < events {
            match stack.pop_if(|_| self.random.bool()) {
                Some(region) => {
                    if std::mem::take(&mut is_innermost) {
                        self.innermost()?;
                    }
                    self.write(Event::Leave { region })?;
                }
                None => {
                    let region = RegionId(self.random.u32(..Random::REGIONS));
                    stack.push(region);
                    is_innermost = true;
                    self.write(Event::Enter { region })?;
                }
            }
        }
        while let Some(region) = stack.pop() {
            self.write(Event::Leave { region })?;
        }
        self.writer.close()
    }
}
