"""Prints a CUBE profile as JSON, as pycubexr reads it."""

import json
import sys

from pycubexr import CubexParser
from pycubexr.utils.exceptions import MissingMetricError


def stored_metrics(cube):
    for metric in cube.all_metrics():
        try:
            yield metric.name, cube.get_metric_values(metric)
        except MissingMetricError:
            continue


def call_path(node):
    names = []
    while node.parent is not None:
        names.append(node.region.name)
        node = node.parent
    return "/".join(reversed(names))


def describe(node, metrics):
    def rows(**conversion):
        return {
            name: values.cnode_values(node, **conversion).astype(float).tolist()
            for name, values in metrics.items()
        }

    return {
        "region": node.region.name,
        "path": call_path(node),
        "file": node.region.mod or "",
        "line": node.region.begin,
        "role": node.region.role or "",
        "paradigm": node.region.paradigm or "",
        "parameters": {key: str(value) for key, value in node.parameters.items()},
        "stored": rows(),
        "exclusive": rows(convert_to_exclusive=True),
    }


with CubexParser(sys.argv[1]) as cube:
    metrics = dict(stored_metrics(cube))
    profile = {
        "attributes": cube._anchor_result.attrs,
        "metrics": [metric.name for metric in cube.all_metrics()],
        "locations": [location.name for location in cube.get_locations()],
        "nodes": [describe(node, metrics) for node in cube.all_cnodes()],
    }
print(json.dumps(profile))
