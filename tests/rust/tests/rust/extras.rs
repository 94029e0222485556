use crate::{assert_paths, measure_scenario, scenario};
use partitur_tests::Scratch;

#[test]
fn metrics_are_summed_by_call_path() {
    let (profile, trace) = measure_scenario("metrics");
    let inner = profile.node("outer/inner");
    let sums = ["sent", "balance", "residual"].map(|metric| inner.total(metric));
    assert_eq!(sums, [300.0, -6.0, 1.5]);
    assert_eq!(profile.node("outer").total("sent"), 1.0);
    assert_eq!(trace.of_kind("Metric").count(), 10);
    let members = &trace.definitions["metric_members"];
    assert!(
        members
            .iter()
            .any(|m| m["name"] == "sent" && m["unit"] == "bytes")
    );
}

#[test]
fn the_last_pause_to_end_restores_recording() {
    let (profile, _) = measure_scenario("pauses");
    let regions = ["before", "paused", "between", "switched off", "after"];
    assert_eq!(regions.map(|name| profile.visits(name)), [1, 0, 1, 0, 1]);
}

#[test]
fn rewinding_shortens_the_trace_and_not_the_profile() {
    let scratch = Scratch::new();
    assert_eq!(scenario(&scratch, "rewind").ok().stderr, "");
    let (profile, paths) = (scratch.profile(), scratch.trace().call_paths());
    for (attempt, is_kept) in [(0, false), (1, true), (2, false)] {
        let path = format!("outer/attempt {attempt}");
        assert_eq!(profile.node(&path).visits(), 1);
        assert_eq!(paths.contains_key(&path), is_kept);
    }
}

#[test]
fn threads_take_places_inside_a_topology_only() {
    let scratch = Scratch::new();
    let stderr = scenario(&scratch, "topology").ok().stderr;
    assert!(stderr.contains("[2, 0] is outside"), "{stderr}");
    let trace = scratch.trace();
    // Those of the built-in topology of processes and threads come after the program's.
    let fields = |kind: &str, field: &str| -> Vec<_> {
        let definitions = trace.definitions[kind].iter();
        definitions.map(|d| d[field].to_string()).take(2).collect()
    };
    assert_eq!(trace.definitions["cart_topologies"][0]["name"], "tiles");
    assert_eq!(fields("cart_dimensions", "size"), ["2", "3"]);
    let periodic = fields("cart_dimensions", "cart_periodicity");
    assert_eq!(periodic, ["\"TRUE\"", "\"FALSE\""]);
    assert_eq!(
        fields("cart_coordinates", "coordinates"),
        ["[0,1]", "[1,2]"]
    );
}

#[test]
fn finish_writes_the_experiment_at_once() {
    let scratch = Scratch::new();
    let finished = scenario(&scratch, "finish").ok();
    assert_eq!(finished.stdout, scratch.experiment().to_str().unwrap());
    assert_paths(&scratch.profile(), &[("open", 1)]);
}

#[test]
fn spans_and_regions_share_a_call_tree() {
    let (profile, trace) = measure_scenario("spans");
    let expected = [
        ("request", 3),
        ("request/native", 3),
        ("request/native/inside", 3),
        ("future", 1),
        ("shared", 1),
        ("shared/native", 1),
        ("shared/native/inside", 1),
    ];
    assert_paths(&profile, &expected);
    assert_eq!(trace.enters("shared"), 2);
    assert!(profile.node("request").file.ends_with("spans.rs"));
}
