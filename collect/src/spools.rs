//! The spools in an experiment, and whether their processes still write them.

use partitur_spool::layout::flags;
use partitur_spool::{Image, Liveness, ProcessName};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// It ended or died.
    Over,
    Running,
    /// It belongs to another host, and counts as dead if its image stays as it is for this long.
    RunningUnlessQuietFor(Duration),
}

/// Every process that has an image in `folder`.
pub(crate) fn survey(folder: &Path) -> io::Result<Vec<(ProcessName, State)>> {
    let names = ProcessName::all_in(folder)?;
    let was_replaced = |index: usize| {
        names
            .get(index + 1)
            .is_some_and(|next| names[index].became(next))
    };
    let state_of = |index: usize| {
        if was_replaced(index) {
            Ok(State::Over)
        } else {
            state(&names[index], folder)
        }
    };
    (0..names.len())
        .map(|index| Ok((names[index].clone(), state_of(index)?)))
        .collect()
}

fn state(process: &ProcessName, folder: &Path) -> io::Result<State> {
    let (file, mut head) = (File::open(process.image(folder))?, Vec::new());
    (&file)
        .take(Image::HEAD_SIZE as u64)
        .read_to_end(&mut head)?;
    let [bits, interval] = Image::flags_and_interval(&head);
    Ok(match process.liveness() {
        _ if bits & flags::ENDED != 0 => State::Over,
        Liveness::Gone => State::Over,
        Liveness::Running => State::Running,
        Liveness::Unknown => {
            // A live process rewrites its image every interval; the rest allows for skewed clocks.
            let silence = Duration::from_secs(interval.saturating_mul(2).saturating_add(60));
            let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
            silence
                .checked_sub(age)
                .map_or(State::Over, State::RunningUnlessQuietFor)
        }
    })
}
