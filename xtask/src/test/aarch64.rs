//! Cross-builds the measuring side for aarch64 and runs it under QEMU.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::toolchain;
use crate::install::install;
use crate::{Project, tree};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
const CORE: [&str; 6] = [
    "otf2",
    "spool",
    "collect",
    "runtime",
    "library",
    "interposing",
];

pub fn run(project: &Project) -> Result<()> {
    let shell = &toolchain::for_target(project, TARGET)?;
    shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER);
    shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", EMULATOR);
    shell.set_var("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu");

    // The same packages in both commands give the same features, and so one build.
    let core = &CORE.map(|name| format!("--package=partitur-{name}"));
    cmd!(
        shell,
        "cargo build --locked --target {TARGET} {core...} --lib --tests"
    )
    .run()?;
    // These start their own binary again, which the kernel cannot run without QEMU in front.
    let native_only = [
        "several_processes_write_one_archive",
        "ten_thousand_locations_need_few_descriptors",
    ]
    .map(|test| format!("--skip={test}"));
    cmd!(
        shell,
        "cargo test --locked --target {TARGET} {core...} --tests -- {native_only...}"
    )
    .run()?;
    measure_c_program(project, shell)
}

fn measure_c_program(project: &Project, shell: &Shell) -> Result<()> {
    let scratch = shell.create_temp_dir()?;
    let prefix = scratch.path();
    install(
        &tree::carried_files(project, &project.target.join(TARGET).join("debug"))?,
        prefix,
    )?;
    let program = prefix.join("greeting");
    cmd!(
        shell,
        "{LINKER} -DSCOREP_USER_ENABLE -I{prefix}/include tests/programs/greeting.c"
    )
    .args(["-lpartitur", "-o"])
    .arg(&program)
    .args(["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{}/lib", prefix.display())))
    .run()?;
    let experiment = prefix.join("experiment");
    cmd!(shell, "{EMULATOR} {program}")
        .env("PARTITUR_EXPERIMENT_DIRECTORY", &experiment)
        .env("PARTITUR_ENABLE_TRACING", "true")
        .run()?;

    let events = cmd!(shell, "otf2-print -Werror {experiment}/traces.otf2").read()?;
    let greetings = events
        .lines()
        .filter(|line| line.contains("Region: \"greet\""));
    let kinds: Vec<_> = greetings
        .filter_map(|line| line.split(' ').next())
        .collect();
    ensure!(
        kinds == ["ENTER", "LEAVE"],
        "the trace lacks the program's region:\n{events}"
    );
    let profile = cmd!(
        shell,
        "python3 tests/src/judges/read_profile.py {experiment}/profile.cubex"
    )
    .read()?;
    ensure!(
        profile.contains(r#""path": "greet""#),
        "the profile lacks the region:\n{profile}"
    );
    measure_functions(shell, prefix)?;
    sample_stacks(shell, prefix)
}

fn sample_stacks(shell: &Shell, prefix: &Path) -> Result<()> {
    cmd!(
        shell,
        "{LINKER} -O1 -g -fomit-frame-pointer -DSCOREP_USER_ENABLE -I{prefix}/include
         tests/programs/sampling/tree.c -L{prefix}/lib -Wl,-rpath,{prefix}/lib -lpartitur
         -o {prefix}/tree"
    )
    .run()?;
    cmd!(shell, "{EMULATOR} {prefix}/tree")
        .env("PARTITUR_EXPERIMENT_DIRECTORY", prefix.join("samples"))
        .env("PARTITUR_ENABLE_UNWINDING", "true")
        .run()?;
    let profile = cmd!(
        shell,
        "python3 tests/src/judges/read_profile.py {prefix}/samples/profile.cubex"
    )
    .read()?;
    ensure!(
        profile.contains(r#""path": "main/first/marked/step/light""#),
        "the profile lacks the sampled functions:\n{profile}"
    );
    Ok(())
}

fn measure_functions(shell: &Shell, prefix: &Path) -> Result<()> {
    let source = "tests/programs/functions/calls.c";
    cmd!(
        shell,
        "{LINKER} -O2 -finstrument-functions -DSCOREP_USER_ENABLE -I{prefix}/include {source}
         -L{prefix}/lib -Wl,-rpath,{prefix}/lib -lpartitur -o {prefix}/calls"
    )
    .run()?;
    cmd!(shell, "{EMULATOR} {prefix}/calls plain jumps")
        .env("PARTITUR_EXPERIMENT_DIRECTORY", prefix.join("functions"))
        .run()?;
    let profile = cmd!(
        shell,
        "python3 tests/src/judges/read_profile.py {prefix}/functions/profile.cubex"
    )
    .read()?;
    for path in [
        "main/plain/last_call/twin",
        "main/jumps/doomed/jump",
        "main/jumps/roomy",
    ] {
        ensure!(
            profile.contains(&format!(r#""path": "{path}""#)),
            "the profile lacks {path}:\n{profile}"
        );
    }
    Ok(())
}
