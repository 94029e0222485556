//! The definitions that events and call trees refer to.

use crate::counter::{Counter, Scope};
use crate::entry::{Entry, Field, NUMBERS, Packer};

/// The type of a parameter or a metric.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum ValueType {
    Signed,
    Unsigned,
    /// For metrics only.
    Float,
    /// For parameters only; the value is a string's id.
    Text,
}

impl ValueType {
    /// The type whose number is in the two lowest bits.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        [Self::Signed, Self::Unsigned, Self::Float, Self::Text][bits as usize % 4]
    }

    /// Adds two values that are given as their bit patterns.
    #[inline]
    pub fn add(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            _ => a.wrapping_add(b),
        }
    }
}

/// A region. `role`, `paradigm` and `flags` have OTF2's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct Region<'a> {
    pub name: &'a [u8],
    /// Empty if it equals the name.
    pub canonical_name: &'a [u8],
    pub file: &'a [u8],
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
    pub flags: u32,
}

impl<'a> Region<'a> {
    /// The canonical name, or else the name.
    pub fn canonical_name(&self) -> &'a [u8] {
        if self.canonical_name.is_empty() {
            self.name
        } else {
            self.canonical_name
        }
    }
}

/// A metric that the program sets.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct Metric<'a> {
    pub name: &'a [u8],
    pub unit: &'a [u8],
    pub value_type: ValueType,
}

impl Field<'_> for ValueType {
    fn put(self, packer: &mut Packer) {
        (self as u32).put(packer);
    }

    fn take(packer: &mut Packer) -> Self {
        Self::from_bits(u32::take(packer))
    }
}

impl Field<'_> for Scope {
    fn put(self, packer: &mut Packer) {
        (self as u32).put(packer);
    }

    fn take(packer: &mut Packer) -> Self {
        Self::from_bits(u32::take(packer))
    }
}

impl Field<'_> for i32 {
    fn put(self, packer: &mut Packer) {
        self.cast_unsigned().put(packer);
    }

    fn take(packer: &mut Packer) -> Self {
        u32::take(packer).cast_signed()
    }
}

/// Stores a struct as its fields.
macro_rules! fields {
    ($name:ident { $($field:ident),* }) => {
        impl<'a> Field<'a> for $name<'a> {
            #[inline(always)]
            fn put(self, packer: &mut Packer<'a>) {
                $(self.$field.put(packer);)*
            }

            fn take(packer: &mut Packer<'a>) -> Self {
                Self { $($field: Field::take(packer)),* }
            }
        }
    };
}
fields!(Region {
    name,
    canonical_name,
    file,
    line,
    role,
    paradigm,
    flags
});
fields!(Counter {
    name,
    unit,
    description,
    value_type,
    scope,
    source,
    mode,
    base,
    occurrence,
    exponent
});
fields!(Metric {
    name,
    unit,
    value_type
});

/// A reference to no definition.
pub const NONE: u32 = u32::MAX;

macro_rules! definitions {
    ($(
        $(#[$doc:meta])*
        $number:literal $name:ident
        $(($only:ident: $only_type:ty))?
        $({ $($field:ident: $type:ty $(=> $target:ident)?),* $(,)? })?
    )*) => {
        /// One entry of the journal. Each kind has ids that count its entries from 0.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs)]
        pub enum Definition<'a> {
            $($(#[$doc])* $name $(($only_type))? $({ $($field: $type),* })?,)*
        }

        /// The kinds of [`Definition`]. Their numbers are part of the layout.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[allow(missing_docs)]
        pub enum Kind {
            $($name = $number,)*
        }

        impl<'a> Definition<'a> {
            /// Its kind.
            #[inline(always)]
            pub fn kind(&self) -> Kind {
                match self { $(Self::$name { .. } => Kind::$name,)* }
            }

            /// The stored form.
            #[inline(always)]
            pub fn to_entry(&self) -> Entry<'a> {
                let mut packer = Packer::new(Entry { kind: self.kind() as u32, numbers: [0; NUMBERS], texts: [&[]; 3] });
                match *self {
                    $(Self::$name $(($only))? $({ $($field),* })? => {
                        $($only.put(&mut packer);)?
                        $($($field.put(&mut packer);)*)?
                    })*
                }
                packer.entry
            }

            /// Reads the stored form, unless its kind is unknown.
            #[inline]
            pub fn from_entry(entry: &Entry<'a>) -> Option<Self> {
                let packer = &mut Packer::new(*entry);
                match entry.kind {
                    $($number => Some(Self::$name $((<$only_type>::take(packer)))? $({ $($field: Field::take(packer)),* })?),)*
                    _ => None,
                }
            }

            /// The same with each reference but [`NONE`] replaced, unless `map` does not know one.
            #[inline]
            #[allow(unused_variables, unused_mut)]
            pub fn map_references(mut self, map: impl Fn(Kind, u32) -> Option<u32>) -> Option<Self> {
                match &mut self {
                    $(Self::$name $(($only))? $({ $($field),* })? => {
                        $($($(if *$field != NONE {
                            *$field = map(Kind::$target, *$field)?;
                        })?)*)?
                    })*
                }
                Some(self)
            }
        }
    };
}

// A definition has room for eight numbers, of which a `u64` takes two, and for three texts.
// `=> Kind` marks the id of an earlier definition. Equal definitions of different processes become
// one, so whatever tells two things apart must be in their fields.
definitions! {
    /// A text that events refer to.
    0 String(text: &'a [u8])
    1 Region(region: Region<'a>)
    2 RegionGroup { region: u32 => Region, group: &'a [u8] }
    3 Parameter { name: &'a [u8], value_type: ValueType }
    4 Metric(metric: Metric<'a>)
    /// A Cartesian topology, followed by its dimensions, of which `shape` is a hash.
    5 Topology { name: &'a [u8], shape: u32 }
    6 Dimension { topology: u32 => Topology, index: u32, size: u32, periodic: bool, name: &'a [u8] }
    7 Counter(counter: Counter<'a>)
    /// A descriptor or a C stream. Whatever opens the same file under the same number uses it again.
    /// Only an inherited one has `mode` and `status`. See [`crate::io::FIRST_HANDLE`].
    8 IoHandle { file: u32 => File, parent: u32 => MpiFileHandle, paradigm: u8, descriptor: u32, is_directory: bool, is_inherited: bool, mode: u8, status: u32 }

    /// The last piece of a list of world ranks; see [`crate::ranks`].
    10 Ranks { earlier: u32 => Ranks, runs: &'a [u8] }
    /// `kind` is OTF2's group type. The first is the list of locations that the others pick from.
    11 MpiGroup { kind: u8, ranks: u32 => Ranks }
    /// `sequence` counts those that agree in all else. Only an inter-communicator has `remote`.
    12 MpiComm { parent: u32 => MpiComm, group: u32 => MpiGroup, remote: u32 => MpiGroup, tag: u32, sequence: u32, is_announced: bool, name: &'a [u8] }
    13 MpiCommName { comm: u32 => MpiComm, name: &'a [u8] }
    14 MpiWindow { comm: u32 => MpiComm, sequence: u32, name: &'a [u8] }
    15 MpiWindowName { window: u32 => MpiWindow, name: &'a [u8] }
    16 File { path: &'a [u8] }
    17 MpiFileHandle { file: u32 => File, comm: u32 => MpiComm, sequence: u32 }
    /// Some communication is missing from the trace, or is in it and never took place.
    18 MpiGap {}
    /// Threads of one process; `members` lists the indices of their locations.
    20 Team { paradigm: u8, rank: u32, parent: u32 => Team, members: u32 => Ranks }
    /// Some location's events have this many ids of teams.
    21 TeamIds { most: u32 }
    /// A source of samples: one for each `period` nanoseconds of processor time, or else events.
    22 Generator { period: u64, is_time: bool, name: &'a [u8] }
    23 SourceLine { line: u32, file: &'a [u8] }
    /// The collector's calling context: `region`, stopped at `line`.
    30 Context { parent: u32 => Context, region: u32 => Region, line: u32 => SourceLine }
    /// The symbol that the recording process has found for a region's [`crate::Code`].
    25 Symbol { region: u32 => Region, name: &'a [u8] }
    /// The collector's sum of the visits that a process has counted and not timed.
    26 Demoted { region: u32 => Region, rank: u32, visits: u64 }

    // From 32 on: facts about the recording process, which are not unified.
    /// Where the process runs. Always the first entry.
    32 Process { host: &'a [u8], machine: &'a [u8] }
    /// The name alone leads to a region; only the recorder reads this.
    33 RegionName(name: &'a [u8])
    /// A later entry for the same location and dimension replaces this one.
    34 Coordinate { topology: u32 => Topology, location: u32, dimension: u32, value: u32 }
    /// A reason to distrust the data. With the slug of a [`crate::Loss`], its first instance.
    35 Warning { slug: &'a [u8], text: &'a [u8] }
    /// A thread may use these of the cores from 64 times `word` on; `visit_cost` is the ticks that
    /// recording a thousand visits takes.
    43 Machine { word: u32, cores: u64, visit_cost: u64 }
    /// The main thread was ready and had no core for this much of the run.
    46 CoreWait { percent: u32 }
    /// A thread was measured from `began` to `ended` on the monotonic clock, and `ran` on a
    /// processor for this many of those nanoseconds.
    42 ThreadLife { location: u32, began: u64, ended: u64, ran: u64 }
    /// What the main thread's processor clock showed as another thread's life began and ended.
    40 MainBeside { before: u64, after: u64 }
    /// A file that stack frames are in; a path in square brackets is the name of a frame without one.
    41 Module { path: &'a [u8], build_id: &'a [u8] }
    /// `team` and `parent` are ids in events; see [`crate::layout::threads`].
    44 TeamMember { team: u32, parent: u32, index: u32, location: u32 }
    /// An OpenMP worker, with its number in its first team.
    45 Worker { location: u32, number: u32 }
    /// Values of asynchronous counters, as a row of [`crate::counter::Sample`]s.
    47 Samples { location: u32, samples: &'a [u8] }
    /// The process is a rank of an MPI job.
    36 Rank { rank: u32, size: u32 }
    /// A working directory; only the recorder reads this.
    38 Directory(path: &'a [u8])
    /// What rank 0's clock showed when this one showed `local`, and how fast rank 0's runs.
    37 ClockSync { local: u64, global: u64, ticks_per_second: u64 }

    // From 48 on: what the collector says about a process to the other collectors.
    /// Some thread has recorded the counter.
    61 CounterUse { counter: u32 => Counter, is_estimate: bool }
    /// Some process has recorded its allocations.
    55 HeapUse {}
    /// The last member of a metric class.
    62 CounterMember { earlier: u32 => CounterMember, counter: u32 => Counter }
    /// A metric class, or an instance of `class` that `recorder` has recorded for `thread`.
    63 CounterStream { members: u32 => CounterMember, occurrence: u8, class: u32 => CounterStream, rank: u32, recorder: u32, thread: u32 }
    /// The last parameter of a call path; `string` is the value of a text parameter.
    48 Argument { earlier: u32 => Argument, parameter: u32 => Parameter, string: u32 => String, value: u64, is_folded: bool }
    /// The root has neither a parent nor a region.
    49 CallPath { parent: u32 => CallPath, region: u32 => Region, arguments: u32 => Argument }
    /// Times are on the experiment's clock; `pid` is 0 for a rank that left no data.
    50 ProcessSummary { rank: u32, pid: u32, program: u32 => Region, is_rank: bool, start: u64, end: u64, host: &'a [u8], machine: &'a [u8] }
    /// Follows the summary of its process.
    51 LocationSummary { rank: u32, index: u32, events: u64, lacks_samples: bool, name: &'a [u8] }
    /// What one process did with a file, as a row of [`crate::io::Tally`]s.
    54 FileUse { file: u32 => File, is_mpi: bool, rank: u32, tallies: &'a [u8] }
    52 Place { topology: u32 => Topology, rank: u32, location: u32, dimension: u32, value: u32 }
    58 MachineSummary { rank: u32, word: u32, cores: u64, visit_cost: u64 }
    /// What the threads of a process ran, as the attribute `partitur::seats` has it.
    56 Seats { rank: u32, text: &'a [u8] }
    59 CoreWaitSummary { rank: u32, percent: u32 }
    /// The sampled time of a process in one line; [`NONE`] for all that has no line.
    57 SampledLine { line: u32 => SourceLine, region: u32 => Region, rank: u32, ticks: u64 }
    53 Distrust { rank: u32, count: u64, was_printed: bool, slug: &'a [u8], text: &'a [u8] }
}

impl Kind {
    /// Every kind's number is below this.
    pub const ROOM: usize = 64;

    /// Whether definitions of this kind mean something to other processes.
    pub fn is_shared(self) -> bool {
        !(32..48).contains(&(self as u32))
    }
}
