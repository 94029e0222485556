//! The same programs give the same events as under Score-P.

use partitur_tests::{Record, Scratch, Trace, shared};

fn events(trace: &Trace) -> Vec<(&str, Record)> {
    let own = trace
        .events
        .iter()
        .filter(|event| !event.kind.starts_with("Program"));
    own.map(|event| (event.kind.as_str(), event.fields.clone()))
        .collect()
}

/// Some fields of the definitions of a kind, in no particular order.
fn definitions(trace: &Trace, kind: &str, fields: &[&str]) -> Vec<String> {
    let describe = |record: &Record| {
        format!(
            "{:?}",
            fields
                .iter()
                .map(|&field| &record[field])
                .collect::<Vec<_>>()
        )
    };
    let mut found: Vec<_> = trace.definitions[kind].iter().map(describe).collect();
    found.sort();
    found
}

fn compare(folder: &str, source: &str, flags: &[&str]) {
    let Some(folder) = shared(&format!("reference/{folder}")) else {
        return;
    };
    let scratch = Scratch::new();
    let program = scratch.compile(folder.join(source), flags);
    assert_eq!(scratch.measure(program).ok().stderr, "");

    let (ours, theirs) = (
        scratch.trace(),
        Trace::read(folder.join("scorep-6.0/traces.otf2")),
    );
    assert_eq!(events(&ours), events(&theirs));
    let region = [
        "name",
        "region_role",
        "region_flags",
        "paradigm",
        "begin_line_number",
    ];
    let their_regions = definitions(&theirs, "regions", &region);
    let our_regions = definitions(&ours, "regions", &region);
    for region in our_regions
        .iter()
        .filter(|region| !region.contains("ARTIFICIAL"))
    {
        assert!(
            their_regions.contains(region),
            "{region} is not in {their_regions:#?}"
        );
    }
    for (kind, fields) in [
        (
            "metric_members",
            &["name", "unit", "value_type", "metric_type", "metric_mode"][..],
        ),
        ("cart_dimensions", &["name", "size", "cart_periodicity"]),
        ("cart_coordinates", &["topology", "coordinates"]),
    ] {
        let (ours, theirs) = (
            definitions(&ours, kind, fields),
            definitions(&theirs, kind, fields),
        );
        assert!(
            !ours.is_empty() && ours.iter().all(|one| theirs.contains(one)),
            "{ours:#?} {theirs:#?}"
        );
    }

    // pycubexr cannot read Score-P's profile, whose phases are further roots.
    let profile = scratch.profile();
    let regions = ["dynamic", "phase", "with_parameters", "tried", "unrecorded"];
    assert_eq!(
        regions.map(|region| profile.visits(region)),
        [2, 2, 2, 2, 0]
    );
    let sums =
        ["balance", "items", "ratio"].map(|metric| profile.node("by_name/shared").total(metric));
    assert_eq!(sums, [-9.0, 21.0, 1.5]);
}

#[test]
fn in_c() {
    compare("user-c", "user.c", &[]);
}

#[test]
fn in_fortran() {
    compare("user-fortran", "user.F90", &["-ffree-line-length-none"]);
}
