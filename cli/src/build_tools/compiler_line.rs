//! What a compiler's command line is about to do.

use std::ffi::OsString;
use std::path::Path;

use super::installation::Dialect;

/// Flags with which the compiler stops short of a program or a shared library.
const STOPS_EARLY: &str = "-c -S -E -M -MM -r -fsyntax-only -syntax-only --precompile --analyze \
    --compile --preprocess -cuda --cuda -ptx --ptx -cubin --cubin -fatbin --fatbin \
    -dc --device-c -dw --device-w -dlink --device-link -lib --lib";

/// Flags whose value is the next word, which is therefore no input file.
const TAKES_VALUE: &str = "-o -x -I -L -D -U -J -B -T -u -z -e -MF -MT -MQ -include -imacros \
    -isystem -iquote -idirafter -isysroot --sysroot -module -module-dir -target -arch -ccbin \
    --param -mllvm -Xlinker -Xassembler -Xpreprocessor -Xclang -Xcompiler";

/// The beginnings of flags that only ask the compiler, or an MPI wrapper, about itself.
const QUESTIONS: [&str; 7] = [
    "--version",
    "--help",
    "-print-",
    "--print-",
    "-dumpversion",
    "-dumpmachine",
    "--showme",
];

/// Parts of the names that Autoconf, CMake and Meson give their test programs.
const PROBES: [&str; 6] = [
    "conftest",
    "cmTC_",
    "CompilerId.",
    "CMakeScratch",
    "sanitycheck",
    "meson-private",
];

pub struct CompilerLine {
    pub dialect: Dialect,
    /// Whether any input goes through the preprocessor or may use a module.
    pub compiles: bool,
    pub links: bool,
    pub is_static: bool,
    /// Whether the line itself asks for hooks in functions.
    pub has_hooks: bool,
    pub chooses_debug_information: bool,
    /// Whether a build system is trying something out, and may take any message for a failure.
    pub is_probe: bool,
    /// The features that Score-P would switch on for this line.
    pub implies: Vec<&'static str>,
}

impl CompilerLine {
    pub fn read(compiler: &Path, arguments: &[OsString]) -> Self {
        let name = compiler.file_name().unwrap_or_default().to_string_lossy();
        let words: Vec<String> = arguments.iter().flat_map(expand).collect();
        let (mut flags, mut inputs) = (Vec::new(), Vec::new());
        let (mut complete, mut for_header) = (true, false);
        let mut rest = words.iter().map(String::as_str);
        while let Some(word) = rest.next() {
            if listed(TAKES_VALUE, word) {
                let value = rest.next();
                complete = value.is_some();
                for_header |=
                    word == "-x" && value.is_some_and(|language| language.ends_with("-header"));
            } else if word.starts_with('-') && word != "-" {
                flags.push(word);
            } else {
                inputs.push(word);
            }
        }
        let has = |list| flags.iter().any(|flag| listed(list, flag));
        let begins = |starts: &[&str]| {
            flags
                .iter()
                .any(|flag| starts.iter().any(|start| flag.starts_with(start)))
        };
        // `gcc -o app -lapp` has no input file, and links all the same.
        let works = complete && !begins(&QUESTIONS) && (!inputs.is_empty() || begins(&["-l"]));
        for_header |= !inputs.is_empty()
            && inputs
                .iter()
                .all(|input| has_extension(input, "h hh hpp hxx"));

        let dialect = match &*name {
            "nvcc" => Dialect::Nvcc,
            name if name.contains("xlf") => Dialect::IbmFortran,
            _ => Dialect::Usual,
        };
        let implied = [
            (
                "shmem",
                name.starts_with("osh") || name.starts_with("shmem"),
            ),
            (
                "openmp",
                has("-fopenmp -qopenmp -fiopenmp -openmp -mp -homp -lgomp -lomp")
                    || begins(&["-fopenmp=", "-mp=", "-qsmp"])
                    || inputs
                        .iter()
                        .any(|input| input.contains("libgomp") || input.contains("libomp")),
            ),
            ("cuda", dialect == Dialect::Nvcc),
            ("hip", name == "hipcc"),
        ];
        Self {
            dialect,
            compiles: works && !inputs.iter().all(|input| is_past_preprocessing(input)),
            links: works && !for_header && !has(STOPS_EARLY),
            is_static: has("-static --static -static-pie"),
            has_hooks: has("-pg -p -finstrument-functions -finstrument-functions-after-inlining"),
            chooses_debug_information: begins(&["-g"]),
            is_probe: words
                .iter()
                .any(|word| PROBES.iter().any(|probe| word.contains(probe))),
            implies: implied
                .into_iter()
                .filter_map(|(feature, used)| used.then_some(feature))
                .collect(),
        }
    }
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn has_extension(input: &str, list: &str) -> bool {
    input
        .rsplit_once('.')
        .is_some_and(|(_, extension)| listed(list, extension))
}

/// Clang warns about `-I` and `-D` when it has only such inputs.
fn is_past_preprocessing(input: &str) -> bool {
    has_extension(input, "o obj a so s i ii bc ll") || input.contains(".so.")
}

/// The argument itself or, for `@FILE`, the words in that file.
fn expand(argument: &OsString) -> Vec<String> {
    let argument = argument.to_string_lossy();
    argument
        .strip_prefix('@')
        // Reading a pipe would leave nothing for the compiler.
        .filter(|file| Path::new(file).is_file())
        .and_then(|file| shlex::split(&String::from_utf8_lossy(&std::fs::read(file).ok()?)))
        .unwrap_or_else(|| vec![argument.into_owned()])
}
