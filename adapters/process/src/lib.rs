//! Stands in for the C library's functions that end or replace a process without its exit handlers,
//! for those that set signal handlers, and for those that need a process with one thread. Only
//! `libpartitur.so.1` links this:
//!
//! ```
//! use partitur_adapter_process as _;
//! ```
//!
//! All of them may be called in a signal handler or in a child of `vfork`.

#[allow(unsafe_code)]
mod alone;
#[allow(unsafe_code)]
mod exec;
#[allow(unsafe_code)]
mod exit;
#[allow(unsafe_code)]
mod real;
#[allow(unsafe_code)]
mod signal;
