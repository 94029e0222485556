//! An OTF2 anchor that parses is written back to the same anchor.

#![no_main]

use partitur_otf2::Anchor;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(anchor) = Anchor::decode(bytes)
        && let Ok(encoded) = anchor.encode()
    {
        assert_eq!(Anchor::decode(&encoded).unwrap(), anchor);
    }
});
