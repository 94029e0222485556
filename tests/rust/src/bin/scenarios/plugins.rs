//! Loads libraries that export `plugin_work`.

use partitur::{instrument, region};

#[instrument]
extern "C" fn back() {}

fn run_and_unload(file: &String) {
    type Work = extern "C" fn(extern "C" fn());
    // SAFETY: the tests name only their own plugins, which export this function.
    unsafe {
        let library = libloading::Library::new(file).unwrap();
        library.get::<Work>(b"plugin_work").unwrap()(back);
        library.close().unwrap();
    }
}

pub(crate) fn host_first(files: &[String]) {
    let _host = region!("host");
    files.iter().for_each(run_and_unload);
    std::thread::scope(|scope| _ = scope.spawn(|| run_and_unload(&files[0])));
}

/// The plugin's copy of the runtime starts before this one, and is closed before the end.
pub(crate) fn plugin_first(files: &[String]) {
    files.iter().for_each(run_and_unload);
    back();
}
