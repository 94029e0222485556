//! Which process records the metrics of a machine, and which those of the job.

use crate::place::Standing;
use crate::session::Session;
use partitur_config::launcher_rank;
use partitur_counters::Duty;
use partitur_spool::{Image, Liveness, ProcessName};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Plugins start before MPI does, so the launcher's variables must tell who is first.
pub(super) fn by_rank() -> Duty {
    // Slurm's comes last, because an `mpirun` within a Slurm job passes that of its daemon on.
    const RANK_ON_MACHINE: [&str; 5] = [
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_RANK",
        "PALS_LOCAL_RANKID",
        "MPI_LOCALRANKID",
        "SLURM_LOCALID",
    ];
    match (
        launcher_rank(),
        RANK_ON_MACHINE.into_iter().find_map(std::env::var_os),
    ) {
        (None | Some(0), _) => Duty::Job,
        (_, Some(on_machine)) if on_machine == "0" => Duty::Host,
        _ => Duty::Process,
    }
}

/// Whether, outside an MPI job, a process that joined the experiment earlier is still running.
pub(super) fn has_elder(session: &Session) -> bool {
    let (place, own) = (session.place.get(), &session.process);
    let is_elder = |other: &ProcessName| {
        other.host == own.host
            && (other.started, other.pid) < (own.started, own.pid)
            && other.liveness() == Liveness::Running
            && records(&other.image(&place.folder))
    };
    place.standing == Standing::Guest
        && launcher_rank().is_none()
        && ProcessName::all_in(&place.folder).is_ok_and(|all| all.iter().any(is_elder))
}

/// False for the image without flags by which `partitur run` holds an experiment open.
fn records(image: &Path) -> bool {
    let mut head = [0; Image::HEAD_SIZE];
    File::open(image)
        .and_then(|mut file| file.read_exact(&mut head))
        .is_ok()
        && Image::status(&head).0 != 0
}
