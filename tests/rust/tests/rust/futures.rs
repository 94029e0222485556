use crate::{assert_paths, measure_scenario, scenario, variants};
use partitur_tests::Scratch;

#[test]
fn each_call_of_any_async_function_is_one_visit() {
    let (profile, trace) = measure_scenario("signatures");
    let call = "<Doubler<u32> as Service>::call";
    let expected = [
        ("coerces", 2),
        ("opaque", 1),
        ("cell Cell { value: 1 }", 1),
        ("prepares", 1),
        ("prepares/set-up", 1),
        ("brief_guards", 1),
        ("brief_guards/scoped", 1),
        (call, 1),
        (&format!("{call}/Doubler::get"), 1),
        ("measured_drops", 1),
        ("cancelled", 1),
        ("panics", 1),
    ];
    assert_paths(&profile, &expected);
    let entries = ["coerces", call, "prepares"].map(|region| trace.enters(region));
    assert_eq!(entries, [4, 2, 3]);
}

#[test]
fn a_future_is_charged_where_and_while_it_is_polled() {
    let (profile, _) = measure_scenario("migration");
    assert_eq!(variants(&profile, "request"), ["id=7 route=/index: 1"]);
    let request = profile.node("request");
    assert_eq!(request.stored["visits"], [0.0, 1.0, 0.0, 0.0]);
    let time = &request.stored["time"];
    assert!(
        time[1] >= 0.0099 && time[2] >= 0.0099 && time[3] > 0.0,
        "{time:?}"
    );
    let outside = profile.node("waiting").total("time") - request.total("time");
    assert!(outside >= 0.299, "{outside}");
    assert_eq!(profile.node("request/inner").visits(), 2);
}

#[test]
fn tokio_tasks_are_not_charged_for_sleeping() {
    let (profile, trace) = measure_scenario("tokio");
    assert_paths(&profile, &[("tokio", 1), ("task", 50), ("task/wait", 250)]);
    assert!(trace.enters("task") >= 50 * 6);
    // The tasks sleep for five seconds in all.
    let waited = profile.node("task/wait").total("time");
    assert!(waited < 2.5, "{waited}");
}

#[test]
fn a_guard_held_across_an_await_is_reported_and_takes_in_no_other_task() {
    let scratch = Scratch::new();
    let stderr = scenario(&scratch, "held guard").ok().stderr;
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(
        stderr.contains("held") && stderr.contains("task"),
        "{stderr}"
    );
    let profile = scratch.profile();
    assert_paths(
        &profile,
        &[("task", 1), ("task/held", 1), ("other task", 1)],
    );
    assert!(!profile.warnings().is_empty());
    assert_eq!(scratch.trace().call_paths()["task"], 2);
}
