//! Stand-ins for functions of the C library, in this executable.

#![allow(unsafe_code)]

use partitur_interpose::{Onward, Registers, StandIn, Word, loader};
use std::ffi::{CStr, c_char, c_int};
use std::hint::black_box;
use std::mem::transmute;

partitur_interpose::stand_ins! {
    TABLE, Place: usize;
    sprintf => 2;
    ffsll, no_such_function => 7;
}

mod c {
    unsafe extern "C" {
        pub fn ffsll(number: i64) -> i32;
        pub fn no_such_function() -> i32;
    }
}

fn printed() -> String {
    let mut text = [0_u8; 200];
    let format = c"%d %d %d %d %d %d %d %s %g %g %g %g %g %g %g %g %g".as_ptr();
    // SAFETY: the arguments fit the format, and the result the array.
    #[rustfmt::skip]
    unsafe {
        black_box(libc::sprintf as unsafe extern "C" fn(_, _, ...) -> _)(
            text.as_mut_ptr().cast(), format, 1, 2, 3, 4, 5, 6, 7, c"x".as_ptr(),
            0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9,
        )
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap();
    text.to_str().unwrap().into()
}

#[test]
fn a_variadic_call_keeps_its_arguments_on_every_way() {
    extern "C-unwind" fn by_list(registers: &Registers, it: &'static StandIn<usize>) -> Onward {
        type Print = extern "C" fn(*mut c_char, usize, usize, *mut [usize; 4]) -> c_int;
        // SAFETY: that is its type.
        let print: Print = unsafe { transmute(loader::function(c"vsnprintf").unwrap()) };
        let ([text, format, ..], mut rest) = (registers.words, registers.rest(it.data));
        Onward::answer(print(text as *mut c_char, 51, format, &mut rest) as usize)
    }
    let expected = "1 2 3 4 5 6 7 x 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9";
    assert_eq!([printed(), printed()], [expected; 2]);
    TABLE[Place::sprintf as usize].divert_to_hook(by_list);
    assert_eq!(printed(), expected[..50]);
}

#[test]
fn a_call_goes_where_it_is_diverted() {
    extern "C" fn plain(number: i64) -> i32 {
        -number as i32
    }
    extern "C" fn shared(number: i64, stand_in: Word, _: Word) -> i32 {
        // SAFETY: the word is the stand-in's address.
        number as i32 + unsafe { &*(stand_in.get() as *const StandIn<usize>) }.data as i32
    }
    let stand_in = &TABLE[Place::ffsll as usize];
    // SAFETY: the signatures match.
    unsafe {
        let call = || black_box(c::ffsll as unsafe extern "C" fn(i64) -> i32)(8);
        assert_eq!([call(), call()], [4, 4]);
        stand_in.divert(plain as *const ());
        assert_eq!(call(), -8);
        stand_in.divert_with_words(shared as *const ());
        assert_eq!(call(), 15);
        stand_in.pass_through();
        assert_eq!(call(), 4);
    }
}

#[test]
fn a_function_that_nobody_has_fails() {
    // SAFETY: it takes nothing.
    assert_eq!(unsafe { c::no_such_function() }, -1);
    let error = std::io::Error::last_os_error();
    assert_eq!(error.raw_os_error(), Some(libc::ENOSYS));
}
