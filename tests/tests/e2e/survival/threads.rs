//! Threads and signal handlers at their worst, and very large trees.

use super::{Case, START, survivor};
use partitur_cube::Reader;
use partitur_tests::count_enters;

#[test]
fn thousands_of_threads_in_turn_and_hundreds_at_once() {
    for case in Case::both() {
        assert_eq!(case.meet("crowd").stderr, "");
        assert_eq!(case.scratch.profile().visits("thread"), 2300);
        // `otf2-print` would take a megabyte for each location.
        assert_eq!(
            case.partitur("print experiment")
                .ok()
                .stdout
                .matches("\"thread\"")
                .count(),
            4600
        );
    }
}

#[test]
fn threads_may_be_cancelled_begin_in_handlers_and_end_the_regions_of_others() {
    for case in Case::both() {
        case.meet("odd threads");
        let expected = [("cancelled", 1), ("destructor", 1), ("handler", 1)];
        case.results()
            .have(&START)
            .have(&expected)
            .warn("nesting", "without having begun on this thread");
    }
}

#[test]
fn a_small_stack_is_enough_even_for_a_debug_build() {
    for case in Case::both() {
        case.meet("small stack");
        case.results().have(&[("thread", 1)]).are_clean();
    }
}

#[test]
fn threads_may_end_while_the_process_does() {
    for case in Case::both() {
        assert_eq!(case.meet("churn").stderr, "");
        case.results().have(&START).are_clean();
    }
}

#[test]
fn regions_in_signal_handlers_have_exact_counts() {
    for case in Case::both() {
        let handled = case
            .meet("handlers")
            .stderr
            .strip_prefix("handled ")
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        case.results()
            .have(&[("handler", handled), ("after", 1000)])
            .are_clean();

        case.meet("start in handler");
        case.results()
            .have(&START)
            .have(&[("handler", 1)])
            .are_clean();
    }
}

#[test]
fn recording_goes_on_after_jumps_out_of_events() {
    for case in Case::both() {
        case.meet("jumps");
        let results = case.results();
        results
            .have(&START)
            .have(&[("after", 1000)])
            .warn("interrupted_events", "jumped");
        let whole = results.profile.node("").total("time");
        assert!(
            whole < 120.0
                && results
                    .profile
                    .nodes
                    .iter()
                    .all(|node| node.total("time") <= whole)
        );
    }
}

#[test]
fn two_hundred_thousand_names_and_a_depth_of_fifty_thousand() {
    // 66,000 names are for the trace, which is the same with either spool.
    for (shape, size, spools) in [
        ("names", 200_000, 2),
        ("names", 66_000, 1),
        ("deep", 50_000, 2),
    ] {
        for case in Case::both().take(spools) {
            assert_eq!(
                case.measure(survivor())
                    .args([shape, &size.to_string()])
                    .ok()
                    .stderr,
                ""
            );
            // The time of `otf2-print` grows with the square of the names.
            if size < 100_000 {
                let enters = count_enters(case.scratch.experiment());
                let ours = enters
                    .iter()
                    .filter(|(name, _)| name.starts_with(&shape[..4]));
                assert_eq!(ours.map(|(_, count)| count).sum::<u64>(), size);
            }
            // pycubexr recurses, and takes minutes for this many nodes.
            let profile = Reader::open(case.scratch.experiment().join("profile.cubex")).unwrap();
            let definitions = profile.definitions();
            let is_ours = |region: usize| definitions.regions[region].name.starts_with(&shape[..4]);
            assert_eq!(
                definitions
                    .call_nodes
                    .iter()
                    .filter(|node| is_ours(node.region))
                    .count() as u64,
                size
            );
        }
    }
}
