"""Prints a Perfetto trace as JSON, as Perfetto's own message definitions read it."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

trace = Trace.FromString(Path(sys.argv[1]).read_bytes())
names, tracks, processes = {}, {}, {}
stacks, flows = defaultdict(list), defaultdict(dict)
calls, counters = [], []

for packet in trace.packet:
    track, event = packet.track_descriptor, packet.track_event
    assert not any(len(UnknownFieldSet(part)) for part in (packet, track, event))
    assert packet.trusted_packet_sequence_id == 1
    names.update({name.iid: name.name for name in packet.interned_data.event_names})
    if track.HasField("process"):
        processes[track.process.pid] = tracks[track.uuid] = track.process.process_name
    elif track.HasField("thread"):
        tracks[track.uuid] = f"{processes[track.thread.pid]}/{track.thread.thread_name}"
    elif track.HasField("counter"):
        tracks[track.uuid] = f"{tracks[track.parent_uuid]}/{track.name}"
    if not packet.HasField("track_event"):
        continue
    assert packet.sequence_flags == packet.SEQ_NEEDS_INCREMENTAL_STATE
    place, time = tracks[event.track_uuid], packet.timestamp
    if event.type == TrackEvent.TYPE_SLICE_BEGIN:
        stacks[place].append((event.name or names[event.name_iid], time))
    elif event.type == TrackEvent.TYPE_SLICE_END:
        name, start = stacks[place].pop()
        calls.append([place, name, start, time])
    elif event.type == TrackEvent.TYPE_COUNTER:
        counters.append([place, time, event.double_counter_value])
    for flow in event.flow_ids:
        notes = {note.name: note.uint_value for note in event.debug_annotations}
        flows[flow]["start"] = [notes["tag"], notes["bytes"], time]
    for flow in event.terminating_flow_ids:
        flows[flow]["end"] = [time]

assert not any(stacks.values())
messages = [flow["start"] + flow["end"] for flow in flows.values()]
json.dump({"calls": calls, "messages": messages, "counters": counters}, sys.stdout)
