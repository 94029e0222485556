//! Tells the runtime what the hooks in functions cannot see: that an exception or a `longjmp` leaves
//! functions without their exit hooks, and that `dlclose` frees addresses for other code.
//!
//! Each stand-in here says so and then calls the real function. They belong only in the library
//! that programs load:
//!
//! ```sh
//! LD_PRELOAD=libpartitur.so.1 ./app
//! ```

#[allow(unsafe_code)]
mod stand_ins;
