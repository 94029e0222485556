//! Samples the call stack of every thread. Only `libpartitur.so.1` links this.
//!
//! `plan` reads the settings, `sources` makes the kernel interrupt each `thread`, and `signal`
//! takes the samples, while `action` and `mask` keep the program from noticing. `unwind` walks a
//! stack through the loaded `modules`, and the runtime puts the frames into the call tree.
//!
//! ```
//! // Does nothing unless SCOREP_ENABLE_UNWINDING is true.
//! partitur_adapter_sampling::start_if_asked();
//! ```

#[allow(unsafe_code)]
mod action;
#[allow(unsafe_code)]
mod creation;
mod events;
mod gaps;
#[allow(unsafe_code)]
mod image;
#[allow(unsafe_code)]
mod machine;
#[allow(unsafe_code)]
mod mask;
#[allow(unsafe_code)]
mod modules;
mod plan;
#[allow(unsafe_code)]
mod probe;
#[allow(unsafe_code)]
mod process;
#[allow(unsafe_code)]
mod signal;
#[allow(unsafe_code)]
mod sources;
#[allow(unsafe_code)]
mod thread;
mod unwind;

pub use action::{keeps_handler, set_action};
pub use creation::create_thread;
pub use process::start_if_asked;
