//! An executable or a shared library.

use crate::file::{File, SYSTEM_DEBUG_FOLDER};
use crate::frames::{Frame, function_start};
use crate::lines::{Lines, Source};
use object::{Object, ObjectSymbol, SymbolKind};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The order makes the first of several names for one address the same in every build.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Symbol {
    start: u64,
    is_local: bool,
    /// `malloc` comes before `__libc_malloc`, and `raise` before `gsignal`.
    obscurity: (bool, usize),
    name: &'static [u8],
    size: u64,
}

/// The symbols and lines of one ELF file. Each kind is read when it is first asked for.
pub struct Module {
    file: File,
    debug_file: OnceCell<Option<File>>,
    symbols: OnceCell<Vec<Symbol>>,
    lines: OnceCell<Option<Lines>>,
    has_quick_lines: OnceCell<bool>,
}

impl Module {
    fn debug_file(&self) -> Option<&File> {
        let file = self.debug_file.get_or_init(|| self.file.debug_file());
        file.as_ref()
    }

    fn read_symbols(&self) -> Vec<Symbol> {
        let own = &self.file.elf;
        let full = match own.symbol_table() {
            Some(_) => own,
            None => self.debug_file().map_or(own, |file| &file.elf),
        };
        // An undefined one with an address is the stub that stands for it in a fixed executable.
        let functions = (full.symbols().chain(own.dynamic_symbols())).filter(|symbol| {
            symbol.address() != 0 && (symbol.kind() == SymbolKind::Text || symbol.is_undefined())
        });
        let mut symbols: Vec<_> = functions
            .filter_map(|symbol| {
                // The static table spells a symbol's version out.
                let name = symbol.name_bytes().ok()?.split(|&b| b == b'@').next()?;
                Some(Symbol {
                    start: symbol.address(),
                    is_local: symbol.is_local(),
                    obscurity: (name.starts_with(b"_"), name.len()),
                    name,
                    size: symbol.size().max(1),
                })
            })
            .collect();
        symbols.sort_unstable();
        symbols.dedup_by_key(|symbol| symbol.start);
        symbols
    }

    /// The symbol of the function that holds `address`.
    pub fn symbol(&self, address: u64) -> Option<&'static [u8]> {
        let symbols = self.symbols.get_or_init(|| self.read_symbols());
        let after = symbols.partition_point(|symbol| symbol.start <= address);
        let symbol = symbols[..after].last()?;
        (address - symbol.start < symbol.size).then_some(symbol.name)
    }

    fn lines(&self) -> Option<&Lines> {
        let read = || Lines::of(&self.file).or_else(|| Lines::of(self.debug_file()?));
        self.lines.get_or_init(read).as_ref()
    }

    /// Where the function that holds `address` is defined.
    pub fn definition(&self, address: u64) -> Option<Source> {
        self.lines()?.definition(address)
    }

    /// The function that holds `address`, followed by those that are inlined there.
    ///
    /// The system's own debug files give names only: unpacking that of the C library would take
    /// longer than all the samples of a short run.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let is_systems =
            || (self.debug_file()).is_some_and(|it| it.path.starts_with(SYSTEM_DEBUG_FOLDER));
        let has_lines = *self.has_quick_lines.get_or_init(|| {
            self.file.elf.section_by_name(".debug_line").is_some() || !is_systems()
        });
        // A damaged spool can name the last address, to which addr2line would add one.
        let has_lines = has_lines && address < u64::MAX;
        let frames = has_lines.then(|| self.lines()?.frames(address)).flatten();
        let mut frames = frames
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| vec![Frame::default()]);
        frames.reverse();
        // The table has the mangled names of local functions too.
        if let Some(symbol) = self.symbol(address) {
            frames[0].symbol = symbol.into();
        }
        frames
    }

    /// Where the function that holds `address` begins, even in a stripped file.
    pub fn function_start(&self, address: u64) -> Option<u64> {
        function_start(&self.file, address)
    }

    /// Where the instruction at `address` comes from.
    pub fn source(&self, address: u64) -> Option<Source> {
        self.lines()?.source(address)
    }
}

/// The path, the build id, and for a file without one when it was written.
type Key = (PathBuf, Vec<u8>, Option<SystemTime>);

/// Opens each module once. Its file then stays mapped until the process ends.
#[derive(Default)]
pub struct Modules(BTreeMap<Key, io::Result<Module>>);

impl Modules {
    /// None is open yet.
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// The module at `path`, which must have `build_id` unless that is empty.
    pub fn get(&mut self, path: &Path, build_id: &[u8]) -> io::Result<&Module> {
        let written = match build_id {
            [] => Some(path.metadata()?.modified()?),
            _ => None,
        };
        let open = || {
            let file = File::open(path)?;
            if !build_id.is_empty() && file.build_id() != build_id {
                return Err(io::Error::other("it was rebuilt after it was loaded"));
            }
            Ok(Module {
                file,
                debug_file: OnceCell::new(),
                symbols: OnceCell::new(),
                lines: OnceCell::new(),
                has_quick_lines: OnceCell::new(),
            })
        };
        let opened = self.0.entry((path.into(), build_id.into(), written));
        let opened = opened.or_insert_with(open).as_ref();
        opened.map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}
