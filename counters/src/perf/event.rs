//! One perf event, and what follows from its kind.

use perf_event::Builder;
use perf_event::events::{self, Hardware, Software};
use perf_event_open_sys::bindings::{self, PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE};

use crate::rusage::Field;

/// The processor modes in which an event counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Modes {
    pub user: bool,
    pub kernel: bool,
    pub hypervisor: bool,
}

impl Modes {
    pub const USER: Self = Self {
        user: true,
        kernel: false,
        hypervisor: false,
    };
    pub const ALL: Self = Self {
        user: true,
        kernel: true,
        hypervisor: true,
    };
}

/// What to count.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub pmu: u32,
    pub config: [u64; 3],
    /// `None` unless the user or the probe chose.
    pub modes: Option<Modes>,
    /// The processors that stand for the machine, if the PMU cannot follow a thread.
    pub cpus: Vec<i32>,
    /// The factor from counts to the unit, if the PMU gives one.
    pub scale: Option<f64>,
    /// Cleared by the probe if the kernel does not let threads read the register.
    pub try_register: bool,
}

/// The same count from outside perf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StandIn {
    Usage(Field),
    CpuTime,
}

impl Event {
    pub fn new(pmu: u32, config: [u64; 3]) -> Self {
        let try_register = pmu != PERF_TYPE_SOFTWARE;
        Self {
            pmu,
            config,
            modes: None,
            cpus: Vec::new(),
            scale: None,
            try_register,
        }
    }

    pub fn generic(kind: impl Into<events::Event>) -> Self {
        let builder = Builder::new().kind(kind);
        Self::new(builder.attrs().type_, [builder.attrs().config, 0, 0])
    }

    fn is(&self, software: Software) -> bool {
        self.pmu == PERF_TYPE_SOFTWARE && self.config[0] == software as u64
    }

    pub fn is_software(&self) -> bool {
        self.pmu == PERF_TYPE_SOFTWARE
    }

    pub fn is_clock(&self) -> bool {
        self.is(Software::CPU_CLOCK) || self.is(Software::TASK_CLOCK)
    }

    pub fn is_switches(&self) -> bool {
        self.is(Software::CONTEXT_SWITCHES)
    }

    pub fn is_all_faults(&self) -> bool {
        self.is(Software::PAGE_FAULTS)
    }

    pub fn counts_faults(&self) -> bool {
        self.is_all_faults()
            || self.is(Software::PAGE_FAULTS_MIN)
            || self.is(Software::PAGE_FAULTS_MAJ)
    }

    /// Whether any running code makes it count, so that a zero proves it broken.
    pub fn always_counts(&self) -> bool {
        use Hardware::{BRANCH_INSTRUCTIONS, CPU_CYCLES, INSTRUCTIONS, REF_CPU_CYCLES};
        let certain = [
            CPU_CYCLES,
            REF_CPU_CYCLES,
            INSTRUCTIONS,
            BRANCH_INSTRUCTIONS,
        ];
        self.pmu == PERF_TYPE_HARDWARE
            && self.modes().user
            && certain.iter().any(|&kind| kind as u64 == self.config[0])
    }

    /// The scheduler's events happen in the kernel. Limited to user mode, they would open and
    /// stay at zero, so they ignore the modifiers.
    fn happens_in_kernel(&self) -> bool {
        let cgroup_switches = u64::from(bindings::PERF_COUNT_SW_CGROUP_SWITCHES);
        self.is_switches()
            || self.is(Software::CPU_MIGRATIONS)
            || (self.is_software() && self.config[0] == cgroup_switches)
    }

    pub fn modes(&self) -> Modes {
        if self.happens_in_kernel() || !self.cpus.is_empty() {
            return Modes::ALL;
        }
        self.modes.unwrap_or(Modes::USER)
    }

    pub fn stand_in(&self) -> Option<StandIn> {
        let field = match self {
            _ if !self.cpus.is_empty() => return None,
            _ if self.is_clock() => return Some(StandIn::CpuTime),
            _ if self.is_switches() => Field::Switches,
            // `getrusage` cannot tell the modes apart.
            _ if self.modes.is_some() => return None,
            _ if self.is_all_faults() => Field::Faults,
            _ if self.is(Software::PAGE_FAULTS_MIN) => Field::MinorFaults,
            _ if self.is(Software::PAGE_FAULTS_MAJ) => Field::MajorFaults,
            _ => return None,
        };
        Some(StandIn::Usage(field))
    }

    /// The attributes of an event that counts from the moment it is opened.
    pub fn builder(&self) -> Builder<'static> {
        let modes = self.modes();
        let mut builder = Builder::new();
        builder
            .enabled(true)
            .exclude_user(!modes.user)
            .exclude_kernel(!modes.kernel)
            .exclude_hv(!modes.hypervisor);
        let attributes = builder.attrs_mut();
        attributes.type_ = self.pmu;
        attributes.config = self.config[0];
        attributes.__bindgen_anon_3.config1 = self.config[1];
        attributes.__bindgen_anon_4.config2 = self.config[2];
        builder
    }
}
