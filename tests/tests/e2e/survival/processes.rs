//! Programs that make other processes, and several at once.

use super::{Case, PROGRAMS, START, eventually, survivor};
use partitur_tests::{Profile, count_enters, program_source};

#[test]
fn a_fork_inside_a_region_counts_earlier_visits_once() {
    for case in Case::both() {
        assert_eq!(case.meet("fork").stderr, "");
        assert!(case.is_finished());
        let results = case.results();
        results.have(&[("step", 1000), ("child", 7)]).are_clean();
        assert_eq!(
            results.profile.call_paths(),
            [("outer", 1), ("outer/step", 1000), ("outer/child", 7)].into()
        );
    }
}

#[test]
fn a_fork_while_another_thread_is_in_the_loader_gives_a_whole_child() {
    let loader = "$(ldd app | grep -o '/[^ ]*/ld-linux[^ ]*' | head -1)";
    for (linking, starter, work, children) in [
        ("", "", "walk", 1),
        ("", loader, "walk", 1),
        ("-static", "", "walk", 1),
        ("", "", "unload", 100),
    ] {
        let case = Case::new("mapped");
        let script = format!(
            "gcc -shared -xc /dev/null -o plugin.so
             partitur cc gcc -pthread {linking} $0 -o app 2>/dev/null
             {starter} ./app {work} {children}"
        );
        let run = case.measure("sh").args(["-ec", &script]);
        let done = run.arg(program_source("functions/busy_loader.c")).ok();
        assert_eq!(done.stderr, "");
        case.results().have(&[("in_child", children)]).are_clean();
    }
}

#[test]
fn a_child_without_fork_handlers_leaves_the_parent_alone() {
    for program in &PROGRAMS[1..] {
        for case in Case::both() {
            assert_eq!(case.meet_with(program, "clone").stderr, "");
            let results = case.results();
            results.have(&START).have(&[("late", 1)]).are_clean();
            assert!(!results.enters.contains_key("child"));
        }
    }
}

#[test]
fn a_child_in_a_container_does_not_take_its_parent_for_dead() {
    for case in Case::both() {
        assert_eq!(case.meet("container").stderr, "");
        let visits = [("step", 1000), ("child", 7), ("late", 1)];
        case.results().have(&visits).are_clean();
    }
}

#[test]
fn vfork_posix_spawn_and_system_leave_the_parent_alone() {
    for case in Case::both() {
        assert_eq!(case.meet("spawn").stderr, "");
        case.results().have(&START).have(&[("late", 1)]).are_clean();
    }
}

#[test]
fn a_daemon_finishes_the_experiment_of_its_parent() {
    for case in Case::both() {
        case.meet("daemon");
        eventually(|| case.is_finished().then_some(()));
        case.results()
            .have(&[("step", 1000), ("child", 7)])
            .are_clean();
    }
}

#[test]
fn a_script_under_run_gives_one_experiment_with_one_clock() {
    for case in Case::both() {
        let run = case.measure("partitur").args([
            "run",
            "sh",
            "-c",
            "$0 exit; $0 abort; $0 fork & $0 _exit; wait",
        ]);
        run.arg(survivor()).ok();
        case.results()
            .have(&[("step", 4000)])
            .warn("crashed", "SIGABRT");
        let trace = case.scratch.trace();
        let ends = Vec::from_iter(
            trace
                .events
                .iter()
                .filter(|event| event.kind.starts_with("Program")),
        );
        assert_eq!(
            Vec::from_iter(ends[..4].iter().map(|event| event.location)),
            [0, 0, 1, 1]
        );
    }
}

#[test]
fn a_process_of_a_long_script_does_not_look_at_all_earlier_ones() {
    for case in Case::both() {
        let script = "for i in $(seq 30); do $0 exit; done; strace -o calls -e openat $0 exit; :";
        let run = case.measure("partitur").args(["run", "sh", "-c", script]);
        run.arg(survivor()).ok();
        let calls = std::fs::read_to_string(case.scratch.join("calls")).unwrap();
        let images = calls.matches(".image").count();
        assert!((1..15).contains(&images), "{calls}");
        case.results().have(&[("step", 31_000)]).are_clean();
    }
}

#[test]
fn multiprocessing_under_run_gives_one_experiment() {
    let program = "
import ctypes, multiprocessing
library = ctypes.CDLL(None)
def work(name=b'work'):
    library.SCOREP_User_RegionByNameBegin(name, 0, b'', 0)
    library.SCOREP_User_RegionByNameEnd(name)
if __name__ == '__main__':
    work(b'parent')
    for method in ['fork', 'spawn', 'fork']:
        child = multiprocessing.get_context(method).Process(target=work)
        child.start()
        child.join()
        assert child.exitcode == 0
";
    for case in Case::both() {
        case.scratch.write("pool.py", program);
        case.measure("partitur")
            .args(["run", "python3", "pool.py"])
            .ok();
        case.results()
            .have(&[("parent", 1), ("work", 3)])
            .are_clean();
    }
}

#[test]
fn copies_that_start_at_once_with_one_name_keep_an_experiment_each() {
    for case in Case::both() {
        let copies = [(); 4].map(|()| case.measure(survivor()).arg("nothing").spawn());
        assert!(copies.map(|copy| copy.wait().status.success()) == [true; 4]);
        let experiments = Vec::from_iter(
            std::fs::read_dir(case.scratch.path())
                .unwrap()
                .map(|entry| entry.unwrap().path()),
        );
        assert_eq!(experiments.len(), 4, "{experiments:?}");
        for experiment in experiments {
            assert_eq!(count_enters(&experiment)["step"], 1000);
            assert_eq!(
                Profile::read(experiment.join("profile.cubex")).visits("step"),
                1000
            );
        }
    }
}
