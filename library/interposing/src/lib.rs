//! `libpartitur.so.1`, which programs load: all that `partitur-library` has, and the adapters that
//! stand in for functions of other libraries.
//!
//! A linker must never see those functions, or `--as-needed` would drop the real library and
//! configure probes would find what is not there. So programs link against `partitur-library`,
//! installed as `libpartitur.so`, whose SONAME leads the loader here.

// Naming an adapter links it, and exports its entry points.
use partitur_adapter_compiler as _;
use partitur_adapter_jumps as _;
use partitur_adapter_mpi as _;
use partitur_adapter_openmp as _;
use partitur_adapter_process as _;
use partitur_adapter_pthread as _;
use partitur_adapter_user as _;

#[global_allocator]
static ALLOCATOR: partitur_runtime::Allocator = partitur_runtime::Allocator;

/// AddressSanitizer ends a program in which another library is loaded before its own, as this one
/// is by `partitur run`. Every stand-in calls the next function of its name, so that does no harm.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"verify_asan_link_order=0".as_ptr()
}

/// The standard library declares this function weakly, for its file copies. Optimised as one module
/// with it, our stand-in would turn weak too, with a warning, unless a strong declaration is there.
#[used]
#[allow(unsafe_code)]
static STRONG: unsafe extern "C" fn() = {
    unsafe extern "C" {
        fn copy_file_range();
    }
    copy_file_range
};

#[used]
#[allow(unsafe_code)]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        partitur_runtime::stay_off_under_memory_sanitizer();
        if partitur_runtime::is_off() {
            return;
        }
        partitur_adapter_sampling::start_if_asked();
        partitur_adapter_memory::start_if_asked();
        partitur_adapter_io::start_if_asked();
        partitur_runtime::start_if_counting();
    }
    at_load
};
