//! Stands for the collecting of samples in the Rust crate, which takes none and cannot name any.

use super::warnings::Warnings;
use crate::merge::{Mapping, Unified};
use partitur_otf2::Event;
use partitur_spool::{Image, Kind};
use std::io;
use std::path::Path;

pub(super) struct Stacks {
    pub mapping: Mapping,
    pub off_cpu: u32,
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
}

/// Leaves the samples out, since a trace with Enters may have none.
pub(super) fn translate_events(
    _: Option<&Stacks>,
    _: (&Mapping, usize),
    files: [&Path; 2],
    _: &mut Unified,
    _: &mut Vec<(u32, u32)>,
) -> io::Result<u64> {
    super::rewrite::rewrite(files, |event| {
        (!matches!(event, Event::CallingContextSample { .. })).then_some(event)
    })
}
