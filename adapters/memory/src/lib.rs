//! Records what `malloc`, its family and `operator new` allocate. Only `libpartitur.so.1` has this.
//!
//! ```sh
//! partitur run --memory ./app
//! ```

#[allow(unsafe_code)]
mod functions;
#[allow(unsafe_code)]
mod rivals;
#[allow(unsafe_code)]
mod stand_ins;

use partitur_runtime::heap;

/// Starts the measurement if memory is to be recorded. The library's constructor calls this.
pub fn start_if_asked() {
    if heap::is_asked_for() != Some(true) {
        return;
    }
    stand_ins::bind();
    match heap::unseen(rivals::follow) {
        Some(()) => heap::enable(),
        None => {
            stand_ins::pass_all_through();
            heap::disable();
        }
    }
    heap::start();
}
