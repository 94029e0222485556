//! Writes `profile.cubex`.

use crate::call_tree::{Argument, CallPath, CallTree, Values};
use crate::run::Run;
use crate::warnings::Warnings;
use crate::{CREATOR, PROFILE, metrics, text, topologies};
use partitur_cube as cube;
use partitur_spool::{SPOOL_FOLDER, ValueType};
use std::fs::{self, File};
use std::io;
use std::path::Path;

fn regions(run: &Run) -> Vec<cube::Region> {
    let describe = |(id, region): (u32, &partitur_spool::Region)| {
        let (paradigm, group) = (
            cube::paradigm_name(region.paradigm),
            run.definitions.region_groups.get(&id),
        );
        cube::Region {
            name: text(region.name),
            mangled_name: text(region.canonical_name()),
            paradigm: group.map_or_else(
                || paradigm.into(),
                |group| format!("{paradigm}:{}", text(group)),
            ),
            role: cube::role_name(region.role).into(),
            file: text(region.file),
            first_line: Some(region.line).filter(|&line| line > 0),
            ..cube::Region::default()
        }
    };
    (0..).zip(&run.definitions.regions).map(describe).collect()
}

fn parameter(run: &Run, (parameter, value): Argument) -> cube::Parameter {
    let (name, value_type) = run.definitions.parameters[parameter as usize];
    let value = match (value, value_type) {
        (None, _) => cube::ParameterValue::String("(others)".into()),
        (Some(string), ValueType::Text) => {
            cube::ParameterValue::String(text(run.definitions.strings[string as usize]))
        }
        (Some(bits), ValueType::Signed) => cube::ParameterValue::Integer(bits.cast_signed().into()),
        (Some(bits), _) => cube::ParameterValue::Integer(bits.into()),
    };
    cube::Parameter {
        name: text(name),
        value,
    }
}

/// The paths that are written, and their call nodes. A path whose visits have all moved to siblings
/// with parameters is left out.
fn call_nodes<'t>(
    run: &Run,
    tree: &'t CallTree,
    warnings: &mut Warnings,
) -> (Vec<&'t CallPath>, Vec<cube::CallNode>) {
    let mut is_kept: Vec<bool> = tree
        .paths
        .iter()
        .map(|path| !path.values.is_empty())
        .collect();
    for (index, path) in tree.paths.iter().enumerate().rev() {
        is_kept[path.parent] |= is_kept[index] || index == 0;
    }
    let (mut paths, mut nodes, mut places) = (Vec::new(), Vec::new(), vec![0; tree.paths.len()]);
    for (index, path) in tree
        .paths
        .iter()
        .enumerate()
        .filter(|(index, _)| is_kept[*index])
    {
        let arguments = tree.arguments(index);
        if let Some(&(folded, _)) = arguments.iter().find(|(_, value)| value.is_none()) {
            let visits = path
                .values
                .iter()
                .fold(0, |sum, (_, values)| values.visits.saturating_add(sum));
            let (region, parameter) = (
                run.definitions.regions[path.region as usize].name,
                run.definitions.parameters[folded as usize].0,
            );
            warnings.add("folded_visits", visits, || {
                let (parameter, region) = (text(parameter), text(region));
                format!("\"{parameter}\" has too many values in \"{region}\" for a call path each; the visits with later values are added up under \"(others)\"")
            });
        }
        places[index] = nodes.len();
        let node = cube::CallNode::new(
            (index > 0).then(|| places[path.parent]),
            path.region as usize,
        );
        nodes.push(cube::CallNode {
            parameters: arguments
                .into_iter()
                .map(|argument| parameter(run, argument))
                .collect(),
            ..node
        });
        paths.push(path);
    }
    (paths, nodes)
}

fn system_nodes(run: &Run) -> Vec<cube::SystemNode> {
    let machine = cube::SystemNode {
        attributes: vec![("platform".into(), "Linux".into())],
        ..cube::SystemNode::new(None, "machine", &run.machine)
    };
    [machine]
        .into_iter()
        .chain(
            run.hosts
                .iter()
                .map(|host| cube::SystemNode::new(Some(0), "node", host)),
        )
        .collect()
}

fn fill<T>(path: &CallPath, row: &mut [T], value: impl Fn(&Values) -> T) -> io::Result<()> {
    path.values
        .iter()
        .for_each(|(column, values)| row[*column] = value(values));
    Ok(())
}

pub(crate) fn write(directory: &Path, run: &Run, warnings: &Warnings) -> io::Result<()> {
    // Folding is a property of the profile alone.
    let (tree, mut warnings) = (CallTree::new(run), warnings.clone());
    let (paths, call_nodes) = call_nodes(run, &tree, &mut warnings);
    let mut definitions = cube::Definitions {
        attributes: [("Creator".into(), CREATOR.into())]
            .into_iter()
            .chain(warnings.properties())
            .collect(),
        metrics: vec![
            cube::Metric::visits(),
            cube::Metric::time(),
            cube::Metric::min_time(),
            cube::Metric::max_time(),
        ],
        regions: regions(run),
        call_nodes,
        system_nodes: system_nodes(run),
        location_groups: (run.processes.iter().enumerate())
            .map(|(rank, process)| {
                cube::LocationGroup::process(1 + process.host, rank as u64, &run.process_name(rank))
            })
            .collect(),
        locations: run
            .threads()
            .map(|thread| {
                cube::Location::thread(thread.rank, thread.location.index.into(), &thread.name())
            })
            .collect(),
        topologies: topologies::all(run),
    };
    let first_extra = definitions.metrics.len();
    metrics::define_in_profile(run, &mut definitions.metrics);

    let draft = directory.join(SPOOL_FOLDER).join(PROFILE);
    let mut writer = cube::Writer::new(File::create(&draft)?, &definitions)?;
    writer.write_metric(0, |node, row| {
        fill(paths[node], row, |values| values.visits)
    })?;
    let times: [fn(&Values) -> u64; 3] = [
        |values| values.time,
        |values| values.min.unwrap_or(0),
        |values| values.max,
    ];
    for (metric, ticks) in (1..).zip(times) {
        writer.write_metric(metric, |node, row| {
            fill(paths[node], row, |values| {
                ticks(values) as f64 / run.ticks_per_second as f64
            })
        })?;
    }
    metrics::write_rows(run, &paths, &mut writer, first_extra)?;
    writer.finish()?;
    fs::rename(draft, directory.join(PROFILE))
}
