//! Looking at a job that runs, and recovering one that is dead.

use super::{Case, START, eventually, survivor};
use partitur_tests::{Running, Scratch};
use std::fs;

fn hung(case: &Case) -> Running {
    let mut running = case
        .measure(survivor())
        .arg("SIGKILL")
        .env("PARTITUR_SPOOL_INTERVAL", "50ms")
        .spawn();
    running.wait_for("ready");
    let shows_it = |view: &String| view.contains("in outer for") && view.contains("step");
    eventually(|| Some(case.partitur("top experiment").ok().stdout).filter(shows_it));
    running
}

fn with_all_steps(case: &Case) -> String {
    let has_them = |table: &String| {
        table
            .lines()
            .any(|row| row.contains("step") && row.contains(",1000,"))
    };
    eventually(|| {
        Some(case.partitur("report --format csv experiment").ok().stdout).filter(has_them)
    })
}

#[test]
fn an_idle_worker_is_not_shown_in_its_last_barrier() {
    let program = r#"#include <stdio.h>
#include <unistd.h>
int main(void) {
#pragma omp parallel num_threads(2)
    usleep(1000);
    puts("ready");
    fflush(stdout);
    pause();
}"#;
    let scratch = Scratch::new();
    scratch.write("app.c", program);
    let build = ["cc", "gcc", "-fopenmp", "app.c"];
    scratch.command("partitur").args(build).ok();
    let mut running = scratch.measure("./a.out").spawn();
    running.wait_for("ready");
    let view = scratch.partitur("top").ok().stdout;
    assert!(
        view.contains("thread 1\n") && !view.contains("in !$omp"),
        "{view}"
    );
    running.signal(15);
    running.wait();
    let report = scratch.partitur("report").ok().stdout;
    assert!(
        report.contains("was in main") && !report.contains("was in !$omp"),
        "{report}"
    );
}

#[test]
fn a_running_job_is_read_and_not_harmed() {
    for case in Case::both() {
        let running = hung(&case);
        with_all_steps(&case);
        let view = case.partitur("top").ok().stdout;
        assert!(
            view.contains(&format!("process {}, thread 0\n", running.id())),
            "{view}"
        );
        assert_eq!(view.contains(" s old"), case.spool == "copied", "{view}");
        assert!(case.partitur("report").ok().stdout.contains("running"));
        assert_eq!(
            case.partitur("print experiment")
                .ok()
                .stdout
                .matches("\"step\"")
                .count(),
            2000
        );
        let refused = case.partitur("recover --force experiment").run();
        assert!(
            !refused.status.success() && refused.stderr.contains("still running"),
            "{refused}"
        );
        assert_eq!(fs::read_dir(case.scratch.experiment()).unwrap().count(), 2);

        running.signal(9);
        running.wait();
        case.results()
            .have(&START)
            .warn("unfinished", "was in outer");
        assert!(
            case.partitur("top experiment")
                .run()
                .stderr
                .contains("is finished")
        );
    }
}

#[test]
fn a_busy_job_gives_a_sound_trace_at_any_moment() {
    for case in Case::both() {
        let run = case
            .measure(survivor())
            .arg("acknowledge")
            .env("SCOREP_TOTAL_MEMORY", "200k");

        let mut running = run.env("PARTITUR_SPOOL_INTERVAL", "5ms").spawn();
        running.wait_for("ready");
        // The size limit keeps the trace short however slow this test is.
        case.scratch
            .command("prlimit")
            .args(["--fsize=1000000", "--pid", &running.id().to_string()])
            .ok();
        case.partitur("check experiment").ok();
        assert!(
            !case
                .partitur("report experiment")
                .ok()
                .stdout
                .contains("damaged")
        );
    }
}

#[test]
fn the_time_of_a_hang_is_kept() {
    for case in Case::both() {
        let running = hung(&case);
        std::thread::sleep(std::time::Duration::from_millis(1500));
        running.signal(9);
        running.wait();
        assert!(case.results().profile.node("outer").total("time") > 0.5);
    }
}

#[test]
fn run_finishes_the_experiment_and_knows_the_signal() {
    for case in Case::both() {
        let run = case
            .measure("partitur")
            .arg("run")
            .arg(survivor())
            .arg("SIGKILL");
        let mut running = run.env("PARTITUR_SPOOL_INTERVAL", "50ms").spawn();
        running.wait_for("ready");
        with_all_steps(&case);
        let children =
            fs::read_to_string(format!("/proc/{0}/task/{0}/children", running.id())).unwrap();
        let child = children.split_whitespace().next().unwrap();
        case.scratch
            .command("sh")
            .args(["-c", &format!("kill -9 {child}")])
            .ok();
        assert_eq!(
            std::os::unix::process::ExitStatusExt::signal(&running.wait().status),
            Some(9)
        );
        assert!(case.is_finished());
        case.results().have(&START).warn("unfinished", "SIGKILL");
    }
}

#[test]
fn a_read_only_experiment_is_read_as_it_is() {
    for case in Case::both() {
        case.meet("abort");
        let script = "mount --bind -o ro experiment experiment && partitur report experiment";
        let report = case
            .scratch
            .command("unshare")
            .args(["-rm", "sh", "-c", script])
            .ok()
            .stdout;
        assert!(
            report.contains("SIGABRT") && report.contains("step"),
            "{report}"
        );
        assert!(!case.is_finished());
    }
}

#[test]
fn recovery_can_be_interrupted_and_repeated() {
    for case in Case::both() {
        case.meet("abort");
        for microseconds in (0..20).map(|step| step * 700) {
            let _killed = case.partitur("recover experiment").spawn();
            std::thread::sleep(std::time::Duration::from_micros(microseconds));
        }
        case.partitur("recover experiment").ok();
        assert!(
            case.partitur("recover experiment")
                .ok()
                .stdout
                .contains("finished already")
        );
        case.results().have(&START).warn("crashed", "SIGABRT");
    }
}

#[test]
fn a_silent_process_of_another_host_is_only_recovered_on_request() {
    for case in Case::both() {
        let running = hung(&case);
        with_all_steps(&case);
        drop(running);
        for file in fs::read_dir(case.scratch.experiment().join("partitur.spool")).unwrap() {
            let file = file.unwrap();
            let name = format!("other-{}", file.file_name().display());
            fs::rename(file.path(), file.path().with_file_name(name)).unwrap();
        }
        assert!(
            case.partitur("report experiment")
                .ok()
                .stdout
                .contains("may still be running")
        );
        assert!(
            case.partitur("recover experiment")
                .run()
                .stderr
                .contains("--force")
        );
        assert!(!case.is_finished());
        case.partitur("recover --force experiment").ok();
        case.results().have(&START);
    }
}
