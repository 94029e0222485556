//! Tests of the public API, with libotf2 as the judge.

mod samples;
mod support;
