//! Building and starting MPI programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::{Run, Scratch, program_source};

/// One of Debian's two MPI libraries.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Mpi {
    Open,
    Mpich,
}

/// Jobs may run as root and on too few cores, and they stay on this machine.
const SETTINGS: [(&str, &str); 9] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("UCX_TLS", "self,sm"),
];

impl Mpi {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Open, Self::Mpich];

    /// Its version of a command such as `mpicc`.
    pub fn command(self, name: &str) -> String {
        format!(
            "{name}.{}",
            if self == Self::Open {
                "openmpi"
            } else {
                "mpich"
            }
        )
    }

    /// Builds a C or Fortran file of `tests/programs`, without partitur.
    #[track_caller]
    pub fn compile(self, scratch: &Scratch, source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
        let source = program_source(source);
        let compiler = if source.extension() == Some("c".as_ref()) {
            "mpicc"
        } else {
            "mpifort"
        };
        let program = scratch.join(source.file_stem().unwrap());
        scratch
            .command(self.command(compiler))
            .args(flags)
            .arg("-o")
            .args([&program, &source])
            .ok();
        program
    }

    /// Gives a command the environment that a launcher needs.
    pub fn with_settings(run: Run) -> Run {
        SETTINGS
            .into_iter()
            .fold(run, |run, (name, value)| run.env(name, value))
    }

    /// The launcher, with the settings of [`Scratch::measure`]; the program is to be added.
    pub fn launch(self, scratch: &Scratch, ranks: usize) -> Run {
        Self::with_settings(scratch.measure(self.command("mpirun")))
            .args(["-n", &ranks.to_string()])
    }

    /// A job that `partitur run` measures.
    pub fn measure(self, scratch: &Scratch, ranks: usize, program: impl AsRef<OsStr>) -> Run {
        self.launch(scratch, ranks)
            .args(["partitur", "run"])
            .arg(program)
    }
}
