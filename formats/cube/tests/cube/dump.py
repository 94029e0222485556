"""Prints, as JSON, what pycubexr reads from each profile named on the command line."""

import json
import sys

import numpy
from pycubexr import CubexParser
from pycubexr.parsers import data_parser
from pycubexr.utils.exceptions import MissingMetricError, UnsupportedMetricFormatError

# Keep the fields of compound values, which pycubexr would boil down to one number.
data_parser.convert_type = lambda _type, _parameters, data, _full: data


def fields(value):
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        value = value.tolist()
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, (list, tuple)):
        return [field for part in value for field in fields(part)]
    return [value]


def rows(profile, metric):
    try:
        values = profile.get_metric_values(metric)
    except MissingMetricError:
        return {}
    except UnsupportedMetricFormatError:
        return None
    width = len(profile.get_locations())
    return {
        node: fields(values.values[row * width : (row + 1) * width])
        for row, node in enumerate(values.cnode_indices)
    }


def dump(path):
    with CubexParser(path) as profile:
        locations = sorted(profile.get_locations(), key=lambda location: location.id)
        return {
            "nodes": [
                [node.parent and node.parent.id, node.region.name, len(node.parameters)]
                for node in sorted(profile.all_cnodes(), key=lambda node: node.id)
            ],
            "locations": [location.name for location in locations],
            "metrics": {metric.name: rows(profile, metric) for metric in profile.all_metrics()},
        }


json.dump([dump(path) for path in sys.argv[1:]], sys.stdout)
