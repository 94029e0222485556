//! The regions in which a thread can wait.

use foldhash::HashMap;
use partitur_otf2::{Definitions, Paradigm, RegionId, RegionRole as Role, def};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Work,
    /// Any MPI function but those that follow.
    Mpi,
    /// A receive, a send, a wait or a collective operation: it returns only when others have acted.
    Blocking,
    /// A blocking collective operation over a topology's neighbours.
    Neighbours,
    Probe,
    /// Calls that return at once, and say whether a request is done or a message has come.
    Test,
    Iprobe,
    /// No region's: a loop of those that is mostly pauses.
    Pausing,
    PausingProbe,
    /// A call that may have to wait for the lock of a window.
    OneSided,
    Init,
    Finalize,
    Barrier,
    TaskWait,
    /// No waiting, but it ends one: libgomp's tasks of a `taskloop` have no events but their regions.
    Task,
    /// It creates tasks, and under libgomp waits for them.
    Taskloop,
    Lock,
    OrderedBlock,
    Condition,
    Signal,
    Join,
}

impl Class {
    fn of(region: &def::Region, name: &str) -> Self {
        // Converted traces do not always tell the paradigm.
        if region.paradigm == Paradigm::MPI
            || (region.paradigm != Paradigm::COMPILER
                && region.paradigm != Paradigm::SAMPLING
                && region.paradigm != Paradigm::USER
                && name.starts_with("MPI_"))
        {
            return Self::of_mpi(region.role, name.trim_start_matches("MPI_"));
        }
        let is_threading = matches!(region.paradigm, Paradigm::OPENMP | Paradigm::PTHREAD);
        match region.role {
            Role::BARRIER | Role::IMPLICIT_BARRIER => Self::Barrier,
            // It holds the block, and a `taskwait` for its end.
            Role::TASK_WAIT if name.starts_with("!$omp taskgroup") => Self::Work,
            Role::ORDERED_SBLOCK => Self::OrderedBlock,
            Role::TASK_WAIT => Self::TaskWait,
            Role::TASK | Role::TASK_UNTIED if is_threading => Self::Task,
            Role::LOOP if name.starts_with("!$omp taskloop") => Self::Taskloop,
            Role::CRITICAL | Role::ATOMIC | Role::ORDERED => Self::Lock,
            Role::THREAD_WAIT => Self::Join,
            _ if !is_threading => Self::Work,
            _ => match name {
                "omp_set_lock"
                | "omp_set_nest_lock"
                | "pthread_mutex_lock"
                | "pthread_mutex_timedlock"
                | "pthread_mutex_clocklock" => Self::Lock,
                "pthread_cond_wait" | "pthread_cond_timedwait" | "pthread_cond_clockwait" => {
                    Self::Condition
                }
                "pthread_cond_signal" | "pthread_cond_broadcast" => Self::Signal,
                "pthread_join" => Self::Join,
                _ => Self::Work,
            },
        }
    }

    fn of_mpi(role: Role, name: &str) -> Self {
        let is_collective = matches!(
            role,
            Role::BARRIER
                | Role::COLL_ONE2ALL
                | Role::COLL_ALL2ONE
                | Role::COLL_ALL2ALL
                | Role::COLL_OTHER
        );
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match name {
            "Init" | "Init_thread" => Self::Init,
            "Finalize" => Self::Finalize,
            "Probe" | "Mprobe" => Self::Probe,
            "Test" | "Testall" | "Testany" | "Testsome" | "Request_get_status" => Self::Test,
            "Iprobe" | "Improbe" => Self::Iprobe,
            "Put" | "Get" | "Accumulate" | "Get_accumulate" | "Fetch_and_op"
            | "Compare_and_swap" => Self::OneSided,
            _ if starts(&["Win_lock", "Win_unlock", "Win_flush"]) => Self::OneSided,
            _ if name.starts_with('I') || name.contains("_init") => Self::Mpi,
            _ if name.starts_with("Neighbor") => Self::Neighbours,
            _ if is_collective || starts(&["Recv", "Send", "Ssend", "Wait", "Win_fence"]) => {
                Self::Blocking
            }
            _ => Self::Mpi,
        }
    }

    #[inline]
    pub fn is_mpi(self) -> bool {
        use Class::*;
        self.blocks() || matches!(self, Mpi | Test | Iprobe | Init)
    }

    #[inline]
    pub fn is_poll(self) -> bool {
        matches!(self, Self::Test | Self::Iprobe)
    }

    /// Whether it is a call of MPI that meets nobody unless it has operations.
    #[inline]
    pub fn needs_operations(self) -> bool {
        matches!(self, Self::Mpi | Self::Blocking | Self::OneSided)
    }

    /// Whether it is a call of MPI that can hang when another rank dies.
    #[inline]
    pub fn blocks(self) -> bool {
        use Class::*;
        matches!(self, Blocking | Neighbours | Probe | OneSided | Finalize)
    }
}

/// The class of each region.
pub(super) struct Classes {
    dense: Vec<Class>,
    sparse: HashMap<RegionId, Class>,
}

impl Classes {
    pub fn of(trace: &Definitions) -> Self {
        let mut dense = vec![Class::Work; trace.all::<def::Region>().count() + 1];
        let mut sparse = HashMap::default();
        for region in trace.all::<def::Region>() {
            let class = Class::of(region, trace.string(region.name).unwrap_or_default());
            match dense.get_mut(region.id.0 as usize) {
                Some(place) => *place = class,
                None => _ = sparse.insert(region.id, class),
            }
        }
        Self { dense, sparse }
    }

    #[inline(always)]
    pub fn get(&self, region: RegionId) -> Class {
        let class = self.dense.get(region.0 as usize);
        *class
            .or_else(|| self.sparse.get(&region))
            .unwrap_or(&Class::Work)
    }
}
