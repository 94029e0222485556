//! OpenMP's teams and the contingents of POSIX threads in the trace.

use super::Experiment;
use super::trace::FreeIds;
use crate::local::MAX_TEAM_SIZE;
use crate::location_id;
use crate::merge::Unified;
use foldhash::HashMap;
use indexmap::IndexSet;
use partitur_otf2::{
    ArchiveWriter, CommId, GroupType, Paradigm, ParadigmClass, ParadigmProperty, def,
};
use partitur_spool::{Definition, Kind, NONE, ranks};
use std::io;

/// The numbers in the list whose last piece is `piece`.
pub(super) fn list(definitions: &Unified, mut piece: u32) -> impl Iterator<Item = u32> {
    let mut pieces = Vec::new();
    while let Some(Definition::Ranks { earlier, runs }) = definitions.get(Kind::Ranks, piece) {
        pieces.push(runs);
        piece = earlier;
    }
    pieces.into_iter().rev().flat_map(ranks::decode)
}

/// The room that the largest table of a location's teams needs.
pub(super) fn mapping_size(definitions: &Unified) -> u64 {
    let sizes = definitions.all(Kind::TeamIds).map(|(_, ids)| match ids {
        Definition::TeamIds { most } => {
            u64::from(most) + u64::from(definitions.count(Kind::MpiComm))
        }
        _ => 0,
    });
    10 * sizes.max().unwrap_or(0)
}

pub(super) fn has(definitions: &Unified, wanted: Paradigm) -> bool {
    let mut teams = definitions.all(Kind::Team);
    teams.any(|(_, team)| matches!(team, Definition::Team { paradigm, .. } if paradigm == wanted.0))
}

/// Takes the first of the free communicators, in the order of the teams' ids.
pub(super) fn define_in_trace(
    Experiment {
        definitions,
        system,
        ..
    }: &Experiment,
    archive: &mut ArchiveWriter,
    free: &mut FreeIds,
) -> io::Result<()> {
    let (first, unnamed) = (free.communicators.start, archive.string("")?);

    let (mut locations, mut teams) = (HashMap::<u8, IndexSet<u64>>::default(), Vec::new());
    for (_, team) in definitions.all(Kind::Team) {
        if let Definition::Team {
            paradigm,
            rank,
            parent,
            members,
        } = team
        {
            let all = locations.entry(paradigm).or_default();
            let members =
                list(definitions, members).take(2 * system.threads.len() + MAX_TEAM_SIZE as usize);
            let members = members.map(|index| all.insert_full(location_id(rank, index).0).0 as u64);
            teams.push((Paradigm(paradigm), parent, members.collect()));
        }
    }
    for (paradigm, name, class, group, template) in [
        (
            Paradigm::OPENMP,
            "OpenMP",
            ParadigmClass::THREAD_FORK_JOIN,
            "OpenMP",
            "Thread team ${id}",
        ),
        (
            Paradigm::PTHREAD,
            "Pthread",
            ParadigmClass::THREAD_CREATE_WAIT,
            "PTHREAD",
            "Thread contingent ${id}",
        ),
    ] {
        let Some(all) = locations.remove(&paradigm.0) else {
            continue;
        };
        let name = archive.string(name)?;
        archive.define(def::Paradigm {
            paradigm,
            name,
            class,
        })?;
        let value = archive.string(template)?.into();
        archive.define(def::ParadigmProperty {
            paradigm,
            property: ParadigmProperty::COMM_NAME_TEMPLATE,
            value,
        })?;
        let all = all.into_iter().collect();
        free.define_group(archive, group, GroupType::COMM_LOCATIONS, paradigm, all)?;
    }
    for (paradigm, parent, members) in teams {
        let group = free.define_group(archive, "", GroupType::COMM_GROUP, paradigm, members)?;
        archive.define(def::Comm {
            id: CommId(free.communicators.next().unwrap_or_default()),
            name: unnamed,
            group,
            parent: CommId(if parent == NONE { NONE } else { first + parent }),
            ..Default::default()
        })?;
    }
    Ok(())
}
