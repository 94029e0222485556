//! Where things are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The root of the workspace.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A file in `tests/programs`. An absolute path stays as it is.
pub fn program_source(name: impl AsRef<Path>) -> PathBuf {
    workspace().join("tests/programs").join(name)
}

/// A path in the folder of public samples beside the workspace, or `None`, said aloud, without that folder.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = workspace().join("../shared");
    if !folder.is_dir() {
        // Written past the test runner's capture, which hides what passing tests print.
        let note = format!("skipping a test of {path}: ../shared is absent\n");
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
        return None;
    }
    Some(folder.join(path))
}

/// The prefix of the installed partitur that all tests share.
///
/// `cargo xtask test` names it; otherwise the first call installs a debug build.
pub fn tree() -> &'static Path {
    static TREE: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("PARTITUR_INTERNAL_TEST_TREE").map_or_else(install, PathBuf::from)
    });
    &TREE
}

/// The library in [`tree`] that programs load.
pub fn library() -> PathBuf {
    tree().join("lib/libpartitur.so.1")
}

fn install() -> PathBuf {
    let prefix = workspace().join("target/test-tree");
    let status = Command::new(env!("CARGO"))
        .current_dir(workspace())
        .args(["xtask", "install", "--profile", "dev", "--prefix"])
        .arg(&prefix)
        .status()
        .unwrap();
    assert!(
        status.success(),
        "the tree under test could not be installed"
    );
    prefix
}
