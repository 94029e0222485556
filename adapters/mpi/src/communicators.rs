//! Communicators and groups.
//!
//! All members must define a communicator alike, and we send no message to agree on it. They do
//! know its parent and its members, and they make those that share both in the same order. So it is
//! defined by the two, and by how many such there were before.

use crate::abi::{Abi, Handle, UNDEFINED};
use crate::argument::Argument;
use crate::call::Call;
use crate::collectives::Collective;
use crate::handles::Handles;
use crate::library;
use crate::mpi::{self, Mpi, event_if};
use crate::operation::Operation;
use crate::requests;
use partitur_otf2::{CollectiveOp, CommId, Event, GroupId, GroupType};
use partitur_runtime::{define_any, warn};
use partitur_spool::{Definition, NONE, ranks};
use std::collections::BTreeMap;
use std::sync::{Mutex, Once, PoisonError};

#[derive(Clone, Copy)]
pub(crate) struct Comm {
    /// Undefined without a trace, and where members are of another job.
    pub id: CommId,
    /// The local and the remote group, in the order that both sides know.
    groups: [u32; 2],
    pub rank: u32,
    pub size: u32,
    /// How many ranks it can send to.
    pub peers: u32,
    pub is_inter: bool,
    /// Whether the trace shows where it was made.
    is_announced: bool,
}

pub(crate) struct Predefined {
    world: Comm,
    comm_self: Comm,
    world_group: Handle,
}

static COMMS: Handles<Option<Comm>> = Handles::new();

/// In place of a tag: it was made by a collective call on its parent.
const NO_TAG: u32 = u32::MAX;
/// In place of a tag: we did not see it being made.
const FOUND: u32 = u32::MAX - 1;

/// Defines an object by `define`, which takes the number of earlier ones that were like it.
pub(crate) fn define_next<'a>(define: impl Fn(u32) -> Definition<'a>) -> u32 {
    static COUNTS: Mutex<BTreeMap<(u32, u32), u32>> = Mutex::new(BTreeMap::new());
    let first = define(0);
    let id = define_any(first);
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    let count = counts.entry((first.kind() as u32, id)).or_default();
    *count += 1;
    define_any(define(*count - 1))
}

fn define_group(world_ranks: impl IntoIterator<Item = u32>) -> u32 {
    define_group_of(GroupType::COMM_GROUP, world_ranks)
}

fn define_group_of(GroupType(kind): GroupType, world_ranks: impl IntoIterator<Item = u32>) -> u32 {
    let pieces = ranks::encode(world_ranks);
    let ranks = pieces.iter().fold(NONE, |earlier, runs| {
        define_any(Definition::Ranks { earlier, runs })
    });
    define_any(Definition::MpiGroup { kind, ranks })
}

impl Predefined {
    pub fn new(abi: &Abi, is_tracing: bool) -> Self {
        if is_tracing {
            define_group_of(
                GroupType::COMM_LOCATIONS,
                0..library::size(abi.world) as u32,
            );
        }
        let named = |handle, name: &str, group: &dyn Fn(u32) -> u32| {
            let mut comm = Comm::untraced(handle);
            if is_tracing {
                comm.groups[0] = group(comm.size);
                comm.id = CommId(define_any(comm.definition(
                    NONE,
                    NO_TAG,
                    0,
                    name.as_bytes(),
                )));
            }
            comm
        };
        Self {
            world: named(abi.world, "MPI_COMM_WORLD", &|size| define_group(0..size)),
            comm_self: named(abi.comm_self, "MPI_COMM_SELF", &|_| self_group()),
            world_group: library::group(abi.world),
        }
    }
}

/// Stands for whichever rank uses it, so that a million ranks need not define a million groups.
fn self_group() -> u32 {
    define_group_of(GroupType::COMM_SELF, [])
}

impl Comm {
    const INVALID: Self = Self {
        id: CommId::UNDEFINED,
        groups: [NONE; 2],
        rank: 0,
        size: 0,
        peers: 0,
        is_inter: false,
        is_announced: false,
    };

    fn untraced(handle: Handle) -> Self {
        let (size, is_inter) = (library::size(handle), library::is_inter(handle) != 0);
        Self {
            rank: library::rank(handle) as u32,
            size: size as u32,
            peers: if is_inter {
                library::remote_size(handle)
            } else {
                size
            } as u32,
            is_inter,
            ..Self::INVALID
        }
    }

    #[inline(always)]
    pub fn is_traced(&self) -> bool {
        self.id != CommId::UNDEFINED
    }

    fn definition<'a>(
        &self,
        parent: u32,
        tag: u32,
        sequence: u32,
        name: &'a [u8],
    ) -> Definition<'a> {
        let [group, remote] = self.groups;
        Definition::MpiComm {
            parent,
            group,
            remote,
            tag,
            sequence,
            is_announced: self.is_announced,
            name,
        }
    }

    /// The same with an identity of its own.
    fn born_of(mut self, parent: CommId, tag: u32, is_announced: bool) -> Self {
        self.is_announced = is_announced;
        if self.groups[0] != NONE {
            self.id = CommId(match tag {
                FOUND => define_any(self.definition(NONE, tag, 0, b"")),
                _ => define_next(|sequence| self.definition(parent.0, tag, sequence, b"")),
            });
        }
        self
    }
}

impl Mpi {
    /// The world ranks of a group's members, if all are of this job.
    fn world_ranks(&self, group: Handle) -> Option<Vec<u32>> {
        static REPORTED: Once = Once::new();
        let ranks = library::ranks_in(group, self.predefined.world_group);
        if ranks.contains(&UNDEFINED) {
            REPORTED.call_once(|| {
                mpi::note_gap();
                warn(
                    "mpi_other_job",
                    format_args!(
                        "the trace lacks the messages to and from processes of other jobs"
                    ),
                );
            });
            return None;
        }
        Some(ranks.into_iter().map(i32::cast_unsigned).collect())
    }

    pub fn group_id(&self, group: Handle) -> GroupId {
        GroupId(self.world_ranks(group).map_or(NONE, define_group))
    }

    fn groups_of(&self, handle: Handle, comm: &Comm) -> Option<[u32; 2]> {
        let members = |group| {
            let ranks = self.world_ranks(group);
            library::free_group(group);
            ranks
        };
        if !comm.is_inter && comm.size == 1 {
            return Some([self_group(), NONE]);
        }
        let local = members(library::group(handle))?;
        if !comm.is_inter {
            return Some([define_group(local), NONE]);
        }
        let mut sides = [local, members(library::remote_group(handle))?];
        sides.sort();
        Some(sides.map(define_group))
    }

    /// Asks the library about a communicator.
    fn describe(&self, handle: Handle) -> Comm {
        let comm = Comm::untraced(handle);
        let groups = self
            .is_tracing
            .then(|| self.groups_of(handle, &comm))
            .flatten();
        Comm {
            groups: groups.unwrap_or(comm.groups),
            ..comm
        }
    }

    #[inline(always)]
    pub fn comm(&self, comm: Argument) -> Comm {
        let handle = self.abi.handle(comm);
        if handle == self.abi.world {
            self.predefined.world
        } else {
            self.other_comm(handle)
        }
    }

    fn other_comm(&self, handle: Handle) -> Comm {
        if handle == self.abi.comm_self {
            return self.predefined.comm_self;
        }
        COMMS
            .update(handle, |comm| *comm)
            .unwrap_or_else(|| self.adopt(handle))
    }

    /// For one that a callback, another tool or a function beyond the standard has made.
    #[cold]
    fn adopt(&self, handle: Handle) -> Comm {
        if handle == self.abi.comm_null || handle.0 == 0 {
            return Comm::INVALID;
        }
        let comm = self
            .describe(handle)
            .born_of(CommId::UNDEFINED, FOUND, false);
        COMMS.insert(handle, comm);
        comm
    }

    /// Registers the communicator that a call has made, unless this rank is not in it.
    fn register(
        &self,
        call: &Call,
        made: Argument,
        describe: impl FnOnce(Handle) -> Comm,
        parent: CommId,
        tag: u32,
    ) -> Comm {
        let handle = self.abi.handle_behind(made);
        if handle == self.abi.comm_null {
            return Comm::INVALID;
        }
        let comm = describe(handle).born_of(parent, tag, call.is_recorded());
        COMMS.insert(handle, comm);
        comm
    }
}

/// Ends a call that was a collective operation on `over`.
fn end_creation(call: &mut Call, over: CommId, made: Comm) {
    if over == CommId::UNDEFINED {
        return;
    }
    call.notes_at_begin().event(Event::MpiCollectiveBegin);
    call.end(|notes| {
        event_if(notes, made.is_traced(), Event::CommCreate { comm: made.id });
        Collective::without_data(CollectiveOp::CREATE_HANDLE, over).end(notes);
    });
}

/// For the constructors whose first argument is the parent and whose last is the result.
pub(crate) fn create(call: &mut Call, mpi: &Mpi) {
    let ([parent], [made]) = (call.first(), call.last());
    if call.forward() {
        let parent = mpi.comm(parent).id;
        let made = mpi.register(call, made, |handle| mpi.describe(handle), parent, NO_TAG);
        end_creation(call, parent, made);
    }
}

/// Copying what is known saves translating every rank.
pub(crate) fn duplicate(call: &mut Call, mpi: &Mpi) {
    let ([parent], [made]) = (call.first(), call.last());
    if call.forward() {
        let parent = mpi.comm(parent);
        let made = mpi.register(call, made, |_| parent, parent.id, NO_TAG);
        end_creation(call, parent.id, made);
    }
}

pub(crate) fn start_duplicate(call: &mut Call, mpi: &Mpi) {
    let ([parent], [made, request]) = (call.first(), call.last());
    if call.forward() {
        let parent = mpi.comm(parent);
        let made = mpi.register(call, made, |_| parent, parent.id, NO_TAG).id;
        let creation = Collective::without_data(CollectiveOp::CREATE_HANDLE, parent.id);
        requests::started(
            call,
            mpi,
            request,
            Operation::Collective(Collective { made, ..creation }),
        );
    }
}

/// Only the members call `MPI_Comm_create_group`, so it is collective over its result.
pub(crate) fn create_for_group(call: &mut Call, mpi: &Mpi) {
    let [parent, _, tag, made] = call.first();
    if call.forward() {
        let made = mpi.register(
            call,
            made,
            |handle| mpi.describe(handle),
            mpi.comm(parent).id,
            tag.int() as u32,
        );
        end_creation(call, made.id, made);
    }
}

/// The two sides have different parents, and only their leaders know the tag.
pub(crate) fn create_without_parent(call: &mut Call, mpi: &Mpi) {
    let [made] = call.last();
    if call.forward() {
        let made = mpi.register(
            call,
            made,
            |handle| mpi.describe(handle),
            CommId::UNDEFINED,
            NO_TAG,
        );
        end_creation(call, made.id, made);
    }
}

/// The handle may come back for another communicator, so no free may be missed.
pub(crate) fn free(call: &mut Call) {
    let ([pointer], Some(mpi)) = (call.first(), mpi::measured()) else {
        call.forward();
        return;
    };
    // Beforehand, since afterwards another thread may have the handle.
    let handle = mpi.abi.handle_behind(pointer);
    let known = COMMS.remove(handle);
    match (call.forward(), known) {
        (true, Some(comm)) if comm.is_traced() && comm.is_announced => {
            call.notes_at_begin().event(Event::MpiCollectiveBegin);
            call.end(|notes| {
                notes.event(Event::CommDestroy { comm: comm.id });
                Collective::without_data(CollectiveOp::DESTROY_HANDLE, comm.id).end(notes);
            });
        }
        (false, Some(comm)) => COMMS.insert(handle, comm),
        _ => {}
    }
}

pub(crate) fn set_name(call: &mut Call, mpi: &Mpi) {
    let [comm, name] = call.first();
    if call.forward()
        && let Some(CommId(comm)) = mpi.comm(comm).id.defined()
    {
        define_any(Definition::MpiCommName {
            comm,
            name: name.text(),
        });
    }
}
