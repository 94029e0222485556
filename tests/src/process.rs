//! Running programs with a time limit.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

/// A command that is yet to run. It sees none of the developer's own settings.
#[must_use]
pub struct Run {
    command: Command,
    limit: Duration,
}

impl Run {
    /// A command with a time limit of two minutes.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        // Cargo's LD_LIBRARY_PATH would hide a program that cannot find the library by itself.
        let unwanted = ["PARTITUR_", "SCOREP_", "LD_LIBRARY_PATH", "MAKEFLAGS"];
        for (name, _) in std::env::vars_os() {
            if unwanted
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                command.env_remove(name);
            }
        }
        Self {
            command,
            limit: Duration::from_secs(120),
        }
    }

    /// Adds an argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the working directory.
    pub fn current_dir(mut self, directory: impl AsRef<Path>) -> Self {
        self.command.current_dir(directory);
        self
    }

    /// Sets the time after which the program counts as hung.
    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// Gives access to the rest of [`Command`], such as `uid`.
    pub fn with(mut self, change: impl FnOnce(&mut Command)) -> Self {
        change(&mut self.command);
        self
    }

    /// Starts the program in a process group of its own.
    #[track_caller]
    pub fn spawn(mut self) -> Running {
        // Files, unlike pipes, neither fill up nor stay open in a program's children.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let description = format!("{:?}", self.command);
        let child = self
            .command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {description}: {error}"));
        Running {
            child,
            description,
            stdout,
            stderr,
            deadline: Instant::now() + self.limit,
        }
    }

    /// Runs the program to its end, whatever its status.
    #[track_caller]
    pub fn run(self) -> Finished {
        self.spawn().wait()
    }

    /// Runs the program, and fails the test unless it succeeds.
    #[track_caller]
    pub fn ok(self) -> Finished {
        let finished = self.run();
        assert!(finished.status.success(), "{finished}");
        finished
    }
}

/// A program that runs. Dropping this kills it.
pub struct Running {
    child: Child,
    description: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    deadline: Instant,
}

impl Running {
    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until the program has written `text` to its standard output.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        loop {
            let ended = self.poll().is_some();
            if read(&self.stdout).contains(text) {
                return;
            }
            assert!(
                !ended,
                "{} ended before {text:?}\n{}",
                self.description,
                read(&self.stderr)
            );
        }
    }

    /// Sends a signal, by its number, to the program and its children.
    pub fn signal(&self, number: i32) {
        killpg(
            Pid::from_raw(self.id() as i32),
            Signal::try_from(number).unwrap(),
        )
        .unwrap();
    }

    /// Waits for the program's end.
    #[track_caller]
    pub fn wait(mut self) -> Finished {
        loop {
            if let Some(status) = self.poll() {
                return Finished {
                    status,
                    stdout: read(&self.stdout),
                    stderr: without_busy_host(&read(&self.stderr)),
                    description: self.description.clone(),
                };
            }
        }
    }

    #[track_caller]
    fn poll(&mut self) -> Option<ExitStatus> {
        std::thread::sleep(Duration::from_millis(2));
        let status = self.child.try_wait().unwrap();
        let hangs = status.is_none() && Instant::now() > self.deadline;
        assert!(
            !hangs,
            "{} passed its time limit\n{}",
            self.description,
            read(&self.stderr)
        );
        status
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::SIGKILL as i32);
            let _ = self.child.wait();
        }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

/// Whether this warning comes depends on what else runs, such as the other tests.
fn without_busy_host(stderr: &str) -> String {
    let is_kept = |line: &&str| !line.contains("warning: A process waited for a core");
    stderr.split_inclusive('\n').filter(is_kept).collect()
}

/// A program that has ended. Its `Display` is made for the message of an assertion.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error, but for the warning of a busy host.
    pub stderr: String,
    description: String,
}

impl std::fmt::Display for Finished {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            status,
            stdout,
            stderr,
            description,
        } = self;
        write!(
            formatter,
            "{description}: {status}\n--- stdout\n{stdout}--- stderr\n{stderr}"
        )
    }
}
