//! The way of a call from its entry point to the real function.

use crate::abi::SUCCESS;
use crate::argument::Argument;
use crate::function::{Binding, Function, Handler};
use crate::loader::Address;
use crate::{attributes, life, mpi};
use partitur_runtime::{Notes, RegionId, enter, leave};
use std::cell::Cell;
use std::mem::{replace, transmute};
use std::ptr;

/// Where a thread is: [`OUTSIDE`], [`INSIDE`], or else in the Fortran layer of the [`Function`]
/// with this address, which has not called the C layer yet.
type Place = usize;
const OUTSIDE: Place = 0;
/// Calls from here are the library's own, or come from callbacks, and are not recorded.
const INSIDE: Place = 1;

thread_local!(static PLACE: Cell<Place> = const { Cell::new(OUTSIDE) });

#[inline(always)]
fn place() -> &'static Cell<Place> {
    // SAFETY: it has no destructor, and a reference to a `Cell` cannot leave its thread.
    PLACE.with(|place| unsafe { &*ptr::from_ref(place) })
}

/// Calls a function with all these words, and returns the word that it returns.
///
/// # Safety
/// The function must accept them.
#[inline(always)]
pub(crate) unsafe fn invoke(real: Address, arguments: &[Argument]) -> Argument {
    macro_rules! word {
        ($argument:ident) => {
            Argument
        };
    }
    macro_rules! by_arity {
        ($($($argument:ident)*;)*) => {
            match *arguments {
                // SAFETY: the caller vouches for the type.
                $([$($argument),*] => unsafe {
                    transmute::<Address, extern "C-unwind" fn($(word!($argument)),*) -> Argument>(real)($($argument),*)
                },)*
                _ => Argument::default(),
            }
        };
    }
    by_arity! {
        ; a; a b; a b c; a b c d; a b c d e; a b c d e f; a b c d e f g; a b c d e f g h;
        a b c d e f g h i; a b c d e f g h i j; a b c d e f g h i j k; a b c d e f g h i j k l;
        a b c d e f g h i j k l m; a b c d e f g h i j k l m n; a b c d e f g h i j k l m n o;
        a b c d e f g h i j k l m n o p;
    }
}

/// A thread's stay in an entry point. Dropping it also covers the C++ exceptions that error
/// handlers may throw.
struct Stay {
    place: &'static Cell<Place>,
    afterwards: Place,
    /// The visit that is still to be ended.
    region: RegionId,
}

impl Drop for Stay {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn leave_apart(region: RegionId) {
            leave(region);
        }
        if self.region != RegionId::IGNORED {
            leave_apart(self.region);
        }
        self.place.set(self.afterwards);
    }
}

/// A call of a C function, as its handler sees it.
pub(crate) struct Call<'a> {
    pub function: &'static Function,
    /// A handler may change them.
    pub arguments: &'a mut [Argument],
    pub real: Address,
    /// Whether the program made it, and not the library or a callback.
    pub is_programs: bool,
    result: Argument,
    stay: Stay,
}

impl Call<'_> {
    /// The first `N` arguments.
    #[inline(always)]
    pub fn first<const N: usize>(&self) -> [Argument; N] {
        self.arguments
            .first_chunk()
            .copied()
            .unwrap_or([Argument(0); N])
    }

    /// The last `N` arguments.
    #[inline(always)]
    pub fn last<const N: usize>(&self) -> [Argument; N] {
        self.arguments
            .last_chunk()
            .copied()
            .unwrap_or([Argument(0); N])
    }

    /// Reads a count, whose width depends on the function. A negative one reads as 0.
    #[inline(always)]
    pub fn count(&self, count: Argument) -> u64 {
        let count = if self.function.is_large {
            count.0 as i64
        } else {
            count.int().into()
        };
        count.max(0) as u64
    }

    /// The same for an element of an array of counts.
    pub fn count_in(&self, counts: Argument, index: usize) -> u64 {
        let count = if self.function.is_large {
            counts.element(index)
        } else {
            counts.element::<i32>(index) as usize
        };
        self.count(Argument(count))
    }

    /// Calls the real function, and says whether it has succeeded.
    #[inline(never)]
    pub fn forward(&mut self) -> bool {
        // SAFETY: these are the arguments that the program meant for it.
        self.result = unsafe { invoke(self.real, self.arguments) };
        self.code() == SUCCESS
    }

    /// What the real function has returned.
    #[inline(always)]
    pub fn code(&self) -> i32 {
        self.result.int()
    }

    /// Whether its events and bytes are wanted.
    #[inline(always)]
    pub fn is_recorded(&self) -> bool {
        self.stay.region != RegionId::IGNORED || (self.is_programs && self.function.is_enabled())
    }

    /// Notes with the time at which the call began.
    #[inline(always)]
    pub fn notes_at_begin(&self) -> Notes {
        if self.stay.region == RegionId::IGNORED {
            self.notes_without_region()
        } else {
            Notes::since_last_event()
        }
    }

    #[cold]
    fn notes_without_region(&self) -> Notes {
        if self.is_recorded() {
            Notes::now()
        } else {
            Notes::none()
        }
    }

    /// Ends the visit, after `add` has added what happened at its end.
    #[inline(always)]
    pub fn end(&mut self, add: impl FnOnce(&Notes)) {
        let region = replace(&mut self.stay.region, RegionId::IGNORED);
        let notes = if region == RegionId::IGNORED {
            self.notes_without_region()
        } else {
            Notes::now()
        };
        add(&notes);
        notes.leave(region);
    }

    /// Runs callbacks of the program, whose MPI calls are recorded like any others.
    pub fn as_the_program(&self, callbacks: impl FnOnce()) {
        self.stay.place.set(OUTSIDE);
        callbacks();
        self.stay.place.set(INSIDE);
    }

    /// Whether the thread seemed to be in another MPI call already.
    pub fn is_nested(&self) -> bool {
        !self.is_programs && self.stay.afterwards != OUTSIDE
    }
}

/// Runs our own use of MPI, so that what the library then calls is not recorded.
pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _stay = Stay {
        place: place(),
        afterwards: place().replace(INSIDE),
        region: RegionId::IGNORED,
    };
    work()
}

/// Calls a real function that takes no arguments.
pub(crate) fn without_arguments(real: Address) {
    // SAFETY: the only caller has it from a call of `MPI_Finalize`.
    unsafe { invoke(real, &[]) };
}

#[inline(always)]
pub(crate) fn from_c<const N: usize>(
    function: &'static Function,
    binding: Binding,
    arguments: [Argument; N],
) -> Argument {
    let Some(real) = function.real(binding) else {
        return life::without_library(function, binding, &{ arguments });
    };
    // SAFETY: these are the arguments that the program meant for it.
    let forward = || unsafe { invoke(real, &arguments) };
    let (place, before) = (place(), place().get());
    let begins = before == OUTSIDE && binding == Binding::C;
    let is_programs = begins || before == ptr::from_ref(function).addr();
    if !is_programs && !matches!(function.handler, Handler::Always(_)) {
        return forward();
    }

    let mut stay = Stay {
        place,
        afterwards: if is_programs && !begins {
            INSIDE
        } else {
            before
        },
        region: if is_programs {
            function.region()
        } else {
            RegionId::IGNORED
        },
    };
    place.set(INSIDE);
    if begins {
        enter(stay.region);
    }
    if matches!(function.handler, Handler::None) {
        let result = forward();
        leave(replace(&mut stay.region, RegionId::IGNORED));
        return result;
    }
    let mut call = Call {
        function,
        arguments: &mut { arguments },
        real,
        is_programs,
        result: Argument(0),
        stay,
    };
    match (function.handler, mpi::measured()) {
        (Handler::Recorded(handler), Some(mpi)) => handler(&mut call, mpi),
        (Handler::Always(handler), _) => handler(&mut call),
        (Handler::SetsAttribute, _) => attributes::set(&mut call),
        _ => _ = call.forward(),
    }
    call.result
}

/// Begins a visit that the C layer takes over, or that else ends here.
#[inline(always)]
fn visit<T>(function: &'static Function, forward: impl FnOnce() -> T) -> T {
    struct Handover(Stay);
    impl Drop for Handover {
        #[inline(always)]
        fn drop(&mut self) {
            if self.0.place.get() == INSIDE {
                self.0.region = RegionId::IGNORED;
            }
        }
    }
    let place = place();
    let _handover = (place.get() == OUTSIDE).then(
        #[inline(always)]
        || {
            let region = function.region();
            place.set(ptr::from_ref(function).addr());
            enter(region);
            Handover(Stay {
                place,
                afterwards: OUTSIDE,
                region,
            })
        },
    );
    forward()
}

#[inline(always)]
pub(crate) fn from_fortran<const N: usize>(
    function: &'static Function,
    binding: Binding,
    arguments: [Argument; N],
) -> Argument {
    let Some(real) = function.real(binding) else {
        return life::without_library(function, binding, &{ arguments });
    };
    // SAFETY: these are the arguments that the program meant for it, and words that it ignores.
    let result = visit(function, || unsafe { invoke(real, &arguments) });
    if let (Handler::SetsAttribute, &[comm, key, ..]) = (function.handler, &arguments[..]) {
        attributes::set_in_fortran(comm.int_behind(), key.int_behind());
    }
    result
}

pub(crate) fn for_seconds(function: &'static Function, binding: Binding) -> f64 {
    let Some(real) = function.real(binding) else {
        life::without_library(function, Binding::C, &[]);
        return 0.0;
    };
    // SAFETY: the table says that it has this type.
    let real = unsafe { transmute::<Address, extern "C-unwind" fn() -> f64>(real) };
    if place().get() != OUTSIDE {
        return real();
    }
    let stay = Stay {
        place: place(),
        afterwards: place().replace(INSIDE),
        region: function.region(),
    };
    enter(stay.region);
    real()
}
