//! How calls on files are classed and added up, from the recorder to the profile's attributes.

use std::fmt;

/// The id of descriptors among the I/O paradigms, after [`crate::MPI_IO`].
pub const POSIX: u8 = 1;
/// The id of C streams.
pub const STREAMS: u8 = 2;

/// In events, the ids of [`crate::Definition::IoHandle`] count from here, above those of MPI.
pub const FIRST_HANDLE: u32 = 1 << 22;

/// The name that stands for all files past the limit of names.
pub const OTHER_FILES: &str = "(others)";

/// The profile has one attribute for each file and interface. Its key goes on with the interface,
/// `::` and the path. Its value is the number of processes and then [`Tally`]s, with spaces between.
pub const ATTRIBUTE_PREFIX: &str = "partitur::io::";

/// A region's paradigm in a profile, from its `paradigm` and `role` there. OTF2 has none for I/O.
pub fn paradigm_name(paradigm: &'static str, role: &str) -> &'static str {
    match paradigm {
        "none" if role.starts_with("file io") => "io",
        other => other,
    }
}

/// What a call does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    Flush,
    /// Opening, closing, seeking, locking and so on.
    Other,
}

const ACCESSES: [(Access, &str); 4] = [
    (Access::Read, "read"),
    (Access::Write, "write"),
    (Access::Flush, "flush"),
    (Access::Other, "other"),
];

/// The calls on a file that are added up together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Class {
    /// Whether they are MPI's.
    pub is_mpi: bool,
    /// What they do.
    pub access: Access,
    /// They ask for at most 2 to this power bytes, and for more than half as many.
    pub size: u8,
}

impl Class {
    /// The class of a request for `bytes`.
    #[inline(always)]
    pub fn new(is_mpi: bool, access: Access, bytes: u64) -> Self {
        let size = (u64::BITS - bytes.saturating_sub(1).leading_zeros()).min(63) as u8;
        Self {
            is_mpi,
            access,
            size,
        }
    }

    /// The stored form.
    #[inline(always)]
    pub fn to_word(self) -> u64 {
        u64::from(self.is_mpi) << 8 | (self.access as u64) << 6 | u64::from(self.size)
    }

    /// Reads the stored form.
    pub fn of_word(word: u64) -> Self {
        Self {
            is_mpi: word >> 8 & 1 != 0,
            access: ACCESSES[(word >> 6) as usize % 4].0,
            size: word as u8 % 64,
        }
    }
}

/// The sums of one class. As text: `read,12,3,9000,4711`, in the order of the fields.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub struct Tally {
    pub access: Access,
    /// See [`Class::size`].
    pub size: u8,
    pub calls: u64,
    pub bytes: u64,
    pub nanoseconds: u64,
}

impl Tally {
    /// Reads those that `text` lists, and skips other words.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        text.split(' ').filter_map(|word| {
            let mut fields = word.split(',');
            let name = fields.next()?;
            let mut number = || fields.next()?.parse::<u64>().ok();
            Some(Self {
                access: ACCESSES.iter().find(|(_, known)| *known == name)?.0,
                size: number().filter(|&size| size < 64)? as u8,
                calls: number()?,
                bytes: number()?,
                nanoseconds: number()?,
            })
        })
    }

    /// Adds the sums of the same class.
    pub fn add(&mut self, more: &Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.nanoseconds = self.nanoseconds.saturating_add(more.nanoseconds);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, size) = (ACCESSES[self.access as usize].1, self.size);
        let (calls, bytes, time) = (self.calls, self.bytes, self.nanoseconds);
        write!(f, "{name},{size},{calls},{bytes},{time}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_class_ends_at_its_power_of_two() {
        let sizes = [0, 1, 2, 4096, 4097, u64::MAX];
        let classes = sizes.map(|bytes| Class::new(true, Access::Flush, bytes));
        assert_eq!(classes.map(|class| class.size), [0, 0, 1, 12, 13, 63]);
        assert_eq!(classes.map(|it| Class::of_word(it.to_word())), classes);
    }

    #[test]
    fn tallies_survive_their_text_and_damage_spoils_only_its_own() {
        let mut seed = 1_u64;
        let mut next = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            seed >> (seed >> 58)
        };
        for _ in 0..1000 {
            let tally = Tally {
                access: ACCESSES[next() as usize % 4].0,
                size: (next() % 64) as u8,
                calls: next(),
                bytes: next(),
                nanoseconds: next(),
            };
            let text = format!("2 read,64,1,1,1 write,1,1 {tally} seek,1,1,1,1 read,1,-1,1,1");
            assert_eq!(Vec::from_iter(Tally::all_in(&text)), [tally]);
        }
    }
}
