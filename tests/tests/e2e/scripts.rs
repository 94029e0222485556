//! Programs that `partitur run` reaches through wrappers and scripts.

use partitur_tests::{Mpi, Profile, Scratch};

#[test]
fn wrappers_and_shells_are_left_out() {
    let scratch = Scratch::new();
    scratch.write("job", "mkdir -p $(dirname a/b)\nnice sort job\necho done\n");
    for option in ["--sample", "--io", "--memory"] {
        let run = scratch.measure("partitur");
        run.args(["run", option, "env", "A=1", "bash", "job"]).ok();
        let profile = scratch.profile();
        assert_eq!(profile.node("").region, "sort", "{option}");
        assert_eq!(profile.locations.len(), 1, "{option}");
    }
}

#[test]
fn a_copy_of_a_shell_is_measured() {
    let scratch = Scratch::new();
    scratch.command("cp").args(["/bin/bash", "."]).ok();
    let said = |shell| {
        let run = scratch.measure("partitur");
        run.args(["run", "--io", shell, "-c", "echo"]).ok().stderr
    };
    assert!(said("bash").contains("apart from shells"));
    assert_eq!(said("./bash"), "");
    assert_eq!(scratch.profile().node("").region, "bash");
}

#[test]
fn a_program_that_only_prepares_does_not_name_the_experiment() {
    let scratch = Scratch::new();
    // The second process outlasts three of the first one's lives, however slow the machine is.
    let script = "s=$(date +%s%N); seq 1; sleep $(( 3 * ($(date +%s%N) - s) ))e-9";
    let run = scratch.measure("partitur");
    run.args(["run", "--io", "sh", "-c", script]).ok();
    let profile = scratch.profile();
    assert_eq!(profile.node("").region, "sleep");
    assert_eq!(profile.locations.len(), 2);
}

#[test]
fn a_job_whose_ranks_are_scripts_leaves_one_experiment() {
    let scratch = Scratch::new();
    Mpi::Open.compile(&scratch, "mpi/ring.c", &[]);
    scratch.write("rank", "core=$(hostname | cut -c1)\n./ring 1\necho done\n");
    let run = Mpi::with_settings(scratch.command(Mpi::Open.command("mpirun")));
    run.args(["-n", "2", "partitur", "run", "--io", "bash", "rank"])
        .ok();
    let found = scratch.unnamed_experiments();
    assert_eq!(found.len(), 1, "{found:?}");
    let profile = Profile::read(found[0].join("profile.cubex"));
    assert_eq!(profile.node("").region, "ring");
    assert_eq!(profile.visits("MPI_Allreduce"), 2);
}
