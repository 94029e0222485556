//! Names the regions that were defined by an address.

use crate::text;
use foldhash::HashMap;
use partitur_spool::{Definition, Region};

/// What is known about the code of a region.
#[derive(Default)]
pub struct Found {
    /// The function's symbol and its name; both empty if unknown.
    symbol: Vec<u8>,
    function: Vec<u8>,
    file: String,
    line: u32,
    /// The source file in full, as filters see it.
    pub path: String,
    /// Why the module is of no use.
    problem: Option<String>,
}

pub(crate) fn last_part(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// All ranks of a job have the same modules.
#[cfg(feature = "symbols")]
pub(crate) fn with_modules<T>(work: impl FnOnce(&mut partitur_symbols::Modules) -> T) -> T {
    use std::sync::{Mutex, PoisonError};
    static MODULES: Mutex<partitur_symbols::Modules> = Mutex::new(partitur_symbols::Modules::new());
    work(&mut MODULES.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Found {
    /// Looks up the code of `region`. `symbol` is the one that the recording process has found, if any.
    #[cfg(feature = "symbols")]
    pub fn look_up(
        modules: &mut partitur_symbols::Modules,
        region: &Region,
        symbol: Option<&[u8]>,
    ) -> Self {
        use partitur_symbols::{function_name, source_symbol};
        use std::os::unix::ffi::OsStrExt;

        let code = region.code().unwrap_or_default();
        let path = std::ffi::OsStr::from_bytes(code.module);
        let (address, module) = (
            code.address.into(),
            modules.get(path.as_ref(), code.build_id),
        );
        let in_file = module.as_ref().ok().and_then(|it| it.symbol(address));
        // Without a build id, only this shows that the file is no longer the one that ran.
        let is_other = symbol.zip(in_file).is_some_and(|(then, now)| then != now);
        let usable = module.as_ref().ok().filter(|_| !is_other);
        let source = match region.name {
            b"{function}" => usable.and_then(|it| it.definition(address)),
            _ => usable.and_then(|it| it.source(address)),
        };
        let source = source.unwrap_or_default();
        let symbol = symbol.or(in_file).unwrap_or_default();
        Self {
            symbol: source_symbol(symbol).into(),
            function: function_name(symbol, &source.file),
            file: source.file,
            line: source.line,
            path: source.path,
            problem: module.err().map(|error| error.to_string()),
        }
    }

    #[cfg(feature = "symbols")]
    fn new(region: &Region, symbol: Option<&[u8]>) -> Self {
        with_modules(|modules| Self::look_up(modules, region, symbol))
    }

    #[cfg(not(feature = "symbols"))]
    fn new(_: &Region, symbol: Option<&[u8]>) -> Self {
        let symbol = symbol.unwrap_or_default();
        Self {
            symbol: symbol.into(),
            function: symbol.into(),
            problem: Some("this program cannot read symbols; `partitur run` can".into()),
            ..Self::default()
        }
    }

    /// The name of `region`, which has this code.
    pub fn name(&self, region: &Region) -> Vec<u8> {
        let function = match (region.code(), &self.function[..]) {
            (Some(code), []) => format!("{}+{:#x}", text(last_part(code.module)), code.address),
            (_, function) => text(function),
        };
        let place = match self.line {
            0 => function.clone(),
            line => format!("{}:{line}", text(last_part(self.file.as_bytes()))),
        };
        let pattern = text(region.name);
        let parts = pattern.split("{place}");
        let parts: Vec<_> = parts
            .map(|it| it.replace("{function}", &function))
            .collect();
        parts.join(&place).into()
    }

    /// `region` under that `name`.
    pub fn region<'a>(&'a self, region: &Region, name: &'a [u8]) -> Region<'a> {
        let is_mangled = name == self.function && name != self.symbol;
        let canonical_name = if is_mangled { &self.symbol[..] } else { &[] };
        region.named(name, canonical_name, self.file.as_bytes(), self.line)
    }
}

/// The names of one process's regions, by their place among its definitions.
pub struct Names(HashMap<usize, (Found, Vec<u8>)>);

impl Names {
    /// Looks up each region that has only an address.
    pub fn of(definitions: &[Definition]) -> Self {
        let symbols = definitions
            .iter()
            .filter_map(|definition| match *definition {
                Definition::Symbol { region, name } => Some((region, name)),
                _ => None,
            });
        let symbols: HashMap<u32, &[u8]> = symbols.collect();
        let names = (0..)
            .zip(regions(definitions))
            .filter_map(|(id, (place, region))| {
                region.code()?;
                let found = Found::new(region, symbols.get(&id).copied());
                let name = found.name(region);
                Some((place, (found, name)))
            });
        Self(names.collect())
    }

    /// The same `definitions`, with every region named.
    pub fn applied_to<'a>(
        &'a self,
        definitions: &'a [Definition],
    ) -> impl Iterator<Item = Definition<'a>> {
        let named = |(place, definition): (usize, &'a Definition)| match definition {
            Definition::Region(region) => Some(match self.0.get(&place) {
                Some((found, name)) => Definition::Region(found.region(region, name)),
                None => *definition,
            }),
            Definition::Symbol { .. } => None,
            _ => Some(*definition),
        };
        definitions.iter().enumerate().filter_map(named)
    }

    /// For each region that is left with an address for its name, the reason.
    pub(crate) fn failures<'a>(
        &'a self,
        definitions: &'a [Definition],
    ) -> impl Iterator<Item = String> {
        regions(definitions).filter_map(|(place, region)| {
            let (found, _) = self.0.get(&place).filter(|(it, _)| it.symbol.is_empty())?;
            let module = text(region.code()?.module);
            let reason = match &found.problem {
                _ if module.is_empty() => "their code is in no file".into(),
                Some(problem) => format!("{module} cannot be read: {problem}"),
                None => format!("{module} is stripped. Measure a copy that is not, or put its separate debug file beside it"),
            };
            Some(format!("some regions have an address for their name, because {reason}"))
        })
    }
}

fn regions<'a>(definitions: &'a [Definition]) -> impl Iterator<Item = (usize, &'a Region<'a>)> {
    let region = |(place, definition): (usize, &'a Definition)| match definition {
        Definition::Region(region) => Some((place, region)),
        _ => None,
    };
    definitions.iter().enumerate().filter_map(region)
}
