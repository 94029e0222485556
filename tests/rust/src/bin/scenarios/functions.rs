//! Plain functions and regions.

use partitur::{instrument, parameter, region};
use rayon::prelude::*;
use std::fmt::{self, Debug, Display};
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;
use std::{panic, thread};

#[instrument]
fn leaf() {}

pub(crate) fn exits() {
    assert_eq!((early(true), early(false)), (1, 2));
    assert!(question("x").is_err() && question("7") == Ok(7));
    panic::set_hook(Box::new(|_| {}));
    assert!(panic::catch_unwind(unwinds).is_err());
    assert_eq!((generic(1_u8), generic("a")), (1, "a"));
    assert_eq!(opaque(&[1, 2]).sum::<u32>(), 6);
    assert_eq!((located().line(), factorial(3)), (line!(), 6));
    sleeps();
}

#[instrument]
fn early(leaves: bool) -> u32 {
    if leaves {
        return 1;
    }
    leaf();
    2
}

#[instrument]
fn question(text: &str) -> Result<u32, std::num::ParseIntError> {
    let number = text.parse()?;
    leaf();
    Ok(number)
}

#[instrument]
fn unwinds() {
    struct CleansUp;
    impl Drop for CleansUp {
        fn drop(&mut self) {
            leaf();
        }
    }
    let _cleans_up = CleansUp;
    let _inner = region!("doomed");
    panic!();
}

#[instrument]
fn generic<T>(value: T) -> T
where
    T: Copy,
{
    #![allow(clippy::let_and_return)]
    let copy = value;
    copy
}

#[instrument]
fn opaque(numbers: &[u32]) -> impl Iterator<Item = u32> {
    numbers.iter().map(|number| 2 * number)
}

#[instrument]
#[track_caller]
fn located() -> &'static panic::Location<'static> {
    panic::Location::caller()
}

#[instrument]
fn factorial(n: u32) -> u32 {
    if n == 1 { 1 } else { n * factorial(n - 1) }
}

#[instrument]
fn sleeps() {
    thread::sleep(Duration::from_millis(200));
}

struct Circle;
struct Grid<'a, T>(&'a T);

impl Circle {
    #[instrument]
    fn area() {
        #[instrument]
        fn helper() {}
        helper();
    }
}

impl<T> Grid<'_, T> {
    #[instrument]
    fn area(&self) {
        black_box(self.0);
    }
}

impl Display for Circle {
    #[instrument]
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

impl Debug for Circle {
    #[instrument]
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

mod elsewhere {
    impl super::Grid<'_, String> {
        #[partitur::instrument]
        pub(super) fn r#type() {}
    }
}

macro_rules! generate {
    ($function:ident, $name:expr) => {
        #[instrument]
        fn $function() {
            let _inner = region!($name);
        }
    };
}
generate!(generated, "passed on");

pub(crate) fn names() {
    Circle::area();
    Grid(&1).area();
    Grid(&"one").area();
    Grid::r#type();
    black_box(format!("{Circle}{Circle:?}"));
    generated();
    for step in [1, 2, 1] {
        let _formatted = region!("step {step:02}");
        let _computed = region!(step.to_string());
    }
    let long = "x".repeat(300);
    drop(region!("{long}!"));
    drop(region!("<\"größe\"> & {{braces}}"));
}

#[instrument]
mod library {
    pub(super) struct Store;

    pub(super) fn open() -> Store {
        nested::deep();
        skipped::hidden();
        Store
    }

    impl Store {
        pub(super) fn read(&self) -> usize {
            self.quick() + self.conditional() + Self::constant() + self.renamed()
        }

        #[partitur::instrument(skip)]
        fn quick(&self) -> usize {
            size_of_val(self)
        }

        #[cfg_attr(unix, partitur::instrument(skip))]
        fn conditional(&self) -> usize {
            size_of_val(self)
        }

        const fn constant() -> usize {
            0
        }

        #[partitur::instrument(name = "other name")]
        fn renamed(&self) -> usize {
            size_of_val(self)
        }
    }

    pub(super) trait Backend {
        fn required(&self);

        fn provided(&self) {
            self.required();
        }
    }

    #[partitur::instrument(kind = "loop")]
    impl Backend for Store {
        fn required(&self) {}
    }

    mod nested {
        pub(super) fn deep() {}
    }

    #[partitur::instrument(skip)]
    mod skipped {
        pub(super) fn hidden() {}
    }
}

pub(crate) fn containers() {
    let store = library::open();
    store.read();
    library::Backend::provided(&store);
}

#[instrument(name = "time step", kind = "phase", parameters(level, cells = grid.len()))]
fn step(level: i32, grid: &[f64]) {
    leaf();
}

#[instrument(parameters(value))]
fn any(value: impl partitur::ParameterValue) {}

#[instrument(name = "load {part}", kind = "dynamic loop")]
fn load(part: &str) {}

pub(crate) fn options() {
    step(-1, &[0.0; 3]);
    step(-1, &[0.0; 3]);
    step(2, &[]);
    any(-5_i8);
    any(u64::MAX);
    any(String::from("text"));
    any(true);
    any(0.25);
    any(Path::new("a/b"));
    any(format_args!("{:?}", Some(1)));
    load("mesh");
    load("mesh");
    let _sweep = region!("sweep", kind = "loop", parameters("first row" = 7));
    parameter!("order", "red-black");
}

/// Prints which of its expressions are evaluated.
pub(crate) fn laziness() {
    fn noted(what: &str) -> &str {
        println!("{what}");
        what
    }
    #[instrument(parameters(value = noted("parameter")))]
    fn described() {
        leaf();
    }
    let _outer = region!("outer");
    described();
    drop(region!(noted("name")));
    Circle::area();
}

pub(crate) fn threads() {
    struct Parting;
    impl Drop for Parting {
        #[instrument(name = "parting")]
        fn drop(&mut self) {}
    }
    thread_local!(static PARTING: Parting = const { Parting });
    let work = || {
        PARTING.with(|_| {});
        let _work = region!("work");
        (0..1000).for_each(|_| leaf());
    };
    let threads = [(); 4].map(|()| thread::spawn(work));
    for thread in threads {
        thread.join().unwrap();
    }
}

#[instrument]
fn halve(depth: u32) {
    if depth > 0 {
        rayon::join(|| halve(depth - 1), || halve(depth - 1));
    }
}

pub(crate) fn rayon() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3);
    pool.build_global().unwrap();
    rayon::broadcast(|_| drop(region!("hello")));
    (0..2000).into_par_iter().for_each(|_| leaf());
    halve(7);
}

#[instrument]
pub(crate) fn exit() -> ! {
    std::process::exit(3)
}
