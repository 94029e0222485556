//! The project's chores: `cargo xtask test`, `install`, `bench` and `generate`.

mod bench;
mod generate;
mod install;
mod test;
mod tree;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use xshell::Shell;

/// Tests, installs and benchmarks partitur
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Installs missing prerequisites, lints, and runs every test
    Test {
        /// Only these steps
        steps: Vec<test::Step>,
    },
    /// Installs a relocatable tree
    Install {
        /// Where bin, lib and include go
        #[arg(long, value_name = "DIR")]
        prefix: PathBuf,
        /// The Cargo profile to build with
        #[arg(long, default_value = "dist")]
        profile: String,
    },
    /// Builds and runs the benchmarks
    Bench {
        /// Only this program of benches/src/bin
        name: Option<String>,
        /// Arguments for that program
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Rewrites the generated files
    Generate,
}

/// The checkout, and a shell at its root.
struct Project {
    shell: Shell,
    root: &'static Path,
    /// Cargo's target directory.
    target: PathBuf,
}

impl Project {
    fn open() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .parent()
            .context("no workspace")?;
        // This program is <target>/<profile>/xtask, however the target directory was chosen.
        let program = std::env::current_exe()?;
        let target = program
            .ancestors()
            .nth(2)
            .context("no target directory")?
            .into();
        let shell = Shell::new()?;
        shell.change_dir(root);
        Ok(Self {
            shell,
            root,
            target,
        })
    }
}

fn main() -> std::process::ExitCode {
    let Err(error) = run(Task::parse()) else {
        return std::process::ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    std::process::ExitCode::FAILURE
}

fn run(task: Task) -> Result<()> {
    let project = Project::open()?;
    match task {
        Task::Test { steps } => test::run(&project, &steps),
        Task::Install { prefix, profile } => {
            tree::build_and_install(&project, &profile, &prefix)?;
            eprintln!(
                "installed; put {} first on PATH",
                std::path::absolute(prefix.join("bin"))?.display()
            );
            Ok(())
        }
        Task::Bench { name, arguments } => bench::run(&project, name, &arguments),
        Task::Generate => generate::write(&project),
    }
}
