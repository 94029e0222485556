//! Lends the job's MPI to the runtime, on communicators that the program cannot see.

use crate::abi::{Abi, Handle, UNDEFINED};
use crate::library;
use partitur_runtime::{Communicator, Job};

/// A longer message goes in pieces; the last is the first that is shorter.
const PIECE: usize = 1 << 30;

struct Private {
    abi: &'static Abi,
    comm: Handle,
    rank: u32,
    size: u32,
}

impl Communicator for Private {
    fn rank(&self) -> u32 {
        self.rank
    }

    fn size(&self) -> u32 {
        self.size
    }

    fn send(&self, to: u32, bytes: &[u8]) {
        for start in (0..=bytes.len()).step_by(PIECE) {
            let piece = &bytes[start..bytes.len().min(start + PIECE)];
            library::send(self.abi, piece, to as i32, self.comm);
        }
    }

    fn receive(&self, from: u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        while library::receive(self.abi, &mut bytes, from as i32, self.comm) == PIECE {}
        bytes
    }
}

/// Every rank of the job must call this.
pub(crate) fn connect(abi: &'static Abi, finalize: fn()) -> Job {
    let private = |comm| -> Box<dyn Communicator> {
        let (rank, size) = (library::rank(comm) as u32, library::size(comm) as u32);
        Box::new(Private {
            abi,
            comm,
            rank,
            size,
        })
    };
    let world = library::duplicate(abi.world);
    let host = private(library::split_type(
        world,
        abi.comm_type_shared,
        0,
        abi.info_null,
    ));
    let is_leader = host.rank() == 0;
    let leaders = library::split(world, if is_leader { 0 } else { UNDEFINED }, 0);
    Job {
        world: private(world),
        host,
        leaders: is_leader.then(|| private(leaders)),
        finalize,
    }
}
