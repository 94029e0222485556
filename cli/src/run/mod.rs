//! `partitur run`: measures a program without rebuilding it.

mod program;
#[allow(unsafe_code)]
mod signals;

use crate::build_tools::Installation;
use crate::terminal::safe;
use anyhow::{Context, Result, ensure};
use partitur_collect::{Claim, Recording, SETTINGS_FILE};
use partitur_config::{INHERITED_EXPERIMENT, Settings, launcher_rank};
use partitur_spool::{ProcessName, SPOOL_FOLDER, Spool};
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const DIRECTORY_VARIABLES: [&str; 2] = [
    "PARTITUR_EXPERIMENT_DIRECTORY",
    "SCOREP_EXPERIMENT_DIRECTORY",
];

/// Measure a program without rebuilding it; under MPI, `mpirun -n 4 partitur run ./app`
#[derive(clap::Args)]
pub struct Args {
    /// Record a trace too
    #[arg(long)]
    trace: bool,
    /// Sample the call stacks, 1000 times a second, to see functions that nobody has marked
    #[arg(long)]
    sample: bool,
    /// Record what each call path allocates, frees and leaks
    #[arg(long)]
    memory: bool,
    /// Record POSIX and C stream I/O, with the bytes and the time of each file
    #[arg(long)]
    io: bool,
    /// The experiment directory [default: partitur-<date>_<time>_<id>]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The program and its arguments
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "PROGRAM"
    )]
    command: Vec<OsString>,
}

impl Args {
    /// The settings that the options stand for.
    fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let trace = self
            .trace
            .then(|| ("PARTITUR_ENABLE_TRACING".into(), "true".into()));
        let memory = (self.memory).then(|| ("PARTITUR_MEMORY_RECORDING".into(), "true".into()));
        let io = (self.io).then(|| ("PARTITUR_IO_POSIX".into(), "true".into()));
        let sample = (self.sample).then(|| ("PARTITUR_ENABLE_UNWINDING".into(), "true".into()));
        trace
            .into_iter()
            .chain(sample)
            .chain(memory)
            .chain(io)
            .chain(
                self.output
                    .iter()
                    .map(|output| (DIRECTORY_VARIABLES[0].into(), output.into())),
            )
    }
}

fn say(text: &str) {
    let _ = writeln!(io::stderr(), "partitur: {}", safe(text));
}

fn preload() -> Result<OsString> {
    let mut list = Installation::find()?.shared_library().into_os_string();
    ensure!(
        !list.as_bytes().iter().any(|byte| b" :".contains(byte)),
        "the loader cannot preload {}, whose path has a space or a colon; move the installation",
        list.display()
    );
    if let Some(others) = env::var_os("LD_PRELOAD") {
        list.push(":");
        list.push(others);
    }
    Ok(list)
}

/// Reports a program that did not start, with the status that a shell gives.
fn not_started(program: &OsString, error: &io::Error) -> ExitCode {
    say(&format!("cannot run {}: {error}", program.display()));
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound {
        127
    } else {
        126
    })
}

pub fn run(args: Args) -> Result<ExitCode> {
    let program = &args.command[0];
    let mut command = Command::new(program);
    command
        .args(&args.command[1..])
        .env("LD_PRELOAD", preload()?)
        .envs(args.variables());
    signals::pass_on_actions(&mut command);
    // The program warns about its own settings.
    let is_overridden = |name: &OsString| args.variables().any(|(own, _)| own == *name);
    let (settings, _) = Settings::from_vars(
        env::vars_os()
            .filter(|(name, _)| !is_overridden(name))
            .chain(args.variables()),
    );

    let obstacle = program::obstacle(program);
    if let Some(obstacle) = obstacle
        .as_ref()
        .filter(|_| launcher_rank().unwrap_or(0) == 0)
    {
        say(&format!("warning: {obstacle}"));
    }
    let why_empty = match obstacle {
        Some(_) => "",
        None if settings.enable_unwinding || settings.memory_recording || settings.io_posix => {
            ": no program loaded the library, apart from shells and commands such as `env`, which are left out"
        }
        None => {
            ": the program entered no marked region and made no call that partitur follows. `partitur run --sample` shows where its time goes"
        }
    };

    // Under a launcher the ranks find each other, and the launcher must see each as it is.
    if launcher_rank().is_some() || !(settings.enable_profiling || settings.enable_tracing) {
        return Ok(not_started(program, &command.exec()));
    }

    let experiment = Hosted::new(&settings).context("cannot make the experiment directory")?;
    DIRECTORY_VARIABLES
        .iter()
        .for_each(|name| _ = command.env_remove(name));
    signals::end_together(&mut command);
    let (pid, status) = match command
        .env(INHERITED_EXPERIMENT, &experiment.directory)
        .spawn()
    {
        Ok(child) => {
            let pid = child.id();
            (pid, signals::supervise(child)?)
        }
        Err(error) => {
            experiment.discard();
            return Ok(not_started(program, &error));
        }
    };
    if let Some(signal) = status.signal() {
        // Without the cause the experiment is still worth having.
        let _ = partitur_collect::note_signal(&experiment.folder, pid, signal);
    }
    if let Err(error) = experiment.finish(why_empty) {
        say(&format!(
            "the experiment in {} cannot be written: {error}",
            experiment.directory.display()
        ));
    }
    Ok(signals::end_like(status))
}

/// An experiment that this process holds open for the programs below it.
struct Hosted {
    directory: PathBuf,
    folder: PathBuf,
    process: ProcessName,
    spool: &'static Spool,
    announces: bool,
    /// The directories that were made for it, from the innermost on.
    made: Vec<PathBuf>,
}

impl Hosted {
    fn new(settings: &Settings) -> io::Result<Self> {
        let (base, named) = (
            env::current_dir()?,
            settings.experiment_directory.as_deref(),
        );
        let identity = |path: &Path| Some(fs::metadata(path).ok()?.ino());
        let wanted = base.join(named.unwrap_or(Path::new("")));
        let before: Vec<_> = wanted.ancestors().map(|it| (it, identity(it))).collect();
        let claim = Claim::new(&base, named, settings.enable_tracing)?;
        // An earlier experiment has been moved aside, and its name given to a new directory.
        let made = before
            .into_iter()
            .filter(|(path, then)| identity(path) != *then);
        let own = (!claim.is_as_named).then_some(&*claim.directory);
        let made = own
            .into_iter()
            .chain(made.map(|(path, _)| path))
            .map(PathBuf::from)
            .collect();
        claim
            .warning
            .as_ref()
            .inspect(|warning| say(&format!("warning: {warning}")));
        fs::write(claim.directory.join(SETTINGS_FILE), settings.to_cfg())?;
        // An empty spool of a live process keeps the programs from collecting each other.
        let (folder, process, spool) = (
            claim.directory.join(SPOOL_FOLDER),
            ProcessName::current(0)?,
            Spool::in_memory()?,
        );
        process.save_image(&folder, |file| spool.copy_to(file))?;
        Ok(Self {
            announces: !claim.is_as_named && claim.warning.is_none(),
            directory: claim.directory.clone(),
            made,
            folder,
            process,
            spool,
        })
    }

    fn discard(&self) {
        let _ = fs::remove_dir_all(&self.folder);
        let _ = fs::remove_file(self.directory.join(SETTINGS_FILE));
        self.made.iter().for_each(|made| _ = fs::remove_dir(made));
    }

    fn finish(&self, why_empty: &str) -> io::Result<()> {
        if ProcessName::all_in(&self.folder)? == [self.process.clone()] {
            self.discard();
            say(&format!("nothing was measured{why_empty}"));
            return Ok(());
        }
        let own = Recording {
            process: &self.process,
            spool: self.spool,
            folder: &self.folder,
        };
        partitur_collect::end_process(&self.directory, &own, true)?
            .iter()
            .for_each(|warning| say(&format!("warning: {warning}")));
        if self.announces {
            say(&format!(
                "the experiment is in {}",
                self.directory.display()
            ));
        }
        Ok(())
    }
}
