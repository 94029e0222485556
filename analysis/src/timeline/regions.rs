//! The regions of a timeline: the trace's, after some that stand for other states.

use foldhash::HashMap;
use partitur_cube::Region;
use partitur_otf2::{Definitions, RegionId, def};

use crate::marks;
use crate::summary::Activity;

/// Groups of [`Activity`], few enough to tell apart by colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The program's own work.
    Computation,
    /// MPI.
    Mpi,
    /// Managing and synchronising threads.
    Threading,
    /// Files.
    Io,
    /// The measurement itself.
    Measurement,
}

impl Kind {
    /// All, in the order of their numbers.
    pub const ALL: [Self; 5] = [
        Self::Computation,
        Self::Mpi,
        Self::Threading,
        Self::Io,
        Self::Measurement,
    ];

    /// For people.
    pub fn name(self) -> &'static str {
        [
            "computation",
            "MPI",
            "waiting and threading",
            "I/O",
            "not measured",
        ][self as usize]
    }
}

impl From<Activity> for Kind {
    fn from(activity: Activity) -> Self {
        match activity {
            Activity::Computation => Self::Computation,
            Activity::Mpi | Activity::Startup => Self::Mpi,
            Activity::Threading | Activity::Barrier | Activity::Lock => Self::Threading,
            Activity::Io | Activity::MpiIo => Self::Io,
            Activity::Measurement | Activity::Unrecorded => Self::Measurement,
        }
    }
}

/// From a ProgramBegin to its ProgramEnd.
pub(super) const PROGRAM: u32 = 0;
pub(super) const BUFFER_FLUSH: u32 = 1;
pub(super) const MEASUREMENT_OFF: u32 = 2;
/// Lies on sampled frames when samples stop coming.
pub(super) const NO_SAMPLES: u32 = 3;
const UNDEFINED: u32 = 4;
const FIRST_OTHERS: u32 = 5;

pub(super) struct Regions {
    pub list: Vec<Region>,
    pub kinds: Vec<Kind>,
    pub ids: Ids,
}

/// Finds a region of the trace in the list.
pub(super) struct Ids {
    /// The index of id 0, and how many ids follow it in order.
    first: u32,
    dense: u32,
    sparse: HashMap<RegionId, u32>,
}

impl Ids {
    #[inline(always)]
    pub fn index(&self, id: RegionId) -> Option<u32> {
        if id.0 < self.dense {
            return Some(self.first + id.0);
        }
        self.sparse.get(&id).copied()
    }
}

impl Regions {
    pub fn of(trace: &Definitions) -> Self {
        let artificial = |name: &str| Region {
            paradigm: "measurement".into(),
            role: "artificial".into(),
            ..Region::new(name)
        };
        let states = [
            marks::UNKNOWN_PROGRAM,
            "TRACE BUFFER FLUSH",
            "MEASUREMENT OFF",
            "(no samples)",
            "(undefined region)",
        ];
        let mut list = Vec::from(states.map(artificial));
        let mut kinds: Vec<_> = list.iter().map(|it| Activity::of(it).into()).collect();
        kinds[NO_SAMPLES as usize] = Kind::Measurement;
        list.extend(Kind::ALL.map(|kind| artificial(&format!("(other {})", kind.name()))));
        kinds.extend(Kind::ALL);

        let (first, mut dense, mut sparse) = (list.len() as u32, 0, HashMap::default());
        for definition in trace.all::<def::Region>() {
            if definition.id.0 == dense && sparse.is_empty() {
                dense += 1;
            } else {
                sparse.entry(definition.id).or_insert(list.len() as u32);
            }
            let region = crate::replay::region(trace, definition);
            kinds.push(Activity::of(&region).into());
            list.push(region);
        }
        Self {
            list,
            kinds,
            ids: Ids {
                first,
                dense,
                sparse,
            },
        }
    }

    #[inline(always)]
    pub fn index(&self, id: RegionId) -> u32 {
        self.ids.index(id).unwrap_or(UNDEFINED)
    }

    pub fn kind(&self, region: u32) -> Kind {
        self.kinds[region as usize]
    }

    /// Stands for the regions of `kind` that a slice does not name.
    pub fn others(kind: Kind) -> u32 {
        FIRST_OTHERS + kind as u32
    }

    pub fn name_program(&mut self, path: &str) {
        self.list[PROGRAM as usize].name = crate::wording::file_name(path).into();
    }
}
