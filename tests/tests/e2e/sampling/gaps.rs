//! Where samples are hard to take, the program is unharmed and the profile says what it lacks.

use super::*;

fn profile_of(scene: &str, flags: &[&str]) -> Profile {
    let scratch = Scratch::new();
    let program = build(
        &scratch,
        "gaps.c",
        &[&["-lm", "-Wl,--no-as-needed"], flags].concat(),
    );
    let run = sample(&scratch, &program).env("SCOREP_ENABLE_TRACING", "false");
    run.arg(scene).ok();
    scratch.profile()
}

#[test]
fn the_time_of_an_unseen_thread_is_reported() {
    assert_eq!(warnings(&profile_of("standard", &[])), ["unsampled_time"]);
}

#[test]
fn libraries_are_found_after_the_main_thread_has_ended() {
    let profile = profile_of("orphan", &[]);
    assert_near(below(&profile, "orphan", "hits"), 100.0);
}

#[test]
fn a_blocked_signal_of_the_program_stays_pending() {
    profile_of("urgent", &[]);
}

#[test]
fn thread_sanitizer_is_not_interrupted() {
    let profile = profile_of("none", &["-fsanitize=thread"]);
    assert_eq!(warnings(&profile), ["not_sampled"]);
}
