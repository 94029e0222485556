//! Whether a call comes from one of some libraries.

use crate::is_in_library;
use partitur_runtime::{AddressMap, unloads};
use std::sync::atomic::Ordering::Relaxed;

/// Some libraries, by the beginnings of their names.
pub struct Libraries {
    beginnings: &'static [&'static str],
    /// By the address of a call: [`unloads`] times 4, plus 1 outside them or 2 inside.
    callers: AddressMap,
}

impl Libraries {
    /// MPI with its networks and launchers, GPU drivers, and allocators.
    pub const OF_JOBS: &str = "\
        libmpi libopen-pal libopen-rte libmca_ mca_ libpmi libprrte libevent libhwloc libslurm \
        libpals libuc libfabric libpsm libibverbs librdmacm libmlx libcxi libhcoll libsharp libnl- \
        libxpmem libcuda libnvidia libhsa libamdhip libze_ libOpenCL \
        libjemalloc libtcmalloc libtbbmalloc libmimalloc libasan libtsan";

    /// Each text lists beginnings, with spaces between.
    pub const fn new(beginnings: &'static [&'static str]) -> Self {
        let callers = AddressMap::new();
        Self {
            beginnings,
            callers,
        }
    }

    /// Whether the code at `address` is theirs, or there is no memory to find out.
    #[inline]
    pub fn hold(&self, address: usize) -> bool {
        let Some((word, _)) = self.callers.entry(address) else {
            return true;
        };
        let (mut known, epoch) = (word.load(Relaxed), unloads());
        if known == 0 || known >> 2 != epoch {
            let is_inside = self.beginnings.iter().any(|it| is_in_library(address, it));
            known = epoch << 2 | (1 + u64::from(is_inside));
            word.store(known, Relaxed);
        }
        known & 1 == 0
    }
}
