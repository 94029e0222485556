//! The fields that OTF2 1.x had, and what they mean in today's terms.

use crate::{GroupFlag, GroupType, Paradigm, RegionFlag, RegionRole, StringId, Value};

type RegionMeaning = (RegionRole, Paradigm, RegionFlag);

/// Indexed by the region kind of OTF2 1.0.
const REGION_KINDS: [RegionMeaning; 36] = {
    use RegionRole as R;
    const fn plain(role: R, paradigm: Paradigm) -> RegionMeaning {
        (role, paradigm, RegionFlag::NONE)
    }
    const fn omp(role: R) -> RegionMeaning {
        plain(role, Paradigm::OPENMP)
    }
    const fn mpi(role: R) -> RegionMeaning {
        plain(role, Paradigm::MPI)
    }
    let dynamic_phase = RegionFlag(RegionFlag::DYNAMIC.0 | RegionFlag::PHASE.0);
    [
        plain(R::UNKNOWN, Paradigm::UNKNOWN),
        plain(R::FUNCTION, Paradigm::UNKNOWN),
        plain(R::LOOP, Paradigm::USER),
        plain(R::FUNCTION, Paradigm::UNKNOWN),
        plain(R::FILE_IO, Paradigm::USER),
        omp(R::PARALLEL),
        omp(R::LOOP),
        omp(R::SECTIONS),
        omp(R::SECTION),
        omp(R::WORKSHARE),
        omp(R::SINGLE),
        omp(R::MASTER),
        omp(R::CRITICAL),
        omp(R::ATOMIC),
        omp(R::BARRIER),
        omp(R::IMPLICIT_BARRIER),
        omp(R::FLUSH),
        omp(R::CRITICAL_SBLOCK),
        omp(R::SINGLE_SBLOCK),
        omp(R::WRAPPER),
        omp(R::TASK),
        omp(R::TASK_WAIT),
        mpi(R::BARRIER),
        mpi(R::COLL_ONE2ALL),
        mpi(R::COLL_ALL2ONE),
        mpi(R::COLL_ALL2ALL),
        mpi(R::COLL_OTHER),
        plain(R::CODE, Paradigm::USER),
        (R::CODE, Paradigm::USER, RegionFlag::DYNAMIC),
        (R::CODE, Paradigm::USER, dynamic_phase),
        (R::LOOP, Paradigm::USER, RegionFlag::DYNAMIC),
        (R::FUNCTION, Paradigm::USER, RegionFlag::DYNAMIC),
        (R::LOOP, Paradigm::USER, dynamic_phase),
        omp(R::TASK_CREATE),
        omp(R::ORDERED),
        omp(R::ORDERED_SBLOCK),
    ]
};

/// Indexed by the group kind of OTF2 1.1.
const GROUP_KINDS: [(GroupType, Paradigm); 7] = [
    (GroupType::UNKNOWN, Paradigm::UNKNOWN),
    (GroupType::LOCATIONS, Paradigm::UNKNOWN),
    (GroupType::REGIONS, Paradigm::UNKNOWN),
    (GroupType::METRIC, Paradigm::UNKNOWN),
    (GroupType::COMM_GROUP, Paradigm::MPI),
    (GroupType::COMM_SELF, Paradigm::MPI),
    (GroupType::COMM_LOCATIONS, Paradigm::MPI),
];

fn meaning<T: Copy>(table: &[T], kind: u8) -> T {
    *table.get(usize::from(kind)).unwrap_or(&table[0])
}

fn kind_of<T: PartialEq>(table: &[T], meaning: T) -> u8 {
    table.iter().position(|row| *row == meaning).unwrap_or(0) as u8
}

pub(super) fn region(kind: u8) -> RegionMeaning {
    meaning(&REGION_KINDS, kind)
}

pub(super) fn region_kind(role: RegionRole, paradigm: Paradigm, flags: RegionFlag) -> u8 {
    kind_of(&REGION_KINDS, (role, paradigm, flags))
}

pub(super) fn group(kind: u8) -> (GroupType, Paradigm) {
    meaning(&GROUP_KINDS, kind)
}

pub(super) fn group_kind(kind: GroupType, paradigm: Paradigm, flags: GroupFlag) -> u8 {
    if flags == GroupFlag::NONE {
        kind_of(&GROUP_KINDS, (kind, paradigm))
    } else {
        0
    }
}

/// Before OTF2 2.0 a property could only be a string.
pub(super) fn string(value: Value) -> StringId {
    value.try_into().unwrap_or_default()
}
