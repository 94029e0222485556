//! Reads and writes CUBE4 profiles.
