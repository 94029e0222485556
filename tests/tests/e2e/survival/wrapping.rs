//! Neither `partitur run` nor the library changes how an ordinary program starts and ends.

use super::eventually;
use partitur_tests::Scratch;
use std::fs;
use std::os::unix::process::CommandExt;

#[test]
fn ignored_signals_stay_ignored() {
    let scratch = Scratch::new();
    let ignored = |wrapper: &[&str]| {
        let run = scratch.command("env").arg("--ignore-signal=PIPE,CHLD");
        let run = run.args(wrapper);
        run.args(["grep", "SigIgn", "/proc/self/status"])
            .ok()
            .stdout
    };
    assert_eq!(ignored(&["partitur", "run"]), ignored(&[]));
}

#[test]
fn a_real_time_signal_reaches_the_program() {
    let program = "
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [40])
print('ready', flush=True)
raise SystemExit(signal.sigwait([40]))";
    let scratch = Scratch::new();
    let run = scratch.command("partitur");
    let mut running = run.args(["run", "python3", "-c", program]).spawn();
    running.wait_for("ready");
    let kill = format!("kill -40 {}", running.id());
    scratch.command("sh").args(["-c", &kill]).ok();
    assert_eq!(running.wait().status.code(), Some(40));
}

#[test]
fn a_signal_for_the_whole_group_arrives_once() {
    // Real-time signals queue and come in order, so none is merged with its double or overtaken.
    let program = "
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [40, 41])
print('ready', flush=True)
count = 0
while signal.sigwait([40, 41]) == 40:
    count += 1
raise SystemExit(count)";
    let scratch = Scratch::new();
    let run = scratch
        .command("partitur")
        .with(|command| _ = command.process_group(0));
    let mut running = run.args(["run", "python3", "-c", program]).spawn();
    running.wait_for("ready");
    let id = running.id();
    let witness = format!("/proc/{id}/task/{id}/children");
    eventually(|| {
        (fs::read_to_string(&witness)
            .ok()?
            .split_whitespace()
            .count()
            == 2)
            .then_some(())
    });
    let kill = format!("kill -40 -{id}; kill -40 {id}; kill -41 {id}");
    scratch.command("sh").args(["-ec", &kill]).ok();
    assert_eq!(running.wait().status.code(), Some(2));
}

#[test]
fn sigkill_ends_the_program_too() {
    let scratch = Scratch::new();
    let script = "echo $$ > pid; echo ready; exec sleep 100 >&- 2>&-";
    let run = scratch.command("partitur");
    let mut running = run.args(["run", "sh", "-c", script]).spawn();
    running.wait_for("ready");
    let pid = fs::read_to_string(scratch.join("pid")).unwrap();
    running.signal(9);
    eventually(|| {
        let command = fs::read(format!("/proc/{}/cmdline", pid.trim()));
        command.unwrap_or_default().is_empty().then_some(())
    });
    running.wait();
}

#[test]
fn a_script_needs_no_interpreter_line() {
    let scratch = Scratch::new();
    scratch.write("script", "echo ran\n");
    scratch.command("chmod").args(["+x", "script"]).ok();
    let run = scratch.partitur("run ./script");
    assert_eq!(run.ok().stdout, "ran\n");
}

#[test]
fn address_sanitizer_finds_no_fault_in_the_measurement() {
    let scratch = Scratch::new();
    scratch.write("app.c", "int main(void) { return 0; }\n");
    let flags = ["-fsanitize=address", "-finstrument-functions", "app.c"];
    scratch.command("gcc").args(flags).ok();
    scratch.measure("partitur").args(["run", "./a.out"]).ok();
    assert_eq!(scratch.profile().visits("main"), 1);
}

/// What `partitur run` says about a threaded program that is built with `sanitizer`.
fn sanitized(scratch: &Scratch, compiler: &str, sanitizer: &str) -> String {
    let source = r#"#include <pthread.h>
        #include <stdio.h>
        __attribute__((noinline)) void *step(void *it) { return it; }
        void *work(void *it) { for (int i = 0; i < 100000; i++) step(it); return it; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, work, 0), pthread_join(thread, 0), work(0), puts("done");
        }"#;
    scratch.write("app.c", source);
    let flags = [sanitizer, "-finstrument-functions", "app.c"];
    scratch.command(compiler).args(flags).ok();
    let run = scratch.measure("partitur").args(["run", "./a.out"]);
    let run = run.env("PARTITUR_PTHREAD", "auto");
    let finished = run.env("PARTITUR_DEMOTION", "false").ok();
    assert_eq!(finished.stdout, "done\n");
    finished.stderr
}

#[test]
fn thread_sanitizer_finds_no_race_with_the_writer() {
    let scratch = Scratch::new();
    assert_eq!(sanitized(&scratch, "gcc", "-fsanitize=thread"), "");
    assert_eq!(scratch.profile().visits("step"), 200_000);
}

#[test]
fn a_program_with_memory_sanitizer_runs_unmeasured() {
    let said = sanitized(&Scratch::new(), "clang", "-fsanitize=memory");
    assert!(said.contains("built with MemorySanitizer"), "{said}");
}

#[test]
fn a_program_that_ends_with_no_memory_left_keeps_its_status_and_its_data() {
    let scratch = Scratch::new();
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            puts("done");
            for (size_t size = 1 << 20; size > 0; size /= 2) while (malloc(size));
        }"#;
    scratch.write("app.c", source);
    let flags = ["-finstrument-functions", "-fno-builtin", "app.c"];
    scratch.command("gcc").args(flags).ok();
    let run = scratch.measure("partitur").args(["run", "prlimit"]);
    let finished = run.args(["--as=600000000", "./a.out"]).ok();
    assert_eq!(finished.stdout, "done\n");
    assert_eq!(scratch.profile().visits("main"), 1);
}
