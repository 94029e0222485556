//! A trace's regions as a profile's.

use std::collections::HashMap;

use partitur_cube::{self as cube, Region};
use partitur_otf2::{Definitions, Paradigm, RegionRole, StringId, def};

use super::text;
use super::tree::Callee;
use crate::marks;

pub(super) struct Regions<'a> {
    pub list: Vec<Region>,
    known: HashMap<Callee, usize>,
    /// The executable's path.
    program: &'a str,
}

impl<'a> Regions<'a> {
    pub fn new(trace: &'a Definitions, program: Option<StringId>) -> Self {
        let (mut list, mut known) = (Vec::new(), HashMap::new());
        for definition in trace.all::<def::Region>() {
            known
                .entry(Callee::Region(definition.id))
                .or_insert(list.len());
            list.push(region(trace, definition));
        }
        Self {
            list,
            known,
            program: program
                .and_then(|name| trace.string(name))
                .unwrap_or(marks::UNKNOWN_PROGRAM),
        }
    }

    /// The index of the region that stands for `callee`, made if the trace defines none.
    pub fn index(&mut self, callee: Callee) -> usize {
        let Self {
            list,
            known,
            program,
        } = self;
        *known.entry(callee).or_insert_with(|| {
            let name = match callee {
                Callee::Program => crate::wording::file_name(program),
                Callee::BufferFlush => "TRACE BUFFER FLUSH",
                Callee::MeasurementOff => "MEASUREMENT OFF",
                Callee::Region(id) => {
                    list.push(Region::new(&format!("(undefined region {})", id.0)));
                    return list.len() - 1;
                }
            };
            let role = cube::role_name(RegionRole::ARTIFICIAL.0);
            list.iter()
                .position(|region| region.role == role && region.name == name)
                .unwrap_or_else(|| {
                    let paradigm = cube::paradigm_name(Paradigm::MEASUREMENT_SYSTEM.0).into();
                    list.push(Region {
                        paradigm,
                        role: role.into(),
                        ..Region::new(name)
                    });
                    list.len() - 1
                })
        })
    }
}

pub(crate) fn region(trace: &Definitions, region: &def::Region) -> Region {
    let paradigm = cube::paradigm_name(region.paradigm.0);
    let paradigm = partitur_spool::io::paradigm_name(paradigm, cube::role_name(region.role.0));
    // The description of a user's region is its group, which profiles append to the paradigm.
    let (paradigm, description) = match text(trace, region.description) {
        group if region.paradigm == Paradigm::USER && !group.is_empty() => {
            (format!("{paradigm}:{group}"), "")
        }
        description => (paradigm.into(), description),
    };
    let line = |line| Some(line).filter(|line| (1..u32::MAX).contains(line));
    let estimate = (format!("{}time", marks::ESTIMATED), "true".into());
    Region {
        name: text(trace, region.name).into(),
        mangled_name: text(trace, region.canonical_name).into(),
        paradigm,
        role: cube::role_name(region.role.0).into(),
        file: text(trace, region.file).into(),
        first_line: line(region.begin_line),
        last_line: line(region.end_line),
        description: description.into(),
        attributes: Vec::from_iter((region.paradigm == Paradigm::SAMPLING).then_some(estimate)),
    }
}
