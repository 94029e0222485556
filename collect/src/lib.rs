//! Turns partitur spools into a profile and a trace.
