//! What differs between the families of MPI libraries. Another family is one more constructor.

use crate::argument::Argument;
use crate::{library, loader};

/// A communicator, datatype, request or other object, widened to a word.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub(crate) struct Handle(pub usize);

pub(crate) const SUCCESS: i32 = 0;
pub(crate) const UNDEFINED: i32 = -32766;
pub(crate) const THREAD_MULTIPLE: i32 = 3;

/// Room for an `MPI_Status` of any family.
pub(crate) type StatusRoom = [u64; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// Handles are pointers.
    OpenMpi,
    /// Handles are `int`s, but for files.
    Mpich,
}

#[derive(Clone)]
pub(crate) struct Abi {
    pub family: Family,
    pub world: Handle,
    pub comm_self: Handle,
    /// The two as Fortran has them.
    pub fortran_world_and_self: [i32; 2],
    pub comm_null: Handle,
    pub datatype_null: Handle,
    pub info_null: Handle,
    pub byte: Handle,
    pub no_op: Handle,
    pub in_place: Argument,
    /// Also `MPI_STATUSES_IGNORE`.
    pub status_ignore: Argument,
    pub proc_null: i32,
    pub root: i32,
    pub comm_type_shared: i32,
    pub cart: i32,
    pub graph: i32,
    pub lock_shared: i32,
    pub err_in_status: i32,
}

/// What a status says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub source: i32,
    pub tag: i32,
    /// Set only by calls that return `MPI_ERR_IN_STATUS`.
    pub error: i32,
    pub bytes: u64,
    pub is_cancelled: bool,
}

impl Abi {
    /// The ABI of the loaded library, or else what that calls itself.
    pub fn detect() -> Result<Self, String> {
        let version = library::version();
        let name = version.lines().next().unwrap_or_default().trim();
        // These can be built from a known library and then give its name, with other handles.
        let is_translated = library::has_standard_abi() || version.contains("MPItrampoline");
        let is_mpich = ["MPICH", "MVAPICH", "Intel(R) MPI"]
            .iter()
            .any(|word| name.contains(word));
        let known = if is_mpich {
            Some(Self::mpich())
        } else {
            Self::open_mpi()
        };
        known.filter(|_| !is_translated).ok_or_else(|| name.into())
    }

    fn open_mpi() -> Option<Self> {
        let object = |name| loader::variable(name).map(|address| Handle(address.get()));
        Some(Self {
            family: Family::OpenMpi,
            world: object(c"ompi_mpi_comm_world")?,
            comm_self: object(c"ompi_mpi_comm_self")?,
            fortran_world_and_self: [0, 1],
            comm_null: object(c"ompi_mpi_comm_null")?,
            datatype_null: object(c"ompi_mpi_datatype_null")?,
            info_null: object(c"ompi_mpi_info_null")?,
            byte: object(c"ompi_mpi_byte")?,
            no_op: object(c"ompi_mpi_op_no_op")?,
            in_place: Argument(1),
            status_ignore: Argument(0),
            proc_null: -2,
            root: -4,
            comm_type_shared: 0,
            cart: 1,
            graph: 2,
            lock_shared: 2,
            err_in_status: 18,
        })
    }

    fn mpich() -> Self {
        Self {
            family: Family::Mpich,
            world: Handle(0x4400_0000),
            comm_self: Handle(0x4400_0001),
            fortran_world_and_self: [0x4400_0000, 0x4400_0001],
            comm_null: Handle(0x0400_0000),
            datatype_null: Handle(0x0c00_0000),
            info_null: Handle(0x1c00_0000),
            byte: Handle(0x4c00_010d),
            no_op: Handle(0x5800_000e),
            in_place: Argument(usize::MAX),
            status_ignore: Argument(1),
            proc_null: -1,
            root: -3,
            comm_type_shared: 1,
            cart: 2,
            graph: 1,
            lock_shared: 235,
            err_in_status: 17,
        }
    }

    #[inline(always)]
    pub fn handle(&self, argument: Argument) -> Handle {
        match self.family {
            Family::OpenMpi => Handle(argument.0),
            Family::Mpich => Handle(argument.0 as u32 as usize),
        }
    }

    /// Points to an element of an array of handles.
    #[inline(always)]
    pub fn handle_place(&self, array: Argument, index: usize) -> Argument {
        array.offset(index * if self.family == Family::OpenMpi { 8 } else { 4 })
    }

    #[inline(always)]
    pub fn handle_in(&self, array: Argument, index: usize) -> Handle {
        match self.family {
            Family::OpenMpi => Handle(array.element(index)),
            Family::Mpich => Handle(array.element::<u32>(index) as usize),
        }
    }

    #[inline(always)]
    pub fn handle_behind(&self, pointer: Argument) -> Handle {
        self.handle_in(pointer, 0)
    }

    /// Reads an element of an array of statuses. Programs allocate these, so their layout cannot
    /// change within a family, and reading them saves two calls for each message.
    #[inline(always)]
    pub fn status_in(&self, array: Argument, index: usize) -> Status {
        match self.family {
            Family::OpenMpi => {
                let [source, tag, error, cancelled, low, high] = array.element::<[i32; 6]>(index);
                let bytes = u64::from(high as u32) << 32 | u64::from(low as u32);
                Status {
                    source,
                    tag,
                    error,
                    bytes,
                    is_cancelled: cancelled != 0,
                }
            }
            Family::Mpich => {
                let [low, high_and_cancelled, source, tag, error] =
                    array.element::<[i32; 5]>(index);
                let bytes = u64::from(high_and_cancelled as u32 >> 1) << 32 | u64::from(low as u32);
                Status {
                    source,
                    tag,
                    error,
                    bytes,
                    is_cancelled: high_and_cancelled & 1 != 0,
                }
            }
        }
    }
}
