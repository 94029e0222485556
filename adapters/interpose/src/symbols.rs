//! Reads and changes what the loader has bound: a loaded object's symbols, and its references.

use libc::{Elf64_Rela, Elf64_Sym};
use partitur_runtime::objects::Object;
use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Release;
use std::{ptr, slice};

const STT_NOTYPE: u8 = 0;
const STT_FUNC: u8 = 2;
const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// The dynamic section of a loaded object.
pub struct Symbols<'a> {
    object: &'a Object<'a>,
    entries: &'a [[usize; 2]],
    symbols: usize,
    names: usize,
}

/// # Safety
/// So many values must be mapped there for as long as they are used.
unsafe fn values<'a, T>(address: usize, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), count) }
}

impl<'a> Symbols<'a> {
    /// None for an object that is linked statically.
    pub fn of(object: &'a Object<'a>) -> Option<Self> {
        let range = object.segments(libc::PT_DYNAMIC).next()?.range;
        let mut found = Self {
            object,
            // SAFETY: it is a segment of the object.
            entries: unsafe { values(range.start, range.len() / size_of::<[usize; 2]>()) },
            symbols: 0,
            names: 0,
        };
        (found.symbols, found.names) = (found.address(DT_SYMTAB)?, found.address(DT_STRTAB)?);
        Some(found)
    }

    fn entry(&self, tag: usize) -> Option<usize> {
        let mut entries = self.entries.iter().take_while(|[tag, _]| *tag != 0);
        entries.find(|it| it[0] == tag).map(|it| it[1])
    }

    /// The loader has added the base, unless the section is read-only.
    fn address(&self, tag: usize) -> Option<usize> {
        let (value, base) = (self.entry(tag)?, self.object.bias);
        Some(if value < base { value + base } else { value })
    }

    fn symbol(&self, index: usize) -> (&'a Elf64_Sym, &'a CStr) {
        // SAFETY: indices come from the object's own tables, which the loader trusts too.
        unsafe {
            let symbol: &Elf64_Sym = &values(self.symbols, index + 1)[index];
            let name = ptr::with_exposed_provenance(self.names + symbol.st_name as usize);
            (symbol, CStr::from_ptr(name))
        }
    }

    /// The indices of the symbols that may be called `name`.
    fn candidates(&self, name: &CStr) -> Option<Range<usize>> {
        // SAFETY: the words are those that the hash table's own header announces.
        let word =
            |table: usize, index: usize| unsafe { values::<u32>(table + 4 * index, 1)[0] } as usize;
        let Some(table) = self.address(DT_GNU_HASH) else {
            return Some(0..word(self.address(DT_HASH)?, 1));
        };
        let [buckets, first, filter] = [0, 1, 2].map(|index| word(table, index));
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let hash = name.to_bytes().iter().fold(5381, step) as usize;
        let start = word(table, 4 + 2 * filter + hash.checked_rem(buckets)?);
        let chain = |index: usize| word(table, 4 + 2 * filter + buckets + index - first);
        (start >= first.max(1)).then_some(())?;
        Some(start..(start..).find(|&index| chain(index) & 1 != 0)? + 1)
    }

    /// The symbol `name` and what it leads to, if this object defines it.
    pub fn definition(&self, name: &CStr) -> Option<(&'a Elf64_Sym, usize)> {
        let mut symbols = self.candidates(name)?.map(|index| self.symbol(index));
        let (symbol, _) = symbols.find(|&(symbol, own)| {
            symbol.st_shndx != 0 && symbol.st_info & 0xf == STT_FUNC && own == name
        })?;
        Some((
            symbol,
            self.object.bias.wrapping_add(symbol.st_value as usize),
        ))
    }

    /// Makes the loader answer `target` for this object's `symbol` from now on.
    pub fn redefine(&self, symbol: &Elf64_Sym, target: usize) -> Option<()> {
        let value = target.wrapping_sub(self.object.bias);
        self.write((&raw const symbol.st_value).addr(), value)
    }

    /// Makes the loader pass this object's `symbol` by from now on.
    pub fn hide(&self, symbol: &Elf64_Sym) -> Option<()> {
        self.write((&raw const symbol.st_value).addr(), 0)
    }

    /// Offers `target_of` the symbol, the name and the present target of each reference to a
    /// function, to replace that.
    pub fn rebind(
        &self,
        mut target_of: impl FnMut(&Elf64_Sym, &CStr, usize) -> Option<usize>,
    ) -> Option<()> {
        let tables = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)].map(|(start, size)| {
            let count = self.entry(size)? / size_of::<Elf64_Rela>();
            // SAFETY: the dynamic section says so.
            Some(unsafe { values::<Elf64_Rela>(self.address(start)?, count) })
        });
        for relocation in tables.into_iter().flatten().flatten() {
            let place = self.object.bias.wrapping_add(relocation.r_offset as usize);
            let (symbol, name) = self.symbol((relocation.r_info >> 32) as usize);
            // A variable's relocation can cover less than a word.
            let is_function =
                symbol.st_name != 0 && matches!(symbol.st_info & 0xf, STT_NOTYPE | STT_FUNC);
            // SAFETY: the loader has written a word there.
            let present = || unsafe { values::<usize>(place, 1)[0] };
            if is_function
                && place.is_multiple_of(8)
                && let Some(target) = target_of(symbol, name, present())
            {
                self.write(place, target)?;
            }
        }
        Some(())
    }

    /// Changes a word of the object, whose page keeps its protection.
    fn write(&self, place: usize, value: usize) -> Option<()> {
        // SAFETY: it only asks.
        let size = unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize;
        let (object, page) = (self.object, place - place % size);
        let flags = object.segment_at(libc::PT_LOAD, place)?.flags;
        // The loader seals the pages that end inside this segment.
        let sealed = object.segment_at(libc::PT_GNU_RELRO, page + size - 1);
        let is_writable = flags & libc::PF_W != 0 && sealed.is_none();
        let runs = if flags & libc::PF_X != 0 {
            libc::PROT_EXEC
        } else {
            0
        };
        // SAFETY: the page is the object's, and loses no right that it had.
        let protect = |more| unsafe {
            let page = ptr::with_exposed_provenance_mut(page);
            is_writable || libc::mprotect(page, size, libc::PROT_READ | runs | more) == 0
        };
        protect(libc::PROT_WRITE).then_some(())?;
        // SAFETY: the word is aligned and writable. Other threads see the old target or the new.
        unsafe { AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(place)) }
            .store(value, Release);
        protect(0).then_some(())
    }
}
