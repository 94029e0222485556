//! The project's chores: `cargo xtask test`, `install`, `dist`, `bench` and `generate`.

mod archive;
mod bench;
mod generate;
mod install;
mod rust_crate;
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
        /// Fail if prerequisites cannot be installed, instead of checking what needs none
        #[arg(long)]
        complete: bool,
    },
    /// Installs a relocatable tree
    Install {
        /// Where bin, lib and include go
        #[arg(long, value_name = "DIR")]
        prefix: PathBuf,
        #[command(flatten)]
        build: Build,
    },
    /// Packs that tree into a tarball, and prints its path
    Dist {
        /// Where the tarball goes [default: Cargo's target directory]
        #[arg(long, value_name = "DIR")]
        output: Option<PathBuf>,
        #[command(flatten)]
        build: Build,
    },
    /// Packs what a command from `cargo install` carries, for cli/build.rs
    #[command(hide = true)]
    Bundle {
        archive: PathBuf,
        #[arg(long)]
        target: Option<String>,
        #[command(flatten)]
        build: Build,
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

#[derive(clap::Args)]
struct Build {
    /// The Cargo profile to build with
    #[arg(long, default_value = tree::SHIPPED)]
    profile: String,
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

fn put_first_on_path(shell: &Shell, folder: PathBuf) -> Result<()> {
    let path = shell.var_os("PATH").unwrap_or_default();
    let folders = [folder].into_iter().chain(std::env::split_paths(&path));
    shell.set_var("PATH", std::env::join_paths(folders)?);
    Ok(())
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
        Task::Test { steps, complete } => test::run(&project, &steps, complete),
        Task::Install { prefix, build } => {
            tree::build_and_install(&project, &build.profile, &prefix)?;
            eprintln!(
                "installed; put {} first on PATH",
                std::path::absolute(prefix.join("bin"))?.display()
            );
            Ok(())
        }
        Task::Dist { output, build } => {
            let folder = output.as_ref().unwrap_or(&project.target);
            let tarball = archive::dist(&project, &build.profile, folder)?;
            println!("{}", tarball.display());
            Ok(())
        }
        Task::Bundle {
            archive,
            target,
            build,
        } => archive::bundle(&project, &build.profile, target.as_deref(), &archive),
        Task::Bench { name, arguments } => bench::run(&project, name, &arguments),
        Task::Generate => generate::write(&project),
    }
}
