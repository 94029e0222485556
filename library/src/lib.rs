//! `libpartitur`: the runtime and its API as the static library and as the shared one that
//! linkers see; `interposing/` is the one that is loaded. The headers and the Fortran module are in
//! `include/`.
//!
//! ```sh
//! cc -DSCOREP_USER_ENABLE -I PREFIX/include app.c -L PREFIX/lib -lpartitur
//! ```

// Naming an adapter links it, and exports its entry points.
use partitur_adapter_compiler as _;
use partitur_adapter_user as _;

#[global_allocator]
static ALLOCATOR: partitur_runtime::Allocator = partitur_runtime::Allocator;
