//! Events taken back out of the trace.

use fastrand::Rng;
use partitur_tests::count_enters;

use super::{Case, lost, quietly, story, with_one_warning};

#[test]
fn a_rewind_drops_events_from_the_trace_but_not_from_the_profile() {
    for case in Case::both() {
        let script = "+a point=p +b -b keep=p point=p +c -c point=q +c -c rewind=q +c -c rewind=p
            { point=p +d -d rewind=p +e -e } join -a";
        quietly(case.script(script));
        let (profile, trace) = (case.scratch.profile(), case.scratch.trace());
        assert_eq!(
            [story(&trace, 0), story(&trace, 1)],
            ["+a +b -b off on -a", "off on +e -e"]
        );
        assert_eq!((profile.visits("c"), profile.visits("d")), (3, 1));
    }
}

#[test]
fn a_rewind_reaches_back_over_buffers_and_chunks() {
    for (case, memory) in Case::both().zip(["64k", "100M"]) {
        // Back into the first buffer, into an earlier chunk, and a last time with little after it.
        let script =
            "+a point=p 2000[ +x -x ] rewind=p 60000[ +b -b ] point=p 100000[ +x -x ] rewind=p
            60000[ +c -c ] point=p 100000[ +x -x ] rewind=p -a";
        quietly(case.script(script).env("SCOREP_TOTAL_MEMORY", memory));
        let expected = [("a".into(), 1), ("b".into(), 60_000), ("c".into(), 60_000)];
        assert_eq!(count_enters(case.scratch.experiment()), expected.into());
    }
}

#[test]
fn a_rewind_that_would_unbalance_the_trace_is_refused() {
    for case in Case::both() {
        let script = "point=p +a rewind=p -a +b point=p -b rewind=p rewind=never exit=3";
        let warning = with_one_warning(case.script(script));
        assert!(warning.contains("\"p\""), "{warning}");
        let (profile, trace) = case.profile_and_trace();
        assert_eq!(story(&trace, 0), "+a -a +b -b");
        assert_eq!(lost(&profile, &trace, "failed_rewinds"), 3);
    }
}

#[test]
fn any_order_of_calls_leaves_a_balanced_trace() {
    let words: Vec<_> = "+a +a -a -a +b -b +dyn -dyn off on point=p point=p rewind=p rewind=p point=q keep=q rewind=q int=1 metric=1"
        .split(' ')
        .collect();
    let mut random = Rng::with_seed(2);
    for case in Case::both() {
        let thread = |_| {
            let script: Vec<_> = (0..400).map(|_| *random.choice(&words).unwrap()).collect();
            format!("{{ {} }} join ", script.join(" "))
        };
        case.script(&(0..40).map(thread).collect::<String>()).ok();
        let trace = case.scratch.trace();
        assert!(trace.call_paths().len() > 10);
        for location in 0..trace.definitions["locations"].len() {
            let story = story(&trace, location);
            let switches: Vec<_> = story
                .split(' ')
                .filter(|word| word.starts_with('o'))
                .collect();
            assert!(
                switches.windows(2).all(|pair| pair[0] != pair[1]),
                "{story}"
            );
        }
    }
}
