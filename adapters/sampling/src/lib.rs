//! Samples the call stack of every thread. Only `libpartitur.so.1` links this.
//!
//! `plan` reads the settings, `sources` makes the kernel interrupt each `thread`, and `signal`
//! takes the samples and keeps the program from noticing. `unwind` walks a stack through the
//! loaded `modules`, and the runtime puts the frames into the call tree.
//!
//! ```
//! // Does nothing unless SCOREP_ENABLE_UNWINDING is true.
//! partitur_adapter_sampling::start_if_asked();
//! ```

#[allow(unsafe_code)]
mod disguise;
mod events;
#[allow(unsafe_code)]
mod machine;
#[allow(unsafe_code)]
mod memory;
#[allow(unsafe_code)]
mod modules;
mod plan;
#[allow(unsafe_code)]
mod signal;
#[allow(unsafe_code)]
mod sources;
#[allow(unsafe_code)]
mod thread;
mod unwind;

pub use disguise::{keeps_handler, set_action};
pub use thread::{create_thread, start_if_asked};
