//! The definitions that events and call trees refer to.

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

/// One entry of the journal. Strings, regions, parameters, metrics and topologies each have ids
/// that count their entries from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum Definition<'a> {
    /// Where the process runs.
    Process {
        host: &'a [u8],
        machine: &'a [u8],
    },
    /// A text that events refer to.
    String(&'a [u8]),
    Region(Region<'a>),
    /// The name alone leads to a region; only the recorder reads this.
    RegionName(&'a [u8]),
    RegionGroup {
        region: u32,
        group: &'a [u8],
    },
    Parameter {
        name: &'a [u8],
        value_type: ValueType,
    },
    Metric(Metric<'a>),
    /// A Cartesian topology, followed by its dimensions, of which `shape` is a hash.
    Topology {
        name: &'a [u8],
        shape: u32,
    },
    Dimension {
        topology: u32,
        index: u32,
        size: u32,
        periodic: bool,
        name: &'a [u8],
    },
    /// A later entry for the same location and dimension replaces this one.
    Coordinate {
        topology: u32,
        location: u32,
        dimension: u32,
        value: u32,
    },
    /// A reason to distrust the data. With the slug of a [`crate::Loss`], its first instance.
    Warning {
        slug: &'a [u8],
        text: &'a [u8],
    },
}

/// The one shape in which every definition is stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct Entry<'a> {
    pub kind: u32,
    pub numbers: [u32; 4],
    pub texts: [&'a [u8]; 3],
}

impl<'a> Definition<'a> {
    /// The stored form.
    #[inline]
    pub fn to_entry(&self) -> Entry<'a> {
        const NONE: &[u8] = &[];
        let (kind, numbers, texts) = match *self {
            Self::Process { host, machine } => (0, [0; 4], [host, machine, NONE]),
            Self::String(text) => (1, [0; 4], [text, NONE, NONE]),
            Self::Region(r) => (
                2,
                [r.line, r.role.into(), r.paradigm.into(), r.flags],
                [r.name, r.canonical_name, r.file],
            ),
            Self::RegionName(name) => (3, [0; 4], [name, NONE, NONE]),
            Self::RegionGroup { region, group } => (4, [region, 0, 0, 0], [group, NONE, NONE]),
            Self::Parameter { name, value_type } => {
                (5, [value_type as u32, 0, 0, 0], [name, NONE, NONE])
            }
            Self::Metric(m) => (6, [m.value_type as u32, 0, 0, 0], [m.name, m.unit, NONE]),
            Self::Topology { name, shape } => (7, [shape, 0, 0, 0], [name, NONE, NONE]),
            Self::Dimension {
                topology,
                index,
                size,
                periodic,
                name,
            } => (
                8,
                [topology, index, size, periodic.into()],
                [name, NONE, NONE],
            ),
            Self::Coordinate {
                topology,
                location,
                dimension,
                value,
            } => (9, [topology, location, dimension, value], [NONE; 3]),
            Self::Warning { slug, text } => (10, [0; 4], [slug, text, NONE]),
        };
        Entry {
            kind,
            numbers,
            texts,
        }
    }

    /// Reads the stored form, unless its kind is unknown.
    pub fn from_entry(entry: &Entry<'a>) -> Option<Self> {
        let ([a, b, c, d], [name, second, third]) = (entry.numbers, entry.texts);
        Some(match entry.kind {
            0 => Self::Process {
                host: name,
                machine: second,
            },
            1 => Self::String(name),
            2 => Self::Region(Region {
                name,
                canonical_name: second,
                file: third,
                line: a,
                role: b as u8,
                paradigm: c as u8,
                flags: d,
            }),
            3 => Self::RegionName(name),
            4 => Self::RegionGroup {
                region: a,
                group: name,
            },
            5 => Self::Parameter {
                name,
                value_type: ValueType::from_bits(a),
            },
            6 => Self::Metric(Metric {
                name,
                unit: second,
                value_type: ValueType::from_bits(a),
            }),
            7 => Self::Topology { name, shape: a },
            8 => Self::Dimension {
                topology: a,
                index: b,
                size: c,
                periodic: d != 0,
                name,
            },
            9 => Self::Coordinate {
                topology: a,
                location: b,
                dimension: c,
                value: d,
            },
            10 => Self::Warning {
                slug: name,
                text: second,
            },
            _ => return None,
        })
    }
}
