//! Reads and writes OTF2 traces.
