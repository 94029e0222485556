//! Stands for the collecting of samples in the Rust crate, which takes none and cannot name any.

use super::warnings::Warnings;
use crate::merge::{Mapping, Unified};
use partitur_spool::{Image, Kind};
use std::convert::Infallible;
use std::io;
use std::path::Path;

pub(super) struct Stacks {
    pub mapping: Mapping,
    pub off_cpu: u32,
    never: Infallible,
}

impl Stacks {
    pub fn of(
        _: &mut Image,
        mapping: &Mapping,
        _: &mut Unified,
        _: (u32, f64),
        warnings: &mut Warnings,
    ) -> Option<Self> {
        mapping.ids(Kind::Generator).first()?;
        warnings.add("lost_samples", 1, || {
            "the samples of a process are left out, because this program cannot read symbols; `partitur run` can".into()
        });
        None
    }

    pub fn translate_events(
        &self,
        _: usize,
        _: [&Path; 2],
        _: &mut Unified,
        _: &mut Vec<(u32, u32)>,
    ) -> io::Result<u64> {
        match self.never {}
    }
}
