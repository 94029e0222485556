//! Many small programs in one; the first argument picks one.

// What the macros expand to must be clean in strict projects.
#![warn(clippy::pedantic, unused_qualifications, unreachable_pub)]

mod extras;
mod functions;
mod futures;
#[allow(unsafe_code)]
mod plugins;
mod spans;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments[0].as_str() {
        "exits" => functions::exits(),
        "names" => functions::names(),
        "containers" => functions::containers(),
        "options" => functions::options(),
        "laziness" => functions::laziness(),
        "threads" => functions::threads(),
        "rayon" => functions::rayon(),
        "exit" => functions::exit(),
        "metrics" => extras::metrics(),
        "pauses" => extras::pauses(),
        "rewind" => extras::rewind(),
        "topology" => extras::topology(),
        "finish" => extras::finish(),
        "signatures" => futures::signatures(),
        "migration" => futures::migration(),
        "tokio" => futures::tokio(),
        "held guard" => futures::held_guard(),
        "spans" => spans::spans(),
        "host first" => plugins::host_first(&arguments[1..]),
        "plugin first" => plugins::plugin_first(&arguments[1..]),
        unknown => panic!("no scenario {unknown:?}"),
    }
}
