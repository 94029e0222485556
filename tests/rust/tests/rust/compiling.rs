//! What the compiler makes of annotations. The macros check their input alike with and without
//! `record`, so these tests build the crate only without.

use partitur_tests::{Run, Scratch, workspace};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

fn messages(json: &str) -> impl Iterator<Item = Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// What cargo builds for `partitur` without its default features.
static ARTIFACTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let build = Run::new(env!("CARGO"))
        .current_dir(workspace())
        .args(["build", "--package=partitur", "--no-default-features"])
        .arg("--message-format=json")
        .limit(Duration::from_secs(600));
    let built = build.ok().stdout;
    let is_artifact = |message: &Value| message["reason"] == "compiler-artifact";
    messages(&built).filter(is_artifact).collect()
});

fn artifact(name: &str) -> Option<&'static Value> {
    ARTIFACTS
        .iter()
        .find(|built| built["target"]["name"] == name)
}

fn source(name: &str) -> PathBuf {
    workspace().join("tests/rust/programs").join(name)
}

fn rustc(scratch: &Scratch, file: &str) -> Run {
    let files = artifact("partitur").unwrap()["filenames"]
        .as_array()
        .unwrap();
    let mut files = files.iter().map(|file| Path::new(file.as_str().unwrap()));
    // The `.rmeta` lies in `deps` beside an `.rlib` that no other set of features overwrites.
    let library = files.find(|file| file.extension().unwrap() == "rmeta");
    let library = library.unwrap().with_extension("rlib");
    Run::new("rustc")
        .current_dir(workspace())
        .args(["--edition=2024", "--crate-type=lib", "--out-dir"])
        .args([scratch.path(), &source(file)])
        .arg(format!("--extern=partitur={}", library.display()))
        .arg(format!(
            "-Ldependency={}",
            library.parent().unwrap().display()
        ))
}

#[test]
fn each_mistake_gets_one_clear_error_on_its_line() {
    let scratch = Scratch::new();
    let compiler = rustc(&scratch, "mistakes.rs").args(["--emit=metadata", "--error-format=json"]);
    let mut errors: Vec<_> = messages(&compiler.run().stderr)
        .filter(|message| message["level"] == "error")
        .filter_map(|error| {
            let spans = error["spans"].as_array()?;
            let line = &spans.iter().find(|span| span["is_primary"] == true)?["line_start"];
            Some((line.as_u64()?, error["message"].as_str()?.to_owned()))
        })
        .collect();
    errors.sort();
    let text = fs::read_to_string(source("mistakes.rs")).unwrap();
    let marks = (1..).zip(text.lines());
    let marks = marks.filter_map(|(line, code)| Some((line, code.split_once("//~ ")?.1)));
    let marks: Vec<_> = marks.collect();
    assert_eq!(errors.len(), marks.len(), "{errors:#?}");
    for ((line, message), (marked, text)) in errors.iter().zip(marks) {
        assert!(
            *line == marked && message.contains(text),
            "{line}: {message}, not {text}"
        );
    }
}

#[test]
fn without_record_annotations_compile_to_nothing() {
    assert!(artifact("partitur_macros").is_some() && artifact("partitur_runtime").is_none());
    let instructions = |flags: &[&str]| -> Vec<String> {
        let scratch = Scratch::new();
        let compiler = rustc(&scratch, "annotated.rs").args(flags);
        compiler.args(["-O", "--emit=asm"]).ok();
        let assembly = fs::read_to_string(scratch.join("annotated.s")).unwrap();
        let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
        let names = assembly.lines().filter(is_instruction);
        names
            .flat_map(|line| line.split_whitespace().next().map(String::from))
            .collect()
    };
    let plain = instructions(&[]);
    assert!(plain.len() > 10, "{plain:?}");
    assert_eq!(instructions(&["--cfg=annotated"]), plain);
}
