//! How an experiment describes its samples.

use super::Experiment;
use super::counters::estimate_key;
use crate::merge::Unified;
use crate::sampled::{HotLine, UNSAMPLED};
use crate::text;
use partitur_cube as cube;
use partitur_otf2::{
    ArchiveWriter, Base, CallingContextId, InterruptGeneratorId, InterruptGeneratorMode, Paradigm,
    RegionId, SourceCodeLocationId, def,
};
use partitur_spool::{Definition, Kind};
use std::collections::BTreeMap;
use std::io;

/// The Rust crate collects no samples, and so links none of this.
const IS_USED: bool = cfg!(feature = "symbols");

/// Whether some processes were sampled and others not. OTF2 wants calling contexts of all then.
pub(super) fn are_lacking(definitions: &Unified) -> bool {
    let mut locations = definitions.all(Kind::LocationSummary);
    IS_USED
        && definitions.count(Kind::Generator) > 0
        && locations.any(|(_, it)| {
            matches!(
                it,
                Definition::LocationSummary {
                    lacks_samples: true,
                    ..
                }
            )
        })
}

/// Marks the threads whose time without samples is not time off the processor.
pub(super) fn mark_unsampled(
    Experiment {
        definitions,
        system,
        ..
    }: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    if are_lacking(definitions) {
        let name = archive.string(UNSAMPLED)?;
        for thread in system.threads.iter().filter(|it| it.lacks_samples) {
            archive.define(def::LocationProperty {
                location: thread.id,
                name,
                value: 1_u8.into(),
            })?;
        }
    }
    Ok(())
}

/// Marks the times of sampled functions as estimates.
pub(super) fn mark_in_profile(regions: &mut [cube::Region]) {
    let sampling = cube::paradigm_name(Paradigm::SAMPLING.0);
    for region in regions
        .iter_mut()
        .filter(|it| IS_USED && it.paradigm == sampling)
    {
        region.attributes = vec![(estimate_key("time"), "true".into())];
    }
}

/// The keys that mark the metrics which samples of other events than time add up to.
pub(super) fn estimate_keys(definitions: &Unified) -> impl Iterator<Item = String> {
    (definitions.all(Kind::Generator)).filter_map(|(_, definition)| match definition {
        Definition::Generator { is_time, name, .. } if IS_USED && !is_time => {
            Some(estimate_key(&text(name)))
        }
        _ => None,
    })
}

/// The attributes that list the hottest source lines.
pub(super) fn hot_lines(definitions: &Unified) -> Vec<(String, String)> {
    const MOST: usize = 100;
    if !IS_USED {
        return Vec::new();
    }
    let mut times = BTreeMap::<_, f64>::new();
    for (_, definition) in definitions.all(Kind::SampledLine) {
        if let Definition::SampledLine {
            line,
            region,
            ticks,
            ..
        } = definition
        {
            *times.entry((line, region)).or_default() += ticks as f64;
        }
    }
    let total: f64 = times.values().sum();
    let mut times = Vec::from_iter(times);
    times.sort_by(|a, b| b.1.total_cmp(&a.1));
    let lines = times.into_iter().filter_map(|((line, region), ticks)| {
        match definitions.get(Kind::SourceLine, line)? {
            Definition::SourceLine {
                line: line @ 1..,
                file,
            } => Some((ticks / total, region, line, text(file))),
            _ => None,
        }
    });
    let attribute = |(place, (share, region, line, file)): (_, (_, _, _, String))| {
        HotLine {
            share,
            region,
            line,
            file: &file,
        }
        .to_attribute(place)
    };
    lines.take(MOST).enumerate().map(attribute).collect()
}

pub(super) fn define_in_trace(
    definitions: &Unified,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    let kinds = [Kind::Generator, Kind::SourceLine, Kind::Context];
    for (id, definition) in kinds
        .into_iter()
        .filter(|_| IS_USED)
        .flat_map(|kind| definitions.all(kind))
    {
        match definition {
            Definition::Generator {
                period,
                is_time,
                name,
            } => {
                let (mode, exponent) = match is_time {
                    true => (InterruptGeneratorMode::TIME, -9),
                    false => (InterruptGeneratorMode::COUNT, 0),
                };
                let name = archive.string(&text(name))?;
                archive.define(def::InterruptGenerator {
                    id: InterruptGeneratorId(id),
                    name,
                    mode,
                    base: Base::DECIMAL,
                    exponent,
                    period,
                })?;
            }
            Definition::SourceLine { line, file } => {
                let (id, file) = (SourceCodeLocationId(id), archive.string(&text(file))?);
                archive.define(def::SourceCodeLocation { id, file, line })?;
            }
            Definition::Context {
                parent,
                region,
                line,
            } => archive.define(def::CallingContext {
                id: CallingContextId(id),
                region: RegionId(region),
                source: SourceCodeLocationId(line),
                parent: CallingContextId(parent),
            })?,
            _ => {}
        }
    }
    Ok(())
}
