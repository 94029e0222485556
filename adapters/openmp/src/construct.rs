//! The region of each construct in the program's code.

use partitur_interpose::is_in_library;
use partitur_otf2::{Paradigm, RegionRole};
use partitur_runtime::{AddressMap, RegionId, Step, define_any, region_at, unloads};
use partitur_spool::{Definition, Region};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

macro_rules! constructs {
    ($($name:ident $text:literal $role:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Construct { $($name),* }

        impl Construct {
            /// Its names with a line, with a function, and with neither.
            fn describe(self) -> ([&'static str; 3], RegionRole) {
                match self {$(
                    Self::$name => (
                        [
                            concat!("!$omp ", $text, " @{place}"),
                            concat!("!$omp ", $text, " @{function}"),
                            concat!("!$omp ", $text),
                        ],
                        RegionRole::$role,
                    ),
                )*}
            }
        }
    };
}

constructs! {
    Parallel "parallel" PARALLEL;
    Loop "for/do" LOOP;
    Sections "sections" SECTIONS;
    Workshare "workshare" WORKSHARE;
    Single "single" SINGLE;
    // libgomp chooses a thread and has the others wait for its values in one call.
    CopyingSingle "single" IMPLICIT_BARRIER;
    SingleBlock "single sblock" SINGLE_SBLOCK;
    Masked "masked" MASTER;
    Critical "critical" CRITICAL;
    CriticalBlock "critical sblock" CRITICAL_SBLOCK;
    Ordered "ordered" ORDERED;
    OrderedBlock "ordered sblock" ORDERED_SBLOCK;
    Atomic "atomic" ATOMIC;
    Barrier "barrier" BARRIER;
    ImplicitBarrier "implicit barrier" IMPLICIT_BARRIER;
    CreateTask "create task" TASK_CREATE;
    Task "task" TASK;
    UntiedTask "task" TASK_UNTIED;
    Taskwait "taskwait" TASK_WAIT;
    Taskgroup "taskgroup" TASK_WAIT;
    Taskloop "taskloop" LOOP;
}

/// A call that ends a function is a jump, and so seems to come from one of these.
const RUNTIMES: &str = "libgomp libomp. libomp- libiomp libpartitur.so";
/// Stands in for a handle where the address is in one of [`RUNTIMES`].
const NO_PLACE: RegionId = RegionId(RegionId::IGNORED.0 - 1);

/// By address and construct: [`unloads`] times 2^32, plus the handle.
static HANDLES: AddressMap = AddressMap::new();
/// One more than the construct of each region. An end does not say where its beginning was.
static CONSTRUCTS: [AtomicU8; 1 << 21] = [const { AtomicU8::new(0) }; _];

impl Construct {
    /// Its region at an address in the code, or 0 for an unknown one.
    #[inline]
    pub fn at(self, address: usize) -> RegionId {
        match self.find(address, false) {
            NO_PLACE => self.find(Step::place(), true),
            region => region,
        }
    }

    /// Whether `region` is one of this construct's.
    #[inline]
    pub fn has(self, region: RegionId) -> bool {
        let construct = CONSTRUCTS.get(region.index() as usize);
        construct.is_some_and(|it| it.load(Relaxed) == self as u8 + 1)
    }

    #[inline]
    fn find(self, address: usize, is_around: bool) -> RegionId {
        let key = address << 6 | usize::from(is_around) << 5 | (self as usize + 1);
        let Some((word, _)) = HANDLES.entry(key) else {
            return RegionId::IGNORED;
        };
        let (known, epoch) = (word.load(Acquire), unloads() << 32);
        if known as u32 != RegionId::UNDEFINED.0 && (known ^ epoch) >> 32 == 0 {
            return RegionId(known as u32);
        }
        let region = self.define(address, is_around);
        // Release: whoever sees the handle must also see its definition.
        word.store(epoch | u64::from(region.0), Release);
        region
    }

    #[cold]
    fn define(self, address: usize, is_around: bool) -> RegionId {
        let ([with_line, with_function, bare], role) = self.describe();
        let is_known = address != 0 && !is_in_library(address, RUNTIMES);
        let at = |name: &str| region_at(address, name.as_bytes(), role, Paradigm::OPENMP);
        let region = match (is_known, is_around) {
            (true, false) => at(with_line),
            (true, true) => at(with_function),
            (false, false) => return NO_PLACE,
            (false, true) => RegionId(define_any(Definition::Region(Region {
                name: bare.as_bytes(),
                role: role.0,
                paradigm: Paradigm::OPENMP.0,
                ..Region::default()
            }))),
        };
        let slot = CONSTRUCTS.get(region.index() as usize);
        if let Some(slot) = slot.filter(|_| region != RegionId::UNDEFINED) {
            slot.store(self as u8 + 1, Relaxed);
        }
        region
    }
}
