//! The spools in an experiment, and whether their processes still write them.

use partitur_spool::layout::flags;
use partitur_spool::{Fate, Image, Liveness, ProcessName};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

/// In the spool folder: the name of a process that was running when another ended.
const WITNESS: &str = "witness";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// It ended or died.
    Over,
    Running,
    /// It belongs to another host, and counts as dead if its image stays as it is for this long.
    RunningUnlessQuietFor(Duration),
    /// It belongs to another host, and has been quiet for so long. It may only be suspended.
    Quiet,
}

impl State {
    /// Whether it counts as dead.
    pub fn is_past(self) -> bool {
        matches!(self, Self::Over | Self::Quiet)
    }
}

/// Every process that has an image in `folder`.
pub(crate) fn survey(folder: &Path) -> io::Result<Vec<(ProcessName, State)>> {
    survey_others(folder, None)
}

/// The same without `own`, whose earlier programs are over even if it has no image yet.
pub(crate) fn survey_others(
    folder: &Path,
    own: Option<&ProcessName>,
) -> io::Result<Vec<(ProcessName, State)>> {
    let mut names = ProcessName::all_in(folder)?;
    names.retain(|name| Some(name) != own);
    let was_replaced = |index: usize| {
        names
            .get(index + 1)
            .into_iter()
            .chain(own)
            .any(|next| names[index].became(next))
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

/// Notes the first of `all` that is not over, for [`witness_goes_on`], and says whether there is one.
pub(crate) fn choose_witness(folder: &Path, all: &[(ProcessName, State)]) -> bool {
    let witness = all.iter().find(|(_, state)| *state != State::Over);
    // Without the file the next process surveys them all.
    witness
        .inspect(|(name, _)| _ = fs::write(folder.join(WITNESS), name.to_string()))
        .is_some()
}

/// Whether some process is known to outlast `own`. It spares each of thousands a [`survey`].
pub(crate) fn witness_goes_on(folder: &Path, own: &ProcessName) -> bool {
    let goes_on = || {
        let name = ProcessName::parse(&fs::read_to_string(folder.join(WITNESS)).ok()?)?;
        let (_, _, fate) = status(&File::open(name.image(folder)).ok()?).ok()?;
        // Only a survey can follow a process through `exec`.
        let is_other = fate == Fate::Unknown && name != *own && !name.became(own);
        Some(is_other && state(&name, folder).ok()? != State::Over)
    };
    goes_on().unwrap_or(false)
}

/// The flags, the interval and the fate of an image.
pub(crate) fn status(image: &File) -> io::Result<(u64, u64, Fate)> {
    let mut head = Vec::new();
    image.take(Image::HEAD_SIZE as u64).read_to_end(&mut head)?;
    Ok(Image::status(&head))
}

/// The time since an image was last written.
pub(crate) fn age(image: &File) -> io::Result<Duration> {
    Ok(image.metadata()?.modified()?.elapsed().unwrap_or_default())
}

fn state(process: &ProcessName, folder: &Path) -> io::Result<State> {
    let file = File::open(process.image(folder))?;
    let (bits, interval, fate) = status(&file)?;
    Ok(match process.liveness() {
        _ if bits & flags::ENDED != 0 => State::Over,
        Liveness::Gone => State::Over,
        Liveness::Running => State::Running,
        Liveness::Unknown if fate != Fate::Unknown => State::Over,
        Liveness::Unknown => {
            // A live process rewrites its image every interval; the rest allows for skewed clocks.
            let silence = Duration::from_secs(interval.saturating_mul(2).saturating_add(60));
            silence
                .checked_sub(age(&file)?)
                .map_or(State::Quiet, State::RunningUnlessQuietFor)
        }
    })
}

/// Notes in the image of the process `pid` of this host, if it has one, that `signal` has just
/// ended it.
pub fn note_signal(folder: &Path, pid: u32, signal: i32) -> io::Result<()> {
    let all = ProcessName::all_in(folder)?;
    let is_it = |name: &&ProcessName| name.pid == pid && name.liveness() == Liveness::Gone;
    let Some(name) = all.iter().rfind(is_it) else {
        return Ok(());
    };
    let file = File::options()
        .read(true)
        .write(true)
        .open(name.image(folder))?;
    match status(&file)? {
        (bits, _, Fate::Unknown) if bits & flags::ENDED == 0 => {
            Fate::Signal(signal).write_to(&file, bits & flags::MAPPED != 0)
        }
        _ => Ok(()),
    }
}
