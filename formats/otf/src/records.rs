//! The table of all records.
//!
//! Throughout, `source` is a [`Definition::SourceLocation`], and a `communicator` is a
//! [`Definition::ProcessGroup`]. Peers, roots and targets are process tokens, not ranks.

use std::fmt;

use crate::syntax::{Cursor, Parsed, Version};
use crate::table::*;

records! {
    /// A record of a `.def` file. Those of stream 0 hold for the whole trace.
    Definition in "def" {
        /// The library that wrote the trace.
        Version(b"DV", b"DEFVERSION") { version: Version = BARE, name: String = BARE }
        /// A random number that identifies the trace.
        UniqueId(b"DUI", b"DEFUNIQUEID") { id: u64 = BARE }
        /// The program that wrote the trace.
        Creator(b"DCR", b"DEFCREATOR") { text: String = BARE }
        /// Free text.
        Comment(b"DCMT", b"DEFCOMMENT") { text: String = BARE }
        /// The clock's rate; a million if this record is absent.
        TimerResolution(b"DTR", b"DEFTIMERRESOLUTION") { ticks_per_second: u64 = BARE }
        /// The times of the first and last event.
        TimeRange(b"DTRG", b"DEFTIMERANGE") { first: u64 = BARE, last: u64 = TIME }
        /// A process or, if it has a parent, a thread.
        Process(b"DP", b"DEFPROCESS") {
            id: u32 = BARE, name: String = NAME.optional(), parent: u32 = PARENT.optional()
        }
        /// A list of processes; as a communicator, in the order of their ranks.
        ProcessGroup(b"DPG", b"DEFPROCESSGROUP") {
            id: u32 = BARE, members: Vec<u32> = MEMBERS, name: String = NAME
        }
        /// Traits of processes or groups: 1 MPI rank, 2 POSIX thread, 3 OpenMP thread, 4 Cell SPU
        /// thread, 5 has group counters, 6 has calls, 7 communicator, 8 CUDA thread, 9 master thread.
        AttributeList(b"DA", b"DEFATTRIBUTELIST") { id: u32 = BARE, traits: Vec<u32> = MEMBERS }
        /// Gives a process or process group the traits of an [`AttributeList`](Self::AttributeList).
        ProcessAttributes(b"DPGA", b"DEFPROCESSORGROUPATTR") { owner: u32 = BARE, list: u32 = VALUE }
        /// A process that stands for others, which were dropped from the trace.
        ProcessSubstitutes(b"DPS", b"DEFPROCESSSUBSTITUTES") {
            representative: u32 = BARE, processes: Vec<u32> = MEMBERS
        }
        /// A region of code.
        Function(b"DF", b"DEFFUNCTION") {
            id: u32 = BARE, group: u32 = GROUP, name: String = NAME, source: u32 = SOURCE
        }
        /// A family of functions, such as `MPI`.
        FunctionGroup(b"DFG", b"DEFFUNCTIONGROUP") { id: u32 = BARE, name: String = NAME }
        /// A line of a [`SourceFile`](Self::SourceFile).
        SourceLocation(b"DS", b"DEFSCL") { id: u32 = BARE, file: u32 = FILE, line: u32 = LINE }
        /// A file of source code.
        SourceFile(b"DSF", b"DEFSCLFILE") { id: u32 = BARE, name: String = NAME }
        /// A collective operation. Its pattern is 0 unknown, 1 barrier, 2 one to all, 3 all to one
        /// or 4 all to all.
        Collective(b"DCO", b"DEFCOLLOP") { id: u32 = BARE, name: String = NAME, pattern: u32 = TYPE }
        /// A metric. Its properties are the sum of 0 accumulated or 1 absolute; 0 since the start,
        /// 4 at a point, 8 since the last or 12 until the next value; and 0 `u64`, 32 `i64`,
        /// 64 `u32`, 96 `i32`, 128 `u16`, 160 `i16`, 256 `f32` or 288 `f64`.
        Counter(b"DCNT", b"DEFCOUNTER") {
            id: u32 = BARE, group: u32 = GROUP, name: String = NAME, properties: u32 = PROPERTIES,
            unit: String = UNIT
        }
        /// A family of counters.
        CounterGroup(b"DCG", b"DEFCOUNTERGROUP") { id: u32 = BARE, name: String = NAME }
        /// The processes or process groups that record a counter.
        CounterAssignments(b"DCA", b"DEFCOUNTERASSIGNMENTS") {
            counter: u32 = BARE, owners: Vec<u32> = MEMBERS
        }
        /// A file that the program accessed.
        File(b"DFL", b"DEFFILE") { id: u32 = BARE, name: String = NAME, group: u32 = GROUP }
        /// A family of files.
        FileGroup(b"DFLG", b"DEFFILEGROUP") { id: u32 = BARE, name: String = NAME }
        /// A key of key-values; `value_type` counts the variants of [`Value`](crate::Value) from 0.
        Key(b"DK", b"DEFKEYVALUE") {
            id: u32 = BARE, value_type: u32 = TYPE, name: String = NAME, description: String = TAG
        }
        /// A time with 0 snapshots, 1 statistics or 2 snapshots among the events.
        SamplePoint(b"DAUX", b"DEFAUXSAMPLEPOINT") { time: u64 = BARE, kind: u32 = TYPE }
    }
}

records! {
    /// A record of an `.events` file.
    Event in "events" {
        /// A function is entered.
        Enter(b"E", b"ENTER") { function: u32 = BARE, source: u32 = SOURCE }
        /// A function is left; 0 stands for the innermost.
        Leave(b"L", b"LEAVE") { function: u32 = BARE.optional(), source: u32 = SOURCE }
        /// A counter's value, as the bit pattern of the counter's type.
        Counter(b"CNT", b"COUNTER") { counter: u32 = BARE, bits: u64 = VALUE }
        /// A message is sent.
        Send(b"S", b"SEND") {
            receiver: u32 = BARE, bytes: u64 = LEN, tag: u32 = TAG, communicator: u32 = COMM,
            source: u32 = SOURCE
        }
        /// A message has been received.
        Receive(b"R", b"RECEIVE") {
            sender: u32 = BARE, bytes: u64 = LEN, tag: u32 = TAG, communicator: u32 = COMM,
            source: u32 = SOURCE
        }
        /// A whole collective operation, which starts now.
        Collective(b"COP", b"COLLOP") {
            operation: u32 = BARE, communicator: u32 = COMM, root: u32 = ROOT, sent: u64 = SENT,
            received: u64 = RECVD, duration: u64 = DUR, source: u32 = SOURCE
        }
        /// A collective operation starts.
        CollectiveBegin(b"COPB", b"COLLOPBEGIN") {
            operation: u32 = BARE, matching: u64 = HANDLEID, communicator: u32 = COMM,
            root: u32 = ROOT, sent: u64 = SENT, received: u64 = RECVD, source: u32 = SOURCE
        }
        /// The collective operation with the same `matching` number ends.
        CollectiveEnd(b"COPE", b"COLLOPEND") { matching: u64 = BARE }
        /// The process starts.
        ProcessBegin(b"PB", b"PROCESSBEGIN")
        /// The process ends.
        ProcessEnd(b"PE", b"PROCESSEND")
        /// Nothing but a carrier of key-values.
        NoOp(b"N", b"NOOP")
        /// Free text.
        Comment(b"#", b"#EVTCOMMENT") { text: String = BARE }
        /// A whole file operation, which starts now. The low five bits of `operation` are 0 open,
        /// 1 close, 2 read, 3 write, 4 seek, 5 unlink, 6 rename, 7 duplicate, 8 sync, 9 lock,
        /// 10 unlock or 31 other. Its flags are 32 failed, 64 asynchronous, 128 collective,
        /// 256 direct, 512 synchronous and 1024 read lock.
        FileOperation(b"F", b"FILEOP") {
            file: u32 = BARE, handle: u64 = HANDLEID, operation: u32 = OPERATION,
            bytes: u64 = BYTES, duration: u64 = DUR, source: u32 = SOURCE
        }
        /// A file operation starts; only its end says which.
        FileBegin(b"FA", b"FILEOPBEGINNEW") { matching: u64 = BARE, source: u32 = SOURCE }
        /// The file operation with the same `matching` number ends.
        FileEnd(b"FF", b"FILEOPENDNEW") {
            file: u32 = BARE, matching: u64 = MATCHID, handle: u64 = HANDLEID,
            operation: u32 = OPERATION, bytes: u64 = BYTES, source: u32 = SOURCE
        }
        /// [`FileBegin`](Self::FileBegin) as older releases wrote it.
        OldFileBegin(b"FB", b"FILEOPBEGIN") { matching: u64 = BARE, source: u32 = SOURCE }
        /// [`FileEnd`](Self::FileEnd) as older releases wrote it, without a handle.
        OldFileEnd(b"FE", b"FILEOPEND") {
            file: u32 = BARE, matching: u64 = HANDLEID, operation: u32 = OPERATION,
            bytes: u64 = BYTES, source: u32 = SOURCE
        }
        /// A write to the memory of `target`, from that of `origin` (0: this process).
        RmaPut(b"T", b"TRMAPUT") {
            origin: u32 = BARE, target: u32 = PROCESS, communicator: u32 = COMM, tag: u32 = TAG,
            bytes: u64 = LEN, source: u32 = SOURCE
        }
        /// An [`RmaPut`](Self::RmaPut) whose end is recorded by the target.
        RmaPutRemoteEnd(b"U", b"URMAPUTRE") {
            origin: u32 = BARE, target: u32 = PROCESS, communicator: u32 = COMM, tag: u32 = TAG,
            bytes: u64 = LEN, source: u32 = SOURCE
        }
        /// A read of the memory of `target`, into that of `origin` (0: this process).
        RmaGet(b"G", b"GRMAGET") {
            origin: u32 = BARE, target: u32 = PROCESS, communicator: u32 = COMM, tag: u32 = TAG,
            bytes: u64 = LEN, source: u32 = SOURCE
        }
        /// All transfers of `remote` (0: this process) with this communicator and tag end.
        RmaEnd(b"M", b"MRMAEND") {
            remote: u32 = BARE, communicator: u32 = COMM, tag: u32 = TAG, source: u32 = SOURCE
        }
    }
}

records! {
    /// A record of a `.marker` file.
    Marker in "marker" {
        /// A kind of marker. Its severity is 0 unknown, 1 error, 2 warning or 3 hint.
        Definition(b"MD", b"MARKERDEF") { id: u32 = BARE, name: String = NAME, severity: u32 = TYPE }
        /// A note on a moment of one process (0: of all).
        Spot(b"MS", b"MARKERSPOT") {
            definition: u32 = BARE, time: u64 = TIME, process: u32 = PROCESS, text: String = VALUE
        }
    }
}

records! {
    /// A record of a `.snaps` file: something that has been under way `since` an earlier event.
    Snapshot in "snaps" {
        /// Free text.
        Comment(b"TC", b"TCOMMENT") { text: String = BARE }
        /// A function that has not been left.
        Enter(b"TE", b"TENTER") { function: u32 = BARE, since: u64 = OTIME, source: u32 = SOURCE }
        /// A message that has not been received.
        Send(b"TS", b"TSEND") {
            receiver: u32 = BARE, since: u64 = OTIME, communicator: u32 = GROUP, tag: u32 = TAG,
            bytes: u64 = LEN.optional(), source: u32 = SOURCE
        }
        /// A file that has not been closed.
        OpenFile(b"TOF", b"TOPENFILE") {
            file: u32 = BARE, since: u64 = OTIME, handle: u64 = HANDLEID, source: u32 = SOURCE
        }
        /// A collective operation that has not ended.
        CollectiveBegin(b"TBC", b"TBEGINCOLLOP") {
            since: u64 = BARE, operation: u32 = COLL, matching: u64 = HANDLEID,
            communicator: u32 = GROUP, root: u32 = ROOT, sent: u64 = SENT, received: u64 = RECVD,
            source: u32 = SOURCE
        }
        /// A file operation that has not ended.
        FileBegin(b"TBF", b"TBEGINFILEOP") {
            since: u64 = BARE, matching: u64 = MATCHID, source: u32 = SOURCE
        }
        /// The number of collective operations completed on a communicator.
        CollectiveCount(b"TCOC", b"TCOLLOPCOUNT") { communicator: u32 = BARE, count: u64 = COUNT }
        /// A counter's latest value.
        Counter(b"TCNT", b"TCOUNTER") { since: u64 = BARE, counter: u32 = COUNTER, bits: u64 = VALUE }
    }
}

records! {
    /// A record of a `.stats` file: totals from the start of the trace.
    Statistic in "stats" {
        /// Free text.
        Comment(b"SC", b"SUMCOMMENT") { text: String = BARE }
        /// The calls of a function, and their ticks.
        Function(b"SF", b"SUMFUNCTION") {
            function: u32 = BARE, calls: u64 = COUNT, exclusive: u64 = EXCL, inclusive: u64 = INCL
        }
        /// The calls of a function group, and their ticks.
        FunctionGroup(b"SG", b"SUMFUNCTIONGROUP") {
            group: u32 = BARE, calls: u64 = COUNT, exclusive: u64 = EXCL, inclusive: u64 = INCL
        }
        /// The messages exchanged with a peer.
        Messages(b"SM", b"SUMMESSAGE") {
            peer: u32 = BARE, communicator: u32 = COMM, tag: u32 = TAG, sends: u64 = NUMSENT,
            receives: u64 = NUMRECVD, bytes_sent: u64 = SENT, bytes_received: u64 = RECVD
        }
        /// The data moved by a collective operation.
        Collectives(b"SCO", b"SUMCOLLMESSAGE") {
            communicator: u32 = BARE, operation: u32 = COLL, sends: u64 = NUMSENT,
            receives: u64 = NUMRECVD, bytes_sent: u64 = SENT, bytes_received: u64 = RECVD
        }
        /// The operations on a file.
        File(b"SFL", b"SUMFILEOPERATION") {
            file: u32 = BARE, opens: u64 = NUMOPEN, closes: u64 = NUMCLOSE, reads: u64 = NUMREAD,
            writes: u64 = NUMWRITTEN, seeks: u64 = NUMSEEK, bytes_read: u64 = BYTESREAD,
            bytes_written: u64 = BYTESWRITE
        }
        /// The operations on a file group.
        FileGroup(b"SFLG", b"SUMFILEGROUPOPERATION") {
            group: u32 = BARE, opens: u64 = NUMOPEN, closes: u64 = NUMCLOSE, reads: u64 = NUMREAD,
            writes: u64 = NUMWRITTEN, seeks: u64 = NUMSEEK, bytes_read: u64 = BYTESREAD,
            bytes_written: u64 = BYTESWRITE
        }
    }
}
