//! Call-path profiles and OTF2 traces of Rust programs.
