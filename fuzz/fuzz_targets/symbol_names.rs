//! Any symbol gets a name without a panic, and its optimised copies get the same one.

#![no_main]

use partitur_symbols::{function_name, source_symbol};

libfuzzer_sys::fuzz_target!(|symbol: &[u8]| {
    let source = source_symbol(symbol);
    assert!(symbol.starts_with(source));
    assert_eq!(
        function_name(symbol, "a.f90"),
        function_name(source, "a.f90")
    );
});
