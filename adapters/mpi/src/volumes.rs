//! The bytes that one rank sends and receives in each collective operation.
//!
//! They are counted as Score-P does: as if every block went straight from its source to each of its
//! destinations, the rank itself included unless it says `MPI_IN_PLACE`. So over all ranks, as much
//! is sent as received. Arguments that the standard calls insignificant are never looked at.

use crate::abi::Handle;
use crate::argument::Argument;
use crate::call::Call;
use crate::collectives::Collective;
use crate::communicators::Comm;
use crate::library;
use crate::mpi::Mpi;
use partitur_otf2::{CollectiveOp, CollectiveRoot};
use std::ops::Range;

/// The root, the bytes sent and the bytes received.
type Outcome = (CollectiveRoot, u64, u64);
pub(crate) type Volume = fn(&Context) -> Outcome;

/// The block for each peer, as counts and datatypes.
#[derive(Clone, Copy)]
enum Blocks {
    Equal(Argument, Argument),
    Counted(Argument, Argument),
    Typed(Argument, Argument),
}
use Blocks::{Counted, Equal, Typed};

pub(crate) struct Context<'a> {
    call: &'a Call<'a>,
    mpi: &'a Mpi,
    arguments: &'a [Argument],
    handle: Handle,
    comm: Comm,
}

impl<'a> Context<'a> {
    /// The last of the `arguments` is the communicator.
    pub fn new(call: &'a Call, mpi: &'a Mpi, arguments: &'a [Argument]) -> Self {
        let comm = arguments.last().copied().unwrap_or_default();
        Self {
            call,
            mpi,
            arguments,
            handle: mpi.abi.handle(comm),
            comm: mpi.comm(comm),
        }
    }

    pub fn measure(&self, op: CollectiveOp, volume: Volume) -> Collective {
        let (root, sent, received) = volume(self);
        Collective {
            root,
            sent,
            received,
            ..Collective::without_data(op, self.comm.id)
        }
    }

    fn first<const N: usize>(&self) -> [Argument; N] {
        self.call.first()
    }

    fn sum(&self, blocks: Blocks, peers: Range<usize>) -> u64 {
        let (mpi, count) = (self.mpi, |counts, peer| self.call.count_in(counts, peer));
        let bytes = |count, datatype| {
            if count == 0 {
                0
            } else {
                count * mpi.size_of(datatype)
            }
        };
        match blocks {
            Equal(count, datatype) => bytes(
                self.call.count(count) * peers.len() as u64,
                mpi.abi.handle(datatype),
            ),
            Counted(counts, datatype) => bytes(
                peers.map(|peer| count(counts, peer)).sum(),
                mpi.abi.handle(datatype),
            ),
            Typed(counts, types) => peers
                .map(|peer| bytes(count(counts, peer), mpi.abi.handle_in(types, peer)))
                .sum(),
        }
    }

    fn own(&self, blocks: Blocks) -> u64 {
        self.sum(blocks, self.comm.rank as usize..self.comm.rank as usize + 1)
    }

    fn all(&self, blocks: Blocks) -> u64 {
        self.sum(blocks, 0..self.comm.peers as usize)
    }

    fn others(&self, blocks: Blocks) -> u64 {
        self.all(blocks) - self.own(blocks)
    }

    fn is_in_place(&self, buffer: Argument) -> bool {
        buffer == self.mpi.abi.in_place
    }

    /// Every rank has `one` block in `buffer` for the root, which takes them as `many`.
    fn to_root(&self, buffer: Argument, one: Blocks, many: Blocks) -> Outcome {
        let root = self
            .arguments
            .iter()
            .nth_back(1)
            .map_or(0, |root| root.int());
        let named = CollectiveRoot(root as u32);
        if root == self.mpi.abi.root {
            (CollectiveRoot::SELF, 0, self.all(many))
        } else if root == self.mpi.abi.proc_null {
            (CollectiveRoot::THIS_GROUP, 0, 0)
        } else if self.comm.is_inter || named.0 != self.comm.rank {
            (named, self.own(one), 0)
        } else if self.is_in_place(buffer) {
            (named, 0, self.others(many))
        } else {
            (named, self.own(one), self.all(many))
        }
    }

    /// The same with the data going the other way.
    fn away_from_root(&self, buffer: Argument, one: Blocks, many: Blocks) -> Outcome {
        let (root, received, sent) = self.to_root(buffer, one, many);
        (root, sent, received)
    }

    fn to_all(&self, buffer: Argument, sent: Blocks, received: Blocks) -> Outcome {
        if self.is_in_place(buffer) {
            let bytes = self.others(received);
            return (CollectiveRoot::NONE, bytes, bytes);
        }
        (CollectiveRoot::NONE, self.all(sent), self.all(received))
    }

    /// Each rank's part of the result comes from every peer.
    fn reduce_and_scatter(&self, buffer: Argument, parts: Blocks) -> Outcome {
        let (own, left_out) = (self.own(parts), u64::from(self.is_in_place(buffer)));
        let sent = self.sum(parts, 0..self.comm.size as usize) - left_out * own;
        (
            CollectiveRoot::NONE,
            sent,
            (u64::from(self.comm.peers) - left_out) * own,
        )
    }

    fn prefix(&self, includes_own: bool) -> Outcome {
        let [_, _, count, datatype] = self.first();
        let (bytes, own) = (self.own(Equal(count, datatype)), u32::from(includes_own));
        let (before, after) = (self.comm.rank, self.comm.size - self.comm.rank - 1);
        (
            CollectiveRoot::NONE,
            bytes * u64::from(after + own),
            bytes * u64::from(before + own),
        )
    }

    fn to_neighbours(&self, sent: Blocks, received: Blocks) -> Outcome {
        let (abi, handle) = (&self.mpi.abi, self.handle);
        let [sources, destinations] = match library::topology(handle) {
            kind if kind == abi.cart => {
                // The blocks of neighbours beyond an edge are there, but go nowhere.
                let neighbours = (0..library::dimensions(handle))
                    .flat_map(|dimension| library::cartesian_neighbours(handle, dimension));
                let present = neighbours
                    .enumerate()
                    .filter(|&(_, rank)| rank != abi.proc_null);
                return present.fold(
                    (CollectiveRoot::NONE, 0, 0),
                    |(root, out, into), (index, _)| {
                        (
                            root,
                            out + self.sum(sent, index..index + 1),
                            into + self.sum(received, index..index + 1),
                        )
                    },
                );
            }
            kind if kind == abi.graph => [library::graph_degree(handle, self.comm.rank as i32); 2],
            _ => library::degrees(handle),
        };
        (
            CollectiveRoot::NONE,
            self.sum(sent, 0..destinations as usize),
            self.sum(received, 0..sources as usize),
        )
    }
}

pub(crate) fn barrier(_: &Context) -> Outcome {
    (CollectiveRoot::NONE, 0, 0)
}

pub(crate) fn bcast(c: &Context) -> Outcome {
    let [buffer, count, datatype] = c.first();
    c.away_from_root(buffer, Equal(count, datatype), Equal(count, datatype))
}

pub(crate) fn gather(c: &Context) -> Outcome {
    let [from, count, datatype, _, into_count, into_type] = c.first();
    c.to_root(from, Equal(count, datatype), Equal(into_count, into_type))
}

pub(crate) fn gatherv(c: &Context) -> Outcome {
    let [from, count, datatype, _, into_counts, _, into_type] = c.first();
    c.to_root(
        from,
        Equal(count, datatype),
        Counted(into_counts, into_type),
    )
}

pub(crate) fn reduce(c: &Context) -> Outcome {
    let [from, _, count, datatype] = c.first();
    c.to_root(from, Equal(count, datatype), Equal(count, datatype))
}

pub(crate) fn scatter(c: &Context) -> Outcome {
    let [_, count, datatype, into, into_count, into_type] = c.first();
    c.away_from_root(into, Equal(into_count, into_type), Equal(count, datatype))
}

pub(crate) fn scatterv(c: &Context) -> Outcome {
    let [_, counts, _, datatype, into, into_count, into_type] = c.first();
    c.away_from_root(
        into,
        Equal(into_count, into_type),
        Counted(counts, datatype),
    )
}

/// The blocks sent and received by the operations that exist for all peers and for neighbours.
type Layout = fn(&Context) -> [Blocks; 2];

/// Also for `allgather`.
const ALLTOALL: Layout = |c| {
    let [_, count, datatype, _, into_count, into_type] = c.first();
    [Equal(count, datatype), Equal(into_count, into_type)]
};
const ALLGATHERV: Layout = |c| {
    let [_, count, datatype, _, into_counts, _, into_type] = c.first();
    [Equal(count, datatype), Counted(into_counts, into_type)]
};
const ALLTOALLV: Layout = |c| {
    let [_, counts, _, datatype, _, into_counts, _, into_type] = c.first();
    [Counted(counts, datatype), Counted(into_counts, into_type)]
};
const ALLTOALLW: Layout = |c| {
    let [_, counts, _, types, _, into_counts, _, into_types] = c.first();
    [Typed(counts, types), Typed(into_counts, into_types)]
};

macro_rules! by_layout {
    ($($layout:ident: $($for_all:ident)*, $($for_neighbours:ident)*;)*) => {$(
        $(pub(crate) fn $for_all(c: &Context) -> Outcome {
            let ([from], [sent, received]) = (c.first(), $layout(c));
            c.to_all(from, sent, received)
        })*
        $(pub(crate) fn $for_neighbours(c: &Context) -> Outcome {
            let [sent, received] = $layout(c);
            c.to_neighbours(sent, received)
        })*
    )*};
}

by_layout! {
    ALLTOALL: alltoall allgather, neighbour_alltoall neighbour_allgather;
    ALLGATHERV: , neighbour_allgatherv;
    ALLTOALLV: alltoallv, neighbour_alltoallv;
    ALLTOALLW: alltoallw, neighbour_alltoallw;
}

pub(crate) fn allgatherv(c: &Context) -> Outcome {
    let ([from], [sent, received]) = (c.first(), ALLGATHERV(c));
    if c.is_in_place(from) {
        return (
            CollectiveRoot::NONE,
            c.own(received) * u64::from(c.comm.size - 1),
            c.others(received),
        );
    }
    c.to_all(from, sent, received)
}

pub(crate) fn allreduce(c: &Context) -> Outcome {
    let [from, _, count, datatype] = c.first();
    c.to_all(from, Equal(count, datatype), Equal(count, datatype))
}

pub(crate) fn reduce_scatter(c: &Context) -> Outcome {
    let [from, _, counts, datatype] = c.first();
    c.reduce_and_scatter(from, Counted(counts, datatype))
}

pub(crate) fn reduce_scatter_block(c: &Context) -> Outcome {
    let [from, _, count, datatype] = c.first();
    c.reduce_and_scatter(from, Equal(count, datatype))
}

pub(crate) fn scan(c: &Context) -> Outcome {
    let [from] = c.first();
    c.prefix(!c.is_in_place(from))
}

pub(crate) fn exscan(c: &Context) -> Outcome {
    c.prefix(false)
}
