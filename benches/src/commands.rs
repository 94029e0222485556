//! What whole commands cost, with their peak memory, which GNU `time` tells.

use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::{children_cpu_time, installed, median_of_each};

/// The installed command.
pub fn partitur() -> Command {
    Command::new(installed("bin/partitur"))
}

/// CPU seconds, wall seconds and peak MiB. The command must succeed and say nothing on stderr.
pub fn cost(command: &Command) -> io::Result<[f64; 3]> {
    let (cpu, wall) = (children_cpu_time(), Instant::now());
    let mut timed = Command::new("time");
    timed
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args());
    let output = timed.stdout(Stdio::null()).output()?;
    let (cpu, wall) = (children_cpu_time() - cpu, wall.elapsed());
    let said = String::from_utf8_lossy(&output.stderr);
    match said.trim().parse::<f64>() {
        Ok(kibibytes) if output.status.success() => {
            Ok([cpu.as_secs_f64(), wall.as_secs_f64(), kibibytes / 1024.0])
        }
        _ => Err(io::Error::other(format!("{command:?}: {said}"))),
    }
}

/// The median of each of three figures, over several runs.
pub fn medians<E>(
    runs: usize,
    mut run: impl FnMut() -> Result<[f64; 3], E>,
) -> Result<[f64; 3], E> {
    let runs = (0..runs).map(|_| run()).collect::<Result<Vec<_>, E>>()?;
    Ok(median_of_each(&runs))
}
