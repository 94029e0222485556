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


def rows(profile, metric, numbers):
    try:
        values = profile.get_metric_values(metric)
    except MissingMetricError:
        return {}
    except UnsupportedMetricFormatError:
        return None
    width = len(profile.get_locations())
    return {
        numbers[node]: fields(values.values[row * width : (row + 1) * width])
        for row, node in enumerate(values.cnode_indices)
    }


def dump(path):
    with CubexParser(path) as profile:
        locations = sorted(profile.get_locations(), key=lambda location: location.id)
        # We number call nodes in the order of the file; Score-P's ids may differ from that.
        numbers = {node.id: number for number, node in enumerate(profile.all_cnodes())}
        return {
            "nodes": [
                [
                    node.parent and numbers[node.parent.id],
                    node.region.name,
                    len(node.parameters),
                ]
                for node in profile.all_cnodes()
            ],
            "locations": [location.name for location in locations],
            "metrics": {
                metric.name: rows(profile, metric, numbers)
                for metric in profile.all_metrics()
            },
        }


json.dump([dump(path) for path in sys.argv[1:]], sys.stdout)
