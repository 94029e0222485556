//! Makes the entry points of the table's functions.
//!
//! There are thousands, so each is only a jump to the code that all functions of its arity share.
//! No MPI function takes a floating-point argument, which leaves that register free to say which
//! function and binding is meant.

use crate::argument::Argument;
use crate::call;
use crate::function::{Binding, Function};
use std::ptr;

/// The address of a [`Function`] plus the number of a [`Binding`], as the bits of a float.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Tag(f64);

impl Tag {
    #[inline(always)]
    fn read(self) -> (&'static Function, Binding) {
        let bits = self.0.to_bits() as usize;
        // SAFETY: only `stub!` makes a tag.
        unsafe {
            (
                &*ptr::with_exposed_provenance(bits & !7),
                *Binding::ALL.get_unchecked(bits & 7),
            )
        }
    }
}

macro_rules! arities {
    ($($arity:literal: $($argument:ident)*;)*) => {pastey::paste! {$(
        pub(crate) extern "C-unwind" fn [<c $arity>]($($argument: Argument,)* tag: Tag) -> Argument {
            let (function, binding) = tag.read();
            call::from_c(function, binding, [$($argument),*])
        }

        /// Fortran adds the error code and the lengths of at most two strings. Passing on words that
        /// the caller never meant does no harm.
        pub(crate) extern "C-unwind" fn [<fortran $arity>](
            $($argument: Argument,)* x: Argument, y: Argument, z: Argument, tag: Tag,
        ) -> Argument {
            let (function, binding) = tag.read();
            call::from_fortran(function, binding, [$($argument,)* x, y, z])
        }
    )*}};
}

arities! {
    0: ;
    1: a;
    2: a b;
    3: a b c;
    4: a b c d;
    5: a b c d e;
    6: a b c d e f;
    7: a b c d e f g;
    8: a b c d e f g h;
    9: a b c d e f g h i;
    10: a b c d e f g h i j;
    11: a b c d e f g h i j k;
    12: a b c d e f g h i j k l;
    13: a b c d e f g h i j k l m;
}

/// For the two functions that return a `double`.
pub(crate) extern "C-unwind" fn cseconds(tag: Tag) -> f64 {
    let (function, binding) = tag.read();
    call::for_seconds(function, binding)
}
pub(crate) use cseconds as fortranseconds;

macro_rules! stub {
    ($symbol:ident, $function:ident, $binding:ident, $target:ident) => {
        partitur_interpose::entry_point!(
            $symbol,
            $function,
            Binding::$binding as u8,
            entry::$target
        );
    };
}

/// Reads the table; its syntax is explained there.
macro_rules! functions {
    ($(
        $condition:ident($($group:ident)+) $role:ident { $($lines:tt)* }
    )*) => {$(
        functions!(@lines (Condition::$condition(MpiGroups::NONE$(.with(MpiGroups::$group))+)) $role $($lines)*);
    )*};
    (@lines $condition:tt $role:ident $(
        $name:ident $arity:tt $($form:ident)* $(=> $handler:expr)?;
    )*) => {$(
        functions!(@line $condition $role $name $arity [$($form)*] ($($handler)?));
    )*};

    (@line $condition:tt $role:ident $name:ident $arity:tt [$($form:ident)*] $handler:tt) => {
        functions!(@c false $condition $role $name $arity $handler);
        functions!(@form usual $condition $role $name $arity $handler);
        $(functions!(@form $form $condition $role $name $arity $handler);)*
    };

    (@c $is_large:literal $condition:tt $role:ident $name:ident $arity:tt ($($handler:expr)?)) => {pastey::paste! {
        static [<$name:upper _LINE>]: Function = Function::new(
            stringify!($name),
            $is_large,
            $condition,
            RegionRole::$role,
            [$($handler,)? Handler::None][0],
        );
        stub!($name, [<$name:upper _LINE>], C, [<c $arity>]);
        functions!(@profiling $name $arity $($handler)?);
    }};
    (@profiling $name:ident $arity:tt) => {};
    (@profiling $name:ident $arity:tt $handler:expr) => {pastey::paste! {
        stub!([<P $name>], [<$name:upper _LINE>], Profiling, [<c $arity>]);
    }};

    (@form usual $condition:tt $role:ident $name:ident $arity:tt $handler:tt) => {pastey::paste! {
        stub!([<$name:lower _>], [<$name:upper _LINE>], Fortran, [<fortran $arity>]);
        stub!([<$name:lower _f08_>], [<$name:upper _LINE>], F08, [<fortran $arity>]);
        stub!([<$name:lower _f08ts_>], [<$name:upper _LINE>], F08Descriptors, [<fortran $arity>]);
    }};
    (@form cptr $condition:tt $role:ident $name:ident $arity:tt $handler:tt) => {pastey::paste! {
        stub!([<$name:lower _cptr_>], [<$name:upper _LINE>], FortranPointer, [<fortran $arity>]);
    }};
    (@form large $condition:tt $role:ident $name:ident $arity:tt $handler:tt) => {pastey::paste! {
        functions!(@c true $condition $role [<$name _c>] $arity $handler);
        stub!([<$name:lower _f08_large_>], [<$name:upper _C_LINE>], F08, [<fortran $arity>]);
        stub!([<$name:lower _f08ts_large_>], [<$name:upper _C_LINE>], F08Descriptors, [<fortran $arity>]);
    }};
}

pub(crate) use {functions, stub};
