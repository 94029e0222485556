//! What cannot wait for the collector when a region is defined by an address: its symbol, since
//! the file may be gone by then, and its full name if a filter has to judge it.

use crate::session::Session;
use crate::{RegionId, os, private_heap, tls};
use partitur_collect::Found;
use partitur_otf2::Paradigm;
use partitur_spool::{Code, Definition, Region};
use partitur_symbols::{Modules, is_outlined};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Adds `region`, which has `code`, and returns its handle.
pub(crate) fn define(session: &Session, region: &Region, code: Code) -> u32 {
    let work = |modules: &mut Modules| {
        let module = modules.get(OsStr::from_bytes(code.module).as_ref(), code.build_id);
        let symbol = module.ok().and_then(|it| it.symbol(code.address.into()));
        // The construct has a region of its own, and samples find every function.
        let is_needless = symbol.is_some_and(is_outlined) || crate::stacks::are_unwound();
        if region.paradigm == Paradigm::COMPILER.0 && is_needless {
            return RegionId::IGNORED.0;
        }
        let config = session.config;
        let found = if config.filter.is_some() || config.selection.is_some() {
            Found::look_up(modules, region, symbol)
        } else {
            Found::default()
        };
        let name = found.name(region);
        let named = Region {
            file: found.path.as_bytes(),
            ..found.region(region, &name)
        };
        if config.excludes(&named) {
            return RegionId::IGNORED.0;
        }
        let mut new_id = None;
        let handle = session.add_as(&Definition::Region(*region), |id| {
            config.region_handle(&named, *new_id.insert(id))
        });
        if let Some((region, name)) = new_id.zip(symbol) {
            session.add_as(&Definition::Symbol { region, name }, |id| id);
        }
        handle
    };
    os::shielded(|| tls::internally(|| private_heap::with_modules(work)))
        .unwrap_or(RegionId::IGNORED.0)
}
