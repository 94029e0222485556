//! Bad arguments give one warning, and the program runs on.

use partitur_tests::Scratch;

#[test]
fn each_bad_call_is_reported_and_counted() {
    let scratch = Scratch::new();
    let program = scratch.compile("misuse.c", &[]);
    let mut mistakes = Vec::new();
    loop {
        let number = mistakes.len().to_string();
        let finished = scratch.measure(&program).arg(&number).run();
        if finished.status.code() == Some(9) {
            assert_eq!(finished.stderr, "");
            break;
        }
        assert!(finished.status.success(), "{finished}");
        assert_eq!(finished.stderr.lines().count(), 1, "{finished}");
        assert!(
            finished.stderr.ends_with("such calls are ignored\n"),
            "{finished}"
        );
        mistakes.push(number);
    }
    assert!(mistakes.len() > 30);

    assert_eq!(
        scratch
            .measure(&program)
            .args(&mistakes)
            .ok()
            .stderr
            .lines()
            .count(),
        1
    );
    let (profile, trace) = (scratch.profile(), scratch.trace());
    assert_eq!(
        profile.attributes["partitur::count::bad_calls"],
        mistakes.len().to_string()
    );
    assert_eq!(profile.call_paths(), [("outer", 1)].into());
    assert_eq!(trace.events.len(), 4);
    let places = &trace.definitions["cart_coordinates"];
    assert!(places.iter().all(|place| place["topology"] != "grid"));

    let off = scratch
        .command(&program)
        .args(&mistakes)
        .env("SCOREP_ENABLE_PROFILING", "false");
    assert_eq!(off.ok().stderr, "");
}

#[test]
fn a_binding_may_pass_any_name_and_reuse_its_variables() {
    let scratch = Scratch::new();
    let finished = scratch.measure(scratch.compile("binding.c", &[])).ok();
    assert_eq!(finished.stderr.lines().count(), 1, "{finished}");
    assert!(
        finished.stderr.contains(r#""Gr\xf6\xdfe" is not UTF-8"#),
        "{finished}"
    );
    let (profile, trace) = (scratch.profile(), scratch.trace());
    for name in [r"Gr\xf6\xdfe", r"Gr\xfc\xdfe", "Größe <&> \"quoted\""] {
        assert_eq!((profile.visits(name), trace.enters(name)), (1, 1), "{name}");
        assert_eq!(profile.node(name).paradigm, "user:module");
    }
    let parameters =
        [("columns", "4"), ("rows", "3")].map(|(name, value)| (name.into(), value.into()));
    assert_eq!(profile.node("call").parameters, parameters.into());
    let place = &trace.definitions["cart_coordinates"][0]["coordinates"];
    assert_eq!(place.to_string(), "[1,0,0,1,1,1,0,0,0,0,1,0,1,1,0,1]");
}
