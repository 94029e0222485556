//! Collective operations and barriers: the n-th of each member belong together.

use foldhash::HashMap;
use partitur_otf2::{
    CollectiveOp as Op, CollectiveRoot, CommId, Definition, Definitions, LocationGroupId, Paradigm,
    RmaWinId,
};

use super::Kind;
use super::calls::Class;
use super::notes::Meeting;
use super::stays::Mark;
use crate::messages::{InOrder, Operation, Ranks, Verb};

/// With more arrivals pending, some member has left the trace. The older operations are then
/// judged without it.
const MOST_PENDING: usize = 1 << 20;

/// Operations that all members go through in the same order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Series {
    Blocking(CommId),
    NonBlocking(CommId),
    Window(RmaWinId),
    Team(CommId),
    Init,
    Finalize,
}

/// Whose arrival a member needs.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    All,
    Root,
    /// Those of lower rank.
    Lower,
    Nobody,
}

struct Arrival<'a> {
    process: LocationGroupId,
    /// The thread and the time at which it began the operation, and the call that completed it.
    mark: Mark<'a>,
    needs: Needs,
    /// Whether it cannot end without them. If it can, only those that came before its end count.
    is_strict: bool,
    is_root: bool,
}

pub(super) struct Groups<'a> {
    trace: &'a Definitions,
    ranks: Ranks<'a>,
    counts: HashMap<(LocationGroupId, Series), u64>,
    requests: HashMap<LocationGroupId, InOrder<Mark<'a>, (CommId, Arrival<'a>)>>,
    open: HashMap<(Series, u64), Vec<Arrival<'a>>>,
    spare: Vec<Vec<Arrival<'a>>>,
    pending: usize,
    incomplete: u64,
}

impl<'a> Groups<'a> {
    pub fn new(trace: &'a Definitions) -> Self {
        Self {
            trace,
            ranks: Ranks::of(trace),
            counts: HashMap::default(),
            requests: HashMap::default(),
            open: HashMap::default(),
            spare: Vec::new(),
            pending: 0,
            incomplete: 0,
        }
    }

    pub fn barrier(&mut self, process: LocationGroupId, team: CommId, number: u64, mark: Mark<'a>) {
        self.arrive(
            Series::Team(team),
            number,
            Arrival::at_barrier(process, mark, true),
        );
    }

    pub fn life_cycle(&mut self, process: LocationGroupId, class: Class, mark: Mark<'a>) {
        let series = if class == Class::Init {
            Series::Init
        } else {
            Series::Finalize
        };
        self.arrive_next(series, Arrival::at_barrier(process, mark, false));
    }

    pub fn add(&mut self, process: LocationGroupId, it: &Operation, class: Class, mark: Mark<'a>) {
        match it.verb {
            Verb::Collective => {
                let mut arrival = self.arrival(process, it, mark);
                arrival.is_strict &= class == Class::Blocking;
                self.arrive_next(Series::Blocking(it.comm), arrival);
            }
            Verb::Fence => {
                let arrival = Arrival::at_barrier(process, mark, false);
                self.arrive_next(Series::Window(RmaWinId(it.peer)), arrival);
            }
            Verb::BeginCollective => {
                let requests = self.requests.entry(process).or_default();
                requests.begin(it.request, mark);
            }
            Verb::EndCollective => {
                let mut arrival = self.arrival(process, it, mark);
                // The event does not tell whether it is over neighbours only.
                arrival.is_strict &= !matches!(it.op, Op::ALLGATHER | Op::ALLTOALL);
                let requests = self.requests.entry(process).or_default();
                requests.end(it.request, |start| {
                    if let Some(start) = start {
                        (arrival.mark.thread, arrival.mark.time) = (start.thread, start.time);
                    }
                    Some((it.comm, arrival))
                });
                self.release(process, false);
            }
            _ => {}
        }
    }

    /// Judges what is left. Returns how many operations lacked a member.
    pub fn finish(mut self) -> u64 {
        let mut processes: Vec<_> = self.requests.keys().copied().collect();
        processes.sort_unstable();
        processes
            .into_iter()
            .for_each(|process| self.release(process, true));
        self.give_up(u64::MAX);
        self.incomplete
    }

    fn release(&mut self, process: LocationGroupId, at_end: bool) {
        while let Some((comm, arrival)) = self
            .requests
            .get_mut(&process)
            .and_then(|requests| requests.pop(at_end, Err))
        {
            self.arrive_next(Series::NonBlocking(comm), arrival);
        }
    }

    fn arrival(&mut self, process: LocationGroupId, it: &Operation, mark: Mark<'a>) -> Arrival<'a> {
        let (op, comm, root) = (it.op, it.comm, CollectiveRoot(it.peer));
        let is_within = self.trace.comm(comm).is_some();
        let is_root = match root {
            CollectiveRoot::SELF => true,
            CollectiveRoot::NONE => false,
            _ => is_within && self.ranks.peer(comm, root.0, process) == Some(process),
        };
        let needs = match op {
            _ if root == CollectiveRoot::THIS_GROUP => Needs::Nobody,
            Op::BCAST | Op::SCATTER | Op::SCATTERV => Needs::Root,
            Op::REDUCE | Op::GATHER | Op::GATHERV if !is_root => Needs::Nobody,
            Op::SCAN | Op::EXSCAN => Needs::Lower,
            _ => Needs::All,
        };
        // A member that gets no data from another need not wait for it.
        let gets_from_each = matches!(
            op,
            Op::BCAST
                | Op::SCATTER
                | Op::REDUCE
                | Op::GATHER
                | Op::SCAN
                | Op::ALLREDUCE
                | Op::ALLGATHER
                | Op::ALLTOALL
                | Op::REDUCE_SCATTER_BLOCK
        );
        let is_strict = is_within && (op == Op::BARRIER || (gets_from_each && it.bytes > 0));
        Arrival {
            process,
            mark,
            needs,
            is_strict,
            is_root,
        }
    }

    /// Whether several processes have this window, and not each its own.
    pub fn is_shared(&self, window: RmaWinId) -> bool {
        self.size(Series::Window(window)) > 1
    }

    fn size(&self, series: Series) -> usize {
        let comm = match series {
            Series::Blocking(comm) | Series::NonBlocking(comm) | Series::Team(comm) => comm,
            Series::Window(win) => self
                .trace
                .rma_win(win)
                .map(|win| win.comm)
                .unwrap_or_default(),
            Series::Init | Series::Finalize => return self.ranks.world(Paradigm::MPI).len(),
        };
        match self.trace.get(comm) {
            Some(Definition::Comm(comm)) => self.ranks.size(comm.group),
            Some(Definition::InterComm(comm)) => {
                self.ranks.size(comm.group_a) + self.ranks.size(comm.group_b)
            }
            _ => 0,
        }
    }

    fn arrive_next(&mut self, series: Series, arrival: Arrival<'a>) {
        let count = self.counts.entry((arrival.process, series)).or_default();
        let number = std::mem::replace(count, *count + 1);
        self.arrive(series, number, arrival);
    }

    fn arrive(&mut self, series: Series, number: u64, arrival: Arrival<'a>) {
        let size = self.size(series);
        if size < 2 {
            return;
        }
        let arrivals = self.open.entry((series, number));
        let arrivals = arrivals.or_insert_with(|| self.spare.pop().unwrap_or_default());
        arrivals.push(arrival);
        self.pending += 1;
        if arrivals.len() == size {
            let mut arrivals = self.open.remove(&(series, number)).unwrap_or_default();
            self.judge(series, &mut arrivals);
            self.spare.push(arrivals);
        } else if self.pending > MOST_PENDING.max(4 * size) {
            let mut times: Vec<_> = self.open.values().map(|all| all[0].mark.time).collect();
            let middle = times.len() / 2;
            self.give_up(*times.select_nth_unstable(middle).1);
        }
    }

    /// Judges the operations that began up to `time`, with the members that they have.
    fn give_up(&mut self, time: u64) {
        let old = self.open.extract_if(|_, all| all[0].mark.time <= time);
        let mut old: Vec<_> = old.collect();
        old.sort_by_key(|(_, all)| (all[0].mark.time, all[0].mark.thread));
        for ((series, _), mut arrivals) in old {
            self.incomplete += u64::from(!matches!(series, Series::Init | Series::Finalize));
            self.judge(series, &mut arrivals);
        }
    }

    fn judge(&mut self, series: Series, arrivals: &mut Vec<Arrival<'a>>) {
        let kind = match series {
            Series::Init => None,
            Series::Finalize => Some(Kind::Finalize),
            Series::Team(_) => Some(Kind::Barrier),
            _ => Some(Kind::Collective),
        };
        if let (Needs::Lower, Series::Blocking(comm) | Series::NonBlocking(comm)) =
            (arrivals[0].needs, series)
        {
            self.judge_scan(comm, arrivals);
        }
        arrivals.sort_unstable_by_key(|arrival| (arrival.mark.time, !arrival.mark.thread));
        let root = arrivals.iter().find(|arrival| arrival.is_root);
        for arrival in arrivals.iter() {
            let cause = match (arrival.needs, &arrival.mark.call) {
                (Needs::All, _) if arrival.is_strict => arrivals.last(),
                (Needs::All, Some(call)) => {
                    let in_time = arrivals.partition_point(|it| it.mark.time <= call.stay.end);
                    arrivals[..in_time].last()
                }
                (Needs::Root, _) => root,
                _ => None,
            };
            arrival.wait_for(kind, cause);
        }
        self.pending -= arrivals.len();
        arrivals.clear();
    }

    fn judge_scan(&mut self, comm: CommId, arrivals: &mut [Arrival<'a>]) {
        arrivals.sort_unstable_by_key(|arrival| arrival.process);
        let mut latest: Option<&Arrival> = None;
        for rank in 0..self.size(Series::Blocking(comm)) as u32 {
            let process = self.ranks.peer(comm, rank, LocationGroupId::UNDEFINED);
            if let Ok(index) = arrivals.binary_search_by_key(&process, |it| Some(it.process)) {
                let arrival = &arrivals[index];
                arrival.wait_for(Some(Kind::Collective), latest);
                latest = latest
                    .filter(|it| it.mark.time >= arrival.mark.time)
                    .or(Some(arrival));
            }
        }
    }
}

impl<'a> Arrival<'a> {
    fn at_barrier(process: LocationGroupId, mark: Mark<'a>, is_strict: bool) -> Self {
        Self {
            process,
            mark,
            needs: Needs::All,
            is_strict,
            is_root: false,
        }
    }

    fn wait_for(&self, kind: Option<Kind>, cause: Option<&Self>) {
        if let (Some(call), Some(Self { mark, .. })) = (&self.mark.call, cause) {
            if self.is_strict {
                call.needs(kind, Meeting::Group, mark.thread, mark.time);
            } else {
                call.may_need(kind, Meeting::Group, mark.thread, mark.time);
            }
        }
    }
}
