//! Folded stacks, as flame graph tools read them: a line for each call path, with its own time.

use std::io::{Result, Write};

use partitur_analysis::summary::Summary;
use partitur_cube::Definitions;

use crate::terminal::safe;

/// Each line repeats its whole stack, so an endless recursion would fill the disk.
const DEEPEST: usize = 1000;

/// Writes nanoseconds, summed over all threads.
pub fn write(out: &mut impl Write, definitions: &Definitions, summary: &Summary) -> Result<()> {
    let (mut line, mut ends) = (String::new(), vec![0]);
    for path in summary
        .call_paths
        .iter()
        .filter(|path| path.depth < DEEPEST)
    {
        let node = &definitions.call_nodes[path.node];
        let mut frame = definitions.regions[node.region].name.clone();
        for parameter in &node.parameters {
            frame += &format!(" {}={}", parameter.name, parameter.value);
        }
        ends.truncate(path.depth + 1);
        line.truncate(ends[path.depth]);
        if path.depth > 0 {
            line.push(';');
        }
        // The format has no way to escape its separator.
        line += &safe(&frame).replace(';', ":");
        ends.push(line.len());
        let times = path.costs.times;
        let seconds = if path.depth + 1 == DEEPEST {
            times.total
        } else if path.is_restated {
            0.0
        } else {
            times.own
        };
        match (seconds * 1e9).round() as u64 {
            0 => {}
            nanoseconds => writeln!(out, "{line} {nanoseconds}")?,
        }
    }
    out.flush()
}
