//! Traces of a parallel program whose messages match and whose times are consistent.
//!
//! In each step a rank computes for a random time, exchanges halos with its two neighbours in a
//! ring, and takes part in a reduction.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use partitur_otf2::*;

use super::{Trace, WORLD, location};

/// The regions before the kernels.
const REGIONS: [(&str, Paradigm, RegionRole); 9] = [
    ("main", Paradigm::COMPILER, RegionRole::FUNCTION),
    ("solve", Paradigm::COMPILER, RegionRole::FUNCTION),
    ("exchange", Paradigm::COMPILER, RegionRole::FUNCTION),
    ("MPI_Irecv", Paradigm::MPI, RegionRole::POINT2POINT),
    ("MPI_Isend", Paradigm::MPI, RegionRole::POINT2POINT),
    ("MPI_Waitall", Paradigm::MPI, RegionRole::POINT2POINT),
    ("MPI_Allreduce", Paradigm::MPI, RegionRole::COLL_ALL2ALL),
    (
        "!$omp parallel @solve.c:12",
        Paradigm::OPENMP,
        RegionRole::PARALLEL,
    ),
    (
        "!$omp implicit barrier @solve.c:30",
        Paradigm::OPENMP,
        RegionRole::IMPLICIT_BARRIER,
    ),
];
const MAIN: u32 = 0;
const SOLVE: u32 = 1;
const EXCHANGE: u32 = 2;
const IRECV: u32 = 3;
const ISEND: u32 = 4;
const WAITALL: u32 = 5;
const ALLREDUCE: u32 = 6;
const PARALLEL: u32 = 7;
const BARRIER: u32 = 8;
const KERNELS: u32 = 100;
const ALL_REGIONS: u32 = REGIONS.len() as u32 + KERNELS;

/// The longest call of a kernel, and the time between two events of MPI, in nanoseconds.
const CALL: u64 = 20_000;
const GAP: u64 = 100;

/// The shape of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Stencil {
    /// The number of MPI ranks.
    pub ranks: u32,
    /// The number of OpenMP threads in each; 1 means no OpenMP.
    pub threads: u32,
    /// About how many events there are in all.
    pub events: u64,
    /// How many kernels a thread calls in a step. With 1, nearly all events are MPI's.
    pub calls: u64,
    /// Whether a counter is read at each Enter and Leave.
    pub counter: bool,
}

struct Player {
    shape: Stencil,
    writer: EventWriter,
    time: u64,
}

impl Stencil {
    /// `ranks` of `threads` each, with 20 calls in a step and no counter.
    pub fn new(ranks: u32, threads: u32, events: u64) -> Self {
        Self {
            ranks,
            threads,
            events,
            calls: 20,
            counter: false,
        }
    }

    /// Writes the trace into `directory`. Returns its anchor file and its number of events.
    pub fn write(self, directory: &Path) -> Result<(PathBuf, u64)> {
        let named = REGIONS.map(|(name, paradigm, role)| (name.to_owned(), paradigm, role));
        let kernel = |it| {
            (
                format!("kernel_{it}"),
                Paradigm::COMPILER,
                RegionRole::FUNCTION,
            )
        };
        let regions = named.into_iter().chain((0..KERNELS).map(kernel));
        let offsets = [
            (0, 0),
            ((self.steps() + 1) * self.period(), -GAP.cast_signed()),
        ];
        let mut trace = Trace::create(directory, 1_000_000_000, offsets, regions)?;
        let all = (0..self.ranks).flat_map(|rank| (0..self.threads).map(move |it| (rank, it)));
        for (rank, thread) in all.clone() {
            let player = |writer| Player {
                shape: self,
                writer,
                time: 0,
            };
            trace.thread(rank, thread, |writer| player(writer).play(rank, thread))?;
        }
        trace.world(self.ranks)?;
        if self.threads > 1 {
            let (paradigm, threads) = (Paradigm::OPENMP, u64::from(self.threads));
            let locations = all.map(|(rank, thread)| location(rank, thread).0);
            trace.group("", GroupType::COMM_LOCATIONS, paradigm, locations)?;
            for rank in 0..u64::from(self.ranks) {
                let team = rank * threads..(rank + 1) * threads;
                trace.group("", GroupType::COMM_GROUP, paradigm, team)?;
            }
        }
        if self.counter {
            trace.counters(&["cycles"])?;
        }
        trace.close()
    }

    fn steps(self) -> u64 {
        let per_call = if self.counter { 4 } else { 2 };
        let team = if self.threads > 1 {
            2 * per_call + 2
        } else {
            0
        };
        let per_rank = 8 * per_call + 10 + u64::from(self.threads) * (self.calls * per_call + team);
        (self.events / per_rank / u64::from(self.ranks)).max(1)
    }

    /// The length of a step.
    fn period(self) -> u64 {
        self.calls * CALL + 60 * GAP
    }

    /// How long each call of a kernel takes in a step.
    fn call_length(self, rank: u32, thread: u32, step: u64) -> u64 {
        Rng::with_seed(location(rank, thread).0 ^ step << 40 ^ step >> 24).u64(CALL / 2..CALL)
    }

    /// When a rank has computed a step.
    fn computed(self, rank: u32, step: u64) -> u64 {
        let lengths = (0..self.threads).map(|thread| self.call_length(rank, thread, step));
        step * self.period() + self.calls * lengths.max().unwrap_or(0) + 12 * GAP
    }
}

impl Player {
    fn play(mut self, rank: u32, thread: u32) -> Result<u64> {
        if thread == 0 {
            self.enter(MAIN)?;
        }
        for step in 0..self.shape.steps() {
            self.compute(rank, thread, step)?;
            if thread == 0 {
                self.communicate(rank, step)?;
            }
        }
        if thread == 0 {
            self.leave(MAIN)?;
        }
        self.writer.close()
    }

    fn compute(&mut self, rank: u32, thread: u32, step: u64) -> Result<()> {
        let Stencil { threads, calls, .. } = self.shape;
        let (paradigm, team) = (Paradigm::OPENMP, CommId(rank + 1));
        self.time = step * self.shape.period() + 2 * GAP;
        if thread == 0 {
            self.enter(SOLVE)?;
        }
        if threads > 1 {
            if thread == 0 {
                self.write(Event::ThreadFork { paradigm, threads })?;
            }
            self.time = step * self.shape.period() + 4 * GAP;
            self.write(Event::ThreadTeamBegin { team })?;
            self.enter(PARALLEL)?;
        }
        let length = self.shape.call_length(rank, thread, step);
        for call in 0..calls {
            let kernel = REGIONS.len() as u32 + ((step + call) % u64::from(KERNELS)) as u32;
            self.enter(kernel)?;
            self.time += length - 2 * GAP;
            self.leave(kernel)?;
        }
        if threads > 1 {
            self.enter(BARRIER)?;
            self.time = self.shape.computed(rank, step) - 5 * GAP;
            self.leave(BARRIER)?;
            self.leave(PARALLEL)?;
            self.write(Event::ThreadTeamEnd { team })?;
            if thread == 0 {
                self.write(Event::ThreadJoin { paradigm })?;
            }
        }
        if thread == 0 {
            self.time = self.shape.computed(rank, step) - GAP;
            self.leave(SOLVE)?;
        }
        Ok(())
    }

    fn communicate(&mut self, rank: u32, step: u64) -> Result<()> {
        let (ranks, comm, bytes) = (self.shape.ranks, WORLD, 4096);
        let peers = [(rank + 1) % ranks, (rank + ranks - 1) % ranks];
        let request = |number: u32| 4 * step + u64::from(number);
        self.enter(EXCHANGE)?;
        for side in 0..2 {
            self.enter(IRECV)?;
            self.write(Event::MpiIrecvRequest {
                request: request(side),
            })?;
            self.leave(IRECV)?;
        }
        for (tag, receiver) in (0..).zip(peers) {
            self.enter(ISEND)?;
            self.write(Event::MpiIsend {
                receiver,
                comm,
                tag,
                bytes,
                request: request(2 + tag),
            })?;
            self.leave(ISEND)?;
        }
        self.enter(WAITALL)?;
        for peer in peers {
            self.time = self.time.max(self.shape.computed(peer, step) + 14 * GAP);
        }
        for (side, sender) in (0..).zip(peers) {
            self.write(Event::MpiIrecv {
                sender,
                comm,
                tag: 1 - side,
                bytes,
                request: request(side),
            })?;
            self.write(Event::MpiIsendComplete {
                request: request(2 + side),
            })?;
        }
        self.leave(WAITALL)?;
        self.leave(EXCHANGE)?;
        self.enter(ALLREDUCE)?;
        self.write(Event::MpiCollectiveBegin)?;
        self.time = (step + 1) * self.shape.period() - 2 * GAP;
        let (op, root) = (CollectiveOp::ALLREDUCE, CollectiveRoot::NONE);
        self.write(Event::MpiCollectiveEnd {
            op,
            comm,
            root,
            sent: 8,
            received: 8,
        })?;
        self.leave(ALLREDUCE)
    }

    fn enter(&mut self, region: u32) -> Result<()> {
        self.count()?;
        self.write(Event::Enter {
            region: RegionId(ALL_REGIONS - 1 - region),
        })
    }

    fn leave(&mut self, region: u32) -> Result<()> {
        self.count()?;
        self.write(Event::Leave {
            region: RegionId(ALL_REGIONS - 1 - region),
        })
    }

    fn count(&mut self) -> Result<()> {
        if !self.shape.counter {
            return Ok(());
        }
        let (metric, values) = (MetricId(0), &[(3 * self.time).into()]);
        self.writer
            .write(self.time, Event::Metric { metric, values })
    }

    fn write(&mut self, event: Event<'_>) -> Result<()> {
        self.time += GAP;
        self.writer.write(self.time - GAP, event)
    }
}
