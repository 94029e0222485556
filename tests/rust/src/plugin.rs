//! A plugin that carries its own copy of the runtime.

#![allow(unsafe_code)]

static CALLS: partitur::Metric<u64> = partitur::Metric::new("plugin calls", "");

/// Calls `back` inside two regions.
#[partitur::instrument(parameters(mode = "plugged"))]
#[unsafe(no_mangle)]
pub extern "C" fn plugin_work(back: extern "C" fn()) {
    CALLS.record(1);
    let _inner = partitur::region!(String::from("plugin inner"));
    back();
}
