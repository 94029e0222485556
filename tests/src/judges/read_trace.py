"""Prints an OTF2 trace as JSON, as OTF2's own Python module reads it."""

import json
import sys

import _otf2
import otf2

DEFINITIONS = [
    "attributes",
    "cart_coordinates",
    "cart_dimensions",
    "cart_topologies",
    "comms",
    "groups",
    "location_groups",
    "location_properties",
    "locations",
    "metric_members",
    "metrics",
    "parameters",
    "regions",
    "system_tree_node_properties",
    "system_tree_nodes",
]


def plain(value):
    """A reference becomes its target's name, an enumerator its own."""
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, otf2.definitions._Definition):
        return value.name if hasattr(value, "name") else fields(value)
    if isinstance(value, otf2.attribute_value.AttributeValue):
        return plain(value.value)
    try:
        return str(value).removeprefix(type(value).__name__ + ".")
    except KeyError:  # a value that the module has no name for
        return value.value


def fields(definition):
    return {f.name: plain(getattr(definition, f.name)) for f in definition._fields}


def describe(event, location, clock):
    own = dict(vars(event))
    ticks = own.pop("time")
    attributes = own.pop("attributes") or {}
    return {
        "kind": type(event).__name__,
        "location": location,
        "ticks": ticks,
        "seconds": (ticks - clock.global_offset) / clock.timer_resolution,
        "fields": {name.lstrip("_"): plain(value) for name, value in own.items()},
        "attributes": {key.name: plain(value) for key, value in attributes.items()},
    }


with otf2.reader.open(sys.argv[1]) as reader:
    definitions = reader.definitions
    clock = definitions.clock_properties
    numbers = {id(location): n for n, location in enumerate(definitions.locations)}
    trace = {
        "properties": {
            name: _otf2.Reader_GetProperty(reader.handle, name)
            for name in _otf2.Reader_GetPropertyNames(reader.handle)
        },
        "clock": fields(clock),
        "definitions": {
            kind: [fields(definition) for definition in getattr(definitions, kind)]
            for kind in DEFINITIONS
        },
        "events": [
            describe(event, numbers[id(location)], clock)
            for location, event in reader.events
        ],
    }
print(json.dumps(trace))
