//! Regions that are defined by an address in the program's code.

use crate::mappings::{self, LINE};
use crate::objects::{self, Object};
use crate::{RegionId, define_any, gate, os};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::memory::{Link, Pages};
use partitur_spool::{Code, Definition, Region};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) const BUILD_ID_NOTE: u32 = 3;

/// What is kept of an object, which may be unloaded at any time.
struct Module {
    bias: usize,
    loaded_as: &'static [u8],
    path: &'static [u8],
    build_id: &'static [u8],
    older: Link<Module>,
}

static MODULES: Link<Module> = Link::empty();
static UNLOADS: AtomicU64 = AtomicU64::new(0);

/// The loader's name will not do: it may be relative to a directory that the program has left.
fn mapped_file(address: usize, buffer: &mut [u8]) -> Option<&[u8]> {
    let path = mappings::find(address, buffer, |_| ())?.path;
    path.starts_with(b"/").then_some(path)
}

fn module_of(object: &Object, address: usize) -> Option<&'static Module> {
    let loaded_as = object.file.to_bytes();
    let build_id = object.note(c"GNU", BUILD_ID_NOTE).unwrap_or_default();
    let known = std::iter::successors(MODULES.get(), |module| module.older.get())
        .find(|it| (it.bias, it.loaded_as, it.build_id) == (object.bias, loaded_as, build_id));
    known.or_else(|| {
        let size = LINE + loaded_as.len() + build_id.len();
        let mut texts = Pages::private(size)?;
        let mut keep = |text: &[u8]| {
            let kept = texts.take_bytes(text.len())?;
            kept.copy_from_slice(text);
            Some(&*kept)
        };
        let (loaded_as, build_id) = (keep(loaded_as)?, keep(build_id)?);
        let module = partitur_spool::memory::leak(Module {
            bias: object.bias,
            loaded_as,
            path: mapped_file(address, texts.take_bytes(LINE)?).unwrap_or(loaded_as),
            build_id,
            older: Link::empty(),
        })?;
        MODULES.push(module, &module.older);
        Some(module)
    })
}

fn code_at(address: usize) -> Option<Code<'static>> {
    let look = |object: &Object| object.contains(address).then(|| module_of(object, address));
    let module = os::shielded(|| objects::find_map(look))??;
    Some(Code {
        module: module.path,
        build_id: module.build_id,
        address: address.wrapping_sub(module.bias).try_into().ok()?,
    })
}

/// The region of the instruction at `address`. Keep the handle, until [`unloads`] changes.
///
/// It is named when the experiment is collected. In `pattern`, `{function}` then becomes the
/// function that holds the instruction, and `{place}` its file and line, or else the function.
/// Addresses that give the same name, file and line become one region. A return address belongs to
/// the instruction after the call, so take one off it.
#[cold]
pub fn region_at(address: usize, pattern: &[u8], role: RegionRole, paradigm: Paradigm) -> RegionId {
    let region = Region {
        name: pattern,
        role: role.0,
        paradigm: paradigm.0,
        ..Region::default()
    };
    let code = crate::uncounted(|| code_at(address)).unwrap_or_default();
    RegionId(define_any(Definition::Region(region.at(code))))
}

/// What `look` says about the loader's name for the object that holds `address`; the executable's
/// is empty. Unlike `dladdr`, this does not wait for a thread that is in `dlopen`.
#[cold]
pub fn object_at<T>(address: usize, look: impl Fn(&std::ffi::CStr) -> T) -> Option<T> {
    os::shielded(|| objects::find_map(|it| it.contains(address).then(|| look(it.file))))
}

/// A number that rises whenever an address may have come to mean other code.
#[inline(always)]
pub fn unloads() -> u64 {
    UNLOADS.load(Relaxed)
}

/// Says that a library may have been unloaded.
pub fn note_unload() {
    UNLOADS.fetch_add(1, Relaxed);
    gate::call_all_threads();
}
