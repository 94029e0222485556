//! MPI's groups, communicators and windows in the trace. Each keeps its unified id.

use super::Experiment;
use crate::merge::Unified;
use crate::text;
use foldhash::HashMap;
use partitur_otf2::{
    ArchiveWriter, CommFlag, CommId, GroupId, GroupType, Paradigm, ParadigmClass, ParadigmProperty,
    RmaWinFlag, RmaWinId, def,
};
use partitur_spool::layout::artificial;
use partitur_spool::{Definition, Kind};
use std::io;

fn is_used(definitions: &Unified) -> bool {
    definitions.count(Kind::MpiComm) > 0
}

/// Whether the trace has both ends of every message and every part of a collective operation.
pub(super) fn is_complete(definitions: &Unified) -> bool {
    is_used(definitions) && definitions.count(Kind::MpiGap) == 0 && has_no_gap(definitions)
}

/// Whether nothing was lost, and recording was never off.
pub(super) fn has_no_gap(definitions: &Unified) -> bool {
    let is_pause = |(_, path)| {
        matches!(
            path,
            Definition::CallPath {
                region: artificial::MEASUREMENT_OFF,
                ..
            }
        )
    };
    definitions.count(Kind::Distrust) == 0 && !definitions.all(Kind::CallPath).any(is_pause)
}

pub(super) fn define_in_trace(
    Experiment { definitions, .. }: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    if !is_used(definitions) {
        return Ok(());
    }
    let (paradigm, name) = (Paradigm::MPI, archive.string("MPI")?);
    archive.define(def::Paradigm {
        paradigm,
        name,
        class: ParadigmClass::PROCESS,
    })?;
    for (property, template) in [
        (ParadigmProperty::COMM_NAME_TEMPLATE, "Comm ${id}"),
        (ParadigmProperty::RMA_WIN_NAME_TEMPLATE, "Win ${id}"),
    ] {
        let value = archive.string(template)?.into();
        archive.define(def::ParadigmProperty {
            paradigm,
            property,
            value,
        })?;
    }
    define_groups(definitions, archive)?;
    define_communicators_and_windows(definitions, archive)
}

fn define_groups(definitions: &Unified, archive: &mut ArchiveWriter) -> io::Result<()> {
    let is_rank =
        |(_, process): &_| matches!(process, Definition::ProcessSummary { is_rank: true, .. });
    let size = definitions
        .all(Kind::ProcessSummary)
        .filter(is_rank)
        .count();
    let name = archive.string("")?;
    for (id, group) in definitions.all(Kind::MpiGroup) {
        let Definition::MpiGroup { kind, ranks } = group else {
            continue;
        };
        let (id, kind) = (GroupId(id), GroupType(kind));
        // The id of a rank's main thread is that rank, so the list of locations needs nothing else.
        let members = super::teams::list(definitions, ranks)
            .take(size)
            .map(u64::from)
            .collect();
        archive.define(def::Group {
            id,
            name,
            members,
            kind,
            paradigm: Paradigm::MPI,
            ..Default::default()
        })?;
    }
    Ok(())
}

fn define_communicators_and_windows(
    definitions: &Unified,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    // Names are local to a rank and can change. The one that was unified last counts.
    let given = definitions
        .all(Kind::MpiCommName)
        .chain(definitions.all(Kind::MpiWindowName));
    let names: HashMap<_, _> = given
        .filter_map(|(_, naming)| match naming {
            Definition::MpiCommName { comm, name } => Some(((Kind::MpiComm as u32, comm), name)),
            Definition::MpiWindowName { window, name } => {
                Some(((Kind::MpiWindow as u32, window), name))
            }
            _ => None,
        })
        .collect();
    let name_of =
        |kind: Kind, id, default| text(names.get(&(kind as u32, id)).copied().unwrap_or(default));

    for (id, comm) in definitions.all(Kind::MpiComm) {
        let Definition::MpiComm {
            parent,
            group,
            remote,
            is_announced,
            name,
            ..
        } = comm
        else {
            continue;
        };
        let name = archive.string(&name_of(Kind::MpiComm, id, name))?;
        let (id, parent, group) = (CommId(id), CommId(parent), GroupId(group));
        let flags = if is_announced {
            CommFlag::CREATE_DESTROY_EVENTS
        } else {
            CommFlag::NONE
        };
        match GroupId(remote).defined() {
            None => archive.define(def::Comm {
                id,
                name,
                group,
                parent,
                flags,
            }),
            Some(group_b) => archive.define(def::InterComm {
                id,
                name,
                group_a: group,
                group_b,
                common: parent,
                flags,
            }),
        }?;
    }
    for (id, window) in definitions.all(Kind::MpiWindow) {
        let Definition::MpiWindow { comm, name, .. } = window else {
            continue;
        };
        let name = archive.string(&name_of(Kind::MpiWindow, id, name))?;
        archive.define(def::RmaWin {
            id: RmaWinId(id),
            name,
            comm: CommId(comm),
            flags: RmaWinFlag::CREATE_DESTROY_EVENTS,
        })?;
    }
    Ok(())
}
