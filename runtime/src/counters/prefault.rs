//! The first call of each entry point runs code before any counter is read. If that code had to be
//! paged in, the fault would be charged to the program's region.

use std::slice;

unsafe extern "C" {
    /// The linker's name for the ELF header of the object that this code is part of.
    static __ehdr_start: libc::Elf64_Ehdr;
}

/// Beyond this size a segment is mostly the program's, and reading it would take too long.
const LARGEST: u64 = 64 << 20;

/// Maps the code and constants of this library, or of the executable that it is linked into.
pub(super) fn own_code() {
    let header = &raw const __ehdr_start;
    // SAFETY: the loader has mapped the header and the table after it, and each readable segment
    // at its address relative to that of the first.
    unsafe {
        let table = header
            .byte_add((*header).e_phoff as usize)
            .cast::<libc::Elf64_Phdr>();
        let loaded = slice::from_raw_parts(table, (*header).e_phnum.into())
            .iter()
            .filter(|segment| segment.p_type == libc::PT_LOAD);
        let first = loaded.clone().next().map_or(0, |segment| segment.p_vaddr);
        for segment in loaded.filter(|segment| {
            segment.p_flags & !libc::PF_X == libc::PF_R && segment.p_filesz <= LARGEST
        }) {
            let start = header.addr() + (segment.p_vaddr - first) as usize;
            let bytes = start..start + segment.p_filesz as usize;
            for address in bytes.clone().step_by(4096).chain(bytes.last()) {
                std::ptr::with_exposed_provenance::<u8>(address).read_volatile();
            }
        }
    }
}
