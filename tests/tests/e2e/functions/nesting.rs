//! The call tree, however functions end.

use partitur_tests::Scratch;

use super::{BUILDS, below, build, record, shell};

#[test]
fn tail_calls_jumps_pauses_and_crossing_regions_leave_the_tree_right() {
    for compiler in BUILDS.into_iter().chain(["gcc -flto -D_FORTIFY_SOURCE=2"]) {
        let scratch = Scratch::new();
        build(&scratch, compiler, "calls.c");
        let profile = record(&scratch, "plain jumps crossing paused");
        let leaf = if compiler.ends_with("-functions") {
            "/inlined 1, /inlined/leaf 1, /last_call 1, /last_call/twin 1"
        } else {
            "/last_call 1, /last_call/twin 1, /leaf 1"
        };
        assert_eq!(
            below(&profile, "main/plain"),
            format!(
                "1, /growing 1, /growing/leaf 1, {leaf}, /nap 1, /recurse 1, /recurse/recurse 1, /recurse/recurse/recurse 1"
            ),
            "{compiler}"
        );
        assert!(profile.node("main/plain/nap").total("time") >= 0.05);

        assert_eq!(
            below(&profile, "main/jumps"),
            "1, /doomed 3, /doomed/jump 3, /roomy 3",
            "{compiler}"
        );
        assert!(
            profile.node("main/jumps").exclusive["time"][0] >= 0.09,
            "{compiler}"
        );

        assert_eq!(
            below(&profile, "main/crossing"),
            "1, /leaf 1, /start 1, /start/timer 1, /stop 0, /stop/twin 1, /timer 0, /timer/leaf 1, /timer/stop 1",
            "{compiler}"
        );
        assert_eq!(
            below(&profile, "main/paused"),
            "1, /MEASUREMENT OFF 1, /leaf 1, /twin 1",
            "{compiler}"
        );
        assert_eq!(scratch.trace().call_paths()["main/jumps/roomy"], 3);
        assert!(!scratch.join("gmon.out").exists());
    }
}

#[test]
fn an_exception_ends_the_functions_that_it_leaves() {
    for compiler in [
        "g++",
        "clang++",
        "g++ -finstrument-functions",
        "g++ -static-libstdc++",
    ] {
        let scratch = Scratch::new();
        build(&scratch, compiler, "exceptions.cpp");
        let profile = record(&scratch, "");
        let middle = "main/void app::middle<int>(int)";
        assert_eq!(
            below(&profile, middle),
            "3, /app::Guard::~Guard() 3, /app::thrower(int) 3",
            "{compiler}"
        );
        assert_eq!(profile.node("main/app::roomy()").visits(), 3, "{compiler}");
        let caught = profile
            .nodes
            .iter()
            .find(|node| node.region == "caught" && node.total("time") >= 0.09);
        assert_eq!(caught.unwrap().path, "main/caught", "{compiler}");
    }
}

#[test]
fn a_static_program_finds_out_at_its_next_function() {
    let scratch = Scratch::new();
    build(&scratch, "gcc -static-pie -Wl,--no-warnings", "calls.c");
    assert_eq!(
        below(&record(&scratch, "jumps"), "main/jumps"),
        "1, /doomed 3, /doomed/jump 3, /roomy 3"
    );
}

#[test]
fn threads_children_and_signal_handlers_lose_no_visit() {
    for compiler in BUILDS {
        let scratch = Scratch::new();
        let app = build(&scratch, compiler, "calls.c");
        let profile = record(&scratch, "others");
        assert_eq!(
            below(&profile, "main/others"),
            "1, /roomy 1, /split 1",
            "{compiler}"
        );
        assert_eq!(profile.node("thread/quit").visits(), 2);

        let done = scratch.measure(app).arg("interrupted").ok();
        assert_eq!(done.stderr, "");
        shell(&scratch, "partitur check experiment");
        let (pairs, signals) = done.stdout.split_once(' ').unwrap();
        let [pairs, signals] = [pairs, signals].map(|count| count.parse::<u64>().unwrap());
        let profile = scratch.profile();
        assert_eq!(
            profile.node("main/interrupted/pair/leaf").visits(),
            2 * pairs,
            "{compiler}"
        );
        assert_eq!(
            [profile.visits("handler"), profile.visits("on_signal")],
            [signals; 2],
            "{compiler}"
        );
    }
}

#[test]
fn recording_goes_on_after_handlers_have_jumped_out_of_hooks() {
    for compiler in BUILDS {
        let scratch = Scratch::new();
        let app = build(&scratch, compiler, "calls.c");
        scratch.measure(app).args(["escapes", "plain"]).ok();
        shell(&scratch, "partitur check experiment");
        let profile = scratch.profile();
        assert_eq!(
            profile.node("main/escapes/roomy").visits(),
            200,
            "{compiler}"
        );
        assert_eq!(profile.node("main/plain/nap").visits(), 1, "{compiler}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn hooks_keep_arguments_and_results() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", "registers.c");
    for (name, value) in [
        ("PARTITUR_DEMOTION", "true"),
        ("PARTITUR_DEMOTION", "false"),
        ("SCOREP_TIMER", "clock_gettime"),
        ("SCOREP_ENABLE_TRACING", "false"),
    ] {
        // These string functions clear the upper halves of the argument registers.
        let run = scratch
            .measure(&app)
            .env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512VL,-AVX512F");
        assert_eq!(run.env(name, value).ok().stdout, "0", "{name}={value}");
    }
    assert_eq!(scratch.profile().node("main/nested").visits(), 40_000);
}

#[test]
fn tail_recursion_still_takes_no_stack() {
    for compiler in ["gcc", "clang"] {
        let scratch = Scratch::new();
        build(&scratch, compiler, "calls.c");
        assert_eq!(
            record(&scratch, "deep").visits("count_down"),
            1,
            "{compiler}"
        );
    }
}
