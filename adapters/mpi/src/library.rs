//! The calls that we make to MPI ourselves, through the real profiling interface.

use crate::abi::{Abi, Handle, StatusRoom};
use crate::argument::Argument;
use crate::call::invoke;
use crate::function::Symbol;

/// What can be passed to an MPI function.
trait Passed {
    fn pass(self) -> Argument;
}

impl Passed for Handle {
    fn pass(self) -> Argument {
        Argument(self.0)
    }
}

impl Passed for i32 {
    fn pass(self) -> Argument {
        Argument(self as usize)
    }
}

impl Passed for i64 {
    fn pass(self) -> Argument {
        Argument(self as usize)
    }
}

impl<T: ?Sized> Passed for &mut T {
    fn pass(self) -> Argument {
        Argument((&raw mut *self).cast::<u8>().expose_provenance())
    }
}

impl<T> Passed for &[T] {
    fn pass(self) -> Argument {
        Argument(self.as_ptr().expose_provenance())
    }
}

/// Calls a function, if it exists. Where it fails, its outputs stay as they were.
macro_rules! pmpi {
    ($name:ident($($argument:expr),*)) => {{
        static SYMBOL: Symbol = Symbol::new();
        if let Some(real) = SYMBOL.get(|| concat!("PMPI_", stringify!($name)).into()) {
            let arguments = [$(Passed::pass($argument)),*];
            // SAFETY: each use below follows the standard's signature. A handle that comes back
            // lands in a zeroed word, which on a little-endian machine suits an `int` too.
            unsafe { invoke(real, &arguments) };
        }
    }};
}

/// Defines functions whose result is the last argument of MPI's, or zero if that fails.
macro_rules! queries {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $real:ident;)*) => {$(
        #[inline]
        pub(crate) fn $name($($argument: $type),*) -> $result {
            let mut result = <$result>::default();
            pmpi!($real($($argument,)* &mut result));
            result
        }
    )*};
}

queries! {
    fn thread_level() -> i32 = Query_thread;
    fn type_size(datatype: Handle) -> i64 = Type_size_x;
    fn rank(comm: Handle) -> i32 = Comm_rank;
    fn size(comm: Handle) -> i32 = Comm_size;
    fn remote_size(comm: Handle) -> i32 = Comm_remote_size;
    fn is_inter(comm: Handle) -> i32 = Comm_test_inter;
    fn group(comm: Handle) -> Handle = Comm_group;
    fn remote_group(comm: Handle) -> Handle = Comm_remote_group;
    fn group_size(group: Handle) -> i32 = Group_size;
    fn duplicate(comm: Handle) -> Handle = Comm_dup;
    fn split(comm: Handle, colour: i32, key: i32) -> Handle = Comm_split;
    fn split_type(comm: Handle, kind: i32, key: i32, info: Handle) -> Handle = Comm_split_type;
    fn topology(comm: Handle) -> i32 = Topo_test;
    fn dimensions(comm: Handle) -> i32 = Cartdim_get;
    fn graph_degree(comm: Handle, rank: i32) -> i32 = Graph_neighbors_count;
    fn error_class(code: i32) -> i32 = Error_class;
    fn position(file: Handle) -> i64 = File_get_position;
    fn shared_position(file: Handle) -> i64 = File_get_position_shared;
    fn byte_offset(file: Handle, position: i64) -> i64 = File_get_byte_offset;
}

/// What the library calls itself; empty before MPI 3.
pub(crate) fn version() -> String {
    // Twice the largest MPI_MAX_LIBRARY_VERSION_STRING that is known.
    let mut text = vec![0_u8; 16 << 10];
    pmpi!(Get_library_version(&mut text[..], &mut 0));
    String::from_utf8_lossy(Argument::to(&mut text).text()).into()
}

/// Whether the library was built for the ABI of MPI 5.
pub(crate) fn has_standard_abi() -> bool {
    let mut major = 0;
    pmpi!(Abi_get_version(&mut major, &mut 0));
    major > 0
}

/// The ranks that the members of `group` have in `other`.
pub(crate) fn ranks_in(group: Handle, other: Handle) -> Vec<i32> {
    let size = group_size(group);
    let own: Vec<i32> = (0..size).collect();
    let mut ranks = own.clone();
    if size > 0 {
        pmpi!(Group_translate_ranks(
            group,
            size,
            &own[..],
            other,
            &mut ranks[..]
        ));
    }
    ranks
}

pub(crate) fn free_group(mut group: Handle) {
    pmpi!(Group_free(&mut group));
}

pub(crate) fn delete_attribute(comm: Handle, key: i32) {
    pmpi!(Comm_delete_attr(comm, key));
}

/// The two neighbours along one dimension.
pub(crate) fn cartesian_neighbours(comm: Handle, dimension: i32) -> [i32; 2] {
    let [mut before, mut after] = [0; 2];
    pmpi!(Cart_shift(comm, dimension, 1, &mut before, &mut after));
    [before, after]
}

/// The numbers of sources and of destinations in a distributed graph.
pub(crate) fn degrees(comm: Handle) -> [i32; 2] {
    let [mut sources, mut destinations] = [0; 2];
    pmpi!(Dist_graph_neighbors_count(
        comm,
        &mut sources,
        &mut destinations,
        &mut 0
    ));
    [sources, destinations]
}

/// Sends fewer than 2 GiB.
pub(crate) fn send(abi: &Abi, bytes: &[u8], to: i32, comm: Handle) {
    pmpi!(Send(bytes, bytes.len() as i32, abi.byte, to, 0, comm));
}

/// Appends the next message to `bytes`, and returns its length.
pub(crate) fn receive(abi: &Abi, bytes: &mut Vec<u8>, from: i32, comm: Handle) -> usize {
    let mut status = StatusRoom::default();
    pmpi!(Probe(from, 0, comm, &mut status));
    let (start, len) = (
        bytes.len(),
        abi.status_in(Argument::to(&mut status), 0).bytes as usize,
    );
    bytes.resize(start + len, 0);
    pmpi!(Recv(
        &mut bytes[start..],
        len as i32,
        abi.byte,
        from,
        0,
        comm,
        &mut status
    ));
    len
}
