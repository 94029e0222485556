//! Runs the command.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

pub fn command(directory: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_partitur"));
    command
        .current_dir(directory)
        .env_remove("COLUMNS")
        .env_remove("LINES")
        .args(line.split(' '));
    command
}

pub fn succeeds(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

pub fn fails(directory: &Path, line: &str, reason: &str) {
    let output = command(directory, line).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.code() == Some(1) && said.contains(reason),
        "{line}: {said}"
    );
}

pub fn json(directory: &Path, line: &str) -> Value {
    succeeds(command(directory, line).args(["--format", "json"]))
        .parse()
        .unwrap()
}
