//! Names the shared library and keeps it loaded.

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpartitur.so.1");
    // Exit handlers, thread destructors and the writer thread run our code after a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
