use partitur_config::Selection;

fn recorded(selection: &Selection, name: &str) -> Vec<u64> {
    let index = selection.find(name.as_bytes()).unwrap();
    (0..10)
        .filter(|&instance| selection.records(index, instance))
        .collect()
}

#[test]
fn instances_ranges_and_whole_regions() {
    let text = "\u{feff}step 1, 3:4 8:\r\n\r\n# why\nall\nhalo\\ swap :1 # first two\nstep 0\n";
    let (selection, warnings) = Selection::parse(text.as_bytes(), "s");
    assert_eq!((selection.len(), warnings), (3, vec![]));
    assert_eq!(recorded(&selection, "step"), [0, 1, 3, 4, 8, 9]);
    assert_eq!(recorded(&selection, "halo swap"), [0, 1]);
    assert_eq!(recorded(&selection, "all").len(), 10);
    assert_eq!(selection.find(b"ste"), None);
    assert!(!selection.records(3, 0));
}

#[test]
fn a_bad_interval_is_named_and_the_others_count() {
    let (selection, warnings) = Selection::parse(b"\nstep 1-3, 5, 7:6", "s");
    assert_eq!(recorded(&selection, "step"), [5]);
    assert!(
        warnings[0].contains(r#"line 2: "1-3" is ignored"#),
        "{warnings:?}"
    );
    assert_eq!(warnings.len(), 2);
}

#[test]
fn a_missing_or_empty_file_records_everything() {
    for (selection, warnings) in [
        Selection::load("/no/such/file".as_ref()),
        Selection::parse(b"\n", "s"),
    ] {
        assert!(selection.is_empty());
        assert!(warnings[0].contains("everything is recorded"));
    }
}

#[test]
fn overlapping_intervals_select_their_union() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let ranges: Vec<_> = (0..random.usize(1..5))
            .map(|_| random.u64(..10))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|first| first..=first + random.u64(..5))
            .collect();
        let text: String = ranges
            .iter()
            .map(|r| format!("a {}:{}\n", r.start(), r.end()))
            .collect();
        let union: Vec<_> = (0..10)
            .filter(|i| ranges.iter().any(|r| r.contains(i)))
            .collect();
        assert_eq!(
            recorded(&Selection::parse(text.as_bytes(), "s").0, "a"),
            union,
            "{text}"
        );
    }
}
