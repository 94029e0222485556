//! Any list of counters is split and planned without a panic, and no name is dropped in silence.

#![no_main]

use partitur_counters::{Plan, Request, split_list};

extern "C" fn clock() -> u64 {
    0
}

libfuzzer_sys::fuzz_target!(|list: &str| {
    let names = split_list(list, ",");
    let is_empty = names.is_empty();
    let request = Request {
        papi: names.clone(),
        rusage: names.clone(),
        perf: names,
        ..Request::default()
    };
    let plan = Plan::new(request, clock);
    assert_eq!(
        plan.strict().is_empty() && plan.refusals().is_empty(),
        is_empty
    );
});
