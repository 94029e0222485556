//! A directory in which one test builds and runs programs.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;
use tempfile::TempDir;

use crate::{Profile, Run, Trace, library, program_source, tree};

/// A temporary directory, removed at the end of the test unless that fails.
pub struct Scratch(TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// An empty directory.
    pub fn new() -> Self {
        Self(TempDir::with_prefix("partitur-test-").unwrap())
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A path inside the directory.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Writes a file, with any folders above it, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A command that runs here, with the installed `bin` first on `PATH` and no settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Run {
        let mut path = tree().join("bin").into_os_string();
        path.push(":");
        path.push(env::var_os("PATH").unwrap());
        Run::new(program)
            .current_dir(self.path())
            .env("PATH", path)
            // Most tests use threads only as a means.
            .env("PARTITUR_PTHREAD", "off")
    }

    /// A command that records a profile and a trace in [`experiment`](Self::experiment).
    pub fn measure(&self, program: impl AsRef<OsStr>) -> Run {
        self.command(program)
            .env("SCOREP_EXPERIMENT_DIRECTORY", self.experiment())
            .env("SCOREP_ENABLE_TRACING", "true")
    }

    /// The command `partitur` with these words.
    pub fn partitur(&self, words: &str) -> Run {
        self.command("partitur").args(words.split(' '))
    }

    /// Takes root's privileges from `run`. Any other user has none to lose.
    ///
    /// The program must lie here, since the build may be out of reach then. It gets a copy of the
    /// library.
    pub fn unprivileged(&self, run: Run) -> Run {
        const NOBODY: u32 = 65534;
        if !geteuid().is_root() {
            return run;
        }
        chown(self.path(), Some(NOBODY), None).unwrap();
        fs::copy(library(), self.join("libpartitur.so.1")).unwrap();
        run.env("LD_LIBRARY_PATH", self.path())
            .with(|command| _ = command.uid(NOBODY).gid(NOBODY))
    }

    /// Builds a C, C++ or Fortran file of `tests/programs` with GCC, and returns the program.
    ///
    /// `arguments` follow the source: flags, further sources, libraries.
    #[track_caller]
    pub fn compile(&self, source: impl AsRef<Path>, arguments: &[&str]) -> PathBuf {
        let compiler = match source.as_ref().extension().and_then(OsStr::to_str) {
            Some("c") => "gcc",
            Some("cpp") => "g++",
            _ => "gfortran",
        };
        self.compile_with(compiler, source, arguments)
    }

    /// Like [`compile`](Self::compile), with the compiler of one's choice.
    #[track_caller]
    pub fn compile_with(
        &self,
        compiler: &str,
        source: impl AsRef<Path>,
        arguments: &[&str],
    ) -> PathBuf {
        let program = self.join(source.as_ref().file_stem().unwrap());
        let (include, lib) = (tree().join("include"), tree().join("lib"));
        self.command(compiler)
            .args(["-O1", "-pthread", "-DSCOREP_USER_ENABLE"])
            .args([&include, &include.join("scorep")].map(|path| format!("-I{}", path.display())))
            .arg("-o")
            .args([&program, &program_source(source)])
            .args(arguments)
            .args(["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{}", lib.display())))
            .arg("-lpartitur")
            .ok();
        program
    }

    /// The directory that [`measure`](Self::measure) names.
    pub fn experiment(&self) -> PathBuf {
        self.join("experiment")
    }

    /// The experiments here that runs have named themselves.
    pub fn unnamed_experiments(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path())
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| {
                entry
                    .file_name()
                    .as_encoded_bytes()
                    .starts_with(b"partitur-")
            })
            .map(|entry| entry.path())
            .collect()
    }

    /// The profile of [`experiment`](Self::experiment).
    #[track_caller]
    pub fn profile(&self) -> Profile {
        Profile::read(self.experiment().join("profile.cubex"))
    }

    /// The trace of [`experiment`](Self::experiment).
    #[track_caller]
    pub fn trace(&self) -> Trace {
        Trace::read(self.experiment().join("traces.otf2"))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("the test's files are kept in {}", self.path().display());
        }
    }
}
