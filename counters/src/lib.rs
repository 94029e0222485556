//! Hardware and system counters for partitur.
