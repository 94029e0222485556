//! Builds and runs the workload that `benches/programs/src/lib.rs` describes.

use crate::children_cpu_time;
use crate::native::{self, Marks};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};
use tempfile::TempDir;

/// The calls in one round of the workload.
pub const CALLS_PER_ROUND: u64 = 528;

/// A language, and what measures it.
#[derive(Clone, Copy, PartialEq, Debug)]
#[allow(missing_docs)]
pub enum Program {
    UnmeasuredRust,
    UnmeasuredC,
    Rust,
    C,
    Fortran,
    RustPeers,
    ScoreP,
    Caliper,
}

impl Program {
    /// The variable that must name an installed tree, if any.
    pub fn needs(self) -> Option<&'static str> {
        match self {
            Self::C | Self::Fortran => Some("PARTITUR_PREFIX"),
            Self::ScoreP => Some("SCOREP_PREFIX"),
            Self::Caliper => Some("CALIPER_PREFIX"),
            _ => None,
        }
    }

    /// That tree, if the variable is set.
    pub fn prefix(self) -> Option<PathBuf> {
        env::var_os(self.needs()?).map(PathBuf::from)
    }

    /// Whether it can be built.
    pub fn is_available(self) -> bool {
        self.needs().is_none() || self.prefix().is_some()
    }
}

/// What a run has cost.
pub struct Cost {
    /// Of all threads, user and system.
    pub cpu: Duration,
    /// From start to end.
    pub wall: Duration,
}

/// A directory for programs and their output. It is beside this program, since `/tmp` may be memory.
pub struct Workshop(TempDir);

fn release_directory() -> PathBuf {
    env::current_exe().unwrap().with_file_name("")
}

/// Runs a command that must succeed, and gives its standard error.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stderr}",
        output.status
    );
    stderr.into()
}

impl Default for Workshop {
    fn default() -> Self {
        Self(TempDir::new_in(release_directory()).unwrap())
    }
}

impl Workshop {
    /// A path inside it.
    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The executable of `program` that has `variant`.
    pub fn build(&self, program: Program, variant: &str) -> PathBuf {
        let marks = match program {
            Program::UnmeasuredRust => return build_rust("unmeasured", ""),
            Program::Rust => return build_rust("regions", ""),
            Program::RustPeers => return build_rust("rust-peers", "peers"),
            Program::UnmeasuredC => Marks::None,
            Program::C | Program::ScoreP => Marks::C,
            Program::Fortran => Marks::Fortran,
            Program::Caliper => Marks::Caliper,
        };
        let executable = self.join(&format!("{program:?}-{variant}"));
        if executable.exists() {
            return executable;
        }
        let (compiler, extension) = match marks {
            Marks::Fortran => ("gfortran", "F90"),
            _ => ("gcc", "c"),
        };
        let source = executable.with_extension(extension);
        fs::write(&source, native::source(marks, variant)).unwrap();
        let prefix = program.prefix().unwrap_or_default();
        let mut command = Command::new(compiler);
        if program == Program::ScoreP {
            command = Command::new(prefix.join("bin/scorep"));
            command.args(["--user", "--nocompiler", "--thread=pthread", compiler]);
        }
        let main = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/pairs.c");
        command.current_dir(self.0.path()).arg(main).arg(&source);
        command
            .args(["-O2", "-fno-inline", "-pthread", "-o"])
            .arg(&executable);
        if marks == Marks::Fortran {
            command.args(["-ffree-line-length-none", "-frecursive"]);
        }
        let library = match program {
            Program::C | Program::Fortran => Some("-lpartitur"),
            Program::Caliper => Some("-lcaliper"),
            _ => None,
        };
        if let Some(library) = library {
            let flags = ["-I{}/include", "-L{}/lib", "-Wl,-rpath,{}/lib"];
            command.args(flags.map(|flag| flag.replace("{}", &prefix.to_string_lossy())));
            command.args(["-DSCOREP_USER_ENABLE", library]);
        }
        succeed(&mut command);
        executable
    }

    /// A command with no inherited settings, whose output replaces that of the previous one.
    pub fn command(&self, executable: impl AsRef<OsStr>) -> Command {
        let output = self.join("output");
        let _ = fs::remove_dir_all(&output);
        fs::create_dir(&output).unwrap();
        let mut command = Command::new(executable);
        command.current_dir(output).env_clear();
        command.env("SCOREP_EXPERIMENT_DIRECTORY", self.experiment());
        command
    }

    /// F in nanoseconds, from one run of the unmeasured Rust program.
    pub fn floor(&self, executable: &Path) -> f64 {
        const ROUNDS: u64 = 10_000;
        let arguments = ["floor", "hot", "1", &ROUNDS.to_string()];
        let cost = cost_of(self.command(executable).args(arguments));
        cost.cpu.as_nanos() as f64 / (ROUNDS * CALLS_PER_ROUND) as f64
    }

    /// Where the latest command's experiment is.
    pub fn experiment(&self) -> PathBuf {
        self.join("output/experiment")
    }

    /// The latest command's profile.
    pub fn profile(&self) -> partitur_cube::Reader {
        partitur_cube::Reader::open(self.experiment().join("profile.cubex")).unwrap()
    }

    /// The visits of the workload's functions in the latest profile.
    pub fn visits(&self) -> u64 {
        self.visits_of(|name| name.starts_with("child") || name.starts_with("parent"))
    }

    /// The visits of the regions with these names in the latest profile.
    pub fn visits_of(&self, is_wanted: impl Fn(&str) -> bool) -> u64 {
        self.sum_of("visits", is_wanted)
    }

    /// The same for any metric that counts.
    pub fn sum_of(&self, metric: &str, is_wanted: impl Fn(&str) -> bool) -> u64 {
        let profile = self.profile();
        let definitions = profile.definitions();
        let mut rows = profile
            .rows(definitions.find_metric(metric).unwrap())
            .unwrap();
        let mut sum = 0;
        for (index, node) in definitions.call_nodes.iter().enumerate() {
            let name = &definitions.regions[node.region].name;
            if is_wanted(name)
                && let Some(row) = rows.get(index).unwrap()
            {
                sum += row.numbers::<u64>().unwrap().sum::<u64>();
            }
        }
        sum
    }

    /// The bytes that the latest command has left on disk.
    pub fn bytes_written(&self) -> u64 {
        let (mut pending, mut bytes) = (vec![self.join("output")], 0);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => bytes += path.metadata().unwrap().len(),
            }
        }
        bytes
    }
}

fn build_rust(name: &str, features: &str) -> PathBuf {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/Cargo.toml");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--bin", name, "--features", features]);
    succeed(cargo.arg("--manifest-path").arg(manifest));
    release_directory().with_file_name("release").join(name)
}

/// Runs a command, which must succeed without a warning of partitur's.
pub fn cost_of(command: &mut Command) -> Cost {
    let (cpu, wall) = (children_cpu_time(), Instant::now());
    let stderr = succeed(command);
    let (wall, cpu) = (wall.elapsed(), children_cpu_time() - cpu);
    assert!(!stderr.contains("partitur:"), "{command:?}: {stderr}");
    Cost { cpu, wall }
}
