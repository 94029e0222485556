//! The optimised tree that users get. Inlining across crates, and one module for our stand-ins and
//! the standard library that calls them, can break what works in a debug build.

use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{Project, tree};

/// The end-to-end tests whose names contain these: some of each adapter, of the ways in which a
/// program starts and ends, and of the static library.
const TESTS: &[&str] = &[
    "build_tools::systems::",
    "counters::plugins::",
    "counters::values::",
    "functions::",
    "io::forms::",
    "io::hazards::",
    "memory::",
    "mpi::events::",
    "mpi::languages::every_fortran",
    "recording::rebuild::",
    "replay::",
    "sampling::stress::",
    "sampling::trees::",
    "scripts::",
    "survival::ends::",
    "survival::processes::a_fork",
    "survival::threads::regions_in_signal",
    "survival::wrapping::",
    "threads::openmp::",
    "threads::pthread::",
    "user_api::",
    "waits::",
];

/// Builds that use the processor time which the earlier steps leave. Dropping this ends them.
pub struct Build(Vec<Child>);

/// Nobody waits for the result: a later build of the tree waits for Cargo's lock, does what is left,
/// and shows any errors and warnings.
pub fn begin_build(project: &Project) -> Build {
    let begin = |packages| {
        let cargo = Command::from(tree::cargo_build(project, packages, tree::SHIPPED, None));
        let mut nice = Command::new("nice");
        nice.args(["-n", "19"]).arg(cargo.get_program());
        nice.args(cargo.get_args()).current_dir(project.root);
        nice.stderr(Stdio::null()).spawn()
    };
    let builds = [tree::LIBRARIES, tree::COMMAND].into_iter();
    Build(builds.flat_map(begin).collect())
}

impl Drop for Build {
    fn drop(&mut self) {
        for cargo in &mut self.0 {
            let _ = cargo.kill();
            let _ = cargo.wait();
        }
    }
}

pub fn run(project: &Project) -> Result<()> {
    let (shell, prefix) = (&project.shell, project.target.join("shipped-tree"));
    tree::build_and_install(project, tree::SHIPPED, &prefix)?;
    for packages in [tree::LIBRARIES, tree::COMMAND] {
        // Cargo repeats the warnings of what it has built.
        let said = tree::cargo_build(project, packages, tree::SHIPPED, None).read_stderr()?;
        ensure!(!said.contains("warning"), "installing warns:\n{said}");
    }

    let tests = e2e(shell).arg("--exact").args(test_names(shell)?).quiet();
    Ok(tests.env("PARTITUR_INTERNAL_TEST_TREE", prefix).run()?)
}

/// The whole workspace, for the features with which the tests are built already.
fn e2e(shell: &Shell) -> Cmd<'_> {
    cmd!(shell, "cargo test --locked --workspace --test e2e --")
}

/// The full names of the tests that this step runs.
pub fn test_names(shell: &Shell) -> Result<Vec<String>> {
    let list = e2e(shell).arg("--list").args(TESTS).read()?;
    for part in TESTS {
        ensure!(list.contains(part), "no test's name contains {part:?}");
    }
    let names = list.lines().filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(String::from).collect())
}
