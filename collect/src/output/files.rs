//! Files: their handles in the trace, and their sums in the profile.

use crate::merge::{Mapping, Unified};
use partitur_otf2::{
    ArchiveWriter, AttributeId, CommId, IoAccessMode, IoFileId, IoHandleFlag, IoHandleId,
    IoParadigmClass, IoParadigmFlag, IoParadigmId, IoStatusFlag, SystemTreeNodeId, Type, def,
};
use partitur_spool::io::{ATTRIBUTE_PREFIX, Access, POSIX, STREAMS, Tally};
use partitur_spool::layout::artificial;
use partitur_spool::{Definition, Kind, MPI_IO, NONE};
use std::collections::{BTreeMap, HashSet};
use std::io;

/// The final ids of descriptors and streams come after those of MPI's handles.
pub(super) fn put_mpi_handles_first(definitions: &Unified, ids: &mut Mapping) {
    let kinds = ids.0.iter_mut();
    let handles = kinds.filter(|(kind, _)| *kind == Kind::IoHandle as u32);
    for id in handles.flat_map(|(_, ids)| ids).filter(|id| **id != NONE) {
        *id += definitions.count(Kind::MpiFileHandle);
    }
}

/// The most bytes of a table that maps handles.
pub(super) fn mapping_size(definitions: &Unified) -> u64 {
    10 * u64::from(definitions.count(Kind::MpiFileHandle) + definitions.count(Kind::IoHandle))
}

/// The attributes of the profile; see [`ATTRIBUTE_PREFIX`].
pub(super) fn in_profile(definitions: &Unified) -> impl Iterator<Item = (String, String)> {
    let mut files = BTreeMap::<(u32, bool), (u64, BTreeMap<(Access, u8), Tally>)>::new();
    for (_, used) in definitions.all(Kind::FileUse) {
        let Definition::FileUse {
            file,
            is_mpi,
            tallies,
            ..
        } = used
        else {
            continue;
        };
        let (processes, sums) = files.entry((file, is_mpi)).or_default();
        *processes += 1;
        for tally in Tally::all_in(str::from_utf8(tallies).unwrap_or_default()) {
            let sum = sums.entry((tally.access, tally.size));
            sum.and_modify(|sum| sum.add(&tally)).or_insert(tally);
        }
    }
    files
        .into_iter()
        .map(|((file, is_mpi), (processes, sums))| {
            let interface = if is_mpi { "MPI-IO" } else { "POSIX" };
            let path = definitions.name(Kind::File, file);
            let tallies: String = sums.values().map(|tally| format!(" {tally}")).collect();
            let key = format!("{ATTRIBUTE_PREFIX}{interface}::{path}");
            (key, format!("{processes}{tallies}"))
        })
}

pub(super) fn define_in_trace(
    definitions: &Unified,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    let has_files = definitions.count(Kind::File) > 0;
    let paradigms = [
        (
            MPI_IO,
            "MPI-IO",
            "MPI-IO",
            has_files || definitions.count(Kind::MpiComm) > 0,
        ),
        (POSIX, "POSIX", "POSIX I/O", has_files),
        (STREAMS, "ISOC", "ISO C I/O", has_files),
    ];
    for (id, identification, name, _) in paradigms.into_iter().filter(|it| it.3) {
        let (identification, name) = (archive.string(identification)?, archive.string(name)?);
        archive.define(def::IoParadigm {
            id: IoParadigmId(id),
            identification,
            name,
            class: if id == MPI_IO {
                IoParadigmClass::PARALLEL
            } else {
                IoParadigmClass::SERIAL
            },
            flags: if id == POSIX {
                IoParadigmFlag::OS
            } else {
                IoParadigmFlag::NONE
            },
            ..Default::default()
        })?;
    }
    if definitions.count(Kind::IoHandle) > 0 {
        let name = archive.string("Offset")?;
        let description = archive.string("Where in the file a read or a write begins")?;
        archive.define(def::Attribute {
            id: AttributeId(artificial::OFFSET_ATTRIBUTE),
            name,
            value_type: Type::UINT64,
            description,
        })?;
    }
    define_files(definitions, archive)?;
    define_mpi_handles(definitions, archive)?;
    define_handles(definitions, archive)
}

fn define_files(definitions: &Unified, archive: &mut ArchiveWriter) -> io::Result<()> {
    let handles = definitions.all(Kind::IoHandle);
    let directories: HashSet<u32> = handles
        .filter_map(|(_, handle)| match handle {
            Definition::IoHandle {
                file, is_directory, ..
            } => is_directory.then_some(file),
            _ => None,
        })
        .collect();
    for file in 0..definitions.count(Kind::File) {
        let name = archive.string(&definitions.name(Kind::File, file))?;
        let (id, scope) = (IoFileId(file), SystemTreeNodeId(0));
        if directories.contains(&file) {
            archive.define(def::IoDirectory { id, name, scope })
        } else {
            archive.define(def::IoRegularFile { id, name, scope })
        }?;
    }
    Ok(())
}

fn define_mpi_handles(definitions: &Unified, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, handle) in definitions.all(Kind::MpiFileHandle) {
        let Definition::MpiFileHandle { file, comm, .. } = handle else {
            continue;
        };
        let name = archive.string("")?;
        archive.define(def::IoHandle {
            id: IoHandleId(id),
            name,
            file: IoFileId(file),
            paradigm: IoParadigmId(MPI_IO),
            flags: IoHandleFlag::NONE,
            comm: CommId(comm),
            parent: IoHandleId::UNDEFINED,
        })?;
    }
    Ok(())
}

fn handle_name(paradigm: u8, descriptor: u32) -> String {
    let standard = match paradigm {
        STREAMS => ["stdin", "stdout", "stderr"],
        _ => ["STDIN_FILENO", "STDOUT_FILENO", "STDERR_FILENO"],
    };
    let name = standard.get(descriptor as usize);
    name.map_or_else(|| format!("fd {descriptor}"), |name| (*name).into())
}

fn define_handles(definitions: &Unified, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, handle) in definitions.all(Kind::IoHandle) {
        let Definition::IoHandle {
            file,
            parent,
            paradigm,
            descriptor,
            is_inherited,
            mode,
            status,
            ..
        } = handle
        else {
            continue;
        };
        let handle = IoHandleId(id + definitions.count(Kind::MpiFileHandle));
        let name = archive.string(&handle_name(paradigm, descriptor))?;
        archive.define(def::IoHandle {
            id: handle,
            name,
            file: IoFileId(file),
            paradigm: IoParadigmId(paradigm),
            flags: if is_inherited {
                IoHandleFlag::PRE_CREATED
            } else {
                IoHandleFlag::NONE
            },
            comm: CommId::UNDEFINED,
            parent: IoHandleId(parent),
        })?;
        if is_inherited {
            archive.define(def::IoPreCreatedHandleState {
                handle,
                mode: IoAccessMode(mode),
                status_flags: IoStatusFlag(status),
            })?;
        }
    }
    Ok(())
}
