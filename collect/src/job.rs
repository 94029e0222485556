//! Collects the ranks of a job over its own messages, in a binomial tree.

use crate::Claim;
use crate::clock::OwnClock;
use crate::experiment::{PATIENCE, Recording, end_process, remove_spent, retire_spools};
use crate::local::{Local, Source};
use crate::lock::Lock;
use crate::merge::{Group, Member, Request};
use crate::output::{self, Plan};
use partitur_spool::{Image, ProcessName, SPOOL_FOLDER};
use std::path::Path;
use std::{fs, io};

/// Messages between the ranks of a job, apart from the program's own. Both calls block, and
/// messages from one rank arrive in order.
pub trait Communicator: Send {
    /// The calling process's rank.
    fn rank(&self) -> u32;
    /// The number of ranks.
    fn size(&self) -> u32;
    /// Sends a message of any length, 0 included.
    fn send(&self, to: u32, bytes: &[u8]);
    /// Receives the next message of one rank.
    fn receive(&self, from: u32) -> Vec<u8>;
}

/// The rank above `rank` in the tree.
pub fn tree_parent(rank: u32) -> Option<u32> {
    Some(rank & rank.checked_sub(1)?)
}

/// The ranks below `rank`. Their subtrees hold the ranks after it, in order and without a gap.
pub fn tree_children(rank: u32, size: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..rank.trailing_zeros())
        .filter_map(move |bit| Some(rank + (1 << bit)).filter(|&child| child < size))
}

/// Gives every rank the `bytes` of rank 0.
pub fn broadcast(ranks: &dyn Communicator, bytes: Vec<u8>) -> Vec<u8> {
    let bytes = tree_parent(ranks.rank()).map_or(bytes, |parent| ranks.receive(parent));
    tree_children(ranks.rank(), ranks.size())
        .rev()
        .for_each(|child| ranks.send(child, &bytes));
    bytes
}

/// Returns once every rank has called it.
pub fn barrier(ranks: &dyn Communicator) {
    tree_children(ranks.rank(), ranks.size()).for_each(|child| drop(ranks.receive(child)));
    tree_parent(ranks.rank()).inspect(|&parent| ranks.send(parent, &[]));
    broadcast(ranks, Vec::new());
}

/// The subtree of another rank.
struct Remote<'a> {
    ranks: &'a dyn Communicator,
    rank: u32,
}

impl Member for Remote<'_> {
    fn ask(&mut self, request: &Request) {
        self.ranks.send(self.rank, &request.encode());
    }

    fn answer(&mut self, _: &Request, answer: &mut Vec<u8>) {
        answer.extend(self.ranks.receive(self.rank));
    }
}

/// Serves one message of the rank above, and says whether more follow.
fn serve(subtree: &mut Group, message: &[u8]) -> (Vec<u8>, bool) {
    let request = Request::decode(message).unwrap_or(Request::Close { complete: false });
    (
        subtree.call(&request),
        !matches!(request, Request::Close { .. }),
    )
}

/// The group of `rank`'s own process and the subtrees that `child` stands for.
fn subtree<'a>(
    own: Local<'a>,
    rank: u32,
    size: u32,
    child: impl FnMut(u32) -> Box<dyn Member + 'a>,
) -> Group<'a> {
    Group::new(
        [Box::new(own) as _]
            .into_iter()
            .chain(tree_children(rank, size).map(child))
            .collect(),
    )
}

fn source<'a>(name: &ProcessName, folder: &Path, image: &'a [u8]) -> Option<Source<'a>> {
    let clock = OwnClock::of(&Image::outline(image).ok()?).in_job();
    Some(Source {
        name: name.clone(),
        folder: folder.to_owned(),
        image: Some(image),
        clock,
    })
}

/// Rank 0's part: it writes the experiment, and then lets all ranks go, whatever has happened.
fn lead(directory: &Path, image: &[u8], all: &mut Group) -> io::Result<Vec<String>> {
    let written = Image::outline(image)
        .map_err(io::Error::other)
        .and_then(|image| {
            let clock = OwnClock::of(&image);
            let plan = Plan {
                directory,
                flags: image.flags,
                ticks_per_second: clock.in_job().ticks_per_second,
                date: clock.start,
                warnings: Vec::new(),
            };
            fs::create_dir_all(directory.join(SPOOL_FOLDER))?;
            let outcome = output::write(&plan, all)?;
            retire_spools(directory).map(|()| outcome.news())
        });
    all.call(&Request::Close {
        complete: written.is_ok(),
    });
    remove_spent(directory);
    written
}

/// Makes the experiment in `directory` of all ranks, each of which must call this. A rank whose
/// recording failed has no `own`. Rank 0, the `root` if it made the experiment, gets the warnings
/// that nobody has printed yet.
pub fn end_job(
    directory: &Path,
    ranks: &dyn Communicator,
    own: Option<&Recording>,
    root: bool,
) -> io::Result<Vec<String>> {
    let (rank, size) = (ranks.rank(), ranks.size());
    let lock = (rank == 0).then(|| Lock::take(directory, PATIENCE));
    // Only the files know processes that are no ranks.
    let over_files = broadcast(
        ranks,
        vec![u8::from(rank == 0 && Claim::has_guests(directory))],
    ) == [1];
    if over_files {
        let deposited = own.filter(|_| rank > 0).map_or(Ok(()), Recording::deposit);
        barrier(ranks);
        drop(lock);
        let collected = own
            .filter(|_| rank == 0)
            .map_or(Ok(Vec::new()), |own| end_process(directory, own, root));
        barrier(ranks);
        return deposited.and(collected);
    }

    let image = own.map(Recording::seal).unwrap_or_default();
    let local = Local::new(
        directory,
        rank,
        own.and_then(|own| source(own.process, own.folder, &image)),
    );
    let mut subtree = subtree(local, rank, size, |rank| Box::new(Remote { ranks, rank }));
    let Some(parent) = tree_parent(rank) else {
        return lead(directory, &image, &mut subtree);
    };
    loop {
        let (answer, more) = serve(&mut subtree, &ranks.receive(parent));
        ranks.send(parent, &answer);
        if !more {
            return Ok(Vec::new());
        }
    }
}

/// A rank's subtree, reached through the same messages as over MPI, but in this process.
struct Simulated<'a>(Group<'a>);

impl Member for Simulated<'_> {
    fn answer(&mut self, request: &Request, answer: &mut Vec<u8>) {
        answer.extend(serve(&mut self.0, &request.encode()).0);
    }
}

/// Runs what [`end_job`] runs on `size` ranks, one rank after another. For tests and benchmarks.
pub fn simulate_job<'a>(
    directory: &'a Path,
    size: u32,
    image_of: &dyn Fn(u32) -> &'a [u8],
) -> io::Result<Vec<String>> {
    fn build<'a>(
        directory: &'a Path,
        rank: u32,
        size: u32,
        image_of: &dyn Fn(u32) -> &'a [u8],
    ) -> Group<'a> {
        let name = ProcessName {
            host: "simulated".into(),
            started: 0,
            pid: rank + 1,
            program: 0,
        };
        let own = Local::new(
            directory,
            rank,
            source(&name, &directory.join(SPOOL_FOLDER), image_of(rank)),
        );
        subtree(own, rank, size, |child| {
            Box::new(Simulated(build(directory, child, size, image_of)))
        })
    }
    lead(
        directory,
        image_of(0),
        &mut build(directory, 0, size, image_of),
    )
}
