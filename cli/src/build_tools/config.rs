//! `scorep-config`: the flags for builds that call the compiler themselves.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use partitur_config::shell_quote;

use super::installation::{Dialect, Installation, libraries};
use super::options::{self, Options};
use super::{API_LEVEL, REVISION, answer, hooks};

const USAGE: &str = "\
Prints the flags that build a program with partitur

Usage: scorep-config COMMAND... [OPTIONS]

Commands:
  --cflags, --cxxflags, --fflags, --cppflags   Flags for compiling
  --ldflags                                    Where the library is
  --libs, --event-libs, --mgmt-libs            The library, for linking
  --preload-libs                               The library, for LD_PRELOAD
  --adapter-init                               C code to link in; partitur needs none
  --prefix                                     Where partitur is installed
  --version, --revision                        The level of Score-P's interface; partitur's version
  --cc, --cxx, --fc, --mpicc, --mpicxx, ...    A compiler's usual name; any other works too

Options:
  --nvcc               Spell the flags for nvcc
  --compiler           Add -finstrument-functions; `scorep` knows quicker hooks";

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Compile,
    Search,
    Libraries,
    Preload,
    Prefix,
    Text(&'static str),
    Unsupported,
}

const COMMANDS: [(&str, Answer); 33] = [
    ("cflags", Answer::Compile),
    ("cxxflags", Answer::Compile),
    ("fflags", Answer::Compile),
    ("cppflags", Answer::Compile),
    ("inc", Answer::Compile),
    ("ldflags", Answer::Search),
    ("libs", Answer::Libraries),
    ("event-libs", Answer::Libraries),
    ("mgmt-libs", Answer::Libraries),
    ("preload-libs", Answer::Preload),
    ("prefix", Answer::Prefix),
    ("version", Answer::Text(API_LEVEL)),
    ("revision", Answer::Text(REVISION)),
    ("scorep-revision", Answer::Text(REVISION)),
    ("common-revision", Answer::Text(REVISION)),
    // C forbids a file without any declaration.
    (
        "adapter-init",
        Answer::Text("typedef int partitur_needs_no_adapter_init;"),
    ),
    ("constructor", Answer::Text("")),
    ("ldaudit", Answer::Text("")),
    ("cobi-deps", Answer::Text("")),
    ("libwrap-support", Answer::Text("false")),
    ("cc", Answer::Text("gcc")),
    ("cxx", Answer::Text("g++")),
    ("fc", Answer::Text("gfortran")),
    ("mpicc", Answer::Text("mpicc")),
    ("mpicxx", Answer::Text("mpicxx")),
    ("mpifc", Answer::Text("mpif90")),
    ("shmemcc", Answer::Text("oshcc")),
    ("shmemcxx", Answer::Text("oshcxx")),
    ("shmemfc", Answer::Text("oshfort")),
    ("libtool", Answer::Unsupported),
    ("mpilibtool", Answer::Unsupported),
    ("shmemlibtool", Answer::Unsupported),
    ("remap-specfile", Answer::Unsupported),
];

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let help = || answer(&format!("{USAGE}\n{}", options::help()));
    if arguments.is_empty() {
        return help();
    }
    let (mut options, mut dialect, mut commands) =
        (Options::of_scorep(), Dialect::Usual, Vec::new());
    let mut rest = arguments.iter().map(|argument| argument.to_string_lossy());
    while let Some(argument) = rest.next() {
        let name = argument.split('=').next().unwrap_or_default();
        match COMMANDS
            .iter()
            .find(|(command, _)| name.strip_prefix("--") == Some(command))
        {
            Some(command) => commands.push(*command),
            None if name == "--help" || name == "-h" => return help(),
            None if name == "--nvcc" => dialect = Dialect::Nvcc,
            // There is one target, whatever it is called.
            None if argument == "--target" => _ = rest.next(),
            None if name == "--target" => {}
            None => options.take(&argument, &COMMANDS.map(|(command, _)| command))?,
        }
    }
    // Scripts give options alone to learn whether those are understood.
    if commands.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }

    let tree = Installation::find()?;
    let mut parts = Vec::new();
    for (name, command) in commands {
        parts.push(match command {
            Answer::Compile => {
                // Nothing says which compiler gets these flags, so the slow hooks must be asked for.
                let hooks = options
                    .functions
                    .filter(|&on| on && name.ends_with("flags") && name != "cppflags");
                let mut words = tree.compile_flags(&options, dialect);
                words.extend(hooks.map(|_| hooks::PORTABLE.into()));
                flags(words)
            }
            Answer::Search => flags(tree.search_flags(&options, dialect)),
            Answer::Libraries => flags(libraries(&options, dialect)),
            Answer::Preload => tree.shared_library().display().to_string(),
            Answer::Prefix => tree.prefix.display().to_string(),
            Answer::Text(text) => text.into(),
            Answer::Unsupported => bail!("--{name} is not supported: partitur has no such file"),
        });
        if let Some(note) = options.note().filter(|_| name == "libs") {
            writeln!(io::stderr(), "{note}")?;
        }
    }
    answer(&parts.join(" "))
}

/// `$(scorep-config ...)` does not remove quotes, so only words that would otherwise fall apart get them.
fn flags(words: Vec<OsString>) -> String {
    let words = words.iter().map(|word| match word.to_string_lossy() {
        word if word.contains(char::is_whitespace) => shell_quote(&word).into_owned(),
        word => word.into_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
