//! The workload of the benchmark `pairs`; `benches/peers/pairs.c` is the same for C and Fortran.
//!
//! A program takes `VARIANT hot|tree THREADS ROUNDS`. Each round is 528 calls of functions that are
//! not inlined: of one function, or of 16 parents that each call the same 32 children.

use std::thread;

/// Defines the module `$variant`, whose functions `$function!(name, value, { body })` writes.
#[macro_export]
macro_rules! workload {
    ($variant:ident, $function:ident) => {
        $crate::workload!($variant, $function,
            [parent0 parent1 parent2 parent3 parent4 parent5 parent6 parent7 parent8 parent9
             parent10 parent11 parent12 parent13 parent14 parent15]
            [child0 child1 child2 child3 child4 child5 child6 child7 child8 child9 child10 child11
             child12 child13 child14 child15 child16 child17 child18 child19 child20 child21 child22
             child23 child24 child25 child26 child27 child28 child29 child30 child31]);
    };
    ($variant:ident, $function:ident, [$($parent:ident)*] [$($child:ident)*]) => {
        mod $variant {
            use super::*;

            $($function!($parent, value, { children(value) });)*
            $($function!($child, value, { _ = std::hint::black_box(value) });)*

            #[inline(always)]
            fn children(value: u32) {
                $($child(value);)*
            }

            pub const ROUNDS: $crate::Rounds = $crate::Rounds {
                hot: |_| (0..528).for_each(|call| child0(call % 4)),
                tree: |round| { $($parent(round % 4);)* },
            };
        }
    };
}

/// One round in each shape, given the round's number.
#[derive(Clone, Copy)]
pub struct Rounds {
    /// One function.
    pub hot: fn(u32),
    /// Hundreds of call paths.
    pub tree: fn(u32),
}

/// The command line.
pub struct Job {
    /// How the functions are measured.
    pub variant: String,
    is_tree: bool,
    threads: u32,
    rounds: u32,
}

impl Job {
    /// Reads it.
    pub fn from_arguments() -> Self {
        let arguments = Vec::from_iter(std::env::args());
        let number = |place: usize| arguments[place].parse().expect("a number");
        Self {
            variant: arguments[1].clone(),
            is_tree: arguments[2] == "tree",
            threads: number(3),
            rounds: number(4),
        }
    }

    /// The calls that all threads make.
    pub fn calls(&self) -> usize {
        528 * self.threads as usize * self.rounds as usize
    }

    /// Runs the rounds on each thread, each while what `around` returns is alive.
    pub fn run<T>(&self, rounds: Rounds, around: impl Fn() -> T + Sync) {
        let round = if self.is_tree {
            rounds.tree
        } else {
            rounds.hot
        };
        let work = || {
            for number in 0..self.rounds {
                let _around = around();
                round(number);
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.threads {
                scope.spawn(work);
            }
            work();
        });
    }
}
