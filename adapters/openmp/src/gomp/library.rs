//! Finds the runtime that a call would reach without us.
//!
//! Python's packages each bring a copy of libgomp, and code that starts a team in one copy and asks
//! another for its thread number computes nonsense. So the caller decides.

use super::table;
use partitur_interpose::loader::{self, Address, Scope};
use partitur_runtime::{AddressMap, Step, object_at, unloads};
use partitur_spool::memory::Link;
use std::ffi::{CStr, CString, c_int};
use std::io::Write;
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Every runtime has it.
const PROBE: &CStr = c"omp_get_thread_num";
const ADDRESS_BITS: u32 = 48;

/// A runtime, as one object sees it. All is looked up at once: a worker that asked the loader
/// would wait forever for a thread that has forked the team from a library's constructor.
pub(super) struct Library {
    caller: CString,
    functions: Vec<Option<Address>>,
    queries: [Option<Address>; 3],
    pub has_ompt: bool,
    older: Link<Library>,
}

/// The one in the global scope, which serves everybody.
static GLOBAL: Link<Library> = Link::empty();
static LOCAL: Link<Library> = Link::empty();
/// By the address of a call: [`unloads`] above the address of one of [`LOCAL`].
static BY_CALL: AddressMap = AddressMap::new();

fn file_at(address: usize) -> CString {
    object_at(address, CStr::to_owned).unwrap_or_default()
}

impl Library {
    fn load(scope: &Scope, caller: CString) -> &'static Self {
        let find = |function: &super::Function| {
            let name = CStr::from_bytes_until_nul(function.name.as_bytes()).ok()?;
            // libgomp also has the lock routines of OpenMP 2.5, whose locks are smaller.
            scope.find(name, function.is_lock_routine().then_some(c"OMP_3.0"))
        };
        let queries = [PROBE, c"omp_get_num_threads", c"omp_get_max_threads"];
        let file_of = |name| Some(file_at(scope.find(name, None)?.get()));
        Box::leak(Box::new(Self {
            caller,
            functions: table::all().iter().map(find).collect(),
            queries: queries.map(|name| scope.find(name, None)),
            has_ompt: file_of(c"__kmpc_fork_call").is_some_and(|it| Some(it) == file_of(PROBE)),
            older: Link::empty(),
        }))
    }

    /// Differs between copies of the runtime, each of which has threads of its own.
    #[inline]
    pub fn copy(&self) -> u32 {
        self.queries[0].map_or(0, Address::get) as u32
    }

    /// The runtime of the code at `address`.
    #[inline(always)]
    pub fn serving(address: usize) -> &'static Self {
        GLOBAL
            .get()
            .unwrap_or_else(|| Self::serving_locally(address))
    }

    #[inline(never)]
    fn serving_locally(mut address: usize) -> &'static Self {
        if Address::new(address).is_some_and(loader::is_ours) {
            address = Step::place();
        }
        let (word, epoch) = (BY_CALL.entry(address | 1), unloads() << ADDRESS_BITS);
        let known = word.map_or(0, |(word, _)| word.load(Acquire)) ^ epoch;
        if known != 0 && known >> ADDRESS_BITS == 0 {
            // SAFETY: it was stored below, and is never freed.
            return unsafe { &*ptr::with_exposed_provenance(known as usize) };
        }
        let library = Self::of_object(file_at(address));
        let bits = ptr::from_ref(library).expose_provenance() as u64;
        word.inspect(|(word, _)| word.store(bits | epoch, Release));
        library
    }

    #[cold]
    fn of_object(caller: CString) -> &'static Self {
        let mut local = std::iter::successors(LOCAL.get(), |library| library.older.get());
        if let Some(known) = local.find(|library| library.caller == caller) {
            return known;
        }
        let library = if loader::next(PROBE).is_some() {
            let library = Self::load(&Scope::NEXT, caller);
            if LOCAL.get().is_none() {
                return GLOBAL.set_if_empty(library);
            }
            library
        } else {
            let probe = Scope::of(&caller).and_then(|scope| scope.find(PROBE, None));
            let probe = probe.or_else(|| loader::function(PROBE));
            let runtime = probe.and_then(|probe| Scope::of(&file_at(probe.get())));
            let library = Self::load(runtime.as_ref().unwrap_or(&Scope::NEXT), caller);
            // The runtime stays loaded, because we keep its addresses.
            std::mem::forget(runtime);
            library
        };
        LOCAL.push(library, &library.older);
        library
    }

    /// The real function at `index` in the table.
    #[inline(always)]
    pub fn function(&self, index: usize) -> Address {
        self.functions[index].unwrap_or_else(|| missing(table::all()[index].name))
    }

    #[inline]
    fn ask(&self, query: usize) -> u32 {
        // SAFETY: all three take nothing and return an `int`.
        let ask = |real| unsafe { transmute::<Address, extern "C" fn() -> c_int>(real)() };
        self.queries[query].map_or(0, ask) as u32
    }

    /// The thread's number in its team, and the team's size.
    #[inline]
    pub fn place_in_team(&self) -> (u32, u32) {
        (self.ask(0), self.ask(1))
    }

    pub fn default_team_size(&self) -> u32 {
        self.ask(2)
    }
}

/// Without us, the loader would have ended the program like this.
#[cold]
fn missing(name: &str) -> ! {
    let name = name.trim_end_matches('\0');
    let _ = writeln!(
        std::io::stderr(),
        "partitur: the program calls {name}, which no loaded library has"
    );
    // SAFETY: it takes any status.
    unsafe { libc::_exit(127) }
}
