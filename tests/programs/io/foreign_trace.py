"""Writes I/O events as Score-P does: a handle without a file, unknown sizes, one matching id."""

import otf2
from otf2.enums import (
    IoAccessMode,
    IoCreationFlag,
    IoHandleFlag,
    IoOperationFlag,
    IoOperationMode,
    IoParadigmClass,
    IoParadigmFlag,
    IoStatusFlag,
    RegionRole,
)

with otf2.writer.open("foreign", timer_resolution=1) as trace:
    define = trace.definitions
    node = define.system_tree_node("machine")
    events = trace.event_writer(
        "thread", group=define.location_group("process", system_tree_parent=node)
    )
    posix, streams = (
        define.io_paradigm(name, name, IoParadigmClass.SERIAL, IoParadigmFlag.NONE)
        for name in ["POSIX", "ISOC"]
    )
    file = define.io_handle("", define.io_regular_file("/data/out", node), posix)
    output = define.io_handle("stdout", None, streams, IoHandleFlag.PRE_CREATED)

    region = define.region("open", region_role=RegionRole.FILE_IO_METADATA)
    events.enter(0, region)
    events.io_create_handle(
        2, file, IoAccessMode.WRITE_ONLY, IoCreationFlag.NONE, IoStatusFlag.NONE
    )
    events.leave(2, region)
    for name, handle, begin, end, request, result in [
        ("write", file, 3, 7, 1000, 600),
        ("printf", output, 8, 9, 2**64 - 1, 7),
    ]:
        region = define.region(name, region_role=RegionRole.FILE_IO)
        events.enter(begin, region)
        events.io_operation_begin(
            begin, handle, IoOperationMode.WRITE, IoOperationFlag.NONE, request, 1729
        )
        events.io_operation_complete(end, handle, result, 1729)
        events.leave(end, region)
