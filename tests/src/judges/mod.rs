//! Our output as other people's readers see it.

mod export;
mod profile;
mod trace;

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Run, workspace};
pub use export::Exported;
pub use profile::{CallNode, Profile};
pub use trace::{Event, Record, Trace, count_enters, otf2_print};

/// Runs a Python script that prints a file as JSON. A complaint of its reader fails the test.
#[track_caller]
fn ask_python<T: DeserializeOwned>(script: &str, file: &Path) -> T {
    let script = workspace().join("tests/src/judges").join(script);
    // NumPy's idle threads would spin for a quarter of a reader's time.
    let python = Run::new("python3").env("OPENBLAS_NUM_THREADS", "1");
    let finished = python.args([&script, file]).ok();
    assert_eq!(finished.stderr, "", "while reading {}", file.display());
    serde_json::from_str(&finished.stdout).unwrap()
}
