//! Keeps our symbols from misleading code that asks the loader what MPI has.
//!
//! mpi4py's wheels do both things that this answers. They take `MPI_Get_version` in the global scope
//! to mean that MPI is loaded, and they call `MPI_Send_c` and its like wherever a weak reference to
//! it is not null.

use crate::loader::{self, Address, Object, is_ours};
use libc::{
    Elf64_Rela, Elf64_Sym, PF_W, PF_X, PROT_EXEC, PROT_READ, PROT_WRITE, PT_DYNAMIC, PT_GNU_RELRO,
    PT_LOAD,
};
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const STB_WEAK: u8 = 2;
const RTLD_DL_SYMENT: i32 = 1;

/// Sets a word of a loaded object to zero, though its page may be read-only.
///
/// # Safety
/// Zero must be a valid value for it.
unsafe fn clear(word: *mut usize) {
    loader::each_object(|object: Object| {
        // SAFETY: the name is valid.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let page = word
            .map_addr(|address| address - address % page_size)
            .cast::<c_void>();
        let Some(segment) = object.segment(PT_LOAD, |range| range.contains(&word.addr())) else {
            return;
        };
        // The loader protects the pages that end within this segment.
        let is_sealed = object
            .segment(PT_GNU_RELRO, |range| {
                (range.start + 1..=range.end).contains(&(page.addr() + page_size))
            })
            .is_some();
        let has = |flag, right| {
            if segment.p_flags & flag != 0 {
                right
            } else {
                0
            }
        };
        let rights =
            PROT_READ | has(PF_X, PROT_EXEC) | if is_sealed { 0 } else { has(PF_W, PROT_WRITE) };
        // SAFETY: the page is mapped, loses no right meanwhile, and gets its own back.
        unsafe {
            if libc::mprotect(page, page_size, rights | PROT_WRITE) == 0 {
                word.write(0);
                libc::mprotect(page, page_size, rights);
            }
        }
    });
}

/// In a process that starts without MPI, lookups of `MPI_Get_version` pass us by from now on.
pub(crate) fn hide_version_query() {
    const NAME: &CStr = c"MPI_Get_version";
    let (Some(first), None) = (loader::first(NAME), loader::next(NAME)) else {
        return;
    };
    let (mut info, mut symbol) = (MaybeUninit::uninit(), ptr::null_mut::<c_void>());
    // SAFETY: the flag asks for the entry in the symbol table, which the loader skips once its
    // value is zero.
    unsafe {
        if is_ours(first)
            && libc::dladdr1(
                first.get() as *const c_void,
                info.as_mut_ptr(),
                &mut symbol,
                RTLD_DL_SYMENT,
            ) != 0
            && !symbol.is_null()
        {
            clear((&raw mut (*symbol.cast::<Elf64_Sym>()).st_value).cast());
        }
    }
}

/// Each weak reference of an object to an MPI function, with the word that holds its address.
fn weak_references(object: &Object) -> Option<impl Iterator<Item = (&'static CStr, *mut usize)>> {
    let base = object.base();
    let dynamic =
        (base + object.segment(PT_DYNAMIC, |_| true)?.p_vaddr as usize) as *const [usize; 2];
    // SAFETY: here and below, the loader has used these tables in the same way.
    let entries = (0..)
        .map(|index| unsafe { *dynamic.add(index) })
        .take_while(|&[tag, _]| tag != 0);
    let value = |wanted| {
        entries
            .clone()
            .find(|&[tag, _]| tag == wanted)
            .map(|[_, value]| value)
    };
    // The loader has added the base where it could write.
    let address = |tag| value(tag).map(|value| if value < base { base + value } else { value });
    let (symbols, names) = (address(DT_SYMTAB)? as *const Elf64_Sym, address(DT_STRTAB)?);
    let count = value(DT_RELASZ).filter(|&size| size > 0)? / size_of::<Elf64_Rela>();
    // SAFETY: see above.
    let relocations =
        unsafe { slice::from_raw_parts(address(DT_RELA)? as *const Elf64_Rela, count) };
    Some(relocations.iter().filter_map(move |relocation| {
        // SAFETY: see above.
        let symbol = unsafe { &*symbols.add((relocation.r_info >> 32) as usize) };
        (symbol.st_info >> 4 == STB_WEAK && symbol.st_shndx == 0).then_some(())?;
        // SAFETY: see above.
        let name = unsafe { CStr::from_ptr((names + symbol.st_name as usize) as *const _) };
        let word = (base + relocation.r_offset as usize) as *mut usize;
        (name.to_bytes().starts_with(b"MPI_") && word.is_aligned()).then_some((name, word))
    }))
}

/// Makes the weak references null that would be null without us, if objects were loaded since the
/// last call.
pub(crate) fn unbind_missing_functions() {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let loads = loader::loads();
    if LOADS.swap(loads, Relaxed) == loads {
        return;
    }
    let mut references = Vec::new();
    loader::each_object(|object| references.extend(weak_references(&object).into_iter().flatten()));
    for (name, word) in references {
        // SAFETY: no program unloads code that uses MPI while it starts MPI, and weak references
        // may be null.
        unsafe {
            if Address::new(*word).is_some_and(is_ours) && loader::function(name).is_none() {
                clear(word);
            }
        }
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    hide_version_query();
    if loader::first(c"MPI_Init").is_some_and(|first| !is_ours(first)) {
        partitur_runtime::warn(
            "mpi_bypassed",
            format_args!(
                "another MPI_Init comes before partitur's, so MPI calls may not be recorded. Link -lpartitur before a shared MPI library, or start the program with `partitur run`"
            ),
        );
    }
}
