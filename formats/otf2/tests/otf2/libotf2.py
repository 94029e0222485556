"""Drives the libotf2 inside Python's otf2 package.

    libotf2.py write DIRECTORY   writes every record type, with boundary values
    libotf2.py list DIRECTORY    prints each record as libotf2 reads it
    libotf2.py seek DIRECTORY N  prints the time of Enter number N of location 0
    libotf2.py enums DIRECTORY   prints each enumerator, and its type as an attribute value

The records and their fields come from libotf2's own signatures, so nothing here can share a
mistake with the tables under test. A line is a file, a record's name, and its sorted fields.
"""

import ctypes as c
import inspect
import itertools
import re
import struct
import sys

import _otf2

LIB = sys.modules["_otf2.Config"].conf.lib
U64, HANDLE = c.c_uint64, c.c_void_p
CHUNK = 1 << 18
ROUNDS = 21
PLAIN, TRANSLATED, ONLY_DEFINED = 0, 1 << 32, (1 << 64) - 2
LOCATIONS = (PLAIN, TRANSLATED, ONLY_DEFINED)

# Our name for a field, where it is not libotf2's in snake case. `Record.field` comes first.
NAMES = {
    theirs: ours
    for ours, *others in map(str.split, """
    id self
    mode measurementMode metricMode interruptGeneratorMode
    comm communicator
    tag msgTag
    bytes msgLength bytesRequest bytesResult
    request requestID requestId
    message messageId
    op collectiveOp RmaAtomic.type
    sent sizeSent bytesSent
    received sizeReceived bytesReceived
    threads numberOfRequestedThreads
    lock lockID lockId
    order acquisitionOrder
    task taskID
    matching matchingId
    paradigm model ioParadigm
    team threadTeam
    creator creatingThread creatingLocationGroup
    generation generationNumber
    contingent threadContingent
    sequence sequenceCount
    context callingContext
    generator interruptGenerator
    old oldHandle
    new newHandle
    offset offsetRequest
    result offsetResult
    flags operationFlags ioParadigmFlags regionFlags groupFlags ioHandleFlags
    name programName
    arguments programArguments
    original_time origEventTime
    records numberOfRecords
    resume_at contReadPos
    ticks_per_second timerResolution
    epoch_nanoseconds realtimeTimestamp
    class paradigmClass ioParadigmClass className metricClass
    text String.string
    value_type Attribute.type
    kind locationGroupType locationType groupType metricType parameterType mappingType
    parent systemTreeParent
    events numberOfEvents
    group locationGroup markerGroup
    role regionRole
    file sourceFile ioFile
    begin_line beginLineNumber
    end_line endLineNumber
    line lineNumber
    entered enteredRegion
    left leftRegion
    members metricMembers
    occurrence metricOccurrence
    scope_kind metricScope Marker.scope
    scope scopeRef
    node systemTreeNode
    domain systemTreeDomain
    periodic cartPeriodicity
    dimensions cartDimensions
    topology cartTopology
    source sourceCodeLocation
    handle ioHandle
    common commonCommunicator
    map idMap
    deviation standardDeviation
    category markerCategory
    time timestamp
    definition marker
    values typeIDs
    """.strip().splitlines())
    for theirs in others
}

# The struct format of each attribute type, from 1 on.
FORMATS = dict(enumerate("BHIQbhiqfdIIQIIIIIIIIIIII", 1))
TEXTS = [b"", b"x", "größe \"\n".encode(), b"a" * 250, b"b" * 253, b"c" * 300, b"d" * 70000]
FLOATS = [0.0, -0.0, 1.5, -1e-300, float("inf"), 5e-324]
counter = itertools.count()


def boundaries(size):
    """Both sides of each change in length, and the patterns that stand for undefined."""
    top = 1 << 8 * size
    edges = [edge for byte in range(1, size) for edge in ((1 << 8 * byte) - 1, 1 << 8 * byte)]
    return [0, 1, 2, *edges, top // 2 - 1, top // 2, top - 2, top - 1]


def pick(values, turn):
    return values[turn % len(values)]


def typed(kind, bits):
    form = FORMATS[kind].translate(str.maketrans("fd", "IQ"))
    return f"{kind}:{struct.unpack_from(form, struct.pack('Q', bits))[0]}"


def any_value(turn):
    kind = pick(list(FORMATS), next(counter))
    return kind, pick(boundaries(struct.calcsize(FORMATS[kind])), turn)


def call(name, *args):
    function = LIB["OTF2_" + name]
    args = [U64(arg) if isinstance(arg, int) else arg for arg in args]
    assert function(*args) == 0, name


def create(name, *args):
    function = LIB["OTF2_" + name]
    function.restype = HANDLE
    result = function(*(U64(arg) if isinstance(arg, int) else arg for arg in args))
    assert result, name
    return HANDLE(result)


def fetch(name, handle, *types):
    results = [kind() for kind in types]
    call(name, *handle, *map(c.byref, results))
    return [getattr(result, "value", result) for result in results]


def is_pointer(kind):
    return issubclass(kind, c._Pointer)


def plain(kind):
    """The C type under an enumeration or a union."""
    if is_pointer(kind):
        return HANDLE if kind._type_.__name__ == "IdMap" else c.POINTER(plain(kind._type_))
    if issubclass(kind, c.Union):
        return U64
    return next(base for base in kind.__mro__ if base.__module__ == "ctypes")


class Record:
    def __init__(self, file, name, kinds):
        self.name, self.writer = name, file.writer + name
        self.kinds = [plain(kind) for kind in kinds]
        if name == "DefMarker":  # The package declares a marker's id too narrow.
            self.kinds[0] = c.c_uint32
        if name == "Marker":
            self.kinds[2] = c.c_uint32
        names = list(inspect.signature(getattr(_otf2, self.writer)).parameters)
        self.fields = names[3 if file.timed else 1:]
        first_list = next((at for at, kind in enumerate(self.kinds) if is_pointer(kind)), None)
        if first_list is not None:
            self.fields.insert(first_list - 1, "count")
        assert len(self.fields) == len(self.kinds), name

    def make(self, turn):
        """Arguments that differ from field to field, and meet every boundary over the turns."""
        values = {}
        for index, (field, kind) in enumerate(zip(self.fields, self.kinds), turn):
            if field == "count":
                values[field] = pick([1, 2, 30, 255, 0], turn)
            elif is_pointer(kind):
                pool = [4, 8, 10] if field in ("typeIDs", "types") else None
                pool = pool or boundaries(c.sizeof(kind._type_))
                items = [pick(pool, index + at) for at in range(values["count"])]
                values[field] = (kind._type_ * len(items))(*items)
            elif kind is c.c_char_p:
                values[field] = pick(TEXTS, index)
            elif kind is c.c_double:
                values[field] = pick(FLOATS, index)
            elif field == "value" and "type" in values:
                values["type"], values[field] = any_value(turn)
            else:
                values[field] = pick(boundaries(c.sizeof(kind)), index)
        return values

    def write(self, lead, values):
        pairs = zip(self.kinds, values.values())
        call(self.writer, *lead, *(value if is_pointer(k) else k(value) for k, value in pairs))

    def show(self, arguments):
        values = dict(zip(self.fields, arguments))
        count = values.pop("count", 0)
        if "value" in values and "type" in values:
            values["value"] = typed(values.pop("type"), values["value"])
        if "typeIDs" in values:
            pairs = zip(values["typeIDs"][:count], values.pop("metricValues")[:count])
            values["typeIDs"] = [typed(*pair) for pair in pairs]
        if "types" in values:
            lists = values["properties"], values.pop("types"), values.pop("values")
            rows = zip(*(items[:count] for items in lists))
            values["properties"] = [[key, typed(*value)] for key, *value in rows]
        if "idMap" in values:
            values["idMap"] = show_map(HANDLE(values["idMap"]))
        return {
            NAMES.get(f"{self.name}.{field}")
            or NAMES.get(field)
            or re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), field):
            value[:count] if is_pointer(type(value)) else value
            for field, value in values.items()
        }


class File:
    def __init__(self, reader, writer, lead):
        self.reader, self.writer, self.lead = reader, writer, lead
        self.timed = len(lead) > 1
        prefix = f"_{reader}ReaderCallback_FP_"
        self.records = [
            Record(self, name.removeprefix(prefix), kind._argtypes_[len(lead):])
            for name, kind in vars(sys.modules[f"_otf2.{reader}ReaderCallbacks"]).items()
            if name.startswith(prefix) and not name.endswith("Unknown")
        ]

    def list(self, archive, read_all, *location):
        reader = create(f"Reader_Get{self.reader}Reader", archive, *location)
        table = create(f"{self.reader}ReaderCallbacks_New")
        callbacks = []
        for record in self.records:

            def callback(*arguments, record=record):
                lead = arguments[: len(self.lead)]
                fields = record.show(arguments[len(self.lead):])
                if self.timed:
                    fields.update({"@": lead[1], "+": show_attributes(HANDLE(lead[-1]))})
                emit(self.reader, record.name, fields)
                return 0

            callbacks.append(c.CFUNCTYPE(c.c_int, *self.lead, *record.kinds)(callback))
            call(f"{self.reader}ReaderCallbacks_Set{record.name}Callback", table, callbacks[-1])
        call(f"Reader_Register{self.reader}Callbacks", archive, reader, table, None)
        fetch(f"Reader_ReadAll{read_all}", (archive, reader), U64)


GLOBAL = File("GlobalDef", "GlobalDefWriter_Write", [HANDLE])
LOCAL = File("Def", "DefWriter_Write", [HANDLE])
MARKERS = File("Marker", "MarkerWriter_Write", [HANDLE])
EVENTS = File("Evt", "EvtWriter_", [U64, U64, U64, HANDLE, HANDLE])
SNAPSHOTS = File("Snap", "SnapWriter_", [U64, U64, HANDLE, HANDLE])


def text(value):
    if isinstance(value, list):
        return ",".join([str(len(value)), *map(text, value)])
    if isinstance(value, float):
        return str(struct.unpack("Q", struct.pack("d", value))[0])
    return value.hex() if isinstance(value, bytes) else str(value)


def emit(file, name, fields):
    print(file, name, *(f"{field}={text(value)}" for field, value in sorted(fields.items())))


def show_attributes(handle):
    entries = []
    for index in range(LIB.OTF2_AttributeList_GetNumberOfElements(handle)):
        key, *value = fetch(
            "AttributeList_GetAttributeByIndex", (handle, index), c.c_uint32, c.c_uint8, U64
        )
        entries.append(f"{key}:{typed(*value)}")
    return entries


def show_map(handle):
    pairs = []
    visit = c.CFUNCTYPE(None, U64, U64, HANDLE)(lambda local, to, _: pairs.append([local, to]))
    call("IdMap_Traverse", handle, visit, None)
    (is_sparse,) = fetch("IdMap_GetMode", [handle], c.c_uint8)
    return pairs if is_sparse else [to for _, to in pairs]


def write_timed(file, writer, times):
    attributes = create("AttributeList_New")
    for turn, record in itertools.product(range(ROUNDS), file.records):
        for key in boundaries(4)[: pick([0, 0, 1, 0, 3, 13], turn)] * (record.name != "Leave"):
            call("AttributeList_AddAttribute", attributes, key, *any_value(turn + key))
        values, time = record.make(turn), pick(times, turn)
        if record.name == "BufferFlush" and times[0] > 0:
            values["stopTime"] = time + 3  # It is corrected, so it must be a real time.
        record.write((writer, attributes, time), values)


def write_definitions(file, writer):
    for turn, record in itertools.product(range(ROUNDS), file.records):
        if record.name not in ("MappingTable", "ClockOffset"):
            record.write([writer], record.make(turn))


def write_translation(writer):
    for kind in range(15):
        table = create("IdMap_Create", kind % 2, 16)
        keys = boundaries(4)[1:-1:2] if kind % 2 else range(300)
        for local in keys:
            call("IdMap_AddIdPair", table, local, (local * 31 + kind + 1) % 1000 << 40 * (kind == 2))
        call("DefWriter_WriteMappingTable", writer, kind, table)
    for time, offset in (5000, -700), (9000, 1300), (1 << 50, -(1 << 33)):
        call("DefWriter_WriteClockOffset", writer, time, c.c_int64(offset), c.c_double(0.25))


def write(directory):
    archive = create("Archive_Open", directory, b"traces", 0, CHUNK, CHUNK, 1, 1)
    flush = c.CFUNCTYPE(c.c_uint8)(lambda: 1)
    callbacks = (HANDLE * 2)(c.cast(flush, HANDLE), None)
    call("Archive_SetFlushCallbacks", archive, callbacks, None)
    call("Archive_SetSerialCollectiveCallbacks", archive)
    for name in "MachineName", "Creator", "Description":
        call("Archive_Set" + name, archive, f"größe {name}".encode())
    call("Archive_SetProperty", archive, b"Tool::a_1::text", b"two words", 0)
    call("Archive_SetBoolProperty", archive, b"TOOL::FLAG", 1, 0)
    call("Archive_SetNumberOfSnapshots", archive, ROUNDS)
    for files in "Evt", "Def", "Snap":
        call(f"Archive_Open{files}Files", archive)

    # Around the clock offsets, with ties in the rounding, and far beyond the last.
    near = [800, 801, 4999, 5000, 5001, 5003, 8999, 9000, 9001]
    times = {PLAIN: boundaries(8), TRANSLATED: near + [5 << 4 * n for n in range(3, 15)]}
    for location in LOCATIONS:
        events = create("Archive_GetEvtWriter", archive, location)
        snapshots = create("Archive_GetSnapWriter", archive, location)
        local = create("Archive_GetDefWriter", archive, location)
        if location in times:
            write_timed(EVENTS, events, times[location])
            write_timed(SNAPSHOTS, snapshots, times[location])
        if location == TRANSLATED:
            write_translation(local)
        if location == ONLY_DEFINED:
            write_definitions(LOCAL, local)
            clock = next(record for record in LOCAL.records if record.name == "ClockOffset")
            for turn in range(ROUNDS):
                clock.write([local], clock.make(turn))
    write_definitions(GLOBAL, create("Archive_GetGlobalDefWriter", archive))
    write_definitions(MARKERS, create("Archive_GetMarkerWriter", archive))
    for kind, values in enumerate([boundaries(8), [7], boundaries(8) * 20]):
        row = (U64 * len(values))(*values)
        header = pick(TEXTS, kind + 1), pick(TEXTS, kind + 4), kind, ROUNDS, len(row), row
        thumbnail = create("Archive_GetThumbWriter", archive, *header)
        for baseline in boundaries(8):
            call("ThumbWriter_WriteSample", thumbnail, baseline, len(row), row)
    call("Archive_Close", archive)


def list_thumbnail(reader):
    types = c.c_char_p, c.c_char_p, c.c_uint8, c.c_uint32, c.c_uint32, c.POINTER(U64)
    *header, count, ids = fetch("ThumbReader_GetHeader", [reader], *types)
    fields = dict(zip(("name", "description", "kind", "samples"), header), definitions=ids[:count])
    emit("Thumb", "ThumbnailHeader", fields)
    for _ in range(fields["samples"]):
        baseline, row = U64(), (U64 * count)()
        call("ThumbReader_ReadSample", reader, c.byref(baseline), count, row)
        emit("Thumb", "ThumbnailSample", {"baseline": baseline.value, "values": row[:]})


def list_archive(directory):
    archive = create("Reader_Open", directory + b"/traces.otf2")
    call("Reader_SetSerialCollectiveCallbacks", archive)
    getters = {
        "MachineName": c.c_char_p, "Creator": c.c_char_p, "Description": c.c_char_p,
        "TraceId": U64, "NumberOfLocations": U64, "NumberOfGlobalDefinitions": U64,
        "NumberOfSnapshots": c.c_uint32, "NumberOfThumbnails": c.c_uint32,
    }
    anchor = {name: fetch("Reader_Get" + name, [archive], k)[0] for name, k in getters.items()}
    count, names = fetch("Reader_GetPropertyNames", [archive], c.c_uint32, c.POINTER(c.c_char_p))
    for name in names[:count]:
        (anchor[name.decode()],) = fetch("Reader_GetProperty", (archive, name), c.c_char_p)
    emit("Anchor", "Anchor", anchor)

    GLOBAL.list(archive, "GlobalDefinitions")
    for location in LOCATIONS:
        call("Reader_SelectLocation", archive, location)
    for files in "Evt", "Def", "Snap":
        call(f"Reader_Open{files}Files", archive)
    for location in LOCATIONS:
        LOCAL.list(archive, "LocalDefinitions", location)
        EVENTS.list(archive, "LocalEvents", location)
        SNAPSHOTS.list(archive, "LocalSnapshots", location)
    MARKERS.list(archive, "Markers")
    for number in range(anchor["NumberOfThumbnails"]):
        list_thumbnail(create("Reader_GetThumbReader", archive, number))


def seek(directory, number):
    archive = create("Reader_Open", directory + b"/traces.otf2")
    call("Reader_SetSerialCollectiveCallbacks", archive)
    reader = create("Reader_GetEvtReader", archive, 0)
    table = create("EvtReaderCallbacks_New")
    show = c.CFUNCTYPE(c.c_int, U64, U64)(lambda _, time: print(time) or 0)
    call("EvtReaderCallbacks_SetEnterCallback", table, show)
    call("Reader_RegisterEvtCallbacks", archive, reader, table, None)
    call("EvtReader_Seek", reader, int(number))
    fetch("Reader_ReadLocalEvents", (archive, reader, 1), U64)


def list_enums(_):
    for name in dir(_otf2):
        if name.startswith("AttributeValue_Set"):
            enum = getattr(_otf2, name.removeprefix("AttributeValue_Set"))
            for value, word in enum._names.items():
                stored = typed(*fetch(name, [value], c.c_uint8, U64))
                is_old_alias = enum is _otf2.LocationType and word == "GPU"
                print(enum.__name__, value, "ACCELERATOR_STREAM" if is_old_alias else word, stored)


if __name__ == "__main__":
    commands = {"write": write, "list": list_archive, "seek": seek, "enums": list_enums}
    commands[sys.argv[1]](*map(str.encode, sys.argv[2:]))
