//! `partitur export` on profiles. The end-to-end tests read its traces back.

use partitur_cube::CallNode;

use crate::calling::{command, fails, succeeds};
use crate::profiles::Job;

#[test]
fn folded_stacks_go_to_a_pipe_and_have_a_phase_of_scoreps_once() {
    let mut job = Job::new(1, 1)
        .path("phase", &[3.0])
        .path("again", &[1.0])
        .path(" work", &[2.0]);
    job.definitions.regions[1].role = "phase".into();
    job.definitions.call_nodes[2] = CallNode::new(None, 1);
    let directory = job.saved();
    let stacks = succeeds(&mut command(directory.path(), "export --to folded run -"));
    assert_eq!(stacks, "phase 1000000000\nphase;work 2000000000\n");
    fails(
        directory.path(),
        "export --to cubex run -",
        "only perfetto and folded",
    );
    assert!(!directory.path().join("-").exists());
}
