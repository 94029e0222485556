//! The enumerations and flags of OTF2 3.2, under OTF2's names.

use std::fmt;

use crate::field::{Field, Visitor};
use crate::symbol::{set_operations, symbols};
use crate::wire::{Get, Input, Output, Put};
use crate::{Symbol, Value, WrongType};

symbols! { false
    /// A truth value as attributes and properties store it.
    Boolean(u8) { FALSE = 0, TRUE = 1 }
    /// The files of an archive.
    FileType(u8) {
        ANCHOR = 0, GLOBAL_DEFS = 1, LOCAL_DEFS = 2, EVENTS = 3, SNAPSHOTS = 4, THUMBNAIL = 5,
        MARKER = 6, SIONRANKMAP = 7,
    }
    /// How the files of an archive are stored.
    FileSubstrate(u8) { UNDEFINED = 0, POSIX = 1, SION = 2, NONE = 3 }
    /// How the files of an archive are compressed.
    Compression(u8) { UNDEFINED = 0, NONE = 1, ZLIB = 2 }
    /// The id space that a mapping table translates.
    MappingType(u8) {
        STRING = 0, ATTRIBUTE = 1, LOCATION = 2, REGION = 3, GROUP = 4, METRIC = 5, COMM = 6,
        PARAMETER = 7, RMA_WIN = 8, SOURCE_CODE_LOCATION = 9, CALLING_CONTEXT = 10,
        INTERRUPT_GENERATOR = 11, IO_FILE = 12, IO_HANDLE = 13, LOCATION_GROUP = 14,
    }
    /// The type of a [`Value`].
    Type(u8) {
        NONE = 0, UINT8 = 1, UINT16 = 2, UINT32 = 3, UINT64 = 4, INT8 = 5, INT16 = 6, INT32 = 7,
        INT64 = 8, FLOAT = 9, DOUBLE = 10, STRING = 11, ATTRIBUTE = 12, LOCATION = 13, REGION = 14,
        GROUP = 15, METRIC = 16, COMM = 17, PARAMETER = 18, RMA_WIN = 19, SOURCE_CODE_LOCATION = 20,
        CALLING_CONTEXT = 21, INTERRUPT_GENERATOR = 22, IO_FILE = 23, IO_HANDLE = 24,
        LOCATION_GROUP = 25,
    }
    /// A programming model, or another origin of regions and events.
    Paradigm(u8) {
        UNKNOWN = 0, USER = 1, COMPILER = 2, OPENMP = 3, MPI = 4, CUDA = 5, MEASUREMENT_SYSTEM = 6,
        PTHREAD = 7, HMPP = 8, OMPSS = 9, HARDWARE = 10, GASPI = 11, UPC = 12, SHMEM = 13,
        WINTHREAD = 14, QTTHREAD = 15, ACETHREAD = 16, TBBTHREAD = 17, OPENACC = 18, OPENCL = 19,
        MTAPI = 20, SAMPLING = 21, NONE = 22, HIP = 23, KOKKOS = 24, OPENMP_TARGET = 25,
    }
    /// How a paradigm runs things in parallel.
    ParadigmClass(u8) { PROCESS = 0, THREAD_FORK_JOIN = 1, THREAD_CREATE_WAIT = 2, ACCELERATOR = 3 }
    /// What can be stated about a paradigm.
    ParadigmProperty(u8) { COMM_NAME_TEMPLATE = 0, RMA_WIN_NAME_TEMPLATE = 1, RMA_ONLY = 2 }
    /// What the columns of a thumbnail refer to.
    ThumbnailType(u8) {
        REGION = 0, METRIC = 1, ATTRIBUTES = 2, COMM = 3, RMA_WIN = 4, IO_HANDLE = 5,
    }
    /// The level of hardware that a system tree node stands for.
    SystemTreeDomain(u8) {
        MACHINE = 0, SHARED_MEMORY = 1, NUMA = 2, SOCKET = 3, CACHE = 4, CORE = 5, PU = 6,
        ACCELERATOR_DEVICE = 7, NETWORKING_DEVICE = 8,
    }
    /// What a location group is.
    LocationGroupType(u8) { UNKNOWN = 0, PROCESS = 1, ACCELERATOR = 2 }
    /// What a location is.
    LocationType(u8) { UNKNOWN = 0, CPU_THREAD = 1, ACCELERATOR_STREAM = 2, METRIC = 3 }
    /// What a region does.
    RegionRole(u8) {
        UNKNOWN = 0, FUNCTION = 1, WRAPPER = 2, LOOP = 3, CODE = 4, PARALLEL = 5, SECTIONS = 6,
        SECTION = 7, WORKSHARE = 8, SINGLE = 9, SINGLE_SBLOCK = 10, MASTER = 11, CRITICAL = 12,
        CRITICAL_SBLOCK = 13, ATOMIC = 14, BARRIER = 15, IMPLICIT_BARRIER = 16, FLUSH = 17,
        ORDERED = 18, ORDERED_SBLOCK = 19, TASK = 20, TASK_CREATE = 21, TASK_WAIT = 22,
        COLL_ONE2ALL = 23, COLL_ALL2ONE = 24, COLL_ALL2ALL = 25, COLL_OTHER = 26, FILE_IO = 27,
        POINT2POINT = 28, RMA = 29, DATA_TRANSFER = 30, ARTIFICIAL = 31, THREAD_CREATE = 32,
        THREAD_WAIT = 33, TASK_UNTIED = 34, ALLOCATE = 35, DEALLOCATE = 36, REALLOCATE = 37,
        FILE_IO_METADATA = 38, CANCEL = 39, KERNEL = 40,
    }
    /// What the members of a group are.
    GroupType(u8) {
        UNKNOWN = 0, LOCATIONS = 1, REGIONS = 2, METRIC = 3, COMM_LOCATIONS = 4, COMM_GROUP = 5,
        COMM_SELF = 6, COMM_LOCATION_GROUPS = 7,
    }
    /// The base that an exponent applies to.
    Base(u8) { BINARY = 0, DECIMAL = 1 }
    /// Whether a metric comes with every Enter and Leave, with some, or on its own.
    MetricOccurrence(u8) { SYNCHRONOUS_STRICT = 0, SYNCHRONOUS = 1, ASYNCHRONOUS = 2 }
    /// Where a metric comes from.
    MetricType(u8) { OTHER = 0, PAPI = 1, RUSAGE = 2, USER = 3 }
    /// How the values of a metric relate to each other.
    MetricValueProperty(u8) { ACCUMULATED = 0, ABSOLUTE = 1, RELATIVE = 2 }
    /// The span of time that the value of a metric covers.
    MetricTiming(u8) { START = 0, POINT = 16, LAST = 32, NEXT = 48 }
    /// A [`MetricValueProperty`] and a [`MetricTiming`] in one byte.
    MetricMode(u8) {
        ACCUMULATED_START = 0, ACCUMULATED_POINT = 16, ACCUMULATED_LAST = 32, ACCUMULATED_NEXT = 48,
        ABSOLUTE_POINT = 17, ABSOLUTE_LAST = 33, ABSOLUTE_NEXT = 49, RELATIVE_POINT = 18,
        RELATIVE_LAST = 34, RELATIVE_NEXT = 50,
    }
    /// What a metric instance measures.
    MetricScope(u8) { LOCATION = 0, LOCATION_GROUP = 1, SYSTEM_TREE_NODE = 2, GROUP = 3 }
    /// The kind of location that records a metric class.
    RecorderKind(u8) { UNKNOWN = 0, ABSTRACT = 1, CPU = 2, GPU = 3 }
    /// The type of a parameter.
    ParameterType(u8) { STRING = 0, INT64 = 1, UINT64 = 2 }
    /// Whether a Cartesian dimension wraps around.
    CartPeriodicity(u8) { FALSE = 0, TRUE = 1 }
    /// What the period between two samples is measured in.
    InterruptGeneratorMode(u8) { TIME = 0, COUNT = 1 }
    /// Whether an I/O library coordinates several processes.
    IoParadigmClass(u8) { SERIAL = 0, PARALLEL = 1 }
    /// What can be stated about an I/O library.
    IoParadigmProperty(u8) { VERSION = 0 }
    /// What an I/O handle allows.
    IoAccessMode(u8) {
        READ_ONLY = 0, WRITE_ONLY = 1, READ_WRITE = 2, EXECUTE_ONLY = 3, SEARCH_ONLY = 4,
    }
    /// What the offset of a seek is counted from.
    IoSeekOption(u8) { FROM_START = 0, FROM_CURRENT = 1, FROM_END = 2, DATA = 3, HOLE = 4 }
    /// What an I/O operation does.
    IoOperationMode(u8) { READ = 0, WRITE = 1, FLUSH = 2 }
    /// Whether events are recorded from here on.
    MeasurementMode(u8) { ON = 1, OFF = 2 }
    /// A collective operation.
    CollectiveOp(u8) {
        BARRIER = 0, BCAST = 1, GATHER = 2, GATHERV = 3, SCATTER = 4, SCATTERV = 5, ALLGATHER = 6,
        ALLGATHERV = 7, ALLTOALL = 8, ALLTOALLV = 9, ALLTOALLW = 10, ALLREDUCE = 11, REDUCE = 12,
        REDUCE_SCATTER = 13, SCAN = 14, EXSCAN = 15, REDUCE_SCATTER_BLOCK = 16, CREATE_HANDLE = 17,
        DESTROY_HANDLE = 18, ALLOCATE = 19, DEALLOCATE = 20, CREATE_HANDLE_AND_ALLOCATE = 21,
        DESTROY_HANDLE_AND_DEALLOCATE = 22,
    }
    /// The rank of a collective operation's root, or one of three special values.
    CollectiveRoot(u32) { NONE = 0xFFFF_FFFF, SELF = 0xFFFF_FFFE, THIS_GROUP = 0xFFFF_FFFD }
    /// The `generation` of a task; that of a thread's implicit task has a name.
    TaskGenerationNumber(u32) { IMPLICIT = 0 }
    /// What a synchronisation with one remote process achieves.
    RmaSyncType(u8) { MEMORY = 0, NOTIFY_IN = 1, NOTIFY_OUT = 2 }
    /// An atomic operation on remote memory.
    RmaAtomicType(u8) {
        ACCUMULATE = 0, INCREMENT = 1, TEST_AND_SET = 2, COMPARE_AND_SWAP = 3, SWAP = 4,
        FETCH_AND_ADD = 5, FETCH_AND_INCREMENT = 6, FETCH_AND_ACCUMULATE = 7,
    }
    /// Whether others may hold a lock at the same time.
    LockType(u8) { EXCLUSIVE = 0, SHARED = 1 }
    /// How much a marker matters.
    MarkerSeverity(u8) { NONE = 0, LOW = 1, MEDIUM = 2, HIGH = 3 }
    /// What a marker applies to.
    MarkerScope(u8) {
        GLOBAL = 0, LOCATION = 1, LOCATION_GROUP = 2, SYSTEM_TREE_NODE = 3, GROUP = 4, COMM = 5,
    }
}

symbols! { true
    /// Flags of a region.
    RegionFlag(u32) { NONE = 0, DYNAMIC = 1, PHASE = 2 }
    /// Flags of a group.
    GroupFlag(u32) { NONE = 0, GLOBAL_MEMBERS = 1 }
    /// Flags of a communicator.
    CommFlag(u32) { NONE = 0, CREATE_DESTROY_EVENTS = 1 }
    /// Flags of a window.
    RmaWinFlag(u32) { NONE = 0, CREATE_DESTROY_EVENTS = 1 }
    /// What an operation on a window synchronises.
    RmaSyncLevel(u32) { NONE = 0, PROCESS = 1, MEMORY = 2 }
    /// Flags of an I/O library.
    IoParadigmFlag(u32) { NONE = 0, OS = 1 }
    /// Flags of an I/O handle.
    IoHandleFlag(u32) { NONE = 0, PRE_CREATED = 1, ALL_PROXY = 2 }
    /// Flags that act when a file is opened.
    IoCreationFlag(u32) {
        NONE = 0, CREATE = 1, TRUNCATE = 2, DIRECTORY = 4, EXCLUSIVE = 8,
        NO_CONTROLLING_TERMINAL = 16, NO_FOLLOW = 32, PATH = 64, TEMPORARY_FILE = 128,
        LARGEFILE = 256, NO_SEEK = 512, UNIQUE = 1024,
    }
    /// Flags that last while a file is open.
    IoStatusFlag(u32) {
        NONE = 0, CLOSE_ON_EXEC = 1, APPEND = 2, NON_BLOCKING = 4, ASYNC = 8, SYNC = 16,
        DATA_SYNC = 32, AVOID_CACHING = 64, NO_ACCESS_TIME = 128, DELETE_ON_CLOSE = 256,
    }
    /// Flags of one I/O operation.
    IoOperationFlag(u32) { NONE = 0, NON_BLOCKING = 1, COLLECTIVE = 2 }
}

impl From<bool> for Boolean {
    #[inline]
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl MetricMode {
    /// Combines the two halves.
    #[inline]
    pub const fn new(property: MetricValueProperty, timing: MetricTiming) -> Self {
        Self(property.0 | timing.0)
    }

    /// How the values relate to each other.
    #[inline]
    pub const fn value_property(self) -> MetricValueProperty {
        MetricValueProperty(self.0 & 0x0F)
    }

    /// The span of time that a value covers.
    #[inline]
    pub const fn timing(self) -> MetricTiming {
        MetricTiming(self.0 & 0xF0)
    }
}
