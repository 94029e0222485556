//! Reads OTF version 1 traces.
