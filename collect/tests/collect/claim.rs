//! What a new run moves out of a directory in which a job died.

use partitur_collect::{Claim, SETTINGS_FILE};
use partitur_spool::SPOOL_FOLDER;
use std::fs;

#[test]
fn a_folder_named_traces_moves_only_if_the_dead_job_was_tracing() {
    for was_tracing in [false, true] {
        let base = tempfile::tempdir().unwrap();
        let run = base.path().join("run");
        for folder in ["traces", SPOOL_FOLDER] {
            fs::create_dir_all(run.join(folder)).unwrap();
        }
        let settings = format!("SCOREP_ENABLE_TRACING={was_tracing}\n");
        fs::write(run.join(SETTINGS_FILE), settings).unwrap();

        let claim = Claim::new(base.path(), Some("run".as_ref()), false).unwrap();
        assert!(claim.is_as_named);
        assert_eq!(run.join("traces").exists(), !was_tracing);
    }
}
