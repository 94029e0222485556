//! From the addresses of stack frames to regions and source lines.

use crate::merge::{Mapping, Unified};
use crate::naming::{last_part, with_modules};
use crate::text;
use foldhash::HashMap;
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::{Definition, Kind, NONE, Region};
use partitur_symbols::{Frame, function_name, is_cpp, is_outlined, source_symbol};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

const OPENMP_RUNTIMES: [&str; 4] = ["libgomp", "libomp", "libiomp", "libnvomp"];
const C_LIBRARIES: [&str; 5] = ["libc.so", "libc-", "libpthread", "ld-linux", "ld-2"];
/// What Rust's library, our crate and our static library put into the program itself. The first
/// match counts. The crate's own functions may call the program's, as that of a future does.
const BY_NAME: [(&str, Origin); 11] = [
    ("std::rt::lang_start", Origin::RustStart),
    ("std::", Origin::Standard),
    ("core::", Origin::Standard),
    ("alloc::", Origin::Standard),
    ("__rust_try", Origin::Standard),
    ("partitur::", Origin::Wrapper),
    ("partitur_runtime::", Origin::Ours),
    ("partitur_user_", Origin::Ours),
    ("SCOREP_User_", Origin::Ours),
    ("scorep_f_", Origin::Ours),
    ("SCOREP_F_", Origin::Ours),
];

/// Its inlined functions may have no module in their names.
const RUST_LIBRARY: [&str; 3] = [
    "library/std/src/",
    "library/core/src/",
    "library/alloc/src/",
];

/// What decides whether a function is shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Program,
    /// The body of an OpenMP construct, which has a region of its own.
    Outlined,
    OpenMp,
    /// Of the C library, or of Rust's.
    Standard,
    /// What the C `main` of a Rust program calls.
    RustStart,
    /// A frame that stands for no function.
    Placeholder,
    /// One of ours that is left out.
    Wrapper,
    /// One of ours that is left out with all that it calls.
    Ours,
}

/// A function, stopped at a line.
#[derive(Clone, Copy)]
pub(super) struct Function {
    /// In the process's ids.
    pub region: u32,
    /// A [`Definition::SourceLine`] of the description, or [`NONE`].
    pub line: u32,
    pub origin: Origin,
}

/// A function's symbol, file and line.
type Identity = (Vec<u8>, String, u32);

/// Adds to a process's description, and gives the additions ids of the process.
pub(super) struct Functions<'a> {
    pub unified: &'a mut Unified,
    pub mapping: Mapping,
    /// Why some functions have no name, by module.
    pub failures: HashMap<u32, String>,
    /// Path and build id.
    modules: Vec<(&'a [u8], &'a [u8])>,
    at: HashMap<(u32, u64), Rc<[Function]>>,
    /// The region, and what [`BY_NAME`] says.
    regions: HashMap<Identity, (u32, Option<Origin>)>,
}

impl<'a> Functions<'a> {
    pub fn new(definitions: &[Definition<'a>], mapping: Mapping, unified: &'a mut Unified) -> Self {
        let modules = definitions.iter().filter_map(|it| match *it {
            Definition::Module { path, build_id } => Some((path, build_id)),
            _ => None,
        });
        Self {
            unified,
            mapping,
            failures: HashMap::default(),
            modules: modules.collect(),
            at: HashMap::default(),
            regions: HashMap::default(),
        }
    }

    /// The process's id for a new definition.
    pub fn add(&mut self, definition: &Definition) -> u32 {
        let kind = definition.kind();
        self.mapping.push(kind, self.unified.add(definition));
        self.mapping.ids(kind).len() as u32 - 1
    }

    pub fn placeholder(&mut self, name: &[u8]) -> u32 {
        self.add(&Definition::Region(Region {
            name,
            role: RegionRole::ARTIFICIAL.0,
            paradigm: Paradigm::SAMPLING.0,
            ..Region::default()
        }))
    }

    /// The description's id for one of the process's regions.
    pub fn described(&self, region: u32) -> u32 {
        self.mapping.get(Kind::Region, region).unwrap_or(NONE)
    }

    /// The function that holds an address, followed by those that are inlined there.
    pub fn at(&mut self, module: u32, address: u64) -> Rc<[Function]> {
        if let Some(known) = self.at.get(&(module, address)) {
            return known.clone();
        }
        let functions: Rc<[_]> = self.look_up(module, address).into();
        self.at.insert((module, address), functions.clone());
        functions
    }

    fn look_up(&mut self, module: u32, address: u64) -> Vec<Function> {
        let Some(&(path, build_id)) = self.modules.get(module as usize) else {
            return Vec::new();
        };
        if path.starts_with(b"[") {
            return vec![Function {
                region: self.placeholder(path),
                line: NONE,
                origin: Origin::Placeholder,
            }];
        }
        let file = text(last_part(path));
        let found = with_modules(|modules| {
            let module = modules.get(OsStr::from_bytes(path).as_ref(), build_id);
            module.map(|it| {
                let frames = it.frames(address);
                let is_unnamed = frames.iter().any(|frame| frame.symbol.is_empty());
                (
                    frames,
                    is_unnamed.then(|| it.function_start(address)).flatten(),
                )
            })
        });
        let (mut frames, start) = found.unwrap_or_else(|error| {
            let problem = || format!("{} cannot be read: {error}", text(path));
            self.failures.entry(module).or_insert_with(problem);
            (vec![Frame::default()], None)
        });
        let is_among = |names: &[&str]| names.iter().any(|name| file.starts_with(name));
        let mut origin = match frames.first_mut() {
            _ if is_among(&OPENMP_RUNTIMES) => Origin::OpenMp,
            _ if is_among(&C_LIBRARIES) => Origin::Standard,
            Some(frame) if is_outlined(&frame.symbol) => Origin::Outlined,
            _ => Origin::Program,
        };
        for frame in frames.iter_mut().filter(|frame| frame.symbol.is_empty()) {
            // The dot of a library's name must not pass for an optimiser's suffix.
            frame.symbol = format!("\0{file}+{:#x}", start.unwrap_or(address))
                .into_bytes()
                .into();
        }
        let function = |frame: &Frame| {
            let (region, by_name) = self.region(frame);
            let own = match origin {
                // Clang inlines the body into a second outlined function.
                Origin::Program if is_outlined(&frame.symbol) => Origin::Outlined,
                origin => origin,
            };
            origin = if origin == Origin::Outlined {
                Origin::Program
            } else {
                origin
            };
            let (line, file) = (frame.place.line, frame.place.file.as_bytes());
            let has_line = !file.is_empty();
            let line = has_line.then(|| self.unified.add(&Definition::SourceLine { line, file }));
            Function {
                region,
                line: line.unwrap_or(NONE),
                origin: by_name.unwrap_or(own),
            }
        };
        frames.iter().map(function).collect()
    }

    fn region(&mut self, frame: &Frame) -> (u32, Option<Origin>) {
        let (file, line) = (&frame.definition.file, frame.definition.line);
        let key = (frame.symbol.to_vec(), file.clone(), line);
        if let Some(&known) = self.regions.get(&key) {
            return known;
        }
        let (name, symbol) = match frame.symbol.strip_prefix(b"\0") {
            Some(address) => (address.to_vec(), address),
            None => (
                function_name(&frame.symbol, file),
                source_symbol(&frame.symbol),
            ),
        };
        let by_name = origin_of(&name).filter(|&it| it != Origin::Standard || !is_cpp(symbol));
        let is_standard = RUST_LIBRARY.iter().any(|folder| file.contains(folder));
        let by_name = by_name.or(is_standard.then_some(Origin::Standard));
        let region = Definition::Region(Region {
            name: &name,
            canonical_name: if name == symbol { b"" } else { symbol },
            file: file.as_bytes(),
            line,
            role: RegionRole::FUNCTION.0,
            paradigm: Paradigm::SAMPLING.0,
            flags: 0,
        });
        let region = match by_name {
            Some(Origin::Wrapper | Origin::Ours) => NONE,
            _ => self.add(&region),
        };
        *self.regions.entry(key).or_insert((region, by_name))
    }
}

fn origin_of(name: &[u8]) -> Option<Origin> {
    // A method of a trait begins with its type.
    let marks: [&[u8]; 4] = [b"<", b"&", b"dyn ", b"fn() as "];
    let name = (marks.iter()).fold(name, |name, mark| name.strip_prefix(*mark).unwrap_or(name));
    let mut known = BY_NAME.into_iter();
    known.find_map(|(start, origin)| name.starts_with(start.as_bytes()).then_some(origin))
}

/// Whether `region` marks the very function that the sampled `frame` is. Both are of the description.
pub(super) fn stands_for(unified: &Unified, region: u32, frame: u32) -> bool {
    let [
        Some(Definition::Region(region)),
        Some(Definition::Region(frame)),
    ] = [region, frame].map(|id| unified.get(Kind::Region, id))
    else {
        return false;
    };
    let scope = frame.name.strip_suffix(region.name);
    (region.role, frame.paradigm) == (RegionRole::FUNCTION.0, Paradigm::SAMPLING.0)
        && scope.is_some_and(|scope| scope.is_empty() || scope.ends_with(b"::"))
}
