//! What `partitur run` says about a program that it cannot measure, or not without samples.

use super::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};

fn plain(scratch: &Scratch, flags: &[&str]) -> PathBuf {
    let source = "int main() { for (volatile int i = 0; i < 100000000; i++); return 3; }";
    let compiler = scratch.command("gcc").args(flags).args(["-o", "plain"]);
    compiler.arg(scratch.write("plain.c", source)).ok();
    scratch.join("plain")
}

fn said(scratch: &Scratch, options: &[&str], program: &Path) -> String {
    let run = scratch.partitur("run").args(options);
    let finished = run.arg(program).run();
    assert_eq!(finished.status.code(), Some(3), "{}", finished.stderr);
    finished.stderr
}

#[test]
fn a_program_with_nothing_to_hook_is_sampled_on_request() {
    let scratch = Scratch::new();
    let program = plain(&scratch, &["-s"]);
    assert!(said(&scratch, &["-o", "new/deeper"], &program).contains("partitur run --sample"));
    assert!(!scratch.join("new").exists());
    fs::create_dir(scratch.experiment()).unwrap();
    said(&scratch, &["-o", "experiment"], &program);
    assert!(scratch.experiment().is_dir(), "it was the user's");

    assert_eq!(
        said(&scratch, &["--sample", "-o", "experiment"], &program),
        ""
    );
    let profile = scratch.profile();
    let is_main = |name: &str| name.starts_with("plain+0x");
    let mut functions = profile
        .nodes
        .iter()
        .filter(|it| is_main(&it.path) && is_main(&it.region));
    assert!(functions.next().unwrap().total("hits") > 0.0);
    assert!(functions.next().is_none(), "its addresses are one function");
}

#[test]
fn a_static_program_is_explained() {
    let scratch = Scratch::new();
    for flag in ["-static", "-static-pie"] {
        let program = plain(&scratch, &[flag]);
        let script = scratch.write("script", format!("#!{}\n", program.display()));
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        for program in [program, script] {
            let said = said(&scratch, &["--sample"], &program);
            assert!(said.contains("plain is linked statically") && !said.contains("--sample"));
        }
    }
    assert!(scratch.unnamed_experiments().is_empty());
}

#[test]
fn a_set_user_id_program_is_explained() {
    let scratch = Scratch::new();
    if !nix::unistd::geteuid().is_root() {
        let run = scratch.partitur("run -- su --help");
        return assert!(run.ok().stderr.contains("su is set-user-ID"));
    }
    let program = plain(&scratch, &[]);
    chown(&program, Some(65534), None).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o4755)).unwrap();
    assert!(said(&scratch, &["--sample"], &program).contains("plain is set-user-ID"));
}
