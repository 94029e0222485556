//! The groups of MPI functions that `SCOREP_MPI_ENABLE_GROUPS` chooses from.

use std::ffi::OsStr;

use super::value::Value;

/// A set of groups of MPI functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MpiGroups(u16);

macro_rules! groups {
    ($($bit:literal $name:ident $help:literal)*) => {
        impl MpiGroups {
            $(#[doc = $help] pub const $name: Self = Self(1 << $bit);)*
            /// Every group.
            pub const ALL: Self = Self($(1 << $bit)|*);
            const SINGLE: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

groups! {
    0 CG "Communicators and groups."
    1 COLL "Collective operations."
    2 ENV "Start-up and shut-down."
    3 ERR "Error handling."
    4 EXT "Attributes, names and other external interfaces."
    5 IO "MPI-IO."
    6 MISC "Info objects, memory and handle conversion."
    7 P2P "Point-to-point communication."
    8 PERF "`MPI_Pcontrol` and the tool information interface."
    9 RMA "One-sided communication."
    10 SPAWN "Process management."
    11 TOPO "Topologies and neighbourhood collectives."
    12 TYPE "Datatypes."
    13 XREQTEST "No functions, but an event for each request that a test finds unfinished."
}

impl MpiGroups {
    /// No group.
    pub const NONE: Self = Self(0);
    /// Score-P's default.
    pub const DEFAULT: Self = Self::CG
        .with(Self::COLL)
        .with(Self::ENV)
        .with(Self::IO)
        .with(Self::P2P)
        .with(Self::RMA)
        .with(Self::TOPO);

    /// The groups of both sets.
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has every group of `other`.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether it has any group of `other`.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn named(word: &str) -> Option<Self> {
        // The events that XNONBLOCK once asked for are always there.
        let sets = [
            ("ALL", Self::ALL),
            ("DEFAULT", Self::DEFAULT),
            ("NONE", Self::NONE),
            ("NO", Self::NONE),
            ("XNONBLOCK", Self::NONE),
        ];
        let mut known = sets.iter().chain(Self::SINGLE);
        Some(known.find(|(name, _)| word.eq_ignore_ascii_case(name))?.1)
    }
}

impl Value for MpiGroups {
    const SYNTAX: &'static str = "a list of default, all, none, cg, coll, env, err, ext, io, misc, \
        p2p, perf, rma, spawn, topo, type and xreqtest";

    fn parse(text: &OsStr) -> Option<Self> {
        let words = text
            .to_str()?
            .split(|c: char| c.is_whitespace() || ",:;".contains(c));
        words
            .filter(|word| !word.is_empty())
            .try_fold(Self::NONE, |set, word| match word.strip_prefix('~') {
                Some(word) => Some(Self(set.0 & !Self::named(word)?.0)),
                None => Some(set.with(Self::named(word)?)),
            })
    }

    fn show(&self) -> String {
        let names = Self::SINGLE
            .iter()
            .filter(|(_, group)| self.contains(*group));
        match *self {
            Self::DEFAULT => "default".into(),
            Self::NONE => "none".into(),
            _ => names
                .map(|(name, _)| name.to_lowercase())
                .collect::<Vec<_>>()
                .join(","),
        }
    }
}
