//! Tests of the public API, with libotf2 as the judge.

mod block;
mod byte_order;
mod copy;
mod damage;
mod memory;
mod processes;
mod reading;
mod reference;
mod samples;
mod support;
mod writing;
